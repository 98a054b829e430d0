//! A fault in a scene fails only the results that depend on it.

use gltf_geom::scene::{Flatten, Pose, Want, WorldMesh};
use gltf_geom::{Asset, Result};
use serde_json::{Value, json};

use crate::fixture::{Model, TRIANGLE, refused};
use crate::flatten::{everything, shaded, with};
use crate::posing::{animate, at, hold, morphed, path, pointer, skinned};
use crate::scene::{flat, placed};

fn flatten(model: &Model, options: Flatten) -> Result<WorldMesh> {
    model.asset().flatten(&Pose::new(), &options)
}

fn animated(model: &Model) -> Result<WorldMesh> {
    model
        .asset()
        .flatten(&Pose::new().animation(0, 0.0), &Flatten::new())
}

#[track_caller]
fn assert_warns(mesh: &WorldMesh, words: &str) {
    assert!(
        matches!(&mesh.warnings[..], [only] if only.contains(words)),
        "{:?}",
        mesh.warnings
    );
}

#[test]
fn a_malformed_transform_matters_only_if_it_moves_a_vertex() {
    for property in ["translation", "rotation", "scale", "matrix"] {
        let model = placed(json!([{"children": [1, 2]}, {"mesh": 0}, {}]));
        let broken = |node: usize| {
            model
                .clone()
                .with(&format!("/nodes/{node}/{property}"), json!([null]))
        };
        assert_eq!(flat(&broken(2)).positions, TRIANGLE);
        for node in [0, 1] {
            let error = flatten(&broken(node), Flatten::new()).unwrap_err();
            assert!(
                error
                    .pointer()
                    .starts_with(&format!("/nodes/{node}/{property}")),
                "{error}"
            );
        }
    }
}

#[test]
fn a_malformed_transform_does_not_matter_when_it_is_hidden_replaced_or_ignored() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let model = placed(
        json!([{"mesh": 0, "children": [1]}, {"mesh": 0, "scale": 2, "extensions": hidden}]),
    );
    assert_eq!(flat(&model).positions, TRIANGLE);

    let mut model = placed(json!([{"mesh": 0, "scale": 2}]));
    hold(&mut model, path(0, "scale"), &[1.0; 3]);
    assert_eq!(at(&model, 0.0).positions, TRIANGLE);

    let model = skinned(&[json!({})], &[(0, 1.0)]).with("/nodes/0/scale", 2.into());
    assert_eq!(flat(&model).positions, TRIANGLE);
}

#[test]
fn what_could_hide_or_add_a_mesh_is_refused() {
    let unclear = json!({"KHR_node_visibility": {"visible": "no"}});
    let model = placed(json!([{"children": [1, 2]}, {"mesh": 0}, {"extensions": unclear}]));
    assert_eq!(flat(&model).positions, TRIANGLE);
    let visible = "/nodes/0/extensions/KHR_node_visibility/visible";
    refused(
        flatten(
            &model.clone().with("/nodes/0/extensions", unclear),
            Flatten::new(),
        ),
        visible,
        "must be",
    );
    for at in [
        "/nodes/2/children",
        "/scenes/0/nodes",
        "/meshes/0/primitives",
        "/meshes/0/primitives/0/attributes",
    ] {
        refused(
            flatten(&model.clone().with(at, 1.into()), Flatten::new()),
            at,
            "must be",
        );
    }
}

#[test]
fn a_transform_that_is_not_finite_names_its_node() {
    let model = placed(
        json!([{"children": [1]}, {"children": [2], "translation": [777, 0, 0]}, {"mesh": 0}]),
    );
    let text = model.gltf("absent.bin").replace("777", "NaN");
    refused(
        Asset::from_slice(text.as_bytes())
            .unwrap()
            .posed(&Pose::new()),
        "/nodes/1",
        "NaN",
    );

    let mut keyed = model.clone();
    hold(&mut keyed, path(1, "scale"), &[f32::INFINITY; 3]);
    refused(animated(&keyed), "/nodes/1", "of animation 0");

    let mut instanced = model;
    let attributes = json!({"SCALE": instanced.vectors(&[[f32::NAN; 3]])});
    instanced.json["nodes"][2]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    let scale = "/nodes/2/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    refused(flatten(&instanced, Flatten::new()), scale, "NaN");
}

