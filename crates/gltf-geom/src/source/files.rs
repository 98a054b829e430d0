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

use crate::bytes::ByteSource;
use crate::error::{Error, ErrorKind};

/// How many external files stay open at once.
const MOST_OPEN: usize = 8;

/// A file as it was when the asset was opened.
#[derive(Debug)]
pub(super) struct FileVersion {
    pub path: PathBuf,
    pub length: u64,
    pub identity: Option<Identity>,
    modified: Option<SystemTime>,
    status: Mutex<Option<Status>>,
}

/// A device and an inode.
pub(super) type Identity = (u64, u64);

/// A Unix file's status. Unlike the time of modification, its time cannot be set back.
#[derive(Debug, Clone, Copy)]
struct Status {
    time: (i64, i64),
    /// The mode, owner, group and number of links, which change that time but not the bytes.
    attributes: (u32, u32, u32, u64),
}

impl FileVersion {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let (identity, status) = system::identity_and_status(metadata).unzip();
        Self {
            path,
            length: metadata.len(),
            identity,
            modified: metadata.modified().ok(),
            status: Mutex::new(status),
        }
    }

    fn is_current(&self, file: &File) -> io::Result<bool> {
        // The lock keeps another thread from comparing with a later status than the one it saw.
        let mut known = self.status.lock().unwrap_or_else(PoisonError::into_inner);
        let now = file.metadata()?;
        let (identity, status) = system::identity_and_status(&now).unzip();
        let is_explained = known.zip(status).is_none_or(|(known, now)| {
            known.time == now.time || known.attributes != now.attributes
        });
        let is_same = (now.len(), identity, now.modified().ok())
            == (self.length, self.identity, self.modified);
        if is_explained && is_same {
            *known = status;
        }
        Ok(is_explained && is_same)
    }

    fn read_at(&self, file: &File, position: u64, out: &mut [u8]) -> io::Result<()> {
        let read = system::read_exact_at(file, out, position);
        match self.is_current(file).map_err(|error| self.failed(error))? {
            true => read.map_err(|error| self.failed(error)),
            false => Err(self.changed()),
        }
    }

    fn failed(&self, error: io::Error) -> io::Error {
        io::Error::other(Error::io(&self.path, error))
    }

    fn changed(&self) -> io::Error {
        let path = self.path.clone();
        io::Error::other(Error::from(ErrorKind::Changed { path }))
    }
}

/// The model's own file, which stays open.
pub(super) struct ModelFile(pub File, pub FileVersion);

impl ByteSource for ModelFile {
    fn length(&self) -> u64 {
        self.1.length
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.1.read_at(&self.0, offset, out)
    }

    fn is_remote(&self) -> bool {
        false
    }
}

/// The external files of an asset that were read last, by their paths.
#[derive(Default)]
pub(super) struct OpenFiles(Mutex<VecDeque<(PathBuf, Arc<File>)>>);

/// A file beside the model. A model may have thousands, so it is open only while it is in use.
pub(super) struct ExternalFile {
    version: FileVersion,
    open: Arc<OpenFiles>,
}

impl ExternalFile {
    pub fn new(version: FileVersion, open: &Arc<OpenFiles>) -> Self {
        let open = open.clone();
        Self { version, open }
    }

    pub fn path(&self) -> &Path {
        &self.version.path
    }

    fn open(&self) -> io::Result<Arc<File>> {
        let mut recent = self.open.0.lock().unwrap_or_else(PoisonError::into_inner);
        let path = self.path();
        if let Some((_, file)) = recent
            .iter()
            .find(|entry| entry.0.as_os_str() == path.as_os_str())
        {
            return Ok(file.clone());
        }
        let file = Arc::new(system::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.version.changed(),
            _ => self.version.failed(error),
        })?);
        recent.truncate(MOST_OPEN - 1);
        recent.push_front((path.to_owned(), file.clone()));
        Ok(file)
    }
}

impl ByteSource for ExternalFile {
    fn length(&self) -> u64 {
        self.version.length
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.version.read_at(&*self.open()?, offset, out)
    }

    fn is_remote(&self) -> bool {
        false
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

    use super::*;

    pub fn identity_and_status(file: &Metadata) -> Option<(Identity, Status)> {
        let status = Status {
            time: (file.ctime(), file.ctime_nsec()),
            attributes: (file.mode(), file.uid(), file.gid(), file.nlink()),
        };
        Some(((file.dev(), file.ino()), status))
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
    use super::*;

    pub fn identity_and_status(_: &Metadata) -> Option<(Identity, Status)> {
        None
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    #[cfg(windows)]
    pub fn read_exact_at(file: &File, mut out: &mut [u8], mut position: u64) -> io::Result<()> {
        while !out.is_empty() {
            match std::os::windows::fs::FileExt::seek_read(file, out, position)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => (out, position) = (&mut out[read..], position + read as u64),
            }
        }
        Ok(())
    }

    /// What is left is WebAssembly, where no other thread can move the cursor.
    #[cfg(not(windows))]
    pub fn read_exact_at(mut file: &File, out: &mut [u8], position: u64) -> io::Result<()> {
        io::Seek::seek(&mut file, io::SeekFrom::Start(position))?;
        io::Read::read_exact(&mut file, out)
    }
}
