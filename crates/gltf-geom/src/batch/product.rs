//! What a batch makes of each model. The rest of the module knows only this file's two types.

use std::io::Write;

use super::entry::Converted;
use super::loader;
use crate::asset::Asset;
use crate::error::{Error, ErrorKind, Result};
use crate::export::FileFormat;
use crate::scene::{Flatten, Pose, Want, WorldMesh};

/// Raise this whenever a release corrects what is written, so that older outputs are redone.
const REVISION: u32 = 2;

/// The most that a surface sample takes, and what sampling needs for each triangle.
const PER_SAMPLE: u64 = 64;
const PER_SAMPLED_TRIANGLE: u64 = 8;

/// The options that decide an output's bytes.
#[derive(Debug, Clone)]
pub(super) struct Recipe {
    pub format: FileFormat,
    pub pose: Pose,
    pub flatten: Flatten,
    /// How many surface samples to write in place of the mesh, and their seed.
    pub samples: Option<(usize, u64)>,
}

/// One model's output, ready to be written.
pub(super) struct Product {
    format: FileFormat,
    mesh: WorldMesh,
    /// The manifest's fields, but for those about files.
    pub summary: Converted,
}

impl Recipe {
    pub fn require_valid(&self) -> Result<()> {
        match self.samples.is_some() && self.format == FileFormat::Stl {
            true => Err(Error::usage("STL cannot hold samples, which are points")),
            false => Ok(()),
        }
    }

    pub fn extension(&self) -> &'static str {
        self.format.extension()
    }

    /// Text that differs whenever the output would.
    pub fn fingerprint(&self) -> String {
        let (extension, samples) = (self.extension(), self.samples);
        serde_json::json!([REVISION, extension, samples, self.pose, self.flatten]).to_string()
    }

    /// Makes the output within `memory` bytes.
    pub fn make(&self, mut asset: Asset<'_>, memory: u64) -> Result<Product> {
        loader::confine(&mut asset, memory, self.pose != Pose::new())?;
        let mut flatten = self.flatten.clone();
        if self.samples.is_some() {
            // Samples have no tangents, which are slow to generate.
            flatten = flatten.tangents(Want::Never);
        }
        let mut mesh = asset.flatten(&self.pose, &flatten)?;
        let mut summary = Converted {
            vertices: mesh.positions.len(),
            triangles: mesh.triangles.len(),
            lines: mesh.lines.len(),
            points: mesh.points.len(),
            bounds: mesh.bounds()?,
            origin: mesh.origin,
            unit: mesh.unit,
            left_out: self.format.omissions(&asset, &self.pose),
            warnings: mesh.warnings.clone(),
            ..Converted::default()
        };
        drop(asset);

        if let Some((count, seed)) = self.samples {
            require_memory_to_sample(&mesh, count, memory)?;
            mesh = mesh.sample(count, seed)?.into_points(&mesh);
        }
        summary.left_out.extend(self.format.losses(mesh.view()));
        Ok(Product {
            format: self.format,
            mesh,
            summary,
        })
    }
}

impl Product {
    pub fn write(&self, out: impl Write + Send) -> Result<()> {
        self.format.write(self.mesh.view(), out)
    }
}

fn require_memory_to_sample(mesh: &WorldMesh, count: usize, total: u64) -> Result<()> {
    let lists = FileFormat::Npz.estimated_size(mesh.view()) + size_of_val(&*mesh.ranges) as u64;
    let needed = PER_SAMPLE
        .saturating_mul(count as u64)
        .saturating_add(lists + PER_SAMPLED_TRIANGLE * mesh.triangles.len() as u64);
    match needed <= total {
        true => Ok(()),
        false => Err(ErrorKind::BatchMemory { needed, total }.into()),
    }
}
