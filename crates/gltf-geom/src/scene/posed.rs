//! A scene at one moment: where each mesh is, its morph weights, and its skin's matrices.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use glam::DAffine3;

use super::hierarchy::Hierarchy;
use super::instances::Instances;
use super::tree::{self, Skin, Transform};
use super::{Animation, Pose, Property};
use crate::decode::{Plan, Streams};
use crate::error::{Error, Result};
use crate::memory;
use crate::source::Source;

/// One appearance of a mesh in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    pub(super) world: DAffine3,
    node: Option<u32>,
    mesh: u32,
    skin: Option<u32>,
    instance: Option<u32>,
}

impl Placement {
    /// The position in `/nodes`; `None` in a file that has meshes and no node for any.
    pub fn node(&self) -> Option<usize> {
        self.node.map(|node| node as usize)
    }

    /// The position in `/meshes`.
    pub fn mesh(&self) -> usize {
        self.mesh as usize
    }

    /// The position in `/skins`. Primitives that have joints are then put in the world by
    /// [`PosedScene::joint_matrices`], and [`Self::matrix`] does not apply to them.
    pub fn skin(&self) -> Option<usize> {
        self.skin.map(|skin| skin as usize)
    }

    /// Which of the node's EXT_mesh_gpu_instancing instances this is.
    pub fn instance(&self) -> Option<usize> {
        self.instance.map(|instance| instance as usize)
    }

    /// From the mesh to the world, by columns, with the instance's transform included.
    pub fn matrix(&self) -> [f64; 16] {
        tree::columns(self.world)
    }

    /// Whether the matrix is a mirror, which makes front faces clockwise.
    pub fn is_mirrored(&self) -> bool {
        self.world.matrix3.determinant() < 0.0
    }
}

/// A scene in one [`Pose`], with its instancing kept. No vertex is read to make it.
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
    source: &'a Source<'a>,
    stage: Stage,
    animation: Option<Animation>,
    pose: Pose,
    /// What the animation has changed, by node.
    animated: HashMap<usize, Animated>,
    /// For each visit, its world matrix and whether it is shown.
    worlds: Vec<(DAffine3, bool)>,
    placements: Vec<Placement>,
    /// Changes whenever the placements are of other meshes than before.
    pub(super) cast: u64,
}

/// What stays the same for as long as the scene does.
struct Stage {
    hierarchy: Hierarchy,
    /// The visits that have a mesh, with it, their skin and their instances.
    actors: Vec<(usize, Placement, Option<Instances>)>,
    instances: HashMap<usize, Instances>,
    streams: Streams,
    skins: BTreeMap<usize, Skin>,
    /// The default weights of each placed mesh that has some.
    weights: HashMap<usize, Vec<f64>>,
    most_placements: usize,
    /// What all this took from the budget.
    size: u64,
}

struct Animated {
    transform: Transform,
    weights: Option<Vec<f64>>,
    visible: bool,
}

impl<'a> PosedScene<'a> {
    pub(crate) fn new(source: &'a Source<'a>, pose: &Pose) -> Result<Self> {
        let stage = Stage::new(source, pose.scene)?;
        let (animated, worlds, placements) = Default::default();
        let rest = Pose {
            scene: pose.scene,
            ..Pose::new()
        };
        let mut scene = Self {
            source,
            stage,
            animation: None,
            pose: rest,
            animated,
            worlds,
            placements,
            cast: 0,
        };
        scene.set_pose(pose)?;
        Ok(scene)
    }

    /// Moves to another pose, reusing what was decoded for the same scene and animation.
    pub fn set_pose(&mut self, pose: &Pose) -> Result<()> {
        self.require_valid(pose)?;
        let stage = (pose.scene != self.pose.scene)
            .then(|| Stage::new(self.source, pose.scene))
            .transpose()?;
        if pose.animation != self.pose.animation {
            self.animation = pose
                .animation
                .as_ref()
                .map(|id| Animation::load(self.source, id))
                .transpose()?;
        }
        if let Some(stage) = stage {
            (self.stage, self.cast) = (stage, self.cast + 1);
            self.worlds.clear();
        }
        self.pose.clone_from(pose);
        self.animate()?;
        self.compose()?;
        self.place()
    }

