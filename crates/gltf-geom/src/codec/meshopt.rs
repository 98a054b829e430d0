//! meshopt: one stream decodes to the bytes of one buffer view.

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Filter {
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

/// How to decode a stream. It exists only for combinations that the extension allows.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "meshopt"), allow(dead_code))]
pub(crate) struct Stream {
    mode: Mode,
    filter: Filter,
    count: u64,
    stride: usize,
}

impl Stream {
    pub fn new(mode: &str, filter: &str, count: u64, stride: u64) -> Result<Self> {
        let refuse = |property, found: &dyn std::fmt::Display, expected: &str| {
            Err(Error::invalid(found, expected).inside(property))
        };
        let mode = match mode {
            "ATTRIBUTES" => Mode::Attributes,
            "TRIANGLES" => Mode::Triangles,
            "INDICES" => Mode::Indices,
            _ => return refuse("mode", &mode, "ATTRIBUTES, TRIANGLES or INDICES"),
        };
        let filter = match filter {
            "NONE" => Filter::None,
            _ if mode != Mode::Attributes => return refuse("filter", &filter, "NONE for indices"),
            "OCTAHEDRAL" => Filter::Octahedral,
            "QUATERNION" => Filter::Quaternion,
            "EXPONENTIAL" => Filter::Exponential,
            "COLOR" => Filter::Color,
            _ => {
                return refuse(
                    "filter",
                    &filter,
                    "NONE, OCTAHEDRAL, QUATERNION, EXPONENTIAL or COLOR",
                );
            }
        };
        let (fits, expected) = match (mode, filter) {
            (Mode::Triangles | Mode::Indices, _) => (matches!(stride, 2 | 4), "2 or 4"),
            (_, Filter::Octahedral | Filter::Color) => (matches!(stride, 4 | 8), "4 or 8"),
            (_, Filter::Quaternion) => (stride == 8, "8"),
            _ => (
                stride.is_multiple_of(4) && (4..=256).contains(&stride),
                "a multiple of 4 up to 256",
            ),
        };
        if !fits {
            return refuse("byteStride", &stride, expected);
        }
        if mode == Mode::Triangles && !count.is_multiple_of(3) {
            return refuse("count", &count, "a multiple of 3");
        }
        Ok(Self {
            mode,
            filter,
            count,
            stride: stride as usize,
        })
    }

    /// The number of bytes that the stream decodes to.
    pub fn length(self) -> u64 {
        self.count.saturating_mul(self.stride as u64)
    }

    /// Decodes `compressed`. The caller has put [`Self::length`] to the budget.
    #[cfg(feature = "meshopt")]
    pub fn decode(self, compressed: &[u8]) -> Result<Vec<u8>> {
        use meshoptimizer_rs::{Limits, Workspace, codec};

        use crate::memory::{self, Threads};

        // At its densest, a stream spends two bits on 256 bytes. Less cannot be right.
        if self.length() / 1024 > compressed.len() as u64 {
            return Err(Error::corrupt(
                "meshopt",
                "the stream is too short for its count",
            ));
        }
        let mut out =
            Threads::ONE.filled(memory::size(self.length())?, memory::PIECE, |(), _, _| {
                Ok(())
            })?;
        let (count, stride) = (self.count as usize, self.stride);
        let work = &mut Workspace::new(Limits {
            max_bytes: usize::MAX,
            max_work: u64::MAX,
        });
        super::guarded("meshopt", || {
            let decoded = match self.mode {
                Mode::Attributes => {
                    codec::decode_vertex_buffer_into(&mut out, count, stride, compressed, work)
                }
                Mode::Triangles => {
                    codec::decode_index_buffer_into(&mut out, count, stride, compressed, work)
                }
                Mode::Indices => {
                    codec::decode_index_sequence_into(&mut out, count, stride, compressed, work)
                }
            };
            let filtered = decoded.and_then(|()| match self.filter {
                Filter::None => Ok(()),
                Filter::Octahedral => codec::decode_filter_oct(&mut out, count, stride, work),
                Filter::Quaternion => codec::decode_filter_quat(&mut out, count, stride, work),
                Filter::Exponential => codec::decode_filter_exp(&mut out, count, stride, work),
                Filter::Color => codec::decode_filter_color(&mut out, count, stride, work),
            });
            filtered.map_err(|error| Error::corrupt("meshopt", error))
        })?;
        Ok(out)
    }

    #[cfg(not(feature = "meshopt"))]
    pub fn decode(self, _: &[u8]) -> Result<Vec<u8>> {
        Err(feature_off("meshopt compression"))
    }
}

pub(crate) fn feature_off(extension: &'static str) -> Error {
    crate::ErrorKind::FeatureOff {
        extension,
        feature: "meshopt",
    }
    .into()
}