#[test]
fn malformed_weights_matter_only_where_they_are_used() {
    for owner in ["/nodes/0/weights", "/meshes/0/weights"] {
        assert_eq!(
            flat(&placed(json!([{"mesh": 0}])).with(owner, 1.into())).positions,
            TRIANGLE
        );

        let mut model = morphed().with(owner, 1.into());
        refused(flatten(&model, Flatten::new()), owner, "must be");
        let given = model
            .asset()
            .flatten(&Pose::new().weights(0, [0.0]), &Flatten::new());
        assert_eq!(given.unwrap().positions, TRIANGLE);
        hold(&mut model, pointer("/nodes/0/weights/0"), &[1.0]);
        refused(animated(&model), owner, "must be");
    }
}

#[test]
fn a_broken_joint_matters_only_if_it_has_weight() {
    type Damage = fn(&mut Model);
    let faults: [(&str, Damage); 4] = [
        ("/skins/0/inverseBindMatrices", |model| {
            model.json["skins"][0]["inverseBindMatrices"] = model
                .vectors(&[glam::Mat4::IDENTITY.to_cols_array()])
                .into();
        }),
        ("/skins/0/inverseBindMatrices", |model| {
            let matrices = [glam::Mat4::IDENTITY.to_cols_array(), [f32::NAN; 16]];
            model.json["skins"][0]["inverseBindMatrices"] = model.vectors(&matrices).into();
        }),
        ("/skins/0/joints/1", |model| {
            model.json["skins"][0]["joints"][1] = 99.into()
        }),
        ("/nodes/2/rotation", |model| {
            model.json["nodes"][2]["rotation"] = 1.into()
        }),
    ];
    for (at, damage) in faults {
        let broken = |influences: &[(u8, f32)]| {
            let mut model = skinned(&[json!({}), json!({})], influences);
            damage(&mut model);
            model
        };
        assert_eq!(flat(&broken(&[(0, 1.0), (1, 0.0)])).positions, TRIANGLE);
        refused(
            broken(&[(0, 0.9), (1, 0.1)]).asset().posed(&Pose::new()),
            at,
            "",
        );
        refused(broken(&[(1, 0.0)]).asset().posed(&Pose::new()), at, "");
    }

    let skins = |weight| {
        let mut model = skinned(&[json!({}), json!({})], &[(0, 1.0), (1, weight)]);
        faults[0].1(&mut model);
        model
            .asset()
            .skins()?
            .get(0)
            .unwrap()
            .inverse_bind_matrices()
    };
    assert_eq!(skins(0.0).unwrap().len(), 2);
    refused(skins(0.5), faults[0].0, "has 1 elements");
}

#[test]
fn a_broken_channel_matters_only_if_its_node_moves_a_vertex() {
    for (times, property) in [(&[0.0, 2.0, 1.0][..], "input"), (&[0.0], "output")] {
        let aimed_at = |node| {
            let mut model = placed(json!([{"children": [1], "mesh": 0}, {}]));
            animate(&mut model, path(node, "scale"), "LINEAR", times, 0);
            animated(&model)
        };
        assert_eq!(aimed_at(1).unwrap().positions, TRIANGLE);
        refused(
            aimed_at(0),
            &format!("/animations/0/samplers/0/{property}"),
            "",
        );
    }
}

#[test]
fn a_broken_morph_target_fails_a_poser_only_while_it_has_weight() {
    let asset = morphed()
        .with("/meshes/0/primitives/0/targets/1/POSITION", 99.into())
        .asset();
    let mut poser = asset.poser(&Flatten::new());
    for _ in 0..2 {
        let mesh = poser.pose(&Pose::new().weights(0, [1.0])).unwrap();
        assert_eq!(mesh.positions[0], [1.0, 0.0, 0.0]);
        let target = "/meshes/0/primitives/0/targets/1/POSITION";
        refused(
            poser.pose(&Pose::new().weights(0, [0.0, 1.0])),
            target,
            "/accessors/99",
        );
    }
}

