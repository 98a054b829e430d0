//! Attributes by name, and stored rows.

use gltf_geom::scene::{Flatten, Pose, Want};
use serde_json::json;

use super::{flatten, floats, integers};
use crate::fixture::{Model, refused};

#[test]
fn rows_and_named_attributes_follow_vertices_that_are_left_out_or_split() {
    let (mut model, count) = (Model::new(), 40_000_u32);
    let point = |n: u32| [n, n % 7, n * n % 5].map(|part| part as f32);
    let attributes = json!({
        "POSITION": model.vectors(&(0..count).map(point).collect::<Vec<_>>()),
        "_ID": model.vectors(&(0..count).map(|n| [n, u32::MAX - n, 3]).collect::<Vec<_>>()),
    });
    let indices = model.scalars(
        &(0..count / 4)
            .flat_map(|n| [n, 2 * n + 1, 3 * n + 2])
            .collect::<Vec<_>>(),
    );
    for _ in 0..2 {
        model.mesh(json!({"attributes": attributes, "indices": indices}));
    }

    for normals in [Want::Never, Want::Always] {
        let mesh = flatten(
            &model,
            Flatten::new().normals(normals).rows(true).attribute("_ID"),
        );
        let (rows, ids) = (
            integers(&mesh.attributes, "rows"),
            integers(&mesh.attributes, "_ID"),
        );
        assert!(rows.iter().map(|&row| point(row as u32)).eq(mesh.positions));
        assert!(
            rows.iter()
                .flat_map(|&row| [row, i64::from(u32::MAX) - row, 3])
                .eq(ids.iter().copied())
        );
    }
}

#[test]
fn a_primitive_that_lacks_a_named_attribute_gets_nan_or_minus_one() {
    let mut model = Model::triangle().with("/meshes/0/weights", json!([0.5]));
    model.primitive()["attributes"]["TEXCOORD_1"] = model.vectors(&[[3_u16, 4]; 3]).into();
    model.primitive()["attributes"]["_FEATURE_ID_0"] = model.scalars(&[7_u8, 8, 9]).into();
    model.primitive()["targets"] = json!([{"TEXCOORD_1": model.vectors(&[[2.0_f32, 0.0]; 3])}]);
    model.mesh(json!({"attributes": {"POSITION": 0}}));

    let mesh = flatten(
        &model,
        Flatten::new()
            .attribute("TEXCOORD_1")
            .attribute("_FEATURE_ID_0"),
    );
    assert_eq!(
        integers(&mesh.attributes, "_FEATURE_ID_0"),
        [7, 8, 9, -1, -1, -1]
    );
    let (present, absent) = floats(&mesh.attributes, "TEXCOORD_1").split_at(6);
    assert!(present == [4.0; 6] && absent.len() == 6 && absent.iter().all(|it| it.is_nan()));

    let missing = model
        .asset()
        .flatten(&Pose::new(), &Flatten::new().attribute("_ID"));
    refused(
        missing,
        "",
        "no attribute _ID; the scene has POSITION, TEXCOORD_1",
    );
}
