//! One element's path from its attribute to the bytes in the file, as data.

mod text;

use serde::Serialize;

use crate::accessor::{Accessor, Layout};
use crate::decode::no_attribute;
use crate::document::{self, Int};
use crate::element::{Format, with_component};
use crate::error::{Error, Result};
use crate::mesh::Primitive;
use crate::source::{Origin, Place, Source};

/// What to explain an element of.
#[derive(Debug, Clone, Copy)]
pub enum Subject<'a> {
    /// A primitive's attribute, or its indices.
    Attribute {
        /// The position in `/meshes`.
        mesh: usize,
        /// The position in the mesh.
        primitive: usize,
        /// A morph target, to explain its offsets in place of the attribute itself.
        target: Option<usize>,
        /// The attribute's name, or `indices`.
        name: &'a str,
    },
    /// Any accessor, by its position in `/accessors`.
    Accessor(usize),
}

/// The path to one element and the arithmetic on its bytes. It displays as text to be read.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The element's position in its accessor.
    pub element: usize,
    /// How the element is stored.
    pub format: Format,
    /// The steps from the subject to the bytes.
    pub hops: Vec<Hop>,
    /// Each component's bytes and value.
    pub components: Vec<ExplainedComponent>,
}

/// One step of an [`Explanation`]. Each `position` is the sum that the step arrives at.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "hop", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Hop {
    /// A primitive or its morph target names an accessor.
    Primitive {
        pointer: String,
        name: String,
        mode: crate::Mode,
        accessor: Option<usize>,
    },
    /// The accessor gives the format and the count.
    Accessor { index: usize, count: usize },
    /// The accessor is sparse, and `entry` of its list replaces the element, or none does.
    Sparse {
        accessor: usize,
        entries: usize,
        entry: Option<usize>,
    },
    /// There is no view, so the element is zero.
    Zeros,
    /// `offset + element * stride` is the element's position in a view.
    Element {
        view: usize,
        offset: u64,
        element: usize,
        stride: usize,
        position: u64,
    },
    /// `offset` more is its position in a buffer.
    View {
        index: usize,
        buffer: usize,
        length: u64,
        has_stride: bool,
        offset: u64,
        position: u64,
    },
    /// The view is what a meshopt stream decodes to, so the element has no place in the file.
    Meshopt {
        view: usize,
        method: String,
        decoded: u64,
        position: u64,
    },
    /// The element is in what a Draco stream decodes to, so it has no place in the file.
    Draco {
        view: usize,
        id: Option<u32>,
        count: usize,
    },
    /// A compressed stream is `length` bytes of a buffer, from `position` on.
    Stream {
        buffer: usize,
        length: u64,
        position: u64,
    },
    /// The buffer is the BIN chunk; `offset` more is the position in the model's file.
    Bin {
        buffer: usize,
        offset: u64,
        position: u64,
    },
    /// The buffer is a file of its own.
    File {
        buffer: usize,
        uri: String,
        position: u64,
    },
    /// The buffer is embedded in the JSON.
    DataUri { buffer: usize, position: u64 },
}

/// One component of an [`Explanation`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExplainedComponent {
    /// The bytes as stored, least significant first.
    pub bytes: Vec<u8>,
    /// The number that the bytes spell.
    pub stored: f64,
    /// What a read as `f32` gives.
    pub value: f32,
}

pub(crate) fn explain(
    source: &Source<'_>,
    subject: Subject<'_>,
    element: usize,
) -> Result<Explanation> {
    let mut hops = Vec::new();
    let accessor = match subject {
        Subject::Accessor(index) => Accessor::by_index(source, index)?,
        Subject::Attribute {
            mesh,
            primitive,
            target,
            name,
        } => attribute(
            Primitive::at(source, mesh, primitive)?,
            target,
            name,
            &mut hops,
        )?,
    };
    let one = accessor
        .slice(element..element.saturating_add(1).max(1))
        .and_then(|one| match one.count() {
            1 => Ok(one),
            _ => Err(Error::no_such("element", element, accessor.count())),
        })?;
    let format = accessor.format();
    let components = with_component!(format.component, C => {
        let (stored, values) = (one.values::<C>().read::<C>()?, one.floats().read::<f32>()?);
        let explained = |(&stored, &value): (&C, &f32)| {
            ExplainedComponent { bytes: stored.to_le_bytes().into(), stored: stored.into(), value }
        };
        stored.iter().zip(values.iter()).map(explained).collect()
    });
    Tracer {
        source,
        hops: &mut hops,
    }
    .accessor(&accessor, element)?;
    Ok(Explanation {
        element,
        format,
        hops,
        components,
    })
}

