//! Where a command writes: a file or standard output, with progress on long work.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use gltf_geom::export::OutputFile;
use gltf_geom::{Asset, ErrorKind};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{Failure, InFile, Outcome};

/// Less than this is written before a bar could be read.
const LONG_WORK: u64 = 64 << 20;

const DOCTYPE: &[u8] = b"<!doctype html";

/// An output that is made from the model at `input`, and never replaces it or its files.
pub struct Output {
    file: OutputFile,
    input: PathBuf,
}

impl Output {
    /// Starts the file at `path`; `-` is standard output.
    pub fn create(path: &Path, input: &Path, asset: &Asset<'_>) -> Outcome<Self> {
        let images = asset.images().into_iter().flatten();
        let images = images.filter_map(|image| image.file().ok()?);
        let inputs = asset.buffer_files().chain([input]).chain(images);
        let file = match is_stdout(path) {
            true => OutputFile::stdout(inputs),
            false => OutputFile::create(path, inputs),
        };
        Ok(Self {
            file: file.in_file(input)?,
            input: input.to_owned(),
        })
    }

    /// Like [`Self::create`], for an output that is not glTF, and so must not replace any that is.
    pub fn create_unless_model(path: &Path, input: &Path, asset: &Asset<'_>) -> Outcome<Self> {
        let output = Self::create(path, input, asset)?;
        match output.file.replaces() && is_model(path) {
            true => Err(refusal(path, "a glTF model")),
            false => Ok(output),
        }
    }

    /// Like [`Self::create`], for a web page, which replaces only a page or an empty file.
    pub fn create_page(path: &Path, input: &Path, asset: &Asset<'_>) -> Outcome<Self> {
        let output = Self::create_unless_model(path, input, asset)?;
        match output.file.replaces() && !is_page_or_empty(path) {
            true => Err(refusal(path, "not a web page")),
            false => Ok(output),
        }
    }

    /// Has `write` add about `size` bytes.
    pub fn write(
        &self,
        size: u64,
        write: impl FnOnce(&mut (dyn Write + Send)) -> gltf_geom::Result<()>,
    ) -> Outcome {
        let bar = if size < LONG_WORK {
            ProgressBar::hidden()
        } else {
            bar(size, "{bar:40} {percent}%, {decimal_bytes} written")
        };
        let written = self.file.write(|file| write(&mut bar.wrap_write(file)));
        bar.finish_and_clear();
        written.in_file(&self.input)
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Outcome {
        self.file.commit().in_file(&self.input)
    }

    /// [`Self::write`], and then [`Self::commit`].
    pub fn save(
        self,
        size: u64,
        write: impl FnOnce(&mut (dyn Write + Send)) -> gltf_geom::Result<()>,
    ) -> Outcome {
        self.write(size, write)?;
        self.commit()
    }
}

pub fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Refuses `-` for a command that writes several files.
pub fn require_folder(path: &Path) -> Outcome {
    match is_stdout(path) {
        true => Err(Failure::Usage(
            "this command writes several files, so its output is a folder, not standard output"
                .into(),
        )),
        false => Ok(()),
    }
}

fn is_model(path: &Path) -> bool {
    has_extension(path, &["gltf"]) || first_bytes(path).is_ok_and(|s| s.starts_with(b"glTF"))
}

fn is_page_or_empty(path: &Path) -> bool {
    has_extension(path, &["html", "htm"])
        || first_bytes(path).is_ok_and(|s| s.is_empty() || s.eq_ignore_ascii_case(DOCTYPE))
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    known.iter().any(|k| extension.eq_ignore_ascii_case(k))
}

fn first_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    file.take(DOCTYPE.len() as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn refusal(path: &Path, what: &str) -> Failure {
    let path = path.display();
    Failure::Usage(format!("refusing to overwrite {path}, which is {what}"))
}

/// The error for an output that could not be written.
pub fn failed(output: &Path, error: io::Error) -> gltf_geom::Error {
    let (path, source) = (output.to_owned(), error.into());
    ErrorKind::Io { path, source }.into()
}

/// A bar on standard error, which shows only if that is a terminal.
pub fn bar(length: u64, template: &str) -> ProgressBar {
    ProgressBar::new(length).with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}
