//! `gltf-geom check`.

use serde_json::Value;

use crate::fixture::Model;
use crate::program::{command, run};

/// A folder with a valid model and an invalid one.
fn models() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    Model::triangle().write(folder.path(), "good.gltf");
    let bad = Model::triangle().with("/accessors/0/count", 4.into());
    bad.write(folder.path(), "bad.glb");
    folder
}

#[test]
fn only_errors_fail_a_file() {
    let folder = models();
    let good = run(folder.path(), &["check", "good.gltf"]).output();
    assert!(good.ends_with("no errors, 1 info, 2 hints\n"), "{good}");
    let bad = run(folder.path(), &["check", "bad.glb", "good.gltf"]);
    assert_eq!((bad.status, &*bad.stderr), (Some(1), ""));
    assert!(
        bad.stdout
            .starts_with("bad.glb\nerror ACCESSOR_TOO_LONG\n  /accessors/0: "),
        "{}",
        bad.stdout
    );
    assert!(bad.stdout.ends_with(&good));
}

#[test]
fn json_has_a_line_for_each_file_even_one_that_is_absent() {
    let folder = models();
    let done = run(
        folder.path(),
        &["check", "--json", "absent.glb", "good.gltf"],
    );
    let reports: Vec<Value> = done
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!((done.status, reports.len()), (Some(1), 2));
    assert_eq!(reports[0]["issues"]["messages"][0]["code"], "IO_ERROR");
    assert_eq!(reports[1]["file"], "good.gltf");
    assert_eq!(reports[1]["issues"]["numErrors"], 0);
}

#[test]
fn the_reading_options_apply() {
    let folder = models();
    let done = run(folder.path(), &["check", "good.gltf", "--max-bytes", "8"]);
    assert_eq!(done.status, Some(1));
    assert!(done.stdout.contains("LIMIT_EXCEEDED"), "{}", done.stdout);
}

#[test]
fn colours_can_be_forced_into_a_pipe() {
    let folder = models();
    let mut command = command(folder.path(), &["check", "bad.glb"]);
    let output = command
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    assert!(output.stdout.contains(&0x1B));
}

#[test]
fn the_help_says_what_is_not_checked() {
    let help = run(".".as_ref(), &["check", "-h"]).output();
    assert!(help.contains("pixels of images are not checked"));
}