fn attribute<'s>(
    primitive: Primitive<'s>,
    target: Option<usize>,
    name: &str,
    hops: &mut Vec<Hop>,
) -> Result<Accessor<'s>> {
    let mut pointer = primitive.pointer();
    if let Some(target) = target {
        if target >= primitive.targets().len() {
            return Err(primitive.blame(Error::no_such(
                "morph target",
                target,
                primitive.targets().len(),
            )));
        }
        pointer += &format!("/targets/{target}");
    }
    let indices = if target.is_none() {
        primitive.index_layout()
    } else {
        Ok(None)
    };
    let layout = match name {
        "indices" => indices.clone()?,
        _ => primitive.layout(target, name)?,
    };
    let layout = layout.ok_or_else(|| {
        let names = primitive.attributes_of(target).iter().map(|(name, _)| name);
        no_attribute(
            name,
            names.chain(matches!(indices, Ok(Some(_))).then_some("indices")),
        )
        .at(&pointer)
    })?;
    hops.push(Hop::Primitive {
        pointer,
        name: name.to_owned(),
        mode: primitive.mode()?,
        accessor: layout.accessor(),
    });
    Ok(primitive.accessor(layout))
}

/// Retraces what resolving a layout did, for one element. Every reference has been checked by then.
struct Tracer<'t> {
    source: &'t Source<'t>,
    hops: &'t mut Vec<Hop>,
}

impl Tracer<'_> {
    fn accessor(&mut self, accessor: &Accessor<'_>, element: usize) -> Result<()> {
        let layout = &accessor.layout;
        let Some(index) = layout.accessor() else {
            return self.element(layout, Int::default(), element);
        };
        let json = self.source.document.accessors[index].lenient();
        self.hops.push(Hop::Accessor {
            index,
            count: layout.count(),
        });

        if let Some(sparse) = layout.sparse() {
            let indices = Accessor {
                source: self.source,
                layout: sparse.indices.clone(),
            };
            let entry = indices
                .integers::<u32>()
                .read::<u32>()?
                .iter()
                .rposition(|&listed| listed as usize == element);
            self.hops.push(Hop::Sparse {
                accessor: index,
                entries: indices.count(),
                entry,
            });
            let values = json
                .sparse
                .as_ref()
                .and_then(|sparse| sparse.values.as_ref());
            if let Some((entry, values)) = entry.zip(values) {
                return self.element(&sparse.values, values.buffer_view, entry);
            }
        }
        self.element(layout, json.buffer_view, element)
    }

    fn element(&mut self, layout: &Layout, view: Int, element: usize) -> Result<()> {
        let Some(run) = layout.base() else {
            self.hops.push(Hop::Zeros);
            return Ok(());
        };
        if let Place::Draco { view, list } = run.place {
            let (view, list) = (
                view as usize,
                &self.source.draco(view as usize)?[list as usize],
            );
            self.hops.push(Hop::Draco {
                view,
                id: list.id,
                count: list.count,
            });
            let json = self.source.document.buffer_views[view].lenient();
            self.stream(json.buffer, json.byte_offset, json.byte_length);
            return Ok(());
        }

        let index = view.position().unwrap_or_default();
        let view = self.source.view(index)?;
        let offset = run.offset - view.offset;
        let position = offset + element as u64 * run.stride as u64;
        self.hops.push(Hop::Element {
            view: index,
            offset,
            element,
            stride: run.stride,
            position,
        });
        match (
            view.place,
            self.source.document.buffer_views[index].lenient().meshopt(),
        ) {
            (Place::Buffer(buffer), _) => {
                let (buffer, position) = (buffer as usize, view.offset + position);
                let has_stride = view.stride == Some(run.stride as u64);
                self.hops.push(Hop::View {
                    index,
                    buffer,
                    length: view.length,
                    has_stride,
                    offset: view.offset,
                    position,
                });
                self.buffer(buffer, position);
            }
            (
                _,
                Some((
                    _,
                    json @ document::Meshopt {
                        buffer,
                        byte_offset,
                        byte_length,
                        ..
                    },
                )),
            ) => {
                self.hops.push(Hop::Meshopt {
                    view: index,
                    method: json.describe(),
                    decoded: view.length,
                    position,
                });
                self.stream(*buffer, *byte_offset, *byte_length);
            }
            _ => {}
        }
        Ok(())
    }

    fn stream(&mut self, buffer: Int, offset: Int, length: Int) {
        let (buffer, position) = (
            buffer.position().unwrap_or_default(),
            offset.get().unwrap_or(0),
        );
        self.hops.push(Hop::Stream {
            buffer,
            length: length.get().unwrap_or(0),
            position,
        });
        self.buffer(buffer, position);
    }

    fn buffer(&mut self, buffer: usize, position: u64) {
        let origin =
            (buffer < self.source.document.buffers.len()).then(|| self.source.origin(buffer));
        self.hops.extend(match origin {
            Some(Origin::Bin(offset)) => Some(Hop::Bin {
                buffer,
                offset,
                position: offset + position,
            }),
            Some(Origin::External(uri)) => Some(Hop::File {
                buffer,
                uri,
                position,
            }),
            Some(Origin::DataUri) => Some(Hop::DataUri { buffer, position }),
            Some(Origin::Nowhere) | None => None,
        });
    }
}
