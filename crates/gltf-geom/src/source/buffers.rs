//! Where each buffer's bytes are: the BIN chunk, a data URI, a file, or the caller's resolver.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::files::ExternalFile;
use super::folder::{Folder, FoundFiles};
use super::{Source, load_once};
use crate::bytes::ByteSource;
use crate::container::uri::{self, Base64};
use crate::container::{self, HEAD};
use crate::document::{Document, Text, range_in};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, PIECE, Threads};

/// What holds a buffer's bytes.
#[derive(Clone)]
pub(super) enum Store {
    /// The BIN chunk.
    Bin(Range<u64>),
    /// Part of the JSON, as plain base64.
    Base64(Range<usize>),
    /// A source of its own, and its length.
    Other(Arc<dyn ByteSource>, u64),
}

/// Bytes that can be read at any position.
#[derive(Clone, Copy)]
pub(crate) enum Bytes<'s> {
    Memory(&'s [u8]),
    Base64(Base64<'s>),
    /// `length` bytes of a source, from `start` on.
    Source {
        source: &'s dyn ByteSource,
        start: u64,
        length: u64,
    },
}

impl<'s> Bytes<'s> {
    /// A range that lies within a source.
    #[inline]
    pub(super) fn of(source: &'s dyn ByteSource, range: Range<u64>) -> Self {
        let slice = source.as_slice();
        match slice.and_then(|bytes| bytes.get(range.start as usize..range.end as usize)) {
            Some(bytes) => Self::Memory(bytes),
            None => Self::Source {
                source,
                start: range.start,
                length: range.end - range.start,
            },
        }
    }

    pub fn length(self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Base64(text) => text.length(),
            Self::Source { length, .. } => length,
        }
    }

    /// Whether each read is worth avoiding.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Source { source, .. } if source.is_remote())
    }

    /// Fills `out` from a position at which there are enough bytes.
    pub fn read_at(self, position: u64, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => out.copy_from_slice(&bytes[position as usize..][..out.len()]),
            Self::Base64(text) => text.read_at(position as usize, out)?,
            Self::Source { source, start, .. } => {
                source.read_at(start + position, out).map_err(Error::read)?
            }
        }
        Ok(())
    }

    /// A copy of a range that lies within the bytes.
    pub fn to_vec(self, range: Range<u64>, threads: Threads) -> Result<Vec<u8>> {
        let length = memory::size(range.end - range.start)?;
        let piece = if self.is_remote() { length } else { 2 * PIECE };
        threads.filled(length, piece, |(), start, piece| {
            self.read_at(range.start + start as u64, piece)
        })
    }
}

/// Where the document says that a buffer is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The BIN chunk, whose payload starts at this byte of the file.
    Bin(u64),
    DataUri,
    External(String),
    Nowhere,
}

pub(super) struct Buffers(Vec<Buffer>);

#[derive(Default)]
struct Buffer {
    /// The file that the URI led to when the asset was opened. A fault waits for the first use.
    file: Option<Result<Arc<ExternalFile>>>,
    /// The store, once it is known to be long enough.
    checked: OnceCell<Result<Store>>,
}

impl Buffers {
    pub fn new(document: &Document) -> Result<Self> {
        let mut buffers = memory::with_capacity(document.buffers.len())?;
        buffers.resize_with(document.buffers.len(), Buffer::default);
        Ok(Self(buffers))
    }

    /// Finds every external buffer's file, and returns the size of the distinct ones.
    pub fn find_files(&mut self, document: &Document, json: &[u8], folder: &Folder) -> u64 {
        let (mut found, mut total) = (FoundFiles::default(), 0_u64);
        for (item, buffer) in document.buffers.iter().zip(&mut self.0) {
            let Some(uri) = &item.lenient().uri else {
                continue;
            };
            if uri::data(&json[uri.0.clone()]).is_some() {
                continue;
            }
            buffer.file = Some(folder.find(&uri.get(json)).map(|version| {
                let (file, added) = found.add(version);
                total = total.saturating_add(added);
                file
            }));
        }
        total
    }
}

