//! Accessor -> view -> buffer, resolved and bounds-checked once.
//!
//! A [`Layout`] can be made only here, so everything above may trust that its bytes exist.

mod draco;

use std::ops::Range;

pub(crate) use draco::DracoList;

use crate::document::{self, Int};
use crate::element::{ElementType, Format};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Place, Source, View};

/// Where an accessor's elements are, and how they are stored.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// `None` for Draco faces that no accessor describes.
    accessor: Option<u32>,
    format: Format,
    /// How many of the accessor's elements come before this layout's first.
    first: usize,
    count: usize,
    /// `None` if the elements are zeros.
    base: Option<Run>,
    sparse: Option<Box<Sparse>>,
}

/// The position of the first element, and the distance to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub place: Place,
    pub offset: u64,
    pub stride: usize,
}

/// The elements that replace some of the base's (§3.6.2.3).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Sparse {
    pub indices: Layout,
    pub values: Layout,
    /// The count of the whole accessor, which the indices must stay below.
    pub bound: usize,
}

/// How to check a view: with its buffer opened, or not.
type ViewOf<'s> = fn(&Source<'s>, usize) -> Result<View>;

impl Layout {
    /// The layout of an accessor that no Draco stream supplies.
    #[inline]
    pub fn plain(source: &Source<'_>, index: usize) -> Result<Self> {
        Self::resolve(source, index, Source::view)
    }

    /// Like [`Self::plain`], but opens no buffer. It tells where bytes are, and is not for reading.
    pub fn declared(source: &Source<'_>, index: usize) -> Result<Self> {
        Self::resolve(source, index, Source::declared_view)
    }

