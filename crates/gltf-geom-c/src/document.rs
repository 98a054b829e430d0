//! What concerns the document as a whole, and what all its items share.

use std::borrow::Cow;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use gltf_geom::{Asset, Result};

use crate::arena::Arena;
use crate::argument::{NONE, choice};
use crate::asset::{get, gg_asset, opened, shared};
use crate::error::{answer, gg_status, make};

/// An item's `extras` and `extensions`, as JSON text.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gg_json {
    pub extras: *const c_char,
    pub extensions: *const c_char,
}

/// The [`gg_json`] of any handle.
macro_rules! json {
    ($arena:expr, $handle:expr) => {
        $crate::document::gg_json {
            extras: $arena.optional_text($handle.extras()),
            extensions: $arena.optional_text($handle.extensions()),
        }
    };
}
pub(crate) use json;

/// The index of any optional handle.
macro_rules! index {
    ($handle:expr) => {
        $handle.map_or($crate::argument::NONE, |handle| handle.index())
    };
}
pub(crate) use index;

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_kind {
    GG_ACCESSORS,
    GG_ANIMATIONS,
    GG_CAMERAS,
    GG_IMAGES,
    GG_LIGHTS,
    GG_MATERIALS,
    GG_MESHES,
    GG_NODES,
    GG_SAMPLERS,
    GG_SCENES,
    GG_SKINS,
    GG_TEXTURES,
    GG_VARIANTS,
}

/// The file's `asset` object, and the extensions that it lists.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_metadata {
    pub version: *const c_char,
    pub generator: *const c_char,
    pub copyright: *const c_char,
    pub extensions_used: *const *const c_char,
    pub extensions_required: *const *const c_char,
    pub json: gg_json,
}

#[repr(C)]
pub struct gg_bytes {
    pub data: *const u8,
    pub size: usize,
    /// Of an image: what its first bytes show, such as "image/png", else what it declares.
    pub media_type: *const c_char,
}

impl gg_bytes {
    /// # Safety
    /// Whatever the bytes borrow must be in the arena.
    pub unsafe fn new(arena: &Arena, bytes: Cow<'_, [u8]>) -> Self {
        // SAFETY: the caller's promise.
        let bytes = unsafe { arena.keep(bytes) };
        Self {
            data: bytes.as_ptr(),
            size: bytes.len(),
            media_type: std::ptr::null(),
        }
    }
}

type Count = fn(&Asset<'_>) -> Result<usize>;

/// How many items of a kind the file has.
#[unsafe(no_mangle)]
pub extern "C" fn gg_count(
    asset: Option<&gg_asset>,
    kind: MaybeUninit<gg_kind>,
    out: Option<&mut MaybeUninit<usize>>,
) -> gg_status {
    use gg_kind::*;
    let counts: &[(_, Count)] = &[
        (GG_ACCESSORS, |asset| Ok(asset.accessors().len())),
        (GG_ANIMATIONS, |asset| Ok(asset.animations()?.len())),
        (GG_CAMERAS, |asset| Ok(asset.cameras()?.len())),
        (GG_IMAGES, |asset| Ok(asset.images()?.len())),
        (GG_LIGHTS, |asset| Ok(asset.lights()?.len())),
        (GG_MATERIALS, |asset| Ok(asset.materials()?.len())),
        (GG_MESHES, |asset| Ok(asset.meshes()?.len())),
        (GG_NODES, |asset| Ok(asset.nodes()?.len())),
        (GG_SAMPLERS, |asset| Ok(asset.samplers()?.len())),
        (GG_SCENES, |asset| Ok(asset.scenes()?.len())),
        (GG_SKINS, |asset| Ok(asset.skins()?.len())),
        (GG_TEXTURES, |asset| Ok(asset.textures()?.len())),
        (GG_VARIANTS, |asset| Ok(asset.variants()?.len())),
    ];
    answer(out, || choice(kind, "kind", counts)?(opened(asset)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_metadata(
    asset: Option<&gg_asset>,
    out: Option<&mut MaybeUninit<*const gg_metadata>>,
) -> gg_status {
    get(asset, [NONE; 2], out, |asset, arena| {
        let metadata = asset.metadata();
        Ok(gg_metadata {
            version: arena.text(metadata.version()),
            generator: arena.optional_text(metadata.generator()),
            copyright: arena.optional_text(metadata.copyright()),
            extensions_used: arena.texts(metadata.extensions_used())?,
            extensions_required: arena.texts(metadata.extensions_required())?,
            json: json!(arena, metadata),
        })
    })
}

/// The whole JSON text. It does not end with a NUL.
#[unsafe(no_mangle)]
pub extern "C" fn gg_read_json(
    asset: Option<&gg_asset>,
    out: Option<&mut MaybeUninit<*mut gg_bytes>>,
) -> gg_status {
    make(out, |arena| {
        let bytes = match shared(asset, arena)?.json() {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        };
        // SAFETY: the asset is in the arena.
        Ok(unsafe { gg_bytes::new(arena, bytes) })
    })
}

/// The bytes of a buffer view; decompressed, if meshopt compressed them.
#[unsafe(no_mangle)]
pub extern "C" fn gg_read_view(
    asset: Option<&gg_asset>,
    view: usize,
    out: Option<&mut MaybeUninit<*mut gg_bytes>>,
) -> gg_status {
    make(out, |arena| {
        let bytes = shared(asset, arena)?.view_bytes(view)?;
        // SAFETY: the asset is in the arena.
        Ok(unsafe { gg_bytes::new(arena, bytes) })
    })
}
