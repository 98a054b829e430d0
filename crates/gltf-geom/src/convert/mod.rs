//! Rewrites a model's geometry, decompressed or made smaller, and copies everything else.
//!
//! ```
//! use gltf_geom::convert::{Compression, Convert};
//!
//! let asset = gltf_geom::Asset::open("samples/torus.glb")?;
//! let options = Convert::new().quantize(true).max_position_error(0.001).compress(Compression::Meshopt);
//! let converted = asset.convert(&options)?;
//! assert!(converted.report().errors.position <= 0.001);
//!
//! let glb = converted.to_glb()?; // or `save`, or `write_glb`
//! assert!((glb.len() as u64) < converted.report().input_bytes);
//! # Ok::<(), gltf_geom::Error>(())
//! ```

mod accessors;
mod array;
mod body;
mod converted;
mod directions;
mod disjoint;
mod document;
mod encode;
mod extensions;
mod extent;
mod geometry;
mod images;
mod options;
mod order;
mod output;
mod precision;
mod quantize;
mod report;
mod splice;
mod stretch;
mod vertex_set;
mod views;

pub use converted::Converted;
pub use options::{Compression, Convert};
pub use report::{Errors, Report};
