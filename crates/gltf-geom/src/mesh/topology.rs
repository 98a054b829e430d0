//! The seven modes, and how each makes points, lines or triangles of a sequence (§3.7.2.1).

use std::borrow::Cow;
use std::fmt;

use crate::error::{Result, require_at_most};
use crate::memory::{self, PIECE, Threads};

/// How a primitive's vertices are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Each vertex is a point.
    Points,
    /// Each pair of vertices is a line.
    Lines,
    /// A line strip whose end is joined to its start.
    LineLoop,
    /// Each vertex is joined to the next.
    LineStrip,
    /// Each three vertices are a triangle.
    Triangles,
    /// Each vertex makes a triangle with the two before it.
    TriangleStrip,
    /// Each vertex makes a triangle with the one before it and the first.
    TriangleFan,
}

/// A mode's name and the corners of each of its items, in the order of the codes.
const MODES: [(Mode, &str, usize); 7] = [
    (Mode::Points, "points", 1),
    (Mode::Lines, "lines", 2),
    (Mode::LineLoop, "line loop", 2),
    (Mode::LineStrip, "line strip", 2),
    (Mode::Triangles, "triangles", 3),
    (Mode::TriangleStrip, "triangle strip", 3),
    (Mode::TriangleFan, "triangle fan", 3),
];

impl Mode {
    /// The mode with this `mode` code.
    pub fn from_code(code: u64) -> Option<Self> {
        Some(MODES.get(usize::try_from(code).ok()?)?.0)
    }

    /// The `mode` code, which is also OpenGL's.
    pub const fn code(self) -> u32 {
        self as u32
    }

    /// The vertices of each item: 1 for points, 2 for lines, 3 for triangles.
    pub const fn corners(self) -> usize {
        MODES[self as usize].2
    }

    pub(crate) fn is_triangles(self) -> bool {
        self.corners() == 3
    }

    pub(crate) fn is_lines(self) -> bool {
        self.corners() == 2
    }

    /// Whether the items are separate, and not a strip, loop or fan.
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Points | Self::Lines | Self::Triangles)
    }

    /// The list of the same kind of item.
    pub(crate) fn as_list(self) -> Self {
        [Self::Points, Self::Lines, Self::Triangles][self.corners() - 1]
    }

    /// How many items a sequence of this length makes, if nothing splits it.
    pub(crate) fn items(self, length: u64) -> u64 {
        match self {
            Self::Points | Self::Lines | Self::Triangles => length / self.corners() as u64,
            Self::LineLoop if length >= 2 => length,
            _ => length.saturating_sub(self.corners() as u64 - 1),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(MODES[*self as usize].1)
    }
}

/// As its code.
impl serde::Serialize for Mode {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.code())
    }
}

/// The order in which a primitive's vertices are drawn.
#[derive(Debug, Clone)]
pub(crate) struct Sequence<'a> {
    pub mode: Mode,
    pub vertices: usize,
    /// `None` if the vertices are drawn in their own order.
    pub indices: Option<Cow<'a, [u32]>>,
    pub restart: Option<u32>,
}

impl<'a> Sequence<'a> {
    /// An upper bound on the number of items, exact unless there are restarts.
    pub fn most_items(&self) -> usize {
        let length = self
            .indices
            .as_ref()
            .map_or(self.vertices, |indices| indices.len());
        self.mode.items(length as u64) as usize
    }

    /// The items, where `N` is the mode's number of corners. An incomplete last one is dropped.
    pub fn into_items<const N: usize>(self) -> Result<Cow<'a, [[u32; N]]>> {
        Ok(match self.into_corners()? {
            Cow::Borrowed(corners) => Cow::Borrowed(corners.as_chunks().0),
            // A vector changes type in place only if its capacity divides evenly, so shed the spare.
            Cow::Owned(corners) => {
                Cow::Owned(bytemuck::cast_vec(corners.into_boxed_slice().into_vec()))
            }
        })
    }

    /// The corners of all the items, one after another.
    pub fn into_corners(self) -> Result<Cow<'a, [u32]>> {
        let length = self.most_items().saturating_mul(self.mode.corners());
        if self.indices.is_none() {
            require_at_most("vertices", self.vertices, u32::MAX)?;
        }
        if self.mode.is_list() {
            return Ok(match self.indices {
                Some(Cow::Borrowed(indices)) => Cow::Borrowed(&indices[..length]),
                Some(Cow::Owned(mut indices)) => {
                    indices.truncate(length);
                    Cow::Owned(indices)
                }
                None => {
                    Cow::Owned(Threads::ONE.filled(length, PIECE / 4, |(), start, piece| {
                        piece
                            .iter_mut()
                            .enumerate()
                            .for_each(|(n, corner)| *corner = (start + n) as u32);
                        Ok(())
                    })?)
                }
            });
        }

        let mut corners = memory::with_capacity(length)?;
        match &self.indices {
            None => unroll(self.mode, self.vertices, |n| n as u32, &mut corners),
            Some(indices) => {
                for run in indices.split(|&index| Some(index) == self.restart) {
                    unroll(self.mode, run.len(), |n| run[n], &mut corners);
                }
            }
        }
        Ok(Cow::Owned(corners))
    }
}

/// Appends the items of one strip, loop or fan.
fn unroll(mode: Mode, length: usize, vertex: impl Fn(usize) -> u32, corners: &mut Vec<u32>) {
    for i in 0..mode.items(length as u64) as usize {
        match mode {
            // Every other triangle is turned over, so that all face the same way.
            Mode::TriangleStrip => corners.extend([i, i + 1 + i % 2, i + 2 - i % 2].map(&vertex)),
            Mode::TriangleFan => corners.extend([i + 1, i + 2, 0].map(&vertex)),
            _ => corners.extend([i, if i + 1 == length { 0 } else { i + 1 }].map(&vertex)),
        }
    }
}
