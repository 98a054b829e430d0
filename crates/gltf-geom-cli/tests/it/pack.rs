//! `pack`, and `info --api`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::Model;
use crate::program::{SAMPLE, run};

const POSITIONS: [[u16; 3]; 4] = [[0, 0, 0], [9, 0, 0], [9, 9, 0], [0, 9, 65535]];

/// A fan with plain 16-bit positions, normalized UVs, 8-bit indices and a morph target.
fn fan() -> Model {
    let mut model = Model::new();
    let (positions, uvs) = (
        model.vectors(&POSITIONS),
        model.normalized(&[[1_u16, 2]; 4]),
    );
    let (offsets, indices) = (
        model.vectors(&[[0.5_f32; 3]; 4]),
        model.scalars(&[0_u8, 1, 2, 3]),
    );
    model.mesh(json!({
        "attributes": {"POSITION": positions, "TEXCOORD_0": uvs},
        "targets": [{"POSITION": offsets}],
        "indices": indices,
        "mode": 6,
    }));
    model
}

fn pack(folder: &Path, options: &[&str]) -> (Value, Vec<u8>) {
    assert_eq!(
        run(
            folder,
            &[&["pack", "fan.glb", "-o", "new/out"], options].concat()
        )
        .output(),
        ""
    );
    let read = |name| fs::read(folder.join("new/out").join(name)).unwrap();
    (
        serde_json::from_slice(&read("layout.json")).unwrap(),
        read("geometry.bin"),
    )
}

#[test]
fn version_1_of_the_layout_is_as_documented() {
    let folder = tempfile::tempdir().unwrap();
    fan().write(folder.path(), "fan.glb");
    let (layout, geometry) = pack(folder.path(), &["--api", "webgpu"]);

    // The unrolled fan, the file's own UVs and offsets, and then the positions as floats.
    let expected: [&[u8]; 4] = [
        bytemuck::cast_slice(&[1_u16, 2, 0, 2, 3, 0]),
        bytemuck::cast_slice(&[[1_u16, 2]; 4]),
        bytemuck::cast_slice(&[0.5_f32; 12]),
        &POSITIONS
            .as_flattened()
            .iter()
            .flat_map(|&n| f32::from(n).to_le_bytes())
            .collect::<Vec<_>>(),
    ];
    assert_eq!(geometry, expected.concat());
    let floats = |offset, binding, repack: Value| {
        json!({
            "format": "float32x3", "format_number": 30, "offset": offset, "stride": 12, "size": 3, "components": 3,
            "normalized": false, "integer": false, "binding": binding, "relative_offsets": [0], "repack": repack,
        })
    };
    let uvs = json!({
        "format": "unorm16x2", "format_number": 20, "offset": 12, "stride": 4, "size": 2, "components": 2,
        "normalized": true, "integer": false, "binding": 0, "relative_offsets": [0], "repack": null,
    });
    let primitive = json!({
        "mesh": 0, "primitive": 0, "topology": "triangle-list", "topology_number": 4, "vertices": 4, "count": 6,
        "indices": {"format": "uint16", "format_number": 1, "offset": 0, "count": 6, "restart": false, "repack": "topology"},
        "bindings": [{"offset": 12, "stride": 4}, {"offset": 76, "stride": 12}, {"offset": 28, "stride": 12}],
        "attributes": {"POSITION": floats(76, 1, json!("format")), "TEXCOORD_0": uvs},
        "targets": [{"POSITION": floats(28, 2, json!(null))}],
    });
    let mut expected = json!({"version": 1, "api": "webgpu", "size": 124, "index_size": 12, "primitives": [primitive]});
    let info = run(
        folder.path(),
        &["info", "fan.glb", "--api", "webgpu", "--json"],
    );
    assert_eq!(info.json()["upload"], expected);

    let primitive = &mut expected["primitives"][0];
    primitive["bounds"] = json!({"min": [0.0, 0.0, 0.0], "max": [9.0, 9.0, 65535.0]});
    (primitive["material"], primitive["uv_transform"]) = (Value::Null, Value::Null);
    primitive["uv_set"] = 0.into();
    (expected["origin"], expected["joints"]) = (json!([0.0, 0.0, 0.0]), json!({}));
    expected["placements"] = json!([{
        "mesh": 0, "node": null, "instance": null, "matrix": moved(0.0), "mirrored": false,
        "weights": [], "skin": null, "matrix_after_skin": null,
    }]);
    assert_eq!(layout, expected);
}

/// The matrix of a move along x.
fn moved(x: f64) -> Value {
    json!([
        1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, x, 0.0, 0.0, 1.0
    ])
}

