//! gltf-geom's side of a whole load. The peers parse every item when they open a file, so theirs
//! is `decode`, and they are not charged for the visit.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;
use gltf_geom::material::Material;
use gltf_geom::{Asset, Options};
use serde_json::Value;

use crate::ours::describe;
use crate::protocol::measure;

/// Calls methods that can fail, and keeps the optimizer from dropping what they return.
macro_rules! visit {
    ($item:ident: $($method:ident),*) => {{
        $(_ = black_box($item.$method()?);)*
    }};
}

/// Opens the file, visits every item, decodes the geometry, and closes it.
pub fn load(path: &Path, threads: usize) -> Result<Value> {
    let run = || {
        let asset = Options::new().threads(threads).open(path)?;
        scenes(&asset)?;
        appearance(&asset)?;
        Ok(asset.decode()?)
    };
    measure(run, describe)
}

fn scenes(asset: &Asset<'_>) -> Result<()> {
    for scene in asset.scenes()? {
        black_box(scene.name());
        visit!(scene: nodes);
    }
    for node in asset.nodes()? {
        black_box(node.name());
        visit!(node: children, transform, mesh, skin, camera, light, weights);
    }
    for mesh in asset.meshes()? {
        black_box((mesh.name(), mesh.weights()?));
        for primitive in mesh.primitives() {
            black_box(primitive.material());
            visit!(primitive: mode, bounds);
        }
    }
    for skin in asset.skins()? {
        black_box(skin.name());
        visit!(skin: joints, skeleton);
    }
    for animation in asset.animations()? {
        black_box(animation.name());
        for channel in animation.channels()? {
            visit!(channel: node, path, interpolation, input, output);
        }
    }
    for camera in asset.cameras()? {
        visit!(camera: projection);
    }
    for light in asset.lights()? {
        visit!(light: kind, color, intensity, range);
    }
    Ok(())
}

fn appearance(asset: &Asset<'_>) -> Result<()> {
    asset.materials()?.try_for_each(material)?;
    for texture in asset.textures()? {
        visit!(texture: image, sampler_state);
    }
    for image in asset.images()? {
        black_box((
            image.name(),
            image.uri(),
            image.view(),
            image.declared_media_type(),
        ));
    }
    black_box(asset.variants()?.len());
    Ok(())
}

fn material(material: Material<'_>) -> Result<()> {
    black_box(material.name());
    visit!(material: base_color, metallic_factor, roughness_factor, emissive_factor);
    visit!(material: alpha_mode, alpha_cutoff, double_sided, is_unlit);
    for reference in material.textures() {
        let reference = reference?;
        black_box((
            reference.texture(),
            reference.uv_set(),
            reference.transform(),
        ));
    }
    Ok(())
}
