//! Walking a scene: where meshes are placed, and what is refused.

use gltf_geom::scene::{Flatten, Pose, Transform, Want, WorldMesh};
use gltf_geom::{ErrorKind, Options};
use serde_json::{Value, json};

use crate::fixture::{Model, TRIANGLE, refused};

/// The triangle, under these nodes, of which the first is the scene's root.
pub fn placed(nodes: Value) -> Model {
    Model::triangle()
        .with("/nodes", nodes)
        .with("/scenes", json!([{"nodes": [0]}]))
}

pub fn flat(model: &Model) -> WorldMesh {
    model
        .asset()
        .flatten(&Pose::new(), &Flatten::new())
        .unwrap()
}

#[track_caller]
pub fn assert_close<const N: usize>(got: &[[f32; N]], expected: &[[f32; N]]) {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs().max(1.0);
    let all_close = got
        .as_flattened()
        .iter()
        .zip(expected.as_flattened())
        .all(is_close);
    assert!(
        got.len() == expected.len() && all_close,
        "{got:?} is not {expected:?}"
    );
}

pub const QUARTER_TURN: [f32; 4] = [
    0.0,
    0.0,
    std::f32::consts::FRAC_1_SQRT_2,
    std::f32::consts::FRAC_1_SQRT_2,
];

fn offsets(mesh: &WorldMesh) -> Vec<f32> {
    mesh.ranges
        .iter()
        .map(|range| mesh.positions[range.vertices.start as usize][0])
        .collect()
}

#[test]
fn a_node_scales_then_rotates_then_translates_and_its_parent_comes_last() {
    let child =
        json!({"mesh": 0, "scale": [2, 3, 1], "rotation": QUARTER_TURN, "translation": [10, 0, 0]});
    let parent =
        json!({"children": [1], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]});
    let mesh = flat(&placed(json!([parent, child])));
    assert_close(
        &mesh.positions,
        &[[10.0, 0.0, 5.0], [10.0, 2.0, 5.0], [7.0, 0.0, 5.0]],
    );
    assert_eq!(mesh.triangles, [[0, 1, 2]]);
}

#[test]
fn transforms_are_composed_in_f64() {
    let far = json!({"children": [1], "translation": [1e9 + 0.25, 0, 0]});
    let mesh = flat(&placed(
        json!([far, {"mesh": 0, "translation": [-1e9, 0, 0]}]),
    ));
    assert_eq!(mesh.positions[1], [1.25, 0.0, 0.0]);
}

#[test]
fn meshes_come_in_depth_first_order_with_their_origins() {
    let at = |x: i32| json!({"mesh": 0, "translation": [x, 0, 0]});
    let mut model = placed(json!([{"children": [3, 1]}, at(1), at(2), {"children": [2]}, at(4)]));
    model.json["scenes"][0]["nodes"] = json!([0, 4]);
    model.json["nodes"][1]["name"] = "door".into();
    model.json["materials"] = json!([{}, {}]);
    model.primitive()["material"] = 1.into();

    let mesh = flat(&model);
    assert_eq!(offsets(&mesh), [2.0, 1.0, 4.0]);
    assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5], [6, 7, 8]]);
    let range = &mesh.ranges[1];
    assert_eq!(
        (range.node, range.mesh, range.primitive, range.material),
        (Some(1), 0, 0, Some(1))
    );
    assert_eq!((range.vertices.clone(), range.items.clone()), (3..6, 1..2));
    assert_eq!(mesh.names[range.name.unwrap() as usize], "door");
}

#[test]
fn a_chain_of_any_depth_is_walked() {
    let link = |n: usize| json!({"children": [n + 1], "translation": [1, 0, 0]});
    let nodes: Vec<_> = (0..50_000).map(link).chain([json!({"mesh": 0})]).collect();
    assert_eq!(offsets(&flat(&placed(nodes.into()))), [50_000.0]);
}

#[test]
fn a_root_that_has_a_parent_ignores_it() {
    let model = placed(json!([{"children": [1], "translation": [5, 0, 0]}, {"mesh": 0}]));
    assert_eq!(
        offsets(&flat(&model.clone().with("/scenes/0/nodes", json!([1])))),
        [0.0]
    );
    assert_eq!(
        offsets(&flat(&model.with("/scenes/0/nodes", json!([0, 1])))),
        [0.0]
    );
}

