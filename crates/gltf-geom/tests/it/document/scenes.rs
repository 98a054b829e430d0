//! Meshes, nodes, cameras, lights, animations and the file's own description.

use gltf_geom::scene::{Bounds, Interpolation, LightKind, Projection};
use serde_json::json;

use crate::fixture::{Model, refused};

#[test]
fn a_list_goes_both_ways_and_straight_to_any_item() {
    let asset = Model::new()
        .with("/nodes", json!([{"name": "a"}, {}, {"name": "c"}]))
        .asset();
    let mut nodes = asset.nodes().unwrap();
    assert_eq!((nodes.len(), nodes.get(2).unwrap().name()), (3, Some("c")));
    assert!(nodes.get(3).is_none() && asset.cameras().unwrap().is_empty());
    assert_eq!(nodes.next_back().unwrap().index(), 2);
    assert_eq!(
        Vec::from_iter(nodes.map(|node| node.name())),
        [Some("a"), None]
    );
    refused(
        Model::new().with("/nodes", json!(3)).asset().nodes(),
        "/nodes",
        "an array",
    );
}

#[test]
fn a_node_has_its_relations_and_a_fault_costs_one_property() {
    let nodes = json!([
        {"children": [1], "scale": "large", "camera": 0, "extras": {"id": 7}},
        {"mesh": 0, "children": [9], "matrix": [2, 0, 0, 0, 0, 0, 3, 0, 0, -4, 0, 0, 5, 6, 7, 1]},
    ]);
    let model = Model::triangle()
        .with("/nodes", nodes)
        .with("/scene", json!(1));
    let asset = model.with("/scenes", json!([{}, {"nodes": [0]}])).asset();
    let root = asset
        .default_scene()
        .unwrap()
        .unwrap()
        .nodes()
        .unwrap()
        .next()
        .unwrap();
    let child = root.children().unwrap().next().unwrap();
    assert!(root.parent().unwrap().is_none());
    assert_eq!(
        child.parent().unwrap().unwrap().extras().unwrap(),
        r#"{"id":7}"#
    );
    assert_eq!(child.mesh().unwrap().unwrap().primitives().len(), 1);
    refused(root.transform(), "/nodes/0/scale", "an array");
    refused(root.camera(), "/nodes/0/camera", "/cameras/0");
    refused(child.children(), "/nodes/1/children/0", "/nodes/9");

    // A quarter turn about x.
    let (translation, rotation, scale) = child.transform().unwrap().parts_f32();
    let half = std::f32::consts::FRAC_1_SQRT_2;
    assert_eq!(
        (translation, rotation, scale),
        ([5.0, 6.0, 7.0], [half, 0.0, 0.0, half], [2.0, 3.0, 4.0])
    );
}

#[test]
fn instances_come_as_arrays_and_accessors() {
    let mut model = Model::triangle();
    let rotation = model.vectors(&[[0_i8, 0, 0, 127], [-127, 0, 0, 0]]);
    let attributes = json!({"ROTATION": rotation, "_ID": model.scalars(&[4_u8, 5])});
    let node =
        json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    let asset = model.with("/nodes", json!([node])).asset();
    let node = asset.nodes().unwrap().get(0).unwrap();
    let instances = node.instances().unwrap().unwrap();
    assert_eq!((instances.count, instances.translations), (2, None));
    assert_eq!(
        instances.rotations.unwrap(),
        [[0.0, 0.0, 0.0, 1.0], [-1.0, 0.0, 0.0, 0.0]]
    );
    let (name, ids) = node.instance_attributes().unwrap().get(1).unwrap();
    assert_eq!(
        (name, &*ids.unwrap().integers::<u8>().read::<u8>().unwrap()),
        ("_ID", &[4, 5][..])
    );
}

#[test]
fn cameras_and_lights_have_their_defaults() {
    let cameras = json!([
        {"type": "perspective", "perspective": {"yfov": 0.5, "znear": 1}},
        {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2, "znear": 0}},
    ]);
    let lights = json!([{"type": "spot", "range": 3}, {"type": "point", "intensity": "high"}]);
    let asset = Model::new()
        .with("/cameras", cameras)
        .with(
            "/extensions",
            json!({"KHR_lights_punctual": {"lights": lights}}),
        )
        .with(
            "/nodes",
            json!(
                [0, 1, 2]
                    .map(|light| json!({"extensions": {"KHR_lights_punctual": {"light": light}}}))
            ),
        )
        .asset();
    let projection = |index| asset.cameras().unwrap().get(index).unwrap().projection();
    let expected = Projection::Perspective {
        yfov: 0.5,
        aspect_ratio: None,
        znear: 1.0,
        zfar: None,
    };
    assert_eq!(projection(0).unwrap(), expected);
    refused(projection(1), "/cameras/1/orthographic", "zfar");

    let light = |node| asset.nodes().unwrap().get(node).unwrap().light();
    let [spot, point] = [0, 1].map(|node| light(node).unwrap().unwrap());
    let cone = LightKind::Spot {
        inner_cone_angle: 0.0,
        outer_cone_angle: std::f32::consts::FRAC_PI_4,
    };
    assert_eq!(
        (spot.kind().unwrap(), spot.range().unwrap()),
        (cone, Some(3.0))
    );
    assert_eq!(
        (spot.color().unwrap(), spot.intensity().unwrap()),
        ([1.0; 3], 1.0)
    );
    refused(
        point.intensity(),
        "/extensions/KHR_lights_punctual/lights/1/intensity",
        "a number",
    );
    refused(
        light(2),
        "/nodes/2/extensions/KHR_lights_punctual/light",
        "/extensions/KHR_lights_punctual/lights/2",
    );
}

