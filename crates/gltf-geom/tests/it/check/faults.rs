//! A sound model that has everything, and the faults of faults.txt made in it one at a time.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{check, errors};
use crate::fixture::Model;

const SHORTHAND: [(char, &str); 5] = [
    ('M', "/materials/0"),
    ('L', "/extensions/KHR_lights_punctual/lights"),
    ('P', "/meshes/0/primitives/0"),
    ('A', "/animations/0"),
    (
        'I',
        "/nodes/4/extensions/EXT_mesh_gpu_instancing/attributes",
    ),
];

/// Accessors 0 to 7 are in the views of the same number, and 9 to 14 in the next view up.
fn sound() -> Model {
    let mut model = Model::triangle();
    let attributes = json!({
        "POSITION": 0,
        "NORMAL": model.vectors(&[[0.0_f32, 0.0, 1.006]; 3]),
        "TANGENT": model.vectors(&[[1.0_f32, 0.0, 0.0, -1.0]; 3]),
        "TEXCOORD_0": model.vectors(&[[0.5_f32, 2.0]; 3]),
        "COLOR_0": model.vectors(&[[0.0_f32, 0.5, 1.0]; 3]),
        "JOINTS_0": model.vectors(&[[0_u8, 1, 0, 0]; 3]),
        "WEIGHTS_0": model.normalized(&[[155_u8, 100, 0, 0]; 3]),
    });
    for view in 0..8 {
        model.json["bufferViews"][view]["target"] = if view == 1 { 34963 } else { 34962 }.into();
    }
    let sparse = json!({
        "count": 2,
        "indices": {"bufferView": model.view(&[0, 2], json!({})), "componentType": 5121},
        "values": {"bufferView": model.view(bytemuck::cast_slice(&[0.1_f32; 6]), json!({}))},
    });
    let offsets = json!({
        "componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse,
        "min": [0, 0, 0], "max": [0.1, 0.1, 0.1],
    });
    let target = json!({"POSITION": model.add("accessors", offsets)});
    *model.primitive() =
        json!({"attributes": attributes, "indices": 1, "material": 0, "targets": [target]});
    model.mesh(json!({"attributes": {"POSITION": 0}}));

    let binds = model.vectors(&[glam::Mat4::IDENTITY.to_cols_array(); 2]);
    let times = model.accessor("SCALAR", &[0_f32, 1.0], json!({"min": [0], "max": [1]}));
    let spline = model.vectors(&[[0_f32; 4], [0.0, 0.0, 0.0, 1.0], [0.0; 4]].repeat(2));
    let samplers = json!([
        {"input": times, "output": spline, "interpolation": "CUBICSPLINE"},
        {"input": times, "output": model.scalars(&[0_f32, 1.0])},
    ]);
    let channels = json!([
        {"sampler": 0, "target": {"node": 2, "path": "rotation"}},
        {"sampler": 1, "target": {"node": 0, "path": "weights"}},
    ]);
    let instances = json!({"attributes": {
        "TRANSLATION": model.vectors(&[[1_f32, 2.0, 3.0]; 2]),
        "ROTATION": model.normalized(&[[0_i16, 0, 0, -32768]; 2]),
    }});
    let nodes = json!([
        {"mesh": 0, "skin": 0}, {"children": [2, 3]}, {}, {},
        {"mesh": 1, "extensions": {"EXT_mesh_gpu_instancing": instances}},
    ]);
    model
        .with("/extensionsUsed", json!(["EXT_mesh_gpu_instancing"]))
        .with("/meshes/0/weights", json!([0.5]))
        .with("/materials", json!([{"normalTexture": {"index": 0}}]))
        .with("/textures", json!([{}]))
        .with("/nodes", nodes)
        .with("/scenes", json!([{"nodes": [0, 1, 4]}]))
        .with(
            "/skins",
            json!([{"joints": [2, 3], "skeleton": 1, "inverseBindMatrices": binds}]),
        )
        .with(
            "/animations",
            json!([{"samplers": samplers, "channels": channels}]),
        )
}

