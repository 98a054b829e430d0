//! Decoded geometry, and the handles that look into it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{StreamId, Streams};
use crate::document::{self, Attributes};
use crate::element::Format;
use crate::error::{Error, Result, require_at_most};
use crate::memory::{self, Budget, Threads};
use crate::mesh::{IndexRule, Mode, Sequence};

/// The id of an attribute that was not selected.
pub(super) const SKIPPED: StreamId = StreamId::MAX;

/// Every primitive's attributes and morph targets as `f32`, and its indices as `u32`.
///
/// It owns its values and outlives the asset. Primitives that share an accessor share its values.
/// They are raw reads: integers are normalized exactly where the accessor says so.
pub struct Geometry {
    pub(super) meshes: Arc<document::Items<document::Mesh>>,
    pub(super) records: Vec<Record>,
    /// For each primitive, the stream of each attribute and then of each target's attributes.
    pub(super) ids: Vec<StreamId>,
    pub(super) streams: Streams,
    /// The elements that were selected, of each list.
    pub(super) elements: Range<usize>,
    pub(super) threads: Threads,
    pub(super) max_bytes: u64,
}

pub(super) struct Record {
    pub mesh: u32,
    pub index: u32,
    pub mode: Mode,
    pub vertices: usize,
    /// The number of indices in the file or, without any, of vertices.
    pub length: usize,
    pub first_id: usize,
    pub indices: Option<(StreamId, IndexRule)>,
}

/// One primitive of a [`Geometry`].
#[derive(Clone, Copy)]
pub struct DecodedPrimitive<'g> {
    geometry: &'g Geometry,
    record: &'g Record,
}

/// The values of one attribute of a [`DecodedPrimitive`].
#[derive(Debug, Clone, Copy)]
pub struct Stream<'g> {
    values: &'g [f32],
    format: Format,
}

impl Geometry {
    /// The primitives, in the file's order.
    pub fn primitives(&self) -> impl ExactSizeIterator<Item = DecodedPrimitive<'_>> + Clone {
        self.records.iter().map(|record| DecodedPrimitive {
            geometry: self,
            record,
        })
    }

    /// The memory that the values take, in bytes.
    pub fn size(&self) -> usize {
        self.streams.bytes()
    }

    /// For our own bindings: the one allocation that every stream and index list is a part of,
    /// unmoved. Floats are there as their bits. The selection must have been `contiguous`.
    #[doc(hidden)]
    pub fn into_allocation(self) -> Vec<u32> {
        self.streams.into_vec()
    }
}

impl fmt::Debug for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Geometry")
            .field("primitives", &self.records.len())
            .field("size", &self.size())
            .finish()
    }
}

impl<'g> DecodedPrimitive<'g> {
    /// The position of this primitive's mesh in `/meshes`.
    pub fn mesh(&self) -> usize {
        self.record.mesh as usize
    }

    /// The position of this primitive in its mesh.
    pub fn index(&self) -> usize {
        self.record.index as usize
    }

