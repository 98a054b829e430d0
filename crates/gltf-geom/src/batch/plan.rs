//! Decides which models to convert and under which names, and takes their lines out of the manifest.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use super::entry::{Converted, Entry};
use super::inputs::{self, Inputs, Model};
use super::journal::Record;
use super::loader::{self, Loader};
use super::manifest::Manifest;
use super::matching::{Line, Matching};
use super::run::{Run, Task};
use super::{outputs, paths, stamp};
use crate::error::{Error, Result};

/// How many lines are held in memory, and checked in parallel, at a time.
const CHUNK: usize = 4096;
/// Checking a line's files takes about as long as writing this many bytes of fresh memory.
const COST: usize = 32 << 10;

/// What a model still needs.
enum State {
    New,
    Done,
    Redo {
        /// Where its line is in the journal.
        removed: Range<u64>,
        output: Option<Box<str>>,
        crashes: u32,
    },
}

struct Planner<'r> {
    run: &'r Run<'r>,
    loader: Loader<'r>,
    models: &'r [Model],
    states: Vec<State>,
    /// The numbers of the lines that this run added before it crashed.
    own_lines: Range<usize>,
    /// How many of the lines that stay are from earlier runs.
    earlier_lines: usize,
}

/// A line of the manifest, on its way through the [`Planner`].
struct Item {
    number: usize,
    line: Line,
    entry: Entry,
    text: Vec<u8>,
}

/// Returns the manifest with only the lines that stay, and the tasks in the order of their paths.
pub(super) fn plan(
    run: &Run<'_>,
    inputs: Inputs,
    manifest: Manifest,
    own_lines: Range<usize>,
) -> Result<(Manifest, Vec<Task>)> {
    let loader = run.loader(inputs.models.len());
    let matching = Matching::new(&inputs, &manifest, &run.real_folder, &run.names)?;
    let duplicates = matching.duplicates(&inputs.models, &loader);
    run.update_totals(|totals| totals.duplicates = duplicates.iter().filter(|&&is| is).count());
    let state = |is_duplicate| {
        if is_duplicate {
            State::Done
        } else {
            State::New
        }
    };

    let mut planner = Planner {
        run,
        loader,
        models: &inputs.models,
        states: duplicates.into_iter().map(state).collect(),
        own_lines,
        earlier_lines: 0,
    };
    let manifest = manifest.rewrite(|old, out| {
        let (mut chunk, mut lines) = (Vec::new(), matching.lines.into_iter().enumerate());
        old.scan(|entry, text| {
            chunk.extend(lines.next().map(|(number, line)| Item {
                number,
                line,
                entry,
                text,
            }));
            match chunk.len() {
                CHUNK => planner.sort_out(std::mem::take(&mut chunk), out),
                _ => Ok(()),
            }
        })?;
        planner.sort_out(chunk, out)
    })?;
    let (states, first_line) = (planner.states, planner.earlier_lines);
    run.journal.record(&Record::Planned { first_line })?;

    let models = inputs.models.into_iter().zip(states);
    let tasks = models.filter_map(|(model, state)| task(run, &inputs.base, model, state));
    Ok((manifest, tasks.collect()))
}

fn task(run: &Run<'_>, base: &Path, model: Model, state: State) -> Option<Task> {
    let (removed, output, crashes) = match state {
        State::Done => return None,
        State::New => (None, None, 0),
        State::Redo {
            removed,
            output,
            crashes,
        } => (Some(removed), output, crashes),
    };
    let extension = run.recipe.extension();
    let name = match (model.error, output) {
        (Some(error), _) => Err(error),
        (None, Some(name)) => Ok(match outputs::split(&name) {
            (_, old) if old == extension => name,
            (stem, _) => run.names.choose(stem, extension).into(),
        }),
        (None, None) => {
            let parts = inputs::relative(&model.path, base).iter();
            let parts: Vec<_> = parts.map(|part| paths::text(part.as_ref())).collect();
            Ok(run.names.choose(&parts.join("/"), extension).into())
        }
    };
    Some(Task {
        input: model.path,
        name,
        removed,
        crashes,
    })
}

