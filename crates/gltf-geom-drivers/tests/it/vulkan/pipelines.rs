//! Vulkan pipelines for the shaders of `probe.wgsl`, which naga turns into SPIR-V.

use std::collections::HashMap;
use std::ffi::CString;

use anyhow::Result;
use ash::vk;
use naga::back::spv;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub vertex_shader: &'static str,
    pub topology: u32,
    pub restart: bool,
    /// The format, stride and relative offset of the one input, which draws by vertex number lack.
    pub input: Option<(u32, usize, usize)>,
    pub side: usize,
}

pub struct Pipelines {
    pub layout: vk::PipelineLayout,
    pub render_pass: vk::RenderPass,
    shaders: HashMap<String, vk::ShaderModule>,
    built: HashMap<Key, vk::Pipeline>,
}

impl Pipelines {
    pub fn new(
        device: &ash::Device,
        set: vk::DescriptorSetLayout,
        target: vk::Format,
    ) -> Result<Self> {
        let sets = [set];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let drawable = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(target)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::DONT_CARE)
            .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
            .final_layout(drawable)];
        let colors = [vk::AttachmentReference::default().layout(drawable)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let render_pass = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        // SAFETY: the validation layer checks these calls.
        unsafe {
            Ok(Self {
                layout: device.create_pipeline_layout(&layout, None)?,
                render_pass: device.create_render_pass(&render_pass, None)?,
                shaders: compile(device)?,
                built: HashMap::new(),
            })
        }
    }

    pub fn get(&mut self, device: &ash::Device, key: Key) -> Result<vk::Pipeline> {
        if !self.built.contains_key(&key) {
            self.built.insert(key, self.build(device, key)?);
        }
        Ok(self.built[&key])
    }

    fn build(&self, device: &ash::Device, key: Key) -> Result<vk::Pipeline> {
        let fragment_shader = key.input.map_or("count", |_| "nothing");
        let names = [
            CString::new(key.vertex_shader)?,
            CString::new(fragment_shader)?,
        ];
        let stages = [
            (vk::ShaderStageFlags::VERTEX, key.vertex_shader, &names[0]),
            (vk::ShaderStageFlags::FRAGMENT, fragment_shader, &names[1]),
        ];
        let stages = stages.map(|(stage, shader, name)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(self.shaders[shader])
                .name(name)
        });

        let binding = key.input.map(|(_, stride, _)| {
            vk::VertexInputBindingDescription::default().stride(stride as u32)
        });
        let attribute = key.input.map(|(format, _, offset)| {
            vk::VertexInputAttributeDescription::default()
                .format(vk::Format::from_raw(format as i32))
                .offset(offset as u32)
        });
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(binding.as_slice())
            .vertex_attribute_descriptions(attribute.as_slice());
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(key.topology as i32))
            .primitive_restart_enable(key.restart);

        let side = key.side as f32;
        let viewports = [vk::Viewport::default()
            .width(side)
            .height(side)
            .max_depth(1.0)];
        let scissors = [square(key.side).into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let blends = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);

        let pipeline = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(self.render_pass);
        // SAFETY: the validation layer checks this call.
        let built =
            unsafe { device.create_graphics_pipelines(Default::default(), &[pipeline], None) };
        Ok(built.map_err(|(_, error)| error)?[0])
    }

    /// # Safety
    ///
    /// The device is idle, and this is not used again.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            for &pipeline in self.built.values() {
                device.destroy_pipeline(pipeline, None);
            }
            for &shader in self.shaders.values() {
                device.destroy_shader_module(shader, None);
            }
            device.destroy_render_pass(self.render_pass, None);
            device.destroy_pipeline_layout(self.layout, None);
        }
    }
}

pub fn square(side: usize) -> vk::Extent2D {
    vk::Extent2D::default()
        .width(side as u32)
        .height(side as u32)
}

/// A module for each entry point, by its name.
fn compile(device: &ash::Device) -> Result<HashMap<String, vk::ShaderModule>> {
    let module = naga::front::wgsl::parse_str(include_str!("../probe.wgsl"))?;
    let mut validator = naga::valid::Validator::new(Default::default(), Default::default());
    let info = validator.validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        ..Default::default()
    };
    let shaders = module.entry_points.iter().map(|entry| {
        let chosen = spv::PipelineOptions {
            shader_stage: entry.stage,
            entry_point: entry.name.clone(),
        };
        let words = spv::write_vec(&module, &info, &options, Some(&chosen))?;
        let shader = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the validation layer checks the code.
        let shader = unsafe { device.create_shader_module(&shader, None)? };
        Ok((chosen.entry_point, shader))
    });
    shaders.collect()
}
