//! Upload plans, and vertices in the caller's layout.

use gltf_geom::gpu::{self, PlanOptions, VertexFormat, VertexLayout};
use gltf_geom::{Error, Result};
use pyo3::prelude::*;

use crate::array::{flat, owned};
use crate::asset::Asset;
use crate::primitive::{self, Place};

/// The buffer, and the text of its `layout.json`.
#[pyfunction]
pub fn upload_plan<'py>(
    py: Python<'py>,
    asset: &Asset,
    api: &str,
    attributes: Vec<String>,
    allow: Vec<String>,
    keep_integers: bool,
    primitive_restart: Option<bool>,
) -> PyResult<(Bound<'py, PyAny>, String, Vec<String>)> {
    let (data, layout, ignored) = asset.read(py, |asset| {
        let options = PlanOptions::new(api.parse()?)
            .keep_integers(keep_integers)
            .skip_unusable(attributes.is_empty());
        let options = primitive_restart
            .into_iter()
            .fold(options, PlanOptions::primitive_restart);
        let options = attributes.into_iter().fold(options, PlanOptions::attribute);
        let plan = asset.upload_plan(allow.into_iter().fold(options, PlanOptions::allow))?;
        let layout = serde_json::to_string(&plan).map_err(|error| Error::write(error.into()))?;
        let ignored = plan.left_out().iter().map(Error::to_string).collect();
        Ok((plan.to_vec()?, layout, ignored))
    })?;
    Ok((flat(py, data), layout, ignored))
}

/// A `gltf_geom.Field`.
#[derive(FromPyObject)]
pub struct Field {
    name: String,
    format: String,
    offset: Option<usize>,
    default: Option<[f32; 4]>,
    target: Option<usize>,
}

/// The vertices' bytes, the stride, the indices and the mode.
#[pyfunction]
pub fn interleave<'py>(
    py: Python<'py>,
    asset: &Asset,
    place: Place,
    fields: Vec<Field>,
    stride: Option<usize>,
) -> PyResult<(Bound<'py, PyAny>, usize, Bound<'py, PyAny>, u32)> {
    let (data, stride, indices, mode) = primitive::read(py, asset, place, |primitive| {
        let (layout, stride) = lay_out(fields, stride)?;
        let vertices = layout.vertices(primitive)?;
        let indices = owned(vertices.indices()?)?;
        Ok((vertices.to_vec(0)?, stride, indices, vertices.mode().code()))
    })?;
    Ok((flat(py, data), stride, flat(py, indices), mode))
}

/// Offsets and a stride that are not given come next, on a multiple of 4, which suits every API.
fn lay_out(fields: Vec<Field>, stride: Option<usize>) -> Result<(VertexLayout, usize)> {
    let (mut placed, mut end) = (Vec::new(), 0_usize);
    for field in fields {
        let (format, offset): (VertexFormat, _) =
            (field.format.parse()?, field.offset.unwrap_or(end));
        end = end.max(offset.saturating_add(format.size() + 3) & !3);
        let one = gpu::Field::new(field.name, format, offset);
        let one = field.default.into_iter().fold(one, gpu::Field::or);
        placed.push(field.target.into_iter().fold(one, gpu::Field::of_target));
    }
    let stride = stride.unwrap_or(end);
    Ok((VertexLayout::new().buffer(stride, placed)?, stride))
}
