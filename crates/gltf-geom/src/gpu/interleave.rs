//! Interleaves columns of values into vertices, a piece at a time.

use super::VertexFormat;
use super::encode::{RowLayout, Scratch};
use crate::accessor::{Layout, Pieces, Schedule};
use crate::error::Result;
use crate::kernel::{self, Level};
use crate::memory::{PIECE, Region};
use crate::source::{Source, Window};

/// One primitive's part of one vertex buffer.
pub(super) struct Interleaved {
    pub count: usize,
    /// What is the same in every vertex, and zeros elsewhere. Its length is the stride.
    pub blank: Vec<u8>,
    pub columns: Vec<Column>,
}

/// What differs from vertex to vertex in one field.
pub(super) struct Column {
    pub offset: usize,
    pub format: VertexFormat,
    pub values: ColumnSource,
}

pub(super) enum ColumnSource {
    /// Converted as they are written.
    Stored(Layout),
    /// Converted beforehand, because they cannot be read a piece at a time.
    Packed(Vec<u8>),
}

/// Vertices, with the source that they are read from.
pub(super) type Part<'p> = (&'p Source<'p>, &'p Interleaved);

/// The size of all the parts, if the budget allows it.
pub(super) fn size(parts: &[Part<'_>]) -> Result<usize> {
    let Some(mut budget) = parts.first().map(|(source, _)| source.budget()) else {
        return Ok(0);
    };
    parts.iter().try_fold(0, |size, (_, part)| {
        budget.spend(part.size() as u64, 1)?;
        Ok(size + part.size())
    })
}

/// Writes the parts one after another into `out`, which is as long as they are.
pub(super) fn write(parts: &[Part<'_>], mut out: Region<'_, u8>) -> Result<()> {
    let mut schedule = Schedule::new();
    for (number, &(source, part)) in parts.iter().enumerate() {
        let stride = part.blank.len();
        schedule.add_pieces(source, part.layouts(), part.pieces(), |vertices| {
            (
                number,
                vertices.start,
                out.split_off(vertices.len() * stride),
            )
        })?;
    }
    schedule.run(
        |window, (scratch, staged): &mut (Scratch, usize), (number, first, out)| {
            if std::mem::replace(staged, *number) != *number {
                scratch.stage.clear();
            }
            let (source, part) = parts[*number];
            part.write(source, window, scratch, *first, out.take())
        },
    )
}

impl Interleaved {
    pub fn size(&self) -> usize {
        self.count * self.blank.len()
    }

    /// How the vertices are best cut up. The cost of each is its size.
    pub fn pieces(&self) -> Pieces {
        Pieces {
            count: self.count,
            step: (PIECE / self.blank.len() / 16 * 16).max(1),
            cost: self.blank.len(),
        }
    }

    /// What is read as the vertices are written.
    pub fn layouts(&self) -> impl Iterator<Item = &Layout> + Clone {
        self.columns
            .iter()
            .filter_map(|column| match &column.values {
                ColumnSource::Stored(layout) => Some(layout),
                ColumnSource::Packed(_) => None,
            })
    }

    /// Puts vertices together in the stage, which is empty or holds others of this part.
    pub fn write(
        &self,
        source: &Source<'_>,
        window: &mut Window,
        Scratch { encoder, stage }: &mut Scratch,
        first: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let stride = self.blank.len();
        let count = out.len() / stride;
        if count == 0 {
            return Ok(());
        }
        if stage.len() < out.len() {
            *stage = self.blank.repeat(count);
        }
        for Column {
            offset,
            format,
            values,
        } in &self.columns
        {
            let (to, size) = (&mut stage[*offset..], format.size());
            match values {
                ColumnSource::Stored(layout) => {
                    let piece = layout.slice(first..first + count);
                    encoder.read(
                        source,
                        window,
                        &piece,
                        RowLayout::of_vectors(*format, stride),
                        to,
                    )?;
                }
                ColumnSource::Packed(bytes) => kernel::restride(
                    Level::new(),
                    size,
                    count,
                    &bytes[first * size..],
                    size,
                    to,
                    stride,
                ),
            }
        }
        out.copy_from_slice(&stage[..out.len()]);
        Ok(())
    }
}
