//! Whole files: the GLB header and chunks, and whatever is in them.
#![no_main]

use gltf_geom_fuzz::{BUDGET, Model, exercise_file, seed, specimens};

libfuzzer_sys::fuzz_target!(
    init: seed("container", specimens().iter().map(Model::glb)),
    |file: &[u8]| { exercise_file(file, BUDGET); }
);
