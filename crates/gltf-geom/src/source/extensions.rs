//! Decides whether a file's extensions leave its geometry readable.

use crate::document::{Accessor, DRACO, Document, EXT_MESHOPT, Item, KHR_MESHOPT};
use crate::error::{Error, ErrorKind};

/// Extensions that we implement, or that only add attributes or animation of other things.
const UNDERSTOOD: [&str; 11] = [
    DRACO,
    EXT_MESHOPT,
    KHR_MESHOPT,
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_mesh_primitive_restart",
    "KHR_animation_pointer",
    "KHR_gaussian_splatting",
    "KHR_mesh_primitive_restart",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
];

/// Parts of the names of extensions about appearance, of which each vendor has its own.
const FAMILIES: [&str; 4] = ["_materials_", "_texture_", "_lights_", "KHR_technique"];

/// Other extensions that leave what is drawn where it is: metadata, behaviour, physics, sound, and
/// further ways to draw the same triangles. Of the Khronos registry, this leaves out
/// KHR_accessor_float64, and MPEG's timed accessors, circular buffers, linked meshes and dynamic
/// scenes, which take their data from elsewhere.
const HARMLESS: &[&str] = &[
    "AGI_articulations",
    "AGI_stk_metadata",
    "CESIUM_primitive_outline",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
    "EXT_structural_metadata",
    "FB_geometry_metadata",
    "GODOT_single_root",
    "GRIFFEL_bim_data",
    "KHR_audio",
    "KHR_audio_emitter",
    "KHR_audio_graph",
    "KHR_collision_shapes",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_rigid_bodies",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MOZ_hubs_components",
    "MOZ_lightmap",
    "MPEG_animation_timing",
    "MPEG_audio_spatial",
    "MPEG_media",
    "MPEG_viewport_recommended",
    "MSFT_audio_emitter",
    "MSFT_lod",
    "MSFT_minecraftMesh",
    "MSFT_packing_normalRoughnessMetallic",
    "MSFT_packing_occlusionRoughnessMetallic",
    "MSFT_sRGBFactors",
    "OMI_audio_emitter",
    "OMI_collider",
    "OMI_physics_body",
    "OMI_physics_joint",
    "OMI_physics_shape",
    "VRM",
    "VRMC_node_constraint",
    "VRMC_springBone",
    "VRMC_springBone_extended_collider",
    "VRMC_vrm",
    "VRMC_vrm_animation",
];

/// Extensions that give plain accessors another meaning, even in files that call them optional.
const REDEFINING: [&str; 3] = [
    "ASOBO_asset_optimized",
    "ASOBO_primitive",
    "WEB3D_quantized_attributes",
];

/// Parts of the names of extensions that put geometry where we would not find it.
const CODECS: [&str; 2] = ["compression", "_spz"];

/// Whether an extension is one that we neither implement nor know to be about appearance.
pub(crate) fn is_unknown(name: &str) -> bool {
    !UNDERSTOOD.contains(&name) && !has_any(name, &FAMILIES)
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

/// The error for the first extension that we cannot do without, and that is not `allowed`.
pub(super) fn refusal(document: &Document, text: &[u8], allowed: &[String]) -> Option<Error> {
    let is_allowed = |name: &str| allowed.iter().any(|allowed| allowed == name);
    let find = |list: &str, names: &[Box<str>], test: &dyn Fn(&str) -> bool| {
        let position = names
            .iter()
            .position(|name| test(name) && !is_allowed(name))?;
        Some(refuse(&names[position]).at(format_args!("/{list}/{position}")))
    };
    let (required, used) = (&document.extensions_required, &document.extensions_used);
    let is_doubtful = |name: &str| is_unknown(name) && !HARMLESS.contains(&name);

    let undeclared = || {
        let extensions = document.asset.as_ref()?.extensions.json(text)?;
        let mut names = REDEFINING.into_iter();
        let name = names.find(|name| extensions.get(name).is_some() && !is_allowed(name))?;
        Some(refuse(name).at(format_args!("/asset/extensions/{name}")))
    };
    // Writers forget to mark a codec as required. Without a fallback, we would return zeros.
    let codec = || {
        let is_codec = |name: &str| has_any(name, &CODECS) && is_doubtful(name);
        let error = find("extensionsUsed", used, &is_codec)?;
        let mut accessors = document.accessors.iter().map(Item::lenient);
        let is_empty = |json: &Accessor| !json.buffer_view.is_present() && json.sparse.is_none();
        accessors.any(is_empty).then_some(error)
    };
    find("extensionsRequired", required, &is_doubtful)
        .or_else(|| find("extensionsUsed", used, &|name| REDEFINING.contains(&name)))
        .or_else(undeclared)
        .or_else(codec)
}

fn refuse(name: &str) -> Error {
    match (REDEFINING.contains(&name), name.to_owned()) {
        (true, name) => ErrorKind::Unsupported { name }.into(),
        (false, name) => ErrorKind::Extension { name }.into(),
    }
}

/// Whether the file says that its meshopt views' fallback buffers are not to be relied on.
pub(super) fn requires_meshopt(document: &Document) -> bool {
    let mut required = document.extensions_required.iter();
    required.any(|name| [EXT_MESHOPT, KHR_MESHOPT].contains(&&**name))
}
