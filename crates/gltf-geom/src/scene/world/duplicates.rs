//! Finds the rows of a table that are equal to an earlier one.

use std::hash::{BuildHasher, RandomState};

use bytemuck::Pod;

use crate::error::Result;
use crate::memory::{self, Threads, interrupt};

/// About how many rows share one hash table, which then stays in the second-level cache.
const ROWS_PER_TABLE: usize = 8192;
/// Dealing rows out to more tables than this would miss the cache by itself.
const MOST_TABLES: usize = 1024;
/// The rows that are hashed together, column by column.
const BLOCK: usize = 1024;
/// Looking a row up takes about as long as writing this many bytes of fresh memory.
const LOOKUP_COST: usize = 32;

/// One column of a table, with the same number of 32-bit words in each row.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    words: &'a [u32],
    width: usize,
    /// The bits that tell a value from zero. A float's sign is not one, so -0 equals 0.
    magnitude: u32,
}

impl<'a> Column<'a> {
    pub fn floats<const N: usize>(rows: &'a [[f32; N]]) -> Self {
        Self::flat_floats(rows.as_flattened(), N)
    }

    pub fn flat_floats(values: &'a [f32], components: usize) -> Self {
        Self {
            words: bytemuck::cast_slice(values),
            width: components,
            magnitude: u32::MAX >> 1,
        }
    }

    pub fn integers<T: Pod>(values: &'a [T], components: usize) -> Self {
        let width = components * size_of::<T>() / 4;
        Self {
            words: bytemuck::cast_slice(values),
            width,
            magnitude: u32::MAX,
        }
    }

    #[inline]
    fn canonical(&self, word: u32) -> u32 {
        if word & self.magnitude == 0 { 0 } else { word }
    }

    #[inline]
    fn are_equal(&self, a: usize, b: usize) -> bool {
        let row = |row: usize| self.words[row * self.width..][..self.width].iter();
        row(a)
            .zip(row(b))
            .all(|(&a, &b)| a == b || (a | b) & self.magnitude == 0)
    }

    /// Mixes the rows from `first` on into their hashes.
    fn mix(&self, first: usize, seed: u64, hashes: &mut [u64]) {
        #[inline(always)]
        fn mix_rows(
            column: &Column<'_>,
            width: usize,
            first: usize,
            seed: u64,
            hashes: &mut [u64],
        ) {
            for (hash, row) in hashes
                .iter_mut()
                .zip(column.words[first * width..].chunks_exact(width))
            {
                for pair in row.chunks(2) {
                    let pair = pair.iter().fold(0, |pair, &word| {
                        pair << 32 | u64::from(column.canonical(word))
                    });
                    let product = u128::from(*hash ^ pair) * u128::from(seed);
                    *hash = (product >> 64) as u64 ^ product as u64;
                }
            }
        }
        // Constant widths let the compiler unroll the usual ones.
        match self.width {
            2 => mix_rows(self, 2, first, seed, hashes),
            3 => mix_rows(self, 3, first, seed, hashes),
            4 => mix_rows(self, 4, first, seed, hashes),
            width => mix_rows(self, width, first, seed, hashes),
        }
    }
}

/// For each of `rows` rows, the first that is equal to it in every column.
pub(super) fn first_equal(
    columns: &[Column<'_>],
    rows: usize,
    threads: Threads,
) -> Result<Vec<u32>> {
    // Random seeds keep a file from choosing its collisions. The result does not depend on them.
    let state = RandomState::new();
    let (start, seed) = (state.hash_one(0), state.hash_one(1) | 1);
    let mut hashes = threads.filled(rows, 16 * BLOCK, |(), first, out: &mut [u32]| {
        for (first, out) in (first..).step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
            let hashes = &mut [start; BLOCK][..out.len()];
            columns
                .iter()
                .for_each(|column| column.mix(first, seed, hashes));
            for (out, hash) in out.iter_mut().zip(hashes) {
                *out = (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
            }
        }
        Ok(())
    })?;

    // A counting sort by the high bits of the hash. Each table's rows stay in their order.
    let tables = rows.div_ceil(ROWS_PER_TABLE).clamp(1, MOST_TABLES);
    let table_of = |hash: u32| ((u64::from(hash) * tables as u64) >> 32) as usize;
    let mut lengths = vec![0; tables];
    hashes.iter().for_each(|&hash| lengths[table_of(hash)] += 1);
    let starts = lengths
        .iter()
        .scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
    let (mut next, mut entries): (Vec<usize>, Vec<[u32; 2]>) =
        (starts.collect(), memory::prepared(rows)?);
    entries.resize(rows, [0; 2]);
    for (row, &hash) in hashes.iter().enumerate() {
        interrupt::tick();
        let next = &mut next[table_of(hash)];
        entries[*next] = [hash, row as u32];
        *next += 1;
    }

    let mut rest = &mut entries[..];
    let groups = lengths
        .iter()
        .map(|&length| rest.split_off_mut(..length).unwrap_or_default());
    threads.for_each(
        rows.saturating_mul(LOOKUP_COST),
        groups,
        |table: &mut Vec<[u32; 2]>, group| {
            let table = memory::scratch(table, (2 * group.len()).next_power_of_two())?;
            match_rows(columns, table, group);
            Ok(())
        },
    )?;
    for [first, row] in entries {
        interrupt::tick();
        hashes[row as usize] = first;
    }
    Ok(hashes)
}

/// Replaces the hash of each entry by the first row that equals the entry's.
fn match_rows(columns: &[Column<'_>], table: &mut [[u32; 2]], entries: &mut [[u32; 2]]) {
    const EMPTY: u32 = u32::MAX;
    table.fill([0, EMPTY]);
    let mask = table.len() - 1;
    for entry in entries {
        let [hash, row] = *entry;
        let mut slot = hash as usize & mask;
        entry[0] = loop {
            let [known_hash, known] = table[slot];
            if known == EMPTY {
                table[slot] = [hash, row];
                break row;
            }
            if known_hash == hash
                && columns
                    .iter()
                    .all(|it| it.are_equal(known as usize, row as usize))
            {
                break known;
            }
            slot = (slot + 1) & mask;
        };
    }
}
