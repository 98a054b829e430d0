//! Reads many accessors at once: sized first, allocated once, and shared out by bytes.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::accessor::{Destination, Layout};
use crate::element::{ComponentType, Format};
use crate::error::Result;
use crate::kernel::{Largest, level_for};
use crate::memory::{self, Budget, FreeNote, PIECE, Pages};
use crate::source::{Place, Source, Window};

/// Setting out to read a stream takes about as long as writing this many bytes.
const PER_STREAM: usize = 128;

/// The number of a stream in its plan.
pub(crate) type StreamId = u32;

/// What a stream is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Words {
    Floats,
    /// As `u32`, with the largest noted.
    Indices,
}

/// The streams to read. Asking twice for the same one gives the same id.
pub(crate) struct Plan<'s> {
    source: &'s Source<'s>,
    pub budget: Budget<'s>,
    requests: Vec<(Layout, Words)>,
    /// For each accessor, 1 + the id of the first stream made from it, or 0.
    first_use: Vec<StreamId>,
    /// The rare streams that use an accessor in a second way.
    other_uses: HashMap<(Layout, Words), StreamId>,
}

/// The result of a plan: every stream, packed, in one allocation.
#[derive(Debug)]
pub(crate) struct Streams {
    words: Vec<u32>,
    entries: Vec<Entry>,
    _note: FreeNote,
}

#[derive(Debug)]
struct Entry {
    words: Range<usize>,
    format: Format,
    largest: [AtomicU32; 2],
}

/// What a thread reads in one go: part of a long stream, or a run of whole short ones.
struct Part<'w> {
    streams: Range<usize>,
    elements: Option<Range<usize>>,
    out: &'w mut [u32],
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
    pub fn add(&mut self, layout: Layout, words: Words) -> Result<StreamId> {
        let (request, id) = ((layout, words), self.requests.len() as StreamId);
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
        let (source, requests) = (self.source, &mem::take(&mut self.requests));
        source.unpack_meshopt(
            requests.iter().flat_map(|(layout, _)| layout.places()),
            &mut self.budget,
        )?;

        // Streams without a view go last. They are mostly zeros, whose pages are never touched.
        let (mut entries, mut ends) = (memory::prepared(requests.len())?, [0, 0]);
        ends[1] = requests
            .iter()
            .filter(|(layout, _)| layout.base().is_some())
            .map(|(layout, _)| length(layout))
            .sum();
        for (layout, _) in requests {
            let end = &mut ends[usize::from(layout.base().is_none())];
            let words = *end..*end + length(layout);
            *end = words.end;
            entries.push(Entry {
                words,
                format: layout.format(),
                largest: Default::default(),
            });
        }

        let mut words = memory::zeroed::<u32>(ends[1])?;
        let (dense, zeros) = words.split_at_mut(ends[0]);
        let pages = Pages::new(dense);
        let mut parts = cut(requests, [dense, zeros]);
        // In the order of their input, interleaved attributes meet and share each fetch.
        parts.sort_by_key(|part| part.input(requests));

        let bytes = 4 * ends[1] + PER_STREAM * requests.len();
        let (share, mut rest) = (source.threads.share(bytes), &mut parts[..]);
        let shares = std::iter::from_fn(|| {
            let mut weight = 0;
            let is_full = |part: &Part<'_>| {
                weight += part.weight();
                weight >= share
            };
            let taken = rest
                .iter()
                .position(is_full)
                .map_or(rest.len(), |last| last + 1);
            rest.split_off_mut(..taken)
                .filter(|parts| !parts.is_empty())
        });
        source
            .threads
            .for_each(bytes, shares, |window: &mut Window, parts| {
                parts
                    .iter_mut()
                    .try_for_each(|part| part.read(source, window, requests, &entries, &pages))
            })?;
        Ok(Streams {
            words,
            entries,
            _note: FreeNote(4 * ends[0]),
        })
    }
}

fn length(layout: &Layout) -> usize {
    layout.count() * layout.format().components()
}

