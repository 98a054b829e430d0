//! Predicts a value by completing the face across from it to a parallelogram.

use std::array::from_fn;

use super::{Layout, Wrap};
use crate::connectivity::Corner;
use crate::entropy::BitDecoder;
use crate::error::{Error, Result};
use crate::reader::Reader;

const MOST_PARALLELOGRAMS: usize = 4;

/// For each number of parallelograms that a value can have, flags that rule some of them out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Creases<'a>([(u32, BitDecoder<'a>); MOST_PARALLELOGRAMS]);

impl<'a> Creases<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let mut creases = Self::default();
        for (count, flags) in &mut creases.0 {
            *count = reader.varint()?;
            if *count > 0 {
                *flags = BitDecoder::read(reader)?;
            }
        }
        Ok(creases)
    }
}

/// The values of the face across from `corner`, its tip first, if all come before `value`.
#[inline(always)]
fn face_across(layout: Layout<'_>, corner: Corner, value: usize) -> Option<[usize; 3]> {
    let tip = layout.surface.opposite(corner);
    if tip.is_none() {
        return None;
    }
    let face = [tip, tip.next(), tip.previous()];
    let (a, b, c) = (
        layout.value_at(face[0]),
        layout.value_at(face[1]),
        layout.value_at(face[2]),
    );
    (a.max(b).max(c) < value).then_some([a, b, c])
}

#[inline(always)]
fn complete<const N: usize>(values: &[[i32; N]], [tip, a, b]: [usize; 3]) -> [i32; N] {
    let (tip, a, b) = (values[tip], values[a], values[b]);
    from_fn(|k| a[k].wrapping_add(b[k]).wrapping_sub(tip[k]))
}

/// Uses the face from which the traversal came, or else the last value.
#[inline(never)]
pub(super) fn restore<const N: usize>(values: &mut [[i32; N]], wrap: Wrap, layout: Layout<'_>) {
    let mut last = [0; N];
    for (value, &corner) in layout.corners.iter().enumerate() {
        let face = face_across(layout, Corner(corner), value);
        let guess = face.map_or(last, |face| complete(values, face));
        last = wrap.correct(guess, values[value]);
        values[value] = last;
    }
}

/// Uses the mean of up to four parallelograms around the vertex, less those across a crease.
#[inline(never)]
pub(super) fn restore_multi<const N: usize>(
    values: &mut [[i32; N]],
    wrap: Wrap,
    mut creases: Creases<'_>,
    layout: Layout<'_>,
) -> Result<()> {
    let mut last = [0; N];
    for (value, &corner) in layout.corners.iter().enumerate() {
        let mut faces = [[0; 3]; MOST_PARALLELOGRAMS];
        let count = faces_around(layout, Corner(corner), value, &mut faces);
        let (mut sum, mut used) = ([0i32; N], 0);
        if count > 0 {
            let (left, flags) = &mut creases.0[count - 1];
            let rest = left.checked_sub(count as u32);
            *left = rest.ok_or(Error::Damaged("there are too few crease flags"))?;
            for &face in &faces[..count] {
                let (guess, weight) = (complete(values, face), i32::from(!flags.bit()));
                sum = from_fn(|k| sum[k].wrapping_add(guess[k] & -weight));
                used += weight;
            }
        }
        let mean = from_fn(|k| sum[k] / used.max(1));
        let guess = std::hint::select_unpredictable(used > 0, mean, last);
        last = wrap.correct(guess, values[value]);
        values[value] = last;
    }
    Ok(())
}

/// Finds the faces that predict a value, swinging left from `start` and then right.
#[inline(always)]
fn faces_around(
    layout: Layout<'_>,
    start: Corner,
    value: usize,
    faces: &mut [[usize; 3]; MOST_PARALLELOGRAMS],
) -> usize {
    let (surface, mut count, mut corner, mut is_leftward) = (layout.surface, 0, start, true);
    loop {
        if let Some(face) = face_across(layout, corner, value) {
            faces[count] = face;
            count += 1;
        }
        let mut next = match is_leftward {
            true => surface.swing_left(corner),
            false => surface.swing_right(corner),
        };
        if next.is_none() && std::mem::take(&mut is_leftward) {
            next = surface.swing_right(start);
        }
        match next {
            Some(next) if next != start && count < MOST_PARALLELOGRAMS => corner = next,
            _ => return count,
        }
    }
}
