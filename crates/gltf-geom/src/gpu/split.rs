//! Generates missing normals and tangents, and splits the vertices whose corners then differ.

use std::collections::HashMap;

use glam::Vec3;

use crate::document::Material;
use crate::error::{ErrorKind, Result};
use crate::memory::{self, Budget};
use crate::mesh::Primitive;
use crate::mesh::generate::{self, ANY_NORMAL, Surface};

/// About what one corner takes here and in MikkTSpace.
const BYTES_PER_CORNER: usize = 128;

/// New vertices for a primitive's triangles.
#[derive(Default)]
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
        let uv_set = match wants_tangents && (is_flat || !has("TANGENT")) {
            true => Some(
                primitive
                    .material_json()?
                    .map_or(0, Material::normal_uv_set),
            )
            .filter(|set| has(&format!("TEXCOORD_{set}"))),
            false => None,
        };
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
        let (found, limit) = (corners.len() as u64, u64::from(u32::MAX));
        if found > limit {
            return Err(ErrorKind::Limit {
                what: "corners",
                found,
                limit,
            }
            .into());
        }

        let positions = at_corners(&primitive.positions()?.unwrap_or_default(), corners)?;
        let mut normals = memory::with_capacity(corners.len())?;
        match primitive.normals()? {
            Some(stored) => normals.extend(corners.iter().map(|&vertex| {
                Vec3::from(stored[vertex as usize])
                    .try_normalize()
                    .map_or(ANY_NORMAL, Vec3::into)
            })),
            None => normals.extend(
                positions
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|&triangle| [generate::flat_normal(triangle); 3]),
            ),
        }
        let tangents = match uv_set {
            Some(set) => {
                let uvs = at_corners(&primitive.uvs(set)?.unwrap_or_default(), corners)?;
                let mut in_order = memory::with_capacity(triangles.len())?;
                in_order.extend((0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]));
                Some(generate::tangents(
                    Surface {
                        positions: &positions,
                        normals: &normals,
                        uvs: &uvs,
                    },
                    &in_order,
                )?)
            }
            None => None,
        };
        Self::weld(
            corners,
            makes_normals.then_some(&normals),
            tangents.as_deref(),
        )
        .map(Some)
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
            origins: at_corners(corners, &firsts)?,
            indices,
            normals: normals
                .map(|all| at_corners(all, &firsts))
                .transpose()?
                .map(with_w),
            tangents: tangents.map(|all| at_corners(all, &firsts)).transpose()?,
        })
    }
}

fn at_corners<T: Copy>(values: &[T], corners: &[u32]) -> Result<Vec<T>> {
    let mut gathered = memory::with_capacity(corners.len())?;
    gathered.extend(corners.iter().map(|&corner| values[corner as usize]));
    Ok(gathered)
}
