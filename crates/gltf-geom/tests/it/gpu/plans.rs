//! What a plan leaves alone, repacks, shares and refuses.

use std::borrow::Cow;

use gltf_geom::gpu::{Api, Origin, PlanOptions, Repack};
use gltf_geom::{Asset, ComponentType, ElementType, Format, Mode, Options};
use serde_json::json;

use super::{models, rules};
use crate::fixture::{Model, TRIANGLE, refused};

/// The format, stride and reason that a plan gives one attribute.
fn planned(
    options: impl Into<PlanOptions>,
    name: &str,
    format: Format,
    offset: usize,
    stride: usize,
) -> (String, usize, Option<Repack>) {
    let mut model = Model::new();
    let accessor = models::attribute(&mut model, format, offset, stride);
    model.mesh(json!({"attributes": {name: accessor}}));
    let asset = model.asset();
    let plan = asset.upload_plan(options).unwrap();
    let attribute = &plan.primitives()[0].attributes[0];
    (
        attribute.format.to_string(),
        attribute.stride,
        attribute.repack,
    )
}

#[test]
fn valid_files_are_untouched_wherever_the_api_has_the_format() {
    let asset = models::every_format().asset();
    for api in Api::ALL {
        for keep in [false, true] {
            let plan = asset
                .upload_plan(PlanOptions::new(api).keep_integers(keep))
                .unwrap();
            for (primitive, format) in plan.primitives().iter().zip(models::formats()) {
                let is_plain_integer = !format.normalized && format.component != ComponentType::F32;
                let is_lacking = !matches!(api, Api::Gl | Api::WebGl2)
                    && (is_plain_integer
                        && !keep
                        && (api != Api::Metal || format.component.size() == 4)
                        || format.normalized && format.component.size() == 4);
                let attribute = &primitive.attributes[0];
                assert_eq!(
                    attribute.repack,
                    is_lacking.then_some(Repack::Format),
                    "{api}: {format}"
                );
                assert_eq!(
                    attribute.format.encoding.is_integer(),
                    keep && is_plain_integer
                );
            }
        }
    }
}

#[test]
fn what_must_be_repacked_takes_the_smallest_exact_form_and_says_why() {
    use {ComponentType::*, ElementType::*};
    let normals = Format::new(Vec3, I8).with_normalized(true);
    for (api, name, format, offset, stride, expected) in [
        (
            Api::WebGpu,
            "POSITION",
            Format::new(Vec3, I8),
            0,
            4,
            ("float16x4", 8, Some(Repack::Format)),
        ),
        (
            Api::Metal,
            "POSITION",
            Format::new(Vec3, U8),
            0,
            4,
            ("uscaled8x3", 4, None),
        ),
        (
            Api::D3d,
            "POSITION",
            Format::new(Vec3, U16),
            0,
            8,
            ("float32x3", 12, Some(Repack::Format)),
        ),
        (
            Api::WebGpu,
            "_ID",
            Format::new(Scalar, U8),
            0,
            4,
            ("float32", 4, Some(Repack::Format)),
        ),
        (
            Api::Vulkan,
            "NORMAL",
            normals,
            0,
            3,
            ("snorm8x4", 4, Some(Repack::Stride)),
        ),
        (
            Api::Vulkan,
            "_UV",
            Format::new(Vec2, U8).with_normalized(true),
            0,
            2,
            ("unorm8x2", 4, Some(Repack::Stride)),
        ),
        (Api::Gl, "NORMAL", normals, 0, 3, ("snorm8x3", 3, None)),
        (
            Api::WebGl2,
            "NORMAL",
            normals,
            0,
            256,
            ("snorm8x3", 3, Some(Repack::Stride)),
        ),
        (
            Api::Metal,
            "NORMAL",
            normals,
            2,
            8,
            ("snorm8x3", 4, Some(Repack::Alignment)),
        ),
        (
            Api::WebGpu,
            "COLOR_0",
            Format::new(Vec4, U8),
            0,
            4,
            ("unorm8x4", 4, None),
        ),
        (
            Api::WebGpu,
            "JOINTS_0",
            Format::new(Vec4, U8),
            0,
            4,
            ("uint8x4", 4, None),
        ),
        (
            Api::Gl,
            "JOINTS_1",
            Format::new(Vec4, F32),
            0,
            16,
            ("uint16x4", 8, Some(Repack::Format)),
        ),
    ] {
        let (found, stride, repack) = planned(api, name, format, offset, stride);
        assert_eq!((&*found, stride, repack), expected, "{api}: {format}");
    }
    let allowed = PlanOptions::new(Api::Vulkan).allow("VK_FORMAT_R16G16B16A16_USCALED");
    assert_eq!(
        planned(allowed, "POSITION", Format::new(Vec3, U16), 0, 8),
        ("uscaled16x4".into(), 8, None)
    );
}

