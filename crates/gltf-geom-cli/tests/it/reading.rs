//! What `info`, `dump` and `explain` have in common: options, exit statuses and safe output.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::fixture::Model;
use crate::program::{SAMPLE, command, run};

const COMMANDS: [&str; 3] = ["info", "dump", "explain"];

/// A folder with the model in `a.glb`.
pub fn folder_with(model: &Model) -> TempDir {
    let folder = tempdir().unwrap();
    model.write(folder.path(), "a.glb");
    folder
}

/// A quantized triangle with a morph target, in a mesh named `wheel`.
pub fn quantized() -> Model {
    let mut model = Model::triangle().with("/meshes/0/name", "wheel".into());
    let normals = model.view(
        &[0, 0, 127, 9, 0, 129, 0, 9, 128, 0, 0],
        json!({"byteStride": 4}),
    );
    let normals = json!({"bufferView": normals, "componentType": 5120, "normalized": true, "type": "VEC3", "count": 3});
    model.primitive()["attributes"]["NORMAL"] = model.add("accessors", normals).into();
    model.primitive()["targets"] = json!([{"POSITION": model.vectors(&[[0.1_f32, 0.0, -2.5]; 3])}]);
    model
}

#[test]
fn a_bad_file_is_status_1_and_bad_usage_is_2() {
    let folder = folder_with(&Model::triangle());
    fs::write(folder.path().join("page.glb"), "<html>").unwrap();
    for name in COMMANDS {
        let run = |arguments: &[&str]| run(folder.path(), &[&[name], arguments].concat());
        run(&["missing.glb"]).fails(1, "missing.glb");
        run(&["page.glb"]).fails(1, "page.glb: not a glTF or GLB file");
        run(&[]).fails(2, "Usage");
        run(&["a.glb", "--mesh", "1"]).fails(2, "no mesh 1; the only one is 0");
        run(&["a.glb", "--max-bytes", "lots"]).fails(2, "500M");
        run(&["a.glb", "--root", "nowhere"]).fails(2, "no such folder");
        assert!(
            run(&["--help"])
                .output()
                .contains(&format!("Examples:\n  gltf-geom {name} "))
        );
    }
}

#[test]
fn a_refusal_in_the_last_mesh_leaves_the_output_empty() {
    let mut model = Model::triangle();
    let indices = model.scalars(&[0_u8, 1, 3]);
    model.mesh(json!({"attributes": {"POSITION": 0}, "indices": indices}));
    let folder = folder_with(&model);
    for arguments in [&["dump", "a.glb"][..], &["dump", "a.glb", "--json"]] {
        run(folder.path(), arguments)
            .fails(1, "a.glb: /meshes/1/primitives/0/indices: entry 2 is 3");
    }
}

#[test]
fn the_budget_and_the_root_are_options() {
    let folder = folder_with(&Model::triangle());
    let dump = |arguments: &[&str]| run(folder.path(), &[&["dump"], arguments].concat());
    dump(&[SAMPLE, "--max-bytes", "1K"]).fails(1, "budget of 1024;");
    let on_one_thread = dump(&[SAMPLE, "--max-bytes", "0.5MiB", "--threads", "1"]).output();
    assert_eq!(on_one_thread, dump(&[SAMPLE]).output());

    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join("a.bin"), Model::triangle().bin).unwrap();
    fs::write(
        folder.path().join("sub/a.gltf"),
        Model::triangle().gltf("../a.bin"),
    )
    .unwrap();
    dump(&["sub/a.gltf"]).fails(1, "--root");
    assert_eq!(
        dump(&["sub/a.gltf", "--root", "."]).output(),
        dump(&["a.glb"]).output()
    );
}

#[test]
fn a_required_extension_is_read_once_it_is_vouched_for() {
    let required = json!(["ACME_paint", "ACME_sound"]);
    let folder = folder_with(&Model::triangle().with("/extensionsRequired", required));
    let run = |line: &str| run(folder.path(), &Vec::from_iter(line.split(' ')));
    for command in ["dump a.glb", "export a.glb -o a.ply", "batch a.glb -o out"] {
        let refused = run(&format!("{command} --allow-extension ACME_paint"));
        assert_eq!(refused.status, Some(1));
        assert!(refused.stderr.contains("--allow-extension ACME_sound"));
        run(&format!(
            "{command} --allow-extension ACME_paint --allow-extension ACME_sound"
        ))
        .output();
    }
}

#[test]
fn control_characters_from_the_file_never_reach_the_terminal() {
    let name = "a\u{1b}[2J\r\u{9b}\u{202e}b";
    let model = Model::triangle()
        .with("/asset/generator", name.into())
        .with("/extensionsUsed", json!([name]))
        .with("/scenes", json!([{"name": name}]))
        .with("/animations", json!([{"name": name}]))
        .with("/meshes/0/name", name.into())
        .with("/meshes/0/primitives/0/attributes", json!({name: 0}));
    let folder = folder_with(&model);
    model
        .with("/buffers/0/uri", name.into())
        .write(folder.path(), "broken.glb");
    for (command, file) in COMMANDS
        .into_iter()
        .flat_map(|command| [(command, "a.glb"), (command, "broken.glb")])
    {
        let run = run(folder.path(), &[command, file]);
        let text = run.stdout + &run.stderr;
        assert!(text.contains(r"a\u{1b}[2J\r\u{9b}\u{202e}b"), "{text}");
        assert!(
            !text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']),
            "{text:?}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut model = Model::triangle().with(
        "/accessors/0",
        json!({"componentType": 5126, "type": "VEC3", "count": 100}),
    );
    model.json["meshes"] = vec![model.json["meshes"][0].clone(); 3_000].into();
    let folder = folder_with(&model);
    for arguments in [
        "info a.glb",
        "info a.glb --json",
        "dump a.glb",
        "dump a.glb --json",
    ] {
        let mut command = command(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 10])
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(0), &b""[..]),
            "{arguments}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_model_may_come_through_a_pipe() {
    use std::io::Write;

    let folder = folder_with(&quantized());
    let mut command = command(folder.path(), &["dump", "/dev/stdin"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&quantized().glb())
        .unwrap();
    let from_file = run(folder.path(), &["dump", "a.glb"]).output();
    assert_eq!(
        child.wait_with_output().unwrap().stdout,
        from_file.as_bytes()
    );
}
