//! A small engine: loads a model's geometry, materials, textures and skins, and saves a picture.
//!
//!     cargo run -p gltf-geom-drivers --example render -- samples/arm.glb arm.png 0.4
//!
//! The last argument, if any, is a time in the first animation. Faces are shaded flat. Morphs,
//! blending, mipmaps and images other than PNG are left out.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Cursor;

use anyhow::{Context, Result, bail};
use glam::{DMat4, DVec3, Mat4};
use gltf_geom::Asset;
use gltf_geom::gpu::{Api, Draw, Field, PlannedPrimitive, VertexLayout, WgpuBuffer};
use gltf_geom::material::{AlphaMode, Image, MagFilter, Material, SamplerState, Wrap};
use gltf_geom::scene::{Flatten, Placement, Pose, PosedScene};
use gltf_geom_drivers::Gpu;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

const SIDE: u32 = 512;
const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let (model, picture, pose) = match &arguments[..] {
        [model, picture] => (model, picture, Pose::new()),
        [model, picture, time] => (model, picture, Pose::new().animation(0, time.parse()?)),
        _ => bail!("usage: render MODEL OUT.png [SECONDS]"),
    };
    let asset = Asset::open(model)?;
    let gpu = Gpu::open(wgpu::Backends::all(), wgpu::Features::empty())?;
    let pixels = render(&gpu, &asset, &pose, framing(&asset, &pose)?)?;

    let mut encoder = png::Encoder::new(std::fs::File::create(picture)?, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}

/// From the world to a view that shows all of the model, from above and to the side.
fn framing(asset: &Asset<'_>, pose: &Pose) -> Result<DMat4> {
    let fitted = asset.flatten(pose, &Flatten::new().fit_unit_box(true))?;
    let center = DVec3::from(fitted.origin) - DVec3::from(asset.posed(pose)?.origin()?);
    Ok(DMat4::from_rotation_x(0.5)
        * DMat4::from_rotation_y(-0.6)
        * DMat4::from_scale(DVec3::splat(1.15 / fitted.unit))
        * DMat4::from_translation(-center))
}

/// The shader's `Vertex`, whatever a file has.
fn vertex_layout() -> Result<VertexLayout> {
    let field = |name, format: &str, offset| anyhow::Ok(Field::new(name, format.parse()?, offset));
    let fields = [
        field("POSITION", "float32x3", 0)?.or([0.0; 4]),
        field("TEXCOORD_0", "float32x2", 12)?.or([0.0; 4]),
        field("TEXCOORD_1", "float32x2", 20)?.or([0.0; 4]),
        field("COLOR_0", "float16x4", 28)?.or([1.0; 4]),
        field("JOINTS_0", "uint16x4", 36)?.or([0.0; 4]),
        field("WEIGHTS_0", "unorm16x4", 44)?.or([0.0; 4]),
    ];
    Ok(VertexLayout::new().buffer(52, fields)?)
}

/// One primitive, ready to be drawn.
struct Part {
    pipeline: wgpu::RenderPipeline,
    material: wgpu::BindGroup,
    vertices: u64,
    draw: Draw,
    has_joints: bool,
}

/// Puts a model's primitives on the GPU, and each image there once.
struct Loader<'l> {
    gpu: &'l Gpu,
    asset: &'l Asset<'l>,
    shader: wgpu::ShaderModule,
    /// By position in the model's images; `None` is plain white.
    images: HashMap<Option<usize>, wgpu::TextureView>,
}

