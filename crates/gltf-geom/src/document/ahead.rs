//! Reads the long arrays of a large document side by side.
//!
//! Each thread searches the text for its array's key, which is only a guess: the same words may
//! stand in `extras`. A result is used only if the ordinary walk from the start arrives at the
//! very position where it began, so a wrong guess costs time and nothing else.

use std::mem;

use memchr::memmem;

use super::Document;
use super::json::Reader;
use crate::error::Result;
use crate::memory::Threads;

type Take = fn(&mut Document, &mut Document);

/// The arrays that grow with a scene, usually in this order of size, and how to move each.
const LONG_ARRAYS: [(&str, Take); 4] = [
    ("accessors", |from, to| {
        to.accessors = mem::take(&mut from.accessors)
    }),
    ("bufferViews", |from, to| {
        to.buffer_views = mem::take(&mut from.buffer_views)
    }),
    ("meshes", |from, to| to.meshes = mem::take(&mut from.meshes)),
    ("nodes", |from, to| to.nodes = mem::take(&mut from.nodes)),
];

/// Parsing a byte takes about as long as writing this many bytes of fresh memory.
const COST_PER_BYTE: usize = 4;

pub(super) struct Sections(Vec<Option<Section>>);

struct Section {
    /// The position just after the key's colon.
    start: usize,
    end: usize,
    /// A document of which only this array is filled in.
    part: Document,
    take: Take,
}

impl Sections {
    pub fn read(text: &[u8], threads: Threads) -> Result<Self> {
        let work = text.len().saturating_mul(COST_PER_BYTE);
        if threads.count(work) == 1 {
            return Ok(Self(Vec::new()));
        }
        threads
            .map(work, &LONG_ARRAYS, |&(key, take)| {
                Ok(Section::guess(text, key, take))
            })
            .map(Self)
    }

    /// If an array was read from `position`, moves it into `document` and returns its end.
    pub fn take(&mut self, position: usize, document: &mut Document) -> Option<usize> {
        let section = self
            .0
            .iter_mut()
            .flatten()
            .find(|section| section.start == position)?;
        (section.take)(&mut section.part, document);
        Some(section.end)
    }
}

impl Section {
    fn guess(text: &[u8], key: &str, take: Take) -> Option<Self> {
        let quoted = format!("\"{key}\"");
        let start = memmem::find_iter(text, &quoted).find_map(|found| {
            let value = text[found + quoted.len()..]
                .trim_ascii_start()
                .strip_prefix(b":")?;
            let first = value
                .trim_ascii_start()
                .strip_prefix(b"[")?
                .trim_ascii_start();
            // After a backslash, the match is the end of some longer key.
            let is_whole_key = !text[..found].ends_with(b"\\");
            (first.starts_with(b"{") && is_whole_key).then_some(text.len() - value.len())
        })?;
        let (mut part, mut json) = (Document::default(), Reader::at(text, start));
        part.read_member(&mut json, key.as_bytes()).ok()?;
        Some(Self {
            start,
            end: json.position(),
            part,
            take,
        })
    }
}
