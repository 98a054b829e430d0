//! Mesh primitives: their attributes by name and by meaning, and their topology.

pub(crate) mod generate;
mod indices;
mod item;
mod meaning;
mod primitive;
mod topology;

pub(crate) use indices::{IndexRule, flattened};
pub use item::Mesh;
pub(crate) use meaning::Meaning;
pub use primitive::{Primitive, Target};
pub use topology::Mode;
pub(crate) use topology::Sequence;
