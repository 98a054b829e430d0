//! Converts a model.

use std::path::PathBuf;

use gltf_geom::convert::{Convert, Errors};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::asset::Asset;
use crate::mesh::File;

/// A `gltf_geom._convert.Storing`.
#[derive(FromPyObject)]
pub struct Storing {
    dequantize: bool,
    quantize: bool,
    compress: Option<String>,
    max_position_error: Option<f64>,
    max_normal_error: Option<f64>,
    max_uv_error: Option<f64>,
}

/// The GLB if it was not written, the sizes before and after, the errors, the bounds, the warnings.
type Outcome<'py> = (
    Option<Bound<'py, PyBytes>>,
    u64,
    u64,
    [f64; 3],
    [f64; 3],
    Vec<String>,
);

/// Writes to `path`, or else to `file`, or else to memory.
#[pyfunction]
pub fn convert<'py>(
    py: Python<'py>,
    asset: &Asset,
    storing: Storing,
    path: Option<PathBuf>,
    file: Option<Py<PyAny>>,
) -> PyResult<Outcome<'py>> {
    let (glb, size, report) = asset.read(py, |asset| {
        let options = Convert::new()
            .dequantize(storing.dequantize)
            .quantize(storing.quantize)
            .compress(storing.compress.map(|name| name.parse()).transpose()?)
            .max_position_error(storing.max_position_error)
            .max_normal_error(storing.max_normal_error)
            .max_uv_error(storing.max_uv_error);
        let converted = asset.convert(&options)?;
        let (glb, size) = match (path, file) {
            (Some(path), _) => (None, converted.save(path)?),
            (None, Some(file)) => (None, converted.write_glb(File(file))?),
            (None, None) => {
                let glb = converted.to_glb()?;
                let size = glb.len() as u64;
                (Some(glb), size)
            }
        };
        Ok((glb, size, converted.report().clone()))
    })?;
    let parts = |errors: Errors| [errors.position, errors.normal, errors.uv];
    let warnings = report.warnings.iter().map(ToString::to_string).collect();
    let glb = glb.map(|glb| PyBytes::new(py, &glb));
    Ok((
        glb,
        report.input_bytes,
        size,
        parts(report.errors),
        parts(report.bounds),
        warnings,
    ))
}
