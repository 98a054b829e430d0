//! A Draco stream, behind a primitive that asks for its faces and its first attribute.
#![no_main]

use std::sync::LazyLock;

use gltf_geom_fuzz::{Draco, exercise_codecs, seed};

static TEMPLATE: LazyLock<Draco> = LazyLock::new(|| Draco::named("densest"));

libfuzzer_sys::fuzz_target!(
    init: seed("draco", Draco::all().into_values().map(|draco| draco.stream)),
    |stream: &[u8]| { exercise_codecs(&Draco { stream: stream.into(), ..TEMPLATE.clone() }.model().glb()); }
);