#[test]
fn a_node_with_several_parents_is_placed_once_for_each_path() {
    let parent = |x: i32| json!({"children": [3], "translation": [x, 0, 0]});
    let model = placed(json!([{"children": [1, 2]}, parent(1), parent(2), {"mesh": 0}]));
    assert_eq!(offsets(&flat(&model)), [1.0, 2.0]);
}

#[test]
fn without_a_scene_the_root_nodes_are_used_and_without_those_each_mesh_once() {
    let nodes = json!([{"mesh": 0}, {"children": [0], "translation": [3, 0, 0]}]);
    assert_eq!(
        offsets(&flat(&Model::triangle().with("/nodes", nodes))),
        [3.0]
    );

    let mesh = flat(&Model::triangle());
    assert_eq!(
        (&mesh.positions[..], mesh.ranges[0].node),
        (&TRIANGLE[..], None)
    );
}

#[test]
fn the_scene_is_the_chosen_one_else_the_files_own() {
    let model = placed(json!([{"mesh": 0}, {"mesh": 0, "translation": [9, 0, 0]}]))
        .with("/scenes", json!([{"nodes": [0]}, {"nodes": [1]}, {}]))
        .with("/scene", 1.into());
    let of = |scene| {
        model
            .asset()
            .flatten(&Pose::new().scene(scene), &Flatten::new())
    };
    assert_eq!(offsets(&flat(&model)), [9.0]);
    assert_eq!(offsets(&of(0).unwrap()), [0.0]);
    assert_eq!(of(2).unwrap().bounds().unwrap(), None);
    refused(of(3), "", "no scene 3");
}

#[test]
fn a_cycle_is_refused_with_or_without_a_scene() {
    let model = placed(json!([{"children": [1]}, {"mesh": 0, "children": [0]}]));
    for model in [model.clone(), model.with("/scenes", Value::Null)] {
        refused(
            model.asset().posed(&Pose::new()),
            "/nodes/0",
            "its own descendant",
        );
    }
}

#[test]
fn dangling_references_in_use_are_refused_and_others_are_not() {
    let pose = |model: Model| {
        model
            .asset()
            .posed(&Pose::new())
            .map(|scene| scene.placements().len())
    };
    refused(
        pose(placed(json!([{"mesh": 1}]))),
        "/nodes/0/mesh",
        "/meshes/1",
    );
    refused(
        pose(placed(json!([{"children": [4]}]))),
        "/nodes/0/children/0",
        "/nodes/4",
    );
    let jointless = placed(json!([{"mesh": 0, "skin": 0}]));
    assert_eq!(pose(jointless.clone()).unwrap(), 1);
    refused(
        pose(jointless.with("/meshes/0/primitives/0/attributes/JOINTS_0", 0.into())),
        "/nodes/0/skin",
        "/skins/0",
    );
    refused(pose(placed(json!([]))), "/scenes/0/nodes/0", "/nodes/0");
    assert_eq!(pose(placed(json!([{"mesh": 0}, {"mesh": 9}]))).unwrap(), 1);
}

#[test]
fn paths_through_shared_children_are_counted_before_they_are_walked() {
    let layers: Vec<_> = (1..=80)
        .map(|next| json!({"children": [next, next]}))
        .chain([json!({"mesh": 0})])
        .collect();
    refused(
        placed(layers.into()).asset().posed(&Pose::new()),
        "/nodes/0",
        "`max_bytes`",
    );
}

#[test]
fn a_hidden_node_hides_all_below_it() {
    let visible = |visible| json!({"KHR_node_visibility": {"visible": visible}});
    let nodes = json!([
        {"children": [1, 3]},
        {"children": [2], "mesh": 0, "extensions": visible(false)},
        {"mesh": 0, "extensions": visible(true)},
        {"mesh": 0, "translation": [3, 0, 0]},
    ]);
    assert_eq!(offsets(&flat(&placed(nodes))), [3.0]);
}

fn instanced(attributes: impl FnOnce(&mut Model) -> Value) -> Model {
    let mut model = placed(json!([{"mesh": 0, "translation": [100, 0, 0]}]));
    model.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes(&mut model)}});
    model
}

