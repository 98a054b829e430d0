//! Faces that are stored as a list of indices.

use crate::entropy::Symbols;
use crate::error::{Result, require};
use crate::memory::{Allocator, Table};
use crate::reader::{CUT_SHORT, Reader};

pub(crate) struct Sequential<'a> {
    pub points: usize,
    pub indices: Table<'a, u32>,
}

pub(crate) fn decode<'a>(
    reader: &mut Reader<'a>,
    allocator: Allocator<'a>,
) -> Result<Sequential<'a>> {
    let (faces, points) = (reader.varint()?, reader.varint()?);
    require(faces <= u32::MAX / 3, "there are too many faces")?;
    let (faces, is_compressed) = (faces as usize, reader.u8()? == 0);
    let indices = if is_compressed {
        let symbols = Symbols::read(reader, 3 * faces, 1, allocator)?;
        let mut indices = symbols.start(allocator)?.finish();
        let mut last = 0u32;
        for index in &mut *indices {
            // The lowest bit is the sign of a difference.
            last = match *index & 1 {
                0 => last.wrapping_add(*index >> 1),
                _ => last.wrapping_sub(*index >> 1),
            };
            *index = last;
        }
        indices
    } else {
        if faces > reader.rest().len() / 3 {
            return Err(CUT_SHORT);
        }
        let mut indices = allocator.result(faces, 3)?;
        for index in &mut *indices {
            *index = match points {
                ..0x100 => reader.u8()?.into(),
                0x100..0x1_0000 => u16::from_le_bytes(reader.array()?).into(),
                0x1_0000..0x20_0000 => reader.varint()?,
                _ => u32::from_le_bytes(reader.array()?),
            };
        }
        indices
    };
    let in_range = indices.iter().fold(true, |all, &n| all & (n < points));
    require(in_range, "a face refers to a point that does not exist")?;
    Ok(Sequential {
        points: points as usize,
        indices,
    })
}
