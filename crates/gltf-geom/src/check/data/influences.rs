//! The joints and weights of skinned vertices (§3.7.3.3), which make sense only together.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::loss::{LOSS, is_lossy};
use super::occurrences::{OccurrenceMap, Occurrences};
use super::{Data, has_values, piece};
use crate::accessor::{Layout, Pieces, ReadBuffer, Schedule};
use crate::check::log::{Log, say};
use crate::check::rules::Skinned;
use crate::element::ComponentType;
use crate::error::Result;
use crate::kernel::{self, Level};
use crate::mesh::{Primitive, Semantic};
use crate::source::{Source, Window};

/// How far the total may be from 1, for each weight in it.
const ROUNDING: f32 = 2e-7;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InfluenceFault {
    Unknown,
    Repeated,
    ZeroWeight,
    Negative,
    Total,
}

/// Faults, each with the number of the set that has it.
type Findings = OccurrenceMap<(InfluenceFault, usize)>;

/// What is checked once, however many primitives have it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Influences {
    /// The joints and the weights of each set.
    sets: Vec<[Layout; 2]>,
    /// The number of joints in the skin.
    joints: usize,
}

#[derive(Default)]
struct Scratch {
    buffers: Vec<[ReadBuffer; 2]>,
    /// For each joint, the last vertex to give it weight, counted over all that this has seen.
    last_use: Vec<u64>,
    vertices_seen: u64,
}

pub(super) fn check(data: &mut Data<'_>) -> Result<()> {
    let (source, skinned) = (data.source, std::mem::take(&mut data.survey.skinned));
    let (mut numbers, mut jobs, mut users) = (HashMap::new(), Vec::new(), Vec::new());
    for skinned in &skinned {
        for primitive in Primitive::in_mesh(source, skinned.mesh) {
            let Some(influences) = Influences::of(data, primitive, skinned.joints) else {
                continue;
            };
            let number = *numbers.entry(influences).or_insert_with_key(|influences| {
                let is_affordable = influences
                    .sets
                    .as_flattened()
                    .iter()
                    .all(|layout| data.afford(layout));
                is_affordable
                    .then(|| jobs.push(influences.clone()))
                    .map(|()| jobs.len() - 1)
            });
            users.extend(number.map(|number| (primitive, skinned, number)));
        }
    }
    let findings = scan_all(data.log, source, &jobs)?;
    for (primitive, skinned, number) in users {
        report(
            data.log,
            primitive,
            skinned,
            &jobs[number],
            &findings[number],
        );
    }
    Ok(())
}

impl Influences {
    /// `None` if there are none, or they have a fault that keeps them from being read.
    fn of(data: &Data<'_>, primitive: Primitive<'_>, joints: usize) -> Option<Self> {
        let attributes = &primitive.json.attributes;
        let is_sound = |(_, reference): (_, crate::document::Int)| {
            reference.position().is_some_and(|index| {
                index < data.source.document.accessors.len() && data.has_sound_views(index)
            })
        };
        if !data.has_sound_stream(primitive.json) || !attributes.iter().all(is_sound) {
            return None;
        }
        let mut sets = Vec::new();
        while let Some(joints) = primitive
            .semantic_layout(None, Semantic::Joints(sets.len()))
            .ok()?
        {
            let weights = primitive
                .semantic_layout(None, Semantic::Weights(sets.len()))
                .ok()??;
            sets.push([joints, weights]);
        }
        let is_given = !sets.is_empty() && sets.as_flattened().iter().all(has_values);
        is_given.then_some(Self { sets, joints })
    }

    fn vertices(&self) -> usize {
        self.sets[0][0].count()
    }

    fn scan(
        &self,
        source: &Source<'_>,
        window: &mut Window,
        scratch: &mut Scratch,
        vertices: Range<usize>,
    ) -> Result<Findings> {
        let Scratch {
            buffers,
            last_use,
            vertices_seen,
        } = scratch;
        buffers.resize_with(buffers.len().max(self.sets.len()), Default::default);
        let mut sets = Vec::new();
        for ([joints, weights], [joint_buffer, weight_buffer]) in self.sets.iter().zip(buffers) {
            let joints =
                joint_buffer.read::<u32>(source, window, &joints.slice(vertices.clone()))?;
            let weights =
                weight_buffer.read::<f32>(source, window, &weights.slice(vertices.clone()))?;
            sets.push((joints.as_chunks::<4>().0, weights.as_chunks::<4>().0));
        }
        let is_lossy = self
            .sets
            .iter()
            .any(|[_, weights]| is_lossy(source, weights));
        let rule = Rule {
            joints: u32::try_from(self.joints).unwrap_or(u32::MAX),
            loss: if is_lossy { LOSS } else { 0.0 },
        };

        let mut found = Findings::default();
        if let [(joints, weights)] = sets[..]
            && kernel::count(Level::new(), joints.iter().zip(weights), |(&j, &w)| {
                rule.suspects(j, w)
            }) == 0
        {
            return Ok(found);
        }
        last_use.resize(last_use.len().max(self.joints), 0);
        for (row, vertex) in vertices.enumerate() {
            *vertices_seen += 1;
            let pairs = (0..4).flat_map(|n| {
                sets.iter()
                    .enumerate()
                    .map(move |(set, (j, w))| (set, j[row][n], w[row][n]))
            });
            let is_repeated = |joint: u32| {
                std::mem::replace(&mut last_use[joint as usize], *vertices_seen) == *vertices_seen
            };
            rule.examine(pairs, is_repeated, |fault, set, value| {
                found.add((fault, set), Occurrences::new(1, vertex, value))
            });
        }
        Ok(found)
    }
}

#[derive(Clone, Copy)]
struct Rule {
    joints: u32,
    loss: f32,
}

