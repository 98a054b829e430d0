//! Morph targets, skins and animation.

use gltf_geom::scene::{Flatten, Interpolation, Pose, Property, Want, WorldMesh};
use serde_json::{Value, json};

use crate::fixture::{Model, TRIANGLE, refused};
use crate::flatten::{everything, shaded};
use crate::scene::{QUARTER_TURN, assert_close, flat, placed};

fn posed(model: &Model, pose: Pose) -> WorldMesh {
    model
        .asset()
        .flatten(&pose, &everything(Want::IfPresent))
        .unwrap()
}

pub fn at(model: &Model, time: f64) -> WorldMesh {
    posed(model, Pose::new().animation(0, time))
}

/// Adds a channel to animation 0.
pub fn animate(
    model: &mut Model,
    target: Value,
    interpolation: &str,
    times: &[f32],
    output: usize,
) {
    if model.json["animations"].is_null() {
        model.add(
            "animations",
            json!({"name": "Go", "channels": [], "samplers": []}),
        );
    }
    let sampler =
        json!({"input": model.scalars(times), "output": output, "interpolation": interpolation});
    let samplers = model.json["animations"][0]["samplers"]
        .as_array_mut()
        .unwrap();
    samplers.push(sampler);
    let channel = json!({"sampler": samplers.len() - 1, "target": target});
    model.json["animations"][0]["channels"]
        .as_array_mut()
        .unwrap()
        .push(channel);
}

pub fn path(node: usize, path: &str) -> Value {
    json!({"node": node, "path": path})
}

pub fn pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

/// The triangle with two targets, which move it by 1 along x and along z.
pub fn morphed() -> Model {
    let mut model = placed(json!([{"mesh": 0}]));
    let targets = [[1.0_f32, 0.0, 0.0], [0.0, 0.0, 1.0]]
        .map(|offset| json!({"POSITION": model.vectors(&[offset; 3])}));
    model.with("/meshes/0/primitives/0/targets", json!(targets))
}

#[test]
fn morph_weights_are_the_callers_else_the_animations_else_the_nodes_else_the_meshs() {
    let mut model = morphed();
    assert_eq!(flat(&model).positions[0], [0.0; 3]);
    model.json["meshes"][0]["weights"] = json!([0.5, -2]);
    assert_eq!(flat(&model).positions[0], [0.5, 0.0, -2.0]);
    model.json["nodes"][0]["weights"] = json!([0, 3]);
    assert_eq!(flat(&model).positions[0], [0.0, 0.0, 3.0]);

    let keys = model.accessor("SCALAR", &[0_u8, 255, 255, 51], json!({"normalized": true}));
    animate(&mut model, path(0, "weights"), "LINEAR", &[0.0, 1.0], keys);
    assert_close(&at(&model, 0.5).positions[..1], &[[0.5, 0.0, 0.6]]);
    assert_eq!(
        posed(&model, Pose::new().animation(0, 0.5).weights(0, [4.0])).positions[0],
        [4.0, 0.0, 0.0]
    );
    refused(
        model.asset().posed(&Pose::new().weights(0, [0.0; 3])),
        "/meshes/0",
        "no morph target 2",
    );
}

#[test]
fn every_attribute_morphs_before_the_node_applies() {
    let mut model = shaded(
        json!({"mesh": 0, "scale": [2, 2, 2], "weights": [0.5]}),
        [0.0, 0.0, 1.0],
        [1.0, 0.0, 0.0, -1.0],
    );
    model.primitive()["attributes"]["COLOR_0"] = model.vectors(&[[0.5_f32; 4]; 3]).into();
    model.primitive()["attributes"]["TEXCOORD_0"] = model.vectors(&[[0.5_f32; 2]; 3]).into();
    let (offset, uv) = (
        model.vectors(&[[0.0_f32, 1.5, 0.0]; 3]),
        model.normalized(&[[-127_i8, 0]; 3]),
    );
    model.primitive()["targets"] = json!([{"POSITION": offset, "NORMAL": offset, "TANGENT": offset, "COLOR_0": offset, "TEXCOORD_0": uv}]);

    let mesh = posed(&model, Pose::new());
    assert_eq!(mesh.positions[1], [2.0, 1.5, 0.0]);
    assert_close(&mesh.normals.unwrap(), &[[0.0, 0.6, 0.8]; 3]);
    assert_close(&mesh.tangents.unwrap(), &[[0.8, 0.6, 0.0, -1.0]; 3]);
    assert_eq!(
        (mesh.colors.unwrap()[0], mesh.uvs.unwrap()[0]),
        ([0.5, 1.0, 0.5, 0.5], [0.0, 0.5])
    );
}

