//! The graphics APIs: their names for things, and their rules for where vertices may lie.

use std::fmt;
use std::str::FromStr;

use super::format::{Encoding, Kind, VertexFormat};
use crate::element::ComponentType;
use crate::error::{Error, Result};
use crate::mesh::Mode;

/// A graphics API.
///
/// ```
/// use gltf_geom::gpu::{Api, VertexFormat};
/// use gltf_geom::{ComponentType, ElementType, Format, Mode};
///
/// let stored = Format::new(ElementType::Vec3, ComponentType::I16).with_normalized(true);
/// let format = VertexFormat::floats(stored);
/// assert_eq!(Api::Metal.vertex_format(format).unwrap().name, "MTLVertexFormatShort3Normalized");
/// assert!(Api::Vulkan.vertex_format(format).unwrap().optional);
/// assert_eq!(Api::WebGpu.vertex_format(format), None);
/// assert_eq!(Api::D3d.topology(Mode::LineLoop), None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// OpenGL from 4.2 and OpenGL ES from 3.0, which decode signed integers as glTF does.
    Gl,
    /// WebGL 2.
    WebGl2,
    /// Vulkan.
    Vulkan,
    /// Direct3D 11 and 12.
    D3d,
    /// Metal.
    Metal,
    /// WebGPU, and wgpu on any back end. The numbers are those of `webgpu.h`.
    WebGpu,
}

/// One value of one of an API's enumerations.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Constant {
    /// The API's own name, such as `VK_FORMAT_R16G16_SNORM`.
    pub name: String,
    /// The API's own number.
    pub number: u32,
    /// Whether a device may lack it. A plan uses these only if
    /// [`PlanOptions::allow`](super::PlanOptions::allow) names them.
    pub optional: bool,
}

