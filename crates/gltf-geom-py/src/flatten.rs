//! Poses a scene and flattens it, once or frame after frame.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use gltf_geom::Result;
use gltf_geom::scene::{self, AnimationId, Want, WorldMesh};
use pyo3::prelude::*;

use crate::array::copied;
use crate::asset::{Asset, Shared};
use crate::mesh::{self, Fields};

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Pose(scene::Pose);

#[derive(FromPyObject)]
enum Animation {
    Index(usize),
    Name(String),
}

#[pymethods]
impl Pose {
    #[new]
    fn new(
        scene: Option<usize>,
        animation: Option<Animation>,
        time: f64,
        weights: BTreeMap<usize, Vec<f64>>,
    ) -> Self {
        let pose = scene
            .into_iter()
            .fold(scene::Pose::new(), scene::Pose::scene);
        let pose = match animation {
            Some(Animation::Index(index)) => pose.animation(index, time),
            Some(Animation::Name(name)) => pose.animation(AnimationId::Name(name), time),
            None => pose,
        };
        let weigh = |pose: scene::Pose, (mesh, weights)| pose.weights(mesh, weights);
        Self(weights.into_iter().fold(pose, weigh))
    }
}

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Flatten(scene::Flatten);

#[pymethods]
impl Flatten {
    #[new]
    fn new(
        keep: Vec<String>,
        generate: Vec<String>,
        material_colors: bool,
        recenter: bool,
        fit: bool,
        z_up: bool,
    ) -> Self {
        let want = |attribute: &str| {
            let is_in = |names: &[String]| names.iter().any(|name| name == attribute);
            match (is_in(&generate), is_in(&keep)) {
                (true, _) => Want::Always,
                (false, true) => Want::IfPresent,
                (false, false) => Want::Never,
            }
        };
        Self(
            scene::Flatten::new()
                .normals(want("normals"))
                .tangents(want("tangents"))
                .uvs(want("uvs"))
                .colors(want("colors"))
                .material_colors(material_colors)
                .recenter(recenter)
                .fit_unit_box(fit)
                .z_up(z_up),
        )
    }
}

#[pyfunction]
pub fn flatten<'py>(
    py: Python<'py>,
    asset: &Asset,
    pose: &Pose,
    options: &Flatten,
) -> PyResult<Fields<'py>> {
    let world = asset.read(py, |asset| asset.flatten(&pose.0, &options.0))?;
    Ok(mesh::fields(py, world, asset))
}

type Borrowing<'a> = scene::Poser<'a>;

self_cell::self_cell!(
    /// A poser with the asset that it borrows.
    struct Owning {
        owner: Shared,
        #[not_covariant]
        dependent: Borrowing,
    }
);

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Poser {
    asset: Py<Asset>,
    poser: Mutex<Owning>,
}

#[pymethods]
impl Poser {
    #[new]
    fn new(py: Python<'_>, asset: Py<Asset>, options: &Flatten) -> PyResult<Self> {
        let poser = asset.get().read(py, |shared| {
            Ok(Owning::new(shared.clone(), |asset| asset.poser(&options.0)))
        })?;
        let poser = Mutex::new(poser);
        Ok(Self { asset, poser })
    }

    /// The poser writes each frame over the last, so the caller gets a copy.
    fn pose<'py>(&self, py: Python<'py>, pose: &Pose) -> PyResult<Fields<'py>> {
        let asset = self.asset.get();
        let world = asset.read(py, |_| {
            let mut poser = self.poser.lock().unwrap_or_else(PoisonError::into_inner);
            poser.with_dependent_mut(|_, poser| copy(poser.pose(&pose.0)?))
        })?;
        Ok(mesh::fields(py, world, asset))
    }
}

/// Like `clone`, but an error where that would abort for lack of memory.
fn copy(frame: &WorldMesh) -> Result<WorldMesh> {
    let mut copy = WorldMesh::default();
    copy.positions = copied(&frame.positions)?;
    copy.normals = frame.normals.as_deref().map(copied).transpose()?;
    copy.tangents = frame.tangents.as_deref().map(copied).transpose()?;
    copy.uvs = frame.uvs.as_deref().map(copied).transpose()?;
    copy.colors = frame.colors.as_deref().map(copied).transpose()?;
    copy.triangles = copied(&frame.triangles)?;
    copy.lines = copied(&frame.lines)?;
    copy.points = copied(&frame.points)?;
    copy.ranges = copied(&frame.ranges)?;
    copy.names.clone_from(&frame.names);
    copy.warnings.clone_from(&frame.warnings);
    (copy.origin, copy.unit, copy.threads) = (frame.origin, frame.unit, frame.threads);
    Ok(copy)
}
