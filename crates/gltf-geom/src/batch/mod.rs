//! Converts many models, in parallel and resumably. Needs the `batch` feature.
//!
//! ```
//! use gltf_geom::batch::Batch;
//! use gltf_geom::export::FileFormat;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let output = folder.path();
//! let batch = Batch::new(output, FileFormat::Npz).samples(2048, 0);
//! let totals = batch.run(&["samples".into()], |progress| println!("{progress:?}"))?;
//! assert_eq!((totals.converted, totals.failed), (2, 0));
//! assert!(output.join("torus.glb.npz").exists());
//! # Ok::<(), gltf_geom::Error>(())
//! ```

mod admission;
mod convert;
mod inputs;
mod manifest;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use convert::{Converter, Fault};
use inputs::{Models, Names};
use manifest::Manifest;
pub use manifest::{Converted, Entry};

use crate::asset::Options;
use crate::error::{Error, Result};
use crate::export::{self, FileFormat};
use crate::scene::{Flatten, Pose};

/// A conversion of many models into one folder, with a `manifest.jsonl` that records each.
#[derive(Debug, Clone)]
#[must_use]
pub struct Batch {
    output: PathBuf,
    format: FileFormat,
    options: Options,
    pose: Pose,
    flatten: Flatten,
    samples: Option<(usize, u64)>,
    memory: u64,
}

/// What [`Batch::run`] tells its caller as it goes, from any of its threads.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The inputs have been searched, and this many models are to be converted.
    Started(usize),
    /// A model has been converted, or has failed, and its line is in the manifest.
    Finished(&'a Entry),
}

/// How a run went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The models that this run converted.
    pub converted: usize,
    /// The models that an earlier run had converted, and that have not changed.
    pub up_to_date: usize,
    /// The models that failed. They are tried again on every run.
    pub failed: usize,
    /// The converted models of which the format could not hold everything.
    pub incomplete: usize,
    /// The bytes that this run wrote.
    pub bytes: u64,
}

struct Task {
    input: PathBuf,
    /// The output's name, or why the input cannot be read.
    name: Result<String>,
}

impl Batch {
    /// Converts each model's default scene to `format`, with the attributes that the format holds.
    pub fn new(output: impl Into<PathBuf>, format: FileFormat) -> Self {
        let (output, options, pose) = (output.into(), Options::new(), Pose::new());
        Self {
            output,
            format,
            options,
            pose,
            flatten: format.flatten(),
            samples: None,
            memory: 4 << 30,
        }
    }

    /// How to open each model. Its threads are the total for the whole run.
    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    /// How to pose and flatten each model.
    pub fn flatten(mut self, pose: Pose, flatten: Flatten) -> Self {
        (self.pose, self.flatten) = (pose, flatten);
        self
    }

    /// Writes this many surface samples of each model, as points, in place of its mesh.
    pub fn samples(mut self, count: usize, seed: u64) -> Self {
        self.samples = Some((count, seed));
        self
    }

