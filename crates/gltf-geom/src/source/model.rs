//! The model's own bytes, taken apart into its JSON and its BIN chunk. Only the JSON is read.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;

use super::files::{FileVersion, ModelFile};
use super::{Bytes, Settings};
use crate::bytes::ByteSource;
use crate::container::glb::Chunks;
use crate::container::{self, Container};
use crate::document::{Allowance, Document, range_in};
use crate::error::{Error, Result};
use crate::memory::{self, Budget};

/// Up to this size, one read of the whole file is quicker than several of its parts.
const SMALL_FILE: u64 = 24 << 10;

pub(crate) struct Model<'a> {
    pub container: Container,
    pub length: u64,
    pub bin: Option<Range<u64>>,
    /// What the parsed JSON may take.
    pub allowance: Allowance,
    bytes: Box<dyn ByteSource + 'a>,
    /// The JSON, unless it is used where it lies in `bytes`.
    copy: Option<Vec<u8>>,
    /// Where the JSON is in `copy` or `bytes`: with any byte order mark and padding, and without.
    raw_json: Range<usize>,
    json: Range<usize>,
}

/// Opens a model's file. A pipe has no length and no positions, so it is read to its end.
pub(crate) fn open_file(path: &Path, settings: &Settings) -> Result<Box<dyn ByteSource>> {
    let fail = |error| Error::io(path, error);
    let file = File::open(path).map_err(fail)?;
    let metadata = file.metadata().map_err(fail)?;
    Ok(match metadata.is_file() {
        true => Box::new(ModelFile(
            file,
            FileVersion::new(path.to_owned(), &metadata),
        )),
        false => Box::new(read_stream(file, path, settings)?),
    })
}

impl<'a> Model<'a> {
    pub fn new(mut bytes: Box<dyn ByteSource + 'a>, settings: &Settings) -> Result<Self> {
        let length = bytes.length();
        let read = |source: &dyn ByteSource, range| {
            Bytes::of(source, 0..length).to_vec(range, settings.threads)
        };
        if bytes.as_slice().is_none() && length <= SMALL_FILE {
            bytes = Box::new(read(&*bytes, 0..length)?);
        }
        let (container, chunks, copy) = match bytes.as_slice() {
            Some(memory) => {
                let (container, chunks) = take_apart(&memory, memory)?;
                (container, chunks, None)
            }
            None => {
                let head = Head::of(&*bytes)?;
                let (container, chunks) = take_apart(&head, &head.bytes)?;
                let copy = read(&head, chunks.json.clone())?;
                // Nothing more will be read, so a file can be closed.
                if chunks.bin.is_none() {
                    bytes = Box::new([0_u8; 0]);
                }
                (container, chunks, Some(copy))
            }
        };
        let raw_json = match &copy {
            Some(copy) => 0..copy.len(),
            None => chunks.json.start as usize..chunks.json.end as usize,
        };
        let budget = Budget::new(settings.max_bytes, &length.into()).limit();
        let mut model = Self {
            container,
            length,
            bin: chunks.bin,
            allowance: Allowance::new(budget),
            bytes,
            copy,
            json: 0..0,
            raw_json,
        };
        model.trim();
        Ok(model)
    }

    pub fn bytes(&self) -> &dyn ByteSource {
        &*self.bytes
    }

    /// The JSON, with any byte order mark and padding.
    pub fn raw_json(&self) -> &[u8] {
        &self.text()[self.raw_json.clone()]
    }

    /// The JSON. The document's positions are in this.
    #[inline]
    pub fn json(&self) -> &[u8] {
        &self.text()[self.json.clone()]
    }

    pub fn parse(&mut self, settings: &Settings) -> Result<Document> {
        let parse =
            |model: &Self| Document::parse(model.json(), settings.threads, &model.allowance);
        match parse(self) {
            Err(_) if container::lone_surrogates(self.json()).next().is_some() => {
                self.replace_lone_surrogates()?;
                parse(self)
            }
            parsed => parsed,
        }
    }

    #[inline]
    fn text(&self) -> &[u8] {
        let text = self.copy.as_deref().or_else(|| self.bytes.as_slice());
        text.unwrap_or_default()
    }

    fn trim(&mut self) {
        self.json = range_in(self.text(), container::trim_json(self.raw_json()));
    }

    /// JSON allows half of a surrogate pair, which is what a name that was cut short or wrongly
    /// encoded may have, but the parser does not. This makes each U+FFFD, in a copy of the text.
    fn replace_lone_surrogates(&mut self) -> Result<()> {
        let mut copy = memory::with_capacity(self.raw_json.len())?;
        copy.extend_from_slice(self.raw_json());
        for position in container::lone_surrogates(self.raw_json()) {
            copy[position..][..6].copy_from_slice(br"\ufffd");
        }
        (self.raw_json, self.copy) = (0..copy.len(), Some(copy));
        self.trim();
        Ok(())
    }
}

/// The form of a model whose first bytes are `head`, and where its parts are.
fn take_apart(model: &dyn ByteSource, head: &[u8]) -> Result<(Container, Chunks)> {
    let container = container::identify(&head[..head.len().min(container::HEAD)])?;
    let chunks = match container {
        Container::Glb => Chunks::find(model)?,
        Container::Json => Chunks {
            json: 0..model.length(),
            bin: None,
        },
    };
    Ok((container, chunks))
}

/// A source with its first bytes at hand, which hold the headers and often all the JSON.
struct Head<'s> {
    source: &'s dyn ByteSource,
    bytes: [u8; 4096],
}

impl<'s> Head<'s> {
    fn of(source: &'s dyn ByteSource) -> Result<Self> {
        let mut bytes = [0; _];
        source.read_at(0, &mut bytes).map_err(Error::read)?;
        Ok(Self { source, bytes })
    }
}

impl ByteSource for Head<'_> {
    fn length(&self) -> u64 {
        self.source.length()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match offset + out.len() as u64 <= self.bytes.length() {
            true => self.bytes.read_at(offset, out),
            false => self.source.read_at(offset, out),
        }
    }

    fn is_remote(&self) -> bool {
        self.source.is_remote()
    }
}

/// Reads a pipe, which may have no end.
fn read_stream(mut stream: File, path: &Path, settings: &Settings) -> Result<Vec<u8>> {
    let (mut bytes, no_input) = (Vec::new(), AtomicU64::new(0));
    let mut budget = Budget::new(settings.max_bytes, &no_input);
    let mut read = |most, bytes: &mut Vec<u8>| {
        Interruptible(&mut stream)
            .take(most)
            .read_to_end(bytes)
            .map_err(|error| Error::io(path, error))
    };
    read(container::HEAD as u64, &mut bytes)?;
    container::identify(&bytes)?;
    read(budget.limit(), &mut bytes)?;
    budget.spend(bytes.len() as u64, 1)?;
    Ok(bytes)
}

/// A pipe on which a signal can end the wait. `read_to_end` by itself would try again.
struct Interruptible<'f>(&'f mut File);

impl Read for Interruptible<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        memory::interrupt::check();
        self.0.read(out)
    }
}
