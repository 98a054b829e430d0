//! Everything that is wrong with a file, in the terms of the Khronos glTF validator.
//!
//! The reader forgives what it can. [`Options::check`](crate::Options::check) forgives nothing,
//! and returns a [`Report`] even for a file that cannot be opened.
//!
//! ```
//! use gltf_geom::check::Severity;
//!
//! let report = gltf_geom::Options::new().check("samples/torus.glb");
//! for message in &report.issues.messages {
//!     if message.severity == Severity::Error {
//!         println!("{} at {}: {}", message.code, message.pointer, message.message);
//!     }
//! }
//! ```
//!
//! Of an image, only the first bytes are looked at.

// The stages: `container`, then the JSON's shape (`schema`), then how its objects fit together
// (`rules`), and last the values in the buffers (`data`).
mod code;
mod container;
mod data;
mod log;
mod pointer;
mod report;
mod rules;
mod schema;

use std::path::Path;

pub use code::{Code, Severity};
use log::Log;
pub use report::{Issues, Message, Report};

use crate::bytes::ByteSource;
use crate::error::{ErrorKind, Result};
use crate::source::{Model, Settings, Source, open_file};

pub(crate) fn file(path: &Path, settings: &Settings) -> Report {
    report(open_file(path, settings), Some(path), settings)
}

pub(crate) fn bytes(bytes: Box<dyn ByteSource + '_>, settings: &Settings) -> Report {
    report(Ok(bytes), None, settings)
}

fn report(
    bytes: Result<Box<dyn ByteSource + '_>>,
    path: Option<&Path>,
    settings: &Settings,
) -> Report {
    let mut log = Log::default();
    let outcome = bytes
        .and_then(|bytes| open(&mut log, bytes, path, settings))
        .and_then(|source| examine(&mut log, &source));
    if let Err(error) = outcome {
        log.refusal(error);
    }
    log.into_report()
}

/// Opens a model in the reader's own steps, and looks at each on the way.
fn open<'a>(
    log: &mut Log,
    bytes: Box<dyn ByteSource + 'a>,
    path: Option<&Path>,
    settings: &Settings,
) -> Result<Source<'a>> {
    let extension = path.and_then(Path::extension);
    let is_named_glb = extension.is_some_and(|extension| extension.eq_ignore_ascii_case("glb"));
    container::check(log, &*bytes, is_named_glb);
    let mut model = Model::new(bytes, settings)?;
    container::check_text(log, model.raw_json());
    let document = model.parse(settings).inspect_err(|error| {
        // The reader stops at the first fault, and the schema finds the rest. It has nothing
        // useful to say of another version of glTF.
        if !matches!(error.kind(), ErrorKind::Version { what: "glTF", .. }) {
            schema::check(log, model.json(), None);
        }
    })?;
    Source::new(model, document, path, settings)
}

fn examine(log: &mut Log, source: &Source<'_>) -> Result<()> {
    let (mut later, mut survey) = (Log::default(), Ok(None));
    let stages: [&mut (dyn FnMut() + Send); 2] = [
        &mut || schema::check(log, source.json(), Some(&source.document)),
        &mut || survey = rules::check(&mut later, source).map(Some),
    ];
    let work = source.json().len().saturating_mul(4);
    source
        .threads
        .for_each(work, stages.into_iter(), |(), stage| {
            stage();
            Ok(())
        })?;
    log.append(later);
    survey?.map_or(Ok(()), |survey| data::check(log, source, survey))
}
