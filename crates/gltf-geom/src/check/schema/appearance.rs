//! What the specification and the ratified extensions ask of materials, textures, samplers, images,
//! cameras and lights.

use std::f64::consts::FRAC_PI_2;

use super::combinations;
use super::references::Target;
use super::shape::Shape::{self, *};
use super::shape::{ANY, Interval, NAME, NOT_NEGATIVE, POSITIVE, Property, UNIT, may, must};

const COLOR: Shape = Numbers(Some(3), UNIT);
const COLOR_WITH_ALPHA: Shape = Numbers(Some(4), UNIT);
const FRACTION: Shape = Number(UNIT);

const TEXTURE_INDEX: Property = must("index", Reference(Target::Textures));
const UV_SET: Property = may("texCoord", Whole(0, i64::MAX));
const TRANSFORM: Property = may(
    "extensions",
    Extensions(&[may(
        "KHR_texture_transform",
        Object(&[
            may("offset", Numbers(Some(2), ANY)),
            may("rotation", Number(ANY)),
            may("scale", Numbers(Some(2), ANY)),
            UV_SET,
        ]),
    )]),
);
const MAP: Shape = Object(&[TEXTURE_INDEX, UV_SET, TRANSFORM]);
const NORMAL_MAP: Shape = Object(&[TEXTURE_INDEX, UV_SET, TRANSFORM, may("scale", Number(ANY))]);
const OCCLUSION_MAP: Shape = Object(&[TEXTURE_INDEX, UV_SET, TRANSFORM, may("strength", FRACTION)]);

pub(super) const MATERIAL: Shape = Combined(
    &Object(&[
        NAME,
        may("pbrMetallicRoughness", METALLIC_ROUGHNESS),
        may("normalTexture", NORMAL_MAP),
        may("occlusionTexture", OCCLUSION_MAP),
        may("emissiveTexture", MAP),
        may("emissiveFactor", COLOR),
        may("alphaMode", Word(&["OPAQUE", "MASK", "BLEND"])),
        may("alphaCutoff", Number(NOT_NEGATIVE)),
        may("doubleSided", Flag),
        may("extensions", Extensions(MATERIAL_EXTENSIONS)),
    ]),
    combinations::material,
);

const METALLIC_ROUGHNESS: Shape = Object(&[
    may("baseColorFactor", COLOR_WITH_ALPHA),
    may("baseColorTexture", MAP),
    may("metallicFactor", FRACTION),
    may("roughnessFactor", FRACTION),
    may("metallicRoughnessTexture", MAP),
]);

const FROM_ONE: Interval = Interval(|number| number >= 1.0, "1 or more");
const INDEX_OF_REFRACTION: Interval = Interval(|ior| ior >= 1.0 || ior == 0.0, "1 or more, or 0");

