//! A mesh's skeleton, and animations played on it. Matrices go to Python as rows of 16, by columns.

use gltf_geom::export;
use gltf_geom::scene::{self, Joint, Pose};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pythonize::{depythonize, pythonize};

use crate::array::{flat, table};
use crate::asset::Asset;
use crate::flatten::Animation;

type Array<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Skeleton(pub scene::Skeleton);

/// The fields of a `gltf_geom.Skeleton`.
#[derive(IntoPyObject)]
pub struct Joints<'py> {
    names: Bound<'py, PyTuple>,
    nodes: Array<'py>,
    parents: Array<'py>,
    matrices: Array<'py>,
    inverse_binds: Array<'py>,
}

#[pymethods]
impl Skeleton {
    #[new]
    fn new(state: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(depythonize(state)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>(), (pythonize(py, &self.0)?,)).into_pyobject(py)
    }

    fn joints<'py>(&self, py: Python<'py>) -> PyResult<Joints<'py>> {
        let joints = || self.0.joints.iter();
        let indices = |get: fn(&Joint) -> Option<u32>| {
            flat(
                py,
                joints().map(|it| get(it).map_or(-1, i64::from)).collect(),
            )
        };
        Ok(Joints {
            names: PyTuple::new(py, joints().map(|it| it.name.as_deref()))?,
            nodes: indices(|it| it.node),
            parents: indices(|it| it.parent),
            matrices: table(py, joints().map(|it| it.matrix).collect()),
            inverse_binds: table(py, joints().map(|it| it.inverse_bind).collect()),
        })
    }
}

#[pyfunction]
pub fn clip<'py>(
    py: Python<'py>,
    asset: &Asset,
    skeleton: &Skeleton,
    animation: Animation,
    times: Vec<f64>,
) -> PyResult<Array<'py>> {
    let play = |asset: &gltf_geom::Asset<'_>| {
        asset
            .posed(&Pose::new())?
            .clip(&skeleton.0, animation, &times)
    };
    Ok(table(py, asset.read(py, |asset| play(asset))?))
}

/// Every animation's name, first frame, times and matrices.
#[pyfunction]
pub fn clips<'py>(
    py: Python<'py>,
    asset: &Asset,
    skeleton: &Skeleton,
    rate: f64,
) -> PyResult<(Vec<Option<String>>, Array<'py>, Array<'py>, Array<'py>)> {
    let clips = asset.read(py, |asset| export::Clips::new(asset, &skeleton.0, rate))?;
    let (starts, times) = (flat(py, clips.starts), flat(py, clips.times));
    Ok((clips.names, starts, times, table(py, clips.matrices)))
}
