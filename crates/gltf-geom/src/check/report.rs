//! The result of a check, as data and as text for people.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Code, Severity};
use crate::error::Printable;

/// How many messages of one code people are shown, unless they ask for another number.
const SHOWN: usize = 5;

/// What a check found. It serializes in the shape of the Khronos validator's report.
///
/// It displays grouped by code, the gravest first. `{:#}` adds a terminal's colours, and a
/// precision, as in `{:.20}`, sets how many messages of each code are shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The messages and their totals.
    pub issues: Issues,
    /// What the file has that a check does not look at, such as `the pixels of 3 images`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
}

/// The messages of a [`Report`]. The totals include those that were omitted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Issues {
    /// The number of errors.
    pub num_errors: u64,
    /// The number of warnings.
    pub num_warnings: u64,
    /// The number of infos.
    pub num_infos: u64,
    /// The number of hints.
    pub num_hints: u64,
    /// The first 1,000 messages of each error code and 100 of each other, in the order found.
    pub messages: Vec<Message>,
    /// Whether any message was omitted.
    pub truncated: bool,
    /// How many messages of each code were omitted.
    pub omitted: BTreeMap<Code, u64>,
}

/// One fault. However many values of an accessor share it, it is one message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// The kind of fault.
    pub code: Code,
    /// The code's severity.
    pub severity: Severity,
    /// The JSON pointer of what is at fault; empty for the file as a whole.
    pub pointer: String,
    /// The position in the file, for a fault in the GLB container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The numbers, and the usual cause. It may quote the file; displaying the message escapes that.
    pub message: String,
}

impl Report {
    /// Whether there are no errors.
    pub fn is_valid(&self) -> bool {
        self.issues.num_errors == 0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut messages: Vec<_> = self.issues.messages.iter().collect();
        messages.sort_by_key(|message| (message.severity, message.code));
        for group in messages.chunk_by(|a, b| a.code == b.code) {
            let Message { code, severity, .. } = group[0];
            paint(f, colour(*severity), format_args!("{severity} {code}"))?;
            writeln!(f)?;
            let shown = group.len().min(f.precision().unwrap_or(SHOWN));
            for message in &group[..shown] {
                writeln!(f, "  {message}")?;
            }
            let omitted = self.issues.omitted.get(code).unwrap_or(&0);
            match (group.len() - shown) as u64 + omitted {
                0 => {}
                more => writeln!(f, "  and {more} more")?,
            }
        }
        for subject in &self.not_checked {
            writeln!(f, "not checked: {subject}")?;
        }
        self.issues.totals(f)
    }
}

impl Issues {
    fn totals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = [
            (self.num_errors, Severity::Error),
            (self.num_warnings, Severity::Warning),
            (self.num_infos, Severity::Info),
            (self.num_hints, Severity::Hint),
        ];
        match self.num_errors {
            0 => paint(f, GREEN, format_args!("no errors"))?,
            _ => paint(f, colour(Severity::Error), format_args!("invalid"))?,
        }
        for (total, severity) in totals.into_iter().filter(|(total, _)| *total > 0) {
            let separator = if severity == Severity::Error {
                ':'
            } else {
                ','
            };
            let plural = if total == 1 { "" } else { "s" };
            write!(f, "{separator} {total} {severity}{plural}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.offset, &*self.pointer) {
            (Some(offset), _) => write!(f, "byte {offset}: ")?,
            (None, "") => {}
            (None, pointer) => write!(f, "{}: ", Printable(format_args!("{pointer:.300}")))?,
        }
        Printable(&self.message).fmt(f)
    }
}

/// A terminal's number for a colour.
const GREEN: u8 = 32;

fn colour(severity: Severity) -> u8 {
    match severity {
        Severity::Error => 31,
        Severity::Warning => 33,
        Severity::Info | Severity::Hint => 36,
    }
}

fn paint(f: &mut fmt::Formatter<'_>, colour: u8, text: fmt::Arguments<'_>) -> fmt::Result {
    match f.alternate() {
        true => write!(f, "\x1b[1;{colour}m{text}\x1b[0m"),
        false => f.write_fmt(text),
    }
}
