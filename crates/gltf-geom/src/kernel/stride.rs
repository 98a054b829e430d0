//! Moves rows of bytes from one stride to another.

use fearless_simd::{Level, dispatch, prelude::*, u8x16};

/// Copies `count` rows of `size` bytes. Bytes between the destination's rows are left alone.
pub(crate) fn restride(
    level: Level,
    size: usize,
    count: usize,
    from: &[u8],
    from_stride: usize,
    to: &mut [u8],
    to_stride: usize,
) {
    if count == 0 {
        return;
    }
    let to = &mut to[..(count - 1) * to_stride + size];
    if from_stride == size && to_stride == size {
        return to.copy_from_slice(&from[..to.len()]);
    }

    let done = match (size, from_stride) {
        _ if to_stride != size => 0,
        (3, 4) | (6, 8) if has_byte_shuffle(level) => {
            dispatch!(level, simd => unpad(simd, size, from, to))
        }
        // Packed rows may be copied with their surplus, which the next row then overwrites.
        (3, _) => copy_rows::<4>(count, from, from_stride, to, size),
        (5..=7, _) => copy_rows::<8>(count, from, from_stride, to, size),
        (9..=15, _) => copy_rows::<16>(count, from, from_stride, to, size),
        _ => 0,
    };
    if done == count {
        return;
    }

    let (count, from, to) = (
        count - done,
        &from[done * from_stride..],
        &mut to[done * to_stride..],
    );
    macro_rules! by_size {
        ($($size:literal)*) => {
            match size {
                $($size => _ = copy_rows::<$size>(count, from, from_stride, to, to_stride),)*
                _ => {
                    for (from, to) in from.chunks(from_stride).zip(to.chunks_mut(to_stride)) {
                        to[..size].copy_from_slice(&from[..size]);
                    }
                }
            }
        };
    }
    by_size!(1 2 3 4 6 8 12 16);
}

/// Copies `N` bytes of each row for as long as both sides have them, and returns how many rows.
fn copy_rows<const N: usize>(
    count: usize,
    from: &[u8],
    from_stride: usize,
    to: &mut [u8],
    to_stride: usize,
) -> usize {
    let rows_in = |length: usize, stride| length.checked_sub(N).map_or(0, |last| last / stride + 1);
    let count = count
        .min(rows_in(from.len(), from_stride))
        .min(rows_in(to.len(), to_stride));

    // Within a group of four, the bounds checks are the same every time and leave the loop.
    let (from_span, to_span) = (3 * from_stride + N, 3 * to_stride + N);
    for group in 0..count / 4 {
        let from = &from[group * 4 * from_stride..][..from_span];
        let to = &mut to[group * 4 * to_stride..][..to_span];
        for row in 0..4 {
            to[row * to_stride..][..N].copy_from_slice(&from[row * from_stride..][..N]);
        }
    }
    for row in count / 4 * 4..count {
        to[row * to_stride..][..N].copy_from_slice(&from[row * from_stride..][..N]);
    }
    count
}

/// Drops the fourth component of padded triples, 16 bytes at a time. Returns the rows done.
#[inline(always)]
fn unpad<S: Simd>(simd: S, size: usize, from: &[u8], to: &mut [u8]) -> usize {
    let stride = size / 3 * 4;
    let keep = u8x16::from_fn(simd, |byte| {
        ((byte / size * stride + byte % size) % 16) as u8
    });
    let blocks = (from.len() / 16).min(to.len().saturating_sub(4) / 12);
    for (block, padded) in from.as_chunks::<16>().0[..blocks].iter().enumerate() {
        let packed = u8x16::from_slice(simd, padded).swizzle_dyn_within_blocks(keep);
        packed.store_slice(&mut to[block * 12..][..16]);
    }
    blocks * (16 / stride)
}

/// SSE2 has no such instruction, and emulating it is slower than moving rows one by one.
fn has_byte_shuffle(level: Level) -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return level.as_sse4_2().is_some();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    return !level.is_fallback();
}
