//! A Draco stream, through our decoder and draco-core. Whatever both accept must agree.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/gltf-geom-draco/tests/it/meshes.rs"]
mod meshes;
#[path = "../../crates/gltf-geom-draco/tests/it/reference.rs"]
mod reference;

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..66).map(|seed| {
        // The last are large enough for the valence form.
        let side = if seed < 62 { 3 + seed as usize % 3 } else { 26 };
        let mut recipe = meshes::Recipe::random(seed, side).speed(seed as i32 % 11);
        if side > 5 {
            recipe.channels.truncate(2);
            recipe.channels.iter_mut().for_each(|each| each.bits = 3);
            recipe = recipe.speed(0);
        }
        recipe.encode()
    })
}

libfuzzer_sys::fuzz_target!(
    init: gltf_geom_fuzz::seed("draco_reference", seeds()),
    |stream: &[u8]| { reference::compare(stream); }
);
