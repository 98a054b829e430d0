//! `batch`: which files it takes for models, which it may touch, and what survives a crash.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gltf_geom::Options;
use gltf_geom::batch::{Batch, Progress};
use gltf_geom::export::FileFormat;
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::batch::{BATCH, assert_counts, manifest};
use crate::fixture::Model;
use crate::program::{Run, run};

/// A folder with a triangle under each of these names.
fn folder_of(names: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    for name in names {
        Model::triangle().write(folder.path(), name);
    }
    folder
}

fn batch(folder: &Path, options: &[&str]) -> Run {
    run(folder, &[&BATCH[..], options].concat())
}

/// The bytes of each file in `out`, but for the manifest.
fn outputs(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(folder.join("out")).unwrap();
    let files = paths.map(|entry| entry.unwrap().path());
    let named = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    files
        .filter(|path| path.is_file() && !path.ends_with("manifest.jsonl"))
        .map(|path| (named(&path), fs::read(path).unwrap()))
        .collect()
}

fn names(folder: &Path) -> Vec<String> {
    outputs(folder).into_keys().collect()
}

fn set_time(path: &Path, seconds: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(time).unwrap();
}

#[test]
fn a_mistyped_option_or_too_little_memory_removes_nothing() {
    let folder = folder_of(&["in/a.glb", "in/b.gltf"]);
    let folder = folder.path();
    assert_counts(folder, &BATCH, 2, 0);
    let before = outputs(folder);
    for options in [
        &["--scene", "7"][..],
        &["--animation", "Rum"],
        &["--z-up", "--memory", "8"],
        &["--z-up", "--max-bytes", "8"],
    ] {
        assert_eq!(batch(folder, options).status, Some(1));
        assert_eq!(outputs(folder), before);
        let entry = &manifest(folder)["in/a.glb"];
        assert!(entry["error"].is_string() && entry["output"].is_null());
        assert_eq!(entry["kept"]["output"], "a.glb.ply");
    }
    assert_counts(folder, &BATCH, 0, 2);
    assert_eq!(manifest(folder)["in/a.glb"]["output"], "a.glb.ply");
}

#[test]
fn inputs_that_are_away_remove_nothing() {
    let folder = folder_of(&["in/a.glb", "in/b.gltf"]);
    let folder = folder.path();
    fs::write(folder.join("list"), "in/a.glb\nin/b.gltf\n").unwrap();
    let listed = ["batch", "--list", "list", "-o", "out", "--format", "ply"];
    assert_counts(folder, &listed, 2, 0);
    let before = outputs(folder);
    for (away, arguments) in [
        ("in", listed.as_slice()),
        ("in", &BATCH),
        ("in/b.bin", &BATCH),
    ] {
        fs::rename(folder.join(away), folder.join("away")).unwrap();
        assert_eq!(run(folder, arguments).status, Some(1));
        assert_eq!(outputs(folder), before);
        fs::rename(folder.join("away"), folder.join(away)).unwrap();
        assert_counts(folder, &BATCH, 0, 2);
        assert_eq!(manifest(folder).len(), 2);
    }
}

#[test]
fn a_file_that_batch_did_not_write_is_neither_removed_nor_replaced() {
    let folder = folder_of(&["in/good.glb"]);
    let folder = folder.path();
    fs::write(folder.join("in/bad.glb"), "not a model").unwrap();
    fs::create_dir(folder.join("out")).unwrap();
    let foreign = ["bad.glb.ply", "good.glb.ply", "good.glb~2.ply"];
    for name in foreign {
        fs::write(folder.join("out").join(name), "mine").unwrap();
    }
    assert!(batch(folder, &[]).stderr.contains("numbered name"));
    batch(folder, &["--z-up"]);
    assert_eq!(manifest(folder)["in/good.glb"]["output"], "good.glb~3.ply");
    let outputs = outputs(folder);
    assert_eq!(outputs.len(), 4);
    assert!(foreign.iter().all(|name| outputs[*name] == b"mine"));
}

#[test]
fn a_manifest_cannot_point_a_run_at_files_outside_its_folder() {
    let folder = folder_of(&["in/a.glb"]);
    let folder = folder.path();
    assert_counts(folder, &BATCH, 1, 0);
    fs::rename(folder.join("out/a.glb.ply"), folder.join("mine.ply")).unwrap();
    let mut entry = manifest(folder).remove("in/a.glb").unwrap();
    entry["output"] = "../mine.ply".into();
    fs::write(folder.join("out/manifest.jsonl"), entry.to_string()).unwrap();
    assert_counts(folder, &["batch", "in", "-o", "out"], 1, 0);
    assert!(folder.join("mine.ply").exists());
    assert_eq!(names(folder), ["a.glb.npz"]);
}

