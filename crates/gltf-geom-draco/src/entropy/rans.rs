//! Symbols with a table of probabilities.

use crate::error::{Result, require};
use crate::memory::{Allocator, Table};
use crate::reader::Reader;

/// A larger lookup table would miss the cache more often than it would save a search.
const MOST_LOOKUP_BITS: u32 = 15;
const BAD_TABLE: &str = "the probabilities of the symbols do not add up";

/// A probability table and the bytes that it decodes, as they lie in the stream.
pub(super) struct Coded<'a> {
    /// The probabilities total two to this power.
    precision: u32,
    probabilities: Reader<'a>,
    /// The number of symbols whose probability is not zero.
    used: usize,
    bytes: &'a [u8],
    state: u32,
}

/// The symbol, the first of its slots, and their number.
type Entry = [u32; 3];

/// The tables that turn a slot into a symbol.
pub(super) struct Tables<'a> {
    entries: Table<'a, Entry>,
    /// For each bucket of slots, the entry of its first slot.
    lookup: Table<'a, u32>,
    bucket_bits: u32,
    coded: Coded<'a>,
}

/// A decoder at work.
#[derive(Clone, Copy)]
pub(super) struct Lane<'t> {
    entries: &'t [Entry],
    lookup: &'t [u32],
    bucket_bits: u32,
    precision: u32,
    bytes: &'t [u8],
    state: u32,
}

impl<'a> Coded<'a> {
    /// `symbol_bits` is how many bits it takes to count the symbols in use.
    pub fn read(reader: &mut Reader<'a>, symbol_bits: u32) -> Result<Self> {
        let precision = (3 * symbol_bits / 2).clamp(12, 20);
        let (probabilities, mut used, mut total) = (*reader, 0, 0u64);
        read_probabilities(reader, |_, probability| {
            used += 1;
            total += u64::from(probability);
        })?;
        require(total == 1 << precision, BAD_TABLE)?;
        let (bytes, state) = super::initial_state(reader.section()?, 4 << precision)?;
        Ok(Self {
            precision,
            probabilities,
            used,
            bytes,
            state,
        })
    }

    /// Builds tables of a size that pays for decoding `count` symbols.
    pub fn tables(self, count: usize, allocator: Allocator<'a>) -> Result<Tables<'a>> {
        let worthwhile = (self.used.ilog2() + 8).min(count.max(1).ilog2() + 3);
        let lookup_bits = worthwhile.min(MOST_LOOKUP_BITS).min(self.precision);
        let bucket_bits = self.precision - lookup_bits;
        let mut entries = allocator.table::<Entry>(self.used)?;
        let mut lookup = allocator.table::<u32>(1 << lookup_bits)?;

        let (entry_slots, buckets) = (&mut *entries, &mut *lookup);
        let (mut number, mut start) = (0, 0u32);
        let bucket = |slot: u32| ((slot + (1 << bucket_bits) - 1) >> bucket_bits) as usize;
        read_probabilities(&mut { self.probabilities }, |symbol, probability| {
            entry_slots[number] = [symbol, start, probability];
            buckets[bucket(start)..bucket(start + probability)].fill(number as u32);
            number += 1;
            start += probability;
        })?;
        Ok(Tables {
            entries,
            lookup,
            bucket_bits,
            coded: self,
        })
    }
}

/// Calls `each` with every symbol that has a probability.
#[inline]
fn read_probabilities(reader: &mut Reader<'_>, mut each: impl FnMut(u32, u32)) -> Result<()> {
    let (symbols, mut symbol) = (u64::from(reader.varint()?), 0);
    while symbol < symbols {
        let first = u32::from(reader.u8()?);
        let probability = match first & 3 {
            0 => first >> 2,
            1 => first >> 2 | u32::from(reader.u8()?) << 6,
            2 => first >> 2 | u32::from(u16::from_le_bytes(reader.array()?)) << 6,
            // A run of symbols that never occur.
            _ => {
                symbol += u64::from(first >> 2);
                0
            }
        };
        if probability > 0 {
            each(symbol as u32, probability);
        }
        symbol += 1;
    }
    require(symbol == symbols, BAD_TABLE)
}

impl Tables<'_> {
    pub fn lane(&self) -> Lane<'_> {
        Lane {
            entries: &self.entries,
            lookup: &self.lookup,
            bucket_bits: self.bucket_bits,
            precision: self.coded.precision,
            bytes: self.coded.bytes,
            state: self.coded.state,
        }
    }
}

impl Lane<'_> {
    #[inline(always)]
    fn symbol(&mut self) -> u32 {
        let slot = self.state & ((1 << self.precision) - 1);
        let mut number = self.lookup[(slot >> self.bucket_bits) as usize] as usize;
        // The entries cover every slot, so the search ends within them.
        let (symbol, offset, probability) = loop {
            let [symbol, start, probability] = self.entries[number];
            if slot - start < probability {
                break (symbol, slot - start, probability);
            }
            number += 1;
        };
        self.state = (self.state >> self.precision) * probability + offset;
        self.refill();
        symbol
    }

    /// Takes the zero to three bytes that bring the state back up to its base.
    #[inline(always)]
    fn refill(&mut self) {
        let (state, base) = (self.state, 4 << self.precision);
        if let Some(&last) = self.bytes.last_chunk() {
            let count = [0, 8, 16].map(|bits| usize::from(state < base >> bits));
            let count = count[0] + count[1] + count[2];
            let both = u64::from(state) << 32 | u64::from(u32::from_le_bytes(last));
            self.state = (both >> (32 - 8 * count)) as u32;
            self.bytes = &self.bytes[..self.bytes.len() - count];
            return;
        }
        while self.state < base
            && let Some(&byte) = self.bytes.split_off_last()
        {
            self.state = self.state << 8 | u32::from(byte);
        }
    }
}

/// Fills each lane's slice. A symbol must wait for the one before it, so lanes take turns.
pub(super) fn decode(mut lanes: Vec<(Lane<'_>, &mut [u32])>) {
    loop {
        lanes.retain(|(_, out)| !out.is_empty());
        lanes.sort_by_key(|(_, out)| out.len());
        match &mut lanes[..] {
            [] => return,
            [a] => in_turns([a]),
            [.., a, b] => in_turns([a, b]),
        }
    }
}

/// Decodes until the first lane, which has the least to do, is done.
#[inline(never)]
fn in_turns<const N: usize>(mut lanes: [&mut (Lane<'_>, &mut [u32]); N]) {
    let count = lanes[0].1.len();
    let mut decoders = lanes.each_ref().map(|lane| lane.0);
    let outs = lanes.each_mut().map(|lane| {
        let (now, later) = std::mem::take(&mut lane.1).split_at_mut(count);
        lane.1 = later;
        now
    });
    #[allow(clippy::needless_range_loop)]
    for n in 0..count {
        for k in 0..N {
            outs[k][n] = decoders[k].symbol();
        }
    }
    for (lane, decoder) in lanes.into_iter().zip(decoders) {
        lane.0 = decoder;
    }
}