#[test]
fn flat_normals_come_from_the_morphed_positions() {
    let mut model = placed(json!([{"mesh": 0, "weights": [1]}]));
    let offsets = model.vectors(&[[0.0_f32; 3], [0.0; 3], [0.0, -1.0, 1.0]]);
    model.primitive()["targets"] = json!([{"POSITION": offsets}]);
    let mesh = model
        .asset()
        .flatten(&Pose::new(), &Flatten::new().normals(Want::Always))
        .unwrap();
    assert_close(&mesh.normals.unwrap(), &[[0.0, -1.0, 0.0]; 3]);
}

#[test]
fn step_and_linear_keys_hold_their_ends() {
    for (interpolation, expected) in [
        ("STEP", [1.0, 1.0, 5.0, 5.0, 2.0]),
        ("LINEAR", [1.0, 4.0, 5.0, 3.5, 2.0]),
    ] {
        let mut model = placed(json!([{"mesh": 0, "translation": [9, 9, 9]}]));
        let keys = model.vectors(&[1.0_f32, 5.0, 2.0].map(|x| [x, 0.0, 0.0]));
        animate(
            &mut model,
            path(0, "translation"),
            interpolation,
            &[0.0, 0.1, 0.3],
            keys,
        );
        let got = [-1.0, 0.075, 0.1, 0.2, 7.0].map(|time| at(&model, time).positions[0]);
        assert_close(&got, &expected.map(|x| [x, 0.0, 0.0]));
    }
}

#[test]
fn a_spline_scales_its_tangents_by_the_interval() {
    let mut model = placed(json!([{"mesh": 0}]));
    // x = t^3, whose slope is 3 at t = 1 and 27 at t = 3.
    let keys = model.vectors(&[99.0_f32, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| [x, 0.0, 0.0]));
    animate(
        &mut model,
        path(0, "translation"),
        "CUBICSPLINE",
        &[1.0, 3.0],
        keys,
    );
    let got = [0.0, 1.5, 2.0, 4.0].map(|time| [at(&model, time).positions[0][0]]);
    assert_close(&got, &[[1.0], [3.375], [8.0], [27.0]]);
}

