//! `manifest.jsonl`: a line for each model, which is also the record that a run resumes from.
//!
//! A line is appended only once its output is in place, and the lines of models that are to be
//! redone are removed first. So at every moment each line is true, and no model has two.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::export;
use crate::scene::Bounds;

pub(super) const NAME: &str = "manifest.jsonl";
const VERSION: u32 = 1;

/// One line of the manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The version of the manifest's format: 1.
    pub version: u32,
    /// The model's absolute path.
    pub input: String,
    /// What came of it, unless it failed.
    #[serde(flatten)]
    pub converted: Option<Converted>,
    /// Why it failed.
    pub error: Option<String>,
}

/// What an [`Entry`] says of a model that was converted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// What the mesh has and the format cannot hold.
    pub left_out: Vec<String>,
    /// How many external buffers the model has.
    pub buffers: usize,
    /// A digest of the options, and of the sizes and times of the model and its buffers.
    pub stamp: String,
}

impl Entry {
    pub(super) fn new(input: String, outcome: Result<Converted>) -> Self {
        let error = outcome.as_ref().err().map(Error::to_string);
        Self {
            version: VERSION,
            input,
            converted: outcome.ok(),
            error,
        }
    }

    fn parse(line: &[u8]) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_slice::<Versioned>(line)?.version {
            VERSION => Ok(serde_json::from_slice(line)?),
            other => Err(io::Error::other(format!(
                "it has format version {other}, from another release of gltf-geom"
            ))),
        }
    }
}

/// The manifest, open for appending, and its length.
pub(super) struct Manifest {
    path: PathBuf,
    file: Mutex<(File, u64)>,
}

impl Manifest {
    /// Rewrites the manifest in `folder`, if there is one, with just the lines that `keep` accepts.
    pub fn open(folder: &Path, mut keep: impl FnMut(&Entry) -> bool) -> Result<Self> {
        let path = folder.join(NAME);
        let fail = |error| Error::io(&path, error);
        match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            old => {
                let (mut old, mut line) = (BufReader::new(old.map_err(fail)?), Vec::new());
                export::save(&path, |new| {
                    let mut new = BufWriter::new(new);
                    for number in 1.. {
                        line.clear();
                        old.read_until(b'\n', &mut line).map_err(fail)?;
                        match Entry::parse(&line) {
                            Ok(entry) if keep(&entry) => new
                                .write_all(&[line.trim_ascii_end(), b"\n"].concat())
                                .map_err(fail)?,
                            Ok(_) => {}
                            // The end; or the start of a line, cut short by a kill or a crash.
                            Err(_) if !line.ends_with(b"\n") && is_torn(&line) => break,
                            Err(_) if line.trim_ascii().is_empty() => {}
                            Err(error) => {
                                return Err(fail(io::Error::other(format!(
                                    "cannot resume from line {number}: {error}"
                                ))));
                            }
                        }
                    }
                    new.flush().map_err(fail)
                })?;
            }
        }
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(fail)?;
        let length = file.metadata().map_err(fail)?.len();
        Ok(Self {
            file: Mutex::new((file, length)),
            path,
        })
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        let fail = |error| Error::io(&self.path, error);
        let mut line = serde_json::to_vec(entry).map_err(|error| fail(error.into()))?;
        line.push(b'\n');
        let (file, length) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = file.write_all(&line) {
            // A full disk may have taken part of the line.
            _ = file.set_len(*length);
            return Err(fail(error));
        }
        *length += line.len() as u64;
        Ok(())
    }
}

/// Whether this is the start of one of our lines. After a power cut, the rest may read as zeros.
fn is_torn(line: &[u8]) -> bool {
    let written = line.split(|&byte| byte == 0).next().unwrap_or_default();
    let opening = format!(r#"{{"version":{VERSION},"#);
    written.iter().zip(opening.as_bytes()).all(|(a, b)| a == b)
}
