//! One line of the manifest.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{paths, stamp};
use crate::convert::Errors;
use crate::scene::Bounds;

pub(super) const VERSION: u32 = 1;

/// One line of the manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The version of the manifest's format: 1.
    pub version: u32,
    /// The model's absolute path. Bytes that are not UTF-8 are written `%XX`.
    pub input: String,
    /// If it has such bytes: the whole path, percent-encoded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_escaped: Option<String>,
    /// What came of it, unless it failed.
    #[serde(flatten)]
    pub converted: Option<Converted>,
    /// Why it failed.
    pub error: Option<String>,
    /// If it failed: an earlier run's output, which is still there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Converted>,
    /// If it failed: a digest of its size and time, by which it is known if it moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_stamp: Option<String>,
    /// How many times in a row the process has died while converting it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub crashes: u32,
}

/// What an [`Entry`] says of a model that was converted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Converted {
    /// The output's path, below the output folder.
    pub output: String,
    /// The output's size in bytes.
    pub size: u64,
    /// The flattened mesh's vertices, whether or not it was then sampled.
    pub vertices: usize,
    /// Its triangles.
    pub triangles: usize,
    /// Its lines.
    pub lines: usize,
    /// Its points.
    pub points: usize,
    /// Its bounds; `None` if the scene draws nothing.
    pub bounds: Option<Bounds>,
    /// See [`WorldMesh::origin`](crate::scene::WorldMesh::origin).
    pub origin: [f64; 3],
    /// See [`WorldMesh::unit`](crate::scene::WorldMesh::unit).
    pub unit: f64,
    /// What the model has and the output lacks.
    pub left_out: Vec<String>,
    /// The attributes and materials that could not be used, and were treated as absent.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// For a model that was [rewritten whole](super::Batch::convert): what quantizing did to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errors: Option<Errors>,
    /// How many external buffers the model has, and external images if the output needs those.
    pub buffers: usize,
    /// A digest of the options, and of the sizes and times of the model and its buffers.
    pub stamp: String,
}

impl Entry {
    /// A line that names `input`, and has no outcome yet.
    pub(super) fn new(input: &Path) -> Self {
        Self {
            version: VERSION,
            input: paths::text(input),
            input_escaped: paths::escaped(input),
            converted: None,
            error: None,
            kept: None,
            input_stamp: None,
            crashes: 0,
        }
    }

    pub(super) fn success(input: &Path, converted: Converted) -> Self {
        Self {
            converted: Some(converted),
            ..Self::new(input)
        }
    }

    pub(super) fn parse(line: &[u8]) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let entry = serde_json::from_slice::<Self>(line);
        let version = match &entry {
            Ok(entry) => entry.version,
            Err(_) => serde_json::from_slice::<Versioned>(line)?.version,
        };
        match version {
            VERSION => Ok(entry?),
            other => Err(io::Error::other(format!(
                "it has format version {other}, from another release of gltf-geom"
            ))),
        }
    }

    pub(super) fn path(&self) -> PathBuf {
        match &self.input_escaped {
            Some(escaped) => paths::unescaped(escaped),
            None => self.input.clone().into(),
        }
    }

    /// The output that this line records, whether or not it is current.
    pub(super) fn output(&self) -> Option<&Converted> {
        self.converted.as_ref().or(self.kept.as_ref())
    }

    /// The model's version when the line was written.
    pub(super) fn model_version(&self) -> Option<&str> {
        let of_output = || stamp::model_version(&self.output()?.stamp);
        self.input_stamp.as_deref().or_else(of_output)
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
