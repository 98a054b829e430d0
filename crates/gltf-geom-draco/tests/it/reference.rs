//! What draco-core decodes a stream to. The fuzz target uses this file too.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};

/// A mesh in a form that both decoders' results can be put in.
#[derive(Debug, PartialEq, Eq)]
pub struct Plain {
    pub points: usize,
    pub indices: Vec<u32>,
    /// The id, the number of components, and the values.
    pub attributes: Vec<(u32, usize, Vec<u8>)>,
}

impl From<gltf_geom_draco::Mesh> for Plain {
    fn from(mesh: gltf_geom_draco::Mesh) -> Self {
        let attributes = mesh.attributes.into_iter().map(|(attribute, values)| {
            let bytes = values.unwrap().bytes().to_vec();
            (attribute.id, attribute.components, bytes)
        });
        Self {
            points: mesh.points,
            indices: mesh.indices,
            attributes: attributes.collect(),
        }
    }
}

/// `None` if draco-core refuses the stream.
pub fn decode(stream: &[u8]) -> Option<Plain> {
    let mut mesh = draco_core::Mesh::new();
    let mut buffer = DecoderBuffer::new(stream).with_limits(DecodeLimits::fuzzing());
    MeshDecoder::new().decode(&mut buffer, &mut mesh).ok()?;
    let attributes = (0..mesh.num_attributes()).map(|n| {
        let attribute = mesh.attribute(n);
        let (size, mut bytes) = (attribute.byte_stride() as usize, Vec::new());
        for point in 0..mesh.num_points() as u32 {
            let value = attribute.mapped_index(PointIndex(point)).0 as usize;
            bytes.extend(attribute.buffer().data().chunks_exact(size).nth(value)?);
        }
        Some((
            attribute.unique_id(),
            attribute.num_components().into(),
            bytes,
        ))
    });
    Some(Plain {
        points: mesh.num_points(),
        indices: mesh.faces().iter().flatten().map(|point| point.0).collect(),
        attributes: attributes.collect::<Option<_>>()?,
    })
}

/// Decodes a stream that may be damaged. If both decoders accept it, they must agree.
///
/// Returns whether both did.
pub fn compare(stream: &[u8]) -> bool {
    let Ok(mesh) = gltf_geom_draco::decode(stream, 1 << 22) else {
        return false;
    };
    assert!(mesh.indices.iter().all(|&n| (n as usize) < mesh.points));
    let Some(expected) = decode(stream) else {
        return false;
    };
    assert!(Plain::from(mesh) == expected, "they differ on {stream:?}");
    true
}