impl Loader<'_> {
    fn part(&mut self, planned: &PlannedPrimitive<'_>) -> Result<Part> {
        let primitive = self.asset.primitive(planned.mesh, planned.primitive)?;
        let vertices = WgpuBuffer::for_attributes(&planned.attributes)?.pop();
        let vertices = vertices.context("the layout has one buffer")?;
        let pipeline = pipeline(self.gpu, &self.shader, &vertices, planned.draw)?;
        let materials = self.asset.materials()?;
        let material = primitive.material().and_then(|index| materials.get(index));
        Ok(Part {
            material: self.material(&pipeline, material)?,
            pipeline,
            vertices: vertices.offset,
            draw: planned.draw,
            has_joints: primitive.attribute("JOINTS_0")?.is_some(),
        })
    }

    /// The shader's group 1.
    fn material(
        &mut self,
        pipeline: &wgpu::RenderPipeline,
        material: Option<Material<'_>>,
    ) -> Result<wgpu::BindGroup> {
        let (mut color, mut cutoff, mut reference) = ([1.0; 4], 0.0, None);
        if let Some(material) = material {
            (color, reference) = (material.base_color()?, material.base_color_texture()?);
            if material.alpha_mode()? == AlphaMode::Mask {
                cutoff = material.alpha_cutoff()?;
            }
        }
        let (mut image, mut state) = (None, SamplerState::default());
        if let Some(texture) = reference.map(|reference| reference.texture()) {
            (image, state) = (texture.core_image()?, texture.sampler_state()?);
        }
        let transform = reference.and_then(|reference| reference.transform());
        let uv_set = reference.map_or(0, |reference| reference.uv_set());
        let columns = transform.unwrap_or_default().matrix();
        let surface = [&color, columns.as_flattened(), &[uv_set as f32, cutoff]].concat();

        let gpu = self.gpu;
        let view = match self.images.entry(image.map(|image| image.index())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => entry.insert(texture(gpu, image)?),
        };
        let surface = upload(gpu, bytemuck::cast_slice(&surface), BufferUsages::UNIFORM);
        let sampler = sampler(gpu, state);
        let resources = [
            surface.as_entire_binding(),
            BindingResource::TextureView(view),
            BindingResource::Sampler(&sampler),
        ];
        Ok(bind(gpu, pipeline, 1, resources))
    }
}

/// The matrices that take a part to the view: those of its joints, or else its placement's.
fn matrices(scene: &PosedScene<'_>, placement: &Placement, part: &Part, view: DMat4) -> Vec<Mat4> {
    let (outer, inner) = match placement.skin().filter(|_| part.has_joints) {
        Some(skin) => (
            scene.matrix_after_skin(placement),
            scene.joint_matrices(skin),
        ),
        None => (placement.matrix(), vec![DMat4::IDENTITY.to_cols_array()]),
    };
    let outer = view * DMat4::from_cols_array(&outer);
    let matrices = inner
        .iter()
        .map(|inner| outer * DMat4::from_cols_array(inner));
    matrices.map(|matrix| matrix.as_mat4()).collect()
}

/// The picture as rows of RGBA. `view` takes the world to the cube from -1 to 1.
fn render(gpu: &Gpu, asset: &Asset<'_>, pose: &Pose, view: DMat4) -> Result<Vec<u8>> {
    let layout = vertex_layout()?;
    let plan = asset.upload_plan_in(Api::WebGpu, &layout)?;
    let buffer = upload(
        gpu,
        &plan.to_vec()?,
        BufferUsages::VERTEX | BufferUsages::INDEX,
    );
    let mut loader = Loader {
        gpu,
        asset,
        shader: gpu
            .device
            .create_shader_module(wgpu::include_wgsl!("render.wgsl")),
        images: HashMap::new(),
    };
    let mut meshes = HashMap::<_, Vec<_>>::new();
    for planned in plan
        .primitives()
        .iter()
        .filter(|planned| planned.draw.count > 0)
    {
        meshes
            .entry(planned.mesh)
            .or_default()
            .push(loader.part(planned)?);
    }

    let scene = asset.posed(pose)?;
    let (color, depth) = (
        gpu.target(SIDE, COLOR, TextureUsages::COPY_SRC),
        gpu.target(SIDE, DEPTH, TextureUsages::empty()),
    );
    gpu.run((4 * SIDE * SIDE).into(), |encoder, pixels| {
        let mut pass = begin(encoder, &color, &depth);
        for placement in scene.placements() {
            for part in meshes.get(&placement.mesh()).into_iter().flatten() {
                let (joints, draw) = (matrices(&scene, placement, part, view), part.draw);
                let joints = upload(gpu, bytemuck::cast_slice(&joints), BufferUsages::STORAGE);
                pass.set_pipeline(&part.pipeline);
                pass.set_bind_group(
                    0,
                    &bind(gpu, &part.pipeline, 0, [joints.as_entire_binding()]),
                    &[],
                );
                pass.set_bind_group(1, &part.material, &[]);
                pass.set_vertex_buffer(0, buffer.slice(part.vertices..));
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

fn upload(gpu: &Gpu, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents,
        usage,
    })
}

fn bind<const N: usize>(
    gpu: &Gpu,
    pipeline: &wgpu::RenderPipeline,
    group: u32,
    resources: [BindingResource<'_>; N],
) -> wgpu::BindGroup {
    let entries = (0..).zip(resources);
    let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(group),
        entries: &Vec::from_iter(entries),
    })
}

/// An image as a texture, or one white texel.
fn texture(gpu: &Gpu, image: Option<Image<'_>>) -> Result<wgpu::TextureView> {
    let (width, height, texels) = match image {
        Some(image) if image.media_type()?.as_deref() == Some("image/png") => {
            decode_png(&image.bytes()?)?
        }
        other => {
            other.inspect(|image| {
                eprintln!("image {} is not a PNG, and is left out", image.index())
            });
            (1, 1, vec![255; 4])
        }
    };
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TextureFormat::Rgba8UnormSrgb,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture =
        gpu.device
            .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &texels);
    Ok(texture.create_view(&Default::default()))
}

/// The width, the height and the RGBA texels.
fn decode_png(bytes: &[u8]) -> Result<(u32, u32, Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut stored = vec![
        0;
        reader
            .output_buffer_size()
            .context("the image is too large")?
    ];
    let frame = reader.next_frame(&mut stored)?;
    let texels = stored[..frame.buffer_size()].chunks(frame.color_type.samples());
    let texels = texels.flat_map(|texel| match *texel {
        [grey] => [grey, grey, grey, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [0, 1, 2, 3].map(|channel| *texel.get(channel).unwrap_or(&255)),
    });
    Ok((frame.width, frame.height, texels.collect()))
}

fn sampler(gpu: &Gpu, state: SamplerState) -> wgpu::Sampler {
    let address_mode = |wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::ClampToEdge => wgpu::AddressMode::ClampToEdge,
        Wrap::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
    };
    let filter = match state.mag_filter {
        Some(MagFilter::Nearest) => wgpu::FilterMode::Nearest,
        _ => wgpu::FilterMode::Linear,
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: address_mode(state.wrap_s),
        address_mode_v: address_mode(state.wrap_t),
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    })
}

