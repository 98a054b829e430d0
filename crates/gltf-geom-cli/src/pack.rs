//! `gltf-geom pack`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gltf_geom::Error;
use gltf_geom::gpu::{Api, UploadPlan};

use crate::failure::{InFile, Outcome};
use crate::input::Reading;
use crate::output::{self, Output};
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
        output::require_folder(folder)?;
        let asset = reading.open(file)?;
        let plan = asset
            .upload_plan(self.planning.options(self.api))
            .in_file(file)?;
        let bytes = plan.to_vec().in_file(file)?;

        fs::create_dir_all(folder)
            .map_err(|error| output::failed(folder, error))
            .in_file(file)?;
        let geometry = Output::create(&folder.join("geometry.bin"), file, &asset)?;
        let layout = Output::create(&folder.join("layout.json"), file, &asset)?;
        // Neither file takes its place until both are written, so that they always go together.
        geometry.write(bytes.len() as u64, |out| {
            out.write_all(&bytes).map_err(Error::write)
        })?;
        layout.write(0, |out| write_layout(&plan, out).map_err(Error::write))?;
        geometry.commit()?;
        layout.commit()
    }
}

fn write_layout(plan: &UploadPlan<'_>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, plan)?;
    writeln!(out)?;
    out.flush()
}
