//! Reads a layout in a vertex format, by way of the one conversion path.

use super::format::{Encoding, Kind, VertexFormat};
use crate::accessor::{Destination, Layout, Schedule};
use crate::element::{ComponentType, Format};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{self, Conversion, Level, Misfit};
use crate::memory::{self, Output};
use crate::source::{Source, Window};

/// How elements are to lie in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RowLayout {
    /// Of one column. It has at most the stored number of components, and drops the rest.
    pub format: VertexFormat,
    pub stride: usize,
    pub column_stride: usize,
}

impl RowLayout {
    pub fn of_vectors(format: VertexFormat, stride: usize) -> Self {
        Self {
            format,
            stride,
            column_stride: 0,
        }
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Scratch {
    pub encoder: Encoder,
    /// Mapped memory is slow to write in scattered order, so rows are put together here.
    pub stage: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Encoder {
    values: Vec<f32>,
    encoded: Vec<u8>,
}

impl Encoder {
    /// Reads every element into `out`, and leaves the bytes between them alone.
    pub fn read(
        &mut self,
        source: &Source<'_>,
        window: &mut Window,
        layout: &Layout,
        rows: RowLayout,
        out: &mut [u8],
    ) -> Result<()> {
        let (stored, count, encoding) = (layout.format(), layout.count(), rows.format.encoding);
        let direct = read_directly(stored, encoding);
        let mut read = |bytes: &mut [u8], component, stride| {
            layout.read(
                source,
                window,
                Destination {
                    bytes,
                    component,
                    stride,
                    is_zeroed: false,
                },
            )
        };
        let width = usize::from(rows.format.components);
        if let Some(component) = direct.filter(|_| stored.components() == width) {
            return read(out, component, rows.stride);
        }

        let component = direct.unwrap_or(ComponentType::F32);
        let values = memory::scratch(&mut self.values, count * stored.components())?;
        read(
            bytemuck::cast_slice_mut(values),
            component,
            layout.size_as(component),
        )?;
        let (columns, mut height) = (stored.element.columns(), stored.element.rows());
        let packed = match direct {
            Some(_) => bytemuck::cast_slice(values),
            None => {
                // Components that are dropped need not fit.
                if width < height {
                    (0..count).for_each(|row| {
                        values.copy_within(row * height..row * height + width, row * width)
                    });
                    height = width;
                }
                let floats = &values[..count * columns * height];
                let encoded = memory::scratch(&mut self.encoded, floats.len() * encoding.size())?;
                encode(floats, encoding, encoded).map_err(|misfit| {
                    let element = layout.first() + misfit.position / (columns * height);
                    does_not_fit(element, misfit.value, encoding).at(layout.pointer())
                })?;
                &*encoded
            }
        };

        let column_size = height * encoding.size();
        for column in (0..columns).filter(|_| count > 0) {
            let (from, to) = (
                &packed[column * column_size..],
                &mut out[column * rows.column_stride..],
            );
            kernel::restride(
                Level::new(),
                rows.format.size(),
                count,
                from,
                columns * column_size,
                to,
                rows.stride,
            );
        }
        Ok(())
    }
}

/// Every element of a layout in a vertex format, packed. The caller has put it to the budget.
pub(super) fn read_packed(
    source: &Source<'_>,
    layout: &Layout,
    format: VertexFormat,
) -> Result<Vec<u8>> {
    let rows = RowLayout::of_vectors(format, format.size());
    let mut bytes = Output::new(layout.count() * rows.stride)?;
    let (mut out, mut schedule) = (bytes.region(), Schedule::new());
    schedule.add_pieces(source, [layout], layout.pieces(rows.stride), |elements| {
        (out.split_off(elements.len() * rows.stride), elements)
    })?;
    schedule.run(|window, encoder: &mut Encoder, (out, elements)| {
        let piece = layout.slice(elements.clone());
        encoder.read(source, window, &piece, rows, out.take())
    })?;
    Ok(bytes.into_vec())
}

/// The type to read as, if that alone gives the encoding. Otherwise the way leads through floats.
fn read_directly(stored: Format, encoding: Encoding) -> Option<ComponentType> {
    encoding
        .component()
        .filter(|&component| match encoding.kind() {
            Kind::Float | Kind::Integer => true,
            Kind::Scaled => !stored.normalized,
            Kind::Normalized => stored.normalized && stored.component == component,
        })
}

/// Encodes packed floats. Fractions and halves are rounded, but none is clamped.
pub(super) fn encode(floats: &[f32], encoding: Encoding, out: &mut [u8]) -> Result<(), Misfit> {
    let level = Level::new();
    match encoding.component() {
        None => kernel::halve(level, floats, out),
        Some(to) if encoding.is_normalized() => {
            // What rounds to the end of the range fits, as a unit vector's 1.0000001 should.
            let slack = (0.5 / f64::from(to.divisor())) as f32;
            let lowest = if to.is_signed_integer() { -1.0 } else { 0.0 };
            kernel::require_within(level, floats, lowest - slack..=1.0 + slack)?;
            kernel::quantize(level, floats, to, out);
            Ok(())
        }
        Some(to) => {
            let conversion = Conversion {
                from: ComponentType::F32,
                normalized: false,
                to,
            };
            conversion.run(level, bytemuck::cast_slice(floats), out)
        }
    }
}

pub(super) fn does_not_fit(element: usize, value: f64, encoding: Encoding) -> Error {
    match encoding.component() {
        Some(component) => ErrorKind::DoesNotFit {
            element,
            value,
            component,
            normalized: encoding.is_normalized(),
        }
        .into(),
        None => Error::invalid(
            format_args!("{value} in element {element}"),
            "what a float16 holds, from -65504 to 65504",
        ),
    }
}