#[test]
fn the_layout_has_materials_uv_transforms_and_placements() {
    let transform =
        json!({"KHR_texture_transform": {"offset": [0.5, 0.25], "scale": [2, 4], "texCoord": 1}});
    let texture = json!({"baseColorTexture": {"index": 0, "extensions": transform}});
    let model = fan()
        .with("/textures", json!([{}]))
        .with("/materials", json!([{}, {"pbrMetallicRoughness": texture}]))
        .with("/meshes/0/primitives/0/material", 1.into())
        .with("/skins", json!([{"joints": [0]}]))
        .with("/scenes", json!([{"nodes": [0]}, {"nodes": [2]}]))
        .with(
            "/nodes",
            json!([
                {"translation": [3, 0, 0], "children": [1]},
                {"mesh": 0, "translation": [4, 0, 0], "weights": [0.5], "skin": 0},
                {"mesh": 0, "scale": [-1, 1, 1]},
            ]),
        );
    let folder = tempfile::tempdir().unwrap();
    model.write(folder.path(), "fan.glb");
    let (layout, _) = pack(folder.path(), &["--api", "gl"]);
    let (primitive, placement) = (&layout["primitives"][0], &layout["placements"][0]);
    assert_eq!([&primitive["material"], &primitive["uv_set"]], [1, 1]);
    assert_eq!(
        primitive["uv_transform"],
        json!([[2.0, 0.0], [0.0, 4.0], [0.5, 0.25]])
    );
    assert_eq!([&placement["node"], &placement["skin"]], [1, 0]);
    assert_eq!(
        [&placement["matrix"], &placement["weights"]],
        [&moved(7.0), &json!([0.5])]
    );
    assert_eq!(layout["joints"], json!({"0": [moved(3.0)]}));
    let (other, _) = pack(folder.path(), &["--api", "gl", "--scene", "1"]);
    assert_eq!(other["placements"][0]["mirrored"], true);
    let arguments = ["pack", "fan.glb", "--api", "gl", "-o", "new/out"];
    run(folder.path(), &[&arguments[..], &["--scene", "2"]].concat()).fails(2, "no scene 2");

    // The buffer depends on neither, so it is still written.
    let broken = model.with("/meshes/0/primitives/0/material", 9.into());
    broken
        .with("/nodes/1/children", json!([0, 1]))
        .write(folder.path(), "fan.glb");
    let warned = run(folder.path(), &arguments);
    assert_eq!(
        warned
            .stderr
            .matches("warning: layout.json has null")
            .count(),
        2,
        "{}",
        warned.stderr
    );
    let (layout, _) = pack(folder.path(), &["--api", "gl"]);
    assert!(layout["placements"].is_null() && layout["primitives"][0]["material"].is_null());
}

#[test]
fn options_choose_the_attributes_or_a_whole_vertex_layout() {
    let folder = tempfile::tempdir().unwrap();
    fan().write(folder.path(), "fan.glb");
    let (layout, _) = pack(folder.path(), &["--api", "gl", "--attribute", "TEXCOORD_0"]);
    assert!(
        layout["primitives"][0]["attributes"]
            .as_object()
            .unwrap()
            .keys()
            .eq(["TEXCOORD_0"])
    );

    let (first, second) = (
        "POSITION:uint16x2,COLOR_0:unorm8x4=1/0.2",
        "POSITION@0:float32",
    );
    let (layout, geometry) = pack(
        folder.path(),
        &["--api", "gl", "--vertex", first, "--vertex", second],
    );
    let vertices = POSITIONS.map(|[x, y, _]| [x as u8, 0, y as u8, 0, 255, 51, 0, 255]);
    assert_eq!(
        geometry,
        [
            &[0, 1, 2, 3],
            vertices.as_flattened(),
            bytemuck::cast_slice(&[0.5_f32; 4])
        ]
        .concat()
    );
    let primitive = &layout["primitives"][0];
    assert_eq!(
        primitive["bindings"],
        json!([{"offset": 4, "stride": 8}, {"offset": 36, "stride": 4}])
    );
    let colours = &primitive["attributes"]["COLOR_0"];
    assert_eq!(
        [&colours["offset"], &colours["repack"]],
        [&json!(8), &json!("layout")]
    );
    assert_eq!(primitive["targets"][0]["POSITION"]["binding"], 1);

    for (fields, words) in [
        ("POSITION", "expected a field"),
        ("POSITION:float32x3=1/2/3/4/5", "expected a field"),
        ("POSITION:uint16x3", "webgpu lacks that format"),
        ("_ABSENT:float32", "no attribute _ABSENT"),
    ] {
        let arguments = [
            "pack", "fan.glb", "--api", "webgpu", "-o", "out", "--vertex", fields,
        ];
        run(folder.path(), &arguments).fails(2, words);
    }
}

