//! Reads typed values from JSON text with jiter's pull parser.
//!
//! As in JavaScript, the last of duplicate keys wins. `null` counts as absent.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, LinePosition, Peek};

use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// A position in the document's text.
pub(crate) struct Reader<'j> {
    text: &'j [u8],
    start: usize,
    pub(super) jiter: Jiter<'j>,
}

impl<'j> Reader<'j> {
    pub fn at(text: &'j [u8], start: usize) -> Self {
        // Python's json module writes NaN and Infinity, mostly into `min` and `max`.
        Self {
            text,
            start,
            jiter: Jiter::new(&text[start..]).with_allow_inf_nan(),
        }
    }

    /// A reader that takes nothing but standard JSON.
    pub fn strict(text: &'j [u8]) -> Self {
        Self {
            jiter: Jiter::new(text),
            ..Self::at(text, 0)
        }
    }

    /// The first character of the next value.
    #[inline]
    pub fn peek(&mut self) -> Result<Peek> {
        self.jiter.peek().map_err(self.syntax())
    }

    pub fn position(&self) -> usize {
        self.start + self.jiter.current_index()
    }

    /// Reads the next value.
    #[inline]
    pub fn read<T: FromJson>(&mut self) -> Result<T> {
        let peek = self.jiter.peek().map_err(self.syntax())?;
        T::read(self, peek)
    }

    #[inline]
    pub fn skip(&mut self) -> Result<()> {
        self.jiter.next_skip().map_err(self.syntax())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.jiter.finish().map_err(self.syntax())
    }

    /// Calls `member` with each key of an object, to read or skip the value.
    #[inline]
    pub fn object(
        &mut self,
        peek: Peek,
        mut member: impl FnMut(&mut Self, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if peek != Peek::Object {
            return self.mismatch("an object");
        }
        let (text, syntax) = (self.text, self.syntax());
        let mut next = self.jiter.next_object_bytes().map_err(syntax)?;
        while let Some(key) = next {
            let key = range_in(text, key);
            let unescaped = may_be_escaped(text, &key).then(|| Text(key.clone()).get(text));
            member(
                self,
                unescaped
                    .as_deref()
                    .map_or(&text[key.clone()], str::as_bytes),
            )
            .map_err(|error| error.inside(Text(key).get(text)))?;
            next = self.jiter.next_key_bytes().map_err(syntax)?;
        }
        Ok(())
    }

    /// Calls `item` with the number of each item of an array, to read or skip it.
    #[inline]
    pub fn array(
        &mut self,
        peek: Peek,
        mut item: impl FnMut(&mut Self, usize, Peek) -> Result<()>,
    ) -> Result<()> {
        if peek != Peek::Array {
            return self.mismatch("an array");
        }
        let mut next = self.jiter.known_array().map_err(self.syntax())?;
        let mut number = 0;
        while let Some(peek) = next {
            item(self, number, peek).map_err(|error| error.inside(number))?;
            number += 1;
            next = self.jiter.array_step().map_err(self.syntax())?;
        }
        Ok(())
    }

    /// The error for a value of the wrong type, unless it is not JSON at all.
    #[cold]
    pub fn mismatch<T>(&mut self, expected: &'static str) -> Result<T> {
        self.skip()?;
        Err(ErrorKind::WrongType { expected }.into())
    }

    /// A function that places jiter's errors in the whole text.
    #[inline]
    pub(super) fn syntax(&self) -> impl Fn(JiterError) -> Error + Copy + use<'j> {
        let (text, start) = (self.text, self.start);
        move |error| syntax_error(text, start + error.index, &error.error_type)
    }
}

/// Looks at a short key's 16 bytes in one step, at the price of seeing backslashes just after it.
#[inline]
fn may_be_escaped(text: &[u8], key: &Range<usize>) -> bool {
    match text[key.start..].first_chunk::<16>() {
        Some(bytes) if key.len() <= 16 => {
            bytes.iter().fold(false, |any, &byte| any | (byte == b'\\'))
        }
        _ => text[key.clone()].contains(&b'\\'),
    }
}

#[cold]
fn syntax_error(text: &[u8], position: usize, kind: &JiterErrorType) -> Error {
    let LinePosition { line, column } = LinePosition::find(text, position.min(text.len()));
    ErrorKind::Json {
        reason: kind.to_string(),
        line,
        column,
    }
    .into()
}

/// Where `part`, a slice of `whole`, lies in it.
pub(crate) fn range_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A type that a JSON value can be read as.
pub(crate) trait FromJson: Sized {
    /// Reads the value whose first character is `peek`.
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self>;
}

