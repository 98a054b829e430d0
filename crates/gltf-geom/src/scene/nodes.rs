//! Scenes, nodes and skins, which refer to each other.

use super::camera::Camera;
use super::instances::Instances;
use super::light::Light;
use super::transform::Transform;
use super::{skin, tree};
use crate::accessor::Accessor;
use crate::decode::{Plan, StreamId, Streams};
use crate::document::{self, Attributes, Int};
use crate::error::{Error, Result};
use crate::handle::{List, handle};
use crate::memory;
use crate::mesh::Mesh;
use crate::source::Source;

handle! {
    /// One entry of `/scenes`.
    Scene(document::Scene) in scenes
}

handle! {
    /// One entry of `/nodes`.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/arm.glb")?;
    /// for node in asset.nodes()? {
    ///     let (translation, rotation, scale) = node.transform()?.parts_f32();
    ///     for child in node.children()? {
    ///         assert_eq!(child.parent()?.unwrap().index(), node.index());
    ///     }
    /// }
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    Node(document::Node) in nodes
}

handle! {
    /// One entry of `/skins`.
    Skin(document::Skin) in skins
}

/// The instances of EXT_mesh_gpu_instancing. Each is placed within its node.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct InstanceArrays {
    /// The number of instances, and the length of each array that is there.
    pub count: usize,
    /// x, y and z.
    pub translations: Option<Vec<[f32; 3]>>,
    /// Quaternions: x, y, z and w.
    pub rotations: Option<Vec<[f32; 4]>>,
    /// x, y and z.
    pub scales: Option<Vec<[f32; 3]>>,
}

impl<'a> Scene<'a> {
    /// The scene that the file names as its default, else its first.
    pub(crate) fn default_of(source: &'a Source<'a>) -> Result<Option<Self>> {
        Ok(tree::default_scene(source)?.map(|index| Self::at(source, index)))
    }

    /// The root nodes.
    pub fn nodes(&self) -> Result<List<'a, Node<'a>>> {
        let roots = &self.item.needing(&["nodes"])?.nodes;
        tree::require_nodes(self.source, roots, "nodes").map_err(|error| self.blame(error))?;
        Ok(List::new(
            self.source,
            self.index,
            roots.len(),
            |source, scene, position| {
                Node::checked(
                    source,
                    Self::at(source, scene).item.lenient().nodes[position],
                )
            },
        ))
    }
}

impl<'a> Node<'a> {
    /// The node of a reference that has been checked.
    fn checked(source: &'a Source<'a>, reference: Int) -> Self {
        Self::at(source, reference.position().unwrap_or_default())
    }

