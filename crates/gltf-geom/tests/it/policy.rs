//! What is read although it breaks the specification, and what is refused: see docs/limits.md.

use gltf_geom::{Asset, ErrorKind, Options, Result};
use serde_json::{Value, json};

use crate::fixture::{Model, TRIANGLE, glb_of, refused};
use crate::specimens::embedded;

#[track_caller]
pub fn is_the_triangle(asset: Result<Asset<'_>>) {
    let geometry = asset.unwrap().decode().unwrap();
    let primitive = geometry.primitives().next().unwrap();
    assert_eq!(
        primitive.attribute("POSITION").unwrap().values(),
        TRIANGLE.as_flattened()
    );
    assert_eq!(primitive.indices().unwrap(), [0, 1, 2]);
}

fn open(bytes: impl Into<Vec<u8>>) -> Result<Asset<'static>> {
    Asset::from_owner(bytes.into())
}

fn changed(pointer: &str, value: Value) -> Result<Asset<'static>> {
    open(Model::triangle().with(pointer, value).glb())
}

fn decoded(asset: Result<Asset<'_>>) -> Result<gltf_geom::Geometry> {
    asset?.decode()
}

/// The triangle as JSON text, with one replacement.
fn respelled(old: &str, new: impl AsRef<[u8]>) -> Result<Asset<'static>> {
    let text = embedded(&Model::triangle()).json.to_string();
    let (before, after) = text.split_once(old).unwrap();
    open([before.as_bytes(), new.as_ref(), after.as_bytes()].concat())
}

#[test]
fn properties_whose_meaning_is_plain_are_read() {
    for (pointer, value) in [
        ("/accessors/0/min", Value::Null),
        ("/accessors/0/min", json!([5, 5, 5])),
        ("/accessors/0/max", json!("high")),
        ("/accessors/0/normalized", json!(true)),
        ("/accessors/1/normalized", json!(true)),
        ("/bufferViews/0/byteStride", json!(0)),
        ("/buffers/0/byteLength", Value::Null),
        ("/asset/version", json!("2.1")),
        ("/asset/version", json!(2.0)),
        ("/asset/minVersion", json!("2.0")),
        ("/images", json!([{"uri": "missing.png"}])),
        ("/meshes/0/primitives/0/material", json!(9)),
        ("/nodes", json!([{"mesh": 9, "matrix": "none"}])),
    ] {
        is_the_triangle(changed(pointer, value));
    }
}

#[test]
fn what_is_broken_but_not_in_use_does_no_harm() {
    let mut model = Model::triangle();
    model.add("accessors", json!({"bufferView": 9, "componentType": 1}));
    model.add("bufferViews", json!({"buffer": 0, "byteLength": 1000}));
    model.add("buffers", json!({"uri": "missing.bin", "byteLength": 1}));
    for item in [
        json!(7),
        json!({"normalized": 0, "sparse": "none", "type": []}),
    ] {
        for collection in ["accessors", "bufferViews", "buffers"] {
            model.add(collection, item.clone());
        }
    }
    is_the_triangle(open(model.glb()));
}

#[test]
fn a_malformed_item_fails_only_the_calls_that_depend_on_it() {
    let mut model = Model::triangle();
    let sound = model.primitive().clone();
    let accessor = model.add("accessors", model.json["accessors"][0].clone());
    model.json["accessors"][accessor]["normalized"] = json!(0);
    let primitives = json!([sound, {"attributes": [0]}, {"attributes": {"POSITION": accessor}}]);
    model.add("meshes", json!({"primitives": primitives, "name": {}}));
    model.add("meshes", json!({"primitives": 1}));
    model.add("meshes", json!("mesh"));

    let asset = model.asset();
    let outcomes = asset.primitives().map(|primitive| {
        let positions = primitive.positions().map(|read| read.unwrap().to_vec());
        positions.map_err(|error| error.pointer().to_owned())
    });
    let fails_at = |pointer: &str| Err(pointer.to_owned());
    assert_eq!(
        outcomes.collect::<Vec<_>>(),
        [
            Ok(TRIANGLE.to_vec()),
            Ok(TRIANGLE.to_vec()),
            fails_at("/meshes/1/primitives/1/attributes"),
            fails_at("/accessors/2/normalized"),
            fails_at("/meshes/2/primitives"),
            fails_at("/meshes/3"),
        ]
    );
}

