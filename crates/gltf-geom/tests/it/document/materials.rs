//! Materials, textures and samplers.

use gltf_geom::Asset;
use gltf_geom::material::{AlphaMode, MagFilter, MinFilter, SamplerState, Value, Wrap};
use serde_json::json;

use crate::fixture::{Model, refused};

const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

fn with_material(material: serde_json::Value) -> Asset<'static> {
    let model = Model::triangle().with("/textures", json!([{}, {}]));
    let model = model.with("/meshes/0/primitives/0/material", json!(0));
    model.with("/materials", json!([material])).asset()
}

#[test]
fn an_empty_material_has_the_defaults() {
    let asset = with_material(json!({}));
    let material = asset.materials().unwrap().get(0).unwrap();
    assert_eq!(material.base_color().unwrap(), [1.0; 4]);
    assert_eq!(material.metallic_factor().unwrap(), 1.0);
    assert_eq!(material.alpha_mode().unwrap(), AlphaMode::Opaque);
    assert_eq!(material.alpha_cutoff().unwrap(), 0.5);
    assert_eq!(material.ior().unwrap(), 1.5);
    assert_eq!(material.attenuation_distance().unwrap(), f32::INFINITY);
    assert!(material.base_color_texture().unwrap().is_none());
    assert!(!material.is_unlit().unwrap() && !material.is_specular_glossiness().unwrap());
    assert_eq!((material.name(), material.extras()), (None, None));
}

#[test]
fn each_property_is_read_from_its_pointer_and_its_fault_costs_no_other() {
    let empty = with_material(json!({}));
    let defaults = empty.materials().unwrap().get(0).unwrap().properties();
    let nested = |pointer: &str, value| {
        pointer
            .rsplit('/')
            .fold(value, |value, key| json!({key: value}))
    };
    for (row, property) in defaults.iter().enumerate() {
        let (written, expected) = match property.value.unwrap() {
            Value::Number(_) => (json!(0.25), "Number(0.25)"),
            Value::Rgb(_) => (json!([0.5, 0.25, 0]), "Rgb([0.5, 0.25, 0.0])"),
            Value::Rgba(_) => (json!([0.5, 0.25, 0]), "Rgba([0.5, 0.25, 0.0, 1.0])"),
            Value::Flag(_) => (json!(true), "Flag(true)"),
            Value::AlphaMode(_) => (json!("MASK"), "AlphaMode(Mask)"),
            Value::Texture(_) => (json!({"index": 1, "texCoord": 2}), "texture: 1, uv_set: 2"),
        };
        for (written, is_sound) in [(written, true), (json!("soft"), false)] {
            let asset = with_material(nested(property.pointer, written));
            let read = asset.materials().unwrap().get(0).unwrap().properties();
            for (other, (read, default)) in read.zip(&defaults).enumerate() {
                if other != row {
                    assert_eq!(format!("{read:?}"), format!("{default:?}"));
                } else if is_sound {
                    assert!(format!("{read:?}").contains(expected), "{read:?}");
                } else {
                    refused(
                        read.value,
                        &format!("/materials/0/{}", property.pointer),
                        "",
                    );
                }
            }
        }
    }
}

#[test]
fn a_malformed_object_costs_the_properties_in_it() {
    let asset = with_material(json!({"alphaCutoff": 0.25, "extensions": {"KHR_materials_ior": 2}}));
    let material = asset.materials().unwrap().get(0).unwrap();
    refused(
        material.ior(),
        "/materials/0/extensions/KHR_materials_ior",
        "an object",
    );
    assert_eq!(material.alpha_cutoff().unwrap(), 0.25);
    assert_eq!(material.base_color().unwrap(), [1.0; 4]);

    let asset = with_material(json!(7));
    refused(
        asset.materials().unwrap().get(0).unwrap().ior(),
        "/materials/0",
        "an object",
    );
}

