//! Gives each point its value, in the attribute's own type.

use std::array::from_fn;

use super::encoded::Conversion;
use crate::error::Result;
use crate::memory::Allocator;
use crate::mesh::{Attribute, Values};
use crate::prediction::Octahedron;

/// The points to take at a time.
const AT_ONCE: usize = 256;

/// Leads from a point to its value, through as many of the two tables as there are.
#[derive(Clone, Copy)]
pub(crate) struct PointMap<'t> {
    pub points: usize,
    /// For each point, its id on the attribute's surface.
    pub ids: Option<&'t [u32]>,
    /// For each id, the value.
    pub values: Option<&'t [u32]>,
}

#[inline(never)]
pub(crate) fn expand(
    attribute: Attribute,
    conversion: Conversion<'_>,
    integers: &[i32],
    map: PointMap<'_>,
    allocator: Allocator<'_>,
) -> Result<Values> {
    let (size, components) = (attribute.size(), attribute.components);
    let mut bytes = allocator.result::<u8>(map.points, size)?;
    let mut buffer = [0; AT_ONCE];
    for (n, out) in bytes.chunks_mut(AT_ONCE * size).enumerate() {
        let values = map.look_up(n * AT_ONCE, &mut buffer[..out.len() / size]);
        match conversion {
            Conversion::Verbatim(bytes) => match size {
                8 => copy(bytes, 8, values, out),
                12 => copy(bytes, 12, values, out),
                16 => copy(bytes, 16, values, out),
                _ => copy(bytes, size, values, out),
            },
            Conversion::Narrow => match attribute.data_type.size() {
                1 => convert(integers, components, values, out, |_, n| [n as u8]),
                2 => convert(integers, components, values, out, |_, n| {
                    (n as u16).to_le_bytes()
                }),
                _ => convert(integers, components, values, out, |_, n| n.to_le_bytes()),
            },
            Conversion::Dequantize(origin, step) => {
                let origin = &origin[..components];
                convert(integers, components, values, out, |k, n| {
                    (n as f32 * step + f32::from_le_bytes(origin[k])).to_le_bytes()
                });
            }
            Conversion::UnitVector(octahedron) => {
                unit_vectors(integers.as_chunks().0, octahedron, values, out);
            }
        }
    }
    Ok(Values {
        length: bytes.len(),
        words: bytes.into_words(),
    })
}

impl<'t> PointMap<'t> {
    /// The values of as many points as `buffer` is long.
    fn look_up<'b>(self, first: usize, buffer: &'b mut [u32]) -> &'b [u32]
    where
        't: 'b,
    {
        match (self.ids, self.values) {
            (None, Some(table)) | (Some(table), None) => return &table[first..][..buffer.len()],
            (Some(ids), Some(values)) => {
                for (value, &id) in buffer.iter_mut().zip(&ids[first..]) {
                    *value = values[id as usize];
                }
            }
            (None, None) => {
                for (value, point) in buffer.iter_mut().zip(first..) {
                    *value = point as u32;
                }
            }
        }
        buffer
    }
}

/// With the size a constant, each copy is a single move.
#[inline(always)]
fn copy(bytes: &[u8], size: usize, values: &[u32], out: &mut [u8]) {
    for (out, &value) in out.chunks_exact_mut(size).zip(values) {
        out.copy_from_slice(&bytes[value as usize * size..][..size]);
    }
}

/// Converts each component, given its number, with a loop for each common width.
#[inline(always)]
fn convert<const SIZE: usize>(
    integers: &[i32],
    components: usize,
    values: &[u32],
    out: &mut [u8],
    component: impl Fn(usize, i32) -> [u8; SIZE] + Copy,
) {
    #[inline(always)]
    fn of_width<const SIZE: usize>(
        width: usize,
        (integers, values, out): (&[i32], &[u32], &mut [[u8; SIZE]]),
        component: impl Fn(usize, i32) -> [u8; SIZE],
    ) {
        for (out, &value) in out.chunks_exact_mut(width).zip(values) {
            let integers = &integers[value as usize * width..][..width];
            for k in 0..width {
                out[k] = component(k, integers[k]);
            }
        }
    }
    let lists = (integers, values, out.as_chunks_mut().0);
    match components {
        2 => of_width(2, lists, component),
        3 => of_width(3, lists, component),
        4 => of_width(4, lists, component),
        _ => of_width(components, lists, component),
    }
}

/// Gathers first, so that the square roots and divisions run in vector registers.
#[inline(never)]
fn unit_vectors(pairs: &[[i32; 2]], octahedron: Octahedron, values: &[u32], out: &mut [u8]) {
    let (mut s, mut t, mut axes) = ([0; AT_ONCE], [0; AT_ONCE], [[0.0; AT_ONCE]; 3]);
    let count = values.len().min(AT_ONCE);
    for n in 0..count {
        [s[n], t[n]] = pairs[values[n] as usize];
    }
    for n in 0..count {
        [axes[0][n], axes[1][n], axes[2][n]] = octahedron.unit_vector(s[n], t[n]);
    }
    let out = out.as_chunks_mut::<4>().0.as_chunks_mut::<3>().0;
    for (n, out) in (0..count).zip(out) {
        *out = from_fn(|k| axes[k][n].to_le_bytes());
    }
}
