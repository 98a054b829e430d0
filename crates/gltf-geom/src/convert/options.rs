//! What a conversion is asked to do.

use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};

/// The default bound on positions, as a share of the scene's longest side.
pub(super) const POSITION_SHARE: f64 = 1.0 / 16384.0;
const NORMAL_DEGREES: f64 = 1.0;
const UV_ERROR: f64 = 1.0 / 8192.0;

/// A way to compress geometry. It parses from its name in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Compression {
    /// EXT_meshopt_compression.
    Meshopt,
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "meshopt" => Ok(Self::Meshopt),
            _ => Err(Error::usage(format_args!(
                "there is no compression named {name}; the only one is meshopt"
            ))),
        }
    }
}

/// How [`Asset::convert`](crate::Asset::convert) is to store geometry.
///
/// By default it decompresses Draco and meshopt, and changes no value.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[must_use]
pub struct Convert {
    pub(super) dequantize: bool,
    pub(super) quantize: bool,
    pub(super) compress: Option<Compression>,
    pub(super) max_position_error: Option<f64>,
    max_normal_error: Option<f64>,
    max_uv_error: Option<f64>,
}

impl Convert {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores floats wherever core glTF needs them, so that KHR_mesh_quantization goes.
    pub fn dequantize(mut self, dequantize: bool) -> Self {
        self.dequantize = dequantize;
        self
    }

    /// Stores floats as the smallest types that keep within the bounds.
    pub fn quantize(mut self, quantize: bool) -> Self {
        self.quantize = quantize;
        self
    }

    /// Compresses the data. That loses nothing, but may reorder vertices and triangles.
    pub fn compress(mut self, compression: impl Into<Option<Compression>>) -> Self {
        self.compress = compression.into();
        self
    }

    /// The furthest that quantizing may move a vertex, in world units, in any placement or
    /// animation. The default is 1/16384 of the scene's longest side.
    pub fn max_position_error(mut self, distance: impl Into<Option<f64>>) -> Self {
        self.max_position_error = distance.into();
        self
    }

    /// The most that quantizing may turn a normal or a tangent, in degrees. The default is 1.
    pub fn max_normal_error(mut self, degrees: impl Into<Option<f64>>) -> Self {
        self.max_normal_error = degrees.into();
        self
    }

    /// The most that quantizing may change u or v. The default is 1/8192.
    pub fn max_uv_error(mut self, error: impl Into<Option<f64>>) -> Self {
        self.max_uv_error = error.into();
        self
    }

    /// Fails if the options contradict each other, as converting would.
    pub fn validate(&self) -> Result<()> {
        if self.quantize && self.dequantize {
            return Err(Error::usage(
                "`quantize` and `dequantize` are opposites; choose one",
            ));
        }
        let bounds = [
            ("max_position_error", self.max_position_error),
            ("max_normal_error", self.max_normal_error),
            ("max_uv_error", self.max_uv_error),
        ];
        for (name, bound) in bounds {
            let Some(bound) = bound else { continue };
            if !(0.0..f64::INFINITY).contains(&bound) {
                return Err(Error::usage(format_args!(
                    "`{name}` is {bound}; expected a number that is 0 or more"
                )));
            }
            if !self.quantize {
                return Err(Error::usage(format_args!("`{name}` needs `quantize`")));
            }
        }
        Ok(())
    }

    pub(super) fn compresses(&self) -> bool {
        self.compress.is_some()
    }

    pub(super) fn normal_degrees(&self) -> f64 {
        self.max_normal_error.unwrap_or(NORMAL_DEGREES)
    }

    pub(super) fn uv_error(&self) -> f64 {
        self.max_uv_error.unwrap_or(UV_ERROR)
    }
}
