//! Small files in which one thing is used many times over. The command line's tests use them too.
//!
//! Each has something of size `size` with `uses` users, so a reader that copies it for each user
//! needs far more memory than the file has bytes.

use serde_json::{Value, json};

use crate::fixture::Model;

/// Adds one kind of multiplication to a model, given `size` and `uses`.
pub type Multiplier = fn(&mut Model, usize, usize);

pub const MULTIPLIERS: [(&str, Multiplier); 14] = [
    ("weights by nodes", |model, size, uses| {
        model.primitive()["targets"] = json!([{"POSITION": 0}]);
        model.json["meshes"][0]["weights"] = json!(vec![1; size]);
        place(model, uses, json!({"mesh": 0}));
    }),
    ("targets by nodes", |model, size, uses| {
        model.primitive()["targets"] = json!(vec![json!({"POSITION": 0}); size / 8]);
        model.json["meshes"][0]["weights"] = json!(vec![1; size / 8]);
        place(model, uses, json!({"mesh": 0}));
    }),
    ("a node's name by instances", |model, size, uses| {
        let offsets = zeros(model, "VEC3", 4 * uses);
        let instances =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": offsets}}});
        place(
            model,
            1,
            json!({"mesh": 0, "name": name(size), "extensions": instances}),
        );
    }),
    ("a mesh's name by nodes", |model, size, uses| {
        model.json["meshes"][0]["name"] = name(size);
        place(model, uses, json!({"mesh": 0}));
    }),
    ("names by primitives", |model, size, uses| {
        let material = model.add("materials", json!({"name": name(size)}));
        let primitives = vec![json!({"attributes": {"POSITION": 0}, "material": material}); uses];
        let mesh = model.add(
            "meshes",
            json!({"name": name(size), "primitives": primitives}),
        );
        place(model, 1, json!({"mesh": mesh, "name": name(size)}));
    }),
    (
        "an accessor's name and bounds by primitives",
        |model, size, uses| {
            model.json["accessors"][0]["name"] = name(size);
            model.json["accessors"][0]["min"] = json!(vec![0; size]);
            for _ in 0..uses {
                model.mesh(json!({"attributes": {"POSITION": 0}}));
            }
        },
    ),
    (
        "a missing buffer's name by accessors",
        |model, size, uses| {
            let buffer = model.add("buffers", json!({"uri": name(size), "byteLength": 12}));
            let view = model.add("bufferViews", json!({"buffer": buffer, "byteLength": 12}));
            for _ in 0..uses / 2 {
                let accessor =
                    json!({"bufferView": view, "componentType": 5126, "type": "VEC3", "count": 1});
                let accessor = model.add("accessors", accessor);
                let mesh = model.mesh(json!({"attributes": {"POSITION": 0, "NORMAL": accessor}}));
                place(model, 1, json!({"mesh": mesh}));
            }
        },
    ),
    ("vertices by instances", |model, size, uses| {
        let (positions, offsets) = (zeros(model, "VEC3", size), zeros(model, "VEC3", uses));
        let mesh = model.mesh(json!({"attributes": {"POSITION": positions}}));
        let instances =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": offsets}}});
        place(model, 1, json!({"mesh": mesh, "extensions": instances}));
    }),
    ("a view by accessors", |model, size, uses| {
        let view = model.view(&vec![0; 6 * size], json!({}));
        for _ in 0..uses / 2 {
            let accessor = json!({"bufferView": view, "componentType": 5121, "type": "VEC3", "count": 2 * size});
            let accessor = model.add("accessors", accessor);
            let mesh = model.mesh(json!({"attributes": {"POSITION": accessor}, "mode": 6}));
            place(model, 1, json!({"mesh": mesh}));
        }
    }),
    ("paths through shared nodes", |model, size, uses| {
        let leaf = model.add("nodes", json!({"mesh": 0}));
        let inner = model.add("nodes", json!({"children": vec![leaf; size]}));
        place(model, 1, json!({"children": vec![inner; uses]}));
    }),
    ("joints by nodes", |model, size, uses| {
        let skin = model.add("skins", json!({"joints": vec![0; size]}));
        bind(model);
        place(model, uses, json!({"mesh": 0, "skin": skin}));
    }),
    ("bind matrices by skins", |model, size, uses| {
        let matrices = zeros(model, "MAT4", size);
        bind(model);
        for _ in 0..uses / 2 {
            let skin = model.add(
                "skins",
                json!({"joints": [0], "inverseBindMatrices": matrices}),
            );
            place(model, 1, json!({"mesh": 0, "skin": skin}));
        }
    }),
    ("keys by channels", |model, size, uses| {
        let times = model.scalars(&Vec::from_iter((0..size).map(|key| key as f32)));
        let sampler = json!({"input": times, "output": zeros(model, "VEC3", size)});
        let first = place(model, uses / 2, json!({"mesh": 0}));
        let channel =
            |n| json!({"sampler": n, "target": {"node": first + n, "path": "translation"}});
        let channels = Vec::from_iter((0..uses / 2).map(channel));
        model.add(
            "animations",
            json!({"samplers": vec![sampler; uses / 2], "channels": channels}),
        );
    }),
    ("animated weights by channels", |model, size, uses| {
        model.primitive()["targets"] = json!(vec![json!({}); size]);
        let sampler =
            json!({"input": model.scalars(&[0_f32]), "output": zeros(model, "SCALAR", size)});
        let first = place(model, uses / 2, json!({"mesh": 0}));
        let channel = |n| json!({"sampler": 0, "target": {"node": first + n, "path": "weights"}});
        let channels = Vec::from_iter((0..uses / 2).map(channel));
        model.add(
            "animations",
            json!({"samplers": [sampler], "channels": channels}),
        );
    }),
];

