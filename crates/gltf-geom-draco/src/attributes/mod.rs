//! Attributes: what they are, where their values lie, and how those become the original type.

mod description;
mod encoded;
mod output;

pub(crate) use description::{Description, Group, read_groups};
pub(crate) use encoded::{Encoded, read_values};
pub(crate) use output::{PointMap, expand};
