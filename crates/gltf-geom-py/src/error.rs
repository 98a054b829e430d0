//! Turns the library's errors into the exceptions of `gltf_geom._errors`.

use std::io;
use std::path::Path;

use gltf_geom::{Error, ErrorKind};
use pyo3::prelude::*;

use crate::interrupt;

/// Runs `work` without the GIL, and raises its error as one about the model at `path`.
///
/// Even quick calls must let go of it: one may wait for a thread that needs it to fetch a buffer.
pub fn detached<T: Send>(
    py: Python<'_>,
    path: Option<&Path>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    interrupt::run(py, work)?
        .map_err(|error| exception(py, &error, path).unwrap_or_else(|failure| failure))
}

/// The error for arguments that do not go together.
pub fn usage(reason: impl ToString) -> Error {
    let reason = reason.to_string();
    ErrorKind::Usage { reason }.into()
}

fn exception(py: Python<'_>, error: &Error, path: Option<&Path>) -> PyResult<PyErr> {
    let kind = match error.kind() {
        ErrorKind::Texture { cause } => cause,
        kind => kind,
    };
    let (cause, file) = match kind {
        ErrorKind::Io { source, path } => (Some(&**source), Some(path.as_path())),
        ErrorKind::Read { source } | ErrorKind::Write { source } => (Some(&**source), None),
        _ => (None, None),
    };
    // What the caller's own function or file raised goes back as it was.
    if let Some(raised) = cause.and_then(|cause| cause.get_ref()?.downcast_ref::<PyErr>()) {
        return Ok(raised.clone_ref(py));
    }

    let exception = py
        .import("gltf_geom._errors")?
        .call_method1(class(kind), (message(error),))?;
    exception.setattr("pointer", error.pointer())?;
    exception.setattr("path", path.map(Path::as_os_str))?;
    if let Some(cause) = cause {
        exception.setattr("errno", cause.raw_os_error())?;
        exception.setattr("filename", file.map(Path::as_os_str))?;
    }
    Ok(PyErr::from_value(exception))
}

/// The library's message. Its options have the same names in Python, but for one.
fn message(error: &Error) -> String {
    match error.kind() {
        ErrorKind::Extension { .. } => error
            .to_string()
            .replace("`allow_extension`", "`allow_extensions`"),
        _ => error.to_string(),
    }
}

fn class(kind: &ErrorKind) -> &'static str {
    use ErrorKind::*;
    match kind {
        Io { source, .. } | Read { source } | Write { source } => match source.kind() {
            io::ErrorKind::NotFound => "MissingFileError",
            io::ErrorKind::PermissionDenied => "ForbiddenFileError",
            _ => "FileError",
        },
        Changed { .. } => "FileError",
        Version { .. } | Extension { .. } | Unsupported { .. } | FeatureOff { .. } => {
            "UnsupportedError"
        }
        Uri { .. } | OutsideRoot { .. } => "UriError",
        Budget { .. } | Limit { .. } | OutOfMemory { .. } => "BudgetError",
        NotFound { .. } => "NotFoundError",
        Usage { .. } | DoesNotFit { .. } => "UsageError",
        _ => "FormatError",
    }
}
