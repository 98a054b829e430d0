//! `gltf-geom info`.

use serde_json::{Value, json};

use crate::fixture::Model;
use crate::program::run;
use crate::reading::{folder_with, quantized};

#[test]
fn it_lists_the_file_and_each_primitive() {
    let model = quantized()
        .with("/extensionsRequired", json!(["KHR_mesh_quantization"]))
        .with("/scenes", json!([{"name": "all", "nodes": [0]}]));
    let size = model.glb().len();
    assert!(size < 1000);
    let expected = format!(
        r#"a.glb
  format     GLB 2.0, {size} B
  extension  KHR_mesh_quantization (required)
  buffer 0   BIN chunk, 92 B
  scene 0    "all", 1 root node, the default
  geometry   1 mesh, 1 primitive, 3 vertices, 1 triangle

mesh 0 "wheel"
  primitive 0: 3 vertices, 1 triangle
    NORMAL             VEC3 i8 normalized  3   9 B  accessor 2  stride 4
    POSITION           VEC3 f32            3  36 B  accessor 0
    indices            SCALAR u16          3   6 B  accessor 1
    target 0 POSITION  VEC3 f32            3  36 B  accessor 3
"#
    );
    assert_eq!(
        run(folder_with(&model).path(), &["info", "a.glb"]).output(),
        expected
    );
}

#[test]
fn it_needs_no_buffer_and_notes_what_is_broken() {
    let model = quantized()
        .with("/buffers/0/uri", "missing.bin".into())
        .with("/accessors/2/count", Value::Null)
        .with("/extensionsRequired", json!(["ACME_geometry"]));
    let info = run(folder_with(&model).path(), &["info", "a.glb", "--json"]).json();
    let primitive = &info["meshes"][0]["primitives"][0];
    assert_eq!(
        info["buffers"],
        json!([{"source": "missing.bin", "size": 92}])
    );
    assert_eq!([&primitive["vertices"], &primitive["items"]], [3, 1]);
    assert_eq!(
        primitive["attributes"][0]["error"],
        "/accessors/2: has no `count`"
    );
    assert!(info["refusal"].as_str().unwrap().contains("ACME_geometry"));
}

#[test]
fn one_bad_file_does_not_keep_the_others_from_being_listed() {
    let folder = folder_with(&Model::triangle());
    Model::triangle().write(folder.path(), "c.gltf");
    let run = run(
        folder.path(),
        &["info", "--json", "a.glb", "b.glb", "c.gltf"],
    );
    let parse = |line| serde_json::from_str::<Value>(line).unwrap()["container"].take();
    assert_eq!(
        run.stdout.lines().map(parse).collect::<Vec<_>>(),
        ["GLB", "glTF"]
    );
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("b.glb"), "{}", run.stderr);
}

#[test]
fn sizes_total_the_file_and_name_the_largest_items() {
    let (model, folder) = (quantized(), folder_with(&quantized()));
    let text = run(folder.path(), &["info", "a.glb", "--sizes"]).output();
    let row = |start| {
        let line = text.lines().find(|line| line.starts_with(start)).unwrap();
        Vec::from_iter(line.split_whitespace().filter(|word| !word.ends_with('%'))).join(" ")
    };
    assert_eq!(row("vertices"), "vertices 47 B 72 B");
    assert_eq!(row("mesh 0"), r#"mesh 0 "wheel" 89 B 120 B"#);

    let json = run(folder.path(), &["info", "a.glb", "--sizes", "--json"]).output();
    let json: Value = serde_json::from_str(&json).unwrap();
    let sizes = json["sizes"].as_object().unwrap().values();
    let total: u64 = sizes.map(|size| size.as_u64().unwrap()).sum();
    assert_eq!(total, model.glb().len() as u64);
}
