//! The stretches of a plan's buffer: where each comes from, and how it is written.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::ops::Range;

use super::encode::{RowLayout, Scratch};
use super::interleave::Interleaved;
use crate::accessor::{Layout, Run, Schedule, Span};
use crate::error::{Error, Result};
use crate::memory::{self, Output, PIECE, Region};
use crate::source::{Bytes, Place, Source, Window};

/// How much of a buffer is put together at a time on its way to a writer.
const STREAMED: usize = 8 << 20;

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
    /// The caller's [`VertexLayout`](super::VertexLayout) dictates the form.
    Layout,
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
            Self::Layout => "the vertex layout is dictated",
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
    Interleaved(Interleaved),
    Owned(Vec<u8>),
}

impl Content {
    /// The budget has made sure that it fits.
    pub fn size(&self) -> usize {
        match self {
            Self::Stored(_, bytes) => (bytes.end - bytes.start) as usize,
            Self::Converted(layout, rows, _) => layout.count() * rows.stride,
            Self::Interleaved(vertices) => vertices.size(),
            Self::Owned(bytes) => bytes.len(),
        }
    }

    /// The size of an element, and how many elements to write at a time.
    fn stride_and_step(&self) -> (usize, usize) {
        match self {
            Self::Converted(layout, rows, _) => (rows.stride, layout.piece()),
            Self::Interleaved(vertices) => (vertices.blank.len(), vertices.pieces().step),
            Self::Stored(..) | Self::Owned(_) => (1, 2 * PIECE),
        }
    }

    /// The bytes that writing these elements reads.
    fn spans(&self, elements: Range<usize>) -> impl Iterator<Item = Span> {
        let (stored, converted, interleaved) = match self {
            Self::Stored(place, bytes) => {
                let [start, end] = [elements.start, elements.end].map(|at| bytes.start + at as u64);
                let place = *place;
                (Some(Span { place, start, end }), None, None)
            }
            Self::Converted(layout, ..) => (None, Some(layout), None),
            Self::Interleaved(vertices) => (None, None, Some(vertices.layouts())),
            Self::Owned(_) => (None, None, None),
        };
        let layouts = converted
            .into_iter()
            .chain(interleaved.into_iter().flatten());
        stored
            .into_iter()
            .chain(layouts.flat_map(move |layout| layout.spans(elements.clone())))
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
            Content::Interleaved(_) | Content::Owned(_) => Origin::Repacked,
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
            Content::Converted(..) | Content::Interleaved(_) => {}
        }
        let mut bytes = Output::new(self.content.size())?;
        write_pieces(self.pieces(), self.offset, bytes.region())?;
        Ok(Cow::Owned(bytes.into_vec()))
    }

    pub(super) fn padded_end(&self) -> usize {
        self.range().end.next_multiple_of(4)
    }

    /// Every place that writing this touches.
    pub(super) fn places(&self) -> impl Iterator<Item = Place> {
        self.content.spans(0..1).map(|span| span.place)
    }

    fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let (size, (stride, step)) = (self.content.size(), self.content.stride_and_step());
        let step = stride.saturating_mul(step);
        (0..size).step_by(step).map(move |start| Piece {
            segment: self,
            bytes: start..size.min(start.saturating_add(step)),
        })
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
            Content::Interleaved(vertices) => {
                scratch.stage.clear();
                vertices.write(
                    self.source,
                    window,
                    scratch,
                    start / vertices.blank.len(),
                    out,
                )?;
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

/// The bytes of a segment that one task writes.
struct Piece<'s> {
    segment: &'s Segment<'s>,
    bytes: Range<usize>,
}

/// Writes the segments over all of `out`, with zeros between them.
pub(super) fn write(segments: &[Segment<'_>], out: Region<'_, u8>) -> Result<()> {
    write_pieces(segments.iter().flat_map(Segment::pieces), 0, out)
}

/// Like [`write`], for a buffer of `size` bytes that is never in memory all at once.
pub(super) fn stream(segments: &[Segment<'_>], size: usize, out: &mut dyn Write) -> Result<()> {
    let mut pieces = segments.iter().flat_map(Segment::pieces).peekable();
    let position = |piece: &Piece<'_>| piece.segment.offset + piece.bytes.start;
    let (mut start, mut batch, mut reused) = (0, Vec::new(), Vec::new());
    while start < size {
        while let Some(piece) = pieces.next_if(|piece| position(piece) - start < STREAMED) {
            memory::push(&mut batch, piece)?;
        }
        let end = pieces.peek().map_or(size, position);
        // Lengths vary a little, and a buffer that is long enough once serves for all.
        let length = (end - start).max((STREAMED + 2 * PIECE).min(size - start));
        let mut bytes = Output::reuse(reused, length)?;
        write_pieces(
            batch.drain(..),
            start,
            bytes.region().split_off(end - start),
        )?;
        out.write_all(&bytes[..end - start]).map_err(Error::write)?;
        (start, reused) = (end, bytes.into_vec());
    }
    Ok(())
}

/// Writes pieces in order over `out`, which is the plan's buffer from `position` on.
fn write_pieces<'s>(
    pieces: impl Iterator<Item = Piece<'s>>,
    mut position: usize,
    mut out: Region<'_, u8>,
) -> Result<()> {
    let mut schedule = Schedule::new();
    for Piece { segment, bytes } in pieces {
        out.split_off(segment.offset + bytes.start - position)
            .take()
            .fill(0);
        position = segment.offset + bytes.end;
        let (stride, _) = segment.content.stride_and_step();
        let spans = segment
            .content
            .spans(bytes.start / stride..bytes.end / stride);
        let task = (segment, bytes.start, out.split_off(bytes.len()));
        schedule.add(segment.source, spans, bytes.len(), task)?;
    }
    out.take().fill(0);
    schedule.run(|window, scratch, (segment, start, out)| {
        segment.write(window, scratch, *start, out.take())
    })
}
