//! Decodes Draco triangle meshes of bitstream 2.2, which every release of Google's encoder since
//! 2018 writes. Faces, point order and values are the same as from Google's decoder, bit for bit.
//!
//! The input may be hostile: damage is an [`Error`], and all work and memory is put to the
//! caller's [`Memory`] before it is spent.
//!
//! ```no_run
//! let bytes = std::fs::read("bunny.drc")?;
//! let mesh = gltf_geom_draco::decode(&bytes, 1 << 30)?;
//! println!("{} faces", mesh.indices.len() / 3);
//! for (attribute, values) in &mesh.attributes {
//!     println!("{:?}: {} bytes", attribute.kind, values.as_ref().map_or(0, |v| v.bytes().len()));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Decoder`] also selects attributes, shares a stream among threads and reuses memory.
//!
//! The modules follow the stream, and the specification at <https://google.github.io/draco/spec/>:
//!
//! | Module | Its part of the stream |
//! |---|---|
//! | `header` | the version, and metadata |
//! | `connectivity` | faces, seams, points, and the order in which values are stored |
//! | `attributes` | descriptions, encoded values, and their conversion to the original type |
//! | `prediction` | values from corrections |
//! | `entropy` | the symbols and bits that all of those are made of |

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod attributes;
mod connectivity;
mod decoder;
mod entropy;
mod error;
mod header;
mod memory;
mod mesh;
mod prediction;
mod reader;

pub use decoder::Decoder;
pub use error::Error;
pub use memory::{Limit, Memory, Scratch};
pub use mesh::{Attribute, AttributeKind, DataType, Mesh, Values};

/// Decodes a whole mesh on this thread, with at most `max_bytes` for tables and results together.
pub fn decode(stream: &[u8], max_bytes: u64) -> Result<Mesh, Error> {
    Decoder::new(stream, &Limit::new(max_bytes), &Scratch::default())?.finish()
}
