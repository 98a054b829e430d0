//! Normalizes and quantizes plain arrays, into arrays that the caller made.

use gltf_geom::ComponentType;
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::with_integer;
use crate::error::detached;

#[pyfunction]
pub fn normalize(
    py: Python<'_>,
    component: u64,
    integers: Bound<'_, PyAny>,
    mut out: PyReadwriteArray1<'_, f32>,
) -> PyResult<()> {
    with_integer!(from_code(component), C => {
        let integers: PyReadonlyArray1<'_, C> = integers.extract()?;
        let (integers, out) = (integers.as_slice()?, out.as_slice_mut()?);
        detached(py, None, || gltf_geom::normalize(integers, out))
    }, else Err(no_integer(component)))
}

#[pyfunction]
pub fn quantize(
    py: Python<'_>,
    component: u64,
    floats: PyReadonlyArray1<'_, f32>,
    out: Bound<'_, PyAny>,
) -> PyResult<()> {
    with_integer!(from_code(component), C => {
        let mut out: PyReadwriteArray1<'_, C> = out.extract()?;
        let (floats, out) = (floats.as_slice()?, out.as_slice_mut()?);
        detached(py, None, || gltf_geom::quantize(floats, out))
    }, else Err(no_integer(component)))
}

fn from_code(code: u64) -> ComponentType {
    ComponentType::from_code(code).unwrap_or(ComponentType::F32)
}

fn no_integer(code: u64) -> PyErr {
    PyTypeError::new_err(format!("{code} is not an integer component type"))
}
