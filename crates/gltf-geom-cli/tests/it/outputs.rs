//! What every command that writes may replace, and what it writes in place.

use std::fs::{self, File};
use std::io::Write;

use crate::fixture::Model;
use crate::program::{command, run};
use crate::reading::folder_with;

const STREAMING: [&[&str]; 2] = [&["export", "a.glb", "--format", "obj"], &["view", "a.glb"]];

#[test]
fn standard_output_is_written_where_the_shell_left_it() {
    let folder = folder_with(&Model::triangle());
    let (folder, log) = (folder.path(), folder.path().join("log"));
    #[cfg(unix)]
    std::os::unix::fs::symlink("/dev/stdout", folder.join("link")).unwrap();
    let names = ["-", "/dev/stdout", "/dev/fd/1", "link"];
    let names = &names[..if cfg!(unix) { 4 } else { 1 }];
    for arguments in STREAMING {
        _ = fs::remove_file(folder.join("whole"));
        run(folder, &[arguments, &["-o", "whole"]].concat()).output();
        let whole = fs::read_to_string(folder.join("whole")).unwrap();
        for &name in names {
            let mut file = File::create(&log).unwrap();
            file.write_all(b"before\n").unwrap();
            let mut command = command(folder, &[arguments, &["-o", name]].concat());
            let status = command.stdout(file.try_clone().unwrap()).status();
            assert!(status.unwrap().success());
            file.write_all(b"after\n").unwrap();
            let logged = fs::read_to_string(&log).unwrap();
            assert!(logged == format!("before\n{whole}after\n"), "{name}");
        }
    }
    run(folder, &["export", "a.glb", "-o", "-"]).fails(2, "--format");
    run(folder, &["batch", "a.glb", "-o", "-"]).fails(2, "a folder");
    run(folder, &["pack", "a.glb", "--api", "gl", "-o", "-"]).fails(2, "a folder");
    assert!(!folder.join("-").exists());
}

#[cfg(unix)]
#[test]
fn other_descriptors_and_named_pipes_are_written_in_place() {
    let folder = folder_with(&Model::triangle());
    let script = r#"echo before > log; "$0" export a.glb --format obj -o /dev/fd/3 3>> log
        mkfifo pipe; cat pipe >> log & "$0" export a.glb --format obj -o pipe; wait; test -p pipe"#;
    let status = std::process::Command::new("sh")
        .args(["-ec", script, env!("CARGO_BIN_EXE_gltf-geom")])
        .current_dir(&folder)
        .status();
    assert!(status.unwrap().success());
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.starts_with("before\n"));
    assert_eq!(log.matches("f 1 2 3\n").count(), 2);
}

#[test]
fn an_input_is_refused_as_a_hard_link_and_as_standard_output() {
    let folder = folder_with(&Model::triangle());
    let (folder, model) = (folder.path(), folder.path().join("a.glb"));
    fs::hard_link(&model, folder.join("b.glb")).unwrap();
    run(folder, &["export", "a.glb", "-o", "b.glb"]).fails(2, "which is an input");
    for arguments in STREAMING {
        let appending = File::options().read(true).append(true).open(&model);
        let mut command = command(folder, &[arguments, &["-o", "-"]].concat());
        let output = command.stdout(appending.unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
    }
    assert_eq!(fs::read(model).unwrap(), Model::triangle().glb());
}

#[test]
fn a_model_is_not_replaced_by_another_kind_of_file() {
    let folder = folder_with(&Model::triangle());
    let folder = folder.path();
    for name in ["b.glb", "b.gltf", "b.vrm"] {
        let path = Model::triangle().write(folder, name);
        let before = fs::read(&path).unwrap();
        for arguments in STREAMING {
            run(folder, &[arguments, &["-o", name]].concat()).fails(2, "refusing to overwrite");
        }
        assert_eq!(fs::read(path).unwrap(), before);
    }
    run(folder, &["view", "a.glb", "-o", "b.bin"]).fails(2, "refusing to overwrite");
    for _ in 0..2 {
        run(folder, &["view", "a.glb", "-o", "page"]).output();
    }
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let folder = folder_with(&Model::triangle());
    let folder = folder.path();
    for (line, name) in [
        ("export a.glb -o a.ply", "a.ply"),
        ("view a.glb -o a.html", "a.html"),
        ("pack a.glb --api gl -o packed", "packed/layout.json"),
        ("batch a.glb -o out", "out/a.glb.npz"),
    ] {
        let (arguments, path) = (Vec::from_iter(line.split(' ')), folder.join(name));
        run(folder, &arguments).output();
        fs::write(&path, "precious").unwrap();
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();

        let refused = run(folder, &arguments);
        assert_eq!(refused.status, Some(1), "{line}");
        assert!(
            refused.stderr.contains(&name[name.len() - 5..]),
            "{refused:?}"
        );
        assert_eq!(fs::read(path).unwrap(), b"precious");
    }
}