pub(super) const MATERIAL_EXTENSIONS: &[Property] = &[
    may(
        "KHR_materials_anisotropy",
        Object(&[
            may("anisotropyStrength", FRACTION),
            may("anisotropyRotation", Number(ANY)),
            may("anisotropyTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_clearcoat",
        Object(&[
            may("clearcoatFactor", FRACTION),
            may("clearcoatTexture", MAP),
            may("clearcoatRoughnessFactor", FRACTION),
            may("clearcoatRoughnessTexture", MAP),
            may("clearcoatNormalTexture", NORMAL_MAP),
        ]),
    ),
    may(
        "KHR_materials_diffuse_transmission",
        Object(&[
            may("diffuseTransmissionFactor", FRACTION),
            may("diffuseTransmissionTexture", MAP),
            may("diffuseTransmissionColorFactor", COLOR),
            may("diffuseTransmissionColorTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_dispersion",
        Object(&[may("dispersion", Number(NOT_NEGATIVE))]),
    ),
    may(
        "KHR_materials_emissive_strength",
        Object(&[may("emissiveStrength", Number(NOT_NEGATIVE))]),
    ),
    may(
        "KHR_materials_ior",
        Object(&[may("ior", Number(INDEX_OF_REFRACTION))]),
    ),
    may(
        "KHR_materials_iridescence",
        Object(&[
            may("iridescenceFactor", FRACTION),
            may("iridescenceTexture", MAP),
            may("iridescenceIor", Number(FROM_ONE)),
            may("iridescenceThicknessMinimum", Number(NOT_NEGATIVE)),
            may("iridescenceThicknessMaximum", Number(NOT_NEGATIVE)),
            may("iridescenceThicknessTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_pbrSpecularGlossiness",
        Object(&[
            may("diffuseFactor", COLOR_WITH_ALPHA),
            may("diffuseTexture", MAP),
            may("specularFactor", COLOR),
            may("glossinessFactor", FRACTION),
            may("specularGlossinessTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_sheen",
        Object(&[
            may("sheenColorFactor", COLOR),
            may("sheenColorTexture", MAP),
            may("sheenRoughnessFactor", FRACTION),
            may("sheenRoughnessTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_specular",
        Object(&[
            may("specularFactor", FRACTION),
            may("specularTexture", MAP),
            may("specularColorFactor", Numbers(Some(3), NOT_NEGATIVE)),
            may("specularColorTexture", MAP),
        ]),
    ),
    may(
        "KHR_materials_transmission",
        Object(&[
            may("transmissionFactor", FRACTION),
            may("transmissionTexture", MAP),
        ]),
    ),
    may("KHR_materials_unlit", Object(&[])),
    may(
        "KHR_materials_volume",
        Object(&[
            may("thicknessFactor", Number(NOT_NEGATIVE)),
            may("thicknessTexture", MAP),
            may("attenuationDistance", Number(POSITIVE)),
            may("attenuationColor", COLOR),
        ]),
    ),
];

const SOURCE: Property = may("source", Reference(Target::Images));

pub(super) const TEXTURE: Shape = Object(&[
    NAME,
    SOURCE,
    may("sampler", Reference(Target::Samplers)),
    may(
        "extensions",
        Extensions(&[
            may("EXT_texture_webp", Object(&[SOURCE])),
            may("KHR_texture_basisu", Object(&[SOURCE])),
        ]),
    ),
]);

const WRAP: Shape = Constant(&[33071, 33648, 10497]);

pub(super) const SAMPLER: Shape = Object(&[
    NAME,
    may("magFilter", Constant(&[9728, 9729])),
    may("minFilter", Constant(&[9728, 9729, 9984, 9985, 9986, 9987])),
    may("wrapS", WRAP),
    may("wrapT", WRAP),
]);

// Which media types there are depends on the extensions, so the rules judge it.
pub(super) const IMAGE: Shape = Combined(
    &Object(&[
        NAME,
        may("uri", Text),
        may("bufferView", Index),
        may("mimeType", Text),
    ]),
    combinations::image,
);

pub(super) const CAMERA: Shape = Combined(
    &Object(&[
        NAME,
        must("type", Word(&["perspective", "orthographic"])),
        may(
            "perspective",
            Combined(&PERSPECTIVE, combinations::projection),
        ),
        may(
            "orthographic",
            Combined(&ORTHOGRAPHIC, combinations::projection),
        ),
    ]),
    combinations::camera,
);

const PERSPECTIVE: Shape = Object(&[
    may("aspectRatio", Number(POSITIVE)),
    must("yfov", Number(POSITIVE)),
    must("znear", Number(POSITIVE)),
    may("zfar", Number(POSITIVE)),
]);

const ORTHOGRAPHIC: Shape = Object(&[
    must("xmag", Number(ANY)),
    must("ymag", Number(ANY)),
    must("znear", Number(NOT_NEGATIVE)),
    must("zfar", Number(POSITIVE)),
]);

pub(super) const LIGHT: Shape = Combined(
    &Object(&[
        NAME,
        must("type", Word(&["directional", "point", "spot"])),
        may("color", COLOR),
        may("intensity", Number(NOT_NEGATIVE)),
        may("range", Number(POSITIVE)),
        may("spot", SPOT),
    ]),
    combinations::light,
);

const INNER_ANGLE: Interval = Interval(|angle| (0.0..FRAC_PI_2).contains(&angle), "0 to below π/2");
const OUTER_ANGLE: Interval = Interval(
    |angle| angle > 0.0 && angle <= FRAC_PI_2,
    "above 0, up to π/2",
);

const SPOT: Shape = Object(&[
    may("innerConeAngle", Number(INNER_ANGLE)),
    may("outerConeAngle", Number(OUTER_ANGLE)),
]);
