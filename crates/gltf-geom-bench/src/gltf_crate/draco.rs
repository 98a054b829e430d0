//! draco-oxide behind the `gltf` crate, with its safety assertions off.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bytemuck::{Pod, cast_slice};
use draco_oxide_core::attribute::{Attribute, ComponentDataType};
use gltf::{Document, Glb};
use serde_json::{Value, json};

use super::elements::{Packed, read_floats, read_indices};
use super::files::{Access, with_compressed_model};
use super::{Decoded, float_accessors};
use crate::protocol::measure;
use crate::streams;

const DRACO: &str = "KHR_draco_mesh_compression";

/// Every attribute and morph target as f32, and indices as u32.
pub fn decode(path: &Path, access: Access) -> Result<Value> {
    // The crate's feature for extensions would slow its other rows, so they are parsed untimed.
    let bytes = std::fs::read(path)?;
    let json: Value = match Glb::from_slice(&bytes) {
        Ok(glb) => serde_json::from_slice(&glb.json)?,
        Err(_) => serde_json::from_slice(&bytes)?,
    };
    drop(bytes);
    let run = || {
        with_compressed_model(path, access, DRACO, |document, buffers| {
            decode_all(document, buffers, &json)
        })
    };
    measure(run, |(floats, indices)| {
        // It numbers points in its own way, so the checksums cannot be compared.
        let all = streams::describe(floats.uses(), indices.uses());
        json!({ "indices": all["indices"], "output_bytes": all["output_bytes"] })
    })
}

fn decode_all(
    document: &Document,
    buffers: &[&[u8]],
    json: &Value,
) -> Result<(Decoded<f32>, Decoded<u32>)> {
    let count = document.accessors().len();
    let (mut floats, mut indices) = (Decoded::new(count), Decoded::new(count));
    // Only the last stream is kept, for the primitives after it that share it.
    let (mut decoder, mut last) = (draco_oxide_decoder::Decoder::new(), None);
    for (m, mesh) in document.meshes().enumerate() {
        for primitive in mesh.primitives() {
            let json = &json["meshes"][m]["primitives"][primitive.index()];
            let view = json["extensions"][DRACO]["bufferView"].as_u64();
            last.take_if(|(last, _)| Some(*last) != view);
            if let (Some(number), None) = (view, &last) {
                let view = document.views().nth(number as usize).context("no view")?;
                let bytes = &buffers[view.buffer().index()][view.offset()..][..view.length()];
                last = Some((number, decoder.decode_mesh(bytes)?));
            }
            let stream = last.as_ref().map(|(_, mesh)| mesh);

            let ids = json["extensions"][DRACO]["attributes"].as_object();
            let ids: HashMap<_, _> = (ids.into_iter().flatten())
                .filter_map(|(name, id)| json["attributes"][name].as_u64().zip(id.as_u64()))
                .collect();
            for accessor in float_accessors(&primitive) {
                floats.add(&accessor, || {
                    match stream.zip(ids.get(&(accessor.index() as u64))) {
                        Some((stream, &id)) => {
                            let mut all = stream.get_attributes().iter();
                            let found = all.find(|each| each.get_id().as_usize() as u64 == id);
                            per_point(found.context("no such id")?, accessor.normalized())
                        }
                        None => read_floats(&accessor, buffers, Packed),
                    }
                })?;
            }
            if let Some(accessor) = primitive.indices() {
                indices.add(&accessor, || match stream {
                    Some(stream) => {
                        let corners = stream.get_faces().as_flattened().iter();
                        Ok(corners.map(|&point| usize::from(point) as u32).collect())
                    }
                    None => read_indices(&accessor, buffers),
                })?;
            }
        }
    }
    Ok((floats, indices))
}

fn per_point(attribute: &Attribute, normalized: bool) -> Result<Vec<f32>> {
    let divisor = |largest| if normalized { largest } else { 1.0 };
    let (byte, short) = (divisor(255.0), divisor(65535.0));
    Ok(match attribute.get_component_type() {
        ComponentDataType::F32 => gather(attribute, |n: f32| n),
        ComponentDataType::U8 => gather(attribute, |n: u8| f32::from(n) / byte),
        ComponentDataType::U16 => gather(attribute, |n: u16| f32::from(n) / short),
        other => bail!("{other:?} is not converted here"),
    })
}

fn gather<T: Pod>(attribute: &Attribute, convert: impl Fn(T) -> f32) -> Vec<f32> {
    let values: &[T] = cast_slice(attribute.get_data_as_bytes());
    let Some(map) = attribute.point_map_as_slice() else {
        return values.iter().map(|&n| convert(n)).collect();
    };
    let width = attribute.get_num_components();
    let mut out = Vec::with_capacity(map.len() * width);
    for &value in map {
        let value = &values[usize::from(value) * width..][..width];
        out.extend(value.iter().map(|&n| convert(n)));
    }
    out
}
