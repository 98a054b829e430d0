//! One pose, in the form that the loops over vertices and indices need it.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3};

use super::bindings::Bindings;
use super::load::Loaded;
use super::material::PosedMaterial;
use super::plan::PlannedPrimitive;
use super::ranges::RangeSource;
use super::skinning::Skinning;
use super::space::Space;
use super::tangents::PosedTangents;
use crate::kernel::vectors::{Influences, Joint};
use crate::scene::{MeshRange, Placement, PosedScene};

/// Whether a range's triangles are turned over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Winding {
    Kept,
    Reversed,
    /// Some of its joints mirror and some do not, so it is decided for each triangle.
    Mixed,
}

/// How a range's morphed vertices get from their mesh to the output.
pub(super) struct Deformation<'f> {
    pub skin: Option<(&'f Skinning, &'f [Joint])>,
    /// Applied after the skin, if there is one.
    pub matrix: DAffine3,
    pub winding: Winding,
}

/// What a [`Frame`] is made from: all of a pose that does not depend on the output's space.
#[derive(Clone, Copy)]
pub(super) struct FrameInputs<'f> {
    pub scene: &'f PosedScene<'f>,
    pub loaded: &'f Loaded<'f>,
    pub ranges: &'f [MeshRange],
    pub sources: &'f [RangeSource],
    /// One for each of [`Loaded::materials`].
    pub materials: &'f [PosedMaterial],
    pub tangents: &'f PosedTangents,
    pub bindings: Option<&'f Bindings>,
    /// Whether `bindings` place the vertices, and not the scene.
    pub is_bind_pose: bool,
}

/// One pose in the output's space.
pub(super) struct Frame<'f> {
    pub loaded: &'f Loaded<'f>,
    pub ranges: &'f [MeshRange],
    pub space: Space,
    inputs: FrameInputs<'f>,
    /// From the world to the output. It never mirrors.
    to_output: DAffine3,
    /// For each skin, its joints in the output's space, and whether they mirror.
    skins: BTreeMap<usize, (Vec<Joint>, Winding)>,
}

impl<'f> Frame<'f> {
    pub fn new(inputs: FrameInputs<'f>, space: Space) -> Self {
        let to_output = space.matrix();
        let skin = |skin| {
            let joints = inputs.scene.joints(skin).iter();
            let joints: Vec<_> = joints.map(|&joint| Joint::new(to_output * joint)).collect();
            let winding = match joints.iter().filter(|joint| joint.is_mirror()).count() {
                0 => Winding::Kept,
                mirrors if mirrors == joints.len() => Winding::Reversed,
                _ => Winding::Mixed,
            };
            (skin, (joints, winding))
        };
        Self {
            loaded: inputs.loaded,
            ranges: inputs.ranges,
            space,
            inputs,
            to_output,
            skins: inputs.scene.skins().map(skin).collect(),
        }
    }

    pub fn has_skins(&self) -> bool {
        !self.skins.is_empty()
    }

    /// The range that a vertex of the output is in.
    pub fn range_at(&self, vertex: usize) -> usize {
        self.ranges
            .partition_point(|range| range.vertices.end as usize <= vertex)
    }

    pub fn source(&self, range: usize) -> RangeSource {
        self.inputs.sources[range]
    }

    /// The skeleton's number for each of a range's joints.
    pub fn joint_numbers(&self, range: usize) -> &'f [u32] {
        self.inputs
            .bindings
            .map_or(&[], |it| it.rig.numbers(&it.of_range[range]))
    }

    /// The joints and weights of one of a range's vertices. Without a skin, it has one joint.
    pub fn influences(&self, range: usize, vertex: usize) -> impl Iterator<Item = (u32, f32)> {
        const RIGID: Influences = Influences {
            joints: [0; 4],
            weights: [1.0, 0.0, 0.0, 0.0],
        };
        let skinning = self.loaded.skinning(self.source(range).primitive as usize);
        let skinning = skinning.filter(|_| self.placement(range).skin().is_some());
        let sets = skinning.map_or(&[RIGID][..], |it| it.of_vertex(vertex));
        sets.iter()
            .flat_map(|set| set.joints.into_iter().zip(set.weights))
    }

    #[inline]
    pub fn primitive(&self, range: usize) -> &'f PlannedPrimitive<'f> {
        &self.loaded.primitives[self.inputs.sources[range].primitive as usize]
    }

    #[inline]
    pub fn material(&self, primitive: &PlannedPrimitive<'_>) -> &'f PosedMaterial {
        &self.inputs.materials[primitive.material as usize]
    }

    #[inline]
    pub fn weights(&self, range: usize) -> &'f [f64] {
        self.inputs.scene.weights(self.placement(range))
    }

    /// A tangent for each of a range's vertices, morphed but not skinned, if they were generated.
    pub fn generated_tangents(&self, range: usize) -> Option<&'f [[f32; 4]]> {
        match &self.loaded.topology(self.primitive(range)).generated {
            Some(generated) => generated.tangents.as_deref(),
            None => self.inputs.tangents.of_range(range),
        }
    }

    #[inline]
    pub fn deformation(&self, range: usize) -> Deformation<'_> {
        if let Some(bindings) = self.inputs.bindings.filter(|_| self.inputs.is_bind_pose) {
            let matrix = self.to_output * bindings.of_range[range].matrix;
            let winding = Winding::Kept.mirrored(matrix.matrix3.determinant() < 0.0);
            return Deformation {
                skin: None,
                matrix,
                winding,
            };
        }
        let placement = self.placement(range);
        let skinning = self
            .loaded
            .skinning(self.inputs.sources[range].primitive as usize);
        let skin = placement.skin().and_then(|skin| self.skins.get(&skin));
        let Some((skinning, (joints, winding))) = skinning.zip(skin) else {
            let matrix = if self.to_output == DAffine3::IDENTITY {
                placement.world
            } else {
                self.to_output * placement.world
            };
            let winding = Winding::Kept.mirrored(placement.is_mirrored());
            return Deformation {
                skin: None,
                matrix,
                winding,
            };
        };

        // A skin ignores its node's transform, but instances still move the result.
        let instance = self.inputs.scene.instance_matrix(placement);
        let matrix = instance.map_or(DAffine3::IDENTITY, |instance| {
            self.to_output * instance * self.to_output.inverse()
        });
        Deformation {
            skin: Some((skinning, joints)),
            matrix,
            winding: winding.mirrored(matrix.matrix3.determinant() < 0.0),
        }
    }

    #[inline]
    fn placement(&self, range: usize) -> &'f Placement {
        &self.inputs.scene.placements()[self.inputs.sources[range].placement as usize]
    }
}

impl Winding {
    #[inline]
    fn mirrored(self, is_mirrored: bool) -> Self {
        match (self, is_mirrored) {
            (Self::Kept, true) => Self::Reversed,
            (Self::Reversed, true) => Self::Kept,
            (winding, _) => winding,
        }
    }
}

impl Deformation<'_> {
    pub fn matrix_mirrors(&self) -> bool {
        self.matrix.matrix3.determinant() < 0.0
    }

    /// A positive multiple of the matrix's inverse transpose. Cofactors exist even at zero scale.
    pub fn normal_matrix(&self) -> DMat3 {
        let [x, y, z] = [0, 1, 2].map(|axis| self.matrix.matrix3.col(axis));
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        if self.matrix_mirrors() {
            -cofactors
        } else {
            cofactors
        }
    }
}
