//! The one path from a layout's bytes to values. Every reader ends here.

use super::layout::{Layout, Run, Sparse};
use crate::element::ComponentType;
use crate::error::{ErrorKind, Result};
use crate::kernel::{self, Conversion, Misfit, Rows};
use crate::memory::{Budget, PIECE};
use crate::source::{Bytes, SMALL_READ, Source, Window};

/// The sparse elements that are converted at a time.
const SPARSE_BATCH: usize = 2048;

/// Memory to read elements into, with matrices unpadded.
pub(crate) struct Destination<'d> {
    pub bytes: &'d mut [u8],
    pub component: ComponentType,
    pub stride: usize,
    /// Whether the elements are zeros already, so that untouched pages can stay untouched.
    pub is_zeroed: bool,
}

impl Layout {
    /// The size of one element once it is read as `component`.
    pub fn size_as(&self, component: ComponentType) -> usize {
        self.format().components() * component.size()
    }

    /// Puts a read to the budget: its output or, if that is more, the bytes that it passes over.
    #[inline]
    pub fn spend(&self, budget: &mut Budget<'_>, output_size: usize) -> Result<()> {
        let stride = self.base().map_or(0, |run| run.stride);
        let mut spend = || {
            budget.spend(self.count() as u64, output_size.max(stride))?;
            budget.spend(
                self.sparse()
                    .map_or(0, |sparse| sparse.values.count() as u64),
                output_size,
            )
        };
        spend().map_err(|error| error.at(self.pointer()))
    }

    /// How many elements to read at a time. Attributes of one interleaved view get the same
    /// number, so that they can share each fetch. A sparse accessor is one piece.
    pub fn piece(&self) -> usize {
        match (self.base(), self.sparse()) {
            // A shorter accessor gets shorter pieces, so as to fault in less memory to hold them.
            (Some(run), None) => run
                .elements_in((self.count().saturating_mul(run.stride) / 4).clamp(PIECE / 4, PIECE)),
            (None, None) => PIECE / self.format().size(),
            (_, Some(_)) => self.count().max(1),
        }
    }

    /// The elements as they lie in memory, if reading them as `component` would change nothing.
    pub fn borrow<'s>(
        &self,
        source: &'s Source<'_>,
        component: ComponentType,
    ) -> Result<Option<&'s [u8]>> {
        let Some(run) = self
            .base()
            .filter(|run| self.sparse().is_none() && self.is_verbatim(run, component))
        else {
            return Ok(None);
        };
        Ok(match source.bytes(run.place)? {
            Bytes::Memory(bytes) => {
                Some(&bytes[run.offset as usize..][..self.count() * run.stride])
            }
            _ => None,
        })
    }

    fn is_verbatim(&self, run: &Run, component: ComponentType) -> bool {
        self.format().component == component && run.stride == self.size_as(component)
    }

    /// Reads every element, on this thread.
    #[inline]
    pub fn read(
        &self,
        source: &Source<'_>,
        window: &mut Window,
        mut to: Destination<'_>,
    ) -> Result<()> {
        match self.base() {
            Some(run) => self.read_base(source, window, run, &mut to)?,
            None if to.is_zeroed => {}
            None => {
                let size = self.size_as(to.component);
                to.bytes
                    .chunks_mut(to.stride)
                    .take(self.count())
                    .for_each(|row| row[..size].fill(0));
            }
        }
        self.sparse()
            .map_or(Ok(()), |sparse| self.replace(source, window, sparse, to))
    }

    #[inline]
    fn read_base(
        &self,
        source: &Source<'_>,
        window: &mut Window,
        run: Run,
        to: &mut Destination<'_>,
    ) -> Result<()> {
        let (format, bytes) = (self.format(), source.bytes(run.place)?);
        if self.is_verbatim(&run, to.component)
            && to.stride == run.stride
            && self.count() * run.stride >= SMALL_READ
        {
            let out = &mut to.bytes[..self.count() * run.stride];
            let read = window.read_at(run.place, bytes, run.offset, out);
            return read.map_err(|error| error.at(self.pointer()));
        }

        let conversion = Conversion {
            from: format.component,
            normalized: format.normalized,
            to: to.component,
        };
        // A padded matrix is read column by column, and any other element as a whole.
        let is_padded = format.reach() != format.size();
        let (columns, width) = match is_padded {
            true => (format.element.columns(), format.element.rows()),
            false => (1, format.components()),
        };
        let (piece, mut first) = (run.elements_in(PIECE), 0);
        while first < self.count() {
            let count = piece.min(self.count() - first);
            let start = run.offset + first as u64 * run.stride as u64;
            let from = window.get(
                run.place,
                bytes,
                start,
                (count - 1) * run.stride + format.reach(),
            )?;
            let rows = Rows {
                count,
                width,
                from_stride: run.stride,
                to_stride: to.stride,
            };
            for column in 0..columns {
                let from = &from[column * format.column_stride()..];
                let out = &mut to.bytes[first * to.stride + column * width * to.component.size()..];
                kernel::transcode(
                    kernel::level_for(count * width),
                    conversion,
                    rows,
                    from,
                    out,
                )
                .map_err(|Misfit { position, value }| {
                    let element = self.first() + first + position / width;
                    let kind = ErrorKind::DoesNotFit {
                        element,
                        value,
                        component: to.component,
                        normalized: false,
                    };
                    crate::Error::from(kind).at(self.pointer())
                })?;
            }
            first += count;
        }
        Ok(())
    }

    /// Applies the sparse lists in their order, so that of two equal indices the last wins.
    fn replace(
        &self,
        source: &Source<'_>,
        window: &mut Window,
        sparse: &Sparse,
        to: Destination<'_>,
    ) -> Result<()> {
        let (size, total) = (self.size_as(to.component), sparse.values.count());
        let batch = SPARSE_BATCH.min(total);
        let (mut indices, mut values) = (vec![0_u32; batch], vec![0_u8; batch * size]);
        for start in (0..total).step_by(batch) {
            let mut read = |list: &Layout, bytes: &mut [u8], component| {
                let to = Destination {
                    bytes,
                    component,
                    stride: list.size_as(component),
                    is_zeroed: false,
                };
                list.slice(start..start + batch).read(source, window, to)
            };
            read(
                &sparse.indices,
                bytemuck::cast_slice_mut(&mut indices),
                ComponentType::U32,
            )?;
            read(&sparse.values, &mut values, to.component)?;

            for (position, (&index, value)) in
                (start..total).zip(indices.iter().zip(values.chunks_exact(size)))
            {
                if index as usize >= sparse.bound {
                    let kind = ErrorKind::IndexOutOfRange {
                        position,
                        index,
                        count: sparse.bound,
                        of: "elements",
                    };
                    return Err(crate::Error::from(kind).at(self.pointer() + "/sparse/indices"));
                }
                let row = (index as usize).wrapping_sub(self.first());
                if row < self.count() {
                    to.bytes[row * to.stride..][..size].copy_from_slice(value);
                }
            }
        }
        Ok(())
    }
}

impl Run {
    #[inline]
    fn elements_in(&self, bytes: usize) -> usize {
        // A multiple of 16 keeps the pieces' outputs on cache lines of their own.
        (bytes / self.stride / 16 * 16).max(1)
    }
}
