//! Flat normals.

use glam::{DVec3, Vec3};

use crate::error::Result;
use crate::memory;

/// The direction given to whatever has none, such as a triangle without area.
pub(crate) const ANY_NORMAL: [f32; 3] = [0.0, 0.0, 1.0];

/// The normal of a counter-clockwise triangle, as long as twice its area.
#[inline]
pub(crate) fn area_vector(corners: [[f32; 3]; 3]) -> DVec3 {
    // In `f32`, the squared length overflows or vanishes for triangles that are still fine.
    let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
    (b - a).cross(c - a)
}

/// The unit normal of a counter-clockwise triangle.
#[inline]
pub(crate) fn flat_normal(corners: [[f32; 3]; 3]) -> [f32; 3] {
    area_vector(corners)
        .try_normalize()
        .map_or(ANY_NORMAL, |normal| normal.as_vec3().into())
}

/// The flat normal of each three corners.
pub(super) fn of_triangles(positions: &[[f32; 3]], corners: &[u32]) -> Result<Vec<[f32; 3]>> {
    let normal =
        |triangle: &[u32; 3]| flat_normal(triangle.map(|vertex| positions[vertex as usize]));
    let mut normals = memory::prepared(corners.len() / 3)?;
    normals.extend(corners.as_chunks().0.iter().map(normal));
    Ok(normals)
}

pub(super) fn unit(normal: [f32; 3]) -> [f32; 3] {
    Vec3::from(normal)
        .try_normalize()
        .map_or(ANY_NORMAL, Vec3::into)
}
