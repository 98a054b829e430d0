//! Puts what the scans found into words: for each accessor, and then for each of its users.

use std::collections::BTreeMap;
use std::fmt;

use super::Data;
use super::loss::Slack;
use super::occurrences::{Number, Occurrences};
use super::plan::{Job, List, Plan, ValueFault};
use super::scan::Findings;
use crate::check::Code::{self, *};
use crate::check::log::{Log, say};
use crate::check::rules::{Demand, Purpose, declared_bounds};
use crate::source::Place;

/// For `min` and for `max`: its name, two words for messages, and its two codes.
const ENDS: [(&str, &str, &str, Code, Code); 2] = [
    (
        "min",
        "least",
        "below",
        ACCESSOR_MIN_MISMATCH,
        ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND,
    ),
    (
        "max",
        "greatest",
        "above",
        ACCESSOR_MAX_MISMATCH,
        ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND,
    ),
];

pub(super) fn report(data: &mut Data<'_>, plan: &Plan, findings: &BTreeMap<u32, Findings>) {
    let slack = Slack::new(data.source);
    for (&job, found) in findings {
        let job = &plan.jobs[job as usize];
        match &found.error {
            Some(error) => data.log.refusal(error.clone()),
            None if job.list == List::SparseIndices => report_sparse(data.log, job, found),
            None => {
                report_floats(data.log, job, found);
                report_bounds(data, &slack, job, found);
            }
        }
    }
    for &(demand, job) in &plan.answers {
        if let Some(found) = findings.get(&job).filter(|found| found.error.is_none()) {
            for &fault in demand.purpose.faults() {
                if let Some(occurrences) = found.faults.get(fault) {
                    report_use(
                        data.log,
                        demand,
                        &plan.jobs[job as usize],
                        found,
                        (fault, occurrences),
                    );
                }
            }
        }
    }
}

fn report_sparse(log: &mut Log, job: &Job, found: &Findings) {
    let (at, total) = (job.layout.pointer() + "/sparse", job.layout.count());
    if let Some(Occurrences {
        count,
        first,
        value,
    }) = found.faults.get(ValueFault::NotRising)
    {
        say!(
            log,
            ACCESSOR_SPARSE_INDICES_NON_INCREASING,
            at,
            "{count} of {total} sparse indices are not above the one before; the first, entry {first}, is {value}"
        );
    }
    if let Some(Occurrences {
        count,
        first,
        value,
    }) = found.faults.get(ValueFault::OutOfRange)
    {
        say!(
            log,
            ACCESSOR_SPARSE_INDEX_OOB,
            at,
            "{count} of {total} sparse indices are past the accessor's {} elements; the first, entry {first}, is {value}",
            job.limit
        );
    }
}

fn report_floats(log: &mut Log, job: &Job, found: &Findings) {
    if let Some(Occurrences {
        count,
        first,
        value,
    }) = found.faults.get(ValueFault::NotFinite)
    {
        let total = job.layout.count() * job.layout.format().components();
        say!(
            log,
            ACCESSOR_INVALID_FLOAT,
            job.layout.pointer(),
            "{}{count} of {total} values are not finite; the first, in element {first}, is {value}; a division by zero is the usual cause",
            Within(job)
        );
    }
}

fn report_bounds(data: &mut Data<'_>, slack: &Slack<'_>, job: &Job, found: &Findings) {
    let Some(accessor) = job.layout.accessor().filter(|_| !found.extremes.is_empty()) else {
        return;
    };
    let declared = declared_bounds(
        data.source.document.accessors[accessor].lenient(),
        data.source.json(),
    );
    let (slack, within, total) = (
        slack.of(&job.layout, &found.extremes),
        Within(job),
        job.layout.count(),
    );
    for (end, (name, extreme, side, mismatch, outside)) in ENDS.into_iter().enumerate() {
        for (component, &bound) in declared[end].iter().flatten().enumerate() {
            let actual = found.extremes[component][end];
            if (actual - bound).abs() <= slack {
                continue;
            }
            let cause = match (actual - bound).abs() < 1e-3 * actual.abs() {
                true => "it was probably rounded, or worked out before the values were",
                false => "the values probably changed after it was worked out",
            };
            let (at, bound, actual) = (
                format_args!("/accessors/{accessor}/{name}/{component}"),
                Number(bound),
                Number(actual),
            );
            data.log.add(
                mismatch,
                &at,
                &format_args!("is {bound}, but {within}the {extreme} value is {actual}; {cause}"),
            );
            if let Some(Occurrences {
                count,
                first,
                value,
            }) = found.outside.get((end, component))
            {
                data.log.add(outside, &at, &format_args!("{within}{count} of {total} elements are {side} {bound}; the first, element {first}, has {value}"));
            }
        }
    }
}

