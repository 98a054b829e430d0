//! An explanation's positions are checked against the bytes that are really there.

use std::fs;

use gltf_geom::{Asset, Hop, Subject};
use serde_json::json;

use crate::fixture::{Model, refused};
use crate::specimens::specimens;
use crate::stores::enlarged;

#[test]
fn every_elements_bytes_are_where_its_explanation_says() {
    let (folder, mut found) = (tempfile::tempdir().unwrap(), [0; 3]);
    let plain = specimens()
        .into_iter()
        .filter(|model| model.json.get("extensionsRequired").is_none());
    for model in plain.filter(|model| !model.bin.is_empty()) {
        let embedded = crate::specimens::embedded(&model);
        for (form, name) in [
            (&model, "a.glb"),
            (&enlarged(&model), "b.glb"),
            (&model, "c.gltf"),
            (&embedded, "d.glb"),
        ] {
            let path = form.write(folder.path(), name);
            let asset = Asset::open(&path).unwrap();
            for index in 0..asset.accessors().len() {
                for element in 0..asset.accessor(index).unwrap().count() {
                    let explanation = asset.explain(Subject::Accessor(index), element).unwrap();
                    let (kind, bytes, position) = match explanation.hops.last().unwrap() {
                        Hop::Bin { position, .. } => (0, fs::read(&path).unwrap(), position),
                        Hop::File { uri, position, .. } => {
                            (1, fs::read(folder.path().join(uri)).unwrap(), position)
                        }
                        Hop::DataUri { position, .. } => (2, model.bin.clone(), position),
                        Hop::Zeros => continue,
                        other => panic!("the path ends at {other:?}"),
                    };
                    let first_column = &explanation.components[..explanation.format.element.rows()];
                    let stored: Vec<u8> =
                        first_column.iter().flat_map(|c| c.bytes.clone()).collect();
                    assert_eq!(
                        bytes[*position as usize..][..stored.len()],
                        stored,
                        "{explanation}"
                    );
                    found[kind] += 1;
                }
            }
        }
    }
    assert!(found.iter().all(|&count| count > 20), "{found:?}");
}

#[test]
fn each_kind_of_component_shows_its_arithmetic() {
    let mut model = Model::new();
    let lines = [
        (
            model.normalized(&[[-127_i8, 0]]),
            "x  bytes 81 -> i8 -127 -> max(-127/127, -1) = -1\n",
        ),
        (
            model.normalized(&[[0_u16, 13107]]),
            "y  bytes 33 33 -> u16 13107 -> 13107/65535 = 0.2\n",
        ),
        (
            model.scalars(&[-2_i16]),
            "\nbytes fe ff -> i16 -2 -> not normalized, so -2\n",
        ),
        (
            model.scalars(&[1.5_f32]),
            "\nbytes 00 00 c0 3f -> f32 1.5\n",
        ),
        (
            model.accessor("MAT2", &[1_u8, 2, 0, 0, 3, 4], json!({})),
            "column 1 row 0  bytes 03 -> u8 3",
        ),
    ];
    let asset = model.asset();
    for (accessor, line) in lines {
        let text = asset
            .explain(Subject::Accessor(accessor), 0)
            .unwrap()
            .to_string();
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn asking_for_what_is_not_there_says_what_is() {
    let asset = Model::triangle().asset();
    let attribute = |target, name| Subject::Attribute {
        mesh: 0,
        primitive: 0,
        target,
        name,
    };
    let primitive = "/meshes/0/primitives/0";
    refused(
        asset.explain(attribute(None, "NORMAL"), 0),
        primitive,
        "there are POSITION, indices",
    );
    refused(
        asset.explain(attribute(Some(0), "POSITION"), 0),
        primitive,
        "no morph target 0",
    );
    refused(asset.explain(Subject::Accessor(2), 0), "", "no accessor 2");
    for element in [3, usize::MAX] {
        refused(
            asset.explain(attribute(None, "indices"), element),
            "/accessors/1",
            "from 0 to 2",
        );
    }
}
