//! The stretches of a plan's buffer: where each comes from, and how it is written.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::encode::{RowLayout, Scratch};
use crate::accessor::{Layout, Run, Schedule, Span};
use crate::error::Result;
use crate::memory::{self, Output, PIECE, Region};
use crate::source::{Bytes, Place, Source, Window};

/// Why the file's own bytes cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Repack {
    /// The API lacks the vertex format or index type, or has it only as an option.
    Format,
    /// The stride is too short, too long or unaligned.
    Stride,
    /// The offset within the view is unaligned.
    Alignment,
    /// The accessor is sparse.
    Sparse,
    /// The accessor has no view, and stands for zeros.
    Zeros,
    /// The API lacks fans or loops, or has them only as an option.
    Topology,
    /// The restart value names a vertex of a list, or primitive restart is ruled out.
    Restart,
}

impl Repack {
    /// Where a layout's elements are, if they are all in one place.
    pub(super) fn unless_contiguous(layout: &Layout) -> Result<Run, Self> {
        match layout.sparse() {
            Some(_) => Err(Self::Sparse),
            None => layout.base().ok_or(Self::Zeros),
        }
    }
}

impl fmt::Display for Repack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Format => "the API lacks the format",
            Self::Stride => "the API cannot use the stride",
            Self::Alignment => "the offset is unaligned",
            Self::Sparse => "the accessor is sparse",
            Self::Zeros => "the accessor has no view",
            Self::Topology => "the API lacks the topology",
            Self::Restart => "an index is the restart value",
        })
    }
}

/// Where a [`Segment`]'s bytes come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// One of the file's buffers, untouched.
    Buffer {
        /// The position in `/buffers`.
        buffer: usize,
        /// The position of the first byte in that buffer.
        offset: u64,
    },
    /// What a Draco or meshopt stream decodes to. Draco's indices have their accessor's type.
    Decompressed {
        /// The stream's position in `/bufferViews`.
        view: usize,
    },
    /// Values that were repacked.
    Repacked,
}

impl Origin {
    pub(super) fn of(place: Place, offset: u64) -> Self {
        match place {
            Place::Buffer(buffer) => Self::Buffer {
                buffer: buffer as usize,
                offset,
            },
            Place::Meshopt(view) | Place::Draco { view, .. } => Self::Decompressed {
                view: view as usize,
            },
        }
    }
}

/// One stretch of a plan's buffer. Segments start on multiples of 4, and zeros lie between them.
pub struct Segment<'a> {
    source: &'a Source<'a>,
    offset: usize,
    content: Content,
}

pub(super) enum Content {
    Stored(Place, Range<u64>),
    Converted(Layout, RowLayout, Origin),
    Owned(Vec<u8>),
}

impl Content {
    /// The budget has made sure that it fits.
    pub fn size(&self) -> usize {
        match self {
            Self::Stored(_, bytes) => (bytes.end - bytes.start) as usize,
            Self::Converted(layout, rows, _) => layout.count() * rows.stride,
            Self::Owned(bytes) => bytes.len(),
        }
    }
}

impl<'a> Segment<'a> {
    pub(super) fn new(source: &'a Source<'a>, offset: usize, content: Content) -> Self {
        Self {
            source,
            offset,
            content,
        }
    }

    /// Where the bytes go in the plan's buffer.
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.content.size()
    }

    /// Where the bytes come from.
    pub fn origin(&self) -> Origin {
        match self.content {
            Content::Stored(place, ref bytes) => Origin::of(place, bytes.start),
            Content::Converted(.., origin) => origin,
            Content::Owned(_) => Origin::Repacked,
        }
    }

    /// The bytes. They are borrowed from an asset in memory, unless they have to be converted.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.content {
            Content::Owned(bytes) => return Ok(Cow::Borrowed(bytes)),
            Content::Stored(place, range) => {
                if let Bytes::Memory(bytes) = self.source.bytes(*place)? {
                    return Ok(Cow::Borrowed(
                        &bytes[range.start as usize..range.end as usize],
                    ));
                }
            }
            Content::Converted(..) => {}
        }
        let mut bytes = Output::new(self.content.size())?;
        write(std::slice::from_ref(self), bytes.region())?;
        Ok(Cow::Owned(bytes.into_vec()))
    }

    pub(super) fn padded_end(&self) -> usize {
        self.range().end.next_multiple_of(4)
    }

    /// Every place that writing this touches.
    pub(super) fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let (stored, repacked) = match &self.content {
            Content::Stored(place, _) => (Some(*place), None),
            Content::Converted(layout, ..) => (None, Some(layout.places())),
            Content::Owned(_) => (None, None),
        };
        stored.into_iter().chain(repacked.into_iter().flatten())
    }

    /// Writes the piece that starts `start` bytes into the segment.
    fn write(
        &self,
        window: &mut Window,
        scratch: &mut Scratch,
        start: usize,
        out: &mut [u8],
    ) -> Result<()> {
        match &self.content {
            Content::Owned(bytes) => out.copy_from_slice(&bytes[start..][..out.len()]),
            Content::Stored(place, range) => {
                let (bytes, start) = (self.source.bytes(*place)?, range.start + start as u64);
                window.read_at(*place, bytes, start, out)?;
            }
            Content::Converted(layout, rows, _) => {
                let stage = memory::scratch(&mut scratch.stage, out.len())?;
                stage.fill(0);
                let first = start / rows.stride;
                let piece = layout.slice(first..first + layout.piece());
                scratch
                    .encoder
                    .read(self.source, window, &piece, *rows, stage)?;
                out.copy_from_slice(stage);
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segment")
            .field("range", &self.range())
            .field("origin", &self.origin())
            .finish()
    }
}

/// Writes consecutive segments, and zeros after each, over all of `out`.
pub(super) fn write(segments: &[Segment<'_>], mut out: Region<'_, u8>) -> Result<()> {
    let mut schedule = Schedule::new();
    for segment in segments {
        let (source, size) = (segment.source, segment.content.size());
        let mut bytes = out.split_off(size);
        out.split_off(size.next_multiple_of(4) - size)
            .take()
            .fill(0);
        if let Content::Converted(layout, RowLayout { stride, .. }, _) = &segment.content {
            schedule.add_pieces(source, [layout], layout.pieces(*stride), |elements| {
                let piece = bytes.split_off(elements.len() * stride);
                (segment, elements.start * stride, piece)
            })?;
            continue;
        }
        for start in (0..size).step_by(2 * PIECE) {
            let piece = bytes.split_off(2 * PIECE);
            let span = match &segment.content {
                Content::Stored(place, range) => Some(Span {
                    place: *place,
                    start: range.start + start as u64,
                    end: range.start + (start + piece.len()) as u64,
                }),
                _ => None,
            };
            schedule.add(source, span, piece.len(), (segment, start, piece))?;
        }
    }
    out.take().fill(0);
    schedule.run(|window, scratch, (segment, start, out)| {
        segment.write(window, scratch, *start, out.take())
    })
}
