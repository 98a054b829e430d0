//! The options that choose a pose and say what to export of it.

use clap::{Args, ValueEnum};
use gltf_geom::export::{Export, FileFormat};
use gltf_geom::scene::{Flatten, Pose, SampleNormals, Want};

#[derive(Args)]
#[command(next_help_heading = "Pose")]
pub struct Posing {
    /// The scene [default: the file's own choice]
    #[arg(long, value_name = "N")]
    pub scene: Option<usize>,

    /// An animation, by number or by name [default: the rest pose]
    #[arg(long, value_name = "N|NAME")]
    pub animation: Option<String>,

    /// The time in that animation, in seconds [default: 0]
    #[arg(
        long,
        value_name = "S",
        requires = "animation",
        allow_negative_numbers = true
    )]
    pub time: Option<f64>,

    /// A mesh's morph weights, such as 0=1,0,0.5; may be repeated
    #[arg(long, value_name = "MESH=W,W", value_parser = weights)]
    pub weights: Vec<(usize, Vec<f64>)>,
}

#[derive(Args)]
#[command(next_help_heading = "Geometry")]
pub struct Shaping {
    /// Exactly these attributes, generated where the model lacks them [default: those that it has]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    attributes: Option<Vec<Attribute>>,

    /// Also these attributes, by their names in the file, such as _FEATURE_ID_0,TEXCOORD_1
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    named_attributes: Vec<String>,

    /// Also each vertex's row in its primitive's accessors
    #[arg(long)]
    rows: bool,

    /// Make colours the base colour: vertex colour x factor x texture
    #[arg(long)]
    material_colors: bool,

    /// Like --material-colors, but without textures
    #[arg(long)]
    material_factors: bool,

    /// Give NPZ sRGB colours, as OBJ and PLY always have
    #[arg(long)]
    srgb: bool,

    /// Merge vertices that are equal in every attribute that is kept
    #[arg(long)]
    weld: bool,

    /// Drop triangles that have no area, or that repeat an earlier one
    #[arg(long)]
    clean: bool,

    /// Move the middle of the bounds to zero, without losing precision
    #[arg(long, alias = "recentre")]
    recenter: bool,

    /// Recentre, and scale so that the longest side runs from -0.5 to 0.5
    #[arg(long)]
    fit: bool,

    /// Recentre, and scale so that the furthest vertex is at a distance of 1
    #[arg(long, conflicts_with = "fit")]
    fit_sphere: bool,

    /// Turn the model so that Z is up, as CAD programs and slicers expect
    #[arg(long)]
    z_up: bool,

    #[command(flatten)]
    sampling: Sampling,

    #[command(flatten)]
    rigging: Rigging,
}

#[derive(Args)]
#[command(next_help_heading = "Samples")]
struct Sampling {
    /// Write this many points from the surface, with normals, in place of the mesh
    #[arg(long, value_name = "N")]
    samples: Option<u32>,

    /// The seed for those points [default: 0]
    #[arg(long, value_name = "N", requires = "samples")]
    seed: Option<u64>,

    /// Give the points their triangles' normals, and not the vertices'
    #[arg(long, requires = "samples")]
    face_normals: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Rig")]
struct Rigging {
    /// Add each vertex's joints and weights, and the skeleton
    #[arg(long)]
    rig: bool,

    /// Leave skinned vertices in the bind pose, which the skeleton's matrices start from
    #[arg(long)]
    bind_pose: bool,

    /// Add the rig, and its matrices through every animation at this many frames a second
    #[arg(long, value_name = "FPS")]
    clips: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Attribute {
    None,
    Normals,
    Tangents,
    Uvs,
    Colors,
}

impl Posing {
    pub fn pose(&self) -> Pose {
        let mut pose = self.scene.into_iter().fold(Pose::new(), Pose::scene);
        if let Some(animation) = self.animation.as_deref() {
            // A number is a position here, even in a file whose animations have numbers for names.
            let id = animation
                .parse::<usize>()
                .map_or_else(|_| animation.into(), gltf_geom::scene::AnimationId::from);
            pose = pose.animation(id, self.time.unwrap_or(0.0));
        }
        self.weights.iter().fold(pose, |pose, (mesh, weights)| {
            pose.weights(*mesh, &weights[..])
        })
    }
}

impl Shaping {
    pub fn export(&self, format: FileFormat, pose: Pose) -> Export {
        let Sampling {
            samples,
            seed,
            face_normals,
        } = self.sampling;
        let mut export = Export::new(format).flatten(pose, self.flatten(format));
        if let Some(count) = samples {
            export = export.samples(count as usize, seed.unwrap_or(0));
        }
        if face_normals {
            export = export.sample_normals(SampleNormals::Face);
        }
        self.rigging.clips.into_iter().fold(export, Export::clips)
    }

    fn flatten(&self, format: FileFormat) -> Flatten {
        let attributes = self.attributes.as_ref().map_or(format.flatten(), |chosen| {
            let want = |attribute| {
                if chosen.contains(&attribute) {
                    Want::Always
                } else {
                    Want::Never
                }
            };
            let directions = Flatten::new()
                .normals(want(Attribute::Normals))
                .tangents(want(Attribute::Tangents));
            directions
                .uvs(want(Attribute::Uvs))
                .colors(want(Attribute::Colors))
        });
        let named = self.named_attributes.iter();
        named
            .fold(attributes, |flatten, name| flatten.attribute(name))
            .rows(self.rows)
            .material_colors(self.material_colors)
            .material_factors(self.material_factors)
            .srgb(self.srgb)
            .weld(self.weld)
            .clean(self.clean)
            .rig(self.rigging.rig)
            .bind_pose(self.rigging.bind_pose)
            .fit_unit_sphere(self.fit_sphere)
            .recenter(self.recenter)
            .fit_unit_box(self.fit)
            .z_up(self.z_up)
    }
}

fn weights(text: &str) -> Result<(usize, Vec<f64>), &'static str> {
    let parse = || {
        let (mesh, weights) = text.split_once('=')?;
        let weight = |weight: &str| {
            weight
                .trim()
                .parse()
                .ok()
                .filter(|weight: &f64| weight.is_finite())
        };
        mesh.parse()
            .ok()
            .zip(weights.split(',').map(weight).collect())
    };
    parse().ok_or("expected a mesh and its weights, such as 0=1,0,0.5")
}
