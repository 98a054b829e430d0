//! OpenGL and OpenGL ES through EGL, with the shaders of the WebGL tests.

use std::collections::HashMap;
use std::ffi::c_void;
use std::rc::Rc;
use std::{mem, ptr, slice};

use anyhow::{Context, Error, Result, ensure};
use glow::HasContext;
use gltf_geom::gpu::Api;
use khronos_egl as egl;

use crate::comparison::Scalar;
use crate::direct::{Device, DrawCall, Input};

const RECEIVE: &str = include_str!("../../../../tests/browser/receive.vert");
const SCATTER: &str = include_str!("../../../../tests/browser/scatter.vert");
const COUNT: &str = include_str!("../../../../tests/browser/count.frag");

/// From `EGL_EXT_platform_device`, which needs no window system.
const PLATFORM_DEVICE: egl::Enum = 0x313f;
type QueryDevices = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> egl::Boolean;

type Egl = egl::DynamicInstance<egl::EGL1_5>;

/// A context that is current on the thread that opened it.
pub struct OpenGl {
    gl: Rc<glow::Context>,
    /// By the input that it receives. The one without any scatters vertices.
    programs: HashMap<Option<Scalar>, glow::Program>,
    egl: &'static Egl,
    display: egl::Display,
    context: egl::Context,
}

pub struct Buffer(Rc<glow::Context>, glow::Buffer);

impl OpenGl {
    /// The core profile of 4.3, the first version that takes the shaders of OpenGL ES 3.0.
    pub fn desktop() -> Self {
        Self::open(egl::OPENGL_API, egl::OPENGL_BIT, [4, 3]).unwrap()
    }

    pub fn es() -> Self {
        Self::open(egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, [3, 0]).unwrap()
    }

    fn open(api: egl::Enum, renderable: egl::Int, [major, minor]: [egl::Int; 2]) -> Result<Self> {
        // SAFETY: this is the system's EGL. It stays loaded, since its drivers run threads.
        let egl = unsafe { Egl::load_required() }.context("no EGL; on Debian, install libegl1")?;
        let egl = &*Box::leak(Box::new(egl));
        let display = first_display(egl)?;
        egl.initialize(display)?;
        egl.bind_api(api)?;
        let wanted = [
            [egl::SURFACE_TYPE, egl::PBUFFER_BIT],
            [egl::RENDERABLE_TYPE, renderable],
            [egl::NONE; 2],
        ];
        let config = egl.choose_first_config(display, wanted.as_flattened())?;
        let version = [
            [egl::CONTEXT_MAJOR_VERSION, major],
            [egl::CONTEXT_MINOR_VERSION, minor],
            [egl::NONE; 2],
        ];
        let config = config.context("EGL has no configuration for this API")?;
        let context = egl.create_context(display, config, None, version.as_flattened())?;
        egl.make_current(display, None, None, Some(context))?;

        // SAFETY: the context is current, and OpenGL checks these arguments.
        unsafe {
            let gl = Rc::new(glow::Context::from_loader_function(|name| {
                egl.get_proc_address(name)
                    .map_or(ptr::null(), |address| address as *const c_void)
            }));
            let [renderer, version] =
                [glow::RENDERER, glow::VERSION].map(|name| gl.get_parameter_string(name));
            println!("OpenGL: {renderer}, {version}");

            gl.bind_vertex_array(gl.create_vertex_array().ok());
            gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
            let target = gl.create_renderbuffer().ok();
            gl.bind_renderbuffer(glow::RENDERBUFFER, target);
            gl.renderbuffer_storage(glow::RENDERBUFFER, glow::RGBA32F, 1, 1);
            let attachment = glow::COLOR_ATTACHMENT0;
            gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, attachment, glow::RENDERBUFFER, target);
            gl.enable(glow::BLEND);
            gl.blend_func(glow::ONE, glow::ONE);

            let inputs = [None].into_iter().chain(Scalar::ALL.map(Some));
            let programs = inputs.map(|input| Ok((input, link(&gl, input)?)));
            Ok(Self {
                programs: programs.collect::<Result<_>>()?,
                gl,
                egl,
                display,
                context,
            })
        }
    }

    fn require_no_error(&self) -> Result<()> {
        // SAFETY: the context is current.
        let error = unsafe { self.gl.get_error() };
        ensure!(error == glow::NO_ERROR, "OpenGL error {error:#x}");
        Ok(())
    }
}

impl Device for OpenGl {
    type Buffer = Buffer;

    const API: Api = Api::Gl;
    const LISTS: [u32; 3] = [glow::POINTS, glow::LINES, glow::TRIANGLES];
    const INDEX_U32: u32 = glow::UNSIGNED_INT;

    fn upload(&mut self, bytes: &[u8]) -> Result<Buffer> {
        let gl = &self.gl;
        // SAFETY: the context is current.
        unsafe {
            let buffer = gl.create_buffer().map_err(Error::msg)?;
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            Ok(Buffer(gl.clone(), buffer))
        }
    }

