//! `gltf_geom._native`: the library's calls, with arguments and results converted for Python.
//!
//! The public classes and their docstrings are in `python/gltf_geom`, and `_native.pyi` there
//! describes this module.

#![forbid(unsafe_code)]

mod accessor;
mod array;
mod asset;
mod attributes;
mod check;
mod convert;
mod decoded;
mod error;
mod fields;
mod flatten;
mod gpu;
mod interrupt;
mod mesh;
mod normalized;
mod primitive;
mod rig;
mod source;
mod texturing;
mod value;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        accessor::{describe_accessor, explain, read_accessor},
        asset::Asset,
        check::check,
        convert::convert,
        decoded::decode,
        fields::field,
        flatten::{Flatten, Pose, Poser, flatten},
        gpu::{interleave, upload_plan},
        mesh::{Provenance, bounds, losses, sample, sample_at, save, srgb_colors, write},
        normalized::{normalize, quantize},
        primitive::{describe_primitive, mesh_name, mode, read_meaning, vertex_count},
        rig::{Skeleton, clip, clips},
        texturing::Texturing,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::array::connect_to_numpy(module.py())
    }
}
