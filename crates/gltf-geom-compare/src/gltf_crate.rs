//! The `gltf` crate's fields.

use std::fs;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::animation::Property;
use gltf::camera::Projection;
use gltf::khr_lights_punctual::Kind;
use gltf::scene::Transform;
use gltf::texture::Info;
use gltf::{Document, Gltf, Material, Node, Semantic, buffer, image};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::fields::{Fields, digest, parsed, put};

/// Adds what every item of a list has, and gives each item with its name among the fields.
macro_rules! items {
    ($fields:ident, $name:literal, $list:expr) => {{
        let list = Vec::from_iter($list.enumerate().map(|(index, item)| (format!("{}/{index}", $name), item)));
        put!($fields, $name, "length": list.len());
        for (at, item) in &list {
            put!($fields, at, "name": item.name(), "extras": extras(item.extras()));
        }
        list
    }};
}

/// Adds the extensions that the crate does not know, and keeps as JSON.
macro_rules! unknown_extensions {
    ($fields:ident, $at:expr, $item:expr) => {
        for (name, value) in $item.extensions().into_iter().flatten() {
            put!($fields, format!("{}/extensions", $at), name: value);
        }
    };
}

pub fn describe(path: &Path) -> Result<Fields> {
    let Gltf { document, blob } = Gltf::from_slice_without_validation(&fs::read(path)?)?;
    let load = |buffer: buffer::Buffer| match buffer.source() {
        buffer::Source::Bin => blob.clone().filter(|_| buffer.index() == 0),
        buffer::Source::Uri(uri) => follow(uri, path),
    };
    let (buffers, mut fields) = (
        Vec::from_iter(document.buffers().map(load)),
        Fields::default(),
    );

    let root = document.as_json();
    let scene = document.default_scene().or(document.scenes().next());
    put!(fields, "asset",
        "version": root.asset.version,
        "generator": root.asset.generator,
        "copyright": root.asset.copyright,
        "extras": extras(&root.asset.extras),
        "root_extras": extras(&root.extras),
        "extensions_used": root.extensions_used,
        "extensions_required": root.extensions_required,
        "scene": scene.map(|scene| scene.index()),
    );
    nodes(&document, &buffers, &mut fields);
    meshes(&document, &mut fields);
    animations(&document, &mut fields);
    cameras_and_lights(&document, &mut fields);
    textures(&document, &buffers, path, &mut fields);
    for (at, item) in items!(fields, "materials", document.materials()) {
        material(&item, &at, &mut fields);
    }
    for (index, variant) in document.variants().into_iter().flatten().enumerate() {
        put!(fields, format!("variants/{index}"), "name": variant.name());
    }
    Ok(fields)
}

/// The bytes that a URI leads to. Models are often published without their images.
fn follow(uri: &str, model: &Path) -> Option<Vec<u8>> {
    match uri.strip_prefix("data:") {
        Some(data) => BASE64_STANDARD.decode(data.split_once(";base64,")?.1).ok(),
        None => fs::read(model.with_file_name(&*percent_decode_str(uri).decode_utf8().ok()?)).ok(),
    }
}

fn extras(extras: &gltf::json::Extras) -> Value {
    parsed(extras.as_ref().map(|text| text.get()))
}

fn indices<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<usize> {
    nodes.map(|node| node.index()).collect()
}

fn nodes(document: &Document, buffers: &[Option<Vec<u8>>], fields: &mut Fields) {
    for (at, scene) in items!(fields, "scenes", document.scenes()) {
        put!(fields, at, "nodes": indices(scene.nodes()));
    }
    for (at, node) in items!(fields, "nodes", document.nodes()).into_iter().rev() {
        let transform = match node.transform() {
            Transform::Matrix { matrix } => json!(matrix.as_flattened()),
            parts => json!(parts.decomposed()),
        };
        put!(fields, at,
            "children": indices(node.children()),
            "mesh": node.mesh().map(|it| it.index()),
            "skin": node.skin().map(|it| it.index()),
            "camera": node.camera().map(|it| it.index()),
            "light": node.light().map(|it| it.index()),
            "weights": node.weights(),
            "transform": transform,
        );
        unknown_extensions!(fields, at, node);
        fields.0.entry(at + "/parent").or_default();
        for child in node.children() {
            put!(fields, format!("nodes/{}", child.index()), "parent": node.index());
        }
    }
    // The crate would read a compressed view's empty fallback.
    let is_compressed = document
        .extensions_used()
        .any(|name| name.contains("meshopt"));
    for (at, skin) in items!(fields, "skins", document.skins()) {
        put!(fields, at, "joints": indices(skin.joints()), "skeleton": skin.skeleton().map(|it| it.index()));
        let reader = skin.reader(|buffer| {
            buffers[buffer.index()]
                .as_deref()
                .filter(|_| !is_compressed)
        });
        if let Some(matrices) = reader.read_inverse_bind_matrices() {
            let matrices = matrices.take(skin.joints().count()).map(|it| it.concat());
            put!(fields, at, "inverse_bind_matrices": Vec::from_iter(matrices));
        }
    }
}

