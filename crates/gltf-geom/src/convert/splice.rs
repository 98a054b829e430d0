//! Writes compact JSON, most of it copied from the input's text.

use crate::document::Json;
use crate::error::Result;
use crate::memory::Threads;

/// Writing an item takes about as long as writing this many bytes of fresh memory.
const ITEM_COST: usize = 2 << 10;
const ITEMS_PER_PIECE: usize = 64;

/// Commas are added where they are needed.
#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    fn next(&mut self) -> &mut Vec<u8> {
        if !matches!(self.0.last(), None | Some(b'{' | b'[' | b':')) {
            self.0.push(b',');
        }
        &mut self.0
    }

    pub fn key(&mut self, key: impl AsRef<[u8]>) -> &mut Self {
        self.string(key);
        self.0.push(b':');
        self
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) {
        let out = self.next();
        out.push(b'"');
        let mut rest = text.as_ref();
        while let Some(position) = rest
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
        {
            out.extend_from_slice(&rest[..position]);
            out.extend(format!("\\u{:04x}", rest[position]).bytes());
            rest = &rest[position + 1..];
        }
        out.extend_from_slice(rest);
        out.push(b'"');
    }

    pub fn integer(&mut self, number: impl itoa::Integer) {
        self.literal(itoa::Buffer::new().format(number));
    }

    /// A finite number, in the fewest digits that give it back as its type.
    pub fn float(&mut self, number: impl zmij::Float) {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format_finite(number);
        self.literal(text.strip_suffix(".0").unwrap_or(text));
    }

    pub fn literal(&mut self, text: &str) {
        self.next().extend_from_slice(text.as_bytes());
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.next().push(b'{');
        members(self);
        self.0.push(b'}');
    }

    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.next().push(b'[');
        items.into_iter().for_each(|item| write(self, item));
        self.0.push(b']');
    }

    /// Like [`Self::array`], with the items shared among threads.
    pub fn long_array<T: Sync>(
        &mut self,
        threads: Threads,
        items: &[T],
        write: impl Fn(&mut Self, &T) + Sync,
    ) -> Result<()> {
        let write_piece = |piece: &&[T]| {
            let mut out = Self::default();
            piece.iter().for_each(|item| write(&mut out, item));
            Ok(out.0)
        };
        let pieces = Vec::from_iter(items.chunks(ITEMS_PER_PIECE));
        let pieces = threads.map(items.len().saturating_mul(ITEM_COST), &pieces, write_piece)?;
        self.array(pieces, |out, piece| out.next().extend_from_slice(&piece));
        Ok(())
    }

    /// Writes a member, and takes it back if its value is empty, which glTF does not allow.
    pub fn unless_empty(&mut self, key: &str, value: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        let value_start = self.key(key).0.len();
        value(self);
        if matches!(&self.0[value_start..], b"[]" | b"{}") {
            self.0.truncate(start);
        }
    }

    /// Copies an object, but has `write` give the members that have these keys, or leave them out.
    ///
    /// It is called once for each key: where the object has it, or else at the end.
    pub fn edit<const N: usize>(
        &mut self,
        object: Option<Json<'_>>,
        keys: [&str; N],
        mut write: impl FnMut(&mut Self, &str),
    ) {
        self.object(|out| {
            let mut pending = keys.map(Some);
            if let Some(object) = object {
                object.for_each_member(|key, value| {
                    match keys.iter().position(|it| it.as_bytes() == key) {
                        Some(position) => pending[position]
                            .take()
                            .into_iter()
                            .for_each(|key| write(out, key)),
                        None if is_opaque(key) => out.key(key).0.extend_from_slice(value.bytes()),
                        None => out.key(key).copy(value),
                    }
                });
            }
            pending
                .into_iter()
                .flatten()
                .for_each(|key| write(out, key));
        });
    }

    /// Copies a value without its spaces, except for those inside `extras` and extensions.
    pub fn copy(&mut self, value: Json<'_>) {
        let (mut rest, out) = (value.bytes(), self.next());
        let mut last_string: &[u8] = &[];
        while let Some(&byte) = rest.first() {
            let length = match byte {
                b' ' | b'\t' | b'\r' | b'\n' => {
                    rest = rest.trim_ascii_start();
                    continue;
                }
                b':' if is_opaque(last_string) => {
                    out.push(b':');
                    rest = rest[1..].trim_ascii_start();
                    Json::root(rest).bytes().len()
                }
                b'"' => {
                    let length = string_length(rest);
                    last_string = &rest[1..length - 1];
                    length
                }
                _ => {
                    1 + rest[1..]
                        .iter()
                        .take_while(|byte| !b" \t\r\n:\"".contains(byte))
                        .count()
                }
            };
            out.extend_from_slice(&rest[..length]);
            rest = &rest[length..];
        }
    }
}

/// Whether a member's value is not ours to change by a single byte.
fn is_opaque(key: &[u8]) -> bool {
    matches!(key, b"extras" | b"extensions")
}

/// The length, with its quotes, of the valid string that `text` starts with.
fn string_length(text: &[u8]) -> usize {
    let mut position = 1;
    while text[position] != b'"' {
        position += if text[position] == b'\\' { 2 } else { 1 };
    }
    position + 1
}
