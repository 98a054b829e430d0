//! Checks a model.

use gltf_geom::Options;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::interrupt;
use crate::source::{Reading, Source};

/// The fields of a `gltf_geom.Message`, in order.
type Message = (String, String, String, String, Option<u64>);

/// The messages, and the whole report as data and as text.
#[pyfunction]
pub fn check(
    py: Python<'_>,
    source: Source,
    reading: Reading,
) -> PyResult<(Vec<Message>, Bound<'_, PyAny>, String)> {
    let options = Options::from(reading);
    let report = interrupt::run(py, || match &source {
        Source::Path(path) => options.check(path),
        Source::Bytes(bytes) => options.check_bytes(bytes),
    })?;
    let (json, text) = (pythonize(py, &report)?, report.to_string());
    let messages = report.issues.messages.into_iter().map(|one| {
        let (code, severity) = (one.code.to_string(), one.severity.to_string());
        (code, severity, one.pointer, one.message, one.offset)
    });
    Ok((messages.collect(), json, text))
}