#[test]
fn models_in_the_output_folder_are_converted() {
    let folder = folder_of(&["d/a.glb", "d/meshes/b.glb"]);
    let arguments = ["batch", "d", "-o", "d/meshes", "--format", "glb"];
    assert_counts(folder.path(), &arguments, 2, 0);
    assert_counts(folder.path(), &arguments, 0, 2);
    assert!(folder.path().join("d/meshes/meshes/b.glb.glb").exists());
}

#[test]
fn the_outputs_of_another_batch_are_models_only_if_their_folder_is_named() {
    let folder = folder_of(&["d/a.glb"]);
    let folder = folder.path();
    assert_counts(
        folder,
        &["batch", "d", "-o", "d/one", "--format", "glb"],
        1,
        0,
    );
    assert_counts(
        folder,
        &["batch", "d", "-o", "d/two", "--format", "glb"],
        1,
        0,
    );
    assert_counts(folder, &["batch", "d/one", "-o", "three"], 1, 0);
    // Now an input, the output is not removed for being of the old format.
    assert_counts(folder, &["batch", "d/a.glb", "d/one", "-o", "d/one"], 2, 0);
    assert!(folder.join("d/one/a.glb.glb").exists());
}

#[test]
fn another_format_leaves_no_orphans() {
    let folder = folder_of(&["in/a.glb"]);
    assert_counts(folder.path(), &BATCH, 1, 0);
    assert_counts(folder.path(), &["batch", "in", "-o", "out"], 1, 0);
    assert_eq!(names(folder.path()), ["a.glb.npz"]);
}

#[test]
fn a_data_set_keeps_its_names_when_it_moves() {
    let folder = folder_of(&["old/a.glb", "old/sub/b.gltf"]);
    let folder = folder.path();
    fs::write(folder.join("old/bad.glb"), "not a model").unwrap();
    run(folder, &["batch", "old", "-o", "out", "--format", "ply"]);
    fs::rename(folder.join("old"), folder.join("in")).unwrap();
    let moved = batch(folder, &[]);
    assert!(moved.stdout.contains("2 up to date, 1 failed"), "{moved:?}");
    let inputs = Vec::from_iter(manifest(folder).into_keys());
    assert_eq!(inputs, ["in/a.glb", "in/bad.glb", "in/sub/b.gltf"]);

    fs::rename(folder.join("in"), folder.join("new")).unwrap();
    run(
        folder,
        &["batch", "new", "-o", "out", "--format", "ply", "--fit"],
    );
    assert_eq!(manifest(folder)["new/a.glb"]["output"], "a.glb.ply");
    assert_eq!(names(folder), ["a.glb.ply"]);
}

#[test]
fn another_data_set_never_takes_this_ones_names() {
    let folder = folder_of(&["one/a.glb", "copy/a.glb", "newer/a.glb"]);
    let folder = folder.path();
    for (name, time) in [("one", 1000), ("copy", 1000), ("newer", 1001)] {
        set_time(&folder.join(name).join("a.glb"), time);
    }
    assert_counts(folder, &["batch", "one", "-o", "out"], 1, 0);
    assert_counts(folder, &["batch", "copy", "-o", "out"], 1, 0);
    fs::remove_dir_all(folder.join("one")).unwrap();
    assert_counts(folder, &["batch", "newer", "-o", "out"], 1, 0);
    assert_eq!(names(folder), ["a.glb.npz", "a.glb~2.npz", "a.glb~3.npz"]);
}

