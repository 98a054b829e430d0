//! The GLB container (§4.4): a header, a JSON chunk, and perhaps a BIN chunk.

use std::ops::Range;

use crate::bytes::ByteSource;
use crate::error::{Error, ErrorKind, Result};

pub(crate) const MAGIC: &[u8; 4] = b"glTF";
pub(crate) const JSON: [u8; 4] = *b"JSON";
pub(crate) const BIN: [u8; 4] = *b"BIN\0";
pub(crate) const HEADER_SIZE: u64 = 12;
pub(crate) const CHUNK_HEADER_SIZE: u64 = 8;

/// BIN belongs in second place. Past this many chunks, we stop looking for a misplaced one.
const MOST_CHUNKS: usize = 16;

/// The header, as written.
pub(crate) struct Header {
    pub version: u32,
    pub length: u64,
}

impl Header {
    pub fn read(file: &dyn ByteSource) -> Result<Self> {
        let [_, version, length] = words(file, 0, "the GLB header")?;
        Ok(Self {
            version,
            length: length.into(),
        })
    }
}

/// A chunk's type and the place of its payload, as written.
pub(crate) struct Chunk {
    pub kind: [u8; 4],
    pub payload: Range<u64>,
}

impl Chunk {
    pub fn read(file: &dyn ByteSource, position: u64) -> Result<Self> {
        let [length, kind] = words(file, position, "a GLB chunk header")?;
        let start = position + CHUNK_HEADER_SIZE;
        Ok(Self {
            kind: kind.to_le_bytes(),
            payload: start..start + u64::from(length),
        })
    }
}

/// Where the two payloads are. Both lie within the file.
pub(crate) struct Chunks {
    pub json: Range<u64>,
    pub bin: Option<Range<u64>>,
}

impl Chunks {
    pub fn find(file: &dyn ByteSource) -> Result<Self> {
        let header = Header::read(file)?;
        if header.version != 2 {
            let (what, version) = match header.version {
                1 => ("glTF", "1.0".to_owned()),
                other => ("GLB container version", other.to_string()),
            };
            return Err(ErrorKind::Version { what, version }.into());
        }
        padded_end(file, header.length, "the GLB file")?;

        let Chunk {
            kind,
            payload: json,
        } = Chunk::read(file, HEADER_SIZE)?;
        if kind != JSON {
            return Err(ErrorKind::NotGltf {
                reason: "its first GLB chunk is not JSON",
            }
            .into());
        }
        let json = json.start..padded_end(file, json.end, "the JSON chunk")?;
        let bin = find_bin(file, json.end)?;
        Ok(Self { json, bin })
    }
}

fn find_bin(file: &dyn ByteSource, mut position: u64) -> Result<Option<Range<u64>>> {
    let chunk_at = |position: u64| match position + CHUNK_HEADER_SIZE <= file.length() {
        true => Chunk::read(file, position).map(Some),
        false => Ok(None),
    };
    for _ in 0..MOST_CHUNKS {
        let Some(mut chunk) = chunk_at(position)? else {
            break;
        };
        // After a chunk of odd length, some writers pad and some do not.
        if chunk.kind != BIN && !position.is_multiple_of(4) {
            chunk = chunk_at(position.next_multiple_of(4))?.unwrap_or(chunk);
        }
        if chunk.kind == BIN {
            let end = padded_end(file, chunk.payload.end, "the BIN chunk")?;
            return Ok(Some(chunk.payload.start..end));
        }
        position = chunk.payload.end;
    }
    Ok(None)
}

fn words<const N: usize>(file: &dyn ByteSource, position: u64, what: &str) -> Result<[u32; N]> {
    let mut words = [0; N];
    require(file, position + 4 * N as u64, what)?;
    file.read_at(position, bytemuck::cast_slice_mut(&mut words))
        .map_err(Error::read)?;
    Ok(words)
}

/// Where something that is said to end at `end` does end. Some writers count the file's last
/// padding, and do not write it.
fn padded_end(file: &dyn ByteSource, end: u64, what: &str) -> Result<u64> {
    match file.length() {
        length if length.next_multiple_of(4) == end => Ok(length),
        _ => require(file, end, what).map(|()| end),
    }
}

fn require(file: &dyn ByteSource, needed: u64, what: &str) -> Result<(), Error> {
    match file.length() {
        present if present >= needed => Ok(()),
        present => Err(ErrorKind::Truncated {
            what: what.to_owned(),
            needed,
            present,
        }
        .into()),
    }
}
