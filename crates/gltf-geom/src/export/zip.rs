//! An uncompressed zip archive, streamed (PKWARE's APPNOTE, sections 4.3 and 4.5.3).
//!
//! Each entry's size and checksum come before its bytes. Streaming zip libraries put them after,
//! in a data descriptor, and readers that walk the entries in order, such as cnpy, stop there.

use std::io::Write;

use crc32fast::Hasher;

use crate::error::{Error, Result};
use crate::memory::{PIECE, Threads};

/// From this value on, a size or an offset needs a Zip64 record.
const ZIP64: u64 = u32::MAX as u64;
/// The versions that a reader must support, without and with Zip64.
const VERSIONS: [u16; 2] = [20, 45];
/// The earliest MS-DOS date, 1980-01-01, so that equal contents give equal archives.
const DATE: u16 = 0x21;

/// The little-endian bytes of these integers, in a row.
macro_rules! fields {
    ($($field:expr),*) => { [$(&$field.to_le_bytes()[..]),*].concat() };
}

pub(super) struct Archive<W> {
    out: W,
    threads: Threads,
    position: u64,
    entries: u16,
    directory: Vec<u8>,
}

impl<W: Write> Archive<W> {
    pub fn new(out: W, threads: Threads) -> Self {
        Self {
            out,
            threads,
            position: 0,
            entries: 0,
            directory: Vec::new(),
        }
    }

    /// Adds a file that holds `head` and then `data`.
    pub fn add(&mut self, name: &str, head: &[u8], data: &[u8]) -> Result<()> {
        let (size, offset) = ((head.len() + data.len()) as u64, self.position);
        let is_large = size >= ZIP64 || offset >= ZIP64;
        let short = |value: u64| if is_large { u32::MAX } else { value as u32 };
        let (local_extra, central_extra) = match is_large {
            true => (
                fields!(1_u16, 16_u16, size, size),
                fields!(1_u16, 24_u16, size, size, offset),
            ),
            false => Default::default(),
        };
        let (version, checksum) = (VERSIONS[usize::from(is_large)], self.checksum(head, data)?);
        let (flags, method, time) = (0_u16, 0_u16, 0_u16);
        let shared = [
            fields!(version, flags, method, time, DATE, checksum),
            fields!(short(size), short(size), name.len() as u16),
        ]
        .concat();

        let (comment_length, disk, attributes) = (0_u16, 0_u16, [0; 6]);
        let central: [&[u8]; 8] = [
            b"PK\x01\x02",
            &fields!(version),
            &shared,
            &fields!(central_extra.len() as u16, comment_length, disk),
            &attributes,
            &fields!(short(offset)),
            name.as_bytes(),
            &central_extra,
        ];
        self.directory.extend(central.concat());
        self.entries += 1;

        let local: [&[u8]; 6] = [
            b"PK\x03\x04",
            &shared,
            &fields!(local_extra.len() as u16),
            name.as_bytes(),
            &local_extra,
            head,
        ];
        self.write(&local.concat())?;
        data.chunks(16 * PIECE)
            .try_for_each(|piece| self.write(piece))
    }

    /// Writes the central directory.
    pub fn finish(mut self) -> Result<()> {
        let mut tail = std::mem::take(&mut self.directory);
        let (start, size, entries) = (self.position, tail.len() as u64, self.entries);
        if start >= ZIP64 {
            let (record_size, version, entries) = (44_u64, VERSIONS[1], u64::from(entries));
            let (disk, disks) = (0_u32, 1_u32);
            tail.extend(b"PK\x06\x06");
            tail.extend(fields!(record_size, version, version, disk, disk));
            tail.extend(fields!(entries, entries, size, start));
            tail.extend(b"PK\x06\x07");
            tail.extend(fields!(disk, start + size, disks));
        }
        let (disk, comment_length) = (0_u16, 0_u16);
        tail.extend(b"PK\x05\x06");
        tail.extend(fields!(disk, disk, entries, entries, size as u32));
        tail.extend(fields!(start.min(ZIP64) as u32, comment_length));
        self.write(&tail)?;
        self.out.flush().map_err(Error::write)
    }

    fn checksum(&self, head: &[u8], data: &[u8]) -> Result<u32> {
        let hash = |bytes: &[u8]| {
            let mut hasher = Hasher::new();
            hasher.update(bytes);
            hasher
        };
        let pieces: Vec<_> = data.chunks(16 * PIECE).collect();
        // Reading is several times as quick as writing fresh memory.
        let hashes = self
            .threads
            .map(data.len() / 4, &pieces, |piece| Ok(hash(piece)))?;
        let mut whole = hash(head);
        hashes.iter().for_each(|piece| whole.combine(piece));
        Ok(whole.finalize())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        self.out.write_all(bytes).map_err(Error::write)
    }
}