#[test]
fn each_api_gets_its_own_names() {
    let folder = tempfile::tempdir().unwrap();
    fan().write(folder.path(), "fan.glb");
    let fans = "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN";
    for (options, expected) in [
        (
            &["--api", "gl"][..],
            ["GL_TRIANGLE_FAN", "GL_UNSIGNED_BYTE", "GL_UNSIGNED_SHORT"],
        ),
        (
            &["--api", "webgl2"],
            ["TRIANGLE_FAN", "UNSIGNED_BYTE", "UNSIGNED_SHORT"],
        ),
        (
            &["--api", "vulkan", "--allow", fans],
            [fans, "VK_INDEX_TYPE_UINT16", "VK_FORMAT_R32G32B32_SFLOAT"],
        ),
        (
            &["--api", "d3d"],
            [
                "D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST",
                "DXGI_FORMAT_R16_UINT",
                "DXGI_FORMAT_R32G32B32_FLOAT",
            ],
        ),
        (
            &["--api", "metal", "--keep-integers"],
            [
                "MTLPrimitiveTypeTriangle",
                "MTLIndexTypeUInt16",
                "MTLVertexFormatUShort3",
            ],
        ),
    ] {
        let primitive = &pack(folder.path(), options).0["primitives"][0];
        assert_eq!(
            [
                &primitive["topology"],
                &primitive["indices"]["format"],
                &primitive["attributes"]["POSITION"]["format"]
            ],
            expected
        );
    }
}

#[test]
fn info_says_what_needs_a_copy_and_why() {
    let folder = tempfile::tempdir().unwrap();
    fan().write(folder.path(), "fan.glb");
    let text = run(folder.path(), &["info", "fan.glb", "--api", "d3d"]).output();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for line in [
        "d3d 124 B to upload; 48 B of vertices and 12 B of indices need a copy",
        "POSITION VEC3 u16 DXGI_FORMAT_R32G32B32_FLOAT copy: the API lacks the format",
        "TEXCOORD_0 VEC2 u16 normalized DXGI_FORMAT_R16G16_UNORM no copy",
        "target 0 POSITION VEC3 f32 DXGI_FORMAT_R32G32B32_FLOAT no copy",
        "indices SCALAR u8 DXGI_FORMAT_R16_UINT copy: the API lacks the topology",
    ] {
        assert!(text.contains(line), "{line:?} is not in: {text}");
    }
}

#[test]
fn a_refusal_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    Model::triangle()
        .with("/accessors/0/count", json!(2))
        .write(folder, "bad.glb");
    run(folder, &["pack", "bad.glb", "--api", "gl", "-o", "out"])
        .fails(1, "/meshes/0/primitives/0/indices");
    run(folder, &["info", "bad.glb", "--api", "gl"]).fails(1, "/meshes/0/primitives/0/indices");
    run(folder, &["pack", SAMPLE, "--api", "glide", "-o", "out"]).fails(2, "webgl2");
    run(
        folder,
        &[
            "pack", SAMPLE, "--api", "metal", "--allow", "FANS", "-o", "out",
        ],
    )
    .fails(2, "named FANS");
    run(folder, &["info", SAMPLE, "--keep-integers"]).fails(2, "--api");
    run(folder, &["pack", SAMPLE, "--api", "gl", "-o", "bad.glb"]).fails(1, "bad.glb");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);

    fs::create_dir_all(folder.join("out/layout.json")).unwrap();
    run(folder, &["pack", SAMPLE, "--api", "gl", "-o", "out"]).fails(1, "layout.json");
    assert!(!folder.join("out/geometry.bin").exists());
}

#[test]
fn the_models_own_buffer_is_never_overwritten() {
    let (folder, model) = (tempfile::tempdir().unwrap(), fan());
    model.write(folder.path(), "geometry.gltf");
    run(
        folder.path(),
        &["pack", "geometry.gltf", "--api", "gl", "-o", "."],
    )
    .fails(2, "geometry.bin");
    assert_eq!(
        fs::read(folder.path().join("geometry.bin")).unwrap(),
        model.bin
    );
}

#[test]
fn an_unusable_attribute_is_an_error_only_if_it_is_named() {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), Model::triangle());
    model.primitive()["attributes"]["NORMAL"] = model.vectors(&[[0_f32, 0.0, 1.0]; 2]).into();
    model.write(folder.path(), "in.glb");
    let arguments = [
        "pack",
        "in.glb",
        "--api",
        "gl",
        "-o",
        "out",
        "--attribute",
        "NORMAL",
    ];
    run(folder.path(), &arguments).fails(1, "NORMAL");
    let output = crate::program::command(folder.path(), &arguments[..6])
        .output()
        .unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("attributes/NORMAL"));
}
