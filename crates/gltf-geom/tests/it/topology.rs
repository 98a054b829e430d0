//! The seven modes, restarts, and the range of indices.

use gltf_geom::{Component, Options};
use serde_json::json;

use crate::fixture::{Model, refused};
use crate::stores::in_every_store;

fn model<C: Component>(mode: u32, vertices: usize, indices: Option<&[C]>) -> Model {
    let mut model = Model::new();
    let positions = model.add(
        "accessors",
        json!({"componentType": 5126, "type": "VEC3", "count": vertices}),
    );
    let indices = indices.map(|indices| model.scalars(indices));
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices, "mode": mode}));
    model
}

/// The corners of the points, of the lines and of the triangles, on which both ways to read agree.
fn corners(model: &Model) -> [Vec<u32>; 3] {
    let asset = model.asset();
    let (primitive, geometry) = (asset.primitive(0, 0).unwrap(), asset.decode().unwrap());
    let (lines, triangles) = (primitive.lines().unwrap(), primitive.triangles().unwrap());
    let decoded = geometry.primitives().next().unwrap();
    assert_eq!(
        (&lines, &triangles),
        (&decoded.lines().unwrap(), &decoded.triangles().unwrap())
    );
    [
        primitive.points().unwrap().into(),
        lines.concat(),
        triangles.concat(),
    ]
}

#[test]
fn each_mode_makes_its_items_and_drops_an_incomplete_last_one() {
    let of_five_vertices: [(usize, &[u32]); 7] = [
        (1, &[0, 1, 2, 3, 4]),
        (2, &[0, 1, 2, 3]),
        (2, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 0]),
        (2, &[0, 1, 1, 2, 2, 3, 3, 4]),
        (3, &[0, 1, 2]),
        (3, &[0, 1, 2, 1, 3, 2, 2, 3, 4]),
        (3, &[1, 2, 0, 2, 3, 0, 3, 4, 0]),
    ];
    // A strip keeps its degenerate triangles, which decide how the later ones face.
    let indices = [9_u8, 4, 4, 0, 7];
    for (mode, (size, items)) in (0..).zip(of_five_vertices) {
        let mut expected = [vec![], vec![], vec![]];
        expected[size - 1] = items.into();
        assert_eq!(
            corners(&model::<u8>(mode, 5, None)),
            expected,
            "mode {mode}"
        );
        expected[size - 1] = items.iter().map(|&n| indices[n as usize].into()).collect();
        assert_eq!(
            corners(&model(mode, 10, Some(&indices))),
            expected,
            "mode {mode}"
        );
        for too_few in 0..size {
            assert_eq!(
                corners(&model::<u8>(mode, too_few, None)).concat(),
                [0_u32; 0]
            );
        }
    }
}

#[test]
fn restart_values_split_strips_loops_and_fans() {
    const R: u32 = u32::MAX;
    let indices = [R, 0, 1, 2, R, R, 7, R, 3, 4, 5, 6, R];
    let expected: [(u32, &[u32]); 4] = [
        (2, &[0, 1, 1, 2, 2, 0, 3, 4, 4, 5, 5, 6, 6, 3]),
        (3, &[0, 1, 1, 2, 3, 4, 4, 5, 5, 6]),
        (5, &[0, 1, 2, 3, 4, 5, 4, 6, 5]),
        (6, &[1, 2, 0, 4, 5, 3, 5, 6, 3]),
    ];
    for (mode, expected) in expected {
        for model in [
            model(mode, 8, Some(&indices.map(|index| index as u8))),
            model(mode, 8, Some(&indices.map(|index| index as u16))),
            model(mode, 8, Some(&indices)),
        ] {
            assert_eq!(corners(&model).concat(), expected, "mode {mode}");
        }
    }
}

#[test]
fn in_a_list_the_largest_value_is_an_ordinary_index() {
    assert_eq!(
        corners(&model(4, 256, Some(&[0_u8, 1, 255])))[2],
        [0, 1, 255]
    );
    let error = model(4, 255, Some(&[0_u8, 1, 255])).asset().decode();
    refused(error, "/meshes/0/primitives/0/indices", "entry 2 is 255");
}

#[test]
fn an_index_out_of_range_is_refused_wherever_it_is() {
    for (mode, position) in [(4, 0), (5, 65_536), (4, 499_999)] {
        let mut indices = vec![1_u16; 500_000];
        indices[position] = 3;
        in_every_store(
            &model(mode, 3, Some(&indices)),
            &Options::new().threads(2),
            |_, asset| {
                let words = format!("entry {position} is 3, but there are only 3 vertices");
                let pointer = "/meshes/0/primitives/0/indices";
                refused(asset.decode(), pointer, &words);
                refused(asset.primitive(0, 0).unwrap().triangles(), pointer, &words);
            },
        );
    }
}

#[test]
fn shared_indices_are_checked_against_each_primitive() {
    let mut model = Model::triangle();
    let fewer = model.vectors(&[[0_f32; 3]; 2]);
    model.mesh(json!({"attributes": {"POSITION": fewer}, "indices": 1}));
    refused(
        model.asset().decode(),
        "/meshes/1/primitives/0/indices",
        "only 2 vertices",
    );
}

#[test]
fn signed_and_float_indices_are_read_if_they_are_whole_and_not_negative() {
    assert_eq!(corners(&model(4, 3, Some(&[2_i16, 1, 0])))[2], [2, 1, 0]);
    assert_eq!(
        corners(&model(4, 3, Some(&[2_f32, 1.0, 0.0])))[2],
        [2, 1, 0]
    );
    refused(
        model(5, 3, Some(&[0_i8, -1, 2])).asset().decode(),
        "/accessors/1",
        "holds -1",
    );
    refused(
        model(4, 3, Some(&[0.5_f32])).asset().decode(),
        "/accessors/1",
        "holds 0.5",
    );
}
