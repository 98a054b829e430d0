//! The values in the buffers, compressed or not.
//!
//! Each list of values is planned once, with all that its users ask of it. It is then read a
//! piece at a time, on every thread, and what was found is reported to each user.

mod compressed;
mod influences;
mod loss;
mod occurrences;
mod plan;
mod scan;
mod verdict;

use super::log::Log;
use super::rules::Survey;
use crate::accessor::Layout;
use crate::document::{Int, Primitive};
use crate::element::ComponentType;
use crate::error::Result;
use crate::memory::{Budget, PIECE};
use crate::source::Source;

pub(super) fn check(log: &mut Log, source: &Source<'_>, survey: Survey) -> Result<()> {
    source.require_readable()?;
    let data = &mut Data {
        log,
        source,
        survey,
        budget: source.budget(),
        is_over_budget: false,
    };
    compressed::check(data)?;
    let plan = plan::Plan::of(data)?;
    let findings = scan::all(source, &plan.jobs)?;
    verdict::report(data, &plan, &findings);
    influences::check(data)
}

struct Data<'d> {
    log: &'d mut Log,
    source: &'d Source<'d>,
    survey: Survey,
    budget: Budget<'d>,
    is_over_budget: bool,
}

impl Data<'_> {
    /// Whether a reference is absent, or leads to bytes that can be read.
    ///
    /// A broken buffer or stream is reported once, and not again for each accessor in it.
    fn is_sound(&self, view: Int) -> bool {
        !view.is_present() || is_set(&self.survey.is_view_sound, view)
    }

    fn has_sound_stream(&self, primitive: &Primitive) -> bool {
        primitive
            .draco()
            .is_none_or(|draco| is_set(&self.survey.is_view_sound, draco.buffer_view))
    }

    /// Whether everything that an accessor may draw on can be read.
    fn has_sound_views(&self, accessor: usize) -> bool {
        let document = &self.source.document;
        let json = document.accessors[accessor].lenient();
        let lists = json
            .sparse
            .iter()
            .flat_map(|sparse| [&sparse.indices, &sparse.values]);
        let feeder = self.source.draco_feeding(accessor);
        self.is_sound(json.buffer_view)
            && lists.flatten().all(|list| self.is_sound(list.buffer_view))
            && feeder.is_none_or(|(mesh, index)| {
                self.has_sound_stream(document.meshes[mesh].lenient().primitives[index].lenient())
            })
    }

    /// Puts a read to the budget. What does not fit is left out, and said so once.
    fn afford(&mut self, layout: &Layout) -> bool {
        let mut budget = self.budget.clone();
        match layout.spend(&mut budget, layout.size_as(ComponentType::F32)) {
            Ok(()) => self.budget = budget,
            Err(error) => {
                if !std::mem::replace(&mut self.is_over_budget, true) {
                    self.log.refusal(error);
                }
                return false;
            }
        }
        true
    }
}

fn is_set(flags: &[bool], reference: Int) -> bool {
    reference.position().and_then(|index| flags.get(index)) == Some(&true)
}

/// Whether the file gives any of a layout's values. If not, an extension may.
fn has_values(layout: &Layout) -> bool {
    layout.places().next().is_some()
}

/// How many elements to read at a time: whole triangles, and few enough to stay in cache.
///
/// Each piece of a sparse accessor goes through all its replacements, so it is no shorter.
fn piece(layout: &Layout) -> usize {
    let stride = layout.base().map_or(0, |run| run.stride);
    let in_cache = PIECE / stride.max(layout.size_as(ComponentType::F32));
    let replaced = layout.sparse().map_or(0, |sparse| sparse.values.count());
    (in_cache / 48 * 48).max(replaced.max(1).next_multiple_of(48))
}
