//! Interleaves columns of values into vertices, a piece at a time.

use super::VertexFormat;
use super::encode::{Rows, Scratch};
use crate::accessor::Layout;
use crate::error::Result;
use crate::kernel::{self, Level};
use crate::memory::{self, PIECE, Pages};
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
    pub values: Values,
}

pub(super) enum Values {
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
pub(super) fn write(
    parts: &[&Interleaved<'_>],
    mut out: &mut [u8],
    pages: Option<&Pages>,
) -> Result<()> {
    let Some(threads) = parts.first().map(|part| part.source.threads) else {
        return Ok(());
    };
    let (total, mut pieces) = (out.len(), Vec::new());
    for &part in parts {
        let stride = part.blank.len();
        let vertices = (PIECE / stride / 16 * 16).max(1);
        let bytes = out.split_off_mut(..part.size()).unwrap_or_default();
        for (number, bytes) in bytes.chunks_mut(vertices * stride).enumerate() {
            memory::push(&mut pieces, (part, number * vertices, bytes))?;
        }
    }

    let batch = threads.batch(total, pieces.len());
    threads.for_each(
        total,
        pieces.chunks_mut(batch),
        |(scratch, last): &mut (Scratch, Option<&Interleaved<'_>>), pieces| {
            for (part, first, out) in pieces {
                if let Some(last) = last
                    .replace(part)
                    .filter(|&last| !std::ptr::eq(last, *part))
                {
                    scratch.stage.clear();
                    if !std::ptr::eq(last.source, part.source) {
                        scratch.encoder.window = Window::default();
                    }
                }
                pages.inspect(|pages| pages.prepare(out));
                part.write(scratch, *first, out)?;
            }
            Ok(())
        },
    )
}

impl Interleaved<'_> {
    fn size(&self) -> usize {
        self.count * self.blank.len()
    }

    /// Puts vertices together in the stage, which is empty or holds others of this part.
    fn write(
        &self,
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
                Values::Stored(layout) => {
                    let piece = layout.slice(first..first + count);
                    encoder.read(self.source, &piece, Rows::of_vectors(*format, stride), to)?;
                }
                Values::Packed(bytes) => kernel::restride(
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
