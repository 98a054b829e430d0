//! Describes one primitive, and reads it by meaning.

use std::borrow::Cow;

use gltf_geom::{Primitive, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array;
use crate::asset::Asset;

/// A mesh, and a position in it.
pub type Place = (usize, usize);

/// What the JSON says of a primitive, none of which can be at fault.
#[derive(IntoPyObject)]
pub struct Description {
    material: Option<usize>,
    attributes: Vec<String>,
    targets: Vec<Vec<String>>,
}

/// Runs `work` on a primitive without the GIL.
pub fn read<T: Send>(
    py: Python<'_>,
    asset: &Asset,
    (mesh, index): Place,
    work: impl FnOnce(Primitive<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    asset.read(py, |asset| work(asset.primitive(mesh, index)?))
}

#[pyfunction]
pub fn describe_primitive(py: Python<'_>, asset: &Asset, place: Place) -> PyResult<Description> {
    read(py, asset, place, |primitive| {
        Ok(Description {
            material: primitive.material(),
            attributes: primitive.attribute_names().map(str::to_owned).collect(),
            targets: primitive
                .targets()
                .map(|target| target.attribute_names().map(str::to_owned).collect())
                .collect(),
        })
    })
}

#[pyfunction]
pub fn mesh_name(py: Python<'_>, asset: &Asset, place: Place) -> PyResult<Option<String>> {
    read(py, asset, place, |primitive| {
        Ok(primitive.mesh_name().map(str::to_owned))
    })
}

#[pyfunction]
pub fn mode(py: Python<'_>, asset: &Asset, place: Place) -> PyResult<u32> {
    read(py, asset, place, |primitive| Ok(primitive.mode()?.code()))
}

#[pyfunction]
pub fn vertex_count(py: Python<'_>, asset: &Asset, place: Place) -> PyResult<usize> {
    read(py, asset, place, |primitive| primitive.vertex_count())
}

/// What the method of `Primitive` that is named `meaning` gives.
#[pyfunction]
pub fn read_meaning<'py>(
    py: Python<'py>,
    asset: &Asset,
    place: Place,
    meaning: &str,
    set: usize,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    macro_rules! give {
        ($array:ident, $read:expr) => {
            give(py, asset, place, $read)?.map(|items| array::$array(py, items))
        };
    }
    Ok(match meaning {
        "positions" => give!(table, |one| one.positions()),
        "normals" => give!(table, |one| one.normals()),
        "tangents" => give!(table, |one| one.tangents()),
        "uvs" => give!(table, |one| one.uvs(set)),
        "colors" => give!(table, |one| one.colors(set)),
        "joints" => give!(table, |one| one.joints(set)),
        "weights" => give!(table, |one| one.weights(set)),
        "indices" => give!(flat, |one| one.indices()),
        "triangles" => give!(table, |one| one.triangles().map(Some)),
        "lines" => give!(table, |one| one.lines().map(Some)),
        "points" => give!(flat, |one| one.points().map(Some)),
        _ => return Err(PyValueError::new_err(format!("{meaning} is not a meaning"))),
    })
}

fn give<T: Clone + Send + 'static>(
    py: Python<'_>,
    asset: &Asset,
    place: Place,
    list: impl FnOnce(Primitive<'_>) -> Result<Option<Cow<'_, [T]>>> + Send,
) -> PyResult<Option<Vec<T>>> {
    read(py, asset, place, |primitive| {
        list(primitive)?.map(array::owned).transpose()
    })
}
