//! Skeletons, bind poses and clips.

use glam::{DMat4, DQuat, Mat4, Vec3};
use gltf_geom::scene::{Flatten, Pose, WorldMesh};
use serde_json::json;

use super::{flatten, floats, integers};
use crate::fixture::{Model, refused};
use crate::posing::{animate, path, skinned};
use crate::scene::{QUARTER_TURN, assert_close};

/// A hip and a knee with five influences, a second skin over quantized positions, and two
/// instances of a rigid mesh that hang on the knee.
fn leg() -> Model {
    let hip =
        json!({"name": "hip", "children": [2], "translation": [1, 2, 3], "rotation": QUARTER_TURN});
    let knee = json!({"name": "knee", "children": [4], "translation": [0, 2, 0]});
    let mut model = skinned(
        &[hip, knee],
        &[(0, 0.1), (1, 0.2), (0, 0.3), (1, 0.0), (1, 0.4)],
    );
    let binds = [
        Mat4::from_rotation_x(0.3),
        Mat4::from_translation(Vec3::NEG_Y),
    ];
    let dequantize = Mat4::from_scale(Vec3::splat(0.25));
    model.json["skins"][0]["inverseBindMatrices"] =
        model.vectors(&binds.map(|it| it.to_cols_array())).into();
    let second = model.vectors(&[binds[1], binds[0]].map(|it| (it * dequantize).to_cols_array()));
    model.add(
        "skins",
        json!({"joints": [2, 1], "inverseBindMatrices": second}),
    );
    model.add("nodes", json!({"mesh": 0, "skin": 1}));

    let instances = json!({"TRANSLATION": model.vectors(&[[0.0_f32; 3], [5.0, 0.0, 0.0]])});
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": instances}});
    model.add(
        "nodes",
        json!({"name": "spur", "mesh": 0, "scale": [-2, 1, 1], "extensions": extensions}),
    );
    model.json["scenes"][0]["nodes"] = json!([0, 3, 1]);

    let turn = DQuat::from_rotation_y(1.2).as_quat().to_array();
    for node in [2, 4] {
        let keys = model.vectors(&[[0.0, 0.0, 0.0, 1.0], turn]);
        animate(
            &mut model,
            path(node, "rotation"),
            "LINEAR",
            &[0.0, 1.0],
            keys,
        );
    }
    model
}

/// Linear blend skinning of a mesh in its bind pose.
fn skin(mesh: &WorldMesh, matrices: &[[f64; 16]]) -> Vec<[f32; 3]> {
    let skeleton = mesh.skeleton.as_ref().unwrap();
    let joints = integers(&mesh.attributes, "joints").chunks(8);
    let influences = joints.zip(floats(&mesh.attributes, "weights").chunks(8));
    let vertex = |(&position, (joints, weights)): (&[f32; 3], (&[i64], &[f32]))| {
        let moved = joints.iter().zip(weights).map(|(&joint, &weight)| {
            let [matrix, bind] = [
                &matrices[joint as usize],
                &skeleton.joints[joint as usize].inverse_bind,
            ]
            .map(DMat4::from_cols_array);
            (matrix * bind)
                .transform_point3(Vec3::from(position).as_dvec3())
                .as_vec3()
                * weight
        });
        moved.sum::<Vec3>().into()
    };
    mesh.positions.iter().zip(influences).map(vertex).collect()
}

#[test]
fn skinning_the_bind_pose_by_a_clip_gives_the_flattened_pose_in_any_space() {
    let (asset, times) = (leg().asset(), [0.0, 0.4, 1.0]);
    for space in [Flatten::new(), Flatten::new().fit_unit_box(true).z_up(true)] {
        let bind = asset
            .flatten(&Pose::new(), &space.clone().rig(true).bind_pose(true))
            .unwrap();
        let skeleton = bind.skeleton.as_ref().unwrap();
        let clip = asset
            .posed(&Pose::new())
            .unwrap()
            .clip(skeleton, "Go", &times)
            .unwrap();

        for (time, matrices) in times.into_iter().zip(clip.chunks(skeleton.joints.len())) {
            let posed = asset
                .flatten(&Pose::new().animation("Go", time), &space)
                .unwrap();
            let to_bind_space = |position: &[f32; 3]| {
                [0, 1, 2].map(|n| {
                    ((posed.origin[n] + f64::from(position[n]) * posed.unit - bind.origin[n])
                        / bind.unit) as f32
                })
            };
            assert_close(
                &skin(&bind, matrices),
                &posed
                    .positions
                    .iter()
                    .map(to_bind_space)
                    .collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn skins_share_joints_which_have_names_parents_and_places_in_the_meshs_space() {
    let mesh = flatten(&leg(), Flatten::new().rig(true).fit_unit_box(true));
    let joints = &mesh.skeleton.as_ref().unwrap().joints;
    let tree: Vec<_> = joints
        .iter()
        .map(|it| (it.name.as_deref().unwrap(), it.node.unwrap(), it.parent))
        .collect();
    assert_eq!(
        tree,
        [
            ("hip", 1, None),
            ("knee", 2, Some(0)),
            ("spur", 4, Some(1)),
            ("spur", 4, Some(1))
        ]
    );

    let knee = DMat4::from_cols_array(&joints[1].matrix);
    let in_world = knee.w_axis.truncate() * mesh.unit + glam::DVec3::from(mesh.origin);
    assert_close(&[in_world.as_vec3().into()], &[[-1.0, 2.0, 3.0]]);
    assert!((knee.determinant() - 1.0).abs() < 1e-6);
}

#[test]
fn a_posed_mesh_has_the_same_rig_and_its_own_matrices() {
    let (asset, options) = (leg().asset(), Flatten::new().rig(true));
    let bind = asset
        .flatten(&Pose::new(), &options.clone().bind_pose(true))
        .unwrap();
    let posed = asset
        .flatten(&Pose::new().animation(0, 0.7), &options)
        .unwrap();
    let skeleton = posed.skeleton.as_ref().unwrap();
    assert_eq!(posed.attributes, bind.attributes);
    let matrices: Vec<_> = skeleton.joints.iter().map(|it| it.matrix).collect();
    assert_close(&skin(&bind, &matrices), &posed.positions);

    let mut other = skinned(&[json!({})], &[(0, 1.0)]);
    animate(&mut other, path(1, "scale"), "STEP", &[0.0, 1.0, 2.0], 0);
    refused(
        other
            .asset()
            .posed(&Pose::new())
            .unwrap()
            .clip(skeleton, 0, &[0.0]),
        "",
        "another model",
    );
}
