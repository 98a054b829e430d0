//! Direct3D 11. Each vertex is drawn as a point on a pixel of its own, which takes its value.

use std::collections::HashMap;
use std::slice;

use anyhow::{Context, Result, bail};
use gltf_geom::gpu::Api;
use windows::Win32::Graphics::Direct3D::Fxc::D3DCompile;
use windows::Win32::Graphics::Direct3D::*;
use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::core::{PCSTR, s};

use crate::comparison::Scalar;
use crate::direct::{Device, DrawCall, Input};

const PLACE: D3D11_INPUT_ELEMENT_DESC = D3D11_INPUT_ELEMENT_DESC {
    SemanticName: s!("PLACE"),
    SemanticIndex: 0,
    Format: DXGI_FORMAT_R32G32B32A32_FLOAT,
    InputSlot: 0,
    AlignedByteOffset: 0,
    InputSlotClass: D3D11_INPUT_PER_VERTEX_DATA,
    InstanceDataStepRate: 0,
};

pub struct Direct3d {
    device: ID3D11Device,
    context: ID3D11DeviceContext,
    /// By the input that it receives. The one without any scatters vertices.
    programs: HashMap<Option<Scalar>, Program>,
}

struct Program {
    bytecode: Vec<u8>,
    vertex: ID3D11VertexShader,
    pixel: ID3D11PixelShader,
}

impl Direct3d {
    /// The default adapter, at feature level 11_0.
    pub fn open() -> Result<Self> {
        let mut context = None;
        // SAFETY: both results go to live variables.
        let device = created(|device| unsafe {
            D3D11CreateDevice(
                None,
                D3D_DRIVER_TYPE_HARDWARE,
                Default::default(),
                Default::default(),
                Some(&[D3D_FEATURE_LEVEL_11_0]),
                D3D11_SDK_VERSION,
                device,
                None,
                Some(&mut context),
            )
        })?;
        let inputs = [None].into_iter().chain(Scalar::ALL.map(Some));
        let programs = inputs.map(|input| Ok((input, Program::new(&device, input)?)));
        Ok(Self {
            programs: programs.collect::<Result<_>>()?,
            context: context.context("no device context")?,
            device,
        })
    }

    /// Sets the shaders and their inputs, the first of which is each vertex's place.
    fn bind(
        &mut self,
        input: Option<Scalar>,
        elements: &[D3D11_INPUT_ELEMENT_DESC],
        places: impl Iterator<Item = [f32; 2]>,
    ) -> Result<()> {
        let places: Vec<_> = places.map(|[x, y]| [x, y, 0.5, 1.0]).collect();
        let places = self.upload(bytemuck::cast_slice(&places))?;
        let (program, context) = (&self.programs[&input], &self.context);
        // SAFETY: every pointer is to one live value, and the context keeps what is bound.
        unsafe {
            let layout = created(|out| {
                self.device
                    .CreateInputLayout(elements, &program.bytecode, out)
            })?;
            context.IASetInputLayout(&layout);
            context.IASetVertexBuffers(0, 1, Some(&Some(places)), Some(&16), Some(&0));
            context.VSSetShader(&program.vertex, None);
            context.PSSetShader(&program.pixel, None);
        }
        Ok(())
    }

    /// Draws into a square of four words a pixel that all start as `background`, and returns them.
    fn render(
        &self,
        (format, side): (DXGI_FORMAT, usize),
        background: f32,
        cull: D3D11_CULL_MODE,
        draw: impl FnOnce(),
    ) -> Result<Vec<u32>> {
        let (device, context) = (&self.device, &self.context);
        let drawn = D3D11_TEXTURE2D_DESC {
            Width: side as u32,
            Height: side as u32,
            MipLevels: 1,
            ArraySize: 1,
            Format: format,
            SampleDesc: DXGI_SAMPLE_DESC {
                Count: 1,
                Quality: 0,
            },
            BindFlags: D3D11_BIND_RENDER_TARGET.0 as u32,
            ..Default::default()
        };
        let staged = D3D11_TEXTURE2D_DESC {
            Usage: D3D11_USAGE_STAGING,
            BindFlags: 0,
            CPUAccessFlags: D3D11_CPU_ACCESS_READ.0 as u32,
            ..drawn
        };
        let rasterizer = D3D11_RASTERIZER_DESC {
            FillMode: D3D11_FILL_SOLID,
            CullMode: cull,
            DepthClipEnable: true.into(),
            ..Default::default()
        };
        let viewport = D3D11_VIEWPORT {
            Width: side as f32,
            Height: side as f32,
            MaxDepth: 1.0,
            ..Default::default()
        };
        // SAFETY: every pointer is to one live value, and rows are read while they are mapped.
        unsafe {
            let drawn = created(|out| device.CreateTexture2D(&drawn, None, out))?;
            let staged = created(|out| device.CreateTexture2D(&staged, None, out))?;
            let view = created(|out| device.CreateRenderTargetView(&drawn, None, out))?;
            context.ClearRenderTargetView(&view, &[background; 4]);
            context.OMSetRenderTargets(Some(&[Some(view)]), None);
            context.RSSetState(&created(|out| {
                device.CreateRasterizerState(&rasterizer, out)
            })?);
            context.RSSetViewports(Some(&[viewport]));
            draw();

            context.CopyResource(&staged, &drawn);
            let mut mapped = D3D11_MAPPED_SUBRESOURCE::default();
            context.Map(&staged, 0, D3D11_MAP_READ, 0, Some(&mut mapped))?;
            let mut words = Vec::new();
            for row in 0..side {
                let row = mapped.pData.byte_add(row * mapped.RowPitch as usize);
                words.extend_from_slice(slice::from_raw_parts(row.cast(), 4 * side));
            }
            context.Unmap(&staged, 0);
            Ok(words)
        }
    }
}

