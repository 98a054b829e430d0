//! Upload plans, in the numbers of a graphics API.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use gltf_geom::Result;
use gltf_geom::gpu::{Api, Attribute, Constant, PlanOptions, PlannedPrimitive, UploadPlan};

use crate::arena::Arena;
use crate::argument::{self, choice, item, required, usage};
use crate::asset::{gg_asset, shared};
use crate::error::{call, gg_status, make};
use crate::layout::gg_layout;
use crate::mesh::with_targets;

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_api {
    GG_GL,
    GG_WEBGL2,
    GG_VULKAN,
    GG_D3D,
    GG_METAL,
    GG_WEBGPU,
}

const APIS: &[(gg_api, Api)] = &[
    (gg_api::GG_GL, Api::Gl),
    (gg_api::GG_WEBGL2, Api::WebGl2),
    (gg_api::GG_VULKAN, Api::Vulkan),
    (gg_api::GG_D3D, Api::D3d),
    (gg_api::GG_METAL, Api::Metal),
    (gg_api::GG_WEBGPU, Api::WebGpu),
];

#[repr(C)]
#[derive(Default)]
pub struct gg_plan_options {
    /// Your own layout for every primitive, or else only this mesh.
    pub layout: *const gg_layout,
    pub mesh: *const usize,
    /// Only these attributes.
    pub attributes: *const *const c_char,
    /// Optional formats, index types and topologies that your device has, by the API's own names.
    pub allow: *const *const c_char,
    /// Whether draws may use it. By default they may, except in WebGPU.
    pub primitive_restart: *const bool,
    /// Integers that are not normalized reach the shader as integers.
    pub keep_integers: bool,
    /// An attribute that cannot be used is a warning, and not an error.
    pub skip_unusable: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_binding {
    pub offset: usize,
    pub stride: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_planned_attribute {
    pub name: *const c_char,
    pub target: usize,
    /// A VkFormat, a DXGI_FORMAT or the like. In OpenGL it is `type`, and the next three go with it.
    pub format: u32,
    pub components: u32,
    pub is_normalized: bool,
    pub is_integer: bool,
    /// Whether its bytes are other than the file's.
    pub is_repacked: bool,
    pub binding: usize,
    /// From the binding's offset, for each shader input: one, or one for each column of a matrix.
    pub column_count: usize,
    pub offsets: [usize; 4],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_draw {
    pub mesh: usize,
    pub primitive: usize,
    pub vertex_count: usize,
    pub binding_count: usize,
    pub bindings: *const gg_binding,
    pub attribute_count: usize,
    pub attributes: *const gg_planned_attribute,
    /// The API's own number, as `index_type` is.
    pub topology: u32,
    /// The indices to draw or, if `index_size` is 0, the vertices.
    pub count: u32,
    pub index_size: usize,
    pub index_type: u32,
    pub index_offset: usize,
    pub needs_restart: bool,
}

/// What to put in one GPU buffer, and how to draw each primitive from it.
#[repr(C)]
pub struct gg_plan {
    pub size: usize,
    /// The first bytes, which hold all the indices and no vertex.
    pub index_bytes: usize,
    pub draw_count: usize,
    pub draws: *const gg_draw,
    pub warnings: *const *const c_char,
    pub internal: *const c_void,
}

/// Keeps the file's own bytes wherever the API can fetch them, and checks every index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_make_plan(
    asset: Option<&gg_asset>,
    api: MaybeUninit<gg_api>,
    options: Option<&gg_plan_options>,
    out: Option<&mut MaybeUninit<*mut gg_plan>>,
) -> gg_status {
    make(out, |arena| {
        let (asset, api) = (shared(asset, arena)?, choice(api, "api", APIS)?);
        let defaults = gg_plan_options::default();
        let given = options.unwrap_or(&defaults);
        // SAFETY: the header's contract.
        let (options, layout, mesh) = unsafe {
            (
                convert(api, given)?,
                given.layout.as_ref(),
                given.mesh.as_ref(),
            )
        };
        let plan = match (layout, mesh) {
            (None, None) => asset.upload_plan(options)?,
            (Some(layout), None) => asset.upload_plan_in(options, layout.shared(arena))?,
            (None, Some(&mesh)) => {
                asset.upload_plan_of(options, item(asset.meshes()?, mesh, "mesh")?.primitives())?
            }
            (Some(_), Some(_)) => return Err(usage("give `layout` or `mesh`, not both")),
        };
        // SAFETY: the asset and the layout are in the arena.
        let plan = unsafe { &*arena.keep(plan) };
        let draws = plan
            .primitives()
            .iter()
            .map(|primitive| draw(arena, api, primitive));
        Ok(gg_plan {
            size: plan.size(),
            index_bytes: plan.index_size(),
            draw_count: draws.len(),
            draws: arena.array(draws.len(), draws)?,
            warnings: arena.texts(plan.left_out().iter().map(ToString::to_string))?,
            internal: ptr::from_ref(plan).cast(),
        })
    })
}

/// Writes the whole buffer. `size` is the plan's. `out` may be mapped GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_write_plan(
    plan: Option<&gg_plan>,
    out: *mut c_void,
    size: usize,
) -> gg_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        argument::internal::<UploadPlan<'_>>(required(plan, "plan")?.internal)?
            .write_into(argument::destination(out, size)?)
    })
}

