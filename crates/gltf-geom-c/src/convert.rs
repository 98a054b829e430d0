//! Decompressing or shrinking a model.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use gltf_geom::Result;
use gltf_geom::convert::{Compression, Convert, Converted};

use crate::argument::{self, required};
use crate::asset::{gg_asset, shared};
use crate::document::gg_bytes;
use crate::error::{call, gg_status, make};

/// How far values move, at most: in world units, in degrees, and in u or v.
#[repr(C)]
pub struct gg_deviation {
    pub position: f64,
    pub normal: f64,
    pub uv: f64,
}

/// By default, Draco and meshopt are decompressed and no value changes.
#[repr(C)]
pub struct gg_convert_options {
    /// Floats wherever core glTF needs them.
    pub dequantize: bool,
    /// The smallest types that keep within `max_error`.
    pub quantize: bool,
    pub compress_meshopt: bool,
    /// Zeros stand for 1/16384 of the scene's longest side, 1 degree and 1/8192.
    pub max_error: gg_deviation,
}

#[repr(C)]
pub struct gg_converted {
    /// As it was measured.
    pub error: gg_deviation,
    /// Why each image that keeps its URI could not be copied.
    pub warnings: *const *const c_char,
    pub internal: *const c_void,
}

/// The same model with its geometry rewritten, ready to be saved.
#[unsafe(no_mangle)]
pub extern "C" fn gg_convert(
    asset: Option<&gg_asset>,
    options: Option<&gg_convert_options>,
    out: Option<&mut MaybeUninit<*mut gg_converted>>,
) -> gg_status {
    let bound = |bound: f64| (bound != 0.0).then_some(bound);
    make(out, |arena| {
        let options = options.map_or_else(Convert::new, |given| {
            Convert::new()
                .dequantize(given.dequantize)
                .quantize(given.quantize)
                .compress(given.compress_meshopt.then_some(Compression::Meshopt))
                .max_position_error(bound(given.max_error.position))
                .max_normal_error(bound(given.max_error.normal))
                .max_uv_error(bound(given.max_error.uv))
        });
        let converted = shared(asset, arena)?.convert(&options)?;
        // SAFETY: the asset is in the arena.
        let converted = unsafe { &*arena.keep(converted) };
        let report = converted.report();
        Ok(gg_converted {
            error: gg_deviation {
                position: report.errors.position,
                normal: report.errors.normal,
                uv: report.errors.uv,
            },
            warnings: arena.texts(report.warnings.iter().map(ToString::to_string))?,
            internal: ptr::from_ref(converted).cast(),
        })
    })
}

/// Writes a .glb, or a .gltf with its buffer and images. No file appears unless all can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_save(
    converted: Option<&gg_converted>,
    path: *const c_char,
) -> gg_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        internal(converted)?
            .save(argument::path(path, "path")?)
            .map(drop)
    })
}

/// The GLB file, in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_make_glb(
    converted: Option<&gg_converted>,
    out: Option<&mut MaybeUninit<*mut gg_bytes>>,
) -> gg_status {
    // SAFETY: the header's contract, and the bytes borrow nothing.
    make(out, |arena| unsafe {
        Ok(gg_bytes::new(arena, internal(converted)?.to_glb()?.into()))
    })
}

/// # Safety
/// It must have come from [`gg_convert`].
unsafe fn internal(converted: Option<&gg_converted>) -> Result<&Converted<'_>> {
    // SAFETY: the caller's promise.
    unsafe { argument::internal(required(converted, "converted")?.internal) }
}