#[test]
fn minus_one_for_an_optional_reference_means_absent() {
    let mut model = Model::triangle();
    *model.primitive() = json!({
        "attributes": {"POSITION": 0, "NORMAL": -1},
        "targets": [{"POSITION": -1}],
        "indices": -1,
        "material": -1,
    });
    let asset = model.asset();
    let primitive = asset.primitive(0, 0).unwrap();
    assert_eq!(*primitive.triangles().unwrap(), [[0, 1, 2]]);
    assert!(primitive.normals().unwrap().is_none() && primitive.material().is_none());
    assert_eq!(
        primitive.targets().next().unwrap().attribute_names().len(),
        0
    );
    refused(
        decoded(changed("/meshes/0/primitives/0/indices", json!(-2))),
        "/meshes/0/primitives/0/indices",
        "0 or more",
    );
}

#[test]
fn no_elements_need_no_bytes() {
    let mut model = Model::triangle();
    let view = model.add(
        "bufferViews",
        json!({"buffer": 0, "byteOffset": 900, "byteLength": 0}),
    );
    let empty = json!({"bufferView": view, "byteOffset": 12, "componentType": 5126, "type": "VEC3", "count": 0});
    let accessor = model.add("accessors", empty);
    model.mesh(json!({"attributes": {"POSITION": accessor}}));
    let asset = model.asset();
    assert!(asset.view_bytes(view).unwrap().is_empty());
    assert_eq!(
        asset
            .decode()
            .unwrap()
            .primitives()
            .nth(1)
            .unwrap()
            .vertex_count(),
        0
    );
}

#[test]
fn a_glb_may_lack_its_last_padding_but_none_of_its_data() {
    for declared in [42, 44] {
        let glb = Model::triangle()
            .with("/buffers/0/byteLength", declared.into())
            .glb();
        is_the_triangle(open(&glb[..glb.len() - 1]));
        is_the_triangle(open(&glb[..glb.len() - 2]));
        refused(
            decoded(open(&glb[..glb.len() - 3])),
            "/buffers/0",
            "truncated",
        );
    }
}

#[test]
fn the_place_of_a_syntax_error_does_not_depend_on_threads() {
    let mut model = Model::triangle();
    model.json["accessors"] = vec![model.json["accessors"][0].clone(); 4000].into();
    let text = serde_json::to_string_pretty(&model.json).unwrap();
    for (old, new) in [
        ("],\n  \"asset", "]\n  \"asset"),
        ("\"meshes\":", "\"meshes\""),
        ("\"indices\": 1", "\"indices\": 1,"),
    ] {
        let before = text.split_once(old).unwrap().0.lines().count();
        let broken = text.replace(old, new);
        let [one, two] = [1, 2].map(|threads| {
            let opened = Options::new()
                .threads(threads)
                .open_bytes(broken.as_bytes());
            opened.unwrap_err()
        });
        assert_eq!(one.to_string(), two.to_string());
        assert!(
            matches!(one.kind(), ErrorKind::Json { line, .. } if line - before < 2),
            "{one}"
        );
    }
}

#[test]
fn parsed_json_is_within_the_budget() {
    for collection in ["nodes", "accessors", "meshes"] {
        let text = format!(
            r#"{{"asset":{{"version":"2.0"}},"{collection}":[{}{{}}]}}"#,
            "{},".repeat(200_000)
        );
        let flatten = |options: Options| {
            options
                .open_bytes(text.as_bytes())?
                .posed(&Default::default())
                .map(drop)
        };
        flatten(Options::new()).unwrap();
        for threads in [1, 2] {
            let error = flatten(Options::new().threads(threads).max_bytes(5 << 20)).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Budget { .. }), "{error}");
        }
    }
}

#[test]
fn offsets_and_strides_may_be_unaligned_and_any_view_may_have_a_stride() {
    let mut model = Model::triangle();
    let rows = TRIANGLE.map(|vertex| [&[9], bytemuck::bytes_of(&vertex)].concat());
    let positions = model.view(&rows.concat(), json!({"byteStride": 13}));
    let indices = model.view(&[0, 0, 9, 1, 0, 9, 2, 0], json!({"byteStride": 3}));
    let model = model
        .with("/accessors/0/bufferView", positions.into())
        .with("/accessors/0/byteOffset", 1.into())
        .with("/accessors/1/bufferView", indices.into());
    is_the_triangle(open(model.glb()));
}

