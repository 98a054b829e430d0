//! Models with every kind of attribute and draw, and what a shader should receive from them.

use gltf_geom::gpu::Attribute;
use gltf_geom::{ComponentType, ElementType, Format, Mode, Primitive};
use serde_json::{Value, json};

use crate::fixture::Model;

const COUNT: usize = 9;
const ELEMENTS: [&str; 7] = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"];

pub fn formats() -> impl Iterator<Item = Format> {
    let components = (5120..=5126).map(|code| ComponentType::from_code(code).unwrap());
    components.flat_map(|component| {
        let plain =
            ELEMENTS.map(|name| Format::new(ElementType::from_name(name).unwrap(), component));
        let normalized = plain.map(|format| format.with_normalized(true));
        plain
            .into_iter()
            .chain(normalized.into_iter().filter(|format| format.normalized))
    })
}

/// The bytes of the `n`th test value of a type. The first few are its extremes.
fn value(component: ComponentType, n: usize) -> Vec<u8> {
    let (size, mixed) = (component.size(), (n as u32).wrapping_mul(0x9e37_79b9));
    let sign = 1_u32 << (8 * size - 1);
    let word = match (component, n) {
        (ComponentType::F32, _) => (mixed as i32 as f32 / 4096.0).to_bits(),
        (_, 0..6) => [sign, sign - 1, u32::MAX, 0, 1, sign + 1][n],
        _ => mixed.rotate_right(11),
    };
    word.to_le_bytes()[..size].to_vec()
}

/// An accessor of test values, with junk around them and none after the last.
pub fn attribute(model: &mut Model, format: Format, offset: usize, stride: usize) -> usize {
    let (mut bytes, mut values) = (Vec::new(), 0..);
    let column_stride = format.size() / format.element.columns();
    for (element, column) in
        (0..COUNT).flat_map(|n| (0..format.element.columns()).map(move |column| (n, column)))
    {
        bytes.resize(offset + element * stride + column * column_stride, 0xa5);
        let column = values.by_ref().take(format.element.rows());
        bytes.extend(column.flat_map(|n| value(format.component, n)));
    }
    let view = model.view(&bytes, json!({"byteStride": stride}));
    model.add(
        "accessors",
        described(format, json!({"bufferView": view, "byteOffset": offset})),
    )
}

pub fn described(format: Format, mut accessor: Value) -> Value {
    accessor["componentType"] = format.component.code().into();
    accessor["type"] = format.element.name().into();
    accessor["normalized"] = format.normalized.into();
    accessor["count"] = COUNT.into();
    accessor
}

/// A mesh for each format, stored as glTF asks.
pub fn every_format() -> Model {
    let mut model = Model::new();
    for format in formats() {
        let accessor = attribute(&mut model, format, 0, format.size().next_multiple_of(4));
        model.mesh(json!({"attributes": {"_VALUE": accessor}, "mode": 0}));
    }
    model
}

/// A mesh for each format, with an attribute for each way to be hard to fetch.
pub fn every_awkward_layout() -> Model {
    let mut model = Model::new();
    for format in formats() {
        let (size, padded) = (format.size(), format.size().next_multiple_of(4));
        let [packed, odd, halfway, odd_stride, wide, widest] = [
            (0, size),
            (1, padded),
            (2, padded + 4),
            (0, padded + 1),
            (4100, 256),
            (0, 2052),
        ]
        .map(|(offset, stride)| attribute(&mut model, format, offset, stride));

        let indices = model.view(&[1, 4, 8], json!({}));
        let sparse = json!({"sparse": {
            "count": 3,
            "indices": {"bufferView": indices, "componentType": 5121},
            "values": {"bufferView": model.json["accessors"][packed]["bufferView"]},
        }});
        let [sparse, zeros] =
            [sparse, json!({})].map(|json| model.add("accessors", described(format, json)));
        model.mesh(json!({
            "attributes": {
                "_PACKED": packed, "_ODD": odd, "_HALFWAY": halfway, "_ODD_STRIDE": odd_stride,
                "_WIDE": wide, "_WIDEST": widest, "_ZEROS": zeros,
            },
            "targets": [{"_PACKED": sparse}],
            "mode": 0,
        }));
    }
    model
}

/// Quantized attributes in one view of 28 bytes a vertex, which starts 2 bytes off a multiple of 4
/// and ends the buffer without its last padding.
pub fn interleaved() -> Model {
    let mut model = Model::new();
    let bytes: Vec<u8> = (0..2 + 28 * COUNT - 1)
        .flat_map(|n| value(ComponentType::U8, n))
        .collect();
    let view = model.view(
        &bytes,
        json!({"byteOffset": 2, "byteLength": bytes.len() - 2, "byteStride": 28}),
    );
    let mut attributes = json!({});
    for (name, offset, element, component, normalized) in [
        ("POSITION", 0, ElementType::Vec3, ComponentType::U16, false),
        ("_ID", 6, ElementType::Scalar, ComponentType::U16, false),
        ("TEXCOORD_0", 8, ElementType::Vec2, ComponentType::U16, true),
        ("JOINTS_0", 12, ElementType::Vec4, ComponentType::U8, false),
        ("WEIGHTS_0", 16, ElementType::Vec4, ComponentType::U8, true),
        ("COLOR_0", 20, ElementType::Vec3, ComponentType::U8, false),
        ("NORMAL", 24, ElementType::Vec3, ComponentType::I8, true),
    ] {
        let format = Format::new(element, component).with_normalized(normalized);
        let accessor = described(format, json!({"bufferView": view, "byteOffset": offset}));
        attributes[name] = model.add("accessors", accessor).into();
    }
    model.mesh(json!({"attributes": attributes}));
    model
}

