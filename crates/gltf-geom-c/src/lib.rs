//! gltf-geom for C and C++. It only converts types.
//!
//! cbindgen makes `include/gltf_geom.h` from these files, in the order of the modules below, and
//! their doc comments are the header's. Its rules for pointers, which `cbindgen.toml` states, are the
//! safety contract of every function here.

// The types and constants have the names that C sees.
#![allow(non_camel_case_types)]

mod arena;
mod argument;

mod error;

mod asset;

mod document;

mod accessor;

mod mesh;

mod scene;

mod material;

mod decode;

mod world;

mod layout;

mod plan;

mod convert;
