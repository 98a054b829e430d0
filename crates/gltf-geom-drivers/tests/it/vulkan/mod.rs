//! Vulkan, where any warning or error from the validation layer is a failure.

mod instance;
mod pipelines;

use std::rc::Rc;
use std::slice;

use anyhow::{Context, Result};
use ash::ext::index_type_uint8;
use ash::vk;
use gltf_geom::gpu::{Api, VertexFormat};
use gltf_geom::{ComponentType, Mode};

use self::instance::Instance;
use self::pipelines::{Key, Pipelines, square};
use crate::comparison::List;
use crate::direct::{Device, DrawCall, IndexBinding, Input};

const TARGET: vk::Format = vk::Format::R8G8B8A8_UNORM;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

pub struct Vulkan {
    gpu: Rc<Gpu>,
    pipelines: Pipelines,
    target: Target,
    set_layout: vk::DescriptorSetLayout,
    set_pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    command_pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

/// The first device that the loader lists.
struct Gpu {
    device: ash::Device,
    physical: vk::PhysicalDevice,
    queue_family: u32,
    has_byte_indices: bool,
    instance: Instance,
}

/// The shaders' results go to a buffer, so nothing reads this image.
struct Target {
    image: vk::Image,
    memory: vk::DeviceMemory,
    view: vk::ImageView,
    framebuffer: vk::Framebuffer,
}

pub struct Buffer {
    gpu: Rc<Gpu>,
    raw: vk::Buffer,
    memory: vk::DeviceMemory,
    mapped: *mut u8,
}

impl Gpu {
    fn open() -> Result<Self> {
        let instance = Instance::open()?;
        let raw = &instance.raw;
        // SAFETY: the validation layer checks these calls.
        unsafe {
            let physical = raw.enumerate_physical_devices()?.first().copied();
            let physical = physical.context("Vulkan has no device")?;
            let properties = raw.get_physical_device_properties(physical);
            println!("Vulkan: {:?}", properties.device_name_as_c_str()?);

            let families = raw.get_physical_device_queue_family_properties(physical);
            let queue_family = (families.iter())
                .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
                .context("the device cannot draw")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            // With robust access, a fetch past the end of a buffer gives a wrong value.
            let features = vk::PhysicalDeviceFeatures::default()
                .robust_buffer_access(true)
                .vertex_pipeline_stores_and_atomics(true)
                .fragment_stores_and_atomics(true);
            let mut device = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features);

            let has_byte_indices = (raw.enumerate_device_extension_properties(physical)?.iter())
                .any(|found| found.extension_name_as_c_str().ok() == Some(index_type_uint8::NAME));
            let extensions = [index_type_uint8::NAME.as_ptr()];
            let mut byte_indices =
                vk::PhysicalDeviceIndexTypeUint8FeaturesEXT::default().index_type_uint8(true);
            if has_byte_indices {
                device = device
                    .enabled_extension_names(&extensions)
                    .push_next(&mut byte_indices);
            }
            Ok(Self {
                device: raw.create_device(physical, &device, None)?,
                physical,
                queue_family,
                has_byte_indices,
                instance,
            })
        }
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let instance = &self.instance.raw;
        // SAFETY: the validation layer checks these calls.
        unsafe {
            let memory = instance.get_physical_device_memory_properties(self.physical);
            let (index, _) = (0..)
                .zip(memory.memory_types_as_slice())
                .filter(|(index, _)| needs.memory_type_bits >> index & 1 == 1)
                .find(|(_, kind)| kind.property_flags.contains(flags))
                .context("no suitable memory")?;
            let allocation = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index);
            Ok(self.device.allocate_memory(&allocation, None)?)
        }
    }

    fn target(&self, render_pass: vk::RenderPass) -> Result<Target> {
        let (device, extent) = (&self.device, square(List::LONGEST_SIDE));
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(TARGET)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        // SAFETY: the validation layer checks these calls.
        unsafe {
            let image = device.create_image(&image, None)?;
            let needs = device.get_image_memory_requirements(image);
            let memory = self.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            device.bind_image_memory(image, memory, 0)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(TARGET)
                .subresource_range(whole);
            let view = device.create_image_view(&view, None)?;
            let framebuffer = vk::FramebufferCreateInfo::default()
                .render_pass(render_pass)
                .attachments(slice::from_ref(&view))
                .width(extent.width)
                .height(extent.height)
                .layers(1);
            Ok(Target {
                image,
                memory,
                view,
                framebuffer: device.create_framebuffer(&framebuffer, None)?,
            })
        }
    }
}