impl Rule {
    /// Whether [`Self::examine`] may find fault with a vertex of one set. It has no branches.
    #[inline(always)]
    fn suspects(self, joints: [u32; 4], weights: [f32; 4]) -> bool {
        let (mut is_suspect, mut total, mut tolerance) = (false, 0.0, self.loss);
        for n in 0..4 {
            let (joint, weight) = (joints[n], weights[n]);
            is_suspect |=
                (joint >= self.joints) | (weight < 0.0) | self.has_zero_weight(joint, weight);
            for earlier in 0..n {
                is_suspect |=
                    (joints[earlier] == joint) & (weight != 0.0) & (weights[earlier] != 0.0);
            }
            total += weight;
            tolerance += if weight != 0.0 { ROUNDING } else { 0.0 };
        }
        is_suspect | ((total - 1.0).abs() > tolerance)
    }

    /// A lossy codec rounds small weights to zero, and leaves their joints.
    #[inline(always)]
    fn has_zero_weight(self, joint: u32, weight: f32) -> bool {
        (weight == 0.0) & (joint != 0) & (self.loss == 0.0)
    }

    /// Goes through one vertex's sets, joints and weights. A faulty pair adds nothing to the total.
    fn examine(
        self,
        pairs: impl Iterator<Item = (usize, u32, f32)>,
        mut is_repeated: impl FnMut(u32) -> bool,
        mut note: impl FnMut(InfluenceFault, usize, f64),
    ) {
        let (mut total, mut tolerance) = (0.0, self.loss);
        for (set, joint, weight) in pairs {
            if joint >= self.joints {
                note(InfluenceFault::Unknown, set, joint.into());
            } else if self.has_zero_weight(joint, weight) {
                note(InfluenceFault::ZeroWeight, set, joint.into());
            } else if weight != 0.0 {
                let is_repeated = is_repeated(joint);
                if is_repeated {
                    note(InfluenceFault::Repeated, set, joint.into());
                }
                if weight < 0.0 {
                    note(InfluenceFault::Negative, set, weight.into());
                } else if !is_repeated {
                    (total, tolerance) = (total + weight, tolerance + ROUNDING);
                }
            }
        }
        if (total - 1.0).abs() > tolerance {
            note(InfluenceFault::Total, 0, total.into());
        }
    }
}

fn scan_all(log: &mut Log, source: &Source<'_>, jobs: &[Influences]) -> Result<Vec<Findings>> {
    let mut schedule = Schedule::new();
    for (number, job) in jobs
        .iter()
        .enumerate()
        .filter(|(_, job)| job.vertices() > 0)
    {
        let layouts = job.sets.as_flattened();
        let pieces = Pieces {
            count: job.vertices(),
            step: layouts.iter().map(piece).max().unwrap_or(1),
            cost: layouts.len() * layouts[0].size_as(ComponentType::F32),
        };
        schedule.add_pieces(source, layouts, pieces, |vertices| (number, vertices))?;
    }
    let found = Mutex::new((
        jobs.iter().map(|_| Findings::default()).collect::<Vec<_>>(),
        None,
    ));
    schedule.run(|window, scratch, (number, vertices)| {
        let outcome = jobs[*number].scan(source, window, scratch, vertices.clone());
        let (findings, refusal) = &mut *found.lock().unwrap_or_else(PoisonError::into_inner);
        match outcome {
            Ok(piece) => findings[*number].merge(piece),
            Err(error) => *refusal = Some(error),
        }
        Ok(())
    })?;
    let (findings, refusal) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    refusal.into_iter().for_each(|error| log.refusal(error));
    Ok(findings)
}

fn report(
    log: &mut Log,
    primitive: Primitive<'_>,
    skinned: &Skinned,
    job: &Influences,
    found: &Findings,
) {
    let (Skinned { skin, joints, .. }, total) = (skinned, job.vertices());
    let values = 4 * total;
    let at = |semantic: Semantic| format!("{}/attributes/{}", primitive.pointer(), semantic.name());
    for (
        (fault, set),
        Occurrences {
            count,
            first,
            value,
        },
    ) in found.iter()
    {
        let (joints_at, weights_at) = (at(Semantic::Joints(set)), at(Semantic::Weights(set)));
        match fault {
            InfluenceFault::Unknown => say!(
                log,
                ACCESSOR_JOINTS_INDEX_OOB,
                joints_at,
                "{count} of {values} values are past the {joints} joints of skin {skin}; the first, in vertex {first}, is {value}; they count along the skin's `joints`, not along `nodes`"
            ),
            InfluenceFault::Repeated => say!(
                log,
                ACCESSOR_JOINTS_INDEX_DUPLICATE,
                joints_at,
                "{count} of {values} values repeat a joint that has weight in their vertex already; the first, in vertex {first}, is {value}"
            ),
            InfluenceFault::ZeroWeight => say!(
                log,
                ACCESSOR_JOINTS_USED_ZERO_WEIGHT,
                joints_at,
                "{count} of {values} values have no weight and are not 0; the first, in vertex {first}, is {value}"
            ),
            InfluenceFault::Negative => say!(
                log,
                ACCESSOR_WEIGHTS_NEGATIVE,
                weights_at,
                "{count} of {values} weights are negative; the first, in vertex {first}, is {value}"
            ),
            InfluenceFault::Total => {
                for set in 0..job.sets.len() {
                    say!(
                        log,
                        ACCESSOR_WEIGHTS_NON_NORMALIZED,
                        at(Semantic::Weights(set)),
                        "in {count} of {total} vertices the usable weights do not total 1; in the first, vertex {first}, they total {value}; rescale them after rounding or dropping any"
                    );
                }
            }
        }
    }
}
