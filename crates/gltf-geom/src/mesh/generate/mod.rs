//! What the specification has a reader generate: flat normals and MikkTSpace tangents (§3.7.2.1).
//!
//! Both belong to the corners of triangles, so a stored vertex is split wherever its corners get
//! different values.

mod normals;
mod tangents;
mod weld;

pub(crate) use normals::{ANY_NORMAL, area_vector, flat_normal};

use super::{Primitive, Semantic};
use crate::error::{Result, require_at_most};
use crate::memory::{self, Budget, interrupt};

/// What to generate for a primitive's triangles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub normals: bool,
    /// The set of UVs that tangents are to follow; `None` for no tangents.
    pub tangent_uv_set: Option<usize>,
}

/// The vertices that values are generated from.
#[derive(Clone, Copy)]
pub(crate) struct Surface<'a> {
    pub positions: &'a [[f32; 3]],
    /// Of any length. Without them, tangents go with flat normals.
    pub normals: Option<&'a [[f32; 3]]>,
    /// Without them, there are no tangents.
    pub uvs: Option<&'a [[f32; 2]]>,
}

/// New vertices for a primitive's triangles, numbered in the order of their first use.
pub(crate) struct Generated {
    /// The vertex of the surface that each is a copy of.
    pub origins: Vec<u32>,
    /// The new vertex at each corner.
    pub indices: Vec<u32>,
    pub normals: Option<FlatNormals>,
    pub tangents: Option<Vec<[f32; 4]>>,
}

/// A flat normal for each new vertex, stored once for each triangle.
pub(crate) struct FlatNormals {
    of_triangle: Vec<[f32; 3]>,
    first_corners: Vec<u32>,
}

impl FlatNormals {
    /// The normals of the vertices from `first` on.
    pub fn starting_at(&self, first: usize) -> impl ExactSizeIterator<Item = [f32; 3]> {
        let corners = self.first_corners[first..].iter();
        corners.map(|&corner| self.of_triangle[corner as usize / 3])
    }
}

/// About what generating takes, in memory or in time.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub bytes_per_corner: usize,
}

impl Cost {
    const NORMALS: Self = Self {
        bytes_per_corner: 32,
    };
    pub const TANGENTS: Self = Self {
        bytes_per_corner: 256,
    };

    /// Puts the work on this many corners to the budget.
    pub fn spend(self, corners: usize, budget: &mut Budget<'_>) -> Result<()> {
        budget.spend(corners as u64, self.bytes_per_corner)?;
        require_at_most("corners", corners, u32::MAX).map(drop)
    }
}

impl Request {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Whether values that are equal at rest are equal in every pose, so that their corners can
    /// share a vertex. The answer depends on the primitive alone, and so does the numbering.
    pub fn can_share(self, primitive: &Primitive<'_>) -> bool {
        let is_morphed = |semantic: Semantic| {
            let (name, mut targets) = (semantic.name(), primitive.targets());
            targets.any(|target| target.attribute_names().any(|moved| moved == name))
        };
        // Joints bend the surface, but turn all of one vertex's tangents alike.
        let is_bent = self.normals && primitive.attribute_names().any(|name| name == "JOINTS_0");
        let tangents_morph =
            |set| is_morphed(Semantic::Normal) || is_morphed(Semantic::TexCoord(set));
        !(is_bent
            || is_morphed(Semantic::Position)
            || self.tangent_uv_set.is_some_and(tangents_morph))
    }

    pub fn cost(self) -> Cost {
        self.tangent_uv_set
            .map_or(Cost::NORMALS, |_| Cost::TANGENTS)
    }

    /// Generates the values at `corners`, which must be in range. Those of one stored vertex that
    /// get equal values become one new vertex if `share` is set.
    pub fn generate(self, surface: Surface<'_>, corners: &[u32], share: bool) -> Result<Generated> {
        let normals = self
            .normals
            .then(|| normals::of_triangles(surface.positions, corners));
        let (normals, tangents) = (normals.transpose()?, surface.tangents(corners)?);

        let weld::Welded {
            origins,
            first_corners,
            indices,
        } = match (share, &normals, &tangents) {
            (false, ..) => weld::separate(corners)?,
            (true, Some(normals), None) => weld::weld(corners, |corner| normals[corner / 3])?,
            (true, normals, tangents) => weld::weld(corners, |corner| {
                let [x, y, z] = normals.as_ref().map_or([0.0; 3], |all| all[corner / 3]);
                let [i, j, k, sign] = tangents.as_ref().map_or([0.0; 4], |all| all[corner]);
                [x, y, z, i, j, k, sign]
            })?,
        };
        Ok(Generated {
            origins,
            indices,
            tangents: tangents
                .map(|all| gather(&all, &first_corners))
                .transpose()?,
            normals: normals.map(|of_triangle| FlatNormals {
                of_triangle,
                first_corners,
            }),
        })
    }
}

impl Surface<'_> {
    /// A tangent for each of `corners`, which must be in range; `None` without UVs.
    pub fn tangents(self, corners: &[u32]) -> Result<Option<Vec<[f32; 4]>>> {
        let Some(uvs) = self.uvs else {
            return Ok(None);
        };
        let mut vertices = memory::with_capacity(corners.len())?;
        for triangle in corners.as_chunks::<3>().0 {
            interrupt::tick();
            let triangle = triangle.map(|vertex| vertex as usize);
            let positions = triangle.map(|vertex| self.positions[vertex]);
            let normals = match self.normals {
                Some(stored) => triangle.map(|vertex| normals::unit(stored[vertex])),
                None => [flat_normal(positions); 3],
            };
            let vertex =
                |n: usize| tangents::Vertex::new(positions[n], normals[n], uvs[triangle[n]]);
            vertices.extend([0, 1, 2].map(vertex));
        }
        tangents::generate(&vertices).map(Some)
    }
}

fn gather<T: Copy>(values: &[T], positions: &[u32]) -> Result<Vec<T>> {
    let mut gathered = memory::prepared(positions.len())?;
    gathered.extend(positions.iter().map(|&position| values[position as usize]));
    Ok(gathered)
}
