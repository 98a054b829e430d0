//! Every command stays within a memory cap, on small files that multiply things.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

#[allow(dead_code)]
#[path = "../../../gltf-geom/tests/it/multipliers.rs"]
mod multipliers;

/// The cap on the heap and other private memory. Copying what is shared would take far more.
const CAP_KB: usize = 48 << 10;

const COMMANDS: [&str; 18] = [
    "info model.glb",
    "info model.glb --bounds --api webgpu",
    "info model.glb --json --api webgpu",
    "check model.glb",
    "check model.glb --json",
    "dump model.glb",
    "dump model.glb --json",
    "explain model.glb",
    "export model.glb -o out.obj",
    "export model.glb -o out.npz --attributes normals,colors",
    "export model.glb -o out.glb",
    "export model.glb -o out.ply --animation 0",
    "batch model.glb -o batch --memory 16M",
    "convert model.glb -o plain.glb",
    "convert model.glb -o small.glb --quantize --compress meshopt",
    "pack model.glb --api webgpu -o packed",
    "view model.glb -o out.html",
    "view model.glb -o out.html --animation 0",
];

#[test]
fn no_command_outgrows_its_budget() {
    let mut failures = Vec::new();
    for (name, multiply) in multipliers::MULTIPLIERS {
        let (mut model, folder) = (multipliers::base(), tempfile::tempdir().unwrap());
        multiply(&mut model, 12_000, 3000);
        model.write(folder.path(), "model.glb");
        for arguments in COMMANDS {
            let output = Command::new("sh")
                .args(["-c", &format!("ulimit -d {CAP_KB} && exec \"$@\""), "sh"])
                .arg(env!("CARGO_BIN_EXE_gltf-geom"))
                .args(arguments.split(' '))
                .args(["--max-bytes", "4M", "--threads", "1"])
                .current_dir(folder.path())
                .stdout(Stdio::null())
                .output()
                .unwrap();
            // The budget must refuse before the cap does. Status 2 is for the missing animation.
            let message = String::from_utf8_lossy(&output.stderr);
            let is_handled = match output.status.code() {
                Some(0 | 1) => !message.contains("allocat"),
                Some(2) => message.contains("no animation"),
                _ => false,
            };
            if !is_handled {
                failures.push(format!(
                    "{name}: {arguments}: {}: {message:.200}",
                    output.status
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
