//! Holds the bytes that were last fetched, so that neighbouring reads share one system call.

use std::ops::Range;

use super::{Bytes, Place};
use crate::error::Result;
use crate::memory;

/// What a small read is rounded up to. Copying this much costs about as much as the call does.
pub(crate) const SMALL_READ: usize = 16 << 10;
/// What a large read is extended by, to take in the other attributes of its last vertex.
const LONGEST_STRIDE: usize = 256;
/// Files often keep each kind of attribute in a region of its own, read in turns.
const SMALL_BLOCKS: usize = 8;

#[derive(Default)]
pub(crate) struct Window {
    /// The last one is for large reads.
    blocks: [Block; SMALL_BLOCKS + 1],
    latest: usize,
    next_small: usize,
    /// What the scheduler fetched from a remote source, in order.
    prefetched: Vec<Block>,
}

#[derive(Default)]
struct Block {
    place: Option<Place>,
    start: u64,
    length: usize,
    bytes: Vec<u8>,
}

impl Block {
    #[inline]
    fn holds(&self, place: Place, start: u64, length: usize) -> bool {
        self.place == Some(place)
            && self.start <= start
            && start + length as u64 <= self.start + self.length as u64
    }

    #[inline]
    fn bytes_from(&self, start: u64) -> &[u8] {
        &self.bytes[(start - self.start) as usize..self.length]
    }

    fn fill(&mut self, place: Place, bytes: Bytes<'_>, start: u64, length: usize) -> Result<()> {
        self.place = None;
        bytes
            .read_at(start, memory::scratch(&mut self.bytes, length)?)
            .map_err(|error| match place {
                Place::Buffer(index) => error.at(format_args!("/buffers/{index}")),
                _ => error,
            })?;
        (self.place, self.start, self.length) = (Some(place), start, length);
        Ok(())
    }
}

impl Window {
    /// Fetches a range in one request and holds it. Ranges must be prefetched in order.
    pub fn prefetch(&mut self, place: Place, bytes: Bytes<'_>, range: Range<u64>) -> Result<()> {
        let mut block = Block::default();
        block.fill(
            place,
            bytes,
            range.start,
            memory::size(range.end - range.start)?,
        )?;
        memory::push(&mut self.prefetched, block)
    }

    pub fn drop_prefetched(&mut self) {
        self.prefetched.clear();
    }

    /// Fills `out` with the bytes of `place` from `start` on, which must be there.
    #[inline]
    pub fn read_at(
        &mut self,
        place: Place,
        bytes: Bytes<'_>,
        start: u64,
        out: &mut [u8],
    ) -> Result<()> {
        if out.len() >= SMALL_READ && !bytes.is_remote() {
            return bytes.read_at(start, out);
        }
        out.copy_from_slice(&self.get(place, bytes, start, out.len())?[..out.len()]);
        Ok(())
    }

    /// The bytes of `place` from `start` on: `length` of them, which must be there, or more.
    #[inline]
    pub fn get<'w>(
        &'w mut self,
        place: Place,
        bytes: Bytes<'w>,
        start: u64,
        length: usize,
    ) -> Result<&'w [u8]> {
        if let Bytes::Memory(bytes) = bytes {
            return Ok(&bytes[start as usize..]);
        }
        if !self.prefetched.is_empty() {
            let is_before = |block: &Block| (block.place, block.start) <= (Some(place), start);
            if let Some(last) = self.prefetched.partition_point(is_before).checked_sub(1)
                && self.prefetched[last].holds(place, start, length)
            {
                return Ok(self.prefetched[last].bytes_from(start));
            }
        }
        let holds = |block: &Block| block.holds(place, start, length);
        if !holds(&self.blocks[self.latest]) {
            self.latest = match self.blocks.iter().position(holds) {
                Some(block) => block,
                None => self.fetch(place, bytes, start, length)?,
            };
        }
        Ok(self.blocks[self.latest].bytes_from(start))
    }

    fn fetch(
        &mut self,
        place: Place,
        bytes: Bytes<'_>,
        start: u64,
        length: usize,
    ) -> Result<usize> {
        let (number, start, wanted) = if bytes.is_remote() {
            // The caller may have fetched only what `Asset::needs` lists, so nothing is read ahead.
            (SMALL_BLOCKS, start, length)
        } else if length >= SMALL_READ {
            (SMALL_BLOCKS, start, length + LONGEST_STRIDE)
        } else if bytes.length() <= SMALL_READ as u64 {
            (self.small_block(place, 0), 0, SMALL_READ)
        } else {
            (
                self.small_block(place, start),
                start,
                SMALL_READ + LONGEST_STRIDE,
            )
        };
        let length = (bytes.length() - start).min(wanted as u64) as usize;
        self.blocks[number].fill(place, bytes, start, length)?;
        Ok(number)
    }

    /// The block that a read at `start` carries on from, else the next in turn. Reading in order
    /// then keeps to one block, and so to memory that is already faulted in.
    fn small_block(&mut self, place: Place, start: u64) -> usize {
        let leads_up = |block: &Block| {
            block.place == Some(place)
                && start.wrapping_sub(block.start) <= (block.length + LONGEST_STRIDE) as u64
        };
        self.blocks[..SMALL_BLOCKS]
            .iter()
            .position(leads_up)
            .unwrap_or_else(|| {
                self.next_small = (self.next_small + 1) % SMALL_BLOCKS;
                self.next_small
            })
    }
}
