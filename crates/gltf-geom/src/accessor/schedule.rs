//! The one scheduler of reads. It orders tasks by their input, shares them among threads by their
//! cost, and fetches the byte ranges of a remote source in few requests.

use std::ops::Range;
use std::ptr;

use super::Layout;
use crate::error::Result;
use crate::memory::{self, interrupt};
use crate::source::{Place, Source, Window};

/// Setting out on a task takes about as long as writing this many bytes.
pub(crate) const TASK_COST: usize = 128;
/// The least work that a thread takes at a time from a remote source, where requests are slow.
const REMOTE_SHARE: usize = 8 << 20;
/// Ranges that lie this close are fetched as one. The headers of a request are about as long.
const LONGEST_GAP: u64 = 1 << 10;

/// A range of the bytes of a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub place: Place,
    pub start: u64,
    pub end: u64,
}

impl Span {
    /// Whether reading it is a request to the caller's source. A failure is left for the read.
    fn is_remote(&self, source: &Source<'_>) -> bool {
        matches!(self.place, Place::Buffer(_))
            && source
                .bytes(self.place)
                .is_ok_and(|bytes| bytes.is_remote())
    }

    /// Sorts spans, and joins those that overlap or lie close. What some of a set of spans make
    /// always lies within what all of them make.
    pub fn coalesce(spans: &mut Vec<Self>) {
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let joins = next.place == last.place && next.start <= last.end + LONGEST_GAP;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
    }
}

/// Tasks that read from sources, each described by an item of the caller's.
pub(crate) struct Schedule<'s, T> {
    tasks: Vec<Task<'s, T>>,
    /// The bytes that the tasks read, where those are remote.
    spans: Vec<Span>,
    cost: usize,
}

struct Task<'s, T> {
    source: &'s Source<'s>,
    /// A number for the source, and where in it the task starts reading.
    order: (u32, Option<(Place, u64)>),
    /// Its part of [`Schedule::spans`].
    spans: Range<usize>,
    cost: usize,
    item: T,
}

/// What each thread keeps from task to task.
#[derive(Default)]
struct Worker<S> {
    window: Window,
    /// The number of the source that the window holds bytes of.
    source: u32,
    scratch: S,
}

impl<'s, T: Send> Schedule<'s, T> {
    pub fn new() -> Self {
        Self {
            tasks: Vec::new(),
            spans: Vec::new(),
            cost: 0,
        }
    }

    /// Adds a task that reads `spans`, and takes as long as writing `cost` bytes of fresh memory.
    #[inline]
    pub fn add(
        &mut self,
        source: &'s Source<'s>,
        spans: impl IntoIterator<Item = Span>,
        cost: usize,
        item: T,
    ) -> Result<()> {
        let number = self.tasks.last().map_or(0, |last| {
            last.order.0 + u32::from(!ptr::eq(last.source, source))
        });
        let (mut spans, known) = (spans.into_iter(), self.spans.len());
        let (first, mut cost) = (spans.next(), cost.saturating_add(TASK_COST));
        if source.has_remote() {
            // A share's input is held all at once, so its size counts too.
            let mut input = 0_usize;
            for span in first
                .into_iter()
                .chain(spans)
                .filter(|span| span.is_remote(source))
            {
                input = input.saturating_add(memory::size(span.end - span.start)?);
                memory::push(&mut self.spans, span)?;
            }
            cost = cost.max(input);
        }
        self.cost = self.cost.saturating_add(cost);
        let task = Task {
            source,
            order: (number, first.map(|span| (span.place, span.start))),
            spans: known..self.spans.len(),
            cost,
            item,
        };
        memory::push(&mut self.tasks, task)
    }

