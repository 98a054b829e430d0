//! Converts the models of one run, and records each step before taking it.

use std::cell::Cell;
use std::io::BufWriter;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use super::entry::{Converted, Entry};
use super::journal::{Journal, Record};
use super::loader::{self, Loader};
use super::manifest::Manifest;
use super::outputs::{self, Names};
use super::product::{Product, Recipe};
use super::progress::{Progress, Totals};
use super::stamp;
use crate::asset::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::export::OutputFile;
use crate::memory::Threads;

const CRASH: &str = "the process crashed or was killed while converting this model";
/// An output up to this size is written in one system call, however many parts it has.
const SMALL_OUTPUT: usize = 32 << 10;

pub(super) struct Run<'a> {
    pub folder: &'a Path,
    /// The folder with every link followed.
    pub real_folder: PathBuf,
    pub recipe: &'a Recipe,
    pub fingerprint: String,
    pub options: &'a Options,
    pub memory: u64,
    pub journal: Journal,
    pub names: Names,
    /// Whether the folder had a manifest before this run.
    pub is_resumed: bool,
    pub totals: Mutex<Totals>,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
}

pub(super) struct Task {
    pub input: Box<Path>,
    /// The output's name, or why the input cannot be read.
    pub name: Result<Box<str>>,
    /// Where the model's former line is in the journal.
    pub removed: Option<Range<u64>>,
    pub crashes: u32,
}

/// How far a failure reaches.
enum Failure {
    /// It concerns this model alone.
    Model(Error),
    /// The output folder takes no more, so the other models would fail too.
    Run(Error),
}

/// One model's conversion.
struct Attempt<'a> {
    run: &'a Run<'a>,
    manifest: &'a Manifest,
    input: &'a Path,
    /// The output that an earlier run recorded for it.
    earlier: Option<Converted>,
    /// Where the manifest has a line that blames it for a crash, in case there is one.
    provisional_line: Cell<Option<u64>>,
}

