//! JSON text with its buffer in a data URI, so that a mutation may change any length.
#![no_main]

use gltf_geom_fuzz::{BUDGET, Model, embedded, exercise_file, seed, specimens};

fn text(model: &Model) -> Vec<u8> {
    embedded(model).json.to_string().into_bytes()
}

libfuzzer_sys::fuzz_target!(
    init: seed("document", specimens().iter().map(text)),
    |text: &[u8]| { exercise_file(text, BUDGET); }
);
