//! The limit on the memory that parsed JSON takes. Three bytes of text can make a whole node.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};

/// A budget that is meant for a few values should not keep an ordinary file from opening.
const LEAST: u64 = 4 << 20;

/// The memory that a reader takes before it tells the allowance.
const CHARGE_STEP: usize = 64 << 10;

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

    pub(super) fn account(&self) -> Account<'_> {
        Account {
            allowance: Some(self),
            charged: 0,
            pending: 0,
        }
    }

    /// Takes back all that has been charged since the total was `spent`.
    pub(super) fn roll_back(&self, spent: u64) {
        self.spent.store(spent, Relaxed);
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }
}

/// What one reader has taken. Unless that is kept, it is given back.
#[derive(Default)]
pub(super) struct Account<'a> {
    allowance: Option<&'a Allowance>,
    charged: u64,
    /// What the allowance, which threads share, has not been told yet.
    pending: usize,
}

impl Account<'_> {
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.pending += bytes;
        match self.pending < CHARGE_STEP {
            true => Ok(()),
            false => self.settle(),
        }
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        let left = |allowance: &Allowance| allowance.limit.saturating_sub(allowance.spent());
        self.allowance
            .is_some_and(|allowance| bytes as u64 <= left(allowance))
    }

    pub fn keep(&mut self) -> Result<()> {
        self.settle()?;
        self.charged = 0;
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        let bytes = std::mem::take(&mut self.pending) as u64;
        let Some(Allowance { limit, spent }) = self.allowance else {
            return Ok(());
        };
        self.charged += bytes;
        if spent.fetch_add(bytes, Relaxed) + bytes <= *limit {
            return Ok(());
        }
        // How far over the limit the total got depends on the threads, and the message should not.
        let (needed, limit) = (limit + 1, *limit);
        Err(ErrorKind::Budget { needed, limit }.into())
    }
}

impl Drop for Account<'_> {
    fn drop(&mut self) {
        if let Some(allowance) = self.allowance.filter(|_| self.charged > 0) {
            allowance.spent.fetch_sub(self.charged, Relaxed);
        }
    }
}
