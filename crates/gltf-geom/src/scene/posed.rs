//! A scene at one moment: where each mesh is, its morph weights, and its skin's matrices.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use glam::DAffine3;

use super::animation::{MaterialProperty, Property, Target, Tracks};
use super::faults::{are_finite, not_finite};
use super::graph::{MeshNode, SceneGraph};
use super::placement::Placement;
use super::pose::Pose;
use super::skin::{WeightedJoints, has_joints};
use super::transform::{affine, columns};
use super::tree;
use super::values::{PosedValues, Visibility};
use crate::error::{Error, Result};
use crate::memory::{self, Budget, interrupt};
use crate::mesh::Primitive;
use crate::source::Source;

/// A scene in one [`Pose`], with its instancing kept. No vertex is read to make it, unless a
/// joint is broken: that is an error only if the joint has weight.
///
/// ```
/// let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let scene = asset.posed(&gltf_geom::scene::Pose::new())?;
/// for placement in scene.placements() {
///     println!("mesh {} at {:?}", placement.mesh(), placement.matrix());
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub struct PosedScene<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) graph: SceneGraph,
    tracks: Option<Tracks>,
    pub(super) pose: Pose,
    values: PosedValues,
    /// For each visit, its world matrix and whether it is shown.
    worlds: Vec<(DAffine3, Visibility)>,
    placements: Vec<Placement>,
    /// For each skin, the matrix of each joint.
    joints: BTreeMap<usize, Vec<DAffine3>>,
    weighted_joints: WeightedJoints,
    revision: u64,
    size: u64,
}

impl<'a> PosedScene<'a> {
    pub(crate) fn new(source: &'a Source<'a>, pose: &Pose) -> Result<Self> {
        let mut scene = Self {
            source,
            graph: SceneGraph::new(source, pose.scene)?,
            tracks: None,
            pose: Pose {
                scene: pose.scene,
                ..Pose::new()
            },
            values: PosedValues::default(),
            worlds: Vec::new(),
            placements: Vec::new(),
            joints: BTreeMap::new(),
            weighted_joints: WeightedJoints::default(),
            revision: 0,
            size: 0,
        };
        scene.set_pose(pose)?;
        Ok(scene)
    }

    /// Moves to another pose, reusing what was decoded for the same scene and animation.
    ///
    /// A pose that names something which the file lacks leaves the scene as it was. If the pose
    /// would move a vertex by a malformed value, the scene is empty until the next call.
    pub fn set_pose(&mut self, pose: &Pose) -> Result<()> {
        self.require_valid(pose)?;
        let graph =
            (pose.scene != self.pose.scene).then(|| SceneGraph::new(self.source, pose.scene));
        let graph = graph.transpose()?;
        if pose.animation != self.pose.animation {
            let tracks = pose
                .animation
                .as_ref()
                .map(|id| Tracks::load(self.source, id));
            self.tracks = tracks.transpose()?;
        }
        if let Some(graph) = graph {
            (self.graph, self.revision) = (graph, self.revision + 1);
            self.worlds.clear();
            self.joints.clear();
        }
        self.pose.clone_from(pose);
        self.update().inspect_err(|_| {
            self.placements.clear();
            self.joints.clear();
        })
    }

    /// Every visible mesh, in depth-first order, once for each path to it and for each instance.
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// The morph weights of a placement. Targets past the end of the list have weight 0.
    pub fn weights(&self, placement: &Placement) -> &[f64] {
        match self.pose.weights.get(&placement.mesh()) {
            Some(given) => given,
            None => {
                self.values
                    .weights(self.source, &self.graph, placement.node(), placement.mesh())
            }
        }
    }

    /// For each joint of a skin that a placement names, the matrix from the mesh to the world: the
    /// joint's world matrix times its inverse bind matrix, by columns. Empty for any other skin.
    /// A joint that is broken, and has no weight, gets the identity.
    pub fn joint_matrices(&self, skin: usize) -> Vec<[f64; 16]> {
        self.joints(skin).iter().copied().map(columns).collect()
    }

