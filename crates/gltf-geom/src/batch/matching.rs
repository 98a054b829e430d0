//! Pairs the manifest's lines with the models that were found, and drops further links to a model.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::inputs::{self, Inputs, Model};
use super::loader::{self, Loader};
use super::manifest::Manifest;
use super::outputs::{self, Names};
use super::paths::{self, Key};
use super::stamp;
use crate::error::Result;

/// What a line of the manifest is to this run.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The position of its model among the inputs.
    pub model: Option<usize>,
    /// Whether the run may replace or remove the output that it names.
    pub owns_output: bool,
}

pub(super) struct Matching {
    pub lines: Vec<Line>,
    /// For each model, the number of its line.
    pub line_of: Vec<Option<usize>>,
}

impl Matching {
    /// Also claims every name that the manifest records. `output` has no links in it.
    pub fn new(inputs: &Inputs, manifest: &Manifest, output: &Path, names: &Names) -> Result<Self> {
        let mut matching = Self {
            lines: Vec::new(),
            line_of: vec![None; inputs.models.len()],
        };
        if manifest.0.len() > 0 {
            matching.by_path(inputs, manifest, output, names)?;
        }
        if matching.line_of.contains(&None) && matching.lines.iter().any(|l| l.model.is_none()) {
            matching.by_former_path(inputs, manifest)?;
        }
        Ok(matching)
    }

    /// For each model, whether it is only another link to one that is converted.
    ///
    /// One that has a line stays, and so keeps its output. A link's buffers lie beside the link, so
    /// links in different folders are the same model only if they lead to the same buffers.
    pub fn duplicates(&self, models: &[Model], loader: &Loader<'_>) -> Vec<bool> {
        let links = models.iter().filter(|model| model.is_link);
        let linked: HashSet<Key> = links.map(|model| model.file).collect();
        let mut candidates: Vec<usize> = (0..models.len())
            .filter(|&n| linked.contains(&models[n].file))
            .collect();
        candidates.sort_by_key(|&n| (models[n].file, self.line_of[n].is_none(), models[n].is_link));

        let mut duplicates = vec![false; models.len()];
        let groups = candidates.chunk_by(|&a, &b| models[a].file == models[b].file);
        for group in groups.filter(|group| group.len() > 1) {
            let mut seen = HashSet::new();
            for &n in group {
                let is_new = seen.insert(buffers_of(&models[n].path, loader));
                duplicates[n] = !is_new && self.line_of[n].is_none();
            }
        }
        duplicates
    }

    fn by_path(
        &mut self,
        inputs: &Inputs,
        manifest: &Manifest,
        output: &Path,
        names: &Names,
    ) -> Result<()> {
        let models = inputs.models.iter();
        let by_path: HashMap<Key, usize> = models
            .clone()
            .map(|m| paths::key(&m.path))
            .zip(0..)
            .collect();
        let files: HashSet<Key> = models
            .filter(|m| inputs.are_in_output || m.is_link)
            .map(|m| m.file)
            .collect();
        manifest.scan(|entry, _| {
            let owns_output = entry.output().is_some_and(|converted| {
                let name = &converted.output;
                let is_input = || files.contains(&paths::key(output.join(name)));
                names.claim(name) && outputs::is_plausible(name) && !is_input()
            });
            self.lines.push(Line {
                model: None,
                owns_output,
            });
            if let Some(&model) = by_path.get(&paths::key(entry.path())) {
                self.pair(self.lines.len() - 1, model);
            }
            Ok(())
        })
    }

    /// Finds the lines of models that have moved: the old path is gone, and the path below the
    /// inputs, the size and the time are the same.
    fn by_former_path(&mut self, inputs: &Inputs, manifest: &Manifest) -> Result<()> {
        let (mut by_version, mut by_text) = (HashMap::new(), HashMap::new());
        let unpaired = inputs.models.iter().enumerate();
        for (n, model) in unpaired.filter(|(n, _)| self.line_of[*n].is_none()) {
            if let Ok(metadata) = loader::metadata(&model.path) {
                let relative = inputs::relative(&model.path, &inputs.base);
                by_version.insert(paths::key((relative, &*stamp::version(&metadata))), n);
            }
            // Release 0.1.0 wrote only the ambiguous text of a path that is not UTF-8.
            if model.path.to_str().is_none() {
                by_text.insert(paths::text(&model.path), n);
            }
        }
        let moved = |entry: &Entry| {
            let (path, version) = (entry.path(), entry.model_version()?);
            let mut suffixes = path.ancestors().filter_map(|up| path.strip_prefix(up).ok());
            let model = *suffixes.find_map(|end| by_version.get(&paths::key((end, version))))?;
            is_vacated(&path, &inputs.models[model].path).then_some(model)
        };
        let mut numbers = 0..;
        manifest.scan(|entry, _| {
            if let Some(line) = numbers.next().filter(|&n| self.lines[n].model.is_none())
                && let Some(model) = by_text.get(&entry.input).copied().or_else(|| moved(&entry))
                && self.line_of[model].is_none()
            {
                self.pair(line, model);
            }
            Ok(())
        })
    }

    /// If a model has several lines, the last counts.
    fn pair(&mut self, line: usize, model: usize) {
        if let Some(earlier) = self.line_of[model].replace(line) {
            self.lines[earlier].model = None;
        }
        self.lines[line].model = Some(model);
    }
}

/// Whether nothing is at `old`, or only a link to `new`.
fn is_vacated(old: &Path, new: &Path) -> bool {
    match fs::canonicalize(old) {
        Ok(real) => new.canonicalize().is_ok_and(|new| new == real),
        Err(error) => matches!(error.kind(), NotFound | NotADirectory),
    }
}

/// Stands for a model's buffer files, with every link followed. `None` if it cannot be opened.
fn buffers_of(model: &Path, loader: &Loader<'_>) -> Option<Key> {
    let length = loader::metadata(model).ok()?.len();
    let buffers = loader.with_asset(model, length, |asset, _| {
        let files: Vec<PathBuf> = asset.buffer_files().flat_map(fs::canonicalize).collect();
        Ok(paths::key(files))
    });
    buffers.ok()
}
