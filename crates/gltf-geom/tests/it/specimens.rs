//! Small readable models that between them use every feature. They are cut, mutated and fuzzed.
//!
//! Only [`restarted`] breaks a rule that could explain a refusal, and so excuse its mutations'.

use serde_json::json;

use crate::fixture::{Model, TRIANGLE};
use crate::streams::{Draco, KHR_MESHOPT, Meshopt};

/// Those that this build has the decoders for.
pub fn specimens() -> Vec<Model> {
    let mut models = vec![
        Model::triangle(),
        quantized(interleaved()),
        sparse(),
        quantized(animated()),
        embedded(&sparse()),
        restarted(),
    ];
    if cfg!(feature = "meshopt") {
        let names = ["floats v0", "OCTAHEDRAL 4 8 v1", "TRIANGLES 2", "INDICES 4"];
        models.extend(names.map(|name| Meshopt::named(name).model(KHR_MESHOPT)));
    }
    if cfg!(feature = "draco") {
        let names = ["edgebreaker", "sequential", "kd-tree points"];
        models.extend(names.map(draco));
    }
    models
}

/// The streams have joints without weights, and colours that do not say that they are normalized.
fn draco(name: &str) -> Model {
    let mut stream = Draco::named(name);
    for attribute in &mut stream.attributes {
        match &*attribute.name {
            "JOINTS_0" => attribute.name = "_JOINTS".into(),
            "COLOR_0" => attribute.accessor["normalized"] = true.into(),
            _ => {}
        }
    }
    stream.model()
}

fn quantized(model: Model) -> Model {
    let names = json!(["KHR_mesh_quantization"]);
    model
        .with("/extensionsUsed", names.clone())
        .with("/extensionsRequired", names)
}

/// The same model with its buffer in a data URI.
pub fn embedded(model: &Model) -> Model {
    if model.bin.is_empty() {
        return model.clone();
    }
    let digits = base64_simd::STANDARD.encode_to_string(&model.bin);
    let uri = format!("data:application/octet-stream;base64,{digits}");
    Model {
        bin: Vec::new(),
        ..model.clone().with("/buffers/0/uri", uri.into())
    }
}

/// Quantized attributes and padded matrices in one view, drawn in every mode.
fn interleaved() -> Model {
    let mut model = Model::new();
    let bytes: Vec<u8> = (0..4 * 32).map(|byte| 2 * byte).collect();
    let view = model.view(&bytes, json!({"byteStride": 32}));
    let mut attributes = json!({});
    for (name, offset, component, element, normalized) in [
        ("POSITION", 0, 5122, "VEC3", false),
        ("NORMAL", 8, 5120, "VEC3", true),
        ("TEXCOORD_0", 12, 5123, "VEC2", true),
        ("COLOR_0", 16, 5121, "VEC3", true),
        ("_MATRIX", 20, 5120, "MAT3", false),
    ] {
        let accessor = json!({
            "bufferView": view, "byteOffset": offset, "count": 4,
            "componentType": component, "type": element, "normalized": normalized,
        });
        attributes[name] = model.add("accessors", accessor).into();
    }
    let indices = model.scalars(&[0_u8, 1, 2, 3, 2, 1]);
    model.mesh(json!({"attributes": attributes, "indices": indices, "mode": 5}));
    for mode in [0, 1, 2, 3, 6] {
        model.mesh(json!({"attributes": {"POSITION": 0}, "mode": mode}));
    }
    model
}

/// A strip that restarts, which glTF forbids and the reader takes.
pub fn restarted() -> Model {
    let mut model = Model::triangle();
    model.primitive()["indices"] = model.scalars(&[0_u8, 1, 2, 255, 2, 1, 0]).into();
    model.with("/meshes/0/primitives/0/mode", 5.into())
}

/// Sparse positions, and a morph target that is sparse over zeros.
fn sparse() -> Model {
    let mut model = Model::triangle();
    let indices = model.view(&[0, 2], json!({}));
    let values = model.view(bytemuck::cast_slice(&TRIANGLE[1..]), json!({}));
    let sparse = json!({
        "count": 2,
        "indices": {"bufferView": indices, "byteOffset": 0, "componentType": 5121},
        "values": {"bufferView": values, "byteOffset": 0},
    });
    let target = json!({"componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse});
    model.primitive()["targets"] = json!([{"POSITION": model.add("accessors", target)}]);
    model
        .with("/accessors/0/sparse", sparse)
        .with("/meshes/0/weights", json!([0.5]))
}

/// A scene with a skin, instances, a texture transform and an animation.
fn animated() -> Model {
    let mut model = Model::triangle();
    let attributes = [
        ("JOINTS_0", model.vectors(&[[0_u8, 1, 0, 0]; 3])),
        ("WEIGHTS_0", model.normalized(&[[155_u8, 100, 0, 0]; 3])),
        ("TANGENT", model.normalized(&[[127_i8, 0, 0, 127]; 3])),
        (
            "TEXCOORD_0",
            model.normalized(&[[0_u8, 0], [255, 0], [0, 255]]),
        ),
    ];
    for (name, accessor) in attributes {
        model.primitive()["attributes"][name] = accessor.into();
    }
    model.primitive()["material"] = 0.into();
    let binds = model.vectors(&[glam::Mat4::IDENTITY.to_cols_array(); 2]);
    let times = model.accessor(
        "SCALAR",
        &[0_f32, 1.0, 2.0],
        json!({"min": [0], "max": [2]}),
    );
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}});
    let instances = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    model
        .with("/scene", 0.into())
        .with("/textures", json!([{}]))
        .with("/scenes", json!([{"name": "all", "nodes": [0, 1]}]))
        .with(
            "/nodes",
            json!([
                {"mesh": 0, "skin": 0},
                {"children": [2], "rotation": [0, 1, 0, 0], "scale": [1, -1, 1]},
                {"mesh": 0, "extensions": instances},
            ]),
        )
        .with(
            "/skins",
            json!([{"joints": [1, 2], "inverseBindMatrices": binds}]),
        )
        .with(
            "/materials",
            json!([{"pbrMetallicRoughness": {"baseColorTexture": texture}}]),
        )
        .with(
            "/animations",
            json!([{
                "samplers": [{"input": times, "output": 0, "interpolation": "LINEAR"}],
                "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
            }]),
        )
}
