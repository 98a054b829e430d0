//! Runs a plan on an API that is called directly, which gets only the plan's numbers.

use anyhow::{Context, Result};
use gltf_geom::gpu::{Api, Attribute, Constant, PlannedPrimitive, UploadPlan};

use crate::comparison::{Driver, List, Scalar, attributes};

pub struct DrawCall {
    pub topology: u32,
    pub count: u32,
    pub indices: Option<IndexBinding>,
    #[cfg_attr(not(windows), expect(dead_code))]
    pub vertices: usize,
}

#[derive(Clone, Copy)]
pub struct IndexBinding {
    pub format: u32,
    pub offset: usize,
    #[cfg_attr(windows, expect(dead_code, reason = "Direct3D 11 has no switch"))]
    pub restart: bool,
}

/// One shader input: an attribute, or a column of a matrix.
pub struct Input {
    pub format: u32,
    pub scalar: Scalar,
    /// OpenGL's `size` and `normalized`, which the other APIs have in the format.
    #[cfg_attr(windows, expect(dead_code))]
    pub gl_arguments: (u8, bool),
    pub binding_offset: usize,
    pub stride: usize,
    pub relative_offset: usize,
    pub vertices: usize,
}

pub trait Device {
    type Buffer;

    const API: Api;
    /// Lists of points, lines and triangles. This and the next are from the API's bindings, so
    /// that a wrong number of ours cannot spoil both sides of a comparison alike.
    const LISTS: [u32; 3];
    const INDEX_U32: u32;

    /// See [`Driver::optional_features`].
    fn optional_features(&self) -> Vec<String> {
        Vec::new()
    }

    /// A buffer of vertices and indices, no longer than `bytes`.
    fn upload(&mut self, bytes: &[u8]) -> Result<Self::Buffer>;

    /// How often a draw covers each pixel of a square, facing front and facing back.
    fn cover(&mut self, buffer: &Self::Buffer, call: &DrawCall, side: usize) -> Result<Vec<u32>>;

    /// The four words that each vertex receives.
    fn fetch(&mut self, buffer: &Self::Buffer, input: &Input) -> Result<Vec<u32>>;
}

impl<D: Device> Driver for D {
    fn api(&self) -> Api {
        D::API
    }

    fn optional_features(&self) -> Vec<String> {
        Device::optional_features(self)
    }

    fn run(&mut self, plan: &UploadPlan<'_>, lists: &[List]) -> Result<Vec<u32>> {
        let (buffer, mut words) = (upload(self, &plan.to_vec()?)?, Vec::new());
        let all = plan.primitives().iter().zip(lists);
        for (primitive, list) in all.filter(|(primitive, _)| primitive.vertices > 0) {
            words.extend(self.cover(&buffer, &planned_call(D::API, primitive)?, list.side)?);

            let corners = upload(self, bytemuck::cast_slice(&list.corners))?;
            let listed = DrawCall {
                topology: D::LISTS[list.mode.corners() - 1],
                count: list.corners.len() as u32,
                indices: Some(IndexBinding {
                    format: D::INDEX_U32,
                    offset: 0,
                    restart: false,
                }),
                vertices: primitive.vertices,
            };
            words.extend(self.cover(&corners, &listed, list.side)?);

            for (_, attribute) in attributes(primitive) {
                for column in attribute.column_offsets() {
                    let input = planned_input(D::API, primitive, attribute, column)?;
                    words.extend(self.fetch(&buffer, &input)?);
                }
            }
        }
        Ok(words)
    }
}

/// Vulkan and Direct3D have no empty buffers.
fn upload<D: Device>(device: &mut D, bytes: &[u8]) -> Result<D::Buffer> {
    device.upload(if bytes.is_empty() { &[0; 4] } else { bytes })
}

fn planned_call(api: Api, primitive: &PlannedPrimitive<'_>) -> Result<DrawCall> {
    let draw = primitive.draw;
    let indices = match draw.indices {
        Some(indices) if draw.count > 0 => Some(IndexBinding {
            format: number(api.index_type(indices.component))?,
            offset: indices.offset,
            restart: indices.restart,
        }),
        _ => None,
    };
    Ok(DrawCall {
        topology: number(api.topology(draw.mode))?,
        count: draw.count,
        indices,
        vertices: primitive.vertices,
    })
}

fn planned_input(
    api: Api,
    primitive: &PlannedPrimitive<'_>,
    attribute: &Attribute<'_>,
    relative_offset: usize,
) -> Result<Input> {
    let (format, binding) = (attribute.format, primitive.bindings[attribute.binding]);
    Ok(Input {
        format: number(api.vertex_format(format))?,
        scalar: Scalar::of(attribute),
        gl_arguments: (format.components, format.encoding.is_normalized()),
        binding_offset: binding.offset,
        stride: binding.stride,
        relative_offset,
        vertices: primitive.vertices,
    })
}

fn number(constant: Option<Constant>) -> Result<u32> {
    Ok(constant.context("the plan uses what its API lacks")?.number)
}
