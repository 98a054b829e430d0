//! KHR_draco_mesh_compression, against the reference decoder.

use gltf_geom::{Accessor, Asset, Mode, Options, Selection, Subject};
use serde_json::{Value, json};

use crate::budget::{is_refused_early, within};
use crate::fixture::{Model, refused};
use crate::stores::in_every_store;
use crate::streams::{DRACO, Draco, DracoAttribute, EXT_MESHOPT, Meshopt};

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
        .max_bytes(4_000_000)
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
    let model = with_copies_of_the_view(padded.model(), 50);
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

/// The least `max_bytes` with which a call on a newly opened model succeeds.
fn least_budget(model: &Model, call: impl Fn(&Asset<'_>) -> bool) -> u64 {
    let budgets: Vec<u64> = (1..4000).map(|n| n * 2000).collect();
    budgets[budgets.partition_point(|&budget| !call(&within(budget, model)))]
}

/// A model with many views over the first one's bytes, each with a primitive of its own.
fn with_copies_of_the_view(mut model: Model, copies: usize) -> Model {
    for _ in 0..copies {
        let mut primitive = model.primitive().clone();
        primitive["extensions"][DRACO]["bufferView"] = model
            .add("bufferViews", model.json["bufferViews"][0].clone())
            .into();
        model.mesh(primitive);
    }
    model
}

#[test]
fn the_same_call_is_refused_the_second_time_too() {
    let meshopt = cfg!(feature = "meshopt").then(|| Meshopt::named("floats v0").model(EXT_MESHOPT));
    for model in meshopt.into_iter().chain([Draco::named("densest").model()]) {
        let least = least_budget(&model, |asset| asset.decode().is_ok());
        for (budget, succeeds) in [(least - 2000, false), (least, true)] {
            let asset = within(budget, &model);
            // This decompresses as a side effect, if the budget allows.
            let _ = asset.explain(Subject::Accessor(0), 0);
            for _ in 0..3 {
                assert_eq!(asset.decode().is_ok(), succeeds);
            }
        }
    }
}

#[test]
fn streams_that_fail_are_charged_for_what_they_took() {
    let mut cut = Draco::named("densest");
    cut.stream.pop();
    refused(
        within(5_000_000, &cut.model()).decode(),
        "/bufferViews/0",
        "corrupt Draco",
    );
    let many = with_copies_of_the_view(cut.model(), 50);
    let errors = [1, 4].map(|threads| {
        let options = Options::new().threads(threads).max_bytes(5_000_000);
        options
            .open_bytes(many.glb())
            .unwrap()
            .decode()
            .unwrap_err()
            .to_string()
    });
    assert!(errors[0].contains("budget of 5000000"), "{}", errors[0]);
    assert_eq!(errors[0], errors[1]);
}

/// A sequential cloud of zeros, which take no room. Each attribute has a data type and components.
#[cfg(feature = "draco-legacy")]
fn cloud(points: u32, attributes: &[[u8; 2]]) -> Model {
    let mut stream = b"DRACO\x02\x03\0\0\0\0".to_vec();
    stream.extend(points.to_le_bytes());
    stream.extend([1, attributes.len() as u8]);
    for (id, &[data_type, components]) in (0..).zip(attributes) {
        stream.extend([4, data_type, components, 0, id]);
    }
    stream.extend(attributes.iter().map(|_| 1));
    // No prediction; and symbols from a table in which zero is certain.
    stream.extend([0xfe, 1, 1, 1, 1, 0x01, 0x40, 1, 0].repeat(attributes.len()));
    let mut template = Draco::named("kd-tree points");
    template.attributes.truncate(1);
    Draco { stream, ..template }.model()
}

#[test]
#[cfg(feature = "draco-legacy")]
fn point_clouds_are_charged_for_the_decoders_tables_and_when_they_fail() {
    let geometry = within(1_000_000, &cloud(10, &[[2, 3]])).decode().unwrap();
    assert_eq!(geometry.primitives().next().unwrap().vertex_count(), 10);

    let wide = within(10_000_000, &cloud(700, &[[2, 255]; 50]));
    let (outcome, peak) = crate::allocator::peak(|| wide.decode());
    assert!(outcome.unwrap_err().to_string().contains("budget"));
    assert!(peak < 10_000_000, "{peak}");

    let mut cut = cloud(100_000, &[[2, 3]]);
    let length = &mut cut.json["bufferViews"][0]["byteLength"];
    *length = (length.as_u64().unwrap() - 1).into();
    refused(
        within(10_000_000, &cut).decode(),
        "/bufferViews/0",
        "corrupt Draco",
    );
    let error = within(10_000_000, &with_copies_of_the_view(cut, 50)).decode();
    assert!(error.unwrap_err().to_string().contains("budget"));
}

#[test]
fn attributes_that_one_call_left_out_are_there_for_the_next() {
    let draco = Draco::named("edgebreaker, slowest");
    for attribute in &draco.attributes {
        let asset = draco.model().asset();
        asset
            .decode_only(&Selection::new().attribute(&attribute.name))
            .unwrap();
        for (index, attribute) in draco.attributes.iter().enumerate() {
            assert_eq!(floats(asset.accessor(index).unwrap()), expected(attribute));
        }
    }
}

#[test]
fn a_damaged_stream_costs_only_what_depends_on_it() {
    let (mut cut, sound) = (Draco::named("sequential"), Draco::named("edgebreaker"));
    cut.stream.truncate(40);
    let mut model = cut.model();
    sound.add_to(&mut model);
    let asset = model
        .with("/meshes/1/primitives/0/attributes/_BORROWED", 0.into())
        .asset();
    refused(asset.decode(), "/bufferViews/0", "corrupt Draco");
    let geometry = asset
        .decode_only(&Selection::new().mesh(1).attribute("POSITION"))
        .unwrap();
    assert_eq!(
        geometry.primitives().next().unwrap().indices().unwrap(),
        corners(&sound)
    );
}

#[test]
fn threads_that_share_streams_give_the_same_geometry() {
    // Bytes after the end make a stream long enough to be shared.
    let (mut model, mut padded) = (Model::new(), Draco::named("edgebreaker, slowest"));
    for length in [100_000, 90_000, 0, 0] {
        padded.stream.resize(padded.stream.len().max(length), 0);
        padded.add_to(&mut model);
        padded = Draco::named("densest");
    }
    let words = [1, 2, 5].map(|threads| {
        let asset = Options::new().threads(threads).open_bytes(model.glb());
        let geometry = asset.unwrap().decode_only(&Selection::new().contiguous());
        geometry.unwrap().into_allocation()
    });
    assert!(words[0] == words[1] && words[0] == words[2]);
}

#[test]
fn geometry_shares_what_was_decoded_and_outlives_the_asset() {
    let draco = Draco::named("edgebreaker");
    let asset = draco.model().asset();
    let contiguous = asset.decode_only(&Selection::new().contiguous()).unwrap();
    let geometries = [asset.decode().unwrap(), asset.decode().unwrap(), contiguous];
    drop(asset);
    let positions = geometries.each_ref().map(|geometry| {
        assert_eq!(geometry.size(), geometries[2].size());
        let primitive = geometry.primitives().next().unwrap();
        let values = primitive.attribute("POSITION").unwrap().values();
        assert_eq!(values, expected(&draco.attributes[0]));
        values.as_ptr()
    });
    assert!(positions[0] == positions[1] && positions[0] != positions[2]);
}
