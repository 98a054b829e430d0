//! Converts packed components from one type to another, exactly.

use bytemuck::{bytes_of, pod_read_unaligned};
use fearless_simd::{Level, dispatch};

use crate::element::{Component, ComponentType, with_component};

/// A change of component type.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Conversion {
    pub from: ComponentType,
    /// Whether to divide on the way to `f32`. Integer destinations get the stored values.
    pub normalized: bool,
    pub to: ComponentType,
}

/// The first component that the destination's type cannot hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Misfit {
    pub position: usize,
    pub value: f64,
}

impl Conversion {
    pub fn is_copy(self) -> bool {
        self.from == self.to
    }

    /// Converts all of `from` into the start of `to`. Neither needs to be aligned.
    pub fn run(self, level: Level, from: &[u8], to: &mut [u8]) -> Result<(), Misfit> {
        with_component!(self.from, F => match self.to {
            ComponentType::F32 if self.normalized => map(level, from, to, |c: F| (c.fraction(), true)),
            ComponentType::F32 => map(level, from, to, |c: F| (c.float(), true)),
            _ => with_component!(self.to, T => map(level, from, to, exactly::<F, T>)),
        })
    }
}

/// Turns floats into normalized integers of type `to`: clamped, scaled, rounded. NaN becomes 0.
pub(crate) fn quantize(level: Level, from: &[f32], to: ComponentType, out: &mut [u8]) {
    /// Adding this leaves the nearest integer in the low bits of an `f64`. The only ties are at
    /// one half, where rounding to even is also rounding away from zero.
    const ROUNDER: f64 = (3_u64 << 51) as f64;

    // Every value fits once it is clamped.
    let _ = with_component!(to, T => map(level, bytemuck::cast_slice(from), out, |value: f32| {
        let lowest = if T::TYPE.is_signed_integer() { -1.0 } else { 0.0 };
        let clamped = if value.is_nan() { 0.0 } else { value.clamp(lowest, 1.0) };
        let scaled = f64::from(clamped) * f64::from(T::TYPE.divisor());
        (T::wrapping((scaled + ROUNDER).to_bits() as i64), true)
    }));
}

/// The one loop. `convert` also says whether the value fitted; where it always does, the
/// optimizer drops the test.
#[inline(never)]
fn map<F: Number, T: Number>(
    level: Level,
    from: &[u8],
    to: &mut [u8],
    convert: impl Fn(F) -> (T, bool) + Copy,
) -> Result<(), Misfit> {
    let values = || {
        from.chunks_exact(size_of::<F>())
            .map(pod_read_unaligned::<F>)
    };
    let to = &mut to[..from.len() / size_of::<F>() * size_of::<T>()];
    if dispatch!(level, _ => map_all(from, to, convert)) {
        return Ok(());
    }
    let misfit = values().enumerate().find(|&(_, value)| !convert(value).1);
    misfit.map_or(Ok(()), |(position, value)| {
        Err(Misfit {
            position,
            value: value.into(),
        })
    })
}

#[inline(always)]
fn map_all<F: Number, T: Number>(
    from: &[u8],
    to: &mut [u8],
    convert: impl Fn(F) -> (T, bool),
) -> bool {
    let mut all_fit = true;
    for (from, to) in from
        .chunks_exact(size_of::<F>())
        .zip(to.chunks_exact_mut(size_of::<T>()))
    {
        let (value, fits) = convert(pod_read_unaligned(from));
        to.copy_from_slice(bytes_of(&value));
        all_fit &= fits;
    }
    all_fit
}

#[inline(always)]
fn exactly<F: Number, T: Number>(value: F) -> (T, bool) {
    let whole = value.whole();
    let converted = T::wrapping(whole);
    let is_whole = F::TYPE != ComponentType::F32 || whole as f64 == value.into();
    (converted, is_whole && converted.whole() == whole)
}

/// The casts between component types, which Rust has no trait for.
trait Number: Component + Into<f64> {
    fn float(self) -> f32;
    fn whole(self) -> i64;
    fn wrapping(whole: i64) -> Self;

    /// The normalized value. Division is correctly rounded, and a reciprocal is not: it gives
    /// the wrong `f32` for 126 of the 256 bytes.
    #[inline(always)]
    fn fraction(self) -> f32 {
        let divisor = Self::TYPE.divisor();
        let fraction = match size_of::<Self>() {
            4 => (self.into() / f64::from(divisor)) as f32,
            _ => self.float() / divisor as f32,
        };
        if Self::TYPE.is_signed_integer() && fraction < -1.0 {
            -1.0
        } else {
            fraction
        }
    }
}

macro_rules! numbers {
    ($($rust:ty),*) => {$(
        impl Number for $rust {
            #[inline(always)]
            fn float(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn whole(self) -> i64 {
                self as i64
            }

            #[inline(always)]
            fn wrapping(whole: i64) -> Self {
                whole as Self
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, f32);
