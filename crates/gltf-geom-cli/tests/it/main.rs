//! The command line as its users see it.

mod batch;
mod batch_files;
mod check;
mod convert;
mod dump;
mod explain;
mod export;
#[path = "../../../gltf-geom/tests/it/fixture.rs"]
mod fixture;
mod info;
mod memory;
mod outputs;
mod pack;
mod program;
mod reading;
mod view;
