//! `gltf-geom convert`.

use std::fs;

use serde_json::json;

use crate::fixture::Model;
use crate::program::{SAMPLE, command, run};

#[test]
fn it_prints_the_sizes_and_the_errors() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let plain = run(
        folder,
        &["convert", SAMPLE, "-o", "plain.gltf", "--dequantize"],
    )
    .output();
    assert!(plain.contains("every value is the same"), "{plain}");

    let arguments = [
        "convert",
        "plain.gltf",
        "-o",
        "small.glb",
        "--quantize",
        "--max-position-error",
        "1/100",
    ];
    assert!(run(folder, &arguments).output().contains("bound 1.00e-2"));
    let report = run(folder, &[&arguments[..], &["--json"]].concat()).json();
    let size = |name| fs::metadata(folder.join(name)).unwrap().len();
    assert_eq!(report["inputBytes"], size("plain.gltf") + size("plain.bin"));
    assert_eq!(report["outputBytes"], size("small.glb"));
    assert!((0.001..0.01).contains(&report["errors"]["position"].as_f64().unwrap()));
}

#[test]
fn standard_output_gets_only_the_glb() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), &["convert", SAMPLE, "-o", "a.glb"]).output();
    let piped = command(folder.path(), &["convert", SAMPLE, "-o", "-"])
        .output()
        .unwrap();
    assert_eq!(piped.stdout, fs::read(folder.path().join("a.glb")).unwrap());
}

#[test]
fn a_failure_leaves_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    Model::triangle()
        .with("/accessors/0/count", json!(2))
        .write(folder, "bad.glb");
    run(folder, &["convert", "bad.glb", "-o", "out.gltf"])
        .fails(1, "/meshes/0/primitives/0/indices");
    run(folder, &["convert", SAMPLE, "-o", "out.obj"]).fails(2, ".glb or .gltf");
    run(
        folder,
        &["convert", SAMPLE, "-o", "out.glb", "--max-uv-error", "0.1"],
    )
    .fails(2, "--quantize");
    run(
        folder,
        &[
            "convert",
            SAMPLE,
            "-o",
            "out.glb",
            "--quantize",
            "--dequantize",
        ],
    )
    .fails(2, "cannot be used");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn a_missing_image_is_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    Model::triangle()
        .with("/images", json!([{"uri": "gone.png"}]))
        .write(folder.path(), "a.glb");
    let done = run(folder.path(), &["convert", "a.glb", "-o", "b.glb"]);
    assert!(done.stderr.starts_with("warning: /images/0"), "{done:?}");
    done.output();
}

#[test]
fn batch_writes_what_the_command_does_and_redoes_it_when_an_image_changes() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let model = Model::triangle()
        .with("/nodes", json!([{"mesh": 0}]))
        .with("/images", json!([{"uri": "a.png"}]));
    model.write(folder, "models/a.gltf");
    let options = ["--quantize", "--compress", "meshopt"];
    let batch = [
        &["batch", "models", "-o", "small", "--convert"],
        &options[..],
    ]
    .concat();
    for image in ["one", "another"] {
        fs::write(folder.join("models/a.png"), image).unwrap();
        assert!(run(folder, &batch).output().starts_with("1 converted"));
        assert!(run(folder, &batch).output().contains("1 up to date"));
        run(
            folder,
            &[&["convert", "models/a.gltf", "-o", "a.glb"], &options[..]].concat(),
        )
        .output();
        assert_eq!(
            fs::read(folder.join("small/a.gltf.glb")).unwrap(),
            fs::read(folder.join("a.glb")).unwrap()
        );
    }
    let manifest = fs::read_to_string(folder.join("small/manifest.jsonl")).unwrap();
    let line: serde_json::Value = serde_json::from_str(manifest.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&line["triangles"], line["errors"]["position"].is_f64()),
        (&json!(1), true)
    );
    run(folder, &["batch", "models", "-o", "x", "--quantize"]).fails(2, "--convert");
    run(
        folder,
        &["batch", "models", "-o", "x", "--convert", "--samples", "9"],
    )
    .fails(2, "cannot be used");
}

#[cfg(unix)]
#[test]
fn a_model_may_have_more_images_than_files_may_be_open() {
    let folder = tempfile::tempdir().unwrap();
    let images = vec![json!({"uri": "data:image/png;base64,AQID"}); 100];
    Model::triangle()
        .with("/images", images.into())
        .write(folder.path(), "in.glb");
    let output = std::process::Command::new("sh")
        .args([
            "-c",
            r#"ulimit -n 32 && exec "$0" convert in.glb -o out.gltf"#,
        ])
        .arg(env!("CARGO_BIN_EXE_gltf-geom"))
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        fs::read(folder.path().join("out.99.png")).unwrap(),
        [1, 2, 3]
    );
}

#[test]
fn the_files_beside_a_new_gltf_replace_none() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, arguments) = (folder.path(), ["convert", SAMPLE, "-o", "scene.gltf"]);
    fs::write(folder.join("scene.bin"), "mine").unwrap();
    run(folder, &arguments).fails(2, "scene.bin");
    assert_eq!(fs::read(folder.join("scene.bin")).unwrap(), b"mine");

    fs::remove_file(folder.join("scene.bin")).unwrap();
    assert_eq!(
        run(folder, &arguments).output(),
        run(folder, &arguments).output()
    );
}
