//! gltf-geom's fields. One that is at fault has its error's text, so that it differs from any value.

use std::path::Path;

use gltf_geom::material::{Material, TextureRef, Value as Property};
use gltf_geom::scene::{LightKind, Node, Projection, Transform};
use gltf_geom::{Asset, List, Options, Result};
use serde_json::{Value, json};

use crate::fields::{Fields, digest, parsed, put};

/// Adds what every item of a list has, and gives each item with its name among the fields.
macro_rules! items {
    ($fields:ident, $asset:ident.$list:ident()) => {{
        let list = $asset.$list()?;
        put!($fields, stringify!($list), "length": list.len());
        let place = |index| format!("{}/{index}", stringify!($list));
        for item in &list {
            put!($fields, place(item.index()), "name": item.name(), "extras": parsed(item.extras()));
            if let Value::Object(extensions) = parsed(item.extensions()) {
                for name in extensions.keys() {
                    let at = place(item.index()) + "/extensions";
                    put!($fields, at, name: parsed(item.extension(name)));
                }
            }
        }
        list.map(move |item| (place(item.index()), item))
    }};
}

/// The position of the item that a reference leads to.
macro_rules! index {
    ($reference:expr) => {
        value($reference.map(|item| item.map(|item| item.index())))
    };
}

pub fn describe(path: &Path) -> Result<Fields> {
    // No geometry is decoded, so the document of a model that needs an unknown codec counts too.
    let asset = Asset::open(path)?;
    let required = asset.metadata().extensions_required();
    let asset = required
        .fold(Options::new(), Options::allow_extension)
        .open(path)?;
    let mut fields = Fields::default();
    let metadata = asset.metadata();
    put!(fields, "asset",
        "version": metadata.version(),
        "generator": metadata.generator(),
        "copyright": metadata.copyright(),
        "extras": parsed(metadata.extras()),
        "root_extras": parsed(asset.extras()),
        "extensions_used": Vec::from_iter(metadata.extensions_used()),
        "extensions_required": Vec::from_iter(metadata.extensions_required()),
        "scene": index!(asset.default_scene()),
    );
    nodes(&asset, &mut fields)?;
    meshes(&asset, &mut fields)?;
    animations(&asset, &mut fields)?;
    cameras_and_lights(&asset, &mut fields)?;
    textures(&asset, &mut fields)?;
    for (at, item) in items!(fields, asset.materials()) {
        material(item, &at, &mut fields);
    }
    _ = items!(fields, asset.variants());
    Ok(fields)
}

fn value(result: Result<impl Into<Value>>) -> Value {
    result.map_or_else(|error| error.to_string().into(), Into::into)
}

fn indices(nodes: Result<List<'_, Node<'_>>>) -> Value {
    value(nodes.map(|nodes| Vec::from_iter(nodes.map(|node| node.index()))))
}

fn nodes(asset: &Asset<'_>, fields: &mut Fields) -> Result<()> {
    for (at, scene) in items!(fields, asset.scenes()) {
        put!(fields, at, "nodes": indices(scene.nodes()));
    }
    for (at, node) in items!(fields, asset.nodes()) {
        let transform = node.transform().map(|transform| match transform {
            Transform::Matrix(_) => json!(transform.matrix_f32()),
            Transform::Parts { .. } => json!(transform.parts_f32()),
        });
        put!(fields, at,
            "children": indices(node.children()),
            "parent": index!(node.parent()),
            "mesh": index!(node.mesh()),
            "skin": index!(node.skin()),
            "camera": index!(node.camera()),
            "light": index!(node.light()),
            "weights": value(node.weights()),
            "transform": value(transform),
            "is_visible": value(node.is_visible()),
        );
        for (name, accessor) in node.instance_attributes()? {
            put!(fields, at.clone() + "/instances", name: value(accessor.map(|it| it.count())));
        }
    }
    for (at, skin) in items!(fields, asset.skins()) {
        let matrices = skin.inverse_bind_matrices().map(|matrices| json!(matrices));
        put!(fields, at,
            "joints": indices(skin.joints()),
            "skeleton": index!(skin.skeleton()),
            "inverse_bind_matrices": value(matrices),
        );
    }
    Ok(())
}

