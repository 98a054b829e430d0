//! Where one mesh appears.

use glam::DAffine3;

use super::transform::columns;

/// One appearance of a mesh in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    pub(super) world: DAffine3,
    node: Option<u32>,
    mesh: u32,
    skin: Option<u32>,
    instance: Option<u32>,
    /// The visit to its node, if it has one.
    pub(super) visit: u32,
}

impl Placement {
    /// A placement at the origin.
    pub(super) fn new(node: Option<usize>, mesh: usize, skin: Option<usize>) -> Self {
        Self {
            world: DAffine3::IDENTITY,
            node: node.map(|node| node as u32),
            mesh: mesh as u32,
            skin: skin.map(|skin| skin as u32),
            instance: None,
            visit: 0,
        }
    }

    pub(super) fn at(self, world: DAffine3, instance: Option<usize>) -> Self {
        let instance = instance.map(|instance| instance as u32);
        Self {
            world,
            instance,
            ..self
        }
    }

    /// The position in `/nodes`; `None` in a file that has meshes and no node for any.
    pub fn node(&self) -> Option<usize> {
        self.node.map(|node| node as usize)
    }

    /// The position in `/meshes`.
    pub fn mesh(&self) -> usize {
        self.mesh as usize
    }

    /// The position in `/skins`. Primitives that have joints are then put in the world by
    /// [`PosedScene::joint_matrices`](super::PosedScene::joint_matrices),
    /// and [`Self::matrix`] does not apply to them.
    pub fn skin(&self) -> Option<usize> {
        self.skin.map(|skin| skin as usize)
    }

    /// Which of the node's EXT_mesh_gpu_instancing instances this is.
    pub fn instance(&self) -> Option<usize> {
        self.instance.map(|instance| instance as usize)
    }

    /// From the mesh to the world, by columns, with the instance's transform included.
    pub fn matrix(&self) -> [f64; 16] {
        columns(self.world)
    }

    /// Whether the matrix is a mirror, which makes front faces clockwise.
    pub fn is_mirrored(&self) -> bool {
        self.world.matrix3.determinant() < 0.0
    }
}
