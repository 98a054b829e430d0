//! Symbols with a table of probabilities.

use std::hint::select_unpredictable as select;

use crate::error::{Result, require};
use crate::memory::{Allocator, Table};
use crate::reader::Reader;

/// A larger lookup table would miss the cache more often than it would save a search.
const MOST_LOOKUP_BITS: u32 = 14;
/// The lanes to choose the longest from. A stream can have thousands.
const MOST_LANES: usize = 8;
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

/// The first of a symbol's slots, and their number.
type Entry = [u32; 2];

/// The tables that turn a slot into a symbol.
pub(super) struct Tables<'a> {
    entries: Table<'a, Entry>,
    /// For each entry, its symbol.
    symbols: Table<'a, u32>,
    /// For each bucket of slots, the entry at which to start the search, shifted to fit.
    lookup: Table<'a, u16>,
    bucket_bits: u32,
    coded: Coded<'a>,
}

/// A decoder at work.
#[derive(Clone, Copy)]
pub(super) struct Lane<'t> {
    entries: &'t [Entry],
    symbols: &'t [u32],
    lookup: &'t [u16],
    bucket_bits: u32,
    precision: u32,
    bytes: &'t [u8],
    state: u32,
}

/// How far to shift the numbers of so many entries for them to fit the lookup table.
#[inline(always)]
fn lookup_shift(entries: usize) -> u32 {
    if entries > 1 << 16 { 4 } else { 0 }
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
        let mut entries = allocator.table::<Entry>(self.used, 1)?;
        let mut symbols = allocator.table::<u32>(self.used, 1)?;
        let mut lookup = allocator.table::<u16>(1 << lookup_bits, 1)?;

        let (entry_slots, symbol_slots, buckets) = (&mut *entries, &mut *symbols, &mut *lookup);
        let (mut number, mut start, shift) = (0, 0u32, lookup_shift(self.used));
        let bucket = |slot: u32| ((slot + (1 << bucket_bits) - 1) >> bucket_bits) as usize;
        read_probabilities(&mut { self.probabilities }, |symbol, probability| {
            (entry_slots[number], symbol_slots[number]) = ([start, probability], symbol);
            buckets[bucket(start)..bucket(start + probability)].fill((number >> shift) as u16);
            number += 1;
            start += probability;
        })?;
        Ok(Tables {
            entries,
            symbols,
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
            symbols: &self.symbols[..self.entries.len()],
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
        let mut number = usize::from(self.lookup[(slot >> self.bucket_bits) as usize]);
        let [mut start, mut probability] = self.entries[number];
        if slot.wrapping_sub(start) >= probability {
            number = search(self.entries, number, slot);
            [start, probability] = self.entries[number];
        }
        self.state = (self.state >> self.precision) * probability + (slot - start);
        self.refill();
        self.symbols[number]
    }

    /// Takes the bytes that bring the state back up to its base. Three are seldom needed.
    #[inline(always)]
    fn refill(&mut self) {
        let (state, base) = (self.state, 4 << self.precision);
        match self.bytes.last_chunk() {
            Some(&last) if state >= base >> 16 => {
                let (needs_one, needs_two) = (state < base, state < base >> 8);
                let one = state << 8 | u32::from(last[1]);
                let two = state << 16 | u32::from(u16::from_le_bytes(last));
                self.state = select(needs_two, two, select(needs_one, one, state));
                let count = usize::from(needs_one) + usize::from(needs_two);
                self.bytes = &self.bytes[..self.bytes.len() - count];
            }
            _ => (self.state, self.bytes) = refill_slowly(state, base, self.bytes),
        }
    }
}

/// The entry of a slot that is not the first in its bucket. The entries cover every slot.
#[cold]
fn search(entries: &[Entry], looked_up: usize, slot: u32) -> usize {
    let mut number = looked_up << lookup_shift(entries.len());
    while slot - entries[number][0] >= entries[number][1] {
        number += 1;
    }
    number
}

#[inline(always)]
fn refill_slowly(mut state: u32, base: u32, mut bytes: &[u8]) -> (u32, &[u8]) {
    while state < base
        && let Some(&byte) = bytes.split_off_last()
    {
        state = state << 8 | u32::from(byte);
    }
    (state, bytes)
}

/// Fills each lane's slice. A symbol must wait for the one before it, so lanes take turns.
pub(super) fn decode<'t>(waiting: impl IntoIterator<Item = (Lane<'t>, &'t mut [u32])>) {
    let (mut waiting, mut lanes) = (waiting.into_iter(), Vec::new());
    loop {
        lanes.retain(|(_, out): &(_, &mut [u32])| !out.is_empty());
        lanes.extend(waiting.by_ref().take(MOST_LANES - lanes.len()));
        lanes.sort_by_key(|(_, out)| out.len());
        match &mut lanes[..] {
            [] => return,
            [a] => in_turns([a]),
            [a, b] => in_turns([a, b]),
            [.., a, b, c] => in_turns([a, b, c]),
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
