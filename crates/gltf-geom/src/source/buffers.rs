//! Where each buffer's bytes are: the BIN chunk, a data URI, a file, or the caller's hands.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;

use super::files::Files;
use super::folder::Folder;
use super::{Source, load_once};
use crate::container::uri::{self, Base64};
use crate::container::{self, HEAD};
use crate::document::{Document, range_in};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// What holds a buffer's bytes.
#[derive(Debug, Clone)]
pub(super) enum Store {
    /// Part of the model's memory.
    Memory(Range<usize>),
    /// Part of the model's memory, as plain base64.
    Base64(Range<usize>),
    File(usize, Range<u64>),
    Owned(Arc<Vec<u8>>),
}

/// Bytes that can be read at any position.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Bytes<'s> {
    Memory(&'s [u8]),
    Base64(Base64<'s>),
    File(&'s Files, usize, &'s Range<u64>),
}

impl Bytes<'_> {
    pub fn length(self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Base64(text) => text.length(),
            Self::File(_, _, range) => range.end - range.start,
        }
    }

    /// Fills `out` from a position at which there are enough bytes.
    pub fn read_at(self, position: u64, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => out.copy_from_slice(&bytes[position as usize..][..out.len()]),
            Self::Base64(text) => text.read_at(position as usize, out)?,
            Self::File(files, number, range) => {
                files.read_at(number, range.start + position, out)?
            }
        }
        Ok(())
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

pub(super) struct Buffers {
    bin: Option<Store>,
    slots: Vec<Slot>,
    /// What the caller has supplied, by URI, since many buffers may name one.
    supplied: Mutex<HashMap<String, Arc<Vec<u8>>>>,
}

#[derive(Default)]
struct Slot {
    /// The file that the URI led to when the asset was opened. A fault waits for the first use.
    file: Option<Result<Store>>,
    /// The store, once it is known to be long enough.
    checked: OnceCell<Result<Store>>,
}

impl Buffers {
    pub fn new(document: &Document, bin: Option<Store>) -> Result<Self> {
        let mut slots = memory::with_capacity(document.buffers.len())?;
        slots.resize_with(document.buffers.len(), Slot::default);
        Ok(Self {
            bin,
            slots,
            supplied: Mutex::default(),
        })
    }

    /// Notes every external buffer's file, and returns the size of the distinct ones.
    pub fn note_files(
        &mut self,
        document: &Document,
        json: &[u8],
        folder: &Folder<'_>,
        files: &mut Files,
    ) -> Result<u64> {
        let (mut seen, mut total) = (BTreeSet::new(), 0_u64);
        for (buffer, slot) in document.buffers.iter().zip(&mut self.slots) {
            let Some(uri) = &buffer.uri else { continue };
            if uri::data(&json[uri.0.clone()]).is_some() {
                continue;
            }
            slot.file = Some(match folder.find(&uri.get(json)) {
                Ok(note) => {
                    let length = note.length;
                    if seen.insert(note.identity.ok_or_else(|| note.path.clone())) {
                        total = total.saturating_add(length);
                    }
                    Ok(Store::File(files.add(note)?, 0..length))
                }
                Err(error) => Err(error),
            });
        }
        Ok(total)
    }
}

impl Source<'_> {
    /// A buffer's bytes, of which there are at least `byteLength`.
    #[inline]
    pub fn buffer(&self, index: usize) -> Result<Bytes<'_>> {
        let store = load_once(&self.buffers.slots[index].checked, || {
            self.load_checked(index)
                .map_err(|error| error.at(format_args!("/buffers/{index}")))
        })?;
        Ok(self.bytes_of(store))
    }

    pub fn origin(&self, index: usize) -> Origin {
        match (&self.document.buffers[index].uri, &self.buffers.bin) {
            (Some(uri), _) if uri::data(&self.json()[uri.0.clone()]).is_some() => Origin::DataUri,
            (Some(uri), _) => Origin::External(uri.get(self.json()).into_owned()),
            (None, Some(Store::Memory(bin))) if index == 0 => Origin::Bin(bin.start as u64),
            (None, Some(Store::File(_, bin))) if index == 0 => Origin::Bin(bin.start),
            (None, _) => Origin::Nowhere,
        }
    }

    /// The external buffers' files.
    pub fn buffer_files(&self) -> impl Iterator<Item = &Path> {
        self.files.paths()
    }

    #[inline]
    fn bytes_of<'s>(&'s self, store: &'s Store) -> Bytes<'s> {
        match store {
            Store::Memory(range) => Bytes::Memory(&self.memory()[range.clone()]),
            Store::Base64(range) => Bytes::Base64(Base64::new(&self.memory()[range.clone()])),
            Store::File(number, range) => Bytes::File(&self.files, *number, range),
            Store::Owned(bytes) => Bytes::Memory(bytes),
        }
    }

    fn load_checked(&self, index: usize) -> Result<Store> {
        let store = self.load(index)?;
        let needed = self.document.buffers[index]
            .byte_length
            .optional("byteLength")?
            .unwrap_or(0);
        let bytes = self.bytes_of(&store);
        let present = bytes.length();

        if present == needed {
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
        let Some(text) = &self.document.buffers[index].uri else {
            let bin = self.buffers.bin.clone().filter(|_| index == 0);
            let reason = "it has no `uri`, and there is no BIN chunk for it";
            return bin.ok_or_else(|| {
                ErrorKind::Uri {
                    uri: "the buffer".into(),
                    reason,
                }
                .into()
            });
        };
        if let Some((digits, true)) = uri::data(&self.json()[text.0.clone()])
            && Base64::is_plain(digits)
        {
            return Ok(Store::Base64(range_in(self.memory(), digits)));
        }

        let uri = text.get(self.json());
        if let Some((text, is_base64)) = uri::data(uri.as_bytes()) {
            return Ok(Store::Owned(Arc::new(uri::decode_data(text, is_base64)?)));
        }
        match (&self.supplier, &self.buffers.slots[index].file) {
            (Some(supplier), _) => self.supplied(&uri, supplier),
            (None, Some(file)) => file.clone(),
            (None, None) => {
                let reason =
                    "a model in memory has no folder; open it by path, or supply its buffers";
                Err(ErrorKind::Uri {
                    uri: uri.into_owned(),
                    reason,
                }
                .into())
            }
        }
    }

    fn supplied(&self, uri: &str, supplier: &super::Supplier<'_>) -> Result<Store> {
        let name = if uri::is_address(uri) {
            uri.into()
        } else {
            uri::path(uri)
        };
        let mut supplied = self
            .buffers
            .supplied
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !supplied.contains_key(&*name) {
            let bytes = supplier(&name).map_err(|error| Error::io(Path::new(&*name), error))?;
            self.input_bytes.fetch_add(bytes.len() as u64, Relaxed);
            supplied.insert(name.to_string(), Arc::new(bytes));
        }
        Ok(Store::Owned(supplied[&*name].clone()))
    }
}
