//! Bad input gives an error that says where, and never a panic or a result that cannot be read.

use gltf_geom::convert::Convert;
use gltf_geom::{Asset, Options};
use serde_json::{Value, json};

use super::{converted, format_of, modes, sheet, shrink};
use crate::fixture::refused;
use crate::specimens::specimens;

#[test]
fn a_fault_is_reported_where_it_lies() {
    let sampler = json!([{"samplers": [{"input": 9, "output": 0}], "channels": []}]);
    for (model, pointer, words) in [
        (
            sheet().with("/accessors/0/count", json!(60)),
            "/meshes/0/primitives/0/indices",
            "only 60 vertices",
        ),
        (
            sheet().with("/accessors/0/count", json!(65)),
            "/accessors/0",
            "needs bytes",
        ),
        (
            sheet().with("/animations", sampler),
            "/animations/0/samplers/0/input",
            "/accessors/9",
        ),
        (
            sheet().with("/images", json!([{"bufferView": 5}])),
            "/images/0/bufferView",
            "/bufferViews/5",
        ),
        (
            sheet().with("/extensionsRequired", json!(["ACME_codec"])),
            "/extensionsRequired/0",
            "ACME_codec",
        ),
    ] {
        for options in modes() {
            refused(model.asset().convert(&options), pointer, words);
        }
    }
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(n, item)| (n.to_string(), item));
    let members = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, member)| (key.clone(), member));
    for (key, inner) in items.chain(members) {
        all.push(format!("{pointer}/{key}"));
        pointers(inner, format!("{pointer}/{key}"), all);
    }
}

#[test]
fn whatever_is_converted_after_a_mutation_can_be_decoded() {
    let values = [
        json!(null),
        json!(0),
        json!(1),
        json!(-1),
        json!(3),
        json!(1e30),
        json!(1_u64 << 33),
        json!([]),
        json!({}),
        json!(""),
    ];
    let mut counts = [0; 2];
    for model in specimens() {
        let mut all = Vec::new();
        pointers(&model.json, String::new(), &mut all);
        let mutations = all
            .iter()
            .flat_map(|pointer| values.iter().map(move |value| (pointer, value)));
        for (pointer, value) in mutations {
            let bytes = model.clone().with(pointer, value.clone()).glb();
            let Ok(asset) = Options::new().max_bytes(1 << 22).open_bytes(bytes) else {
                continue;
            };
            for options in [Convert::new(), shrink()] {
                let glb = asset
                    .convert(&options)
                    .and_then(|converted| converted.to_glb());
                counts[usize::from(glb.is_ok())] += 1;
                let Ok(glb) = glb else { continue };
                let decoded = Asset::from_slice(&glb).and_then(|after| after.decode());
                assert!(
                    decoded.is_ok() || asset.decode().is_err(),
                    "{pointer} = {value}, {options:?}: {:?}",
                    decoded.err()
                );
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 1000), "{counts:?}");
}

#[test]
fn a_malformed_transform_costs_only_the_meshes_that_it_moves() {
    let broken = json!({"rotation": [null, 0, 0, 1]});
    let beside = sheet().with("/nodes", json!([{"mesh": 0}, broken]));
    let above = sheet().with("/nodes/0/rotation", broken["rotation"].clone());
    for (model, format) in [(beside, "VEC3 u16"), (above, "VEC3 f32")] {
        let (asset, _) = converted(&model, &shrink().max_position_error(0.001));
        assert_eq!(format_of(&asset, "POSITION"), format);
    }
}
