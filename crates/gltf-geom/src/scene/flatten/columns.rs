//! Writes the lists that go by name: the attributes asked for, stored rows, joints and weights.

use bytemuck::Pod;

use super::deform::Frame;
use super::named::NamedColumn;
use crate::error::Result;
use crate::memory::{PIECE, Threads, interrupt};
use crate::scene::Attribute;

/// Writes lists for `vertices` vertices.
pub(super) struct Columns<'c> {
    pub frame: &'c Frame<'c>,
    pub vertices: usize,
    pub threads: Threads,
}

impl Columns<'_> {
    /// The attribute at this position among those asked for by name.
    pub fn named(&self, position: usize, column: &NamedColumn) -> Result<Attribute<'static>> {
        let (frame, streams, width) = (self.frame, &self.frame.loaded.streams, column.components);
        let stored = |range| frame.primitive(range).optional.as_ref()?.named[position].as_ref();

        if column.is_integer {
            let values = self.fill(width, |range, first, out| {
                out.fill(-1);
                if let Some(stored) = stored(range) {
                    let (values, format) =
                        (streams.integers(stored.base), streams.format(stored.base));
                    self.combine(
                        range,
                        first,
                        (values, format.components()),
                        (out, width),
                        |out, value| *out = value.into(),
                    );
                }
            })?;
            return Ok(Attribute::integers(&column.name, width, values));
        }
        let values = self.fill(width, |range, first, out| {
            let Some(stored) = stored(range) else {
                return out.fill(f32::NAN);
            };
            let floats = |id| (streams.floats(id), streams.format(id).components());
            out.fill(column.padding);
            self.combine(
                range,
                first,
                floats(stored.base),
                (out, width),
                |out, value| *out = value,
            );
            for (weight, offsets) in stored.weighted(frame.weights(range)) {
                interrupt::check();
                self.combine(
                    range,
                    first,
                    floats(offsets),
                    (out, width),
                    |out, offset| *out += weight * offset,
                );
            }
        })?;
        Ok(Attribute::floats(&column.name, width, values))
    }

    pub fn rows(&self) -> Result<Attribute<'static>> {
        let rows = self.fill(1, |range, first, out| {
            let topology = self.frame.loaded.topology(self.frame.primitive(range));
            (first..)
                .zip(out)
                .for_each(|(vertex, out)| *out = topology.stored_row(vertex) as i64);
        })?;
        Ok(Attribute::integers(Attribute::ROWS, 1, rows))
    }

    /// The joints and the weights, `width` of each for a vertex. Unused places hold zeros.
    pub fn influences(&self, width: usize) -> Result<[Attribute<'static>; 2]> {
        let joints = self.fill(width, |range, first, out: &mut [i64]| {
            let numbers = self.frame.joint_numbers(range);
            for (vertex, out) in (first..).zip(out.chunks_mut(width)) {
                for (out, (joint, weight)) in
                    out.iter_mut().zip(self.frame.influences(range, vertex))
                {
                    *out = if weight == 0.0 {
                        0
                    } else {
                        numbers[joint as usize].into()
                    };
                }
            }
        })?;
        let weights = self.fill(width, |range, first, out: &mut [f32]| {
            for (vertex, out) in (first..).zip(out.chunks_mut(width)) {
                let influences = out.iter_mut().zip(self.frame.influences(range, vertex));
                influences.for_each(|(out, (_, weight))| *out = weight);
            }
        })?;
        Ok([
            Attribute::integers(Attribute::JOINTS, width, joints),
            Attribute::floats(Attribute::WEIGHTS, width, weights),
        ])
    }

    /// A list of `width` values for each vertex. `write` is given a range, the first of some of its
    /// vertices, and the zeros that are theirs.
    pub fn fill<T: Pod + Send>(
        &self,
        width: usize,
        write: impl Fn(usize, usize, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let piece = (PIECE / size_of::<T>()).next_multiple_of(width);
        self.threads
            .filled(self.vertices * width, piece, |(), start, mut out| {
                let mut vertex = start / width;
                for range in self.frame.range_at(vertex).. {
                    let vertices = &self.frame.ranges[range].vertices;
                    let length = out.len().min((vertices.end as usize - vertex) * width);
                    write(
                        range,
                        vertex - vertices.start as usize,
                        out.split_off_mut(..length).unwrap_or_default(),
                    );
                    vertex += length / width;
                    if out.is_empty() {
                        break;
                    }
                }
                Ok(())
            })
    }

    /// Applies the stored values of a range's vertices, from `first` on, to their output values.
    /// Each list comes with the number of its components.
    fn combine<S: Copy, T>(
        &self,
        range: usize,
        first: usize,
        (stored, components): (&[S], usize),
        (out, width): (&mut [T], usize),
        apply: impl Fn(&mut T, S),
    ) {
        let topology = self.frame.loaded.topology(self.frame.primitive(range));
        for (vertex, out) in (first..).zip(out.chunks_mut(width)) {
            let row = &stored[topology.stored_row(vertex) * components..][..components];
            out.iter_mut()
                .zip(row)
                .for_each(|(out, &value)| apply(out, value));
        }
    }
}
