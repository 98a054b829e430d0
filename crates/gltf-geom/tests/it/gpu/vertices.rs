//! Vertices in a layout that the caller dictates.

use gltf_geom::gpu::{Field, VertexFormat, VertexLayout, Vertices};
use gltf_geom::{Mode, Options, Result};
use serde_json::json;

use super::{models, rules};
use crate::fixture::{Model, TRIANGLE, refused};

fn field(name: &str, format: &str, offset: usize) -> Field {
    Field::new(name, format.parse().unwrap(), offset)
}

fn written(
    model: &Model,
    stride: usize,
    fields: impl IntoIterator<Item = Field>,
) -> Result<Vec<u8>> {
    let (asset, layout) = (model.asset(), VertexLayout::new().buffer(stride, fields)?);
    let vertices = layout.vertices(asset.primitive(0, 0)?)?;
    let mut mapped = vec![0xcd; stride * vertices.count()];
    vertices.write_into(0, &mut mapped)?;
    assert_eq!(mapped, vertices.to_vec(0)?);
    Ok(mapped)
}

fn scalars_as(values: &[f32], format: &str) -> Result<Vec<u8>> {
    let mut model = Model::new();
    let accessor = model.scalars(values);
    model.mesh(json!({"attributes": {"_V": accessor}}));
    written(
        &model,
        format.parse::<VertexFormat>()?.size(),
        [field("_V", format, 0)],
    )
}

/// What each corner gets of one attribute, and the number of vertices.
fn at_corners<const N: usize>(model: &Model, name: &str) -> (Vec<[f32; N]>, usize) {
    let layout = VertexLayout::new()
        .buffer(4 * N, [field(name, &format!("float32x{N}"), 0)])
        .unwrap();
    let asset = model.asset();
    let vertices = layout.vertices(asset.primitive(0, 0).unwrap()).unwrap();
    let values: Vec<[f32; N]> = bytemuck::pod_collect_to_vec(&vertices.to_vec(0).unwrap());
    (
        vertices
            .indices()
            .unwrap()
            .iter()
            .map(|&index| values[index as usize])
            .collect(),
        vertices.count(),
    )
}

#[test]
fn every_stored_vector_can_be_written_as_floats_or_as_itself() {
    let asset = models::every_awkward_layout().asset();
    for (primitive, stored) in asset
        .primitives()
        .zip(models::formats())
        .filter(|(_, format)| format.element.columns() == 1)
    {
        for name in primitive.attribute_names() {
            let (own, rows) = (VertexFormat::floats(stored), stored.components());
            let layout = VertexLayout::new()
                .buffer(40, [field(name, "float32x4", 1), Field::new(name, own, 20)])
                .unwrap();
            let bytes = layout.vertices(primitive).unwrap().to_vec(0).unwrap();
            let expected = primitive
                .attribute(name)
                .unwrap()
                .unwrap()
                .floats()
                .read::<f32>()
                .unwrap();
            assert_eq!(bytes.len(), 40 * 9);
            for (vertex, expected) in bytes.chunks(40).zip(expected.chunks(rows)) {
                let floats: [f32; 4] = bytemuck::pod_read_unaligned(&vertex[1..17]);
                assert_eq!(
                    floats[..],
                    [expected, &[0.0, 0.0, 0.0, 1.0][rows..]].concat()
                );
                let own_values = vertex[20..][..own.size()].chunks(own.encoding.size());
                assert!(
                    own_values
                        .map(|bytes| rules::component(own, bytes) as f32)
                        .eq(expected.iter().copied())
                );
                assert_eq!(
                    [&vertex[..1], &vertex[17..20], &vertex[36..]].concat(),
                    [0; 8]
                );
            }
        }
    }
}

#[test]
fn floats_are_rounded_to_normalized_integers() {
    assert_eq!(
        scalars_as(&[0.0, 0.2, 0.5, 1.0, 1.001], "unorm8").unwrap(),
        [0, 51, 128, 255, 255]
    );
    let shorts = scalars_as(&[-1.000_000_1, -0.25, 1.0], "snorm16").unwrap();
    assert_eq!(
        shorts,
        bytemuck::cast_slice::<i16, u8>(&[-32767, -8192, 32767])
    );
    assert_eq!(scalars_as(&[-128.0, 3.0], "sint8").unwrap(), [128, 3]);
}

