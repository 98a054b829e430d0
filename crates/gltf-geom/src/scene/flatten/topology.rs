//! Which of a primitive's vertices are used, and its triangles, lines or points in terms of those.

use std::borrow::Cow;

use crate::decode::{StreamId, Streams};
use crate::error::Result;
use crate::memory;
use crate::mesh::{IndexRule, Mode, Sequence};

/// Everything that decides a [`Topology`]. Primitives that agree on it share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    pub mode: Mode,
    pub vertices: usize,
    pub indices: Option<(StreamId, IndexRule)>,
    /// Whether each corner is to be a vertex of its own, as generated normals and tangents need.
    pub unweld: bool,
}

#[derive(Debug)]
pub(super) struct Topology {
    pub vertices: usize,
    pub corner_count: usize,
    used: Used,
    corners: Corners,
}

/// Which of the primitive's vertices each of ours is.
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
    /// Likewise, if the vertices are consecutive.
    Listed(Vec<u32>),
}

impl Recipe {
    /// The most corners there can be.
    pub fn most_corners(&self, index_count: Option<usize>) -> u64 {
        self.mode
            .items(index_count.unwrap_or(self.vertices) as u64)
            .saturating_mul(self.mode.corners() as u64)
    }

    pub fn build(&self, streams: &Streams) -> Result<Topology> {
        let Self {
            mode,
            vertices,
            indices,
            unweld,
        } = *self;
        if let Some((id, rule)) = indices {
            rule.check(streams.words(id), 0, streams.largest(id))?;
        } else if mode.is_list() {
            let count = self.most_corners(None) as usize;
            return Ok(Topology {
                vertices: count,
                corner_count: count,
                used: Used::From(0),
                corners: Corners::InOrder,
            });
        }

        let (stream, restart) = (
            indices.map(|(id, _)| id),
            indices.and_then(|(_, rule)| rule.restart),
        );
        let indices = stream.map(|id| Cow::Borrowed(streams.words(id)));
        let list = Sequence {
            mode,
            vertices,
            indices,
            restart,
        }
        .into_corners()?;
        let corner_count = list.len();
        if unweld {
            let used = Used::Listed(owned(list)?);
            return Ok(Topology {
                vertices: corner_count,
                corner_count,
                used,
                corners: Corners::InOrder,
            });
        }

        let (vertices, used, renumbered) = compact(&list)?;
        let corners = match (renumbered, list, stream) {
            (Some(renumbered), ..) => Corners::Listed(renumbered),
            (None, Cow::Borrowed(_), Some(id)) => Corners::Stream(id),
            (None, list, _) => Corners::Listed(owned(list)?),
        };
        Ok(Topology {
            vertices,
            corner_count,
            used,
            corners,
        })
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
    /// The primitive's own number for one of our vertices.
    #[inline]
    pub fn original(&self, vertex: usize) -> usize {
        match &self.used {
            Used::From(first) => first + vertex,
            Used::Listed(used) => used[vertex] as usize,
        }
    }

    /// The elements of a stream for some of our vertices, if they lie in it just so.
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
            Corners::Stream(id) => streams.words(*id),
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
