//! Reads the planned lists, a piece at a time, and notes what is wrong with their elements.
//!
//! Each test first counts its faults in a vectorized pass over a piece that is still in cache.
//! Only a piece that has some is searched for an example.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::loss::LOSS;
use super::occurrences::{OccurrenceMap, Occurrences};
use super::piece;
use super::plan::{Job, List, ValueFault};
use crate::accessor::{Layout, Pieces, ReadBuffer, Schedule};
use crate::check::rules::{QUATERNION_TOLERANCE, declared_bounds};
use crate::element::{Component, ComponentType};
use crate::error::{Error, Result};
use crate::kernel::{self, Largest, Level};
use crate::source::{Source, Window};

/// How far from 1 the length of a normal or tangent may be: enough for rounding to 8 bits.
const DIRECTION_TOLERANCE: f32 = 0.00674;

/// What was found in a list, or in a piece of one.
#[derive(Default)]
pub(super) struct Findings {
    pub faults: OccurrenceMap<ValueFault>,
    pub largest: Largest,
    /// The least and the greatest of each component. Empty if they are just as declared.
    pub extremes: Vec<[f64; 2]>,
    /// The values past a declared bound, by end (0 for `min`, 1 for `max`) and component.
    pub outside: OccurrenceMap<(usize, usize)>,
    /// Why the list could not be read.
    pub error: Option<Error>,
}

impl Findings {
    fn is_clean(&self) -> bool {
        self.faults.is_empty() && self.extremes.is_empty() && self.error.is_none()
    }

    fn merge(&mut self, other: Self) {
        self.faults.merge(other.faults);
        self.outside.merge(other.outside);
        self.largest = self.largest.merge(other.largest);
        for (own, other) in self.extremes.iter_mut().zip(other.extremes) {
            *own = [own[0].min(other[0]), own[1].max(other[1])];
        }
        self.error = self.error.take().or(other.error);
    }
}