#[test]
fn values_that_do_not_fit_are_errors_that_name_the_element() {
    for (value, format, words) in [
        (
            1.5,
            "unorm8",
            "element 1 holds 1.5, which does not fit normalized u8",
        ),
        (-0.25, "unorm16", "element 1 holds -0.25"),
        (f32::NAN, "snorm8", "element 1 holds NaN"),
        (
            0.5,
            "uint16",
            "element 1 holds 0.5, which does not fit exactly in u16",
        ),
        (256.0, "uscaled8", "element 1 holds 256"),
        (65520.0, "float16", "65520 in element 1"),
    ] {
        refused(scalars_as(&[0.0, value], format), "/accessors/0", words);
    }
}

#[test]
fn halves_are_the_nearest_with_ties_to_even() {
    let format = "float16".parse().unwrap();
    let value = |bits: u16| rules::component(format, &bits.to_le_bytes()) as f32;
    let (mut floats, mut expected) = (vec![f32::INFINITY, f32::NAN], vec![0x7c00, 0x7e00]);
    for bits in 0..0x7bff_u16 {
        let tie = (value(bits) + value(bits + 1)) / 2.0;
        floats.extend([value(bits), tie.next_down(), tie, -tie.next_up()]);
        expected.extend([bits, bits, bits + bits % 2, (bits + 1) | 0x8000]);
    }
    assert!(scalars_as(&floats, "float16").unwrap() == bytemuck::cast_slice::<u16, u8>(&expected));
}

#[test]
fn components_are_added_and_dropped_and_absent_attributes_take_their_fallback() {
    let mut model = Model::new();
    let (colours, wide) = (
        model.vectors(&[[255_u8, 0, 51]]),
        model.vectors(&[[0.2_f32, 1.0, 99.0]]),
    );
    model.mesh(json!({"attributes": {"COLOR_0": colours, "_WIDE": wide}, "targets": [{"COLOR_0": colours}]}));
    let fields = [
        field("COLOR_0", "unorm16x4", 0),
        field("_WIDE", "unorm8x2", 8),
        field("_ABSENT", "uint8x2", 10).or([7.0, 8.0, -1.0, 0.0]),
        field("COLOR_0", "unorm8x4", 12).of_target(0),
        field("COLOR_0", "unorm8x4", 16).of_target(5),
    ];
    let expected = [
        255, 255, 0, 0, 51, 51, 255, 255, 51, 255, 7, 8, 255, 0, 51, 0, 0, 0, 0, 0,
    ];
    assert_eq!(written(&model, 20, fields).unwrap(), expected);
    refused(
        written(&model, 4, [field("_ABSENT", "float32", 0)]),
        "/meshes/0/primitives/0",
        "no attribute _ABSENT",
    );
    refused(
        written(&model, 1, [field("_ABSENT", "uint8", 0).or([-1.0; 4])]),
        "/meshes/0/primitives/0",
        "fallback -1",
    );
}

#[test]
fn a_layout_that_cannot_be_written_is_refused() {
    let buffer = |stride, fields: &[Field]| VertexLayout::new().buffer(stride, fields.to_vec());
    refused(
        buffer(8, &[field("POSITION", "float32x3", 0)]),
        "",
        "does not fit a stride of 8",
    );
    refused(
        buffer(32, &[field("B", "uint8", 11), field("A", "float32x3", 0)]),
        "",
        "B, a uint8 at offset 11, overlaps",
    );
    refused(buffer(0, &[]), "", "at least one field");

    let layout = buffer(12, &[field("POSITION", "float32x3", 0)]).unwrap();
    let asset = Model::triangle().asset();
    let vertices = layout.vertices(asset.primitive(0, 0).unwrap()).unwrap();
    refused(
        vertices.write_into(0, &mut [0; 35]),
        "",
        "35 bytes, and 36 are needed",
    );
    refused(vertices.to_vec(1), "", "no vertex buffer 1");
    let asset = Options::new()
        .max_bytes(35)
        .open_bytes(Model::triangle().glb())
        .unwrap();
    refused(
        layout.vertices(asset.primitive(0, 0).unwrap()),
        "/meshes/0/primitives/0",
        "budget",
    );
}

