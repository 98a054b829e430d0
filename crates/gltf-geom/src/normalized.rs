//! The conversion between normalized integers and floats, on plain slices.

use crate::element::{ComponentType, Integer};
use crate::error::{Error, Result};
use crate::kernel::{self, Conversion, Level};
use crate::memory::{PIECE, Threads};

/// Turns normalized integers into floats: `c / MAX` if unsigned, `max(c / MAX, -1)` if signed.
///
/// Each result is the `f32` nearest to the formula; for 32-bit integers, the `f64` quotient
/// rounded to `f32`. Fails if the slices differ in length. Long slices use every core.
///
/// ```
/// let mut floats = [0.0; 4];
/// gltf_geom::normalize(&[-128_i8, -127, 0, 127], &mut floats)?;
/// assert_eq!(floats, [-1.0, -1.0, 0.0, 1.0]);
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub fn normalize<C: Integer>(integers: &[C], out: &mut [f32]) -> Result<()> {
    let conversion = Conversion {
        from: C::TYPE,
        normalized: true,
        to: ComponentType::F32,
    };
    in_pieces(integers, out, |integers, out| {
        // Every integer has a float.
        _ = conversion.run(
            Level::new(),
            bytemuck::cast_slice(integers),
            bytemuck::cast_slice_mut(out),
        );
    })
}

/// Turns floats into normalized integers: `round(f * MAX)`, the inverse of [`normalize`].
///
/// Floats are first clamped to `0..=1`, or `-1..=1` for a signed type, and NaN becomes 0. Fails
/// if the slices differ in length. Long slices use every core.
///
/// ```
/// let mut bytes = [0_u8; 4];
/// gltf_geom::quantize(&[-0.2, 0.0, 0.5, 1.0], &mut bytes)?;
/// assert_eq!(bytes, [0, 0, 128, 255]);
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub fn quantize<C: Integer>(floats: &[f32], out: &mut [C]) -> Result<()> {
    in_pieces(floats, out, |floats, out| {
        kernel::quantize(Level::new(), floats, C::TYPE, bytemuck::cast_slice_mut(out));
    })
}

fn in_pieces<F: Sync, T: Send>(
    from: &[F],
    to: &mut [T],
    convert: impl Fn(&[F], &mut [T]) + Sync,
) -> Result<()> {
    if from.len() != to.len() {
        return Err(Error::usage(format_args!(
            "there are {} values, and room for {}",
            from.len(),
            to.len()
        )));
    }
    Threads::default().for_pieces(to, PIECE, |(), start, to| {
        convert(&from[start..][..to.len()], to);
        Ok(())
    })
}
