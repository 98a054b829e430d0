//! What to put in a flattened mesh, and in which space.

use super::material::Needs;
use super::space::Fit;
use crate::error::{Error, Result};

/// Whether a flattened mesh is to have an attribute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub enum Want {
    /// No.
    #[default]
    Never,
    /// If any primitive has it; the others get the specification's default. Tangents are kept
    /// only if all triangles have them. An attribute that cannot be used counts as absent, and is
    /// named in [`WorldMesh::warnings`](crate::scene::WorldMesh::warnings).
    IfPresent,
    /// Yes. Primitives that lack it get the specification's default, and an attribute that cannot
    /// be used is an error.
    Always,
}

/// How to flatten a scene. The default gives positions, triangles, lines and points, as they are
/// in glTF's world: in metres, with Y up.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[must_use]
pub struct Flatten {
    pub(crate) normals: Want,
    pub(crate) tangents: Want,
    pub(crate) uvs: Want,
    pub(crate) colors: Want,
    pub(crate) material_colors: bool,
    pub(crate) material_factors: bool,
    pub(crate) srgb: bool,
    pub(crate) attributes: Vec<String>,
    pub(crate) rows: bool,
    pub(crate) rig: bool,
    pub(super) bind_pose: bool,
    pub(super) weld: bool,
    pub(super) clean: bool,
    pub(super) recenter: bool,
    pub(super) fit: bool,
    pub(super) fit_sphere: bool,
    pub(super) z_up: bool,
}

impl Flatten {
    /// Positions and topology alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Normals. The default is flat ones, for which vertices are split along edges that bend.
    /// Points and lines get +Z.
    pub fn normals(mut self, want: Want) -> Self {
        self.normals = want;
        self
    }

    /// Tangents, and with them normals. The default is MikkTSpace's, for which vertices are split
    /// where their corners differ. They are generated only for [`Want::Always`].
    pub fn tangents(mut self, want: Want) -> Self {
        self.tangents = want;
        self
    }

    /// UVs: those of the base colour texture, else of the material's first texture that has a
    /// KHR_texture_transform, with that applied. The default is (0, 0).
    pub fn uvs(mut self, want: Want) -> Self {
        self.uvs = want;
        self
    }

    /// `COLOR_0`. The default is white.
    pub fn colors(mut self, want: Want) -> Self {
        self.colors = want;
        self
    }

    /// Whether to give every vertex its base colour: `COLOR_0`, times the material's factor, times
    /// its texture, with alpha as `alphaMode` says. Samples then look the texture up at each point.
    ///
    /// A texture that cannot be had is an error, as is any without the Cargo feature `textures`.
    pub fn material_colors(mut self, material_colors: bool) -> Self {
        self.material_colors = material_colors;
        self
    }

    /// Whether to give every vertex `COLOR_0` times its material's factor alone. No image is read,
    /// even with [`Self::material_colors`].
    pub fn material_factors(mut self, material_factors: bool) -> Self {
        self.material_factors = material_factors;
        self
    }

    /// Whether colours are to be sRGB, and not linear.
    pub fn srgb(mut self, srgb: bool) -> Self {
        self.srgb = srgb;
        self
    }

    /// Adds an attribute of the file, such as `_FEATURE_ID_0` or `TEXCOORD_1`, to the mesh's
    /// `attributes`. It is morphed, but not transformed. It is an error if no primitive has it.
    pub fn attribute(mut self, name: &str) -> Self {
        if !self.attributes.iter().any(|known| known == name) {
            self.attributes.push(name.to_owned());
        }
        self
    }

    /// Whether to add `rows` to the mesh's `attributes`: each vertex's row in its accessors.
    pub fn rows(mut self, rows: bool) -> Self {
        self.rows = rows;
        self
    }

    /// Whether to give the mesh a [`Skeleton`](crate::scene::Skeleton), and add `joints` and
    /// `weights` to its `attributes`.
    pub fn rig(mut self, rig: bool) -> Self {
        self.rig = rig;
        self
    }

    /// Whether to leave the vertices in the bind pose, from which the skeleton moves them. Morph
    /// targets still apply. What has no skin is where it is at rest.
    pub fn bind_pose(mut self, bind_pose: bool) -> Self {
        self.bind_pose = bind_pose;
        self
    }

    /// Whether to [weld](crate::scene::WorldMesh::weld) the mesh. Each pose is welded by itself.
    pub fn weld(mut self, weld: bool) -> Self {
        self.weld = weld;
        self
    }

    /// Whether to [drop](crate::scene::WorldMesh::clean) degenerate and duplicate triangles.
    pub fn clean(mut self, clean: bool) -> Self {
        self.clean = clean;
        self
    }

    /// Whether to move the middle of the bounds to zero. That happens in `f64`, so a tile far from
    /// the origin keeps its detail. [`WorldMesh::origin`](crate::scene::WorldMesh::origin) says
    /// where it was.
    pub fn recenter(mut self, recenter: bool) -> Self {
        self.recenter = recenter;
        self
    }

    /// Whether to recentre, and scale so that the longest side runs from -0.5 to 0.5.
    pub fn fit_unit_box(mut self, fit: bool) -> Self {
        self.fit = fit;
        self
    }

    /// Whether to recentre, and scale so that the farthest vertex is at a distance of 1.
    pub fn fit_unit_sphere(mut self, fit: bool) -> Self {
        self.fit_sphere = fit;
        self
    }

    /// Whether to turn the scene so that Z is up: (x, y, z) becomes (x, -z, y).
    pub fn z_up(mut self, z_up: bool) -> Self {
        self.z_up = z_up;
        self
    }

    /// What is asked for by name that materials bear on.
    pub(super) fn material_needs(&self) -> Needs {
        Needs {
            uvs: self.uvs == Want::Always,
            tangents: false,
            color: self.material_colors || self.material_factors,
            texture: self.is_textured(),
        }
    }

    pub(super) fn is_textured(&self) -> bool {
        self.material_colors && !self.material_factors
    }

    pub(super) fn fit(&self) -> Result<Option<Fit>> {
        match (self.fit, self.fit_sphere) {
            (true, true) => Err(Error::usage(
                "a mesh cannot be fitted to both the unit box and the unit sphere",
            )),
            (true, false) => Ok(Some(Fit::Box)),
            (false, is_sphere) => Ok(is_sphere.then_some(Fit::Sphere)),
        }
    }
}
