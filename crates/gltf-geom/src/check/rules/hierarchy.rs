//! The node hierarchy and the scenes (§3.5), in time that is linear whatever their shape.

use std::ops::Range;

use super::{Collection, Context};
use crate::check::log::say;
use crate::check::pointer::At;

/// The nodes as a forest. Of several parents the last counts, and each loop is cut once.
pub(super) struct Tree {
    pub parents: Vec<Option<usize>>,
    /// Every node, after its parent.
    pub order: Vec<usize>,
    pub roots: Vec<usize>,
    /// For each node, the scenes that list it, in order.
    pub scenes: Vec<Vec<usize>>,
    /// For each node, the numbers that a depth-first walk gives to it and its descendants.
    spans: Vec<Range<usize>>,
}

impl Tree {
    /// Whether `node` is `ancestor` or lies below it.
    pub fn holds(&self, ancestor: usize, node: usize) -> bool {
        self.spans[ancestor].contains(&self.spans[node].start)
    }
}

pub(super) fn check(cx: &mut Context<'_>) -> Tree {
    let mut parents = check_parents(cx);
    let scenes = check_scenes(cx, &parents);
    let order = cut_loops(cx, &mut parents);

    let mut sizes = vec![1; parents.len()];
    for &node in order.iter().rev() {
        if let Some(parent) = parents[node] {
            sizes[parent] += sizes[node];
        }
    }
    // Each node takes the next numbers of its parent's span, which grows to its size that way.
    let (mut roots, mut spans, mut forest) = (vec![0; parents.len()], vec![0..0; parents.len()], 0);
    for &node in &order {
        let next = parents[node].map_or(&mut forest, |parent| &mut spans[parent].end);
        let start = std::mem::replace(next, *next + sizes[node]);
        spans[node] = start..start + 1;
        roots[node] = parents[node].map_or(node, |parent| roots[parent]);
    }
    Tree {
        parents,
        order,
        roots,
        scenes,
        spans,
    }
}

fn check_parents(cx: &mut Context<'_>) -> Vec<Option<usize>> {
    let mut parents = vec![None; cx.nodes.len()];
    for (parent, json) in cx.nodes.iter().enumerate() {
        let node_at = At::Item("nodes", parent);
        let list_at = node_at.key("children");
        for (position, &child) in json.children.iter().enumerate() {
            let at = list_at.index(position);
            if let Some(child) = cx.follow(child, Collection::Nodes, &at)
                && let Some(other) = parents[child].replace(parent)
            {
                say!(
                    cx.log,
                    NODE_PARENT_OVERRIDE,
                    at,
                    "node {child} is already a child of node {other}; to place a mesh twice, give it two nodes"
                );
            }
        }
    }
    parents
}

fn check_scenes(cx: &mut Context<'_>, parents: &[Option<usize>]) -> Vec<Vec<usize>> {
    cx.resolve(
        cx.document.scene,
        "scenes",
        cx.scenes.len(),
        &At::Root.key("scene"),
    );
    let mut scenes = vec![Vec::new(); parents.len()];
    for (scene, json) in cx.scenes.iter().enumerate() {
        let scene_at = At::Item("scenes", scene);
        let list_at = scene_at.key("nodes");
        for (position, &node) in json.nodes.iter().enumerate() {
            let at = list_at.index(position);
            let Some(node) = cx.follow(node, Collection::Nodes, &at) else {
                continue;
            };
            if let Some(parent) = parents[node] {
                say!(
                    cx.log,
                    SCENE_NON_ROOT_NODE,
                    at,
                    "node {node} is a child of node {parent}, but a scene lists only roots"
                );
            }
            // Only skins ask which scenes a node is in.
            if !cx.skins.is_empty() {
                scenes[node].push(scene);
            }
        }
    }
    scenes
}

/// Reports and cuts each loop, and returns the nodes with every parent before its children.
fn cut_loops(cx: &mut Context<'_>, parents: &mut [Option<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (
        Vec::with_capacity(parents.len()),
        vec![false; parents.len()],
    );
    for start in 0..parents.len() {
        let (done, mut next) = (order.len(), Some(start));
        while let Some(node) = next.filter(|&node| !is_seen[node]) {
            is_seen[node] = true;
            order.push(node);
            next = parents[node];
        }
        // A climb that stops at a node of its own has gone round a loop.
        let climb = &mut order[done..];
        if let Some(entry) = climb.iter().position(|&node| Some(node) == next) {
            let length = climb.len() - entry;
            for &node in &climb[entry..] {
                say!(
                    cx.log,
                    NODE_LOOP,
                    At::Item("nodes", node),
                    "is its own descendant, in a loop of length {length}"
                );
            }
            parents[climb[climb.len() - 1]] = None;
        }
        climb.reverse();
    }
    order
}
