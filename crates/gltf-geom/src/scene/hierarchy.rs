//! Lists a scene's nodes, parents first, without recursion.

use super::tree;
use crate::document::{Item, Node, parents};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Budget};
use crate::source::Source;

/// What a visit costs, with its world matrix and its share of a placement.
const VISIT_SIZE: usize = 256;

/// One path to a node. A node that has several parents is visited once for each path.
#[derive(Debug, Clone, Copy)]
pub(super) struct Visit {
    pub node: usize,
    /// The position of the parent's visit, which comes earlier.
    pub parent: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Hierarchy {
    /// The scene in depth-first order, then any joints outside it with their ancestors.
    pub visits: Vec<Visit>,
    /// How many of the visits are in the scene.
    pub in_scene: usize,
    /// For each node, its first visit.
    pub first_visit: Vec<Option<usize>>,
    /// Whether the file is only a library of meshes, each of which is placed once.
    pub is_library: bool,
}

impl Hierarchy {
    pub fn of(source: &Source<'_>, scene: Option<usize>, budget: &mut Budget<'_>) -> Result<Self> {
        let nodes = source.nodes()?;
        let listed = listed_roots(source, scene)?;
        let is_library =
            listed.is_none() && nodes.iter().all(|node| !node.lenient().mesh.is_present());
        let mut graph = Graph {
            nodes,
            is_root: memory::zeroed(nodes.len())?,
            paths: memory::zeroed(nodes.len())?,
        };
        let roots = match listed {
            Some(roots) => roots,
            None => {
                // A cycle has no root to be found from.
                (0..nodes.len()).try_for_each(|node| graph.count_paths(node).map(drop))?;
                let parents = parents(nodes)?;
                (0..nodes.len())
                    .filter(|&node| parents[node].is_none())
                    .collect()
            }
        };
        roots.iter().for_each(|&root| graph.is_root[root] = 1);

        let mut count = 0;
        for &root in &roots {
            let paths = graph.count_paths(root)?;
            budget
                .spend(paths, VISIT_SIZE)
                .map_err(|error| error.at(format_args!("/nodes/{root}")))?;
            count += paths as usize;
        }

        let (mut visits, mut first_visit) = (
            memory::prepared(count)?,
            memory::with_capacity(nodes.len())?,
        );
        first_visit.resize(nodes.len(), None);
        let mut stack: Vec<_> = roots
            .iter()
            .rev()
            .map(|&node| Visit { node, parent: None })
            .collect();
        while let Some(visit) = stack.pop() {
            let parent = Some(visits.len());
            first_visit[visit.node].get_or_insert(visits.len());
            visits.push(visit);
            stack.extend(
                graph
                    .children(visit.node)
                    .rev()
                    .map(|node| Visit { node, parent }),
            );
        }
        Ok(Self {
            in_scene: visits.len(),
            visits,
            first_visit,
            is_library,
        })
    }

    /// Adds visits for those of `joints` that are outside the scene. They are not drawn, but move.
    pub fn include(
        &mut self,
        nodes: &[Item<Node>],
        joints: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let mut outside = joints
            .filter(|&joint| self.first_visit[joint].is_none())
            .peekable();
        if outside.peek().is_none() {
            return Ok(());
        }
        let (outside, parents): (Vec<_>, _) = (outside.collect(), parents(nodes)?);
        for joint in outside {
            let ancestors = std::iter::successors(Some(joint), |&node| parents[node]);
            let unvisited = ancestors.take_while(|&node| self.first_visit[node].is_none());
            let chain: Vec<_> = unvisited.take(nodes.len() + 1).collect();
            if chain.len() > nodes.len() {
                return Err(cycle(chain[nodes.len()]));
            }
            for &node in chain.iter().rev() {
                let parent = parents[node].and_then(|parent| self.first_visit[parent]);
                self.first_visit[node] = Some(self.visits.len());
                memory::push(&mut self.visits, Visit { node, parent })?;
            }
        }
        Ok(())
    }
}

/// The roots of the chosen scene, else of the default one; `None` if the file has no scenes.
fn listed_roots(source: &Source<'_>, chosen: Option<usize>) -> Result<Option<Vec<usize>>> {
    let count = source.scenes()?.len();
    let index = match chosen {
        Some(index) if index >= count => return Err(Error::no_such("scene", index, count)),
        None => tree::default_scene(source)?,
        chosen => chosen,
    };
    index.map(|index| tree::roots(source, index)).transpose()
}

fn cycle(node: usize) -> Error {
    Error::from(ErrorKind::Cycle).at(format_args!("/nodes/{node}"))
}

struct Graph<'n> {
    nodes: &'n [Item<Node>],
    is_root: Vec<u8>,
    /// For each node, the paths from it: 0 until it is met, and [`OPEN`] until they are counted.
    paths: Vec<u64>,
}

const OPEN: u64 = u64::MAX;

impl Graph<'_> {
    /// The children of a node whose paths have been counted. A root that another node lists as
    /// a child stays a root.
    fn children(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        let children = self.nodes[node]
            .lenient()
            .children
            .iter()
            .filter_map(|child| child.position());
        children.filter(|&child| self.is_root[child] == 0)
    }

    /// Counts the steps that a walk from `start` would make, in time linear in the graph, and
    /// refuses cycles and dangling children on the way. Shared children multiply paths without
    /// any cycle, so they have to be counted before they are walked.
    fn count_paths(&mut self, start: usize) -> Result<u64> {
        let mut stack = if self.paths[start] == 0 {
            vec![(start, 0)]
        } else {
            Vec::new()
        };
        while let Some((node, position)) = stack.pop() {
            self.paths[node] = OPEN;
            let children = &self.nodes[node].needing(&["children"])?.children;
            let Some(child) = children.get(position) else {
                // Every visit has to pass over the children that are roots, so those count too.
                let skipped = children.len() - self.children(node).count();
                let paths = self
                    .children(node)
                    .map(|child| self.paths[child])
                    .fold(1 + skipped as u64, u64::saturating_add);
                self.paths[node] = paths.min(OPEN - 1);
                continue;
            };
            let child = child.reference("nodes", self.nodes.len());
            let child = child
                .map_err(|error| error.at(format_args!("/nodes/{node}/children/{position}")))?;
            stack.push((node, position + 1));
            match self.paths[child] {
                0 => stack.push((child, 0)),
                OPEN => return Err(cycle(child)),
                _ => {}
            }
        }
        Ok(self.paths[start])
    }
}
