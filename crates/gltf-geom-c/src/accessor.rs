//! Reading any accessor into the caller's memory.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use gltf_geom::{Accessor, ComponentType, Result};

use crate::arena::Arena;
use crate::argument::{self, NONE, choice, required};
use crate::asset::{get, gg_asset};
use crate::document::{gg_json, json};
use crate::error::{call, gg_status};

/// The numbers are glTF's and OpenGL's.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_type {
    GG_I8 = 5120,
    GG_U8,
    GG_I16,
    GG_U16,
    GG_I32,
    GG_U32,
    GG_F32,
}
use gg_type::*;

const TYPES: &[(gg_type, ComponentType)] = &[
    (GG_I8, ComponentType::I8),
    (GG_U8, ComponentType::U8),
    (GG_I16, ComponentType::I16),
    (GG_U16, ComponentType::U16),
    (GG_I32, ComponentType::I32),
    (GG_U32, ComponentType::U32),
    (GG_F32, ComponentType::F32),
];

/// Elements that are known to lie within their buffer, however they are stored or compressed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_accessor {
    pub index: usize,
    pub count: usize,
    /// Of one element: 3 for VEC3, 16 for MAT4.
    pub components: usize,
    /// 1, unless the elements are matrices.
    pub columns: usize,
    /// How the components are stored.
    pub stored: gg_type,
    pub is_normalized: bool,
    /// Only gg_get_accessor gives the name and the JSON.
    pub name: *const c_char,
    pub json: gg_json,
    pub internal: *const c_void,
}

impl gg_accessor {
    /// Many items may share an accessor, so its text is not copied for each.
    ///
    /// # Safety
    /// The accessor's asset must outlive the arena.
    pub unsafe fn new(arena: &Arena, accessor: Accessor<'_>) -> Self {
        let format = accessor.format();
        let row = TYPES.iter().find(|row| row.1 == format.component);
        Self {
            index: accessor.index().unwrap_or(NONE),
            count: accessor.count(),
            components: format.components(),
            columns: format.element.columns(),
            stored: row.expect("the table has every type").0,
            is_normalized: format.normalized,
            name: ptr::null(),
            json: gg_json::default(),
            // SAFETY: the caller's promise.
            internal: ptr::from_ref(unsafe { arena.keep(accessor) }).cast(),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_accessor(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_accessor>>,
) -> gg_status {
    get(asset, [NONE, index], out, |asset, arena| {
        let accessor = asset.accessor(index)?;
        Ok(gg_accessor {
            name: arena.optional_text(accessor.name()),
            json: json!(arena, accessor),
            // SAFETY: the asset outlives its items.
            ..unsafe { gg_accessor::new(arena, accessor) }
        })
    })
}

/// Reads element `i` to `out + i * stride`, and leaves the bytes between alone. A stride of 0 packs
/// them. `size` is the room at `out`, in bytes. GG_F32 normalizes where the accessor says so; the
/// other types give the stored integers, exactly or not at all. Matrices are by columns, unpadded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_read(
    accessor: Option<&gg_accessor>,
    r#type: MaybeUninit<gg_type>,
    out: *mut c_void,
    size: usize,
    stride: usize,
) -> gg_status {
    let count = accessor.map_or(0, |accessor| accessor.count);
    // SAFETY: the header's contract.
    unsafe { gg_read_range(accessor, 0, count, r#type, out, size, stride) }
}

/// Like gg_read, for some of the elements. Only their bytes are read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_read_range(
    accessor: Option<&gg_accessor>,
    first: usize,
    count: usize,
    r#type: MaybeUninit<gg_type>,
    out: *mut c_void,
    size: usize,
    stride: usize,
) -> gg_status {
    call(|| {
        let internal = required(accessor, "accessor")?.internal;
        // SAFETY: the header's contract.
        let (accessor, out): (&Accessor<'_>, _) = unsafe {
            (
                argument::internal(internal)?,
                argument::destination(out, size)?,
            )
        };
        let accessor = accessor.slice(first..first.saturating_add(count))?;
        read(&accessor, choice(r#type, "type", TYPES)?, out, stride)
    })
}

fn read(accessor: &Accessor<'_>, to: ComponentType, out: &mut [u8], stride: usize) -> Result<()> {
    let stride = match stride {
        0 => accessor.format().components() * to.size(),
        _ => stride,
    };
    match to {
        ComponentType::I8 => accessor.integers::<i8>().read_strided(out, stride),
        ComponentType::U8 => accessor.integers::<u8>().read_strided(out, stride),
        ComponentType::I16 => accessor.integers::<i16>().read_strided(out, stride),
        ComponentType::U16 => accessor.integers::<u16>().read_strided(out, stride),
        ComponentType::I32 => accessor.integers::<i32>().read_strided(out, stride),
        ComponentType::U32 => accessor.integers::<u32>().read_strided(out, stride),
        _ => accessor.floats().read_strided(out, stride),
    }
}
