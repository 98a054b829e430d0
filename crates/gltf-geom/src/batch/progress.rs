//! What a run tells its caller.

use std::path::Path;

use super::entry::Entry;
use crate::error::Error;

/// What [`Batch::run`](super::Batch::run) tells its caller as it goes, from any of its threads.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The inputs have been searched, and this many models are to be converted.
    Started(usize),
    /// This model is about to be opened. If the process dies now, the next run will know of it.
    Converting(&'a Path),
    /// A model has been converted, or has failed, and its line is in the manifest.
    Finished(&'a Entry),
    /// This model has failed, for the reason that its line gives as text.
    Failed(&'a Path, &'a Error),
}

/// How a run went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The models that this run converted.
    pub converted: usize,
    /// The models that an earlier run had converted, and that have not changed.
    pub up_to_date: usize,
    /// The models that failed. They are tried again on every run.
    pub failed: usize,
    /// The converted models whose outputs leave something out.
    pub incomplete: usize,
    /// The converted models that have warnings.
    pub with_warnings: usize,
    /// The outputs that got a numbered name, because a file that no run wrote has the usual one.
    pub renamed: usize,
    /// The symbolic links that were passed over, because they lead to one of the other models.
    pub duplicates: usize,
    /// The bytes that this run wrote.
    pub bytes: u64,
}

impl Totals {
    pub(super) fn count(&mut self, entry: &Entry) {
        let Some(converted) = &entry.converted else {
            return self.failed += 1;
        };
        self.converted += 1;
        self.incomplete += usize::from(!converted.left_out.is_empty());
        self.with_warnings += usize::from(!converted.warnings.is_empty());
        self.bytes += converted.size;
    }
}
