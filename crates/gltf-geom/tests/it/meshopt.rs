//! EXT_meshopt_compression and KHR_meshopt_compression, against the reference decoder.

use gltf_geom::{Options, Subject};
use serde_json::{Value, json};

use crate::budget::{is_refused_early, runs_out_of_memory, within};
use crate::fixture::{Model, refused};
use crate::stores::in_every_store;
use crate::streams::{EXT_MESHOPT, KHR_MESHOPT, Meshopt};

#[test]
fn every_mode_filter_and_version_decodes_as_the_reference_does() {
    for (name, meshopt) in Meshopt::all() {
        // The filters' rounding may differ by one step from one implementation to another.
        let (size, tolerance) = match meshopt.extension["filter"].as_str().unwrap() {
            "NONE" | "EXPONENTIAL" => (1, 0),
            _ => (
                meshopt.extension["byteStride"].as_u64().unwrap() as usize / 4,
                1,
            ),
        };
        let is_close = |(a, b): (&[u8], &[u8])| match size {
            1 => (a[0].wrapping_sub(b[0]) as i8).unsigned_abs() <= tolerance,
            _ => {
                i16::from_le_bytes([a[0], a[1]])
                    .wrapping_sub(i16::from_le_bytes([b[0], b[1]]))
                    .unsigned_abs()
                    <= 1
            }
        };
        for extension in [EXT_MESHOPT, KHR_MESHOPT] {
            let (asset, expected) = (meshopt.model(extension).asset(), meshopt.decoded());
            let read = asset
                .accessor(0)
                .unwrap()
                .integers::<u8>()
                .read::<u8>()
                .unwrap();
            assert_eq!(read.len(), expected.len());
            assert!(
                *read == expected || read.chunks(size).zip(expected.chunks(size)).all(is_close),
                "{name}"
            );
        }
    }
}

#[test]
fn accessors_apply_to_the_decoded_bytes_from_every_store() {
    let (vertices, triangles) = (Meshopt::named("floats v1"), Meshopt::named("TRIANGLES 4"));
    let mut model = vertices.model(KHR_MESHOPT);
    triangles.add_to(&mut model, KHR_MESHOPT);
    let model = model
        .with("/bufferViews/0/byteStride", 12.into())
        .with("/accessors/0", json!({"bufferView": 0, "byteOffset": 4, "componentType": 5126, "type": "VEC2", "count": 25}))
        .with("/accessors/1", json!({"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": 96}))
        .with("/meshes", json!([{"primitives": [{"attributes": {"_YZ": 0}, "indices": 1}]}]));
    let expected: Vec<u8> = vertices
        .decoded()
        .chunks(12)
        .flat_map(|vertex| vertex[4..].to_vec())
        .collect();

    in_every_store(&model, &Options::new(), |_, asset| {
        let geometry = asset.decode().unwrap();
        let primitive = geometry.primitives().next().unwrap();
        assert_eq!(
            bytemuck::cast_slice::<_, u8>(primitive.attribute("_YZ").unwrap().values()),
            expected
        );
        assert_eq!(
            bytemuck::cast_slice::<_, u8>(primitive.indices().unwrap()),
            triangles.decoded()
        );
    });
}

#[test]
fn a_view_is_decoded_once_and_its_fallback_is_never_loaded() {
    let meshopt = Meshopt::named("floats v0");
    let model = meshopt
        .model(EXT_MESHOPT)
        .with("/extensionsRequired", Value::Null);
    let asset = model.with("/buffers/1/uri", "fallback.bin".into()).asset();
    let asset = asset.with_buffers(|path| panic!("{path} was loaded"));
    let (first, second) = (asset.view_bytes(0).unwrap(), asset.view_bytes(0).unwrap());
    assert_eq!(*first, meshopt.decoded());
    assert_eq!(first.as_ptr(), second.as_ptr());
}

