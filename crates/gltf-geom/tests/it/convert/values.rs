//! The values and the order that must survive.

use gltf_geom::convert::Convert;
use gltf_geom::{Asset, Primitive};
use serde_json::json;

use super::{compress, converted, format_of, glb, modes, positions, quantize, sheet, shrink};
use crate::fixture::Model;
use crate::specimens::{restarted, specimens};

/// The bits of every attribute and offset of each vertex.
fn vertices(primitive: Primitive<'_>) -> Vec<Vec<u32>> {
    let own = primitive
        .attribute_names()
        .map(|name| primitive.attribute(name));
    let offsets = primitive
        .targets()
        .flat_map(|it| it.attribute_names().map(move |name| it.attribute(name)));
    let mut vertices = vec![Vec::new(); primitive.vertex_count().unwrap()];
    for accessor in own
        .chain(offsets)
        .map(|accessor| accessor.unwrap().unwrap())
    {
        let values = accessor.floats().read::<f32>().unwrap();
        for (vertex, element) in vertices
            .iter_mut()
            .zip(values.chunks(accessor.format().components()))
        {
            vertex.extend(element.iter().map(|value| value.to_bits()));
        }
    }
    vertices
}

/// The corners of each point, line and triangle. A triangle starts at its least.
fn items(primitive: Primitive<'_>) -> Vec<Vec<Vec<u32>>> {
    let vertices = vertices(primitive);
    let corners =
        |item: &[u32]| Vec::from_iter(item.iter().map(|&corner| vertices[corner as usize].clone()));
    let turned = |&[a, b, c]: &[u32; 3]| {
        [[a, b, c], [b, c, a], [c, a, b]]
            .map(|it| corners(&it))
            .into_iter()
            .min()
            .unwrap()
    };
    let mut items = Vec::from_iter(primitive.triangles().unwrap().iter().map(turned));
    items.extend(primitive.lines().unwrap().iter().map(|line| corners(line)));
    items.extend(primitive.points().unwrap().chunks(1).map(corners));
    items
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

fn first<'a>(asset: &'a Asset<'_>) -> Primitive<'a> {
    asset.primitive(0, 0).unwrap()
}

#[test]
fn decompressing_and_dequantizing_change_no_value_and_no_order() {
    for model in specimens() {
        for options in [Convert::new(), Convert::new().dequantize(true)] {
            let (before, (after, json)) = (model.asset(), converted(&model, &options));
            for (old, new) in before.primitives().zip(after.primitives()) {
                assert_eq!((vertices(old), items(old)), (vertices(new), items(new)));
            }
            assert!(!json.to_string().contains("_compression"));
            assert!(
                options == Convert::new() || !json.to_string().contains("KHR_mesh_quantization")
            );
        }
    }
}

#[test]
fn compressing_alone_loses_nothing() {
    for model in specimens().into_iter().chain([sheet()]) {
        let (before, after) = (model.asset(), converted(&model, &compress()).0);
        for (old, new) in before.primitives().zip(after.primitives()) {
            assert_eq!(sorted(vertices(old)), sorted(vertices(new)));
            assert_eq!(sorted(items(old)), sorted(items(new)));
        }
    }
}

#[test]
fn converting_twice_changes_nothing_more() {
    for (number, model) in specimens().into_iter().chain([sheet()]).enumerate() {
        for options in modes() {
            let once = glb(&model.asset(), &options);
            assert!(
                glb(&Asset::from_slice(&once).unwrap(), &options) == once,
                "{number}: {options:?}"
            );
        }
    }
}

#[test]
fn blending_keeps_the_order_and_an_extension_also_the_first_corners() {
    let before = sheet().asset();
    assert_ne!(
        items(first(&converted(&sheet(), &compress()).0)),
        items(first(&before))
    );

    let blended = sheet()
        .with("/materials", json!([{"alphaMode": "BLEND"}]))
        .with("/meshes/0/primitives/0/material", json!(0));
    let after = converted(&blended, &compress()).0;
    assert_eq!(
        (vertices(first(&after)), items(first(&after))),
        (vertices(first(&before)), items(first(&before)))
    );

    for name in ["EXT_mesh_features", "ACME_polygons"] {
        let after = converted(
            &sheet().with("/meshes/0/primitives/0/extensions", json!({name: {}})),
            &compress(),
        )
        .0;
        assert_eq!(
            first(&after).indices().unwrap(),
            first(&before).indices().unwrap()
        );
    }
}

#[test]
fn restarts_survive_a_change_of_index_type() {
    let lengths = |asset: &Asset<'_>| Vec::from_iter(asset.primitives().map(|it| items(it).len()));
    for options in modes() {
        assert_eq!(
            lengths(&converted(&restarted(), &options).0),
            lengths(&restarted().asset())
        );
    }
}

#[test]
fn primitives_that_share_vertices_still_do() {
    let mut model = sheet();
    let lines = model.scalars(&[5_u8, 60, 60, 3]);
    model.mesh(json!({"attributes": {"POSITION": 0}, "indices": lines, "mode": 1}));
    model.add("nodes", json!({"mesh": 1, "scale": [3, 3, 3]}));
    let (_, json) = converted(&model, &shrink());
    assert_eq!(json["accessors"].as_array().unwrap().len(), 3);
    assert_eq!(json["nodes"][2]["scale"], json["nodes"][3]["scale"]);
}

#[test]
fn vertices_that_coincide_in_two_primitives_still_do() {
    let (mut model, shared) = (Model::new(), [0.123_f32, 0.456, 0.789]);
    let corners = [
        [shared, [0.0; 3], [0.1, 0.0, 0.0]],
        [shared, [5.0; 3], [9.0, 0.0, 0.0]],
    ];
    let primitives =
        corners.map(|points| json!({"attributes": {"POSITION": positions(&mut model, &points)}}));
    model.add("meshes", json!({"primitives": primitives}));
    let (asset, _) = converted(&model.with("/nodes", json!([{"mesh": 0}])), &quantize());
    let [a, b] = [0, 1].map(|n| asset.primitive(0, n).unwrap().positions().unwrap().unwrap()[0]);
    assert_eq!((a, format_of(&asset, "POSITION")), (b, "VEC3 u16".into()));
}

#[test]
fn weights_total_exactly_one_over_all_their_sets() {
    let mut model = Model::triangle();
    for set in 0..2_u16 {
        let (weights, joints) = (
            model.vectors(&[[1.0_f32 / 7.0, 1.0 / 7.0, 1.0 / 7.0, 0.5 / 7.0]; 3]),
            [0, 1, 2, 3].map(|n| n + 4 * set),
        );
        model.primitive()["attributes"][format!("WEIGHTS_{set}")] = weights.into();
        model.primitive()["attributes"][format!("JOINTS_{set}")] =
            model.vectors(&[joints; 3]).into();
    }
    let joints = Vec::from_iter((0..8).map(|_| model.add("nodes", json!({}))));
    model.add("nodes", json!({"mesh": 0, "skin": 0, "children": joints}));
    model.add("skins", json!({"joints": joints}));
    for (bound, total) in [(0.1, 255), (0.001, 65535)] {
        let (asset, _) = converted(&model, &quantize().max_position_error(bound));
        let set = |name| {
            first(&asset)
                .attribute(name)
                .unwrap()
                .unwrap()
                .integers::<u32>()
                .read::<[u32; 4]>()
                .unwrap()[0]
        };
        assert_eq!(
            set("WEIGHTS_0")
                .iter()
                .chain(&set("WEIGHTS_1"))
                .sum::<u32>(),
            total
        );
        assert_eq!(format_of(&asset, "JOINTS_1"), "VEC4 u8");
    }
}

#[test]
fn a_target_that_moves_few_vertices_is_sparse() {
    let (mut model, mut offsets) = (sheet(), [[0.0; 3]; 64]);
    offsets[40] = [0.25, 0.0, -0.5];
    model.primitive()["targets"] = json!([{"POSITION": positions(&mut model, &offsets)}]);
    let (asset, json) = converted(&model, &shrink());
    assert_eq!(json["accessors"][2]["sparse"]["count"], 1);
    let moved = first(&asset)
        .targets()
        .next()
        .unwrap()
        .attribute("POSITION")
        .unwrap()
        .unwrap();
    assert!(
        moved
            .floats()
            .read::<[f32; 3]>()
            .unwrap()
            .contains(&offsets[40])
    );
}

#[test]
fn small_matrices_keep_their_padding() {
    let mut model = Model::triangle();
    let columns = Vec::from_iter((1..=9_u8).flat_map(|n| [n, n + 10, n + 20, 0]));
    let view = model.view(&columns, json!({}));
    let accessor = model.add(
        "accessors",
        json!({"bufferView": view, "componentType": 5121, "type": "MAT3", "count": 3}),
    );
    model.primitive()["attributes"]["_FRAME"] = accessor.into();
    let (before, after) = (model.asset(), converted(&model, &compress()).0);
    assert_eq!(
        sorted(vertices(first(&before))),
        sorted(vertices(first(&after)))
    );
}

#[test]
fn a_mesh_that_threads_share_keeps_its_triangles_and_gives_the_same_bytes() {
    const SIDE: u32 = 200;
    let mut model = Model::new();
    let point = |n: u32| [(n % SIDE) as f32, (n / SIDE) as f32, 0.0];
    let points = positions(&mut model, &Vec::from_iter((0..SIDE * SIDE).map(point)));
    let cells = (0..SIDE * (SIDE - 1)).filter(|n| n % SIDE < SIDE - 1);
    let corners = cells.flat_map(|n| [n, n + 1, n + SIDE, n + 1, n + SIDE + 1, n + SIDE]);
    let indices = model.scalars(&Vec::from_iter(corners));
    model.mesh(json!({"attributes": {"POSITION": points}, "indices": indices}));

    let open = |threads| {
        gltf_geom::Options::new()
            .threads(threads)
            .open_bytes(model.glb())
    };
    let [one, several] = [1, 3].map(|threads| glb(&open(threads).unwrap(), &shrink()));
    assert!(one == several);
    let (before, after) = (model.asset(), Asset::from_owner(one).unwrap());
    assert!(sorted(items(first(&before))) == sorted(items(first(&after))));
}

#[test]
fn filtered_floats_that_cannot_be_copied_are_quantized_at_once() {
    // A mesh that no node places gets the exponential filter.
    let unplaced = sheet().with("/nodes/0/mesh", json!(null));
    let options = shrink().max_position_error(0.001);
    let bytes = glb(&unplaced.asset(), &options);
    let text = Asset::from_slice(&bytes).unwrap().json().into_owned();
    assert!(text.contains("EXPONENTIAL"));
    let model = Model {
        json: serde_json::from_str(&text.replace("EXT_meshopt", "KHR_meshopt")).unwrap(),
        bin: bytes[28 + text.len().next_multiple_of(4)..].to_vec(),
    };
    let (asset, _) = converted(&model.with("/nodes/0/mesh", json!(0)), &options);
    assert_eq!(format_of(&asset, "POSITION"), "VEC3 u16");
}
