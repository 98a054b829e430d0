//! Per-vertex values that a mesh has under a name.

use std::borrow::Cow;

/// A list of values for each vertex, or for each sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribute<'a> {
    /// The name in the file, or one of the constants here.
    pub name: String,
    /// The number of values for each vertex.
    pub components: usize,
    /// The values, one vertex after another.
    pub values: AttributeValues<'a>,
}

/// The values of an [`Attribute`].
#[derive(Debug, Clone, PartialEq)]
pub enum AttributeValues<'a> {
    /// NaN where a primitive lacks the attribute.
    Floats(Cow<'a, [f32]>),
    /// -1 where a primitive lacks the attribute.
    Integers(Cow<'a, [i64]>),
}

impl Attribute<'_> {
    /// Each vertex's row in its primitive's accessors.
    pub const ROWS: &'static str = "rows";
    /// Each vertex's positions in the [`Skeleton`](super::Skeleton).
    pub const JOINTS: &'static str = "joints";
    /// The weight of each of those joints. They total 1.
    pub const WEIGHTS: &'static str = "weights";

    pub(crate) fn floats(name: &str, components: usize, values: Vec<f32>) -> Self {
        Self {
            name: name.into(),
            components,
            values: AttributeValues::Floats(values.into()),
        }
    }

    pub(crate) fn integers(name: &str, components: usize, values: Vec<i64>) -> Self {
        Self {
            name: name.into(),
            components,
            values: AttributeValues::Integers(values.into()),
        }
    }

    /// The number of vertices; `None` unless the values make whole ones.
    pub(super) fn count(&self) -> Option<usize> {
        let length = match &self.values {
            AttributeValues::Floats(values) => values.len(),
            AttributeValues::Integers(values) => values.len(),
        };
        (length.checked_rem(self.components)? == 0).then(|| length / self.components)
    }
}