impl Vulkan {
    pub fn open() -> Result<Self> {
        let gpu = Rc::new(Gpu::open()?);
        let device = &gpu.device;
        let bindings = [0, 1].map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT)
        });
        let set_layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sizes = [vk::DescriptorPoolSize::default()
            .ty(STORAGE)
            .descriptor_count(2)];
        let set_pool = vk::DescriptorPoolCreateInfo::default()
            .max_sets(1)
            .pool_sizes(&sizes);
        let command_pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(gpu.queue_family);
        // SAFETY: the validation layer checks these calls.
        unsafe {
            let set_layout = device.create_descriptor_set_layout(&set_layout, None)?;
            let set_pool = device.create_descriptor_pool(&set_pool, None)?;
            let set = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(set_pool)
                .set_layouts(slice::from_ref(&set_layout));
            let command_pool = device.create_command_pool(&command_pool, None)?;
            let commands = vk::CommandBufferAllocateInfo::default()
                .command_pool(command_pool)
                .command_buffer_count(1);
            let pipelines = Pipelines::new(device, set_layout, TARGET)?;
            Ok(Self {
                target: gpu.target(pipelines.render_pass)?,
                pipelines,
                set_layout,
                set_pool,
                set: device.allocate_descriptor_sets(&set)?[0],
                command_pool,
                commands: device.allocate_command_buffers(&commands)?[0],
                gpu,
            })
        }
    }

    /// Draws once, and returns the words that the shaders wrote.
    fn draw(
        &mut self,
        key: Key,
        words: usize,
        draw: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<Vec<u32>> {
        const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
        let written = self.upload(&vec![0; 4 * words])?;
        let (device, commands) = (&self.gpu.device, self.commands);
        let pipeline = self.pipelines.get(device, key)?;
        let whole = [vk::DescriptorBufferInfo::default()
            .buffer(written.raw)
            .range(vk::WHOLE_SIZE)];
        let writes = [0, 1].map(|binding| {
            vk::WriteDescriptorSet::default()
                .dst_set(self.set)
                .dst_binding(binding)
                .descriptor_type(STORAGE)
                .buffer_info(&whole)
        });
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(self.pipelines.render_pass)
            .framebuffer(self.target.framebuffer)
            .render_area(square(key.side).into());
        let to_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        let submission = vk::SubmitInfo::default().command_buffers(slice::from_ref(&commands));
        // SAFETY: nothing is submitted that the layer objects to, and the buffer is read only
        // once the queue is idle.
        unsafe {
            device.update_descriptor_sets(&writes, &[]);
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_begin_render_pass(commands, &pass, vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, GRAPHICS, pipeline);
            let layout = self.pipelines.layout;
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, layout, 0, &[self.set], &[]);
            draw(device, commands);
            device.cmd_end_render_pass(commands);
            let (from, to) = (
                vk::PipelineStageFlags::ALL_GRAPHICS,
                vk::PipelineStageFlags::HOST,
            );
            device.cmd_pipeline_barrier(commands, from, to, Default::default(), &to_host, &[], &[]);
            device.end_command_buffer(commands)?;
            self.gpu.instance.require_silence()?;

            let queue = device.get_device_queue(self.gpu.queue_family, 0);
            device.queue_submit(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            self.gpu.instance.require_silence()?;
            Ok(slice::from_raw_parts(written.mapped.cast(), words).to_vec())
        }
    }
}

impl Device for Vulkan {
    type Buffer = Buffer;

    const API: Api = Api::Vulkan;
    const LISTS: [u32; 3] = [
        vk::PrimitiveTopology::POINT_LIST.as_raw() as u32,
        vk::PrimitiveTopology::LINE_LIST.as_raw() as u32,
        vk::PrimitiveTopology::TRIANGLE_LIST.as_raw() as u32,
    ];
    const INDEX_U32: u32 = vk::IndexType::UINT32.as_raw() as u32;

