//! Predicts a normal from the one before it, or from the faces around it.

use std::array::from_fn;

use super::{Layout, Octahedron, Positions, divide};
use crate::entropy::BitDecoder;
use crate::error::Result;
use crate::memory::Allocator;

/// A longer sum of normals is scaled down.
const LONGEST: u64 = 1 << 29;
/// The normals to predict before correcting them all, which can be done in vector registers.
const AT_ONCE: usize = 64;

/// Three `i64`, with the alignment of a table.
type Sum = [u32; 6];

#[inline(never)]
pub(super) fn restore_differences(values: &mut [[i32; 2]], octahedron: Octahedron) {
    let mut last = (0, 0);
    for value in values {
        last = octahedron.correct(last, (*value).into());
        *value = last.into();
    }
}

/// Uses the sum of the normals of the faces that share the value, weighted by their area.
#[inline(never)]
pub(super) fn restore(
    values: &mut [[i32; 2]],
    octahedron: Octahedron,
    mut flips: BitDecoder<'_>,
    layout: Layout<'_>,
    positions: Positions<'_>,
    allocator: Allocator<'_>,
) -> Result<()> {
    let mut sums = allocator.zeros::<Sum>(values.len(), 1)?;
    add_face_normals(&mut sums, layout, positions);
    let [mut x, mut y, mut z] = [[0; AT_ONCE]; 3];
    for (values, sums) in values.chunks_mut(AT_ONCE).zip(sums.chunks(AT_ONCE)) {
        for (n, &sum) in (0..AT_ONCE).zip(sums) {
            let normal = octahedron.project(shortened(bytemuck::cast(sum)));
            let sign = 1 - 2 * i32::from(flips.bit());
            [x[n], y[n], z[n]] = normal.map(|component| sign * component);
        }
        for n in 0..values.len().min(AT_ONCE) {
            let guess = octahedron.coordinates(x[n], y[n], z[n]);
            let [s, t] = &mut values[n];
            (*s, *t) = octahedron.correct(guess, (*s, *t));
        }
    }
    Ok(())
}

/// The cross product is the same at all three corners, so each face's is worked out once.
#[inline(never)]
fn add_face_normals(sums: &mut [Sum], layout: Layout<'_>, positions: Positions<'_>) {
    let faces = positions.vertices.as_chunks::<3>().0;
    for (vertices, ids) in faces.iter().zip(layout.surface.ids.as_chunks::<3>().0) {
        let position = |k: usize| positions.of_vertex[vertices[k] as usize];
        let (a, b, c) = (position(0), position(1), position(2));
        let u: [i64; 3] = from_fn(|k| i64::from(b[k]) - i64::from(a[k]));
        let v: [i64; 3] = from_fn(|k| i64::from(c[k]) - i64::from(a[k]));
        let term = |i: usize, j: usize| {
            u[i].wrapping_mul(v[j])
                .wrapping_sub(u[j].wrapping_mul(v[i]))
        };
        let normal = [term(1, 2), term(2, 0), term(0, 1)];
        for &id in ids {
            let sum = &mut sums[layout.values[id as usize] as usize];
            let old: [i64; 3] = bytemuck::cast(*sum);
            *sum = bytemuck::cast::<[i64; 3], _>(from_fn(|k| old[k].wrapping_add(normal[k])));
        }
    }
}

#[inline(always)]
fn shortened(sum: [i64; 3]) -> [i32; 3] {
    let length = (sum.iter()).fold(0u64, |total, n| total.saturating_add(n.unsigned_abs()));
    match length.min(i64::MAX as u64) / LONGEST {
        0 | 1 => sum.map(|n| n as i32),
        divisor => {
            let divided = |n| divide(n, divisor as i64) as i32;
            [divided(sum[0]), divided(sum[1]), divided(sum[2])]
        }
    }
}