#[test]
fn instances_apply_before_their_node_and_replace_its_own_mesh() {
    let model = instanced(|model| {
        json!({
            "TRANSLATION": model.vectors(&[[1.0_f32, 0.0, 0.0], [2.0, 0.0, 0.0]]),
            "ROTATION": model.normalized(&[[0_i8, 0, 0, 127], [0, 0, 127, 0]]),
            "SCALE": model.vectors(&[[-1.0_f32, 1.0, 1.0], [3.0, 3.0, 3.0]]),
        })
    });
    let mesh = flat(&model);
    assert_eq!(
        [mesh.positions[1], mesh.positions[4]],
        [[100.0, 0.0, 0.0], [99.0, 0.0, 0.0]]
    );
    assert_eq!(mesh.triangles, [[0, 2, 1], [3, 4, 5]]);

    let asset = model.asset();
    let scene = asset.posed(&Pose::new()).unwrap();
    let [first, second] = scene.placements() else {
        panic!("{scene:?}")
    };
    assert_eq!((first.instance(), first.is_mirrored()), (Some(0), true));
    assert_eq!(
        (second.node(), second.mesh(), second.matrix()[12]),
        (Some(0), 0, 102.0)
    );
}

#[test]
fn instances_must_agree_in_count_and_fit_the_budget() {
    let model = instanced(
        |model| json!({"ROTATION": model.vectors(&[QUARTER_TURN; 2]), "SCALE": model.vectors(&TRIANGLE)}),
    );
    let pointer = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    refused(
        model.asset().posed(&Pose::new()),
        pointer,
        "has 3 elements, but ROTATION has 2",
    );

    let zeros = json!({"componentType": 5126, "type": "VEC3", "count": 1000});
    let model = instanced(|model| json!({"TRANSLATION": model.add("accessors", zeros)}));
    let flatten = |bytes| {
        Options::new()
            .max_bytes(bytes)
            .open_bytes(model.glb())?
            .flatten(&Pose::new(), &Flatten::new())
    };
    assert_eq!(flatten(1_000_000).unwrap().triangles.len(), 1000);
    assert!(matches!(
        flatten(200_000).unwrap_err().kind(),
        ErrorKind::Budget { .. }
    ));
}