    #[inline]
    fn resolve<'s>(source: &Source<'s>, index: usize, view_of: ViewOf<'s>) -> Result<Self> {
        source.require_readable()?;
        let json = source.document.accessors[index].get()?;
        let resolve = || {
            let (format, count) = (
                json.format()?,
                crate::memory::size(json.count.required("count")?)?,
            );
            let mut layout = Self::zeros(Some(index), format, count);
            // No elements need no bytes, whatever the view and the offset.
            if json.buffer_view.is_present() && count > 0 {
                layout.place_in_view(source, view_of, json.buffer_view, json.byte_offset, true)?;
            }
            layout.with_sparse(source, view_of, json)
        };
        resolve().map_err(|error| error.at(format_args!("/accessors/{index}")))
    }

    fn zeros(accessor: Option<usize>, format: Format, count: usize) -> Self {
        let accessor = accessor.map(|index| index as u32);
        Self {
            accessor,
            format,
            first: 0,
            count,
            base: None,
            sparse: None,
        }
    }

    #[inline]
    fn place_in_view<'s>(
        &mut self,
        source: &Source<'s>,
        view_of: ViewOf<'s>,
        view: Int,
        offset: Int,
        may_stride: bool,
    ) -> Result<()> {
        let index = view.required_reference(
            "bufferView",
            "bufferViews",
            source.document.buffer_views.len(),
        )?;
        let (view, start) = (
            view_of(source, index)?,
            offset.optional("byteOffset")?.unwrap_or(0),
        );
        let size = self.format.size() as u64;
        let stride = view.stride.filter(|_| may_stride).unwrap_or(size);
        if stride < size {
            let expected = format!(
                "at least {size}, the size of a {} in {}",
                self.format,
                self.pointer()
            );
            return Err(Error::invalid(stride, expected)
                .at(format_args!("/bufferViews/{index}/byteStride")));
        }

        let end = u128::from(start) + self.format.extent(self.count as u64, stride);
        if end > view.length.into() {
            let container = format!("/bufferViews/{index}");
            return Err(ErrorKind::OutOfBounds {
                start,
                end,
                container,
                length: view.length,
            }
            .into());
        }
        // A stride that never separates two elements may be of any size, so it is not kept.
        let stride = crate::memory::size(if self.count > 1 {
            stride
        } else {
            stride.min(256)
        })?;
        self.base = Some(Run {
            place: view.place,
            offset: view.offset + start,
            stride,
        });
        Ok(())
    }

    #[inline]
    fn with_sparse<'s>(
        mut self,
        source: &Source<'s>,
        view_of: ViewOf<'s>,
        json: &document::Accessor,
    ) -> Result<Self> {
        if let Some(sparse) = &json.sparse {
            let sparse = self
                .resolve_sparse(source, view_of, sparse)
                .map_err(|error| error.inside("sparse"))?;
            self.sparse = sparse.map(Box::new);
        }
        Ok(self)
    }

    fn resolve_sparse<'s>(
        &self,
        source: &Source<'s>,
        view_of: ViewOf<'s>,
        json: &document::Sparse,
    ) -> Result<Option<Sparse>> {
        let count = crate::memory::size(json.count.required("count")?)?;
        if count == 0 {
            return Ok(None);
        }
        let list = |property, json: &Option<document::SparseList>, format: Option<Format>| {
            let json = json.as_ref().ok_or(ErrorKind::Missing { property })?;
            let resolve = || {
                let index_format = || {
                    document::component_type(json.component_type)
                        .map(|c| Format::new(ElementType::Scalar, c))
                };
                let mut list = Self::zeros(
                    self.accessor(),
                    format.map_or_else(index_format, Ok)?,
                    count,
                );
                // Both lists are packed, whatever stride their view may have.
                list.place_in_view(source, view_of, json.buffer_view, json.byte_offset, false)?;
                Ok(list)
            };
            resolve().map_err(|error: Error| error.inside(property))
        };
        let indices = list("indices", &json.indices, None)?;
        let values = list("values", &json.values, Some(self.format))?;
        Ok(Some(Sparse {
            indices,
            values,
            bound: self.count,
        }))
    }

    /// Where an engine that lacks this layout's decoder would look for the elements.
    pub fn in_fallback(&self, source: &Source<'_>) -> Result<Option<Self>> {
        let (Some(run), Some(accessor)) = (self.base, self.accessor()) else {
            return Ok(None);
        };
        match run.place {
            Place::Buffer(_) => Ok(None),
            Place::Draco { .. } => Self::plain(source, accessor).map(Some),
            Place::Meshopt(view) => {
                let view = source.fallback_view(view as usize)?;
                let (place, offset) = (view.place, view.offset + run.offset);
                let base = Some(Run {
                    place,
                    offset,
                    ..run
                });
                Ok(Some(Self {
                    base,
                    ..self.clone()
                }))
            }
        }
    }

    /// The same layout, cut down to some of its elements.
    pub fn slice(&self, elements: Range<usize>) -> Self {
        let elements = elements.start.min(self.count)..elements.end.min(self.count);
        // An empty slice stays at the start, since there may be no bytes past the last element.
        let skipped = if elements.is_empty() {
            0
        } else {
            elements.start as u64
        };
        let base = self.base.map(|run| Run {
            offset: run.offset + skipped * run.stride as u64,
            ..run
        });
        Self {
            first: self.first + elements.start,
            count: elements.len(),
            base,
            ..self.clone()
        }
    }

    /// The same layout, for values that can only be fractions: colours, weights and directions.
    #[must_use]
    pub fn into_fractions(mut self) -> Self {
        if self.format.component.size() < 4 {
            self.format.normalized = true;
            if let Some(sparse) = &mut self.sparse {
                sparse.values.format.normalized = true;
            }
        }
        self
    }

    /// The same layout, with integers that keep their value when they are read as floats.
    #[must_use]
    pub fn unnormalized(mut self) -> Self {
        self.format.normalized = false;
        if let Some(sparse) = &mut self.sparse {
            sparse.values.format.normalized = false;
        }
        self
    }

    /// The same layout, with the third component of a VEC3 passed over.
    #[must_use]
    pub fn without_third(mut self) -> Self {
        if self.format.element == ElementType::Vec3 {
            self.format.element = ElementType::Vec2;
            if let Some(sparse) = &mut self.sparse {
                sparse.values.format.element = ElementType::Vec2;
            }
        }
        self
    }

    /// Fails unless the element type is one of these.
    pub fn require(self, elements: &[ElementType]) -> Result<Self> {
        if elements.contains(&self.format.element) {
            return Ok(self);
        }
        let expected = elements
            .iter()
            .map(|element| element.name())
            .collect::<Vec<_>>()
            .join(" or ");
        Err(Error::invalid(
            format_args!("{} (a {})", self.pointer(), self.format.element),
            expected,
        ))
    }

    pub fn accessor(&self) -> Option<usize> {
        self.accessor.map(|index| index as usize)
    }

    pub fn pointer(&self) -> String {
        self.accessor
            .map(|index| format!("/accessors/{index}"))
            .unwrap_or_default()
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn first(&self) -> usize {
        self.first
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn base(&self) -> Option<Run> {
        self.base
    }

    pub fn sparse(&self) -> Option<&Sparse> {
        self.sparse.as_deref()
    }

    /// Every place that a read touches.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let sparse = self.sparse().map_or([None; 2], |sparse| {
            [sparse.indices.base, sparse.values.base]
        });
        [self.base, sparse[0], sparse[1]]
            .into_iter()
            .flatten()
            .map(|run| run.place)
    }
}
