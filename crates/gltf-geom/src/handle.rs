//! What the handles of the document's items share: their list, their names and their raw JSON.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use crate::source::Source;

/// Some of the document's items, in the file's order: an iterator of cheap handles that knows its
/// length, and can also go straight to any of them.
///
/// ```
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let materials = asset.materials()?;
/// assert!(materials.get(materials.len()).is_none());
/// for material in materials {
///     println!("{:?} is {:?}", material.name(), material.base_color()?);
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[must_use]
pub struct List<'a, T> {
    source: &'a Source<'a>,
    /// The position of the item that has the list, such as the mesh of some primitives.
    owner: usize,
    positions: Range<usize>,
    item: Make<'a, T>,
}

/// Makes a handle from the position of a list's owner, and a position in the list.
type Make<'a, T> = fn(&'a Source<'a>, usize, usize) -> T;

impl<'a, T> List<'a, T> {
    pub(crate) fn new(
        source: &'a Source<'a>,
        owner: usize,
        length: usize,
        item: Make<'a, T>,
    ) -> Self {
        Self {
            source,
            owner,
            positions: 0..length,
            item,
        }
    }

    /// The item at this position among those that are left.
    pub fn get(&self, index: usize) -> Option<T> {
        self.clone().nth(index)
    }

    /// Whether no item is left.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// A copy of the list, to iterate over without using this one up.
    pub fn iter(&self) -> Self {
        self.clone()
    }

    fn at(&self, position: Option<usize>) -> Option<T> {
        Some((self.item)(self.source, self.owner, position?))
    }
}

impl<T> Iterator for List<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let position = self.positions.nth(skipped);
        self.at(position)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T> DoubleEndedIterator for List<'_, T> {
    fn next_back(&mut self) -> Option<T> {
        let position = self.positions.next_back();
        self.at(position)
    }
}

impl<T> ExactSizeIterator for List<'_, T> {}

impl<T> FusedIterator for List<'_, T> {}

impl<'a, T> IntoIterator for &List<'a, T> {
    type Item = T;
    type IntoIter = List<'a, T>;

    fn into_iter(self) -> List<'a, T> {
        self.iter()
    }
}

impl<T> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        Self {
            positions: self.positions.clone(),
            ..*self
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// Declares the methods for an object's raw JSON, given its `member(&self, key)`.
macro_rules! raw_json {
    ($life:lifetime) => {
        /// The application's own data, as JSON text.
        pub fn extras(&self) -> Option<std::borrow::Cow<$life, str>> {
            Some(self.member("extras")?.text())
        }

        /// The object that this has for an extension, known or not, as JSON text.
        pub fn extension(&self, name: &str) -> Option<std::borrow::Cow<$life, str>> {
            Some(self.member("extensions")?.get(name)?.text())
        }

        /// The object of all its extensions, as JSON text.
        pub fn extensions(&self) -> Option<std::borrow::Cow<$life, str>> {
            Some(self.member("extensions")?.text())
        }
    };
}
pub(crate) use raw_json;

/// Declares the handle of an item whose array the method `$array` of [`Source`] gives.
macro_rules! handle {
    ($(#[$about:meta])* $name:ident($json:ty) in $array:ident) => {
        $(#[$about])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            pub(crate) source: &'a $crate::source::Source<'a>,
            pub(crate) item: &'a $crate::document::Item<$json>,
            index: usize,
        }

        // Not every kind of item is referred to, or has faults to place.
        #[allow(dead_code)]
        impl<'a> $name<'a> {
            pub(crate) fn all(
                source: &'a $crate::source::Source<'a>,
            ) -> $crate::error::Result<$crate::handle::List<'a, Self>> {
                let length = source.$array()?.len();
                Ok($crate::handle::List::new(source, 0, length, |source, _, index| Self::at(source, index)))
            }

            /// An item that is known to exist.
            #[inline]
            pub(crate) fn at(source: &'a $crate::source::Source<'a>, index: usize) -> Self {
                let item = &source.$array().unwrap_or_default()[index];
                Self { source, item, index }
            }

            /// The item that a property refers to. An error's pointer starts at the property.
            #[inline]
            pub(crate) fn follow(
                source: &'a $crate::source::Source<'a>,
                reference: $crate::document::Int,
                property: &str,
            ) -> $crate::error::Result<Option<Self>> {
                if !reference.is_present() {
                    return Ok(None);
                }
                let (items, array) = (source.$array()?, <$json as $crate::document::Listed>::POINTER);
                let index = reference.optional_reference(property, &array[1..], items.len())?;
                Ok(index.map(|index| Self { source, item: &items[index], index }))
            }

            /// Roots an error at this item.
            pub(crate) fn blame(&self, error: $crate::error::Error) -> $crate::error::Error {
                let array = <$json as $crate::document::Listed>::POINTER;
                error.at(format_args!("{array}/{}", self.index))
            }

            pub(crate) fn member(&self, key: &str) -> Option<$crate::document::Json<'a>> {
                self.item.json(self.source.json()).get(key)
            }

            /// The position in the file's array.
            pub fn index(&self) -> usize {
                self.index
            }

            /// The name.
            pub fn name(&self) -> Option<&'a str> {
                self.item.lenient().name.as_deref()
            }

            $crate::handle::raw_json!('a);
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut f = f.debug_struct(stringify!($name));
                f.field("index", &self.index).field("name", &self.name()).finish()
            }
        }
    };
}
pub(crate) use handle;