fn pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    vertices: &WgpuBuffer,
    draw: Draw,
) -> Result<wgpu::RenderPipeline> {
    let layout = wgpu::VertexBufferLayout {
        array_stride: vertices.array_stride,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &vertices.attributes,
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(path: &str) -> Asset<'static> {
        Asset::open(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    fn pixels(asset: &Asset<'_>, pose: &Pose, view: DMat4) -> Vec<[u8; 4]> {
        let gpu = Gpu::open(wgpu::Backends::VULKAN, wgpu::Features::empty()).unwrap();
        bytemuck::pod_collect_to_vec(&render(&gpu, asset, pose, view).unwrap())
    }

    #[test]
    fn the_torus_is_a_ring() {
        let (asset, pose, side) = (
            sample("../../samples/torus.glb"),
            Pose::new(),
            SIDE as usize,
        );
        let pixels = pixels(&asset, &pose, framing(&asset, &pose).unwrap());
        let row = &pixels[side / 2 * side..][..side];
        let mut is_covered = Vec::from_iter(row.iter().map(|pixel| pixel[3] == 255));
        is_covered.dedup();
        assert_eq!(is_covered, [false, true, false, true, false]);
    }

    /// From the bottom up, the sleeve has bands of half a metre: red, yellow, green and blue. Its
    /// elbow is at a height of 1, and has made a quarter turn to the left after half a second.
    #[test]
    fn the_sleeves_bands_follow_its_elbow() {
        let (asset, from_the_front) = (
            sample("examples/sleeve.glb"),
            DMat4::from_translation(DVec3::NEG_Y),
        );
        let places = [
            (0.0, 0.25),
            (0.0, 0.6),
            (0.0, 1.4),
            (0.0, 1.75),
            (-0.4, 1.0),
            (-0.75, 1.0),
        ];
        for (time, expected) in [
            (
                0.0,
                ["red", "yellow", "green", "blue", "nothing", "nothing"],
            ),
            (
                0.5,
                ["red", "yellow", "nothing", "nothing", "green", "blue"],
            ),
        ] {
            let pixels = pixels(&asset, &Pose::new().animation(0, time), from_the_front);
            let colour = |(x, y): (f64, f64)| {
                let [column, row] =
                    [1.0 + x, 2.0 - y].map(|at| (at * f64::from(SIDE / 2)) as usize);
                match pixels[row * SIDE as usize + column] {
                    [0, 0, 0, 0] => "nothing",
                    [100..=255, 0, 0, 255] => "red",
                    [red @ 100..=255, green, 0, 255] if red == green => "yellow",
                    [0, 100..=255, 0, 255] => "green",
                    [0, 0, 100..=255, 255] => "blue",
                    other => panic!("{other:?} at {x}, {y}"),
                }
            };
            assert_eq!(places.map(colour), expected, "at {time} s");
        }
    }
}
