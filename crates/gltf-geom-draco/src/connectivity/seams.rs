//! Seams: for each set of them, a bit for every edge between two faces.

use super::{Corner, CornerTable};
use crate::entropy::BitDecoder;
use crate::error::Result;
use crate::memory::{Allocator, Table};
use crate::reader::Reader;

/// The faces to take at a time, so that their edges stay in the first-level cache.
const FACES_AT_ONCE: usize = 256;

/// The seam sets as they lie in the stream. Those that are the same are decoded once.
pub(crate) struct SeamSets<'a> {
    distinct: Vec<BitDecoder<'a>>,
    /// For each set in the stream, its place among the distinct ones.
    places: Vec<usize>,
}

/// Decoded seams, as masks of `N` bytes with a bit for each distinct set.
pub(super) struct Seams<'a> {
    /// By [`Corner::slot`], the mask of the edge that a corner faces.
    pub masks: Table<'a, u8>,
    /// For each vertex, 1 if a seam ends at it.
    pub touched: Table<'a, u32>,
    /// The number of edges that are in any set.
    pub edges: usize,
}

impl<'a> SeamSets<'a> {
    pub(super) fn read(reader: &mut Reader<'a>, count: u8) -> Result<Self> {
        let (mut distinct, mut places) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let set = BitDecoder::read(reader)?;
            let earlier = distinct.iter().position(|earlier| *earlier == set);
            places.push(earlier.unwrap_or(distinct.len()));
            distinct.extend(earlier.is_none().then_some(set));
        }
        Ok(Self { distinct, places })
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn distinct(&self) -> usize {
        self.distinct.len()
    }

    /// Which of the distinct sets the stream's set is.
    pub fn place_of(&self, set: usize) -> Option<usize> {
        self.places.get(set).copied()
    }

    #[inline(never)]
    pub(super) fn decode<const N: usize>(
        &self,
        table: &CornerTable<'_>,
        allocator: Allocator<'a>,
    ) -> Result<Seams<'a>> {
        let mut seams = Seams {
            masks: allocator.zeros(table.opposite.len(), N)?,
            touched: allocator.zeros(table.leftmost.len(), 1)?,
            edges: 0,
        };
        let (masks, touched) = (seams.masks.as_chunks_mut::<N>().0, &mut *seams.touched);
        let (surface, mut decoders) = (table.surface(), self.distinct.clone());
        let mut corners = [0; 3 * FACES_AT_ONCE + 1];
        let mut seam_edges = [0u16; 3 * FACES_AT_ONCE];
        let mut flags = [[0; N]; 3 * FACES_AT_ONCE];

        for (n, faces) in surface.opposite[4..].chunks(4 * FACES_AT_ONCE).enumerate() {
            // An edge has its bits with the earlier of its two faces.
            let mut edges = 0;
            for (face, opposites) in (1 + n * FACES_AT_ONCE..).zip(faces.as_chunks::<4>().0) {
                for (corner, &opposite) in Corner::of_face(face).into_iter().zip(opposites) {
                    corners[edges] = corner.0;
                    edges += usize::from(opposite > corner.0);
                }
            }

            let flags = &mut flags[..edges];
            for (byte, decoders) in decoders.chunks_mut(8).enumerate() {
                read_flags(decoders, flags, byte);
            }
            let mut found = 0;
            for (edge, &mask) in (0..).zip(&*flags) {
                seam_edges[found] = edge;
                found += usize::from(mask != [0; N]);
            }

            for &edge in &seam_edges[..found] {
                let (corner, mask) = (Corner(corners[usize::from(edge)]), flags[usize::from(edge)]);
                masks[corner.slot()] = mask;
                masks[surface.opposite(corner).slot()] = mask;
                touched[surface.id(corner.next())] = 1;
                touched[surface.id(corner.previous())] = 1;
            }
            seams.edges += found;
        }
        Ok(seams)
    }
}

/// Fills one byte of each mask from up to eight decoders.
fn read_flags<const N: usize>(decoders: &mut [BitDecoder<'_>], masks: &mut [[u8; N]], byte: usize) {
    masks.iter_mut().for_each(|mask| mask[byte] = 0);
    for (n, decoders) in decoders.chunks_mut(3).enumerate() {
        match decoders {
            [a] => in_turns([a], masks, byte, 3 * n),
            [a, b] => in_turns([a, b], masks, byte, 3 * n),
            [a, b, c] => in_turns([a, b, c], masks, byte, 3 * n),
            _ => {}
        }
    }
}

/// A bit must wait for the one before it, so decoders take turns.
#[inline(never)]
fn in_turns<const N: usize, const LANES: usize>(
    decoders: [&mut BitDecoder<'_>; LANES],
    masks: &mut [[u8; N]],
    byte: usize,
    first_bit: usize,
) {
    let mut lanes = decoders.each_ref().map(|decoder| **decoder);
    for mask in masks {
        let mut bits = 0;
        for (k, lane) in lanes.iter_mut().enumerate() {
            bits |= u8::from(lane.bit()) << k;
        }
        mask[byte % N] |= bits << first_bit;
    }
    for (decoder, lane) in decoders.into_iter().zip(lanes) {
        *decoder = lane;
    }
}