fn meshes(document: &Document, fields: &mut Fields) {
    for (at, mesh) in items!(fields, "meshes", document.meshes()) {
        let targets = mesh
            .primitives()
            .map(|it| it.morph_targets().len())
            .max()
            .unwrap_or(0);
        let mut weights = mesh.weights().unwrap_or_default().to_vec();
        weights.resize(targets, 0.0);
        put!(fields, at, "weights": weights, "primitives": mesh.primitives().len());
        if let Some(names) = extras(mesh.extras()).get("targetNames") {
            put!(fields, at, "target_names": Vec::from_iter((0..targets).map(|target| names.get(target))));
        }
        for primitive in mesh.primitives() {
            let at = format!("{at}/primitives/{}", primitive.index());
            let mut pairs = Vec::new();
            for mapping in primitive.mappings() {
                pairs.extend(
                    mapping
                        .variants()
                        .iter()
                        .map(|&it| (it, mapping.material().index())),
                );
            }
            put!(fields, at, "material": primitive.material().index(), "extras": extras(primitive.extras()), "variants": pairs);
            // The crate's bounds ignore `normalized`, and it panics if there are none.
            let positions = primitive.get(&Semantic::Positions);
            if positions.is_some_and(|it| {
                !it.normalized() && it.count() > 0 && it.min().and(it.max()).is_some()
            }) {
                let bounds = primitive.bounding_box();
                put!(fields, at, "bounds": [bounds.min, bounds.max]);
            }
        }
    }
}

fn animations(document: &Document, fields: &mut Fields) {
    for (at, animation) in items!(fields, "animations", document.animations()) {
        put!(fields, at, "channels": animation.channels().count());
        for (index, channel) in animation.channels().enumerate() {
            let path = match channel.target().property() {
                Property::Translation => "translation",
                Property::Rotation => "rotation",
                Property::Scale => "scale",
                Property::MorphTargetWeights => "weights",
            };
            put!(fields, format!("{at}/channels/{index}"),
                "node": channel.target().node().index(),
                "path": path,
                "interpolation": format!("{:?}", channel.sampler().interpolation()),
                "input": channel.sampler().input().index(),
                "output": channel.sampler().output().index(),
            );
        }
    }
}

fn cameras_and_lights(document: &Document, fields: &mut Fields) {
    for (at, camera) in items!(fields, "cameras", document.cameras()) {
        let projection = match camera.projection() {
            Projection::Perspective(it) => json!([
                "perspective",
                it.yfov(),
                it.aspect_ratio(),
                it.znear(),
                it.zfar()
            ]),
            Projection::Orthographic(it) => {
                json!(["orthographic", it.xmag(), it.ymag(), it.znear(), it.zfar()])
            }
        };
        put!(fields, at, "projection": projection);
    }
    for (at, light) in items!(fields, "lights", document.lights().into_iter().flatten()) {
        let kind = match light.kind() {
            Kind::Directional => json!("Directional"),
            Kind::Point => json!("Point"),
            Kind::Spot {
                inner_cone_angle,
                outer_cone_angle,
            } => json!([inner_cone_angle, outer_cone_angle]),
        };
        put!(fields, at, "kind": kind, "color": light.color(), "intensity": light.intensity(), "range": light.range());
    }
}