#[test]
fn views_are_decoded_side_by_side() {
    let streams = [
        "densest v0",
        "floats v0",
        "densest v0",
        "two blocks v1",
        "densest v0",
        "densest v0",
    ]
    .map(Meshopt::named);
    let mut model = Model::new();
    streams
        .iter()
        .for_each(|stream| stream.add_to(&mut model, KHR_MESHOPT));
    let geometry = Options::new()
        .threads(3)
        .open_bytes(model.glb())
        .unwrap()
        .decode()
        .unwrap();
    for (primitive, stream) in geometry.primitives().zip(streams) {
        let values = primitive
            .attribute("_BYTES")
            .unwrap()
            .values()
            .iter()
            .copied();
        assert!(values.eq(stream.decoded().into_iter().map(f32::from)));
    }
}

#[test]
fn a_stream_that_is_cut_at_any_length_is_refused() {
    for name in ["floats v0", "floats v1", "TRIANGLES 2", "INDICES 4"] {
        let mut meshopt = Meshopt::named(name);
        while meshopt.stream.pop().is_some() && !meshopt.stream.is_empty() {
            refused(
                meshopt.model(KHR_MESHOPT).asset().decode(),
                "/bufferViews/0",
                "corrupt meshopt",
            );
        }
    }
}

#[test]
fn combinations_that_the_extension_rules_out_are_refused() {
    for (name, property, value, words) in [
        ("floats v0", "mode", json!("POINTS"), "ATTRIBUTES"),
        ("floats v0", "filter", json!("SEPIA"), "OCTAHEDRAL"),
        ("floats v0", "byteStride", json!(6), "multiple of 4"),
        ("floats v0", "byteStride", json!(260), "up to 256"),
        ("floats v0", "buffer", json!(5), "/buffers/5"),
        ("QUATERNION 8 12 v0", "byteStride", json!(4), "expected 8"),
        ("COLOR 4 8 v1", "byteStride", json!(12), "4 or 8"),
        ("INDICES 2", "byteStride", json!(1), "2 or 4"),
        ("INDICES 2", "filter", json!("COLOR"), "NONE"),
        ("TRIANGLES 2", "count", json!(97), "multiple of 3"),
    ] {
        let pointer = format!("/bufferViews/0/extensions/{KHR_MESHOPT}/{property}");
        let model = Meshopt::named(name)
            .model(KHR_MESHOPT)
            .with(&pointer, value);
        refused(model.asset().decode(), &pointer, words);
    }
}

#[test]
fn decompression_is_under_the_budget_before_it_starts() {
    let (densest, mut model) = (Meshopt::named("densest v1"), Model::new());
    for n in 0..3 {
        densest.add_to(&mut model, KHR_MESHOPT);
        model.json["accessors"][n]["count"] = 1.into();
    }
    let length = densest.length() as u64;
    let (one_too_large, all_too_large) =
        (within(length - 1, &model), within(3 * length - 1, &model));
    is_refused_early(|| one_too_large.view_bytes(0));
    is_refused_early(|| one_too_large.explain(Subject::Accessor(0), 0));
    is_refused_early(|| all_too_large.decode());
    runs_out_of_memory(|| all_too_large.view_bytes(0));
    all_too_large.view_bytes(0).unwrap();
}

#[test]
fn a_count_beyond_the_densest_stream_is_refused_without_allocating() {
    let mut meshopt = Meshopt::named("densest v1");
    assert!(meshopt.length() > 1000 * meshopt.stream.len());
    meshopt.extension["count"] = 140_000.into();
    let asset = meshopt.model(KHR_MESHOPT).asset();
    refused(
        crate::allocator::starved(10_000, || asset.view_bytes(0)),
        "/bufferViews/0",
        "too short",
    );
}

#[test]
fn summaries_and_explanations_show_the_compression() {
    let asset = Meshopt::named("OCTAHEDRAL 4 8 v0")
        .model(EXT_MESHOPT)
        .asset();
    let method = "meshopt ATTRIBUTES, OCTAHEDRAL filter";
    let summary = asset.summary().unwrap();
    assert_eq!(
        summary.meshes[0].primitives[0].attributes[0]
            .compression
            .as_deref(),
        Some(method)
    );
    assert!(
        asset
            .explain(Subject::Accessor(0), 5)
            .unwrap()
            .to_string()
            .contains(method)
    );
}
