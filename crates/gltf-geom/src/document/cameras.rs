//! Cameras, and the lights of KHR_lights_punctual, as written.

use super::reader::json_object;

json_object! {
    struct Camera in "cameras" {
        b"name" => name: Option<Box<str>>,
        b"type" => kind: Option<Box<str>>,
        b"perspective" => perspective: Option<Box<Frustum>>,
        b"orthographic" => orthographic: Option<Box<Frustum>>,
    }

    /// The properties of either projection.
    struct Frustum {
        b"yfov" => yfov: Option<f64>,
        b"aspectRatio" => aspect_ratio: Option<f64>,
        b"xmag" => xmag: Option<f64>,
        b"ymag" => ymag: Option<f64>,
        b"znear" => znear: Option<f64>,
        b"zfar" => zfar: Option<f64>,
    }

    struct Light in "lights" of "KHR_lights_punctual" {
        b"name" => name: Option<Box<str>>,
        b"type" => kind: Option<Box<str>>,
        b"color" => color: Option<[f64; 4]> = super::materials::read_color,
        b"intensity" => intensity: Option<f64>,
        b"range" => range: Option<f64>,
        b"spot" => spot: Cone,
    }

    struct Cone {
        b"innerConeAngle" => inner_cone_angle: Option<f64>,
        b"outerConeAngle" => outer_cone_angle: Option<f64>,
    }
}