    /// Adds a task for every `step` of `count` elements, which it reads from each of `layouts`.
    /// An element costs `cost`. With no elements there is one task, which checks sparse indices.
    #[inline]
    pub fn add_pieces<'l>(
        &mut self,
        source: &'s Source<'s>,
        layouts: impl IntoIterator<Item = &'l Layout> + Clone,
        Pieces { count, step, cost }: Pieces,
        mut item: impl FnMut(Range<usize>) -> T,
    ) -> Result<()> {
        for first in (0..count.max(1)).step_by(step) {
            let elements = first..count.min(first.saturating_add(step));
            let layouts = layouts.clone().into_iter();
            let spans = layouts.flat_map(|layout| layout.spans(elements.clone()));
            let cost = elements.len().saturating_mul(cost);
            self.add(source, spans, cost, item(elements.clone()))?;
        }
        Ok(())
    }

    /// Runs every task, giving each thread a window and a scratch value of its own.
    ///
    /// The error returned is that of the task with the earliest input, whatever the threads do.
    pub fn run<S: Default>(
        mut self,
        work: impl Fn(&mut Window, &mut S, &mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        let Some(threads) = self.tasks.first().map(|task| task.source.threads) else {
            return Ok(());
        };
        // In the order of their input, neighbours and interleaved attributes share each fetch.
        if !self.tasks.is_sorted_by_key(|task| task.order) {
            self.tasks.sort_by_cached_key(|task| task.order);
        }
        let share = match self.spans.is_empty() {
            true => threads.share(self.cost),
            false => REMOTE_SHARE,
        };
        let (count, mut rest) = (self.tasks.len(), &mut self.tasks[..]);
        let shares = std::iter::from_fn(|| {
            let (source, mut cost) = (rest.first()?.order.0, 0_usize);
            let fits = |task: &&Task<'_, T>| {
                let fits = cost < share && task.order.0 == source;
                cost = cost.saturating_add(task.cost);
                fits
            };
            let length = rest.iter().take_while(fits).count();
            rest.split_off_mut(..length)
        });
        let run_share = |worker: &mut Worker<S>, tasks: &mut [Task<'_, T>]| {
            let (source, number) = (tasks[0].source, tasks[0].order.0);
            if worker.source != number {
                (worker.window, worker.source) = (Window::default(), number);
            }
            if !self.spans.is_empty() {
                let spans = tasks
                    .iter()
                    .flat_map(|task| &self.spans[task.spans.clone()]);
                prefetch(source, &mut worker.window, spans.copied())?;
            }
            tasks.iter_mut().try_for_each(|task| {
                interrupt::tick();
                work(&mut worker.window, &mut worker.scratch, &mut task.item)
            })
        };
        threads.for_each(self.cost, shares.take(count), run_share)
    }
}

/// Fetches spans in as few requests as they allow.
fn prefetch(
    source: &Source<'_>,
    window: &mut Window,
    spans: impl Iterator<Item = Span>,
) -> Result<()> {
    let mut wanted = Vec::new();
    for span in spans {
        memory::push(&mut wanted, span)?;
    }
    Span::coalesce(&mut wanted);
    window.drop_prefetched();
    for Span { place, start, end } in wanted {
        window.prefetch(place, source.bytes(place)?, start..end)?;
    }
    Ok(())
}

/// How [`Schedule::add_pieces`] cuts elements up.
#[derive(Clone, Copy)]
pub(crate) struct Pieces {
    pub count: usize,
    pub step: usize,
    pub cost: usize,
}

impl Layout {
    /// The pieces in which this layout is best read, where an element costs `cost`.
    pub fn pieces(&self, cost: usize) -> Pieces {
        Pieces {
            count: self.count(),
            step: self.piece(),
            cost,
        }
    }

    /// The bytes that reading these elements touches. Sparse lists are read whole.
    #[inline]
    pub fn spans(&self, elements: Range<usize>) -> impl Iterator<Item = Span> {
        let lists = self.sparse().into_iter();
        let lists = lists.flat_map(|sparse| [&sparse.indices, &sparse.values]);
        let lists = lists.filter_map(|list| list.base_span(0..list.count()));
        self.base_span(elements).into_iter().chain(lists)
    }

    /// From the first byte of these elements in the view to the last, if they have any.
    #[inline]
    pub fn base_span(&self, elements: Range<usize>) -> Option<Span> {
        let run = self.base().filter(|_| !elements.is_empty())?;
        let at = |element: usize| run.offset + element as u64 * run.stride as u64;
        Some(Span {
            place: run.place,
            start: at(elements.start),
            end: at(elements.end - 1) + self.format().reach() as u64,
        })
    }
}
