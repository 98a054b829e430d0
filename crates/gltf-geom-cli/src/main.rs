//! The `gltf-geom` command. Each subcommand has a file, and none has any geometry logic.

mod batch;
mod check;
mod completions;
mod convert;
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

use clap::{CommandFactory, Parser, Subcommand};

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
  gltf-geom convert model.glb -o small.glb --quantize --compress meshopt
  gltf-geom batch models -o meshes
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
    Convert(convert::Convert),
    Batch(batch::Batch),
    Pack(pack::Pack),
    View(view::View),
    Check(check::Check),
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    let Arguments { command, reading } = Arguments::parse();
    let outcome = match command {
        Command::Info(command) => command.run(&reading),
        Command::Dump(command) => command.run(&reading),
        Command::Explain(command) => command.run(&reading),
        Command::Export(command) => command.run(&reading),
        Command::Convert(command) => command.run(&reading),
        Command::Batch(command) => command.run(&reading),
        Command::Pack(command) => command.run(&reading),
        Command::View(command) => command.run(&reading),
        Command::Check(command) => command.run(&reading),
        Command::Completions(command) => command.run(Arguments::command()),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_and_they_parse() {
        let program = Arguments::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().unwrap().to_string();
            let examples: Vec<_> = help
                .lines()
                .filter_map(|line| line.split_once(" gltf-geom "))
                .collect();
            assert!(!examples.is_empty(), "{}", command.get_name());
            for (_, example) in examples {
                let words = example
                    .split(' ')
                    .take_while(|word| ![">", "|"].contains(word));
                let parsed = Arguments::try_parse_from(["gltf-geom"].into_iter().chain(words));
                assert!(parsed.is_ok(), "{example}");
            }
        }
    }
}
