//! Decodes many streams side by side, within one limit.
//!
//! Each thread takes whole streams, the longest first. One that finds none left joins in on those
//! that are long enough to hold up the end.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock};

use gltf_geom_draco::{self as draco, DataType, Decoder, Memory, Mesh, Scratch};

use super::{Decoded, List, Undecided, Wanted};
use crate::element::ComponentType;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Threads, interrupt};

/// Decoding a byte takes about as long as writing this many bytes of fresh memory.
const COST_PER_BYTE: usize = 256;
/// A stream has stages enough for this many threads besides its own.
const MOST_HELPERS: usize = 3;
/// The stages of a shorter stream are over before another thread has woken.
const SHARED_FROM: u64 = 6 << 10;

type Outcome = std::result::Result<Decoded, Undecided>;
/// A decoder that helpers borrow for reading, until its owner takes it to finish.
type Shared<'j> = OnceLock<RwLock<Option<std::result::Result<Decoder<'j>, draco::Error>>>>;

/// What one stream has asked for, and all of them together.
struct Meter<'m> {
    own: AtomicU64,
    total: &'m AtomicU64,
    limit: u64,
    refused: OnceLock<()>,
}

impl Memory for Meter<'_> {
    fn charge(&self, bytes: u64) -> bool {
        interrupt::check();
        let add = |counter: &AtomicU64| {
            let before = counter.fetch_update(Relaxed, Relaxed, |n| Some(n.saturating_add(bytes)));
            before.unwrap_or(u64::MAX).saturating_add(bytes)
        };
        add(&self.own);
        let is_granted = add(self.total) <= self.limit;
        if !is_granted {
            self.refused.get_or_init(|| ());
        }
        is_granted
    }

    fn allocate(&self, length: usize) -> Option<Vec<u32>> {
        // The allocator would clear recycled memory itself, taking its page faults one at a time.
        let mut words = memory::prepared(length).ok()?;
        words.resize(length, 0);
        Some(words)
    }
}

/// Decodes streams, given the length of each and what is wanted of it, and a way to read it.
///
/// If together they take more than `limit`, it is left to chance which of them get an outcome.
pub(crate) fn decode_all<'s>(
    streams: &[(u64, &Wanted)],
    read: impl Fn(usize) -> Result<Cow<'s, [u8]>> + Sync,
    limit: u64,
    threads: Threads,
) -> Vec<Outcome> {
    let length = |n: usize| streams[n].0;
    let mut order: Vec<_> = (0..streams.len()).collect();
    order.sort_by_key(|&n| Reverse(length(n)));
    let total = (order.iter()).fold(0u64, |total, &n| total.saturating_add(length(n)));
    let work = usize::try_from(total).map_or(usize::MAX, |n| n.saturating_mul(COST_PER_BYTE));
    let helpers = threads.count(work) - 1;
    let long = SHARED_FROM.max(total / (4 * (helpers as u64 + 1)));
    let shared = order.partition_point(|&n| helpers > 0 && length(n) >= long);

    let (spent, scratch) = (AtomicU64::new(0), Scratch::default());
    let meter = || Meter {
        own: AtomicU64::new(0),
        total: &spent,
        limit,
        refused: OnceLock::new(),
    };
    let inputs: Vec<_> = (0..shared).map(|_| (OnceLock::new(), meter())).collect();
    let input = |rank: usize| inputs[rank].0.get_or_init(|| read(order[rank])).as_ref();
    let decoders: Vec<Shared<'_>> = (0..shared).map(|_| OnceLock::new()).collect();
    let help = |rank: usize| {
        let (bytes, wanted) = (input(rank).ok()?, streams[order[rank]].1);
        let begin = || RwLock::new(Some(start(bytes, wanted, &inputs[rank].1, &scratch)));
        let lock = decoders[rank].get_or_init(begin);
        if let Some(Ok(decoder)) = &*lock.read().unwrap_or_else(PoisonError::into_inner) {
            decoder.work();
        }
        Some(lock)
    };
    let own = |rank: usize| {
        let wanted = streams[order[rank]].1;
        if rank < shared {
            let bytes = input(rank).map_err(|error| Undecided::Failed(error.clone()))?;
            let take = |lock: &RwLock<_>| {
                Option::take(&mut *lock.write().unwrap_or_else(PoisonError::into_inner))
            };
            let decoder = help(rank).and_then(take);
            let decoder = decoder.unwrap_or_else(|| unreachable!("a stream has one owner"));
            return finish(decoder, bytes, wanted, &inputs[rank].1);
        }
        let (bytes, meter) = (read(order[rank]).map_err(Undecided::Failed)?, meter());
        finish(
            start(&bytes, wanted, &meter, &scratch),
            &bytes,
            wanted,
            &meter,
        )
    };

    let outcomes: Vec<OnceLock<Outcome>> = order.iter().map(|_| OnceLock::new()).collect();
    let tasks = 0..order.len() + shared * helpers.min(MOST_HELPERS);
    let never_fails = threads.for_each(work, tasks, |(), task| {
        match task.checked_sub(order.len()) {
            None => _ = outcomes[order[task]].get_or_init(|| own(task)),
            Some(turn) => _ = help(turn % shared),
        }
        Ok(())
    });
    debug_assert!(never_fails.is_ok());
    outcomes
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

fn start<'j>(
    bytes: &'j [u8],
    wanted: &Wanted,
    meter: &'j Meter<'_>,
    scratch: &'j Scratch,
) -> std::result::Result<Decoder<'j>, draco::Error> {
    let decoder = Decoder::new(bytes, meter, scratch)?;
    Ok(decoder.select(|attribute| {
        component_type(attribute.data_type).is_some() && wanted.has(Some(attribute.id))
    }))
}

