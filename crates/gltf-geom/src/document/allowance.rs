//! The limit on the memory that parsed JSON takes. Three bytes of text can make a whole node.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};

/// A budget that is meant for a few values should not keep an ordinary file from opening.
const LEAST: u64 = 4 << 20;

/// What all the parsed arrays of one document may take together.
#[derive(Debug, Default)]
pub(crate) struct Allowance {
    limit: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn new(budget: u64) -> Self {
        Self {
            limit: budget.max(LEAST),
            spent: AtomicU64::new(0),
        }
    }

    pub(super) fn spend(&self, bytes: u64) -> Result<()> {
        if self.spent.fetch_add(bytes, Relaxed) + bytes <= self.limit {
            return Ok(());
        }
        // How far over the limit the total got depends on the threads, and the message should not.
        let (needed, limit) = (self.limit + 1, self.limit);
        Err(ErrorKind::Budget { needed, limit }.into())
    }

    pub(super) fn refund(&self, bytes: u64) {
        self.spent.fetch_sub(bytes, Relaxed);
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }

    pub(super) fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent())
    }
}
