//! Reads from files that may change while the asset is open.
//!
//! Nothing is mapped, so a truncation cannot raise a signal. Each file's identity, size and times
//! are noted at the start and compared after every read, so no read mixes two versions.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::container::glb::ReadAt;
use crate::error::{Error, ErrorKind, Result};

/// How many buffer files stay open at once.
const MOST_OPEN: usize = 8;

/// A file as it was when the asset was opened.
#[derive(Debug)]
pub(super) struct Note {
    pub path: PathBuf,
    pub length: u64,
    pub identity: Option<Identity>,
    modified: Option<SystemTime>,
    /// Unlike `modified`, this cannot be set back by whoever rewrites the file.
    status_changed: Option<(i64, i64)>,
}

/// A device and an inode.
pub(super) type Identity = (u64, u64);

impl Note {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let (identity, status_changed) = system::identity_and_change(metadata);
        Self {
            path,
            length: metadata.len(),
            identity,
            modified: metadata.modified().ok(),
            status_changed,
        }
    }

    fn matches(&self, metadata: &Metadata) -> bool {
        let now = Self::new(PathBuf::new(), metadata);
        (now.length, now.identity, now.modified) == (self.length, self.identity, self.modified)
            && now
                .status_changed
                .is_none_or(|time| Some(time) == self.status_changed)
    }

    fn read_at(&self, file: &File, position: u64, out: &mut [u8]) -> Result<()> {
        let read = system::read_exact_at(file, out, position);
        if !self.matches(
            &file
                .metadata()
                .map_err(|error| Error::io(&self.path, error))?,
        ) {
            return Err(self.changed());
        }
        read.map_err(|error| Error::io(&self.path, error))
    }

    fn changed(&self) -> Error {
        ErrorKind::Changed {
            path: self.path.clone(),
        }
        .into()
    }
}

/// Numbers that change whenever a file does, and that mean the same after a restart.
#[cfg(feature = "batch")]
pub(crate) fn version_of(metadata: &Metadata) -> [i128; 4] {
    let note = Note::new(PathBuf::new(), metadata);
    let modified = note
        .modified
        .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let (seconds, nanoseconds) = note.status_changed.unwrap_or_default();
    [
        note.length.into(),
        modified.unwrap_or_default().as_nanos() as i128,
        seconds.into(),
        nanoseconds.into(),
    ]
}

/// The model's own file, which stays open.
#[derive(Debug)]
pub(super) struct Pinned(File, Note);

impl Pinned {
    pub fn new(file: File, note: Note) -> Self {
        Self(file, note)
    }
}

impl ReadAt for Pinned {
    fn length(&self) -> u64 {
        self.1.length
    }

    fn read_at(&self, position: u64, out: &mut [u8]) -> Result<()> {
        self.1.read_at(&self.0, position, out)
    }
}

/// The files that an asset reads from, by number.
#[derive(Debug, Default)]
pub(crate) struct Files {
    notes: Vec<(Note, Option<File>)>,
    recent: Mutex<VecDeque<(usize, Arc<File>)>>,
}

impl Files {
    pub(super) fn pin(&mut self, Pinned(file, note): Pinned) -> usize {
        self.notes.push((note, Some(file)));
        self.notes.len() - 1
    }

    pub(super) fn add(&mut self, note: Note) -> Result<usize> {
        crate::memory::push(&mut self.notes, (note, None))?;
        Ok(self.notes.len() - 1)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.notes
            .iter()
            .filter(|(_, pinned)| pinned.is_none())
            .map(|(note, _)| &*note.path)
    }

    pub fn read_at(&self, number: usize, position: u64, out: &mut [u8]) -> Result<()> {
        match &self.notes[number] {
            (note, Some(file)) => note.read_at(file, position, out),
            (note, None) => note.read_at(&*self.open(number, note)?, position, out),
        }
    }

    fn open(&self, number: usize, note: &Note) -> Result<Arc<File>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, file)) = recent.iter().find(|entry| entry.0 == number) {
            return Ok(file.clone());
        }
        let file = Arc::new(
            system::open(&note.path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => note.changed(),
                _ => Error::io(&note.path, error),
            })?,
        );
        recent.truncate(MOST_OPEN - 1);
        recent.push_front((number, file.clone()));
        Ok(file)
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

    use super::*;

    /// Unlinking changes a file's status and not its bytes, so a deleted file has no such time.
    pub fn identity_and_change(file: &Metadata) -> (Option<Identity>, Option<(i64, i64)>) {
        let changed = (file.nlink() > 0).then(|| (file.ctime(), file.ctime_nsec()));
        (Some((file.dev(), file.ino())), changed)
    }

    /// If a pipe has taken the file's place, this still returns, and the read then fails.
    pub fn open(path: &Path) -> io::Result<File> {
        File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
    }

    pub fn read_exact_at(file: &File, out: &mut [u8], position: u64) -> io::Result<()> {
        file.read_exact_at(out, position)
    }
}

#[cfg(not(unix))]
mod system {
    use std::io::{Read, Seek, SeekFrom};

    use super::*;

    pub fn identity_and_change(_: &Metadata) -> (Option<Identity>, Option<(i64, i64)>) {
        (None, None)
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn read_exact_at(mut file: &File, out: &mut [u8], position: u64) -> io::Result<()> {
        // Threads share a file's cursor.
        static CURSOR: Mutex<()> = Mutex::new(());
        let _turn = CURSOR.lock();
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(out)
    }
}
