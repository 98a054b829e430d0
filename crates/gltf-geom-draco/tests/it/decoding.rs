//! Sound streams.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use draco_core::GeometryAttributeType::*;
use gltf_geom_draco::{Decoder, Error, Limit, Memory, Mesh, Scratch, decode};

use crate::meshes::{Channel, Recipe};
use crate::reference::{self, Plain};

#[track_caller]
fn agrees(recipe: &Recipe) {
    let stream = recipe.encode();
    let name = format!("seed {}, {:?}", recipe.seed, recipe.options);
    let mesh = decode(&stream, 1 << 30).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(
        Some(Plain::from(mesh)) == reference::decode(&stream),
        "{name}"
    );
}

/// Positions, normals and texture coordinates, each with seams of its own.
fn usual(seed: u64, side: usize) -> Recipe {
    let channels = vec![
        Channel::floats(Position, 3, 14, 1),
        Channel::floats(Normal, 3, 10, 7),
        Channel::floats(TexCoord, 2, 12, 3),
    ];
    Recipe {
        channels,
        ..Recipe::random(seed, side)
    }
}

#[derive(Default)]
struct Counter(AtomicU64);

impl Memory for Counter {
    fn charge(&self, bytes: u64) -> bool {
        self.0.fetch_add(bytes, Relaxed);
        true
    }
}

/// The result, and what was charged for it.
pub fn on_threads(stream: &[u8], threads: usize) -> (Result<Mesh, Error>, u64) {
    let (counter, scratch) = (Counter::default(), Scratch::default());
    let mesh = Decoder::new(stream, &counter, &scratch).and_then(|decoder| {
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| decoder.work());
            }
        });
        decoder.finish()
    });
    (mesh, counter.0.into_inner())
}

#[test]
fn random_meshes_at_every_speed_equal_the_reference() {
    for seed in 0..120 {
        // From a thousand faces up, the encoder uses the valence form.
        let side = [3, 4, 6, 9, 14, 28][seed as usize % 6];
        for speed in 0..=10 {
            agrees(&Recipe::random(seed, side).speed(speed));
        }
    }
}

#[test]
fn every_prediction_method_equals_the_reference() {
    for seed in 0..12 {
        for method in [-2, 0, 1, 4] {
            agrees(&Recipe::random(seed, 8).with("prediction_scheme", method));
        }
    }
}

#[test]
fn seams_may_be_in_the_connectivity_or_split_the_mesh() {
    for (seed, splits) in (0..12).zip([0, 1].into_iter().cycle()) {
        agrees(
            &usual(seed, 10)
                .speed(seed as i32 % 10)
                .with("split_mesh_on_seams", splits),
        );
    }
}

#[test]
fn there_may_be_many_different_sets_of_seams() {
    for seed in 0..6 {
        let mut recipe = usual(seed, 12).speed(seed as i32);
        let more =
            (0..[6, 7, 40][seed as usize % 3]).map(|n| Channel::floats(Generic, 1, 8, 8 + n));
        recipe.channels.extend(more);
        agrees(&recipe);
    }
}

#[test]
fn large_meshes_have_wider_indices_and_larger_alphabets() {
    let mut recipe = usual(1, 260);
    recipe.channels[0].bits = 22;
    agrees(&recipe.clone().speed(10));
    agrees(&recipe.speed(0));
}

#[test]
fn sequential_indices_may_be_compressed() {
    let mut stream = b"DRACO\x02\x02\x01\0\0\0".to_vec();
    // Two faces, four points, and compressed indices.
    stream.extend([2, 4, 0]);
    // The differences 0, +1, +1, 0, -1, +2, in three bits each: there is one tag, which is certain.
    stream.extend([0, 4, 0x0b, 0x01, 0x40, 1, 0]);
    let packed = [0, 2, 2, 0, 3, 4]
        .iter()
        .rev()
        .fold(0u32, |all, n| all << 3 | n);
    stream.extend(&packed.to_le_bytes()[..3]);
    stream.push(0);
    assert_eq!(
        decode(&stream, 1 << 20).unwrap().indices,
        [0, 1, 2, 2, 1, 3]
    );
}

#[test]
fn neither_the_result_nor_the_charge_depends_on_threads() {
    for seed in 0..20 {
        let stream = Recipe::random(seed, 30).speed(seed as i32 % 11).encode();
        let alone = on_threads(&stream, 0);
        assert!(alone.0.is_ok());
        assert!([1, 2, 5].iter().all(|&n| on_threads(&stream, n) == alone));
    }
}

#[test]
fn the_limit_is_exact() {
    let stream = usual(2, 20).speed(3).encode();
    let (mesh, cost) = on_threads(&stream, 0);
    assert_eq!(decode(&stream, cost), mesh);
    for limit in (0..cost).rev().step_by(997) {
        assert_eq!(decode(&stream, limit), Err(Error::OverLimit));
    }
}

#[test]
fn a_selection_gives_the_same_values_for_less() {
    for speed in [0, 5, 7, 10] {
        let stream = usual(4, 20).speed(speed).encode();
        let (whole, whole_cost) = on_threads(&stream, 0);
        for chosen in 0..3 {
            let (counter, scratch) = (Counter::default(), Scratch::default());
            let decoder = Decoder::new(&stream, &counter, &scratch).unwrap();
            let mesh = decoder.select(|attribute| attribute.id == chosen).finish();
            let mut expected = whole.clone().unwrap();
            for (attribute, values) in &mut expected.attributes {
                values.take_if(|_| attribute.id != chosen);
            }
            assert_eq!(mesh, Ok(expected));
            assert!(counter.0.into_inner() < whole_cost);
        }
    }
}

#[test]
fn reused_scratch_memory_changes_nothing() {
    let (limit, scratch) = (Limit::new(u64::MAX), Scratch::default());
    for seed in 0..30 {
        let stream = Recipe::random(seed, 50 - seed as usize)
            .speed(seed as i32 % 11)
            .encode();
        let mesh = Decoder::new(&stream, &limit, &scratch).unwrap().finish();
        assert_eq!(mesh, decode(&stream, u64::MAX));
    }
}

#[test]
fn other_kinds_of_stream_are_unsupported_and_not_damaged() {
    for header in [b"DRACO\x02\x03\0\0\0\0", b"DRACO\x02\x01\x01\x01\0\0"] {
        assert!(matches!(
            decode(header, 1 << 20),
            Err(Error::Unsupported(_))
        ));
    }
}
