//! A GPU on paper. It holds a plan to each API's rules, and fetches what the plan describes.

use gltf_geom::gpu::{Api, Attribute, Draw, PlanOptions, PlannedPrimitive, VertexFormat};
use gltf_geom::{Asset, Mode};
use proptest::prelude::*;
use serde_json::json;

use super::models;
use crate::fixture::Model;
use crate::layouts::seeded;

/// Decodes one component by its format's name, as the APIs define those.
pub fn component(format: VertexFormat, bytes: &[u8]) -> f64 {
    let (name, size) = (format.to_string(), format.encoding.size());
    let unsigned = bytes[..size]
        .iter()
        .rev()
        .fold(0_i64, |word, &byte| word << 8 | i64::from(byte));
    let sign = 1_i64 << (8 * size - 1);
    let signed = (unsigned ^ sign) - sign;
    match (
        name.split(|c: char| c.is_ascii_digit()).next().unwrap(),
        size,
    ) {
        ("uint", _) => unsigned as f64,
        ("sint", _) => signed as f64,
        ("uscaled", _) => (unsigned as f32).into(),
        ("sscaled", _) => (signed as f32).into(),
        ("unorm", _) => ((unsigned as f64 / (2 * sign - 1) as f64) as f32).into(),
        ("snorm", _) => ((signed as f64 / (sign - 1) as f64).max(-1.0) as f32).into(),
        ("float", 4) => f32::from_bits(unsigned as u32).into(),
        _ => {
            let (exponent, fraction) = (
                (unsigned >> 10 & 31) as i32,
                (unsigned & 1023) as f64 / 1024.0,
            );
            let size = if exponent == 0 {
                fraction * 2_f64.powi(-14)
            } else {
                (1.0 + fraction) * 2_f64.powi(exponent - 15)
            };
            size.copysign(signed as f64)
        }
    }
}

fn fetch(
    api: Api,
    buffer: &[u8],
    primitive: &PlannedPrimitive<'_>,
    attribute: &Attribute<'_>,
) -> Vec<f64> {
    let (format, binding) = (attribute.format, primitive.bindings[attribute.binding]);
    let (unit, size) = (format.encoding.size(), format.size());
    let (binding_multiple, offset_multiple, stride_multiple, longest) = match api {
        Api::WebGl2 => (unit, unit, unit, 255),
        Api::D3d => (size.min(4), size.min(4), size.min(4), 2048),
        Api::Vulkan => (unit, unit, 4, 2048),
        Api::Metal => (4, 4, 4, 2048),
        Api::WebGpu => (4, size.min(4), 4, 2048),
        _ => (unit, unit, unit, 2048),
    };
    assert_eq!(
        (binding.offset + attribute.relative_offset, binding.stride),
        (attribute.offset, attribute.stride)
    );
    assert!(
        binding.offset % binding_multiple == 0 && binding.stride % stride_multiple == 0,
        "{api}: {attribute:?}"
    );
    assert!(binding.stride <= longest, "{api}: {attribute:?}");
    assert!(
        attribute
            .column_offsets()
            .all(|offset| offset % offset_multiple == 0 && offset + size <= binding.stride),
        "{api}: {attribute:?}"
    );

    let vertices =
        buffer[binding.offset..][..primitive.vertices * binding.stride].chunks(binding.stride);
    let columns = vertices.flat_map(|vertex| {
        attribute
            .column_offsets()
            .map(|offset| &vertex[offset..][..size])
    });
    let components =
        columns.flat_map(|column| column.chunks(unit).take(attribute.stored.element.rows()));
    components.map(|bytes| component(format, bytes)).collect()
}

/// The corners that a GPU with primitive restart always on would assemble.
fn assemble(api: Api, index_buffer: &[u8], draw: Draw) -> Vec<u32> {
    let (mut sequence, mut restart): (Vec<u32>, _) = ((0..draw.count).collect(), None);
    if let Some(indices) = draw.indices {
        let size = indices.component.size();
        assert_eq!(indices.offset % if api == Api::Metal { 4 } else { size }, 0);
        let bytes = index_buffer[indices.offset..][..draw.count as usize * size].chunks(size);
        sequence = bytes
            .map(|bytes| {
                bytes
                    .iter()
                    .rev()
                    .fold(0, |word, &byte| word << 8 | u32::from(byte))
            })
            .collect();
        restart = Some(u32::MAX >> (32 - 8 * size));
        assert!(indices.restart || !sequence.contains(&restart.unwrap()));
    }
    let items = |v: &[u32]| -> Vec<u32> {
        let triangles = 0..v.len().saturating_sub(2);
        match draw.mode {
            Mode::Points | Mode::Lines | Mode::Triangles => v.to_vec(),
            Mode::LineLoop if v.len() > 1 => (0..v.len())
                .flat_map(|i| [v[i], v[(i + 1) % v.len()]])
                .collect(),
            Mode::LineLoop | Mode::LineStrip => v.windows(2).flatten().copied().collect(),
            Mode::TriangleStrip => triangles
                .flat_map(|i| {
                    if i % 2 == 0 {
                        [v[i], v[i + 1], v[i + 2]]
                    } else {
                        [v[i], v[i + 2], v[i + 1]]
                    }
                })
                .collect(),
            Mode::TriangleFan => triangles.flat_map(|i| [v[i + 1], v[i + 2], v[0]]).collect(),
        }
    };
    sequence
        .split(|&index| Some(index) == restart)
        .flat_map(items)
        .collect()
}

