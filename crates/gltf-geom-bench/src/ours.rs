//! gltf-geom's side of each job.

use std::path::Path;

use anyhow::Result;
use gltf_geom::gpu::{Encoding, Field, VertexFormat, VertexLayout, Vertices};
use gltf_geom::scene::{Flatten, Pose, Want, WorldMesh};
use gltf_geom::{Geometry, Options};
use serde_json::{Value, json};

use crate::protocol::measure;
use crate::streams;

/// Opens, decodes and closes the file. Zero threads means the default.
pub fn decode(path: &Path, threads: usize) -> Result<Value> {
    measure(
        || Ok(Options::new().threads(threads).open(path)?.decode()?),
        describe,
    )
}

/// Each primitive's positions and indices, in vectors of their own.
pub fn read(path: &Path, threads: usize) -> Result<Value> {
    let run = || {
        let (asset, mut floats, mut indices) =
            (Options::new().threads(threads).open(path)?, vec![], vec![]);
        for primitive in asset.primitives() {
            floats.extend(
                primitive
                    .positions()?
                    .map(|list| list.into_owned().into_flattened()),
            );
            indices.extend(primitive.indices()?.map(|list| list.into_owned()));
        }
        Ok((floats, indices))
    };
    measure(run, streams::describe_owned)
}

/// A million points on a mesh that is already flattened.
pub fn sample(path: &Path, threads: usize) -> Result<Value> {
    let mesh = Options::new()
        .threads(threads)
        .open(path)?
        .flatten(&Pose::new(), &Flatten::new())?;
    measure(
        || Ok(mesh.sample(1_000_000, 0)?),
        |samples| json!({ "samples": samples.positions.len() }),
    )
}

/// Opens the file, and flattens its default scene with the attributes that it has.
pub fn flatten(path: &Path, threads: usize) -> Result<Value> {
    let options = Flatten::new()
        .normals(Want::IfPresent)
        .tangents(Want::IfPresent)
        .uvs(Want::IfPresent)
        .colors(Want::IfPresent);
    measure(
        || {
            Ok(Options::new()
                .threads(threads)
                .open(path)?
                .flatten(&Pose::new(), &options)?)
        },
        |mesh| json!({ "triangles": mesh.triangles.len(), "bounds": bounds(mesh) }),
    )
}

/// One frame of the first animation. Run k is at 0.7 + k / 60 seconds, wrapping at the end.
pub fn pose(path: &Path, threads: usize) -> Result<Value> {
    let asset = Options::new().threads(threads).open(path)?;
    let duration = f64::from(asset.animation(0)?.duration());
    let at = |frame: u32| Pose::new().animation(0, (0.7 + f64::from(frame) / 60.0) % duration);
    let (mut poser, mut frames) = (asset.poser(&Flatten::new()), 0..);
    let first = bounds(poser.pose(&at(0))?);
    measure(
        || Ok(poser.pose(&at(frames.next().unwrap_or(0)))?.positions.len()),
        |_| json!({ "bounds": first }),
    )
}

fn bounds(mesh: &WorldMesh) -> Option<Vec<f32>> {
    let bounds = mesh.bounds().ok()??;
    Some([bounds.min, bounds.max].concat())
}

/// Checks the file and all its data.
pub fn check(path: &Path, threads: usize) -> Result<Value> {
    measure(
        || Ok(Options::new().threads(threads).check(path)),
        |report| json!({ "errors": report.issues.num_errors }),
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
