//! All that is not geometry, and the files that are written.

use std::fs;

use gltf_geom::convert::Convert;
use gltf_geom::{Asset, ErrorKind};
use serde_json::json;

use super::{converted, format_of, glb, modes, positions, quantize, sheet, shrink};
use crate::fixture::{Model, refused};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\nand so on";

#[test]
fn the_grid_is_undone_by_a_new_child() {
    let node = json!({"name": "a", "mesh": 0, "camera": 0, "children": [1], "scale": [2, 2, 2], "extras": {"mesh": 7}});
    let (_, json) = converted(&sheet().with("/nodes", json!([node, {}])), &quantize());
    let expected = json!({"name": "a", "camera": 0, "children": [1, 2], "scale": [2, 2, 2], "extras": {"mesh": 7}});
    assert_eq!(
        (&json["nodes"][0], &json["nodes"][2]["mesh"]),
        (&expected, &json!(0))
    );
    assert_eq!(json["extensionsRequired"], json!(["KHR_mesh_quantization"]));
}

#[test]
fn a_mesh_that_must_keep_its_node_or_its_units_keeps_floats() {
    let mut morphed = sheet();
    morphed.primitive()["targets"] =
        json!([{"POSITION": positions(&mut morphed, &[[0.5; 3]; 64])}]);
    let volume = json!([{"extensions": {"KHR_materials_volume": {"thicknessFactor": 0.1}}}]);
    for model in [
        morphed,
        sheet().with("/extensions", json!({"ACME_colliders": {"node": 0}})),
        sheet().with("/nodes/0/extensions", json!({"EXT_instance_features": {}})),
        sheet()
            .with("/materials", volume)
            .with("/meshes/0/primitives/0/material", json!(0)),
    ] {
        let (asset, json) = converted(&model, &shrink());
        assert_eq!(
            (format_of(&asset, "POSITION"), &json["nodes"]),
            ("VEC3 f32".into(), &model.json["nodes"])
        );
    }
}

#[test]
fn extras_and_extensions_keep_their_very_text() {
    let value = r#"{ "big": 12345678901234567890123, "small": 1.10, "text": "\u00e9 \" x" }"#;
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, "extras": {value}, "nodes": [ {{"name": "a \" b", "extras": {value}}} ],
            "meshes": [{{"primitives": [{{"attributes": {{}}, "extensions": {{"ACME_x": {value}}}}}]}}]}}"#
    );
    let output = glb(&Asset::from_slice(text.as_bytes()).unwrap(), &shrink());
    let json = Asset::from_slice(&output).unwrap().json().into_owned();
    assert_eq!(json.matches(value).count(), 3, "{json}");
    assert!(
        json.contains(r#""nodes":[{"name":"a \" b","extras":"#),
        "{json}"
    );
}

/// A sheet, with a view and an accessor that nothing in core glTF uses.
fn with_leftovers() -> Model {
    let mut model = sheet();
    model.view(b"table", json!({}));
    model.scalars(&[7_u8, 8, 9]);
    model
}

#[test]
fn what_nothing_uses_is_left_out() {
    let (_, json) = converted(&with_leftovers(), &Convert::new());
    assert_eq!(json["buffers"][0]["byteLength"], 64 * 12 + 49 * 12);
    assert_eq!(json["accessors"].as_array().unwrap().len(), 2);
}

#[test]
fn an_extension_that_may_name_data_keeps_its_indices_and_bytes() {
    let model = with_leftovers().with(
        "/extensions",
        json!({"ACME_table": {"rows": 2, "index": {"bufferView": 1}}}),
    );
    for options in modes() {
        let (before, (after, json)) = (model.asset(), converted(&model, &options));
        assert_eq!(*after.view_bytes(2).unwrap(), *b"table");
        assert_eq!(after.view_bytes(1).unwrap(), before.view_bytes(1).unwrap());
        assert_eq!(
            *after
                .accessor(2)
                .unwrap()
                .integers::<u8>()
                .read::<u8>()
                .unwrap(),
            [7, 8, 9]
        );
        assert_eq!(json["meshes"], model.json["meshes"]);
    }
}

