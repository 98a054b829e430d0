//! Geometry out of any glTF or GLB file: the exact values, or an error that says where.
//!
//! ```
//! # let path = "samples/torus.glb";
//! let asset = gltf_geom::Asset::open(path)?;
//! for primitive in asset.primitives() {
//!     let positions = primitive.positions()?; // absent is None, corrupt is Err
//!     let triangles = primitive.triangles()?;
//! }
//! let geometry = asset.decode()?; // everything, in parallel, owned
//! # Ok::<(), gltf_geom::Error>(())
//! ```
//!
//! Start at [`Asset`]. Quantization, strides, sparse accessors, Draco and meshopt are handled on
//! the way, and no input causes a panic.
//!
//! | For | See |
//! |---|---|
//! | a primitive's own values | [`Primitive`], [`Accessor`], [`Geometry`] |
//! | what a viewer draws | [`scene`] |
//! | nodes, skins, animations, cameras and lights | [`scene`] |
//! | materials, textures and images | [`material`] |
//! | vertex buffers for a graphics API | [`gpu`] |
//! | what is wrong with a file | [`check`], [`Asset::explain`] |
//! | the same model, decompressed or smaller | `convert`, behind the feature of its name |
//! | OBJ, PLY, STL, NPZ and GLB files | `export` and `batch`, each behind the feature of its name |

#![warn(missing_docs, missing_debug_implementations)]
#![deny(unsafe_code)]
// Some of the lower layers serves only the optional modules. A full build finds what is unused.
#![cfg_attr(
    not(all(feature = "check", feature = "gpu", feature = "batch")),
    allow(dead_code, unused_imports)
)]

#[cfg(target_endian = "big")]
compile_error!(
    "gltf-geom borrows glTF's little-endian data in place, so it needs a little-endian target"
);

mod accessor;
mod asset;
#[cfg(feature = "batch")]
pub mod batch;
mod bytes;
#[cfg(feature = "check")]
pub mod check;
mod codec;
mod container;
#[cfg(feature = "convert")]
pub mod convert;
mod decode;
mod document;
mod element;
mod error;
mod explain;
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "gpu")]
pub mod gpu;
mod handle;
mod items;
mod kernel;
pub mod material;
mod memory;
mod mesh;
mod metadata;
mod normalized;
pub mod scene;
pub mod sizes;
mod source;
pub mod summary;

pub use accessor::{Accessor, Values};
pub use asset::{Asset, Options};
pub use bytes::ByteSource;
pub use decode::{DecodedPrimitive, Geometry, Need, Selection, Stream};
pub use element::{Component, ComponentType, ElementType, Format, Integer};
pub use error::{Error, ErrorKind, Printable, Result};
pub use explain::{ExplainedComponent, Explanation, Hop, Subject};
pub use handle::List;
pub use memory::interrupt::interruptible;
pub use memory::set_huge_pages;
pub use mesh::{Mesh, Mode, Primitive, Target};
pub use metadata::Metadata;
pub use normalized::{normalize, quantize};

/// Runs the Rust examples of the README and the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../../docs/world.md")]
#[cfg_attr(feature = "convert", doc = include_str!("../../../docs/convert.md"))]
#[doc = include_str!("../../../docs/gpu.md")]
#[doc = include_str!("../../../docs/check.md")]
struct Manual;