    /// What moves a placement's skinned vertices after its joints have, by columns: the transform
    /// of its instance, or else the identity.
    pub fn matrix_after_skin(&self, placement: &Placement) -> [f64; 16] {
        columns(self.instance_matrix(placement).unwrap_or_default())
    }

    /// The world matrix of a node that is in the scene or is one of its joints, by columns. `None`
    /// for any other node, and for one whose matrix depends on a malformed transform.
    pub fn node_matrix(&self, node: usize) -> Option<[f64; 16]> {
        self.world(node).filter(DAffine3::is_finite).map(columns)
    }

    /// The centre that CESIUM_RTC gives, else zero. It is never added to any matrix or position.
    pub fn origin(&self) -> Result<[f64; 3]> {
        let extensions = self.source.document.extensions.get(self.source.json());
        let extensions = extensions.map_err(|error| error.at("/extensions"))?;
        match extensions.and_then(|extensions| extensions.rtc?.center) {
            Some(center) if !are_finite(&center) => {
                Err(not_finite().at("/extensions/CESIUM_RTC/center"))
            }
            center => Ok(center.unwrap_or_default()),
        }
    }

    /// A number that changes whenever the placements are of other meshes than before.
    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// The bytes that the scene took from its budget.
    pub(super) fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn skins(&self) -> impl Iterator<Item = usize> {
        self.joints.keys().copied()
    }

    pub(super) fn joints(&self, skin: usize) -> &[DAffine3] {
        self.joints.get(&skin).map_or(&[], Vec::as_slice)
    }

    /// The transform of a placement's instance alone, which still applies to a skinned mesh.
    pub(super) fn instance_matrix(&self, placement: &Placement) -> Option<DAffine3> {
        let instance = placement.instance()?;
        let instances = self.graph.instances.get(&placement.node()?)?;
        Some(instances.matrix(&self.graph.streams, instance))
    }

    /// The value of a material's property, if the animation sets it.
    pub(super) fn material_value(
        &self,
        material: usize,
        property: MaterialProperty,
    ) -> Option<Result<&[f64]>> {
        let value = self.values.material(material, property)?;
        if are_finite(value) {
            return Some(Ok(value));
        }
        let fault = self.track_fault(|target| target == Target::Material(material, property));
        Some(Err(fault.unwrap_or_else(|| {
            self.not_finite("value", format_args!("/materials/{material}"))
        })))
    }

    fn world(&self, node: usize) -> Option<DAffine3> {
        let visit = (*self.graph.hierarchy.first_visit.get(node)?)?;
        self.visit_matrix(visit)
    }

    pub(super) fn visit_matrix(&self, visit: usize) -> Option<DAffine3> {
        Some(self.worlds.get(visit)?.0)
    }

    fn require_valid(&self, pose: &Pose) -> Result<()> {
        if pose.time.is_nan() {
            return Err(Error::usage("the time is NaN"));
        }
        let meshes = self.source.document.meshes.len();
        for (&mesh, weights) in &pose.weights {
            if mesh >= meshes {
                return Err(Error::no_such("mesh", mesh, meshes));
            }
            let targets = tree::target_count(self.source, mesh);
            if weights.len() > targets {
                let error = Error::no_such("morph target", weights.len() - 1, targets);
                return Err(error.at(format_args!("/meshes/{mesh}")));
            }
            if !are_finite(weights) {
                return Err(Error::usage(format_args!(
                    "a weight for mesh {mesh} is NaN or infinite"
                )));
            }
        }
        Ok(())
    }

    fn update(&mut self) -> Result<()> {
        let mut budget = self.source.budget();
        budget.spend(
            self.graph.size + self.tracks.as_ref().map_or(0, |it| it.size),
            1,
        )?;
        self.values.update(
            self.source,
            &self.graph,
            self.tracks.as_ref(),
            self.pose.time,
            &mut budget,
        )?;
        self.compose()?;
        self.place(&mut budget)?;
        self.pose_joints(&mut budget)?;
        self.require_finite_weights()?;
        self.size = budget.spent();
        Ok(())
    }

