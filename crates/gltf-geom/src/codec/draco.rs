//! Draco: one stream decodes to the faces and attributes of one primitive.

use crate::element::ComponentType;
use crate::error::Result;

/// One decoded list, packed, with an element for each vertex or each corner.
#[derive(Debug)]
pub(crate) struct List {
    /// The attribute's unique id; `None` for the corners of the faces.
    pub id: Option<u32>,
    pub component: ComponentType,
    pub components: usize,
    pub normalized: bool,
    pub count: usize,
    pub bytes: Vec<u8>,
}

#[cfg(not(feature = "draco"))]
pub(crate) fn decode(_: &[u8], _: u64) -> Result<Vec<List>> {
    let extension = "KHR_draco_mesh_compression";
    Err(crate::ErrorKind::FeatureOff {
        extension,
        feature: "draco",
    }
    .into())
}

/// Decodes a mesh or a point cloud to at most `limit` bytes. A point cloud has no corners.
#[cfg(feature = "draco")]
pub(crate) fn decode(compressed: &[u8], limit: u64) -> Result<Vec<List>> {
    super::guarded("Draco", || decoder::decode(compressed, limit))
}

#[cfg(feature = "draco")]
mod decoder {
    use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute};

    use super::{ComponentType, List, Result};
    use crate::error::{Error, ErrorKind};
    use crate::memory::{self, PIECE, Threads};

    /// What the decoder's own tables take, which count against the limit too.
    const BYTES_PER_FACE: u64 = 96;
    const BYTES_PER_POINT: u64 = 16;
    /// The header's byte that is 0 for a point cloud and 1 for a mesh.
    const GEOMETRY_TYPE: usize = 7;

    pub fn decode(compressed: &[u8], limit: u64) -> Result<Vec<List>> {
        let over_budget = |needed| Error::from(ErrorKind::Budget { needed, limit });
        let limits = DecodeLimits::default()
            .with_max_faces(limit / BYTES_PER_FACE)
            .with_max_points(limit / BYTES_PER_POINT)
            .with_max_decoded_bytes(limit);
        let (mut mesh, mut stream) = (
            Mesh::new(),
            DecoderBuffer::new(compressed).with_limits(limits),
        );
        MeshDecoder::new()
            .decode(&mut stream, &mut mesh)
            .map_err(|error| match error.kind() {
                draco_core::ErrorKind::LimitExceeded => over_budget(limit.saturating_add(1)),
                _ => Error::corrupt("Draco", error),
            })?;

        // Vertices may share values, so spelling them out can take more than decoding did.
        let attributes = (0..mesh.num_attributes()).map(|n| mesh.attribute(n));
        let vertex: u64 = attributes
            .clone()
            .map(|attribute| attribute.byte_stride() as u64)
            .sum();
        let needed = vertex.saturating_mul(mesh.num_points() as u64);
        if needed > limit {
            return Err(over_budget(needed));
        }

        let lists = attributes.filter_map(|attribute| {
            Some(per_vertex(
                attribute,
                component_type(attribute.data_type())?,
                mesh.num_points(),
            ))
        });
        let is_mesh = compressed.get(GEOMETRY_TYPE) != Some(&0);
        lists.chain(is_mesh.then(|| corners(&mesh))).collect()
    }

    fn component_type(data_type: DataType) -> Option<ComponentType> {
        Some(match data_type {
            DataType::Int8 => ComponentType::I8,
            DataType::Uint8 => ComponentType::U8,
            DataType::Int16 => ComponentType::I16,
            DataType::Uint16 => ComponentType::U16,
            DataType::Int32 => ComponentType::I32,
            DataType::Uint32 => ComponentType::U32,
            DataType::Float32 => ComponentType::F32,
            _ => return None,
        })
    }

    fn corners(mesh: &Mesh) -> Result<List> {
        let faces = mesh.faces();
        let bytes = Threads::ONE.filled(
            faces.len() * 12,
            PIECE / 12 * 12,
            |(), start, out: &mut [u8]| {
                let corners = faces[start / 12..].as_flattened();
                for (out, corner) in out.as_chunks_mut().0.iter_mut().zip(corners) {
                    *out = corner.0.to_le_bytes();
                }
                Ok(())
            },
        )?;
        let (component, count) = (ComponentType::U32, faces.len() * 3);
        Ok(List {
            id: None,
            component,
            components: 1,
            normalized: false,
            count,
            bytes,
        })
    }

    fn per_vertex(
        attribute: &PointAttribute,
        component: ComponentType,
        count: usize,
    ) -> Result<List> {
        let components = usize::from(attribute.num_components());
        let size = components * component.size();
        let (values, map) = (attribute.buffer().data(), attribute.explicit_mapping());
        let missing = || Error::corrupt("Draco", "a vertex has no value");
        if size == 0 || attribute.byte_stride() != size as i64 {
            return Err(missing());
        }

        let length = memory::size(count as u64 * size as u64)?;
        let bytes =
            Threads::ONE.filled(length, PIECE / size * size, |(), start, out: &mut [u8]| {
                let Some(map) = map else {
                    out.copy_from_slice(values.get(start..start + out.len()).ok_or_else(missing)?);
                    return Ok(());
                };
                let map = map
                    .get(start / size..(start + out.len()) / size)
                    .ok_or_else(missing)?;
                let map = map.iter().map(|value| value.0 as usize);
                // With the size a constant, each copy is a single move.
                let gathered = match size {
                    8 => gather(values, map, out, 8),
                    12 => gather(values, map, out, 12),
                    16 => gather(values, map, out, 16),
                    _ => gather(values, map, out, size),
                };
                gathered.ok_or_else(missing)
            })?;
        let (id, normalized) = (Some(attribute.unique_id()), attribute.normalized());
        Ok(List {
            id,
            component,
            components,
            normalized,
            count,
            bytes,
        })
    }

    #[inline(always)]
    fn gather(
        values: &[u8],
        map: impl Iterator<Item = usize>,
        out: &mut [u8],
        size: usize,
    ) -> Option<()> {
        for (out, value) in out.chunks_exact_mut(size).zip(map) {
            out.copy_from_slice(values.get(value.checked_mul(size)?..)?.get(..size)?);
        }
        Some(())
    }
}
