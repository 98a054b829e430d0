//! Narrows floats for a GPU: the range check, and half precision.

use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};

use super::Misfit;

/// From here up, a float rounds to a half's infinity.
const HALF_OVERFLOW: f32 = 65520.0;

/// Fails at the first value that is outside the range, or NaN.
pub(crate) fn require_within(
    level: Level,
    values: &[f32],
    range: RangeInclusive<f32>,
) -> Result<(), Misfit> {
    let (lowest, highest) = range.into_inner();
    require(level, values, |value| {
        (value >= lowest) & (value <= highest)
    })
}

/// Turns floats into the nearest halves, ties to even. Fails if a finite one would not stay so.
pub(crate) fn halve(level: Level, values: &[f32], out: &mut [u8]) -> Result<(), Misfit> {
    require(level, values, |value| {
        (value.abs() < HALF_OVERFLOW) | !value.is_finite()
    })?;
    dispatch!(level, _ => {
        for (&value, out) in values.iter().zip(out.as_chunks_mut().0) {
            *out = half(value).to_le_bytes();
        }
    });
    Ok(())
}

fn require(level: Level, values: &[f32], fits: impl Fn(f32) -> bool + Copy) -> Result<(), Misfit> {
    if dispatch!(level, _ => values.iter().fold(true, |all, &value| all & fits(value))) {
        return Ok(());
    }
    let misfit = values.iter().position(|&value| !fits(value));
    misfit.map_or(Ok(()), |position| {
        Err(Misfit {
            position,
            value: values[position].into(),
        })
    })
}

#[inline(always)]
fn half(value: f32) -> u16 {
    const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
    const EXPONENT_SHIFT: u32 = (127 - 15) << 23;

    let (sign, size) = ((value.to_bits() >> 16) & 0x8000, value.abs());
    let magnitude = if size < SMALLEST_NORMAL {
        // Floats near one half are as far apart as the smallest halves, so the sum does the rounding.
        (size + 0.5).to_bits() - 0.5_f32.to_bits()
    } else if size < HALF_OVERFLOW {
        let bits = size.to_bits() - EXPONENT_SHIFT;
        (bits + 0xfff + ((bits >> 13) & 1)) >> 13
    } else if size.is_nan() {
        0x7e00
    } else {
        0x7c00
    };
    (sign | magnitude) as u16
}
