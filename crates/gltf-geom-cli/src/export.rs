//! `gltf-geom export`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use gltf_geom::export::FileFormat;

use crate::failure::{Failure, InFile, Outcome, say};
use crate::input::Reading;
use crate::output::{self, Output};
use crate::world::{Posing, Shaping};

/// Write the geometry as a viewer draws it to OBJ, PLY, STL, NPZ or a plain GLB
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom export model.glb -o model.obj
  gltf-geom export model.glb -o print.stl --z-up
  gltf-geom export model.glb -o - --format obj | gzip > model.obj.gz
  gltf-geom export fox.glb -o frame.npz --animation Run --time 0.4
  gltf-geom export tile.glb -o tile.ply --recenter --attributes normals,colors
  gltf-geom export scan.glb -o cloud.ply --samples 10000 --material-colors --fit-sphere
  gltf-geom export part.glb -o solid.obj --attributes none --weld --clean
  gltf-geom export fox.glb -o rig.npz --bind-pose --clips 30")]
pub struct Export {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The file to write, whose extension names the format; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The format, for an output whose name does not say: obj, ply, stl, npz or glb
    #[arg(long)]
    format: Option<FileFormat>,

    #[command(flatten)]
    posing: Posing,

    #[command(flatten)]
    shaping: Shaping,
}

impl Export {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let file = &self.file;
        let format = self.format()?;
        let asset = reading.open(file)?;
        let output = match format {
            FileFormat::Glb => Output::create(&self.output, file, &asset)?,
            _ => Output::create_unless_model(&self.output, file, &asset)?,
        };

        let export = self.shaping.export(format, self.posing.pose());
        let prepared = export.prepare(asset).in_file(file)?;
        output.save(prepared.estimated_size(), |out| prepared.write(out))?;

        let (mesh, omissions, losses) = (&prepared.mesh, &prepared.omissions, prepared.losses());
        for warning in &mesh.warnings {
            say(format_args!("warning: {warning}"));
        }
        if mesh.positions.is_empty() {
            say("warning: the scene draws nothing, so the output is empty");
        }
        if !omissions.is_empty() {
            say(format_args!(
                "warning: an export is one static mesh, so it leaves out the model's {}",
                omissions.join(", ")
            ));
        }
        if !losses.is_empty() {
            say(format_args!(
                "warning: left out what {} cannot hold: {}",
                format.extension().to_uppercase(),
                losses.join(", ")
            ));
        }
        if mesh.origin != [0.0; 3] || mesh.unit != 1.0 {
            say(format_args!(
                "note: world = {:?} + position * {}",
                mesh.origin, mesh.unit
            ));
        }
        Ok(())
    }

    fn format(&self) -> Outcome<FileFormat> {
        let is_stdout = output::is_stdout(&self.output);
        let format = match self.format {
            Some(format) => format,
            None if self.output.extension().is_none() => {
                return Err(Failure::Usage(
                    "the output has no extension to name its format; give --format, with obj, ply, stl, npz or glb".into(),
                ));
            }
            None => FileFormat::of(&self.output).in_file(&self.file)?,
        };
        if is_stdout && format != FileFormat::Obj && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "refusing to write binary data to a terminal; redirect standard output".into(),
            ));
        }
        Ok(format)
    }
}