fn number(constant: Option<Constant>) -> u32 {
    constant.expect("a plan uses only what its API has").number
}

fn draw(arena: &Arena, api: Api, primitive: &PlannedPrimitive<'_>) -> Result<gg_draw> {
    let attribute = |(target, attribute): (usize, &Attribute<'_>)| {
        let (format, mut offsets) = (attribute.format, [0; 4]);
        for (column, offset) in attribute.column_offsets().enumerate() {
            offsets[column] = offset;
        }
        Ok(gg_planned_attribute {
            name: arena.text(attribute.name),
            target,
            format: number(api.vertex_format(format)),
            components: format.components.into(),
            is_normalized: format.encoding.is_normalized(),
            is_integer: format.encoding.is_integer(),
            is_repacked: attribute.repack.is_some(),
            binding: attribute.binding,
            column_count: attribute.column_offsets().len(),
            offsets,
        })
    };
    let attributes = || {
        let targets = primitive.targets.iter().map(|target| target.iter());
        with_targets(primitive.attributes.iter(), targets)
    };
    let bindings = primitive.bindings.iter().map(|binding| gg_binding {
        offset: binding.offset,
        stride: binding.stride,
    });
    let (attribute_count, indices) = (attributes().count(), primitive.draw.indices);
    Ok(gg_draw {
        mesh: primitive.mesh,
        primitive: primitive.primitive,
        vertex_count: primitive.vertices,
        binding_count: bindings.len(),
        bindings: arena.list(bindings)?,
        attribute_count,
        attributes: arena.array(attribute_count, attributes().map(attribute))?,
        topology: number(api.topology(primitive.draw.mode)),
        count: primitive.draw.count,
        index_size: indices.map_or(0, |indices| indices.component.size()),
        index_type: indices.map_or(0, |indices| number(api.index_type(indices.component))),
        index_offset: indices.map_or(0, |indices| indices.offset),
        needs_restart: indices.is_some_and(|indices| indices.restart),
    })
}

/// # Safety
/// The options' pointers must keep the header's contract.
unsafe fn convert(api: Api, given: &gg_plan_options) -> Result<PlanOptions> {
    let mut options = PlanOptions::new(api)
        .keep_integers(given.keep_integers)
        .skip_unusable(given.skip_unusable);
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(&restart) = given.primitive_restart.as_ref() {
            options = options.primitive_restart(restart);
        }
        for name in argument::texts(given.attributes, "attributes")? {
            options = options.attribute(name);
        }
        for name in argument::texts(given.allow, "allow")? {
            options = options.allow(name);
        }
    }
    Ok(options)
}
