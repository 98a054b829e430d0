//! Reads typed values from JSON text with jiter's pull parser.
//!
//! As in JavaScript, the last of duplicate keys wins. `null` counts as absent.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, LinePosition, Peek};

use super::allowance::{Account, Allowance};
use super::{Json, shortcuts};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// A position in the document's text.
pub(crate) struct Reader<'j> {
    pub(super) text: &'j [u8],
    start: usize,
    pub(super) jiter: Jiter<'j>,
    is_strict: bool,
    /// The top-level array and the position in it of the item that is being read.
    pub(super) parent: Option<(&'static str, usize)>,
    /// The length of the next array of items, if a scan has counted it.
    pub(super) known_length: Option<usize>,
    account: Account<'j>,
}

impl<'j> Reader<'j> {
    pub fn at(text: &'j [u8], start: usize) -> Self {
        Self {
            text,
            start,
            jiter: parser(&text[start..], false),
            is_strict: false,
            parent: None,
            known_length: None,
            account: Account::default(),
        }
    }

    /// Runs `read`, and puts the memory of what it builds to `allowance`.
    pub(super) fn charged<T>(
        mut self,
        allowance: &'j Allowance,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.account = allowance.account();
        let value = read(&mut self)?;
        self.account.keep().map(|()| value)
    }