impl Planner<'_> {
    /// Writes each line to the new manifest, or to the journal if its model is to be redone.
    fn sort_out(&mut self, chunk: Vec<Item>, out: &mut dyn Write) -> Result<()> {
        let check = |item: &Item| Ok(self.is_current(item));
        let are_current = self.run.threads().map(chunk.len() * COST, &chunk, check)?;
        for (item, is_current) in chunk.into_iter().zip(are_current) {
            let is_own = self.own_lines.contains(&item.number);
            let is_earlier = self.own_lines.is_empty() || item.number < self.own_lines.start;
            let text = match item.line.model {
                // A folder that could not be listed has a line. It goes once the folder is back.
                None if item.entry.output().is_none() && !is_own && item.entry.path().is_dir() => {
                    continue;
                }
                None => item.text,
                Some(model) if is_own => {
                    self.states[model] = State::Done;
                    let is_last = item.number + 1 == self.own_lines.end;
                    self.run.count_from_before_crash(&item.entry, is_last);
                    item.text
                }
                Some(model) if is_current => self.keep(model, item)?,
                Some(model) => {
                    self.redo(model, item)?;
                    continue;
                }
            };
            out.write_all(&text).map_err(Error::write)?;
            self.earlier_lines += usize::from(is_earlier);
        }
        Ok(())
    }

    /// Returns the line for a model that is up to date. It may have moved, or have failed since.
    fn keep(&mut self, model: usize, Item { entry, text, .. }: Item) -> Result<Vec<u8>> {
        self.states[model] = State::Done;
        self.run.update_totals(|totals| totals.up_to_date += 1);
        let path = &*self.models[model].path;
        if entry.converted.is_some() && entry.path() == path {
            return Ok(text);
        }
        let entry = Entry {
            converted: entry.converted.or(entry.kept),
            ..Entry::new(path)
        };
        let mut text = serde_json::to_vec(&entry).map_err(|error| Error::write(error.into()))?;
        text.push(b'\n');
        Ok(text)
    }

    fn redo(
        &mut self,
        model: usize,
        Item {
            mut entry, line, ..
        }: Item,
    ) -> Result<()> {
        if !line.owns_output {
            (entry.converted, entry.kept) = (None, None);
            entry
                .error
                .get_or_insert_with(|| "not converted yet".into());
        }
        let path = &*self.models[model].path;
        let output = entry.output().map(|output| output.output.as_str().into());
        self.states[model] = State::Redo {
            output,
            crashes: entry.crashes,
            removed: self.run.journal.record(&Record::Removed {
                moved_to: (entry.path() != path).then(|| Entry::new(path).into()),
                line: entry,
            })?,
        };
        Ok(())
    }

    /// Whether what an earlier run made of the line's model is what this one would make.
    fn is_current(&self, item: &Item) -> bool {
        let (Some(model), Some(output)) = (item.line.model, item.entry.output()) else {
            return false;
        };
        item.line.owns_output
            && outputs::is_intact(self.run.folder, output)
            && self
                .present_stamp(&self.models[model].path, output)
                .as_ref()
                == Some(&output.stamp)
    }

    fn present_stamp(&self, path: &Path, output: &Converted) -> Option<String> {
        let metadata = loader::metadata(path).ok()?;
        let (version, options) = (stamp::version(&metadata), &self.run.fingerprint);
        // Only a model that is as it was, and has buffers to compare, need be opened.
        if output.buffers == 0 || stamp::model_version(&output.stamp) != Some(&version) {
            return Some(stamp::of(&version, options, [].into_iter()));
        }
        let stamp = self.loader.with_asset(path, metadata.len(), |asset, _| {
            Ok(stamp::of(&version, options, self.run.recipe.files(&asset)))
        });
        stamp.ok()
    }
}
