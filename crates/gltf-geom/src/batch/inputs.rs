//! Finds the models to convert, and gives each an output name of its own.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use walkdir::{DirEntry, WalkDir};

use crate::error::Error;

const EXTENSIONS: [&str; 3] = ["glb", "gltf", "vrm"];

/// The models among the inputs, in order.
pub(super) struct Models {
    /// Each one's absolute path, with the reason if it could not even be listed.
    pub paths: BTreeMap<PathBuf, Option<Error>>,
    /// The deepest folder that holds them all, which the output mirrors.
    pub base: PathBuf,
}

impl Models {
    /// Searches the folders among `inputs`, but never the folder `output`.
    pub fn find(inputs: &[PathBuf], output: &Path) -> Self {
        let (mut paths, mut base) = (BTreeMap::new(), None::<PathBuf>);
        for input in inputs.iter().map(|input| absolute(input)) {
            let folder = if input.is_dir() {
                &input
            } else {
                input.parent().unwrap_or(&input)
            };
            // A misspelt input must not change the names of all the others' outputs.
            if let Err(error) = input.metadata() {
                let error = Error::io(&input, error);
                paths.insert(input, Some(error));
                continue;
            }
            let shared = base
                .as_ref()
                .and_then(|base| base.ancestors().find(|base| folder.starts_with(base)));
            base = Some(shared.unwrap_or(folder).to_owned());
            if input.is_dir() {
                paths.extend(search(&input, output));
            } else {
                paths.insert(input, None);
            }
        }
        Self {
            paths,
            base: base.unwrap_or_default(),
        }
    }
}

fn search(folder: &Path, output: &Path) -> impl Iterator<Item = (PathBuf, Option<Error>)> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    // The output folder may be reached through a link, and so under another name.
    let is_output =
        move |entry: &DirEntry| entry.file_type().is_dir() && absolute(entry.path()) == output;
    entries
        .filter_entry(move |entry| entry.depth() == 0 || !is_output(entry))
        .filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir() && is_model(entry.path()))
                .then(|| (entry.into_path(), None)),
            // A link back up the tree leads only to models that are found anyway.
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => {
                let path = error.path()?.to_owned();
                let error = Error::io(
                    &path,
                    error.into_io_error().unwrap_or(io::ErrorKind::Other.into()),
                );
                (is_model(&path) || path.is_dir()).then_some((path, Some(error)))
            }
        })
}

/// macOS leaves a `._name` beside each file on foreign disks and in zips. It is no model.
fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        && !path
            .file_name()
            .unwrap_or_default()
            .as_encoded_bytes()
            .starts_with(b"._")
}

/// One spelling for each path. A model's own link is kept, since its buffers lie beside the link.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => {
            folder.canonicalize().map(|folder| folder.join(name))
        }
        _ => path.canonicalize(),
    };
    resolved.unwrap_or(path)
}

/// A path as text for the manifest. Bytes that are not UTF-8 become `%XX`, and so stay distinct.
pub(super) fn text(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks
        .flat_map(|chunk| {
            [chunk.valid()]
                .into_iter()
                .chain(percent_encode(chunk.invalid(), NON_ALPHANUMERIC))
        })
        .collect()
}

/// The output names that are spoken for, folded to lower case as some file systems fold them.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Whether the name was still free.
    pub fn claim(&mut self, name: &str) -> bool {
        self.0.insert(name.to_lowercase())
    }

    /// `chairs/a.glb` gets `chairs/a.glb.ply`, which keeps it apart from `chairs/a.gltf`. If that is
    /// taken, by a model of an earlier run, say, it gets `chairs/a.glb~2.ply`.
    pub fn choose(&mut self, relative: &Path, extension: &str) -> String {
        let stem = text(relative);
        let mut name = format!("{stem}.{extension}");
        for number in 2.. {
            if self.claim(&name) {
                break;
            }
            name = format!("{stem}~{number}.{extension}");
        }
        name
    }
}
