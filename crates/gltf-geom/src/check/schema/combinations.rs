//! Properties of one material, image, camera or light that must go together.

use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_4, PI};

use super::appearance::MATERIAL_EXTENSIONS;
use crate::check::log::{Log, say};
use crate::check::pointer::At;
use crate::document::Json;

/// Extensions that replace the whole shading model.
const STANDALONE: [&str; 2] = ["KHR_materials_pbrSpecularGlossiness", "KHR_materials_unlit"];

fn number(object: Json<'_>, property: &str) -> Option<f64> {
    object.get(property)?.read().ok()
}

fn word(object: Json<'_>, property: &str) -> Option<Box<str>> {
    object.get(property)?.read().ok()
}

pub(super) fn material(log: &mut Log, material: Json<'_>, at: &At<'_>) {
    if material.get("alphaCutoff").is_some()
        && word(material, "alphaMode").as_deref() != Some("MASK")
    {
        say!(
            log,
            MATERIAL_ALPHA_CUTOFF_INVALID_MODE,
            at.key("alphaCutoff"),
            "has no effect unless `alphaMode` is MASK"
        );
    }
    let Some(extensions) = material.get("extensions") else {
        return;
    };
    let mut count = 0;
    extensions.for_each_member(|_, _| count += 1);
    let at = at.key("extensions");
    for name in MATERIAL_EXTENSIONS.iter().map(|extension| extension.name) {
        let Some(extension) = extensions.get(name) else {
            continue;
        };
        if count > 1 && STANDALONE.contains(&name) {
            say!(
                log,
                MULTIPLE_EXTENSIONS,
                at.key(name),
                "replaces the shading that the material's other extensions add to"
            );
        }
        material_extension(log, material, (name, extension), &at.key(name));
    }
}

