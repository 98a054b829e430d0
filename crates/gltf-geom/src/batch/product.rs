//! What a batch makes of each model. The rest of the module knows only this file's two types.

use std::io::Write;
use std::path::Path;

use super::entry::Converted;
use super::loader;
use crate::asset::Asset;
use crate::convert::{self, Convert};
use crate::error::{ErrorKind, Result};
use crate::export::{Export, FileFormat, Prepared};
use crate::mesh::Mode;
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
    /// How to rewrite each model as a whole GLB, in place of exporting it.
    pub convert: Option<Convert>,
}

/// One model's output, ready to be written.
pub(super) struct Product<'a> {
    content: Content<'a>,
    /// The manifest's fields, but for those about files.
    pub summary: Converted,
}

enum Content<'a> {
    Export(&'a Prepared),
    Model(&'a convert::Converted<'a>),
}

impl Recipe {
    pub fn require_valid(&self) -> Result<()> {
        match &self.convert {
            Some(convert) => convert.validate(),
            None => self.export.require_valid(),
        }
    }

    pub fn extension(&self) -> &'static str {
        self.format().extension()
    }

    pub fn format(&self) -> FileFormat {
        self.convert
            .as_ref()
            .map_or(self.export.format, |_| FileFormat::Glb)
    }

    /// Text that differs whenever the output would.
    pub fn fingerprint(&self) -> String {
        match &self.convert {
            Some(convert) => serde_json::json!([REVISION, "convert", convert]).to_string(),
            None => serde_json::json!([REVISION, self.export]).to_string(),
        }
    }

    /// The files beside the model that its output may depend on.
    pub fn files<'a>(&self, asset: &'a Asset<'_>) -> impl Iterator<Item = &'a Path> + use<'a> {
        let flatten = &self.export.flatten;
        let reads_images =
            self.convert.is_some() || (flatten.material_colors && !flatten.material_factors);
        let images = reads_images.then(|| asset.images().ok()).flatten();
        let images = images.into_iter().flatten();
        let files: Vec<_> = asset.buffer_files().collect();
        files
            .into_iter()
            .chain(images.filter_map(|image| image.file().ok()?))
    }

    /// Makes the output within `memory` bytes, and hands it to `save`.
    pub fn make<T>(
        &self,
        mut asset: Asset<'_>,
        memory: u64,
        save: impl FnOnce(Product<'_>) -> T,
    ) -> Result<T> {
        if let Some(options) = &self.convert {
            loader::confine(&mut asset, memory, true)?;
            let model = asset.convert(options)?;
            let summary = summarize(&asset, model.report())?;
            return Ok(save(Product {
                content: Content::Model(&model),
                summary,
            }));
        }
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
        Ok(save(Product {
            content: Content::Export(&prepared),
            summary,
        }))
    }
}

impl Product<'_> {
    pub fn write(&self, out: impl Write + Send) -> Result<()> {
        match self.content {
            Content::Export(prepared) => prepared.write(out),
            Content::Model(model) => model.write_glb(out).map(drop),
        }
    }
}

/// The manifest's fields for a model that is rewritten whole. Each mesh counts once.
fn summarize(asset: &Asset<'_>, report: &convert::Report) -> Result<Converted> {
    let mut summary = Converted {
        unit: 1.0,
        errors: Some(report.errors),
        warnings: report.warnings.iter().map(ToString::to_string).collect(),
        ..Converted::default()
    };
    for primitive in asset
        .summary()?
        .meshes
        .iter()
        .flat_map(|mesh| &mesh.primitives)
    {
        summary.vertices += primitive.vertices as usize;
        *match primitive.mode.map(Mode::corners) {
            Some(1) => &mut summary.points,
            Some(2) => &mut summary.lines,
            _ => &mut summary.triangles,
        } += primitive.items as usize;
    }
    Ok(summary)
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
