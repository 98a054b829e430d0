//! Shares work among threads that live for one call.
//!
//! There is no pool: small inputs start nothing, nothing lingers, and a process that forks
//! between calls inherits no locks held by threads that it lacks.

// cargo-fuzz sets `cfg(fuzzing)`, which Cargo does not know of.
#![allow(unexpected_cfgs)]

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::thread;

use bytemuck::Pod;

use super::interrupt::{self, run_on};
use super::{Output, Region};
use crate::error::{Error, Result};

/// Starting a thread takes as long as writing a third of this much fresh memory when a core is idle,
/// and far longer when none is. The fuzzers' inputs are tiny, and have to reach threads too.
const START_COST: usize = if cfg!(fuzzing) { 64 } else { 384 << 10 };
/// Two huge pages, so that threads seldom race to fault in the same one.
const LONGEST_SHARE: usize = 4 << 20;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// The most threads to use, the caller's included. Zero means one for each core.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Threads(pub usize);

impl Threads {
    pub const ONE: Self = Self(1);

    /// How many threads are worth using on work as long as writing `bytes` of fresh memory.
    pub fn count(self, bytes: usize) -> usize {
        // They start one after another, so the time is least at the square root.
        match ((bytes / START_COST).isqrt(), self.0) {
            (0 | 1, _) => 1,
            (useful, 0) => useful.min(*CORES),
            (useful, limit) => useful.min(limit),
        }
    }

    /// How many consecutive bytes of that work a thread should take at a time.
    pub fn share(self, bytes: usize) -> usize {
        (bytes / self.count(bytes) / 8).clamp(START_COST / 3, LONGEST_SHARE)
    }

    /// How many consecutive tasks make about a share, if `tasks` of them are all of that work.
    fn batch(self, bytes: usize, tasks: usize) -> usize {
        (tasks / bytes.div_ceil(self.share(bytes)).max(1)).max(1)
    }

    /// Runs `work` on every task, giving each thread a scratch value of its own.
    ///
    /// Tasks start in order, and the error returned is that of the first task to have one.
    pub fn for_each<T, S: Default>(
        self,
        bytes: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let count = self
            .count(bytes)
            .min(tasks.size_hint().1.unwrap_or(usize::MAX));
        if count <= 1 {
            let mut scratch = S::default();
            return { tasks }.try_for_each(|task| {
                interrupt::check();
                work(&mut scratch, task)
            });
        }
        let queue = Mutex::new((tasks.enumerate(), None::<(usize, Error)>));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || {
            // Stopping once a task is taken would leave the others waiting for its turn to write.
            interrupt::check();
            match &mut *lock() {
                (tasks, None) => tasks.next(),
                (_, Some(_)) => None,
            }
        };
        run_on(count, &|| {
            let mut scratch = S::default();
            while let Some((number, task)) = next() {
                if let Err(error) = work(&mut scratch, task) {
                    let failure = &mut lock().1;
                    if failure
                        .as_ref()
                        .is_none_or(|(earliest, _)| number < *earliest)
                    {
                        *failure = Some((number, error));
                    }
                }
            }
        });
        lock().1.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The result of `work` on every item, in order.
    pub fn map<T: Sync, R: Send>(
        self,
        bytes: usize,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results: Vec<Option<R>> = super::with_capacity(items.len())?;
        results.resize_with(items.len(), || None);
        let batch = self.batch(bytes, items.len());
        let batches = items.chunks(batch).zip(results.chunks_mut(batch));
        self.for_each(bytes, batches, |(), (items, results)| {
            for (item, result) in items.iter().zip(results) {
                interrupt::tick();
                *result = Some(work(item)?);
            }
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Runs `work` on pieces of `out` that are `piece` items long, with each one's position.
    pub fn for_pieces<'o, T: Send + 'o, S: Default>(
        self,
        out: impl Into<Region<'o, T>>,
        piece: usize,
        work: impl Fn(&mut S, usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (mut out, piece) = (out.into(), piece.max(1));
        let (length, bytes) = (out.len(), out.len() * size_of::<T>());
        let share = (self.share(bytes) / size_of::<T>())
            .max(1)
            .next_multiple_of(piece);
        let starts = (0..length).step_by(share);
        let shares = starts.map(|start| (start, out.split_off(share)));
        self.for_each(bytes, shares, |scratch, (first, mut share)| {
            let mut starts = (first..first + share.len()).step_by(piece);
            starts.try_for_each(|start| work(scratch, start, share.split_off(piece).take()))
        })
    }

    /// A new vector that `work` fills piece by piece, each just after its pages are faulted in.
    pub fn filled<T: Pod + Send, S: Default>(
        self,
        length: usize,
        piece: usize,
        work: impl Fn(&mut S, usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut out = Output::new(length)?;
        self.for_pieces(out.region(), piece, work)?;
        Ok(out.into_vec())
    }

    /// Has `encode` turn each task into bytes, and writes those in the order of the tasks.
    pub fn write_in_order<T>(
        self,
        bytes: usize,
        out: &mut (dyn Write + Send),
        tasks: impl Iterator<Item = T> + Send,
        encode: impl Fn(T, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        let (turn, changed) = (Mutex::new((0, out)), Condvar::new());
        self.for_each(
            bytes,
            tasks.enumerate(),
            |encoded: &mut Vec<u8>, (number, task)| {
                encoded.clear();
                encode(task, encoded);
                let turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
                let turn = changed.wait_while(turn, |(next, _)| *next != number);
                let (next, out) = &mut *turn.unwrap_or_else(PoisonError::into_inner);
                *next += 1;
                changed.notify_all();
                out.write_all(encoded).map_err(Error::write)
            },
        )
    }
}
