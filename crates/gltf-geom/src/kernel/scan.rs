//! Loops that look at values and change none: counting those that fail a test, and bounds.

use fearless_simd::{Level, dispatch};

/// Values that are compared side by side. Rows of 1, 2, 3, 4 and 16 all divide it.
const LANES: usize = 48;

/// How many items `holds` is true of, among fewer than 2^32. It should have no branches.
#[inline]
pub(crate) fn count<I: Iterator>(level: Level, items: I, holds: impl Fn(I::Item) -> bool) -> u32 {
    dispatch!(level, _ => count_all(items, holds))
}

#[inline(always)]
fn count_all<I: Iterator>(items: I, holds: impl Fn(I::Item) -> bool) -> u32 {
    let mut count = 0_u32;
    for item in items {
        count = count.wrapping_add(holds(item).into());
    }
    count
}

/// Widens the least and greatest of each column to take in these rows. NaN is passed over.
pub(crate) fn extremes<T: Copy + PartialOrd>(level: Level, rows: &[T], columns: &mut [[T; 2]]) {
    let width = columns.len();
    let (blocks, rest) = match LANES.is_multiple_of(width) && rows.len() >= 4 * LANES {
        true => rows.as_chunks::<LANES>(),
        false => (&[][..], rows),
    };
    if !blocks.is_empty() {
        let start = [0, 1].map(|end| std::array::from_fn(|lane| columns[lane % width][end]));
        let [least, greatest] = dispatch!(level, _ => widen_lanes(blocks, start));
        for lane in 0..LANES {
            let [low, high] = &mut columns[lane % width];
            (*low, *high) = (lesser(least[lane], *low), greater(greatest[lane], *high));
        }
    }
    for row in rest.chunks_exact(width) {
        for (&value, [low, high]) in row.iter().zip(&mut *columns) {
            (*low, *high) = (lesser(value, *low), greater(value, *high));
        }
    }
}

#[inline(always)]
fn widen_lanes<T: Copy + PartialOrd>(
    blocks: &[[T; LANES]],
    [mut least, mut greatest]: [[T; LANES]; 2],
) -> [[T; LANES]; 2] {
    for block in blocks {
        for lane in 0..LANES {
            least[lane] = lesser(block[lane], least[lane]);
            greatest[lane] = greater(block[lane], greatest[lane]);
        }
    }
    [least, greatest]
}

#[inline(always)]
fn lesser<T: PartialOrd>(value: T, known: T) -> T {
    if value < known { value } else { known }
}

#[inline(always)]
fn greater<T: PartialOrd>(value: T, known: T) -> T {
    if value > known { value } else { known }
}
