//! Orders vertices and triangles so that they compress well, and finds the vertices that are equal.

use meshoptimizer_rs::{Positions, optimize_vertex_cache_strip, spatial_sort_remap};

use super::array::Array;
use super::encode::{failed, workspace};
use crate::error::Result;
use crate::memory::{self, Threads};

/// Ordering an index takes about as long as writing this many bytes of fresh memory.
const SORTING_COST: usize = 64;

/// Numbers vertices in the order in which indices first name them, which is best for fetching.
pub(super) struct FirstUse {
    /// For each vertex, one more than its new number, or 0.
    numbers: Vec<u32>,
    /// The old number of each vertex that has been named.
    order: Vec<u32>,
}

impl FirstUse {
    pub fn new(vertices: usize) -> Result<Self> {
        Ok(Self {
            numbers: memory::zeroed(vertices)?,
            order: memory::with_capacity(vertices)?,
        })
    }

    pub fn renumber(&mut self, indices: &mut [u32]) {
        for index in indices {
            let number = &mut self.numbers[*index as usize];
            if *number == 0 {
                self.order.push(*index);
                *number = self.order.len() as u32;
            }
            *index = *number - 1;
        }
    }

    /// The old number of each vertex. Any that nothing named come last, if they are kept.
    pub fn into_order(mut self, keeps_unused: bool) -> Vec<u32> {
        if keeps_unused {
            let unused = (0..).zip(&self.numbers).filter(|(_, number)| **number == 0);
            self.order.extend(unused.map(|(vertex, _)| vertex));
        }
        self.order
    }

    /// Orders some of the triangles of all the vertices. This must have numbered nothing yet.
    fn sort_part(&mut self, indices: &mut [u32]) -> Result<()> {
        // The optimizer's time goes with the vertex count, so it is given only those in use.
        self.renumber(indices);
        let sorted = optimize_vertex_cache_strip(indices, self.order.len(), &mut workspace());
        for (index, number) in indices.iter_mut().zip(sorted.map_err(failed)?) {
            *index = self.order[number as usize];
        }
        self.order
            .drain(..)
            .for_each(|vertex| self.numbers[vertex as usize] = 0);
        Ok(())
    }
}

/// Orders each list's triangles for the vertex cache, in strips.
pub(super) fn sort_triangles<'l>(
    lists: impl Iterator<Item = &'l mut Vec<u32>>,
    vertices: usize,
    threads: Threads,
) -> Result<()> {
    let (mut parts, mut work) = (Vec::new(), 0_usize);
    for list in lists {
        let length = part_length(list, vertices)?;
        work = work.saturating_add(list.len().saturating_mul(SORTING_COST));
        parts.extend(list.chunks_mut(length));
    }
    threads.for_each(
        work,
        parts.into_iter(),
        |numbering: &mut Option<FirstUse>, part| match numbering {
            Some(numbering) => numbering.sort_part(part),
            None => numbering.insert(FirstUse::new(vertices)?).sort_part(part),
        },
    )
}

/// How many of a list's indices to order at a time, so that threads can share a long one.
///
/// Each vertex that two parts use costs bytes, so a list is cut only where few are. That does not
/// depend on the number of threads, and so nor does the output.
fn part_length(indices: &[u32], vertices: usize) -> Result<usize> {
    const SHORTEST_PART: usize = 3 << 15;
    const MOST_PARTS: usize = 8;
    /// The parts may repeat one vertex in this many.
    const REPEATS: usize = 25;

    let mut count = 1 << (indices.len() / SHORTEST_PART).clamp(1, MOST_PARTS).ilog2();
    while count > 1 && vertices <= 4 * indices.len() {
        let length = (indices.len() / 3).div_ceil(count) * 3;
        let (mut last_part, mut distinct, mut in_parts) = (memory::zeroed::<u8>(vertices)?, 0, 0);
        for (part, indices) in (1..).zip(indices.chunks(length)) {
            for &index in indices {
                let last = std::mem::replace(&mut last_part[index as usize], part);
                distinct += usize::from(last == 0);
                in_parts += usize::from(last != part);
            }
        }
        if in_parts - distinct <= distinct / REPEATS {
            return Ok(length);
        }
        count /= 2;
    }
    Ok(indices.len().max(1))
}

/// For each vertex, the first that equals it in every array.
pub(super) fn first_equals(arrays: &[Array<'_>], count: usize) -> Result<Vec<u32>> {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    /// Welding only saves space, so a search that crafted values make long is given up.
    const MOST_PROBES: usize = 32;

    let mut hashes: Vec<u64> = memory::zeroed(count)?;
    for array in arrays {
        for (hash, words) in hashes
            .iter_mut()
            .zip(array.items::<u32>().chunks_exact(array.stride / 4))
        {
            *hash = words.iter().fold(*hash, |hash, &word| {
                (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(MULTIPLIER)
            });
        }
    }
    let are_equal = |a: usize, b: usize| {
        let in_array = |array: &Array<'_>| {
            let element = |vertex: usize| {
                &array.items::<u32>()[vertex * array.stride / 4..][..array.stride / 4]
            };
            element(a).iter().eq(element(b))
        };
        hashes[a] == hashes[b] && arrays.iter().all(in_array)
    };

    // Each slot holds one more than a vertex, or 0.
    let mut slots: Vec<u32> = memory::zeroed((2 * count).next_power_of_two().max(2))?;
    let (mask, shift) = (slots.len() - 1, 64 - slots.len().trailing_zeros());
    let mut firsts = memory::with_capacity(count)?;
    firsts.extend((0..count).map(|vertex| {
        let start = (hashes[vertex] >> shift) as usize;
        for probe in start..start + MOST_PROBES {
            match &mut slots[probe & mask] {
                slot @ 0 => {
                    *slot = vertex as u32 + 1;
                    break;
                }
                &mut slot if are_equal(slot as usize - 1, vertex) => return slot - 1,
                _ => {}
            }
        }
        vertex as u32
    }));
    Ok(firsts)
}

/// An order of finite points in which neighbours in space come together.
pub(super) fn sort_points(points: &[[f32; 3]]) -> Result<Vec<u32>> {
    let numbers =
        spatial_sort_remap(Positions::from_packed(points), &mut workspace()).map_err(failed)?;
    let mut order = memory::zeroed(points.len())?;
    (0..)
        .zip(numbers)
        .for_each(|(vertex, number)| order[number as usize] = vertex);
    Ok(order)
}
