//! The command line as its users see it.

mod check;
mod dump;
mod explain;
#[path = "../../../gltf-geom/tests/it/fixture.rs"]
mod fixture;
mod info;
mod program;
mod reading;