#[test]
fn an_unusable_attribute_is_an_error_by_name_and_otherwise_a_warning() {
    let mut model = shaded(json!({"mesh": 0}), [0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]);
    model.primitive()["attributes"]["TEXCOORD_0"] = model.vectors(&[[0.0_f32; 2]; 3]).into();
    model.primitive()["attributes"]["COLOR_0"] = 0.into();
    let (too_short, wrong_shape) = (
        model.vectors(&[[0.0_f32; 3]; 2]),
        model.scalars(&[0.0_f32; 3]),
    );

    for (list, name) in ["NORMAL", "TANGENT", "TEXCOORD_0", "COLOR_0"]
        .into_iter()
        .enumerate()
    {
        for accessor in [too_short, wrong_shape, 99] {
            let at = format!("/meshes/0/primitives/0/attributes/{name}");
            let model = model.clone().with(&at, accessor.into());
            refused(flatten(&model, everything(Want::Always)), &at, "");
            assert!(flat(&model).warnings.is_empty());

            let mesh = with(&model, Want::IfPresent);
            assert_warns(
                &mesh,
                &format!("ignored {name} of mesh 0, primitive 0: {at}"),
            );
            let absent = [
                mesh.normals.is_none(),
                mesh.tangents.is_none(),
                mesh.uvs.is_none(),
                mesh.colors.is_none(),
            ];
            assert!(absent[list], "{mesh:?}");
        }
    }
}

#[test]
fn primitives_with_unusable_normals_get_flat_ones_beside_others_and_few_are_listed() {
    let mut model = Model::triangle();
    model.primitive()["attributes"]["NORMAL"] = model.vectors(&[[1.0_f32, 0.0, 0.0]; 3]).into();
    for _ in 0..100 {
        model.mesh(json!({"attributes": {"POSITION": 0, "NORMAL": 1}}));
    }
    let mesh = with(&model, Want::IfPresent);
    assert_eq!(
        mesh.normals.unwrap()[2..4],
        [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]
    );
    assert_eq!(mesh.warnings.len(), 33);
}

fn with_material(material: Value) -> Model {
    let mut model = Model::triangle().with("/materials", json!([material]));
    model.primitive()["attributes"]["TEXCOORD_0"] = model.vectors(&[[1.0_f32, 2.0]; 3]).into();
    model.with("/meshes/0/primitives/0/material", 0.into())
}

#[test]
fn a_dangling_material_is_absent_unless_it_is_needed_by_name() {
    let (model, at) = (with_material(json!({})), "/meshes/0/primitives/0/material");
    let model = model.with(at, 5.into());
    for mesh in [flat(&model), with(&model, Want::IfPresent)] {
        assert_warns(&mesh, "/materials/5");
        assert_eq!(mesh.ranges[0].material, None);
    }
    for options in [
        Flatten::new().uvs(Want::Always),
        Flatten::new().tangents(Want::Always),
        Flatten::new().material_colors(true),
    ] {
        refused(flatten(&model, options), at, "/materials/5");
    }
}

#[test]
fn a_malformed_part_of_a_material_costs_only_what_uses_that_part() {
    let (uvs, colors) = (
        Flatten::new().uvs(Want::Always),
        Flatten::new().material_colors(true),
    );
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [3, 3]}}});

    let model = with_material(
        json!({"pbrMetallicRoughness": {"baseColorFactor": "red", "baseColorTexture": texture}}),
    );
    let at = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    refused(flatten(&model, colors.clone()), at, "must be");
    let mesh = flatten(&model, uvs.clone()).unwrap();
    assert_warns(&mesh, at);
    assert_eq!(mesh.uvs.unwrap()[0], [3.0, 6.0]);

    let model = with_material(json!({"normalTexture": {"texCoord": "first"}}));
    refused(
        flatten(&model, uvs),
        "/materials/0/normalTexture/texCoord",
        "must be",
    );
    assert_warns(&flatten(&model, colors).unwrap(), "normalTexture");
    assert_eq!(with(&model, Want::IfPresent).uvs.unwrap()[0], [1.0, 2.0]);
}

#[test]
fn a_fault_that_shows_only_in_reading_costs_only_its_attribute() {
    let mut model = Model::triangle();
    let (index, value) = (model.view(&[7], json!({})), model.view(&[0; 12], json!({})));
    let sparse = json!({"count": 1, "indices": {"bufferView": index, "componentType": 5121}, "values": {"bufferView": value}});
    let normals = model.accessor("VEC3", &[1.0_f32; 9], json!({"sparse": sparse}));
    model.primitive()["attributes"]["NORMAL"] = normals.into();

    let mesh = with(&model, Want::IfPresent);
    assert_warns(&mesh, "NORMAL");
    assert_eq!((&mesh.positions[..], mesh.normals), (&TRIANGLE[..], None));
    let error = flatten(&model, Flatten::new().normals(Want::Always)).unwrap_err();
    assert!(
        error.pointer().starts_with("/accessors/2/sparse"),
        "{error}"
    );
}
