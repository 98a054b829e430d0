//! The files in the output folder: their names, and which of them a run may touch.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path};
use std::sync::{Mutex, PoisonError};

use super::entry::Converted;
use super::paths::{self, Key};
use crate::error::Result;

/// The output names that are spoken for, folded to lower case as some file systems fold them.
#[derive(Default)]
pub(super) struct Names(Mutex<HashSet<Key>>);

impl Names {
    /// Whether the name was still free.
    pub fn claim(&self, name: &str) -> bool {
        let key = paths::key(Path::new(&name.to_lowercase()));
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        names.insert(key)
    }

    /// Claims the first free one of `stem.extension`, `stem~2.extension`, and so on.
    pub fn choose(&self, stem: &str, extension: &str) -> String {
        let mut name = format!("{stem}.{extension}");
        for number in 2_u64.. {
            if self.claim(&name) {
                break;
            }
            name = format!("{stem}~{number}.{extension}");
        }
        name
    }
}

/// A name without its extension, and the extension.
pub(super) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

/// Whether a name from the manifest stays inside the output folder, and ends as an output does.
pub(super) fn is_plausible(name: &str) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(_));
    Path::new(name).components().all(is_plain)
        && crate::export::FileFormat::of(Path::new(name)).is_ok()
}

/// Whether the output is there, with the size that was recorded.
pub(super) fn is_intact(folder: &Path, output: &Converted) -> bool {
    fs::metadata(folder.join(&output.output))
        .is_ok_and(|file| file.is_file() && file.len() == output.size)
}

/// Removes an output, unless someone has changed it or made it read-only. Returns whether it went.
pub(super) fn remove(folder: &Path, output: &Converted) -> bool {
    let path = folder.join(&output.output);
    match fs::symlink_metadata(&path) {
        Ok(file) => {
            let is_untouched =
                file.is_file() && file.len() == output.size && !file.permissions().readonly();
            is_untouched && fs::remove_file(path).is_ok()
        }
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// Whether the file at `path` holds exactly what `write` writes.
pub(super) fn holds(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> bool {
    File::open(path).map(Comparison).is_ok_and(|mut file| {
        write(&mut file).is_ok() && file.0.read(&mut [0]).is_ok_and(|more| more == 0)
    })
}

/// A writer that fails as soon as it is given other bytes than the file has.
struct Comparison(File);

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut buffer = [0; 1 << 14];
        let length = bytes.len().min(buffer.len());
        self.0.read_exact(&mut buffer[..length])?;
        match buffer[..length] == bytes[..length] {
            true => Ok(length),
            false => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
