//! Generated tangents and flat normals: their values, and which corners share a vertex.

use gltf_geom::scene::{Flatten, Pose, Want, WorldMesh};
use serde_json::{Value, json};

use crate::fixture::Model;
use crate::flatten::{everything, with};
use crate::scene::assert_close;

/// Asserts the tangent at every corner of a flat mesh whose u runs along y, and v along x.
fn assert_tangents_are_along_y(points: &[[f32; 2]], triangles: &[[u32; 3]]) {
    let mut model = Model::new();
    let attributes = json!({
        "POSITION": model.vectors(&points.iter().map(|&[x, y]| [x, y, 0.0]).collect::<Vec<_>>()),
        "NORMAL": model.normalized(&vec![[0_i8, 0, 127]; points.len()]),
        "TEXCOORD_0": model.vectors(&points.iter().map(|&[x, y]| [y, x]).collect::<Vec<_>>()),
    });
    let indices = model.scalars(triangles.as_flattened());
    model.mesh(json!({"attributes": attributes, "indices": indices}));

    let options = Flatten::new().normals(Want::Always).tangents(Want::Always);
    let world = model.asset().flatten(&Pose::new(), &options).unwrap();
    assert_eq!(world.triangles.len(), triangles.len());
    for tangent in world.tangents.unwrap() {
        assert!(
            glam::Vec4::from(tangent).abs_diff_eq([0.0, 1.0, 0.0, 1.0].into(), 1e-3),
            "{tangent:?}"
        );
    }
}

#[test]
fn a_fan_of_any_size_gets_tangents() {
    // A spiral, since MikkTSpace finds no angle in a sliver.
    let rim = (30_000..=60_000).map(|n| (glam::Vec2::from_angle(n as f32) * n as f32).into());
    let points: Vec<_> = [[0.0; 2]].into_iter().chain(rim).collect();
    let triangles: Vec<_> = (1..=30_000).map(|n| [0, n, n + 1]).collect();
    assert_tangents_are_along_y(&points, &triangles);
}

#[test]
fn collapsed_triangles_take_their_neighbours_tangents() {
    let points: Vec<_> = (0..30_000)
        .map(|n| [(n % 2) as f32, (n / 2) as f32])
        .collect();
    let pairs = (0..14_999).map(|n| [[2 * n, 2 * n, 2 * n + 1], [2 * n, 2 * n + 1, 2 * n + 2]]);
    assert_tangents_are_along_y(&points, &pairs.flatten().collect::<Vec<_>>());
}

/// A flat square of four vertices with normals, whose u runs along x.
fn square() -> Model {
    let (mut model, points) = (
        Model::new(),
        [[0.0_f32, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]],
    );
    let attributes = json!({
        "POSITION": model.vectors(&points.map(|[x, y]| [x, y, 0.0])),
        "NORMAL": model.vectors(&[[0.0_f32, 0.0, 1.0]; 4]),
        "TEXCOORD_0": model.vectors(&points.map(|[x, y]| [x, 1.0 - y])),
    });
    let indices = model.scalars(&[0_u8, 1, 2, 2, 1, 3]);
    model.mesh(json!({"attributes": attributes, "indices": indices}));
    model
}

#[test]
fn equal_generated_values_share_a_vertex_unless_a_pose_could_part_them() {
    let counts = |model: &Model| {
        let flat = model
            .clone()
            .with("/meshes/0/primitives/0/attributes/NORMAL", Value::Null);
        [model, &flat].map(|model| with(model, Want::Always).positions.len())
    };
    assert_eq!(counts(&square()), [4, 4]);

    let mut skinned = square();
    skinned.primitive()["attributes"]["JOINTS_0"] = skinned.vectors(&[[0_u8; 4]; 4]).into();
    assert_eq!(counts(&skinned), [4, 6]);

    for (moved, offsets, expected) in [
        ("POSITION", 0, [6, 6]),
        ("TEXCOORD_0", 2, [6, 6]),
        ("COLOR_0", 0, [4, 4]),
    ] {
        let morphed = square().with("/meshes/0/primitives/0/targets", json!([{moved: offsets}]));
        assert_eq!(counts(&morphed), expected);
    }
}

#[test]
fn vertices_are_split_along_an_edge_that_bends_in_a_shared_buffer() {
    // Two coplanar triangles, and a third that is folded up along one of their edges.
    let points = [
        [9.0_f32; 3],
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [1.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
    ];
    let (mut model, corners) = (Model::new(), [1_u8, 2, 3, 3, 2, 4, 1, 3, 5]);
    let (positions, indices) = (model.vectors(&points), model.scalars(&corners));
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices}));

    let mesh = with(&model, Want::Always);
    assert_eq!(mesh.triangles, [[0, 1, 2], [2, 1, 3], [4, 5, 6]]);
    assert_eq!(mesh.positions, [1, 2, 3, 4, 1, 3, 5].map(|row| points[row]));
    assert_eq!(
        mesh.normals.unwrap(),
        [&[[0.0, 0.0, 1.0]; 4][..], &[[1.0, 0.0, 0.0]; 3]].concat()
    );
}

#[test]
fn generated_tangents_follow_each_placements_morph_weights() {
    // At full weight, the square is turned a quarter about z.
    let mut model = square();
    let offsets = model.vectors(&[
        [0.0_f32; 3],
        [-1.0, 1.0, 0.0],
        [-1.0, -1.0, 0.0],
        [-2.0, 0.0, 0.0],
    ]);
    model.primitive()["targets"] = json!([{"POSITION": offsets}]);
    model.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [1]}]);

    let (x, y) = ([1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]);
    let asset = model.asset();
    let mut poser = asset.poser(&everything(Want::Always));
    for (pose, expected) in [
        (Pose::new(), [x, y]),
        (Pose::new().weights(0, [1.0]), [y, y]),
        (Pose::new(), [x, y]),
    ] {
        let WorldMesh { tangents, .. } = poser.pose(&pose).unwrap();
        assert_close(
            tangents.as_ref().unwrap(),
            expected.map(|it| [it; 6]).as_flattened(),
        );
    }
}

#[test]
fn stored_tangents_are_kept_unasked_only_if_all_triangles_have_them() {
    let mut model = square();
    let bare = model.primitive().clone();
    model.primitive()["attributes"]["TANGENT"] =
        model.vectors(&[[0.0_f32, 1.0, 0.0, 1.0]; 4]).into();
    model.mesh(json!({"attributes": {"POSITION": 0}, "mode": 1}));
    assert_eq!(
        with(&model, Want::IfPresent).tangents.unwrap()[0],
        [0.0, 1.0, 0.0, 1.0]
    );

    model.mesh(bare);
    let mesh = with(&model, Want::IfPresent);
    assert_eq!((mesh.positions.len(), mesh.tangents), (12, None));
}