/// Asserts that the plan gives a shader the CPU's values, and needs no optional feature but these.
pub fn verify(asset: &Asset<'_>, options: PlanOptions, allowed: &[&str]) {
    let plan = asset
        .upload_plan(
            allowed
                .iter()
                .fold(options, |options, &name| options.allow(name)),
        )
        .unwrap();
    let (api, mut buffer) = (plan.api(), vec![0xcd; plan.size()]);
    plan.write_into(&mut buffer).unwrap();
    let mut streamed = Vec::new();
    plan.write_to(&mut streamed).unwrap();
    assert!(streamed == buffer);
    assert!(buffer == plan.to_vec().unwrap() && buffer.len() % 4 == 0);
    assert!(
        plan.segments()
            .iter()
            .all(|segment| *segment.bytes().unwrap() == buffer[segment.range()])
    );

    assert_eq!(plan.primitives().len(), asset.primitives().count());
    for (planned, primitive) in plan.primitives().iter().zip(asset.primitives()) {
        let mut constants = vec![api.topology(planned.draw.mode)];
        constants.extend(
            planned
                .draw
                .indices
                .map(|indices| api.index_type(indices.component)),
        );
        let corners = assemble(api, &buffer[..plan.index_size()], planned.draw);
        assert_eq!(corners, models::corners(primitive).1, "{api}: {planned:?}");

        assert!(
            planned
                .attributes
                .iter()
                .map(|attribute| attribute.name)
                .eq(primitive.attribute_names())
        );
        assert_eq!(planned.targets.len(), primitive.targets().len());
        let targets = planned
            .targets
            .iter()
            .enumerate()
            .map(|(n, attributes)| (Some(n), attributes));
        for (target, attributes) in targets.chain([(None, &planned.attributes)]) {
            for attribute in attributes {
                constants.push(api.vertex_format(attribute.format));
                assert!(attribute.offset >= plan.index_size());
                assert_eq!(
                    fetch(api, &buffer, planned, attribute),
                    models::values(primitive, target, attribute),
                    "{api}: {attribute:?}"
                );
            }
        }
        for constant in constants.into_iter().map(Option::unwrap) {
            assert!(
                !constant.optional || allowed.contains(&&*constant.name),
                "{constant:?}"
            );
        }
    }
}

pub fn verify_everywhere(model: &Model) {
    let asset = model.asset();
    for api in Api::ALL {
        verify(&asset, PlanOptions::new(api), &[]);
        verify(
            &asset,
            PlanOptions::new(api)
                .keep_integers(true)
                .primitive_restart(false),
            &[],
        );
    }
}

#[test]
fn every_format_reaches_the_shader_exactly() {
    verify_everywhere(&models::every_format());
    verify_everywhere(&models::every_value());
}

#[test]
fn awkward_layouts_are_made_to_obey_each_api() {
    verify_everywhere(&models::every_awkward_layout());
    verify_everywhere(&models::interleaved());
}

#[test]
fn every_topology_draws_the_same_items() {
    verify_everywhere(&models::every_topology());
}

#[test]
fn compressed_sparse_and_embedded_models_upload_like_any_other() {
    crate::specimens::specimens()
        .iter()
        .for_each(verify_everywhere);
}

#[test]
fn optional_features_give_the_same_values() {
    let formats = VertexFormat::all().filter_map(|format| Api::Vulkan.vertex_format(format));
    let names: Vec<_> = formats.map(|constant| constant.name).collect();
    let mut allowed: Vec<_> = names.iter().map(String::as_str).collect();
    allowed.extend(["VK_INDEX_TYPE_UINT8", "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN"]);
    for model in [models::every_awkward_layout(), models::every_topology()] {
        verify(&model.asset(), PlanOptions::new(Api::Vulkan), &allowed);
    }
}

#[test]
fn large_streams_from_a_file_are_written_in_pieces_by_several_threads() {
    let (mut model, folder) = (Model::new(), tempfile::tempdir().unwrap());
    let shorts: Vec<_> = (0..150_000_u32)
        .map(|n| [n as u16, (n >> 4) as u16, 7])
        .collect();
    let floats: Vec<_> = (0..150_000).map(|n| n as f32).collect();
    let attributes = json!({"POSITION": model.vectors(&shorts), "_N": model.scalars(&floats)});
    let indices = model.scalars(&(0..150_000_u32).rev().collect::<Vec<_>>());
    model.mesh(json!({"attributes": attributes, "indices": indices}));
    let asset = gltf_geom::Options::new()
        .threads(3)
        .open(model.write(folder.path(), "large.gltf"))
        .unwrap();
    verify(&asset, PlanOptions::new(Api::WebGpu), &[]);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn accessors_that_overlap_in_any_way_are_fetched_exactly(
        count in 1..6_usize,
        accessors in prop::collection::vec((prop::sample::select(Vec::from_iter(models::formats())), 0..90_usize, 0..12_usize, 0..9_usize), 1..8),
    ) {
        let (mut model, mut attributes) = (Model::new(), json!({}));
        // With one bit clear in every byte, no float is NaN.
        model.view(&Vec::from_iter((0..600).map(|n| (n * 37) as u8 & 0xbf)), json!({}));
        for (n, (format, start, offset, gap)) in accessors.into_iter().enumerate() {
            let view = json!({"buffer": 0, "byteOffset": start, "byteLength": 500, "byteStride": format.size() + gap});
            let place = json!({"bufferView": model.add("bufferViews", view), "byteOffset": offset});
            let mut accessor = models::described(format, place);
            accessor["count"] = count.into();
            attributes[format!("_{n}")] = model.add("accessors", accessor).into();
        }
        model.mesh(json!({"attributes": attributes}));
        verify_everywhere(&model);
    }
}