impl Device for Direct3d {
    type Buffer = ID3D11Buffer;

    const API: Api = Api::D3d;
    const LISTS: [u32; 3] = [
        D3D_PRIMITIVE_TOPOLOGY_POINTLIST.0 as u32,
        D3D_PRIMITIVE_TOPOLOGY_LINELIST.0 as u32,
        D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST.0 as u32,
    ];
    const INDEX_U32: u32 = DXGI_FORMAT_R32_UINT.0 as u32;

    fn upload(&mut self, bytes: &[u8]) -> Result<ID3D11Buffer> {
        let buffer = D3D11_BUFFER_DESC {
            ByteWidth: bytes.len() as u32,
            Usage: D3D11_USAGE_IMMUTABLE,
            BindFlags: (D3D11_BIND_VERTEX_BUFFER | D3D11_BIND_INDEX_BUFFER).0 as u32,
            ..Default::default()
        };
        let contents = D3D11_SUBRESOURCE_DATA {
            pSysMem: bytes.as_ptr().cast(),
            ..Default::default()
        };
        // SAFETY: the contents have the buffer's size.
        created(|out| unsafe { self.device.CreateBuffer(&buffer, Some(&contents), out) })
    }

    /// Draws once for each facing. Points and lines are never culled, and so count for both.
    fn cover(&mut self, buffer: &ID3D11Buffer, call: &DrawCall, side: usize) -> Result<Vec<u32>> {
        self.bind(None, &[PLACE], (0..call.vertices as u32).map(scatter))?;
        let mut additive = D3D11_BLEND_DESC::default();
        additive.RenderTarget[0] = D3D11_RENDER_TARGET_BLEND_DESC {
            BlendEnable: true.into(),
            SrcBlend: D3D11_BLEND_ONE,
            DestBlend: D3D11_BLEND_ONE,
            BlendOp: D3D11_BLEND_OP_ADD,
            SrcBlendAlpha: D3D11_BLEND_ONE,
            DestBlendAlpha: D3D11_BLEND_ONE,
            BlendOpAlpha: D3D11_BLEND_OP_ADD,
            RenderTargetWriteMask: D3D11_COLOR_WRITE_ENABLE_ALL.0 as u8,
        };
        // SAFETY: the description is live.
        let additive = created(|out| unsafe { self.device.CreateBlendState(&additive, out) })?;
        let context = &self.context;
        // SAFETY: Direct3D bounds every fetch by its buffer.
        let draw = || unsafe {
            context.OMSetBlendState(&additive, None, u32::MAX);
            context.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY(call.topology as i32));
            if let Some(indices) = call.indices {
                let format = DXGI_FORMAT(indices.format as i32);
                context.IASetIndexBuffer(buffer, format, indices.offset as u32);
                context.DrawIndexed(call.count, 0, 0);
            } else {
                context.Draw(call.count, 0);
            }
        };
        let target = (DXGI_FORMAT_R32G32B32A32_FLOAT, side);
        let front = self.render(target, 0.0, D3D11_CULL_BACK, draw)?;
        let back = self.render(target, 0.0, D3D11_CULL_FRONT, draw)?;
        let counts = front.into_iter().zip(back).step_by(4);
        let counts = counts.flat_map(<[u32; 2]>::from);
        Ok(counts.map(|bits| f32::from_bits(bits) as u32).collect())
    }

    fn fetch(&mut self, buffer: &ID3D11Buffer, input: &Input) -> Result<Vec<u32>> {
        let side = input.vertices.isqrt() + 1;
        let centre = |pixel: usize| (2 * pixel + 1) as f32 / side as f32 - 1.0;
        let places = (0..input.vertices).map(|n| [centre(n % side), -centre(n / side)]);
        let value = D3D11_INPUT_ELEMENT_DESC {
            SemanticName: s!("VALUE"),
            Format: DXGI_FORMAT(input.format as i32),
            InputSlot: 1,
            AlignedByteOffset: input.relative_offset as u32,
            ..PLACE
        };
        self.bind(Some(input.scalar), &[PLACE, value], places)?;

        let format = match input.scalar {
            Scalar::Float => DXGI_FORMAT_R32G32B32A32_FLOAT,
            Scalar::Signed => DXGI_FORMAT_R32G32B32A32_SINT,
            Scalar::Unsigned => DXGI_FORMAT_R32G32B32A32_UINT,
        };
        let (context, buffer) = (&self.context, Some(buffer.clone()));
        let (stride, offset) = (input.stride as u32, input.binding_offset as u32);
        // SAFETY: every pointer is to one live value, and Direct3D bounds every fetch by its buffer.
        let mut words = self.render((format, side), 12345.0, D3D11_CULL_NONE, || unsafe {
            context.OMSetBlendState(None, None, u32::MAX);
            context.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_POINTLIST);
            context.IASetVertexBuffers(1, 1, Some(&buffer), Some(&stride), Some(&offset));
            context.Draw(input.vertices as u32, 0);
        })?;
        words.truncate(4 * input.vertices);
        Ok(words)
    }
}

