//! The shape of the JSON: types, ranges, and properties that are missing or unknown.
//!
//! A [`Document`] keeps no trace of what it forgives, such as a `null` or an empty array. So the
//! document's reader goes over the text strictly, led by one table, and builds nothing.

mod appearance;
mod combinations;
mod lists;
mod references;
mod shape;
mod table;

use std::borrow::Cow;
use std::collections::HashSet;

use jiter::Peek;
use references::References;
use shape::{Interval, Property, Shape};
use table::{PLACED, ROOT};

use super::Code;
use super::log::{Log, say};
use super::pointer::At;
use crate::document::{Document, FromJson, Int, Reader, Text};
use crate::error::Result;

/// Checks the text. Without its `document`, extensions are taken to be declared.
pub(super) fn check(log: &mut Log, text: &[u8], document: Option<&Document>) {
    let declared = document.map(|document| {
        document
            .extensions_used
            .iter()
            .map(|name| &**name)
            .collect()
    });
    let mut walk = Walk {
        log,
        text,
        declared,
        versions: [None; 2],
        references: References::default(),
    };
    let mut json = Reader::strict(text);
    match walk
        .value(&mut json, &ROOT, &At::Root)
        .and_then(|()| json.finish())
    {
        Ok(()) => {
            walk.check_versions();
            walk.references.resolve(walk.log);
        }
        Err(error) => log.add(Code::INVALID_JSON, &"", error.kind()),
    }
}

struct Walk<'w> {
    log: &'w mut Log,
    text: &'w [u8],
    declared: Option<HashSet<&'w str>>,
    /// `version` and `minVersion`.
    versions: [Option<(u64, u64)>; 2],
    references: References,
}

impl<'w> Walk<'w> {
    /// Checks the next value. Only a syntax error is returned.
    fn value(&mut self, json: &mut Reader<'_>, shape: &Shape, at: &At<'_>) -> Result<()> {
        let peek = json.peek()?;
        let (expected, fits) = match shape {
            Shape::Flag => ("true or false", matches!(peek, Peek::True | Peek::False)),
            Shape::Text | Shape::Version | Shape::Pointer | Shape::Word(_) => {
                ("a string", peek == Peek::String)
            }
            Shape::Constant(_) | Shape::Whole(..) | Shape::Index | Shape::Reference(_) => {
                ("an integer", peek.is_num())
            }
            Shape::Number(_) => ("a number", peek.is_num()),
            Shape::Combined(shape, check) => {
                let value = json.upcoming();
                self.value(json, shape, at)?;
                if matches!(peek, Peek::Object | Peek::Array) {
                    check(self.log, value, at);
                }
                return Ok(());
            }
            Shape::Indices
            | Shape::References(_)
            | Shape::Names
            | Shape::Numbers(..)
            | Shape::List(_)
            | Shape::Collection(..) => ("an array", peek == Peek::Array),
            Shape::IndexMap | Shape::Object(_) | Shape::Opaque | Shape::Extensions(_) => {
                ("an object", peek == Peek::Object)
            }
        };
        if !fits {
            return self.mismatch(json, Code::TYPE_MISMATCH, at, expected);
        }
        match *shape {
            Shape::Flag | Shape::Text | Shape::Opaque | Shape::Combined(..) => json.skip(),
            Shape::Version | Shape::Pointer | Shape::Word(_) => self.string(json, shape, at),
            Shape::Constant(_) | Shape::Whole(..) | Shape::Index | Shape::Reference(_) => {
                Int::read(json, peek).map(|number| self.integer(number, shape, at))
            }
            Shape::Number(interval) => {
                f64::read(json, peek).map(|number| self.number(number, interval, at))
            }
            Shape::Indices => self.indices(json, None, at),
            Shape::References(target) => self.indices(json, Some(target), at),
            Shape::IndexMap => self.index_map(json, at),
            Shape::Names => self.names(json, at),
            Shape::Numbers(length, interval) => self.numbers(json, length, interval, at),
            Shape::List(item) => self.list(json, item, at).map(drop),
            Shape::Collection(target, item) => {
                let length = self.list(json, item, at);
                length.map(|length| self.references.set_length(target, length))
            }
            Shape::Object(properties) => self.object(json, properties, at),
            Shape::Extensions(known) => self.extensions(json, known, at),
        }
    }

