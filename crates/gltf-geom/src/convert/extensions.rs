//! What the extensions in a file may depend on, and so what a conversion must leave as it is.

use std::collections::BTreeSet;

use crate::document::{DRACO, EXT_MESHOPT, Int, Json, KHR_MESHOPT};
use crate::source::Source;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const QUANTIZATION: &str = "KHR_mesh_quantization";

/// Extensions that a conversion rewrites, or that name no accessor or view, and depend on neither
/// the order of vertices nor the node of a mesh. A name that ends in `_` stands for a family.
const INDEPENDENT: &[&str] = &[
    DRACO,
    EXT_MESHOPT,
    KHR_MESHOPT,
    INSTANCING,
    QUANTIZATION,
    "ADOBE_materials_",
    "CESIUM_RTC",
    "EXT_lights_image_based",
    "EXT_materials_",
    "EXT_mesh_primitive_restart",
    "EXT_texture_",
    "GODOT_single_root",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_",
    "KHR_mesh_primitive_restart",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_texture_",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MOZ_lightmap",
    "MSFT_packing_",
    "MSFT_texture_dds",
    "VRMC_materials_",
];

/// Extensions that may name accessors or views, but that bear on geometry only through the
/// primitives and nodes that have them.
const LOCAL: &[&str] = &[
    "CESIUM_primitive_outline",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_lights_ies",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
    "EXT_structural_metadata",
    "KHR_audio",
    "KHR_audio_emitter",
    "KHR_gaussian_splatting",
    "MSFT_audio_emitter",
    "NV_materials_mdl",
];

/// The properties by which extensions name views.
const VIEW_KEYS: [&[u8]; 6] = [
    b"bufferView",
    b"values",
    b"arrayOffsets",
    b"stringOffsets",
    b"arrayOffsetBufferView",
    b"stringOffsetBufferView",
];

#[derive(Debug, Default)]
pub(super) struct Extensions {
    /// Whether one may name an accessor or a view, so that those keep their indices.
    pub pins_indices: bool,
    /// Whether one is unknown, and so may name any node, or depend on the order of any vertices.
    pub has_unknown: bool,
    /// The views that they seem to name. Each keeps its bytes even if a primitive uses it too.
    pub views: BTreeSet<usize>,
}

impl Extensions {
    pub fn of(source: &Source<'_>) -> Self {
        let mut found = Self::default();
        for name in &source.document.extensions_used {
            found.add(name.as_bytes());
        }
        // Writers forget to declare extensions.
        for object in Json::find_all(source.json(), "extensions") {
            object.for_each_member(|name, value| {
                if found.add(name) {
                    found.find_views(value);
                }
            });
        }
        found
    }

    /// Returns whether the extension may name a view.
    fn add(&mut self, name: &[u8]) -> bool {
        let is_dependent = !is_in(INDEPENDENT, name);
        self.pins_indices |= is_dependent;
        self.has_unknown |= is_dependent && !is_in(LOCAL, name);
        is_dependent
    }

    fn find_views(&mut self, json: Json<'_>) {
        json.for_each_item(|item| self.find_views(item));
        json.for_each_member(|key, value| {
            if VIEW_KEYS.contains(&key) {
                self.views.extend(value.read().ok().and_then(Int::position));
            }
            // The caller comes to nested extensions by itself.
            if key != b"extensions" {
                self.find_views(value);
            }
        });
    }

    /// Whether an extension may depend on a primitive, a mesh or a node being as it is.
    pub fn bind(&self, item: Json<'_>) -> bool {
        let mut binds = self.has_unknown;
        if self.pins_indices
            && let Some(object) = item.get("extensions")
        {
            object.for_each_member(|name, _| binds |= !is_in(INDEPENDENT, name));
        }
        binds
    }
}

fn is_in(table: &[&str], name: &[u8]) -> bool {
    table.iter().any(|entry| match entry.ends_with('_') {
        true => name.starts_with(entry.as_bytes()),
        false => name == entry.as_bytes(),
    })
}
