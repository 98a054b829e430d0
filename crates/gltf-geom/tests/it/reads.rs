//! What callers get from reads: borrowed data, their own types, attributes by meaning, selections.

use std::borrow::Cow;
use std::sync::Mutex;

use gltf_geom::{Asset, Options, Selection, normalize, quantize};
use serde_json::json;

use crate::fixture::{Model, TRIANGLE, refused};
use crate::stores::in_every_store;

#[test]
fn packed_aligned_data_in_memory_is_borrowed_and_unaligned_data_is_copied() {
    let mut model = Model::triangle();
    model.primitive()["indices"] = model.scalars(&[2_u32, 1, 0]).into();
    let glb = model.glb();
    for shift in 0..4 {
        let mut words = vec![0_u32; glb.len()];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[shift..][..glb.len()];
        bytes.copy_from_slice(&glb);
        let asset = Asset::from_slice(bytes).unwrap();
        let primitive = asset.primitive(0, 0).unwrap();
        let (positions, triangles) = (
            primitive.positions().unwrap().unwrap(),
            primitive.triangles().unwrap(),
        );

        assert_eq!(
            (&*positions, &*triangles),
            (&TRIANGLE[..], &[[2, 1, 0]][..])
        );
        assert_eq!(
            bytes.as_ptr_range().contains(&positions.as_ptr().cast()),
            shift == 0
        );
        assert_eq!(matches!(triangles, Cow::Borrowed(_)), shift == 0);
    }
}

#[test]
fn the_callers_own_types_are_elements() {
    let mut model = Model::triangle();
    let columns: [f32; 16] = std::array::from_fn(|n| n as f32);
    let matrices = model.vectors(&[columns]);
    let asset = model.asset();

    let vectors = TRIANGLE.map(glam::Vec3::from);
    assert_eq!(
        *asset
            .accessor(0)
            .unwrap()
            .floats()
            .read::<glam::Vec3>()
            .unwrap(),
        vectors
    );
    let read = asset
        .accessor(matrices)
        .unwrap()
        .floats()
        .read::<glam::Mat4>()
        .unwrap();
    assert_eq!(*read, [glam::Mat4::from_cols_array(&columns)]);

    let geometry = asset.decode().unwrap();
    let stream = geometry
        .primitives()
        .next()
        .unwrap()
        .attribute("POSITION")
        .unwrap();
    assert_eq!(stream.elements::<glam::Vec3>().unwrap(), vectors);
    assert_eq!(stream.elements::<glam::Vec2>(), None);
}

#[test]
fn destinations_that_do_not_match_are_refused() {
    let asset = Model::triangle().asset();
    let accessor = asset.accessor(0).unwrap();
    let floats = accessor.floats();
    refused(floats.read::<[f32; 2]>(), "/accessors/0", "12 bytes");
    refused(floats.read::<()>(), "/accessors/0", "12 bytes");
    refused(floats.read_into(&mut [0_f32; 8]), "", "9 are needed");
    refused(floats.read_strided(&mut [0; 100], 8), "", "stride of 8");
    refused(floats.read_strided(&mut [0; 43], 16), "", "43 bytes");
    refused(
        floats.read_strided(&mut [0; 100], usize::MAX),
        "",
        "100 bytes",
    );
    refused(accessor.slice(2..4), "/accessors/0", "no element 3");
}

#[test]
fn a_single_element_may_go_to_any_stride() {
    let (asset, mut out) = (Model::triangle().asset(), [0_f32; 3]);
    let second = asset.accessor(0).unwrap().slice(1..2).unwrap().floats();
    second
        .read_strided(bytemuck::cast_slice_mut(&mut out), usize::MAX)
        .unwrap();
    assert_eq!(out, TRIANGLE[1]);
}

#[test]
fn integers_are_read_without_loss_or_not_at_all() {
    let (mut model, ids) = (Model::new(), [7, 16_777_217, u32::MAX]);
    model.scalars(&ids);
    let asset = model.asset();
    let accessor = asset.accessor(0).unwrap();
    assert_eq!(*accessor.integers::<u32>().read::<u32>().unwrap(), ids);
    refused(
        accessor.integers::<u16>().read::<u16>(),
        "/accessors/0",
        "element 1 holds 16777217",
    );
    let last = accessor.slice(2..3).unwrap().integers::<i32>();
    refused(
        last.read::<i32>(),
        "/accessors/0",
        "element 2 holds 4294967295",
    );
}