/// A name without its prefix, a number, and whether it is optional.
type Cell = Option<(&'static str, u32, bool)>;

const fn has(name: &'static str, number: u32) -> Cell {
    Some((name, number, false))
}

const fn may(name: &'static str, number: u32) -> Cell {
    Some((name, number, true))
}

/// The rows are in the order of glTF's modes; the columns are Vulkan, Direct3D, Metal and WebGPU.
/// A fan is optional in Vulkan's portability subset, and in Direct3D 12.
#[rustfmt::skip]
const TOPOLOGIES: [(&str, [Cell; 4]); 7] = [
    ("POINTS",         [has("POINT_LIST", 0),     has("POINTLIST", 1),     has("Point", 0),         has("point-list", 1)]),
    ("LINES",          [has("LINE_LIST", 1),      has("LINELIST", 2),      has("Line", 1),          has("line-list", 2)]),
    ("LINE_LOOP",      [None,                     None,                    None,                    None]),
    ("LINE_STRIP",     [has("LINE_STRIP", 2),     has("LINESTRIP", 3),     has("LineStrip", 2),     has("line-strip", 3)]),
    ("TRIANGLES",      [has("TRIANGLE_LIST", 3),  has("TRIANGLELIST", 4),  has("Triangle", 3),      has("triangle-list", 4)]),
    ("TRIANGLE_STRIP", [has("TRIANGLE_STRIP", 4), has("TRIANGLESTRIP", 5), has("TriangleStrip", 4), has("triangle-strip", 5)]),
    ("TRIANGLE_FAN",   [may("TRIANGLE_FAN", 5),   may("TRIANGLEFAN", 6),   None,                    None]),
];
const TOPOLOGY_PREFIXES: [&str; 4] = [
    "VK_PRIMITIVE_TOPOLOGY_",
    "D3D_PRIMITIVE_TOPOLOGY_",
    "MTLPrimitiveType",
    "",
];

#[rustfmt::skip]
const INDEX_TYPES: [(ComponentType, [Cell; 4]); 3] = [
    (ComponentType::U8,  [may("UINT8", 1_000_265_000), None,                None,             None]),
    (ComponentType::U16, [has("UINT16", 0),            has("R16_UINT", 57), has("UInt16", 0), has("uint16", 1)]),
    (ComponentType::U32, [has("UINT32", 1),            has("R32_UINT", 42), has("UInt32", 1), has("uint32", 2)]),
];
const INDEX_PREFIXES: [&str; 4] = ["VK_INDEX_TYPE_", "DXGI_FORMAT_", "MTLIndexType", ""];

/// The feature without which Vulkan promises only indices up to the number beside it.
const FULL_INDEX_RANGE: (&str, u32) = ("fullDrawIndexUint32", (1 << 24) - 1);

const GL_HALF_FLOAT: u32 = 5131;

impl Api {
    /// Every API.
    pub const ALL: [Self; 6] = [
        Self::Gl,
        Self::WebGl2,
        Self::Vulkan,
        Self::D3d,
        Self::Metal,
        Self::WebGpu,
    ];

    /// `gl`, `webgl2`, `vulkan`, `d3d`, `metal` or `webgpu`, which also parse.
    pub const fn name(self) -> &'static str {
        ["gl", "webgl2", "vulkan", "d3d", "metal", "webgpu"][self as usize]
    }

    /// A vertex format in this API, if it has it.
    ///
    /// In OpenGL and WebGL this is the `type` argument of `glVertexAttribPointer`. The other
    /// arguments are [`VertexFormat::components`] and [`Encoding::is_normalized`], and
    /// [`Encoding::is_integer`] calls for `glVertexAttribIPointer`.
    pub fn vertex_format(self, format: VertexFormat) -> Option<Constant> {
        Some(Constant {
            number: format.number(self)?,
            name: format.name(self),
            optional: format.is_optional(self),
        })
    }

    /// A vertex format as a person would want it: the API's name and, in OpenGL and WebGL, the
    /// other arguments, as in `3 x GL_BYTE normalized`.
    pub fn describe(self, format: VertexFormat) -> Option<String> {
        let name = self.vertex_format(format)?.name;
        let suffix = match format.encoding.kind() {
            _ if !matches!(self, Self::Gl | Self::WebGl2) => return Some(name),
            Kind::Normalized => " normalized",
            Kind::Integer => " integer",
            Kind::Scaled | Kind::Float => "",
        };
        Some(format!("{} x {name}{suffix}", format.components))
    }

    /// An index type in this API, if it has it.
    pub fn index_type(self, component: ComponentType) -> Option<Constant> {
        let (_, cells) = INDEX_TYPES.iter().find(|row| row.0 == component)?;
        let (gl, _) = Encoding::of(component, Kind::Integer).type_names();
        self.constant(has(gl, component.code()), cells, INDEX_PREFIXES)
    }

    /// A topology in this API, if it has it.
    pub fn topology(self, mode: Mode) -> Option<Constant> {
        let (gl, cells) = &TOPOLOGIES[mode.code() as usize];
        self.constant(has(gl, mode.code()), cells, TOPOLOGY_PREFIXES)
    }

    pub(super) fn constants(self) -> impl Iterator<Item = Constant> {
        let formats = VertexFormat::all().map(move |format| self.vertex_format(format));
        let index_types = INDEX_TYPES.map(|row| self.index_type(row.0));
        let topologies = (0..)
            .map_while(Mode::from_code)
            .map(move |mode| self.topology(mode));
        formats.chain(index_types).chain(topologies).flatten()
    }

    fn constant(self, gl: Cell, cells: &[Cell; 4], prefixes: [&str; 4]) -> Option<Constant> {
        let (prefix, cell) = match self {
            Self::Gl => ("GL_", gl),
            Self::WebGl2 => ("", gl),
            _ => {
                let column = self as usize - Self::Vulkan as usize;
                (prefixes[column], cells[column])
            }
        };
        cell.map(|(name, number, optional)| Constant {
            name: [prefix, name].concat(),
            number,
            optional,
        })
    }

    /// What the address of an attribute must be a multiple of.
    pub(super) fn offset_alignment(self, format: VertexFormat) -> usize {
        match self {
            Self::Gl | Self::WebGl2 | Self::Vulkan => format.encoding.size(),
            Self::D3d | Self::WebGpu => format.size().min(4),
            Self::Metal => 4,
        }
    }

    /// What a stride must be a multiple of.
    pub(super) fn stride_alignment(self, format: VertexFormat) -> usize {
        match self {
            // Vulkan's portability subset lets a device ask for 4, and MoltenVK may.
            Self::Vulkan | Self::WebGpu => 4,
            _ => self.offset_alignment(format),
        }
    }

    /// The longest stride that every device takes.
    pub(super) fn longest_stride(self) -> usize {
        match self {
            Self::WebGl2 => 255,
            _ => 2048,
        }
    }

    /// The optional feature that large indices need, and the largest index that does without it.
    pub(super) fn index_limit(self) -> Option<(&'static str, u32)> {
        (self == Self::Vulkan).then_some(FULL_INDEX_RANGE)
    }

    /// What the address of the first index must be a multiple of.
    pub(super) fn index_alignment(self, component: ComponentType) -> usize {
        match self {
            Self::Metal => 4,
            _ => component.size(),
        }
    }
}

