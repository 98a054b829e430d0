//! Rounds normals and tangents, within an angle.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{Vec3, Vec4};
use meshoptimizer_rs::codec;

use super::array::{Array, Filter};
use super::encode::{self, failed};
use super::quantize::{self, BLOCK, Rounded};
use crate::element::ComponentType::{self, F32, I8, I16};
use crate::element::{ElementType, Format};
use crate::error::Result;
use crate::kernel::{self, Conversion};

/// About the greatest angle between a direction and the best of its 8-bit octahedral codes.
const OCTAHEDRAL_DEGREES: f64 = 0.95;
/// A wider bound gains nothing, and angles are compared by their tangents.
const WIDEST_DEGREES: f64 = 30.0;

/// Rounds finite directions so that none turns by more than `bound` radians, and returns the most
/// that one did. Their lengths become 1.
pub(super) fn round(floats: &Array<'_>, bound: f64, may_filter: bool) -> Result<Option<Rounded>> {
    let Some(units) = units(floats)? else {
        return Ok(None);
    };
    let bound = bound.min(WIDEST_DEGREES.to_radians());
    let bits = (8.0 + (OCTAHEDRAL_DEGREES / bound.to_degrees()).log2())
        .ceil()
        .max(4.0) as u32;
    // The margin covers the rounding in measuring an angle with floats.
    let limit = (bound - 1e-6).max(0.0).tan().powi(2);
    for (component, widths) in [(I8, 4..=8), (I16, 9..=16)] {
        let mut rounded = None;
        if may_filter && widths.contains(&bits) {
            rounded = octahedral(units.items(), component, bits, limit as f32)?;
        }
        if rounded.is_none() {
            rounded = quantize::normalized(&units, &[component], limit, worst_turn)?;
        }
        if let Some((mut array, worst)) = rounded {
            array.format.element = floats.format.element;
            return Ok(Some((array, worst.sqrt().atan())));
        }
    }
    Ok(None)
}

/// Unit vectors, or zero, with a tangent's sign or zero last. `None` if a sign is a fraction.
fn units(floats: &Array<'_>) -> Result<Option<Array<'static>>> {
    let mut units = Array::zeroed(Format::new(ElementType::Vec4, F32), floats.count, 16)?;
    let (elements, mut are_signs) = (
        floats
            .items::<f32>()
            .chunks_exact(floats.format.components()),
        true,
    );
    for (unit, element) in units.items_mut::<[f32; 4]>().iter_mut().zip(elements) {
        let sign = element.get(3).copied().unwrap_or(0.0);
        are_signs &= (sign == 0.0) | (sign.abs() == 1.0);
        *unit = Vec3::from_slice(element)
            .as_dvec3()
            .normalize_or_zero()
            .as_vec3()
            .extend(sign)
            .into();
    }
    Ok(are_signs.then_some(units))
}

/// The square of the tangent of the angle between two directions.
#[inline]
fn turn(a: [f32; 4], b: [f32; 4]) -> f32 {
    let (a, b) = (Vec4::from(a).truncate(), Vec4::from(b).truncate());
    match a.dot(b) {
        dot if dot > 0.0 => a.cross(b).length_squared() / (dot * dot),
        _ if a == b => 0.0,
        _ => f32::INFINITY,
    }
}

fn worst_turn(a: &[f32], b: &[f32]) -> f32 {
    let pairs = a.as_chunks().0.iter().zip(b.as_chunks().0);
    f32::from_bits(pairs.fold(0, |most, (&a, &b)| turn(a, b).to_bits().max(most)))
}

/// Codes for the octahedral filter. The error is that of what a decoder makes of them.
fn octahedral(
    units: &[[f32; 4]],
    component: ComponentType,
    bits: u32,
    limit: f32,
) -> Result<Option<Rounded>> {
    let format = Format::new(ElementType::Vec4, component).with_normalized(true);
    let (stride, work) = (format.size(), &mut encode::workspace());
    let mut array = Array::zeroed(format, units.len(), stride)?;
    array.filter = Filter::Octahedral;
    let (mut decoded, mut worst) = ([[0.0; 4]; BLOCK], 0_f32);
    for (units, codes) in units
        .chunks(BLOCK)
        .zip(array.items_mut().chunks_mut(BLOCK * stride))
    {
        codec::encode_filter_oct_into(codes, units.len(), stride, bits, units.as_flattened(), work)
            .map_err(failed)?;
        decode(codes, component, &mut decoded)?;
        let mut error = worst_turn(units.as_flattened(), decoded.as_flattened());
        if error > limit {
            error = 0.0;
            for ((&unit, &direction), code) in units
                .iter()
                .zip(&decoded)
                .zip(codes.chunks_exact_mut(stride))
            {
                error = error.max(match turn(unit, direction) {
                    turn if turn > limit => improve(unit, code, component, bits)?,
                    turn => turn,
                });
            }
        }
        if error > limit {
            return Ok(None);
        }
        worst = worst.max(error);
    }
    Ok(Some((array, worst.into())))
}

/// Replaces a code by the best of its neighbours, since the nearest on the octahedron is not
/// always the nearest on the sphere. Returns the new [`turn`].
#[cold]
fn improve(unit: [f32; 4], code: &mut [u8], component: ComponentType, bits: u32) -> Result<f32> {
    let (size, one) = (component.size(), (1_i32 << (bits - 1)) - 1);
    let mut codes = code.repeat(9);
    for (number, neighbour) in (0..).zip(codes.chunks_exact_mut(code.len())) {
        for (bytes, change) in neighbour
            .chunks_exact_mut(size)
            .zip([number % 3 - 1, number / 3 - 1])
        {
            let value = match *bytes {
                [low, high] => i32::from(i16::from_le_bytes([low, high])),
                _ => i32::from(bytes[0] as i8),
            };
            bytes.copy_from_slice(&(value + change).clamp(-one, one).to_le_bytes()[..size]);
        }
    }
    let mut decoded = [[0.0; 4]; 9];
    decode(&codes, component, &mut decoded)?;
    let turns = decoded.map(|direction| turn(unit, direction));
    let best = (0..9).fold(0, |best, next| {
        if turns[next] < turns[best] {
            next
        } else {
            best
        }
    });
    code.copy_from_slice(&codes[best * code.len()..][..code.len()]);
    Ok(turns[best])
}

/// What a reader gets for at most a block of codes.
fn decode(codes: &[u8], component: ComponentType, out: &mut [[f32; 4]]) -> Result<()> {
    let (mut integers, stride) = ([0_u16; 4 * BLOCK], 4 * component.size());
    let integers = &mut cast_slice_mut(&mut integers)[..codes.len()];
    integers.copy_from_slice(codes);
    codec::decode_filter_oct(
        integers,
        codes.len() / stride,
        stride,
        &mut encode::workspace(),
    )
    .map_err(failed)?;
    // Every integer has a float.
    let conversion = Conversion {
        from: component,
        normalized: true,
        to: F32,
    };
    _ = conversion.run(
        kernel::level_for(codes.len()),
        cast_slice(integers),
        cast_slice_mut(out),
    );
    Ok(())
}