    fn cover(&mut self, buffer: &Buffer, call: &DrawCall, side: usize) -> Result<Vec<u32>> {
        let mut pixels = vec![[0_f32; 4]; side * side];
        let (gl, side, count) = (&self.gl, side as i32, call.count as i32);
        // SAFETY: the context is current, and `pixels` has the size of the target.
        unsafe {
            gl.renderbuffer_storage(glow::RENDERBUFFER, glow::RGBA32F, side, side);
            gl.viewport(0, 0, side, side);
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.use_program(Some(self.programs[&None]));
            if let Some(indices) = call.indices {
                if indices.restart {
                    gl.enable(glow::PRIMITIVE_RESTART_FIXED_INDEX);
                }
                gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffer.1));
                gl.draw_elements(call.topology, count, indices.format, indices.offset as i32);
                gl.disable(glow::PRIMITIVE_RESTART_FIXED_INDEX);
            } else {
                gl.draw_arrays(call.topology, 0, count);
            }
            let into = glow::PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut pixels)));
            gl.read_pixels(0, 0, side, side, glow::RGBA, glow::FLOAT, into);
        }
        self.require_no_error()?;
        let counts = pixels.iter().flat_map(|pixel| &pixel[..2]);
        Ok(counts.map(|&count| count as u32).collect())
    }

    fn fetch(&mut self, buffer: &Buffer, input: &Input) -> Result<Vec<u32>> {
        const FEEDBACK: u32 = glow::TRANSFORM_FEEDBACK_BUFFER;
        let length = 16 * input.vertices;
        let received = self.upload(&vec![0xa5; length])?;
        let (gl, (size, normalized)) = (&self.gl, input.gl_arguments);
        let (size, stride) = (size.into(), input.stride as i32);
        let offset = (input.binding_offset + input.relative_offset) as i32;
        // SAFETY: the context is current, and the mapping is read only if it succeeded.
        unsafe {
            gl.use_program(Some(self.programs[&Some(input.scalar)]));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.1));
            gl.enable_vertex_attrib_array(0);
            if input.scalar == Scalar::Float {
                gl.vertex_attrib_pointer_f32(0, size, input.format, normalized, stride, offset);
            } else {
                gl.vertex_attrib_pointer_i32(0, size, input.format, stride, offset);
            }
            gl.bind_buffer_base(FEEDBACK, 0, Some(received.1));
            gl.enable(glow::RASTERIZER_DISCARD);
            gl.begin_transform_feedback(glow::POINTS);
            gl.draw_arrays(glow::POINTS, 0, input.vertices as i32);
            gl.end_transform_feedback();
            gl.disable(glow::RASTERIZER_DISCARD);
            gl.disable_vertex_attrib_array(0);

            let mapped = gl.map_buffer_range(FEEDBACK, 0, length as i32, glow::MAP_READ_BIT);
            self.require_no_error()?;
            let words = bytemuck::pod_collect_to_vec(slice::from_raw_parts(mapped, length));
            gl.unmap_buffer(FEEDBACK);
            Ok(words)
        }
    }
}

impl Drop for OpenGl {
    /// The display stays, because the tests on other threads share it.
    fn drop(&mut self) {
        _ = self.egl.make_current(self.display, None, None, None);
        _ = self.egl.destroy_context(self.display, self.context);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: buffers live for one run, during which their context is current.
        unsafe { self.0.delete_buffer(self.1) }
    }
}

fn first_display(egl: &Egl) -> Result<egl::Display> {
    let query = egl.get_proc_address("eglQueryDevicesEXT");
    let query = query.context("EGL cannot list its devices")?;
    let (mut device, mut found) = (ptr::null_mut(), 0);
    // SAFETY: the signature is that of `EGL_EXT_device_enumeration`, and there is room for one.
    unsafe {
        mem::transmute::<extern "system" fn(), QueryDevices>(query)(1, &mut device, &mut found);
        ensure!(found > 0, "no EGL device; on Debian, install libegl-mesa0");
        Ok(egl.get_platform_display(PLATFORM_DEVICE, device, &[egl::ATTRIB_NONE])?)
    }
}

fn link(gl: &glow::Context, input: Option<Scalar>) -> Result<glow::Program> {
    let receive = |vector, bits| RECEIVE.replace("TYPE", vector).replace("BITS", bits);
    let vertex = match input {
        None => SCATTER.to_owned(),
        Some(Scalar::Float) => receive("vec4", "floatBitsToUint"),
        Some(Scalar::Signed) => receive("ivec4", "uvec4"),
        Some(Scalar::Unsigned) => receive("uvec4", "uvec4"),
    };
    let stages = [
        (glow::VERTEX_SHADER, &*vertex),
        (glow::FRAGMENT_SHADER, COUNT),
    ];
    // SAFETY: the context is current.
    unsafe {
        let program = gl.create_program().map_err(Error::msg)?;
        for (stage, source) in stages {
            let shader = gl.create_shader(stage).map_err(Error::msg)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        if input.is_some() {
            gl.transform_feedback_varyings(program, &["received"], glow::SEPARATE_ATTRIBS);
        }
        gl.link_program(program);
        let is_linked = gl.get_program_link_status(program);
        ensure!(is_linked, "{}", gl.get_program_info_log(program));
        Ok(program)
    }
}