    /// Every visible mesh, in depth-first order, once for each path to it and for each instance.
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// The morph weights of a placement. Targets past the end of the list have weight 0.
    pub fn weights(&self, placement: &Placement) -> &[f64] {
        let of_node = |node: usize| {
            let animated = self
                .animated
                .get(&node)
                .and_then(|animated| animated.weights.as_ref());
            animated.or(self.source.nodes().ok()?[node].weights.as_ref())
        };
        let given = self.pose.weights.get(&placement.mesh());
        let weights = given
            .or_else(|| of_node(placement.node()?))
            .or(self.stage.weights.get(&placement.mesh()));
        weights.map_or(&[], Vec::as_slice)
    }

    /// For each joint of a skin that a placement names, the matrix from the mesh to the world: the
    /// joint's world matrix times its inverse bind matrix, by columns. Empty for any other skin.
    pub fn joint_matrices(&self, skin: usize) -> Vec<[f64; 16]> {
        self.joints(skin).map(tree::columns).collect()
    }

    /// What moves a placement's skinned vertices after its joints have, by columns: the transform
    /// of its instance, or else the identity.
    pub fn matrix_after_skin(&self, placement: &Placement) -> [f64; 16] {
        tree::columns(self.instance_matrix(placement).unwrap_or_default())
    }

    /// The world matrix of a node that is in the scene or is one of its joints, by columns.
    pub fn node_matrix(&self, node: usize) -> Option<[f64; 16]> {
        self.world(node).map(tree::columns)
    }

    /// The centre that CESIUM_RTC gives, else zero. It is never added to any matrix or position.
    pub fn origin(&self) -> Result<[f64; 3]> {
        let extensions = self.source.document.extensions.get(self.source.json());
        let extensions = extensions.map_err(|error| error.at("/extensions"))?;
        Ok(extensions
            .and_then(|extensions| extensions.rtc?.center)
            .unwrap_or_default())
    }

    /// The bytes that the scene took from its budget.
    pub(super) fn size(&self) -> u64 {
        self.stage.size
    }

    pub(super) fn skins(&self) -> impl Iterator<Item = usize> {
        self.stage.skins.keys().copied()
    }

    pub(super) fn joints(&self, skin: usize) -> impl Iterator<Item = DAffine3> {
        let skin = self.stage.skins.get(&skin).into_iter();
        skin.flat_map(|skin| skin.joints.iter().zip(&skin.inverse_bind_matrices))
            .map(|(&joint, bind)| {
                self.world(joint).unwrap_or_default() * tree::affine(bind.map(f64::from))
            })
    }

    /// The transform of a placement's instance alone, which still applies to a skinned mesh.
    pub(super) fn instance_matrix(&self, placement: &Placement) -> Option<DAffine3> {
        let instance = placement.instance()?;
        Some(
            self.stage
                .instances
                .get(&placement.node()?)?
                .matrix(&self.stage.streams, instance),
        )
    }

    fn world(&self, node: usize) -> Option<DAffine3> {
        Some(
            self.worlds
                .get((*self.stage.hierarchy.first_visit.get(node)?)?)?
                .0,
        )
    }

    fn require_valid(&self, pose: &Pose) -> Result<()> {
        if pose.time.is_nan() {
            return Err(Error::usage("the time is NaN"));
        }
        let meshes = &self.source.document.meshes;
        for (&index, weights) in &pose.weights {
            let mesh = meshes
                .get(index)
                .ok_or_else(|| Error::no_such("mesh", index, meshes.len()))?;
            let targets = mesh
                .primitives
                .iter()
                .map(|primitive| primitive.targets.len())
                .max()
                .unwrap_or(0);
            if weights.len() > targets {
                return Err(Error::no_such("morph target", weights.len() - 1, targets)
                    .at(format_args!("/meshes/{index}")));
            }
        }
        Ok(())
    }

