//! Output files: whole or not at all, never over an input, and with progress on long work.

use std::io::{self, Write};
use std::path::Path;

use gltf_geom::{Asset, ErrorKind, export};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{InFile, Outcome};

/// Less than this is written before a bar could be read.
const LONG_WORK: u64 = 64 << 20;

/// Fails if `output` is the model at `input` or one of its buffers.
pub fn require_not_input(output: &Path, input: &Path, asset: &Asset<'_>) -> Outcome {
    export::require_not_input(output, asset.buffer_files().chain([input])).in_file(input)
}

/// Has `write` fill the file `output` with about `size` bytes made from the model at `input`.
pub fn save(
    output: &Path,
    input: &Path,
    size: u64,
    write: impl FnOnce(&mut (dyn Write + Send)) -> gltf_geom::Result<()>,
) -> Outcome {
    let bar = if size < LONG_WORK {
        ProgressBar::hidden()
    } else {
        bar(size, "{bar:40} {percent}%, {decimal_bytes} written")
    };
    let saved = export::save(output, |file| write(&mut bar.wrap_write(file)));
    bar.finish_and_clear();
    saved.in_file(input)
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
