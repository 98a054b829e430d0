//! What is inside Draco and meshopt streams, with the reference decoders' values as the truth.

use gltf_geom::check::Code::*;
use serde_json::json;

use super::{check, errors, only};
use crate::fixture::Model;
use crate::streams::{DRACO, Draco, EXT_MESHOPT, KHR_MESHOPT, Meshopt};

/// Gives accessor 0 the bounds of these VEC3 floats, widened by a share of their longest side.
fn bounded(model: Model, decoded: &[u8], share: f32) -> Model {
    let points: Vec<glam::Vec3> = bytemuck::pod_collect_to_vec(decoded);
    let low = points.iter().copied().reduce(glam::Vec3::min).unwrap();
    let high = points.iter().copied().reduce(glam::Vec3::max).unwrap();
    let margin = share * (high - low).max_element();
    model
        .with("/accessors/0/min", json!(low.to_array()))
        .with("/accessors/0/max", json!([high.x + margin, high.y, high.z]))
}

/// A mesh of positions and indices, whose accessors are 0 and 1.
fn draco(share: f32) -> Model {
    let mut stream = Draco::named("edgebreaker");
    stream.attributes.truncate(1);
    bounded(stream.model(), &stream.attributes[0].decoded, share)
}

/// Points whose positions are accessor 0.
fn meshopt(name: &str, extension: &str, share: f32) -> Model {
    let stream = Meshopt::named(name);
    let accessor = json!({"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 25});
    let model = stream.model(extension).with("/accessors/0", accessor);
    let model = model.with("/meshes/0/primitives/0/attributes", json!({"POSITION": 0}));
    bounded(model, &stream.decoded(), share)
}

#[test]
fn bounds_may_be_off_by_what_a_codec_loses_and_no_more() {
    let mismatch = [(ACCESSOR_MAX_MISMATCH, "/accessors/0/max/0")];
    assert_eq!(errors(&check(&draco(0.002))), []);
    assert_eq!(errors(&check(&draco(0.05))), mismatch);
    // Without a filter, meshopt loses nothing.
    assert_eq!(errors(&check(&meshopt("floats v0", EXT_MESHOPT, 0.0))), []);
    assert_eq!(
        errors(&check(&meshopt("floats v0", EXT_MESHOPT, 0.002))),
        mismatch
    );
}

#[test]
fn a_small_draco_mesh_may_be_on_the_grid_of_a_large_scene() {
    let nodes = json!([{"mesh": 0}, {"mesh": 0, "translation": [1e5, 0, 0]}]);
    assert_eq!(errors(&check(&draco(0.05).with("/nodes", nodes))), []);
}

#[test]
fn values_are_checked_inside_a_stream() {
    let normals = json!({"NORMAL": 0});
    let model = meshopt("floats v1", KHR_MESHOPT, 0.0)
        .with("/meshes/0/primitives/0/attributes", normals.clone());
    assert!(only(&check(&model), ACCESSOR_VECTOR3_NON_UNIT).contains("meshopt stream"));

    let mut model = draco(0.0);
    model.primitive()["attributes"] = normals.clone();
    model.primitive()["extensions"][DRACO]["attributes"] = normals;
    assert!(only(&check(&model), ACCESSOR_VECTOR3_NON_UNIT).contains("Draco stream"));
}

#[test]
fn a_fallback_is_checked_as_well_as_its_stream() {
    let mut model = draco(0.0);
    let zeros = model.view(&[0; 25 * 12], json!({}));
    let report = check(&model.with("/accessors/0/bufferView", zeros.into()));
    assert!(!report.is_valid());
    assert!(
        report.to_string().contains("in the uncompressed fallback"),
        "{report}"
    );
}

#[test]
fn draco_accessors_must_describe_the_stream() {
    let primitive = "/meshes/0/primitives/0";
    let map = format!("{primitive}/extensions/{DRACO}/attributes");
    for (pointer, value, code, at) in [
        (
            "/accessors/0/count",
            json!(24),
            DRACO_ACCESSOR_MISMATCH,
            format!("{primitive}/attributes/POSITION"),
        ),
        (
            "/accessors/1/count",
            json!(93),
            DRACO_ACCESSOR_MISMATCH,
            format!("{primitive}/indices"),
        ),
        (
            &format!("{map}/POSITION"),
            json!(9),
            DRACO_ATTRIBUTE_INVALID,
            format!("{map}/POSITION"),
        ),
        (
            &format!("{map}/NORMAL"),
            json!(1),
            DRACO_ATTRIBUTE_INVALID,
            format!("{map}/NORMAL"),
        ),
        (
            "/extensionsRequired",
            json!(null),
            NON_REQUIRED_EXTENSION,
            "/extensionsUsed/0".to_owned(),
        ),
    ] {
        assert_eq!(
            errors(&check(&draco(0.0).with(pointer, value))),
            [(code, &*at)]
        );
    }
    let points = draco(0.0).with(&format!("{primitive}/mode"), 0.into());
    assert!(only(&check(&points), DRACO_PRIMITIVE_MODE).contains("points"));
}

#[test]
fn a_meshopt_view_must_describe_its_stream() {
    let stream = format!("/bufferViews/0/extensions/{EXT_MESHOPT}");
    for (pointer, value, code) in [
        (
            &*format!("{stream}/filter"),
            json!("QUATERNION"),
            MESHOPT_PARAMETERS_INVALID,
        ),
        (
            &format!("{stream}/byteLength"),
            json!(9999),
            BUFFER_VIEW_TOO_LONG,
        ),
        (
            "/bufferViews/0/byteStride",
            json!(16),
            MESHOPT_VIEW_MISMATCH,
        ),
        ("/extensionsRequired", json!(null), NON_REQUIRED_EXTENSION),
    ] {
        only(
            &check(&meshopt("floats v0", EXT_MESHOPT, 0.0).with(pointer, value)),
            code,
        );
    }
    let newer = check(&meshopt("floats v1", EXT_MESHOPT, 0.0));
    assert!(only(&newer, MESHOPT_DATA_INVALID).contains("version 1"));
}

#[test]
fn every_corrupt_stream_is_named() {
    let (mut dracos, mut meshopts) = (Model::new(), Model::new());
    for is_corrupt in [true, false, true] {
        let (mut draco, mut meshopt) = (Draco::named("sequential"), Meshopt::named("floats v0"));
        if is_corrupt {
            draco.stream.truncate(40);
            meshopt.stream.truncate(40);
        }
        draco.add_to(&mut dracos);
        meshopt.add_to(&mut meshopts, EXT_MESHOPT);
    }
    for (model, code) in [
        (dracos, DRACO_DATA_INVALID),
        (meshopts, MESHOPT_DATA_INVALID),
    ] {
        let report = check(&model);
        let found: Vec<_> = errors(&report)
            .into_iter()
            .filter(|error| error.0 == code)
            .collect();
        assert_eq!(found, [(code, "/bufferViews/0"), (code, "/bufferViews/2")]);
    }
}
