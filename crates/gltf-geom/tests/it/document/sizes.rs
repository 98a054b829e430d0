//! Where a model's bytes go.

use std::fs;

use gltf_geom::Asset;
use gltf_geom::sizes::Content::{self, *};
use serde_json::json;

use crate::fixture::{Model, TRIANGLE};

const KINDS: [Content; 7] = [
    Vertices,
    Indices,
    MorphTargets,
    Animations,
    Skins,
    Images,
    Unused,
];

/// 36 bytes of vertices, 6 of indices, 2 of padding, 36 of a target, 16 of keys, 64 of a skin,
/// 300 of an image, and 20 that nothing uses.
fn model() -> Model {
    let mut model = Model::triangle();
    let target = model.vectors(&TRIANGLE);
    model.mesh(json!({"attributes": {"POSITION": 0}, "targets": [{"POSITION": target}]}));
    let sampler =
        json!({"input": model.scalars(&[0.0_f32]), "output": model.vectors(&TRIANGLE[..1])});
    model.add("animations", json!({"samplers": [sampler, sampler]}));
    let matrices = model.vectors(&[[0.0_f32; 16]]);
    model.add("skins", json!({"inverseBindMatrices": matrices}));
    let view = model.view(&[0; 300], json!({}));
    model.add("images", json!({"name": "wood", "bufferView": view}));
    model.view(&[0; 20], json!({}));
    model
}

#[test]
fn each_byte_of_a_glb_is_counted_once() {
    let (model, sizes) = (model(), model().asset().sizes().unwrap());
    assert_eq!(
        KINDS.map(|kind| sizes.stored[&kind]),
        [36, 6, 36, 16, 64, 300, 22]
    );
    assert_eq!(
        KINDS.map(|kind| sizes.decoded[&kind]),
        [36, 12, 36, 16, 64, 300, 0]
    );
    assert_eq!(sizes.stored.values().sum::<u64>(), model.glb().len() as u64);
    let largest = &sizes.largest[0];
    assert_eq!(
        (largest.kind, largest.name.as_deref(), largest.stored),
        ("image", Some("wood"), 300)
    );
}

#[test]
fn files_count_once_however_often_they_are_named_and_missing_ones_are_listed() {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), model());
    fs::write(folder.path().join("a.png"), [0; 1000]).unwrap();
    for uri in ["a.png", "./a.png", "gone.png", "data:;base64,AAAA"] {
        model.add("images", json!({"uri": uri}));
    }
    let sizes = Asset::open(model.write(folder.path(), "m.gltf"))
        .unwrap()
        .sizes()
        .unwrap();
    let files = fs::read_dir(folder.path()).unwrap();
    let total: u64 = files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum();
    assert_eq!(sizes.stored.values().sum::<u64>(), total);
    assert_eq!(sizes.stored[&Images], 300 + 1000 + 17);
    assert!(sizes.unreadable.len() == 1 && sizes.unreadable[0].contains("gone.png"));
}

#[test]
fn compressed_bytes_are_shared_by_what_they_decode_to() {
    let mut model = Model::new();
    model.view(&[0; 90], json!({}));
    let stream =
        json!({"buffer": 0, "byteLength": 90, "byteStride": 12, "count": 30, "mode": "ATTRIBUTES"});
    model.json["bufferViews"][0] =
        json!({"buffer": 1, "byteLength": 360, "extensions": {"EXT_meshopt_compression": stream}});
    model.add("buffers", json!({"byteLength": 360}));
    for (offset, count) in [(0, 10), (120, 20)] {
        let positions = json!({"bufferView": 0, "byteOffset": offset, "count": count, "type": "VEC3", "componentType": 5126});
        let positions = model.add("accessors", positions);
        model.mesh(json!({"attributes": {"POSITION": positions}}));
    }
    let sizes = model.asset().sizes().unwrap();
    let meshes = sizes
        .largest
        .iter()
        .map(|mesh| (mesh.index, mesh.stored, mesh.decoded));
    assert_eq!(Vec::from_iter(meshes), [(1, 60, 240), (0, 30, 120)]);
}