fn material_extension(
    log: &mut Log,
    material: Json<'_>,
    (name, extension): (&str, Json<'_>),
    at: &At<'_>,
) {
    let has = |name| material.extension(name).is_some();
    let has_own_uvs = |texture| {
        let set = |texture: Json<'_>| number(texture, "texCoord").unwrap_or(0.0);
        let sets = extension.get(texture).zip(material.get("normalTexture"));
        sets.is_some_and(|(own, normal)| set(own) != set(normal))
    };
    match name.trim_start_matches("KHR_materials_") {
        "anisotropy" if has_own_uvs("anisotropyTexture") => say!(
            log,
            KHR_MATERIALS_ANISOTROPY_ANISOTROPY_TEXTURE_TEXCOORD,
            at.key("anisotropyTexture"),
            "uses another UV set than the normal map, and so other tangents"
        ),
        "clearcoat" if has_own_uvs("clearcoatNormalTexture") => say!(
            log,
            KHR_MATERIALS_CLEARCOAT_CLEARCOAT_NORMAL_TEXTURE_TEXCOORD,
            at.key("clearcoatNormalTexture"),
            "uses another UV set than the normal map, and so other tangents"
        ),
        "dispersion" if !has("KHR_materials_volume") => say!(
            log,
            KHR_MATERIALS_DISPERSION_NO_VOLUME,
            at,
            "has no effect without KHR_materials_volume"
        ),
        "emissive_strength" => {
            let factor = material
                .get("emissiveFactor")
                .and_then(|factor| factor.read().ok());
            let is_black = factor.is_none_or(|factor: [f64; 3]| factor == [0.0; 3]);
            if is_black
                && number(extension, "emissiveStrength").is_some_and(|strength| strength != 1.0)
            {
                say!(
                    log,
                    KHR_MATERIALS_EMISSIVE_STRENGTH_ZERO_FACTOR,
                    at,
                    "has no effect, since `emissiveFactor` is black"
                );
            }
        }
        "volume" => {
            if !has("KHR_materials_transmission") && !has("KHR_materials_diffuse_transmission") {
                say!(
                    log,
                    KHR_MATERIALS_VOLUME_NO_TRANSMISSION,
                    at,
                    "has no effect, since no light passes through the surface"
                );
            }
            let is_double_sided = material
                .get("doubleSided")
                .is_some_and(|flag| matches!(flag.read(), Ok(true)));
            if is_double_sided && number(extension, "thicknessFactor") > Some(0.0) {
                say!(
                    log,
                    KHR_MATERIALS_VOLUME_DOUBLE_SIDED,
                    at,
                    "gives an inside to a material that is `doubleSided`"
                );
            }
        }
        _ => {}
    }
}

pub(super) fn image(log: &mut Log, image: Json<'_>, at: &At<'_>) {
    let (mut has_view, mut has_uri, mut has_type) = (false, false, false);
    // One pass, since a data URI is long.
    image.for_each_member(|key, _| match key {
        b"bufferView" => has_view = true,
        b"uri" => has_uri = true,
        b"mimeType" => has_type = true,
        _ => {}
    });
    if has_view && !has_type {
        say!(
            log,
            UNSATISFIED_DEPENDENCY,
            at.key("bufferView"),
            "needs a `mimeType` beside it"
        );
    }
    if has_view == has_uri {
        say!(
            log,
            ONE_OF_MISMATCH,
            at,
            "must have either a `bufferView` or a `uri`"
        );
    }
}

pub(super) fn camera(log: &mut Log, camera: Json<'_>, at: &At<'_>) {
    if camera.get("perspective").is_some() && camera.get("orthographic").is_some() {
        say!(
            log,
            ONE_OF_MISMATCH,
            at,
            "has both `perspective` and `orthographic`"
        );
    }
    if let Some(kind @ ("perspective" | "orthographic")) = word(camera, "type").as_deref()
        && camera.get(kind).is_none()
    {
        say!(log, UNDEFINED_PROPERTY, at, "has no `{kind}`");
    }
}

pub(super) fn projection(log: &mut Log, projection: Json<'_>, at: &At<'_>) {
    if let (Some(near), Some(far)) = (number(projection, "znear"), number(projection, "zfar"))
        && 0.0 < far
        && far <= near
    {
        say!(
            log,
            CAMERA_ZFAR_LEQUAL_ZNEAR,
            at,
            "has `zfar` {far:?}, which is not beyond `znear` {near:?}"
        );
    }
    if let Some(angle @ PI..) = number(projection, "yfov") {
        say!(
            log,
            CAMERA_YFOV_GEQUAL_PI,
            at,
            "has a `yfov` of {angle:?}; it is in radians, and must be below π"
        );
    }
    for property in ["xmag", "ymag"] {
        match number(projection, property) {
            Some(0.0) => say!(
                log,
                CAMERA_XMAG_YMAG_ZERO,
                at.key(property),
                "is 0, so nothing is in view"
            ),
            Some(..0.0) => say!(
                log,
                CAMERA_XMAG_YMAG_NEGATIVE,
                at.key(property),
                "is negative, which mirrors the picture"
            ),
            _ => {}
        }
    }
}

pub(super) fn light(log: &mut Log, light: Json<'_>, at: &At<'_>) {
    let (kind, spot) = (word(light, "type"), light.get("spot"));
    match (kind.as_deref(), spot) {
        (Some("spot"), None) => say!(log, UNDEFINED_PROPERTY, at, "has no `spot`"),
        (Some("spot"), Some(spot)) => {
            let inner = number(spot, "innerConeAngle").unwrap_or(0.0);
            let outer = number(spot, "outerConeAngle").unwrap_or(FRAC_PI_4);
            if outer <= inner {
                say!(
                    log,
                    KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES,
                    at.key("spot").key("outerConeAngle"),
                    "is {outer:?}, which is not above the inner angle of {inner:?}"
                );
            }
        }
        (_, Some(_)) => say!(
            log,
            EXTRA_PROPERTY,
            at.key("spot"),
            "applies only to a spot light"
        ),
        (_, None) => {}
    }
    if kind.as_deref() == Some("directional") && light.get("range").is_some() {
        say!(
            log,
            EXTRA_PROPERTY,
            at.key("range"),
            "does not apply to a directional light"
        );
    }
}

/// A primitive's mappings from variants to materials.
pub(super) fn mappings(log: &mut Log, mappings: Json<'_>, at: &At<'_>) {
    let (mut seen, mut number) = (HashSet::new(), 0);
    mappings.for_each_item(|mapping| {
        let variants = mapping
            .get("variants")
            .and_then(|list| list.read::<Vec<f64>>().ok());
        for (position, variant) in variants.into_iter().flatten().enumerate() {
            if !seen.insert(variant.to_bits()) {
                say!(
                    log,
                    KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT,
                    at.index(number).key("variants").index(position),
                    "gives variant {variant} a second material"
                );
            }
        }
        number += 1;
    });
}
