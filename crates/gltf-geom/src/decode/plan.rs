//! Reads many accessors at once: sized first, allocated once, and shared out by bytes.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::accessor::{Destination, Layout, Schedule, TASK_COST};
use crate::element::{ComponentType, Format};
use crate::error::Result;
use crate::kernel::{IndexScan, Largest};
use crate::memory::{self, Budget, Output, PIECE, Region};
use crate::source::{Source, Window};

/// The number of a stream in its plan.
pub(crate) type StreamId = u32;

/// What a stream is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ReadAs {
    Floats,
    /// As `u32`, with the largest noted.
    Indices,
}

impl ReadAs {
    fn component(self) -> ComponentType {
        match self {
            Self::Floats => ComponentType::F32,
            Self::Indices => ComponentType::U32,
        }
    }
}

/// The streams to read. Asking twice for the same one gives the same id.
pub(crate) struct Plan<'s> {
    source: &'s Source<'s>,
    pub budget: Budget<'s>,
    requests: Vec<(Layout, ReadAs)>,
    /// For each accessor, 1 + the id of the first stream made from it, or 0.
    first_use: Vec<StreamId>,
    /// The rare streams that use an accessor in a second way.
    other_uses: HashMap<(Layout, ReadAs), StreamId>,
}

/// The result of a plan: every stream, packed, in one allocation.
#[derive(Debug)]
pub(crate) struct Streams {
    /// Floats are there as their bits.
    values: Output<u32>,
    entries: Vec<Entry>,
    /// The streams that are not in the allocation, because they share the Draco decoder's memory.
    shared: HashMap<StreamId, Arc<Vec<u32>>>,
}

#[derive(Debug)]
struct Entry {
    range: Range<usize>,
    format: Format,
    scan: IndexScan,
}

/// What a thread reads in one go: part of a long stream, or a run of whole short ones.
struct Part<'w> {
    streams: Range<usize>,
    elements: Option<Range<usize>>,
    out: Region<'w, u32>,
}

impl<'s> Plan<'s> {
    pub fn new(source: &'s Source<'s>, budget: Budget<'s>) -> Result<Self> {
        source.require_readable()?;
        let first_use = memory::zeroed(source.document.accessors.len())?;
        Ok(Self {
            source,
            budget,
            requests: Vec::new(),
            first_use,
            other_uses: HashMap::new(),
        })
    }

    /// Makes room for about this many streams.
    pub fn expect(&mut self, streams: usize) -> Result<()> {
        self.requests = memory::prepared(streams)?;
        Ok(())
    }

    /// The number of distinct streams so far.
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    #[inline]
    pub fn add(&mut self, layout: Layout, read_as: ReadAs) -> Result<StreamId> {
        let (request, id) = ((layout, read_as), self.requests.len() as StreamId);
        match request.0.accessor().map(|index| &mut self.first_use[index]) {
            Some(first @ 0) => *first = id + 1,
            Some(first) if self.requests[*first as usize - 1] == request => return Ok(*first - 1),
            _ => match *self.other_uses.entry(request.clone()).or_insert(id) {
                known if known != id => return Ok(known),
                _ => {}
            },
        }
        request
            .0
            .spend(&mut self.budget, request.0.size_as(ComponentType::F32))?;
        memory::push(&mut self.requests, request)?;
        Ok(id)
    }

    pub fn run(&mut self) -> Result<Streams> {
        self.run_sharing(false)
    }

    /// If `may_share`, what Draco has decoded in the right type is not copied.
    pub fn run_sharing(&mut self, may_share: bool) -> Result<Streams> {
        let (source, mut requests) = (self.source, mem::take(&mut self.requests));
        source.unpack(
            requests.iter().flat_map(|(layout, _)| layout.places()),
            &mut self.budget,
        )?;

        let mut shared = HashMap::new();
        for (id, (layout, read_as)) in (0..).zip(&mut requests).filter(|_| may_share) {
            if let Some(words) = layout.draco_words(source, read_as.component())? {
                shared.insert(id, words);
                *layout = layout.slice(0..0);
            }
        }
        let requests = &requests;

        // Streams without a view go last. They are mostly zeros, whose pages are never touched.
        let (mut entries, mut ends) = (memory::prepared(requests.len())?, [0, 0]);
        ends[1] = requests
            .iter()
            .filter(|(layout, _)| layout.base().is_some())
            .map(|(layout, _)| length(layout))
            .sum();
        for (layout, _) in requests {
            let end = &mut ends[usize::from(layout.base().is_none())];
            let range = *end..*end + length(layout);
            *end = range.end;
            entries.push(Entry {
                range,
                format: layout.format(),
                scan: IndexScan::default(),
            });
        }

        let mut values = Output::partly_written(ends[1], ends[0])?;
        let mut zeros = values.region();
        let dense = zeros.split_off(ends[0]);
        schedule(source, requests, [dense, zeros])?
            .run(|window, (), part| part.read(source, window, requests, &entries))?;
        for (&id, words) in &shared {
            if let (layout, ReadAs::Indices) = &requests[id as usize] {
                entries[id as usize]
                    .scan
                    .add(words, layout.format().component.restart());
            }
        }
        Ok(Streams {
            values,
            entries,
            shared,
        })
    }
}

