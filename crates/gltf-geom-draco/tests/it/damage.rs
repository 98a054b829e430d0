//! Streams that are cut short, changed, or far smaller than what they declare.

use gltf_geom_draco::{Error, decode};

use crate::meshes::{Random, Recipe};
use crate::reference::compare;

fn small_streams() -> impl Iterator<Item = Vec<u8>> {
    let speeds = [0, 1, 3, 5, 7, 10].into_iter().cycle();
    let recipes = (0..12)
        .zip(speeds)
        .map(|(seed, speed)| Recipe::random(seed, 4).speed(speed));
    recipes.map(|recipe| recipe.encode())
}

#[test]
fn every_cut_is_refused() {
    for stream in small_streams() {
        for length in 0..stream.len() {
            let outcome = decode(&stream[..length], 1 << 22);
            assert!(matches!(outcome, Err(Error::Damaged(_))), "{outcome:?}");
        }
    }
}

#[test]
fn every_changed_byte_is_refused_or_read_as_the_reference_reads_it() {
    let mut compared = 0;
    for mut stream in small_streams() {
        for at in 0..stream.len() {
            for flipped in [1, 2, 4, 0x40, 0x80, 0xff] {
                stream[at] ^= flipped;
                compared += usize::from(compare(&stream));
                stream[at] ^= flipped;
            }
        }
    }
    assert!(compared > 1000);
}

#[test]
fn so_is_damage_to_the_valence_form() {
    let (stream, random) = (Recipe::random(5, 26).speed(0).encode(), &mut Random(0));
    for _ in 0..1500 {
        let mut changed = stream.clone();
        changed[random.below(600)] ^= 1 << random.below(8);
        compare(&changed);
    }
}

#[test]
fn a_huge_count_is_refused_before_anything_is_allocated() {
    let billion = [0x80, 0x94, 0xeb, 0xdc, 0x03];
    let start = b"DRACO\x02\x02\x01\x01\0\0\0";
    // As many vertices, faces and symbols; no seams, merges, splits or attributes.
    let rest = [0, 0, 0, 128, 1, 0, 0];
    let stream = [start, &billion[..], &billion, &[0], &billion, &rest].concat();
    assert_eq!(decode(&stream, 1 << 30), Err(Error::OverLimit));
}
