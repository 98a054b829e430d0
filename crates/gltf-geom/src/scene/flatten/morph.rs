//! One attribute of a primitive: its decoded stream, and the morph targets that move it.

use super::topology::Topology;
use crate::decode::{StreamId, Streams};
use crate::error::Result;
use crate::kernel::{Level, vectors};
use crate::memory::{self, interrupt};

#[derive(Debug)]
pub(super) struct Attribute {
    pub base: StreamId,
    /// The number and the offsets of each morph target that moves it.
    pub targets: Box<[(usize, StreamId)]>,
}

/// Reads the attributes of one primitive, in the numbering of its topology.
#[derive(Clone, Copy)]
pub(super) struct Reader<'r> {
    pub streams: &'r Streams,
    pub topology: &'r Topology,
}

impl Attribute {
    /// The weight and the offsets of each target that has weight.
    pub fn weighted<'a>(&'a self, weights: &'a [f64]) -> impl Iterator<Item = (f32, StreamId)> {
        self.targets.iter().filter_map(|&(target, offsets)| {
            let weight = *weights.get(target)?;
            (weight != 0.0).then_some((weight as f32, offsets))
        })
    }
}

impl Reader<'_> {
    /// The values from vertex `first` on, with the morph targets added. Where the file has three
    /// components and `out` has four, the fourth is 1.
    #[inline]
    pub fn morphed<const N: usize>(
        self,
        attribute: &Attribute,
        weights: &[f64],
        first: usize,
        scratch: &mut Vec<f32>,
        out: &mut [[f32; N]],
    ) {
        self.gather(attribute.base, first, 1.0, out);
        for (weight, id) in attribute.weighted(weights) {
            interrupt::tick();
            let offsets = self.in_place::<N>(id, first, out.len()).unwrap_or_else(|| {
                scratch.resize(out.len() * N, 0.0);
                self.gather(id, first, 0.0, scratch.as_chunks_mut::<N>().0);
                scratch
            });
            vectors::add_scaled(Level::new(), weight, offsets, out.as_flattened_mut());
        }
    }

    /// Like [`Self::morphed`], for every vertex.
    pub fn all_morphed<const N: usize>(
        self,
        attribute: &Attribute,
        weights: &[f64],
    ) -> Result<Vec<[f32; N]>> {
        let mut values = memory::zeroed(self.topology.vertices)?;
        self.morphed(attribute, weights, 0, &mut Vec::new(), &mut values);
        Ok(values)
    }

    /// A stream's elements for some vertices, if they need no gathering or padding.
    #[inline]
    fn in_place<const N: usize>(&self, id: StreamId, first: usize, count: usize) -> Option<&[f32]> {
        if self.streams.format(id).components() != N {
            return None;
        }
        let elements = self.streams.floats(id).as_chunks::<N>().0;
        Some(self.topology.slice(elements, first, count)?.as_flattened())
    }

    /// Copies a stream's elements of `N` components, or pads those of three with `fourth`.
    #[inline]
    fn gather<const N: usize>(self, id: StreamId, first: usize, fourth: f32, out: &mut [[f32; N]]) {
        let values = self.streams.floats(id);
        if self.streams.format(id).components() == N {
            return self.topology.gather(values.as_chunks().0, first, out);
        }
        for (vertex, out) in (first..).zip(out) {
            let three = values.as_chunks::<3>().0[self.topology.stored_row(vertex)];
            *out = std::array::from_fn(|n| three.get(n).copied().unwrap_or(fourth));
        }
    }
}
