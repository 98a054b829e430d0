//! Predicts a value by completing the face across from it to a parallelogram.

use std::array::from_fn;
use std::hint::select_unpredictable;

use super::{Layout, Wrap};
use crate::connectivity::Corner;
use crate::entropy::BitDecoder;
use crate::error::{Error, Result};
use crate::memory::Allocator;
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
    let [a, b, c] = face_at(layout, tip);
    (a.max(b).max(c) < value).then_some([a, b, c])
}

#[inline(always)]
fn face_at(layout: Layout<'_>, tip: Corner) -> [usize; 3] {
    [
        layout.value_at(tip),
        layout.value_at(tip.next()),
        layout.value_at(tip.previous()),
    ]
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
    allocator: Allocator<'_>,
) -> Result<()> {
    let mut tallies = allocator.zeros(values.len(), 1)?;
    count_parallelograms(&mut tallies, layout);
    let (mut last, mut faces) = ([0; N], [[0; 3]; MOST_PARALLELOGRAMS]);
    for (value, (&start, &[count, corners])) in layout.corners.iter().zip(&*tallies).enumerate() {
        // The flags go in order around the vertex, from the corner at which it was met. With that
        // corner's parallelogram and at most one more, the order is plain without a walk.
        let count = (count as usize).min(MOST_PARALLELOGRAMS);
        match face_across(layout, Corner(start), value) {
            Some(first) if count <= 2 => {
                let second = select_unpredictable(count == 2, corners ^ start, start);
                faces[0] = first;
                faces[1] = face_at(layout, layout.surface.opposite(Corner(second)));
            }
            _ => find_faces(layout, Corner(start), value, &mut faces[..count]),
        }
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
        let guess = select_unpredictable(used > 0, mean, last);
        last = wrap.correct(guess, values[value]);
        values[value] = last;
    }
    Ok(())
}

/// For each value, counts the corners that have a parallelogram, and takes their exclusive or.
///
/// Only the last of a face's three values can have one there, so one pass over the faces does it.
#[inline(never)]
fn count_parallelograms(tallies: &mut [[u32; 2]], layout: Layout<'_>) {
    for (face, ids) in (1..).zip(layout.surface.ids.as_chunks::<3>().0) {
        let value = |k: usize| layout.values[ids[k] as usize];
        let (a, b, c) = (value(0), value(1), value(2));
        let (last, middle) = (a.max(b).max(c), a.max(b).min(c).max(a.min(b)));
        let corner = Corner::of_face(face)[0].0 + u32::from(a != last) * (1 + u32::from(b != last));
        let tip = layout.surface.opposite(Corner(corner));
        // At a boundary the corner stands in for the tip, and fails the test.
        let tip = layout.value_at(select_unpredictable(tip.is_none(), Corner(corner), tip));
        let has_one = u32::from(middle.max(tip as u32) < last);
        let [count, corners] = &mut tallies[last as usize];
        *count += has_one;
        *corners ^= corner * has_one;
    }
}

/// Fills `faces` with those that predict a value, swinging left from `start` and then right.
#[inline(always)]
fn find_faces(layout: Layout<'_>, start: Corner, value: usize, faces: &mut [[usize; 3]]) {
    let (surface, mut count, mut corner, mut is_leftward) = (layout.surface, 0, start, true);
    while count < faces.len() {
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
            Some(next) if next != start => corner = next,
            _ => return,
        }
    }
}
