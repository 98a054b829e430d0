//! Finds the largest of a list of indices, so that their range is checked in one pass.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};

/// What a range check needs to know of a list of indices.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Largest {
    /// The largest index.
    pub any: u32,
    /// One more than the largest index that is not the restart value.
    pub end: u32,
}

impl Largest {
    /// Scans `indices`. The `restart` value is all ones, in 8, 16 or 32 bits.
    pub fn of(level: Level, indices: &[u32], restart: Option<u32>) -> Self {
        dispatch!(level, _ => scan(indices, restart.unwrap_or(u32::MAX)))
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            any: self.any.max(other.any),
            end: self.end.max(other.end),
        }
    }
}

/// The [`Largest`] of a list whose pieces are scanned on any thread, in any order.
#[derive(Debug, Default)]
pub(crate) struct IndexScan {
    any: AtomicU32,
    end: AtomicU32,
}

impl IndexScan {
    /// Scans a piece, which is best done while it is still in cache.
    #[inline]
    pub fn add(&self, indices: &[u32], restart: Option<u32>) {
        let Largest { any, end } = Largest::of(super::level_for(indices.len()), indices, restart);
        self.any.fetch_max(any, Relaxed);
        self.end.fetch_max(end, Relaxed);
    }

    pub fn largest(&self) -> Largest {
        Largest {
            any: self.any.load(Relaxed),
            end: self.end.load(Relaxed),
        }
    }
}

#[inline(always)]
fn scan(indices: &[u32], restart: u32) -> Largest {
    let mut largest = Largest::default();
    for &index in indices {
        // The restart value wraps round to 0.
        largest = largest.merge(Largest {
            any: index,
            end: index.wrapping_add(1) & restart,
        });
    }
    largest
}

/// The least and the greatest index, unless there are none.
pub(crate) fn span(level: Level, indices: &[u32]) -> Option<(u32, u32)> {
    #[inline(always)]
    fn scan(indices: &[u32]) -> (u32, u32) {
        let mut span = (u32::MAX, 0);
        for &index in indices {
            span = (span.0.min(index), span.1.max(index));
        }
        span
    }
    (!indices.is_empty()).then(|| dispatch!(level, _ => scan(indices)))
}
