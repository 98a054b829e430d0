//! Converts one model, within the memory that it has been granted.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use super::admission::Admission;
use super::{Batch, Converted};
use crate::asset::Asset;
use crate::error::{Error, ErrorKind, Result};
use crate::export;
use crate::scene::{Flatten, Want, WorldMesh};
use crate::source::version_of;

/// About what a parsed document takes for each byte of its text, the text included.
const PER_JSON_BYTE: u64 = 3;
/// The most that a surface sample takes.
const PER_SAMPLE: u64 = 64;

pub(super) struct Converter<'a> {
    batch: &'a Batch,
    flatten: Flatten,
    admission: Admission,
    /// The memory that a model gets at first: an equal part of the total for each worker.
    share: u64,
    threads_per_share: usize,
    /// The options, as text that differs whenever the output would.
    recipe: String,
}

/// Who is to blame for a failure.
pub(super) enum Fault {
    /// It concerns this model alone.
    Model(Error),
    /// The output folder takes no more, so the other models would fail too.
    Output(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Model(error)
    }
}

impl<'a> Converter<'a> {
    pub fn new(batch: &'a Batch, models: usize) -> Self {
        let threads = batch.options.0.threads.count(usize::MAX);
        let workers = threads.min(models).max(1);
        let recipe = serde_json::json!([
            batch.format.extension(),
            batch.samples,
            batch.pose,
            batch.flatten
        ])
        .to_string();
        let (admission, share) = (
            Admission::new(batch.memory),
            (batch.memory / workers as u64).max(1),
        );
        // Samples have no tangents, which are slow to generate.
        let flatten = match batch.samples {
            Some(_) => batch.flatten.clone().tangents(Want::Never),
            None => batch.flatten.clone(),
        };
        Self {
            batch,
            flatten,
            admission,
            share,
            threads_per_share: threads / workers,
            recipe,
        }
    }

    /// Whether what an earlier run made of `input` is what this one would make.
    pub fn is_current(&self, input: &Path, done: &Converted) -> bool {
        let stamp = || {
            let asset = (done.buffers > 0)
                .then(|| self.batch.options.open(input))
                .transpose()
                .ok()?;
            Some(self.stamp(
                &fs::metadata(input).ok()?,
                asset.iter().flat_map(Asset::buffer_files),
            ))
        };
        let output = fs::metadata(self.batch.output.join(&done.output));
        output.is_ok_and(|output| output.len() == done.size)
            && stamp().as_ref() == Some(&done.stamp)
    }

    /// The budget already refuses a model before allocating for it, and says how much it had
    /// planned by then. So a model that outgrows its grant waits for a larger one and starts again.
    pub fn convert(&self, input: &Path, name: &str) -> Result<Converted, Fault> {
        let metadata = fs::metadata(input).map_err(|error| Error::io(input, error))?;
        if !metadata.is_file() {
            return Err(Error::io(input, io::Error::other("not a regular file")).into());
        }
        let total = self.batch.memory;
        let mut bytes = self
            .share
            .max(metadata.len().saturating_mul(PER_JSON_BYTE))
            .min(total);
        loop {
            let _grant = self.admission.admit(bytes);
            let threads = (bytes / self.share).max(1) as usize * self.threads_per_share;
            let mut asset = self.batch.options.clone().threads(threads).open(input)?;
            let stamp = self.stamp(&metadata, asset.buffer_files());

            let samples = self
                .batch
                .samples
                .map_or(0, |(count, _)| PER_SAMPLE.saturating_mul(count as u64));
            let fixed = samples.saturating_add(PER_JSON_BYTE * asset.source.json().len() as u64);
            let own_limit = asset.source.budget().limit();
            asset.source.max_bytes = Some(own_limit.min(bytes.saturating_sub(fixed)));
            let error = match asset.flatten(&self.batch.pose, &self.flatten) {
                Ok(mesh) => return self.save(&mesh, name, asset.buffer_files().count(), stamp),
                Err(error) => error,
            };
            let needed = match *error.kind() {
                ErrorKind::Budget { needed, limit } if limit < own_limit => {
                    needed.saturating_add(fixed)
                }
                _ => return Err(error.into()),
            };
            if bytes == total {
                return Err(Error::from(ErrorKind::BatchMemory { needed, total }).into());
            }
            bytes = needed.max(bytes.saturating_mul(2)).min(total);
        }
    }

    fn save(
        &self,
        mesh: &WorldMesh,
        name: &str,
        buffers: usize,
        stamp: String,
    ) -> Result<Converted, Fault> {
        let (format, path, bounds) = (
            self.batch.format,
            self.batch.output.join(name),
            mesh.bounds()?,
        );
        let samples = self
            .batch
            .samples
            .map(|(count, seed)| mesh.sample(count, seed))
            .transpose()?;
        let points = samples.map(|samples| samples.into_points(mesh));
        let written = points.as_ref().unwrap_or(mesh).view();

        let (folder, mut size) = (path.parent().unwrap_or(&path), 0);
        let made = if folder.is_dir() {
            Ok(())
        } else {
            fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))
        };
        let saved = made.and_then(|()| {
            export::save(&path, |file| {
                format.write(written, file)?;
                size = file.metadata().map_err(Error::write)?.len();
                Ok(())
            })
        });
        saved.map_err(blame)?;
        Ok(Converted {
            output: name.to_owned(),
            size,
            vertices: mesh.positions.len(),
            triangles: mesh.triangles.len(),
            lines: mesh.lines.len(),
            points: mesh.points.len(),
            bounds,
            origin: mesh.origin,
            unit: mesh.unit,
            left_out: format.losses(written),
            buffers,
            stamp,
        })
    }

    fn stamp<'p>(&self, model: &Metadata, buffers: impl Iterator<Item = &'p Path>) -> String {
        let mut versions = vec![version_of(model)];
        for buffer in buffers {
            // A buffer that has gone since the model was opened is reported if it is read.
            versions.extend(fs::metadata(buffer).as_ref().map(version_of));
        }
        let bytes = self
            .recipe
            .bytes()
            .chain(versions.into_iter().flatten().flat_map(i128::to_le_bytes));
        // FNV-1a, since the standard library's hash may change from one release to the next.
        let digest = bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
        });
        format!("{digest:016x}")
    }
}

/// Sorts out a failure to write: a name that cannot be used is the model's, a full disk is not.
fn blame(error: Error) -> Fault {
    use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
    match error.kind() {
        ErrorKind::Io { source, .. }
            if !matches!(
                source.kind(),
                AlreadyExists | InvalidFilename | IsADirectory | NotADirectory
            ) =>
        {
            Fault::Output(error)
        }
        _ => Fault::Model(error),
    }
}