    fn animate(&mut self) -> Result<()> {
        let (nodes, mut value) = (self.source.nodes()?, Vec::new());
        self.animated.clear();
        for channel in self.animation.iter().flat_map(Animation::channels) {
            let node = &nodes[channel.node()];
            let at_rest = || Animated {
                transform: Transform::of(node),
                weights: None,
                visible: node.is_visible(),
            };
            let animated = self.animated.entry(channel.node()).or_insert_with(at_rest);
            channel.sample(self.pose.time, &mut value);
            match channel.property() {
                Property::Weights => animated.weights = Some(value.clone()),
                Property::Visible => animated.visible = value[0] != 0.0,
                property => {
                    animated.transform = animated.transform.into_parts();
                    if let Transform::Parts {
                        translation,
                        rotation,
                        scale,
                    } = &mut animated.transform
                    {
                        match property {
                            Property::Translation => translation.copy_from_slice(&value),
                            Property::Rotation => rotation.copy_from_slice(&value),
                            _ => scale.copy_from_slice(&value),
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn compose(&mut self) -> Result<()> {
        let (nodes, visits) = (self.source.nodes()?, &self.stage.hierarchy.visits);
        if self.worlds.len() != visits.len() {
            self.worlds = memory::prepared(visits.len())?;
            self.worlds.resize(visits.len(), (DAffine3::IDENTITY, true));
        }
        for (number, visit) in visits.iter().enumerate() {
            let (local, visible) = match self.animated.get(&visit.node) {
                Some(animated) => (animated.transform.affine(), animated.visible),
                None => (
                    Transform::of(&nodes[visit.node]).affine(),
                    nodes[visit.node].is_visible(),
                ),
            };
            let parent = visit.parent.map(|parent| self.worlds[parent]);
            let now = parent.map_or((local, visible), |(world, shown)| {
                (world * local, shown && visible)
            });
            self.cast += u64::from(now.1 != self.worlds[number].1);
            self.worlds[number] = now;
        }
        Ok(())
    }

    fn place(&mut self) -> Result<()> {
        let Stage {
            hierarchy,
            actors,
            streams,
            most_placements,
            ..
        } = &self.stage;
        self.placements.clear();
        if self.placements.capacity() < *most_placements {
            self.placements = memory::prepared(*most_placements)?;
        }
        if hierarchy.is_library {
            self.placements
                .extend((0..*most_placements).map(|mesh| Placement::of(None, mesh, None)));
        }
        for &(visit, placement, instances) in actors {
            match (self.worlds[visit], instances) {
                ((_, false), _) => {}
                ((world, true), None) => self.placements.push(Placement { world, ..placement }),
                ((world, true), Some(instances)) => {
                    self.placements
                        .extend((0..instances.count).map(|n| Placement {
                            world: world * instances.matrix(streams, n),
                            instance: Some(n as u32),
                            ..placement
                        }))
                }
            }
        }
        Ok(())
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

impl Placement {
    fn of(node: Option<usize>, mesh: usize, skin: Option<usize>) -> Self {
        let (node, skin) = (node.map(|node| node as u32), skin.map(|skin| skin as u32));
        Self {
            world: DAffine3::IDENTITY,
            node,
            mesh: mesh as u32,
            skin,
            instance: None,
        }
    }
}

impl Stage {
    fn new(source: &Source<'_>, scene: Option<usize>) -> Result<Self> {
        let (meshes, mut plan) = (&source.document.meshes, Plan::new(source, source.budget())?);
        let mut hierarchy = Hierarchy::of(source, scene, &mut plan.budget)?;
        let (mut actors, mut instances, mut skins) = (Vec::new(), HashMap::new(), BTreeMap::new());
        let mut most_placements = if hierarchy.is_library {
            meshes.len()
        } else {
            0
        };

        for (number, visit) in hierarchy.visits[..hierarchy.in_scene].iter().enumerate() {
            let (Some(mesh), skin) = tree::content(source, visit.node)? else {
                continue;
            };
            let instanced = Instances::request(source, visit.node, &mut plan)?;
            let count = instanced.map_or(1, |instances| instances.count);
            let spent = plan.budget.spend(count as u64, size_of::<Placement>());
            spent.map_err(|error| error.at(format_args!("/nodes/{}", visit.node)))?;
            most_placements += count;
            instances.extend(instanced.map(|instanced| (visit.node, instanced)));
            if let Some(skin) = skin.filter(|skin| !skins.contains_key(skin)) {
                skins.insert(skin, tree::skin(source, skin, &mut plan.budget)?);
            }
            memory::push(
                &mut actors,
                (
                    number,
                    Placement::of(Some(visit.node), mesh, skin),
                    instanced,
                ),
            )?;
        }
        hierarchy.include(
            source.nodes()?,
            skins.values().flat_map(|skin| skin.joints.iter().copied()),
        )?;

        let (mut weights, mut is_placed) =
            (HashMap::new(), vec![hierarchy.is_library; meshes.len()]);
        for (_, placement, _) in &actors {
            is_placed[placement.mesh()] = true;
        }
        for (index, mesh) in meshes
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_placed[index])
        {
            let default = mesh.weights.get(source.json());
            let default =
                default.map_err(|error| error.at(format_args!("/meshes/{index}/weights")))?;
            weights.extend(default.map(|default| (index, default)));
        }
        Ok(Self {
            hierarchy,
            actors,
            instances,
            streams: plan.run()?,
            size: plan.budget.spent(),
            skins,
            weights,
            most_placements,
        })
    }
}
