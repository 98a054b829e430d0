//! A meshopt stream, after five bytes for its mode, filter, stride and count.
#![no_main]

use std::sync::LazyLock;

use gltf_geom_fuzz::{KHR_MESHOPT, Meshopt, exercise_codecs, seed};
use serde_json::json;

const MODES: [&str; 3] = ["ATTRIBUTES", "TRIANGLES", "INDICES"];
const FILTERS: [&str; 5] = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];

static TEMPLATE: LazyLock<Meshopt> = LazyLock::new(|| Meshopt::named("floats v0"));

fn input(
    Meshopt {
        extension, stream, ..
    }: Meshopt,
) -> Vec<u8> {
    let choice = |names: &[&str], key| {
        names
            .iter()
            .position(|&name| extension[key] == name)
            .unwrap() as u8
    };
    let number = |key| extension[key].as_u64().unwrap().to_le_bytes();
    let choices = [
        choice(&MODES, "mode"),
        choice(&FILTERS, "filter"),
        number("byteStride")[0] / 2,
    ];
    [&choices[..], &number("count")[..2], &stream].concat()
}

libfuzzer_sys::fuzz_target!(
    init: seed("meshopt", Meshopt::all().into_values().map(input)),
    |input: &[u8]| if let [mode, filter, stride, low, high, stream @ ..] = input {
        let mut meshopt = TEMPLATE.clone();
        meshopt.stream = stream.into();
        meshopt.extension = json!({
            "mode": MODES[usize::from(*mode) % MODES.len()],
            "filter": FILTERS[usize::from(*filter) % FILTERS.len()],
            "byteStride": 2 * u16::from(*stride),
            "count": u16::from_le_bytes([*low, *high]),
        });
        exercise_codecs(&meshopt.model(KHR_MESHOPT).glb());
    }
);
