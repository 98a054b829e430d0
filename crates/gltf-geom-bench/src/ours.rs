//! gltf-geom's side of each job.

use std::path::Path;

use anyhow::Result;
use gltf_geom::gpu::{Encoding, Field, VertexFormat, VertexLayout, Vertices};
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

/// One new buffer of 12 floats a vertex, holding every primitive in file order.
pub fn interleave(path: &Path, threads: usize) -> Result<Value> {
    let floats = |name, components, offset| {
        Field::new(
            name,
            VertexFormat::new(Encoding::Float32, components),
            offset,
        )
    };
    let fields = [
        floats("POSITION", 3, 0),
        floats("NORMAL", 3, 12),
        floats("TEXCOORD_0", 2, 24).or([0.0; 4]),
        floats("COLOR_0", 4, 32).or([1.0; 4]),
    ];
    let layout = VertexLayout::new().buffer(48, fields)?;
    let run = || {
        let asset = Options::new().threads(threads).open(path)?;
        let all = asset
            .primitives()
            .map(|primitive| layout.vertices(primitive));
        Ok(Vertices::concat(&all.collect::<Result<Vec<_>, _>>()?, 0)?)
    };
    measure(run, |bytes| {
        streams::describe([&bytemuck::pod_collect_to_vec(bytes)[..]], [])
    })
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
