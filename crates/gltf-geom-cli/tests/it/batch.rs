//! `batch`: names, the manifest, resuming, and stopping.

use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path};
use std::process::Stdio;

use gltf_geom::batch::Batch;
use gltf_geom::export::FileFormat;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::fixture::Model;
use crate::program::{SAMPLE, command, run};

pub const BATCH: [&str; 6] = ["batch", "in", "-o", "out", "--format", "ply"];

/// The manifest's lines, by their input's path below `folder` with slashes. None may appear twice.
pub fn manifest(folder: &Path) -> BTreeMap<String, Value> {
    let text = fs::read_to_string(folder.join("out/manifest.jsonl")).unwrap();
    let entry = |line| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let input = Path::new(entry["input"].as_str().unwrap())
            .strip_prefix(folder.canonicalize().unwrap());
        let input = input.unwrap().to_str().unwrap();
        (input.replace(MAIN_SEPARATOR, "/"), entry)
    };
    let entries: BTreeMap<_, _> = text.lines().map(entry).collect();
    assert_eq!(entries.len(), text.lines().count());
    entries
}

#[track_caller]
pub fn assert_counts(folder: &Path, arguments: &[&str], converted: usize, up_to_date: usize) {
    let summary = run(folder, arguments).output();
    assert!(
        summary.starts_with(&format!("{converted} converted")),
        "{summary}"
    );
    assert!(
        summary.contains(&format!(" {up_to_date} up to date")),
        "{summary}"
    );
}

#[test]
fn the_tree_is_mirrored_and_a_bad_model_stops_nothing() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for name in [
        "in/a.glb",
        "in/a.gltf",
        "in/sub/a.GLB",
        "in/._a.glb",
        "in/notes.txt",
    ] {
        Model::triangle().write(folder, name);
    }
    fs::write(folder.join("in/0.glb"), "not a model").unwrap();

    let outcome = run(folder, &[&BATCH[..], &["missing.glb"]].concat());
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.stdout.starts_with("3 converted") && outcome.stdout.contains("2 failed"),
        "{outcome:?}"
    );
    let entries = manifest(folder);
    assert_eq!(
        Vec::from_iter(entries.keys()),
        [
            "in/0.glb",
            "in/a.glb",
            "in/a.gltf",
            "in/sub/a.GLB",
            "missing.glb"
        ]
    );
    assert!(
        entries["in/0.glb"]["error"]
            .as_str()
            .unwrap()
            .contains("not a glTF")
    );
    for name in ["a.glb", "a.gltf", "sub/a.GLB"] {
        let entry = &entries[&format!("in/{name}")];
        assert_eq!(
            (&entry["version"], &entry["vertices"], &entry["triangles"]),
            (&json!(1), &json!(3), &json!(1))
        );
        assert_eq!(
            (&entry["bounds"]["max"], &entry["error"]),
            (&json!([1.0, 1.0, 0.0]), &Value::Null)
        );
        assert_eq!(entry["output"], format!("{name}.ply"));
        assert!(
            fs::read(folder.join(format!("out/{name}.ply")))
                .unwrap()
                .starts_with(b"ply")
        );
    }
}

#[test]
fn only_what_changed_is_redone() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let (glb, gltf) = (
        Model::triangle().write(folder, "in/a.glb"),
        Model::triangle().write(folder, "in/b.gltf"),
    );
    assert_counts(folder, &BATCH, 2, 0);
    assert_counts(folder, &BATCH, 0, 2);

    fs::copy(SAMPLE, &glb).unwrap();
    assert_counts(folder, &BATCH, 1, 1);
    assert_eq!(manifest(folder)["in/a.glb"]["triangles"], 1024);
    fs::write(
        gltf.with_extension("bin"),
        [&Model::triangle().bin[..], &[0; 4]].concat(),
    )
    .unwrap();
    assert_counts(folder, &BATCH, 1, 1);
    fs::write(folder.join("out/a.glb.ply"), "cut").unwrap();
    assert_counts(folder, &BATCH, 1, 1);
    assert_counts(folder, &[&BATCH[..], &["--z-up"]].concat(), 2, 0);
    assert_eq!(
        manifest(folder)["in/b.gltf"]["bounds"]["max"],
        json!([1.0, 0.0, 1.0])
    );

    fs::write(&glb, "broken now").unwrap();
    assert_eq!(run(folder, &BATCH).status, Some(1));
    assert!(!folder.join("out/a.glb.ply").exists());
    assert_eq!(manifest(folder).len(), 2);
}

#[test]
fn models_of_the_same_name_from_separate_runs_both_survive() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    Model::triangle().write(folder, "one/a.glb");
    Model::triangle().write(folder, "two/a.glb");
    fs::write(
        folder.join("list.txt"),
        "\u{feff}two/a.glb\r\n\r\n./two/../two/a.glb\r\n",
    )
    .unwrap();
    assert_counts(folder, &["batch", "one", "-o", "out"], 1, 0);
    assert_counts(folder, &["batch", "--list", "list.txt", "-o", "out"], 1, 0);
    assert_counts(folder, &["batch", "one", "two", "-o", "out"], 0, 2);
    let outputs: Vec<_> = manifest(folder)
        .into_values()
        .map(|entry| entry["output"].clone())
        .collect();
    assert_eq!(outputs, ["a.glb.npz", "a.glb~2.npz"]);
}

