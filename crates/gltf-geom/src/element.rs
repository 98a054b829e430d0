//! Component types, element types, and the format that pairs them.

use std::fmt;

/// The type of one stored number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComponentType {
    /// `BYTE`, 5120.
    I8,
    /// `UNSIGNED_BYTE`, 5121.
    U8,
    /// `SHORT`, 5122.
    I16,
    /// `UNSIGNED_SHORT`, 5123.
    U16,
    /// `INT`, 5124. Not part of glTF 2.0, but found in files.
    I32,
    /// `UNSIGNED_INT`, 5125.
    U32,
    /// `FLOAT`, 5126.
    F32,
}

/// A component type's name, size in bytes, and the integer that stands for 1 when normalized.
const COMPONENTS: [(ComponentType, &str, usize, u32); 7] = [
    (ComponentType::I8, "i8", 1, i8::MAX as u32),
    (ComponentType::U8, "u8", 1, u8::MAX as u32),
    (ComponentType::I16, "i16", 2, i16::MAX as u32),
    (ComponentType::U16, "u16", 2, u16::MAX as u32),
    (ComponentType::I32, "i32", 4, i32::MAX as u32),
    (ComponentType::U32, "u32", 4, u32::MAX),
    (ComponentType::F32, "f32", 4, 1),
];

/// The codes are OpenGL's, and consecutive from this one.
const FIRST_CODE: u32 = 5120;

impl ComponentType {
    /// The type with this `componentType` code.
    pub fn from_code(code: u64) -> Option<Self> {
        let row = usize::try_from(code.checked_sub(FIRST_CODE.into())?).ok()?;
        Some(COMPONENTS.get(row)?.0)
    }

    /// The `componentType` code, which is also OpenGL's.
    pub const fn code(self) -> u32 {
        FIRST_CODE + self as u32
    }

    /// The Rust name of the type, such as `u16`.
    pub const fn name(self) -> &'static str {
        COMPONENTS[self as usize].1
    }

    /// The size in bytes.
    pub const fn size(self) -> usize {
        COMPONENTS[self as usize].2
    }

    /// What a normalized value of this type is divided by.
    pub const fn divisor(self) -> u32 {
        COMPONENTS[self as usize].3
    }

    /// Whether this is `i8`, `i16` or `i32`.
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32)
    }

    /// The index that splits a strip, loop or fan: the largest value of an unsigned type.
    pub const fn restart(self) -> Option<u32> {
        match self {
            Self::U8 | Self::U16 | Self::U32 => Some(self.divisor()),
            _ => None,
        }
    }
}

impl fmt::Display for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The shape of one element: an accessor's `type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// One component.
    Scalar,
    /// Two components.
    Vec2,
    /// Three components.
    Vec3,
    /// Four components.
    Vec4,
    /// Two columns of two.
    Mat2,
    /// Three columns of three.
    Mat3,
    /// Four columns of four.
    Mat4,
}

/// An element type's name, rows and columns.
const ELEMENTS: [(ElementType, &str, usize, usize); 7] = [
    (ElementType::Scalar, "SCALAR", 1, 1),
    (ElementType::Vec2, "VEC2", 2, 1),
    (ElementType::Vec3, "VEC3", 3, 1),
    (ElementType::Vec4, "VEC4", 4, 1),
    (ElementType::Mat2, "MAT2", 2, 2),
    (ElementType::Mat3, "MAT3", 3, 3),
    (ElementType::Mat4, "MAT4", 4, 4),
];

impl ElementType {
    /// The type with this name in glTF, such as `VEC3`.
    pub fn from_name(name: &str) -> Option<Self> {
        ELEMENTS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The scalar or vector with this many components.
    pub(crate) fn vector(components: usize) -> Option<Self> {
        Some(ELEMENTS[..4].get(components.checked_sub(1)?)?.0)
    }

    /// The name in glTF.
    pub const fn name(self) -> &'static str {
        ELEMENTS[self as usize].1
    }

    /// The components in one column.
    pub const fn rows(self) -> usize {
        ELEMENTS[self as usize].2
    }

    /// The number of columns: 1 for all but matrices.
    pub const fn columns(self) -> usize {
        ELEMENTS[self as usize].3
    }

    /// The components in one element.
    pub const fn components(self) -> usize {
        self.rows() * self.columns()
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How one element is stored. It displays as `VEC3 i8 normalized`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    /// The shape.
    pub element: ElementType,
    /// The type of each component.
    pub component: ComponentType,
    /// Whether the integers stand for fractions of [`ComponentType::divisor`].
    pub normalized: bool,
}

impl Format {
    /// A format whose components keep their value.
    pub const fn new(element: ElementType, component: ComponentType) -> Self {
        Self {
            element,
            component,
            normalized: false,
        }
    }

    /// This format with its integers normalized, or not. Floats never are.
    #[must_use]
    pub const fn with_normalized(mut self, normalized: bool) -> Self {
        self.normalized = normalized && !matches!(self.component, ComponentType::F32);
        self
    }

    /// The components in one element.
    pub const fn components(self) -> usize {
        self.element.components()
    }

    /// The bytes of data in one column.
    pub(crate) const fn column_size(self) -> usize {
        self.element.rows() * self.component.size()
    }

    /// The distance between columns, which in a matrix start on multiples of 4 (§3.6.2.4).
    pub(crate) const fn column_stride(self) -> usize {
        match self.element.columns() {
            1 => self.column_size(),
            _ => self.column_size().next_multiple_of(4),
        }
    }

    /// The size of a stored element in bytes, with the padding of matrix columns.
    pub const fn size(self) -> usize {
        self.column_stride() * self.element.columns()
    }

    /// The size less the last column's padding, which the final element may lack.
    pub(crate) const fn reach(self) -> usize {
        self.size() - self.column_stride() + self.column_size()
    }

    /// The bytes that `count` elements span. The last needs only its own, not a whole stride.
    pub(crate) fn extent(self, count: u64, stride: u64) -> u128 {
        let up_to = |last| u128::from(last) * u128::from(stride) + self.reach() as u128;
        count.checked_sub(1).map_or(0, up_to)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.normalized { " normalized" } else { "" };
        f.pad(&format!("{} {}{suffix}", self.element, self.component))
    }
}

/// As it displays.
impl serde::Serialize for Format {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A Rust type that values can be read as: `f32`, or an [`Integer`].
pub trait Component: bytemuck::Pod + Send + Sync + sealed::Sealed {
    /// The matching component type.
    const TYPE: ComponentType;
}

/// `i8`, `u8`, `i16`, `u16`, `i32` or `u32`.
pub trait Integer: Component {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! components {
    ($($rust:ty => $variant:ident $(: $marker:ident)?),*) => {$(
        impl sealed::Sealed for $rust {}
        impl Component for $rust {
            const TYPE: ComponentType = ComponentType::$variant;
        }
        $(impl $marker for $rust {})?
    )*};
}

components!(
    i8 => I8: Integer, u8 => U8: Integer, i16 => I16: Integer, u16 => U16: Integer,
    i32 => I32: Integer, u32 => U32: Integer, f32 => F32
);

/// Evaluates `$body` with `$T` naming the Rust type of a [`ComponentType`].
macro_rules! with_component {
    ($component:expr, $T:ident => $body:expr) => {
        $crate::element::with_component!(
            @match $component, $T, $body, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, F32 f32
        )
    };
    (@match $component:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $component {
            $($crate::ComponentType::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}
pub(crate) use with_component;
