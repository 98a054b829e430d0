//! Lays out a plan's buffer, so that bytes that several primitives use are in it once.

use std::collections::HashMap;
use std::ops::Range;

use super::encode::RowLayout;
use super::segment::{Content, Origin, Segment};
use crate::accessor::Layout;
use crate::error::Result;
use crate::memory::{self, Budget};
use crate::source::{Place, Source};

/// Collects requests for bytes, and then gives each a position.
#[derive(Default)]
pub(super) struct Arena {
    requests: usize,
    kept: Vec<Kept>,
    made: Vec<Content>,
    /// The requests that are answered by something in `made`.
    uses: Vec<(usize, ContentId)>,
    repacked: HashMap<(Layout, RowLayout, Origin), ContentId>,
}

/// Names bytes that the arena is to make, as opposed to those that it takes from the file.
#[derive(Debug, Clone, Copy)]
pub(super) struct ContentId(usize);

struct Kept {
    request: usize,
    place: Place,
    /// The bytes of the place whose position is this, modulo 4, go on multiples of 4.
    phase: u64,
    bytes: Range<u64>,
}

impl Arena {
    /// Requests the bytes of a layout as they are stored.
    pub fn keep(&mut self, layout: &Layout, phase: u64) -> Result<()> {
        let request = self.next_request();
        let Some(span) = layout.base_span(0..layout.count()) else {
            return Ok(());
        };
        memory::push(
            &mut self.kept,
            Kept {
                request,
                place: span.place,
                phase,
                bytes: span.start..span.end,
            },
        )
    }

    /// Requests a layout's elements as these rows.
    pub fn repack(
        &mut self,
        layout: Layout,
        rows: RowLayout,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        self.convert((layout, rows, Origin::Repacked), budget)
    }

    /// Requests decompressed indices in the type of their accessor. They count as the file's own.
    pub fn narrow(
        &mut self,
        layout: Layout,
        rows: RowLayout,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let origin = layout
            .base()
            .map_or(Origin::Repacked, |run| Origin::of(run.place, run.offset));
        self.convert((layout, rows, origin), budget)
    }

    fn convert(&mut self, key: (Layout, RowLayout, Origin), budget: &mut Budget<'_>) -> Result<()> {
        if let Some(&made) = self.repacked.get(&key) {
            return self.reuse(made);
        }
        let (layout, rows, origin) = key.clone();
        layout.spend(budget, rows.stride)?;
        let made = self.make(Content::Converted(layout, rows, origin))?;
        self.repacked.insert(key, made);
        self.reuse(made)
    }

    pub fn reuse(&mut self, made: ContentId) -> Result<()> {
        let request = self.next_request();
        memory::push(&mut self.uses, (request, made))
    }

    /// Appends segments, each on a multiple of 4, and returns the position of each request in turn.
    pub fn arrange<'a>(
        mut self,
        source: &'a Source<'a>,
        segments: &mut Vec<Segment<'a>>,
        budget: &mut Budget<'_>,
    ) -> Result<impl Iterator<Item = usize> + use<>> {
        let mut positions = memory::zeroed::<usize>(self.requests)?;
        let mut append = |content: Content| -> Result<usize> {
            let offset = segments.last().map_or(0, Segment::padded_end);
            if content.size() > 0 {
                memory::push(segments, Segment::new(source, offset, content))?;
            }
            Ok(offset)
        };

        self.kept
            .sort_unstable_by_key(|kept| (kept.place, kept.phase, kept.bytes.start));
        let mut rest = &self.kept[..];
        while let Some(&Kept {
            place,
            phase,
            ref bytes,
            ..
        }) = rest.first()
        {
            let (start, mut end) = (bytes.start - (bytes.start - phase) % 4, bytes.end);
            // Ranges join if they overlap, or if only padding separates them.
            let joins = |kept: &&Kept| {
                let joins =
                    (kept.place, kept.phase) == (place, phase) && kept.bytes.start < end + 4;
                end = if joins { end.max(kept.bytes.end) } else { end };
                joins
            };
            let joined;
            (joined, rest) = rest.split_at(rest.iter().take_while(joins).count());
            budget.spend(end - start, 1)?;
            let offset = append(Content::Stored(place, start..end))?;
            for kept in joined {
                positions[kept.request] = offset + (kept.bytes.start - start) as usize;
            }
        }

        let offsets = self
            .made
            .into_iter()
            .map(append)
            .collect::<Result<Vec<_>>>()?;
        for (request, ContentId(made)) in self.uses {
            positions[request] = offsets[made];
        }
        Ok(positions.into_iter())
    }

    /// Takes over content, for [`Self::reuse`] to request.
    pub fn make(&mut self, content: Content) -> Result<ContentId> {
        memory::push(&mut self.made, content)?;
        Ok(ContentId(self.made.len() - 1))
    }

    fn next_request(&mut self) -> usize {
        self.requests += 1;
        self.requests - 1
    }
}
