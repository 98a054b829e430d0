//! Vertex formats, and the one table of what each API calls them.

use std::fmt;
use std::str::FromStr;

use crate::element::{ComponentType, Format};
use crate::error::{Error, Result};

/// How one component of a vertex is stored, and what a shader makes of it.
///
/// `norm` integers reach the shader as fractions, `int` as integers, and `scaled` as floats of
/// the same value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Encoding {
    Snorm8,
    Unorm8,
    Snorm16,
    Unorm16,
    Snorm32,
    Unorm32,
    Sint8,
    Uint8,
    Sint16,
    Uint16,
    Sint32,
    Uint32,
    Sscaled8,
    Uscaled8,
    Sscaled16,
    Uscaled16,
    Sscaled32,
    Uscaled32,
    Float16,
    Float32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Normalized,
    Integer,
    Scaled,
    Float,
}

/// An encoding, its kind and type, and its numbers for 1 to 4 components in `VkFormat`,
/// `DXGI_FORMAT`, `MTLVertexFormat` and `WGPUVertexFormat`. 0 is none.
///
/// Metal has no scaled formats of its own: it casts an integer format to the shader's `float`
/// (`MTLVertexAttributeDescriptor.format`). It does not say how 32-bit integers are rounded.
type Row = (Encoding, Kind, Option<ComponentType>, [[u8; 4]; 4]);

#[rustfmt::skip]
const TABLE: [Row; 20] = {
    use {ComponentType::*, Encoding::*, Kind::*};
    const NONE: [u8; 4] = [0; 4];
    [
        (Snorm8,    Normalized, Some(I8),  [[10, 17, 24, 38],     [63, 51, 0, 31], [48, 10, 11, 12], [10, 11, 0, 12]]),
        (Unorm8,    Normalized, Some(U8),  [[9, 16, 23, 37],      [61, 49, 0, 28], [47, 7, 8, 9],    [7, 8, 0, 9]]),
        (Snorm16,   Normalized, Some(I16), [[71, 78, 85, 92],     [58, 37, 0, 13], [52, 22, 23, 24], [22, 23, 0, 24]]),
        (Unorm16,   Normalized, Some(U16), [[70, 77, 84, 91],     [56, 35, 0, 11], [51, 19, 20, 21], [19, 20, 0, 21]]),
        (Snorm32,   Normalized, Some(I32), [NONE,                 NONE,            NONE,             NONE]),
        (Unorm32,   Normalized, Some(U32), [NONE,                 NONE,            NONE,             NONE]),
        (Sint8,     Integer,    Some(I8),  [[14, 21, 28, 42],     [64, 52, 0, 32], [46, 4, 5, 6],    [4, 5, 0, 6]]),
        (Uint8,     Integer,    Some(U8),  [[13, 20, 27, 41],     [62, 50, 0, 30], [45, 1, 2, 3],    [1, 2, 0, 3]]),
        (Sint16,    Integer,    Some(I16), [[75, 82, 89, 96],     [59, 38, 0, 14], [50, 16, 17, 18], [16, 17, 0, 18]]),
        (Uint16,    Integer,    Some(U16), [[74, 81, 88, 95],     [57, 36, 0, 12], [49, 13, 14, 15], [13, 14, 0, 15]]),
        (Sint32,    Integer,    Some(I32), [[99, 102, 105, 108],  [43, 18, 8, 4],  [32, 33, 34, 35], [36, 37, 38, 39]]),
        (Uint32,    Integer,    Some(U32), [[98, 101, 104, 107],  [42, 17, 7, 3],  [36, 37, 38, 39], [32, 33, 34, 35]]),
        (Sscaled8,  Scaled,     Some(I8),  [[12, 19, 26, 40],     NONE,            [46, 4, 5, 6],    NONE]),
        (Uscaled8,  Scaled,     Some(U8),  [[11, 18, 25, 39],     NONE,            [45, 1, 2, 3],    NONE]),
        (Sscaled16, Scaled,     Some(I16), [[73, 80, 87, 94],     NONE,            [50, 16, 17, 18], NONE]),
        (Uscaled16, Scaled,     Some(U16), [[72, 79, 86, 93],     NONE,            [49, 13, 14, 15], NONE]),
        (Sscaled32, Scaled,     Some(I32), [NONE,                 NONE,            NONE,             NONE]),
        (Uscaled32, Scaled,     Some(U32), [NONE,                 NONE,            NONE,             NONE]),
        (Float16,   Float,      None,      [[76, 83, 90, 97],     [54, 34, 0, 10], [53, 25, 26, 27], [25, 26, 0, 27]]),
        (Float32,   Float,      Some(F32), [[100, 103, 106, 109], [41, 16, 6, 2],  [28, 29, 30, 31], [28, 29, 30, 31]]),
    ]
};

impl Encoding {
    /// The size of one component in bytes.
    pub fn size(self) -> usize {
        self.component().map_or(2, ComponentType::size)
    }

