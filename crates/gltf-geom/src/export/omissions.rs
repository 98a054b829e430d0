//! Names what an output leaves out.

use super::FileFormat;
use super::attributes::{OF_SAMPLES, fits_gltf};
use crate::asset::Asset;
use crate::scene::{Attribute, MeshView, Pose};

impl FileFormat {
    /// What the mesh has and this format cannot hold, each in a few words.
    pub fn losses(self, mesh: MeshView<'_>) -> Vec<String> {
        let (is_stl, is_obj) = (self == Self::Stl, self == Self::Obj);
        let holds_tangents = matches!(self, Self::Npz | Self::Glb);
        let counted = |count: usize, what: &str| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        let has_alpha = || mesh.colors.unwrap_or_default().iter().any(|c| c[3] < 1.0);
        let holds_ranges = is_obj || self == Self::Npz;
        let has_stale_ranges =
            || holds_ranges && !mesh.ranges.is_empty() && !mesh.has_valid_ranges();
        let (lines, points) = (mesh.lines.len(), mesh.points.len());
        let is_lost = |attribute: &&Attribute<'_>| match self {
            Self::Npz | Self::Ply => false,
            Self::Glb => !fits_gltf(attribute),
            Self::Obj | Self::Stl => !OF_SAMPLES.contains(&&*attribute.name),
        };
        let mut losses = those_that_apply(&[
            (is_stl && lines > 0, &counted(lines, "line")),
            (is_stl && points > 0, &counted(points, "point")),
            (is_stl && mesh.normals.is_some(), "vertex normals"),
            (is_stl && mesh.uvs.is_some(), "UVs"),
            (is_stl && mesh.colors.is_some(), "colours"),
            (is_obj && has_alpha(), "the colours' alpha"),
            (!holds_tangents && mesh.tangents.is_some(), "tangents"),
            (
                has_stale_ranges(),
                "the ranges, which no longer match the lists",
            ),
            (self != Self::Npz && mesh.skeleton.is_some(), "the skeleton"),
        ]);
        losses.extend(
            mesh.attributes
                .iter()
                .filter(is_lost)
                .map(|it| it.name.clone()),
        );
        losses
    }

    /// What the model has and a flattened mesh of it lacks, such as `skins` and `textures`.
    ///
    /// A caller who chooses a pose is asking for one frame of one scene, so the other scenes and
    /// what moves the model are then named only for GLB, which could have held them.
    ///
    /// ```
    /// # use gltf_geom::{export::FileFormat, scene::Pose};
    /// let asset = gltf_geom::Asset::open("samples/arm.glb")?;
    /// assert!(FileFormat::Glb.omissions(&asset, &Pose::new()).contains(&"skins".into()));
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn omissions(self, asset: &Asset<'_>, pose: &Pose) -> Vec<String> {
        self.omissions_beside(asset, pose, &[])
    }

    /// Like [`Self::omissions`], for a mesh that has the [attributes](Attribute) named `kept`.
    pub fn omissions_beside(self, asset: &Asset<'_>, pose: &Pose, kept: &[&str]) -> Vec<String> {
        let (document, text) = (&asset.source.document, asset.source.json());
        let uses = |extension| document.extensions_used.iter().any(|e| &**e == extension);

        let (mut has_targets, mut has_custom) = (false, false);
        let (mut uv_sets, mut color_sets) = (0, 0);
        for primitive in asset.primitives() {
            let named = |prefix| {
                let attributes = primitive.attribute_names();
                attributes
                    .filter(|name| name.starts_with(prefix) && !kept.contains(name))
                    .count()
            };
            has_targets |= primitive.targets().len() > 0;
            has_custom |= named("_") > 0;
            uv_sets = uv_sets.max(named("TEXCOORD_"));
            color_sets = color_sets.max(named("COLOR_"));
        }

        let keeps_rig = self == Self::Npz && kept.contains(&Attribute::JOINTS);
        let expects_all = self == Self::Glb || *pose == Pose::new();
        those_that_apply(&[
            (
                expects_all && !keeps_rig && document.skins.count(text) > 0,
                "skins",
            ),
            (
                expects_all && document.animations.count(text) > 0,
                "animations",
            ),
            (expects_all && has_targets, "morph targets"),
            (
                expects_all && document.scenes.count(text) > 1,
                "other scenes",
            ),
            (document.materials.count(text) > 0, "materials"),
            (document.images.count(text) > 0, "textures"),
            (document.cameras.count(text) > 0, "cameras"),
            (uses("KHR_lights_punctual"), "lights"),
            (uv_sets > 1, "further UV sets"),
            (color_sets > 1, "further colour sets"),
            (has_custom, "custom attributes"),
        ])
    }
}

fn those_that_apply(candidates: &[(bool, &str)]) -> Vec<String> {
    let applying = candidates.iter().filter(|(applies, _)| *applies);
    applying.map(|(_, what)| what.to_string()).collect()
}
