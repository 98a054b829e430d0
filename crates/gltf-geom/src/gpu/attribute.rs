//! Decides how each attribute is fetched, and groups attributes into bindings.

use super::arena::Arena;
use super::encode::RowLayout;
use super::{Api, Encoding, PlanOptions, Repack, VertexFormat};
use crate::accessor::Layout;
use crate::element::Format;
use crate::error::Result;
use crate::memory::Budget;
use crate::mesh::Semantic;
use crate::source::Source;

/// Where one attribute lies in a plan's buffer, and how it is fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute<'a> {
    /// The name in the file.
    pub name: &'a str,
    /// The accessor's format. If `format` has a fourth component and this has not, that one is
    /// padding of no particular value: declare three in the shader. Under a
    /// [`VertexLayout`](super::VertexLayout), it has the field's shape.
    pub stored: Format,
    /// What to fetch, which the plan's API has. A matrix takes one for each column.
    pub format: VertexFormat,
    /// The position of the first element in the buffer.
    pub offset: usize,
    /// The distance from one element to the next.
    pub stride: usize,
    /// The position in [`PlannedPrimitive::bindings`](super::PlannedPrimitive::bindings).
    pub binding: usize,
    /// `offset`, counted from the binding's.
    pub relative_offset: usize,
    /// Why the file's bytes could not be used as they are, or `None` if they are.
    pub repack: Option<Repack>,
}

/// One vertex buffer binding, which interleaved attributes share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Where in the plan's buffer to bind. A whole stride for each vertex lies after it.
    pub offset: usize,
    /// The distance from one vertex to the next.
    pub stride: usize,
}

impl<'a> Attribute<'a> {
    /// The `relative_offset` of each shader input: one, or one for each column of a matrix.
    pub fn column_offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        let (first, step) = (self.relative_offset, column_stride(self.format));
        (0..self.stored.element.columns()).map(move |column| first + column * step)
    }

    /// Chooses a format, and makes one request of the arena for the bytes.
    pub(super) fn plan(
        source: &Source<'_>,
        name: &'a str,
        layout: Layout,
        options: &PlanOptions,
        arena: &mut Arena,
        budget: &mut Budget<'_>,
    ) -> Result<Self> {
        let (api, layout) = (options.api, normalized_by_name(name, layout));
        let (stored, is_joints) = (
            layout.format(),
            matches!(Semantic::from_name(name), Some(Semantic::Joints(_))),
        );
        let as_stored = match is_joints || (options.keep_integers && !stored.normalized) {
            true => VertexFormat::integers(stored),
            false => None,
        };
        let as_stored = as_stored.or((!is_joints).then(|| VertexFormat::floats(stored)));
        let (format, outcome) = match as_stored.and_then(|format| options.fetchable(format)) {
            Some(format) => (format, fetch_in_place(source, api, &layout, format)),
            None => (substitute(options, stored, is_joints), Err(Repack::Format)),
        };

        let stride = match outcome {
            Ok((stride, phase)) => {
                arena.keep(&layout, phase)?;
                stride
            }
            Err(_) => {
                let rows = RowLayout {
                    format: VertexFormat::new(format.encoding, stored.element.rows() as u8),
                    stride: packed_stride(api, stored, format),
                    column_stride: column_stride(format),
                };
                arena.repack(layout, rows, budget)?;
                rows.stride
            }
        };
        Ok(Self {
            name,
            stored,
            format,
            offset: 0,
            stride,
            binding: 0,
            relative_offset: 0,
            repack: outcome.err(),
        })
    }

    /// Whether a binding reaches all of this attribute within one stride.
    fn fits(&self, api: Api, binding: Binding) -> bool {
        binding.stride == self.stride
            && self
                .offset
                .checked_sub(binding.offset)
                .is_some_and(|relative| {
                    relative.is_multiple_of(api.offset_alignment(self.format))
                        && relative + span(self.stored, self.format) <= self.stride
                })
    }
}

/// An attribute's layout, normalized if its name leaves no other reading.
pub(super) fn normalized_by_name(name: &str, layout: Layout) -> Layout {
    match Semantic::from_name(name).is_some_and(Semantic::is_fraction) {
        true => layout.into_fractions(),
        false => layout,
    }
}

/// Gives placed attributes their bindings, as few as they can share.
pub(super) fn bind(api: Api, attributes: &mut [Attribute<'_>], bindings: &mut Vec<Binding>) {
    let mut in_order: Vec<_> = attributes.iter_mut().collect();
    in_order.sort_unstable_by_key(|attribute| (attribute.stride, attribute.offset));
    for attribute in in_order {
        if !bindings
            .last()
            .is_some_and(|&last| attribute.fits(api, last))
        {
            let (offset, stride) = (attribute.offset, attribute.stride);
            // WebGPU binds only at multiples of 4, and its other rules make those always fit.
            let rounded = Binding {
                offset: offset / 4 * 4,
                stride,
            };
            bindings.push(if attribute.fits(api, rounded) {
                rounded
            } else {
                Binding { offset, stride }
            });
        }
        attribute.binding = bindings.len() - 1;
        attribute.relative_offset = attribute.offset - bindings[attribute.binding].offset;
    }
}

/// The stride and the arena's phase with which the API can fetch the stored bytes.
fn fetch_in_place(
    source: &Source<'_>,
    api: Api,
    layout: &Layout,
    format: VertexFormat,
) -> Result<(usize, u64), Repack> {
    let run = Repack::unless_contiguous(layout)?;
    if !(span(layout.format(), format)..=api.longest_stride()).contains(&run.stride)
        || !run.stride.is_multiple_of(api.stride_alignment(format))
    {
        return Err(Repack::Stride);
    }
    // glTF aligns vertices within their view, so it is the view that goes on a multiple of 4.
    let json = layout
        .accessor()
        .map(|index| source.document.accessors[index].lenient());
    let in_view = json
        .and_then(|json| json.byte_offset.get())
        .unwrap_or(0)
        .min(run.offset);
    match in_view.is_multiple_of(api.offset_alignment(format) as u64) {
        true => Ok((run.stride, (run.offset - in_view) % 4)),
        false => Err(Repack::Alignment),
    }
}

/// The smallest format that holds the values of one that the API lacks.
fn substitute(options: &PlanOptions, stored: Format, is_joints: bool) -> VertexFormat {
    let with = |encoding| {
        let format = VertexFormat::new(encoding, stored.element.rows() as u8);
        options.fetchable(format).unwrap_or(format)
    };
    let stride = |encoding| packed_stride(options.api, stored, with(encoding));
    // A half holds every integer up to 2048.
    let halves_will_do =
        stored.component.size() == 1 && stride(Encoding::Float16) < stride(Encoding::Float32);
    with(match (is_joints, halves_will_do) {
        (true, _) => Encoding::Uint16,
        (false, true) => Encoding::Float16,
        (false, false) => Encoding::Float32,
    })
}

/// The columns of a matrix start on multiples of 4, in a plan as in a file.
fn column_stride(format: VertexFormat) -> usize {
    format.size().next_multiple_of(4)
}

/// The bytes from an element's first to the last that is fetched.
fn span(stored: Format, format: VertexFormat) -> usize {
    (stored.element.columns() - 1) * column_stride(format) + format.size()
}

fn packed_stride(api: Api, stored: Format, format: VertexFormat) -> usize {
    span(stored, format).next_multiple_of(api.stride_alignment(format))
}
