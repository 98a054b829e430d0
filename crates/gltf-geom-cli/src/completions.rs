//! `gltf-geom completions`.

use std::io::{self, Write};

use clap_complete::Shell;

use crate::failure::Outcome;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom completions bash > ~/.local/share/bash-completion/completions/gltf-geom
  gltf-geom completions fish > ~/.config/fish/completions/gltf-geom.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(&self, mut command: clap::Command) -> Outcome {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "gltf-geom", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