fn length(layout: &Layout) -> usize {
    layout.count() * layout.format().components()
}

/// Cuts the streams, and the memory for those with and without a view, into parts.
fn schedule<'s, 'w>(
    source: &'s Source<'s>,
    requests: &[(Layout, ReadAs)],
    [mut dense, mut zeros]: [Region<'w, u32>; 2],
) -> Result<Schedule<'s, Part<'w>>> {
    let is_short = |layout: &Layout| layout.base().is_some() && layout.count() <= layout.piece();
    let (mut schedule, mut next) = (Schedule::new(), 0);
    while let Some((layout, _)) = requests.get(next) {
        let (start, mut total) = (next, 0);
        while let Some((layout, _)) = requests
            .get(next)
            .filter(|(layout, _)| is_short(layout) && total * 4 < PIECE)
        {
            total += length(layout);
            next += 1;
        }
        if next > start {
            let layouts = requests[start..next].iter();
            let spans = layouts.flat_map(|(layout, _)| layout.spans(0..layout.count()));
            let part = Part {
                streams: start..next,
                elements: None,
                out: dense.split_off(total),
            };
            schedule.add(source, spans, 4 * total + TASK_COST * (next - start), part)?;
            continue;
        }

        next += 1;
        let components = layout.format().components();
        let (mut pieces, mut memory) = (layout.pieces(4 * components), &mut dense);
        if layout.base().is_none() {
            // Plain zeros need no reading, so they are not worth cutting up.
            (pieces.step, memory) = (usize::MAX, &mut zeros);
        }
        schedule.add_pieces(source, [layout], pieces, |elements| Part {
            streams: start..next,
            out: memory.split_off(elements.len() * components),
            elements: Some(elements),
        })?;
    }
    Ok(schedule)
}

impl Part<'_> {
    fn read(
        &mut self,
        source: &Source<'_>,
        window: &mut Window,
        requests: &[(Layout, ReadAs)],
        entries: &[Entry],
    ) -> Result<()> {
        let (is_zeroed, mut rest) = (self.out.is_zeroed(), self.out.take());
        for ((layout, read_as), entry) in requests[self.streams.clone()]
            .iter()
            .zip(&entries[self.streams.clone()])
        {
            let piece = self.elements.clone().map(|elements| layout.slice(elements));
            let layout = piece.as_ref().unwrap_or(layout);
            let out = rest.split_off_mut(..length(layout)).unwrap_or_default();
            let component = read_as.component();
            let to = Destination {
                bytes: bytemuck::cast_slice_mut(out),
                component,
                stride: layout.size_as(component),
                is_zeroed,
            };
            layout.read(source, window, to)?;
            if *read_as == ReadAs::Indices {
                entry.scan.add(out, layout.format().component.restart());
            }
        }
        Ok(())
    }
}

impl Streams {
    pub fn into_vec(self) -> Vec<u32> {
        assert!(self.shared.is_empty(), "the streams are not contiguous");
        self.values.into_vec()
    }

    /// A stream that was read as [`ReadAs::Indices`].
    pub fn integers(&self, id: StreamId) -> &[u32] {
        match self.entries[id as usize].range.clone() {
            range if range.is_empty() => self.shared.get(&id).map_or(&[], |words| words),
            range => &self.values[range],
        }
    }

    pub fn floats(&self, id: StreamId) -> &[f32] {
        bytemuck::cast_slice(self.integers(id))
    }

    /// How the stream was stored.
    pub fn format(&self, id: StreamId) -> Format {
        self.entries[id as usize].format
    }

    /// The largest value of a stream that was read as [`ReadAs::Indices`].
    pub fn largest(&self, id: StreamId) -> Largest {
        self.entries[id as usize].scan.largest()
    }

    /// The size of all the streams.
    pub fn bytes(&self) -> usize {
        let shared = self.shared.values().map(|words| words.len());
        size_of::<u32>() * (self.values.len() + shared.sum::<usize>())
    }
}
