//! Well-formed documents, in which the input picks every number of the views and accessors.
#![no_main]

use gltf_geom_fuzz::{Model, embedded, exercise, seed};
use serde_json::json;

const ELEMENTS: [&str; 7] = ["SCALAR", "VEC3", "VEC2", "VEC4", "MAT2", "MAT3", "MAT4"];
/// The bytes that decide the numbers. The rest are the buffer.
const CHOICES: usize = 64;

/// Mostly the byte itself; the top few stand for the numbers at which sums and products overflow.
fn number(byte: u8) -> u64 {
    const LARGE: [u64; 8] = [
        256,
        65_535,
        1 << 31,
        (1 << 32) - 1,
        1 << 32,
        1 << 61,
        1 << 62,
        (1 << 63) - 1,
    ];
    byte.checked_sub(248)
        .map_or(byte.into(), |n| LARGE[usize::from(n)])
}

fn model(choices: &[u8], bin: &[u8]) -> Model {
    let mut choices = choices.iter().copied().map(number);
    let mut next = || choices.next().unwrap();
    let mut model = Model::new().with("/buffers", json!([{"byteLength": bin.len()}]));
    model.bin = bin.into();
    for _ in 0..3 {
        let view =
            json!({"buffer": 0, "byteOffset": next(), "byteLength": next(), "byteStride": next()});
        model.add("bufferViews", view);
    }
    for _ in 0..3 {
        let (view, flags) = (next() % 4, next());
        let sparse = json!({
            "count": next(),
            "indices": {"bufferView": next() % 3, "byteOffset": next(), "componentType": 5120 + next() % 7},
            "values": {"bufferView": next() % 3, "byteOffset": next()},
        });
        model.add(
            "accessors",
            json!({
                "bufferView": (view < 3).then_some(view), "byteOffset": next(), "count": next(),
                "componentType": 5120 + next() % 7, "type": ELEMENTS[(next() % 7) as usize],
                "normalized": flags & 1 == 1, "sparse": (flags & 2 == 2).then_some(sparse),
            }),
        );
    }
    let other = ["COLOR_0", "JOINTS_0", "NORMAL", "TEXCOORD_0"][(next() % 4) as usize];
    model.mesh(json!({
        "attributes": {"POSITION": next() % 3, other: next() % 3},
        "targets": [{"POSITION": next() % 3}],
        "indices": (next() % 2 == 0).then_some(2),
        "mode": next() % 7,
    }));
    model
}

/// Three views of the whole buffer, with two VEC3 accessors and one of indices.
fn first_input() -> Vec<u8> {
    let accessor = |element| [0, 2, 1, 0, 0, 1, 0, 0, 0, 3, 1, element];
    let mut input = [[0, 128, 0].repeat(3), [1, 1, 0].map(accessor).concat()].concat();
    input.resize(CHOICES + 128, 0);
    input
}

libfuzzer_sys::fuzz_target!(
    init: seed("accessors", [first_input()]),
    |input: &[u8]| if let Some((choices, bin)) = input.split_at_checked(CHOICES) {
        let model = model(choices, bin);
        assert_eq!(exercise(&model.glb()), exercise(&embedded(&model).glb()));
    }
);
