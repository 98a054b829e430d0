//! The joints that move a flattened mesh.

use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use crate::scene::transform::{affine, columns};

/// One skeleton for a whole mesh, in the mesh's own space.
///
/// A vertex of the [bind pose](crate::scene::Flatten::bind_pose) moves to the sum, over its joints,
/// of `weight * matrix * inverse_bind * position`. A placement without a skin has a joint of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    /// The joints, in the order of their first use. Those of the first skin keep the skin's order.
    pub joints: Vec<Joint>,
    pub(in crate::scene) scene: Option<usize>,
    /// From the world to the mesh's space.
    pub(in crate::scene) to_output: [f64; 16],
    pub(in crate::scene) unit: f64,
}

/// One joint of a [`Skeleton`]. Its matrices are by columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// The node's name.
    pub name: Option<String>,
    /// The position in `/nodes`.
    pub node: Option<u32>,
    /// The position in the skeleton of the nearest ancestor that is in it.
    pub parent: Option<u32>,
    /// From the joint to the mesh's space, in the mesh's pose.
    pub matrix: [f64; 16],
    /// From the mesh's space to the joint, in the bind pose.
    pub inverse_bind: [f64; 16],
    pub(in crate::scene) source: JointSource,
}

/// What a joint's matrix is made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::scene) struct JointSource {
    /// The visit to its node. Without one, the joint stays at the origin.
    pub visit: Option<usize>,
    /// The node and the number of an instance that moves it too.
    pub instance: Option<(usize, usize)>,
    /// Whether the instance applies after the node, as it does to a skin, and not before it.
    pub is_skinned: bool,
}

impl Skeleton {
    /// A joint's matrix, given its world matrix. Lengths in the joint's own space are scaled along
    /// with the mesh, so that fitting the mesh leaves a rigid joint rigid.
    pub(in crate::scene) fn matrix(&self, world: DAffine3) -> [f64; 16] {
        columns(affine(self.to_output) * world * DAffine3::from_scale(DVec3::splat(self.unit)))
    }

    /// A joint's inverse bind matrix, given the one that starts from the world.
    pub(in crate::scene) fn inverse_bind(&self, from_world: DAffine3) -> [f64; 16] {
        let scale = DAffine3::from_scale(DVec3::splat(self.unit.recip()));
        columns(scale * from_world * affine(self.to_output).inverse())
    }
}
