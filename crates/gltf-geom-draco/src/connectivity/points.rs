//! Cuts vertices into points along the seams.

use std::array::from_fn;

use super::corners::SeamFlags;
use super::seams::Seams;
use super::{Corner, CornerTable, SeamSets, Surface};
use crate::error::Result;
use crate::memory::{Allocator, Table};

/// The bytes of a mask that has a bit for every set that a stream can have.
const WIDE: usize = 32;

/// The points of a mesh that has seams. They are numbered by vertex, and around each to the right.
pub(crate) struct Points<'a> {
    /// By [`Corner::index`], the point.
    pub indices: Table<'a, u32>,
    /// For each point, its vertex.
    pub vertices: Table<'a, u32>,
    /// By [`Corner::slot`], a mask of the sets in which the edge that a corner faces is a seam.
    seams: Table<'a, u8>,
    /// For each point, a mask of the sets in which it has another value than the one to its left.
    /// Every vertex has at least one such point for each set.
    starts: Table<'a, u8>,
    mask_size: usize,
}

impl<'a> Points<'a> {
    /// `None` if there are no seams, so that the points are the vertices.
    pub fn decode(
        table: &CornerTable<'_>,
        sets: &SeamSets<'a>,
        allocator: Allocator<'a>,
    ) -> Result<Option<Self>> {
        match sets.distinct() {
            0 => Ok(None),
            1..=8 => Self::number::<1>(table, sets.decode::<1>(table, allocator)?, allocator),
            _ => Self::number::<WIDE>(table, sets.decode::<WIDE>(table, allocator)?, allocator),
        }
    }

    #[inline(never)]
    fn number<const N: usize>(
        table: &CornerTable<'_>,
        mut seams: Seams<'a>,
        allocator: Allocator<'a>,
    ) -> Result<Option<Self>> {
        if seams.edges == 0 {
            return Ok(None);
        }
        let surface = table.surface();
        // A seam adds at most one point at each of its ends.
        let most = (table.leftmost.len() + 2 * seams.edges).min(surface.ids.len());
        let mut points = Self {
            indices: allocator.result(surface.faces(), 3)?,
            vertices: allocator.table(most, 1)?,
            starts: allocator.table(most, N)?,
            seams: seams.masks,
            mask_size: N,
        };
        let (indices, vertices) = (&mut *points.indices, &mut *points.vertices);
        indices.fill(0);
        let masks = points.seams.as_chunks::<N>().0;
        let starts = points.starts.as_chunks_mut::<N>().0;

        // Each flag is replaced by the vertex's first point, and `indices` gets what to add to it.
        let (firsts, mut count, mut fan) = (&mut *seams.touched, 0, Vec::new());
        for ((vertex, first), &leftmost) in (0..).zip(&mut *firsts).zip(&*table.leftmost) {
            let is_touched = std::mem::replace(first, count as u32) != 0;
            (vertices[count], starts[count]) = (vertex, [u8::MAX; N]);
            count += 1;
            if !is_touched {
                continue;
            }

            let cutting = gather_fan(
                surface.opposite,
                masks,
                Corner(leftmost),
                &mut fan,
                allocator,
            )?;
            let start = cutting.start_in(&fan);
            if cutting.is_closed {
                starts[count - 1] = from_fn(|n| fan[start].1[n] | !cutting.sets[n]);
            }
            let mut added = 0;
            for n in start + 1..start + fan.len() {
                let (corner, mask) = fan[n.min(n.wrapping_sub(fan.len()))];
                let mask = from_fn(|n| mask[n] & cutting.sets[n]);
                // A slot is written whether or not it is needed, which saves a branch.
                if let Some(start) = starts.get_mut(count) {
                    (vertices[count], *start) = (vertex, mask);
                }
                added += u32::from(mask != [0; N]);
                count += usize::from(mask != [0; N]);
                indices[corner.index()] = added;
            }
        }
        for (index, &vertex) in indices.iter_mut().zip(surface.ids) {
            *index += firsts[vertex as usize];
        }
        points.vertices.truncate(count);
        points.starts.truncate(count * N);
        Ok(Some(points))
    }

    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    /// The number of values of an attribute that has this set of seams.
    pub fn values(&self, set: usize) -> usize {
        let SeamFlags { masks, stride, bit } = self.flags(&self.starts, set);
        let is_start = |mask: &&u8| **mask & bit != 0;
        match stride {
            1 => masks.iter().filter(is_start).count(),
            _ => masks.iter().step_by(stride).filter(is_start).count(),
        }
    }