/// The findings of each job that may have a fault.
pub(super) fn all(source: &Source<'_>, jobs: &[Job]) -> Result<BTreeMap<u32, Findings>> {
    let mut schedule = Schedule::new();
    let is_read = |(_, job): &(u32, &Job)| job.is_needed() && job.layout.count() > 0;
    for (number, job) in (0_u32..).zip(jobs).filter(is_read) {
        let pieces = Pieces {
            step: piece(&job.layout),
            ..job.layout.pieces(job.layout.format().size())
        };
        schedule.add_pieces(source, [&job.layout], pieces, |elements| (number, elements))?;
    }

    let found = Mutex::new(BTreeMap::<u32, Findings>::new());
    schedule.run(|window, buffer, (number, elements)| {
        let findings = scan(
            source,
            window,
            buffer,
            &jobs[*number as usize],
            elements.clone(),
        );
        let findings = findings.unwrap_or_else(|error| Findings {
            error: Some(error),
            ..Findings::default()
        });
        if !findings.is_clean() {
            let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
            match found.entry(*number) {
                Entry::Occupied(mut known) => known.get_mut().merge(findings),
                Entry::Vacant(entry) => _ = entry.insert(findings),
            }
        }
        Ok(())
    })?;
    Ok(found.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn scan(
    source: &Source<'_>,
    window: &mut Window,
    buffer: &mut ReadBuffer,
    job: &Job,
    elements: Range<usize>,
) -> Result<Findings> {
    // To compare with its predecessor, the first element needs the last of the piece before.
    let lead = usize::from(job.seeks(ValueFault::NotRising) && elements.start > 0);
    let layout = &job
        .layout
        .slice(elements.start - lead..elements.end)
        .unnormalized();
    let mut piece = Piece {
        job,
        first: elements.start,
        level: Level::new(),
        found: Findings::default(),
    };
    match read_as(job, layout) {
        ComponentType::F32 => {
            let values = buffer.read::<f32>(source, window, layout)?;
            piece.rising(values, lead);
            piece.floats(&values[lead..]);
            piece.bounds(source, &values[lead..], [f32::INFINITY, f32::NEG_INFINITY]);
        }
        ComponentType::I32 => piece.bounds(
            source,
            buffer.read(source, window, layout)?,
            [i32::MAX, i32::MIN],
        ),
        _ => {
            let values = buffer.read::<u32>(source, window, layout)?;
            piece.rising(values, lead);
            piece.indices(&values[lead..]);
            piece.bounds(source, &values[lead..], [u32::MAX, u32::MIN]);
        }
    }
    Ok(piece.found)
}

/// A type that holds the stored values exactly. Floats do that for 8 and 16 bits.
fn read_as(job: &Job, layout: &Layout) -> ComponentType {
    let is_indices = job.list == List::SparseIndices
        || job.seeks(ValueFault::OutOfRange)
        || job.seeks(ValueFault::OutOfRangeInStrip);
    match layout.format().component {
        _ if is_indices => ComponentType::U32,
        small if small.size() < 4 => ComponentType::F32,
        large => large,
    }
}

struct Piece<'j> {
    job: &'j Job,
    /// The number of the piece's first element.
    first: usize,
    level: Level,
    found: Findings,
}

impl Piece<'_> {
    /// If the job seeks `fault`, counts the rows of `N` values that have it, and `show`s the first.
    #[inline]
    fn test<T: Copy, const N: usize, V: Into<f64>>(
        &mut self,
        fault: ValueFault,
        values: &[T],
        is_faulty: impl Fn([T; N]) -> bool,
        show: impl Fn([T; N]) -> V,
    ) {
        if !self.job.seeks(fault) {
            return;
        }
        let rows = values.as_chunks::<N>().0;
        if let Some((count, row)) = search(self.level, rows.iter(), |&row| is_faulty(row)) {
            let element = self.first + row * N / self.job.layout.format().components();
            self.found
                .faults
                .add(fault, Occurrences::new(count, element, show(rows[row])));
        }
    }

    fn floats(&mut self, values: &[f32]) {
        use ValueFault::*;
        let format = self.job.layout.format();
        let one = if format.normalized {
            format.component.divisor() as f32
        } else {
            1.0
        };
        let loss = if self.job.is_lossy { LOSS } else { 0.0 };
        let (direction, quaternion) = (
            Unit::new(one, DIRECTION_TOLERANCE + loss),
            Unit::new(one, QUATERNION_TOLERANCE + loss),
        );

        self.test(NotFinite, values, |[v]| !v.is_finite(), |[v]| v);
        self.test(
            Unclamped,
            values,
            |[v]| (v < -loss) | (v > one + loss),
            |[v]| v / one,
        );
        self.test(Negative, values, |[v]| v < 0.0, |[v]| v);
        match format.components() {
            3 => self.test(
                NotUnit,
                values,
                |v: [_; 3]| direction.rejects(v),
                |v| direction.length(v),
            ),
            4 => {
                self.test(
                    NotUnit,
                    values,
                    |[x, y, z, _]| direction.rejects([x, y, z]),
                    |[x, y, z, _]| direction.length([x, y, z]),
                );
                let is_sign = |w: f32| (direction.clamp(w).abs() - one).abs() <= loss * one;
                self.test(
                    Sign,
                    values,
                    |[_, _, _, w]| !is_sign(w),
                    |[_, _, _, w]| w / one,
                );
                self.test(
                    Quaternion,
                    values,
                    |q: [_; 4]| quaternion.rejects(q),
                    |q| quaternion.length(q),
                );
                let middle = |key: [f32; 12]| [key[4], key[5], key[6], key[7]];
                self.test(
                    SplineQuaternion,
                    values,
                    |key| quaternion.rejects(middle(key)),
                    |key| quaternion.length(middle(key)),
                );
            }
            16 => {
                let last_row =
                    |m: [f32; 16]| [(m[3], 0.0), (m[7], 0.0), (m[11], 0.0), (m[15], 1.0)];
                let is_stray = |m| last_row(m).iter().any(|(found, due)| found != due);
                let furthest = |m| {
                    let distance = |(found, due): &(f32, f32)| (found - due).abs();
                    let pairs = last_row(m).into_iter();
                    let pair = pairs.max_by(|a, b| distance(a).total_cmp(&distance(b)));
                    pair.map_or(0.0, |(found, _)| found)
                };
                self.test(NotAffine, values, is_stray, furthest);
            }
            _ => {}
        }
    }

    fn indices(&mut self, values: &[u32]) {
        use ValueFault::*;
        let (restart, limit) = (self.job.layout.format().component.restart(), self.job.limit);
        let largest = Largest::of(self.level, values, restart);
        self.found.largest = largest;
        if u64::from(largest.any) >= limit {
            let (limit, restart) = (limit as u32, restart.unwrap_or(u32::MAX));
            self.test(OutOfRange, values, |[i]| i >= limit, |[i]| i);
            self.test(
                OutOfRangeInStrip,
                values,
                |[i]| (i >= limit) & (i != restart),
                |[i]| i,
            );
        }
        if Some(largest.any) == restart {
            self.test(Restart, values, |[i]| i == largest.any, |[i]| i);
        }
        self.test(
            Degenerate,
            values,
            |[a, b, c]| (a == b) | (b == c) | (c == a),
            |[a, b, c]| if a == b { a } else { c },
        );
    }

    /// Of `values`, the first `lead` belong to the piece before.
    fn rising<T: Copy + PartialOrd + Default + Into<f64>>(&mut self, values: &[T], lead: usize) {
        // A negative time has a message of its own.
        let falls = |(before, value): (&T, &T)| (value <= before) & (*value >= T::default());
        if self.job.seeks(ValueFault::NotRising)
            && let Some((count, pair)) = search(self.level, values.iter().zip(&values[1..]), falls)
        {
            let occurrences =
                Occurrences::new(count, self.first - lead + pair + 1, values[pair + 1]);
            self.found.faults.add(ValueFault::NotRising, occurrences);
        }
    }

    /// `none` is the least and the greatest of no values.
    fn bounds<T: Component + PartialOrd + Into<f64>>(
        &mut self,
        source: &Source<'_>,
        values: &[T],
        none: [T; 2],
    ) {
        let layout = &self.job.layout;
        let Some(accessor) = layout.accessor().filter(|_| self.job.has_bounds) else {
            return;
        };
        let width = layout.format().components();
        let extremes = &mut [none; 16][..width];
        kernel::extremes(self.level, values, extremes);

        let is_whole = values.len() == layout.count() * width;
        let parse =
            || declared_bounds(source.document.accessors[accessor].lenient(), source.json());
        let declared = match is_whole {
            true => &parse(),
            false => &**self.job.declared.get_or_init(|| Box::new(parse())),
        };
        let mut is_as_declared = is_whole;
        for (end, bounds) in declared.iter().enumerate() {
            for (component, &bound) in bounds.iter().flatten().enumerate() {
                let is_outside = |value: f64| {
                    if end == 0 {
                        value < bound
                    } else {
                        value > bound
                    }
                };
                let extreme = extremes[component][end].into();
                is_as_declared &= extreme == bound;
                let column = values[component..].iter().step_by(width);
                if is_outside(extreme)
                    && let Some((count, row)) =
                        search(self.level, column, |&value| is_outside(value.into()))
                {
                    let occurrences =
                        Occurrences::new(count, self.first + row, values[row * width + component]);
                    self.found.outside.add((end, component), occurrences);
                }
            }
        }
        if !is_as_declared {
            self.found.extremes = extremes.iter().map(|ends| ends.map(Into::into)).collect();
        }
    }
}

