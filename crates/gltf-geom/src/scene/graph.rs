//! What is the same in every pose of one scene: its nodes, instances, skins and default weights.

use std::collections::{BTreeMap, HashMap};

use super::faults::is_malformed;
use super::hierarchy::Hierarchy;
use super::instances::Instances;
use super::placement::Placement;
use super::skin::{Joints, has_joints};
use super::tree;
use crate::decode::{Plan, Streams};
use crate::error::{Error, Result};
use crate::memory::{self, Budget, interrupt};
use crate::mesh::Primitive;
use crate::source::Source;

pub(super) struct SceneGraph {
    pub hierarchy: Hierarchy,
    pub mesh_nodes: Vec<MeshNode>,
    /// By node.
    pub instances: HashMap<usize, Instances>,
    /// The values of the instances.
    pub streams: Streams,
    /// By position in `/skins`.
    pub skins: BTreeMap<usize, Joints>,
    /// For each placed mesh that has morph targets.
    pub morphs: HashMap<usize, Morph>,
    /// The number of placements when no node is hidden.
    pub most_placements: usize,
    /// The bytes taken from the budget.
    pub size: u64,
}

/// A visit to a node that has a mesh.
#[derive(Clone, Copy)]
pub(super) struct MeshNode {
    pub visit: usize,
    /// Its matrix is not yet set.
    pub placement: Placement,
    pub instances: Option<Instances>,
}

/// The morph targets of a mesh.
pub(super) struct Morph {
    pub targets: usize,
    /// The mesh's own weights; NaN if there is a `fault` in them.
    pub weights: Vec<f64>,
    pub fault: Option<Error>,
}

impl SceneGraph {
    pub fn new(source: &Source<'_>, scene: Option<usize>) -> Result<Self> {
        let mut plan = Plan::new(source, source.budget())?;
        let mut hierarchy = Hierarchy::of(source, scene, &mut plan.budget)?;
        let (mut mesh_nodes, mut instances, mut skins) =
            (Vec::new(), HashMap::new(), BTreeMap::new());
        let mut is_placed = vec![hierarchy.is_library; source.document.meshes.len()];
        let mut most_placements = if hierarchy.is_library {
            is_placed.len()
        } else {
            0
        };

        for (number, visit) in hierarchy.visits[..hierarchy.in_scene].iter().enumerate() {
            interrupt::tick();
            let Some(mesh) = tree::mesh_of(source, visit.node)? else {
                continue;
            };
            let instanced = Instances::request(source, visit.node, &mut plan)?;
            let count = instanced.map_or(1, |instances| instances.count);
            let spent = plan.budget.spend(count as u64, size_of::<Placement>());
            spent.map_err(|error| error.at(format_args!("/nodes/{}", visit.node)))?;
            let skin = load_skin(source, visit.node, mesh, &mut skins, &mut plan.budget)?;

            (is_placed[mesh], most_placements) = (true, most_placements + count);
            instances.extend(instanced.map(|instanced| (visit.node, instanced)));
            let mut placement = Placement::new(Some(visit.node), mesh, skin);
            placement.visit = number as u32;
            memory::push(
                &mut mesh_nodes,
                MeshNode {
                    visit: number,
                    placement,
                    instances: instanced,
                },
            )?;
        }
        let joints = skins
            .values()
            .flat_map(|joints| joints.nodes.iter().flatten());
        hierarchy.include(source.nodes()?, joints.copied())?;

        let mut morphs = HashMap::new();
        for mesh in (0..is_placed.len()).filter(|&mesh| is_placed[mesh]) {
            morphs.extend(Morph::of(source, mesh, &mut plan.budget)?.map(|morph| (mesh, morph)));
        }

        let streams = plan.run()?;
        for MeshNode {
            visit, instances, ..
        } in &mesh_nodes
        {
            if let Some(instances) = instances {
                instances.require_finite(hierarchy.visits[*visit].node, &streams)?;
            }
        }
        Ok(Self {
            hierarchy,
            mesh_nodes,
            instances,
            streams,
            skins,
            morphs,
            most_placements,
            size: plan.budget.spent(),
        })
    }
}

/// Adds a node's skin to `skins`. A malformed one counts as absent if the mesh has no joints.
fn load_skin(
    source: &Source<'_>,
    node: usize,
    mesh: usize,
    skins: &mut BTreeMap<usize, Joints>,
    budget: &mut Budget<'_>,
) -> Result<Option<usize>> {
    let loaded = tree::skin_of(source, node).and_then(|skin| {
        if let Some(skin) = skin.filter(|skin| !skins.contains_key(skin)) {
            skins.insert(skin, Joints::load(source, skin, budget)?);
        }
        Ok(skin)
    });
    loaded.or_else(|error| {
        let mut primitives = Primitive::in_mesh(source, mesh);
        budget.spend(primitives.len() as u64, size_of::<usize>())?;
        let is_harmless = is_malformed(&error) && !primitives.any(|it| has_joints(&it));
        if is_harmless { Ok(None) } else { Err(error) }
    })
}

impl Morph {
    fn of(source: &Source<'_>, mesh: usize, budget: &mut Budget<'_>) -> Result<Option<Self>> {
        let targets = tree::target_count(source, mesh);
        if targets == 0 {
            return Ok(None);
        }
        let weights = source.document.meshes[mesh]
            .lenient()
            .weights
            .get(source.json());
        let (weights, fault) =
            match weights.map_err(|error| error.at(format_args!("/meshes/{mesh}/weights"))) {
                Err(error) if is_malformed(&error) => (vec![f64::NAN; targets], Some(error)),
                weights => (weights?.unwrap_or_default(), None),
            };
        budget.spend(weights.len() as u64, size_of::<f64>())?;
        Ok(Some(Self {
            targets,
            weights,
            fault,
        }))
    }
}