#[test]
fn interleaved_attributes_share_a_binding_and_are_borrowed_from_the_file() {
    let (model, options) = (
        models::interleaved(),
        PlanOptions::new(Api::WebGpu).keep_integers(true),
    );
    let asset = model.asset();
    let plan = asset.upload_plan(options).unwrap();
    assert_eq!(
        (
            plan.size(),
            plan.repacked_vertex_bytes(),
            plan.primitives()[0].bindings.len()
        ),
        (28 * 9, 0, 1)
    );
    let [segment] = plan.segments() else {
        panic!("{:?}", plan.segments())
    };
    assert_eq!(
        segment.origin(),
        Origin::Buffer {
            buffer: 0,
            offset: 2
        }
    );
    assert!(matches!(segment.bytes().unwrap(), Cow::Borrowed(bytes) if *bytes == model.bin[2..]));
}

#[test]
fn a_thousand_primitives_on_one_vertex_buffer_upload_it_once() {
    let mut model = Model::new();
    let (floats, shorts) = (
        model.vectors(&vec![[1.0_f32; 3]; 3000]),
        model.vectors(&vec![[1_u16; 2]; 3000]),
    );
    let fan = model.scalars(&[0_u8, 1, 2, 3]);
    for _ in 0..1000 {
        // Accessors that differ, over the same bytes.
        let positions = model.add("accessors", model.json["accessors"][floats].clone());
        model.mesh(json!({"attributes": {"POSITION": positions, "TEXCOORD_0": shorts}, "indices": fan, "mode": 6}));
    }
    let asset = Options::new()
        .max_bytes(100_000)
        .open_bytes(model.glb())
        .unwrap();
    let plan = asset.upload_plan(Api::WebGpu).unwrap();
    assert_eq!(
        (plan.repacked_index_bytes(), plan.repacked_vertex_bytes()),
        (6 * 2, 3000 * 8)
    );
    assert_eq!(plan.size(), 6 * 2 + 3000 * (12 + 8));
}

#[test]
fn a_plan_of_some_primitives_holds_only_their_bytes_and_ignores_broken_others() {
    let mut model = Model::triangle();
    model.mesh(json!({"attributes": {"POSITION": 99}}));
    let (asset, other) = (model.asset(), model.asset());
    refused(
        asset.upload_plan(Api::Gl),
        "/meshes/1/primitives/0/attributes/POSITION",
        "/accessors/99",
    );
    let plan = asset
        .upload_plan_of(Api::Gl, [asset.primitive(0, 0).unwrap()])
        .unwrap();
    assert_eq!(
        plan.to_vec().unwrap(),
        [&[0, 0, 1, 0, 2, 0, 0, 0], bytemuck::cast_slice(&TRIANGLE)].concat()
    );
    refused(
        plan.write_into(&mut [0; 40]),
        "",
        "40 bytes, and 44 are needed",
    );
    refused(
        asset.upload_plan_of(Api::Gl, other.primitives()),
        "",
        "another asset",
    );
}

#[test]
fn draws_are_rewritten_only_as_far_as_the_api_needs() {
    use {ComponentType::*, Mode::*};
    let draw = |options: PlanOptions, mode: Mode, list: &[u8]| {
        let mut model = Model::new();
        let (values, indices) = (model.scalars(&[0_f32; 256]), model.scalars(list));
        model.mesh(json!({"attributes": {"_V": values}, "indices": indices, "mode": mode.code()}));
        let draw = model.asset().upload_plan(options).unwrap().primitives()[0].draw;
        let indices = draw.indices.unwrap();
        (
            draw.mode,
            draw.count,
            indices.component,
            indices.restart,
            indices.repack,
        )
    };
    let (gl, metal, strips) = (
        PlanOptions::new(Api::WebGl2),
        PlanOptions::new(Api::Metal),
        [0, 1, 2, 255, 3, 4, 5],
    );
    assert_eq!(
        draw(gl.clone(), TriangleFan, &strips),
        (TriangleFan, 7, U8, true, None)
    );
    assert_eq!(
        draw(gl.clone(), Triangles, &[0, 1, 2, 3]),
        (Triangles, 3, U8, false, None)
    );
    assert_eq!(
        draw(gl.clone(), TriangleStrip, &[0, 1]),
        (TriangleStrip, 0, U8, false, None)
    );
    assert_eq!(
        draw(gl.clone(), Triangles, &[0, 1, 255]),
        (Triangles, 3, U16, false, Some(Repack::Restart))
    );
    assert_eq!(
        draw(gl.primitive_restart(false), TriangleStrip, &strips),
        (Triangles, 6, U8, false, Some(Repack::Restart))
    );
    assert_eq!(
        draw(metal.clone(), TriangleStrip, &strips),
        (TriangleStrip, 7, U16, true, Some(Repack::Format))
    );
    assert_eq!(
        draw(metal.clone(), LineLoop, &[0, 1, 2]),
        (LineStrip, 4, U16, false, Some(Repack::Topology))
    );
    assert_eq!(
        draw(metal, TriangleFan, &[0, 1, 2, 3]),
        (Triangles, 6, U16, false, Some(Repack::Topology))
    );
}