#[test]
fn specular_glossiness_replaces_the_base_colour_and_its_texture() {
    let fallback = json!({"baseColorFactor": [0, 1, 0, 1], "baseColorTexture": {"index": 0}});
    let cases = [
        (
            json!({"diffuseFactor": [1, 0, 0, 1], "diffuseTexture": {"index": 1}}),
            [1.0, 0.0, 0.0, 1.0],
            Some(1),
        ),
        (json!({}), [1.0; 4], None),
        (json!(null), [0.0, 1.0, 0.0, 1.0], Some(0)),
    ];
    for (extension, color, texture) in cases {
        let asset = with_material(
            json!({"pbrMetallicRoughness": fallback, "extensions": {SPECULAR_GLOSSINESS: extension}}),
        );
        let material = asset.materials().unwrap().get(0).unwrap();
        assert_eq!(material.base_color().unwrap(), color);
        assert_eq!(asset.primitive(0, 0).unwrap().base_color().unwrap(), color);
        let reference = material.base_color_texture().unwrap();
        assert_eq!(reference.map(|it| it.texture().index()), texture);
    }
}

#[test]
fn a_reference_has_its_uv_set_transform_and_multipliers() {
    let transform = json!({"offset": [1, 2], "rotation": std::f64::consts::FRAC_PI_2, "scale": [3, 4], "texCoord": 2});
    let asset = with_material(json!({
        "normalTexture": {"index": 1, "texCoord": 1, "scale": 0.5, "extras": [1], "extensions": {"KHR_texture_transform": transform}},
        "occlusionTexture": {"index": 0, "strength": 0.25},
        "emissiveTexture": {"index": 2},
        "extensions": {"ACME_fur": {"furTexture": {"index": 1}}},
    }));
    let material = asset.materials().unwrap().get(0).unwrap();
    let normal = material.normal_texture().unwrap().unwrap();
    assert_eq!((normal.uv_set(), normal.scale().unwrap()), (2, 0.5));
    assert_eq!(normal.extras().unwrap(), "[1]");
    // A quarter turn takes u to -v, and v to u.
    let matrix = normal.transform().unwrap().matrix();
    assert_eq!(
        matrix.map(|column| column.map(f32::round)),
        [[0.0, -3.0], [4.0, 0.0], [1.0, 2.0]]
    );

    let occlusion = material.occlusion_texture().unwrap().unwrap();
    assert_eq!(
        (occlusion.strength().unwrap(), occlusion.transform()),
        (0.25, None)
    );
    refused(
        material.emissive_texture(),
        "/materials/0/emissiveTexture/index",
        "/textures/2",
    );
    let mut pointers = material.textures().flatten().map(|it| it.pointer());
    assert!(pointers.any(|pointer| pointer == "extensions/ACME_fur/furTexture"));
    assert_eq!(
        material.extension("ACME_fur").unwrap(),
        r#"{"furTexture":{"index":1}}"#
    );
}

#[test]
fn a_texture_has_its_sampler_and_an_image_in_any_format() {
    let other = json!({"EXT_texture_webp": {"source": 1}, "KHR_texture_basisu": {"source": 2}});
    let asset = Model::new()
        .with("/images", json!([{}, {}, {}]))
        .with("/samplers", json!([{"magFilter": 9728, "minFilter": 9987, "wrapT": 33648}, {"wrapS": 5}]))
        .with("/textures", json!([{"source": 0, "sampler": 0, "extensions": other}, {"extensions": other}, {"source": 3, "sampler": 1}]))
        .asset();
    let texture = |index| asset.textures().unwrap().get(index).unwrap();
    let state = SamplerState {
        mag_filter: Some(MagFilter::Nearest),
        min_filter: Some(MinFilter::LinearMipmapLinear),
        wrap_s: Wrap::Repeat,
        wrap_t: Wrap::MirroredRepeat,
    };
    assert_eq!(texture(0).sampler_state().unwrap(), state);
    assert_eq!(texture(1).sampler_state().unwrap(), SamplerState::default());
    assert_eq!(
        [0, 1].map(|it| texture(it).image().unwrap().unwrap().index()),
        [0, 1]
    );
    assert_eq!(texture(0).basisu_image().unwrap().unwrap().index(), 2);
    refused(texture(2).image(), "/textures/2/source", "/images/3");
    refused(texture(2).sampler_state(), "/samplers/1/wrapS", "10497");
}
