//! Finds the largest of a list of indices, so that their range is checked in one pass.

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
