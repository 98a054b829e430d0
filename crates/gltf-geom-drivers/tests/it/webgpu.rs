//! wgpu as a driver.

use std::collections::HashMap;

use anyhow::Result;
use gltf_geom::gpu::{Api, Attribute, PlannedPrimitive, UploadPlan, WgpuBuffer};
use gltf_geom_drivers::Gpu;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, IndexFormat, PrimitiveState, PrimitiveTopology, RenderPass};

use crate::comparison::{Driver, List, Scalar, attributes};

const TARGET: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub struct Wgpu {
    gpu: Gpu,
    shader: wgpu::ShaderModule,
    pipelines: HashMap<Pipeline, wgpu::RenderPipeline>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Pipeline {
    entry_point: &'static str,
    primitive: PrimitiveState,
    /// The stride and attributes of the one vertex buffer, which draws by vertex number lack.
    input: Option<(u64, Vec<wgpu::VertexAttribute>)>,
}

impl Wgpu {
    pub fn open(backends: wgpu::Backends) -> Self {
        let gpu = Gpu::open(backends, wgpu::Features::VERTEX_WRITABLE_STORAGE).unwrap();
        println!(
            "{}: {} {}",
            gpu.info.backend, gpu.info.name, gpu.info.driver_info
        );
        let shader = gpu
            .device
            .create_shader_module(wgpu::include_wgsl!("probe.wgsl"));
        Self {
            gpu,
            shader,
            pipelines: HashMap::new(),
        }
    }

    fn upload(&self, contents: &[u8]) -> wgpu::Buffer {
        let usage = BufferUsages::VERTEX | BufferUsages::INDEX;
        self.gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    /// Draws once, and returns what the shader wrote.
    fn draw(
        &mut self,
        key: Pipeline,
        side: usize,
        words: usize,
        draw: impl FnOnce(&mut RenderPass<'_>),
    ) -> Result<Vec<u32>> {
        let (gpu, binding, size) = (&self.gpu, u32::from(key.input.is_none()), 4 * words as u64);
        let pipeline = self
            .pipelines
            .entry(key)
            .or_insert_with_key(|key| key.build(gpu, &self.shader));
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let written = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding,
                resource: written.as_entire_binding(),
            }],
        });
        let view = &gpu
            .target(side as u32, TARGET, wgpu::TextureUsages::empty())
            .create_view(&Default::default());
        let bytes = gpu.run(size, |encoder, result| {
            let color = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(color)],
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            draw(&mut pass);
            drop(pass);
            encoder.copy_buffer_to_buffer(&written, 0, result, 0, size);
            Ok(())
        })?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    fn cover(
        &mut self,
        primitive: PrimitiveState,
        indices: Option<(&wgpu::Buffer, u64, IndexFormat)>,
        count: u32,
        side: usize,
    ) -> Result<Vec<u32>> {
        let pipeline = Pipeline {
            entry_point: "scatter",
            primitive,
            input: None,
        };
        self.draw(pipeline, side, 2 * side * side, |pass| match indices {
            Some((buffer, offset, format)) if count > 0 => {
                pass.set_index_buffer(buffer.slice(offset..), format);
                pass.draw_indexed(0..count, 0, 0..1);
            }
            _ => pass.draw(0..count, 0..1),
        })
    }

    /// What each vertex receives of each column, with the rest of its binding in the pipeline too.
    fn fetch(
        &mut self,
        buffer: &wgpu::Buffer,
        primitive: &PlannedPrimitive<'_>,
        probed: &Attribute<'_>,
    ) -> Result<Vec<u32>> {
        let all = attributes(primitive).map(|(_, attribute)| attribute);
        let others =
            all.filter(|other| other.binding == probed.binding && !std::ptr::eq(*other, probed));
        let [mut layout]: [_; 1] = WgpuBuffer::for_attributes([probed].into_iter().chain(others))?
            .try_into()
            .unwrap();
        layout.attributes.truncate(16);
        let entry_point = Scalar::of(probed).wgsl_entry_point();

        let mut words = Vec::new();
        for column in 0..probed.column_offsets().len() {
            let mut attributes = layout.attributes.clone();
            attributes[0].shader_location = attributes[column].shader_location;
            attributes[column].shader_location = 0;
            let points = PrimitiveState {
                topology: PrimitiveTopology::PointList,
                ..Default::default()
            };
            let pipeline = Pipeline {
                entry_point,
                primitive: points,
                input: Some((layout.array_stride, attributes)),
            };
            words.extend(self.draw(pipeline, 1, 4 * primitive.vertices, |pass| {
                pass.set_vertex_buffer(0, buffer.slice(layout.offset..));
                pass.draw(0..primitive.vertices as u32, 0..1);
            })?);
        }
        Ok(words)
    }
}

impl Driver for Wgpu {
    fn api(&self) -> Api {
        Api::WebGpu
    }

    fn restarts(&self) -> bool {
        self.gpu.info.backend != wgpu::Backend::Gl
    }

    fn run(&mut self, plan: &UploadPlan<'_>, lists: &[List]) -> Result<Vec<u32>> {
        let (buffer, mut words) = (self.upload(&plan.to_vec()?), Vec::new());
        for (primitive, list) in plan
            .primitives()
            .iter()
            .zip(lists)
            .filter(|(primitive, _)| primitive.vertices > 0)
        {
            let (draw, mut indices) = (primitive.draw, None);
            if let Some(planned) = draw.indices {
                indices = Some((&buffer, planned.offset as u64, planned.try_into()?));
            }
            words.extend(self.cover(draw.try_into()?, indices, draw.count, list.side)?);

            let topologies = [
                PrimitiveTopology::PointList,
                PrimitiveTopology::LineList,
                PrimitiveTopology::TriangleList,
            ];
            let listed = PrimitiveState {
                topology: topologies[list.mode.corners() - 1],
                ..Default::default()
            };
            let corners = self.upload(bytemuck::cast_slice(&list.corners));
            words.extend(self.cover(
                listed,
                Some((&corners, 0, IndexFormat::Uint32)),
                list.corners.len() as u32,
                list.side,
            )?);

            for (_, attribute) in attributes(primitive) {
                words.extend(self.fetch(&buffer, primitive, attribute)?);
            }
        }
        Ok(words)
    }
}

impl Pipeline {
    fn build(&self, gpu: &Gpu, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
        let input = self.input.as_ref().map(|(array_stride, attributes)| {
            Some(wgpu::VertexBufferLayout {
                array_stride: *array_stride,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes,
            })
        });
        gpu.device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(self.entry_point),
                    compilation_options: Default::default(),
                    buffers: input.as_slice(),
                },
                primitive: self.primitive,
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(if input.is_some() { "nothing" } else { "count" }),
                    compilation_options: Default::default(),
                    targets: &[Some(TARGET.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
    }
}
