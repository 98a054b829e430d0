//! The handles of the whole document. Expected values are the specification's.

mod images;
mod materials;
mod scenes;
mod sizes;
