//! All the options of an export, and the steps from a model to what is written.

use std::borrow::Borrow;
use std::io::Write;

use super::{Clips, FileFormat, npz};
use crate::asset::Asset;
use crate::error::{Error, Result};
use crate::scene::{Flatten, Pose, SampleNormals, Want, WorldMesh};

/// What to write of a model: its mesh or samples of that, and perhaps its animations.
///
/// ```
/// use gltf_geom::export::{Export, FileFormat};
///
/// let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let cloud = Export::new(FileFormat::Ply).samples(1000, 7).prepare(&asset)?;
/// let mut file = Vec::new();
/// cloud.write(&mut file)?;
/// assert_eq!(cloud.mesh.points.len(), 1000);
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone, serde::Serialize)]
#[must_use]
pub struct Export {
    pub(crate) format: FileFormat,
    pub(crate) pose: Pose,
    pub(crate) flatten: Flatten,
    /// How many, and their seed.
    pub(crate) samples: Option<(usize, u64)>,
    sample_normals: SampleNormals,
    pub(crate) clip_rate: Option<f64>,
}

/// The result of an [`Export`], ready to be written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prepared {
    /// The mesh, or its samples as points.
    pub mesh: WorldMesh,
    /// What the model has and this lacks, as in [`FileFormat::omissions`].
    pub omissions: Vec<String>,
    format: FileFormat,
    clips: Option<Clips>,
    /// Whether NPZ is to have normals, tangents, UVs and colours even if they have no rows.
    placeholders: [bool; 4],
}

impl Export {
    /// The default scene at rest, with the attributes that `format` holds.
    pub fn new(format: FileFormat) -> Self {
        Self {
            format,
            pose: Pose::new(),
            flatten: format.flatten(),
            samples: None,
            sample_normals: SampleNormals::default(),
            clip_rate: None,
        }
    }

    /// How to pose and flatten the model.
    pub fn flatten(mut self, pose: Pose, flatten: Flatten) -> Self {
        (self.pose, self.flatten) = (pose, flatten);
        self
    }

    /// Writes this many surface samples, as points, in place of the mesh.
    pub fn samples(mut self, count: usize, seed: u64) -> Self {
        self.samples = Some((count, seed));
        self
    }

    /// Which normals the samples get.
    pub fn sample_normals(mut self, normals: SampleNormals) -> Self {
        self.sample_normals = normals;
        self
    }

    /// Adds the [`Clips`] of every animation, at this many frames a second, and so also the
    /// [rig](Flatten::rig). Only NPZ holds them.
    pub fn clips(mut self, rate: f64) -> Self {
        self.clip_rate = Some(rate);
        self
    }

    /// Flattens the model, and samples it. An asset that is passed by value is freed in between.
    pub fn prepare<'a>(&self, asset: impl Borrow<Asset<'a>>) -> Result<Prepared> {
        self.require_valid()?;
        let surface = self.surface(asset.borrow())?;
        drop(asset);
        self.sample(surface)
    }

    pub(crate) fn require_valid(&self) -> Result<()> {
        if self.samples.is_some() && self.format == FileFormat::Stl {
            return Err(Error::usage("STL cannot hold samples, which are points"));
        }
        if self.clip_rate.is_some() && self.format != FileFormat::Npz {
            return Err(Error::usage("only NPZ can hold clips"));
        }
        self.clip_rate.map_or(Ok(()), Clips::require_valid_rate)
    }

    /// The step that needs the asset.
    pub(crate) fn surface(&self, asset: &Asset<'_>) -> Result<Prepared> {
        let mesh = asset.flatten(&self.pose, &self.flattening())?;
        let clips = mesh.skeleton.as_ref().zip(self.clip_rate);
        let clips = clips.map(|(skeleton, rate)| Clips::new(asset, skeleton, rate));
        let clips = clips.transpose()?;

        let kept: Vec<_> = mesh.attributes.iter().map(|it| &*it.name).collect();
        let mut omissions = self.format.omissions_beside(asset, &self.pose, &kept);
        omissions.retain(|what| what != "animations" || clips.is_none());
        Ok(Prepared {
            mesh,
            omissions,
            format: self.format,
            clips,
            placeholders: [false; 4],
        })
    }

    /// Replaces the mesh by its samples, if those are asked for.
    pub(crate) fn sample(&self, mut surface: Prepared) -> Result<Prepared> {
        if let Some((count, seed)) = self.samples {
            let samples = surface
                .mesh
                .view()
                .sample_with(count, seed, self.sample_normals)?;
            surface.mesh = samples.into_points(&surface.mesh);
        }
        Ok(surface)
    }

    /// Gives an NPZ the keys that it would have for any other model.
    pub(crate) fn fill_keys(&self, prepared: &mut Prepared) {
        let flatten = self.flattening();
        let wants = [
            flatten.normals,
            flatten.tangents,
            flatten.uvs,
            flatten.colors,
        ];
        prepared.placeholders = wants.map(|want| want != Want::Never);
        // Tangents bring normals with them.
        prepared.placeholders[0] |= prepared.placeholders[1];
    }

    fn flattening(&self) -> Flatten {
        let mut flatten = self.flatten.clone();
        if self.samples.is_some() {
            // Samples have no tangents, which are slow to generate.
            flatten = flatten.tangents(Want::Never);
        }
        if self.clip_rate.is_some() {
            flatten = flatten.rig(true);
        }
        flatten
    }
}

impl Prepared {
    /// What the mesh has and the format cannot hold, as in [`FileFormat::losses`].
    pub fn losses(&self) -> Vec<String> {
        self.format.losses(self.mesh.view())
    }

    /// Roughly how many bytes [`Self::write`] will write.
    pub fn estimated_size(&self) -> u64 {
        let clips = self
            .clips
            .as_ref()
            .map_or(0, |it| size_of_val(&*it.matrices));
        self.format.estimated_size(self.mesh.view()) + clips as u64
    }

    /// Streams the file to `out`, which needs no buffering.
    pub fn write(&self, mut out: impl Write + Send) -> Result<()> {
        if self.format != FileFormat::Npz {
            return self.format.write(self.mesh.view(), out);
        }
        let mut mesh = self.mesh.view().checked()?;
        let [normals, tangents, uvs, colors] = self.placeholders;
        mesh.normals = mesh.normals.or(normals.then_some(&[]));
        mesh.tangents = mesh.tangents.or(tangents.then_some(&[]));
        mesh.uvs = mesh.uvs.or(uvs.then_some(&[]));
        mesh.colors = mesh.colors.or(colors.then_some(&[]));
        npz::write_with_clips(mesh, self.clips.as_ref(), &mut out)?;
        out.flush().map_err(Error::write)
    }
}
