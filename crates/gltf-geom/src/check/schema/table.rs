//! What the specification's property reference (§5) and the geometry extensions ask of each value.

use super::references::Target;
use super::shape::Shape::{self, *};
use super::shape::{ANY, NAME, Property, SIGNED_UNIT, may, must};
use super::{appearance, combinations};
use crate::document::{DRACO, EXT_MESHOPT, KHR_MESHOPT};

/// Extensions that belong only where an `Extensions` below has them.
pub(super) const PLACED: [&str; 11] = [
    DRACO,
    EXT_MESHOPT,
    KHR_MESHOPT,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

const OFFSET: Property = may("byteOffset", Whole(0, i64::MAX));
const POSITIVE: Shape = Whole(1, i64::MAX);
const NUMBERS: Shape = Numbers(None, ANY);

pub(super) const ROOT: Shape = Object(&[
    must("asset", ASSET),
    may("extensionsUsed", Names),
    may("extensionsRequired", Names),
    may("accessors", List(&ACCESSOR)),
    may("animations", List(&ANIMATION)),
    may("buffers", List(&BUFFER)),
    may("bufferViews", List(&VIEW)),
    may("cameras", List(&appearance::CAMERA)),
    may("images", Collection(Target::Images, &appearance::IMAGE)),
    may("materials", List(&appearance::MATERIAL)),
    may("meshes", List(&MESH)),
    may("nodes", List(&NODE)),
    may(
        "samplers",
        Collection(Target::Samplers, &appearance::SAMPLER),
    ),
    may("scene", Index),
    may("scenes", List(&Object(&[may("nodes", Indices), NAME]))),
    may("skins", List(&SKIN)),
    may(
        "textures",
        Collection(Target::Textures, &appearance::TEXTURE),
    ),
    may("extensions", ROOT_EXTENSIONS),
]);

const ROOT_EXTENSIONS: Shape = Extensions(&[
    may(
        "CESIUM_RTC",
        Object(&[must("center", Numbers(Some(3), ANY))]),
    ),
    may(
        "KHR_lights_punctual",
        Object(&[must(
            "lights",
            Collection(Target::Lights, &appearance::LIGHT),
        )]),
    ),
    may(
        "KHR_materials_variants",
        Object(&[must("variants", Collection(Target::Variants, &VARIANT))]),
    ),
]);

const VARIANT: Shape = Object(&[must("name", Text)]);

const ASSET: Shape = Object(&[
    must("version", Version),
    may("minVersion", Version),
    may("generator", Text),
    may("copyright", Text),
]);

const BUFFER: Shape = Object(&[
    must("byteLength", POSITIVE),
    may("uri", Text),
    NAME,
    may(
        "extensions",
        Extensions(&[may(EXT_MESHOPT, FALLBACK), may(KHR_MESHOPT, FALLBACK)]),
    ),
]);

const FALLBACK: Shape = Object(&[may("fallback", Flag)]);

const VIEW: Shape = Object(&[
    must("buffer", Index),
    OFFSET,
    must("byteLength", POSITIVE),
    may("byteStride", Whole(4, 252)),
    may("target", Constant(&[34962, 34963])),
    NAME,
    may(
        "extensions",
        Extensions(&[may(EXT_MESHOPT, MESHOPT), may(KHR_MESHOPT, MESHOPT)]),
    ),
]);

const MESHOPT: Shape = Object(&[
    must("buffer", Index),
    OFFSET,
    must("byteLength", POSITIVE),
    must("byteStride", POSITIVE),
    must("count", POSITIVE),
    must("mode", Text),
    may("filter", Text),
]);

const ACCESSOR: Shape = Object(&[
    may("bufferView", Index),
    OFFSET,
    must(
        "componentType",
        Constant(&[5120, 5121, 5122, 5123, 5125, 5126]),
    ),
    must("count", POSITIVE),
    must(
        "type",
        Word(&["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]),
    ),
    may("normalized", Flag),
    may("min", NUMBERS),
    may("max", NUMBERS),
    may("sparse", SPARSE),
    NAME,
]);

const SPARSE: Shape = Object(&[
    must("count", POSITIVE),
    must("indices", SPARSE_INDICES),
    must("values", Object(&[must("bufferView", Index), OFFSET])),
]);

const SPARSE_INDICES: Shape = Object(&[
    must("bufferView", Index),
    OFFSET,
    must("componentType", Constant(&[5121, 5123, 5125])),
]);

const MESH: Shape = Object(&[
    must("primitives", List(&PRIMITIVE)),
    may("weights", NUMBERS),
    NAME,
]);

const PRIMITIVE: Shape = Object(&[
    must("attributes", IndexMap),
    may("indices", Index),
    may("material", Index),
    may("mode", Whole(0, 6)),
    may("targets", List(&IndexMap)),
    may(
        "extensions",
        Extensions(&[
            may(DRACO, DRACO_STREAM),
            may("KHR_materials_variants", VARIANTS),
        ]),
    ),
]);

const DRACO_STREAM: Shape = Object(&[must("bufferView", Index), must("attributes", IndexMap)]);
const VARIANTS: Shape = Object(&[must(
    "mappings",
    Combined(&List(&MAPPING), combinations::mappings),
)]);
const MAPPING: Shape = Object(&[
    must("material", Index),
    must("variants", References(Target::Variants)),
    NAME,
]);

const NODE: Shape = Object(&[
    NAME,
    may("mesh", Index),
    may("children", Indices),
    may("translation", Numbers(Some(3), ANY)),
    may("rotation", Numbers(Some(4), SIGNED_UNIT)),
    may("scale", Numbers(Some(3), ANY)),
    may("matrix", Numbers(Some(16), ANY)),
    may("skin", Index),
    may("camera", Index),
    may("weights", NUMBERS),
    may("extensions", NODE_EXTENSIONS),
]);

const NODE_EXTENSIONS: Shape = Extensions(&[
    may(
        "EXT_mesh_gpu_instancing",
        Object(&[must("attributes", IndexMap)]),
    ),
    may(
        "KHR_lights_punctual",
        Object(&[must("light", Reference(Target::Lights))]),
    ),
    may("KHR_node_visibility", Object(&[may("visible", Flag)])),
]);

const SKIN: Shape = Object(&[
    must("joints", Indices),
    may("inverseBindMatrices", Index),
    may("skeleton", Index),
    NAME,
]);

const ANIMATION: Shape = Object(&[
    must("channels", List(&CHANNEL)),
    must("samplers", List(&SAMPLER)),
    NAME,
]);

const CHANNEL: Shape = Object(&[must("sampler", Index), must("target", TARGET)]);

const TARGET: Shape = Object(&[
    may("node", Index),
    // Which paths there are depends on the extensions, so the rules judge it.
    must("path", Text),
    may(
        "extensions",
        Extensions(&[may("KHR_animation_pointer", POINTER)]),
    ),
]);

const POINTER: Shape = Object(&[must("pointer", Pointer)]);

const SAMPLER: Shape = Object(&[
    must("input", Index),
    must("output", Index),
    may("interpolation", Word(&["LINEAR", "STEP", "CUBICSPLINE"])),
]);
