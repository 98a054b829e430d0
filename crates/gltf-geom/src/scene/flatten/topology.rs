//! Which of a primitive's vertices are used, and its triangles, lines or points in terms of those.

use std::borrow::Cow;

use crate::decode::{StreamId, Streams};
use crate::error::Result;
use crate::memory;
use crate::mesh::generate::{FlatNormals, Generated};
use crate::mesh::{IndexRule, Mode, Sequence};

/// How a primitive's stored vertices are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Connectivity {
    pub mode: Mode,
    pub vertices: usize,
    pub indices: Option<(StreamId, IndexRule)>,
}

/// The vertices that a primitive has in the output, and its corners in terms of those.
pub(super) struct Topology {
    pub vertices: usize,
    pub corner_count: usize,
    /// The values that vertices were split for, if they were.
    pub generated: Option<Box<GeneratedValues>>,
    used: Used,
    corners: Corners,
}

/// A value for each vertex of a [`Topology`].
pub(super) struct GeneratedValues {
    pub normals: Option<FlatNormals>,
    pub tangents: Option<Vec<[f32; 4]>>,
}

/// The stored vertex that each vertex is a copy of.
#[derive(Debug)]
enum Used {
    /// Consecutive ones, from this one on.
    From(usize),
    Listed(Vec<u32>),
}

#[derive(Debug)]
enum Corners {
    /// 0, 1, 2 and so on.
    InOrder,
    /// The decoded indices, less the first used vertex.
    Stream(StreamId),
    /// These numbers, less the first used vertex if the used vertices are consecutive.
    Listed(Vec<u32>),
}

impl Connectivity {
    /// Whether two corners can have the same stored vertex.
    pub fn shares_vertices(&self) -> bool {
        self.indices.is_some() || !self.mode.is_list()
    }

    /// The stored vertex at each corner, checked to be in range.
    pub fn corners<'s>(&self, streams: &'s Streams) -> Result<Cow<'s, [u32]>> {
        if let Some((id, rule)) = self.indices {
            rule.check(streams.integers(id), 0, streams.largest(id))?;
        }
        let sequence = Sequence {
            mode: self.mode,
            vertices: self.vertices,
            indices: self
                .indices
                .map(|(id, _)| Cow::Borrowed(streams.integers(id))),
            restart: self.indices.and_then(|(_, rule)| rule.restart),
        };
        sequence.into_corners()
    }
}

impl Topology {
    /// The stored vertices that are in use, in their order.
    pub fn stored(connectivity: &Connectivity, streams: &Streams) -> Result<Self> {
        if !connectivity.shares_vertices() {
            return Self::per_corner(connectivity, streams);
        }
        let list = connectivity.corners(streams)?;
        let corner_count = list.len();
        let (vertices, used, renumbered) = compact(&list)?;
        let corners = match (renumbered, list, connectivity.indices) {
            (Some(renumbered), ..) => Corners::Listed(renumbered),
            (None, Cow::Borrowed(_), Some((id, _))) => Corners::Stream(id),
            (None, list, _) => Corners::Listed(owned(list)?),
        };
        Ok(Self {
            vertices,
            corner_count,
            generated: None,
            used,
            corners,
        })
    }

    /// A vertex for each corner.
    pub fn per_corner(connectivity: &Connectivity, streams: &Streams) -> Result<Self> {
        let Connectivity { mode, vertices, .. } = *connectivity;
        let (count, used) = if connectivity.shares_vertices() {
            let list = owned(connectivity.corners(streams)?)?;
            (list.len(), Used::Listed(list))
        } else {
            (vertices - vertices % mode.corners(), Used::From(0))
        };
        Ok(Self {
            vertices: count,
            corner_count: count,
            generated: None,
            used,
            corners: Corners::InOrder,
        })
    }

    /// The vertices that came of generating normals or tangents.
    pub fn split(
        Generated {
            origins,
            indices,
            normals,
            tangents,
        }: Generated,
    ) -> Self {
        Self {
            vertices: origins.len(),
            corner_count: indices.len(),
            generated: Some(Box::new(GeneratedValues { normals, tangents })),
            used: Used::Listed(origins),
            corners: Corners::Listed(indices),
        }
    }
}

