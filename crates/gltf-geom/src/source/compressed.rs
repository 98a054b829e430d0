//! Decompresses meshopt views and Draco primitives: once, on demand, and side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use once_cell::sync::OnceCell;

use super::{Place, Source};
use crate::codec::draco::{self, List};
use crate::document::{self, DRACO, Draco, Int};
use crate::error::Result;
use crate::memory::{self, Budget};

/// Decoding a byte of Draco takes about as long as writing this many bytes of fresh memory.
const DRACO_COST: usize = 256;

/// What has been decompressed so far. Files without compression never allocate any of it.
#[derive(Default)]
pub(super) struct Unpacked {
    views: OnceCell<Vec<Slot>>,
    /// For each accessor that Draco feeds, the first mesh and primitive to say so.
    fed: OnceCell<HashMap<u64, (usize, usize)>>,
}

#[derive(Default)]
struct Slot {
    meshopt: OnceCell<Vec<u8>>,
    draco: OnceCell<Vec<List>>,
}

impl Source<'_> {
    /// Decodes the meshopt views among `places`, after putting them all to the budget.
    pub fn unpack_meshopt(
        &self,
        places: impl Iterator<Item = Place>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let mut pending = BTreeSet::new();
        for place in places {
            if let Place::Meshopt(view) = place
                && self.slot(view as usize)?.meshopt.get().is_none()
            {
                pending.insert((Reverse(self.meshopt_length(view as usize)), view as usize));
            }
        }
        if pending.is_empty() {
            return Ok(());
        }
        let mut total = 0;
        for &(Reverse(length), view) in &pending {
            budget
                .spend(length, 1)
                .map_err(|error| error.at(format_args!("/bufferViews/{view}")))?;
            total += length as usize;
        }
        self.threads.for_each(
            total.saturating_mul(4),
            pending.into_iter(),
            |(), (_, view)| self.meshopt(view).map(drop),
        )
    }

    /// Decodes the Draco streams of these primitives, within the budget.
    ///
    /// Only decoding tells how large a stream is. Each may have what its accessors declare, and
    /// an equal share of what is then left.
    pub fn unpack_draco<'p>(
        &self,
        primitives: impl Iterator<Item = &'p document::Primitive>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let mut pending = BTreeMap::new();
        for primitive in primitives.filter(|_| cfg!(feature = "draco")) {
            // A bad reference is reported later, by the primitive, which knows its own pointer.
            if let Some(Ok(view)) = primitive.draco().map(|draco| self.draco_view(draco))
                && self.slot(view)?.draco.get().is_none()
            {
                pending.insert(view, self.declared_size(primitive));
            }
        }
        if pending.is_empty() {
            return Ok(());
        }

        // The declared sizes are only a guide, and may be wrong by any amount.
        let declared = pending
            .values()
            .fold(0_u64, |sum, &size| sum.saturating_add(size));
        let (left, count) = (budget.left(), pending.len() as u64);
        let limit_of = |size: u64| match left.checked_sub(declared) {
            Some(spare) => size + spare / count,
            None => left / count,
        };
        let mut streams = Vec::new();
        for (&view, &size) in &pending {
            streams.push((Reverse(self.view(view)?.length), view, limit_of(size)));
        }
        streams.sort_unstable();
        let work = streams.iter().fold(0_usize, |sum, (length, ..)| {
            sum.saturating_add(length.0 as usize)
        });
        self.threads.for_each(
            work.saturating_mul(DRACO_COST),
            streams.iter(),
            |(), &(_, view, limit)| self.draco_within(view, limit).map(drop),
        )?;
        for &view in pending.keys() {
            budget.spend(
                self.draco(view)?
                    .iter()
                    .map(|list| list.bytes.len() as u64)
                    .sum(),
                1,
            )?;
        }
        Ok(())
    }

    /// The view that holds a primitive's Draco stream.
    pub fn draco_view(&self, draco: &Draco) -> Result<usize> {
        let views = self.document.buffer_views.len();
        let view = draco
            .buffer_view
            .required_reference("bufferView", "bufferViews", views);
        view.map_err(|error| error.inside(DRACO).inside("extensions"))
    }

    /// What the Draco stream in a view decodes to.
    pub fn draco(&self, view: usize) -> Result<&[List]> {
        self.draco_within(view, self.budget().limit())
    }

    /// The first mesh and primitive whose Draco stream supplies an accessor's values.
    pub fn draco_feeding(&self, accessor: usize) -> Option<(usize, usize)> {
        let fed = self.unpacked.fed.get_or_init(|| {
            let mut fed = HashMap::new();
            for (m, mesh) in self.document.meshes.iter().enumerate() {
                for (p, primitive) in mesh.primitives.iter().enumerate() {
                    for accessor in fed_by_draco(primitive).filter_map(Int::get) {
                        fed.entry(accessor).or_insert((m, p));
                    }
                }
            }
            fed
        });
        fed.get(&(accessor as u64)).copied()
    }

    pub(super) fn meshopt(&self, view: usize) -> Result<&[u8]> {
        let decode = || {
            let Some((name, json)) = self.document.buffer_views[view].meshopt() else {
                return Ok(Vec::new());
            };
            let (stream, compressed) = self.meshopt_stream(name, json)?;
            self.budget().spend(stream.length(), 1)?;
            stream.decode(&self.read_view(compressed)?)
        };
        let decoded = self.slot(view)?.meshopt.get_or_try_init(decode);
        Ok(decoded.map_err(|error| error.at(format_args!("/bufferViews/{view}")))?)
    }

    fn meshopt_length(&self, view: usize) -> u64 {
        let stream = self.document.buffer_views[view].meshopt();
        let stream = stream.and_then(|(name, json)| self.meshopt_stream(name, json).ok());
        stream.map_or(0, |(stream, _)| stream.length())
    }

    fn draco_within(&self, view: usize, limit: u64) -> Result<&[List]> {
        let decode = || draco::decode(&self.read_view(self.view(view)?)?, limit);
        let decoded = self.slot(view)?.draco.get_or_try_init(decode);
        Ok(decoded.map_err(|error| error.at(format_args!("/bufferViews/{view}")))?)
    }

    /// The bytes that a Draco primitive's accessors promise, as 32-bit values.
    fn declared_size(&self, primitive: &document::Primitive) -> u64 {
        let size = |index: Int| {
            let accessor = self.document.accessors.get(index.position()?)?;
            Some(
                accessor
                    .count
                    .get()?
                    .saturating_mul(4 * accessor.format().ok()?.components() as u64),
            )
        };
        fed_by_draco(primitive)
            .filter_map(size)
            .fold(0, u64::saturating_add)
    }

    fn slot(&self, view: usize) -> Result<&Slot> {
        let slots = self.unpacked.views.get_or_try_init(|| {
            let mut slots = memory::with_capacity(self.document.buffer_views.len())?;
            slots.resize_with(self.document.buffer_views.len(), Slot::default);
            Ok::<_, crate::Error>(slots)
        })?;
        Ok(&slots[view])
    }
}

/// The accessors of a primitive that its Draco stream supplies, if it has one.
fn fed_by_draco(primitive: &document::Primitive) -> impl Iterator<Item = Int> {
    primitive.draco().into_iter().flat_map(|draco| {
        let attributes = draco
            .attributes
            .iter()
            .filter_map(|(name, _)| primitive.attributes.get(name));
        attributes.chain([primitive.indices])
    })
}
