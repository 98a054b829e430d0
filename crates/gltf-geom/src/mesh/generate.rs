//! What the specification has a reader generate: flat normals and MikkTSpace tangents (§3.7.2.1).
//!
//! Both belong to corners and not to vertices, so a mesh that gets them has to be unwelded.

use std::collections::HashMap;

use glam::Vec3;

use crate::error::Result;
use crate::memory;

/// The direction given to whatever has none, such as a triangle without area.
pub(crate) const ANY_NORMAL: [f32; 3] = [0.0, 0.0, 1.0];
pub(crate) const ANY_TANGENT: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

/// MikkTSpace takes time in the square of the corners that meet at a point, and recurses once for
/// each. Triangles beyond this many there get tangents of their own, unblended.
const MOST_AT_A_POINT: u16 = 512;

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
    let mut tangents = memory::with_capacity(triangles.len())?;
    tangents.resize(triangles.len(), [ANY_TANGENT; 3]);
    let mut generate = |faces: &[usize]| {
        let tangents = &mut tangents;
        // The error type has no values.
        _ = bevy_mikktspace::generate_tangents(&mut Corners {
            surface: &surface,
            triangles,
            faces,
            tangents,
        });
    };

    // Corners are counted by a hash of their position, so a count can only be too high.
    let mut crowds = memory::zeroed::<u16>(3 * triangles.len())?;
    let (mut blended, mut collapsed) = (memory::with_capacity(triangles.len())?, Vec::new());
    for (face, triangle) in triangles.iter().enumerate() {
        let [a, b, c] = triangle.map(|vertex| finite(surface.positions, vertex));
        let slots = [a, b, c].map(|position| hash(position) as usize % crowds.len());
        if a == b || b == c || c == a {
            memory::push(&mut collapsed, face)?;
        } else if slots.iter().any(|&slot| crowds[slot] >= MOST_AT_A_POINT) {
            generate(&[face]);
        } else {
            slots.iter().for_each(|&slot| crowds[slot] += 1);
            blended.push(face);
        }
    }
    generate(&blended);

    // A collapsed triangle's corners take the tangents of the first others that are equal to them.
    // MikkTSpace does the same, but searches the whole mesh for each.
    if !collapsed.is_empty() {
        let key = |face: usize, corner: usize| surface.key(triangles[face][corner]);
        let mut lent: HashMap<_, _> = corners(&collapsed)
            .map(|(f, c)| (key(f, c), ANY_TANGENT))
            .collect();
        for (face, corner) in corners(&blended).rev() {
            if let Some(tangent) = lent.get_mut(&key(face, corner)) {
                *tangent = tangents[face][corner];
            }
        }
        for (face, corner) in corners(&collapsed) {
            tangents[face][corner] = lent[&key(face, corner)];
        }
    }
    Ok(tangents.into_flattened())
}

fn corners(faces: &[usize]) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    faces
        .iter()
        .flat_map(|&face| [0, 1, 2].map(|corner| (face, corner)))
}

/// NaN cannot be sorted or welded, so MikkTSpace never sees it. Adding 0 makes -0 the same bits.
fn finite<const N: usize>(list: &[[f32; N]], vertex: u32) -> [f32; N] {
    list[vertex as usize].map(|value| if value.is_finite() { value + 0.0 } else { 0.0 })
}

fn hash(position: [f32; 3]) -> u32 {
    let mix = |hash: u64, value: &f32| {
        (hash.rotate_left(32) ^ u64::from(value.to_bits())).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    (position.iter().fold(0, mix) >> 32) as u32
}

impl Surface<'_> {
    /// What MikkTSpace tells vertices apart by.
    fn key(&self, vertex: u32) -> [u32; 8] {
        let ([x, y, z], [i, j, k]) = (finite(self.positions, vertex), finite(self.normals, vertex));
        let [u, v] = finite(self.uvs, vertex);
        [x, y, z, i, j, k, u, v].map(f32::to_bits)
    }
}

/// Some of a surface's triangles, as MikkTSpace asks for them.
struct Corners<'a> {
    surface: &'a Surface<'a>,
    triangles: &'a [[u32; 3]],
    faces: &'a [usize],
    tangents: &'a mut [[[f32; 4]; 3]],
}

impl Corners<'_> {
    fn get<const N: usize>(&self, list: &[[f32; N]], face: usize, corner: usize) -> [f32; N] {
        finite(list, self.triangles[self.faces[face]][corner])
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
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
        self.tangents[self.faces[face]][corner] = tangent.filter(is_usable).unwrap_or(ANY_TANGENT);
    }
}