fn meshes(asset: &Asset<'_>, fields: &mut Fields) -> Result<()> {
    for (at, mesh) in items!(fields, asset.meshes()) {
        put!(fields, at,
            "weights": value(mesh.weights()),
            "target_names": mesh.target_names(),
            "primitives": mesh.primitives().len(),
        );
        for primitive in mesh.primitives() {
            let pairs = primitive.variant_materials()?.into_iter();
            let pairs = pairs.map(|(variant, material)| [variant.index(), material.index()]);
            let bounds = primitive
                .bounds()
                .map(|it| json!(it.map(|it| [it.min, it.max])));
            put!(fields, format!("{at}/primitives/{}", primitive.index()),
                "material": primitive.material(),
                "extras": parsed(primitive.extras()),
                "variants": Vec::from_iter(pairs),
                "bounds": value(bounds),
            );
        }
    }
    Ok(())
}

fn animations(asset: &Asset<'_>, fields: &mut Fields) -> Result<()> {
    for (at, animation) in items!(fields, asset.animations()) {
        put!(fields, at, "channels": animation.channels()?.len());
        for channel in animation.channels()? {
            put!(fields, format!("{at}/channels/{}", channel.index()),
                "node": index!(channel.node()),
                "path": value(channel.path()),
                "pointer": value(channel.pointer()),
                "interpolation": value(channel.interpolation().map(|it| format!("{it:?}"))),
                "input": value(channel.input().map(|it| it.index())),
                "output": value(channel.output().map(|it| it.index())),
            );
        }
    }
    Ok(())
}

fn cameras_and_lights(asset: &Asset<'_>, fields: &mut Fields) -> Result<()> {
    for (at, camera) in items!(fields, asset.cameras()) {
        let projection = camera.projection().map(|projection| match projection {
            Projection::Perspective {
                yfov,
                aspect_ratio,
                znear,
                zfar,
            } => json!(["perspective", yfov, aspect_ratio, znear, zfar]),
            Projection::Orthographic {
                xmag,
                ymag,
                znear,
                zfar,
            } => json!(["orthographic", xmag, ymag, znear, zfar]),
        });
        put!(fields, at, "projection": value(projection));
    }
    for (at, light) in items!(fields, asset.lights()) {
        let kind = light.kind().map(|kind| match kind {
            LightKind::Spot {
                inner_cone_angle,
                outer_cone_angle,
            } => json!([inner_cone_angle, outer_cone_angle]),
            other => format!("{other:?}").into(),
        });
        put!(fields, at,
            "kind": value(kind),
            "color": value(light.color()),
            "intensity": value(light.intensity()),
            "range": value(light.range()),
        );
    }
    Ok(())
}

fn textures(asset: &Asset<'_>, fields: &mut Fields) -> Result<()> {
    for (at, texture) in items!(fields, asset.textures()) {
        let state = texture.sampler_state().map(|state| {
            let filters = (
                state.mag_filter.map(|it| it as u32),
                state.min_filter.map(|it| it as u32),
            );
            json!([
                filters.0,
                filters.1,
                state.wrap_s as u32,
                state.wrap_t as u32
            ])
        });
        put!(fields, at, "image": index!(texture.core_image()), "sampler": index!(texture.sampler()), "state": value(state));
    }
    _ = items!(fields, asset.samplers());
    for (at, image) in items!(fields, asset.images()) {
        put!(fields, at,
            "bytes": value(image.bytes().map(|bytes| digest(&bytes))),
            "media_type": value(image.media_type()),
            "declared_media_type": image.declared_media_type(),
            "uri": image.uri(),
            "view": image.view(),
        );
    }
    Ok(())
}

fn material(material: Material<'_>, at: &str, fields: &mut Fields) {
    put!(fields, at,
        "is_unlit": value(material.is_unlit()),
        "is_specular_glossiness": value(material.is_specular_glossiness()),
    );
    for property in material.properties() {
        let shown = property.value.map(|value| match value {
            Property::Number(number) => json!(number),
            Property::Rgb(color) => json!(color),
            Property::Rgba(color) => json!(color),
            Property::Flag(flag) => json!(flag),
            Property::AlphaMode(mode) => json!(format!("{mode:?}").to_uppercase()),
            Property::Texture(None) => Value::Null,
            Property::Texture(Some(it)) => {
                reference(it, &format!("{at}/{}", property.name), fields);
                json!("present")
            }
        });
        put!(fields, at, (property.name): value(shown));
    }
}

fn reference(reference: TextureRef<'_>, at: &str, fields: &mut Fields) {
    let texture = reference.texture();
    let newest = [
        texture.basisu_image(),
        texture.avif_image(),
        texture.webp_image(),
        texture.core_image(),
    ];
    put!(fields, at,
        "texture": texture.index(),
        "newest_image": index!(newest.into_iter().find_map(Result::transpose).transpose()),
        "uv_set": reference.uv_set(),
        "transform": reference.transform().map(|it| (it.offset, it.rotation, it.scale)),
        "scale": value(reference.scale()),
        "strength": value(reference.strength()),
    );
}
