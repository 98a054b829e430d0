//! One pose, in the form that the loops over vertices and corners want it.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::ranges::Part;
use super::shapes::{Shape, Shapes};
use super::skinning::Skinning;
use crate::kernel::vectors::Joint;
use crate::scene::{MeshRange, PosedScene};

/// Whether a range's triangles are turned over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Winding {
    Kept,
    Reversed,
    /// Some of its joints mirror and some do not, so each triangle decides for itself.
    Mixed,
}

/// How a range's vertices get from their mesh to the output.
pub(super) struct Motion<'f> {
    pub skin: Option<(&'f Skinning, &'f [Joint])>,
    /// Applied after the skin, if there is one.
    pub matrix: DAffine3,
    pub winding: Winding,
}

pub(super) struct Frame<'f> {
    pub scene: &'f PosedScene<'f>,
    pub shapes: &'f Shapes<'f>,
    pub ranges: &'f [MeshRange],
    pub parts: &'f [Part],
    /// From the world to the output. It never mirrors.
    space: DAffine3,
    /// For each skin, its joints in the output's space, and whether they mirror.
    skins: BTreeMap<usize, (Vec<Joint>, Winding)>,
}

impl<'f> Frame<'f> {
    pub fn new(
        scene: &'f PosedScene<'f>,
        shapes: &'f Shapes<'f>,
        ranges: &'f [MeshRange],
        parts: &'f [Part],
        space: DAffine3,
    ) -> Self {
        let skin = |skin| {
            let joints: Vec<_> = scene
                .joints(skin)
                .map(|joint| Joint::new(space * joint))
                .collect();
            let winding = match joints.iter().filter(|joint| joint.is_mirror()).count() {
                0 => Winding::Kept,
                mirrors if mirrors == joints.len() => Winding::Reversed,
                _ => Winding::Mixed,
            };
            (skin, (joints, winding))
        };
        Self {
            scene,
            shapes,
            ranges,
            parts,
            space,
            skins: scene.skins().map(skin).collect(),
        }
    }

    #[inline]
    pub fn shape(&self, range: usize) -> &'f Shape<'f> {
        &self.shapes.shapes[self.parts[range].shape as usize]
    }

    #[inline]
    pub fn weights(&self, range: usize) -> &'f [f64] {
        self.scene
            .weights(&self.scene.placements()[self.parts[range].placement as usize])
    }

    #[inline]
    pub fn motion(&self, range: usize) -> Motion<'_> {
        let placement = &self.scene.placements()[self.parts[range].placement as usize];
        let skinning = self
            .shape(range)
            .extras
            .as_ref()
            .and_then(|extras| extras.skinning.as_ref());
        let Some((skinning, (joints, winding))) =
            skinning.zip(placement.skin().and_then(|skin| self.skins.get(&skin)))
        else {
            let matrix = if self.space == DAffine3::IDENTITY {
                placement.world
            } else {
                self.space * placement.world
            };
            let winding = if placement.is_mirrored() {
                Winding::Reversed
            } else {
                Winding::Kept
            };
            return Motion {
                skin: None,
                matrix,
                winding,
            };
        };

        // A skin ignores its node's transform, but instances still move the result.
        let instance = self.scene.instance_matrix(placement);
        let matrix = instance.map_or(DAffine3::IDENTITY, |instance| {
            self.space * instance * self.space.inverse()
        });
        let winding = match (*winding, matrix.matrix3.determinant() < 0.0) {
            (Winding::Kept, true) => Winding::Reversed,
            (Winding::Reversed, true) => Winding::Kept,
            (winding, _) => winding,
        };
        Motion {
            skin: Some((skinning, joints)),
            matrix,
            winding,
        }
    }
}

impl Motion<'_> {
    pub fn matrix_mirrors(&self) -> bool {
        self.matrix.matrix3.determinant() < 0.0
    }
}