#[test]
fn a_change_of_permissions_redoes_nothing() {
    let folder = folder_of(&["in/a.gltf"]);
    assert_counts(folder.path(), &BATCH, 1, 0);
    for path in ["in/a.gltf", "in/a.bin"].map(|name| folder.path().join(name)) {
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    assert_counts(folder.path(), &BATCH, 0, 1);
}

#[cfg(unix)]
#[test]
fn a_model_is_converted_once_however_many_links_lead_to_it() {
    use std::os::unix::fs::symlink;

    let folder = tempdir().unwrap();
    let folder = folder.path();
    for n in 0..6 {
        Model::triangle().write(folder, &format!("in/{n}/m.glb"));
        for other in (0..6).filter(|&other| other != n) {
            symlink(
                format!("../{other}"),
                folder.join(format!("in/{n}/to{other}")),
            )
            .unwrap();
        }
    }
    symlink("3/m.glb", folder.join("in/0.glb")).unwrap();
    assert_counts(folder, &BATCH, 6, 0);
    assert_counts(folder, &BATCH, 0, 6);
    assert!((0..6).all(|n| folder.join(format!("out/{n}/m.glb.ply")).exists()));
    assert_counts(folder, &["batch", "in/0", "-o", "other"], 6, 0);
}

#[cfg(unix)]
#[test]
fn links_to_one_text_with_different_buffers_are_different_models() {
    let folder = folder_of(&["in/a/m.gltf", "in/b/m.gltf"]);
    let link = folder.path().join("in/b/m.gltf");
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("../a/m.gltf", link).unwrap();
    assert_counts(folder.path(), &BATCH, 2, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_distinct_from_its_escape() {
    use std::os::unix::ffi::OsStrExt;

    let folder = folder_of(&["in/%FF.glb"]);
    let folder = folder.path();
    let name = std::ffi::OsStr::from_bytes(b"in/\xFF.glb");
    fs::copy(crate::program::SAMPLE, folder.join(name)).unwrap();
    assert_counts(folder, &BATCH, 2, 0);
    let before = outputs(folder);
    assert_counts(folder, &BATCH, 0, 2);
    assert_eq!((outputs(folder), before.len()), (before, 2));
}

#[test]
fn the_first_releases_manifest_keeps_its_names_and_its_outputs_are_redone() {
    let models = ["one/a.glb", "one/sub/b.gltf", "two/a.glb", "two/bad.glb"];
    let folder = folder_of(&models);
    let folder = folder.path();
    let mut text = String::new();
    for line in include_str!("../manifest-0.1.0.jsonl").lines() {
        let mut entry: serde_json::Value = serde_json::from_str(line).unwrap();
        let input = entry["input"].as_str().unwrap().strip_prefix("/data/");
        entry["input"] = json!(folder.join(input.unwrap()).canonicalize().unwrap());
        text += &format!("{entry}\n");
        if let Some(name) = entry["output"].as_str() {
            let stale = vec![0; entry["size"].as_u64().unwrap() as usize];
            fs::create_dir_all(folder.join("out/sub")).unwrap();
            fs::write(folder.join("out").join(name), stale).unwrap();
        }
    }
    fs::write(folder.join("out/manifest.jsonl"), text).unwrap();

    let arguments = ["batch", "one", "two", "-o", "out"];
    assert_counts(folder, &arguments, 4, 0);
    assert_counts(folder, &arguments, 0, 4);
    let entries = manifest(folder);
    let names = [
        "a.glb.npz",
        "sub/b.gltf.npz",
        "a.glb~2.npz",
        "two/bad.glb.npz",
    ];
    for (model, name) in models.into_iter().zip(names) {
        assert_eq!(entries[model]["output"], name);
        assert!(
            fs::read(folder.join("out").join(name))
                .unwrap()
                .starts_with(b"PK")
        );
    }
}

#[test]
fn a_second_run_at_once_is_refused() {
    let folder = folder_of(&["in/a.glb"]);
    let folder = folder.path();
    let first = Batch::new(folder.join("out"), FileFormat::Ply);
    let totals = first.run(&[folder.join("in")], |progress| {
        if let Progress::Started(_) = progress {
            batch(folder, &[]).fails(1, "another batch");
        }
    });
    assert_eq!(totals.unwrap().converted, 1);
    assert_counts(folder, &BATCH, 0, 1);
}

#[test]
fn a_run_that_dies_while_redoing_models_still_owns_their_outputs() {
    let folder = folder_of(&["in/a.glb", "in/b.glb", "in/c.glb"]);
    let folder = folder.path();
    assert_counts(folder, &["batch", "in", "-o", "out"], 3, 0);
    let batch = Batch::new(folder.join("out"), FileFormat::Ply).options(Options::new().threads(1));
    let run_dying_on_b = |batch: &Batch| {
        catch_unwind(AssertUnwindSafe(|| {
            let totals = batch.run(&[folder.join("in")], |progress| {
                assert!(!matches!(progress, Progress::Converting(path) if path.ends_with("b.glb")));
            });
            totals.unwrap()
        }))
    };
    assert!(run_dying_on_b(&batch).is_err());
    // With no supervisor at all, the second run converts the others and names the culprit.
    assert!(run_dying_on_b(&batch).is_err());
    let entries = manifest(folder);
    assert_eq!(entries["in/c.glb"]["output"], "c.glb.ply");
    assert_eq!(entries["in/b.glb"]["kept"]["output"], "b.glb.npz");

    let totals = run_dying_on_b(&batch.after_crash(true)).unwrap();
    assert_eq!(
        (totals.up_to_date, totals.converted, totals.failed),
        (1, 1, 1)
    );
    assert_counts(folder, &BATCH, 1, 2);
    assert_eq!(names(folder), ["a.glb.ply", "b.glb.ply", "c.glb.ply"]);
}

#[test]
fn an_output_is_on_record_before_its_line_is() {
    let folder = folder_of(&["in/a.glb"]);
    let folder = folder.path();
    let batch = Batch::new(folder.join("out"), FileFormat::Ply);
    let died = catch_unwind(AssertUnwindSafe(|| {
        batch.run(&[folder.join("in")], |progress| {
            assert!(!matches!(progress, Progress::Finished(_)));
        })
    }));
    assert!(died.is_err());
    fs::write(folder.join("out/manifest.jsonl"), "").unwrap();
    // With other options, the file's bytes cannot show that it is ours.
    assert_counts(folder, &[&BATCH[..], &["--z-up"]].concat(), 1, 0);
    assert_eq!(names(folder), ["a.glb.ply"]);
}

#[test]
fn an_attribute_that_cannot_be_used_is_named_in_the_manifest() {
    let (folder, mut model) = (tempdir().unwrap(), Model::triangle());
    let folder = folder.path();
    model.primitive()["attributes"]["NORMAL"] = model.vectors(&[[0.0_f32, 0.0, 1.0]; 2]).into();
    model.write(folder, "in/a.glb");
    assert!(batch(folder, &[]).stderr.contains("`warnings`"));
    let warnings = manifest(folder)["in/a.glb"]["warnings"].to_string();
    assert!(warnings.contains("NORMAL"), "{warnings}");
    let exported = run(folder, &["export", "in/a.glb", "-o", "a.ply"]);
    assert!(exported.stderr.contains("NORMAL"), "{exported:?}");
}

/// Kills the worker whenever it is converting a `slow` model, as the kernel does for want of memory.
#[cfg(target_os = "linux")]
#[test]
fn models_that_kill_the_process_are_named_and_passed_over() {
    use std::process::{Command, Stdio};

    let folder = folder_of(&["in/a.glb", "in/m.glb", "in/z.glb"]);
    let folder = folder.path();
    let mut slow = Model::new();
    let zeros = json!({"componentType": 5126, "type": "VEC3", "count": 60_000_000});
    let zeros = slow.add("accessors", zeros);
    slow.mesh(json!({"attributes": {"POSITION": zeros}}));
    slow.write(folder, "in/b_slow.glb");
    slow.write(folder, "in/n_slow.glb");

    let arguments = [
        "batch",
        "in",
        "-o",
        "out",
        "--format",
        "obj",
        "--threads",
        "1",
    ];
    let mut supervisor = crate::program::command(folder, &arguments);
    let supervisor = supervisor.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut supervisor = supervisor.spawn().unwrap();
    let workers = format!("/proc/{0}/task/{0}/children", supervisor.id());
    while supervisor.try_wait().unwrap().is_none() {
        let worker = fs::read_to_string(&workers).unwrap();
        let pages = fs::read_to_string(format!("/proc/{}/statm", worker.trim()));
        let resident = |pages: String| pages.split(' ').nth(1)?.parse::<u64>().ok();
        if pages.ok().and_then(resident) > Some(20_000) {
            let kill = format!("kill -KILL {worker}");
            Command::new("sh").args(["-c", &kill]).output().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }

    let output = supervisor.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|o| String::from_utf8(o).unwrap());
    assert_eq!(output.status.code(), Some(1));
    assert!(stdout.starts_with("3 converted") && stdout.contains("0 up to date, 2 failed"));
    for name in ["in/b_slow.glb", "in/n_slow.glb"] {
        assert_eq!(stderr.matches(name).count(), 1, "{stderr}");
        assert_eq!(manifest(folder)[name]["crashes"], 2);
    }
    assert_eq!(names(folder), ["a.glb.obj", "m.glb.obj", "z.glb.obj"]);
}

#[test]
fn parsed_json_counts_towards_the_memory() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let nodes = json!(vec![json!({}); 200_000]);
    let model = Model::triangle().with("/nodes", nodes);
    model.with("/scenes", json!([{}])).write(folder, "in/a.glb");
    let refused = batch(folder, &["--memory", "8M"]);
    assert!(refused.stderr.contains("(--memory)"), "{refused:?}");
    batch(folder, &["--memory", "200M"]).output();
}
