//! KHR_draco_mesh_compression, against the reference decoder.

use gltf_geom::{Accessor, Mode, Options, Selection, Subject};
use serde_json::{Value, json};

use crate::budget::{is_refused_early, within};
use crate::fixture::{Model, refused};
use crate::stores::in_every_store;
use crate::streams::{DRACO, Draco, DracoAttribute};

const PRIMITIVE: &str = "/meshes/0/primitives/0";

fn expected(
    DracoAttribute {
        accessor, decoded, ..
    }: &DracoAttribute,
) -> Vec<f32> {
    match accessor["componentType"].as_u64().unwrap() {
        5121 => decoded.iter().copied().map(f32::from).collect(),
        5123 => decoded
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u16::from_le_bytes(bytes).into())
            .collect(),
        _ => bytemuck::pod_collect_to_vec(decoded),
    }
}

fn corners(draco: &Draco) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(&draco.indices)
}

fn floats(accessor: Accessor<'_>) -> Vec<f32> {
    accessor.floats().read().unwrap().into()
}

#[test]
fn meshes_and_point_clouds_decode_as_the_reference_does() {
    for (name, draco) in Draco::all()
        .into_iter()
        .filter(|(name, _)| name != "densest")
    {
        in_every_store(&draco.model(), &Options::new(), |_, asset| {
            for (index, attribute) in draco.attributes.iter().enumerate() {
                assert_eq!(
                    floats(asset.accessor(index).unwrap()),
                    expected(attribute),
                    "{name}"
                );
            }
            let geometry = asset.decode().unwrap();
            let primitive = geometry.primitives().next().unwrap();
            for attribute in &draco.attributes {
                assert_eq!(
                    primitive.attribute(&attribute.name).unwrap().values(),
                    expected(attribute)
                );
            }
            assert_eq!(
                primitive.indices(),
                (draco.corners > 0).then_some(&corners(&draco)[..])
            );
        });
    }
}

#[test]
fn attributes_outside_the_map_and_morph_targets_are_read_as_usual() {
    let (mut model, plain) = (Draco::named("sequential").model(), [[1_f32, 2.0, 3.0]; 25]);
    let accessor = model.vectors(&plain);
    model.primitive()["attributes"]["_PLAIN"] = accessor.into();
    model.primitive()["targets"] = json!([{"POSITION": accessor}]);
    let geometry = model.asset().decode().unwrap();
    let primitive = geometry.primitives().next().unwrap();
    assert_eq!(
        primitive.attribute("_PLAIN").unwrap().values(),
        plain.as_flattened()
    );
    assert_eq!(
        primitive.targets().flatten().next().unwrap().1.values(),
        plain.as_flattened()
    );
}

#[test]
fn a_primitive_that_shares_a_draco_primitives_accessors_gets_the_decoded_values() {
    let draco = Draco::named("edgebreaker");
    let mut model = draco.model();
    model.mesh(json!({"attributes": {"POSITION": 0}, "indices": 5}));
    Draco::named("sequential").add_to(&mut model);
    let model = model.with("/meshes/2/primitives/0/attributes/_OUTSIDE", 0.into());

    let asset = model.asset();
    let (plain, other) = (
        asset.primitive(1, 0).unwrap(),
        asset.primitive(2, 0).unwrap(),
    );
    assert_eq!(*plain.indices().unwrap().unwrap(), corners(&draco));
    assert_eq!(
        floats(plain.attribute("POSITION").unwrap().unwrap()),
        expected(&draco.attributes[0])
    );
    assert_eq!(
        floats(other.attribute("_OUTSIDE").unwrap().unwrap()),
        expected(&draco.attributes[0])
    );
}

#[test]
fn the_decoders_counts_win_and_the_accessors_normalized_wins() {
    let draco = Draco::named("edgebreaker");
    let model = draco
        .model()
        .with("/accessors/0/count", 7.into())
        .with("/accessors/1/count", (1_u64 << 60).into())
        .with("/accessors/5/count", 3.into())
        .with("/accessors/3/normalized", true.into());
    let geometry = model.asset().decode().unwrap();
    let primitive = geometry.primitives().next().unwrap();
    assert_eq!(
        (primitive.vertex_count(), primitive.indices().unwrap().len()),
        (25, 96)
    );
    let fractions: Vec<_> = expected(&draco.attributes[3])
        .iter()
        .map(|byte| byte / 255.0)
        .collect();
    assert_eq!(primitive.attribute("COLOR_0").unwrap().values(), fractions);
}

