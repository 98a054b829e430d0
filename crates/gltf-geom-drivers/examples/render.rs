//! Draws a model with wgpu, from its upload plan, and saves the picture. Morphs and skins are left out.
//!
//!     cargo run -p gltf-geom-drivers --example render -- samples/torus.glb torus.png

use std::collections::HashMap;

use anyhow::{Context, Result};
use glam::{DMat4, DVec3};
use gltf_geom::Asset;
use gltf_geom::gpu::{Api, Draw, PlanOptions, WgpuBuffer};
use gltf_geom::scene::{Flatten, Pose};
use gltf_geom_drivers::Gpu;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

const SIDE: u32 = 512;
const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let (model, picture) = arguments
        .next()
        .zip(arguments.next())
        .context("usage: render MODEL OUT.png")?;
    let pixels = render(
        &Gpu::open(wgpu::Backends::all(), wgpu::Features::empty())?,
        &Asset::open(model)?,
    )?;

    let mut encoder = png::Encoder::new(std::fs::File::create(picture)?, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}

fn render(gpu: &Gpu, asset: &Asset<'_>) -> Result<Vec<u8>> {
    let upload = |contents: &[u8], usage| {
        gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let plan = asset.upload_plan(PlanOptions::new(Api::WebGpu).attribute("POSITION"))?;
    let buffer = upload(&plan.to_vec()?, BufferUsages::VERTEX | BufferUsages::INDEX);

    let shader = gpu
        .device
        .create_shader_module(wgpu::include_wgsl!("render.wgsl"));
    let mut meshes = HashMap::<_, Vec<_>>::new();
    for primitive in plan
        .primitives()
        .iter()
        .filter(|primitive| primitive.draw.count > 0)
    {
        if let Some(positions) = WgpuBuffer::for_attributes(primitive.attribute("POSITION"))?.pop()
        {
            let pipeline = pipeline(gpu, &shader, &positions, primitive.draw)?;
            meshes.entry(primitive.mesh).or_default().push((
                pipeline,
                positions.offset,
                primitive.draw,
            ));
        }
    }

    let (scene, fitted) = (
        asset.posed(&Pose::new())?,
        asset.flatten(&Pose::new(), &Flatten::new().fit_unit_box(true))?,
    );
    let camera = DMat4::from_rotation_x(0.5)
        * DMat4::from_rotation_y(-0.6)
        * DMat4::from_scale(DVec3::splat(1.15 / fitted.unit))
        * DMat4::from_translation(DVec3::from(scene.origin()?) - DVec3::from(fitted.origin));

    let (color, depth) = (
        gpu.target(SIDE, COLOR, TextureUsages::COPY_SRC),
        gpu.target(SIDE, DEPTH, TextureUsages::empty()),
    );
    gpu.run((4 * SIDE * SIDE).into(), |encoder, pixels| {
        let mut pass = begin(encoder, &color, &depth);
        for placement in scene.placements() {
            let matrix = (camera * DMat4::from_cols_array(&placement.matrix())).as_mat4();
            let matrix = upload(bytemuck::bytes_of(&matrix), BufferUsages::UNIFORM);
            for (pipeline, positions, draw) in meshes.get(&placement.mesh()).into_iter().flatten() {
                let (layout, entries) = (
                    &pipeline.get_bind_group_layout(0),
                    &[wgpu::BindGroupEntry {
                        binding: 0,
                        resource: matrix.as_entire_binding(),
                    }],
                );
                pass.set_pipeline(pipeline);
                pass.set_bind_group(
                    0,
                    &gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                        label: None,
                        layout,
                        entries,
                    }),
                    &[],
                );
                pass.set_vertex_buffer(0, buffer.slice(positions..));
                if let Some(indices) = draw.indices {
                    pass.set_index_buffer(
                        buffer.slice(indices.offset as u64..),
                        indices.try_into()?,
                    );
                    pass.draw_indexed(0..draw.count, 0, 0..1);
                } else {
                    pass.draw(0..draw.count, 0..1);
                }
            }
        }
        drop(pass);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SIDE),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            color.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: pixels,
                layout,
            },
            color.size(),
        );
        Ok(())
    })
}

fn pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    positions: &WgpuBuffer,
    draw: Draw,
) -> Result<wgpu::RenderPipeline> {
    let layout = wgpu::VertexBufferLayout {
        array_stride: positions.array_stride,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &positions.attributes,
    };
    Ok(gpu
        .device
        .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(layout)],
            },
            primitive: draw.try_into()?,
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(COLOR.into())],
            }),
            multiview_mask: None,
            cache: None,
        }))
}

fn begin<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    color: &wgpu::Texture,
    depth: &wgpu::Texture,
) -> wgpu::RenderPass<'e> {
    let [color, depth] = [color, depth].map(|texture| texture.create_view(&Default::default()));
    let depth_ops = Some(wgpu::Operations {
        load: wgpu::LoadOp::Clear(1.0),
        store: wgpu::StoreOp::Discard,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &color,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

#[test]
fn the_sample_is_a_ring() -> Result<()> {
    let asset = Asset::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../samples/torus.glb"
    ))?;
    let pixels = render(
        &Gpu::open(wgpu::Backends::VULKAN, wgpu::Features::empty())?,
        &asset,
    )?;
    let row = pixels
        .chunks(4 * SIDE as usize)
        .nth(SIDE as usize / 2)
        .context("no such row")?;
    let mut is_covered: Vec<_> = row.chunks(4).map(|pixel| pixel[3] == 255).collect();
    is_covered.dedup();
    assert_eq!(is_covered, [false, true, false, true, false]);
    Ok(())
}