#[test]
fn rotations_go_the_short_way_at_an_even_pace_and_stay_rotations() {
    let (rest, turned) = ([0.0, 0.0, 0.0, 1.0], QUARTER_TURN);
    let cases: [(_, &[[f32; 4]], _, f32); 3] = [
        ("LINEAR", &[rest, turned], 1.0 / 3.0, 30.0),
        ("LINEAR", &[rest, turned.map(|part| -part)], 1.0 / 3.0, 30.0),
        (
            "CUBICSPLINE",
            &[[0.0; 4], rest, [0.0; 4], [0.0; 4], turned, [0.0; 4]],
            0.5,
            45.0,
        ),
    ];
    for (interpolation, keys, time, degrees) in cases {
        let mut model = placed(
            json!([{"mesh": 0, "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 7, 1]}]),
        );
        let keys = model.vectors(keys);
        animate(
            &mut model,
            path(0, "rotation"),
            interpolation,
            &[0.0, 1.0],
            keys,
        );
        let (sin, cos) = degrees.to_radians().sin_cos();
        assert_close(
            &at(&model, time).positions[1..2],
            &[[2.0 * cos, 2.0 * sin, 7.0]],
        );
    }
}

#[test]
fn animations_are_found_by_name_and_expose_their_decoded_keys() {
    let mut model = placed(json!([{"mesh": 0}]));
    let keys = model.normalized(&[[0_i16, 0, 0, 32767], [0, 0, -32768, 0]]);
    animate(&mut model, path(0, "rotation"), "STEP", &[0.0, 2.5], keys);
    animate(
        &mut model,
        json!({"path": "rotation"}),
        "STEP",
        &[0.0, 9.0],
        keys,
    );

    let asset = model.asset();
    let animation = asset.animation("Go").unwrap();
    let [channel] = animation.channels().collect::<Vec<_>>()[..] else {
        panic!("{animation:?}")
    };
    assert_eq!(
        (asset.animations().unwrap().len(), animation.duration()),
        (1, 9.0)
    );
    assert_eq!(
        (channel.node(), channel.property(), channel.interpolation()),
        (0, Property::Rotation, Interpolation::Step)
    );
    assert_eq!(channel.values(), [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -1.0, 0.0]);
    refused(asset.animation("Stop"), "", "there are Go");
    refused(asset.animation(1), "", "no animation 1");
}

#[test]
fn keys_that_are_out_of_order_or_too_few_are_refused() {
    for (times, property, words) in [
        (&[0.0, 2.0, 1.0][..], "input", "not in order"),
        (&[0.0, 1.0], "output", "3 elements long"),
    ] {
        let mut model = placed(json!([{"mesh": 0}]));
        animate(&mut model, path(0, "scale"), "LINEAR", times, 0);
        refused(
            model.asset().animation(0),
            &format!("/animations/0/samplers/0/{property}"),
            words,
        );
    }
}

/// The triangle, skinned to `joints`. Every vertex has the same influences, four to a set.
pub fn skinned(joints: &[Value], influences: &[(u8, f32)]) -> Model {
    let mut model = shaded(
        json!({"mesh": 0, "skin": 0, "translation": [1000, 0, 0]}),
        [0.6, 0.0, 0.8],
        [0.8, 0.0, -0.6, 1.0],
    );
    let joints: Vec<_> = joints
        .iter()
        .map(|joint| model.add("nodes", joint.clone()))
        .collect();
    model.add("skins", json!({"joints": joints}));
    for (set, influences) in influences.chunks(4).enumerate() {
        let four: [_; 4] = std::array::from_fn(|n| influences.get(n).copied().unwrap_or_default());
        model.primitive()["attributes"][format!("JOINTS_{set}")] =
            model.vectors(&[four.map(|i| i.0); 3]).into();
        model.primitive()["attributes"][format!("WEIGHTS_{set}")] =
            model.vectors(&[four.map(|i| i.1); 3]).into();
    }
    model
}

#[test]
fn a_skin_ignores_its_nodes_transform_and_undoes_the_bind_pose_first() {
    let mut model = skinned(&[json!({"rotation": QUARTER_TURN})], &[(0, 1.0)]);
    // The joint is outside the scene, under a parent that is too.
    model.add("nodes", json!({"children": [1], "translation": [0, 0, 5]}));
    let bind = glam::Mat4::from_scale(glam::vec3(3.0, 1.0, 2.25)).to_cols_array();
    model.json["skins"][0]["inverseBindMatrices"] = model.vectors(&[bind]).into();

    let mesh = posed(&model, Pose::new());
    assert_close(
        &mesh.positions,
        &[[0.0, 0.0, 5.0], [0.0, 3.0, 5.0], [-1.0, 0.0, 5.0]],
    );
    let normal = glam::vec3(0.0, 0.6 / 3.0, 0.8 / 2.25).normalize();
    assert_close(&mesh.normals.unwrap(), &[normal.into(); 3]);
    assert_close(
        &mesh.tangents.unwrap(),
        &[[0.0, normal.z, -normal.y, 1.0]; 3],
    );

    let asset = model.asset();
    assert_eq!(
        asset.posed(&Pose::new()).unwrap().joint_matrices(0)[0][10..15],
        [2.25, 0.0, 0.0, 0.0, 5.0]
    );
}

#[test]
fn eight_animated_influences_all_count() {
    let influences: Vec<_> = (0..8)
        .map(|joint| (joint, f32::from(joint + 1) / 36.0))
        .collect();
    let mut model = skinned(&vec![json!({}); 8], &influences);
    for joint in 1..=8 {
        let keys = model.vectors(&[[0.0; 3], [0.0, 0.0, 72.0 * joint as f32]]);
        animate(
            &mut model,
            path(joint, "translation"),
            "LINEAR",
            &[0.0, 1.0],
            keys,
        );
    }
    let sum_of_squares = (1..=8).map(|n| n * n).sum::<i32>() as f32;
    assert_close(
        &at(&model, 0.5).positions,
        &TRIANGLE.map(|[x, y, _]| [x, y, sum_of_squares]),
    );
}

#[test]
fn weights_are_rescaled_and_all_zero_ones_bind_to_the_first_joint() {
    let joints = [
        json!({"translation": [0, 0, 4]}),
        json!({"translation": [0, 0, 8]}),
    ];
    assert_close(
        &flat(&skinned(&joints, &[(0, 0.3), (1, 0.1)])).positions[1..2],
        &[[1.0, 0.0, 5.0]],
    );
    assert_eq!(
        flat(&skinned(&joints, &[(1, 0.0), (0, 0.0)])).positions[1],
        [1.0, 0.0, 8.0]
    );
}

#[test]
fn a_joint_out_of_range_is_refused_only_if_it_has_weight() {
    assert_eq!(
        flat(&skinned(&[json!({})], &[(0, 1.0), (200, 0.0)])).positions,
        TRIANGLE
    );
    let flatten = |model: Model| model.asset().flatten(&Pose::new(), &Flatten::new());
    let pointer = "/meshes/0/primitives/0/attributes/JOINTS_0";
    refused(
        flatten(skinned(&[json!({})], &[(0, 0.9), (1, 0.1)])),
        pointer,
        "only 1 joints",
    );
    let model = skinned(&[json!({})], &[(0, 1.0)])
        .with("/meshes/0/primitives/0/attributes/WEIGHTS_0", Value::Null);
    refused(flatten(model), pointer, "WEIGHTS_0");
}

#[test]
fn a_cycle_above_a_joint_outside_the_scene_is_refused() {
    let model = skinned(
        &[json!({"children": [2]}), json!({"children": [1]})],
        &[(0, 1.0)],
    );
    assert!(
        model
            .asset()
            .posed(&Pose::new())
            .unwrap_err()
            .to_string()
            .contains("its own descendant")
    );
}

#[test]
fn a_mirrored_skin_reverses_the_winding_and_the_tangents_sign() {
    let mirror = json!({"scale": [-1, 1, 1]});
    for joints in [vec![mirror.clone()], vec![mirror, json!({})]] {
        let model = skinned(&joints, &[(0, 1.0)]);
        let mesh = posed(&model, Pose::new());
        assert_eq!(mesh.triangles, [[0, 2, 1]]);
        assert_close(&mesh.normals.unwrap(), &[[-0.6, 0.0, 0.8]; 3]);
        assert_close(&mesh.tangents.unwrap(), &[[-0.8, 0.0, -0.6, -1.0]; 3]);

        let model = model.with("/meshes/0/primitives/0/attributes/NORMAL", Value::Null);
        let mesh = model
            .asset()
            .flatten(&Pose::new(), &Flatten::new().normals(Want::Always))
            .unwrap();
        assert_close(&mesh.normals.unwrap(), &[[0.0, 0.0, 1.0]; 3]);
    }
    let unmirrored = skinned(&[json!({"scale": [-1, 1, 1]}), json!({})], &[(1, 1.0)]);
    assert_eq!(
        flat(&unmirrored.with("/nodes/0/scale", json!([-1, 1, 1]))).triangles,
        [[0, 1, 2]]
    );
}

#[test]
fn a_poser_reuses_its_memory_and_agrees_with_flattening_afresh() {
    let mut model = morphed();
    let (scales, weights) = (
        model.vectors(&[[1.0_f32; 3], [-3.0, 1.0, 1.0]]),
        model.scalars(&[0.0_f32, 0.0, 1.0, 2.0]),
    );
    animate(&mut model, path(0, "scale"), "LINEAR", &[0.0, 1.0], scales);
    animate(
        &mut model,
        path(0, "weights"),
        "LINEAR",
        &[0.0, 1.0],
        weights,
    );

    let (asset, options) = (model.asset(), everything(Want::Always));
    let mut poser = asset.poser(&options);
    let address = poser.pose(&Pose::new()).unwrap().positions.as_ptr();
    for (time, triangle) in [(0.1, [0, 1, 2]), (1.0, [0, 2, 1]), (0.0, [0, 1, 2])] {
        let pose = Pose::new().animation("Go", time);
        let mesh = poser.pose(&pose).unwrap();
        assert_eq!(
            (mesh.positions.as_ptr(), mesh.triangles[0]),
            (address, triangle)
        );
        assert_eq!(*mesh, asset.flatten(&pose, &options).unwrap());
        assert!(poser.pose(&Pose::new().animation("Stop", 0.0)).is_err());
    }
}

#[test]
fn pointers_animate_a_nodes_transform_and_its_visibility() {
    let mut model = placed(json!([{"mesh": 0}]));
    let flags = model.scalars(&[0_u8, 1, 0]);
    animate(
        &mut model,
        pointer("/nodes/0/translation"),
        "STEP",
        &[0.0, 1.0, 2.0],
        0,
    );
    animate(
        &mut model,
        pointer("/nodes/0/extensions/KHR_node_visibility/visible"),
        "STEP",
        &[0.0, 1.0, 2.0],
        flags,
    );
    animate(
        &mut model,
        pointer("/materials/0/emissiveFactor"),
        "STEP",
        &[0.0],
        0,
    );

    let asset = model.asset();
    let mut poser = asset.poser(&Flatten::new());
    let firsts = [0.0, 1.0, 2.0].map(|time| {
        poser
            .pose(&Pose::new().animation(0, time))
            .unwrap()
            .positions
            .first()
            .copied()
    });
    assert_eq!(firsts, [None, Some([1.0, 0.0, 0.0]), None]);
}

/// Adds a channel of one key to animation 0.
pub fn hold(model: &mut Model, target: Value, value: &[f32]) {
    let element = ["SCALAR", "VEC2", "VEC3", "VEC4"][value.len() - 1];
    let output = model.accessor(element, value, json!({}));
    animate(model, target, "STEP", &[0.0], output);
}

#[test]
fn a_pointer_to_one_weight_leaves_the_others_as_they_were() {
    let first = |pointers: &[(&str, f32)], node_weights: Value| {
        let mut model = morphed()
            .with("/meshes/0/weights", json!([2, 3]))
            .with("/nodes/0/weights", node_weights);
        for &(target, weight) in pointers {
            hold(&mut model, pointer(target), &[weight]);
        }
        at(&model, 0.0).positions[0]
    };
    let (of_node, of_mesh) = (("/nodes/0/weights/1", 7.0), ("/meshes/0/weights/0", 5.0));
    assert_eq!(first(&[of_node], Value::Null), [2.0, 0.0, 7.0]);
    assert_eq!(first(&[of_node], json!([4])), [4.0, 0.0, 7.0]);
    assert_eq!(first(&[of_mesh], Value::Null), [5.0, 0.0, 3.0]);
    assert_eq!(first(&[of_mesh], json!([4, 1])), [4.0, 0.0, 1.0]);
    assert_eq!(first(&[of_node, of_mesh], Value::Null), [5.0, 0.0, 7.0]);
    assert_eq!(
        first(&[("/nodes/0/weights/4000000000", 1.0)], Value::Null),
        [2.0, 0.0, 3.0]
    );
}

#[test]
fn a_pointers_integers_are_normalized_only_if_the_accessor_says_so() {
    for (target, normalized, z) in [
        (pointer("/nodes/0/weights"), false, 51.0),
        (pointer("/meshes/0/weights"), false, 51.0),
        (pointer("/nodes/0/weights"), true, 0.2),
        (path(0, "weights"), false, 0.2),
    ] {
        let mut model = morphed();
        let keys = model.accessor("SCALAR", &[0_u8, 51], json!({"normalized": normalized}));
        animate(&mut model, target, "STEP", &[0.0], keys);
        assert_close(&at(&model, 0.0).positions[..1], &[[0.0, 0.0, z]]);
    }
}

#[test]
fn pointers_animate_the_texture_transform_and_the_colour_that_are_applied() {
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 3]}}});
    let material =
        json!({"pbrMetallicRoughness": {"baseColorTexture": texture}, "normalTexture": texture});
    let mut model = placed(json!([{"mesh": 0}])).with("/materials", json!([material]));
    model.primitive()["attributes"]["TEXCOORD_0"] = model.vectors(&[[1.0_f32, 2.0]; 3]).into();
    model.primitive()["material"] = 0.into();

    let part = |texture, name| {
        pointer(&format!(
            "/materials/0/{texture}/extensions/KHR_texture_transform/{name}"
        ))
    };
    let base = "pbrMetallicRoughness/baseColorTexture";
    hold(&mut model, part(base, "offset"), &[10.0, 20.0]);
    hold(
        &mut model,
        part(base, "rotation"),
        &[std::f32::consts::FRAC_PI_2],
    );
    hold(&mut model, part("normalTexture", "scale"), &[9.0, 9.0]);
    hold(
        &mut model,
        pointer("/materials/0/pbrMetallicRoughness/baseColorFactor"),
        &[0.5, 0.25, 0.0, 1.0],
    );

    let asset = model.asset();
    let mut poser = asset.poser(&Flatten::new().uvs(Want::Always).material_factors(true));
    let mut first = |pose: Pose| {
        let mesh = poser.pose(&pose).unwrap();
        (
            mesh.uvs.as_ref().unwrap()[0],
            mesh.colors.as_ref().unwrap()[0],
        )
    };
    let (uv, color) = first(Pose::new().animation(0, 0.0));
    assert_close(&[uv], &[[10.0 + 3.0 * 2.0, 20.0 - 2.0 * 1.0]]);
    assert_eq!(color, [0.5, 0.25, 0.0, 1.0]);
    assert_eq!(first(Pose::new()), ([2.0, 6.0], [1.0; 4]));
}