#[test]
fn missing_normals_are_flat_and_split_only_the_vertices_on_a_crease() {
    // A square in z = 0, and a triangle that stands on its edge in x = 0.
    let corners = [
        [0_f32, 0.0, 0.0],
        [1.0, 0.0, 0.0],
        [1.0, 1.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
    ];
    let mut model = Model::new();
    let positions = model.vectors(&corners);
    model.mesh(json!({"attributes": {"POSITION": positions}, "mode": 6}));
    let expected = [vec![[0.0, 0.0, 1.0]; 6], vec![[1.0, 0.0, 0.0]; 3]].concat();
    assert_eq!(at_corners(&model, "NORMAL"), (expected, 7));

    // Another buffer of the same layout is split in the same way.
    let layout = VertexLayout::new()
        .buffer(4, [field("NORMAL", "snorm8x3", 0)])
        .unwrap();
    let (asset, layout) = (
        model.asset(),
        layout
            .buffer(12, [field("POSITION", "float32x3", 0)])
            .unwrap(),
    );
    let vertices = layout.vertices(asset.primitive(0, 0).unwrap()).unwrap();
    let written: Vec<[f32; 3]> = bytemuck::pod_collect_to_vec(&vertices.to_vec(1).unwrap());
    let drawn: Vec<_> = vertices
        .indices()
        .unwrap()
        .iter()
        .map(|&index| written[index as usize])
        .collect();
    assert_eq!(
        (vertices.mode(), drawn),
        (
            Mode::Triangles,
            [1, 2, 0, 2, 3, 0, 3, 4, 0].map(|n| corners[n]).to_vec()
        )
    );
    assert!(
        vertices
            .origins()
            .unwrap()
            .iter()
            .map(|&origin| corners[origin as usize])
            .eq(written)
    );

    let lines = model.with("/meshes/0/primitives/0/mode", json!(3));
    refused(
        self::written(&lines, 12, [field("NORMAL", "float32x3", 0)]),
        "/meshes/0/primitives/0",
        "only triangles",
    );
}

#[test]
fn generating_normals_reads_only_the_primitives_part_of_a_shared_vertex_buffer() {
    let mut model = Model::new();
    let positions = model.vectors(&TRIANGLE.repeat(3000));
    let indices = model.scalars(&[6002_u16, 6001, 6000]);
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices}));
    let asset = Options::new()
        .max_bytes(1000)
        .open_bytes(model.glb())
        .unwrap();
    let layout = VertexLayout::new()
        .buffer(
            6,
            [
                field("POSITION", "uint8x3", 0),
                field("NORMAL", "sint8x3", 3),
            ],
        )
        .unwrap();
    let bytes = layout
        .vertices(asset.primitive(0, 0).unwrap())
        .unwrap()
        .to_vec(0)
        .unwrap();
    assert_eq!(
        bytes,
        [
            [0, 1, 0, 0, 0, 255],
            [1, 0, 0, 0, 0, 255],
            [0, 0, 0, 0, 0, 255]
        ]
        .concat()
    );
}

#[test]
fn missing_tangents_point_along_u_and_their_bitangents_up_the_image() {
    let mut model = Model::triangle();
    // The top of an image is v = 0. Set 0 shows one upright on the triangle, and set 1 mirrored.
    let upright = model.vectors(&TRIANGLE.map(|[x, y, _]| [x, 1.0 - y]));
    let mirrored = model.vectors(&TRIANGLE.map(|[x, y, _]| [1.0 - x, 1.0 - y]));
    let (normals, stored) = (
        model.vectors(&[[0_f32, 0.0, 1.0]; 3]),
        model.vectors(&[[0_f32, 1.0, 0.0, 1.0]; 3]),
    );
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "NORMAL": normals, "TEXCOORD_0": upright, "TEXCOORD_1": mirrored});
    assert_eq!(
        at_corners(&model, "TANGENT"),
        (vec![[1.0, 0.0, 0.0, 1.0]; 3], 3)
    );

    model.primitive()["material"] = model
        .add(
            "materials",
            json!({"normalTexture": {"index": 0, "texCoord": 1}}),
        )
        .into();
    assert_eq!(at_corners(&model, "TANGENT").0, [[-1.0, 0.0, 0.0, -1.0]; 3]);

    // Stored tangents count only beside stored normals.
    model.primitive()["attributes"]["TANGENT"] = stored.into();
    assert_eq!(at_corners(&model, "TANGENT").0, [[0.0, 1.0, 0.0, 1.0]; 3]);
    let model = model.with("/meshes/0/primitives/0/attributes/NORMAL", json!(null));
    assert_eq!(at_corners(&model, "TANGENT").0, [[-1.0, 0.0, 0.0, -1.0]; 3]);
}

