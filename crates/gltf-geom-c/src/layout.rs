//! Writing vertices in the caller's own layout.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use gltf_geom::Result;
use gltf_geom::gpu::{Field, VertexLayout, Vertices};

use crate::arena::{Arena, start_of};
use crate::argument::{self, required};
use crate::asset::{gg_asset, shared};
use crate::error::{call, gg_status, make};
use crate::mesh::gg_indices;

/// One attribute's place in your vertex.
#[repr(C)]
pub struct gg_field {
    pub name: *const c_char,
    /// In WebGPU's style: "float32x3", "float16x2", "snorm8x4", "uint16x4".
    pub format: *const c_char,
    pub offset: usize,
    /// Four floats for primitives that lack it. Without them, normals and tangents are generated,
    /// and any other lack is an error.
    pub fallback: *const f32,
    /// A morph target, to have its offsets.
    pub target: *const usize,
}

#[repr(C)]
pub struct gg_vertex_buffer {
    pub stride: usize,
    pub field_count: usize,
    pub fields: *const gg_field,
}

/// The vertex buffers that your pipeline expects, whatever a file has.
pub struct gg_layout {
    layout: Arc<VertexLayout>,
}

impl gg_layout {
    /// The layout, for a result that borrows it, and so keeps it.
    pub fn shared<'a>(&self, arena: &'a Arena) -> &'a VertexLayout {
        arena.own(self.layout.clone()).as_ref()
    }
}

/// One primitive in a layout, ready to be written.
#[repr(C)]
pub struct gg_vertices {
    pub count: usize,
    pub indices: gg_indices,
    /// The stored vertex of each, if generating normals or tangents has split them.
    pub origins: *const u32,
    pub internal: *const c_void,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_make_layout(
    buffers: *const gg_vertex_buffer,
    count: usize,
    out: Option<&mut MaybeUninit<*mut gg_layout>>,
) -> gg_status {
    // SAFETY: the header's contract.
    make(out, |_| unsafe {
        let mut layout = VertexLayout::new();
        for buffer in argument::array(buffers, count, "buffers")? {
            let fields = argument::array(buffer.fields, buffer.field_count, "fields")?;
            let fields: Result<Vec<_>> = fields.iter().map(|field| convert(field)).collect();
            layout = layout.buffer(buffer.stride, fields?)?;
        }
        let layout = Arc::new(layout);
        Ok(gg_layout { layout })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_make_vertices(
    asset: Option<&gg_asset>,
    mesh: usize,
    primitive: usize,
    layout: Option<&gg_layout>,
    out: Option<&mut MaybeUninit<*mut gg_vertices>>,
) -> gg_status {
    make(out, |arena| {
        let primitive = shared(asset, arena)?.primitive(mesh, primitive)?;
        let vertices = required(layout, "layout")?
            .shared(arena)
            .vertices(primitive)?;
        // SAFETY: the asset and the layout are in the arena, and then so are the vertices.
        let (vertices, indices) = unsafe {
            let vertices = &*arena.keep(vertices);
            (
                vertices,
                gg_indices::new(arena, vertices.mode(), vertices.indices()?),
            )
        };
        Ok(gg_vertices {
            count: vertices.count(),
            indices,
            origins: start_of(vertices.origins()),
            internal: ptr::from_ref(vertices).cast(),
        })
    })
}

/// Writes one of the layout's buffers. `size` is count * stride. `out` may be mapped GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_write_vertices(
    vertices: Option<&gg_vertices>,
    buffer: usize,
    out: *mut c_void,
    size: usize,
) -> gg_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        argument::internal::<Vertices<'_>>(required(vertices, "vertices")?.internal)?
            .write_into(buffer, argument::destination(out, size)?)
    })
}

/// # Safety
/// The field's pointers must keep the header's contract.
unsafe fn convert(given: &gg_field) -> Result<Field> {
    // SAFETY: the caller's promise.
    unsafe {
        let format = argument::text(given.format, "format")?.parse()?;
        let mut field = Field::new(argument::text(given.name, "name")?, format, given.offset);
        if let Some(&value) = given.fallback.cast::<[f32; 4]>().as_ref() {
            field = field.or(value);
        }
        if let Some(&target) = given.target.as_ref() {
            field = field.of_target(target);
        }
        Ok(field)
    }
}
