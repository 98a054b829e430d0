//! `gltf-geom dump`.

use serde_json::json;

use crate::fixture::Model;
use crate::program::run;
use crate::reading::{folder_with, quantized};

#[test]
fn the_table_has_a_row_for_each_element_in_the_range() {
    let expected = r#"mesh 0 "wheel", primitive 0: triangles, 3 vertices

  NORMAL (VEC3 i8 normalized)
       1             0            -1             0
       2            -1             0             0

  POSITION (VEC3 f32)
       1             1             0             0
       2             0             1             0

  target 0 POSITION (VEC3 f32)
       1           0.1             0          -2.5
       2           0.1             0          -2.5

  indices
       1             1             2
"#;
    let folder = folder_with(&quantized());
    assert_eq!(
        run(folder.path(), &["dump", "a.glb", "--range", "1.."]).output(),
        expected
    );
}

#[test]
fn the_json_has_flat_lists_for_each_primitive() {
    let mut model = quantized();
    let matrix = model.accessor("MAT2", &[1_u8, 2, 9, 9, 3, 4], json!({}));
    let odd = model.vectors(&[[f32::NAN, f32::INFINITY]]);
    model.mesh(json!({"attributes": {"_\"M\"": matrix, "_ODD": odd}, "mode": 0}));
    let expected = json!({"primitives": [
        {
            "mesh": 0, "primitive": 0, "mode": 4, "vertices": 3, "indices": [0, 1, 2],
            "attributes": {
                "POSITION": [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0],
                "NORMAL": [0.0, 0.0, 1.0, 0.0, -1.0, 0.0, -1.0, 0.0, 0.0],
            },
            "targets": [{"POSITION": ([0.1, 0.0, -2.5].repeat(3))}],
        },
        {
            "mesh": 1, "primitive": 0, "mode": 0, "vertices": 1, "indices": null,
            "attributes": {"_\"M\"": [1.0, 2.0, 3.0, 4.0], "_ODD": [null, null]},
            "targets": [],
        },
    ]});
    assert_eq!(
        run(folder_with(&model).path(), &["dump", "a.glb", "--json"]).json(),
        expected
    );

    let empty = run(
        folder_with(&Model::new()).path(),
        &["dump", "a.glb", "--json"],
    );
    assert_eq!(empty.json(), json!({"primitives": []}));
}

#[test]
fn floats_that_are_printed_on_several_threads_read_back_exactly_and_in_order() {
    let floats: Vec<f32> = (0..100_000).map(|n| f32::from_bits(n * 21_383)).collect();
    let mut model = Model::new();
    model.scalars(&floats);
    model.mesh(json!({"attributes": {"_X": 0}}));
    let text = run(
        folder_with(&model).path(),
        &["dump", "a.glb", "--json", "--threads", "4"],
    )
    .output();
    let list = text
        .split_once("\"_X\":[")
        .unwrap()
        .1
        .split_once(']')
        .unwrap()
        .0;
    assert!(
        list.split(',')
            .map(|number| number.parse::<f32>().unwrap())
            .eq(floats)
    );
}

#[test]
fn options_pick_a_mesh_a_primitive_an_attribute_and_a_range() {
    let mut model = quantized();
    model.add("meshes", json!({"primitives": [{"attributes": {"POSITION": 9}}, model.json["meshes"][0]["primitives"][0]]}));
    let folder = folder_with(&model);
    let dump = |options: &str| {
        let arguments = format!("dump a.glb --json -m 1 -p 1 {options}");
        run(folder.path(), &arguments.split(' ').collect::<Vec<_>>())
    };
    for (range, normals) in [
        ("2", json!([-1.0, 0.0, 0.0])),
        ("..1", json!([0.0, 0.0, 1.0])),
        ("7..9", json!([])),
    ] {
        let primitives = dump(&format!("-a NORMAL -r {range}")).json()["primitives"].take();
        assert_eq!(primitives.as_array().unwrap().len(), 1);
        assert_eq!(primitives[0]["attributes"], json!({"NORMAL": normals}));
    }
    dump("-a NORMALS").fails(2, "there are NORMAL, POSITION, indices");
    dump("-r 2..1").fails(2, "ends before it starts");
    dump("-r first").fails(2, "0..10");
}
