//! Decides whether a file's extensions leave its geometry readable.

use crate::document::{DRACO, Document, EXT_MESHOPT, KHR_MESHOPT};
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

/// Parts of the names of extensions that leave geometry alone.
const HARMLESS: [&str; 4] = ["_materials_", "_texture_", "_lights_", "KHR_technique"];

/// Parts of the names of extensions that put geometry where we would not find it.
const CODECS: [&str; 2] = ["compression", "_spz"];

/// Whether we cannot tell what an extension does to geometry.
pub(crate) fn is_unknown(name: &str) -> bool {
    !UNDERSTOOD.contains(&name) && !has_any(name, &HARMLESS)
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

/// The error for the first extension that we cannot do without, if there is one.
pub(super) fn refusal(document: &Document) -> Option<Error> {
    let refuse = |list: &str, names: &[Box<str>], position: usize| {
        let name = names[position].to_string();
        Error::from(ErrorKind::Extension { name }).at(format_args!("/{list}/{position}"))
    };

    let (required, used) = (&document.extensions_required, &document.extensions_used);
    if let Some(position) = required.iter().position(|name| is_unknown(name)) {
        return Some(refuse("extensionsRequired", required, position));
    }
    // Writers forget to mark a codec as required. Without a fallback, we would return zeros.
    let position = used
        .iter()
        .position(|name| is_unknown(name) && has_any(name, &CODECS))?;
    let mut accessors = document.accessors.iter();
    let lacks_fallback =
        accessors.any(|accessor| !accessor.buffer_view.is_present() && accessor.sparse.is_none());
    lacks_fallback.then(|| refuse("extensionsUsed", used, position))
}

/// Whether the file says that its meshopt views' fallback buffers are not to be relied on.
pub(super) fn requires_meshopt(document: &Document) -> bool {
    let mut required = document.extensions_required.iter();
    required.any(|name| [EXT_MESHOPT, KHR_MESHOPT].contains(&&**name))
}