#[test]
fn outputs_are_never_taken_for_inputs() {
    let folder = tempdir().unwrap();
    Model::triangle().write(folder.path(), "a.glb");
    assert_counts(
        folder.path(),
        &["batch", ".", "-o", "out", "--format", "glb"],
        1,
        0,
    );
    assert_counts(
        folder.path(),
        &["batch", ".", "-o", "out", "--format", "glb"],
        0,
        1,
    );
    run(folder.path(), &["batch", ".", "-o", ".", "--format", "glb"])
        .fails(2, "in the output folder");
}

#[test]
fn a_run_that_is_killed_again_and_again_loses_and_repeats_nothing() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("in")).unwrap();
    (0..300).for_each(|n| _ = fs::copy(SAMPLE, folder.join(format!("in/{n}.glb"))).unwrap());
    // Asking for the manifest's length would open it, and Windows cannot replace an open file.
    let finished = || {
        let entries = fs::read_dir(folder.join("out")).into_iter().flatten();
        let is_output = |entry: &fs::DirEntry| entry.path().extension() == Some("ply".as_ref());
        entries.flatten().filter(is_output).count()
    };
    for _ in 0..8 {
        let (before, mut child) = (
            finished(),
            command(folder, &BATCH)
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        while finished() <= before && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        // The worker outlives its supervisor by a moment, and holds this pipe as long as the lock.
        child.wait_with_output().unwrap();
    }
    run(folder, &BATCH).output();
    // What a power cut at the worst moments would leave.
    let lines = fs::read_to_string(folder.join("out/manifest.jsonl")).unwrap();
    fs::write(
        folder.join("out/manifest.jsonl"),
        &lines[..lines.len() - 40],
    )
    .unwrap();
    fs::write(folder.join("out/.gltf-geom-abc123.part"), "half").unwrap();

    run(folder, &BATCH).output();
    run(folder, &["export", SAMPLE, "-o", "whole.ply"]).output();
    let (entries, whole) = (
        manifest(folder),
        fs::read(folder.join("whole.ply")).unwrap(),
    );
    assert_eq!(
        (
            entries.len(),
            fs::read_dir(folder.join("out")).unwrap().count()
        ),
        (300, 301)
    );
    assert!(entries.values().all(|entry| {
        fs::read(folder.join("out").join(entry["output"].as_str().unwrap())).unwrap() == whole
    }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_takes_no_more_stops_the_run_cleanly() {
    for big_one in [true, false] {
        let folder = tempdir().unwrap();
        let folder = folder.path();
        (10..60).for_each(|n| _ = Model::triangle().write(folder, &format!("in/{n}.glb")));
        if big_one {
            fs::copy(SAMPLE, folder.join("in/12.glb")).unwrap();
        }
        // No file may pass 4 kB, which stops either that model's output or the manifest.
        let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {}", BATCH.join(" "));
        let mut limited = std::process::Command::new("bash");
        let stopped = limited
            .args(["-c", &script, env!("CARGO_BIN_EXE_gltf-geom")])
            .current_dir(folder)
            .output()
            .unwrap();
        assert_eq!(stopped.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&stopped.stderr).contains("File too large"),
            "{stopped:?}"
        );
        assert_eq!(folder.join("out/12.glb.ply").exists(), !big_one);

        let done = manifest(folder);
        assert!(done.len() < 50 && done.values().all(|entry| entry["error"].is_null()));
        assert_counts(folder, &BATCH, 50 - done.len(), done.len());
    }
}

#[test]
fn a_model_waits_for_more_memory_and_fails_only_if_the_total_is_too_little() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for (name, count) in [
        ("in/a.glb", 3),
        ("in/b.glb", 3),
        ("in/large.glb", 30_000),
        ("in/vast.glb", 300_000),
    ] {
        let mut model = Model::new();
        let zeros = model.add(
            "accessors",
            json!({"componentType": 5126, "type": "VEC3", "count": count}),
        );
        model.mesh(json!({"attributes": {"POSITION": zeros}}));
        model.write(folder, name);
    }
    let options = ["--memory", "2M", "--threads", "4"];
    let limited = run(folder, &[&BATCH[..], &options].concat());
    assert_eq!(limited.status, Some(1));
    let entries = manifest(folder);
    assert_eq!(entries["in/large.glb"]["vertices"], 30_000);
    assert!(
        entries["in/vast.glb"]["error"]
            .as_str()
            .unwrap()
            .contains("`memory` option")
    );
    assert!(limited.stderr.contains("(--memory)"), "{limited:?}");
}

#[test]
fn a_manifest_of_another_version_or_kind_is_left_alone() {
    for (text, words) in [
        ("{\"version\":2}\n", "format version 2"),
        ("my notes", "line 1"),
    ] {
        let folder = tempdir().unwrap();
        Model::triangle().write(folder.path(), "in/a.glb");
        fs::create_dir(folder.path().join("out")).unwrap();
        fs::write(folder.path().join("out/manifest.jsonl"), text).unwrap();
        run(folder.path(), &BATCH).fails(1, words);
        assert_eq!(
            fs::read_to_string(folder.path().join("out/manifest.jsonl")).unwrap(),
            text
        );
    }
}

#[test]
fn a_manifest_of_version_1_is_kept_whole() {
    let folder = tempdir().unwrap();
    Model::triangle().write(folder.path(), "in/a.glb");
    fs::create_dir(folder.path().join("out")).unwrap();
    let stored = concat!(
        r#"{"version":1,"input":"/old/a.glb","output":"a.glb.ply","size":9,"vertices":3,"triangles":1,"lines":0,"#,
        r#""points":0,"bounds":null,"origin":[0.0,0.0,0.0],"unit":1.0,"left_out":[],"buffers":0,"stamp":"0","error":null}"#,
        "\n",
        r#"{"version":1,"input":"/old/b.glb","error":"truncated"}"#,
        "\n",
    );
    fs::write(folder.path().join("out/manifest.jsonl"), stored).unwrap();
    assert_counts(folder.path(), &BATCH, 1, 0);
    assert!(
        fs::read_to_string(folder.path().join("out/manifest.jsonl"))
            .unwrap()
            .starts_with(stored)
    );
    assert!(folder.path().join("out/a.glb~2.ply").exists());
}

#[test]
fn a_run_resumes_from_a_line_that_is_cut_anywhere() {
    let folder = tempdir().unwrap();
    let model = Model::triangle().with("/nodes", json!([{"mesh": 0, "scale": [-1e-9, 1, 1]}]));
    let (inputs, output) = (
        [model.write(folder.path(), "é.glb")],
        folder.path().join("out"),
    );
    let batch = Batch::new(&output, FileFormat::Stl);
    batch.run(&inputs, |_| {}).unwrap();
    let path = output.join("manifest.jsonl");
    let line = fs::read(&path).unwrap();
    for length in 0..line.len() {
        fs::write(&path, &line[..length]).unwrap();
        batch.run(&inputs, |_| {}).unwrap();
        assert_eq!(fs::read(&path).unwrap(), line);
    }
}

#[test]
fn a_missing_input_takes_no_other_models_name() {
    let folder = tempdir().unwrap();
    Model::triangle().write(folder.path(), "in/a.glb");
    run(folder.path(), &[&BATCH[..], &["a.glb"]].concat());
    assert_eq!(manifest(folder.path())["in/a.glb"]["output"], "a.glb.ply");
}

#[cfg(unix)]
#[test]
fn an_output_folder_behind_a_link_is_not_searched() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    Model::triangle().write(folder, "in/a.glb");
    fs::create_dir(folder.join("out")).unwrap();
    std::os::unix::fs::symlink("../out", folder.join("in/results")).unwrap();
    let arguments = ["batch", "in", "-o", "in/results", "--format", "glb"];
    assert_counts(folder, &arguments, 1, 0);
    assert_counts(folder, &arguments, 0, 1);
}

