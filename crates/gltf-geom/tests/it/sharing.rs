//! What many parts of a scene share costs its size once, or else counts against the budget.

use gltf_geom::scene::{Flatten, Pose, Want};
use serde_json::json;

use crate::budget::{is_refused_early, within};
use crate::fixture::Model;
use crate::scene::{flat, placed};

#[test]
fn a_long_list_of_weights_is_read_once_for_all_its_placements() {
    let mut model = placed(json!([
        {"children": vec![1; 400]},
        {"children": vec![2; 400]},
        {"mesh": 0},
    ]));
    model.primitive()["targets"] = json!([{"POSITION": 0}]);
    model.json["meshes"][0]["weights"] = json!(vec![1; 400_000]);
    assert_eq!(flat(&model).positions[3 * 400 * 400 - 1], [0.0, 2.0, 0.0]);
}

#[test]
fn children_that_are_passed_over_for_being_roots_count_on_every_path() {
    let nodes = json!([{"children": vec![1; 500]}, {"children": vec![2; 500]}, {"mesh": 0}]);
    let model = placed(nodes).with("/scenes/0/nodes", json!([0, 2]));
    assert_eq!(flat(&model).triangles.len(), 1);
    let asset = within(200_000, &model);
    is_refused_early(|| asset.posed(&Pose::new()));
}

#[test]
fn the_offsets_of_every_attribute_count_for_every_placement() {
    let mut model = placed(json!([{"children": vec![1; 200]}, {"mesh": 0}]));
    model.primitive()["attributes"]["NORMAL"] = 0.into();
    model.primitive()["targets"] = json!(vec![json!({"NORMAL": 0}); 1000]);
    model.json["meshes"][0]["weights"] = json!(vec![1; 1000]);
    let asset = within(300_000, &model);
    asset.flatten(&Pose::new(), &Flatten::new()).unwrap();
    is_refused_early(|| asset.flatten(&Pose::new(), &Flatten::new().normals(Want::IfPresent)));
}

#[test]
fn a_sparse_accessor_counts_for_every_skin_that_shares_it() {
    let mut model = Model::triangle();
    let indices = model.view(&Vec::from_iter(0..200), json!({}));
    let values = model.view(&[0; 200 * 64], json!({}));
    let sparse = json!({
        "count": 200,
        "indices": {"bufferView": indices, "componentType": 5121},
        "values": {"bufferView": values},
    });
    let matrices = json!({"type": "MAT4", "componentType": 5126, "count": 200, "sparse": sparse});
    let matrices = model.add("accessors", matrices);
    for skin in 0..50 {
        model.add(
            "skins",
            json!({"joints": [0], "inverseBindMatrices": matrices}),
        );
        model.add("nodes", json!({"mesh": 0, "skin": skin}));
    }
    assert_eq!(model.asset().skins().unwrap().len(), 50);
    let asset = within(200_000, &model);
    is_refused_early(|| asset.posed(&Pose::new()));
}
