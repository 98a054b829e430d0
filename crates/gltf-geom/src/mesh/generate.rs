//! What the specification has a reader generate: flat normals and MikkTSpace tangents (§3.7.2.1).
//!
//! Both belong to corners and not to vertices, so a mesh that gets them has to be unwelded.

use glam::Vec3;

use crate::error::Result;
use crate::memory;

/// The direction given to whatever has none, such as a triangle without area.
pub(crate) const ANY_NORMAL: [f32; 3] = [0.0, 0.0, 1.0];
pub(crate) const ANY_TANGENT: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

/// The unit normal of a counter-clockwise triangle.
#[inline]
pub(crate) fn flat_normal(corners: [[f32; 3]; 3]) -> [f32; 3] {
    // In `f32`, the squared length overflows or vanishes for triangles that are still fine.
    let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
    (b - a)
        .cross(c - a)
        .try_normalize()
        .map_or(ANY_NORMAL, |normal| normal.as_vec3().into())
}

/// The vertices that tangents are made from. The three lists are equally long.
pub(crate) struct Surface<'a> {
    pub positions: &'a [[f32; 3]],
    /// Of unit length.
    pub normals: &'a [[f32; 3]],
    pub uvs: &'a [[f32; 2]],
}

/// A tangent for each corner of each triangle, whose indices must be in range.
pub(crate) fn tangents(surface: Surface<'_>, triangles: &[[u32; 3]]) -> Result<Vec<[f32; 4]>> {
    let mut tangents = memory::with_capacity(3 * triangles.len())?;
    tangents.resize(3 * triangles.len(), ANY_TANGENT);
    let mut corners = Corners {
        surface,
        triangles,
        tangents,
    };
    // The error type has no values.
    _ = bevy_mikktspace::generate_tangents(&mut corners);
    Ok(corners.tangents)
}

struct Corners<'a> {
    surface: Surface<'a>,
    triangles: &'a [[u32; 3]],
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    /// NaN cannot be sorted or welded, so MikkTSpace never sees it.
    fn get<const N: usize>(&self, list: &[[f32; N]], face: usize, corner: usize) -> [f32; N] {
        list[self.triangles[face][corner] as usize]
            .map(|value| if value.is_finite() { value } else { 0.0 })
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.get(self.surface.positions, face, corner)
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.get(self.surface.normals, face, corner)
    }

    /// MikkTSpace has v pointing up the image, and glTF has it pointing down.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.get(self.surface.uvs, face, corner);
        [u, -v]
    }

    fn set_tangent(
        &mut self,
        space: Option<bevy_mikktspace::TangentSpace>,
        face: usize,
        corner: usize,
    ) {
        let tangent = space.map(|space| space.tangent_encoded());
        let is_usable = |&[x, y, z, _]: &[f32; 4]| Vec3::new(x, y, z).is_normalized();
        self.tangents[3 * face + corner] = tangent.filter(is_usable).unwrap_or(ANY_TANGENT);
    }
}