#[test]
fn primitives_can_follow_one_another_in_a_buffer_within_one_budget() {
    let mut model = Model::triangle();
    let (one, four) = (model.scalars(&[1_u8]), model.scalars(&[2_u8, 3, 4, 5]));
    model.mesh(json!({"attributes": {"_A": one}}));
    model.mesh(json!({"attributes": {"_B": four}}));
    let fields = [
        field("_A", "uint8", 0).or([8.0; 4]),
        field("_B", "uint8", 1).or([9.0; 4]),
    ];
    let layout = VertexLayout::new().buffer(2, fields).unwrap();
    let concat = |max_bytes| {
        let asset = Options::new()
            .max_bytes(max_bytes)
            .open_bytes(model.glb())?;
        let all = asset
            .primitives()
            .map(|primitive| layout.vertices(primitive));
        Vertices::concat(&all.collect::<Result<Vec<_>>>()?, 0)
    };
    assert_eq!(
        concat(99).unwrap(),
        [8, 9, 8, 9, 8, 9, 1, 9, 8, 2, 8, 3, 8, 4, 8, 5]
    );
    refused(concat(15), "", "budget");
}

#[test]
fn long_streams_from_a_file_are_interleaved_by_several_threads() {
    let (mut model, folder) = (Model::new(), tempfile::tempdir().unwrap());
    let shorts: Vec<_> = (0..200_001_u32)
        .map(|n| [n as u16, (n >> 3) as u16])
        .collect();
    let attributes =
        json!({"_PLAIN": model.vectors(&shorts), "TEXCOORD_0": model.normalized(&shorts)});
    model.mesh(json!({"attributes": attributes}));
    let asset = Options::new()
        .threads(3)
        .open(model.write(folder.path(), "long.glb"))
        .unwrap();
    let layout = VertexLayout::new()
        .buffer(
            16,
            [
                field("_PLAIN", "float32x2", 0),
                field("TEXCOORD_0", "float32x2", 8),
            ],
        )
        .unwrap();
    let bytes = layout
        .vertices(asset.primitive(0, 0).unwrap())
        .unwrap()
        .to_vec(0)
        .unwrap();
    let expected = shorts
        .iter()
        .map(|pair| pair.map(f32::from))
        .map(|[u, v]| [u, v, u / 65535.0, v / 65535.0]);
    assert!(
        bytemuck::pod_collect_to_vec::<u8, [f32; 4]>(&bytes)
            .into_iter()
            .eq(expected)
    );
}

#[test]
fn a_field_with_a_fallback_generates_nothing() {
    let mut model = Model::triangle();
    model.primitive()["attributes"]["TEXCOORD_0"] =
        model.vectors(&TRIANGLE.map(|[x, y, _]| [x, y])).into();
    let fields = [
        field("NORMAL", "sint8x3", 0).or([7.0; 4]),
        field("TANGENT", "sint8x4", 3).or([8.0; 4]),
    ];
    let (asset, layout) = (
        model.asset(),
        VertexLayout::new().buffer(7, fields).unwrap(),
    );
    let vertices = layout.vertices(asset.primitive(0, 0).unwrap()).unwrap();
    assert_eq!(vertices.origins(), None);
    assert_eq!(vertices.to_vec(0).unwrap(), [7, 7, 7, 8, 8, 8, 8].repeat(3));
}

/// Points with these sets of weights. Influence `n` of a vertex has joint `10 + n`.
fn skinned(sets: &[&[[f32; 4]]]) -> Model {
    let (mut model, mut attributes) = (Model::new(), json!({}));
    for (set, weights) in sets.iter().enumerate() {
        let joints = vec![[10, 11, 12, 13].map(|joint| joint + 4 * set as u8); weights.len()];
        attributes[format!("JOINTS_{set}")] = model.vectors(&joints).into();
        attributes[format!("WEIGHTS_{set}")] = model.vectors(weights).into();
    }
    model.mesh(json!({"attributes": attributes, "mode": 0}));
    model
}

