//! `gltf-geom batch`.

mod list;
mod memory;
mod supervisor;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use gltf_geom::batch::{Progress, Totals};
use gltf_geom::convert::Convert;
use gltf_geom::export::{Export, FileFormat};

use crate::convert::Storing;
use crate::failure::{Failure, InFile, Outcome, hint, say};
use crate::input::{Reading, size};
use crate::output;
use crate::table::{bytes, grouped};
use crate::world::{Posing, Shaping};
use supervisor::Worker;

/// Convert many models in parallel, resumably, with a manifest of what came of each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom batch models -o meshes
  gltf-geom batch models -o clouds --format ply --samples 8192 --fit --material-colors
  gltf-geom batch models -o small --convert --quantize --compress meshopt
  find . -name '*.glb' | gltf-geom batch --list - -o meshes --format obj

models/chairs/a.glb becomes meshes/chairs/a.glb.npz, and gets a line in meshes/manifest.jsonl.
A bad model gets its error there, the run goes on, and the exit status is 1.
Run the same command again to resume: only what is new, changed or failed is done.")]
pub struct Batch {
    /// Models, or folders to search for .glb, .gltf and .vrm files
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// A text file of further inputs, one on each line; - for standard input
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,

    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// obj, ply, stl, npz or glb
    #[arg(long, default_value = "npz")]
    format: FileFormat,

    /// Write each model whole, as the `convert` command does, in place of a flattened mesh
    #[arg(long, conflicts_with = "format")]
    convert: bool,

    /// The memory for all the models in progress, such as 8G [default: half of the machine's or job's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,

    #[command(flatten)]
    posing: Posing,

    #[command(flatten)]
    shaping: Shaping,

    #[command(flatten)]
    storing: Storing,
}

impl Batch {
    pub fn run(&self, reading: &Reading) -> Outcome {
        if let Some(worker) = Worker::current() {
            return self.work(&worker, reading);
        }
        output::require_folder(&self.output)?;
        self.require_one_kind()?;
        let read = |path: &PathBuf| {
            list::read(path).map_err(|error| Failure::Usage(format!("{}: {error}", path.display())))
        };
        let list = self.list.as_ref().map(read).transpose()?;
        supervisor::supervise(&list.unwrap_or_default())
    }

    /// Refuses options that the chosen kind of output would ignore.
    fn require_one_kind(&self) -> Outcome {
        let export = self.shaping.export(self.format, self.posing.pose());
        let is_default =
            serde_json::to_value(export)? == serde_json::to_value(Export::new(self.format))?;
        let message = match self.convert {
            true if !is_default => {
                "options that pose, flatten or sample cannot be used with --convert"
            }
            false if self.storing.options() != Convert::new() => {
                "--dequantize, --quantize and --compress need --convert"
            }
            _ => return Ok(()),
        };
        Err(Failure::Usage(message.into()))
    }

    fn work(&self, worker: &Worker, reading: &Reading) -> Outcome {
        let mut inputs = self.inputs.clone();
        inputs.extend(list::paths(&worker.connect()?));
        let mut batch = gltf_geom::batch::Batch::new(&self.output, self.format)
            .options(reading.options())
            .export(self.shaping.export(self.format, self.posing.pose()))
            .convert(self.convert.then(|| self.storing.options()))
            .after_crash(worker.is_after_crash());
        if let Some(memory) = self.memory.or_else(memory::default_total) {
            batch = batch.memory(memory);
        }

        let bar = output::bar(0, "{bar:40} {human_pos}/{human_len} models, {eta} left");
        let totals = batch.run(&inputs, |progress| match progress {
            Progress::Started(models) => bar.set_length(models as u64),
            Progress::Converting(_) => worker.note_begun(),
            Progress::Finished(_) => bar.inc(1),
            Progress::Failed(input, error) => bar.suspend(|| {
                let (place, reason) = (format!("{}: ", input.display()), error.to_string());
                let reason = reason.strip_prefix(&place).unwrap_or(&reason);
                say(format_args!("failed: {place}{reason}{}", hint(error)));
            }),
            _ => {}
        });
        bar.finish_and_clear();
        self.summarize(totals.in_file(&self.output)?, worker.elapsed())
    }

    fn summarize(&self, totals: Totals, elapsed: Duration) -> Outcome {
        let counts = [totals.converted, totals.up_to_date, totals.failed];
        if counts == [0; 3] {
            say("error: there are no .glb, .gltf or .vrm files among the inputs");
            return Err(Failure::Reported);
        }
        let remarks = [
            (
                "warning: outputs that lack part of their model (see `left_out` in the manifest)",
                totals.incomplete,
            ),
            (
                "warning: models with parts that could not be used (see `warnings` in the manifest)",
                totals.with_warnings,
            ),
            (
                "warning: outputs with a numbered name, since a file that batch did not write has the usual one",
                totals.renamed,
            ),
            (
                "note: links passed over, since they lead to one of the other models",
                totals.duplicates,
            ),
        ];
        for (remark, count) in remarks.into_iter().filter(|&(_, count)| count > 0) {
            say(format_args!("{remark}: {}", grouped(count as u64)));
        }

        let [converted, up_to_date, failed] = counts.map(|count| grouped(count as u64));
        let summary = format!(
            "{converted} converted ({} in {:.1} s), {up_to_date} up to date, {failed} failed; see {}",
            bytes(totals.bytes),
            elapsed.as_secs_f64(),
            self.output.join("manifest.jsonl").display()
        );
        let printed = writeln!(io::stdout(), "{}", gltf_geom::Printable(summary));
        match totals.failed {
            0 => Ok(printed?),
            _ => Err(Failure::Reported),
        }
    }
}