/// How many items are faulty, and the position of the first.
#[inline]
fn search<I: Iterator + Clone>(
    level: Level,
    mut items: I,
    is_faulty: impl Fn(I::Item) -> bool,
) -> Option<(u32, usize)> {
    match kernel::count(level, items.clone(), &is_faulty) {
        0 => None,
        count => Some((count, items.position(is_faulty)?)),
    }
}

/// The lengths that count as 1, for vectors in which `one` stands for 1.
#[derive(Clone, Copy)]
struct Unit {
    one: f32,
    /// What a component is raised to: -128 means -127, if that is normalized.
    floor: f32,
    least_square: f32,
    most_square: f32,
}

impl Unit {
    fn new(one: f32, tolerance: f32) -> Self {
        Self {
            one,
            floor: if one > 1.0 { -one } else { f32::NEG_INFINITY },
            least_square: (one * (1.0 - tolerance)).powi(2),
            most_square: (one * (1.0 + tolerance)).powi(2),
        }
    }

    #[inline(always)]
    fn clamp(self, value: f32) -> f32 {
        if value < self.floor {
            self.floor
        } else {
            value
        }
    }

    #[inline(always)]
    fn square<const N: usize>(self, vector: [f32; N]) -> f32 {
        vector.iter().fold(0.0, |sum, &value| {
            sum + self.clamp(value) * self.clamp(value)
        })
    }

    /// NaN passes, since it has a message of its own.
    #[inline(always)]
    fn rejects<const N: usize>(self, vector: [f32; N]) -> bool {
        let square = self.square(vector);
        (square < self.least_square) | (square > self.most_square)
    }

    fn length<const N: usize>(self, vector: [f32; N]) -> f32 {
        self.square(vector).sqrt() / self.one
    }
}
