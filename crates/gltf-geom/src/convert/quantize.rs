//! Rounds floats, and measures what that does to them. Each function gives `None` for values that
//! it cannot keep within their bound.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{DVec3, Vec3};

use super::array::{Array, Filter, MANTISSA, vertex_stride};
use super::extent::Aabb;
use crate::element::ComponentType::{self, F32, U8, U16};
use crate::element::{ElementType, Format};
use crate::error::Result;
use crate::kernel::{self, Conversion};

/// The elements that are tried at a time, so that a type that is too coarse is given up early.
pub(super) const BLOCK: usize = 256;
/// Adding this to an `f64` leaves the nearest integer in its low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// A grid's step has this many significant bits, so that its multiples are exact as floats.
const STEP_BITS: i32 = 7;
/// Steps and exponents stay within these powers of two, whose cubes are still normal floats.
const EXPONENTS: std::ops::RangeInclusive<i32> = -40..=40;

/// Rounded values, and the furthest that any of them moved.
pub(super) type Rounded = (Array<'static>, f64);

/// The lattice that integer positions lie on: `position = origin + integer * step`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Grid {
    pub origin: DVec3,
    pub step: f64,
}

impl Grid {
    pub const UNIT: Self = Self {
        origin: DVec3::ZERO,
        step: 1.0,
    };

    /// A grid that covers a box with steps of at most `step`, and the type that counts them.
    ///
    /// Its numbers are exact as `f32`, so every reader agrees on them. Its origin is a multiple of
    /// the step, so meshes of one scale that meet keep meeting.
    pub fn around(bounds: Aabb, step: f64) -> Option<(Self, ComponentType)> {
        let unit = 2_f64.powi(exponent_below(step)? + 1 - STEP_BITS);
        let step = (step / unit).floor() * unit;
        let float_below = |value: f64| match value as f32 {
            float if f64::from(float) > value => f64::from(float.next_down()),
            float => f64::from(float),
        };
        let origin = ((bounds.min / step).floor() * step).map(float_below);
        let steps = ((bounds.max - origin) / step).max_element();
        let component = [U8, U16]
            .into_iter()
            .find(|it| steps <= f64::from(it.divisor()))?;
        Some((Self { origin, step }, component))
    }
}

/// The exponent of the greatest power of two that is at most `value`.
fn exponent_below(value: f64) -> Option<i32> {
    let exponent = (value.to_bits() >> 52) as i32 - 1023;
    EXPONENTS.contains(&exponent).then_some(exponent)
}

/// What becomes of values once they are in the units of their grid.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    None,
    Integer(ComponentType),
    /// Floats that are multiples of this power of two, stored for the exponential filter.
    Exponential(i32),
}

impl Rounding {
    /// To multiples of at most `step`, if the filter can count those up to `largest`.
    pub fn to_multiples(step: f64, largest: f64) -> Self {
        let fits = |&exponent: &i32| largest / 2_f64.powi(exponent) < f64::from(MANTISSA / 2);
        exponent_below(step)
            .filter(fits)
            .map_or(Self::None, Self::Exponential)
    }
}

/// Puts finite points on a grid that is known to hold them. The error is in their own units.
pub(super) fn points(points: &[[f32; 3]], grid: Grid, rounding: Rounding) -> Result<Rounded> {
    let component = match rounding {
        Rounding::Integer(component) => component,
        _ => F32,
    };
    let format = Format::new(ElementType::Vec3, component);
    let mut array = Array::zeroed(format, points.len(), vertex_stride(format))?;
    let error = match rounding {
        Rounding::None => {
            for (out, &point) in array.items_mut().iter_mut().zip(points) {
                *out = ((Vec3::from(point).as_dvec3() - grid.origin) / grid.step)
                    .as_vec3()
                    .to_array();
            }
            0.0
        }
        Rounding::Integer(_) if component.size() == 1 => {
            snap(points, grid, array.items_mut(), |[x, y, z]| {
                [x as u8, y as u8, z as u8, 0]
            })
        }
        Rounding::Integer(_) => snap(points, grid, array.items_mut(), |[x, y, z]| {
            [x as u16, y as u16, z as u16, 0]
        }),
        Rounding::Exponential(exponent) => {
            array.filter = Filter::Exponential;
            let grid = Grid {
                step: grid.step * 2_f64.powi(exponent),
                ..grid
            };
            snap(points, grid, array.items_mut(), |steps| {
                steps.map(|it| exponential(it, exponent))
            })
        }
    };
    Ok((array, error))
}

/// Stores the steps to each point's nearest on the grid, and returns the greatest distance.
fn snap<T>(points: &[[f32; 3]], grid: Grid, out: &mut [T], store: impl Fn([u32; 3]) -> T) -> f64 {
    let (inverse, mut worst) = (grid.step.recip(), 0.0);
    for (out, &point) in out.iter_mut().zip(points) {
        let steps = (Vec3::from(point).as_dvec3() - grid.origin) * inverse;
        let shifted = steps + ROUNDER;
        let square = (shifted - ROUNDER - steps).length_squared();
        worst = if square > worst { square } else { worst };
        *out = store(shifted.to_array().map(|it| it.to_bits() as u32));
    }
    f64::sqrt(worst) * grid.step
}

fn exponential(mantissa: u32, exponent: i32) -> u32 {
    (exponent as u32) << 24 | mantissa & MANTISSA
}