    /// The name of this primitive's mesh.
    pub fn mesh_name(&self) -> Option<&'g str> {
        self.geometry.meshes[self.mesh()].lenient().name.as_deref()
    }

    /// The position of this primitive's material in `/materials`.
    pub fn material(&self) -> Option<usize> {
        self.json().material.position()
    }

    /// How the vertices are joined.
    pub fn mode(&self) -> Mode {
        self.record.mode
    }

    /// The number of vertices in the file, however many were selected.
    pub fn vertex_count(&self) -> usize {
        self.record.vertices
    }

    /// Every attribute with its name, in the file's order.
    pub fn attributes(&self) -> impl Iterator<Item = (&'g str, Stream<'g>)> + use<'g> {
        self.streams(&self.json().attributes, self.record.first_id)
    }

    /// The attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<Stream<'g>> {
        self.attributes()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    /// For each morph target, the offsets for each attribute that it moves.
    pub fn targets(
        &self,
    ) -> impl Iterator<Item = impl Iterator<Item = (&'g str, Stream<'g>)> + use<'g>> + use<'g> {
        let (this, mut next) = (
            *self,
            self.record.first_id + self.json().attributes.iter().len(),
        );
        self.json().targets.iter().map(move |target| {
            let first_id = next;
            next += target.iter().len();
            this.streams(target, first_id)
        })
    }

    /// The indices as stored, as [`Primitive::indices`](crate::Primitive::indices) gives them.
    pub fn indices(&self) -> Option<&'g [u32]> {
        self.record
            .indices
            .map(|(id, _)| self.geometry.streams.integers(id))
    }

    /// The triangles, as [`Primitive::triangles`](crate::Primitive::triangles) gives them.
    ///
    /// After [`Selection::elements`](crate::Selection::elements), they are those of the file that
    /// lie wholly within the range. For part of a strip, loop or fan, that is an error.
    pub fn triangles(&self) -> Result<Cow<'g, [[u32; 3]]>> {
        self.items()
    }

    /// The lines, as [`Primitive::lines`](crate::Primitive::lines) gives them.
    pub fn lines(&self) -> Result<Cow<'g, [[u32; 2]]>> {
        self.items()
    }

    fn items<const N: usize>(&self) -> Result<Cow<'g, [[u32; N]]>> {
        let Record {
            mode,
            vertices,
            indices,
            length,
            ..
        } = *self.record;
        if mode.corners() != N {
            return Ok(Cow::Borrowed(&[]));
        }
        let Range { start, end } = self.geometry.elements;
        if start > 0 || end < length {
            return self.items_within(start..end.min(length));
        }
        let restart = indices.and_then(|(_, rule)| rule.restart);
        let sequence = Sequence {
            mode,
            vertices,
            indices: self.indices().map(Cow::Borrowed),
            restart,
        };
        self.geometry.spend(sequence.most_items() as u64, 4 * N)?;
        sequence.into_items()
    }

    /// The whole items among some of the indices or, without any, of the vertices.
    fn items_within<const N: usize>(&self, elements: Range<usize>) -> Result<Cow<'g, [[u32; N]]>> {
        let (mode, items) = (self.mode(), elements.start.div_ceil(N)..elements.end / N);
        if !mode.is_list() {
            let (mesh, index) = (self.mesh(), self.index());
            let reason = format_args!("part of a {mode} cannot be listed; select all its elements");
            return Err(Error::usage(reason).at(format_args!("/meshes/{mesh}/primitives/{index}")));
        }
        if items.is_empty() {
            return Ok(Cow::Borrowed(&[]));
        }
        if let Some(indices) = self.indices() {
            return Ok(Cow::Borrowed(
                indices[N * items.start - elements.start..].as_chunks().0,
            ));
        }
        require_at_most("vertices", elements.end, u32::MAX)?;
        self.geometry.spend(items.len() as u64, 4 * N)?;
        let mut list = memory::prepared(items.len())?;
        list.extend(items.map(|item| std::array::from_fn(|corner| (N * item + corner) as u32)));
        Ok(Cow::Owned(list))
    }

    fn json(&self) -> &'g document::Primitive {
        self.geometry.meshes[self.mesh()].lenient().primitives[self.index()].lenient()
    }

    fn streams(
        &self,
        names: &'g Attributes,
        first_id: usize,
    ) -> impl Iterator<Item = (&'g str, Stream<'g>)> + use<'g> {
        let Geometry { ids, streams, .. } = self.geometry;
        let selected = names
            .iter()
            .zip(&ids[first_id..])
            .filter(|&(_, &id)| id != SKIPPED);
        selected.map(|((name, _), &id)| {
            (
                name,
                Stream {
                    values: streams.floats(id),
                    format: streams.format(id),
                },
            )
        })
    }
}

impl Geometry {
    /// Puts a later call on the geometry to the budget that it was decoded under.
    pub(super) fn spend(&self, count: u64, size: usize) -> Result<()> {
        Budget::new(Some(self.max_bytes), &Default::default()).spend(count, size)
    }
}

impl fmt::Debug for DecodedPrimitive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DecodedPrimitive")
            .field("mesh", &self.mesh())
            .field("index", &self.index())
            .finish()
    }
}

impl<'g> Stream<'g> {
    /// Every component of every element, with matrices by column and unpadded.
    pub fn values(&self) -> &'g [f32] {
        self.values
    }

    /// The values as elements of your own type, such as `[f32; 3]` or glam's `Vec3`.
    ///
    /// `None` if `T` is not the size of one element, or needs a wider alignment than `f32`.
    pub fn elements<T: bytemuck::Pod>(&self) -> Option<&'g [T]> {
        let fits = size_of::<T>() == 4 * self.format.components() && align_of::<T>() <= 4;
        fits.then(|| bytemuck::cast_slice(self.values))
    }

    /// How the values were stored.
    pub fn format(&self) -> Format {
        self.format
    }
}
