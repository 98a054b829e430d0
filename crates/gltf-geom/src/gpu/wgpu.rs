//! A plan in wgpu's own types. It must have been made for [`Api::WebGpu`].

use wgpu_types as wgt;

use super::{Api, Attribute, Draw, Indices, VertexFormat};
use crate::element::ComponentType;
use crate::error::{Error, Result};
use crate::mesh::Mode;

/// In the order of their numbers in `webgpu.h`, which start at 1.
#[rustfmt::skip]
const FORMATS: [wgt::VertexFormat; 39] = {
    use wgt::VertexFormat::*;
    [
        Uint8, Uint8x2, Uint8x4, Sint8, Sint8x2, Sint8x4,
        Unorm8, Unorm8x2, Unorm8x4, Snorm8, Snorm8x2, Snorm8x4,
        Uint16, Uint16x2, Uint16x4, Sint16, Sint16x2, Sint16x4,
        Unorm16, Unorm16x2, Unorm16x4, Snorm16, Snorm16x2, Snorm16x4,
        Float16, Float16x2, Float16x4, Float32, Float32x2, Float32x3, Float32x4,
        Uint32, Uint32x2, Uint32x3, Uint32x4, Sint32, Sint32x2, Sint32x3, Sint32x4,
    ]
};

/// One of a pipeline's vertex buffers: what `wgpu::VertexBufferLayout` borrows, and where to bind.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct WgpuBuffer {
    /// Where the slice for `set_vertex_buffer` starts.
    pub offset: wgt::BufferAddress,
    /// The layout's `array_stride`.
    pub array_stride: wgt::BufferAddress,
    /// The layout's `attributes`.
    pub attributes: Vec<wgt::VertexAttribute>,
}

impl WgpuBuffer {
    /// The buffers that feed these attributes of one primitive to shader locations 0, 1, 2 and so
    /// on. A matrix takes a location for each column.
    ///
    /// ```
    /// use gltf_geom::gpu::{Api, WgpuBuffer};
    ///
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let plan = asset.upload_plan(Api::WebGpu)?;
    /// let primitive = &plan.primitives()[0];
    /// let buffers = WgpuBuffer::for_attributes(primitive.attribute("NORMAL"))?;
    /// assert_eq!(buffers[0].attributes[0].format, wgpu_types::VertexFormat::Snorm8x4);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn for_attributes<'p>(
        attributes: impl IntoIterator<Item = &'p Attribute<'p>>,
    ) -> Result<Vec<Self>> {
        let (mut buffers, mut locations) = (Vec::<Self>::new(), 0..);
        for attribute in attributes {
            let format = attribute.format.try_into()?;
            let (offset, array_stride) = (
                (attribute.offset - attribute.relative_offset) as u64,
                attribute.stride as u64,
            );
            let columns = attribute.column_offsets().zip(&mut locations);
            let columns = columns.map(|(offset, shader_location)| wgt::VertexAttribute {
                format,
                offset: offset as u64,
                shader_location,
            });
            match buffers
                .iter_mut()
                .find(|buffer| (buffer.offset, buffer.array_stride) == (offset, array_stride))
            {
                Some(buffer) => buffer.attributes.extend(columns),
                None => buffers.push(Self {
                    offset,
                    array_stride,
                    attributes: columns.collect(),
                }),
            }
        }
        Ok(buffers)
    }
}

impl TryFrom<VertexFormat> for wgt::VertexFormat {
    type Error = Error;

    fn try_from(format: VertexFormat) -> Result<Self> {
        let number = format.number(Api::WebGpu).ok_or_else(|| lacks(format))?;
        Ok(FORMATS[number as usize - 1])
    }
}

/// For a [`Field`](super::Field) of a pipeline that you have already described to wgpu.
impl TryFrom<wgt::VertexFormat> for VertexFormat {
    type Error = Error;

    fn try_from(format: wgt::VertexFormat) -> Result<Self> {
        let same = Self::all()
            .find(|&ours| wgt::VertexFormat::try_from(ours).is_ok_and(|theirs| theirs == format));
        same.ok_or_else(|| Error::usage(format_args!("vertices cannot be written as {format:?}")))
    }
}

impl TryFrom<Indices> for wgt::IndexFormat {
    type Error = Error;

    fn try_from(indices: Indices) -> Result<Self> {
        match indices.component {
            ComponentType::U16 => Ok(Self::Uint16),
            ComponentType::U32 => Ok(Self::Uint32),
            component => Err(lacks(format_args!("{component} indices"))),
        }
    }
}

/// The topology and the strip's index format, with defaults for the rest.
impl TryFrom<Draw> for wgt::PrimitiveState {
    type Error = Error;

    fn try_from(draw: Draw) -> Result<Self> {
        let topology = match draw.mode {
            Mode::Points => wgt::PrimitiveTopology::PointList,
            Mode::Lines => wgt::PrimitiveTopology::LineList,
            Mode::LineStrip => wgt::PrimitiveTopology::LineStrip,
            Mode::Triangles => wgt::PrimitiveTopology::TriangleList,
            Mode::TriangleStrip => wgt::PrimitiveTopology::TriangleStrip,
            mode @ (Mode::LineLoop | Mode::TriangleFan) => return Err(lacks(mode)),
        };
        let strip_indices = draw.indices.filter(|_| topology.is_strip());
        Ok(Self {
            topology,
            strip_index_format: strip_indices.map(TryInto::try_into).transpose()?,
            ..Self::default()
        })
    }
}

fn lacks(what: impl std::fmt::Display) -> Error {
    Error::usage(format_args!(
        "wgpu has no {what}; make the plan for Api::WebGpu"
    ))
}
