//! An open asset, and what it tells of itself as a whole.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gltf_geom::export::FileFormat;
use gltf_geom::scene::Pose;
use gltf_geom::{Options, Result};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::array;
use crate::error::{detached, usage};
use crate::source::{Reading, Source};

/// Shared with the calls that are under way, so that closing never waits for them.
pub type Shared = Arc<gltf_geom::Asset<'static>>;

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Asset {
    open: Mutex<Option<Shared>>,
    path: Option<PathBuf>,
    /// The model's file and those of its buffers, wherever the working directory goes.
    pub inputs: Vec<PathBuf>,
}

#[pymethods]
impl Asset {
    #[new]
    fn new(py: Python<'_>, source: Source, reading: Reading) -> PyResult<Self> {
        let (path, options) = (source.path().map(Path::to_owned), Options::from(reading));
        let asset = detached(py, path.as_deref(), || match source {
            Source::Path(path) => options.open(path),
            Source::Bytes(bytes) => options.open_bytes(bytes),
        })?;
        let inputs = path.as_deref().into_iter().chain(asset.buffer_files());
        Ok(Self {
            inputs: inputs.flat_map(std::path::absolute).collect(),
            open: Mutex::new(Some(Arc::new(asset))),
            path,
        })
    }

    fn close(&self, py: Python<'_>) {
        let asset = self.lock().take();
        py.detach(|| drop(asset));
    }

    /// Does nothing, and says so, while a call or a poser shares the asset.
    fn release(&self) -> bool {
        let mut open = self.lock();
        let unshared = open.as_mut().and_then(Arc::get_mut);
        unshared.map(gltf_geom::Asset::release).is_some()
    }

    fn accessor_count(&self, py: Python<'_>) -> PyResult<usize> {
        self.read(py, |asset| Ok(asset.accessors().len()))
    }

    /// Each primitive's mesh, and its position in that.
    fn primitives(&self, py: Python<'_>) -> PyResult<Vec<(usize, usize)>> {
        self.read(py, |asset| {
            let places = asset.primitives().map(|one| (one.mesh(), one.index()));
            Ok(places.collect())
        })
    }

    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.read(py, |asset| asset.sizes())?)?)
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.read(py, |asset| asset.summary())?)?)
    }

    /// What the model has, and a GLB of its flattened mesh would lack beside the attributes `kept`.
    fn omissions(&self, py: Python<'_>, kept: Vec<String>) -> PyResult<Vec<String>> {
        let kept: Vec<_> = kept.iter().map(String::as_str).collect();
        self.read(py, |asset| {
            Ok(FileFormat::Glb.omissions_beside(asset, &Pose::new(), &kept))
        })
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |asset| Ok(asset.json().into_owned()))
    }

    fn view_bytes<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        let bytes = self.read(py, |asset| array::owned(asset.view_bytes(index)?))?;
        Ok(array::flat(py, bytes))
    }
}

impl Asset {
    /// Runs `work` on the asset without the GIL.
    pub fn read<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Shared) -> Result<T> + Send,
    ) -> PyResult<T> {
        let asset = self.lock().clone();
        detached(py, self.path.as_deref(), || {
            work(&asset.ok_or_else(|| usage("the asset is closed"))?)
        })
    }

    /// The files of those external images that exist.
    pub fn image_files(&self, py: Python<'_>) -> PyResult<Vec<PathBuf>> {
        self.read(py, |asset| {
            let images = asset.images().into_iter().flatten();
            let files = images.filter_map(|image| image.file().ok()?);
            Ok(files.flat_map(std::path::absolute).collect())
        })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Shared>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