/// Rounds each finite component to a multiple of a power of two, for the exponential filter.
pub(super) fn multiples(floats: &Array<'_>, bound: f64) -> Result<Option<Rounded>> {
    let values: &[f32] = floats.items();
    let largest = values
        .iter()
        .fold(0, |most, value| value.abs().to_bits().max(most));
    let Rounding::Exponential(exponent) =
        Rounding::to_multiples(2.0 * bound, f32::from_bits(largest).into())
    else {
        return Ok(None);
    };
    let mut array = Array::zeroed(floats.format, floats.count, floats.stride)?;
    array.filter = Filter::Exponential;
    let (inverse, mut worst) = (2_f64.powi(-exponent), 0);
    for (out, &value) in array.items_mut().iter_mut().zip(values) {
        let steps = f64::from(value) * inverse;
        worst = ((steps + ROUNDER - ROUNDER - steps).abs() as f32)
            .to_bits()
            .max(worst);
        *out = exponential((steps + ROUNDER).to_bits() as u32, exponent);
    }
    Ok(Some((array, f64::from(f32::from_bits(worst)) / inverse)))
}

/// Makes finite floats normalized integers of the first of `components` that keeps the bound.
///
/// `error` compares some of the floats with what they became.
pub(super) fn normalized(
    floats: &Array<'_>,
    components: &[ComponentType],
    bound: f64,
    error: impl Fn(&[f32], &[f32]) -> f32,
) -> Result<Option<Rounded>> {
    let (values, width): (&[f32], _) = (floats.items(), floats.format.components());
    let level = kernel::level_for(values.len());
    let (mut integers, mut decoded) = ([0_u16; 4 * BLOCK], [0_f32; 4 * BLOCK]);
    'components: for &component in components {
        let format = Format::new(floats.format.element, component).with_normalized(true);
        let (size, stride, mut worst) = (format.size(), vertex_stride(format), 0_f64);
        let mut array = None;
        for (number, block) in values.chunks(BLOCK * width).enumerate() {
            let integers = &mut cast_slice_mut(&mut integers)[..block.len() * component.size()];
            kernel::quantize(level, block, component, integers);
            // Every integer has a float.
            _ = Conversion {
                from: component,
                normalized: true,
                to: F32,
            }
            .run(level, integers, cast_slice_mut(&mut decoded));
            worst = worst.max(error(block, &decoded[..block.len()]).into());
            if worst > bound {
                continue 'components;
            }
            let array = match &mut array {
                Some(array) => array,
                None => array.insert(Array::zeroed(format, floats.count, stride)?),
            };
            let out = &mut array.items_mut()[number * BLOCK * stride..];
            kernel::restride(
                level,
                size,
                block.len() / width,
                integers,
                size,
                out,
                stride,
            );
        }
        return Ok(array.map(|array| (array, worst)));
    }
    Ok(None)
}

/// The greatest difference between two components.
pub(super) fn difference(a: &[f32], b: &[f32]) -> f32 {
    // The bits of floats that are not negative are in the same order, and integers vectorize.
    f32::from_bits(
        a.iter()
            .zip(b)
            .fold(0, |most, (a, b)| (a - b).abs().to_bits().max(most)),
    )
}

pub(super) fn are_finite(floats: &Array<'_>) -> bool {
    floats
        .items::<f32>()
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

/// Makes the weight sets of some vertices integers that total exactly 1.
///
/// They become bytes if that changes none, and otherwise `component`. Also returns whether any changed.
pub(super) fn weights(
    sets: &[Array<'_>],
    component: Option<ComponentType>,
) -> Result<Option<(Vec<Array<'static>>, bool)>> {
    let are_bytes = |set: &Array<'_>| {
        set.items::<f32>()
            .iter()
            .all(|&it| (it * 255.0).round() / 255.0 == it)
    };
    for (component, is_lossy) in [
        (Some(U8).filter(|_| sets.iter().all(are_bytes)), false),
        (component, true),
    ] {
        if let Some(component) = component
            && let Some(arrays) = apportion(sets, component, is_lossy)?
        {
            return Ok(Some((arrays, is_lossy)));
        }
    }
    Ok(None)
}

fn apportion(
    sets: &[Array<'_>],
    component: ComponentType,
    is_lossy: bool,
) -> Result<Option<Vec<Array<'static>>>> {
    let format = Format::new(ElementType::Vec4, component).with_normalized(true);
    let zeroed = |set: &Array<'_>| Array::zeroed(format, set.count, format.size());
    let mut arrays = sets.iter().map(zeroed).collect::<Result<Vec<_>>>()?;
    let (mut shares, mut remainders) = (Vec::new(), Vec::new());
    for vertex in 0..sets.first().map_or(0, |set| set.count) {
        let weights = || sets.iter().flat_map(|set| set.items::<[f32; 4]>()[vertex]);
        shares.clear();
        shares.extend(weights());
        if !kernel::apportion(&mut shares, component.divisor(), &mut remainders)
            || !(is_lossy
                || weights()
                    .zip(&shares)
                    .all(|(weight, share)| share / 255.0 == weight))
        {
            return Ok(None);
        }
        for (array, shares) in arrays.iter_mut().zip(cast_slice::<_, [f32; 4]>(&shares)) {
            match component {
                U8 => array.items_mut()[vertex] = shares.map(|share| share as u8),
                _ => array.items_mut()[vertex] = shares.map(|share| share as u16),
            }
        }
    }
    Ok(Some(arrays))
}
