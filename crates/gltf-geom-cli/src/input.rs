//! The options that every command has for reading a model.

use std::path::{Path, PathBuf};

use clap::Args;
use gltf_geom::{Asset, Options};

use crate::failure::{InFile, Outcome};

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The most threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<usize>,

    /// The most that one file may expand to, such as 500M or 8G [default: 2G + 64 times its size]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size, display_order = 101)]
    pub max_bytes: Option<u64>,

    /// Also allow buffers anywhere below this folder, not just below the model's own
    #[arg(long, global = true, value_name = "DIR", value_parser = folder, display_order = 102)]
    root: Option<PathBuf>,

    /// Read files that require this extension, which you know leaves geometry alone; may be repeated
    #[arg(long, global = true, value_name = "NAME", display_order = 103)]
    allow_extension: Vec<String>,
}

impl Reading {
    pub fn options(&self) -> Options {
        let mut options = Options::new().threads(self.threads.unwrap_or(0));
        if let Some(bytes) = self.max_bytes {
            options = options.max_bytes(bytes);
        }
        if let Some(root) = &self.root {
            options = options.root(root);
        }
        self.allow_extension
            .iter()
            .fold(options, Options::allow_extension)
    }

    pub fn open(&self, file: &Path) -> Outcome<Asset<'static>> {
        self.options().open(file).in_file(file)
    }
}

/// A number of bytes, with K, M, G or T for powers of 1024.
pub fn size(text: &str) -> Result<u64, String> {
    let upper = text.to_ascii_uppercase();
    let number = upper.trim_end_matches('B').trim_end_matches('I');
    let power = ["K", "M", "G", "T"]
        .iter()
        .position(|unit| number.ends_with(unit))
        .map_or(0, |n| n + 1);
    match number[..number.len() - power.min(1)].trim().parse::<f64>() {
        Ok(number) if number >= 0.0 => Ok((number * 1024_f64.powi(power as i32)) as u64),
        _ => Err("expected a size such as 1000000, 500M or 8G".to_owned()),
    }
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    Path::new(text)
        .is_dir()
        .then(|| text.into())
        .ok_or("there is no such folder")
}
