//! The header, and the metadata that may follow it.

use crate::error::{Error, Result, require};
use crate::reader::Reader;

const HAS_METADATA: u16 = 0x8000;

/// How the faces are encoded.
pub(crate) enum Method {
    Sequential,
    Edgebreaker,
}

/// Reads up to the connectivity.
pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Method> {
    require(&reader.array()? == b"DRACO", "it is not a Draco stream")?;
    let [major, minor, geometry, method] = reader.array()?;
    let flags = u16::from_le_bytes(reader.array()?);
    match (geometry, [major, minor]) {
        (1, [2, 2]) => {}
        (0, _) => return Err(Error::Unsupported("a point cloud")),
        (1, _) => return Err(Error::Unsupported("a bitstream version other than 2.2")),
        _ => return Err(Error::Damaged("the type of geometry is unknown")),
    }
    if flags & HAS_METADATA != 0 {
        for _ in 0..reader.varint()? {
            let _attribute_id = reader.varint()?;
            skip_metadata(reader)?;
        }
        skip_metadata(reader)?;
    }
    match method {
        0 => Ok(Method::Sequential),
        1 => Ok(Method::Edgebreaker),
        _ => Err(Error::Damaged("the encoding method is unknown")),
    }
}

/// Skips a tree of elements. Children follow their parents, so a count replaces recursion.
fn skip_metadata(reader: &mut Reader<'_>) -> Result<()> {
    let mut children = 0u64;
    loop {
        for _ in 0..reader.varint()? {
            skip_name(reader)?;
            reader.section()?;
        }
        children = children.saturating_add(reader.varint()?.into());
        if children == 0 {
            return Ok(());
        }
        children -= 1;
        skip_name(reader)?;
    }
}

fn skip_name(reader: &mut Reader<'_>) -> Result<()> {
    let length = reader.u8()?;
    reader.bytes(length.into()).map(drop)
}