#[test]
fn an_index_out_of_range_never_reaches_a_gpu() {
    // The first primitive is sound, and shares its indices with one that has fewer vertices.
    let mut model = Model::triangle();
    let two = model.vectors(&TRIANGLE[..2]);
    for mode in 0..7 {
        let mut model = model.clone();
        model.mesh(json!({"attributes": {"POSITION": two}, "indices": 1, "mode": mode}));
        for api in Api::ALL {
            refused(
                model.asset().upload_plan(api),
                "/meshes/1/primitives/0/indices",
                "entry 2 is 2, but there are only 2 vertices",
            );
        }
    }
}

#[test]
fn primitives_with_nothing_to_draw_draw_nothing() {
    for mode in 0..7 {
        let model = Model::triangle().with("/meshes/0/primitives/0/mode", json!(mode));
        let empty = model
            .clone()
            .with("/accessors/0/count", json!(0))
            .with("/accessors/1/count", json!(0));
        rules::verify_everywhere(&empty);
        let asset = model
            .with("/meshes/0/primitives/0/attributes", json!({}))
            .asset();
        let plan = asset.upload_plan(Api::WebGpu).unwrap();
        assert_eq!(
            (plan.primitives()[0].draw.count, plan.to_vec().unwrap()),
            (0, vec![])
        );
    }
}

#[test]
fn plans_go_through_the_budget() {
    let zeros = |element, count: u64| {
        let mut model = Model::new();
        let accessor = model.add(
            "accessors",
            json!({"componentType": 5126, "type": element, "count": count}),
        );
        model.mesh(json!({"attributes": {"_V": accessor}}));
        model
    };
    refused(
        zeros("MAT4", 1 << 30).asset().upload_plan(Api::Gl),
        "/accessors/0",
        "budget",
    );
    refused(
        zeros("SCALAR", 1 << 40).asset().upload_plan(Api::Gl),
        "/meshes/0/primitives/0",
        "limit",
    );
    let fan = zeros("SCALAR", 1 << 30).with("/meshes/0/primitives/0/mode", json!(6));
    refused(
        fan.asset().upload_plan(Api::Metal),
        "/meshes/0/primitives/0",
        "budget",
    );
    let asset = Options::new()
        .max_bytes(40)
        .open_bytes(Model::triangle().glb())
        .unwrap();
    refused(asset.upload_plan(Api::Gl), "", "budget");
}

#[test]
fn the_sample_obeys_every_api() {
    let asset = Asset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/torus.glb")).unwrap();
    Api::ALL
        .into_iter()
        .for_each(|api| rules::verify(&asset, api.into(), &[]));
}

#[test]
fn vulkan_takes_indices_past_24_bits_only_with_the_feature() {
    let plan = |largest: u32, options: PlanOptions| {
        let mut model = Model::new();
        let zeros = json!({"componentType": 5126, "type": "SCALAR", "count": 1 << 25});
        let (values, indices) = (
            model.add("accessors", zeros),
            model.scalars(&[0, u32::MAX, 1, largest]),
        );
        model.mesh(json!({"attributes": {"_V": values}, "indices": indices, "mode": 3}));
        model.asset().upload_plan(options).map(drop)
    };
    let vulkan = PlanOptions::new(Api::Vulkan);
    plan((1 << 24) - 1, vulkan.clone()).unwrap();
    refused(
        plan(1 << 24, vulkan.clone()),
        "/meshes/0/primitives/0/indices",
        "fullDrawIndexUint32",
    );
    plan(1 << 24, vulkan.allow("fullDrawIndexUint32")).unwrap();
    plan(1 << 24, Api::Metal.into()).unwrap();
}

#[test]
#[cfg(feature = "draco")]
fn draco_indices_have_the_type_of_their_accessor() {
    use ComponentType::*;
    let model = crate::streams::Draco::named("edgebreaker").model();
    let accessor = &model.json["meshes"][0]["primitives"][0]["indices"];
    for (declared, api, expected) in [
        (U8, Api::WebGl2, (U8, None)),
        (U16, Api::WebGl2, (U16, None)),
        (U32, Api::WebGl2, (U32, None)),
        (U8, Api::Metal, (U16, Some(Repack::Format))),
    ] {
        let pointer = format!("/accessors/{accessor}/componentType");
        let asset = model.clone().with(&pointer, declared.code().into()).asset();
        let plan = asset.upload_plan(api).unwrap();
        let indices = plan.primitives()[0].draw.indices.unwrap();
        assert_eq!((indices.component, indices.repack), expected);
        assert_eq!(plan.repacked_index_bytes() > 0, indices.repack.is_some());
        rules::verify(&asset, api.into(), &[]);
    }
}

