//! What a conversion measured, and what it could not do.

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What a conversion did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The bytes of the model, with its external buffers and images.
    pub input_bytes: u64,
    /// The largest errors that quantizing made.
    pub errors: Errors,
    /// The bounds that those were held to. They are zero if nothing was to be quantized.
    pub bounds: Errors,
    /// Why each image that keeps its URI could not be copied.
    pub warnings: Vec<Error>,
}

/// How far values are from the originals, at most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Errors {
    /// The distance that a vertex moves, in world units.
    pub position: f64,
    /// The angle that a normal or a tangent turns, in degrees.
    pub normal: f64,
    /// The change in u or v.
    pub uv: f64,
}

impl Errors {
    pub(super) fn max(self, other: Self) -> Self {
        Self {
            position: self.position.max(other.position),
            normal: self.normal.max(other.normal),
            uv: self.uv.max(other.uv),
        }
    }
}
