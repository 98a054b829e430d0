//! Decodes Draco streams on demand, and keeps track of the accessors that they supply.

use std::collections::{BTreeMap, HashMap};

use once_cell::sync::OnceCell;

use super::Source;
use super::compressed::{Payment, in_view};
use crate::codec::draco::{Decoded, List, Undecided, Wanted, decode_all};
use crate::document::{self, DRACO, Draco, Int};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Threads};

/// A stream is decoded at most twice: for what the first call wants of it, and for all the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    First,
    Rest,
}

pub(super) type Passes = [OnceCell<Decoded>; 2];

impl Source<'_> {
    /// Decodes the Draco streams that these primitives draw on, and charges the call for them.
    ///
    /// Only the budget and the allocator make it fail. A stream's own fault is kept for whatever
    /// turns out to depend on that stream.
    pub fn unpack_draco<'p>(
        &self,
        primitives: impl Iterator<Item = &'p document::Primitive>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        self.unpack_draco_only(primitives, |_| true, budget)
    }

    /// The same, but leaves the attributes whose names `is_wanted` rejects until they are read.
    pub fn unpack_draco_only<'p>(
        &self,
        primitives: impl Iterator<Item = &'p document::Primitive>,
        is_wanted: impl Fn(&str) -> bool,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        if !cfg!(feature = "draco") {
            return Ok(());
        }
        let mut streams = BTreeMap::new();
        for draco in primitives.flat_map(|primitive| self.streams_of(primitive)) {
            let Ok(view) = self.draco_view(draco) else {
                continue;
            };
            let named = draco.attributes.iter().filter(|(name, _)| is_wanted(name));
            let ids = named.filter_map(|(_, id)| u32::try_from(id.get()?).ok());
            if let Wanted::Only(wanted) = streams.entry(view).or_insert(Wanted::Only([].into())) {
                wanted.extend(ids);
            }
        }
        self.decode_draco(streams, Pass::First, budget)
    }

    /// Decodes what is missing of these lists, each given by its view and number.
    pub(super) fn complete_draco(
        &self,
        lists: impl Iterator<Item = (usize, usize)>,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let (mut firsts, mut rests) = (BTreeMap::new(), BTreeMap::new());
        for (view, number) in lists {
            let lists = self.draco(view)?;
            firsts.insert(view, Wanted::All);
            if lists[number].bytes().is_none() {
                rests.entry(view).or_insert_with(|| rest_of(lists));
            }
        }
        self.decode_draco(firsts, Pass::First, budget)?;
        self.decode_draco(rests, Pass::Rest, budget)
    }

    /// Charges the call for one pass over each stream, and makes those not made before.
    fn decode_draco(
        &self,
        streams: BTreeMap<usize, Wanted>,
        pass: Pass,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        if streams.is_empty() {
            return Ok(());
        }
        let mut pending = Vec::new();
        for (view, wanted) in &streams {
            // A stream that cannot be had is reported by whatever reads from it.
            let Ok(range) = self.view(*view) else {
                continue;
            };
            if Payment::Draco(pass).is_due(*view, budget) {
                // Many views can cover the same bytes, and each reads them anew.
                budget.spend(range.length, 1).map_err(in_view(*view))?;
                pending.push((
                    *view,
                    range,
                    wanted,
                    &self.slot(*view)?.draco[pass as usize],
                ));
            }
        }

        let known = pending.iter().filter_map(|stream| stream.3.get());
        let left = known.fold(budget.left(), |left, known| left.saturating_sub(known.cost));
        let is_new: Vec<_> = pending
            .iter()
            .map(|stream| stream.3.get().is_none())
            .collect();
        let new: Vec<_> = (0..pending.len()).filter(|&n| is_new[n]).collect();
        let decode = |chosen: &[usize], limit, threads| {
            let describe = |&n: &usize| (pending[n].1.length, pending[n].2);
            let streams: Vec<_> = chosen.iter().map(describe).collect();
            decode_all(
                &streams,
                |n| self.read_view(pending[chosen[n]].1),
                limit,
                threads,
            )
        };
        let mut outcomes = decode(&new, left, self.threads).into_iter();

        // Charging in the order of the views makes the error the same on any number of threads.
        for (n, &(view, _, _, cell)) in pending.iter().enumerate() {
            let mut outcome = is_new[n].then(|| outcomes.next()).flatten();
            if matches!(outcome, Some(Err(Undecided::Budget(cost))) if cost <= budget.left()) {
                outcome = decode(&[n], budget.left(), Threads::ONE).pop();
            }
            let cost = match outcome {
                None => cell.get().map_or(0, |known| known.cost),
                Some(Ok(decoded)) => cell.get_or_init(|| decoded).cost,
                Some(Err(Undecided::Budget(cost))) => cost,
                Some(Err(Undecided::Failed(error))) if is_fatal(&error) => {
                    return Err(in_view(view)(error));
                }
                Some(Err(Undecided::Failed(_))) => 0,
            };
            let cost = cost.min(budget.left() + 1);
            budget.spend(cost, 1).map_err(in_view(view))?;
        }
        Ok(())
    }

    /// The lists of the Draco stream in a view. Their bytes come from [`Self::bytes`].
    pub fn draco(&self, view: usize) -> Result<&[List]> {
        self.draco_pass(view, Pass::First, || Wanted::All)
    }

    /// One of those lists, with its values.
    pub fn draco_list(&self, view: usize, number: usize) -> Result<&List> {
        let lists = self.draco(view)?;
        if lists[number].bytes().is_some() {
            return Ok(&lists[number]);
        }
        let rest = self.draco_pass(view, Pass::Rest, || rest_of(lists))?;
        let list = rest.get(number).filter(|list| list.bytes().is_some());
        list.ok_or_else(|| in_view(view)(Error::corrupt("Draco", "the stream has changed")))
    }

    pub(super) fn draco_bytes(&self, view: usize, number: usize) -> Result<&[u8]> {
        Ok(self.draco_list(view, number)?.bytes().unwrap_or_default())
    }

    /// The outcome of a pass, which is made now, under a budget of its own, if no call has yet.
    fn draco_pass(&self, view: usize, pass: Pass, wanted: impl Fn() -> Wanted) -> Result<&[List]> {
        let decoded = self.slot(view)?.draco[pass as usize].get_or_try_init(|| {
            let (range, mut budget) = (self.view(view)?, self.budget());
            budget.spend(range.length, 1)?;
            let (streams, read) = ([(range.length, &wanted())], |_| self.read_view(range));
            match decode_all(&streams, read, budget.left(), self.threads).remove(0) {
                Ok(decoded) => Ok(decoded),
                Err(Undecided::Failed(error)) => Err(error),
                Err(Undecided::Budget(_)) => Err(Error::from(ErrorKind::Budget {
                    needed: budget.limit() + 1,
                    limit: budget.limit(),
                })),
            }
        });
        let lists = decoded.and_then(|decoded| decoded.lists.as_deref().map_err(Error::clone));
        lists.map_err(in_view(view))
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
            let lacks_view = !self
                .document
                .accessors
                .get(index)?
                .lenient()
                .buffer_view
                .is_present();
            let (m, p) = self.draco_feeding(index).filter(|_| lacks_view)?;
            self.document.meshes[m].lenient().primitives[p]
                .lenient()
                .draco()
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

    /// The first mesh and primitive whose Draco stream supplies an accessor's values.
    pub fn draco_feeding(&self, accessor: usize) -> Option<(usize, usize)> {
        self.fed().get(&(accessor as u64)).copied()
    }

    fn fed(&self) -> &HashMap<u64, (usize, usize)> {
        self.unpacked.fed.get_or_init(|| {
            let mut fed = HashMap::new();
            for (m, mesh) in self.document.meshes.iter().enumerate() {
                for (p, primitive) in mesh.lenient().primitives.iter().enumerate() {
                    for accessor in fed_by_draco(primitive.lenient()).filter_map(Int::get) {
                        fed.entry(accessor).or_insert((m, p));
                    }
                }
            }
            fed
        })
    }
}

fn rest_of(lists: &[List]) -> Wanted {
    let present = lists.iter().filter(|list| list.bytes().is_some());
    Wanted::Except(present.filter_map(|list| list.id).collect())
}

fn is_fatal(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::OutOfMemory { .. } | ErrorKind::Budget { .. }
    )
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