#[test]
fn the_tree_is_there_as_the_file_has_it() {
    let nodes = json!([{"name": "hip", "children": [1], "scale": [2, 2, 2]}, {"mesh": 0, "skin": 0, "weights": [0.5]}]);
    let asset = placed(nodes)
        .with("/skins", json!([{"joints": [0]}]))
        .asset();
    let [hip, body] = [0, 1].map(|node| asset.nodes().unwrap().get(node).unwrap());
    assert_eq!(hip.name(), Some("hip"));
    assert!(hip.children().unwrap().map(|it| it.index()).eq([1]));
    let transform = hip.transform().unwrap();
    assert!(matches!(
        transform,
        Transform::Parts {
            scale: [2.0, 2.0, 2.0],
            ..
        }
    ));
    assert_eq!(transform.matrix()[5], 2.0);
    assert_eq!(body.weights().unwrap().unwrap(), [0.5]);
    let skin = body.skin().unwrap().unwrap();
    assert!(skin.joints().unwrap().map(|it| it.index()).eq([0]));
    assert_eq!(
        skin.inverse_bind_matrices().unwrap()[0][..6],
        [1.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    );
}

#[test]
fn the_centre_of_cesium_rtc_is_reported_and_never_added() {
    let model = Model::triangle()
        .with("/extensionsRequired", json!(["CESIUM_RTC"]))
        .with(
            "/extensions",
            json!({"CESIUM_RTC": {"center": [6378137.5, 1, 2]}}),
        );
    let mesh = flat(&model);
    assert_eq!(
        (&mesh.positions[..], mesh.origin),
        (&TRIANGLE[..], [6378137.5, 1.0, 2.0])
    );
}

#[test]
fn recentring_keeps_the_detail_of_a_tile_far_from_the_origin() {
    let model =
        placed(json!([{"mesh": 0, "translation": [6378137.0, 0, -4e6], "scale": [0.02, 0.01, 1]}]));
    assert_eq!(flat(&model).positions[0][0], flat(&model).positions[1][0]);

    let mesh = model
        .asset()
        .flatten(&Pose::new(), &Flatten::new().recenter(true))
        .unwrap();
    let is_near = |a: f64, b: f64| (a - b).abs() < 1e-8;
    assert!(
        is_near(mesh.positions[0][0].into(), -0.01) && is_near(mesh.positions[1][0].into(), 0.01),
        "{mesh:?}"
    );
    assert!(
        is_near(mesh.origin[0], 6378137.01) && is_near(mesh.origin[1], 0.005),
        "{mesh:?}"
    );
}

#[test]
fn fitting_and_z_up_can_be_undone_from_the_origin_and_the_unit() {
    let model = placed(json!([{"mesh": 0, "translation": [10, 20, 30], "scale": [2, 4, 1]}]));
    let options = Flatten::new()
        .fit_unit_box(true)
        .z_up(true)
        .normals(Want::Always);
    let mesh = model.asset().flatten(&Pose::new(), &options).unwrap();
    assert_close(
        &mesh.positions,
        &[[-0.25, 0.0, -0.5], [0.25, 0.0, -0.5], [-0.25, 0.0, 0.5]],
    );
    assert_close(&mesh.normals.unwrap(), &[[0.0, -1.0, 0.0]; 3]);
    assert_eq!((mesh.origin, mesh.unit), ([11.0, -30.0, 22.0], 4.0));
}

#[test]
fn bounds_are_those_of_the_vertices_and_refuse_what_is_not_finite() {
    let model =
        placed(json!([{"mesh": 0, "rotation": [0, 0, 0.3826834323650898, 0.9238795325112867]}]));
    let bounds = flat(&model).bounds().unwrap().unwrap();
    let half = 0.5_f32.sqrt();
    assert_close(
        &[bounds.min, bounds.max],
        &[[-half, 0.0, 0.0], [half, half, 0.0]],
    );

    for (bad, vertex) in [(f32::NAN, 5), (f32::INFINITY, 98)] {
        let (mut model, mut points) = (Model::triangle(), [[1.0; 3]; 99]);
        points[vertex][1] = bad;
        let points = model.vectors(&points);
        model.mesh(json!({"attributes": {"POSITION": points}}));
        refused(
            flat(&model).bounds(),
            "/meshes/1/primitives/0",
            "NaN or infinite",
        );
        refused(
            flat(&model).sample(1, 0),
            "/meshes/1/primitives/0",
            "NaN or infinite",
        );
    }
}

#[test]
fn samples_fall_evenly_by_area_and_depend_only_on_the_seed() {
    let nodes = json!([
        {"children": [1, 2, 3]},
        {"mesh": 0},
        {"mesh": 0, "scale": [0, 1, 1]},
        {"mesh": 0, "scale": [-3, 1, 1], "translation": [0, 0, 1]},
    ]);
    let mut mesh = flat(&placed(nodes));
    let samples = mesh.sample(100_000, 1).unwrap();
    let share = |test: &dyn Fn([f32; 3]) -> bool| {
        samples.positions.iter().filter(|&&p| test(p)).count() as f64 / 1e5
    };
    assert!((share(&|[_, _, z]| z == 1.0) - 0.75).abs() < 0.005);
    assert!((share(&|[_, y, _]| y > 0.5) - 0.25).abs() < 0.005);
    assert_eq!(
        share(&|[x, y, z]| y >= 0.0
            && x / (1.0 - 4.0 * z) >= 0.0
            && x / (1.0 - 4.0 * z) + y <= 1.0 + 1e-6),
        1.0
    );
    assert!(!samples.triangles.contains(&1));
    assert!(
        samples
            .normals
            .iter()
            .all(|&normal| normal == [0.0, 0.0, 1.0])
    );

    for threads in [1, 3] {
        mesh.threads = threads;
        assert!(mesh.sample(100_000, 1).unwrap() == samples);
    }
    assert_eq!(
        mesh.sample(10, 1).unwrap().positions,
        samples.positions[..10]
    );
    assert_ne!(
        mesh.sample(10, 2).unwrap().positions,
        samples.positions[..10]
    );
}

#[test]
fn samples_interpolate_attributes_and_need_some_area() {
    let mut model = Model::triangle();
    model.primitive()["attributes"]["COLOR_0"] = 0.into();
    let mesh = model
        .asset()
        .flatten(&Pose::new(), &Flatten::new().colors(Want::Always))
        .unwrap();
    let samples = mesh.sample(50, 0).unwrap();
    let expected: Vec<_> = samples
        .positions
        .iter()
        .map(|&[x, y, z]| [x, y, z, 1.0])
        .collect();
    assert_close(&samples.colors.unwrap(), &expected);

    refused(
        flat(&model.with("/meshes/0/primitives/0/mode", 1.into())).sample(1, 0),
        "",
        "no surface",
    );
    let mut edited = mesh;
    edited.triangles[0][2] = 3;
    refused(edited.sample(1, 0), "", "index of 3");
}
