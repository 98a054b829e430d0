//! Long accessors and large documents: exact counts, few messages, and no blow-up.

use gltf_geom::Options;
use gltf_geom::check::Code::*;
use serde_json::{Value, json};

use super::{check, errors, only};
use crate::fixture::Model;

const MANY: usize = 20_000;

#[test]
fn many_bad_vertices_make_one_message_on_any_number_of_threads() {
    let mut normals = vec![[0.0_f32, 1.0, 0.0]; 400_000];
    normals[123_456..]
        .iter_mut()
        .step_by(2)
        .for_each(|normal| normal[1] = 0.5);
    let mut model = Model::new();
    let normals = model.vectors(&normals);
    model.mesh(json!({"attributes": {"NORMAL": normals}, "mode": 0}));
    let bounded = model.with("/accessors/0/min", json!([0, 1, 0]));

    let folder = tempfile::tempdir().unwrap();
    let path = bounded.write(folder.path(), "model.glb");
    let report = Options::new().threads(4).check(&path);
    assert_eq!(report, Options::new().threads(1).check_bytes(bounded.glb()));
    for code in [ACCESSOR_VECTOR3_NON_UNIT, ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND] {
        let message = only(&report, code);
        assert!(message.starts_with("138272 of 400000 "), "{message}");
        assert!(message.contains("element 123456, has"), "{message}");
    }
}

#[test]
fn neighbours_and_triangles_are_compared_across_pieces() {
    let mut model = Model::triangle();
    let indices = model.scalars(&[0_u8, 1, 2, 2, 0, 1].repeat(50_000));
    model.primitive()["indices"] = indices.into();
    let times = model.accessor(
        "SCALAR",
        &vec![1_f32; 100_000],
        json!({"min": [1], "max": [1]}),
    );
    let keys = model.scalars(&[0_f32]);
    let samplers = json!([{"input": times, "output": keys}]);
    let channels = json!([{"sampler": 0, "target": {"path": "weights"}}]);
    model.add(
        "animations",
        json!({"samplers": samplers, "channels": channels}),
    );

    let report = check(&model);
    assert!(only(&report, ACCESSOR_ANIMATION_INPUT_NON_INCREASING).starts_with("99999 of 100000 "));
    assert!(!report.to_string().contains("DEGENERATE"), "{report}");
}

#[test]
fn shared_indices_are_held_to_each_primitives_own_vertices() {
    let mut model = Model::new();
    let indices = model.scalars(&[0_u8, 3, 4]);
    for vertices in [5, 3, 4] {
        let values = model.scalars(&vec![0_f32; vertices]);
        model.mesh(json!({"attributes": {"_VALUE": values}, "indices": indices}));
    }
    let pointers = [
        "/meshes/1/primitives/0/indices",
        "/meshes/2/primitives/0/indices",
    ];
    assert_eq!(
        errors(&check(&model)),
        pointers.map(|pointer| (ACCESSOR_INDEX_OOB, pointer))
    );
}

#[test]
fn a_shared_accessor_is_read_once_and_its_messages_are_capped() {
    let mut model = Model::new();
    let normals = model.vectors(&vec![[0_f32; 3]; 30_000]);
    let primitives = vec![json!({"attributes": {"NORMAL": normals}}); MANY];
    model.add("meshes", json!({"primitives": primitives}));

    let report = Options::new()
        .max_bytes(30_000 * 12)
        .check_bytes(model.glb());
    assert_eq!(report.issues.num_errors, MANY as u64);
    assert_eq!(errors(&report).len(), 1000);
    assert_eq!(
        report.issues.omitted[&ACCESSOR_VECTOR3_NON_UNIT],
        MANY as u64 - 1000
    );
    assert!(report.issues.truncated && report.to_string().lines().count() < 30);
}

#[test]
fn a_long_min_on_a_long_accessor_leaves_its_max_to_be_checked() {
    let mut model = Model::new();
    let (index, value) = (
        model.view(&[0; 4], json!({})),
        model.view(&2_f32.to_le_bytes(), json!({})),
    );
    let indices = json!({"bufferView": index, "componentType": 5125});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": value}});
    let (min, count) = (vec![0; 300_000], 10_000_000);
    model.add("accessors", json!({"componentType": 5126, "type": "SCALAR", "count": count, "min": min, "max": [3], "sparse": sparse}));
    assert_eq!(
        errors(&check(&model)),
        [
            (ARRAY_LENGTH_NOT_IN_LIST, "/accessors/0/min"),
            (ACCESSOR_MAX_MISMATCH, "/accessors/0/max/0")
        ]
    );
}

#[test]
fn what_is_over_the_budget_is_an_error_and_the_rest_is_checked() {
    let mut model = Model::triangle().with("/accessors/0/max", json!([1, 1, 1]));
    let zeros = json!({"componentType": 5126, "type": "VEC3", "count": 3_u64 << 40});
    let zeros = model.add("accessors", zeros);
    model.mesh(json!({"attributes": {"_ZEROS": zeros}}));
    assert_eq!(
        errors(&check(&model)),
        [
            (LIMIT_EXCEEDED, "/accessors/2"),
            (ACCESSOR_MAX_MISMATCH, "/accessors/0/max/2")
        ]
    );
}

#[test]
fn deep_chains_long_loops_and_shared_children_are_counted_exactly() {
    let count = |children: &dyn Fn(usize) -> Vec<usize>| {
        let node = |n| match children(n) {
            none if none.is_empty() => json!({}),
            children => json!({"children": children}),
        };
        let skin = json!([{"joints": (0..MANY).collect::<Vec<_>>()}]);
        let model = Model::new().with("/nodes", Value::from_iter((0..MANY).map(node)));
        check(&model.with("/skins", skin)).issues.num_errors as usize
    };
    assert_eq!(count(&|n| (n + 1..MANY).take(1).collect()), 0);
    assert_eq!(count(&|n| vec![(n + 1) % MANY]), MANY);
    assert_eq!(count(&|n| (n + 1..MANY).take(2).collect()), MANY - 2);
}
