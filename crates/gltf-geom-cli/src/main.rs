//! The `gltf-geom` command. Each subcommand has a file, and none has any geometry logic.

mod batch;
mod check;
mod dump;
mod explain;
mod export;
mod failure;
mod info;
mod input;
mod output;
mod pack;
mod planning;
mod table;
mod view;
mod world;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Exact geometry out of any glTF or GLB file.
#[derive(Parser)]
#[command(name = "gltf-geom", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    reading: input::Reading,
}

const AFTER_HELP: &str = "\
Examples:
  gltf-geom info model.glb
  gltf-geom dump model.glb --attribute POSITION --range 0..10
  gltf-geom explain model.glb --attribute NORMAL --element 5
  gltf-geom export model.glb -o model.obj
  gltf-geom pack model.glb --api vulkan -o packed
  gltf-geom view model.glb -o model.html
  gltf-geom check model.glb

Exit status: 0 on success, 1 for a bad or refused file, 2 for bad usage.";

#[derive(Subcommand)]
enum Command {
    Info(info::Info),
    Dump(dump::Dump),
    Explain(explain::Explain),
    Export(export::Export),
    Batch(batch::Batch),
    Pack(pack::Pack),
    View(view::View),
    Check(check::Check),
}

fn main() -> ExitCode {
    let Arguments { command, reading } = Arguments::parse();
    let outcome = match command {
        Command::Info(command) => command.run(&reading),
        Command::Dump(command) => command.run(&reading),
        Command::Explain(command) => command.run(&reading),
        Command::Export(command) => command.run(&reading),
        Command::Batch(command) => command.run(&reading),
        Command::Pack(command) => command.run(&reading),
        Command::View(command) => command.run(&reading),
        Command::Check(command) => command.run(&reading),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