/// One triangle on one node, for multipliers to add to.
pub fn base() -> Model {
    let model = Model::triangle().with("/nodes", json!([{"mesh": 0}]));
    model.with("/scenes", json!([{"nodes": [0]}]))
}

/// Repeats the model's first view `uses` times, each with its own copy of the first mesh.
///
/// For a model of one compressed stream, that makes each copy decode it anew.
pub fn repeat_stream(model: &Model, uses: usize) -> Model {
    let mut many = model.clone();
    let accessors = model.json["accessors"].as_array().unwrap();
    for _ in 0..uses {
        let view = many.add("bufferViews", model.json["bufferViews"][0].clone());
        let mut primitive = model.json["meshes"][0]["primitives"][0].clone();
        for reference in primitive["attributes"]
            .as_object_mut()
            .unwrap()
            .values_mut()
        {
            let mut accessor = accessors[reference.as_u64().unwrap() as usize].clone();
            accessor
                .get_mut("bufferView")
                .into_iter()
                .for_each(|own| *own = view.into());
            *reference = many.add("accessors", accessor).into();
        }
        if let Some(own) =
            primitive.pointer_mut("/extensions/KHR_draco_mesh_compression/bufferView")
        {
            *own = view.into();
        }
        many.mesh(primitive);
    }
    many
}

fn name(size: usize) -> Value {
    "n".repeat(4 * size).into()
}

fn zeros(model: &mut Model, element: &str, count: usize) -> usize {
    model.add(
        "accessors",
        json!({"componentType": 5126, "type": element, "count": count}),
    )
}

/// Gives the triangle joints and weights.
fn bind(model: &mut Model) {
    let (joints, weights) = (
        model.vectors(&[[0_u8; 4]; 3]),
        model.normalized(&[[255_u8, 0, 0, 0]; 3]),
    );
    model.primitive()["attributes"]["JOINTS_0"] = joints.into();
    model.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
}

/// Adds copies of a node to the scene, and returns the index of the first.
fn place(model: &mut Model, copies: usize, node: Value) -> usize {
    let first = model.json["nodes"].as_array().unwrap().len();
    for _ in 0..copies {
        let node = model.add("nodes", node.clone());
        let roots = model.json["scenes"][0]["nodes"].as_array_mut().unwrap();
        roots.push(node.into());
    }
    first
}
