//! Mesh primitives: their attributes by name and by meaning, and their topology.

pub(crate) mod generate;
mod indices;
mod item;
mod primitive;
mod semantic;
mod topology;

pub(crate) use indices::{IndexRule, flattened};
pub use item::Mesh;
pub use primitive::{Primitive, Target};
pub(crate) use semantic::Semantic;
pub use topology::Mode;
pub(crate) use topology::Sequence;