impl Source<'_> {
    /// A buffer's bytes. There are at least `byteLength`, less any padding that a GLB lacks.
    #[inline]
    pub fn buffer(&self, index: usize) -> Result<Bytes<'_>> {
        let store = load_once(&self.buffers.0[index].checked, || {
            self.load_checked(index)
                .map_err(|error| error.at(format_args!("/buffers/{index}")))
        })?;
        Ok(self.bytes_of(store))
    }

    pub fn origin(&self, index: usize) -> Origin {
        match (&self.document.buffers[index].lenient().uri, &self.model.bin) {
            (Some(uri), _) if uri::data(&self.json()[uri.0.clone()]).is_some() => Origin::DataUri,
            (Some(uri), _) => Origin::External(uri.get(self.json()).into_owned()),
            (None, Some(bin)) if index == 0 => Origin::Bin(bin.start),
            (None, _) => Origin::Nowhere,
        }
    }

    /// The external buffers' files.
    pub fn buffer_files(&self) -> impl Iterator<Item = &Path> {
        let files = self.buffers.0.iter();
        files.filter_map(|buffer| Some(buffer.file.as_ref()?.as_ref().ok()?.path()))
    }

    #[inline]
    pub(super) fn bytes_of<'s>(&'s self, store: &'s Store) -> Bytes<'s> {
        match store {
            Store::Bin(range) => Bytes::of(self.model.bytes(), range.clone()),
            Store::Base64(range) => Bytes::Base64(Base64::new(&self.json()[range.clone()])),
            Store::Other(source, length) => Bytes::of(&**source, 0..*length),
        }
    }

    fn load_checked(&self, index: usize) -> Result<Store> {
        let store = self.load(index)?;
        let needed = self.document.buffers[index]
            .get()?
            .byte_length
            .optional("byteLength")?
            .unwrap_or(0);
        let bytes = self.bytes_of(&store);
        let present = bytes.length();

        let lacks_padding = matches!(store, Store::Bin(_)) && present.next_multiple_of(4) == needed;
        if present == needed || lacks_padding || (present > needed && bytes.is_remote()) {
            return Ok(store);
        }
        let origin = self.origin(index);
        if let Origin::External(uri) = &origin {
            let head = &mut [0; HEAD][..present.min(HEAD as u64) as usize];
            bytes.read_at(0, head)?;
            if container::is_lfs_pointer(head) {
                let reason = "it is a Git LFS pointer; run `git lfs pull` to get the data";
                return Err(ErrorKind::Uri {
                    uri: uri.clone(),
                    reason,
                }
                .into());
            }
        }
        if present < needed {
            let what = match origin {
                Origin::External(uri) => uri,
                Origin::DataUri => "the data URI".to_owned(),
                _ => "the buffer in the BIN chunk".to_owned(),
            };
            return Err(ErrorKind::Truncated {
                what,
                needed,
                present,
            }
            .into());
        }
        Ok(store)
    }

    fn load(&self, index: usize) -> Result<Store> {
        if let Some(uri) = &self.document.buffers[index].get()?.uri {
            return self.follow(uri, self.buffers.0[index].file.as_ref());
        }
        let bin = self.model.bin.clone().filter(|_| index == 0);
        let reason = "it has no `uri`, and there is no BIN chunk for it";
        bin.map(Store::Bin).ok_or_else(|| {
            let uri = "the buffer".into();
            ErrorKind::Uri { uri, reason }.into()
        })
    }

    /// What a URI leads to, given the `file` that was found for it in the model's folder.
    pub(super) fn follow(
        &self,
        text: &Text,
        file: Option<&Result<Arc<ExternalFile>>>,
    ) -> Result<Store> {
        if let Some((digits, true)) = uri::data(&self.json()[text.0.clone()])
            && Base64::is_plain(digits)
        {
            return Ok(Store::Base64(range_in(self.json(), digits)));
        }
        let uri = text.get(self.json());
        let source: Arc<dyn ByteSource> = match (uri::data(uri.as_bytes()), &self.resolver, file) {
            (Some((text, is_base64)), ..) => Arc::new(uri::decode_data(text, is_base64)?),
            (None, Some(resolver), _) => self.resolve(resolver, &uri)?,
            (None, None, Some(file)) => file.clone()?,
            (None, None, None) => {
                let reason =
                    "a model in memory has no folder; open it by path, or supply its buffers";
                let uri = uri.into_owned();
                return Err(ErrorKind::Uri { uri, reason }.into());
            }
        };
        let length = source.length();
        Ok(Store::Other(source, length))
    }
}
