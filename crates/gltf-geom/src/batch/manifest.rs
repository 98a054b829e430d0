//! `manifest.jsonl`: a line for each model, which is also the record that a run resumes from.
//!
//! A line is appended only once its output is in place, and the lines of models that are to be
//! redone move to the journal first. So no model has two.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::entry::{Entry, VERSION};
use super::lines::LineFile;
use crate::error::{Error, Result};
use crate::export::OutputFile;

pub(super) const NAME: &str = "manifest.jsonl";

pub(super) struct Manifest(pub LineFile);

impl Manifest {
    /// Opens the manifest in `folder`, or creates it, and removes a last line that was cut short.
    pub fn open(folder: &Path) -> Result<Self> {
        let file = LineFile::open(folder.join(NAME))?;
        let (mut start, mut last) = (0, Vec::new());
        file.scan(|line| {
            start += std::mem::replace(&mut last, line).len() as u64;
            Ok(())
        })?;
        if !last.is_empty() && !last.ends_with(b"\n") {
            if Entry::parse(&last).is_ok() {
                file.append_bytes(b"\n")?;
            } else if is_torn(&last) {
                file.truncate(start)?;
            }
        }
        Ok(Self(file))
    }

    /// Shows each entry to `visit`, with its text. Fails at a line that is not ours.
    pub fn scan(&self, mut visit: impl FnMut(Entry, Vec<u8>) -> Result<()>) -> Result<()> {
        let mut number = 0;
        self.0.scan(|line| {
            number += 1;
            if line.trim_ascii().is_empty() {
                return Ok(());
            }
            let entry = Entry::parse(&line).map_err(|error| {
                let reason = format!("cannot resume from line {number}: {error}");
                self.0.error(io::Error::other(reason))
            })?;
            visit(entry, line)
        })
    }

    /// Replaces the manifest, in one step, by what `write` makes of it.
    pub fn rewrite(self, write: impl FnOnce(&Self, &mut dyn Write) -> Result<()>) -> Result<Self> {
        if self.0.len() == 0 {
            return Ok(self);
        }
        let path = self.0.path.clone();
        let output = OutputFile::create(&path, [])?;
        output.write(|file| {
            let mut out = BufWriter::new(file);
            write(&self, &mut out)?;
            out.flush().map_err(Error::write)
        })?;
        // Windows refuses to replace a file that is open.
        drop(self);
        output.commit()?;
        LineFile::open(path).map(Self)
    }
}

/// Whether this is the start of one of our lines. After a power cut, the rest may read as zeros.
fn is_torn(line: &[u8]) -> bool {
    let written = line.split(|&byte| byte == 0).next().unwrap_or_default();
    let opening = format!(r#"{{"version":{VERSION},"#);
    written.iter().zip(opening.as_bytes()).all(|(a, b)| a == b)
}
