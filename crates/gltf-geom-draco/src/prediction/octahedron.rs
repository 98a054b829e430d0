//! Octahedral coordinates: a direction as a point in a square.
//!
//! The diamond in the middle of the square is the half where x is positive, and the four corners
//! are the other half, folded out.

use std::hint::select_unpredictable as select;

use super::divide;
use crate::error::{Result, require};
use crate::reader::Reader;

/// Coordinates. Unlike an array, a tuple stays in two registers, so that loops over it vectorize.
type Pair = (i32, i32);

/// A square whose coordinates run from zero to twice `center`.
#[derive(Clone, Copy)]
pub(crate) struct Octahedron {
    center: i32,
}

impl Octahedron {
    pub fn with_bits(bits: u32) -> Result<Self> {
        require(
            (2..=30).contains(&bits),
            "normals have too few or too many bits",
        )?;
        Ok(Self {
            center: (1 << (bits - 1)) - 1,
        })
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (largest, _center) = (reader.i32()?, reader.i32()?);
        require(largest & 1 == 1, "the range of normals is even")?;
        Self::with_bits(32 - largest.leading_zeros())
    }

    /// Scales a vector until it lies on the octahedron.
    #[inline(always)]
    pub(super) fn project(self, vector: [i32; 3]) -> [i32; 3] {
        let [x, y, z] = vector.map(i64::from);
        let (length, center) = (x.abs() + y.abs() + z.abs(), i64::from(self.center));
        if length == 0 {
            return [self.center, 0, 0];
        }
        let (x, y) = (
            divide(x * center, length) as i32,
            divide(y * center, length) as i32,
        );
        let rest = self.center - x.abs() - y.abs();
        [x, y, select(z < 0, -rest, rest)]
    }

    /// The coordinates of a vector that lies on the octahedron.
    #[inline(always)]
    pub(super) fn coordinates(self, x: i32, y: i32, z: i32) -> Pair {
        let (center, max) = (self.center, 2 * self.center);
        let s = select(x >= 0, y + center, select(y < 0, z.abs(), max - z.abs()));
        let t = select(x >= 0, z + center, select(z < 0, y.abs(), max - y.abs()));
        // A direction on the square's border has several places there, of which one is canonical.
        let is_corner = ((s == 0) | (s == max)) & ((t == 0) | (t == max));
        let mirrors_t = (s == 0) & (t > center) | (s == max) & (t < center);
        let mirrors_s = (t == 0) & (s > center) | (t == max) & (s < center);
        (
            select(is_corner, max, select(mirrors_s, max - s, s)),
            select(is_corner, max, select(mirrors_t, max - t, t)),
        )
    }

    /// Applies a correction, which is given as if the guess were in the diamond's lower left.
    #[inline(always)]
    pub(super) fn correct(self, guess: Pair, (a, b): Pair) -> Pair {
        let center = self.center;
        let guess = (guess.0.wrapping_sub(center), guess.1.wrapping_sub(center));
        let is_outside =
            guess.0.unsigned_abs().wrapping_add(guess.1.unsigned_abs()) > center as u32;
        let (s, t) = self.inverted_if(is_outside, guess);

        // Turning the correction is the same as turning the guess, and the result back.
        let is_quarter = (s >= 0) & (t < 0) | (s <= 0) & (t > 0);
        let is_half = (s > 0) & (t >= 0) | (s <= 0) & (t > 0);
        let (a, b) = (
            select(is_quarter, b.wrapping_neg(), a),
            select(is_quarter, a, b),
        );
        let (a, b) = (negated_if(is_half, a), negated_if(is_half, b));

        let corrected = (self.wrap(s.wrapping_add(a)), self.wrap(t.wrapping_add(b)));
        let (s, t) = self.inverted_if(is_outside, corrected);
        (s.wrapping_add(center), t.wrapping_add(center))
    }

    #[inline(always)]
    fn wrap(self, n: i32) -> i32 {
        let span = 2 * self.center + 1;
        let raised = select(n < -self.center, span, 0);
        n.wrapping_add(select(n > self.center, -span, raised))
    }

    /// Mirrors a point, given from the centre, in the nearest side of the diamond.
    #[inline(always)]
    fn inverted_if(self, condition: bool, (s, t): Pair) -> Pair {
        let is_left = (s < 0) | (s == 0) & (t < 0);
        let is_low = (t < 0) | (t == 0) & (s < 0);
        let across = negated_if(is_left, self.center.wrapping_sub(t.wrapping_abs()));
        let up = negated_if(is_low, self.center.wrapping_sub(s.wrapping_abs()));
        // Google's decoder works on doubled coordinates, which costs them their top bit.
        (
            select(condition, across << 1 >> 1, s),
            select(condition, up << 1 >> 1, t),
        )
    }

    /// The unit vector for some coordinates.
    #[inline(always)]
    pub fn unit_vector(self, s: i32, t: i32) -> [f32; 3] {
        let scale = 2.0 / (2 * self.center) as f32;
        let (y, z) = (s as f32 * scale - 1.0, t as f32 * scale - 1.0);
        let x = 1.0 - y.abs() - z.abs();
        let fold = if -x < 0.0 { 0.0 } else { -x };
        let y = y + if y < 0.0 { fold } else { -fold };
        let z = z + if z < 0.0 { fold } else { -fold };
        // The point is on the octahedron or beyond, so its length is never near zero.
        let factor = 1.0 / (x * x + y * y + z * z).sqrt();
        [x * factor, y * factor, z * factor]
    }
}

#[inline(always)]
fn negated_if(condition: bool, n: i32) -> i32 {
    select(condition, n.wrapping_neg(), n)
}
