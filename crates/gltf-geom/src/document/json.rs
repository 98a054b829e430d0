//! Any value of the document, as the text has it: for `extras`, extensions, and splicing.

use std::borrow::Cow;
use std::ops::Range;

use jiter::Peek;

use super::reader::{FromJson, Reader};
use crate::error::Result;

/// A value in a document's text. The whole text is known to be valid JSON, so walking cannot fail.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Json<'j> {
    text: &'j [u8],
    start: usize,
}

impl<'j> Json<'j> {
    /// The whole of a document that has been parsed.
    pub fn root(text: &'j [u8]) -> Self {
        Self::at(text, 0)
    }

    pub(super) fn at(text: &'j [u8], position: usize) -> Self {
        let start = text.len() - text[position..].trim_ascii_start().len();
        Self { text, start }
    }

    pub(super) fn reader(self) -> Reader<'j> {
        Reader::at(self.text, self.start)
    }

    /// Where the value lies in the text.
    pub fn span(self) -> Range<usize> {
        let mut json = self.reader();
        _ = json.skip();
        self.start..json.position()
    }

    /// The value's own text, with bytes that are not UTF-8 replaced.
    pub fn text(self) -> Cow<'j, str> {
        String::from_utf8_lossy(&self.text[self.span()])
    }

    /// The value's own text, as it stands.
    pub fn bytes(self) -> &'j [u8] {
        &self.text[self.span()]
    }

    /// The value of every member that has this key, at any depth. It may also give values that
    /// are no such thing, where a longer key ends in an escaped quote and this one.
    pub fn find_all(text: &'j [u8], key: &str) -> impl Iterator<Item = Self> + use<'j> {
        let quoted = format!("\"{key}\"");
        let length = quoted.len();
        let found = memchr::memmem::find_iter(text, &quoted).into_owned();
        found.filter_map(move |start| {
            let value = text[start + length..]
                .trim_ascii_start()
                .strip_prefix(b":")?;
            Some(Self::at(text, text.len() - value.len()))
        })
    }

    pub fn is_null(self) -> bool {
        self.text[self.start..].starts_with(b"null")
    }

    /// The value as a type. An error's pointer starts at this value.
    pub fn read<T: FromJson>(self) -> Result<T> {
        self.reader().read()
    }

    /// Calls `visit` with each key and value of an object. Other values have none.
    pub fn for_each_member(self, mut visit: impl FnMut(&[u8], Self)) {
        let mut json = self.reader();
        if let Ok(Peek::Object) = json.peek() {
            _ = json.object(Peek::Object, |json, key| {
                visit(key, Self::at(self.text, json.position()));
                json.skip()
            });
        }
    }

    /// Calls `visit` with each item of an array. Other values have none.
    pub fn for_each_item(self, mut visit: impl FnMut(Self)) {
        let mut json = self.reader();
        if let Ok(Peek::Array) = json.peek() {
            _ = json.array(Peek::Array, |json, _, _| {
                visit(Self::at(self.text, json.position()));
                json.skip()
            });
        }
    }

    /// An object's property. Of duplicate keys the last counts, and `null` counts as absent.
    pub fn get(self, property: &str) -> Option<Self> {
        let mut found = None;
        self.for_each_member(|key, value| {
            if key == property.as_bytes() {
                found = Some(value);
            }
        });
        found.filter(|value| !value.is_null())
    }

    /// The object that this one has for an extension.
    pub fn extension(self, name: &str) -> Option<Self> {
        self.get("extensions")?.get(name)
    }
}
