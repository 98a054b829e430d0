//! MikkTSpace tangents, with guards against the meshes on which that takes quadratic time.

use std::collections::HashMap;

use glam::Vec3;

use super::weld::hash;
use crate::error::Result;
use crate::memory::{self, interrupt};

/// The tangent of a corner for which MikkTSpace finds none.
const ANY_TANGENT: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

/// MikkTSpace takes time in the square of the corners that meet at a point, and recurses once for
/// each. Triangles beyond this many there get tangents of their own, unblended.
const MOST_AT_A_POINT: u16 = 512;

/// What MikkTSpace knows of a corner.
pub(super) struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
}

impl Vertex {
    /// `normal` must be of unit length.
    pub fn new(position: [f32; 3], normal: [f32; 3], [u, v]: [f32; 2]) -> Self {
        // NaN cannot be sorted or welded. Adding zero turns -0 into 0.
        let finite = |value: f32| if value.is_finite() { value + 0.0 } else { 0.0 };
        Self {
            position: position.map(finite),
            normal: normal.map(finite),
            // MikkTSpace has v pointing up the image, and glTF has it pointing down.
            uv: [u, -v].map(finite),
        }
    }

    fn bits(&self) -> [u32; 8] {
        let ([x, y, z], [i, j, k], [u, v]) = (self.position, self.normal, self.uv);
        [x, y, z, i, j, k, u, v].map(f32::to_bits)
    }
}

/// A tangent for each corner of `triangles` triangles, given the vertex at each.
pub(super) fn generate<'v>(
    triangles: usize,
    vertex: impl Fn(usize) -> &'v Vertex,
) -> Result<Vec<[f32; 4]>> {
    let mut tangents = memory::with_capacity(3 * triangles)?;
    tangents.resize(3 * triangles, ANY_TANGENT);

    // Corners are counted by a hash of their position, so a count can only be too high.
    let mut counts = memory::zeroed::<u16>(3 * triangles)?;
    let (mut blended, mut collapsed) = (memory::with_capacity(triangles)?, Vec::new());
    for face in 0..triangles {
        let [a, b, c] = [0, 1, 2].map(|n| vertex(3 * face + n).position.map(f32::to_bits));
        let slots = [a, b, c].map(|position| hash(&position) as usize % counts.len());
        if a == b || b == c || c == a {
            memory::push(&mut collapsed, face)?;
        } else if slots.iter().any(|&slot| counts[slot] >= MOST_AT_A_POINT) {
            mikktspace(&[face], &vertex, &mut tangents);
        } else {
            slots.iter().for_each(|&slot| counts[slot] += 1);
            blended.push(face);
        }
    }
    mikktspace(&blended, &vertex, &mut tangents);

    // A collapsed triangle's corners take the tangents of the first others that are equal to them.
    // MikkTSpace does the same, but searches the whole mesh for each.
    if !collapsed.is_empty() {
        let key = |corner: usize| vertex(corner).bits();
        let mut found: HashMap<_, _> = corners(&collapsed)
            .map(|corner| (key(corner), ANY_TANGENT))
            .collect();
        for corner in corners(&blended).rev() {
            if let Some(tangent) = found.get_mut(&key(corner)) {
                *tangent = tangents[corner];
            }
        }
        for corner in corners(&collapsed) {
            tangents[corner] = found[&key(corner)];
        }
    }
    Ok(tangents)
}

fn corners(faces: &[usize]) -> impl DoubleEndedIterator<Item = usize> {
    faces.iter().flat_map(|&face| 3 * face..3 * face + 3)
}

/// Writes the tangents of some of the triangles, as if they were a mesh of their own.
fn mikktspace<'v>(faces: &[usize], vertex: &impl Fn(usize) -> &'v Vertex, tangents: &mut [[f32; 4]]) {
    // The error type has no values.
    _ = bevy_mikktspace::generate_tangents(&mut Faces { faces, vertex, tangents });
}

struct Faces<'a, F> {
    faces: &'a [usize],
    vertex: &'a F,
    tangents: &'a mut [[f32; 4]],
}

impl<'v, F: Fn(usize) -> &'v Vertex> Faces<'_, F> {
    fn get(&self, face: usize, corner: usize) -> &'v Vertex {
        interrupt::tick();
        (self.vertex)(3 * self.faces[face] + corner)
    }
}

impl<'v, F: Fn(usize) -> &'v Vertex> bevy_mikktspace::Geometry for Faces<'_, F> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.get(face, corner).position
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.get(face, corner).normal
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.get(face, corner).uv
    }

    fn set_tangent(
        &mut self,
        space: Option<bevy_mikktspace::TangentSpace>,
        face: usize,
        corner: usize,
    ) {
        let tangent = space.map(|space| space.tangent_encoded());
        let is_usable = |&[x, y, z, _]: &[f32; 4]| Vec3::new(x, y, z).is_normalized();
        self.tangents[3 * self.faces[face] + corner] =
            tangent.filter(is_usable).unwrap_or(ANY_TANGENT);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// How many times more vertices are read for four times the triangles.
    fn growth(triangle: fn(usize) -> [[f32; 2]; 3], is_guarded: bool) -> f64 {
        let reads = |count: usize| {
            let vertex = |[x, y]: [f32; 2]| Vertex::new([x, y, 0.0], [0.0, 0.0, 1.0], [x * x, x * y]);
            let vertices: Vec<_> = (0..count).flat_map(triangle).map(vertex).collect();
            let reads = Cell::new(0_u32);
            let counted = |corner: usize| {
                reads.set(reads.get() + 1);
                &vertices[corner]
            };
            if is_guarded {
                generate(count, counted).unwrap();
            } else {
                let faces: Vec<_> = (0..count).collect();
                mikktspace(&faces, &counted, &mut vec![ANY_TANGENT; 3 * count]);
            }
            f64::from(reads.get())
        };
        reads(2400) / reads(600)
    }

    #[test]
    fn a_fan_takes_linear_work() {
        let fan = |n: usize| {
            let rim = |n: usize| [1.0 + n as f32, 100.0];
            [[0.5, 0.0], rim(n + 1), rim(n)]
        };
        let (guarded, bare) = (growth(fan, true), growth(fan, false));
        assert!(guarded < 5.0 && bare > 10.0, "{guarded}, {bare}");
    }
}