#[cfg(unix)]
#[test]
fn a_link_that_now_dangles_keeps_its_output() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let stored = Model::triangle().write(folder, "stored.glb");
    fs::create_dir(folder.join("in")).unwrap();
    std::os::unix::fs::symlink(&stored, folder.join("in/a.glb")).unwrap();
    assert_counts(folder, &BATCH, 1, 0);
    fs::remove_file(stored).unwrap();
    assert_eq!(run(folder, &BATCH).status, Some(1));
    assert!(manifest(folder)["in/a.glb"]["error"].is_string());
    assert!(folder.join("out/a.glb.ply").exists());
}

#[cfg(unix)]
#[test]
fn a_model_below_a_link_keeps_its_line_while_its_folder_is_away() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    Model::triangle().write(folder, "disk/in/a.glb");
    std::os::unix::fs::symlink("disk", folder.join("link")).unwrap();
    let arguments = ["batch", "link/in/a.glb", "-o", "out"];
    assert_counts(folder, &arguments, 1, 0);
    fs::rename(folder.join("disk/in"), folder.join("away")).unwrap();
    assert_eq!(run(folder, &arguments).status, Some(1));
    assert_eq!(Vec::from_iter(manifest(folder).keys()), ["disk/in/a.glb"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_list_may_have_names_that_are_not_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let folder = tempdir().unwrap();
    let (folder, name) = (folder.path(), b"caf\xE9.glb");
    fs::copy(SAMPLE, folder.join(std::ffi::OsStr::from_bytes(name))).unwrap();
    fs::write(folder.join("list.txt"), name).unwrap();
    assert_counts(folder, &["batch", "--list", "list.txt", "-o", "out"], 1, 0);
    assert!(folder.join("out/caf%E9.glb.npz").exists());
}