impl Run<'_> {
    /// Performs the tasks. Those that were in progress when a process died come last, and one at a
    /// time, so that they hold up no others and the next death has one cause.
    pub fn perform(&self, mut tasks: Vec<Task>, manifest: &Manifest) -> Result<()> {
        (self.progress)(Progress::Started(tasks.len()));
        let mut suspects: Vec<_> = tasks.extract_if(.., |task| task.crashes > 0).collect();
        suspects.sort_by_key(|task| task.crashes);

        let loader = self.loader(tasks.len());
        self.threads()
            .for_each(usize::MAX, tasks.into_iter(), |(), task| {
                self.perform_one(task, &loader, manifest)
            })?;
        let loader = self.loader(1);
        for task in suspects {
            self.perform_one(task, &loader, manifest)?;
        }
        self.journal.clear()
    }

    pub fn threads(&self) -> Threads {
        self.options.0.threads
    }

    pub fn loader(&self, models: usize) -> Loader<'_> {
        Loader::new(self.options, self.memory, models)
    }

    pub fn update_totals(&self, update: impl FnOnce(&mut Totals)) {
        update(&mut self.totals.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Counts a line that this run added before it crashed. If the last blames its model for the
    /// crash, nobody has been told yet.
    pub fn count_from_before_crash(&self, entry: &Entry, is_last: bool) {
        self.update_totals(|totals| totals.count(entry));
        if is_last && entry.crashes > 0 {
            let path = entry.path();
            let error = Error::io(&path, io::Error::other(CRASH));
            (self.progress)(Progress::Failed(&path, &error));
        }
    }

    fn perform_one(&self, task: Task, loader: &Loader<'_>, manifest: &Manifest) -> Result<()> {
        let former = task.removed.map(|place| self.journal.removed_line(place));
        let attempt = Attempt {
            run: self,
            manifest,
            input: &task.input,
            earlier: former.transpose()?.and_then(|l| l.converted.or(l.kept)),
            provisional_line: Cell::new(None),
        };
        let found = task
            .name
            .and_then(|name| Ok((name, loader::metadata(&task.input)?)));
        let version = found.as_ref().ok().map(|(_, file)| stamp::version(file));
        let outcome = found.map_err(Failure::Model).and_then(|(name, file)| {
            let version = version.as_deref().unwrap_or_default();
            attempt.start(version, task.crashes).map_err(Failure::Run)?;
            attempt.convert(&name, version, file.len(), loader)
        });
        attempt.retract_provisional_line()?;

        let (entry, error) = match outcome {
            Ok(entry) => (entry, None),
            Err(Failure::Run(error)) => return Err(error),
            Err(Failure::Model(error)) => (attempt.fail(&error, version), Some(error)),
        };
        manifest.0.append(&entry)?;
        self.update_totals(|totals| totals.count(&entry));
        (self.progress)(Progress::Finished(&entry));
        error.inspect(|error| (self.progress)(Progress::Failed(&task.input, error)));
        Ok(())
    }
}

impl Attempt<'_> {
    fn start(&self, version: &str, crashes: u32) -> Result<()> {
        let line = Entry {
            error: Some(CRASH.into()),
            kept: self.earlier.clone(),
            input_stamp: Some(version.into()),
            crashes: crashes.saturating_add(1),
            ..Entry::new(self.input)
        };
        // A suspect runs alone, so its line is the manifest's last, and can be cut off again.
        if crashes > 0 {
            let place = self.manifest.0.append(&line)?;
            self.provisional_line.set(Some(place.start));
        }
        self.run.journal.record(&Record::Started(line))?;
        (self.run.progress)(Progress::Converting(self.input));
        Ok(())
    }

    fn retract_provisional_line(&self) -> Result<()> {
        let start = self.provisional_line.take();
        start.map_or(Ok(()), |start| self.manifest.0.truncate(start))
    }

    fn convert(
        &self,
        name: &str,
        version: &str,
        length: u64,
        loader: &Loader<'_>,
    ) -> Result<Entry, Failure> {
        let saved = loader.with_asset(self.input, length, |asset, memory| {
            let stamp = stamp::of(
                version,
                &self.run.fingerprint,
                self.run.recipe.files(&asset),
            );
            let buffers = self.run.recipe.files(&asset).count();
            self.run.recipe.make(asset, memory, |mut product| {
                (product.summary.stamp, product.summary.buffers) = (stamp, buffers);
                self.save(&product, name)
            })
        });
        saved.map_err(Failure::Model)?
    }

    /// Writes the product under `wanted`, or under a numbered name if someone else's file is there.
    fn save(&self, product: &Product<'_>, wanted: &str) -> Result<Entry, Failure> {
        let (folder, mut name) = (self.run.folder, wanted.to_owned());
        let line = |name: &str, size| {
            let mut converted = product.summary.clone();
            (converted.output, converted.size) = (name.into(), size);
            Entry::success(self.input, converted)
        };
        let (output, replaces) = loop {
            let path = folder.join(&name);
            let Ok(existing) = fs::symlink_metadata(&path) else {
                break (create_with_folders(&path).map_err(classify)?, false);
            };
            if existing.is_file() && self.earlier.as_ref().is_some_and(|e| e.output == name) {
                let output = OutputFile::create(&path, []).map_err(Failure::Model)?;
                break (output, true);
            }
            // An output whose line was lost, to a power cut say, is recognized by its bytes.
            if existing.is_file()
                && self.run.is_resumed
                && outputs::holds(&path, |out| product.write(out))
            {
                self.remove_superseded(&name);
                return Ok(line(&name, existing.len()));
            }
            let (stem, extension) = outputs::split(wanted);
            name = self.run.names.choose(stem, extension);
        };

        let size = output.write(|file| {
            product.write(BufWriter::with_capacity(SMALL_OUTPUT, file))?;
            Ok(file.metadata().map_err(Error::write)?.len())
        });
        let entry = line(&name, size.map_err(classify)?);
        self.retract_provisional_line().map_err(Failure::Run)?;
        let record = Record::Committing(entry.clone());
        self.run.journal.record(&record).map_err(Failure::Run)?;
        match replaces {
            true => output.commit().map_err(classify)?,
            false => output.commit_new().map_err(classify)?,
        }
        self.remove_superseded(&name);
        if name != wanted {
            self.run.update_totals(|totals| totals.renamed += 1);
        }
        Ok(entry)
    }

    /// Removes the model's earlier output, if that has another name than `name`.
    fn remove_superseded(&self, name: &str) {
        if let Some(earlier) = self.earlier.as_ref().filter(|e| e.output != name) {
            outputs::remove(self.run.folder, earlier);
        }
    }

    /// The line for a model that failed. Its earlier output stays, unless the model itself has
    /// changed and is now damaged: that output would pass for the new model's.
    fn fail(&self, error: &Error, version: Option<String>) -> Entry {
        let is_stale = |earlier: &Converted| {
            let then = stamp::model_version(&earlier.stamp);
            then.zip(version.as_deref()).is_some_and(|(a, b)| a != b) && is_damage(error)
        };
        let folder = self.run.folder;
        let is_gone = |earlier: &Converted| match is_stale(earlier) {
            true => outputs::remove(folder, earlier),
            false => matches!(folder.join(&earlier.output).try_exists(), Ok(false)),
        };
        Entry {
            error: Some(error.to_string()),
            kept: self.earlier.clone().filter(|earlier| !is_gone(earlier)),
            input_stamp: version,
            ..Entry::new(self.input)
        }
    }
}

fn create_with_folders(path: &Path) -> Result<OutputFile> {
    OutputFile::create_new(path).or_else(|_| {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        OutputFile::create_new(path)
    })
}

/// Whether the fault is in the model's bytes, rather than in the options, the disk or the memory.
fn is_damage(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        NotGltf { .. }
            | Version { .. }
            | Truncated { .. }
            | Json { .. }
            | WrongType { .. }
            | Missing { .. }
            | Invalid { .. }
            | Dangling { .. }
            | OutOfBounds { .. }
            | IndexOutOfRange { .. }
            | UnequalCounts { .. }
            | Corrupt { .. }
            | Cycle
    )
}

/// Sorts out a failure to write: a name that cannot be used is the model's, a full disk is not.
fn classify(error: Error) -> Failure {
    use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
    match error.kind() {
        ErrorKind::Io { source, .. } => match source.kind() {
            AlreadyExists | InvalidFilename | IsADirectory | NotADirectory => Failure::Model(error),
            _ => Failure::Run(error),
        },
        _ => Failure::Model(error),
    }
}
