//! `gltf-geom check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gltf_geom::Printable;
use gltf_geom::check::Report;
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::input::Reading;

/// Say everything that is wrong with models, in the Khronos validator's codes
///
/// It covers the container, buffers, views, accessors and their data (inside Draco and meshopt
/// too), meshes, nodes, scenes, skins, animation samplers, materials, textures, samplers,
/// cameras, lights, and whether each image is there and in the right format.
#[derive(clap::Args)]
#[command(after_help = "\
The pixels of images are not checked.

Examples:
  gltf-geom check model.glb
  gltf-geom check *.glb --json

The exit status is 1 if any file has an error. Set NO_COLOR for plain text in a terminal.")]
pub struct Check {
    /// The .gltf or .glb files
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// How many messages of each code to show
    #[arg(long, value_name = "N", default_value_t = 5, conflicts_with = "json")]
    show: u16,

    /// Print one JSON report for each file, a line each
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Named<'r> {
    file: String,
    #[serde(flatten)]
    report: &'r Report,
}

impl Check {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let (options, mut outcome) = (reading.options(), Ok(()));
        for (number, file) in self.files.iter().enumerate() {
            let report = options.check(file);
            if !report.is_valid() {
                outcome = Err(Failure::Reported);
            }
            // If nobody is reading, the exit status still has to cover every file.
            match self.print(number, file, &report) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
                printed => printed?,
            }
        }
        outcome
    }

    fn print(&self, number: usize, file: &Path, report: &Report) -> io::Result<()> {
        let file = file.display().to_string();
        if self.json {
            let line = serde_json::to_string(&Named { file, report })?;
            return writeln!(io::stdout(), "{line}");
        }
        let (gap, show) = (if number == 0 { "" } else { "\n" }, self.show.into());
        // This stream drops the colours unless it leads to a terminal that wants them.
        writeln!(
            anstream::stdout(),
            "{gap}{}\n{report:#.show$}",
            Printable(file)
        )
    }
}
