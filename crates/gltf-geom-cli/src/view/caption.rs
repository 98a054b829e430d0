//! What the page says of the scene as a whole.

use std::fmt::Display;

use gltf_geom::scene::{Pose, PosedScene, WorldMesh};
use gltf_geom::{Asset, Result};
use serde::Serialize;

use crate::table::{counted, titled};
use crate::world::Posing;

/// Each scene that is tried walks its nodes, and a file may have any number that share them.
const MOST_SCENES_TRIED: usize = 16;

const MOST_WARNINGS: usize = 32;

/// What the page does without, each said once.
#[derive(Default, Serialize)]
pub struct Warnings(pub Vec<String>);

impl Warnings {
    pub fn add(&mut self, warning: impl Display) {
        let line = match self.0.len() {
            ..MOST_WARNINGS => warning.to_string(),
            MOST_WARNINGS => "there is more; `gltf-geom check` lists it".to_owned(),
            _ => return,
        };
        if !self.0.contains(&line) {
            self.0.push(line);
        }
    }
}

/// Such as `1,024 triangles, 2.8 × 0.8 × 2.8 m`.
pub fn facts(world: &WorldMesh, sides: [f64; 3]) -> String {
    let counts = [
        (world.triangles.len(), "triangle", "triangles"),
        (world.lines.len(), "line", "lines"),
        (world.points.len(), "point", "points"),
    ];
    let mut facts: Vec<_> = counts
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, one, many)| counted(count as u64, one, many))
        .collect();
    if !facts.is_empty() {
        facts.push(format!("{} m", sides.map(three_digits).join(" × ")));
    }
    facts.join(", ")
}

fn three_digits(length: f64) -> String {
    let rounded: f64 = format!("{length:.2e}").parse().unwrap_or(length);
    match rounded == 0.0 || (1e-4..1e9).contains(&rounded) {
        true => rounded.to_string(),
        false => format!("{rounded:e}"),
    }
}

/// Such as `animation 2 "Run" at 0.4 s`. Empty for the default scene at rest.
pub fn pose(asset: &Asset<'_>, posing: &Posing) -> Result<String> {
    let mut facts = Vec::new();
    if let Some(scene) = posing.scene {
        let name = asset.scenes()?.get(scene).and_then(|scene| scene.name());
        facts.push(titled("scene", scene, name));
    }
    if let Some(given) = posing.animation.as_deref() {
        let title = match given.parse::<usize>() {
            Ok(index) => titled(
                "animation",
                index,
                asset.animations()?.get(index).and_then(|it| it.name()),
            ),
            Err(_) => format!("animation {given:?}"),
        };
        facts.push(format!("{title} at {} s", posing.time.unwrap_or(0.0)));
    }
    for (mesh, weights) in &posing.weights {
        facts.push(format!("mesh {mesh} with weights {weights:?}"));
    }
    Ok(facts.join(", "))
}

/// Says that the scene draws nothing, and names another that does.
pub fn emptiness(asset: &Asset<'_>, shown: &PosedScene<'_>) -> String {
    let scenes = asset.scenes().into_iter().flatten();
    let has_other_meshes = |index| {
        let posed = asset.posed(&Pose::new().scene(index));
        posed.is_ok_and(|posed| ![&[], shown.placements()].contains(&posed.placements()))
    };
    let other = scenes
        .enumerate()
        .filter(|(_, scene)| scene.nodes().is_ok_and(|roots| !roots.is_empty()))
        .take(MOST_SCENES_TRIED)
        .find(|&(index, _)| has_other_meshes(index));
    match other {
        Some((index, scene)) => format!(
            "The scene draws nothing. There are meshes in {}: try --scene {index}",
            titled("scene", index, scene.name())
        ),
        None => "The scene draws nothing.".to_owned(),
    }
}
