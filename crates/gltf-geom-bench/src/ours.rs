//! gltf-geom's side of each job.

use std::path::Path;

use anyhow::Result;
use gltf_geom::{Geometry, Options};
use serde_json::Value;

use crate::protocol::measure;
use crate::streams;

/// Opens, decodes and closes the file. Zero threads means the default.
pub fn decode(path: &Path, threads: usize) -> Result<Value> {
    measure(
        || Ok(Options::new().threads(threads).open(path)?.decode()?),
        describe,
    )
}

/// The checksums and size of everything that was decoded.
pub fn describe(geometry: &Geometry) -> Value {
    let (mut floats, mut indices) = (Vec::new(), Vec::new());
    for primitive in geometry.primitives() {
        let attributes = primitive.attributes().chain(primitive.targets().flatten());
        floats.extend(attributes.map(|(_, stream)| stream.values()));
        indices.extend(primitive.indices());
    }
    streams::describe(floats, indices)
}