    #[cold]
    fn mismatch(
        &mut self,
        json: &mut Reader<'_>,
        code: Code,
        at: &At<'_>,
        expected: &str,
    ) -> Result<()> {
        let start = json.position();
        json.skip()?;
        let found = self.text[start..json.position()].trim_ascii_start();
        let found = String::from_utf8_lossy(&found[..found.len().min(40)]);
        self.log.add(
            code,
            at,
            &format_args!("has {found} where {expected} belongs"),
        );
        Ok(())
    }

    fn read_string(&self, json: &mut Reader<'_>) -> Result<Cow<'w, str>> {
        Ok(json.read::<Text>()?.get(self.text))
    }

    fn string(&mut self, json: &mut Reader<'_>, shape: &Shape, at: &At<'_>) -> Result<()> {
        let found = self.read_string(json)?;
        match shape {
            Shape::Word(words) if !words.contains(&&*found) => {
                say!(
                    self.log,
                    VALUE_NOT_IN_LIST,
                    at,
                    "is `{found:.40}`; expected one of {}",
                    words.join(", ")
                );
            }
            Shape::Pointer if !is_pointer(&found) => {
                say!(
                    self.log,
                    PATTERN_MISMATCH,
                    at,
                    "is `{found:.80}`; expected a JSON pointer, such as /nodes/0/scale"
                );
            }
            Shape::Version => match version(&found) {
                None => say!(
                    self.log,
                    PATTERN_MISMATCH,
                    at,
                    "is `{found:.40}`; expected two numbers, such as 2.0"
                ),
                version => {
                    self.versions[usize::from(matches!(at, At::Key(_, "minVersion")))] = version
                }
            },
            _ => {}
        }
        Ok(())
    }

    fn number(&mut self, number: f64, Interval(allows, expected): Interval, at: &At<'_>) {
        if number.is_infinite() {
            say!(
                self.log,
                VALUE_NOT_IN_RANGE,
                at,
                "is too large for any float"
            );
        } else if !allows(number) {
            say!(
                self.log,
                VALUE_NOT_IN_RANGE,
                at,
                "is {number:?}; expected {expected}"
            );
        }
    }

    fn integer(&mut self, number: Int, shape: &Shape, at: &At<'_>) {
        let Some(found) = number.signed() else {
            return say!(
                self.log,
                TYPE_MISMATCH,
                at,
                "is not a whole number of at most 63 bits"
            );
        };
        match *shape {
            Shape::Reference(target) if found >= 0 => {
                self.references.add(target, found as u64, at.to_string())
            }
            Shape::Index | Shape::Reference(_) if found < 0 => {
                say!(
                    self.log,
                    INVALID_INDEX,
                    at,
                    "is {found}; to refer to nothing, leave the property out"
                );
            }
            Shape::Whole(least, i64::MAX) if found < least => {
                say!(
                    self.log,
                    VALUE_NOT_IN_RANGE,
                    at,
                    "is {found}; expected {least} or more"
                );
            }
            Shape::Whole(least, most) if !(least..=most).contains(&found) => {
                say!(
                    self.log,
                    VALUE_NOT_IN_RANGE,
                    at,
                    "is {found}; expected {least} to {most}"
                );
            }
            Shape::Constant(values) if !values.contains(&found) => {
                say!(
                    self.log,
                    VALUE_NOT_IN_LIST,
                    at,
                    "is {found}; expected one of {values:?}"
                );
            }
            _ => {}
        }
    }

    fn object(
        &mut self,
        json: &mut Reader<'_>,
        properties: &[Property],
        at: &At<'_>,
    ) -> Result<()> {
        let mut seen = 0_u32;
        json.object(Peek::Object, |json, key| {
            let Some(number) = properties
                .iter()
                .position(|property| property.name.as_bytes() == key)
            else {
                return self.other_property(json, &String::from_utf8_lossy(key), at);
            };
            let Property { name, shape, .. } = &properties[number];
            if seen & 1 << number != 0 {
                say!(
                    self.log,
                    DUPLICATE_KEY,
                    at.key(name),
                    "is given twice; the last counts, but some parsers refuse the file"
                );
            }
            seen |= 1 << number;
            self.value(json, shape, &at.key(name))
        })?;
        for (
            number,
            Property {
                name, is_required, ..
            },
        ) in properties.iter().enumerate()
        {
            if *is_required && seen & 1 << number == 0 {
                say!(self.log, UNDEFINED_PROPERTY, at, "has no `{name}`");
            }
        }
        Ok(())
    }

    fn other_property(&mut self, json: &mut Reader<'_>, key: &str, parent: &At<'_>) -> Result<()> {
        let at = parent.key(key);
        match (key, json.peek()?) {
            ("extensions", _) => return self.value(json, &Shape::Extensions(&[]), &at),
            ("extras", Peek::Object | Peek::Null) => {}
            ("extras", _) => say!(
                self.log,
                NON_OBJECT_EXTRAS,
                at,
                "is not an object, and many tools keep only those"
            ),
            _ => say!(
                self.log,
                UNEXPECTED_PROPERTY,
                at,
                "is not a property of glTF 2.0; data of your own belongs in `extras`"
            ),
        }
        json.skip()
    }

    fn extensions(&mut self, json: &mut Reader<'_>, known: &[Property], at: &At<'_>) -> Result<()> {
        json.object(Peek::Object, |json, key| {
            let name = &*String::from_utf8_lossy(key);
            let (at, property) = (at.key(name), known.iter().find(|known| known.name == name));
            if self
                .declared
                .as_ref()
                .is_some_and(|declared| !declared.contains(name))
            {
                say!(
                    self.log,
                    UNDECLARED_EXTENSION,
                    at,
                    "is not listed in `extensionsUsed`, so engines may ignore it"
                );
            } else if property.is_none() && is_placed(name) {
                say!(
                    self.log,
                    UNEXPECTED_EXTENSION_OBJECT,
                    at,
                    "does not belong on this kind of object"
                );
            }
            self.value(
                json,
                property.map_or(&Shape::Opaque, |property| &property.shape),
                &at,
            )
        })
    }

    fn check_versions(&mut self) {
        let [Some((major, minor)), least] = self.versions else {
            return;
        };
        if major == 2 && minor > 0 {
            say!(
                self.log,
                UNKNOWN_ASSET_MINOR_VERSION,
                "/asset/version",
                "is 2.{minor}, and is checked as 2.0"
            );
        }
        if let Some((a, b)) = least.filter(|&least| least > (major, minor)) {
            say!(
                self.log,
                ASSET_MIN_VERSION_GREATER_THAN_VERSION,
                "/asset/minVersion",
                "is {a}.{b}, above the file's own version of {major}.{minor}"
            );
        }
    }
}

/// Whether an extension belongs only where a table has it.
fn is_placed(name: &str) -> bool {
    let mut of_materials = appearance::MATERIAL_EXTENSIONS.iter();
    PLACED.contains(&name) || of_materials.any(|extension| extension.name == name)
}

fn version(text: &str) -> Option<(u64, u64)> {
    let (major, minor) = text.split_once('.').filter(|_| !text.contains('+'))?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// RFC 6901: each step starts with a slash, and a tilde is followed by 0 or 1.
fn is_pointer(text: &str) -> bool {
    let mut escapes = text.split('~').skip(1);
    (text.is_empty() || text.starts_with('/')) && escapes.all(|rest| rest.starts_with(['0', '1']))
}
