//! Meshes on which MikkTSpace by itself takes quadratic time, or overflows the stack.

use gltf_geom::scene::{Flatten, Pose, Want};
use serde_json::json;

use crate::fixture::Model;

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
