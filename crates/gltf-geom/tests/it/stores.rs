//! One model, opened from each of the places that its bytes can be in.

use std::fs;

use gltf_geom::{Asset, Options};

use crate::fixture::Model;
use crate::specimens::embedded;

/// A GLB file of more than this size is read piece by piece, and a smaller one whole.
pub const LARGE: usize = 64 << 10;

/// The same model in a GLB file that is too large to be read whole.
pub fn enlarged(model: &Model) -> Model {
    model.clone().with("/extras", " ".repeat(LARGE).into())
}

/// Calls `test` with the name of each store, and the model opened from it.
pub fn in_every_store(model: &Model, options: &Options, test: impl Fn(&str, &Asset<'_>)) {
    let folder = tempfile::tempdir().unwrap();
    let open = |model: &Model, name| options.open(model.write(folder.path(), name)).unwrap();
    test("memory", &options.open_bytes(model.glb()).unwrap());
    test("large GLB file", &open(&enlarged(model), "model.glb"));
    test("external file", &open(model, "model.gltf"));

    let text = embedded(model).json.to_string();
    test("base64", &options.open_bytes(&text).unwrap());

    let supplied = options.open_bytes(model.gltf("model.bin")).unwrap();
    test(
        "supplied",
        &supplied.with_buffers(|name| fs::read(folder.path().join(name))),
    );
}