fn owned(list: Cow<'_, [u32]>) -> Result<Vec<u32>> {
    match list {
        Cow::Owned(list) => Ok(list),
        Cow::Borrowed(list) => mapped(list, |index| index),
    }
}

fn mapped(list: &[u32], change: impl Fn(u32) -> u32) -> Result<Vec<u32>> {
    let mut changed = memory::prepared(list.len())?;
    changed.extend(list.iter().map(|&index| change(index)));
    Ok(changed)
}

/// The number of vertices in use, which they are, and new corners if those are not consecutive.
///
/// The time goes by the number of corners, never by the size of the vertex buffer, which a
/// thousand other primitives may share.
fn compact(corners: &[u32]) -> Result<(usize, Used, Option<Vec<u32>>)> {
    let Some((low, high)) = crate::kernel::span(crate::kernel::Level::new(), corners) else {
        return Ok((0, Used::From(0), None));
    };
    let span = (high - low) as usize + 1;
    if span / 16 > corners.len() {
        let mut used = mapped(corners, |index| index)?;
        used.sort_unstable();
        used.dedup();
        let renumbered = mapped(corners, |index| {
            used.partition_point(|&known| known < index) as u32
        })?;
        return Ok((used.len(), Used::Listed(used), Some(renumbered)));
    }

    let mut marks = memory::zeroed::<u8>(span)?;
    corners
        .iter()
        .for_each(|&index| marks[(index - low) as usize] = 1);
    if memchr::memchr(0, &marks).is_none() {
        return Ok((span, Used::From(low as usize), None));
    }
    let (mut used, mut numbers) = (Vec::new(), memory::zeroed::<u32>(span)?);
    for offset in memchr::memchr_iter(1, &marks) {
        numbers[offset] = used.len() as u32;
        memory::push(&mut used, low + offset as u32)?;
    }
    let renumbered = mapped(corners, |index| numbers[(index - low) as usize])?;
    Ok((used.len(), Used::Listed(used), Some(renumbered)))
}

impl Topology {
    /// The row of the primitive's accessors that a vertex comes from.
    #[inline]
    pub fn stored_row(&self, vertex: usize) -> usize {
        match &self.used {
            Used::From(first) => first + vertex,
            Used::Listed(used) => used[vertex] as usize,
        }
    }

    /// The elements of a stream for some of our vertices, if they are consecutive in it.
    #[inline]
    pub fn slice<'s, T>(&self, elements: &'s [T], first: usize, count: usize) -> Option<&'s [T]> {
        match self.used {
            Used::From(start) => Some(&elements[start + first..][..count]),
            Used::Listed(_) => None,
        }
    }

    /// Copies the elements of a stream for our vertices from `first` on.
    #[inline]
    pub fn gather<T: Copy>(&self, elements: &[T], first: usize, out: &mut [T]) {
        match &self.used {
            Used::From(start) => out.copy_from_slice(&elements[start + first..][..out.len()]),
            Used::Listed(used) => {
                out.iter_mut()
                    .zip(&used[first..])
                    .for_each(|(out, &vertex)| *out = elements[vertex as usize]);
            }
        }
    }

    /// Writes the corners from `first` on, for vertices that are numbered from `base`.
    #[inline]
    pub fn write_corners(&self, streams: &Streams, first: usize, base: u32, out: &mut [u32]) {
        let corners = match &self.corners {
            Corners::InOrder => {
                return out
                    .iter_mut()
                    .enumerate()
                    .for_each(|(n, out)| *out = base + (first + n) as u32);
            }
            Corners::Stream(id) => streams.integers(*id),
            Corners::Listed(corners) => corners,
        };
        let shift = match self.used {
            Used::From(start) => base.wrapping_sub(start as u32),
            Used::Listed(_) => base,
        };
        out.iter_mut()
            .zip(&corners[first..])
            .for_each(|(out, corner)| *out = corner.wrapping_add(shift));
    }
}
