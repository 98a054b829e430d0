//! Every specimen, damaged in every small way, gives values or an error within its budget.

use gltf_geom::scene::{Flatten, Pose};
use gltf_geom::{Asset, Result};
use serde_json::{Value, json};

use crate::exercise::{exercise, exercise_codecs};
use crate::fixture::{Model, glb_of};
use crate::specimens::{embedded, specimens};
use crate::streams::{Draco, KHR_MESHOPT, Meshopt};

/// Names the damage if exercising the bytes panics.
fn survives(bytes: &[u8], damage: std::fmt::Arguments<'_>) -> bool {
    std::panic::catch_unwind(|| exercise(bytes)).unwrap_or_else(|_| panic!("after {damage}"))
}

#[test]
fn the_specimens_themselves_are_readable() {
    for (n, model) in specimens().iter().enumerate() {
        assert!(exercise(&model.glb()), "specimen {n}");
    }
}

#[test]
fn a_file_that_is_cut_at_any_length_is_refused() {
    for (n, model) in specimens().iter().enumerate() {
        let text = embedded(model).json.to_string().into_bytes();
        // A GLB's last three bytes may be padding, so only reading them is refused.
        for (file, padding) in [(model.glb(), 3), (text, 0)] {
            for length in 0..file.len() - padding {
                assert!(!survives(
                    &file[..length],
                    format_args!("cutting specimen {n} to {length}")
                ));
            }
        }
    }
}

#[test]
fn a_buffer_that_is_cut_inside_a_sound_container_is_refused() {
    for (n, model) in specimens().into_iter().enumerate() {
        let text = model.json.to_string();
        for length in 0..model.bin.len().saturating_sub(3) {
            let glb = glb_of(&[(b"JSON", text.as_bytes()), (b"BIN\0", &model.bin[..length])]);
            assert!(!survives(
                &glb,
                format_args!("cutting the buffer of specimen {n} to {length}")
            ));
        }
    }
}

#[test]
fn any_byte_may_change() {
    for (n, model) in specimens().iter().enumerate() {
        let mut glb = model.glb();
        for (position, flip) in (0..glb.len()).flat_map(|at| [(at, 1 << (at % 8)), (at, 0xFF)]) {
            glb[position] ^= flip;
            survives(
                &glb,
                format_args!("flipping {flip:#x} at {position} of specimen {n}"),
            );
            glb[position] ^= flip;
        }
    }
}

#[test]
fn any_byte_of_any_compressed_stream_may_change() {
    let draco = Draco::all()
        .into_iter()
        .map(|(name, draco)| (name, draco.model()));
    let meshopt = Meshopt::all()
        .into_iter()
        .map(|(name, meshopt)| (name, meshopt.model(KHR_MESHOPT)));
    for (name, model) in draco
        .chain(meshopt)
        .filter(|(name, _)| !name.starts_with("densest"))
    {
        let glb = model.glb();
        let start = glb.len() - model.bin.len().next_multiple_of(4);
        for (position, byte) in
            (start..glb.len()).flat_map(|at| [0, 0x7F, 0xFF].map(|byte| (at, byte)))
        {
            let mut glb = glb.clone();
            glb[position] = byte;
            let outcome = std::panic::catch_unwind(|| exercise_codecs(&glb));
            assert!(
                outcome.is_ok(),
                "after setting byte {position} of {name} to {byte}"
            );
        }
    }
}

fn pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(items) => (0..).map(|n| n.to_string()).zip(items).collect(),
        _ => return,
    };
    for (key, child) in children {
        let pointer = format!("{pointer}/{key}");
        pointers(child, &pointer, all);
        all.push(pointer);
    }
}

#[test]
fn any_json_value_may_change() {
    let anywhere = json!([null, "\u{1b}", [], {}, 1]);
    let numbers = json!([
        -1,
        0,
        2,
        3,
        0.5,
        255,
        5120,
        5125,
        20_000,
        u32::MAX,
        1_u64 << 62,
        i64::MAX,
        1e300
    ]);
    for (n, model) in specimens().iter().enumerate() {
        let mut all = Vec::new();
        pointers(&model.json, "", &mut all);
        for pointer in all {
            let is_number = model.json.pointer(&pointer).unwrap().is_number();
            let numbers = numbers.as_array().unwrap().iter().filter(|_| is_number);
            for value in anywhere.as_array().unwrap().iter().chain(numbers) {
                let glb = model.clone().with(&pointer, value.clone()).glb();
                survives(
                    &glb,
                    format_args!("setting {pointer} of specimen {n} to {value}"),
                );
            }
        }
    }
}

/// The decoded values, and the scene's positions in the middle of its first animation.
fn results(model: &Model, is_animated: bool) -> [Result<String>; 2] {
    let asset = || Asset::from_owner(model.glb());
    let decoded = || {
        let mut text = Vec::new();
        asset()?.decode()?.write_json(&mut text)?;
        Ok(String::from_utf8(text).unwrap())
    };
    let flattened = || {
        let pose = match is_animated {
            true => Pose::new().animation(0, 0.5),
            false => Pose::new(),
        };
        let world = asset()?.flatten(&pose, &Flatten::new())?;
        let corners = world.triangles.as_flattened().iter().chain(&world.points);
        let corners = corners.map(|&corner| world.positions[corner as usize]);
        Ok(format!("{:?}", corners.collect::<Vec<_>>()))
    };
    [decoded(), flattened()]
}

#[test]
fn a_value_of_the_wrong_type_gives_an_error_or_the_same_result() {
    for (n, model) in specimens().iter().enumerate() {
        let is_animated = model.json["animations"].is_array();
        let expected = results(model, is_animated).map(Result::unwrap);
        let mut all = Vec::new();
        pointers(&model.json, "", &mut all);
        for pointer in all {
            let wrong = match model.json.pointer(&pointer).unwrap() {
                Value::Bool(_) => json!("yes"),
                _ => json!(true),
            };
            let found = results(&model.clone().with(&pointer, wrong), is_animated);
            for (found, expected) in found.into_iter().zip(&expected) {
                assert!(
                    found.is_err() || found.unwrap() == *expected,
                    "{pointer} of specimen {n}"
                );
            }
        }
    }
}
