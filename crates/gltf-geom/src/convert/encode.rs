//! The meshopt encoders, at the versions that EXT_meshopt_compression allows.

use bytemuck::cast_slice;
use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};
use meshoptimizer_rs::{Limits, Workspace};

use crate::error::{Error, ErrorKind, Result};

/// What a stream holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Attributes,
    /// The codec may change which corner of a triangle comes first.
    Triangles,
    Indices,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Attributes => "ATTRIBUTES",
            Self::Triangles => "TRIANGLES",
            Self::Indices => "INDICES",
        }
    }

    /// Compresses elements of `stride` bytes, which are aligned to 4.
    pub fn encode(self, bytes: &[u8], stride: usize) -> Result<Vec<u8>> {
        let (count, indexable) = (
            bytes.len() / stride,
            if stride == 2 {
                1 << 16
            } else {
                u32::MAX as usize
            },
        );
        let bound = match self {
            Self::Attributes => codec::encode_vertex_buffer_bound(count, stride),
            Self::Triangles => codec::encode_index_buffer_bound(count, indexable),
            Self::Indices => codec::encode_index_sequence_bound(count, indexable),
        };
        // The bound is many times the result, so its pages are left untouched until they are used.
        let bound = bound.map_err(failed)?;
        let mut encoded = bytemuck::try_zeroed_vec(bound).map_err(|()| ErrorKind::OutOfMemory {
            bytes: bound as u64,
        })?;
        let (out, work, version) = (&mut encoded[..], &mut workspace(), IndexEncoding::DEFAULT);
        let length = match (self, stride) {
            (Self::Attributes, _) => VertexEncoding::new(0, 0).and_then(|version| {
                codec::encode_vertex_buffer_into(out, bytes, count, stride, version, work)
            }),
            (Self::Triangles, 2) => codec::encode_index_buffer_into_generic::<u16>(
                out,
                cast_slice(bytes),
                version,
                work,
            ),
            (Self::Triangles, _) => {
                codec::encode_index_buffer_into(out, cast_slice(bytes), version, work)
            }
            (Self::Indices, 2) => codec::encode_index_sequence_into_generic::<u16>(
                out,
                cast_slice(bytes),
                version,
                work,
            ),
            (Self::Indices, _) => {
                codec::encode_index_sequence_into(out, cast_slice(bytes), version, work)
            }
        };
        encoded.truncate(length.map_err(failed)?);
        encoded.shrink_to_fit();
        Ok(encoded)
    }
}

/// Sets no limits, since all the work has been put to the budget.
pub(super) fn workspace() -> Workspace {
    Workspace::new(Limits {
        max_bytes: usize::MAX,
        max_work: u64::MAX,
    })
}

/// The input has been checked, so only memory can be lacking.
pub(super) fn failed(error: meshoptimizer_rs::Error) -> Error {
    let source = std::io::Error::other(format!("meshopt: {error}")).into();
    ErrorKind::Write { source }.into()
}