    /// The type that is stored. `None` is `Float16`, which glTF 2.0 lacks.
    pub fn component(self) -> Option<ComponentType> {
        TABLE[self as usize].2
    }

    /// Whether a shader sees fractions: the `normalized` argument of `glVertexAttribPointer`.
    pub fn is_normalized(self) -> bool {
        self.kind() == Kind::Normalized
    }

    /// Whether a shader sees integers, so that OpenGL needs `glVertexAttribIPointer`.
    pub fn is_integer(self) -> bool {
        self.kind() == Kind::Integer
    }

    pub(super) fn kind(self) -> Kind {
        TABLE[self as usize].1
    }

    /// For 1 to 4 components, in Vulkan, DXGI, Metal and WebGPU. 0 is none.
    pub(super) fn numbers(self) -> [[u8; 4]; 4] {
        TABLE[self as usize].3
    }

    /// This type's encoding of this kind. Floats have only the one.
    pub(super) fn of(component: ComponentType, kind: Kind) -> Self {
        let is_it = |row: &&Row| (row.1, row.2) == (kind, Some(component));
        TABLE.iter().find(is_it).map_or(Self::Float32, |row| row.0)
    }

    /// The name without the size, as most of the APIs spell it.
    pub(super) fn stem(self) -> &'static str {
        let is_signed = self
            .component()
            .is_some_and(ComponentType::is_signed_integer);
        match (self.kind(), is_signed) {
            (Kind::Normalized, true) => "snorm",
            (Kind::Normalized, false) => "unorm",
            (Kind::Integer, true) => "sint",
            (Kind::Integer, false) => "uint",
            (Kind::Scaled, true) => "sscaled",
            (Kind::Scaled, false) => "uscaled",
            (Kind::Float, _) => "float",
        }
    }

    /// The stored type's name in OpenGL and in Metal.
    pub(super) fn type_names(self) -> (&'static str, &'static str) {
        match self.component() {
            Some(ComponentType::I8) => ("BYTE", "Char"),
            Some(ComponentType::U8) => ("UNSIGNED_BYTE", "UChar"),
            Some(ComponentType::I16) => ("SHORT", "Short"),
            Some(ComponentType::U16) => ("UNSIGNED_SHORT", "UShort"),
            Some(ComponentType::I32) => ("INT", "Int"),
            Some(ComponentType::U32) => ("UNSIGNED_INT", "UInt"),
            Some(ComponentType::F32) => ("FLOAT", "Float"),
            None => ("HALF_FLOAT", "Half"),
        }
    }
}

/// What one shader input is fetched as, in no API's terms.
/// [`Api::vertex_format`](super::Api::vertex_format) translates it.
///
/// It displays and parses in WebGPU's style, with the formats that WebGPU lacks:
///
/// ```
/// use gltf_geom::gpu::{Encoding, VertexFormat};
///
/// assert_eq!("snorm16x3".parse::<VertexFormat>()?, VertexFormat::new(Encoding::Snorm16, 3));
/// assert_eq!(VertexFormat::new(Encoding::Uscaled8, 1).to_string(), "uscaled8");
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexFormat {
    /// How each component is stored.
    pub encoding: Encoding,
    /// From 1 to 4: the `size` argument of `glVertexAttribPointer`.
    pub components: u8,
}

impl VertexFormat {
    /// A format of 1 to 4 components.
    pub const fn new(encoding: Encoding, components: u8) -> Self {
        Self {
            encoding,
            components,
        }
    }

    /// The format that gives a shader an accessor's values as floats. A matrix takes one for
    /// each column.
    pub fn floats(format: Format) -> Self {
        Self::of(
            format,
            if format.normalized {
                Kind::Normalized
            } else {
                Kind::Scaled
            },
        )
    }

    /// The format that gives a shader an accessor's stored integers, or `None` if it has floats.
    pub fn integers(format: Format) -> Option<Self> {
        Some(Self::of(format, Kind::Integer)).filter(|format| format.encoding.is_integer())
    }

    /// Every format, whether or not any API has it.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE
            .iter()
            .flat_map(|row| (1..=4).map(|components| Self::new(row.0, components)))
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        self.encoding.size() * usize::from(self.components)
    }

    fn of(format: Format, kind: Kind) -> Self {
        Self::new(
            Encoding::of(format.component, kind),
            format.element.rows() as u8,
        )
    }
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stem, bits) = (self.encoding.stem(), 8 * self.encoding.size());
        f.pad(&match self.components {
            1 => format!("{stem}{bits}"),
            components => format!("{stem}{bits}x{components}"),
        })
    }
}

impl FromStr for VertexFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all()
            .find(|format| format.to_string() == name)
            .ok_or_else(|| {
                Error::usage(format_args!(
                    "{name} is not a vertex format; those look like float32x3, snorm8x4 or uint16"
                ))
            })
    }
}
