//! What the fuzz targets share with the library's tests, and with each other.

#[allow(dead_code)]
#[path = "../../crates/gltf-geom/tests/it/allocator.rs"]
mod allocator;
#[path = "../../crates/gltf-geom/tests/it/exercise.rs"]
mod exercise;
#[allow(clippy::new_without_default)]
#[path = "../../crates/gltf-geom/tests/it/fixture.rs"]
mod fixture;
#[path = "../../crates/gltf-geom/tests/it/specimens.rs"]
mod specimens;
#[path = "../../crates/gltf-geom/tests/it/streams.rs"]
mod streams;

use std::fs;
use std::path::Path;

pub use exercise::{BUDGET, exercise, exercise_codecs, exercise_file};
pub use fixture::Model;
pub use specimens::{embedded, specimens};
pub use streams::{Draco, KHR_MESHOPT, Meshopt};

/// Puts a target's first inputs into its corpus. Call it from `init`, before the corpus is read.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
    }
}