fn report_use(
    log: &mut Log,
    demand: Demand,
    job: &Job,
    found: &Findings,
    (fault, occurrences): (ValueFault, Occurrences),
) {
    let Occurrences {
        count,
        first,
        value,
    } = occurrences;
    let (total, at, within) = (job.layout.count(), User(demand), Within(job));
    let mut say =
        |code, message: fmt::Arguments<'_>| log.add(code, &at, &format_args!("{within}{message}"));
    match fault {
        ValueFault::NotUnit => {
            let cause = match value.0 == 0.0 {
                true => "it probably belongs to triangles without area",
                false => "they were probably scaled or averaged, and not normalized again",
            };
            say(
                ACCESSOR_VECTOR3_NON_UNIT,
                format_args!(
                    "{count} of {total} vectors are not of length 1; the first, element {first}, has length {value}; {cause}"
                ),
            );
        }
        ValueFault::Sign => say(
            ACCESSOR_INVALID_SIGN,
            format_args!(
                "{count} of {total} tangents have a w other than 1 or -1; the first, element {first}, has {value}"
            ),
        ),
        ValueFault::Unclamped => say(
            ACCESSOR_NON_CLAMPED,
            format_args!(
                "{count} of {} colour components are outside 0 to 1; the first, in element {first}, is {value}; they may be on a scale of 0 to 255",
                total * job.layout.format().components()
            ),
        ),
        ValueFault::Negative => say(
            ACCESSOR_ANIMATION_INPUT_NEGATIVE,
            format_args!(
                "{count} of {total} times are negative; the first, key {first}, is {value}"
            ),
        ),
        ValueFault::NotRising => say(
            ACCESSOR_ANIMATION_INPUT_NON_INCREASING,
            format_args!(
                "{count} of {total} times are not after the one before; the first, key {first}, is {value}; for a jump, use STEP"
            ),
        ),
        ValueFault::Quaternion | ValueFault::SplineQuaternion => {
            let code = match demand.purpose {
                Purpose::InstanceRotations => INSTANCING_ROTATION_NON_UNIT,
                _ => ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION,
            };
            let (total, first) = if fault == ValueFault::Quaternion {
                (total, first)
            } else {
                (total / 3, first + 1)
            };
            say(
                code,
                format_args!(
                    "{count} of {total} quaternions are not of length 1; the first, element {first}, has length {value}"
                ),
            );
        }
        ValueFault::NotAffine => {
            let distance = value.0.abs().min((value.0 - 1.0).abs());
            let cause = match distance > 0.0 && distance < 1e-4 {
                true => "that is rounding from inverting them, so set the row exactly",
                false => "they may be stored row by row",
            };
            say(
                ACCESSOR_INVALID_IBM,
                format_args!(
                    "{count} of {total} matrices have a last row other than 0, 0, 0, 1; the first, matrix {first}, has {value} there; {cause}"
                ),
            );
        }
        ValueFault::OutOfRange | ValueFault::OutOfRangeInStrip => {
            let Purpose::Indices {
                vertices: Some(vertices),
                ..
            } = demand.purpose
            else {
                return;
            };
            // The count is for the user with the fewest vertices. For the others, the largest decides.
            let largest = if fault == ValueFault::OutOfRange {
                found.largest.any
            } else {
                found.largest.end - 1
            };
            if vertices == job.limit {
                say(
                    ACCESSOR_INDEX_OOB,
                    format_args!(
                        "{count} of {total} indices are past the primitive's {vertices} vertices; the first, entry {first}, is {value}"
                    ),
                );
            } else if u64::from(largest) >= vertices {
                say(
                    ACCESSOR_INDEX_OOB,
                    format_args!(
                        "the largest index is {largest}, past the primitive's {vertices} vertices"
                    ),
                );
            }
        }
        ValueFault::Restart => say(
            ACCESSOR_INDEX_PRIMITIVE_RESTART,
            format_args!(
                "{count} of {total} indices are {value}, which restarts a strip in some APIs and not in others; the first is entry {first}; use a wider type"
            ),
        ),
        ValueFault::Degenerate => say(
            ACCESSOR_INDEX_TRIANGLE_DEGENERATE,
            format_args!(
                "{count} of {} triangles have no area; the first, triangle {}, uses vertex {value} twice",
                total / 3,
                first / 3
            ),
        ),
        ValueFault::NotFinite => {}
    }
}

/// Displays as the pointer of the property that made a demand.
struct User(Demand);

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Demand {
            purpose,
            user: (outer, inner),
            ..
        } = self.0;
        match (purpose, purpose.attribute()) {
            (_, Some(name)) => write!(f, "/meshes/{outer}/primitives/{inner}/attributes/{name}"),
            (Purpose::Times, _) => write!(f, "/animations/{outer}/samplers/{inner}/input"),
            (Purpose::Rotations { .. }, _) => {
                write!(f, "/animations/{outer}/channels/{inner}/sampler")
            }
            (Purpose::Matrices, _) => write!(f, "/skins/{outer}/inverseBindMatrices"),
            (Purpose::InstanceRotations, _) => write!(
                f,
                "/nodes/{outer}/extensions/EXT_mesh_gpu_instancing/attributes/ROTATION"
            ),
            _ => write!(f, "/meshes/{outer}/primitives/{inner}/indices"),
        }
    }
}

/// Displays as the words that say which copy of the values is meant, if there may be two.
#[derive(Clone, Copy)]
struct Within<'j>(&'j Job);

impl fmt::Display for Within<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.0.list, self.0.layout.places().next()) {
            (List::Fallback, _) => "in the uncompressed fallback, ",
            (_, Some(Place::Draco { .. })) => "in the Draco stream, ",
            (_, Some(Place::Meshopt(_))) => "in the meshopt stream, ",
            _ => "",
        })
    }
}
