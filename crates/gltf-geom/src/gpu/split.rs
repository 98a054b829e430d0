//! Generates missing normals and tangents, and splits the vertices whose corners then differ.

use std::collections::HashMap;

use bytemuck::Pod;
use glam::Vec3;

use crate::accessor::Layout;
use crate::document::Material;
use crate::error::{Result, require_at_most};
use crate::kernel::{self, Level};
use crate::memory::{self, Budget};
use crate::mesh::generate::{self, ANY_NORMAL, Surface};
use crate::mesh::{Meaning, Primitive};

/// About what one corner takes here and in MikkTSpace.
const BYTES_PER_CORNER: usize = 128;

/// New vertices for a primitive's triangles.
pub(super) struct Split {
    /// The stored vertex that each is a copy of.
    pub origins: Vec<u32>,
    pub indices: Vec<u32>,
    /// For each vertex, with a fourth component of 1.
    pub normals: Option<Vec<[f32; 4]>>,
    pub tangents: Option<Vec<[f32; 4]>>,
}

impl Split {
    /// Generates what is wanted, missing and possible. `None` if that is nothing.
    pub fn of(
        primitive: Primitive<'_>,
        wants_normals: bool,
        wants_tangents: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>> {
        let has = |name: &str| primitive.json.attributes.get(name).is_some();
        let is_flat = !has("NORMAL");
        // Tangents that come without normals are to be ignored (§3.7.2.1).
        let mut uv_set = None;
        if wants_tangents && (is_flat || !has("TANGENT")) {
            let set = primitive
                .material_json()?
                .map_or(0, Material::normal_uv_set);
            uv_set = has(&Meaning::TexCoord(set).name()).then_some(set);
        }
        let makes_normals = wants_normals && is_flat;
        if !(makes_normals || uv_set.is_some())
            || !has("POSITION")
            || !primitive.mode()?.is_triangles()
        {
            return Ok(None);
        }

        let triangles = primitive.triangles()?;
        let corners = triangles.as_flattened();
        budget.spend(corners.len() as u64, BYTES_PER_CORNER)?;
        require_at_most("corners", corners.len(), u32::MAX)?;

        let positions = at_corners(primitive, Meaning::Position, corners)?;
        let normals = normals_at_corners(primitive, &positions, corners)?;
        let mut tangents = None;
        if let Some(set) = uv_set {
            let uvs = at_corners(primitive, Meaning::TexCoord(set), corners)?;
            let mut in_order = memory::with_capacity(triangles.len())?;
            in_order.extend((0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]));
            let surface = Surface {
                positions: &positions,
                normals: &normals,
                uvs: &uvs,
            };
            tangents = Some(generate::tangents(surface, &in_order)?);
        }
        let normals = makes_normals.then_some(&normals[..]);
        Self::weld(corners, normals, tangents.as_deref()).map(Some)
    }

    /// Makes one vertex of the corners that have the same stored vertex and generated values.
    fn weld(
        corners: &[u32],
        normals: Option<&[[f32; 3]]>,
        tangents: Option<&[[f32; 4]]>,
    ) -> Result<Self> {
        let (mut known, mut firsts) = (HashMap::new(), Vec::new());
        let mut indices = memory::with_capacity(corners.len())?;
        // Adding zero turns -0 into 0.
        let bits = |value: f32| (value + 0.0).to_bits();
        for (corner, &vertex) in corners.iter().enumerate() {
            let key = (
                vertex,
                normals.map(|all| all[corner].map(bits)),
                tangents.map(|all| all[corner].map(bits)),
            );
            let index = *known.entry(key).or_insert(firsts.len() as u32);
            if index as usize == firsts.len() {
                memory::push(&mut firsts, corner as u32)?;
            }
            indices.push(index);
        }
        let with_w = |normals: Vec<[f32; 3]>| {
            normals
                .into_iter()
                .map(|[x, y, z]| [x, y, z, 1.0])
                .collect()
        };
        Ok(Self {
            origins: gather(corners, &firsts, 0)?,
            indices,
            normals: normals
                .map(|all| gather(all, &firsts, 0))
                .transpose()?
                .map(with_w),
            tangents: tangents.map(|all| gather(all, &firsts, 0)).transpose()?,
        })
    }
}

/// The stretch of a layout that holds these vertices, which may be little of a shared one.
pub(super) fn covering(layout: &Layout, vertices: &[u32]) -> Layout {
    let span = kernel::span(Level::new(), vertices);
    layout.slice(span.map_or(0..0, |(least, greatest)| {
        least as usize..greatest as usize + 1
    }))
}

/// Unit normals: the stored ones, or else flat ones.
fn normals_at_corners(
    primitive: Primitive<'_>,
    positions: &[[f32; 3]],
    corners: &[u32],
) -> Result<Vec<[f32; 3]>> {
    let mut normals = at_corners(primitive, Meaning::Normal, corners)?;
    for normal in &mut normals {
        *normal = Vec3::from(*normal)
            .try_normalize()
            .map_or(ANY_NORMAL, Vec3::into);
    }
    if normals.is_empty() {
        normals = memory::with_capacity(corners.len())?;
        let triangles = positions.as_chunks().0.iter();
        normals.extend(triangles.flat_map(|&triangle| [generate::flat_normal(triangle); 3]));
    }
    Ok(normals)
}

/// An attribute's value at each corner, or none at all if the primitive lacks it.
fn at_corners<T: Pod>(
    primitive: Primitive<'_>,
    meaning: Meaning,
    corners: &[u32],
) -> Result<Vec<T>> {
    let Some(layout) = primitive.meant(None, meaning)? else {
        return Ok(Vec::new());
    };
    let used = covering(&layout, corners);
    let first = used.first();
    gather(&primitive.accessor(used).floats().read()?, corners, first)
}

/// Picks from `values`, whose first is number `first`.
fn gather<T: Copy>(values: &[T], numbers: &[u32], first: usize) -> Result<Vec<T>> {
    let mut gathered = memory::with_capacity(numbers.len())?;
    gathered.extend(
        numbers
            .iter()
            .map(|&number| values[number as usize - first]),
    );
    Ok(gathered)
}
