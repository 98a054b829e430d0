//! Keeps what compressed views decode to, and charges every call that draws on one.

use std::cmp::Reverse;
use std::collections::HashMap;

use once_cell::sync::OnceCell;

use super::draco::{Pass, Passes};
use super::{Place, Source, load_once};
use crate::error::{Error, Result};
use crate::memory::{self, Budget};

/// What has been decompressed so far. Files without compression never allocate any of it.
#[derive(Default)]
pub(super) struct Unpacked {
    views: OnceCell<Vec<UnpackedView>>,
    /// For each accessor that Draco feeds, the first mesh and primitive to say so.
    pub fed: OnceCell<HashMap<u64, (usize, usize)>>,
}

#[derive(Default)]
pub(super) struct UnpackedView {
    meshopt: OnceCell<Result<Vec<u8>>>,
    pub draco: Passes,
}

/// A decoding of a view. A call pays for it once, even if an earlier call has done the work, so
/// that the same call is refused or not every time.
#[derive(Clone, Copy)]
pub(super) enum Payment {
    Meshopt,
    Draco(Pass),
}

impl Payment {
    /// Whether the call has yet to pay. From now on it counts as having done so.
    pub fn is_due(self, view: usize, budget: &mut Budget<'_>) -> bool {
        let kind = match self {
            Self::Draco(pass) => pass as u64,
            Self::Meshopt => 2,
        };
        budget.is_first(3 * view as u64 + kind)
    }
}

impl Source<'_> {
    /// Decompresses those of `places` that need it, side by side, after charging the call for all.
    pub fn unpack(
        &self,
        places: impl Iterator<Item = Place>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let (mut pending, mut total, mut lists) = (Vec::new(), 0usize, Vec::new());
        for place in places {
            match place {
                Place::Meshopt(view) if Payment::Meshopt.is_due(view as usize, budget) => {
                    let (view, length) = (view as usize, self.meshopt_length(view as usize));
                    budget.spend(length, 1).map_err(in_view(view))?;
                    if !matches!(self.slot(view)?.meshopt.get(), Some(Ok(_))) {
                        memory::push(&mut pending, (Reverse(length), view))?;
                        total += length as usize;
                    }
                }
                Place::Draco { view, list } => {
                    memory::push(&mut lists, (view as usize, list as usize))?;
                }
                _ => {}
            }
        }
        if !lists.is_empty() {
            self.complete_draco(lists.into_iter(), budget)?;
        }
        pending.sort_unstable();
        self.threads.for_each(
            total.saturating_mul(4),
            pending.into_iter(),
            |(), (_, view)| self.meshopt(view).map(drop),
        )
    }

    /// Drops all that has been decompressed. Later calls decompress again what they need.
    pub fn release(&mut self) {
        self.unpacked.views.take();
    }

    pub(super) fn meshopt(&self, view: usize) -> Result<&[u8]> {
        let decode = || {
            let Some((name, json)) = self.document.buffer_views[view].lenient().meshopt() else {
                return Ok(Vec::new());
            };
            let (stream, compressed) = self.meshopt_stream(name, json)?;
            self.budget().spend(stream.length(), 1)?;
            stream.decode(&self.read_view(compressed)?)
        };
        Ok(load_once(&self.slot(view)?.meshopt, decode).map_err(in_view(view))?)
    }

    fn meshopt_length(&self, view: usize) -> u64 {
        let stream = self.document.buffer_views[view].lenient().meshopt();
        let stream = stream.and_then(|(name, json)| self.meshopt_stream(name, json).ok());
        stream.map_or(0, |(stream, _)| stream.length())
    }

    pub(super) fn slot(&self, view: usize) -> Result<&UnpackedView> {
        let slots = self.unpacked.views.get_or_try_init(|| {
            let mut slots = memory::with_capacity(self.document.buffer_views.len())?;
            slots.resize_with(self.document.buffer_views.len(), UnpackedView::default);
            Ok::<_, Error>(slots)
        })?;
        Ok(&slots[view])
    }
}

pub(super) fn in_view(view: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("/bufferViews/{view}"))
}
