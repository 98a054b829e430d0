//! Base colours with their textures, at vertices and at samples.

use gltf_geom::scene::{Flatten, Pose, Want};
use serde_json::{Value, json};

use super::flatten;
use crate::fixture::{Model, refused};
use crate::scene::assert_close;

/// The linear value of the sRGB byte 128.
const GREY: f32 = 0.215_860_5;

/// The triangle, whose second UV set runs from 0 to 0.48 along x, and is doubled. Its texture is
/// opaque red on the left, and grey with an alpha of 0.2 on the right, with nearest filtering.
fn textured(alpha_mode: &str) -> Model {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[255, 0, 0, 255, 128, 128, 128, 51])
        .unwrap();

    let mut model = Model::triangle();
    let view = model.view(&file, json!({}));
    model.add(
        "images",
        json!({"bufferView": view, "mimeType": "image/png"}),
    );
    model.add("samplers", json!({"magFilter": 9728}));
    model.add("textures", json!({"source": 0, "sampler": 0}));
    let texture = json!({"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": {"scale": [2, 1]}}});
    let pbr = json!({"baseColorTexture": texture, "baseColorFactor": [0.5, 1, 1, 1]});
    model.primitive()["material"] = model
        .add(
            "materials",
            json!({"pbrMetallicRoughness": pbr, "alphaMode": alpha_mode}),
        )
        .into();
    model.primitive()["attributes"]["TEXCOORD_1"] =
        model.vectors(&[[0.0_f32; 2], [0.48, 0.0], [0.0; 2]]).into();
    model.primitive()["attributes"]["COLOR_0"] = model.vectors(&[[1.0_f32, 1.0, 0.5]; 3]).into();
    model
}

/// Where the texture turns from red to grey.
const EDGE: f32 = 0.5 / 0.96;
const LEFT: [f32; 4] = [0.5, 0.0, 0.0, 1.0];

fn right(alpha: f32) -> [f32; 4] {
    [0.5 * GREY, GREY, 0.5 * GREY, alpha]
}

fn colored() -> Flatten {
    Flatten::new().material_colors(true)
}

#[test]
fn a_vertex_has_its_colour_times_the_factor_times_the_texture() {
    for (mode, alpha) in [("OPAQUE", 1.0), ("BLEND", 0.2), ("MASK", 0.0)] {
        let mesh = flatten(&textured(mode), colored());
        assert_close(&mesh.colors.unwrap(), &[LEFT, right(alpha), LEFT]);
        assert_eq!(mesh.uvs, None);
    }
}

#[test]
fn a_sample_looks_the_texture_up_until_the_colours_are_changed() {
    let mut model = textured("BLEND");
    model.mesh(json!({"attributes": {"POSITION": 0}}));
    let copy = model.primitive().clone();
    model.mesh(copy);

    let mut mesh = flatten(&model, colored().weld(true));
    assert_eq!(mesh.positions.len(), 6);
    let samples = mesh.sample(5000, 2).unwrap();
    for (n, &[x, ..]) in samples
        .positions
        .iter()
        .enumerate()
        .filter(|(_, it)| (it[0] - EDGE).abs() > 1e-5)
    {
        let textured = if x < EDGE { LEFT } else { right(0.2) };
        let expected = if samples.materials[n] == 0 {
            textured
        } else {
            [1.0; 4]
        };
        assert_close(&[samples.colors.as_ref().unwrap()[n]], &[expected]);
    }

    mesh.colors.as_mut().unwrap().fill([0.25; 4]);
    assert_eq!(mesh.sample(9, 2).unwrap().colors.unwrap(), [[0.25; 4]; 9]);
}

#[test]
fn what_is_masked_out_gets_no_samples_and_the_rest_gets_them_evenly() {
    let mesh = flatten(&textured("MASK"), colored());
    let samples = mesh.sample(20_000, 5).unwrap();
    assert!(samples.colors.unwrap().iter().all(|&color| color == LEFT));
    let area_before = |x: f32| 1.0 - (1.0 - x) * (1.0 - x);
    let near = samples.positions.iter().filter(|it| it[0] < 0.25).count() as f32;
    assert!((near / 20_000.0 - area_before(0.25) / area_before(EDGE)).abs() < 0.015);
    assert_eq!(
        mesh.sample(50, 5).unwrap().positions,
        samples.positions[..50]
    );

    let hidden = textured("MASK").with("/materials/0/alphaCutoff", 2.into());
    refused(
        flatten(&hidden, colored()).sample(1000, 0),
        "",
        "masked out",
    );
}

#[test]
fn srgb_output_is_encoded_after_interpolating() {
    let mut model = Model::triangle();
    model.primitive()["attributes"]["COLOR_0"] =
        model.vectors(&[[0.0; 4], [GREY; 4], [0.0; 4]]).into();
    let mesh = flatten(&model, Flatten::new().colors(Want::IfPresent).srgb(true));
    let byte = 128.0 / 255.0;
    assert_close(
        &mesh.colors.as_ref().unwrap()[1..2],
        &[[byte, byte, byte, GREY]],
    );

    let samples = mesh.sample(100, 0).unwrap();
    for (&[x, ..], color) in samples
        .positions
        .iter()
        .zip(samples.colors.unwrap())
        .filter(|it| it.0[0] > 0.1)
    {
        let encoded = 1.055 * (x * GREY).powf(1.0 / 2.4) - 0.055;
        assert_close(&[color], &[[encoded, encoded, encoded, x * GREY]]);
    }
}

#[test]
fn a_texture_that_cannot_be_had_is_an_error_unless_it_is_not_needed() {
    let model = textured("OPAQUE").with("/images/0/bufferView", 0.into());
    refused(
        model.asset().flatten(&Pose::new(), &colored()),
        "/images/0",
        "material_factors",
    );
    let tint = [[0.5, 1.0, 0.5, 1.0]; 3];
    assert_eq!(
        flatten(&model, colored().material_factors(true))
            .colors
            .unwrap(),
        tint
    );

    let unmapped = model.with("/meshes/0/primitives/0/attributes/TEXCOORD_1", Value::Null);
    let mesh = flatten(&unmapped, colored());
    assert_eq!(
        mesh.warnings,
        ["ignored texture 0 on mesh 0, primitive 0, which has no TEXCOORD_1"]
    );
    assert_eq!(mesh.colors.unwrap(), tint);
}
