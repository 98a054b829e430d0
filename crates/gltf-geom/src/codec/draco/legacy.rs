//! Point clouds, and meshes from before bitstream 2.2, through draco-core.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute};
use gltf_geom_draco::Memory;

use super::{List, Wanted};
use crate::codec::guarded;
use crate::element::ComponentType;
use crate::error::{Error, Result};
use crate::memory::{self, Output};

/// What draco-core's own tables take at most.
const BYTES_PER_FACE: u64 = 192;
const BYTES_PER_POINT: u64 = 32;
/// It holds a component of one byte as two of four bytes as well.
const BYTES_PER_VALUE_BYTE: u64 = 9;
/// The header's byte that is 0 for a point cloud and 1 for a mesh.
const GEOMETRY_TYPE: usize = 7;

/// A point cloud has no list of corners. If `memory` refuses, the error is of no importance.
pub(super) fn decode(stream: &[u8], wanted: &Wanted, memory: &dyn Memory) -> Result<Vec<List>> {
    let charge = |bytes| match memory.charge(bytes) {
        true => Ok(()),
        false => Err(Error::corrupt("Draco", gltf_geom_draco::Error::OverLimit)),
    };
    // draco-core takes ceilings, and does not tell what it has used. So they are paid for in
    // advance, and raised for as long as it refuses them, which it does before the costly part.
    let (mut paid, mut more) = (0, 4096 + 16 * stream.len() as u64);
    let mesh = loop {
        charge(more)?;
        paid = more.saturating_add(paid);
        match guarded("Draco", || decode_within(stream, paid))? {
            Some(mesh) => break mesh,
            None => more = paid / 4,
        }
    };

    let (mut lists, count) = (Vec::new(), mesh.num_points());
    for attribute in (0..mesh.num_attributes()).map(|n| mesh.attribute(n)) {
        let Some(component) = component_type(attribute.data_type()) else {
            continue;
        };
        let (id, components) = (
            Some(attribute.unique_id()),
            attribute.num_components().into(),
        );
        let size: usize = components * component.size();
        let words = wanted.has(id).then(|| {
            charge(count as u64 * size as u64)?;
            per_point(attribute, size, count)
        });
        let list = List {
            id,
            component,
            components,
            normalized: attribute.normalized(),
            count,
            words: words.transpose()?.map(Into::into),
        };
        memory::push(&mut lists, list)?;
    }
    if stream.get(GEOMETRY_TYPE) != Some(&0) {
        let corners = mesh.faces().as_flattened();
        let mut indices = memory::prepared(corners.len())?;
        indices.extend(corners.iter().map(|point| point.0));
        lists.push(List::of_faces(
            corners.len(),
            wanted.has(None).then_some(indices),
        ));
    }
    Ok(lists)
}

/// `None` if it would take more than `bytes`.
fn decode_within(stream: &[u8], bytes: u64) -> Result<Option<Mesh>> {
    let limits = DecodeLimits::default()
        .with_max_faces(bytes / BYTES_PER_FACE)
        .with_max_points(bytes / BYTES_PER_POINT)
        .with_max_decoded_bytes(bytes / BYTES_PER_VALUE_BYTE);
    let (mut mesh, mut stream) = (Mesh::new(), DecoderBuffer::new(stream).with_limits(limits));
    match MeshDecoder::new().decode(&mut stream, &mut mesh) {
        Ok(()) => Ok(Some(mesh)),
        Err(error) if error.kind() == draco_core::ErrorKind::LimitExceeded => Ok(None),
        Err(error) => Err(Error::corrupt("Draco", error)),
    }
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

/// Spells out the values, of `size` bytes each, which points may share.
fn per_point(attribute: &PointAttribute, size: usize, count: usize) -> Result<Vec<u32>> {
    let missing = || Error::corrupt("Draco", "a vertex has no value");
    if size == 0 || attribute.byte_stride() != size as i64 {
        return Err(missing());
    }
    let length = memory::size(count as u64 * size as u64)?;
    let mut words = Output::<u32>::new(length.div_ceil(4))?;
    let out = &mut words.region().into_bytes().take()[..length];
    let values = attribute.buffer().data();
    match attribute.explicit_mapping() {
        None => out.copy_from_slice(values.get(..length).ok_or_else(missing)?),
        Some(map) => {
            let map = map.get(..count).ok_or_else(missing)?;
            for (out, value) in out.chunks_exact_mut(size).zip(map) {
                let value = values.chunks_exact(size).nth(value.0 as usize);
                out.copy_from_slice(value.ok_or_else(missing)?);
            }
        }
    }
    Ok(words.into_vec())
}
