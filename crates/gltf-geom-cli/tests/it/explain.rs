//! `gltf-geom explain`.

use serde_json::json;

use crate::program::run;
use crate::reading::{folder_with, quantized};

#[test]
fn it_shows_each_hop_with_its_arithmetic() {
    let model = quantized();
    let bin = model.glb().len() - model.bin.len();
    let position = bin + 48;
    let expected = format!(
        "\
/meshes/0/primitives/0  triangles; NORMAL is accessor 2
/accessors/2            3 elements of VEC3 i8 normalized, 3 bytes each
                        byteOffset 0 + element 1 * stride 4 = byte 4 of view 2
/bufferViews/2          11 bytes; the stride is its byteStride
                        byteOffset 44 + 4 = byte 48 of buffer 0
/buffers/0              the BIN chunk, which starts at byte {bin} of the file
                        {bin} + 48 = byte {position} ({position:#x}) of the file

x  bytes 00 -> i8 0 -> max(0/127, -1) = 0
y  bytes 81 -> i8 -127 -> max(-127/127, -1) = -1
z  bytes 00 -> i8 0 -> max(0/127, -1) = 0
"
    );
    let arguments = [
        "explain",
        "a.glb",
        "--attribute",
        "NORMAL",
        "--element",
        "1",
    ];
    assert_eq!(
        run(folder_with(&model).path(), &arguments).output(),
        expected
    );
}

#[test]
fn options_pick_the_subject() {
    let folder = folder_with(&quantized());
    let explain = |options: &str| {
        let arguments = format!("explain a.glb --json {options}");
        run(folder.path(), &arguments.split(' ').collect::<Vec<_>>())
    };
    for (options, first) in [
        (
            "--vertex 1",
            json!({"bytes": [0, 0, 128, 63], "stored": 1.0, "value": 1.0}),
        ),
        (
            "-a indices -e 2",
            json!({"bytes": [2, 0], "stored": 2.0, "value": 2.0}),
        ),
        (
            "--accessor 2 -e 2",
            json!({"bytes": [128], "stored": -128.0, "value": -1.0}),
        ),
    ] {
        assert_eq!(explain(options).json()["components"][0], first, "{options}");
    }
    assert_eq!(explain("--target 0").json()["components"][2]["value"], -2.5);
    explain("-e 3").fails(2, "no element 3");
    explain("--accessor 0 --mesh 0").fails(2, "cannot be used with");
}

#[test]
fn the_default_attribute_is_one_that_the_target_has() {
    let model = quantized().with("/meshes/0/primitives/0/targets", json!([{"NORMAL": 3}]));
    let arguments = ["explain", "a.glb", "--target", "0", "--json"];
    let explanation = run(folder_with(&model).path(), &arguments).json();
    assert_eq!(explanation["hops"][0]["name"], "NORMAL");
}
