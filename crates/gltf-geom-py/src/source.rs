//! Where a model and its buffers come from, and the options that they are read under.

use std::io;
use std::path::{Path, PathBuf};

use gltf_geom::Options;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::interrupt;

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

/// A `gltf_geom._source.Reading`.
#[derive(FromPyObject)]
pub struct Reading(
    usize,
    Option<u64>,
    Option<PathBuf>,
    Vec<String>,
    Option<Py<PyAny>>,
);

impl From<Reading> for Options {
    fn from(Reading(threads, max_bytes, root, extensions, fetch): Reading) -> Self {
        let options = Self::new().threads(threads);
        let options = max_bytes.into_iter().fold(options, Self::max_bytes);
        let options = root.into_iter().fold(options, Self::root);
        let options = extensions.into_iter().fold(options, Self::allow_extension);
        match fetch {
            Some(fetch) => options.resolver(move |name| resolve(&fetch, name)),
            None => options,
        }
    }
}

/// Asks a Python function for a buffer's `bytes`. It gives `None` if it has no such buffer.
fn resolve(fetch: &Py<PyAny>, name: &str) -> io::Result<PyBackedBytes> {
    let fetched: PyResult<Option<PyBackedBytes>> =
        interrupt::call_back(|py| Ok(fetch.bind(py).call1((name,))?.extract()?));
    let absent = || io::Error::new(io::ErrorKind::NotFound, "there is no such buffer");
    fetched.map_err(io::Error::other)?.ok_or_else(absent)
}