    /// Works out each visit's world matrix and visibility.
    fn compose(&mut self) -> Result<()> {
        let (nodes, visits) = (self.source.nodes()?, &self.graph.hierarchy.visits);
        if self.worlds.len() != visits.len() {
            self.worlds = memory::prepared(visits.len())?;
            self.worlds
                .resize(visits.len(), (DAffine3::IDENTITY, Visibility::Shown));
        }
        for (number, visit) in visits.iter().enumerate() {
            interrupt::tick();
            let (transform, own) = self.values.node(nodes, visit.node);
            let (local, parent) = (
                transform.affine(),
                visit.parent.map(|parent| self.worlds[parent]),
            );
            let now = parent.map_or((local, own), |(world, above)| {
                (world * local, above.max(own))
            });
            self.revision += u64::from(now.1 != self.worlds[number].1);
            self.worlds[number] = now;
        }
        Ok(())
    }

    fn place(&mut self, budget: &mut Budget<'_>) -> Result<()> {
        let graph = &self.graph;
        self.placements.clear();
        if self.placements.capacity() < graph.most_placements {
            self.placements = memory::prepared(graph.most_placements)?;
        }
        if graph.hierarchy.is_library {
            self.placements
                .extend((0..graph.most_placements).map(|mesh| Placement::new(None, mesh, None)));
        }
        for &MeshNode {
            visit,
            placement,
            instances,
        } in &graph.mesh_nodes
        {
            let (mut world, visibility) = self.worlds[visit];
            match visibility {
                Visibility::Hidden => continue,
                Visibility::Unknown => return Err(self.visibility_fault(visit)?),
                Visibility::Shown => {}
            }
            if !world.is_finite() {
                let mut primitives = Primitive::in_mesh(self.source, placement.mesh());
                budget.spend(primitives.len() as u64, size_of::<usize>())?;
                if !primitives.all(|primitive| placement.skin().is_some() && has_joints(&primitive))
                {
                    return Err(self.transform_fault(visit)?);
                }
                world = DAffine3::IDENTITY;
            }
            match instances {
                None => self.placements.push(placement.at(world, None)),
                Some(instances) => self.placements.extend((0..instances.count).map(|instance| {
                    interrupt::tick();
                    placement.at(
                        world * instances.matrix(&graph.streams, instance),
                        Some(instance),
                    )
                })),
            }
        }
        Ok(())
    }

    /// Works out each joint's matrix, and fails if one that is broken has weight.
    fn pose_joints(&mut self, budget: &mut Budget<'_>) -> Result<()> {
        let mut broken = BTreeMap::<usize, Vec<usize>>::new();
        for (&skin, joints) in &self.graph.skins {
            let mut matrices = self.joints.remove(&skin).unwrap_or_default();
            matrices.clear();
            for (joint, node) in joints.nodes.iter().enumerate() {
                let parts = node
                    .and_then(|node| self.world(node))
                    .zip(joints.inverse_binds.get(joint));
                let matrix = parts.map(|(world, bind)| world * affine(bind.map(f64::from)));
                matrices.push(matrix.filter(DAffine3::is_finite).unwrap_or_else(|| {
                    broken.entry(skin).or_default().push(joint);
                    DAffine3::IDENTITY
                }));
            }
            self.joints.insert(skin, matrices);
        }
        if broken.is_empty() {
            return Ok(());
        }

        let uses = self
            .placements
            .iter()
            .filter_map(|it| Some((it.mesh(), it.skin()?)));
        let mut seen = HashSet::new();
        for (mesh, skin) in uses.filter(|&pair| seen.insert(pair)) {
            let suspects = broken.get(&skin).map_or(&[][..], Vec::as_slice);
            if let Some(joint) =
                self.weighted_joints
                    .first_of(self.source, mesh, suspects, budget)?
            {
                let joints = &self.graph.skins[&skin];
                joints.require_joint(self.source, joint)?;
                let visit =
                    joints.nodes[joint].and_then(|node| self.graph.hierarchy.first_visit[node]);
                return Err(self.transform_fault(visit.unwrap_or_default())?);
            }
        }
        Ok(())
    }

