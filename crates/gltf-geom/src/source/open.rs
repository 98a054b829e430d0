//! Makes a source from a file or from memory. Only the JSON is read.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::buffers::{Buffers, Store};
use super::files::{self, Files, Pinned};
use super::folder::Folder;
use super::{Owner, Settings, Source, extensions};
use crate::container::glb::{Chunks, ReadAt};
use crate::container::{self, Container};
use crate::document::{Document, range_in};
use crate::error::{Error, Result};
use crate::memory::{self, Budget, PIECE, Threads};

/// Up to this size, one read of the whole file is quicker than several of its parts.
const SMALL_FILE: u64 = 24 << 10;

/// A model whose JSON is in memory but not yet parsed.
pub(crate) struct Model<'a> {
    container: Container,
    length: u64,
    memory: Owner<'a>,
    json: Range<usize>,
    bin: Option<Store>,
    files: Files,
}

impl<'a> Model<'a> {
    pub fn in_memory(memory: Owner<'a>) -> Result<Self> {
        let bytes = (*memory).as_ref();
        let container = container::identify(&bytes[..bytes.len().min(container::HEAD)])?;
        let narrow = |range: Range<u64>| range.start as usize..range.end as usize;
        let (json, bin) = match container {
            Container::Json => (0..bytes.len(), None),
            Container::Glb => {
                let Chunks { json, bin } = Chunks::find(&bytes)?;
                (narrow(json), bin.map(narrow).map(Store::Memory))
            }
        };
        Ok(Self {
            container,
            length: bytes.len() as u64,
            memory,
            json,
            bin,
            files: Files::default(),
        })
    }

    pub fn on_disk(path: &Path, settings: &Settings) -> Result<Self> {
        Self::inspected(path, settings, &mut |_| {})
    }

    /// Like [`Self::on_disk`], and shows the file to `inspect` before taking it apart.
    pub fn inspected(
        path: &Path,
        settings: &Settings,
        inspect: &mut dyn FnMut(&dyn ReadAt),
    ) -> Result<Self> {
        let fail = |error| Error::io(path, error);
        let file = File::open(path).map_err(fail)?;
        let metadata = file.metadata().map_err(fail)?;
        if !metadata.is_file() {
            let bytes = read_stream(file, path, settings)?;
            inspect(&&bytes[..]);
            return Self::in_memory(Box::new(bytes));
        }

        let file = Pinned::new(file, files::Note::new(path.to_owned(), &metadata));
        inspect(&file);
        let length = file.length();
        if length > SMALL_FILE {
            let head = Head::of(&file)?;
            if container::identify(&head.bytes[..container::HEAD])? == Container::Glb {
                let Chunks { json, bin } = Chunks::find(&head)?;
                let text = read_range(&head, json, settings.threads)?;
                let mut files = Files::default();
                let bin = bin.map(|range| Store::File(files.pin(file), range));
                let (container, json) = (Container::Glb, 0..text.len());
                return Ok(Self {
                    container,
                    length,
                    memory: Box::new(text),
                    json,
                    bin,
                    files,
                });
            }
        }
        Self::in_memory(Box::new(read_range(&file, 0..length, settings.threads)?))
    }

    /// The JSON, with any byte order mark and padding.
    pub fn text(&self) -> &[u8] {
        &(*self.memory).as_ref()[self.json.clone()]
    }

    /// Parses the JSON and, for a model that has a `path`, takes note of its buffers' files.
    pub fn parse(mut self, path: Option<&Path>, settings: &Settings) -> Result<Source<'a>> {
        let parse =
            |model: &Self| Document::parse(container::trim_json(model.text()), settings.threads);
        let document = match parse(&self) {
            Err(_) if container::lone_surrogates(self.text()).next().is_some() => {
                self.replace_lone_surrogates()?;
                parse(&self)?
            }
            parsed => parsed?,
        };
        self.with_document(document, path, settings)
    }

    /// JSON allows half of a surrogate pair, which is what a name that was cut short or wrongly
    /// encoded may have, but the parser does not. This makes each U+FFFD, in a copy of the model.
    fn replace_lone_surrogates(&mut self) -> Result<()> {
        let original = (*self.memory).as_ref();
        let mut copy = memory::with_capacity(original.len())?;
        copy.extend_from_slice(original);
        for position in container::lone_surrogates(self.text()) {
            copy[self.json.start + position..][..6].copy_from_slice(br"\ufffd");
        }
        self.memory = Box::new(copy);
        Ok(())
    }

    /// The rest of [`Self::parse`], for a caller that has parsed the JSON itself.
    pub fn with_document(
        self,
        document: Document,
        path: Option<&Path>,
        settings: &Settings,
    ) -> Result<Source<'a>> {
        let Self {
            container,
            length,
            memory,
            json,
            bin,
            mut files,
        } = self;
        let bytes = (*memory).as_ref();
        let text = container::trim_json(&bytes[json]);

        let mut buffers = Buffers::new(&document, bin)?;
        let input_bytes = AtomicU64::new(length);
        if let Some(path) = path {
            let folder = Folder::of(path, settings.root.as_deref());
            input_bytes.fetch_add(
                buffers.note_files(&document, text, &folder, &mut files)?,
                Relaxed,
            );
        }
        Ok(Source {
            refusal: extensions::refusal(&document),
            requires_meshopt: extensions::requires_meshopt(&document),
            json: range_in(bytes, text),
            threads: settings.threads,
            max_bytes: settings.max_bytes,
            supplier: None,
            unpacked: Default::default(),
            window: Default::default(),
            document,
            container,
            length,
            memory,
            buffers,
            files,
            input_bytes,
        })
    }
}

/// A file with its first bytes at hand, which hold the headers and often all the JSON.
struct Head<'f> {
    file: &'f Pinned,
    bytes: [u8; 4096],
}

impl<'f> Head<'f> {
    fn of(file: &'f Pinned) -> Result<Self> {
        let mut bytes = [0; _];
        file.read_at(0, &mut bytes).map(|()| Self { file, bytes })
    }
}

impl ReadAt for Head<'_> {
    fn length(&self) -> u64 {
        self.file.length()
    }

    fn read_at(&self, position: u64, out: &mut [u8]) -> Result<()> {
        match position + out.len() as u64 <= self.bytes.len() as u64 {
            true => (&self.bytes[..]).read_at(position, out),
            false => self.file.read_at(position, out),
        }
    }
}

fn read_range(file: &(impl ReadAt + Sync), range: Range<u64>, threads: Threads) -> Result<Vec<u8>> {
    threads.filled(
        memory::size(range.end - range.start)?,
        2 * PIECE,
        |(), start, piece| file.read_at(range.start + start as u64, piece),
    )
}

/// Reads a pipe, which has no length and no positions, and may have no end.
fn read_stream(mut stream: File, path: &Path, settings: &Settings) -> Result<Vec<u8>> {
    let (mut bytes, no_input) = (Vec::new(), AtomicU64::new(0));
    let mut budget = Budget::new(settings.max_bytes, &no_input);
    let mut read = |most, bytes: &mut Vec<u8>| {
        stream
            .by_ref()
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
