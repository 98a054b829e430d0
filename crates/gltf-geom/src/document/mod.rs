//! The JSON, typed. It records what the file says, absence included, and leaves judging to others.
//!
//! A text that is not JSON is refused as a whole. Any other fault stays with its [`Item`].

mod accessors;
mod allowance;
mod cameras;
mod integer;
mod item;
mod json;
mod material_table;
mod materials;
mod meshes;
mod nodes;
mod reader;
mod root;
mod shortcuts;
mod spans;
mod textures;

pub(crate) use accessors::*;
pub(crate) use allowance::Allowance;
pub(crate) use cameras::*;
pub(crate) use integer::Int;
pub(crate) use item::{Item, Items, Lazy, Listed};
pub(crate) use json::Json;
pub use material_table::AlphaMode;
pub(crate) use material_table::*;
pub(crate) use materials::*;
pub(crate) use meshes::*;
pub(crate) use nodes::*;
pub(crate) use reader::{Deferred, FromJson, Object, Reader, Text, range_in};
pub(crate) use root::*;
pub(crate) use textures::*;

pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const EXT_MESHOPT: &str = "EXT_meshopt_compression";
pub(crate) const KHR_MESHOPT: &str = "KHR_meshopt_compression";
