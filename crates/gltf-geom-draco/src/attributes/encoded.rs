//! Locates the values of a group of attributes in the stream.

use std::sync::Mutex;

use super::description::{Description, Encoding};
use crate::entropy::{Pending, Symbols};
use crate::error::{Result, require};
use crate::memory::Allocator;
use crate::prediction::{Choice, Octahedron, Scheme};
use crate::reader::Reader;

/// One attribute's values as they lie in the stream.
pub(crate) struct Encoded<'a> {
    /// The corrections, if they are needed, until whoever restores the values takes them.
    pub corrections: Mutex<Option<Pending<'a>>>,
    pub scheme: Scheme<'a>,
    pub conversion: Conversion<'a>,
}

/// How the original values come from the integers.
#[derive(Clone, Copy)]
pub(crate) enum Conversion<'a> {
    /// There are no integers. These are the values.
    Verbatim(&'a [u8]),
    Narrow,
    /// A little-endian `f32` for each component, and the size of a step up from it.
    Dequantize(&'a [[u8; 4]], f32),
    UnitVector(Octahedron),
}

/// Reads a group in which each attribute has `count` values, and comes with whether it is needed.
pub(crate) fn read_values<'a, 'd>(
    reader: &mut Reader<'a>,
    attributes: impl ExactSizeIterator<Item = (&'d Description, bool)> + Clone,
    count: usize,
    has_corners: bool,
    allocator: Allocator<'a>,
) -> Result<Vec<Encoded<'a>>> {
    let mut group = allocator.vec(attributes.len())?;
    for (description, is_needed) in attributes.clone() {
        let (mut corrections, mut scheme, mut conversion) =
            (None, Scheme::None, Conversion::Narrow);
        if description.encoding == Encoding::Verbatim {
            let length = count as u64 * description.attribute.size() as u64;
            conversion = Conversion::Verbatim(reader.bytes(length)?);
        } else {
            let choice = Choice::read(reader)?;
            let symbols = match reader.u8()? {
                0 => Symbols::read_plain(reader, count, description.integers())?,
                _ => Symbols::read(reader, count, description.integers(), allocator)?,
            };
            let is_normal = description.encoding == Encoding::Normal;
            scheme = choice.read_scheme(reader, is_normal, has_corners)?;
            corrections = is_needed.then(|| symbols.start(allocator)).transpose()?;
        }
        group.push(Encoded {
            corrections: Mutex::new(corrections),
            scheme,
            conversion,
        });
    }

    for ((description, _), encoded) in attributes.zip(&mut group) {
        encoded.conversion = match description.encoding {
            Encoding::Verbatim | Encoding::Integer => continue,
            Encoding::Normal => Conversion::UnitVector(Octahedron::with_bits(reader.u8()?.into())?),
            Encoding::Quantized => {
                let origin = reader.bytes(description.attribute.size() as u64)?;
                let (range, bits) = (reader.f32()?, reader.u8()?);
                require(
                    (1..=30).contains(&bits),
                    "values have too few or too many bits",
                )?;
                Conversion::Dequantize(origin.as_chunks().0, range / ((1 << bits) - 1) as f32)
            }
        };
    }
    Ok(group)
}
