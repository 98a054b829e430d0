//! The meshopt encoders, at the versions that EXT_meshopt_compression allows.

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
        let (work, version) = (&mut workspace(), IndexEncoding::DEFAULT);
        let encoded = match (self, stride) {
            (Self::Attributes, _) => VertexEncoding::new(0, 0).and_then(|version| {
                codec::encode_vertex_buffer(bytes, bytes.len() / stride, stride, version, work)
            }),
            (Self::Triangles, 2) => codec::encode_index_buffer_generic::<u16>(
                bytemuck::cast_slice(bytes),
                version,
                work,
            ),
            (Self::Triangles, _) => {
                codec::encode_index_buffer(bytemuck::cast_slice(bytes), version, work)
            }
            (Self::Indices, 2) => codec::encode_index_sequence_generic::<u16>(
                bytemuck::cast_slice(bytes),
                version,
                work,
            ),
            (Self::Indices, _) => {
                codec::encode_index_sequence(bytemuck::cast_slice(bytes), version, work)
            }
        };
        let mut encoded = encoded.map_err(failed)?;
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
