//! The budget is settled before anything is allocated, and a failed allocation is an error.

use gltf_geom::{Asset, ErrorKind, Options, Result};
use serde_json::json;

use crate::allocator;
use crate::fixture::{Model, refused};
use crate::stores::in_every_store;

pub fn within(max_bytes: u64, model: &Model) -> Asset<'static> {
    Options::new()
        .threads(1)
        .max_bytes(max_bytes)
        .open_bytes(model.glb())
        .unwrap()
}

/// Asserts that the budget refused a call before it took much memory.
#[track_caller]
pub fn is_refused_early<T>(call: impl FnOnce() -> Result<T>) {
    let (result, peak) = allocator::peak(call);
    let error = result.err().expect("the call succeeded");
    assert!(error.to_string().contains("`max_bytes`"), "{error}");
    assert!(peak < 200_000, "{peak} bytes were in use");
}

/// One primitive of this many vertices, which take no room in the file.
fn zeros(count: u64) -> Model {
    let mut model = Model::new();
    model.add(
        "accessors",
        json!({"componentType": 5126, "type": "VEC3", "count": count}),
    );
    model.mesh(json!({"attributes": {"POSITION": 0, "COLOR_0": 0}, "mode": 5}));
    model
}

#[test]
fn the_default_is_two_gibibytes_and_64_times_the_input() {
    let model = zeros(1 << 40);
    let limit = (2 << 30) + 64 * model.glb().len();
    refused(
        model.asset().decode(),
        "/accessors/0",
        &format!("budget of {limit};"),
    );
}

#[test]
fn the_limit_is_exact_and_for_each_call() {
    let asset = within(1200, &zeros(100));
    for _ in 0..3 {
        assert_eq!(asset.decode().unwrap().size(), 1200);
    }
    is_refused_early(|| within(1199, &zeros(100)).decode());
}

#[test]
fn a_count_that_nothing_backs_is_refused_by_every_read() {
    for count in [1 << 31, 1 << 61, i64::MAX as u64] {
        let asset = zeros(count).asset();
        let primitive = asset.primitive(0, 0).unwrap();
        is_refused_early(|| asset.decode());
        is_refused_early(|| primitive.positions());
        is_refused_early(|| primitive.colors(0));
        is_refused_early(|| primitive.triangles());
    }
}

#[test]
fn a_view_counts_once_for_each_accessor_that_passes_over_it() {
    for (count, stride) in [(100_000, 1), (500, 200)] {
        let mut model = Model::new();
        model.view(&[0; 100_000], json!({"byteStride": stride}));
        for n in 0..100 {
            model.add(
                "accessors",
                json!({"bufferView": 0, "componentType": 5121, "type": "SCALAR", "count": count}),
            );
            model.mesh(json!({"attributes": {"_X": n}}));
        }
        let asset = within(5_000_000, &model);
        is_refused_early(|| asset.decode());
    }
}

#[test]
fn printing_counts_each_copy_of_what_is_shared() {
    let (geometry, mut out) = (within(1200, &zeros(100)).decode().unwrap(), Vec::new());
    is_refused_early(|| geometry.write_json(&mut out));
    assert!(out.is_empty());
}

#[test]
fn a_summary_is_under_the_budget_too() {
    let model = Model::new().with("/meshes", json!([{"primitives": vec![json!({}); 10_000]}]));
    let asset = within(100_000, &model);
    is_refused_early(|| asset.summary());
}

#[track_caller]
pub fn runs_out_of_memory<T>(call: impl FnOnce() -> Result<T>) {
    let error = allocator::starved(200_000, call)
        .err()
        .expect("the call succeeded");
    assert!(
        matches!(error.kind(), ErrorKind::OutOfMemory { .. }),
        "{error}"
    );
}

#[test]
fn a_failed_allocation_is_an_error_and_the_asset_stays_usable() {
    let mut model = Model::new();
    let (vertices, indices) = (
        model.vectors(&vec![[0_u8; 3]; 100_000]),
        model.scalars(&[0_u8; 100_000]),
    );
    let attributes = json!({"POSITION": vertices, "COLOR_0": vertices});
    for (indices, mode) in [(Some(indices), 4), (None, 4), (None, 6)] {
        model.mesh(json!({"attributes": attributes, "indices": indices, "mode": mode}));
    }
    in_every_store(&model, &Options::new().threads(1), |_, asset| {
        asset.accessor(0).unwrap();
        runs_out_of_memory(|| asset.decode());
        for primitive in asset.primitives() {
            runs_out_of_memory(|| primitive.positions());
            runs_out_of_memory(|| primitive.colors(0));
            runs_out_of_memory(|| primitive.triangles());
        }
        asset.decode().unwrap();
    });
}

#[test]
fn a_failed_allocation_while_opening_is_an_error() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::new().threads(1));
    let long = Model::triangle().with("/extras", " ".repeat(300_000).into());
    for name in ["long.glb", "long.gltf"] {
        let path = long.write(folder.path(), name);
        runs_out_of_memory(|| options.open(&path));
    }
    for list in ["accessors", "bufferViews", "buffers", "meshes"] {
        let glb = Model::new()
            .with(&format!("/{list}"), vec![json!({}); 10_000].into())
            .glb();
        runs_out_of_memory(|| options.open_bytes(&glb));
    }
}

#[test]
#[cfg(feature = "meshopt")]
fn what_was_decompressed_can_be_released() {
    let stream = crate::streams::Meshopt::named("floats v0");
    let mut asset = within(1 << 20, &stream.model(crate::streams::KHR_MESHOPT));
    let expected = stream.decoded();
    let read = |asset: &Asset<'_>| {
        let (is_right, peak) = allocator::peak(|| *asset.view_bytes(0).unwrap() == expected);
        assert!(is_right);
        peak
    };
    assert!(read(&asset) >= stream.length());
    assert!(read(&asset) < stream.length());
    asset.release();
    assert!(read(&asset) >= stream.length());
}
