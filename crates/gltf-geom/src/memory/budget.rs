//! The limit on what one call may produce.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};

const ALLOWANCE: u64 = 2 << 30;
const PER_INPUT_BYTE: u64 = 64;

/// The bytes that one call has planned so far, against its limit.
#[derive(Debug, Clone)]
pub(crate) struct Budget<'a> {
    max_bytes: Option<u64>,
    /// It grows as the caller supplies buffers.
    input_bytes: &'a AtomicU64,
    spent: u64,
    paid: BTreeSet<u64>,
}

impl<'a> Budget<'a> {
    /// The caller's limit, or else the default for that much input.
    pub fn new(max_bytes: Option<u64>, input_bytes: &'a AtomicU64) -> Self {
        Self {
            max_bytes,
            input_bytes,
            spent: 0,
            paid: BTreeSet::new(),
        }
    }

    /// Plans `count` items of `size` bytes. Call it before allocating them.
    #[inline]
    pub fn spend(&mut self, count: u64, size: usize) -> Result<()> {
        super::interrupt::tick();
        self.spent = self.spent.saturating_add(count.saturating_mul(size as u64));
        match self.limit() {
            limit if self.spent > limit => Err(ErrorKind::Budget {
                needed: self.spent,
                limit,
            }
            .into()),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn limit(&self) -> u64 {
        let earned = self
            .input_bytes
            .load(Relaxed)
            .saturating_mul(PER_INPUT_BYTE);
        // No allocation can be larger, so sizes within the budget never overflow a `usize`.
        self.max_bytes
            .unwrap_or(ALLOWANCE.saturating_add(earned))
            .min(isize::MAX as u64)
    }

    /// Whether this is the call's first use of something that it pays for only once.
    pub fn is_first(&mut self, key: u64) -> bool {
        self.paid.insert(key)
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn left(&self) -> u64 {
        self.limit().saturating_sub(self.spent)
    }
}
