//! The write-ahead log of a run, which is also its lock. A run that ends well removes it.
//!
//! Before each step, a run records the line that the model should get if the process dies during
//! that step. The next run copies those lines to the manifest, for the models that have none. So
//! every file that a run has written is on record, however it ended.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, TryLockError};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::lines::{self, LineFile};
use super::manifest::{self, Manifest};
use super::{outputs, paths, stamp};
use crate::error::{Error, Result};

const NAME: &str = ".gltf-geom-journal";

/// A process that has just been killed takes a moment to release its lock.
const LOCK_ATTEMPTS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub(super) enum Record {
    /// A line has left the manifest, because its model is to be redone.
    Removed {
        line: Entry,
        /// The model's present path, if that is another.
        moved_to: Option<Box<Entry>>,
    },
    /// The manifest's lines from this one on belong to this run.
    Planned { first_line: usize },
    /// A conversion has begun. The line says that the process died.
    Started(Entry),
    /// An output is about to take its name. The line is true if it has.
    Committing(Entry),
}

pub(super) struct Journal(LineFile);

impl Journal {
    /// Opens the journal in `folder`, and keeps other runs out until it is dropped.
    pub fn lock(folder: &Path) -> Result<Self> {
        for _ in 0..LOCK_ATTEMPTS {
            let journal = LineFile::open(folder.join(NAME))?;
            let is_ours = journal.with_file(|file| match file.try_lock() {
                Err(TryLockError::WouldBlock) => Ok(false),
                // Some cluster file systems have no locks.
                Err(TryLockError::Error(_)) => Ok(true),
                // The run that held the lock may have removed this file since we opened it.
                Ok(()) => {
                    let locked = Handle::from_file(file.try_clone()?)?;
                    Ok(Handle::from_path(&journal.path).is_ok_and(|named| named == locked))
                }
            })?;
            if is_ours {
                return Ok(Self(journal));
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        let reason = "another batch is writing to this folder";
        Err(Error::io(folder, io::Error::other(reason)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    /// Adds a record, and returns its place.
    pub fn record(&self, record: &Record) -> Result<Range<u64>> {
        self.0.append(record)
    }

    /// The line in the [`Record::Removed`] at this place.
    pub fn removed_line(&self, place: Range<u64>) -> Result<Entry> {
        match serde_json::from_slice(&self.0.read(place)?) {
            Ok(Record::Removed { line, .. }) => Ok(line),
            _ => Err(self.0.error(io::Error::other("changed during the run"))),
        }
    }

    /// Forgets every record. The manifest must have all that they say.
    pub fn clear(&self) -> Result<()> {
        self.0.truncate(0)
    }

    /// Completes the manifest after a run that did not end well, and returns the numbers of the
    /// lines which that run had added itself.
    pub fn recover(&self, manifest: &Manifest, folder: &Path) -> Result<Range<usize>> {
        if self.is_empty() {
            return Ok(0..0);
        }
        let (mut has_line, mut lines) = (HashSet::new(), 0);
        manifest.scan(|entry, _| {
            has_line.insert(paths::key(entry.path()));
            lines += 1;
            Ok(())
        })?;
        let lacks_line = |entry: &Entry| !has_line.contains(&paths::key(entry.path()));

        let (mut first_own, mut unfinished) = (lines, BTreeMap::<PathBuf, Entry>::new());
        self.scan(|record| {
            match record {
                Record::Planned { first_line } => first_own = first_line,
                Record::Started(line) if lacks_line(&line) => {
                    unfinished.insert(line.path(), line);
                }
                Record::Committing(line) => {
                    if let Some(started) = unfinished.get_mut(&line.path()) {
                        settle(started, line, folder);
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        self.scan(|record| {
            if let Record::Removed { line, moved_to } = record {
                let model = moved_to.as_deref().unwrap_or(&line);
                if lacks_line(&line) && lacks_line(model) && !unfinished.contains_key(&model.path())
                {
                    manifest.0.append(&line)?;
                }
            }
            Ok(())
        })?;
        for line in unfinished.values() {
            manifest.0.append(line)?;
        }
        self.clear()?;
        Ok(first_own..lines)
    }

    /// The last record may be cut short, and then its step never began.
    fn scan(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        self.0
            .scan(|line| serde_json::from_slice(&line).map_or(Ok(()), &mut visit))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if self.is_empty() {
            _ = fs::remove_file(&self.0.path);
        }
        // Closing is not enough, since a process that was forked meanwhile shares the handle.
        _ = self.0.with_file(fs::File::unlock);
    }
}

/// Replaces `started` by `committing` if the new output reached its place.
fn settle(started: &mut Entry, mut committing: Entry, folder: &Path) {
    let Some(new) = &mut committing.converted else {
        return;
    };
    if !outputs::is_intact(folder, new) {
        return;
    }
    match &started.kept {
        Some(old) if old.output != new.output => _ = outputs::remove(folder, old),
        // The file could be either, so it must not count as current.
        Some(old) if old.size == new.size => new.stamp = stamp::outdated(&new.stamp),
        _ => {}
    }
    *started = committing;
}

/// The names of all the outputs that runs into `folder` have recorded, finished or not.
pub(super) fn recorded_outputs(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let finished = lines::peek(&folder.join(manifest::NAME))
        .filter(|line| !line.trim_ascii().is_empty())
        .map_while(|line| Entry::parse(&line).ok());
    let unfinished =
        lines::peek(&folder.join(NAME)).filter_map(|line| {
            match serde_json::from_slice(&line).ok()? {
                Record::Removed { line, .. } | Record::Committing(line) => Some(line),
                _ => None,
            }
        });
    let entries = finished.chain(unfinished);
    entries.filter_map(|entry| Some(entry.converted.or(entry.kept)?.output))
}
