//! The command line as its users see it.

#[path = "../../../gltf-geom/tests/it/fixture.rs"]
mod fixture;
mod program;
