//! Meshes and their primitives.

use std::borrow::Cow;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use gltf_geom::scene::Bounds;
use gltf_geom::{Accessor, Mode, Result};

use crate::accessor::gg_accessor;
use crate::arena::Arena;
use crate::argument::{self, NONE, item};
use crate::asset::{cached, get, gg_asset, opened, shared};
use crate::document::{gg_json, json};
use crate::error::{answer, gg_status, make};

/// The numbers are glTF's and OpenGL's.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_mode {
    GG_POINTS,
    GG_LINES,
    GG_LINE_LOOP,
    GG_LINE_STRIP,
    GG_TRIANGLES,
    GG_TRIANGLE_STRIP,
    GG_TRIANGLE_FAN,
}

impl From<Mode> for gg_mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Points => Self::GG_POINTS,
            Mode::Lines => Self::GG_LINES,
            Mode::LineLoop => Self::GG_LINE_LOOP,
            Mode::LineStrip => Self::GG_LINE_STRIP,
            Mode::Triangles => Self::GG_TRIANGLES,
            Mode::TriangleStrip => Self::GG_TRIANGLE_STRIP,
            Mode::TriangleFan => Self::GG_TRIANGLE_FAN,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_mesh {
    pub name: *const c_char,
    pub primitive_count: usize,
    /// The morph targets, each with its weight at rest and its name.
    pub target_count: usize,
    pub weights: *const f64,
    pub target_names: *const *const c_char,
    pub json: gg_json,
}