    fn require_finite_weights(&self) -> Result<()> {
        if self.graph.morphs.is_empty() {
            return Ok(());
        }
        // Many placements may share one long list.
        let mut seen = HashSet::new();
        for placement in self
            .placements
            .iter()
            .filter(|it| it.instance().unwrap_or(0) == 0)
        {
            let Some(morph) = self.graph.morphs.get(&placement.mesh()) else {
                continue;
            };
            let weights = self.weights(placement);
            if seen.insert(weights.as_ptr())
                && !are_finite(&weights[..weights.len().min(morph.targets)])
            {
                return Err(self.weights_fault(placement)?);
            }
        }
        Ok(())
    }
}

/// Finds the cause of a value that is NaN. See [`faults`](super::faults).
impl PosedScene<'_> {
    fn transform_fault(&self, visit: usize) -> Result<Error> {
        let node = self.topmost(visit, |(world, _)| !world.is_finite());
        let is_part = |property| {
            matches!(
                property,
                Property::Translation | Property::Rotation | Property::Scale
            )
        };
        let parts = ["matrix", "translation", "rotation", "scale"];
        Ok(self
            .track_fault(|target| matches!(target, Target::Node(it, property) if it == node && is_part(property)))
            .or(self.source.nodes()?[node].needing(&parts).err())
            .unwrap_or_else(|| self.not_finite("transform", format_args!("/nodes/{node}"))))
    }

    fn visibility_fault(&self, visit: usize) -> Result<Error> {
        let node = self.topmost(visit, |(_, visibility)| visibility == Visibility::Unknown);
        Ok(self
            .track_fault(|target| target == Target::Node(node, Property::Visible))
            .or(self.source.nodes()?[node].needing(&["extensions"]).err())
            .unwrap_or_else(|| self.not_finite("visibility", format_args!("/nodes/{node}"))))
    }

    fn weights_fault(&self, placement: &Placement) -> Result<Error> {
        let (node, mesh) = (placement.node(), placement.mesh());
        let of_track = self.track_fault(|target| match target {
            Target::Node(it, Property::Weights | Property::Weight(_)) => Some(it) == node,
            Target::Mesh(it, _) => it == mesh,
            _ => false,
        });
        let nodes = self.source.nodes()?;
        let of_node = node.and_then(|node| nodes[node].needing(&["weights"]).err());
        let of_mesh = || self.graph.morphs.get(&mesh)?.fault.clone();
        Ok(of_track
            .or(of_node)
            .or_else(of_mesh)
            .unwrap_or_else(|| match node {
                Some(node) => self.not_finite("morph weight", format_args!("/nodes/{node}")),
                None => self.not_finite("morph weight", format_args!("/meshes/{mesh}")),
            }))
    }

    /// The node of the last visit that `is_faulty`, going up from this one.
    fn topmost(&self, visit: usize, is_faulty: impl Fn((DAffine3, Visibility)) -> bool) -> usize {
        let visits = &self.graph.hierarchy.visits;
        let ancestors = std::iter::successors(Some(visit), |&visit| visits[visit].parent);
        let faulty = ancestors.take_while(|&visit| is_faulty(self.worlds[visit]));
        visits[faulty.last().unwrap_or(visit)].node
    }

    fn track_fault(&self, is_picked: impl Fn(Target) -> bool) -> Option<Error> {
        self.tracks.as_ref()?.fault(is_picked)
    }

    fn not_finite(&self, what: &str, pointer: fmt::Arguments<'_>) -> Error {
        let animation = self.tracks.as_ref().map(|tracks| tracks.index);
        let when = animation.map_or(String::new(), |it| {
            format!(" at {} s of animation {it}", self.pose.time)
        });
        Error::invalid(
            format_args!("given a {what} that is NaN or infinite{when}"),
            "finite numbers",
        )
        .at(pointer)
    }
}

impl fmt::Debug for PosedScene<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PosedScene")
            .field("pose", &self.pose)
            .field("placements", &self.placements.len())
            .finish()
    }
}
