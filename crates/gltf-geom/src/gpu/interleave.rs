//! Interleaves columns of values into vertices, a piece at a time.

use super::VertexFormat;
use super::encode::{RowLayout, Scratch};
use crate::accessor::{Layout, Pieces, Schedule};
use crate::error::Result;
use crate::kernel::{self, Level};
use crate::memory::{PIECE, Region};
use crate::source::{Source, Window};

/// One primitive's part of one vertex buffer.
pub(super) struct Interleaved<'a> {
    pub source: &'a Source<'a>,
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

/// The size of all the parts, if the budget allows it.
pub(super) fn size(parts: &[&Interleaved<'_>]) -> Result<usize> {
    let Some(mut budget) = parts.first().map(|part| part.source.budget()) else {
        return Ok(0);
    };
    parts.iter().try_fold(0, |size, part| {
        budget.spend(part.size() as u64, 1)?;
        Ok(size + part.size())
    })
}

/// Writes the parts one after another into `out`, which is as long as they are.
pub(super) fn write(parts: &[&Interleaved<'_>], mut out: Region<'_, u8>) -> Result<()> {
    let mut schedule = Schedule::new();
    for (number, part) in parts.iter().enumerate().filter(|(_, part)| part.count > 0) {
        let stride = part.blank.len();
        let pieces = Pieces {
            count: part.count,
            step: (PIECE / stride / 16 * 16).max(1),
            cost: stride,
        };
        let layouts = part
            .columns
            .iter()
            .flat_map(|column| column.values.layouts());
        schedule.add_pieces(part.source, layouts, pieces, |vertices| {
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
            parts[*number].write(window, scratch, *first, out.take())
        },
    )
}

impl ColumnSource {
    /// What is read as the vertices are written.
    fn layouts(&self) -> &[Layout] {
        match self {
            Self::Stored(layout) => std::slice::from_ref(layout),
            Self::Packed(_) => &[],
        }
    }
}

impl Interleaved<'_> {
    fn size(&self) -> usize {
        self.count * self.blank.len()
    }

    /// Puts vertices together in the stage, which is empty or holds others of this part.
    fn write(
        &self,
        window: &mut Window,
        Scratch { encoder, stage }: &mut Scratch,
        first: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let stride = self.blank.len();
        let count = out.len() / stride;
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
                        self.source,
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
