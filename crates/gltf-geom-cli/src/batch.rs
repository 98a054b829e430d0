//! `gltf-geom batch`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use gltf_geom::batch::{Progress, Totals};
use gltf_geom::export::FileFormat;

use crate::failure::{Failure, InFile, Outcome, say};
use crate::input::{Reading, size};
use crate::output;
use crate::table::{bytes, grouped};
use crate::world::{Posing, Shaping};

/// Convert many models in parallel, resumably, with a manifest of what came of each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom batch models -o meshes
  gltf-geom batch models -o clouds --format ply --samples 8192 --fit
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

    /// Write this many points from each model's surface, with normals, in place of its mesh
    #[arg(long, value_name = "N")]
    samples: Option<u32>,

    /// The seed for those points [default: 0]
    #[arg(long, value_name = "N", requires = "samples")]
    seed: Option<u64>,

    /// The memory for all the models in progress, such as 8G [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,

    #[command(flatten)]
    posing: Posing,

    #[command(flatten)]
    shaping: Shaping,
}

impl Batch {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let mut inputs = self.inputs.clone();
        if let Some(list) = &self.list {
            inputs.extend(
                read_list(list)
                    .map_err(|error| Failure::Usage(format!("{}: {error}", list.display())))?,
            );
        }
        let mut batch = gltf_geom::batch::Batch::new(&self.output, self.format)
            .options(reading.options())
            .flatten(self.posing.pose(), self.shaping.flatten(self.format));
        if let Some(memory) = self.memory.or_else(half_of_memory) {
            batch = batch.memory(memory);
        }
        if let Some(count) = self.samples {
            batch = batch.samples(count as usize, self.seed.unwrap_or(0));
        }

        let (started, bar) = (
            Instant::now(),
            output::bar(0, "{bar:40} {human_pos}/{human_len} models, {eta} left"),
        );
        let totals = batch.run(&inputs, |progress| match progress {
            Progress::Started(models) => bar.set_length(models as u64),
            Progress::Finished(entry) => {
                bar.inc(1);
                if let Some(error) = &entry.error {
                    bar.suspend(|| {
                        say(format_args!(
                            "failed: {}: {}",
                            entry.input,
                            error.trim_start_matches(&format!("{}: ", entry.input))
                        ))
                    });
                }
            }
            _ => {}
        });
        bar.finish_and_clear();
        self.summarize(totals.in_file(&self.output)?, started)
    }

    fn summarize(&self, totals: Totals, started: Instant) -> Outcome {
        let Totals {
            converted,
            up_to_date,
            failed,
            incomplete,
            ..
        } = totals;
        let manifest = self.output.join("manifest.jsonl");
        if converted + up_to_date + failed == 0 {
            say("error: there are no .glb, .gltf or .vrm files among the inputs");
            return Err(Failure::Reported);
        }
        if incomplete > 0 {
            say(format_args!(
                "warning: the format could not hold all of {incomplete} of the models; see `left_out` in the manifest"
            ));
        }
        let [converted, up_to_date, failures] =
            [converted, up_to_date, failed].map(|count| grouped(count as u64));
        let summary = format!(
            "{converted} converted ({} in {:.1} s), {up_to_date} up to date, {failures} failed; see {}",
            bytes(totals.bytes),
            started.elapsed().as_secs_f64(),
            manifest.display()
        );
        let printed = writeln!(io::stdout(), "{}", gltf_geom::Printable(summary));
        if failed > 0 {
            Err(Failure::Reported)
        } else {
            Ok(printed?)
        }
    }
}

fn read_list(list: &Path) -> io::Result<Vec<PathBuf>> {
    let mut text = Vec::new();
    if list == Path::new("-") {
        io::stdin().read_to_end(&mut text)?;
    } else {
        text = std::fs::read(list)?;
    }
    if text.contains(&0) {
        return Err(io::Error::other(
            "expected a path on each line, but it has NUL bytes, as UTF-16 does",
        ));
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    Ok(text
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
        .map(|line| path(line.strip_suffix(b"\r").unwrap_or(line)))
        .collect())
}

/// On Unix, a file's name need not be UTF-8.
fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(bytes);
    #[cfg(not(unix))]
    let name = String::from_utf8_lossy(bytes).into_owned();
    name.into()
}

/// Half of the machine's memory, or of its container's.
fn half_of_memory() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = Some(system.total_memory()).filter(|&total| total > 0)?;
    Some(
        system
            .cgroup_limits()
            .map_or(total, |limits| limits.total_memory.min(total))
            / 2,
    )
}
