//! The reading policy for what is optional: an error if it was asked for, and otherwise a warning.

use std::fmt;

use crate::error::{Printable, Result};
use crate::scene::faults::is_malformed;

/// One fault can be repeated in every primitive, so only this many are listed.
const MOST: usize = 32;

/// What was treated as absent, and why.
#[derive(Debug, Clone, Default)]
pub(super) struct Warnings(Vec<String>);

impl Warnings {
    /// Passes a result on, unless it is a fault in the file and `what` is not required.
    pub fn tolerate<T>(
        &mut self,
        result: Result<T>,
        is_required: bool,
        what: fmt::Arguments<'_>,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if !is_required && is_malformed(&error) => {
                self.add(format_args!("ignored {}: {error}", Printable(what)));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    #[cold]
    pub fn add(&mut self, warning: fmt::Arguments<'_>) {
        if self.0.len() > MOST {
            return;
        }
        match warning.to_string() {
            known if self.0.contains(&known) => {}
            _ if self.0.len() == MOST => self.0.push("ignored more, not listed here".to_owned()),
            new => self.0.push(new),
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0
    }
}