#[test]
fn images_go_into_a_glb_or_beside_a_gltf_and_a_missing_one_keeps_its_uri() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a b.png"), PNG).unwrap();
    let mut model = sheet();
    let view = model.view(b"\xff\xd8\xff photo", json!({}));
    model.json["images"] = json!([
        {"uri": "a%20b.png", "name": "first"}, {"bufferView": view, "mimeType": "image/jpeg"},
        {"uri": "data:image/png;base64,AQID"}, {"uri": "gone.png"}, {"uri": "a%20b.png"},
    ]);
    let asset = Asset::open(model.write(folder.path(), "in.gltf")).unwrap();
    let converted = asset.convert(&shrink()).unwrap();
    assert_eq!(
        Vec::from_iter(converted.report().warnings.iter().map(|it| it.pointer())),
        ["/images/3"]
    );

    let out = tempfile::tempdir().unwrap();
    for (name, files) in [("one.glb", 1), ("x #1.gltf", 6)] {
        converted.save(out.path().join(name)).unwrap();
        assert_eq!(fs::read_dir(out.path()).unwrap().count(), files);
        let after = Asset::open(out.path().join(name)).unwrap();
        let images = Vec::from_iter(after.images().unwrap());
        for (index, bytes) in [
            (0, PNG),
            (1, b"\xff\xd8\xff photo"),
            (2, &[1, 2, 3]),
            (4, PNG),
        ] {
            assert_eq!(*images[index].bytes().unwrap(), *bytes);
        }
        assert_eq!(
            (images[0].name(), images[3].uri().as_deref()),
            (Some("first"), Some("gone.png"))
        );
        assert_eq!(
            after.primitive(0, 0).unwrap().triangles().unwrap().len(),
            98
        );
    }
}

#[test]
fn no_file_of_the_input_is_replaced_and_then_none_is_written() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.0.png"), PNG).unwrap();
    let path = sheet()
        .with("/images", json!([{"uri": "out.0.png"}]))
        .write(folder.path(), "in.gltf");
    let asset = Asset::open(&path).unwrap();
    let converted = asset.convert(&quantize()).unwrap();
    for name in ["in.gltf", "out.gltf"] {
        refused(
            converted.save(folder.path().join(name)),
            "",
            "which is an input",
        );
    }
    refused(
        converted.save(folder.path().join("out.obj")),
        "",
        "must end in .glb or .gltf",
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn views_that_overlap_count_against_the_budget() {
    let mut model = sheet().with("/extensionsUsed", json!(["ACME_table"]));
    let view = model.view(&[1; 100_000], json!({}));
    for _ in 0..20 {
        model.add("bufferViews", model.json["bufferViews"][view].clone());
    }
    let asset = gltf_geom::Options::new()
        .max_bytes(1 << 20)
        .open_bytes(model.glb())
        .unwrap();
    assert!(matches!(
        asset.convert(&Convert::new()).unwrap_err().kind(),
        ErrorKind::Budget { .. }
    ));
}

#[test]
fn an_accessor_that_is_two_kinds_of_attribute_leaves_a_valid_file() {
    let mut model = Model::triangle();
    let shared = model.vectors(&[[0_f32, 0.0, 1.0]; 3]);
    model.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": shared, "COLOR_0": shared});
    let check = |glb| gltf_geom::Options::new().check_bytes(glb);
    assert!(check(model.glb()).is_valid());
    for options in modes() {
        let report = check(glb(&model.asset(), &options));
        assert!(report.is_valid(), "{report}");
    }
}

#[test]
fn a_mesh_that_only_an_extension_places_is_not_rounded() {
    let mut model = Model::triangle();
    let points = [
        [0.123_456_7, 0.0, 0.0],
        [1.0, 0.765_432_1, 0.0],
        [0.0, 1.0, 0.333_333_3],
    ];
    let accessor = positions(&mut model, &points);
    model.mesh(json!({"attributes": {"POSITION": accessor}}));
    let levels = json!({"mesh": 0, "extensions": {"MSFT_lod": {"ids": [2]}}});
    let model = model
        .with("/extensionsUsed", json!(["MSFT_lod"]))
        .with(
            "/nodes",
            json!([{"scale": [100, 100, 100], "children": [1]}, levels, {"mesh": 1}]),
        )
        .with("/scenes", json!([{"nodes": [0]}]));
    let (asset, _) = converted(&model, &shrink());
    assert_eq!(
        *asset.primitive(1, 0).unwrap().positions().unwrap().unwrap(),
        points
    );
}

#[test]
fn an_image_of_another_format_keeps_its_kind_of_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wood.TGA"), [0; 18]).unwrap();
    let model = Model::triangle().with("/images", json!([{"uri": "wood.TGA"}]));
    let asset = Asset::open(model.write(folder.path(), "in.gltf")).unwrap();
    let converted = asset.convert(&Convert::new()).unwrap();
    converted.save(folder.path().join("out.gltf")).unwrap();
    assert_eq!(fs::read(folder.path().join("out.0.tga")).unwrap(), [0; 18]);
}
