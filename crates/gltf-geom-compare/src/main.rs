//! Holds the whole document of every model under some folders, field by field, to the `gltf` crate
//! and, for the extensions that it lacks, glTF-Transform.
//!
//! `cargo run -p gltf-geom-compare FOLDER...`, after `npm ci` in `bench`.

mod fields;
mod gltf_crate;
mod ours;

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use fields::Fields;

const TRANSFORM_SCRIPT: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../bench/workers/document.mjs"
);

/// The share of the models that each peer must read. A broken peer must not pass for agreement.
const LEAST_READ: f64 = 0.8;

fn main() -> Result<()> {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    ensure!(!folders.is_empty(), "usage: gltf-geom-compare FOLDER...");
    let models = folders.iter().map(|folder| models_in(folder));
    let models = models.collect::<Result<Vec<_>>>()?.concat();

    let by_transform = transform(&models)?;
    let (mut peers, mut differences) = (BTreeMap::<_, Totals>::new(), 0);
    for (model, by_transform) in models.iter().zip(by_transform) {
        let ours = ours::describe(model).with_context(|| model.display().to_string())?;
        let by_crate = catch_unwind(|| gltf_crate::describe(model));
        let by_crate = by_crate.unwrap_or_else(|_| Err(anyhow!("it panicked")));
        for (peer, theirs) in [("gltf", by_crate), ("glTF-Transform", by_transform)] {
            let totals = peers.entry(peer).or_default();
            match theirs {
                Err(error) => println!("{}: {peer} cannot read it: {error:#}", model.display()),
                Ok(theirs) => {
                    for difference in theirs.differences(&ours) {
                        println!("{}: DIFFERS from {peer} in {difference}", model.display());
                        differences += 1;
                    }
                    totals.models += 1;
                    totals.fields += theirs.len();
                }
            }
        }
    }
    for (
        peer,
        Totals {
            models: read,
            fields,
        },
    ) in peers
    {
        println!(
            "{peer}: {fields} fields of {read} of {} models",
            models.len()
        );
        ensure!(
            read as f64 >= LEAST_READ * models.len() as f64,
            "{peer} read too few"
        );
    }
    ensure!(differences == 0, "{differences} fields differ");
    Ok(())
}

#[derive(Default)]
struct Totals {
    models: usize,
    fields: usize,
}

fn models_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut models = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file()
            && path
                .extension()
                .is_some_and(|it| it == "glb" || it == "gltf" || it == "vrm")
        {
            models.push(path);
        }
    }
    ensure!(!models.is_empty(), "{} has no models", folder.display());
    Ok(models)
}

/// glTF-Transform's fields of each model. Its script prints an object, or an error's text, a line.
fn transform(models: &[PathBuf]) -> Result<Vec<Result<Fields>>> {
    let mut node = Command::new("node");
    node.arg(TRANSFORM_SCRIPT)
        .args(models)
        .stderr(Stdio::inherit());
    let output = node.output().context("cannot run node")?;
    ensure!(output.status.success(), "{TRANSFORM_SCRIPT} failed");
    let lines: Vec<_> = std::str::from_utf8(&output.stdout)?.lines().collect();
    ensure!(
        lines.len() == models.len(),
        "glTF-Transform left out models"
    );
    let parse = |line: &&str| {
        serde_json::from_str(line)
            .map(Fields)
            .map_err(|_| anyhow!("{line}"))
    };
    Ok(lines.iter().map(parse).collect())
}
