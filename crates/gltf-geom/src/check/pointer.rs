//! A JSON pointer that costs nothing until a message needs it.

use std::fmt;

use crate::error::pointer_token;

/// The last step of a pointer, and the steps before it.
#[derive(Clone, Copy)]
pub(super) enum At<'a> {
    Root,
    /// An item of a top-level array.
    Item(&'static str, usize),
    Key(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
}

impl<'a> At<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }
}

impl fmt::Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Item(collection, index) => write!(f, "/{collection}/{index}"),
            Self::Key(parent, key) => write!(f, "{parent}/{}", pointer_token(key)),
            Self::Index(parent, index) => write!(f, "{parent}/{index}"),
        }
    }
}