#[test]
fn reads_by_meaning_take_small_integers_for_fractions_and_raw_reads_obey_the_flag() {
    let mut model = Model::new();
    let attributes = json!({
        "POSITION": model.vectors(&[[-300_i16, 0, 300]]),
        "NORMAL": model.vectors(&[[-128_i8, 0, 127]]),
        "TANGENT": model.vectors(&[[32767_i16, 0, 0, -32767]]),
        "TEXCOORD_1": model.vectors(&[[2_u8, 255]]),
        "COLOR_0": model.vectors(&[[255_u8, 51, 0]]),
        "COLOR_1": model.vectors(&[[0_u16, 0, 65535, 13107]]),
        "JOINTS_0": model.vectors(&[[0_u8, 1, 2, 255]]),
        "WEIGHTS_0": model.vectors(&[[204_u8, 51, 0, 0]]),
    });
    model.mesh(json!({"attributes": attributes}));
    let asset = model.asset();
    let primitive = asset.primitive(0, 0).unwrap();

    assert_eq!(
        *primitive.positions().unwrap().unwrap(),
        [[-300.0, 0.0, 300.0]]
    );
    assert_eq!(*primitive.normals().unwrap().unwrap(), [[-1.0, 0.0, 1.0]]);
    assert_eq!(
        *primitive.tangents().unwrap().unwrap(),
        [[1.0, 0.0, 0.0, -1.0]]
    );
    assert_eq!(*primitive.uvs(1).unwrap().unwrap(), [[2.0, 255.0]]);
    assert_eq!(
        *primitive.colors(0).unwrap().unwrap(),
        [[1.0, 0.2, 0.0, 1.0]]
    );
    assert_eq!(
        *primitive.colors(1).unwrap().unwrap(),
        [[0.0, 0.0, 1.0, 0.2]]
    );
    assert_eq!(*primitive.joints(0).unwrap().unwrap(), [[0, 1, 2, 255]]);
    assert_eq!(
        *primitive.weights(0).unwrap().unwrap(),
        [[0.8, 0.2, 0.0, 0.0]]
    );
    assert_eq!(primitive.uvs(0).unwrap(), None);

    let raw = primitive.attribute("COLOR_0").unwrap().unwrap().floats();
    assert_eq!(*raw.read::<f32>().unwrap(), [255.0, 51.0, 0.0]);
}

#[test]
fn long_and_sparse_colours_get_their_alpha_too() {
    let colors: Vec<[u8; 3]> = (0..120_000).map(|n| [(n % 251) as u8, 51, 255]).collect();
    let mut model = Model::new();
    let long = model.vectors(&colors);
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": model.view(&[1], json!({})), "componentType": 5121},
        "values": {"bufferView": 0},
    });
    let sparse = model.add(
        "accessors",
        json!({"componentType": 5121, "type": "VEC3", "count": 2, "sparse": sparse}),
    );
    for accessor in [long, sparse] {
        model.mesh(json!({"attributes": {"COLOR_0": accessor}}));
    }
    let expected: Vec<_> = colors
        .iter()
        .map(|[red, ..]| [f32::from(*red) / 255.0, 0.2, 1.0, 1.0])
        .collect();
    in_every_store(&model, &Options::new().threads(2), |store, asset| {
        let read = |mesh| {
            asset
                .primitive(mesh, 0)
                .unwrap()
                .colors(0)
                .unwrap()
                .unwrap()
        };
        assert!(*read(0) == expected, "{store}");
        assert_eq!(*read(1), [[0.0, 0.0, 0.0, 1.0], expected[0]]);
    });
}

#[test]
fn a_standard_attribute_of_the_wrong_shape_is_refused_by_meaning_only() {
    let asset = Model::triangle()
        .with("/accessors/0/type", "VEC2".into())
        .asset();
    let pointer = "/meshes/0/primitives/0/attributes/POSITION";
    refused(
        asset.primitive(0, 0).unwrap().positions(),
        pointer,
        "expected VEC3",
    );
    asset.decode().unwrap();
}

