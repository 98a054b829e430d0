//! `check`: each rule of the specification, broken once.

#[cfg(all(feature = "draco", feature = "meshopt"))]
mod compressed;
mod container;
mod faults;
mod report;
mod scale;

use gltf_geom::Options;
use gltf_geom::check::{Code, Report, Severity};

use crate::fixture::Model;

fn check(model: &Model) -> Report {
    Options::new().check_bytes(model.glb())
}

fn errors(report: &Report) -> Vec<(Code, &str)> {
    let messages = report.issues.messages.iter();
    let errors = messages.filter(|message| message.severity == Severity::Error);
    errors.map(|error| (error.code, &*error.pointer)).collect()
}

/// The text of the one message that has this code.
#[track_caller]
fn only(report: &Report, code: Code) -> &str {
    let messages = report.issues.messages.iter();
    let found: Vec<_> = messages.filter(|message| message.code == code).collect();
    assert_eq!(found.len(), 1, "{report}");
    &found[0].message
}