#[test]
fn chunks_may_be_padded_in_any_way_and_followed_by_anything() {
    let Model { json, bin } = Model::triangle();
    for padding in ["", " ", "  ", "   ", "\0", "\0\0", "\0\0\0", "\n\0"] {
        let text = format!("{json}{padding}");
        let (text, bin) = ((b"JSON", text.as_bytes()), (b"BIN\0", &bin[..]));
        is_the_triangle(open(glb_of(&[text, bin])));
        is_the_triangle(open(glb_of(&[text, bin, (b"MORE", b"odd")])));
        is_the_triangle(open(
            [glb_of(&[text, bin]), b"trailing bytes".into()].concat(),
        ));

        // The padding is there, but the chunk's length leaves it out.
        let mut glb = glb_of(&[text, bin]);
        let end = 20 + text.1.len();
        glb.splice(end..end, vec![b' '; end.next_multiple_of(4) - end]);
        is_the_triangle(open(glb));
    }
    let text = format!("\u{feff}{json}");
    is_the_triangle(open(glb_of(&[
        (b"JSON", text.as_bytes()),
        (b"BIN\0", &bin),
    ])));
}

#[test]
fn json_may_be_spelled_in_any_way() {
    for (old, new) in [
        ("{", "\u{feff}\r\n {"),
        (r#""count":3"#, r#""count":3.0"#),
        (r#""count":3"#, r#""count":0.3e1"#),
        (r#""count":3"#, r#""count":900,"count":3"#),
        (
            r#""count":3"#,
            r#""count":3,"sparse":null,"byteOffset":null"#,
        ),
        (r#""count":3"#, r#""c\u006funt":3"#),
        (r#""POSITION":0"#, r#""POSITION":9,"POSITI\u004fN":0"#),
        (r#""meshes":"#, r#""meshes":[],"meshes":"#),
        (r#""min":[0,0,0]"#, r#""min":[NaN,-Infinity,1e999]"#),
        (
            r#""count":3"#,
            r#""count":3,"extras":123456789012345678901234567890"#,
        ),
        ("application/", r"application\/"),
        ("base64,AAAA", r"base64,AA\r\nAA"),
        ("base64,AAAA", "base64,A%41AA"),
        ("application/octet-stream", ""),
    ] {
        is_the_triangle(respelled(old, new));
    }
    is_the_triangle(respelled(
        r#""primitives""#,
        b"\"name\":\"Latin-1 \xE9\",\"primitives\"",
    ));
}

#[test]
fn half_of_a_surrogate_pair_in_a_name_is_replaced() {
    let name = r#""name":"\ud83d \udce9\ud83d\ud83d\ude00\\ud800","primitives""#;
    let asset = respelled(r#""primitives""#, name).unwrap();
    assert_eq!(
        asset.primitive(0, 0).unwrap().mesh_name(),
        Some("\u{fffd} \u{fffd}\u{fffd}\u{1f600}\\ud800")
    );
    is_the_triangle(Ok(asset));

    let Model { json, bin } = Model::triangle();
    let text = json.to_string().replace(r#""primitives""#, name);
    is_the_triangle(open(glb_of(&[
        (b"JSON", text.as_bytes()),
        (b"BIN\0", &bin),
    ])));
}

#[test]
fn any_component_type_may_be_on_any_attribute() {
    let mut model = Model::new();
    let attributes = json!({
        "POSITION": model.vectors(&[[-2_i32, 0, 70_000]]),
        "NORMAL": model.normalized(&[[i32::MIN, 1 << 30, i32::MAX]]),
        "TEXCOORD_0": model.normalized(&[[u32::MAX, u32::MAX / 5]]),
        "JOINTS_0": model.vectors(&[[0_f32, 1.0, 2.0, 300.0]]),
    });
    model.mesh(json!({"attributes": attributes}));
    let asset = model.asset();
    let primitive = asset.primitive(0, 0).unwrap();
    assert_eq!(
        *primitive.positions().unwrap().unwrap(),
        [[-2.0, 0.0, 70_000.0]]
    );
    assert_eq!(*primitive.normals().unwrap().unwrap(), [[-1.0, 0.5, 1.0]]);
    assert_eq!(*primitive.uvs(0).unwrap().unwrap(), [[1.0, 0.2]]);
    assert_eq!(*primitive.joints(0).unwrap().unwrap(), [[0, 1, 2, 300]]);
}

#[test]
fn nan_and_infinity_pass_through() {
    let mut model = Model::new();
    model.scalars(&[f32::NAN, f32::NEG_INFINITY]);
    let asset = model.asset();
    let read = asset.accessor(0).unwrap().floats().read::<f32>().unwrap();
    assert!(read[0].is_nan() && read[1] == f32::NEG_INFINITY);
}

#[test]
fn only_extensions_that_may_change_geometry_are_refused() {
    is_the_triangle(changed(
        "/extensionsUsed",
        json!(["ACME_anything", "ACME_compression"]),
    ));
    for name in [
        "KHR_materials_pbrSpecularGlossiness",
        "EXT_texture_webp",
        "KHR_lights_punctual",
        "KHR_techniques_webgl",
        "KHR_animation_pointer",
        "KHR_mesh_quantization",
        "CESIUM_RTC",
        "KHR_interactivity",
        "KHR_xmp_json_ld",
        "MSFT_lod",
        "VRMC_vrm",
    ] {
        is_the_triangle(changed("/extensionsRequired", json!([name])));
    }

    let spz = "KHR_gaussian_splatting_compression_spz_2";
    for name in ["ACME_anything", spz] {
        let asset = changed("/extensionsRequired", json!(["KHR_texture_basisu", name])).unwrap();
        refused(asset.decode(), "/extensionsRequired/1", name);
        refused(asset.accessor(0), "/extensionsRequired/1", name);
        assert!(asset.summary().unwrap().refusal.unwrap().contains(name));
    }
    let undeclared = Model::triangle().with("/extensionsUsed", json!([spz]));
    let without_fallback = undeclared.with("/accessors/0/bufferView", Value::Null);
    refused(without_fallback.asset().decode(), "/extensionsUsed/0", spz);
}

#[test]
fn the_caller_may_vouch_for_an_extension() {
    let glb = Model::triangle()
        .with("/extensionsRequired", json!(["ACME_sound"]))
        .glb();
    let allowing = |name| Options::new().allow_extension(name).open_bytes(glb.clone());
    is_the_triangle(allowing("ACME_sound"));
    refused(
        decoded(allowing("ACME_other")),
        "/extensionsRequired/0",
        "`allow_extension`",
    );
}

#[test]
fn an_optional_extension_that_redefines_the_data_is_refused_by_name() {
    let name = "ASOBO_asset_optimized";
    refused(
        decoded(changed("/extensionsUsed", json!([7, name]))),
        "/extensionsUsed/1",
        name,
    );
    let undeclared = changed("/asset/extensions", json!({name: {}}));
    refused(
        decoded(undeclared),
        &format!("/asset/extensions/{name}"),
        name,
    );
}

/// The triangle's positions with these sparse indices, whose values are 1, 2, 3, ...
fn sparse(indices: &[u16]) -> Model {
    let mut model = Model::triangle();
    let values: Vec<_> = (1..=indices.len()).map(|n| [n as f32; 3]).collect();
    let ignored = json!({"byteStride": 16});
    let sparse = json!({
        "count": indices.len(),
        "indices": {"bufferView": model.view(bytemuck::cast_slice(indices), ignored.clone()), "componentType": 5123},
        "values": {"bufferView": model.view(bytemuck::cast_slice(&values), ignored)},
    });
    model.with("/accessors/0/sparse", sparse)
}

#[test]
fn sparse_lists_are_packed_and_of_unsorted_indices_the_last_wins() {
    let asset = sparse(&[2, 0, 2]).asset();
    let positions = asset.primitive(0, 0).unwrap().positions().unwrap().unwrap();
    assert_eq!(*positions, [[2.0; 3], TRIANGLE[1], [3.0; 3]]);
}

#[test]
fn sparse_lists_that_reach_too_far_are_refused() {
    refused(
        sparse(&[0, 3]).asset().decode(),
        "/accessors/0/sparse/indices",
        "entry 1 is 3",
    );
    for (pointer, value, at, words) in [
        ("/count", json!(2), "/indices", "needs bytes 0..4"),
        (
            "/values/byteOffset",
            json!(1),
            "/values",
            "needs bytes 1..13",
        ),
        ("/values", Value::Null, "", "has no `values`"),
    ] {
        let model = sparse(&[0]).with(&format!("/accessors/0/sparse{pointer}"), value);
        refused(
            model.asset().decode(),
            &format!("/accessors/0/sparse{at}"),
            words,
        );
    }
}

#[test]
fn sparse_indices_are_checked_even_if_there_are_no_elements() {
    let model = sparse(&[0])
        .with("/accessors/0/bufferView", Value::Null)
        .with("/accessors/0/count", 0.into());
    refused(
        model.asset().decode(),
        "/accessors/0/sparse/indices",
        "only 0 elements",
    );
}

#[test]
fn a_primitive_may_lack_attributes_and_have_its_own_number_of_targets() {
    let primitives = json!([
        {"attributes": {}, "indices": 1},
        {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}, {}]},
    ]);
    let geometry = decoded(changed("/meshes/0/primitives", primitives)).unwrap();
    let outline = geometry
        .primitives()
        .map(|p| (p.vertex_count(), p.indices(), p.targets().count()));
    assert_eq!(
        outline.collect::<Vec<_>>(),
        [(0, Some(&[0, 1, 2][..]), 0), (3, None, 2)]
    );
}

#[test]
fn an_attribute_that_is_longer_than_the_positions_is_cut() {
    let mut model = Model::triangle();
    let long = model.vectors(&[[0_f32, 0.0, 1.0]; 5]);
    let asset = model
        .with("/meshes/0/primitives/0/attributes/NORMAL", long.into())
        .asset();
    let normals = asset.primitive(0, 0).unwrap().normals().unwrap().unwrap();
    assert_eq!(*normals, [[0.0, 0.0, 1.0]; 3]);
}

#[test]
fn an_attribute_that_is_shorter_than_the_positions_is_refused() {
    let mut model = Model::triangle();
    let short = model.vectors(&TRIANGLE[1..]);
    let model = model.with("/meshes/0/primitives/0/targets", json!([{}]));
    for pointer in ["attributes/NORMAL", "targets/0/POSITION"] {
        let pointer = format!("/meshes/0/primitives/0/{pointer}");
        let asset = model.clone().with(&pointer, short.into()).asset();
        refused(
            asset.decode(),
            &pointer,
            "has 2 elements, but POSITION has 3",
        );
    }
}

#[test]
fn a_bad_value_is_refused_at_its_own_pointer() {
    for (pointer, value, words) in [
        ("/accessors/0/componentType", json!(5130), "5130"),
        ("/accessors/0/type", json!("VEC5"), "VEC3"),
        ("/accessors/0/count", json!(2.5), "must be an integer"),
        ("/accessors/0/count", json!("3"), "must be an integer"),
        ("/accessors/0/byteOffset", json!(-4), "0 or more"),
        (
            "/accessors/0/bufferView",
            json!(2),
            "/bufferViews/2, but the file has 2",
        ),
        ("/bufferViews/0/buffer", json!(1), "/buffers/1"),
        ("/bufferViews/0/byteStride", json!(8), "at least 12"),
        (
            "/meshes/0/primitives/0/attributes/POSITION",
            json!(2),
            "/accessors/2",
        ),
        ("/meshes/0/primitives/0/indices", json!(2), "/accessors/2"),
        (
            "/meshes/0/primitives/0/indices",
            json!(0),
            "expected SCALAR",
        ),
        ("/meshes/0/primitives/0/mode", json!(7), "0 to 6"),
        ("/meshes/0/primitives", json!({}), "must be an array"),
    ] {
        refused(decoded(changed(pointer, value)), pointer, words);
    }
}

#[test]
fn an_object_that_lacks_a_property_or_does_not_fit_is_refused() {
    for (object, property, value, words) in [
        ("/accessors/0", "count", Value::Null, "has no `count`"),
        ("/accessors/0", "type", Value::Null, "has no `type`"),
        (
            "/accessors/0",
            "componentType",
            Value::Null,
            "has no `componentType`",
        ),
        (
            "/accessors/0",
            "count",
            json!(4),
            "needs bytes 0..48 of /bufferViews/0, which has 36",
        ),
        ("/accessors/0", "count", json!(1_u64 << 62), "which has 36"),
        ("/accessors/0", "byteOffset", json!(1), "needs bytes 1..37"),
        (
            "/accessors/0",
            "byteOffset",
            json!(i64::MAX),
            "which has 36",
        ),
        (
            "/bufferViews/1",
            "byteLength",
            Value::Null,
            "has no `byteLength`",
        ),
        (
            "/bufferViews/1",
            "byteLength",
            json!(7),
            "needs bytes 36..43 of /buffers/0, which has 42",
        ),
        ("/bufferViews/1", "byteOffset", json!(1e30), "which has 42"),
        (
            "/buffers/0",
            "byteLength",
            json!(45),
            "needs 45 bytes, and there are 44",
        ),
        (
            "/buffers/0",
            "uri",
            json!("data:;base64,AAAA"),
            "truncated: the data URI",
        ),
        (
            "/buffers/0",
            "uri",
            json!("data:;base64"),
            "truncated: the data URI",
        ),
        (
            "/buffers/0",
            "uri",
            json!(format!("data:;base64,{}", "*".repeat(56))),
            "base64",
        ),
    ] {
        refused(
            decoded(changed(&format!("{object}/{property}"), value)),
            object,
            words,
        );
    }
}

#[test]
fn other_versions_and_other_kinds_of_file_are_named() {
    let glb = Model::triangle().glb();
    let version = |version: u8| [&glb[..4], &[version], &glb[5..]].concat();
    for (bytes, words) in [
        (&b""[..], "empty"),
        (&glb[..glb.len() - 4], "truncated"),
        (&version(1), "glTF 1.0"),
        (&version(3), "container version 3"),
        (
            br#"{"accessors": {"a": {}}, "asset": {"version": "1.0"}}"#,
            "glTF 1.0",
        ),
        (
            br#"{"asset": {"version": "2.1", "minVersion": "2.1"}}"#,
            "minVersion is 2.1",
        ),
        (br#"{"name": "a package"}"#, "no `asset`"),
        (b"{\n  oops}", "line 2, column 3"),
        (b"{\"x\":1,\"asset\":{}\n  oops}", "line 2, column 3"),
        (
            b"version https://git-lfs.github.com/spec/v1\n",
            "Git LFS pointer",
        ),
        (b"<!DOCTYPE html>", "HTML"),
        (b"\xFF\xFE{\0", "UTF-16"),
        (b"\x1F\x8B\x08", "gzip"),
    ] {
        refused(open(bytes), "", words);
    }
}

#[test]
fn nesting_and_the_number_of_attributes_have_limits() {
    let nested = |depth| format!(r#"{{"extras":{}{},"#, "[".repeat(depth), "]".repeat(depth));
    is_the_triangle(respelled("{", nested(200)));
    refused(
        respelled("{", nested(100_000)),
        "/extras",
        "recursion limit",
    );

    let attributes = |count| (0..count).map(|n| (format!("_{n}"), json!(0))).collect();
    let pointer = "/meshes/0/primitives/0/attributes";
    decoded(changed(pointer, attributes(256))).unwrap();
    assert!(
        changed(pointer, attributes(257))
            .unwrap_err()
            .to_string()
            .contains("limit of 256")
    );
}

#[test]
fn minus_one_for_a_texture_means_none() {
    let mut model = Model::triangle();
    let pbr = json!({"baseColorTexture": {"index": -1, "texCoord": 1}});
    model.add("materials", json!({"pbrMetallicRoughness": pbr}));
    let asset = model.asset();
    let material = asset.materials().unwrap().get(0).unwrap();
    assert!(material.base_color_texture().unwrap().is_none());
}

#[test]
fn a_channel_for_a_missing_node_or_with_broken_values_leaves_the_duration() {
    let mut model = Model::triangle();
    let samplers = json!([{"input": model.scalars(&[0_f32, 3.0]), "output": 99}]);
    let channel = |node| json!([{"sampler": 0, "target": {"node": node, "path": "scale"}}]);
    model.add("nodes", json!({}));
    for node in [0, 7] {
        model.add(
            "animations",
            json!({"samplers": samplers, "channels": channel(node)}),
        );
    }
    let asset = model.asset();
    assert!(
        asset
            .animations()
            .unwrap()
            .all(|it| it.duration().unwrap() == 3.0)
    );
    assert_eq!(asset.animation(1).unwrap().channels().len(), 0);
}