    fn optional_features(&self) -> Vec<String> {
        let (api, gpu) = (Self::API, &self.gpu);
        let is_fetchable = |number: u32| {
            let (instance, format) = (&gpu.instance.raw, vk::Format::from_raw(number as i32));
            // SAFETY: the validation layer checks this call.
            let found =
                unsafe { instance.get_physical_device_format_properties(gpu.physical, format) };
            found
                .buffer_features
                .contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
        };
        VertexFormat::all()
            .filter_map(|format| api.vertex_format(format))
            .filter(|format| format.optional && is_fetchable(format.number))
            .chain(
                api.index_type(ComponentType::U8)
                    .filter(|_| gpu.has_byte_indices),
            )
            // Only a portability driver may lack fans, and the loader lists none unless asked.
            .chain(api.topology(Mode::TriangleFan))
            .map(|constant| constant.name)
            .collect()
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<Buffer> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

        let (gpu, device) = (self.gpu.clone(), &self.gpu.device);
        let buffer = vk::BufferCreateInfo::default()
            .size(bytes.len() as u64)
            .usage(Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::STORAGE_BUFFER);
        // SAFETY: the validation layer checks these calls, and the mapping holds the whole buffer.
        unsafe {
            let raw = device.create_buffer(&buffer, None)?;
            let needs = device.get_buffer_memory_requirements(raw);
            let memory = gpu.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            device.bind_buffer_memory(raw, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let mapped = mapped.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(Buffer {
                gpu,
                raw,
                memory,
                mapped,
            })
        }
    }

    fn cover(&mut self, buffer: &Buffer, call: &DrawCall, side: usize) -> Result<Vec<u32>> {
        let key = Key {
            vertex_shader: "scatter",
            topology: call.topology,
            restart: call.indices.is_some_and(|indices| indices.restart),
            input: None,
            side,
        };
        // SAFETY: the validation layer checks these calls.
        self.draw(key, 2 * side * side, |device, commands| unsafe {
            if let Some(IndexBinding { format, offset, .. }) = call.indices {
                let format = vk::IndexType::from_raw(format as i32);
                device.cmd_bind_index_buffer(commands, buffer.raw, offset as u64, format);
                device.cmd_draw_indexed(commands, call.count, 1, 0, 0, 0);
            } else {
                device.cmd_draw(commands, call.count, 1, 0, 0);
            }
        })
    }

    fn fetch(&mut self, buffer: &Buffer, input: &Input) -> Result<Vec<u32>> {
        let key = Key {
            vertex_shader: input.scalar.wgsl_entry_point(),
            topology: Self::LISTS[0],
            restart: false,
            input: Some((input.format, input.stride, input.relative_offset)),
            side: 1,
        };
        // SAFETY: the validation layer checks these calls.
        self.draw(key, 4 * input.vertices, |device, commands| unsafe {
            let offset = input.binding_offset as u64;
            device.cmd_bind_vertex_buffers(commands, 0, &[buffer.raw], &[offset]);
            device.cmd_draw(commands, input.vertices as u32, 1, 0, 0);
        })
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        let device = &self.gpu.device;
        // SAFETY: every draw has waited for the queue.
        unsafe {
            device.destroy_command_pool(self.command_pool, None);
            device.destroy_framebuffer(self.target.framebuffer, None);
            device.destroy_image_view(self.target.view, None);
            device.destroy_image(self.target.image, None);
            device.free_memory(self.target.memory, None);
            self.pipelines.destroy(device);
            device.destroy_descriptor_pool(self.set_pool, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: every draw has waited for the queue.
        unsafe {
            self.gpu.device.destroy_buffer(self.raw, None);
            self.gpu.device.free_memory(self.memory, None);
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: whatever was made from the device held a reference to this.
        unsafe { self.device.destroy_device(None) }
    }
}

#[test]
fn the_validation_layer_objects_to_what_a_wrong_plan_would_do() -> Result<()> {
    let mut vulkan = Vulkan::open()?;
    let buffer = vulkan.upload(&[0; 64])?;

    let restarting_list = DrawCall {
        topology: Vulkan::LISTS[2],
        count: 3,
        indices: Some(IndexBinding {
            format: Vulkan::INDEX_U32,
            offset: 0,
            restart: true,
        }),
        vertices: 1,
    };
    let error = vulkan.cover(&buffer, &restarting_list, 1).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("VUID-VkPipelineInputAssemblyStateCreateInfo-topology"),
        "{error}"
    );

    let misaligned_floats = Input {
        format: vk::Format::R32_SFLOAT.as_raw() as u32,
        scalar: crate::comparison::Scalar::Float,
        gl_arguments: (1, false),
        binding_offset: 2,
        stride: 4,
        relative_offset: 0,
        vertices: 3,
    };
    let error = vulkan.fetch(&buffer, &misaligned_floats).unwrap_err();
    assert!(error.to_string().contains("VUID-vkCmdDraw-"), "{error}");
    Ok(())
}
