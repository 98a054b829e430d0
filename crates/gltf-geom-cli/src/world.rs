//! The options that choose a pose and say how to flatten it.

use clap::{Args, ValueEnum};
use gltf_geom::export::FileFormat;
use gltf_geom::scene::{Flatten, Pose, Want};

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

    /// Multiply colours by each material's base colour factor
    #[arg(long)]
    material_colors: bool,

    /// Move the middle of the bounds to zero, without losing precision
    #[arg(long, alias = "recentre")]
    recenter: bool,

    /// Recentre, and scale so that the longest side runs from -0.5 to 0.5
    #[arg(long)]
    fit: bool,

    /// Turn the model so that Z is up, as CAD programs and slicers expect
    #[arg(long)]
    z_up: bool,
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
    pub fn flatten(&self, format: FileFormat) -> Flatten {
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
        attributes
            .material_colors(self.material_colors)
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