fn textures(document: &Document, buffers: &[Option<Vec<u8>>], path: &Path, fields: &mut Fields) {
    for (at, texture) in items!(fields, "textures", document.textures()) {
        let sampler = texture.sampler();
        let state = json!([
            sampler.mag_filter().map(|it| it.as_gl_enum()),
            sampler.min_filter().map(|it| it.as_gl_enum()),
            sampler.wrap_s().as_gl_enum(),
            sampler.wrap_t().as_gl_enum(),
        ]);
        put!(fields, at, "image": texture.source().map(|it| it.index()), "sampler": sampler.index(), "state": state);
        unknown_extensions!(fields, at, texture);
    }
    items!(fields, "samplers", document.samplers());
    for (at, item) in items!(fields, "images", document.images()) {
        let (bytes, media_type) = match item.source() {
            image::Source::View { view, mime_type } => {
                put!(fields, at, "view": view.index());
                let buffer = buffers[view.buffer().index()].as_ref();
                (
                    buffer.map(|it| it[view.offset()..][..view.length()].to_vec()),
                    Some(mime_type),
                )
            }
            image::Source::Uri { uri, mime_type } => {
                put!(fields, at, "uri": (!uri.starts_with("data:")).then_some(uri));
                (follow(uri, path), mime_type)
            }
        };
        if let Some(bytes) = bytes {
            put!(fields, at, "bytes": digest(&bytes));
        }
        if let Some(media_type) = media_type {
            put!(fields, at, "declared_media_type": media_type);
        }
    }
}

fn material(material: &Material<'_>, at: &str, fields: &mut Fields) {
    let pbr = material.pbr_metallic_roughness();
    let mut references = vec![
        ("pbr_base_color_texture", pbr.base_color_texture()),
        (
            "metallic_roughness_texture",
            pbr.metallic_roughness_texture(),
        ),
        ("emissive_texture", material.emissive_texture()),
    ];
    put!(fields, at,
        "pbr_base_color_factor": pbr.base_color_factor(),
        "metallic_factor": pbr.metallic_factor(),
        "roughness_factor": pbr.roughness_factor(),
        "emissive_factor": material.emissive_factor(),
        "alpha_mode": format!("{:?}", material.alpha_mode()).to_uppercase(),
        "alpha_cutoff": material.alpha_cutoff().unwrap_or(0.5),
        "double_sided": material.double_sided(),
        "is_unlit": material.unlit(),
        "is_specular_glossiness": material.pbr_specular_glossiness().is_some(),
        "emissive_strength": material.emissive_strength().unwrap_or(1.0),
        "ior": material.ior().unwrap_or(1.5),
        "normal_texture": material.normal_texture().map(|_| "present"),
        "occlusion_texture": material.occlusion_texture().map(|_| "present"),
    );
    unknown_extensions!(fields, at, material);
    if let Some(it) = material.normal_texture() {
        put!(fields, at, "normal_texture/texture": it.texture().index(), "normal_texture/scale": it.scale());
    }
    if let Some(it) = material.occlusion_texture() {
        put!(fields, at, "occlusion_texture/texture": it.texture().index(), "occlusion_texture/strength": it.strength());
    }
    if let Some(it) = material.pbr_specular_glossiness() {
        put!(fields, at,
            "diffuse_factor": it.diffuse_factor(),
            "specular_glossiness_factor": it.specular_factor(),
            "glossiness_factor": it.glossiness_factor(),
        );
        references.push(("diffuse_texture", it.diffuse_texture()));
        references.push((
            "specular_glossiness_texture",
            it.specular_glossiness_texture(),
        ));
    }
    if let Some(it) = material.specular() {
        put!(fields, at, "specular_factor": it.specular_factor(), "specular_color_factor": it.specular_color_factor());
        references.push(("specular_texture", it.specular_texture()));
        references.push(("specular_color_texture", it.specular_color_texture()));
    }
    if let Some(it) = material.transmission() {
        put!(fields, at, "transmission_factor": it.transmission_factor());
        references.push(("transmission_texture", it.transmission_texture()));
    }
    if let Some(it) = material.volume() {
        put!(fields, at,
            "thickness_factor": it.thickness_factor(),
            "attenuation_distance": it.attenuation_distance(),
            "attenuation_color": it.attenuation_color(),
        );
        references.push(("thickness_texture", it.thickness_texture()));
    }
    for (name, info) in references {
        put!(fields, at, name: info.as_ref().map(|_| "present"));
        if let Some(info) = info {
            reference(&info, &format!("{at}/{name}"), fields);
        }
    }
}

fn reference(info: &Info<'_>, at: &str, fields: &mut Fields) {
    let transform = info.texture_transform();
    put!(fields, at,
        "texture": info.texture().index(),
        "uv_set": transform.as_ref().and_then(|it| it.tex_coord()).unwrap_or(info.tex_coord()),
        "transform": transform.map(|it| (it.offset(), it.rotation(), it.scale())),
    );
}
