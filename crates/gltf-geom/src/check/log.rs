//! Collects messages, keeps their number in bounds, and gives the reader's errors a code.

use std::fmt::Display;

use super::Code::{self, *};
use super::{Issues, Message, Report, Severity};
use crate::error::{Error, ErrorKind};

/// Adds a message to a log. Nothing is formatted unless the message is kept.
macro_rules! say {
    ($log:expr, $code:ident, $at:expr, $($message:tt)+) => {
        $log.add($crate::check::Code::$code, &$at, &format_args!($($message)+))
    };
}
pub(super) use say;

pub(super) struct Log {
    messages: Vec<Message>,
    /// How many messages each code has had, kept or not.
    totals: Vec<u64>,
    /// A refusal by the reader that a rule has very likely reported in better words.
    refusal: Option<Error>,
    pub not_checked: Vec<String>,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            messages: Vec::new(),
            totals: vec![0; Code::ALL.len()],
            refusal: None,
            not_checked: Vec::new(),
        }
    }
}

impl Log {
    pub fn add(&mut self, code: Code, pointer: &dyn Display, message: &dyn Display) {
        self.push(code, pointer, None, message);
    }

    /// Adds a message about a position in the file.
    pub fn add_at_byte(&mut self, code: Code, offset: u64, message: impl Display) {
        self.push(code, &"", Some(offset), &message);
    }

    /// Adds one of the reader's errors, in its own words.
    pub fn add_error(&mut self, code: Code, error: &Error) {
        self.add(code, &error.pointer(), error.kind());
    }

    /// Reports a reference to an item that the array `name` lacks.
    pub fn unresolved(&mut self, pointer: &dyn Display, index: u64, name: &str, length: usize) {
        say!(
            self,
            UNRESOLVED_REFERENCE,
            pointer,
            "refers to item {index} of `{name}`, which has {length}"
        );
    }

    /// Reports the items of the array at `pointer` that nothing has referred to.
    pub fn unused(&mut self, pointer: &dyn Display, is_used: &[bool]) {
        for index in (0..is_used.len()).filter(|&index| !is_used[index]) {
            say!(
                self,
                UNUSED_OBJECT,
                format_args!("{pointer}/{index}"),
                "is not used, unless by an extension that is not checked"
            );
        }
    }

    /// Makes sure that the report has an error, since the reader has refused something.
    pub fn refusal(&mut self, error: Error) {
        let code = match error.kind() {
            ErrorKind::Io { .. } | ErrorKind::Read { .. } | ErrorKind::Changed { .. } => IO_ERROR,
            ErrorKind::Extension { .. }
            | ErrorKind::Unsupported { .. }
            | ErrorKind::FeatureOff { .. } => GEOMETRY_EXTENSION_UNSUPPORTED,
            ErrorKind::Budget { .. } | ErrorKind::Limit { .. } | ErrorKind::OutOfMemory { .. } => {
                LIMIT_EXCEEDED
            }
            ErrorKind::Version { what: "glTF", .. } if !self.has(GLB_INVALID_VERSION) => {
                return self.add(UNKNOWN_ASSET_MAJOR_VERSION, &"/asset/version", error.kind());
            }
            _ => {
                self.refusal.get_or_insert(error);
                return;
            }
        };
        self.add_error(code, &error);
    }

    /// Adds the messages of a stage that ran beside this log's own.
    pub fn append(&mut self, mut other: Self) {
        for message in other.messages {
            other.totals[message.code as usize] -= 1;
            if self.count(message.code) {
                self.messages.push(message);
            }
        }
        for (total, omitted) in self.totals.iter_mut().zip(other.totals) {
            *total += omitted;
        }
        self.not_checked.extend(other.not_checked);
        self.refusal = self.refusal.take().or(other.refusal);
    }

    pub fn into_report(mut self) -> Report {
        if let Some(error) = self.refusal.take()
            && self.total(Severity::Error) == 0
        {
            self.add_error(UNREADABLE, &error);
        }
        let omitted = Code::ALL.iter().zip(&self.totals);
        let omitted: std::collections::BTreeMap<_, _> = omitted
            .filter(|&(&code, &total)| total > most_kept(code))
            .map(|(&code, &total)| (code, total - most_kept(code)))
            .collect();
        let issues = Issues {
            num_errors: self.total(Severity::Error),
            num_warnings: self.total(Severity::Warning),
            num_infos: self.total(Severity::Info),
            num_hints: self.total(Severity::Hint),
            messages: self.messages,
            truncated: !omitted.is_empty(),
            omitted,
        };
        Report {
            issues,
            not_checked: self.not_checked,
        }
    }

    #[cold]
    fn push(&mut self, code: Code, at: &dyn Display, offset: Option<u64>, message: &dyn Display) {
        if self.count(code) {
            self.messages.push(Message {
                code,
                severity: code.severity(),
                pointer: at.to_string(),
                offset,
                message: message.to_string(),
            });
        }
    }

    /// Counts a message, and says whether to keep it.
    fn count(&mut self, code: Code) -> bool {
        self.totals[code as usize] += 1;
        self.totals[code as usize] <= most_kept(code)
    }

    fn has(&self, code: Code) -> bool {
        self.totals[code as usize] > 0
    }

    fn total(&self, severity: Severity) -> u64 {
        let codes = Code::ALL.iter().filter(|code| code.severity() == severity);
        codes.map(|&code| self.totals[code as usize]).sum()
    }
}

fn most_kept(code: Code) -> u64 {
    match code.severity() {
        Severity::Error => 1000,
        _ => 100,
    }
}
