//! What to put in a flattened mesh, and in which space.

use super::material::Needs;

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
    pub(super) normals: Want,
    pub(super) tangents: Want,
    pub(super) uvs: Want,
    pub(super) colors: Want,
    pub(super) material_colors: bool,
    pub(super) recenter: bool,
    pub(super) fit: bool,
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

    /// Whether to give every vertex a colour, multiplied by its material's base colour factor
    /// (with specular-glossiness, its diffuse factor).
    pub fn material_colors(mut self, multiply: bool) -> Self {
        self.material_colors = multiply;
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
            color: self.material_colors,
        }
    }
}
