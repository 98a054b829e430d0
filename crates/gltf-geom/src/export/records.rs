//! Writes a long list of binary records, encoding some while others are being written.

use std::io::Write;
use std::ops::Range;

use crate::error::Result;
use crate::memory::{PIECE, Threads};

/// Writes `count` records of `size` bytes. `encode` fills in those of a range.
pub(super) fn write(
    threads: Threads,
    out: &mut (dyn Write + Send),
    count: usize,
    size: usize,
    encode: impl Fn(Range<usize>, &mut [u8]) + Sync,
) -> Result<()> {
    let batch = 4 * PIECE / size;
    let batches = (0..count)
        .step_by(batch)
        .map(|first| first..count.min(first + batch));
    threads.write_in_order(count * size, out, batches, |records, bytes| {
        bytes.resize(records.len() * size, 0);
        encode(records, bytes);
    })
}
