//! The decoder against draco-core, which also encodes the meshes.

mod damage;
mod decoding;
mod meshes;
mod reference;