#[test]
fn a_shared_accessor_is_decoded_once() {
    let mut model = Model::triangle();
    for _ in 0..100 {
        model.mesh(json!({"attributes": {"POSITION": 0, "NORMAL": 0}, "targets": [{"POSITION": 0}], "indices": 1}));
    }
    // As floats, the indices are another stream.
    model.mesh(json!({"attributes": {"_ID": 1}}));
    model.mesh(json!({"attributes": {"_ID": 1}}));
    let geometry = model.asset().decode().unwrap();

    assert_eq!(geometry.size(), 4 * (9 + 3 + 3));
    let (last, shared) = (
        geometry.primitives().last().unwrap(),
        geometry.primitives().nth(100).unwrap(),
    );
    assert_eq!(last.attribute("_ID").unwrap().values(), [0.0, 1.0, 2.0]);
    assert_eq!(shared.indices().unwrap(), [0, 1, 2]);
    assert_eq!(
        shared.targets().flatten().next().unwrap().1.values(),
        TRIANGLE.as_flattened()
    );
}

#[test]
fn one_broken_primitive_does_not_stop_the_others() {
    let mut model = Model::triangle();
    model.mesh(json!({"attributes": {"POSITION": 0, "NORMAL": 9}}));
    let asset = model.asset();
    refused(
        asset.decode(),
        "/meshes/1/primitives/0/attributes/NORMAL",
        "/accessors/9",
    );
    let count = |selection: Selection| asset.decode_only(&selection).unwrap().primitives().len();
    assert_eq!(count(Selection::new().mesh(0)), 1);
    assert_eq!(count(Selection::new().attribute("POSITION")), 2);
}

#[test]
fn a_selection_of_what_is_not_there_says_what_is() {
    let asset = Model::triangle().asset();
    refused(
        asset.decode_only(&Selection::new().mesh(1)),
        "",
        "no mesh 1; the only one is 0",
    );
    refused(
        asset.decode_only(&Selection::new().primitive(2)),
        "",
        "no primitive 2",
    );
    refused(
        asset.decode_only(&Selection::new().attribute("COLOR")),
        "",
        "POSITION, indices",
    );
}

#[test]
fn a_selection_past_the_end_is_empty() {
    let asset = Model::triangle()
        .with("/accessors/0/count", 0.into())
        .asset();
    let past = Selection::new().elements(usize::MAX..usize::MAX);
    assert_eq!(asset.decode_only(&past).unwrap().size(), 0);
}

#[test]
fn names_materials_the_json_and_view_bytes_are_there_for_engines() {
    let model = Model::triangle()
        .with("/meshes/0/name", "wheel".into())
        .with("/meshes/0/primitives/0/material", 3.into())
        .with("/accessors/0/name", "corners".into());
    in_every_store(&model, &Options::new(), |_, asset| {
        let primitive = asset.primitive(0, 0).unwrap();
        assert_eq!(
            (primitive.mesh_name(), primitive.material()),
            (Some("wheel"), Some(3))
        );
        assert_eq!(asset.accessor(0).unwrap().name().unwrap(), "corners");
        assert_eq!(*asset.view_bytes(1).unwrap(), [0, 0, 1, 0, 2, 0]);
        let json: serde_json::Value = serde_json::from_str(&asset.json()).unwrap();
        assert_eq!(json["meshes"], model.json["meshes"]);
    });
}

#[test]
fn the_callers_supplier_is_asked_once_for_each_buffer_in_use() {
    let (mut model, asked) = (Model::triangle(), Mutex::new(Vec::new()));
    model.add(
        "buffers",
        json!({"uri": "parts\\a b.bin", "byteLength": 42}),
    );
    model.add("buffers", json!({"uri": "unused.bin", "byteLength": 1}));
    let model = model.with("/bufferViews/1/buffer", 1.into());
    let text = model.gltf("parts/a%20b.bin");
    let open = || Asset::from_slice(text.as_bytes()).unwrap();

    let asset = open().with_buffers(|path| {
        asked.lock().unwrap().push(path.to_owned());
        Ok(model.bin.clone())
    });
    assert_eq!(asset.decode().unwrap().size(), 48);
    assert_eq!(*asked.lock().unwrap(), ["parts/a b.bin"]);

    refused(open().decode(), "/buffers/0", "supply its buffers");
    refused(
        open().with_buffers(|_| Ok(vec![0; 5])).decode(),
        "/buffers/0",
        "there are 5",
    );
    let failing = open().with_buffers(|_| Err(std::io::Error::other("not in the zip")));
    refused(failing.decode(), "/buffers/0", "not in the zip");
}

