//! The shape of arrays, and of maps from names to positions.

use std::collections::HashSet;

use jiter::Peek;

use super::Walk;
use super::references::Target;
use super::shape::{Interval, Shape};
use crate::check::Code;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::{FromJson, Int, Reader};
use crate::error::Result;

impl Walk<'_> {
    /// Calls `item` for each item of an array, which must have some, and returns how many.
    fn items(
        &mut self,
        json: &mut Reader<'_>,
        at: &At<'_>,
        mut item: impl FnMut(&mut Self, &mut Reader<'_>, Peek, &At<'_>) -> Result<()>,
    ) -> Result<usize> {
        let mut length = 0;
        json.array(Peek::Array, |json, number, peek| {
            length += 1;
            item(self, json, peek, &at.index(number))
        })?;
        if length == 0 {
            say!(
                self.log,
                EMPTY_ENTITY,
                at,
                "is an empty array; glTF has none, so leave it out or fill it"
            );
        }
        Ok(length)
    }

    pub(super) fn list(
        &mut self,
        json: &mut Reader<'_>,
        item: &Shape,
        at: &At<'_>,
    ) -> Result<usize> {
        let is_top_level = matches!(at, At::Key(At::Root, _));
        self.items(json, at, |walk, json, peek, item_at| {
            match peek == Peek::Object || is_top_level {
                true => walk.value(json, item, item_at),
                false => walk.mismatch(json, Code::ARRAY_TYPE_MISMATCH, at, "an object"),
            }
        })
    }

    pub(super) fn numbers(
        &mut self,
        json: &mut Reader<'_>,
        length: Option<usize>,
        interval: Interval,
        at: &At<'_>,
    ) -> Result<()> {
        let found = self.items(json, at, |walk, json, peek, item_at| {
            if !peek.is_num() {
                return walk.mismatch(json, Code::ARRAY_TYPE_MISMATCH, at, "a number");
            }
            f64::read(json, peek).map(|number| walk.number(number, interval, item_at))
        })?;
        if let Some(length) = length.filter(|&length| length != found && found > 0) {
            say!(
                self.log,
                ARRAY_LENGTH_NOT_IN_LIST,
                at,
                "has {found} numbers; expected {length}"
            );
        }
        Ok(())
    }

    /// Reads a position that is an item of an array or a map.
    fn position(&mut self, json: &mut Reader<'_>, at: &At<'_>) -> Result<Option<u64>> {
        let position = json.read::<Int>()?.get();
        if position.is_none() {
            say!(
                self.log,
                INVALID_INDEX,
                at,
                "is not a whole number from 0 up"
            );
        }
        Ok(position)
    }

    pub(super) fn indices(
        &mut self,
        json: &mut Reader<'_>,
        target: Option<Target>,
        at: &At<'_>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        self.items(json, at, |walk, json, _, at| {
            match (walk.position(json, at)?, target) {
                (Some(index), _) if !seen.insert(index) => {
                    say!(walk.log, DUPLICATE_ELEMENTS, at, "lists {index} again")
                }
                (Some(index), Some(target)) => walk.references.add(target, index, at.to_string()),
                _ => {}
            }
            Ok(())
        })
        .map(drop)
    }

    pub(super) fn names(&mut self, json: &mut Reader<'_>, at: &At<'_>) -> Result<()> {
        let mut seen = HashSet::new();
        self.items(json, at, |walk, json, peek, at| {
            if peek != Peek::String {
                return walk.mismatch(json, Code::ARRAY_TYPE_MISMATCH, at, "a string");
            }
            if let Some(name) = seen.replace(walk.read_string(json)?) {
                say!(walk.log, DUPLICATE_ELEMENTS, at, "lists {name:.80} again");
            }
            Ok(())
        })
        .map(drop)
    }

    pub(super) fn index_map(&mut self, json: &mut Reader<'_>, at: &At<'_>) -> Result<()> {
        let mut is_empty = true;
        json.object(Peek::Object, |json, key| {
            is_empty = false;
            self.position(json, &at.key(&String::from_utf8_lossy(key)))
                .map(drop)
        })?;
        if is_empty {
            say!(self.log, EMPTY_ENTITY, at, "names no attribute");
        }
        Ok(())
    }
}
