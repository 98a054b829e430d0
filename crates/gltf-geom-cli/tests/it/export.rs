//! `export` and `info --bounds`. Other readers check the files' contents, in tests/test_export.py.

use std::fs;

use serde_json::json;
use tempfile::tempdir;

use crate::fixture::Model;
use crate::program::{SAMPLE, run};

#[test]
fn obj_has_named_objects_srgb_colours_and_v_pointing_up() {
    let (folder, mut model) = (tempdir().unwrap(), Model::triangle());
    let (uvs, colors) = (
        model.vectors(&[[0.5_f32, 0.25]; 3]),
        model.vectors(&[[0.0_f32, 0.001953125, 1.0]; 3]),
    );
    model.primitive()["attributes"] = json!({"POSITION": 0, "TEXCOORD_0": uvs, "COLOR_0": colors});
    model.json["nodes"] = json!([{"mesh": 0, "name": "a b\nf 1 1 1 #\\"}, {"mesh": 0}]);
    model.write(folder.path(), "in.glb");

    run(folder.path(), &["export", "in.glb", "-o", "OUT.OBJ"]).output();
    let text = fs::read_to_string(folder.path().join("OUT.OBJ")).unwrap();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(
        lines[2],
        format!("v 1.0 0.0 0.0 0.0 {} 1.0", 12.92_f32 / 512.0)
    );
    assert_eq!(
        lines[12..],
        [
            "vt 0.5 0.75",
            "o a_b_f_1_1_1___",
            "f 1/1 2/2 3/3",
            "o node_1",
            "f 4/4 5/5 6/6"
        ]
    );
}

#[test]
fn it_says_what_a_format_cannot_hold() {
    let (folder, mut model) = (tempdir().unwrap(), Model::triangle());
    model.mesh(json!({"attributes": {"POSITION": 0, "COLOR_0": 0}, "mode": 3}));
    model.write(folder.path(), "in.glb");
    let warning = |output| run(folder.path(), &["export", "in.glb", "-o", output]).stderr;
    assert_eq!(
        warning("out.stl"),
        "warning: left out what STL cannot hold: 2 lines, colours\n"
    );
    assert_eq!(warning("out.ply"), "");
}

#[test]
fn it_names_what_the_model_has_and_a_static_mesh_lacks() {
    let (folder, mut model) = (tempdir().unwrap(), Model::triangle());
    let uvs = model.vectors(&[[0.0_f32; 2]; 3]);
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "TEXCOORD_0": uvs, "TEXCOORD_1": uvs, "_HEAT": 0});
    model.primitive()["targets"] = json!([{"POSITION": 0}]);
    model.json["nodes"] = json!([{"mesh": 0}]);
    model.json["skins"] = json!([{"joints": [0]}]);
    model.json["animations"] = json!([{"channels": [], "samplers": []}]);
    model.json["materials"] = json!([{}]);
    model.json["images"] = json!([{"uri": "skin.png"}]);
    model.write(folder.path(), "in.glb");

    let (rig, rest) = (
        "skins, animations, morph targets, ",
        "materials, textures, further UV sets, custom attributes\n",
    );
    let left_out = |options: &[&str]| {
        let run = run(
            folder.path(),
            &[&["export", "in.glb", "-o"], options].concat(),
        );
        run.stderr.split_once("the model's ").unwrap().1.to_owned()
    };
    assert_eq!(left_out(&["out.glb"]), [rig, rest].concat());
    assert_eq!(left_out(&["out.obj"]), [rig, rest].concat());
    assert_eq!(
        left_out(&["out.glb", "--animation", "0"]),
        [rig, rest].concat()
    );
    assert_eq!(left_out(&["out.obj", "--animation", "0"]), rest);

    run(folder.path(), &["batch", "in.glb", "-o", "out"]).output();
    let entry = &crate::batch::manifest(folder.path())["in.glb"];
    assert_eq!(entry["left_out"].as_array().unwrap().len(), 7);
}

#[test]
fn obj_has_few_of_the_point_statements_that_blender_warns_of() {
    let (folder, mut model) = (tempdir().unwrap(), Model::new());
    let positions = model.vectors(&[[0.0_f32; 3]; 1500]);
    let cloud = json!({"attributes": {"POSITION": positions}, "mode": 0});
    let points_on_each_line = |model: &Model| {
        model.write(folder.path(), "in.glb");
        let arguments = ["export", "in.glb", "-o", "-", "--format", "obj"];
        let text = run(folder.path(), &arguments).output();
        let statements = text.lines().filter_map(|line| line.strip_prefix("p "));
        Vec::from_iter(statements.map(|line| line.split(' ').count()))
    };
    model.mesh(cloud.clone());
    assert_eq!(points_on_each_line(&model), [0; 0]);
    model.mesh(cloud);
    assert_eq!(points_on_each_line(&model), [1024, 476, 1024, 476]);
}