#[test]
fn quantizing_undoes_normalizing_on_slices_long_enough_for_threads() {
    let integers: Vec<i16> = (i16::MIN..=i16::MAX).cycle().take(1_000_003).collect();
    let (mut floats, mut back) = (vec![0.0; integers.len()], vec![0_i16; integers.len()]);
    normalize(&integers, &mut floats).unwrap();
    quantize(&floats, &mut back).unwrap();
    for ((integer, float), back) in integers.into_iter().zip(floats).zip(back) {
        assert_eq!(float, (f64::from(integer) / 32767.0).max(-1.0) as f32);
        assert_eq!(back, integer.max(-32767));
    }
    refused(normalize(&[0_u8; 2], &mut [0.0; 3]), "", "2 values");
}

#[test]
fn a_large_document_reads_the_same_on_threads_despite_lookalike_keys() {
    let mut model = Model::triangle();
    model.json["meshes"] = vec![model.json["meshes"][0].clone(); 10_000].into();
    let decoy = r#"{"extras": {"accessors": [{"count": 1}], "meshes": [{}]}, "bufferViews": [{}],"#;
    let text = model.gltf("bin").replacen('{', decoy, 1);
    for threads in [1, 4] {
        let asset = Options::new().threads(threads).open_bytes(&text).unwrap();
        let asset = asset.with_buffers(|_| Ok(model.bin.clone()));
        assert_eq!(
            *asset
                .primitive(9_999, 0)
                .unwrap()
                .positions()
                .unwrap()
                .unwrap(),
            TRIANGLE
        );
    }
}

#[test]
fn the_triangles_of_some_elements_are_whole_triangles_of_the_file() {
    let mut model = Model::new();
    let (values, indices) = (
        model.scalars(&[0_u8; 9]),
        model.scalars(&[8_u8, 7, 6, 5, 4, 3, 2, 1, 0]),
    );
    for (indices, mode) in [(Some(indices), 4), (None, 4), (Some(indices), 5)] {
        model.mesh(json!({"attributes": {"_V": values}, "indices": indices, "mode": mode}));
    }
    let triangles = |mesh, elements| {
        let geometry = model
            .asset()
            .decode_only(&Selection::new().mesh(mesh).elements(elements))?;
        let primitive = geometry.primitives().next().unwrap();
        primitive.triangles().map(Cow::into_owned)
    };
    assert!(triangles(0, 1..4).unwrap().is_empty());
    assert!(triangles(0, 20..30).unwrap().is_empty());
    assert_eq!(triangles(0, 1..8).unwrap(), [[5, 4, 3]]);
    assert_eq!(triangles(0, 2..99).unwrap(), [[5, 4, 3], [2, 1, 0]]);
    assert_eq!(triangles(1, 1..8).unwrap(), [[3, 4, 5]]);
    assert_eq!(triangles(2, 0..9).unwrap().len(), 7);
    refused(
        triangles(2, 1..4),
        "/meshes/2/primitives/0",
        "part of a triangle strip",
    );
}

#[test]
#[cfg(feature = "draco")]
fn check_forgives_draco_indices_their_old_bounds() {
    let model = crate::streams::Draco::named("edgebreaker").model();
    let accessor = format!(
        "/accessors/{}",
        model.json["meshes"][0]["primitives"][0]["indices"]
    );
    for code in [5123, 5125] {
        let model = model
            .clone()
            .with(&format!("{accessor}/componentType"), code.into());
        let model = model.with(&format!("{accessor}/max"), json!([2]));
        let report = Options::new().check_bytes(model.glb());
        let mut messages = report.issues.messages.iter();
        assert!(
            !messages.any(|message| message.pointer.starts_with(&accessor)),
            "{report}"
        );
    }
}

#[test]
fn check_tells_a_rounded_bind_matrix_from_a_transposed_one() {
    for (position, value, hint) in [
        (15, 1.000_000_1, "rounding"),
        (3, 1e-8, "rounding"),
        (3, 1.0, "row by row"),
    ] {
        let (mut model, mut matrix) = (Model::triangle(), glam::Mat4::IDENTITY.to_cols_array());
        matrix[position] = value;
        let binds = model.vectors(&[matrix]);
        model.add("nodes", json!({}));
        model.add(
            "skins",
            json!({"joints": [0], "inverseBindMatrices": binds}),
        );
        let report = Options::new().check_bytes(model.glb()).to_string();
        assert!(report.contains(hint), "{report}");
    }
}
