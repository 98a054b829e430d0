//! An integer property as the file has it: absent, whole, or something else.

use jiter::{NumberAny, NumberInt, Peek};

use super::reader::{FromJson, Reader};
use crate::error::{Error, ErrorKind, Result};

/// An integer property. A bad one is an error only for whoever uses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Int(i64);

impl Default for Int {
    fn default() -> Self {
        Self::ABSENT
    }
}

impl Int {
    const ABSENT: Self = Self(i64::MIN);
    const NOT_AN_INTEGER: Self = Self(i64::MIN + 1);

    /// Reads a reference that may be left out. Some exporters write -1 for that.
    #[inline]
    pub(super) fn read_optional(json: &mut Reader<'_>) -> Result<Self> {
        json.read().map(|index| match index {
            Self(-1) => Self::ABSENT,
            index => index,
        })
    }

    pub fn is_present(self) -> bool {
        self != Self::ABSENT
    }

    /// The value, if it is there and whole.
    pub fn signed(self) -> Option<i64> {
        (self.0 > Self::NOT_AN_INTEGER.0).then_some(self.0)
    }

    /// The value, if it is there and not negative.
    pub fn get(self) -> Option<u64> {
        u64::try_from(self.0).ok()
    }

    /// The value as a position in a list, whether or not the list is that long.
    pub fn position(self) -> Option<usize> {
        usize::try_from(self.0).ok()
    }

    /// The value of the property `name`, which may be absent.
    #[inline]
    pub fn optional(self, name: &str) -> Result<Option<u64>> {
        match self.get() {
            None if self.is_present() => Err(self.fault().inside(name)),
            value => Ok(value),
        }
    }

    /// The value of the property `name`, which must be there.
    #[inline]
    pub fn required(self, name: &'static str) -> Result<u64> {
        self.optional(name)?
            .ok_or_else(|| ErrorKind::Missing { property: name }.into())
    }

    /// The position that this refers to in `/collection`, which has `length` items.
    #[inline]
    pub fn reference(self, collection: &'static str, length: usize) -> Result<usize> {
        match self.get() {
            Some(index) if index < length as u64 => Ok(index as usize),
            Some(index) => Err(ErrorKind::Dangling {
                collection,
                index,
                length,
            }
            .into()),
            None => Err(self.fault()),
        }
    }

    /// Like [`Self::reference`], for the property `name`, which may be absent.
    #[inline]
    pub fn optional_reference(
        self,
        name: &str,
        collection: &'static str,
        length: usize,
    ) -> Result<Option<usize>> {
        let reference = self
            .is_present()
            .then(|| self.reference(collection, length));
        reference.transpose().map_err(|error| error.inside(name))
    }

    /// Like [`Self::reference`], for the property `name`, which must be there.
    #[inline]
    pub fn required_reference(
        self,
        name: &'static str,
        collection: &'static str,
        length: usize,
    ) -> Result<usize> {
        let reference = self.optional_reference(name, collection, length)?;
        reference.ok_or_else(|| ErrorKind::Missing { property: name }.into())
    }

    #[cold]
    fn fault(self) -> Error {
        match self {
            Self::ABSENT | Self::NOT_AN_INTEGER => ErrorKind::WrongType {
                expected: "an integer",
            }
            .into(),
            Self(negative) => Error::invalid(negative, "0 or more"),
        }
    }
}

impl FromJson for Int {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        if let Some(whole) = json.plain_integer() {
            return Ok(Self(whole));
        }
        if !peek.is_num() {
            json.skip()?;
            return Ok(if peek == Peek::Null {
                Self::ABSENT
            } else {
                Self::NOT_AN_INTEGER
            });
        }
        let whole = match json.jiter.known_number(peek).map_err(json.syntax())? {
            NumberAny::Int(NumberInt::Int(whole)) => whole,
            // `3.0` and `1e1` are integers too (§2.7).
            NumberAny::Float(number) if number.fract() == 0.0 => number as i64,
            _ => return Ok(Self::NOT_AN_INTEGER),
        };
        Ok(Self(whole.max(Self::NOT_AN_INTEGER.0)))
    }
}
