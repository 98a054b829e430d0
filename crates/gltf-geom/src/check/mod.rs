//! Everything that is wrong with a file's geometry, in the terms of the Khronos glTF validator.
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
//! The contents of materials, images and cameras are not checked.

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

use crate::container::trim_json;
use crate::document::Document;
use crate::error::{ErrorKind, Result};
use crate::source::{Model, Settings, Source};

pub(crate) fn file(path: &Path, settings: &Settings) -> Report {
    let mut log = Log::default();
    let is_named_glb = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("glb"));
    let model = Model::inspected(path, settings, &mut |file| {
        container::check(&mut log, file, is_named_glb)
    });
    finish(log, model, Some(path), settings)
}

pub(crate) fn bytes(bytes: &[u8], settings: &Settings) -> Report {
    let mut log = Log::default();
    container::check(&mut log, &bytes, false);
    finish(log, Model::in_memory(Box::new(bytes)), None, settings)
}

fn finish(
    mut log: Log,
    model: Result<Model<'_>>,
    path: Option<&Path>,
    settings: &Settings,
) -> Report {
    let outcome = model
        .and_then(|model| parse(&mut log, model, path, settings))
        .and_then(|source| examine(&mut log, &source));
    if let Err(error) = outcome {
        log.refusal(error);
    }
    log.into_report()
}

fn parse<'a>(
    log: &mut Log,
    model: Model<'a>,
    path: Option<&Path>,
    settings: &Settings,
) -> Result<Source<'a>> {
    container::check_text(log, model.text());
    let text = trim_json(model.text());
    let document = Document::parse(text, settings.threads).inspect_err(|error| {
        // The reader stops at the first fault, and the schema finds the rest. It has nothing
        // useful to say of another version of glTF.
        if !matches!(error.kind(), ErrorKind::Version { what: "glTF", .. }) {
            schema::check(log, text, None);
        }
    })?;
    model.with_document(document, path, settings)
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
