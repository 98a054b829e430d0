//! Finds the models to convert.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::paths::{self, Key};
use super::{journal, manifest};
use crate::error::Error;

const EXTENSIONS: [&str; 3] = ["glb", "gltf", "vrm"];

pub(super) struct Model {
    /// The absolute path. A model's own link is kept, since its buffers lie beside the link.
    pub path: Box<Path>,
    /// Stands for the path with every link followed.
    pub file: Key,
    pub is_link: bool,
    /// Whether it was among the inputs itself, rather than found in a folder.
    is_named: bool,
    /// Why it could not even be listed.
    pub error: Option<Error>,
}

pub(super) struct Inputs {
    /// In order of their paths, each once.
    pub models: Vec<Model>,
    /// The deepest folder that holds all the inputs, which the output mirrors.
    pub base: PathBuf,
    /// Whether any input is the output folder or lies in it.
    pub are_in_output: bool,
}

impl Inputs {
    /// Searches the folders among `inputs`. `output` is the output folder, with no links in it.
    ///
    /// The outputs of a batch are not models, unless they or their folder are among the inputs.
    pub fn find(inputs: &[PathBuf], output: &Path) -> Self {
        let mut search = Search::default();
        let (mut base, mut are_in_output) = (None::<PathBuf>, false);
        for input in inputs {
            // A misspelt input must not change the names of all the others' outputs.
            let Some(folder) = search.add_input(input) else {
                continue;
            };
            are_in_output |= folder.starts_with(output);
            let base = base.get_or_insert_with(|| folder.clone());
            while !folder.starts_with(&base) && base.pop() {}
        }
        search.run(output);
        if search.has_reached_output && !are_in_output {
            search.note_outputs(output);
        }

        let mut models = search.models;
        models.retain(|model| model.is_named || !search.outputs.contains(&model.file));
        models.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        models.dedup_by(|a, b| a.path == b.path);
        Self {
            models,
            base: base.unwrap_or_default(),
            are_in_output,
        }
    }
}

/// The part of a model's path that its output's name mirrors.
pub(super) fn relative<'p>(model: &'p Path, base: &Path) -> &'p Path {
    let below = model.strip_prefix(base).ok().filter(|p| p.is_relative());
    below.unwrap_or(Path::new(model.file_name().unwrap_or_default()))
}

/// Visits each folder once, and follows links last, so that a model gets its most direct path.
#[derive(Default)]
struct Search {
    models: Vec<Model>,
    folders: Vec<Folder>,
    links: VecDeque<PathBuf>,
    visited: HashSet<Key>,
    /// The files that the manifests along the way name as outputs.
    outputs: HashSet<Key>,
    has_reached_output: bool,
    /// The last input's folder, as given and as resolved. A list names many files of one folder.
    last_folder: (PathBuf, PathBuf),
}

struct Folder {
    path: PathBuf,
    /// The path with every link followed.
    real: PathBuf,
    is_input: bool,
}

impl Search {
    /// Returns the input's folder, or the input if it is one; `None` if it is not there.
    fn add_input(&mut self, input: &Path) -> Option<PathBuf> {
        let given = std::path::absolute(input).unwrap_or_else(|_| input.to_owned());
        let folder = given.parent().unwrap_or(&given);
        if folder != self.last_folder.0 {
            self.last_folder = (folder.to_owned(), resolved(folder));
        }
        let path = match given.file_name() {
            Some(name) => self.last_folder.1.join(name),
            None => given.clone(),
        };
        let found = fs::symlink_metadata(&path).and_then(|entry| match entry.is_file() {
            true => Ok(path.clone()),
            false => path.canonicalize(),
        });
        match found {
            Err(error) => {
                self.add_failure(path, error);
                None
            }
            Ok(real) if real.is_dir() => {
                self.add_folder(real.clone(), real.clone(), true);
                Some(real)
            }
            Ok(real) => {
                self.add_model(&path, &real, real != path, true);
                Some(self.last_folder.1.clone())
            }
        }
    }

    fn run(&mut self, output: &Path) {
        loop {
            while let Some(folder) = self.folders.pop() {
                if let Err(error) = self.list(&folder, output) {
                    self.add_failure(folder.path, error);
                }
            }
            let Some(link) = self.links.pop_front() else {
                return;
            };
            match link.canonicalize() {
                Ok(real) if real.is_dir() => self.add_folder(link, real, false),
                Ok(real) if is_model(&link) => {
                    self.has_reached_output |= real.starts_with(output);
                    self.add_model(&link, &real, true, false);
                }
                Err(error) if is_model(&link) => self.add_failure(link, error),
                _ => {}
            }
        }
    }

    fn list(&mut self, folder: &Folder, output: &Path) -> io::Result<()> {
        self.has_reached_output |= folder.real.starts_with(output);
        let (mut links, mut subfolders) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&folder.path)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if kind.is_symlink() {
                links.push(entry.path());
            } else if kind.is_dir() {
                subfolders.push(name);
            } else if is_model(name.as_ref()) {
                self.add_model(&entry.path(), &folder.real.join(name), false, false);
            } else if name == manifest::NAME && !folder.is_input && folder.real != output {
                self.note_outputs(&folder.real);
            }
        }
        // The order decides which link names a model, so it must not be the file system's.
        links.sort_unstable();
        subfolders.sort_unstable();
        self.links.extend(links);
        for name in subfolders.iter().rev() {
            self.add_folder(folder.path.join(name), folder.real.join(name), false);
        }
        Ok(())
    }

    fn note_outputs(&mut self, folder: &Path) {
        let paths = journal::recorded_outputs(folder).map(|name| folder.join(name));
        self.outputs
            .extend(paths.filter(|path| is_model(path)).map(paths::key));
    }

    fn add_folder(&mut self, path: PathBuf, real: PathBuf, is_input: bool) {
        if self.visited.insert(paths::key(&real)) {
            self.folders.push(Folder {
                path,
                real,
                is_input,
            });
        }
    }

    fn add_model(&mut self, path: &Path, real: &Path, is_link: bool, is_named: bool) {
        self.models.push(Model {
            path: path.into(),
            file: paths::key(real),
            is_link,
            is_named,
            error: None,
        });
    }

    fn add_failure(&mut self, path: PathBuf, error: io::Error) {
        self.models.push(Model {
            file: paths::key(&path),
            is_link: false,
            is_named: true,
            error: Some(Error::io(&path, error)),
            path: path.into(),
        });
    }
}

/// A path with every link followed, as far as it exists. So a model keeps its path while it is away.
fn resolved(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        let mut real = above.canonicalize().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    };
    let real = path.ancestors().find_map(resolve);
    real.unwrap_or_else(|| path.to_owned())
}

/// macOS leaves a `._name` beside each file on foreign disks and in zips. It is no model.
fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    EXTENSIONS.iter().any(|e| extension.eq_ignore_ascii_case(e)) && !name.starts_with(b"._")
}