fn finish(
    decoder: std::result::Result<Decoder<'_>, draco::Error>,
    bytes: &[u8],
    wanted: &Wanted,
    meter: &Meter<'_>,
) -> Outcome {
    let mesh = decoder.and_then(Decoder::finish);
    // A helper that was interrupted has left a stage unfinished, which is no fault of the stream.
    interrupt::check();
    let lists = match mesh {
        Ok(mesh) => Ok(lists(mesh, wanted)),
        Err(draco::Error::OutOfMemory { bytes }) => Err(ErrorKind::OutOfMemory { bytes }.into()),
        Err(draco::Error::Unsupported(_)) => legacy(bytes, wanted, meter),
        Err(error) => Err(Error::corrupt("Draco", error)),
    };
    let cost = meter.own.load(Relaxed);
    match lists {
        _ if meter.refused.get().is_some() => Err(Undecided::Budget(cost)),
        Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) => {
            Err(Undecided::Failed(error))
        }
        lists => Ok(Decoded { cost, lists }),
    }
}

#[cfg(feature = "draco-legacy")]
use super::legacy::decode as legacy;

#[cfg(not(feature = "draco-legacy"))]
fn legacy(_: &[u8], _: &Wanted, _: &dyn Memory) -> Result<Vec<List>> {
    Err(super::feature_off("draco-legacy"))
}

fn lists(mesh: Mesh, wanted: &Wanted) -> Vec<List> {
    let attributes = mesh
        .attributes
        .into_iter()
        .filter_map(|(attribute, values)| {
            Some(List {
                id: Some(attribute.id),
                component: component_type(attribute.data_type)?,
                components: attribute.components,
                normalized: attribute.normalized,
                count: mesh.points,
                words: values.map(|values| values.into_words().into()),
            })
        });
    let faces = List::of_faces(mesh.indices.len(), wanted.has(None).then_some(mesh.indices));
    attributes.chain([faces]).collect()
}

fn component_type(data_type: DataType) -> Option<ComponentType> {
    Some(match data_type {
        DataType::I8 => ComponentType::I8,
        DataType::U8 => ComponentType::U8,
        DataType::I16 => ComponentType::I16,
        DataType::U16 => ComponentType::U16,
        DataType::I32 => ComponentType::I32,
        DataType::U32 => ComponentType::U32,
        DataType::F32 => ComponentType::F32,
        _ => return None,
    })
}

impl List {
    pub(super) fn of_faces(corners: usize, mut indices: Option<Vec<u32>>) -> Self {
        (indices.iter_mut().flatten()).for_each(|index| *index = index.to_le());
        Self {
            id: None,
            component: ComponentType::U32,
            components: 1,
            normalized: false,
            count: corners,
            words: indices.map(Into::into),
        }
    }
}

impl Wanted {
    pub(super) fn has(&self, id: Option<u32>) -> bool {
        match self {
            Self::Only(ids) => id.is_none_or(|id| ids.contains(&id)),
            Self::All => true,
            Self::Except(ids) => id.is_some_and(|id| !ids.contains(&id)),
        }
    }
}
