//! The `gltf` crate at its best: no validation, no images, shared accessors decoded once.

mod draco;
mod elements;
mod files;

use std::path::Path;

use anyhow::{Context, Result};
use gltf::{Accessor, Primitive, Semantic};
use serde_json::Value;

use crate::protocol::measure;
use crate::streams;
pub use draco::decode as decode_draco;
use elements::{Columns, Packed, read_floats, read_indices};
use files::{Access, with_model};

/// Position, normal, UV and colour: each one's meaning and first column.
const VERTEX: [(Semantic, usize); 4] = [
    (Semantic::Positions, 0),
    (Semantic::Normals, 3),
    (Semantic::TexCoords(0), 6),
    (Semantic::Colors(0), 8),
];
/// What a vertex holds where the primitive has no data: zeros, and white.
const BLANK: [f32; 12] = [0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1.];

/// Every attribute and morph target as f32, and indices as u32.
pub fn decode(path: &Path, access: Access) -> Result<Value> {
    let run = || {
        with_model(path, access, |document, buffers| {
            let count = document.accessors().len();
            let (mut floats, mut indices) = (Decoded::new(count), Decoded::new(count));
            for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
                for accessor in float_accessors(&primitive) {
                    floats.add(&accessor, || read_floats(&accessor, buffers, Packed))?;
                }
                if let Some(accessor) = primitive.indices() {
                    indices.add(&accessor, || read_indices(&accessor, buffers))?;
                }
            }
            Ok((floats, indices))
        })
    };
    measure(run, |(floats, indices)| {
        streams::describe(floats.uses(), indices.uses())
    })
}

/// A primitive's attributes, and those of its morph targets.
fn float_accessors<'a>(primitive: &Primitive<'a>) -> impl Iterator<Item = Accessor<'a>> + use<'a> {
    let attributes = primitive.attributes().map(|(_, accessor)| accessor);
    let targets = primitive
        .morph_targets()
        .flat_map(|target| [target.positions(), target.normals(), target.tangents()]);
    attributes.chain(targets.flatten())
}

/// Each primitive's positions and indices, in vectors of their own.
pub fn read(path: &Path, access: Access) -> Result<Value> {
    let run = || {
        with_model(path, access, |document, buffers| {
            let (mut floats, mut indices) = (Vec::new(), Vec::new());
            for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
                if let Some(accessor) = primitive.get(&Semantic::Positions) {
                    floats.push(read_floats(&accessor, buffers, Packed)?);
                }
                if let Some(accessor) = primitive.indices() {
                    indices.push(read_indices(&accessor, buffers)?);
                }
            }
            Ok((floats, indices))
        })
    };
    measure(run, streams::describe_owned)
}

/// One new buffer of 12 floats a vertex, holding every primitive in file order.
pub fn interleave(path: &Path, access: Access) -> Result<Value> {
    let run = || {
        with_model(path, access, |document, buffers| {
            let primitives = || document.meshes().flat_map(|mesh| mesh.primitives());
            let positions = primitives().filter_map(|p| p.get(&Semantic::Positions));
            let mut vertices = Vec::with_capacity(positions.map(|a| a.count()).sum());
            for primitive in primitives() {
                let start = vertices.len();
                let positions = primitive.get(&Semantic::Positions).context("no POSITION")?;
                vertices.resize(start + positions.count(), BLANK);
                for (semantic, first) in VERTEX {
                    if let Some(accessor) = primitive.get(&semantic) {
                        let rows = &mut vertices[start..];
                        read_floats(&accessor, buffers, Columns { rows, first })?;
                    }
                }
            }
            Ok(vertices)
        })
    };
    measure(run, |rows| streams::describe([rows.as_flattened()], []))
}

/// Streams, decoded the first time that their accessor is used.
struct Decoded<T> {
    streams: Vec<Vec<T>>,
    stream_of_accessor: Vec<Option<u32>>,
    uses: Vec<u32>,
}

impl<T> Decoded<T> {
    fn new(accessors: usize) -> Self {
        Self {
            streams: Vec::with_capacity(accessors),
            stream_of_accessor: vec![None; accessors],
            uses: Vec::with_capacity(accessors),
        }
    }

    fn add(&mut self, accessor: &Accessor, read: impl FnOnce() -> Result<Vec<T>>) -> Result<()> {
        let slot = &mut self.stream_of_accessor[accessor.index()];
        if slot.is_none() {
            *slot = Some(self.streams.len().try_into()?);
            self.streams.push(read()?);
        }
        self.uses.extend(*slot);
        Ok(())
    }

    fn uses(&self) -> impl Iterator<Item = &[T]> {
        self.uses.iter().map(|&i| &self.streams[i as usize][..])
    }
}
