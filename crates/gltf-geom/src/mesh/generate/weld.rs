//! Finds the corners that have the same stored vertex and the same generated values.

use std::collections::HashMap;

use crate::error::Result;
use crate::kernel::{self, Level};
use crate::memory::{self, interrupt};

/// Values beyond this many in one bucket go to a hash map, so that a fan takes linear time.
const LONGEST_CHAIN: usize = 16;

pub(super) struct Welded {
    /// For each new vertex, the first corner that uses it.
    pub first_corners: Vec<u32>,
    /// For each new vertex, its stored vertex.
    pub origins: Vec<u32>,
    /// For each corner, its new vertex.
    pub indices: Vec<u32>,
}

/// Makes each corner a vertex of its own.
pub(super) fn separate(corners: &[u32]) -> Result<Welded> {
    let in_order = || -> Result<_> {
        let mut numbers = memory::prepared(corners.len())?;
        numbers.extend(0..corners.len() as u32);
        Ok(numbers)
    };
    let mut origins = memory::prepared(corners.len())?;
    origins.extend_from_slice(corners);
    Ok(Welded {
        origins,
        first_corners: in_order()?,
        indices: in_order()?,
    })
}

/// Makes one vertex of the corners that agree on their stored vertex and on `value`.
///
/// New vertices are chained in buckets by stored vertex. Nearby triangles use nearby vertices, so
/// the buckets stay in cache, where those of a hash table would not.
pub(super) fn weld<const N: usize>(
    corners: &[u32],
    value: impl Fn(usize) -> [f32; N],
) -> Result<Welded> {
    // Adding zero turns -0 into 0.
    let bits = |corner: usize| value(corner).map(|part| (part + 0.0).to_bits());
    let span = kernel::span(Level::new(), corners).map_or(0, |(low, high)| (high - low) as usize);
    let mask = (span.min(corners.len()) + 1).next_power_of_two() - 1;

    // A link is 1 + a new vertex, or 0 at the end of a chain.
    let mut buckets = memory::zeroed::<[u32; 2]>(mask + 1)?;
    let mut links: Vec<u32> = memory::prepared(corners.len())?;
    let mut first_corners: Vec<u32> = memory::prepared(corners.len())?;
    let mut indices = memory::prepared(corners.len())?;
    let mut overflow = HashMap::new();

    for (corner, &stored) in corners.iter().enumerate() {
        if corner.is_multiple_of(1 << 16) {
            interrupt::check();
        }
        let (key, new) = (bits(corner), first_corners.len() as u32);
        let [head, filter] = &mut buckets[stored as usize & mask];

        // On a curved surface nearly every value is new, which one bit of its hash can tell.
        let bit = 1 << (hash(&key) >> 27);
        let (mut link, mut length) = (if *filter & bit == 0 { 0 } else { *head }, 0);
        while link != 0 {
            let first = first_corners[link as usize - 1] as usize;
            if corners[first] == stored && bits(first) == key {
                break;
            }
            (link, length) = (links[link as usize - 1], length + 1);
        }

        let index = match link {
            0 if length >= LONGEST_CHAIN => *overflow.entry((stored, key)).or_insert(new),
            0 => new,
            found => found - 1,
        };
        if index == new {
            first_corners.push(corner as u32);
            links.push(*head);
            if length < LONGEST_CHAIN {
                (*head, *filter) = (new + 1, *filter | bit);
            }
        }
        indices.push(index);
    }

    // The links are done with, and their memory is already faulted in.
    let mut origins = links;
    for (origin, &corner) in origins.iter_mut().zip(&first_corners) {
        *origin = corners[corner as usize];
    }
    Ok(Welded {
        origins,
        first_corners,
        indices,
    })
}

/// A quick hash, whose high bits are the best.
#[inline]
pub(super) fn hash(words: &[u32]) -> u32 {
    let mix = |hash: u64, &word: &u32| {
        (hash.rotate_left(32) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    (words.iter().fold(0, mix) >> 32) as u32
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn welding_agrees_with_a_map_and_takes_linear_work() {
        // One vertex with thousands of values, each used twice, among vertices that share buckets.
        let stored = |n: u32| {
            if n.is_multiple_of(2) {
                7
            } else {
                (n % 50) << 20
            }
        };
        let corners: Vec<u32> = (0..20_000).map(stored).collect();
        let value = |corner: usize| corner % 10_000 / 2;

        let reads = Cell::new(0);
        let welded = weld(&corners, |corner| {
            reads.set(reads.get() + 1);
            [value(corner) as f32]
        });

        let mut known = HashMap::new();
        let expected = corners.iter().enumerate().map(|(corner, &stored)| {
            let new = known.len() as u32;
            *known.entry((stored, value(corner))).or_insert(new)
        });
        assert_eq!(welded.unwrap().indices, expected.collect::<Vec<_>>());
        assert!(reads.get() < 50 * corners.len(), "{reads:?}");
    }
}