    /// The children. A damaged file may have cycles, so a walk of your own needs a limit.
    pub fn children(&self) -> Result<List<'a, Self>> {
        let children = &self.item.needing(&["children"])?.children;
        tree::require_nodes(self.source, children, "children")
            .map_err(|error| self.blame(error))?;
        Ok(List::new(
            self.source,
            self.index,
            children.len(),
            |source, parent, position| {
                Self::checked(
                    source,
                    Self::at(source, parent).item.lenient().children[position],
                )
            },
        ))
    }

    /// The node that has this one as a child; in a damaged file, the first that does.
    pub fn parent(&self) -> Result<Option<Self>> {
        Ok(self.source.parents()?[self.index].map(|parent| Self::at(self.source, parent)))
    }

    /// The transform to the parent's space, at rest.
    pub fn transform(&self) -> Result<Transform> {
        if self.item.needing(&["matrix"])?.matrix.is_none() {
            self.item.needing(&["translation", "rotation", "scale"])?;
        }
        Ok(Transform::of(self.item))
    }

    /// The mesh that the node places.
    pub fn mesh(&self) -> Result<Option<Mesh<'a>>> {
        Ok(tree::mesh_of(self.source, self.index)?.map(|mesh| Mesh::at(self.source, mesh)))
    }

    /// The skin that moves its mesh.
    pub fn skin(&self) -> Result<Option<Skin<'a>>> {
        Ok(tree::skin_of(self.source, self.index)?.map(|skin| Skin::at(self.source, skin)))
    }

    /// The camera that looks down the node's -z.
    pub fn camera(&self) -> Result<Option<Camera<'a>>> {
        let camera = self.item.needing(&[])?.camera;
        Camera::follow(self.source, camera, "camera").map_err(|error| self.blame(error))
    }

    /// The light of KHR_lights_punctual that shines from the node, down its -z.
    pub fn light(&self) -> Result<Option<Light<'a>>> {
        let Some(extensions) = &self.item.needing(&["extensions"])?.extensions else {
            return Ok(None);
        };
        let reference = extensions.light.get(self.source.json());
        let light = reference
            .and_then(|it| Light::follow(self.source, it.unwrap_or_default().light, "light"));
        light.map_err(|error| self.blame(error.inside("KHR_lights_punctual").inside("extensions")))
    }

    /// Morph weights that replace the mesh's own.
    pub fn weights(&self) -> Result<Option<&'a [f64]>> {
        Ok(self.item.needing(&["weights"])?.weights.as_deref())
    }

    /// `false` if KHR_node_visibility hides the node and all below it.
    pub fn is_visible(&self) -> Result<bool> {
        Ok(self.item.needing(&["extensions"])?.is_visible())
    }

    /// The transforms of the mesh's instances, if it has any.
    pub fn instances(&self) -> Result<Option<InstanceArrays>> {
        fn rows<const N: usize>(
            streams: &Streams,
            id: Option<StreamId>,
        ) -> Result<Option<Vec<[f32; N]>>> {
            let Some(id) = id else { return Ok(None) };
            let rows = streams.floats(id).as_chunks().0;
            let mut copy = memory::with_capacity(rows.len())?;
            copy.extend_from_slice(rows);
            Ok(Some(copy))
        }
        if self.instancing()?.is_none() {
            return Ok(None);
        }
        let mut plan = Plan::new(self.source, self.source.budget())?;
        let Some(instances) = Instances::request(self.source, self.index, &mut plan)? else {
            return Ok(None);
        };
        let streams = plan.run()?;
        Ok(Some(InstanceArrays {
            count: instances.count,
            translations: rows(&streams, instances.translation)?,
            rotations: rows(&streams, instances.rotation)?,
            scales: rows(&streams, instances.scale)?,
        }))
    }

    /// Each attribute of the instances, such as `TRANSLATION` or `_COLOR_0`, with its accessor.
    pub fn instance_attributes(&self) -> Result<List<'a, (&'a str, Result<Accessor<'a>>)>> {
        let count = self.instancing()?.map_or(0, |all| all.iter().len());
        Ok(List::new(
            self.source,
            self.index,
            count,
            |source, node, position| {
                let node = Self::at(source, node);
                let entry = node
                    .item
                    .lenient()
                    .instancing()
                    .and_then(|all| all.iter().nth(position));
                let (name, accessor) = entry.unwrap_or_default();
                let index = accessor.reference("accessors", source.document.accessors.len());
                let blame = |error| super::instances::blame(node.index, Error::inside(error, name));
                (
                    name,
                    index
                        .map_err(blame)
                        .and_then(|index| Accessor::by_index(source, index)),
                )
            },
        ))
    }

    fn instancing(&self) -> Result<Option<&'a Attributes>> {
        Ok(self.item.needing(&["extensions"])?.instancing())
    }
}

impl<'a> Skin<'a> {
    /// The node of each joint. `JOINTS_n` attributes are positions in this list.
    pub fn joints(&self) -> Result<List<'a, Node<'a>>> {
        let joints = &self.item.needing(&["joints"])?.joints;
        tree::require_nodes(self.source, joints, "joints").map_err(|error| self.blame(error))?;
        Ok(List::new(
            self.source,
            self.index,
            joints.len(),
            |source, skin, position| {
                Node::checked(
                    source,
                    Self::at(source, skin).item.lenient().joints[position],
                )
            },
        ))
    }

    /// The node that the file names as the root of the joints.
    pub fn skeleton(&self) -> Result<Option<Node<'a>>> {
        let skeleton = self.item.needing(&[])?.skeleton;
        Node::follow(self.source, skeleton, "skeleton").map_err(|error| self.blame(error))
    }

    /// A matrix for each joint, by columns; the identity where the file gives none.
    pub fn inverse_bind_matrices(&self) -> Result<Vec<[f32; 16]>> {
        skin::inverse_bind_matrices(self.source, self.index)
    }
}
