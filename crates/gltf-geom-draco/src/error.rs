//! Why a stream was not decoded.

use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a stream was not decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The stream is cut short or contradicts itself, as described.
    Damaged(&'static str),
    /// The stream may be sound, but is of the kind described, such as a point cloud.
    Unsupported(&'static str),
    /// [`Memory::charge`](crate::Memory::charge) refused.
    OverLimit,
    /// An allocation failed.
    OutOfMemory {
        /// The size of the allocation.
        bytes: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(why) => f.write_str(why),
            Self::Unsupported(what) => write!(f, "{what} is not supported"),
            Self::OverLimit => f.write_str("decoding takes more memory than the limit allows"),
            Self::OutOfMemory { bytes } => write!(f, "{bytes} bytes could not be allocated"),
        }
    }
}

impl std::error::Error for Error {}

/// Reports damage unless `condition` holds.
#[inline]
pub(crate) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    match condition {
        true => Ok(()),
        false => Err(Error::Damaged(otherwise)),
    }
}
