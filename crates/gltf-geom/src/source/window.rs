//! Holds the bytes that were last fetched, so that neighbouring reads share one system call.

use super::{Bytes, Place};
use crate::error::Result;
use crate::memory;

/// What a small read is rounded up to. Copying this much costs about as much as the call does.
pub(crate) const SMALL_READ: usize = 16 << 10;
/// What a large read is extended by, to take in the other attributes of its last vertex.
const LONGEST_STRIDE: usize = 256;
/// Files often keep each kind of attribute in a region of its own, read in turns.
const SMALL_SLOTS: usize = 8;

#[derive(Default)]
pub(crate) struct Window {
    /// The last one is for large reads.
    slots: [Slot; SMALL_SLOTS + 1],
    latest: usize,
    next_small: usize,
}

#[derive(Default)]
struct Slot {
    place: Option<Place>,
    start: u64,
    length: usize,
    bytes: Vec<u8>,
}

impl Window {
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
        let holds = |slot: &Slot| {
            slot.place == Some(place)
                && slot.start <= start
                && start + length as u64 <= slot.start + slot.length as u64
        };
        if !holds(&self.slots[self.latest]) {
            self.latest = match self.slots.iter().position(holds) {
                Some(slot) => slot,
                None => self.fetch(place, bytes, start, length)?,
            };
        }
        let slot = &self.slots[self.latest];
        Ok(&slot.bytes[(start - slot.start) as usize..slot.length])
    }

    fn fetch(
        &mut self,
        place: Place,
        bytes: Bytes<'_>,
        start: u64,
        length: usize,
    ) -> Result<usize> {
        let (number, start, wanted) = if length >= SMALL_READ {
            (SMALL_SLOTS, start, length + LONGEST_STRIDE)
        } else if bytes.length() <= SMALL_READ as u64 {
            (self.small_slot(place, 0), 0, SMALL_READ)
        } else {
            (
                self.small_slot(place, start),
                start,
                SMALL_READ + LONGEST_STRIDE,
            )
        };
        let length = (bytes.length() - start).min(wanted as u64) as usize;
        let slot = &mut self.slots[number];
        slot.place = None;
        bytes
            .read_at(start, memory::scratch(&mut slot.bytes, length)?)
            .map_err(|error| match place {
                Place::Buffer(index) => error.at(format_args!("/buffers/{index}")),
                _ => error,
            })?;
        (slot.place, slot.start, slot.length) = (Some(place), start, length);
        Ok(number)
    }

    /// The slot that a read at `start` carries on from, else the next in turn. Reading in order
    /// then keeps to one slot, and so to memory that is already faulted in.
    fn small_slot(&mut self, place: Place, start: u64) -> usize {
        let leads_up = |slot: &Slot| {
            slot.place == Some(place)
                && start.wrapping_sub(slot.start) <= (slot.length + LONGEST_STRIDE) as u64
        };
        self.slots[..SMALL_SLOTS]
            .iter()
            .position(leads_up)
            .unwrap_or_else(|| {
                self.next_small = (self.next_small + 1) % SMALL_SLOTS;
                self.next_small
            })
    }
}
