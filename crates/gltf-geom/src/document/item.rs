//! The items of the document's arrays. Each has its place in the text, and keeps its own faults.

use std::ops::Deref;

use jiter::Peek;
use once_cell::sync::OnceCell;

use super::reader::{Deferred, FromJson, Object, Reader};
use super::{Allowance, Json};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// About what an error takes, with its pointer and its message.
pub(super) const FAULT_SIZE: usize = 256;

/// An object that is an item of an array, such as a node or a primitive.
pub(crate) trait Listed: Object {
    /// The array's key.
    const COLLECTION: &'static str;

    /// The array's pointer, unless it lies in an item of another.
    const POINTER: &'static str;

    /// Lets an item that has faults see to it that those who use it will meet them.
    fn recover(_item: &mut Item<Self>) {}
}

/// One item of an array. A malformed property is an error only for whoever depends on it.
#[derive(Debug)]
pub(crate) struct Item<T> {
    pub(super) value: T,
    start: usize,
    faults: Option<Box<Faults>>,
}

/// Each error with its property, or with `None` if it concerns the whole item.
#[derive(Debug, Default)]
struct Faults(Vec<(Option<Box<[u8]>>, Error)>);

impl<T> Item<T> {
    /// The item, if all of it is well formed.
    #[inline]
    pub fn get(&self) -> Result<&T> {
        self.unless(|_| true)
    }

    /// The item, if these properties are well formed. Any others that are not count as absent.
    #[inline]
    pub fn needing(&self, properties: &[&str]) -> Result<&T> {
        self.unless(|key| properties.iter().any(|name| name.as_bytes() == key))
    }

    /// The item, in which malformed properties count as absent.
    #[inline]
    pub fn lenient(&self) -> &T {
        &self.value
    }

    /// The item as it stands in the document's text, with all that its type leaves out.
    pub fn json<'j>(&self, text: &'j [u8]) -> Json<'j> {
        Json::at(text, self.start)
    }

    #[inline]
    fn unless(&self, is_needed: impl Fn(&[u8]) -> bool) -> Result<&T> {
        let Some(faults) = &self.faults else {
            return Ok(&self.value);
        };
        let mut faults = faults.0.iter();
        match faults.find(|(key, _)| key.as_deref().is_none_or(&is_needed)) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(&self.value),
        }
    }
}

impl<T: Listed> Item<T> {
    /// A stand-in for whatever the malformed part of `parent` would have held.
    pub(super) fn in_place_of<P>(parent: &Item<P>, error: Error) -> Self {
        Self {
            value: T::default(),
            start: parent.start,
            faults: Some(Box::new(Faults(vec![(None, error)]))),
        }
    }

    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek, index: usize) -> Result<Self> {
        let mut item = Self {
            value: T::default(),
            start: json.position(),
            faults: None,
        };
        let members = json.object_or_null(peek, |json, key| {
            let start = json.position();
            match item.value.read_member(json, key) {
                Ok(()) if item.faults.is_none() => Ok(()),
                outcome => item.note(json, index, Some(key), start, outcome),
            }
        });
        if members.is_err() {
            item.note(json, index, None, item.start, members)?;
        }
        if item.faults.is_some() {
            T::recover(&mut item);
        }
        Ok(item)
    }

    /// Keeps the outcome of reading the value at `start`, and moves past a value that is at fault.
    #[cold]
    fn note(
        &mut self,
        json: &mut Reader<'_>,
        index: usize,
        key: Option<&[u8]>,
        start: usize,
        outcome: Result<()>,
    ) -> Result<()> {
        let faults = &mut self.faults.get_or_insert_default().0;
        // Of duplicate keys, the last counts.
        faults.retain(|(earlier, _)| earlier.as_deref() != key);
        let Err(error) = outcome else { return Ok(()) };
        let whole_item = match error.kind() {
            ErrorKind::WrongType { .. } | ErrorKind::Invalid { .. } => false,
            ErrorKind::Unsupported { .. } => true,
            _ => return Err(error),
        };
        json.seek(start);
        json.skip()?;
        // A name is only a label, so nothing depends on a bad one.
        if key == Some(b"name") {
            return Ok(());
        }
        json.charge(FAULT_SIZE)?;
        let error = match key {
            Some(key) => error.inside(String::from_utf8_lossy(key)),
            None => error,
        };
        let error = match json.parent.filter(|parent| parent.0 != T::COLLECTION) {
            Some((outer, position)) => {
                error.at(format_args!("/{outer}/{position}{}/{index}", T::POINTER))
            }
            None => error.at(format_args!("{}/{index}", T::POINTER)),
        };
        faults.push((key.filter(|_| !whole_item).map(Box::from), error));
        Ok(())
    }
}

/// An array of items.
#[derive(Debug)]
pub(crate) struct Items<T>(pub(super) Vec<Item<T>>);

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Items<T> {
    type Target = [Item<T>];

    fn deref(&self) -> &[Item<T>] {
        &self.0
    }
}

impl<'i, T> IntoIterator for &'i Items<T> {
    type Item = &'i Item<T>;
    type IntoIter = std::slice::Iter<'i, Item<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<T: Listed> FromJson for Items<T> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        let mut items = match json.take_known_length(size_of::<Item<T>>()) {
            Some(length) => memory::prepared(length)?,
            None => Vec::new(),
        };
        let outer = json.parent;
        let read = json.list(peek, &mut items, |json, index, peek| {
            json.parent = outer.or(Some((T::COLLECTION, index)));
            Item::read(json, peek, index)
        });
        json.parent = outer;
        read.map(|()| Self(items))
    }
}

/// A top-level array that is parsed when it is first needed.
#[derive(Debug)]
pub(crate) struct Lazy<T> {
    place: Deferred<()>,
    items: OnceCell<Result<Items<T>>>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self {
            place: Deferred::default(),
            items: OnceCell::new(),
        }
    }
}

impl<T: Listed> Lazy<T> {
    pub fn is_present(&self) -> bool {
        self.place.is_present()
    }

    /// The number of items, none of which is parsed for it.
    pub fn count(&self, text: &[u8]) -> usize {
        if let Some(Ok(items)) = self.items.get() {
            return items.len();
        }
        let mut count = 0;
        if let Some(array) = self.place.json(text) {
            array.for_each_item(|_| count += 1);
        }
        count
    }

    #[inline]
    pub fn get(&self, text: &[u8], allowance: &Allowance) -> Result<&[Item<T>]> {
        self.get_from(|| self.place.json(text), allowance)
    }

    /// Like [`Self::get`], for an array that is not at the top level, and that `find` finds.
    #[inline]
    pub fn get_from<'j>(
        &self,
        find: impl FnOnce() -> Option<Json<'j>>,
        allowance: &Allowance,
    ) -> Result<&[Item<T>]> {
        let parse = || match find() {
            Some(array) => array
                .reader()
                .charged(allowance, Reader::read)
                .map_err(|error| error.at(T::POINTER)),
            None => Ok(Items::default()),
        };
        self.items
            .get_or_init(parse)
            .as_deref()
            .map_err(Error::clone)
    }
}

impl<T> FromJson for Lazy<T> {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        Ok(Self {
            place: Deferred::read(json, peek)?,
            items: OnceCell::new(),
        })
    }
}