    /// The bytes that all the models in progress may plan between them; 4 GiB by default. A model
    /// waits until its part is free, and fails if the whole is too little.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = bytes;
        self
    }

    /// Converts the files among `inputs`, and the `.glb`, `.gltf` and `.vrm` files in its folders.
    ///
    /// A bad model gets an error in the manifest, and the run goes on. `Err` means that the run
    /// itself stopped, as on a full disk. However it stops, the same call resumes it.
    pub fn run(
        &self,
        inputs: &[PathBuf],
        progress: impl Fn(Progress<'_>) + Sync,
    ) -> Result<Totals> {
        if self.samples.is_some() && self.format == FileFormat::Stl {
            return Err(Error::usage("STL cannot hold samples, which are points"));
        }
        fs::create_dir_all(&self.output).map_err(|error| Error::io(&self.output, error))?;
        let _lock = Lock::take(&self.output)?;
        let output = inputs::absolute(&self.output);
        if self.format == FileFormat::Glb
            && inputs
                .iter()
                .any(|input| inputs::absolute(input).starts_with(&output))
        {
            return Err(Error::usage(
                "the inputs are in the output folder, where GLB outputs would be taken for them",
            ));
        }

        let models = Models::find(inputs, &output);
        let (found, converter) = (models.paths.len(), Converter::new(self, models.paths.len()));
        let (manifest, tasks) = self.resume(models, &converter)?;
        progress(Progress::Started(tasks.len()));

        let totals = Mutex::new(Totals {
            up_to_date: found - tasks.len(),
            ..Totals::default()
        });
        self.options
            .0
            .threads
            .for_each(usize::MAX, tasks.into_iter(), |(), task| {
                let entry = self.perform(task, &converter)?;
                manifest.append(&entry)?;
                totals
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .count(&entry);
                progress(Progress::Finished(&entry));
                Ok(())
            })?;
        Ok(totals.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Opens the manifest without the lines that are out of date, and lists what is left to do.
    fn resume(&self, models: Models, converter: &Converter<'_>) -> Result<(Manifest, Vec<Task>)> {
        if self.output.join(manifest::NAME).exists() {
            export::remove_leftovers(&self.output);
        }
        let Models { mut paths, base } = models;
        let mut pending: HashMap<_, _> = paths
            .keys()
            .map(|path| (inputs::text(path), path.clone()))
            .collect();
        let (mut names, mut earlier_names) = (Names::default(), HashMap::new());
        let manifest = Manifest::open(&self.output, |entry| {
            let done = entry.converted.as_ref();
            let is_own = done.is_some_and(|done| names.claim(&done.output));
            // The lines of models that are not part of this run stay as they are.
            let Some(path) = pending.remove(&entry.input) else {
                return true;
            };
            if done.is_some_and(|done| converter.is_current(&path, done)) {
                return paths.remove(&path).is_some();
            }
            let name = done
                .map(|done| &done.output)
                .filter(|name| is_own && self.could_have_named(name));
            earlier_names.extend(name.map(|name| (path, name.clone())));
            false
        })?;

        let task = |(input, error): (PathBuf, Option<Error>)| {
            let relative = input
                .strip_prefix(&base)
                .ok()
                .filter(|relative| relative.is_relative());
            let relative = relative.unwrap_or(Path::new(input.file_name().unwrap_or_default()));
            let name = match (error, earlier_names.remove(&input)) {
                (Some(error), earlier) => {
                    earlier.inspect(|name| self.discard(name));
                    Err(error)
                }
                (None, Some(name)) => Ok(name),
                (None, None) => Ok(names.choose(relative, self.format.extension())),
            };
            Task { input, name }
        };
        Ok((manifest, paths.into_iter().map(task).collect()))
    }

    /// Whether a name from the manifest suits this run, and stays inside the output folder.
    fn could_have_named(&self, name: &str) -> bool {
        let path = Path::new(name);
        FileFormat::of(path).is_ok_and(|format| format == self.format)
            && path
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)))
    }

    fn perform(&self, Task { input, name }: Task, converter: &Converter<'_>) -> Result<Entry> {
        let outcome = match name.map(|name| (converter.convert(&input, &name), name)) {
            Ok((Ok(converted), _)) => Ok(converted),
            Ok((Err(Fault::Output(error)), _)) => return Err(error),
            Ok((Err(Fault::Model(error)), name)) => {
                self.discard(&name);
                Err(error)
            }
            Err(error) => Err(error),
        };
        Ok(Entry::new(inputs::text(&input), outcome))
    }

    /// Removes what an earlier run made of a model that now fails. It would pass for a result.
    fn discard(&self, name: &str) {
        _ = fs::remove_file(self.output.join(name));
    }
}

impl Totals {
    fn count(&mut self, entry: &Entry) {
        let Some(converted) = &entry.converted else {
            return self.failed += 1;
        };
        self.converted += 1;
        self.incomplete += usize::from(!converted.left_out.is_empty());
        self.bytes += converted.size;
    }
}

/// Keeps a second run out of a folder, where the system can lock one. A kill releases it.
struct Lock(Option<fs::File>);

impl Lock {
    fn take(folder: &Path) -> Result<Self> {
        let handle = fs::File::open(folder).ok();
        match handle.as_ref().map(fs::File::try_lock) {
            Some(Err(fs::TryLockError::WouldBlock)) => Err(Error::io(
                folder,
                io::Error::other("another batch is writing to this folder"),
            )),
            _ => Ok(Self(handle)),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough, since a process that was forked meanwhile shares the handle.
    fn drop(&mut self) {
        _ = self.0.as_ref().map(fs::File::unlock);
    }
}
