//! Where a model and its buffers come from, and the limits that they are read under.

use std::io;
use std::path::{Path, PathBuf};

use gltf_geom::Options;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// A model. `bytes` cannot change, so they are kept and read in place.
#[derive(FromPyObject)]
pub enum Source {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Bytes(_) => None,
        }
    }
}

/// `threads`, `max_bytes` and `root`.
#[derive(FromPyObject)]
pub struct Limits(usize, Option<u64>, Option<PathBuf>);

impl From<Limits> for Options {
    fn from(Limits(threads, max_bytes, root): Limits) -> Self {
        let options = Self::new().threads(threads);
        let options = max_bytes.into_iter().fold(options, Self::max_bytes);
        root.into_iter().fold(options, Self::root)
    }
}

/// Has a Python function give each buffer's `bytes`, or `None` if it has no such buffer.
pub fn supplier(fetch: Py<PyAny>) -> impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync {
    move |name| {
        let fetched: PyResult<Option<PyBackedBytes>> =
            Python::attach(|py| Ok(fetch.bind(py).call1((name,))?.extract()?));
        let absent = || io::Error::new(io::ErrorKind::NotFound, "there is no such buffer");
        let bytes = fetched.map_err(io::Error::other)?.ok_or_else(absent)?;
        Ok(bytes.to_vec())
    }
}
