//! `gltf-geom export`.

use std::path::PathBuf;

use gltf_geom::export::FileFormat;

use crate::failure::{InFile, Outcome, say};
use crate::input::Reading;
use crate::output;
use crate::world::{Posing, Shaping};

/// Write the geometry as a viewer draws it to OBJ, PLY, STL, NPZ or a plain GLB
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom export model.glb -o model.obj
  gltf-geom export model.glb -o print.stl --z-up
  gltf-geom export fox.glb -o frame.npz --animation Run --time 0.4
  gltf-geom export tile.glb -o tile.ply --recenter --attributes normals,colors")]
pub struct Export {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The file to write; its extension names the format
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
        let format = self
            .format
            .map_or_else(|| FileFormat::of(&self.output), Ok)
            .in_file(file)?;
        let asset = reading.open(file)?;
        output::require_not_input(&self.output, file, &asset)?;

        let mesh = asset
            .flatten(&self.posing.pose(), &self.shaping.flatten(format))
            .in_file(file)?;
        let losses = format.losses(mesh.view());
        drop(asset);
        output::save(
            &self.output,
            file,
            format.estimated_size(mesh.view()),
            |out| format.write(mesh.view(), out),
        )?;

        if mesh.positions.is_empty() {
            say("warning: the scene draws nothing, so the output is empty");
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
}
