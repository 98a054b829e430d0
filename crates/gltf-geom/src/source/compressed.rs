//! Decompresses meshopt views and Draco primitives: once, on demand, and side by side.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use once_cell::sync::OnceCell;

use super::{Place, Source, load_once};
use crate::codec::draco::{self, List};
use crate::document::{self, DRACO, Draco, Int};
use crate::error::{Error, ErrorKind, Result};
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
    meshopt: OnceCell<Result<Vec<u8>>>,
    draco: OnceCell<Result<Vec<List>>>,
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
            budget.spend(length, 1).map_err(in_view(view))?;
            total += length as usize;
        }
        self.threads.for_each(
            total.saturating_mul(4),
            pending.into_iter(),
            |(), (_, view)| self.meshopt(view).map(drop),
        )
    }

    /// Decodes the Draco streams that these primitives draw on, within the budget.
    ///
    /// Only decoding tells how large a stream is. Side by side, each may have a share of the budget
    /// in proportion to its length. Those that need more then go one by one, with all that is left.
    pub fn unpack_draco<'p>(
        &self,
        primitives: impl Iterator<Item = &'p document::Primitive>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        if !cfg!(feature = "draco") {
            return Ok(());
        }
        let mut pending = BTreeSet::new();
        for draco in primitives.flat_map(|primitive| self.streams_of(primitive)) {
            // A bad reference is reported later, by the primitive, which knows its own pointer.
            if let Ok(view) = self.draco_view(draco)
                && self.slot(view)?.draco.get().is_none()
            {
                pending.insert((Reverse(self.view(view)?.length), view));
            }
        }
        // Many views can cover the same bytes, and each reads them anew.
        let mut total = 0;
        for &(Reverse(length), view) in &pending {
            budget.spend(length, 1).map_err(in_view(view))?;
            total += length;
        }

        let per_byte = budget.left() / total.max(1);
        let work = (total as usize).saturating_mul(DRACO_COST);
        self.threads.for_each(
            work,
            pending.iter(),
            |(), &(Reverse(length), view)| match self.draco_within(view, length * per_byte) {
                Err(error) if !matches!(error.kind(), ErrorKind::Budget { .. }) => Err(error),
                _ => Ok(()),
            },
        )?;

        let mut views: Vec<_> = pending.into_iter().map(|(_, view)| view).collect();
        views.sort_by_key(|&view| self.slot(view).is_ok_and(|slot| slot.draco.get().is_none()));
        for view in views {
            let size = match self.draco_within(view, budget.left()) {
                Ok(lists) => lists.iter().map(|list| list.bytes.len() as u64).sum(),
                Err(error) => match *error.kind() {
                    // Spending it gives the same error, with the whole call's numbers.
                    ErrorKind::Budget { needed, .. } => needed,
                    _ => return Err(error),
                },
            };
            budget.spend(size, 1).map_err(in_view(view))?;
        }
        Ok(())
    }

    /// A primitive's own stream, and those of other primitives that feed its accessors.
    pub fn streams_of<'s>(
        &'s self,
        primitive: &'s document::Primitive,
    ) -> impl Iterator<Item = &'s Draco> {
        let maps = [&primitive.attributes]
            .into_iter()
            .chain(&primitive.targets);
        let accessors = maps.flat_map(|map| map.iter().map(|(_, accessor)| accessor));
        let accessors = (!self.fed().is_empty()).then(|| accessors.chain([primitive.indices]));
        let feeders = accessors.into_iter().flatten().filter_map(|accessor| {
            let index = accessor.position()?;
            let lacks_view = !self.document.accessors.get(index)?.buffer_view.is_present();
            let (m, p) = self.draco_feeding(index).filter(|_| lacks_view)?;
            self.document.meshes[m].primitives[p].draco()
        });
        primitive.draco().into_iter().chain(feeders)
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
        self.fed().get(&(accessor as u64)).copied()
    }

    fn fed(&self) -> &HashMap<u64, (usize, usize)> {
        self.unpacked.fed.get_or_init(|| {
            let mut fed = HashMap::new();
            for (m, mesh) in self.document.meshes.iter().enumerate() {
                for (p, primitive) in mesh.primitives.iter().enumerate() {
                    for accessor in fed_by_draco(primitive).filter_map(Int::get) {
                        fed.entry(accessor).or_insert((m, p));
                    }
                }
            }
            fed
        })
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
        Ok(load_once(&self.slot(view)?.meshopt, decode).map_err(in_view(view))?)
    }

    fn meshopt_length(&self, view: usize) -> u64 {
        let stream = self.document.buffer_views[view].meshopt();
        let stream = stream.and_then(|(name, json)| self.meshopt_stream(name, json).ok());
        stream.map_or(0, |(stream, _)| stream.length())
    }

    fn draco_within(&self, view: usize, limit: u64) -> Result<&[List]> {
        let decode = || draco::decode(&self.read_view(self.view(view)?)?, limit);
        Ok(load_once(&self.slot(view)?.draco, decode).map_err(in_view(view))?)
    }

    fn slot(&self, view: usize) -> Result<&Slot> {
        let slots = self.unpacked.views.get_or_try_init(|| {
            let mut slots = memory::with_capacity(self.document.buffer_views.len())?;
            slots.resize_with(self.document.buffer_views.len(), Slot::default);
            Ok::<_, Error>(slots)
        })?;
        Ok(&slots[view])
    }
}

fn in_view(view: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("/bufferViews/{view}"))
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
