//! Runs the built program.

use std::path::Path;
use std::process::Command;

pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/torus.glb");

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gltf-geom"));
    command.current_dir(folder).args(arguments);
    command
}

pub fn run(folder: &Path, arguments: &[&str]) -> Run {
    let output = command(folder, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

impl Run {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.output()).unwrap()
    }

    /// Asserts this exit status, these words in the message, and nothing on standard output.
    #[track_caller]
    pub fn fails(self, status: i32, words: &str) {
        assert_eq!(
            (self.status, &*self.stdout),
            (Some(status), ""),
            "{}",
            self.stderr
        );
        assert!(
            self.stderr.contains(words),
            "{words:?} is not in: {}",
            self.stderr
        );
    }
}