fn expand(pointer: &str) -> String {
    let long = SHORTHAND
        .iter()
        .find_map(|(short, long)| Some(format!("{long}{}", pointer.strip_prefix(*short)?)));
    long.unwrap_or_else(|| pointer.trim_start_matches('-').to_owned())
}

fn edit(mut model: Model, edit: &str) -> Model {
    let (place, value) = edit.split_once('=').unwrap();
    let value: Value = serde_json::from_str(value).unwrap();
    let Some((Ok(view), component)) = place
        .split_once(':')
        .map(|(view, rest)| (view.parse::<usize>(), rest))
    else {
        return model.with(&expand(place), value);
    };
    let numbers = value
        .as_array()
        .unwrap()
        .iter()
        .map(|number| number.as_f64().unwrap());
    let bytes: Vec<u8> = match component {
        "u8" => numbers.map(|number| number as u8).collect(),
        "u16" => numbers
            .flat_map(|number| (number as u16).to_le_bytes())
            .collect(),
        _ => numbers
            .flat_map(|number| (number as f32).to_le_bytes())
            .collect(),
    };
    let start = model.json["bufferViews"][view]["byteOffset"]
        .as_u64()
        .unwrap() as usize;
    model.bin[start..][..bytes.len()].copy_from_slice(&bytes);
    model
}

#[test]
fn the_sound_model_has_no_message_of_any_severity() {
    assert_eq!(check(&sound()).to_string(), "no errors");
}

#[test]
fn each_fault_is_reported_where_it_is_with_no_other_error() {
    let lines = include_str!("faults.txt").lines();
    let mut missed = Vec::new();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (fault, consequences) = line.split_once(" => ").unwrap_or((line, ""));
        let mut words = fault.split(' ');
        let expected = (
            words.next().unwrap().to_owned(),
            expand(words.next().unwrap()),
        );
        let report = check(&words.fold(sound(), edit));
        let mut messages = report.issues.messages.iter();
        let is_found =
            messages.any(|message| (message.code.to_string(), message.pointer.clone()) == expected);
        let others = errors(&report)
            .into_iter()
            .map(|(code, _)| code.to_string());
        let others: BTreeSet<_> = others.filter(|code| *code != expected.0).collect();
        if !is_found || !others.iter().eq(consequences.split_whitespace()) {
            missed.push(format!("{fault} => {others:?}\n{report}"));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n\n"));
}

#[test]
fn what_an_extension_allows_is_no_error() {
    let declare = |name: &str| {
        let used = json!(["EXT_mesh_gpu_instancing", name]);
        sound()
            .with("/extensionsUsed", used)
            .with("/extensionsRequired", json!([name]))
    };
    for (extension, edits) in [
        ("KHR_mesh_quantization", "/accessors/4/componentType=5122"),
        ("KHR_mesh_primitive_restart", "P/mode=5 1:u16=[65535]"),
        (
            "KHR_texture_transform",
            r#"/materials/0/normalTexture={"index":0,"texCoord":1,"extensions":{"KHR_texture_transform":{"texCoord":0}}}"#,
        ),
    ] {
        assert!(
            !check(&edits.split(' ').fold(sound(), edit)).is_valid(),
            "{extension}"
        );
        assert_eq!(
            errors(&check(&edits.split(' ').fold(declare(extension), edit))),
            []
        );
    }
}

#[test]
fn a_broken_part_does_not_hide_the_others() {
    let edits = [
        "/accessors/4/count=9",
        "/materials/0=[]",
        "1:u16=[3]",
        "11:f32=[-1]",
    ];
    let report = check(&edits.into_iter().fold(sound(), edit)).to_string();
    for code in ["TOO_LONG", "TYPE_MISMATCH", "INDEX_OOB", "INPUT_NEGATIVE"] {
        assert!(report.contains(code), "{report}");
    }
}
