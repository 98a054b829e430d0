//! The GLB container (§4.4): a header, a JSON chunk, and perhaps a BIN chunk.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Result};

pub(crate) const MAGIC: &[u8; 4] = b"glTF";
pub(crate) const JSON: [u8; 4] = *b"JSON";
pub(crate) const BIN: [u8; 4] = *b"BIN\0";
pub(crate) const HEADER_SIZE: u64 = 12;
pub(crate) const CHUNK_HEADER_SIZE: u64 = 8;

/// BIN belongs in second place. Past this many chunks, we stop looking for a misplaced one.
const MOST_CHUNKS: usize = 16;

/// A model that can be read at any position.
pub(crate) trait ReadAt {
    fn length(&self) -> u64;

    /// Fills `out` from a position at which there are enough bytes.
    fn read_at(&self, position: u64, out: &mut [u8]) -> Result<()>;
}

impl ReadAt for &[u8] {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, position: u64, out: &mut [u8]) -> Result<()> {
        out.copy_from_slice(&self[position as usize..][..out.len()]);
        Ok(())
    }
}

/// The header, as written.
pub(crate) struct Header {
    pub version: u32,
    pub length: u64,
}

impl Header {
    pub fn read(file: &dyn ReadAt) -> Result<Self> {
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
    pub fn read(file: &dyn ReadAt, position: u64) -> Result<Self> {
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
    pub fn find(file: &dyn ReadAt) -> Result<Self> {
        let header = Header::read(file)?;
        if header.version != 2 {
            let (what, version) = match header.version {
                1 => ("glTF", "1.0".to_owned()),
                other => ("GLB container version", other.to_string()),
            };
            return Err(ErrorKind::Version { what, version }.into());
        }
        require(file, header.length, "the GLB file")?;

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
        require(file, json.end, "the JSON chunk")?;
        let bin = find_bin(file, json.end)?;
        Ok(Self { json, bin })
    }
}

fn find_bin(file: &dyn ReadAt, mut position: u64) -> Result<Option<Range<u64>>> {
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
            require(file, chunk.payload.end, "the BIN chunk")?;
            return Ok(Some(chunk.payload));
        }
        position = chunk.payload.end;
    }
    Ok(None)
}

fn words<const N: usize>(file: &dyn ReadAt, position: u64, what: &str) -> Result<[u32; N]> {
    let mut words = [0; N];
    require(file, position + 4 * N as u64, what)?;
    file.read_at(position, bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}

fn require(file: &dyn ReadAt, needed: u64, what: &str) -> Result<(), Error> {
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
