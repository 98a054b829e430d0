//! Predicts a texture coordinate by giving its face the same shape in the texture as in space.

use std::array::from_fn;

use super::{Layout, Positions, Wrap, divide};
use crate::connectivity::Corner;
use crate::entropy::BitDecoder;
use crate::error::{Error, Result, require};
use crate::memory::{Allocator, Table};
use crate::reader::Reader;

const OVERFLOW: Error = Error::Damaged("the prediction of a texture coordinate overflows");

/// For each prediction, on which side of the known edge the tip lies.
#[derive(Clone, Copy)]
pub(crate) struct Orientations<'a> {
    count: u32,
    /// Whether each is the same as the one before.
    repeats: BitDecoder<'a>,
}

impl<'a> Orientations<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self {
            count: reader.i32()? as u32,
            repeats: BitDecoder::read(reader)?,
        })
    }

    /// Signs, which are used from the last to the first.
    fn decode<'m>(mut self, allocator: Allocator<'m>) -> Result<Table<'m, i8>> {
        let (mut signs, mut is_positive) = (allocator.table(self.count as usize, 1)?, true);
        for sign in &mut *signs {
            is_positive ^= !self.repeats.bit();
            *sign = 2 * i8::from(is_positive) - 1;
        }
        Ok(signs)
    }
}

#[inline(never)]
pub(super) fn restore(
    values: &mut [[i32; 2]],
    wrap: Wrap,
    orientations: Orientations<'_>,
    layout: Layout<'_>,
    positions: Positions<'_>,
    allocator: Allocator<'_>,
) -> Result<()> {
    let is_plausible = orientations.count as usize <= layout.surface.ids.len();
    require(is_plausible, "there are too many orientations")?;
    let signs = orientations.decode(allocator)?;
    let (mut signs, mut last) = (&*signs, [0; 2]);
    for (value, &corner) in layout.corners.iter().enumerate() {
        let corner = Corner(corner);
        let (next, previous) = (corner.next(), corner.previous());
        let (at_next, at_previous) = (layout.value_at(next), layout.value_at(previous));
        // The previous corner alone is never used, as in Google's encoder.
        let guess = if at_next >= value {
            last
        } else if at_previous >= value || values[at_next] == values[at_previous] {
            values[at_next]
        } else {
            let face = [
                positions.at(corner),
                positions.at(next),
                positions.at(previous),
            ];
            predict(face, values[at_next], values[at_previous], &mut signs)?
        };
        last = wrap.correct(guess, values[value]);
        values[value] = last;
    }
    Ok(())
}

/// Splits the tip's offset into a part along the known edge and a part across it, and takes the
/// same steps in the texture. All is scaled by the squared length of the edge, to stay in integers.
#[inline(always)]
fn predict(
    [tip, start, end]: [[i64; 3]; 3],
    start_uv: [i32; 2],
    end_uv: [i32; 2],
    signs: &mut &[i8],
) -> Result<[i32; 2]> {
    let edge: [i64; 3] = from_fn(|k| end[k] - start[k]);
    let scale = dot(edge, edge);
    if scale == 0 {
        return Ok(start_uv);
    }
    let offset = from_fn(|k| tip[k] - start[k]);
    let along = dot(edge, offset);
    let origin = start_uv.map(i64::from);
    let edge_uv: [i64; 2] = from_fn(|k| i64::from(end_uv[k]) - origin[k]);

    let fits = |a: u64, b: u64| a.checked_mul(b).is_some_and(|n| n <= i64::MAX as u64);
    let longest = largest(edge).max(largest(edge_uv));
    if !fits(largest(origin), scale as u64) || !fits(along.unsigned_abs(), longest) {
        return Err(OVERFLOW);
    }

    let height = from_fn(|k| offset[k].wrapping_sub(divide(along * edge[k], scale)));
    let across = square_root(dot(height, height).wrapping_mul(scale) as u64) as i64;
    let sign = signs.split_off_last();
    let across = across * i64::from(*sign.ok_or(Error::Damaged("there are too few orientations"))?);
    let normal = [edge_uv[1], -edge_uv[0]];
    Ok(from_fn(|k| {
        let foot = (origin[k].wrapping_mul(scale)).wrapping_add(along * edge_uv[k]);
        let tip = foot.wrapping_add(normal[k].wrapping_mul(across));
        divide(tip, scale) as i32
    }))
}

#[inline(always)]
fn dot(a: [i64; 3], b: [i64; 3]) -> i64 {
    (0..3).fold(0, |sum, k| a[k].wrapping_mul(b[k]).wrapping_add(sum))
}

#[inline(always)]
fn largest<const N: usize>(vector: [i64; N]) -> u64 {
    (vector.iter()).fold(0, |largest, n| n.unsigned_abs().max(largest))
}

/// Rounded down. Below 2^52, no square root is near enough to an integer to be rounded up to it.
#[inline(always)]
fn square_root(number: u64) -> u64 {
    match number < 1 << 52 {
        true => (number as i64 as f64).sqrt() as i64 as u64,
        false => number.isqrt(),
    }
}
