//! Every entry point, on sound files, on files that multiply things, and on threads and files.

use gltf_geom::ErrorKind;
use proptest::prelude::*;
use serde_json::json;

use crate::exercise::{BUDGET, Calls, exercise_file, explains_refusals};
use crate::fixture::Model;
use crate::layouts::seeded;
use crate::multipliers::{MULTIPLIERS, base};
use crate::specimens::{restarted, specimens};
use crate::stores::enlarged;

#[test]
fn a_specimen_is_refused_only_what_it_does_not_have() {
    let all = specimens();
    let all = Vec::from_iter(
        all.iter()
            .map(|model| Calls::in_memory(&model.glb(), BUDGET)),
    );
    for (n, calls) in all.iter().enumerate() {
        for (call, error) in &calls.refusals {
            let is_expected = match error.kind() {
                ErrorKind::NotFound { .. } => {
                    matches!(
                        *call,
                        "explain" | "view_bytes" | "vertices" | "sample" | "flatten everything"
                    )
                }
                ErrorKind::DoesNotFit { .. } => *call == "integers",
                _ => false,
            };
            assert!(is_expected, "specimen {n}, {call}: {error}");
            assert!(
                all.iter().any(|calls| calls.has_succeeded(call)),
                "{call} never succeeds"
            );
        }
    }
    assert!(all.iter().any(|calls| calls.has_succeeded("poser")));
}

#[test]
fn no_kind_of_multiplication_escapes_the_budget() {
    let escapes = |(name, multiply): &(&'static str, crate::multipliers::Multiplier)| {
        let mut model = base();
        multiply(&mut model, 6000, 2000);
        let glb = model.glb();
        let opened =
            std::panic::catch_unwind(|| Calls::in_memory(&glb, 1 << 20).has_succeeded("open"));
        (!opened.unwrap_or(false)).then_some(*name)
    };
    assert_eq!(
        Vec::from_iter(MULTIPLIERS.iter().filter_map(escapes)),
        [""; 0]
    );
}

#[test]
#[cfg(all(feature = "draco", feature = "meshopt"))]
fn decoding_one_stream_many_times_does_not_escape_the_budget() {
    use crate::multipliers::repeat_stream;
    use crate::streams::{Draco, KHR_MESHOPT, Meshopt};

    let is_dense = |name: &String| name.starts_with("densest");
    let draco = Draco::all().into_iter().filter(|(name, _)| is_dense(name));
    let meshopt = Meshopt::all()
        .into_iter()
        .filter(|(name, _)| is_dense(name));
    let meshopt = meshopt.map(|(_, stream)| stream.model(KHR_MESHOPT));
    let models = Vec::from_iter(draco.map(|(_, stream)| stream.model()).chain(meshopt));
    assert!(!models.is_empty());
    for model in models {
        let calls = Calls::in_memory(&repeat_stream(&model, 300).glb(), 1 << 20);
        assert!(calls.has_succeeded("open") && !calls.has_succeeded("decode"));
    }
}

#[test]
fn specimens_read_the_same_from_files() {
    for model in specimens() {
        assert!(
            exercise_file(&model.glb(), BUDGET) && exercise_file(&enlarged(&model).glb(), BUDGET)
        );
    }
}

/// Enough JSON to be parsed side by side, and enough values to be read on several threads.
fn large() -> Model {
    const VERTICES: u32 = 135_000;
    let mut model = base().with("/extras", " ".repeat(400_000).into());
    let bytes = Vec::from_iter((0..VERTICES).map(|n| [n as u8, (n >> 8) as u8, 1]));
    let positions = model.vectors(&bytes);
    let indices = model.scalars(&Vec::from_iter((0..3000_u16).rev()));
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices, "mode": 0}));
    model.with("/nodes/0/mesh", 1.into())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_mixture_of_multiplications_escapes_the_budget(
        parts in prop::collection::vec((0..MULTIPLIERS.len(), 8..6000_usize, 2..1200_usize), 2..4),
        budget in 1000..2_000_000_usize,
    ) {
        let mut model = base();
        for (kind, size, uses) in parts {
            MULTIPLIERS[kind].1(&mut model, size, uses);
        }
        Calls::in_memory(&model.glb(), budget);
    }

    #[test]
    fn a_large_damaged_file_reads_the_same_on_any_number_of_threads(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(b"0129,:]}\"-".to_vec())), 0..3),
        in_indices in 0..12_000_usize,
    ) {
        let mut glb = large().glb();
        let is_text = |&at: &usize| glb[at] != b' ' && glb[at].is_ascii_graphic();
        let text = Vec::from_iter((20..401_200).filter(is_text));
        for (position, byte) in changes {
            glb[*position.get(&text)] = byte;
        }
        let position = glb.len() - 1 - in_indices;
        glb[position] ^= 0x80;
        exercise_file(&glb, 16 << 20);
    }
}

/// Otherwise `check` would have an error for every mutation, and so excuse every refusal.
#[test]
fn the_specimens_break_only_harmless_rules() {
    let reports = specimens()
        .into_iter()
        .filter(|model| model.json != restarted().json)
        .map(|model| gltf_geom::Options::new().check_bytes(model.glb()));
    let invalid = reports
        .enumerate()
        .filter(|(_, report)| explains_refusals(report));
    let invalid = String::from_iter(invalid.map(|(n, report)| format!("specimen {n}\n{report}")));
    assert!(invalid.is_empty(), "{invalid}");
}
