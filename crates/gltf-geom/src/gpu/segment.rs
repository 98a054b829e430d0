//! The stretches of a plan's buffer: where each comes from, and how it is written.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::encode::{Rows, Scratch};
use crate::accessor::{Layout, Run};
use crate::error::Result;
use crate::memory::{self, PIECE, Pages};
use crate::source::{Bytes, Place, SMALL_READ, Source};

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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// One of the file's buffers, untouched.
    Buffer {
        /// The position in `/buffers`.
        buffer: usize,
        /// The position of the first byte in that buffer.
        offset: u64,
    },
    /// What a Draco or meshopt stream decodes to, untouched.
    Decompressed {
        /// The stream's position in `/bufferViews`.
        view: usize,
    },
    /// Values that were repacked.
    Repacked,
}

/// One stretch of a plan's buffer. Segments start on multiples of 4, and zeros lie between them.
pub struct Segment<'a> {
    source: &'a Source<'a>,
    offset: usize,
    content: Content,
}

pub(super) enum Content {
    Stored(Place, Range<u64>),
    Repacked(Layout, Rows),
    Owned(Vec<u8>),
}

impl Content {
    /// The budget has made sure that it fits.
    pub fn size(&self) -> usize {
        match self {
            Self::Stored(_, bytes) => (bytes.end - bytes.start) as usize,
            Self::Repacked(layout, rows) => layout.count() * rows.stride,
            Self::Owned(bytes) => bytes.len(),
        }
    }

    /// How many bytes to write at a time.
    fn piece(&self) -> usize {
        match self {
            Self::Repacked(layout, rows) => layout.piece() * rows.stride,
            _ => 2 * PIECE,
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
            Content::Stored(Place::Buffer(buffer), ref bytes) => Origin::Buffer {
                buffer: buffer as usize,
                offset: bytes.start,
            },
            Content::Stored(Place::Meshopt(view) | Place::Draco { view, .. }, _) => {
                Origin::Decompressed {
                    view: view as usize,
                }
            }
            _ => Origin::Repacked,
        }
    }

    /// The bytes. They are borrowed from an asset in memory, unless they have to be repacked.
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
            Content::Repacked(..) => {}
        }
        let mut bytes = memory::zeroed(self.content.size())?;
        let pages = Pages::new(&bytes);
        write(std::slice::from_ref(self), &mut bytes, Some(&pages))?;
        Ok(Cow::Owned(bytes))
    }

    pub(super) fn padded_end(&self) -> usize {
        self.range().end.next_multiple_of(4)
    }

    /// Every place that writing this touches.
    pub(super) fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let (stored, repacked) = match &self.content {
            Content::Stored(place, _) => (Some(*place), None),
            Content::Repacked(layout, _) => (None, Some(layout.places())),
            Content::Owned(_) => (None, None),
        };
        stored.into_iter().chain(repacked.into_iter().flatten())
    }

    /// Writes the piece that starts `start` bytes into the segment.
    fn write(&self, scratch: &mut Scratch, start: usize, out: &mut [u8]) -> Result<()> {
        match &self.content {
            Content::Owned(bytes) => out.copy_from_slice(&bytes[start..][..out.len()]),
            Content::Stored(place, range) => {
                let (bytes, start) = (self.source.bytes(*place)?, range.start + start as u64);
                if out.len() >= SMALL_READ {
                    return bytes.read_at(start, out);
                }
                out.copy_from_slice(
                    &scratch
                        .encoder
                        .window
                        .get(*place, bytes, start, out.len())?[..out.len()],
                );
            }
            Content::Repacked(layout, rows) => {
                let stage = memory::scratch(&mut scratch.stage, out.len())?;
                stage.fill(0);
                let first = start / rows.stride;
                let piece = layout.slice(first..first + layout.piece());
                scratch.encoder.read(self.source, &piece, *rows, stage)?;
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
pub(super) fn write(
    segments: &[Segment<'_>],
    mut out: &mut [u8],
    pages: Option<&Pages>,
) -> Result<()> {
    let Some(threads) = segments.first().map(|segment| segment.source.threads) else {
        out.fill(0);
        return Ok(());
    };
    let (total, mut parts) = (out.len(), Vec::new());
    for segment in segments {
        let size = segment.content.size();
        let (bytes, rest) = out.split_at_mut(size);
        let padding;
        (padding, out) = rest.split_at_mut((size.next_multiple_of(4) - size).min(rest.len()));
        padding.fill(0);
        let piece = segment.content.piece();
        for (number, bytes) in bytes.chunks_mut(piece).enumerate() {
            memory::push(&mut parts, (segment, number * piece, bytes))?;
        }
    }
    out.fill(0);

    let batch = threads.batch(total, parts.len());
    threads.for_each(total, parts.chunks_mut(batch), |scratch, parts| {
        parts.iter_mut().try_for_each(|(segment, start, out)| {
            pages.inspect(|pages| pages.prepare(out));
            segment.write(scratch, *start, out)
        })
    })
}