#[test]
fn npz_entries_can_be_walked_in_order_as_cnpy_does() {
    let folder = tempdir().unwrap();
    run(folder.path(), &["export", SAMPLE, "-o", "a.npz"]).output();
    let bytes = fs::read(folder.path().join("a.npz")).unwrap();
    let (mut rest, mut names) = (&bytes[..], Vec::new());
    while rest.starts_with(b"PK\x03\x04") {
        let number = |at: usize, n| rest[at..][..n].iter().rfold(0, |a, &b| a << 8 | b as usize);
        let (flags, size) = (number(6, 2), number(18, 4));
        let (name, extra) = (number(26, 2), number(28, 2));
        assert_eq!(flags & 8, 0, "there is a data descriptor");
        names.push(str::from_utf8(&rest[30..][..name]).unwrap());
        rest = &rest[30 + name + extra + size..];
    }
    assert!(rest.starts_with(b"PK\x01\x02"));
    assert_eq!(
        (names[0], names[names.len() - 1]),
        ("positions.npy", "unit.npy")
    );
}

#[test]
fn it_never_overwrites_the_model_or_its_buffer() {
    let folder = tempdir().unwrap();
    let path = Model::triangle().write(folder.path(), "in.glb");
    Model::triangle().write(folder.path(), "text.gltf");
    run(folder.path(), &["export", "in.glb", "-o", "./in.glb"]).fails(2, "refusing to overwrite");
    run(
        folder.path(),
        &["export", "text.gltf", "-o", "text.bin", "--format", "ply"],
    )
    .fails(2, "refusing to overwrite");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in.glb", folder.path().join("link.glb")).unwrap();
        run(folder.path(), &["export", "in.glb", "-o", "link.glb"])
            .fails(2, "refusing to overwrite");
    }
    assert_eq!(fs::read(path).unwrap(), Model::triangle().glb());
}

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let (folder, mut model) = (tempdir().unwrap(), Model::triangle());
    model.primitive()["attributes"]["POSITION"] = model.vectors(&[[f32::NAN; 3]; 3]).into();
    model.write(folder.path(), "in.glb");
    fs::write(folder.path().join("out.glb"), "old").unwrap();

    for output in ["out.glb", "new.obj", "new.stl"] {
        run(folder.path(), &["export", "in.glb", "-o", output]).fails(1, "NaN");
    }
    run(folder.path(), &["export", "in.glb", "-o", "out.fbx"]).fails(2, "obj, ply, stl, npz, glb");
    run(folder.path(), &["export", "in.glb", "-o", "absent/out.ply"]).fails(1, "absent/out.ply");
    run(
        folder.path(),
        &["export", "in.glb", "-o", "out.glb", "--animation", "Run"],
    )
    .fails(2, "no animation Run");
    assert_eq!(fs::read(folder.path().join("out.glb")).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);

    run(folder.path(), &["export", SAMPLE, "-o", "out.glb"]).output();
    assert!(
        fs::read(folder.path().join("out.glb"))
            .unwrap()
            .starts_with(b"glTF")
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_one_clear_error_in_every_format() {
    for format in ["obj", "ply", "stl", "npz", "glb"] {
        let full = run(
            ".".as_ref(),
            &["export", SAMPLE, "-o", "/dev/full", "--format", format],
        );
        assert_eq!(full.stderr.lines().count(), 1, "{}", full.stderr);
        full.fails(1, "/dev/full: No space left");
    }
}

#[test]
fn info_gives_the_world_bounds_on_request() {
    let folder = tempdir().unwrap();
    let nodes = json!([{"mesh": 0, "scale": [2, -3, 1], "translation": [0, 0, 7]}]);
    Model::triangle()
        .with("/nodes", nodes)
        .write(folder.path(), "in.glb");
    let info = run(folder.path(), &["info", "in.glb", "--bounds", "--json"]).json();
    assert_eq!(
        info["bounds"],
        json!({"min": [0.0, -3.0, 7.0], "max": [2.0, 0.0, 7.0]})
    );
    assert!(
        run(folder.path(), &["info", "in.glb", "--bounds"])
            .output()
            .contains("[0.0, -3.0, 7.0] to [2.0, 0.0, 7.0]")
    );
}

#[test]
fn an_stl_header_has_room_for_a_place_on_the_earth() {
    let place = [-4315478.123456789, -2345678.987654321, -4123456.789012345];
    let node = json!([{"mesh": 0, "translation": place, "scale": [0.3, 0.3, 0.3]}]);
    let folder = tempdir().unwrap();
    let model = Model::triangle().with("/nodes", node);
    model.write(folder.path(), "a.glb");
    run(folder.path(), &["export", "a.glb", "-o", "a.stl", "--fit"]);

    let bytes = std::fs::read(folder.path().join("a.stl")).unwrap();
    let words = str::from_utf8(&bytes[..80]).unwrap().split(' ');
    let numbers: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
    let expected = [place[0] + 0.15, place[1] + 0.15, place[2], 0.3];
    assert_eq!(numbers.len(), 4);
    for (number, expected) in numbers.iter().zip(expected) {
        assert!((number - expected).abs() < 1e-3, "{numbers:?}");
    }
}
