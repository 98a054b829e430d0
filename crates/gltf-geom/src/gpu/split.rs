//! Reads what a primitive's missing normals and tangents are generated from.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::accessor::Layout;
use crate::document::Material;
use crate::error::Result;
use crate::kernel::{self, Level};
use crate::memory::{self, Budget};
use crate::mesh::generate::{FlatNormals, Request, Surface};
use crate::mesh::{Primitive, Semantic, flattened};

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
        let has = |name: &str| primitive.attribute_names().any(|known| known == name);
        let mut request = Request {
            normals: wants_normals && !has("NORMAL"),
            tangent_uv_set: None,
        };
        // Tangents that come without normals are to be ignored (§3.7.2.1).
        if wants_tangents && !(has("NORMAL") && has("TANGENT")) {
            let set = primitive
                .material_json()?
                .map_or(0, Material::normal_uv_set);
            request.tangent_uv_set = has(&Semantic::TexCoord(set).name()).then_some(set);
        }
        if request.is_empty() || !has("POSITION") || !primitive.mode()?.is_triangles() {
            return Ok(None);
        }

        let mut corners = flattened(primitive.triangles()?);
        request.cost().spend(corners.len(), budget)?;
        let positions = read(primitive, Semantic::Position, &corners, budget)?;
        let (normals, uvs) = match request.tangent_uv_set {
            Some(set) => (
                read(primitive, Semantic::Normal, &corners, budget)?,
                read(primitive, Semantic::TexCoord(set), &corners, budget)?,
            ),
            None => (None, None),
        };
        let surface = Surface {
            positions: positions.as_deref().unwrap_or_default(),
            normals: normals.as_deref(),
            uvs: uvs.as_deref(),
        };

        // What was read starts at the first vertex in use.
        let first = kernel::span(Level::new(), &corners).map_or(0, |(least, _)| least);
        if first > 0 {
            corners
                .to_mut()
                .iter_mut()
                .for_each(|vertex| *vertex -= first);
        }
        let mut generated = request.generate(surface, &corners, request.can_share(&primitive))?;
        generated
            .origins
            .iter_mut()
            .for_each(|vertex| *vertex += first);
        Ok(Some(Self {
            origins: generated.origins,
            indices: generated.indices,
            normals: generated.normals.as_ref().map(with_w).transpose()?,
            tangents: generated.tangents,
        }))
    }
}

/// The stretch of a layout that holds these vertices, which may be little of a shared one.
pub(super) fn covering(layout: &Layout, vertices: &[u32]) -> Layout {
    let span = kernel::span(Level::new(), vertices);
    layout.slice(span.map_or(0..0, |(least, greatest)| {
        least as usize..greatest as usize + 1
    }))
}

/// The stretch of an attribute that holds these vertices, if the primitive has it.
fn read<'a, T: Pod>(
    primitive: Primitive<'a>,
    semantic: Semantic,
    vertices: &[u32],
    budget: &mut Budget<'_>,
) -> Result<Option<Cow<'a, [T]>>> {
    let Some(layout) = primitive.semantic_layout(None, semantic)? else {
        return Ok(None);
    };
    let used = covering(&layout, vertices);
    used.spend(budget, size_of::<T>())?;
    primitive.accessor(used).floats().read().map(Some)
}

fn with_w(normals: &FlatNormals) -> Result<Vec<[f32; 4]>> {
    let normals = normals.starting_at(0);
    let mut padded = memory::prepared(normals.len())?;
    padded.extend(normals.map(|[x, y, z]| [x, y, z, 1.0]));
    Ok(padded)
}