#[test]
fn a_clips_duration_counts_channels_that_move_no_node() {
    let mut model = placed(json!([{"mesh": 0}])).with("/materials", json!([{}]));
    for (target, end) in [
        (path(0, "translation"), 1.0),
        (pointer("/materials/0/emissiveFactor"), 3.0),
    ] {
        animate(&mut model, target, "LINEAR", &[0.0, 0.5, end], 0);
        model.json["accessors"]
            .as_array_mut()
            .unwrap()
            .last_mut()
            .unwrap()["max"] = json!([end]);
    }
    let asset = model.asset();
    assert_eq!(asset.animation(0).unwrap().duration(), 3.0);
    assert_eq!(asset.summary().unwrap().animations[0].duration, Some(3.0));
}

#[test]
fn set_pose_changes_the_time_the_animation_and_the_scene() {
    let nodes = json!([{"children": [1], "scale": [2, 2, 2]}, {"mesh": 0, "translation": [0, 0, 1]}, {"mesh": 0}]);
    let mut model = placed(nodes).with("/scenes", json!([{"nodes": [0]}, {"nodes": [2]}]));
    let keys = model.vectors(&[[0.0_f32; 3], [8.0, 0.0, 0.0]]);
    animate(
        &mut model,
        path(1, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        keys,
    );

    let asset = model.asset();
    let mut scene = asset.posed(&Pose::new()).unwrap();
    for (pose, node, translation) in [
        (Pose::new().animation(0, 0.25), 1, [4.0, 0.0, 0.0]),
        (Pose::new().animation(0, 0.5), 1, [8.0, 0.0, 0.0]),
        (Pose::new().scene(1), 2, [0.0; 3]),
        (Pose::new(), 1, [0.0, 0.0, 2.0]),
    ] {
        scene.set_pose(&pose).unwrap();
        refused(
            scene.set_pose(&Pose::new().animation(1, 0.0)),
            "",
            "no animation 1",
        );
        let [placement] = scene.placements() else {
            panic!("{scene:?}")
        };
        assert_eq!(placement.node(), Some(node));
        assert_eq!(placement.matrix()[12..15], translation);
        assert_eq!(scene.node_matrix(node), Some(placement.matrix()));
    }
}

#[test]
fn node_matrix_covers_the_scene_and_its_joints_and_nothing_else() {
    let mut model = skinned(&[json!({"translation": [0, 3, 0]})], &[(0, 1.0)]);
    let parent = model.add("nodes", json!({"children": [1], "scale": [2, 2, 2]}));
    let unused = model.add("nodes", json!({}));
    let broken = model.add("nodes", json!({"scale": "large"}));
    model.json["scenes"][0]["nodes"] = json!([0, broken]);

    let asset = model.asset();
    let scene = asset.posed(&Pose::new()).unwrap();
    let joint = glam::DMat4::from_translation([0.0, 6.0, 0.0].into())
        * glam::DMat4::from_scale([2.0; 3].into());
    assert_eq!(scene.node_matrix(1), Some(joint.to_cols_array()));
    assert_eq!(scene.node_matrix(0).unwrap()[12], 1000.0);
    assert_eq!(scene.node_matrix(parent).unwrap()[0], 2.0);
    assert_eq!(
        [unused, broken, 99].map(|node| scene.node_matrix(node)),
        [None; 3]
    );
}

#[test]
fn fitting_never_leaves_the_box_but_later_poses_may() {
    for n in 1..200 {
        let x = f64::from(n);
        let rotation = glam::DQuat::from_rotation_z(x).to_array();
        let joint = json!({"translation": [x * 0.37, -x * 1.3, x], "rotation": rotation, "scale": [0.1 * x, 1.7, 1]});
        let mut model = skinned(
            &[joint, json!({"translation": [x, x, 0]})],
            &[(0, 0.7), (1, 0.3)],
        );
        hold(&mut model, path(2, "translation"), &[1e4, 0.0, 0.0]);

        let asset = model.asset();
        let mut poser = asset.poser(&Flatten::new().fit_unit_box(true));
        let mut reach = |pose: Pose| {
            let positions = poser.pose(&pose).unwrap().positions.as_flattened();
            positions
                .iter()
                .fold(0.0, |most, value| value.abs().max(most))
        };
        let fitted = reach(Pose::new());
        assert!((0.4999..=0.5).contains(&fitted), "{fitted}");
        assert!(reach(Pose::new().animation(0, 0.0)) > 1.0);
    }
}

#[test]
fn a_poser_refuses_to_renumber_the_triangles_of_each_frame() {
    let asset = Model::triangle().asset();
    let mut poser = asset.poser(&Flatten::new().clean(true));
    crate::fixture::refused(poser.pose(&Pose::new()), "", "`clean`");
}
