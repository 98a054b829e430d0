//! What a batch makes of each model. The rest of the module knows only this file's two types.

use std::io::Write;
use std::path::Path;

use super::entry::Converted;
use super::loader;
use crate::asset::Asset;
use crate::error::{ErrorKind, Result};
use crate::export::{Export, FileFormat, Prepared};
use crate::scene::{Pose, WorldMesh};

/// Raise this whenever a release corrects what is written, so that older outputs are redone.
const REVISION: u32 = 3;

/// The most that a surface sample takes beside its named attributes, and what sampling needs for
/// each triangle.
const PER_SAMPLE: u64 = 112;
const PER_SAMPLED_TRIANGLE: u64 = 8;

/// The options that decide an output's bytes.
#[derive(Debug, Clone)]
pub(super) struct Recipe {
    pub export: Export,
}

/// One model's output, ready to be written.
pub(super) struct Product {
    prepared: Prepared,
    /// The manifest's fields, but for those about files.
    pub summary: Converted,
}

impl Recipe {
    pub fn require_valid(&self) -> Result<()> {
        self.export.require_valid()
    }

    pub fn extension(&self) -> &'static str {
        self.export.format.extension()
    }

    /// Text that differs whenever the output would.
    pub fn fingerprint(&self) -> String {
        serde_json::json!([REVISION, self.export]).to_string()
    }

    /// The files beside the model that its output may depend on.
    pub fn files<'a>(&self, asset: &'a Asset<'_>) -> impl Iterator<Item = &'a Path> + use<'a> {
        let flatten = &self.export.flatten;
        let reads_images = flatten.material_colors && !flatten.material_factors;
        let images = reads_images.then(|| asset.images().ok()).flatten();
        let images = images.into_iter().flatten();
        let files: Vec<_> = asset.buffer_files().collect();
        files
            .into_iter()
            .chain(images.filter_map(|image| image.file().ok()?))
    }

    /// Makes the output within `memory` bytes.
    pub fn make(&self, mut asset: Asset<'_>, memory: u64) -> Result<Product> {
        let export = &self.export;
        let is_animated = export.pose != Pose::new() || export.clip_rate.is_some();
        loader::confine(&mut asset, memory, is_animated)?;
        let surface = export.surface(&asset)?;
        drop(asset);

        let mesh = &surface.mesh;
        let mut summary = Converted {
            vertices: mesh.positions.len(),
            triangles: mesh.triangles.len(),
            lines: mesh.lines.len(),
            points: mesh.points.len(),
            bounds: mesh.bounds()?,
            origin: mesh.origin,
            unit: mesh.unit,
            left_out: surface.omissions.clone(),
            warnings: mesh.warnings.clone(),
            ..Converted::default()
        };
        if let Some((count, _)) = export.samples {
            require_memory_to_sample(mesh, count, memory)?;
        }
        let mut prepared = export.sample(surface)?;
        export.fill_keys(&mut prepared);
        summary.left_out.extend(prepared.losses());
        Ok(Product { prepared, summary })
    }
}

impl Product {
    pub fn write(&self, out: impl Write + Send) -> Result<()> {
        self.prepared.write(out)
    }
}

fn require_memory_to_sample(mesh: &WorldMesh, count: usize, total: u64) -> Result<()> {
    let lists = FileFormat::Npz.estimated_size(mesh.view()) + size_of_val(&*mesh.ranges) as u64;
    let components: usize = mesh.attributes.iter().map(|it| it.components).sum();
    let needed = (PER_SAMPLE + (components * size_of::<i64>()) as u64)
        .saturating_mul(count as u64)
        .saturating_add(lists + PER_SAMPLED_TRIANGLE * mesh.triangles.len() as u64);
    match needed <= total {
        true => Ok(()),
        false => Err(ErrorKind::BatchMemory { needed, total }.into()),
    }
}