#[test]
fn the_faces_are_a_list_even_without_an_accessor_or_in_a_strip() {
    let draco = Draco::named("edgebreaker");
    for (property, value) in [("indices", Value::Null), ("mode", 5.into())] {
        let asset = draco
            .model()
            .with(&format!("{PRIMITIVE}/{property}"), value)
            .asset();
        let primitive = asset.primitive(0, 0).unwrap();
        assert_eq!(primitive.mode().unwrap(), Mode::Triangles);
        assert_eq!(primitive.triangles().unwrap().concat(), corners(&draco));
    }
}

#[test]
fn what_the_stream_lacks_is_refused_and_never_zeros() {
    for (property, words) in [
        ("attributes/NORMAL", "id of an attribute"),
        ("bufferView", "/bufferViews/9"),
    ] {
        let pointer = format!("{PRIMITIVE}/extensions/{DRACO}/{property}");
        refused(
            Draco::named("edgebreaker")
                .model()
                .with(&pointer, 9.into())
                .asset()
                .decode(),
            &pointer,
            words,
        );
    }
    let points = Draco {
        corners: 3,
        ..Draco::named("kd-tree points")
    };
    refused(
        points.model().asset().decode(),
        &format!("{PRIMITIVE}/indices"),
        "point cloud",
    );
}

#[test]
fn a_stream_that_is_cut_at_any_length_is_refused() {
    for name in [
        "edgebreaker",
        "edgebreaker, slowest",
        "sequential",
        "kd-tree points",
    ] {
        let mut draco = Draco::named(name);
        while draco.stream.pop().is_some() && !draco.stream.is_empty() {
            refused(
                draco.model().asset().decode(),
                "/bufferViews/0",
                "corrupt Draco",
            );
        }
    }
}

#[test]
fn decompression_is_under_the_budget_before_it_starts() {
    let asset = within(100_000, &Draco::named("densest").model());
    is_refused_early(|| asset.decode());
    is_refused_early(|| asset.accessor(0));
}

#[test]
fn one_large_stream_among_many_small_ones_may_use_all_that_they_leave() {
    let (mut model, small) = (Draco::named("densest").model(), Draco::named("edgebreaker"));
    (0..100).for_each(|_| small.add_to(&mut model));
    let asset = Options::new()
        .threads(3)
        .max_bytes(3_000_000)
        .open_bytes(model.glb())
        .unwrap();
    let geometry = asset.decode().unwrap();
    assert_eq!(
        geometry
            .primitives()
            .next()
            .unwrap()
            .triangles()
            .unwrap()
            .len(),
        2 * 99 * 99
    );
    assert!(
        geometry
            .primitives()
            .skip(1)
            .all(|primitive| primitive.indices().unwrap() == corners(&small))
    );
}

#[test]
fn the_streams_of_other_primitives_that_a_selection_draws_on_are_under_its_budget() {
    let (mut model, densest, mut borrowed) = (Model::new(), Draco::named("densest"), json!({}));
    for n in 0..10 {
        densest.add_to(&mut model);
        borrowed[format!("_{n}")] = (2 * n).into();
    }
    let selection = Selection::new()
        .mesh(model.mesh(json!({"attributes": borrowed})))
        .elements(0..1);
    let error = within(2_500_000, &model)
        .decode_only(&selection)
        .unwrap_err();
    assert!(error.to_string().contains("budget of 2500000"), "{error}");
}

#[test]
fn views_over_the_same_bytes_each_count() {
    let mut padded = Draco::named("sequential");
    padded.stream.resize(100_000, 0);
    let mut model = padded.model();
    for _ in 0..50 {
        let mut primitive = model.primitive().clone();
        primitive["extensions"][DRACO]["bufferView"] = model
            .add("bufferViews", model.json["bufferViews"][0].clone())
            .into();
        model.mesh(primitive);
    }
    let asset = within(1_000_000, &model);
    is_refused_early(|| asset.decode());
}

#[test]
fn summaries_and_explanations_show_the_compression() {
    let asset = Draco::named("edgebreaker").model().asset();
    let summary = asset.summary().unwrap();
    assert_eq!(
        summary.meshes[0].primitives[0].attributes[0]
            .compression
            .as_deref(),
        Some("Draco")
    );
    let text = asset.explain(Subject::Accessor(1), 4).unwrap().to_string();
    assert!(
        text.contains("number 4 of the 25 in its attribute 1"),
        "{text}"
    );
}
