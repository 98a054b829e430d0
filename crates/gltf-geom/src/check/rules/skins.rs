//! Skins (§3.7.3), and the nodes that use them.

use std::collections::{BTreeMap, HashMap};

use super::context::Content;
use super::formats::Formats;
use super::hierarchy::Tree;
use super::meshes::MeshNotes;
use super::nodes::has_transform;
use super::views::forbid_stride;
use super::{Collection, Context, Purpose, Skinned};
use crate::check::Code::*;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::Skin;

pub(super) fn check(cx: &mut Context<'_>, meshes: &[MeshNotes], tree: &Tree) {
    if cx.skins.is_empty() {
        return;
    }
    let mut roots = Vec::new();
    for (index, skin) in cx.skins.iter().enumerate() {
        roots.push(check_joints(cx, skin, tree, &At::Item("skins", index)));
        check_matrices(cx, index, skin);
    }
    let users = cx.nodes.iter().enumerate().filter_map(|(node, json)| {
        Some((
            node,
            json.skin.position().filter(|&skin| skin < roots.len())?,
        ))
    });
    let users: Vec<_> = users.collect();
    check_transforms(cx, &users, tree);
    check_scenes(cx, &users, &roots, tree);
    demand_influences(cx, &users, meshes);
}

/// Returns the root of the one tree that the joints are in.
fn check_joints(cx: &mut Context<'_>, skin: &Skin, tree: &Tree, at: &At<'_>) -> Option<usize> {
    let (joints_at, skeleton_at) = (at.key("joints"), at.key("skeleton"));
    let follow =
        |(position, &joint)| cx.follow(joint, Collection::Nodes, &joints_at.index(position));
    let joints: Vec<_> = skin.joints.iter().enumerate().filter_map(follow).collect();
    if let Some(skeleton) = cx.resolve(skin.skeleton, "nodes", cx.nodes.len(), &skeleton_at)
        && let Some(joint) = joints.iter().find(|&&joint| !tree.holds(skeleton, joint))
    {
        say!(
            cx.log,
            SKIN_SKELETON_INVALID,
            skeleton_at,
            "node {skeleton} must be above every joint, and is not above node {joint}"
        );
    }
    let first = *joints.first()?;
    if let Some(other) = joints
        .iter()
        .find(|&&joint| tree.roots[joint] != tree.roots[first])
    {
        say!(
            cx.log,
            SKIN_NO_COMMON_ROOT,
            joints_at,
            "nodes {first} and {other} are in separate trees; put the joints under one parent"
        );
        return None;
    }
    Some(tree.roots[first])
}

fn check_matrices(cx: &mut Context<'_>, index: usize, skin: &Skin) {
    let at = At::Item("skins", index);
    let at = at.key("inverseBindMatrices");
    let Some(accessor) = cx.use_accessor(skin.inverse_bind_matrices, Content::Matrices, &at) else {
        return;
    };
    forbid_stride(cx, accessor.view, SKIN_IBM_ACCESSOR_WITH_BYTESTRIDE, &at);
    if Formats::MATRICES.require(cx, &accessor, SKIN_IBM_INVALID_FORMAT, &at) {
        cx.demand(&accessor, Purpose::Matrices, (index, 0));
    }
    let joints = skin.joints.len() as u64;
    if let Some(count) = accessor.count.filter(|&count| count < joints) {
        say!(
            cx.log,
            INVALID_IBM_ACCESSOR_COUNT,
            at,
            "has {count} matrices for {joints} joints"
        );
    }
}

fn check_transforms(cx: &mut Context<'_>, users: &[(usize, usize)], tree: &Tree) {
    // For each node, the nearest of itself and its ancestors that has a transform.
    let mut movers = vec![None; cx.nodes.len()];
    for &node in &tree.order {
        let own = has_transform(&cx.nodes[node]).then_some(node);
        movers[node] = own.or_else(|| movers[tree.parents[node]?]);
    }
    for &(node, _) in users {
        let at = At::Item("nodes", node);
        if movers[node] == Some(node) {
            say!(
                cx.log,
                NODE_SKINNED_MESH_LOCAL_TRANSFORMS,
                at,
                "has a transform, but only its joints move a skinned mesh"
            );
        }
        let Some(parent) = tree.parents[node] else {
            continue;
        };
        if let Some(mover) = movers[parent] {
            say!(
                cx.log,
                NODE_SKINNED_MESH_PARENT_TRANSFORMS,
                at,
                "is below node {mover}, which has a transform, but only its joints move a skinned mesh"
            );
        }
        say!(
            cx.log,
            NODE_SKINNED_MESH_NON_ROOT,
            at,
            "is a child of node {parent}, which a skinned mesh does not follow"
        );
    }
}

fn check_scenes(
    cx: &mut Context<'_>,
    users: &[(usize, usize)],
    roots: &[Option<usize>],
    tree: &Tree,
) {
    let mut lacking = HashMap::new();
    for &(node, skin) in users {
        let Some(root) = roots[skin] else { continue };
        let scene = lacking.entry((tree.roots[node], root)).or_insert_with(|| {
            let mut scenes = tree.scenes[tree.roots[node]].iter();
            scenes.find(|scene| tree.scenes[root].binary_search(scene).is_err())
        });
        if let Some(scene) = scene {
            say!(
                cx.log,
                NODE_SKIN_NO_SCENE,
                At::Item("nodes", node),
                "is in scene {scene}, but the joints of skin {skin} are not; add their root, node {root}"
            );
        }
    }
}

/// A mesh's joints must exist in the smallest of the skins that it is given.
fn demand_influences(cx: &mut Context<'_>, users: &[(usize, usize)], meshes: &[MeshNotes]) {
    let mut smallest = BTreeMap::new();
    for &(node, skin) in users {
        let (mesh, joints) = (cx.nodes[node].mesh.position(), cx.skins[skin].joints.len());
        if let Some(mesh) = mesh
            .filter(|&mesh| joints > 0 && meshes.get(mesh).is_some_and(|notes| notes.has_joints))
        {
            let least = smallest.entry(mesh).or_insert((joints, skin));
            *least = (joints, skin).min(*least);
        }
    }
    let skinned = smallest
        .into_iter()
        .map(|(mesh, (joints, skin))| Skinned { mesh, skin, joints });
    cx.survey.skinned = skinned.collect();
}