    pub fn surface<'t>(&'t self, table: &'t CornerTable<'_>, set: usize) -> Surface<'t> {
        Surface {
            opposite: &table.opposite,
            ids: &self.indices,
            seams: Some(self.flags(&self.seams, set)),
        }
    }

    /// For each point, one that stands for all which share its value, given this set of seams.
    pub fn representatives(&self, set: usize, allocator: Allocator<'a>) -> Result<Table<'a, u32>> {
        let (starts, vertices) = (self.flags(&self.starts, set), &*self.vertices);
        let mut representatives = allocator.table(vertices.len(), 1)?;
        let mut current = usize::MAX;
        for (point, representative) in representatives.iter_mut().enumerate() {
            current = std::hint::select_unpredictable(starts.get(point), point, current);
            if vertices.get(current) != Some(&vertices[point]) {
                // These points continue the last value of a closed fan.
                let fan = (point..vertices.len()).take_while(|&n| vertices[n] == vertices[point]);
                current = fan.filter(|&n| starts.get(n)).last().unwrap_or(point);
            }
            *representative = current as u32;
        }
        Ok(representatives)
    }

    fn flags<'t>(&self, masks: &'t [u8], set: usize) -> SeamFlags<'t> {
        SeamFlags {
            masks: &masks[set / 8..],
            stride: self.mask_size,
            bit: 1 << (set % 8),
        }
    }
}

/// The sets that cut a fan in two or more.
struct Cutting<const N: usize> {
    sets: [u8; N],
    is_closed: bool,
}

/// Lists the corners of a vertex from left to right, each with the mask of the edge to its left.
#[inline(always)]
fn gather_fan<const N: usize>(
    opposite: &[u32],
    masks: &[[u8; N]],
    leftmost: Corner,
    fan: &mut Vec<(Corner, [u8; N])>,
    allocator: Allocator<'_>,
) -> Result<Cutting<N>> {
    fan.clear();
    // Each step crosses an edge, and arrives at the corner that faces it: the one after the vertex's.
    let (first, mut once, mut twice) = (leftmost.next(), [0; N], [0; N]);
    let mut facing = first;
    loop {
        let mask = masks[facing.slot()];
        allocator.push(fan, (facing.previous(), mask))?;
        twice = from_fn(|n| twice[n] | once[n] & mask[n]);
        once = from_fn(|n| once[n] | mask[n]);
        facing = Corner(opposite[facing.next().slot()]);
        if (facing == first) | facing.is_none() {
            // A single seam opens a closed fan, but leaves it in one piece.
            let is_closed = facing == first;
            let sets = if is_closed { twice } else { once };
            return Ok(Cutting { sets, is_closed });
        }
    }
}

impl<const N: usize> Cutting<N> {
    /// Where numbering starts. In a closed fan, it is after a seam of the first set that cuts it.
    #[inline(always)]
    fn start_in(&self, fan: &[(Corner, [u8; N])]) -> usize {
        let byte = self.sets.iter().position(|&sets| sets != 0);
        let Some(byte) = byte.filter(|_| self.is_closed) else {
            return 0;
        };
        let bit = self.sets[byte] & self.sets[byte].wrapping_neg();
        let seam = fan[1..].iter().position(|(_, mask)| mask[byte] & bit != 0);
        seam.map_or(0, |n| n + 1)
    }
}
