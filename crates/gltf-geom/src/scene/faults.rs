//! How a fault in a scene comes to cost only what depends on it.
//!
//! A transform, weight or key that cannot be read is taken as NaN. Arithmetic carries that to
//! exactly the matrices that depend on it, and an animation that replaces the value removes it.
//! Only when a vertex would be moved by NaN is the cause looked up and reported.

use crate::error::{Error, ErrorKind};

/// Whether an error is a fault in one of the file's items. Others, such as a spent budget or a
/// failed read, are never passed over.
pub(super) fn is_malformed(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WrongType { .. }
            | ErrorKind::Missing { .. }
            | ErrorKind::Invalid { .. }
            | ErrorKind::Dangling { .. }
            | ErrorKind::OutOfBounds { .. }
            | ErrorKind::UnequalCounts { .. }
            | ErrorKind::IndexOutOfRange { .. }
            | ErrorKind::Corrupt { .. }
    )
}

pub(super) fn are_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

pub(super) fn not_finite() -> Error {
    Error::invalid("NaN or infinite", "finite numbers")
}