/// Cuts the streams, and the memory for those with and without a view, into parts.
fn cut<'w>(requests: &[(Layout, Words)], mut memory: [&'w mut [u32]; 2]) -> Vec<Part<'w>> {
    let mut parts = Vec::new();
    let mut add = |streams: Range<usize>, elements, length: usize| {
        let memory = &mut memory[usize::from(requests[streams.start].0.base().is_none())];
        let out = memory.split_off_mut(..length).unwrap_or_default();
        parts.push(Part {
            streams,
            elements,
            out,
        });
    };

    let is_short = |layout: &Layout| layout.base().is_some() && layout.count() <= layout.piece();
    let mut next = 0;
    while let Some((layout, _)) = requests.get(next) {
        let start = next;
        let mut words = 0;
        while let Some((layout, _)) = requests
            .get(next)
            .filter(|(layout, _)| is_short(layout) && words * 4 < PIECE)
        {
            words += length(layout);
            next += 1;
        }
        if next > start {
            add(start..next, None, words);
            continue;
        }
        next += 1;
        // Plain zeros need no reading, so they are not worth cutting up.
        let piece = if layout.base().is_some() {
            layout.piece()
        } else {
            layout.count().max(1)
        };
        // Even an empty stream gets a part, in which its sparse indices are checked.
        for first in (0..layout.count().max(1)).step_by(piece) {
            let elements = first..layout.count().min(first + piece);
            add(
                start..next,
                Some(elements.clone()),
                elements.len() * layout.format().components(),
            );
        }
    }
    parts
}

impl Part<'_> {
    fn input(&self, requests: &[(Layout, Words)]) -> Option<(Place, u64)> {
        let run = requests[self.streams.start].0.base()?;
        let skipped = self.elements.as_ref().map_or(0, |elements| elements.start);
        Some((run.place, run.offset + skipped as u64 * run.stride as u64))
    }

    fn weight(&self) -> usize {
        size_of_val(self.out) + PER_STREAM * self.streams.len()
    }

    fn read(
        &mut self,
        source: &Source<'_>,
        window: &mut Window,
        requests: &[(Layout, Words)],
        entries: &[Entry],
        pages: &Pages,
    ) -> Result<()> {
        if requests[self.streams.start].0.base().is_some() {
            pages.prepare(self.out);
        }
        let mut rest = &mut *self.out;
        for ((layout, words), entry) in requests[self.streams.clone()]
            .iter()
            .zip(&entries[self.streams.clone()])
        {
            let piece = self.elements.clone().map(|elements| layout.slice(elements));
            let layout = piece.as_ref().unwrap_or(layout);
            let out = rest.split_off_mut(..length(layout)).unwrap_or_default();
            let component = if *words == Words::Floats {
                ComponentType::F32
            } else {
                ComponentType::U32
            };
            let (bytes, stride) = (bytemuck::cast_slice_mut(out), layout.size_as(component));
            layout.read(
                source,
                window,
                Destination {
                    bytes,
                    component,
                    stride,
                    is_zeroed: true,
                },
            )?;

            if *words == Words::Indices {
                let Largest { any, end } = Largest::of(
                    level_for(out.len()),
                    out,
                    layout.format().component.restart(),
                );
                entry.largest[0].fetch_max(any, Relaxed);
                entry.largest[1].fetch_max(end, Relaxed);
            }
        }
        Ok(())
    }
}

impl Streams {
    pub fn into_words(self) -> Vec<u32> {
        self.words
    }

    pub fn words(&self, id: StreamId) -> &[u32] {
        &self.words[self.entries[id as usize].words.clone()]
    }

    pub fn floats(&self, id: StreamId) -> &[f32] {
        bytemuck::cast_slice(self.words(id))
    }

    /// How the stream was stored.
    pub fn format(&self, id: StreamId) -> Format {
        self.entries[id as usize].format
    }

    /// The largest value of a stream that was read as [`Words::Indices`].
    pub fn largest(&self, id: StreamId) -> Largest {
        let [any, end] = self.entries[id as usize]
            .largest
            .each_ref()
            .map(|value| value.load(Relaxed));
        Largest { any, end }
    }

    /// The size of all the streams.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}