    /// Notes memory that is about to be taken.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.account.charge(bytes)
    }

    /// The length of the next array, if it is known and the allowance has room for its items.
    #[inline]
    pub(super) fn take_known_length(&mut self, item_size: usize) -> Option<usize> {
        let length = self.known_length.take()?;
        self.account
            .has_room(length.saturating_mul(item_size))
            .then_some(length)
    }

    /// Goes on from another position.
    #[inline]
    pub(super) fn seek(&mut self, position: usize) {
        (self.start, self.jiter) = (position, parser(&self.text[position..], self.is_strict));
    }

    /// A reader that takes nothing but standard JSON.
    pub fn strict(text: &'j [u8]) -> Self {
        Self {
            jiter: parser(text, true),
            is_strict: true,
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

    /// The next value, for another look at it later.
    pub fn upcoming(&self) -> Json<'j> {
        Json::at(self.text, self.position())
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
        let (text, mut sign) = (self.text, b'{');
        loop {
            let unescaped;
            let key = match shortcuts::key(text, self.position(), sign) {
                Some(key) => {
                    self.seek(key.end + 2);
                    &text[key]
                }
                None => match self.any_key(sign)? {
                    Some(key) => {
                        unescaped = key.get(text);
                        unescaped.as_bytes()
                    }
                    None => return Ok(()),
                },
            };
            member(self, key).map_err(|error| error.inside(String::from_utf8_lossy(key)))?;
            sign = b',';
        }
    }

    /// The key after an object's opening brace or after a comma. `None` at the object's end.
    #[inline]
    fn any_key(&mut self, sign: u8) -> Result<Option<Text>> {
        let (text, syntax) = (self.text, self.syntax());
        let key = match sign {
            b'{' => self.jiter.next_object_bytes(),
            _ => self.jiter.next_key_bytes(),
        };
        Ok(key.map_err(syntax)?.map(|key| Text(range_in(text, key))))
    }

    /// The number that has just been peeked at, if it is plain digits.
    #[inline]
    pub(super) fn plain_integer(&mut self) -> Option<i64> {
        let (value, end) = shortcuts::integer(self.text, self.position())?;
        self.seek(end);
        Some(value)
    }

    /// Like [`Self::object`]. `null` has no members, and nor has `[]`, which is how PHP and Lua
    /// write an empty object.
    #[inline]
    pub(super) fn object_or_null(
        &mut self,
        peek: Peek,
        member: impl FnMut(&mut Self, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let is_empty = |rest: &[u8]| rest[1..].trim_ascii_start().starts_with(b"]");
        match peek {
            Peek::Null => self.skip(),
            Peek::Array if is_empty(&self.text[self.position()..]) => self.skip(),
            _ => self.object(peek, member),
        }
    }

    /// Appends to `items` what `read` makes of each item of an array. `null` has none.
    #[inline]
    pub(super) fn list<T>(
        &mut self,
        peek: Peek,
        items: &mut Vec<T>,
        mut read: impl FnMut(&mut Self, usize, Peek) -> Result<T>,
    ) -> Result<()> {
        if peek == Peek::Null {
            return self.skip();
        }
        self.array(peek, |json, number, peek| {
            // Most lists in a large file have one item, and a vector would start with room for four.
            if items.capacity() == 0 {
                *items = memory::with_capacity(1)?;
            }
            json.charge(size_of::<T>())?;
            memory::push(items, read(json, number, peek)?)
        })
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
            memory::interrupt::tick();
            item(self, number, peek).map_err(|error| error.inside(number))?;
            number += 1;
            next = self.jiter.array_step().map_err(self.syntax())?;
        }
        Ok(())
    }

    /// Reads an array of numbers into `out`, as far as they fit, and returns its length.
    pub(super) fn numbers(&mut self, peek: Peek, out: &mut [f64]) -> Result<usize> {
        let mut length = 0;
        self.array(peek, |json, number, peek| {
            length += 1;
            *out.get_mut(number).unwrap_or(&mut 0.0) = f64::read(json, peek)?;
            Ok(())
        })?;
        Ok(length)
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

/// Python's json module writes NaN and Infinity, mostly into `min` and `max`.
#[inline]
fn parser(text: &[u8], is_strict: bool) -> Jiter<'_> {
    match is_strict {
        true => Jiter::new(text),
        false => Jiter::new(text).with_allow_inf_nan(),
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

/// A type that is read from an object, member by member. Absent properties keep their default.
pub(crate) trait Object: Default {
    /// Reads or skips the value of `key`.
    fn read_member(&mut self, json: &mut Reader<'_>, key: &[u8]) -> Result<()>;
}

/// Declares structs that are read from objects.
///
/// `in "key"` names the array that a struct is an item of, and `of "name"` the root's extension
/// that has that array. `= function` reads a property in another way than its type would.
macro_rules! json_object {
    ($(
        $(#[$about:meta])*
        struct $name:ident $(in $collection:literal $(of $extension:literal)?)? {
            $($(#[$note:meta])* $key:literal => $field:ident: $type:ty $(= $read:path)?,)*
        }
    )*) => {$(
        $(#[$about])*
        #[derive(Debug, Default)]
        pub(crate) struct $name {
            $($(#[$note])* pub $field: $type,)*
        }

        impl $crate::document::Object for $name {
            #[inline]
            fn read_member(
                &mut self,
                json: &mut $crate::document::Reader<'_>,
                key: &[u8],
            ) -> $crate::Result<()> {
                match key {
                    $($key => self.$field = json_object!(@read json $($read)?)?,)*
                    _ => json.skip()?,
                }
                Ok(())
            }
        }

        impl $crate::document::FromJson for $name {
            #[inline]
            fn read(json: &mut $crate::document::Reader<'_>, peek: jiter::Peek) -> $crate::Result<Self> {
                use $crate::document::Object;
                let mut object = Self::default();
                json.object_or_null(peek, |json, key| object.read_member(json, key))?;
                Ok(object)
            }
        }

        $(impl $crate::document::Listed for $name {
            const COLLECTION: &'static str = $collection;
            const POINTER: &'static str = concat!($("/extensions/", $extension,)? "/", $collection);
        })?
    )*};
    (@read $json:ident) => { $json.read() };
    (@read $json:ident $read:path) => { $read($json) };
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
        json.charge(size_of::<T>())?;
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
        json.list(peek, &mut items, |json, _, peek| T::read(json, peek))?;
        Ok(items)
    }
}

impl<const N: usize> FromJson for [f64; N] {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        let mut numbers = [0.0; N];
        let length = json.numbers(peek, &mut numbers)?;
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
        let string = Text::read(json, peek)?.get(json.text);
        json.charge(string.len())?;
        Ok(string.into())
    }
}

/// A string that stays in the document's text: the place between its quotes.
#[derive(Debug, Clone)]
pub(crate) struct Text(pub Range<usize>);

impl Text {
    /// The string, with its escapes resolved and bytes that are not UTF-8 replaced.
    pub fn get<'j>(&self, text: &'j [u8]) -> Cow<'j, str> {
        // Checking is several times as quick as the lossy conversion, even if that changes nothing.
        let bytes = &text[self.0.clone()];
        let raw = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
        if !bytes.contains(&b'\\') {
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

    pub fn json<'j>(&self, text: &'j [u8]) -> Option<Json<'j>> {
        self.0.map(|start| Json::at(text, start.get()))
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
