//! WebGL 2 in Chromium as a driver. It knows a plan only from `layout.json`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use gltf_geom::gpu::{Api, UploadPlan};
use serde_json::json;

use crate::comparison::{Driver, List};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/driver.js");

pub struct Chromium(Child);

impl Chromium {
    pub fn open() -> Self {
        let node = Command::new("node")
            .arg(SCRIPT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        Self(node.expect("Node.js is installed"))
    }
}

impl Driver for Chromium {
    fn api(&self) -> Api {
        Api::WebGl2
    }

    fn run(&mut self, plan: &UploadPlan<'_>, lists: &[List]) -> Result<Vec<u32>> {
        let folder = tempfile::tempdir()?;
        let file = |name| folder.path().join(name);
        let corners: Vec<u32> = lists
            .iter()
            .flat_map(|list| &list.corners)
            .copied()
            .collect();
        let lists = lists.iter().map(|list| json!({"mode": list.mode.code(), "count": list.corners.len(), "side": list.side}));
        fs::write(file("layout.json"), serde_json::to_vec(plan)?)?;
        fs::write(file("geometry.bin"), plan.to_vec()?)?;
        fs::write(
            file("lists.json"),
            serde_json::to_vec(&Vec::from_iter(lists))?,
        )?;
        fs::write(file("lists.bin"), bytemuck::cast_slice(&corners))?;

        let mut reply = String::new();
        writeln!(
            self.0.stdin.as_mut().context("no input")?,
            "{}",
            folder.path().display()
        )?;
        BufReader::new(self.0.stdout.as_mut().context("no output")?).read_line(&mut reply)?;
        ensure!(reply == "done\n", "the browser did not finish: {reply}");
        Ok(bytemuck::pod_collect_to_vec(&fs::read(file(
            "received.bin",
        ))?))
    }
}

impl Drop for Chromium {
    /// Waiting closes the script's input, and it then closes the browser.
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}
