//! Decoding a whole file at once.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use gltf_geom::{DecodedPrimitive, Result, Selection};

use crate::arena::{Arena, start_of};
use crate::argument;
use crate::asset::{gg_asset, opened};
use crate::error::{gg_status, make};
use crate::mesh::{gg_mode, with_targets};

#[repr(C)]
pub struct gg_selection {
    /// Only this mesh, and only this primitive of each mesh.
    pub mesh: *const usize,
    pub primitive: *const usize,
    /// Only these attributes. The indices are always read.
    pub attributes: *const *const c_char,
}

/// `count` elements of `components` floats.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_stream {
    pub name: *const c_char,
    pub target: usize,
    pub count: usize,
    pub components: usize,
    pub values: *const f32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_decoded_primitive {
    pub mesh: usize,
    pub primitive: usize,
    pub mode: gg_mode,
    pub vertex_count: usize,
    pub stream_count: usize,
    pub streams: *const gg_stream,
    /// As stored, or NULL. Each names a vertex, but the stored type's largest restarts a strip, loop or fan.
    pub index_count: usize,
    pub indices: *const u32,
}

#[repr(C)]
pub struct gg_geometry {
    pub primitive_count: usize,
    pub primitives: *const gg_decoded_primitive,
}

/// Reads every attribute, morph target and index list, in parallel. It is the fastest way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_decode(
    asset: Option<&gg_asset>,
    selection: Option<&gg_selection>,
    out: Option<&mut MaybeUninit<*mut gg_geometry>>,
) -> gg_status {
    make(out, |arena| {
        // SAFETY: the header's contract.
        let selection = unsafe { convert(selection) }?;
        let primitives = arena
            .own(opened(asset)?.decode_only(&selection)?)
            .primitives();
        let (primitive_count, mut streams) = (primitives.len(), Vec::new());
        let primitives = primitives.map(|primitive| describe(arena, primitive, &mut streams));
        Ok(gg_geometry {
            primitive_count,
            primitives: arena.array(primitive_count, primitives)?,
        })
    })
}

/// `streams` are those of the primitive before. Most have the same names, and share the strings.
fn describe<'g>(
    arena: &Arena,
    primitive: DecodedPrimitive<'g>,
    streams: &mut Vec<(&'g str, gg_stream)>,
) -> Result<gg_decoded_primitive> {
    let mut stream_count = 0;
    with_targets(primitive.attributes(), primitive.targets()).for_each(
        |(target, (name, stream))| {
            let before = streams.get(stream_count).filter(|before| before.0 == name);
            let (values, components) = (stream.values(), stream.format().components());
            let stream = gg_stream {
                name: before.map_or_else(|| arena.text(name), |before| before.1.name),
                target,
                count: values.len() / components,
                components,
                values: values.as_ptr(),
            };
            match streams.get_mut(stream_count) {
                Some(before) => *before = (name, stream),
                None => streams.push((name, stream)),
            }
            stream_count += 1;
        },
    );
    let indices = primitive.indices();
    Ok(gg_decoded_primitive {
        mesh: primitive.mesh(),
        primitive: primitive.index(),
        mode: primitive.mode().into(),
        vertex_count: primitive.vertex_count(),
        stream_count,
        streams: arena.list(streams[..stream_count].iter().map(|stream| stream.1))?,
        index_count: indices.map_or(0, <[u32]>::len),
        indices: start_of(indices),
    })
}

/// # Safety
/// The selection's pointers must keep the header's contract.
unsafe fn convert(given: Option<&gg_selection>) -> Result<Selection> {
    let mut selection = Selection::new();
    let Some(given) = given else {
        return Ok(selection);
    };
    // SAFETY: the caller's promise.
    let (mesh, primitive, names) = unsafe {
        let names = argument::texts(given.attributes, "attributes")?;
        (given.mesh.as_ref(), given.primitive.as_ref(), names)
    };
    if let Some(&mesh) = mesh {
        selection = selection.mesh(mesh);
    }
    if let Some(&primitive) = primitive {
        selection = selection.primitive(primitive);
    }
    Ok(names.into_iter().fold(selection, Selection::attribute))
}
