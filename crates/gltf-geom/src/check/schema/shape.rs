//! The words in which the tables say what a value must be.

use super::references::Target;
use crate::check::log::Log;
use crate::check::pointer::At;
use crate::document::Json;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Flag,
    Text,
    /// Text of the form `2.0`.
    Version,
    /// Text that is a JSON pointer.
    Pointer,
    /// One of these words. Extensions may add others, so a stranger is only a warning.
    Word(&'static [&'static str]),
    /// Likewise, one of these integers.
    Constant(&'static [i64]),
    /// An integer from the first to the second.
    Whole(i64, i64),
    /// A position in another array.
    Index,
    /// An array of distinct positions.
    Indices,
    /// An object of positions.
    IndexMap,
    /// An array of distinct texts.
    Names,
    /// A position in an array that the walk counts.
    Reference(Target),
    /// An array of distinct positions in such an array.
    References(Target),
    Number(Interval),
    /// An array of numbers, perhaps of a set length.
    Numbers(Option<usize>, Interval),
    /// An array of objects.
    List(&'static Shape),
    /// An array of objects that references lead into.
    Collection(Target, &'static Shape),
    /// A value whose parts must also go together, which the function checks.
    Combined(&'static Shape, fn(&mut Log, Json<'_>, &At<'_>)),
    /// An object with these properties, besides `extras` and `extensions`.
    Object(&'static [Property]),
    /// An object whose contents are not checked.
    Opaque,
    /// An `extensions` object, where these belong.
    Extensions(&'static [Property]),
}

pub(super) struct Property {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

pub(super) const fn may(name: &'static str, shape: Shape) -> Property {
    Property {
        name,
        shape,
        is_required: false,
    }
}

pub(super) const fn must(name: &'static str, shape: Shape) -> Property {
    Property {
        name,
        shape,
        is_required: true,
    }
}

pub(super) const NAME: Property = may("name", Shape::Text);

/// The numbers that are allowed: a test, and the same in words.
#[derive(Clone, Copy)]
pub(super) struct Interval(pub fn(f64) -> bool, pub &'static str);

pub(super) const ANY: Interval = Interval(|_| true, "any number");
pub(super) const NOT_NEGATIVE: Interval = Interval(|number| number >= 0.0, "0 or more");
pub(super) const POSITIVE: Interval = Interval(|number| number > 0.0, "more than 0");
pub(super) const UNIT: Interval = Interval(|number| (0.0..=1.0).contains(&number), "0 to 1");
pub(super) const SIGNED_UNIT: Interval = Interval(|number| number.abs() <= 1.0, "-1 to 1");
