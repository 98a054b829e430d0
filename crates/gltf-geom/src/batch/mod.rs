//! Converts many models, in parallel and resumably. Needs the `batch` feature.
//!
//! ```
//! use gltf_geom::batch::Batch;
//! use gltf_geom::export::FileFormat;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let output = folder.path();
//! let batch = Batch::new(output, FileFormat::Npz).samples(2048, 0);
//! let totals = batch.run(&["samples".into()], |progress| println!("{progress:?}"))?;
//! assert_eq!((totals.converted, totals.failed), (2, 0));
//! assert!(output.join("torus.glb.npz").exists());
//! # Ok::<(), gltf_geom::Error>(())
//! ```

mod entry;
mod inputs;
mod journal;
mod lines;
mod loader;
mod manifest;
mod matching;
mod outputs;
mod paths;
mod plan;
mod pool;
mod product;
mod progress;
mod run;
mod stamp;

use std::fs;
use std::path::PathBuf;
use std::sync::PoisonError;

pub use entry::{Converted, Entry};
use inputs::Inputs;
use journal::Journal;
use manifest::Manifest;
use product::Recipe;
pub use progress::{Progress, Totals};
use run::Run;

use crate::asset::Options;
use crate::convert::Convert;
use crate::error::{Error, Result};
use crate::export::{self, Export, FileFormat};
use crate::scene::{Flatten, Pose};

/// A conversion of many models into one folder, with a `manifest.jsonl` that records each.
#[derive(Debug, Clone)]
#[must_use]
pub struct Batch {
    output: PathBuf,
    recipe: Recipe,
    options: Options,
    memory: u64,
    is_after_crash: bool,
}

impl Batch {
    /// Converts each model's default scene to `format`, with the attributes that the format holds.
    pub fn new(output: impl Into<PathBuf>, format: FileFormat) -> Self {
        Self {
            output: output.into(),
            recipe: Recipe {
                export: Export::new(format),
                convert: None,
            },
            options: Options::new(),
            memory: 4 << 30,
            is_after_crash: false,
        }
    }

    /// How to open each model. Its threads are the total for the whole run.
    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    /// How to pose and flatten each model.
    pub fn flatten(mut self, pose: Pose, flatten: Flatten) -> Self {
        self.recipe.export = self.recipe.export.flatten(pose, flatten);
        self
    }

    /// Writes this many surface samples of each model, as points, in place of its mesh.
    pub fn samples(mut self, count: usize, seed: u64) -> Self {
        self.recipe.export = self.recipe.export.samples(count, seed);
        self
    }

    /// What to write of each model, in place of the format and the two options above.
    pub fn export(mut self, export: Export) -> Self {
        self.recipe.export = export;
        self
    }

    /// Writes each model whole, as a GLB with its geometry [converted](crate::convert), in place of
    /// any export.
    pub fn convert(mut self, options: impl Into<Option<Convert>>) -> Self {
        self.recipe.convert = options.into();
        self
    }

    /// The bytes that all the models in progress may take between them, their JSON included; 4 GiB
    /// by default. A model waits until its part is free, and fails if the whole is too little.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = bytes;
        self
    }

    /// Whether to carry on the same run, whose process has died. What it had finished counts in the
    /// totals, and what had failed is not tried again, nor is a model that is known to kill it.
    ///
    /// A parent process that repeats a run in this way, until it returns, gets every other model
    /// converted.
    pub fn after_crash(mut self, is_after_crash: bool) -> Self {
        self.is_after_crash = is_after_crash;
        self
    }

    /// Converts the files among `inputs`, and the `.glb`, `.gltf` and `.vrm` files in its folders.
    ///
    /// A bad model gets an error in the manifest, and the run goes on. `Err` means that the run
    /// itself stopped, as on a full disk. However it stops, the same call resumes it.
    pub fn run(
        &self,
        inputs: &[PathBuf],
        progress: impl Fn(Progress<'_>) + Sync,
    ) -> Result<Totals> {
        self.recipe.require_valid()?;
        let folder = &*self.output;
        let real_folder = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .map_err(|error| Error::io(folder, error))?;
        let journal = Journal::lock(folder)?;
        let is_resumed = folder.join(manifest::NAME).exists() || !journal.is_empty();
        let (mut resumed, mut crashed_lines) = (None, 0..0);
        // The search must know of every output, so the manifest is completed first.
        if is_resumed {
            crashed_lines = journal.recover(resumed.insert(Manifest::open(folder)?), folder)?;
            export::remove_leftovers(folder);
        }

        let inputs = Inputs::find(inputs, &real_folder);
        if inputs.are_in_output && self.recipe.format() == FileFormat::Glb {
            return Err(Error::usage(
                "the inputs are in the output folder, where GLB outputs would be taken for them",
            ));
        }

        let manifest = resumed.map_or_else(|| Manifest::open(folder), Ok)?;
        let run = Run {
            folder,
            real_folder,
            recipe: &self.recipe,
            fingerprint: self.recipe.fingerprint(),
            options: &self.options,
            memory: self.memory,
            journal,
            names: Default::default(),
            is_resumed,
            totals: Default::default(),
            progress: &progress,
        };
        let own_lines = if self.is_after_crash {
            crashed_lines
        } else {
            0..0
        };
        let (manifest, tasks) = plan::plan(&run, inputs, manifest, own_lines)?;
        run.perform(tasks, &manifest)?;
        Ok(run
            .totals
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner))
    }
}
