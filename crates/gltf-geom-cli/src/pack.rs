//! `gltf-geom pack`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gltf_geom::export;
use gltf_geom::gpu::{Api, UploadPlan};

use crate::failure::{InFile, Outcome};
use crate::input::Reading;
use crate::output;
use crate::planning::{self, Planning};

/// Write one buffer that a graphics API can draw from as it is, and a description of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom pack model.glb --api vulkan -o packed
  gltf-geom pack quantized.glb --api webgpu --keep-integers -o packed")]
pub struct Pack {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The graphics API
    #[arg(long, value_parser = planning::api())]
    api: Api,

    /// The folder for geometry.bin and layout.json, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    #[command(flatten)]
    planning: Planning,
}

impl Pack {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let (file, folder) = (&self.file, &self.output);
        let (geometry, layout) = (folder.join("geometry.bin"), folder.join("layout.json"));
        let asset = reading.open(file)?;
        output::require_not_input(&geometry, file, &asset)?;
        output::require_not_input(&layout, file, &asset)?;

        let plan = asset
            .upload_plan(self.planning.options(self.api))
            .in_file(file)?;
        let bytes = plan.to_vec().in_file(file)?;
        fs::create_dir_all(folder)
            .map_err(|error| output::failed(folder, error))
            .in_file(file)?;
        // Neither file takes its place until both are written, so that they always go together.
        output::save(&geometry, file, bytes.len() as u64, |out| {
            out.write_all(&bytes)
                .map_err(|error| output::failed(&geometry, error))?;
            export::save(&layout, |out| {
                write_layout(&plan, out).map_err(|error| output::failed(&layout, error))
            })
        })
    }
}

fn write_layout(plan: &UploadPlan<'_>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, plan)?;
    writeln!(out)?;
    out.flush()
}
