//! Each node by itself: its transform (§3.5.3) and what it holds.

use glam::{DMat4, DVec4, Mat4};

use super::meshes::MeshNotes;
use super::{Collection, Context, QUATERNION_TOLERANCE, instancing};
use crate::check::log::{Log, say};
use crate::check::pointer::At;
use crate::document::Node;

pub(super) fn check(cx: &mut Context<'_>, meshes: &[MeshNotes]) {
    // For each mesh that is placed, whether every node brings weights of its own.
    let mut is_overridden = vec![None; meshes.len()];
    for (index, node) in cx.nodes.iter().enumerate() {
        let at = At::Item("nodes", index);
        check_transform(cx.log, node, &at);
        cx.follow(node.camera, Collection::Cameras, &at.key("camera"));
        let skin = cx.follow(node.skin, Collection::Skins, &at.key("skin"));
        if let Some(mesh) = cx.follow(node.mesh, Collection::Meshes, &at.key("mesh")) {
            *is_overridden[mesh].get_or_insert(true) &= node.weights.is_some();
            if !cx.meshes[mesh].primitives.is_empty() {
                check_mesh(cx.log, node, (mesh, &meshes[mesh]), skin, &at);
            }
        }
        for (property, is_present) in [
            ("skin", node.skin.is_present()),
            ("weights", node.weights.is_some()),
        ] {
            if is_present && !node.mesh.is_present() {
                say!(
                    cx.log,
                    UNSATISFIED_DEPENDENCY,
                    at.key(property),
                    "needs a `mesh` to apply to"
                );
            }
        }
        instancing::check(cx, index, node);
    }
    for (index, mesh) in cx.meshes.iter().enumerate() {
        if mesh.weights.is_present() && is_overridden[index] == Some(true) {
            say!(
                cx.log,
                UNUSED_MESH_WEIGHTS,
                At::Item("meshes", index).key("weights"),
                "never apply, since every node of this mesh has its own"
            );
        }
    }
}

pub(super) fn check_empty(cx: &mut Context<'_>) {
    let mut is_joint = vec![false; cx.nodes.len()];
    for joint in cx.skins.iter().flat_map(|skin| &skin.joints) {
        if let Some(is_joint) = joint.position().and_then(|node| is_joint.get_mut(node)) {
            *is_joint = true;
        }
    }
    for (index, node) in cx.nodes.iter().enumerate() {
        let has_content = node.mesh.is_present()
            || node.camera.is_present()
            || node.extensions.is_some()
            || node.extras.is_present();
        if !has_content && node.children.is_empty() && !is_joint[index] {
            say!(
                cx.log,
                NODE_EMPTY,
                At::Item("nodes", index),
                "has no mesh, camera or children, and is not a joint"
            );
        }
    }
}

pub(super) fn has_transform(node: &Node) -> bool {
    node.matrix
        .as_deref()
        .is_some_and(|matrix| *matrix != DMat4::IDENTITY.to_cols_array())
        || node
            .translation
            .is_some_and(|translation| translation != [0.0; 3])
        || node
            .rotation
            .is_some_and(|rotation| rotation != [0.0, 0.0, 0.0, 1.0])
        || node.scale.is_some_and(|scale| scale != [1.0; 3])
}

fn check_transform(log: &mut Log, node: &Node, at: &At<'_>) {
    if let Some(length) = node.rotation.map(|rotation| DVec4::from(rotation).length())
        && (length - 1.0).abs() > QUATERNION_TOLERANCE.into()
    {
        say!(
            log,
            ROTATION_NON_UNIT,
            at.key("rotation"),
            "has length {:?}; it must be a unit quaternion, as x, y, z, w",
            length as f32
        );
    }
    let Some(matrix) = node.matrix.as_deref().map(DMat4::from_cols_array) else {
        return;
    };
    let at = at.key("matrix");
    if node.translation.is_some() || node.rotation.is_some() || node.scale.is_some() {
        say!(
            log,
            NODE_MATRIX_TRS,
            at,
            "stands beside a translation, rotation or scale, and engines differ on which wins"
        );
    }
    if matrix.as_mat4() == Mat4::IDENTITY {
        say!(
            log,
            NODE_MATRIX_DEFAULT,
            at,
            "is the identity, and can be left out"
        );
    } else if let Some(fault) = decomposition_fault(matrix) {
        say!(
            log,
            NODE_MATRIX_NON_TRS,
            at,
            "cannot be split into a translation, rotation and scale: {fault}"
        );
    }
}

fn decomposition_fault(matrix: DMat4) -> Option<String> {
    if matrix.row(3) != DVec4::W {
        let row = matrix.row(3).to_array();
        return Some(format!(
            "its last row is {row:?}, not [0, 0, 0, 1]; it may have been written row by row"
        ));
    }
    if matrix.determinant() == 0.0 {
        return Some("its determinant is 0; to flatten or hide a node, use `scale`".to_owned());
    }
    let [x, y, z] = [0, 1, 2].map(|column| matrix.col(column).truncate());
    let cosines = [(x, y), (y, z), (z, x)].map(|(a, b)| a.normalize().dot(b.normalize()).abs());
    let cosine = cosines.into_iter().fold(0.0, f64::max);
    // Exporters round to a number of decimals, which bends short axes the most.
    let shortest = x.length().min(y.length()).min(z.length());
    (cosine > (1e-4 / shortest).clamp(1e-4, 1e-2)).then(|| {
        let degrees = cosine.min(1.0).acos().to_degrees();
        format!("two of its axes meet at {degrees:.3} degrees; a parent's uneven scale was probably baked in")
    })
}

fn check_mesh(
    log: &mut Log,
    node: &Node,
    (mesh, notes): (usize, &MeshNotes),
    skin: Option<usize>,
    at: &At<'_>,
) {
    let weights = node.weights.as_ref().map_or(0, Vec::len);
    if weights > 0 && weights != notes.targets {
        say!(
            log,
            NODE_WEIGHTS_INVALID,
            at.key("weights"),
            "has {weights} weights, but mesh {mesh} has {} morph targets",
            notes.targets
        );
    }
    match (skin, notes.has_joints) {
        (Some(skin), false) => say!(
            log,
            NODE_SKIN_WITH_NON_SKINNED_MESH,
            at,
            "has skin {skin}, but mesh {mesh} has no JOINTS_0 and WEIGHTS_0"
        ),
        (None, true) => say!(
            log,
            NODE_SKINNED_MESH_WITHOUT_SKIN,
            at,
            "has no skin, so the joints and weights of mesh {mesh} are ignored"
        ),
        _ => {}
    }
}
