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

/// A tangent for each corner, given the vertex at each.
pub(super) fn generate(vertices: &[Vertex]) -> Result<Vec<[f32; 4]>> {
    in_batches(vertices, |faces, tangents| {
        // The error type has no values.
        _ = bevy_mikktspace::generate_tangents(&mut Batch {
            faces,
            vertices,
            tangents,
        });
    })
}

/// Has `mikktspace` write the tangents of some triangles at a time, as a mesh of their own.
fn in_batches(
    vertices: &[Vertex],
    mut mikktspace: impl FnMut(&[usize], &mut [[f32; 4]]),
) -> Result<Vec<[f32; 4]>> {
    let triangles = vertices.len() / 3;
    let mut tangents = memory::with_capacity(3 * triangles)?;
    tangents.resize(3 * triangles, ANY_TANGENT);

    // Corners are counted by a hash of their position, so a count can only be too high.
    let mut counts = memory::zeroed::<u16>(3 * triangles)?;
    let (mut blended, mut collapsed) = (memory::with_capacity(triangles)?, Vec::new());
    for face in 0..triangles {
        interrupt::tick();
        let [a, b, c] = [0, 1, 2].map(|n| vertices[3 * face + n].position.map(f32::to_bits));
        let slots = [a, b, c].map(|position| hash(&position) as usize % counts.len());
        if a == b || b == c || c == a {
            memory::push(&mut collapsed, face)?;
        } else if slots.iter().any(|&slot| counts[slot] >= MOST_AT_A_POINT) {
            mikktspace(&[face], &mut tangents);
        } else {
            slots.iter().for_each(|&slot| counts[slot] += 1);
            blended.push(face);
        }
    }
    mikktspace(&blended, &mut tangents);

    // A collapsed triangle's corners take the tangents of the first others that are equal to them.
    // MikkTSpace does the same, but searches the whole mesh for each.
    if !collapsed.is_empty() {
        let key = |corner: usize| vertices[corner].bits();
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
    let faces = faces.iter().inspect(|_| interrupt::tick());
    faces.flat_map(|&face| 3 * face..3 * face + 3)
}

struct Batch<'a> {
    faces: &'a [usize],
    vertices: &'a [Vertex],
    tangents: &'a mut [[f32; 4]],
}

impl Batch<'_> {
    fn get(&self, face: usize, corner: usize) -> &Vertex {
        interrupt::tick();
        &self.vertices[3 * self.faces[face] + corner]
    }
}

impl bevy_mikktspace::Geometry for Batch<'_> {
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
    use super::*;

    /// The steps that MikkTSpace is given for each triangle. It compares every pair of corners
    /// that meet at a point, and searches the whole batch for each collapsed triangle.
    fn work(count: usize, triangle: fn(f32) -> [[f32; 2]; 3]) -> usize {
        let vertex = |[x, y]: [f32; 2]| Vertex::new([x, y, 0.0], [0.0, 0.0, 1.0], [x, y]);
        let vertices: Vec<_> = (0..count)
            .flat_map(|n| triangle(n as f32))
            .map(vertex)
            .collect();
        let mut steps = 0;
        let count_steps = |faces: &[usize], _: &mut [[f32; 4]]| {
            let mut at_point = HashMap::<_, usize>::new();
            for &face in faces {
                let points @ [a, b, c] = [0, 1, 2].map(|n| vertices[3 * face + n].bits());
                points
                    .into_iter()
                    .for_each(|point| *at_point.entry(point).or_default() += 1);
                steps += if a == b || b == c || c == a {
                    faces.len()
                } else {
                    0
                };
            }
            steps += at_point
                .values()
                .map(|corners| corners * corners)
                .sum::<usize>();
        };
        in_batches(&vertices, count_steps).unwrap();
        steps / count
    }

    #[test]
    fn fans_and_collapsed_triangles_take_linear_work() {
        let fan = |n: f32| [[0.0, 0.0], [n + 1.0, 1.0], [n, 1.0]];
        let half_collapsed = |n: f32| [[n, 0.0], [n + n % 2.0, 0.0], [n, 1.0]];
        for triangle in [fan, half_collapsed] {
            let (few, many) = (work(2000, triangle), work(8000, triangle));
            assert!(many > 0 && many <= few, "{few}, then {many}");
        }
    }
}