#[test]
fn unusable_attributes_can_be_left_out_and_are_then_listed() {
    let mut model = Model::triangle();
    let (short, flat) = (
        model.vectors(&TRIANGLE[..2]),
        model.vectors(&[[0_f32; 2]; 3]),
    );
    model.primitive()["attributes"] =
        json!({"COLOR_0": short, "NORMAL": flat, "POSITION": 0, "TEXCOORD_0": flat});
    let (asset, options) = (model.asset(), PlanOptions::new(Api::Gl).skip_unusable(true));
    let at = |name| format!("/meshes/0/primitives/0/attributes/{name}");
    refused(asset.upload_plan(Api::Gl), &at("COLOR_0"), "2");

    let plan = asset.upload_plan(options.clone()).unwrap();
    let names = plan.primitives()[0]
        .attributes
        .iter()
        .map(|attribute| attribute.name);
    assert!(names.eq(["POSITION", "TEXCOORD_0"]));
    assert!(
        plan.left_out()
            .iter()
            .map(|error| error.pointer())
            .eq(["COLOR_0", "NORMAL"].map(at))
    );

    let broken = model.with(&at("POSITION"), 99.into());
    refused(
        broken.asset().upload_plan(options),
        &at("POSITION"),
        "/accessors/99",
    );
}

#[test]
fn a_large_buffer_is_streamed_without_being_held() {
    let (mut model, count) = (Model::new(), 3_000_001);
    let bytes = model.vectors(&Vec::from_iter((0..count).map(|n| [n as u8, 1, 2])));
    model.mesh(json!({"attributes": {"POSITION": bytes}, "mode": 0}));
    let asset = Options::new().threads(1).open_bytes(model.glb()).unwrap();
    let plan = asset.upload_plan(Api::WebGpu).unwrap();
    let mut streamed = Vec::with_capacity(8 * count);
    let ((), peak) = crate::allocator::peak(|| plan.write_to(&mut streamed).unwrap());
    assert!(streamed.len() == 8 * count && peak < 10 << 20, "{peak}");
    assert!(streamed == plan.to_vec().unwrap());
}

#[test]
fn a_plan_in_a_dictated_layout_shares_vertices_and_holds_what_is_generated() {
    use gltf_geom::gpu::{Field, VertexLayout};
    let mut model = Model::triangle();
    let (normals, reversed) = (
        model.vectors(&[[0_f32, 1.0, 0.0]; 3]),
        model.scalars(&[2_u16, 1, 0]),
    );
    for indices in [1, reversed] {
        model.mesh(json!({"attributes": {"POSITION": 0, "NORMAL": normals}, "indices": indices}));
    }
    let field = |name, format: &str, offset| Field::new(name, format.parse().unwrap(), offset);
    let fields = [
        field("POSITION", "uint8x4", 0),
        field("NORMAL", "snorm8x4", 4),
    ];
    let (asset, layout) = (
        model.asset(),
        VertexLayout::new().buffer(8, fields.clone()).unwrap(),
    );
    let plan = asset.upload_plan_in(Api::WebGpu, &layout).unwrap();
    let buffer = plan.to_vec().unwrap();
    assert_eq!(buffer.len() - plan.index_size(), 2 * 3 * 8);
    for (planned, (corners, normal)) in plan.primitives().iter().zip([
        ([0, 1, 2], [0, 0, 127, 127]),
        ([0, 1, 2], [0, 127, 0, 127]),
        ([2, 1, 0], [0, 127, 0, 127]),
    ]) {
        let indices: [u16; 3] =
            bytemuck::pod_read_unaligned(&buffer[planned.draw.indices.unwrap().offset..][..6]);
        for (index, corner) in indices.into_iter().zip(corners) {
            let fetch = |name| {
                &buffer[planned.attribute(name).unwrap().offset + 8 * usize::from(index)..][..4]
            };
            assert_eq!(
                fetch("POSITION")[..3],
                TRIANGLE[corner].map(|value| value as u8)
            );
            assert_eq!(fetch("NORMAL"), normal);
        }
    }
    let unaligned = VertexLayout::new().buffer(10, fields).unwrap();
    refused(
        asset.upload_plan_in(Api::WebGpu, &unaligned),
        "",
        "stride of 10",
    );
}
