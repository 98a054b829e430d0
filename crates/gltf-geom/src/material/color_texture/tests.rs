//! Lookups against the formulas of the specifications. tests/test_textures.py compares every kind
//! of file with Pillow.

use png::{BitDepth, ColorType};

use super::*;

fn png_file(
    [width, height]: [u32; 2],
    (color, depth): (ColorType, BitDepth),
    transparency: &[u8],
    rows: &[u8],
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[255, 0, 0, 0, 0, 255][..]);
    }
    if !transparency.is_empty() {
        encoder.set_trns(transparency);
    }
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(rows).unwrap();
    writer.finish().unwrap();
    file
}

fn sampler(filter: MagFilter, wrap_s: Wrap, wrap_t: Wrap) -> SamplerState {
    SamplerState {
        mag_filter: Some(filter),
        min_filter: None,
        wrap_s,
        wrap_t,
    }
}

/// Four texels in a row or a column, whose alphas are 0, 1/255, 2/255 and 3/255.
fn ramp(size: [u32; 2]) -> ColorTexture {
    let format = (ColorType::GrayscaleAlpha, BitDepth::Eight);
    let file = png_file(size, format, &[], &[0, 0, 255, 1, 0, 2, 0, 3]);
    ColorTexture::decode(file, SamplerState::default()).unwrap()
}

#[test]
fn each_axis_wraps_by_its_own_mode() {
    let cases = [
        (Wrap::Repeat, [3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0]),
        (
            Wrap::ClampToEdge,
            [0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3],
        ),
        (
            Wrap::MirroredRepeat,
            [3, 3, 2, 1, 0, 0, 1, 2, 3, 3, 2, 1, 0, 0],
        ),
    ];
    for (wrap, expected) in cases {
        let row = ramp([4, 1]).with_sampler(sampler(MagFilter::Nearest, wrap, Wrap::Repeat));
        let column = ramp([1, 4]).with_sampler(sampler(MagFilter::Nearest, Wrap::Repeat, wrap));
        for (texel, expected) in (-5..).zip(expected) {
            let (place, alpha) = ((texel as f32 + 0.1) / 4.0, expected as f32 / 255.0);
            assert_eq!(row.color([place, 0.5])[3], alpha, "{wrap:?} {texel}");
            assert_eq!(column.color([0.5, place])[3], alpha, "{wrap:?} {texel}");
        }
    }
}

#[test]
fn texels_are_made_linear_before_they_are_blended() {
    // Halfway from black to white. Blending the bytes would give 0.21.
    assert_eq!(
        ramp([4, 1]).color([0.25, 0.5]),
        [0.5, 0.5, 0.5, 0.5 / 255.0]
    );
    // The edge lies halfway between the last texel and the first.
    assert_eq!(ramp([1, 4]).color([0.5, 0.0])[3], 1.5 / 255.0);
}

#[test]
fn any_coordinate_has_a_color() {
    for wrap in [Wrap::Repeat, Wrap::ClampToEdge, Wrap::MirroredRepeat] {
        for filter in [MagFilter::Nearest, MagFilter::Linear] {
            let texture = ramp([4, 1]).with_sampler(sampler(filter, wrap, wrap));
            let at_zero = texture.color([0.0; 2]);
            assert_eq!(texture.color([f32::NAN, f32::INFINITY]), at_zero);
            assert_eq!(texture.color([f32::MIN, f32::MAX]), at_zero);
        }
    }
}

#[test]
fn every_png_depth_keeps_its_values_and_its_transparency() {
    use BitDepth::{Eight, Four, One, Sixteen, Two};
    use ColorType::{Grayscale, Indexed, Rgb, Rgba};
    let linear = |srgb: f64| ((srgb + 0.055) / 1.055).powf(2.4) as f32;
    let grey = |srgb, alpha| [linear(srgb), linear(srgb), linear(srgb), alpha];
    let check = |format, transparency: &[u8], row: &[u8], expected: [[f32; 4]; 2]| {
        let file = png_file([2, 1], format, transparency, row);
        let texture = ColorTexture::decode(file, SamplerState::default()).unwrap();
        let found = [0.25, 0.75].map(|u| texture.color([u, 0.5]));
        assert_eq!(found, expected, "{format:?}");
        assert_eq!(texture.has_alpha(), expected.iter().any(|it| it[3] < 1.0));
    };
    let (black, white) = ([0.0, 0.0, 0.0, 1.0], [1.0; 4]);
    let (red, blue) = ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]);
    let (clear_blue, fine) = ([0.0, 0.0, 1.0, 0.0], f64::from(0x8001) / 65535.0);

    check((Grayscale, One), &[], &[0b0100_0000], [black, white]);
    check(
        (Grayscale, Two),
        &[0, 2],
        &[0b1011_0000],
        [grey(2.0 / 3.0, 0.0), white],
    );
    check(
        (Grayscale, Four),
        &[],
        &[0x70],
        [grey(7.0 / 15.0, 1.0), black],
    );
    check(
        (Grayscale, Sixteen),
        &[128, 1],
        &[128, 1, 0, 0],
        [grey(fine, 0.0), black],
    );
    check((Indexed, Two), &[255, 0], &[0b0100_0000], [clear_blue, red]);
    check((Indexed, Eight), &[], &[1, 7], [blue, black]);
    check(
        (Rgb, Eight),
        &[0, 0, 0, 0, 0, 255],
        &[255, 0, 0, 0, 0, 255],
        [red, clear_blue],
    );
    let words = [0x8001, 0x8001, 0x8001, 13107, 0, 0, 0, 65535].map(u16::to_be_bytes);
    check(
        (Rgba, Sixteen),
        &[],
        words.as_flattened(),
        [grey(fine, 0.2), black],
    );
}

#[test]
fn a_cut_file_is_an_error_or_the_whole_image() {
    let pixels: Vec<u8> = (0..192).map(|n| (n * n % 251) as u8).collect();
    let png = png_file([8, 8], (ColorType::Rgb, BitDepth::Eight), &[], &pixels);
    let mut webp = Vec::new();
    let encoder = image_webp::WebPEncoder::new(&mut webp);
    encoder
        .encode(&pixels, 8, 8, image_webp::ColorType::Rgb8)
        .unwrap();

    let corner = |file: &[u8]| {
        let texture = ColorTexture::decode(file.to_vec(), SamplerState::default());
        texture.map(|texture| texture.color([0.9, 0.9])).ok()
    };
    let whole = corner(&png).unwrap();
    assert_eq!(corner(&webp), Some(whole));
    for file in [png, webp] {
        for length in 0..file.len() {
            assert!(corner(&file[..length]).is_none_or(|color| color == whole));
        }
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_decoding() {
    let mut file = Vec::new();
    drop(png::Encoder::new(&mut file, 1 << 20, 1 << 20).write_header());
    let error = ColorTexture::decode(file, SamplerState::default()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Budget { .. }), "{error}");
}