/// Declares a struct and reads it from an object. Absent properties keep their default.
macro_rules! json_object {
    ($(
        $(#[$about:meta])*
        struct $name:ident { $($(#[$note:meta])* $key:literal => $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$about])*
        #[derive(Debug, Default)]
        pub(crate) struct $name {
            $($(#[$note])* pub $field: $type,)*
        }

        impl $name {
            #[inline]
            pub(super) fn read_member(
                &mut self,
                json: &mut $crate::document::json::Reader<'_>,
                key: &[u8],
            ) -> $crate::Result<()> {
                match key {
                    $($key => self.$field = json.read()?,)*
                    _ => json.skip()?,
                }
                Ok(())
            }
        }

        impl $crate::document::json::FromJson for $name {
            #[inline]
            fn read(
                json: &mut $crate::document::json::Reader<'_>,
                peek: jiter::Peek,
            ) -> $crate::Result<Self> {
                let mut object = Self::default();
                if peek == jiter::Peek::Null {
                    json.skip()?;
                } else {
                    json.object(peek, |json, key| object.read_member(json, key))?;
                }
                Ok(object)
            }
        }
    )*};
}
pub(super) use json_object;

impl<T: FromJson> FromJson for Option<T> {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        match peek {
            Peek::Null => json.skip().map(|()| None),
            _ => T::read(json, peek).map(Some),
        }
    }
}

impl<T: FromJson> FromJson for Box<T> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        T::read(json, peek).map(Box::new)
    }
}

impl<T: FromJson> FromJson for std::sync::Arc<T> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        T::read(json, peek).map(Self::new)
    }
}

impl<T: FromJson> FromJson for Vec<T> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        let mut items = Vec::new();
        if peek == Peek::Null {
            return json.skip().map(|()| items);
        }
        json.array(peek, |json, number, peek| {
            // Most lists in a large file have one item, and a vector would start with room for four.
            if number == 0 {
                items = memory::with_capacity(1)?;
            }
            memory::push(&mut items, T::read(json, peek)?)
        })?;
        Ok(items)
    }
}

impl<const N: usize> FromJson for [f64; N] {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        let (mut numbers, mut length) = ([0.0; N], 0);
        json.array(peek, |json, number, peek| {
            length += 1;
            *numbers.get_mut(number).unwrap_or(&mut 0.0) = f64::read(json, peek)?;
            Ok(())
        })?;
        if length != N {
            return Err(Error::invalid(format_args!("{length} numbers long"), N));
        }
        Ok(numbers)
    }
}

impl FromJson for f64 {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        match peek.is_num() {
            true => json.jiter.known_float(peek).map_err(json.syntax()),
            false => json.mismatch("a number"),
        }
    }
}

impl FromJson for bool {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        match peek {
            Peek::True | Peek::False => json.jiter.known_bool(peek).map_err(json.syntax()),
            _ => json.mismatch("true or false"),
        }
    }
}

impl FromJson for Box<str> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        // An exporter may write a version or a name that looks like a number without its quotes.
        if peek.is_num() {
            let syntax = json.syntax();
            let digits = json.jiter.known_number_bytes(peek).map_err(syntax)?;
            return Ok(String::from_utf8_lossy(digits).into());
        }
        Ok(Text::read(json, peek)?.get(json.text).into())
    }
}

/// A string that stays in the document's text: the place between its quotes.
#[derive(Debug, Clone)]
pub(crate) struct Text(pub Range<usize>);

impl Text {
    /// The string, with its escapes resolved and bytes that are not UTF-8 replaced.
    pub fn get<'j>(&self, text: &'j [u8]) -> Cow<'j, str> {
        let raw = String::from_utf8_lossy(&text[self.0.clone()]);
        if !raw.contains('\\') {
            return raw;
        }
        let quoted = format!("\"{raw}\"");
        Jiter::new(quoted.as_bytes())
            .next_str()
            .map_or(raw, |string| string.to_owned().into())
    }
}

impl FromJson for Text {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        if peek != Peek::String {
            return json.mismatch("a string");
        }
        let (text, syntax) = (json.text, json.syntax());
        Ok(Self(range_in(
            text,
            json.jiter.known_bytes().map_err(syntax)?,
        )))
    }
}

/// A value that is skipped now, and read from its place if someone asks.
#[derive(Debug)]
pub(crate) struct Deferred<T>(Option<NonZeroUsize>, PhantomData<fn() -> T>);

impl<T> Default for Deferred<T> {
    fn default() -> Self {
        Self(None, PhantomData)
    }
}

impl<T> Deferred<T> {
    pub fn is_present(&self) -> bool {
        self.0.is_some()
    }
}

impl<T: FromJson> Deferred<T> {
    pub fn get(&self, text: &[u8]) -> Result<Option<T>> {
        self.0
            .map_or(Ok(None), |start| Reader::at(text, start.get()).read())
    }
}

impl<T> FromJson for Deferred<T> {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        let start = NonZeroUsize::new(json.position());
        json.jiter.known_skip(peek).map_err(json.syntax())?;
        Ok(Self(start, PhantomData))
    }
}