impl Program {
    fn new(device: &ID3D11Device, input: Option<Scalar>) -> Result<Self> {
        let vector = match input {
            None | Some(Scalar::Float) => "float4",
            Some(Scalar::Signed) => "int4",
            Some(Scalar::Unsigned) => "uint4",
        };
        let source = format!("#define VECTOR {vector}\n{}", include_str!("probe.hlsl"));
        let (vertex, pixel) = match input {
            Some(_) => (s!("pass_on"), s!("store")),
            None => (s!("scatter"), s!("count")),
        };
        let bytecode = compile(&source, vertex, s!("vs_4_0"))?;
        let pixel = compile(&source, pixel, s!("ps_4_0"))?;
        // SAFETY: the code is the compiler's.
        unsafe {
            Ok(Self {
                vertex: created(|out| device.CreateVertexShader(&bytecode, None, out))?,
                pixel: created(|out| device.CreatePixelShader(&pixel, None, out))?,
                bytecode,
            })
        }
    }
}

/// The place of `scatter` in `probe.wgsl`.
fn scatter(vertex: u32) -> [f32; 2] {
    let mixed = (vertex + 1)
        .wrapping_mul(vertex + 7)
        .wrapping_mul(0x9e37_79b9);
    let mixed = mixed.wrapping_add(vertex.wrapping_mul(0x85eb_ca6b));
    [mixed >> 22, mixed >> 12 & 1023].map(|steps| steps as f32 / 540.0 - 0.95)
}

fn compile(source: &str, entry_point: PCSTR, profile: PCSTR) -> Result<Vec<u8>> {
    let (text, length, name) = (source.as_ptr().cast(), source.len(), s!("probe.hlsl"));
    let (mut code, mut log) = (None, None);
    // SAFETY: the names are literals, and a blob holds as many bytes as it says.
    unsafe {
        let bytes = |blob: ID3DBlob| -> Vec<u8> {
            slice::from_raw_parts(blob.GetBufferPointer().cast(), blob.GetBufferSize()).to_vec()
        };
        let outcome = D3DCompile(
            text,
            length,
            name,
            None,
            None,
            entry_point,
            profile,
            0,
            0,
            &mut code,
            Some(&mut log),
        );
        if let Err(error) = outcome {
            let log = log.map(bytes).unwrap_or_default();
            bail!("{error}: {}", String::from_utf8_lossy(&log));
        }
        code.map(bytes).context("the compiler returned no code")
    }
}

/// The object that a Direct3D call returns through a pointer.
fn created<T>(
    create: impl FnOnce(Option<*mut Option<T>>) -> windows::core::Result<()>,
) -> Result<T> {
    let mut object = None;
    create(Some(&mut object))?;
    object.context("Direct3D returned no object")
}
