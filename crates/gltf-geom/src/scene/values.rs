//! The value of each property in one pose: the animation's, else the file's own.

use std::collections::HashMap;

use super::animation::{MaterialProperty, Property, Target, Tracks};
use super::graph::SceneGraph;
use super::transform::Transform;
use crate::document::{Item, Node};
use crate::error::Result;
use crate::memory::Budget;
use crate::source::Source;

/// Stands for a list of weights that cannot be read.
static UNKNOWN_WEIGHTS: [f64; 1] = [f64::NAN];

/// A node has the greatest of its own and its ancestors'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Shown,
    /// It depends on something malformed.
    Unknown,
    Hidden,
}

/// Holds what the animation sets, by position in the file's arrays.
#[derive(Default)]
pub(super) struct PosedValues {
    nodes: HashMap<usize, (Transform, Visibility)>,
    node_weights: HashMap<usize, Vec<f64>>,
    mesh_weights: HashMap<usize, Vec<f64>>,
    materials: HashMap<(usize, MaterialProperty), Vec<f64>>,
}

impl PosedValues {
    /// A node's own transform and visibility.
    #[inline]
    pub fn node(&self, nodes: &[Item<Node>], node: usize) -> (Transform, Visibility) {
        self.nodes
            .get(&node)
            .copied()
            .unwrap_or_else(|| at_rest(&nodes[node]))
    }

    /// The weights of a mesh on a node: the node's if it has any, else the mesh's.
    pub fn weights<'v>(
        &'v self,
        source: &'v Source<'_>,
        graph: &'v SceneGraph,
        node: Option<usize>,
        mesh: usize,
    ) -> &'v [f64] {
        let Some(morph) = graph.morphs.get(&mesh) else {
            return &[];
        };
        let of_node = |node| match self.node_weights.get(&node) {
            Some(animated) => Some(&animated[..]),
            None => match source.nodes().ok()?[node].needing(&["weights"]) {
                Ok(json) => json.weights.as_deref(),
                Err(_) => Some(&UNKNOWN_WEIGHTS[..]),
            },
        };
        let of_mesh = || {
            self.mesh_weights
                .get(&mesh)
                .unwrap_or(&morph.weights)
                .as_slice()
        };
        node.and_then(of_node).unwrap_or_else(of_mesh)
    }

    pub fn material(&self, material: usize, property: MaterialProperty) -> Option<&[f64]> {
        self.materials.get(&(material, property)).map(Vec::as_slice)
    }

    /// Samples every track at `time`.
    pub fn update(
        &mut self,
        source: &Source<'_>,
        graph: &SceneGraph,
        tracks: Option<&Tracks>,
        time: f64,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        self.nodes.clear();
        self.node_weights.clear();
        self.mesh_weights.clear();
        self.materials.clear();
        let Some(tracks) = tracks else { return Ok(()) };

        let (nodes, mut single_weights) = (source.nodes()?, Vec::new());
        tracks.sample(time, |target, value| match target {
            Target::Material(material, property) => {
                _ = self.materials.insert((material, property), value.into())
            }
            Target::Mesh(mesh, Property::Weight(target)) => {
                single_weights.push((None, mesh, target, value[0]))
            }
            Target::Mesh(mesh, _) => _ = self.mesh_weights.insert(mesh, value.into()),
            Target::Node(node, Property::Weight(target)) => {
                let mesh = nodes[node].lenient().mesh.position();
                single_weights.extend(mesh.map(|mesh| (Some(node), mesh, target, value[0])));
            }
            Target::Node(node, Property::Weights) => {
                _ = self.node_weights.insert(node, value.into())
            }
            Target::Node(node, property) => {
                let (transform, visibility) = self
                    .nodes
                    .entry(node)
                    .or_insert_with(|| at_rest(&nodes[node]));
                match property {
                    Property::Visible if value[0].is_nan() => *visibility = Visibility::Unknown,
                    Property::Visible => *visibility = Visibility::of(value[0] != 0.0),
                    part => transform.set(part, value),
                }
            }
        });

        // A single weight changes a list that may come from the mesh, so meshes go first.
        single_weights.sort_by_key(|&(node, ..)| node.is_some());
        for (node, mesh, target, weight) in single_weights {
            let Some(morph) = graph
                .morphs
                .get(&mesh)
                .filter(|morph| target < morph.targets)
            else {
                continue;
            };
            let (lists, owner) = self.weights_of(node, mesh);
            if lists
                .get(&owner)
                .is_none_or(|list| list.len() < morph.targets)
            {
                budget.spend(morph.targets as u64, size_of::<f64>())?;
                let given = self.weights(source, graph, node, mesh);
                let rest = if given.first().is_some_and(|first| first.is_nan()) {
                    f64::NAN
                } else {
                    0.0
                };
                let list = given.iter().copied().chain(std::iter::repeat(rest));
                let list = list.take(morph.targets).collect();
                self.weights_of(node, mesh).0.insert(owner, list);
            }
            self.weights_of(node, mesh)
                .0
                .entry(owner)
                .and_modify(|list| list[target] = weight);
        }
        Ok(())
    }

    /// Where the animated weights of a node, or else of a mesh, are kept.
    fn weights_of(
        &mut self,
        node: Option<usize>,
        mesh: usize,
    ) -> (&mut HashMap<usize, Vec<f64>>, usize) {
        match node {
            Some(node) => (&mut self.node_weights, node),
            None => (&mut self.mesh_weights, mesh),
        }
    }
}

impl Visibility {
    fn of(is_visible: bool) -> Self {
        if is_visible {
            Self::Shown
        } else {
            Self::Hidden
        }
    }
}

#[inline]
fn at_rest(node: &Item<Node>) -> (Transform, Visibility) {
    let json = node.needing(&["extensions"]);
    let visibility = json.map_or(Visibility::Unknown, |json| {
        Visibility::of(json.is_visible())
    });
    (Transform::of(node), visibility)
}