#[test]
fn a_mesh_has_a_name_and_a_weight_for_each_target_and_materials_for_variants() {
    let mappings =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [1, 0]}]}});
    let asset = Model::triangle()
        .with(
            "/meshes/0/primitives/0/targets",
            json!([{"POSITION": 0}, {"POSITION": 0}]),
        )
        .with("/meshes/0/primitives/0/extensions", mappings)
        .with("/meshes/0/weights", json!([0.5]))
        .with("/meshes/0/extras", json!({"targetNames": ["smile"]}))
        .with("/materials", json!([{}, {}]))
        .with(
            "/extensions",
            json!({"KHR_materials_variants": {"variants": [{"name": "day"}, {"name": "night"}]}}),
        )
        .asset();
    let mesh = asset.meshes().unwrap().get(0).unwrap();
    assert_eq!(mesh.weights().unwrap(), [0.5, 0.0]);
    assert_eq!(mesh.target_names(), [Some("smile".to_owned()), None]);
    let pairs = asset.primitive(0, 0).unwrap().variant_materials().unwrap();
    let pairs = pairs
        .iter()
        .map(|(variant, material)| (variant.name().unwrap(), material.index()));
    assert_eq!(Vec::from_iter(pairs), [("night", 1), ("day", 1)]);
}

#[test]
fn bounds_are_those_of_the_positions_as_they_are_read() {
    let expected = Bounds {
        min: [-1.0, 0.0, 0.0],
        max: [1.0, 1.0, 0.0],
    };
    let declared = [
        json!({"min": [-128, 0, 0], "max": [127, 127, 0]}),
        json!({"min": [-0.99, 0, 0], "max": [0.99, 0.99, 0]}),
        json!({"min": [5, 5, 5], "max": [0, 0, 0]}),
        json!({}),
    ];
    for mut declared in declared {
        declared["normalized"] = true.into();
        let mut model = Model::new();
        model.accessor("VEC3", &[-128_i8, 0, 0, 127, 127, 0], declared);
        model.mesh(json!({"attributes": {"POSITION": 0}}));
        assert_eq!(
            model.asset().primitive(0, 0).unwrap().bounds().unwrap(),
            Some(expected)
        );
    }
}

#[test]
fn channels_of_any_target_have_a_pointer_and_accessors() {
    let mut model = Model::new();
    let (input, output) = (
        model.scalars(&[0.0_f32]),
        model.vectors(&[[0_i16, 0, 0, 32767]]),
    );
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/cameras/0/perspective/yfov"}});
    let channels = json!([
        {"sampler": 0, "target": {"node": 0, "path": "rotation"}, "extras": 1},
        {"sampler": 1, "target": {"path": "pointer", "extensions": pointer}},
    ]);
    let samplers = json!([{"input": input, "output": output, "interpolation": "STEP"}, {"input": input, "output": 9}]);
    let model = model.with(
        "/animations",
        json!([{"channels": channels, "samplers": samplers}]),
    );
    let asset = model.with("/nodes", json!([{}])).asset();
    let channels = asset
        .animations()
        .unwrap()
        .get(0)
        .unwrap()
        .channels()
        .unwrap();
    let [turn, zoom] = [0, 1].map(|index| channels.get(index).unwrap());
    assert_eq!(turn.pointer().unwrap().unwrap(), "/nodes/0/rotation");
    assert_eq!(
        (turn.interpolation().unwrap(), &*turn.extras().unwrap()),
        (Interpolation::Step, "1")
    );
    assert_eq!(
        *turn.output().unwrap().floats().read::<f32>().unwrap(),
        [0.0, 0.0, 0.0, 1.0]
    );
    assert_eq!(
        zoom.pointer().unwrap().unwrap(),
        "/cameras/0/perspective/yfov"
    );
    assert_eq!(zoom.input().unwrap().count(), 1);
    refused(
        zoom.output(),
        "/animations/0/samplers/1/output",
        "/accessors/9",
    );
}

#[test]
fn the_file_describes_itself() {
    let asset = Model::new()
        .with(
            "/asset",
            json!({"version": "2.0", "copyright": "\"Ann\"", "generator": 5, "extras": {"a": 1}}),
        )
        .with("/extensionsUsed", json!(["ACME_b"]))
        .with("/extensions", json!({"ACME_b": {"c": [2]}}))
        .with("/extras", json!("d"))
        .asset();
    let metadata = asset.metadata();
    assert_eq!(
        (metadata.version(), &*metadata.copyright().unwrap()),
        ("2.0", "\"Ann\"")
    );
    assert_eq!(metadata.generator().unwrap(), "5");
    assert_eq!(metadata.extras().unwrap(), r#"{"a":1}"#);
    assert!(metadata.extensions_used().eq(["ACME_b"]));
    assert_eq!(asset.extension("ACME_b").unwrap(), r#"{"c":[2]}"#);
    assert_eq!(asset.extras().unwrap(), r#""d""#);
}