#[test]
fn weights_total_exactly_one_and_each_is_within_a_step() {
    let weights = (0..9000_u32).map(|n| {
        let parts = [n % 7 + 1, n % 11, n % 13, n % 3, n % 17, 0, n % 2, 1];
        parts.map(|part| part as f32 / parts.iter().sum::<u32>() as f32)
    });
    let weights: Vec<[f32; 8]> = weights.collect();
    let [first, second] =
        [0, 1].map(|set| Vec::from_iter(weights.iter().map(|all| all.as_chunks().0[set])));
    for (name, one) in [
        ("unorm8x4", 255.0),
        ("snorm8x4", 127.0),
        ("unorm16x4", 65535.0),
    ] {
        let format: VertexFormat = name.parse().unwrap();
        let fields = [
            field("WEIGHTS_0", name, 0),
            field("WEIGHTS_1", name, format.size()),
        ];
        let bytes = written(&skinned(&[&first, &second]), 2 * format.size(), fields).unwrap();
        let steps = bytes.chunks(format.encoding.size());
        let steps =
            Vec::from_iter(steps.map(|bytes| (rules::component(format, bytes) * one).round()));
        assert_eq!(steps.len(), 8 * weights.len());
        for (steps, weights) in steps.chunks(8).zip(&weights) {
            assert_eq!(steps.iter().sum::<f64>(), one, "{weights:?}");
            let mut pairs = steps.iter().zip(weights);
            assert!(pairs.all(|(step, &weight)| (step - f64::from(weight) * one).abs() < 1.0));
        }
    }
    let write = |weights| {
        written(
            &skinned(&[&[weights]]),
            4,
            [field("WEIGHTS_0", "unorm8x4", 0)],
        )
    };
    assert_eq!(write([0.5, 0.5, 0.0, 0.0]).unwrap(), [128, 127, 0, 0]);
    assert_eq!(write([0.0; 4]).unwrap(), [0; 4]);
    refused(
        write([f32::NAN; 4]),
        "/meshes/0/primitives/0/attributes/WEIGHTS_0",
        "element 0 holds NaN",
    );
}

#[test]
fn a_layout_with_fewer_influences_gets_the_largest_rescaled_with_their_joints() {
    let model = skinned(&[
        &[[0.05, 0.16, 0.05, 0.08], [0.2, 0.8, 0.0, 0.0]],
        &[[0.24, 0.05, 0.32, 0.05], [0.0; 4]],
    ]);
    let fields = |format| {
        [
            field("JOINTS_0", "uint8x4", 0),
            field("WEIGHTS_0", format, 4),
        ]
    };
    // 0.4, 0.3, 0.2 and 0.1 of 65535 are 26214, 19660.5, 13107 and 6553.5.
    let shorts: Vec<u16> =
        bytemuck::pod_collect_to_vec(&written(&model, 12, fields("unorm16x4")).unwrap());
    assert_eq!(
        bytemuck::cast_slice::<u16, u8>(&shorts[..2]),
        [16, 14, 11, 13]
    );
    assert!(matches!(
        shorts[2..6],
        [26214, 19661, 13107, 6553] | [26214, 19660, 13107, 6554]
    ));
    // The second vertex loses nothing, and stays as it is.
    assert_eq!(
        written(&model, 8, fields("unorm8x4")).unwrap()[8..],
        [10, 11, 12, 13, 51, 204, 0, 0]
    );

    let two = written(&model, 12, fields("float32x2")).unwrap();
    assert_eq!(two[..4], [16, 14, 0, 0]);
    let [a, b]: [f32; 2] = bytemuck::pod_read_unaligned(&two[4..12]);
    assert!((a - 4.0 / 7.0).abs() < 1e-6 && (b - 3.0 / 7.0).abs() < 1e-6);
}

#[test]
fn a_tangent_without_a_sign_gets_one() {
    let mut model = Model::triangle();
    let (normals, tangents) = (
        model.vectors(&[[0_f32, 0.0, 1.0]; 3]),
        model.normalized(&[[0_i8, -127, 0]; 3]),
    );
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "NORMAL": normals, "TANGENT": tangents});
    assert_eq!(
        at_corners(&model, "TANGENT"),
        (vec![[0.0, -1.0, 0.0, 1.0]; 3], 3)
    );
}