/// `target` is the morph target whose offsets these are, or GG_NONE, here and everywhere.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_attribute {
    pub name: *const c_char,
    pub target: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_variant_material {
    pub variant: usize,
    pub material: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_primitive {
    pub mode: gg_mode,
    pub material: usize,
    pub attribute_count: usize,
    pub attributes: *const gg_attribute,
    pub target_count: usize,
    pub variant_count: usize,
    pub variants: *const gg_variant_material,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_bounds {
    pub min: [f32; 3],
    pub max: [f32; 3],
}

/// A list of points, lines or triangles, never a strip, loop or fan. Each index names a vertex.
#[repr(C)]
pub struct gg_indices {
    pub mode: gg_mode,
    pub count: usize,
    pub values: *const u32,
}

impl gg_indices {
    /// # Safety
    /// Whatever the items borrow must be in the arena.
    pub unsafe fn new<T: Clone>(arena: &Arena, mode: Mode, items: Cow<'_, [T]>) -> Self {
        // SAFETY: the caller's promise.
        let items: &[T] = unsafe { arena.keep(items) };
        Self {
            mode: mode.into(),
            count: size_of_val(items) / size_of::<u32>(),
            values: items.as_ptr().cast(),
        }
    }
}

/// A primitive's own attributes and then those of its morph targets, each with its target.
pub fn with_targets<T>(
    own: impl Iterator<Item = T>,
    targets: impl Iterator<Item = impl Iterator<Item = T>>,
) -> impl Iterator<Item = (usize, T)> {
    let targets = targets.enumerate();
    let offsets = targets.flat_map(|(target, items)| items.map(move |item| (target, item)));
    own.map(|item| (NONE, item)).chain(offsets)
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_mesh(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_mesh>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let mesh = item(asset.meshes()?, index, "mesh")?;
        let (weights, names) = (arena.own(mesh.weights()?), mesh.target_names());
        Ok(gg_mesh {
            name: arena.optional_text(mesh.name()),
            primitive_count: mesh.primitives().len(),
            target_count: weights.len(),
            weights: weights.as_ptr(),
            target_names: arena.list(names.into_iter().map(|name| arena.optional_text(name)))?,
            json: json!(arena, mesh),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_primitive(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    out: Option<&mut MaybeUninit<*const gg_primitive>>,
) -> gg_status {
    get(asset, [mesh, primitive], out, |asset, arena| {
        let primitive = asset.primitive(mesh, primitive)?;
        // C indexes its own arrays with the material, so the reference must be sound. Following it
        // checks that. A fault inside the material is not the primitive's.
        if let Err(error) = primitive.base_color()
            && !error.pointer().starts_with("/materials/")
        {
            return Err(error);
        }
        let targets = primitive.targets().map(|target| target.attribute_names());
        let attributes: Vec<_> = with_targets(primitive.attribute_names(), targets).collect();
        let attribute = |&(target, name): &(usize, &str)| gg_attribute {
            name: arena.text(name),
            target,
        };
        let variants = primitive.variant_materials()?;
        Ok(gg_primitive {
            mode: primitive.mode()?.into(),
            material: primitive.material().unwrap_or(NONE),
            attribute_count: attributes.len(),
            attributes: arena.list(attributes.iter().map(attribute))?,
            target_count: primitive.targets().len(),
            variant_count: variants.len(),
            variants: arena.list(variants.iter().map(|(variant, material)| {
                gg_variant_material {
                    variant: variant.index(),
                    material: material.index(),
                }
            }))?,
            json: json!(arena, primitive),
        })
    })
}

/// The accessor of an attribute such as "NORMAL", or NULL if the primitive lacks it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_get_attribute(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    target: usize,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const gg_accessor>>,
) -> gg_status {
    answer(out, || {
        // SAFETY: the header's contract.
        let name = unsafe { argument::text(name, "name") }?;
        let handle = opened(asset)?.primitive(mesh, primitive)?;
        let accessor = match target {
            NONE => handle.attribute(name)?,
            _ => item(handle.targets(), target, "morph target")?.attribute(name)?,
        };
        optional_accessor(asset, ([mesh, primitive, target], name), accessor)
    })
}

/// The accessor of the indices as they are stored, or NULL. Only gg_make_indices checks their range.
#[unsafe(no_mangle)]
pub extern "C" fn gg_get_index_accessor(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    out: Option<&mut MaybeUninit<*const gg_accessor>>,
) -> gg_status {
    answer(out, || {
        let accessor = opened(asset)?
            .primitive(mesh, primitive)?
            .index_accessor()?;
        // No name from C holds a NUL, so this key is no attribute's.
        optional_accessor(asset, ([mesh, primitive, NONE], "\0"), accessor)
    })
}

fn optional_accessor<'a>(
    asset: Option<&'a gg_asset>,
    key: ([usize; 3], &str),
    accessor: Option<Accessor<'a>>,
) -> Result<*const gg_accessor> {
    accessor.map_or(Ok(ptr::null()), |accessor| {
        // SAFETY: the asset outlives its items.
        cached(asset, key, |_, arena| {
            Ok(unsafe { gg_accessor::new(arena, accessor) })
        })
    })
}

/// The box around the unmorphed positions, as they declare it or else as they are; NULL without any.
#[unsafe(no_mangle)]
pub extern "C" fn gg_get_bounds(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    out: Option<&mut MaybeUninit<*const gg_bounds>>,
) -> gg_status {
    answer(out, || {
        let bounds = cached(asset, ([mesh, primitive, 0], ""), |asset, arena| {
            let bounds = asset.primitive(mesh, primitive)?.bounds()?;
            Ok(arena.optional(bounds.map(|Bounds { min, max }| gg_bounds { min, max })))
        })?;
        // SAFETY: it lasts as long as the asset.
        Ok(unsafe { *bounds })
    })
}

/// A primitive's points, lines or triangles, from any mode, with or without stored indices.
#[unsafe(no_mangle)]
pub extern "C" fn gg_make_indices(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    out: Option<&mut MaybeUninit<*mut gg_indices>>,
) -> gg_status {
    make(out, |arena| {
        let primitive = shared(asset, arena)?.primitive(mesh, primitive)?;
        // SAFETY: the asset is in the arena.
        Ok(unsafe {
            match primitive.mode()?.corners() {
                1 => gg_indices::new(arena, Mode::Points, primitive.points()?),
                2 => gg_indices::new(arena, Mode::Lines, primitive.lines()?),
                _ => gg_indices::new(arena, Mode::Triangles, primitive.triangles()?),
            }
        })
    })
}
