//! What a stream decodes to.

/// A decoded mesh.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mesh {
    /// The number of points, which a renderer calls vertices.
    pub points: usize,
    /// Three points for each face. All are below `points`.
    pub indices: Vec<u32>,
    /// Every attribute in the stream's order, with its values if it was selected.
    pub attributes: Vec<(Attribute, Option<Values>)>,
}

/// The description of an attribute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// The unique id, by which glTF refers to it.
    pub id: u32,
    /// What it means.
    pub kind: AttributeKind,
    /// The type of each component.
    pub data_type: DataType,
    /// The number of components for each point, from 1 to 255.
    pub components: usize,
    /// Whether integers stand for fractions.
    pub normalized: bool,
}

impl Attribute {
    /// The bytes that one point's value takes.
    pub fn size(&self) -> usize {
        self.components * self.data_type.size()
    }
}

/// What an attribute means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AttributeKind {
    Position,
    Normal,
    Color,
    TexCoord,
    Generic,
}

/// The type of a component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DataType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Bool,
}

impl DataType {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// An attribute's value for each point: packed, little-endian, and aligned to four bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Values {
    pub(crate) words: Vec<u32>,
    pub(crate) length: usize,
}

impl Values {
    /// The values as bytes.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }

    /// The same bytes without a copy, padded with zeros to a multiple of four.
    pub fn into_words(self) -> Vec<u32> {
        self.words
    }
}