impl VertexFormat {
    /// The number in an API, if it has this format. In OpenGL it is the `type` argument.
    pub(super) fn number(self, api: Api) -> Option<u32> {
        let [vulkan, dxgi, metal, webgpu] = self.encoding.numbers();
        let gl = self
            .encoding
            .component()
            .map_or(GL_HALF_FLOAT, ComponentType::code);
        let numbers = match api {
            Api::Gl | Api::WebGl2 => [gl; 4],
            Api::Vulkan => vulkan.map(u32::from),
            Api::D3d => dxgi.map(u32::from),
            Api::Metal => metal.map(u32::from),
            Api::WebGpu => webgpu.map(u32::from),
        };
        let number = *numbers.get(usize::from(self.components).checked_sub(1)?)?;
        (number != 0).then_some(number)
    }

    /// Whether a device may lack it (Vulkan, "Required Format Support").
    pub(super) fn is_optional(self, api: Api) -> bool {
        let is_narrow_triple = self.components == 3 && self.encoding.size() < 4;
        api == Api::Vulkan && (is_narrow_triple || self.encoding.kind() == Kind::Scaled)
    }

    /// The name in an API that has this format.
    fn name(self, api: Api) -> String {
        let (encoding, (gl, metal)) = (self.encoding, self.encoding.type_names());
        let channels = || -> String {
            let letters = "RGBA".chars().take(self.components.into());
            letters
                .map(|letter| format!("{letter}{}", 8 * encoding.size()))
                .collect()
        };
        let stem = encoding.stem().to_uppercase();
        match api {
            Api::Gl => format!("GL_{gl}"),
            Api::WebGl2 => gl.to_owned(),
            Api::Vulkan if encoding.kind() == Kind::Float => {
                format!("VK_FORMAT_{}_SFLOAT", channels())
            }
            Api::Vulkan => format!("VK_FORMAT_{}_{stem}", channels()),
            Api::D3d => format!("DXGI_FORMAT_{}_{stem}", channels()),
            Api::Metal => {
                let width = ["", "2", "3", "4"][usize::from(self.components) - 1];
                let suffix = if encoding.is_normalized() {
                    "Normalized"
                } else {
                    ""
                };
                format!("MTLVertexFormat{metal}{width}{suffix}")
            }
            Api::WebGpu => self.to_string(),
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Api {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|api| api.name() == name)
            .ok_or_else(|| {
                let names = Self::ALL.map(Self::name).join(", ");
                Error::usage(format_args!(
                    "{name} is not a graphics API; those are {names}"
                ))
            })
    }
}