/// Every 16-bit and 8-bit value, plain and normalized.
pub fn every_value() -> Model {
    let (mut model, mut attributes) = (Model::new(), json!({}));
    let words: Vec<u16> = (0..=u16::MAX).collect();
    let view = model.view(bytemuck::cast_slice(&words), json!({}));
    for (code, element) in [
        (5120, "VEC4"),
        (5121, "VEC4"),
        (5122, "VEC2"),
        (5123, "VEC2"),
    ] {
        for normalized in [false, true] {
            let accessor = json!({"bufferView": view, "componentType": code, "type": element, "normalized": normalized, "count": 32768});
            attributes[format!("_{code}_{normalized}")] = model.add("accessors", accessor).into();
        }
    }
    model.mesh(json!({"attributes": attributes, "mode": 0}));
    model
}

/// Each mode without indices and with each type of them, with and without the type's largest value.
pub fn every_topology() -> Model {
    const ORDER: [u8; 14] = [3, 0, 7, 1, 9, 4, 10, 2, 8, 5, 6, 11, 12, 13];
    let mut model = Model::new();
    let vertices = [14, 300, 70_000].map(|count| model.scalars(&vec![0.5_f32; count]));
    for mode in 0..7 {
        let is_list = matches!(mode, 0 | 1 | 4);
        // In a list the largest value is a vertex. Elsewhere it splits off runs of 4, 1, 0 and 6.
        let with_top = |top: u32| -> Vec<u32> {
            let places = if is_list { &[4][..] } else { &[4, 6, 7] };
            ORDER
                .iter()
                .enumerate()
                .map(|(n, &index)| {
                    if places.contains(&n) {
                        top
                    } else {
                        index.into()
                    }
                })
                .collect()
        };
        let bytes: Vec<_> = with_top(255).iter().map(|&index| index as u8).collect();
        let shorts: Vec<_> = with_top(65535).iter().map(|&index| index as u16).collect();
        let spread = model.view(
            &ORDER.map(|index| [index, 0, 99, 99]).concat(),
            json!({"byteStride": 4}),
        );
        let shifted = model.view(
            &[&[99; 2][..], &ORDER.map(|index| [index, 0]).concat()].concat(),
            json!({}),
        );
        let in_view = |view, offset| json!({"bufferView": view, "byteOffset": offset, "componentType": 5123, "type": "SCALAR", "count": 14});
        let lists = [
            (0, model.scalars(&ORDER)),
            (0, model.scalars(&ORDER.map(u16::from))),
            (0, model.scalars(&ORDER.map(u32::from))),
            (0, model.scalars(&ORDER.map(i16::from))),
            (0, model.scalars(&ORDER.map(f32::from))),
            (0, model.add("accessors", in_view(spread, 0))),
            (0, model.add("accessors", in_view(shifted, 2))),
            (1, model.scalars(&bytes)),
            (2, model.scalars(&shorts)),
            (
                2,
                model.scalars(&with_top(if is_list { 69_999 } else { u32::MAX })),
            ),
        ];
        model.mesh(json!({"attributes": {"_VALUE": vertices[0]}, "mode": mode}));
        for (size, indices) in lists {
            model.mesh(
                json!({"attributes": {"_VALUE": vertices[size]}, "indices": indices, "mode": mode}),
            );
        }
    }
    model
}

/// The CPU's values of an attribute, in the terms in which the plan hands it to a shader.
pub fn values(
    primitive: Primitive<'_>,
    target: Option<usize>,
    attribute: &Attribute<'_>,
) -> Vec<f64> {
    let accessor = match target {
        Some(target) => primitive
            .targets()
            .nth(target)
            .unwrap()
            .attribute(attribute.name),
        None => primitive.attribute(attribute.name),
    };
    let accessor = accessor.unwrap().unwrap();
    let Format {
        component,
        normalized,
        ..
    } = accessor.format();
    if attribute.format.encoding.is_integer() {
        return match component {
            ComponentType::U32 => accessor
                .integers::<u32>()
                .read::<u32>()
                .unwrap()
                .iter()
                .map(|&n| n.into())
                .collect(),
            _ => accessor
                .integers::<i32>()
                .read::<i32>()
                .unwrap()
                .iter()
                .map(|&n| n.into())
                .collect(),
        };
    }
    let can_only_be_fractions = ["NORMAL", "TANGENT", "COLOR_", "WEIGHTS_"]
        .iter()
        .any(|stem| attribute.name.starts_with(stem));
    let meant = |value: f32| match can_only_be_fractions && !normalized && component.size() < 4 {
        true => (value / component.divisor() as f32).max(-1.0),
        false => value,
    };
    accessor
        .floats()
        .read::<f32>()
        .unwrap()
        .iter()
        .map(|&value| meant(value).into())
        .collect()
}

/// The CPU's points, lines or triangles.
pub fn corners(primitive: Primitive<'_>) -> (Mode, Vec<u32>) {
    match primitive.mode().unwrap().corners() {
        1 => (Mode::Points, primitive.points().unwrap().to_vec()),
        2 => (Mode::Lines, primitive.lines().unwrap().concat()),
        _ => (Mode::Triangles, primitive.triangles().unwrap().concat()),
    }
}
