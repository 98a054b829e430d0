//! Why a command stopped, and the message and exit status for each reason.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gltf_geom::{ErrorKind, Printable};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// A file is bad or refused, or lacks what was asked for.
    File(PathBuf, gltf_geom::Error),
    /// Standard output could not be written.
    Output(io::Error),
    /// The arguments do not go together.
    Usage(String),
    /// The command has already said what went wrong.
    Reported,
    /// The command has already said what is wrong with the arguments.
    ReportedUsage,
}

impl Failure {
    /// Prints the message, and returns the exit status.
    pub fn report(self) -> ExitCode {
        let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        let (message, status) = match &self {
            Self::Reported => return ExitCode::FAILURE,
            Self::ReportedUsage => return ExitCode::from(2),
            Self::Output(error) if is_closed_pipe(error) => return ExitCode::SUCCESS,
            Self::Output(error) => (format!("cannot write the output: {error}"), 1),
            Self::Usage(message) => (message.clone(), 2),
            Self::File(file, error) => match error.kind() {
                ErrorKind::Write { source } | ErrorKind::Io { source, .. }
                    if is_closed_pipe(source) =>
                {
                    return ExitCode::SUCCESS;
                }
                ErrorKind::Write { .. } => (error.to_string(), 1),
                ErrorKind::Io { path, .. } if path == file || error.pointer().is_empty() => {
                    (error.to_string(), 1)
                }
                ErrorKind::Usage { .. } => (error.to_string(), 2),
                ErrorKind::NotFound { .. } => (format!("{}: {error}", file.display()), 2),
                _ => (format!("{}: {error}", file.display()), 1),
            },
        };
        let hint = match &self {
            Self::File(_, error) => hint(error),
            _ => String::new(),
        };
        say(format_args!("error: {message}{hint}"));
        ExitCode::from(status)
    }
}

/// What to append to a library error: the flag for the option that its message names.
pub fn hint(error: &gltf_geom::Error) -> String {
    match error.kind() {
        ErrorKind::Budget { .. } => " (--max-bytes)".into(),
        ErrorKind::BatchMemory { .. } => " (--memory)".into(),
        ErrorKind::Texture { .. } => " (--material-factors)".into(),
        ErrorKind::OutsideRoot { .. } => " (--root)".into(),
        ErrorKind::Extension { name } => format!(" (--allow-extension {name})"),
        _ => String::new(),
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn say(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{}", Printable(message));
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}

/// Names the file that a library error is about.
pub trait InFile<T> {
    fn in_file(self, file: &Path) -> Outcome<T>;
}

impl<T> InFile<T> for gltf_geom::Result<T> {
    fn in_file(self, file: &Path) -> Outcome<T> {
        self.map_err(|error| Failure::File(file.to_owned(), error))
    }
}
