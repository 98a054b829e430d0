//! Moves positions and directions: by one matrix, by morph offsets, or by a blend of joints.
//!
//! Nothing here fuses a multiply with an add, so every instruction set gives the same bits.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use glam::{DAffine3, DMat3, Mat4, Vec3A};

/// Transforms positions in `f64` and rounds once, so that large terms can cancel.
pub(crate) fn transform_points(level: Level, matrix: &DAffine3, points: &mut [[f32; 3]]) {
    if *matrix != DAffine3::IDENTITY {
        dispatch!(level, _ => points_loop(matrix.to_cols_array_2d(), points));
    }
}

#[inline(always)]
fn points_loop(m: [[f64; 3]; 4], points: &mut [[f32; 3]]) {
    for point in points {
        let (x, y, z) = (
            f64::from(point[0]),
            f64::from(point[1]),
            f64::from(point[2]),
        );
        for row in 0..3 {
            point[row] = (m[0][row] * x + m[1][row] * y + m[2][row] * z + m[3][row]) as f32;
        }
    }
}

/// Transforms the first three components of each direction and scales them to unit length.
/// Where that leaves no direction, it gives `fallback`.
pub(crate) fn transform_directions<const N: usize>(
    level: Level,
    matrix: DMat3,
    fallback: [f32; 3],
    directions: &mut [[f32; N]],
) {
    // Only the direction matters, so bring the matrix into a range where `f32` is safe.
    let largest = matrix
        .abs()
        .to_cols_array()
        .into_iter()
        .fold(f64::MIN_POSITIVE, f64::max);
    let matrix = (matrix / largest).as_mat3().to_cols_array_2d();
    dispatch!(level, _ => directions_loop(matrix, fallback, directions));
}

#[inline(always)]
fn directions_loop<const N: usize>(
    m: [[f32; 3]; 3],
    fallback: [f32; 3],
    directions: &mut [[f32; N]],
) {
    for direction in directions {
        let (x, y, z) = (direction[0], direction[1], direction[2]);
        let row = |row: usize| m[0][row] * x + m[1][row] * y + m[2][row] * z;
        let moved = [row(0), row(1), row(2)];
        let square = moved[0] * moved[0] + moved[1] * moved[1] + moved[2] * moved[2];
        let (is_usable, scale) = (
            (f32::MIN_POSITIVE..=f32::MAX).contains(&square),
            1.0 / square.sqrt(),
        );
        for row in 0..3 {
            direction[row] = if is_usable {
                moved[row] * scale
            } else {
                fallback[row]
            };
        }
    }
}

/// Adds `weight` times each offset.
pub(crate) fn add_scaled(level: Level, weight: f32, offsets: &[f32], values: &mut [f32]) {
    #[inline(always)]
    fn add(weight: f32, offsets: &[f32], values: &mut [f32]) {
        for (value, offset) in values.iter_mut().zip(offsets) {
            *value += weight * offset;
        }
    }
    dispatch!(level, _ => add(weight, offsets, values));
}

/// Four of a vertex's joints, with their weights.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Influences {
    pub joints: [u32; 4],
    pub weights: [f32; 4],
}

/// An affine matrix by columns. Its last entry, which is otherwise always 1, is -1 for a mirror,
/// so that blending matrices also takes a vote on whether the blend mirrors.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Joint([f32; 16]);

impl Joint {
    pub fn new(matrix: DAffine3) -> Self {
        let mut entries = glam::DMat4::from(matrix).as_mat4().to_cols_array();
        entries[15] = if matrix.matrix3.determinant() < 0.0 {
            -1.0
        } else {
            1.0
        };
        Self(entries)
    }

    pub fn is_mirror(&self) -> bool {
        self.0[15] < 0.0
    }

    #[inline]
    pub fn point(&self, point: [f32; 3]) -> [f32; 3] {
        let ([a, b, c, d], [x, y, z]) = (self.columns(), point);
        (a * x + b * y + c * z + d).into()
    }

    /// A tangent, not yet of unit length.
    #[inline]
    pub fn tangent(&self, [x, y, z, sign]: [f32; 4]) -> [f32; 4] {
        let [a, b, c, _] = self.unit_columns();
        (a * x + b * y + c * z)
            .extend(if self.is_mirror() { -sign } else { sign })
            .into()
    }

    /// A normal, not yet of unit length. Cofactors give the inverse transpose with no division.
    #[inline]
    pub fn normal(&self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        let [a, b, c, _] = self.unit_columns();
        let normal = b.cross(c) * x + c.cross(a) * y + a.cross(b) * z;
        (normal * 1_f32.copysign(self.0[15])).into()
    }

    #[inline(always)]
    fn columns(&self) -> [Vec3A; 4] {
        let matrix = Mat4::from_cols_array(&self.0);
        [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.w_axis].map(Vec3A::from_vec4)
    }

    /// A quantized mesh has a tiny scale in its joints, whose powers would vanish in `f32`.
    #[inline(always)]
    fn unit_columns(&self) -> [Vec3A; 4] {
        let columns @ [a, b, c, _] = self.columns();
        let scale = 1.0 / a.abs().max(b.abs()).max(c.abs()).max_element();
        columns.map(|column| column * scale)
    }
}

/// Blends a matrix for each vertex, which has `sets` consecutive [`Influences`].
pub(crate) fn blend(
    level: Level,
    joints: &[Joint],
    influences: &[Influences],
    sets: usize,
    out: &mut [Joint],
) {
    dispatch!(level, simd => blend_loop(simd, joints, influences, sets, out));
}

#[inline(always)]
fn blend_loop<S: Simd>(
    simd: S,
    joints: &[Joint],
    influences: &[Influences],
    sets: usize,
    out: &mut [Joint],
) {
    for (sets, out) in influences.chunks_exact(sets).zip(out) {
        let mut sum = f32x16::splat(simd, 0.0);
        for set in sets {
            for (joint, weight) in set.joints.into_iter().zip(set.weights) {
                sum += f32x16::load_array_ref(simd, &joints[joint as usize].0) * weight;
            }
        }
        sum.store_array(&mut out.0);
    }
}

/// The least and greatest of each coordinate, or `None` if any is NaN or infinite.
pub(crate) fn extent(level: Level, points: &[[f32; 3]]) -> Option<[[f32; 3]; 2]> {
    dispatch!(level, _ => extent_loop(points))
}

#[inline(always)]
fn extent_loop(points: &[[f32; 3]]) -> Option<[[f32; 3]; 2]> {
    // Sixteen points fill three whole vectors, in which every lane keeps to one coordinate.
    const LANES: usize = 48;
    let (mut low, mut high, mut poison) = (
        [f32::INFINITY; LANES],
        [f32::NEG_INFINITY; LANES],
        [0.0; LANES],
    );
    let (blocks, rest) = points.as_flattened().as_chunks::<LANES>();
    let mut take = |lane: usize, value: f32| {
        low[lane] = if value < low[lane] { value } else { low[lane] };
        high[lane] = if value > high[lane] {
            value
        } else {
            high[lane]
        };
        poison[lane] += value * 0.0;
    };
    for block in blocks {
        (0..LANES).for_each(|lane| take(lane, block[lane]));
    }
    rest.iter()
        .enumerate()
        .for_each(|(lane, &value)| take(lane, value));

    let fold = |lanes: [f32; LANES], pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| {
            lanes[axis..]
                .iter()
                .step_by(3)
                .copied()
                .fold(lanes[axis], pick)
        })
    };
    poison
        .iter()
        .all(|&lane| lane == 0.0)
        .then(|| [fold(low, f32::min), fold(high, f32::max)])
}
