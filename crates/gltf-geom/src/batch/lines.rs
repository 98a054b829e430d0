//! A file of JSON lines that several threads append to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::error::{Error, Result};

/// None of our lines comes near this. Another program's file need not have any line ends.
const LONGEST_LINE: u64 = 16 << 20;

pub(super) struct LineFile {
    pub path: PathBuf,
    /// The file, positioned at its end, and its length.
    file: Mutex<(File, u64)>,
}

impl LineFile {
    /// Opens the file, or creates it. Windows cannot shorten a file that is opened for appending.
    pub fn open(path: PathBuf) -> Result<Self> {
        let fail = |error| Error::io(&path, error);
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = options.open(&path).map_err(fail)?;
        if !file.metadata().map_err(fail)?.is_file() {
            return Err(fail(io::Error::other("not a regular file")));
        }
        let length = file.seek(SeekFrom::End(0)).map_err(fail)?;
        let file = Mutex::new((file, length));
        Ok(Self { path, file })
    }

    pub fn len(&self) -> u64 {
        self.lock().1
    }

    /// Adds a line, whole or not at all, and returns its place.
    pub fn append(&self, value: &impl Serialize) -> Result<Range<u64>> {
        let mut line = serde_json::to_vec(value).map_err(|error| self.error(error.into()))?;
        line.push(b'\n');
        self.append_bytes(&line)
    }

    pub fn append_bytes(&self, bytes: &[u8]) -> Result<Range<u64>> {
        let (file, length) = &mut *self.lock();
        let start = *length;
        if let Err(error) = file.write_all(bytes) {
            // A full disk may have taken part of the line.
            _ = cut(file, start);
            return Err(self.error(error));
        }
        *length += bytes.len() as u64;
        Ok(start..*length)
    }

    pub fn truncate(&self, to: u64) -> Result<()> {
        let (file, length) = &mut *self.lock();
        *length = to;
        cut(file, to).map_err(|error| self.error(error))
    }

    pub fn read(&self, place: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.with_file(|mut file| {
            file.seek(SeekFrom::Start(place.start))?;
            file.read_exact(&mut bytes)
        })?;
        Ok(bytes)
    }

    /// Shows each line to `visit`, with its line end if it has one. `visit` must not use this file.
    pub fn scan(&self, mut visit: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
        self.with_file(|mut file| {
            file.rewind()?;
            for line in lines_of(file) {
                if let Err(error) = visit(line?) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    /// Lends the file, and then returns to its end.
    pub fn with_file<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        let (file, length) = &mut *self.lock();
        let outcome = work(file);
        file.seek(SeekFrom::Start(*length))
            .and(outcome)
            .map_err(|error| self.error(error))
    }

    pub fn error(&self, error: io::Error) -> Error {
        Error::io(&self.path, error)
    }

    fn lock(&self) -> MutexGuard<'_, (File, u64)> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The lines of a file that may belong to anyone, as far as they can be read.
pub(super) fn peek(path: &Path) -> impl Iterator<Item = Vec<u8>> + use<> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.into_iter().flat_map(lines_of).map_while(Result::ok)
}

fn lines_of(file: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut reader = BufReader::new(file);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        match (&mut reader)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
        {
            Ok(0) => None,
            read => Some(read.map(|_| line)),
        }
    })
}

fn cut(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}
