//! Blocks of unsigned numbers, in each of the ways that they are stored.

use super::rans::{self, Coded, Tables};
use crate::error::{Error, Result, require};
use crate::memory::{Allocator, Table};
use crate::reader::{Bits, Reader, little_endian};

const TAG_BITS: u32 = 5;

/// A block that has been located in the stream.
pub(crate) struct Symbols<'a> {
    count: usize,
    components: usize,
    coding: Coding<'a>,
}

enum Coding<'a> {
    /// Each number is a symbol.
    Raw(Coded<'a>),
    /// For each value, the bit length of its components; and their bits.
    Tagged(Table<'a, u32>, &'a [u8]),
    /// Each number has this many bytes.
    Plain(usize, &'a [u8]),
}

/// A block with memory for its numbers, which may not be in it yet.
pub(crate) struct Pending<'a> {
    numbers: Table<'a, u32>,
    tables: Option<Tables<'a>>,
}

impl<'a> Symbols<'a> {
    /// Locates the block of `count` values with `components` numbers each.
    pub fn read(
        reader: &mut Reader<'a>,
        count: usize,
        components: usize,
        allocator: Allocator<'a>,
    ) -> Result<Self> {
        let coding = match (count > 0).then(|| reader.u8()).transpose()? {
            None => Coding::Plain(0, &[]),
            Some(0) => {
                // Only the tags tell where the block ends.
                let tables = Coded::read(reader, TAG_BITS)?.tables(count, allocator)?;
                let mut tags = allocator.table(count, 1)?;
                rans::decode([(tables.lane(), &mut *tags)]);
                let longest = tags.iter().fold(0, |longest, &tag| tag.max(longest));
                require(longest <= 32, "a number has more than 32 bits")?;
                let bits: u64 = tags.iter().map(|&tag| u64::from(tag)).sum();
                Coding::Tagged(tags, reader.bytes((bits * components as u64).div_ceil(8))?)
            }
            Some(1) => match reader.u8()? {
                bits @ 1..=18 => Coding::Raw(Coded::read(reader, bits.into())?),
                _ => return Err(Error::Damaged("the symbols' bit length is out of range")),
            },
            Some(_) => return Err(Error::Damaged("the coding of the symbols is unknown")),
        };
        Ok(Self {
            count,
            components,
            coding,
        })
    }

    /// The same, for a block that is not compressed.
    pub fn read_plain(reader: &mut Reader<'a>, count: usize, components: usize) -> Result<Self> {
        let size = usize::from(reader.u8()?);
        require(size <= 4, "a number has more than four bytes")?;
        let bytes = reader.bytes(count as u64 * (components * size) as u64)?;
        Ok(Self {
            count,
            components,
            coding: Coding::Plain(size, bytes),
        })
    }

    /// Allocates all that decoding takes, and does the part that gains nothing from company.
    pub fn start(self, allocator: Allocator<'a>) -> Result<Pending<'a>> {
        let mut numbers = allocator.table::<u32>(self.count, self.components)?;
        let mut tables = None;
        match self.coding {
            Coding::Raw(coded) => tables = Some(coded.tables(numbers.len(), allocator)?),
            Coding::Tagged(tags, bytes) => {
                let mut bits = Bits::new(bytes);
                for (value, &tag) in numbers.chunks_exact_mut(self.components).zip(&*tags) {
                    value.fill_with(|| bits.take(tag));
                }
            }
            Coding::Plain(0, _) => numbers.fill(0),
            Coding::Plain(size, bytes) => {
                for (number, bytes) in numbers.iter_mut().zip(bytes.chunks_exact(size)) {
                    *number = little_endian(bytes) as u32;
                }
            }
        }
        Ok(Pending { numbers, tables })
    }
}

impl<'a> Pending<'a> {
    /// Decodes several blocks at once, which is quicker than one after another.
    pub fn decode_together<'p>(blocks: impl Iterator<Item = &'p mut Self>)
    where
        'a: 'p,
    {
        let mut blocks: Vec<_> = blocks.collect();
        let lanes = blocks
            .iter_mut()
            .filter_map(|block| Some((block.tables.as_ref()?.lane(), &mut *block.numbers)));
        rans::decode(lanes);
        for block in blocks {
            block.tables = None;
        }
    }

    pub fn finish(mut self) -> Table<'a, u32> {
        if let Some(tables) = self.tables {
            rans::decode([(tables.lane(), &mut *self.numbers)]);
        }
        self.numbers
    }
}
