//! Names and numbers. gltf-geom-drivers compares every one with published bindings.

use gltf_geom::gpu::{Api, Constant, Encoding, VertexFormat};
use gltf_geom::{ComponentType, ElementType, Format, Mode};

fn spelt(constant: Option<Constant>) -> String {
    constant.map_or(
        "-".into(),
        |Constant {
             name,
             number,
             optional,
             ..
         }| { format!("{name} {number}{}", if optional { "?" } else { "" }) },
    )
}

#[test]
fn an_element_format_has_a_name_and_a_number_in_each_api() {
    let stored = Format::new(ElementType::Vec2, ComponentType::I16);
    let in_each = |format| Api::ALL.map(|api| spelt(api.vertex_format(format)));
    assert_eq!(
        in_each(VertexFormat::floats(stored.with_normalized(true))),
        [
            "GL_SHORT 5122",
            "SHORT 5122",
            "VK_FORMAT_R16G16_SNORM 78",
            "DXGI_FORMAT_R16G16_SNORM 37",
            "MTLVertexFormatShort2Normalized 22",
            "snorm16x2 23"
        ]
    );
    assert_eq!(
        in_each(VertexFormat::floats(stored)),
        [
            "GL_SHORT 5122",
            "SHORT 5122",
            "VK_FORMAT_R16G16_SSCALED 80?",
            "-",
            "MTLVertexFormatShort2 16",
            "-"
        ]
    );
    assert_eq!(
        Api::Gl
            .describe(VertexFormat::integers(stored).unwrap())
            .unwrap(),
        "2 x GL_SHORT integer"
    );
    assert_eq!(
        VertexFormat::integers(Format::new(ElementType::Vec2, ComponentType::F32)),
        None
    );
}

#[test]
fn index_types_and_topologies_have_them_too() {
    assert_eq!(
        Api::ALL.map(|api| spelt(api.index_type(ComponentType::U8))),
        [
            "GL_UNSIGNED_BYTE 5121",
            "UNSIGNED_BYTE 5121",
            "VK_INDEX_TYPE_UINT8 1000265000?",
            "-",
            "-",
            "-"
        ]
    );
    assert_eq!(Api::Gl.index_type(ComponentType::I16), None);
    assert_eq!(
        Api::ALL.map(|api| spelt(api.topology(Mode::TriangleFan))),
        [
            "GL_TRIANGLE_FAN 6",
            "TRIANGLE_FAN 6",
            "VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN 5?",
            "D3D_PRIMITIVE_TOPOLOGY_TRIANGLEFAN 6?",
            "-",
            "-"
        ]
    );
}

#[test]
fn names_parse_back_and_nothing_else_does() {
    assert!(
        VertexFormat::all()
            .all(|format| format.to_string().parse::<VertexFormat>().unwrap() == format)
    );
    assert!(
        Api::ALL
            .iter()
            .all(|api| api.name().parse::<Api>().unwrap() == *api)
    );
    assert!(
        "float32x5"
            .parse::<VertexFormat>()
            .unwrap_err()
            .to_string()
            .contains("float32x3")
    );
    assert!(
        "glide"
            .parse::<Api>()
            .unwrap_err()
            .to_string()
            .contains("webgpu")
    );
    for components in [0, 5] {
        assert_eq!(
            Api::ALL.map(|api| api.vertex_format(VertexFormat::new(Encoding::Float32, components))),
            [const { None }; 6]
        );
    }
}
