//! Skins: their joints and inverse bind matrices, and whether a fault in those moves a vertex.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use super::tree;
use crate::accessor::Accessor;
use crate::element::ElementType;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Budget};
use crate::mesh::Primitive;
use crate::source::Source;

/// What a joint costs: its node, its inverse bind matrix, and its matrices in a pose.
const JOINT_SIZE: usize = 240;

const BIND_MATRICES: &str = "inverseBindMatrices";

/// A skin as it is written. Some of its joints may lack a node or a matrix.
pub(super) struct Joints {
    /// The position in `/skins`.
    index: usize,
    pub nodes: Vec<Option<usize>>,
    /// For the first joints, and in a sound file for all.
    pub inverse_binds: Vec<[f32; 16]>,
}

impl Joints {
    pub fn load(source: &Source<'_>, index: usize, budget: &mut Budget<'_>) -> Result<Self> {
        Self::read(source, index, budget).map_err(|error| error.at(format_args!("/skins/{index}")))
    }

    fn read(source: &Source<'_>, index: usize, budget: &mut Budget<'_>) -> Result<Self> {
        let json = source.skins()?[index].needing(&["joints", BIND_MATRICES])?;
        budget.spend(json.joints.len() as u64, JOINT_SIZE)?;
        let (count, mut nodes) = (
            source.nodes()?.len(),
            memory::with_capacity(json.joints.len())?,
        );
        nodes.extend(
            json.joints
                .iter()
                .map(|node| node.position().filter(|&node| node < count)),
        );
        let mut inverse_binds = memory::with_capacity(nodes.len())?;
        inverse_binds.resize(nodes.len(), glam::Mat4::IDENTITY.to_cols_array());

        let accessors = source.document.accessors.len();
        let accessor =
            json.inverse_bind_matrices
                .optional_reference(BIND_MATRICES, "accessors", accessors)?;
        if let Some(accessor) = accessor {
            let layout = Accessor::by_index(source, accessor)?
                .layout
                .require(&[ElementType::Mat4]);
            let layout = layout.map_err(|error| error.inside(BIND_MATRICES))?;
            inverse_binds.truncate(layout.count());
            // Any number of skins may share one accessor, and each passes over its sparse part.
            let accessor = Accessor { source, layout }.slice(0..inverse_binds.len())?;
            accessor.layout.spend(budget, size_of::<[f32; 16]>())?;
            accessor.floats().read_into(&mut inverse_binds)?;
        }
        Ok(Self {
            index,
            nodes,
            inverse_binds,
        })
    }

    /// Fails unless the skin gives this joint a node and a finite inverse bind matrix.
    pub fn require_joint(&self, source: &Source<'_>, joint: usize) -> Result<()> {
        let node = source.skins()?[self.index].lenient().joints[joint];
        let error = match (
            node.reference("nodes", source.nodes()?.len()),
            self.inverse_binds.get(joint),
        ) {
            (Err(error), _) => error.inside(joint).inside("joints"),
            (_, None) => {
                let (count, expected) = (self.inverse_binds.len(), self.nodes.len());
                let kind = ErrorKind::UnequalCounts {
                    count,
                    other: "joints".into(),
                    expected,
                };
                Error::from(kind).inside(BIND_MATRICES)
            }
            (_, Some(matrix)) if matrix.iter().all(|value| value.is_finite()) => return Ok(()),
            _ => Error::invalid(
                format_args!("NaN or infinite for joint {joint}"),
                "finite numbers",
            )
            .inside(BIND_MATRICES),
        };
        Err(error.at(format_args!("/skins/{}", self.index)))
    }
}

/// The joints that move each mesh's vertices. They are read only when a joint is broken.
#[derive(Default)]
pub(super) struct WeightedJoints(HashMap<usize, BTreeSet<usize>>);

impl WeightedJoints {
    /// The first of `joints` that has weight in `mesh`.
    pub fn first_of(
        &mut self,
        source: &Source<'_>,
        mesh: usize,
        joints: &[usize],
        budget: &mut Budget<'_>,
    ) -> Result<Option<usize>> {
        if joints.is_empty() {
            return Ok(None);
        }
        budget.spend(joints.len() as u64, size_of::<usize>())?;
        let weighted = match self.0.entry(mesh) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(weighted_joints(source, mesh, budget)?),
        };
        Ok(joints
            .iter()
            .copied()
            .find(|joint| weighted.contains(joint)))
    }
}

fn weighted_joints(
    source: &Source<'_>,
    mesh: usize,
    budget: &mut Budget<'_>,
) -> Result<BTreeSet<usize>> {
    let mut weighted = BTreeSet::new();
    for primitive in Primitive::in_mesh(source, mesh).filter(has_joints) {
        let (vertices, mut sets) = (primitive.vertex_count()?, Vec::new());
        loop {
            budget.spend(vertices as u64, size_of::<([u16; 4], [f32; 4])>())?;
            let set = primitive
                .joints(sets.len())?
                .zip(primitive.weights(sets.len())?);
            let Some(set) = set else { break };
            sets.push(set);
        }
        for vertex in 0..vertices {
            let influences = sets
                .iter()
                .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]));
            let mut joints = influences.clone().filter(|&(_, weight)| weight != 0.0);
            // A vertex without any weight follows its first joint.
            let first = joints.next().or({ influences }.next());
            weighted.extend(
                first
                    .into_iter()
                    .chain(joints)
                    .map(|(joint, _)| usize::from(joint)),
            );
        }
    }
    Ok(weighted)
}

/// Whether a skin would move a primitive, in place of its node's transform.
pub(super) fn has_joints(primitive: &Primitive<'_>) -> bool {
    primitive
        .attribute_names()
        .any(|name| matches!(name, "JOINTS_0" | "WEIGHTS_0"))
}

/// A matrix for each of a skin's joints. Only a joint that has no weight may lack its own.
pub(super) fn inverse_bind_matrices(source: &Source<'_>, skin: usize) -> Result<Vec<[f32; 16]>> {
    let (mut budget, mut weighted) = (source.budget(), WeightedJoints::default());
    let joints = Joints::load(source, skin, &mut budget)?;
    let unbound: Vec<_> = (joints.inverse_binds.len()..joints.nodes.len()).collect();
    if !unbound.is_empty() {
        budget.spend(source.nodes()?.len() as u64, size_of::<usize>())?;
        let users = source.nodes()?.iter().enumerate();
        for (node, _) in users.filter(|(_, node)| node.lenient().skin.position() == Some(skin)) {
            if let Some(mesh) = tree::mesh_of(source, node)?
                && let Some(joint) = weighted.first_of(source, mesh, &unbound, &mut budget)?
            {
                joints.require_joint(source, joint)?;
            }
        }
    }
    let mut matrices = joints.inverse_binds;
    matrices.resize(joints.nodes.len(), glam::Mat4::IDENTITY.to_cols_array());
    Ok(matrices)
}
