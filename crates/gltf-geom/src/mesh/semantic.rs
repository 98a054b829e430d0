//! Reads the standard attributes as what they mean, however they are stored.

use std::borrow::Cow;

use bytemuck::Pod;

use super::Primitive;
use crate::accessor::Layout;
use crate::element::ElementType::{self, Vec2, Vec3, Vec4};
use crate::error::Result;

/// A standard attribute, with its set number where it has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Semantic {
    Position,
    Normal,
    Tangent,
    TexCoord(usize),
    Color(usize),
    Joints(usize),
    Weights(usize),
}

impl Semantic {
    /// The meaning of an attribute's name, if it is a standard one.
    pub fn from_name(name: &str) -> Option<Self> {
        let semantic = match name.split_once('_').map(|(stem, set)| (stem, set.parse())) {
            None if name == "POSITION" => Self::Position,
            None if name == "NORMAL" => Self::Normal,
            None if name == "TANGENT" => Self::Tangent,
            Some(("TEXCOORD", Ok(set))) => Self::TexCoord(set),
            Some(("COLOR", Ok(set))) => Self::Color(set),
            Some(("JOINTS", Ok(set))) => Self::Joints(set),
            Some(("WEIGHTS", Ok(set))) => Self::Weights(set),
            _ => return None,
        };
        (semantic.name() == name).then_some(semantic)
    }

    pub fn name(self) -> Cow<'static, str> {
        match self {
            Self::Position => "POSITION".into(),
            Self::Normal => "NORMAL".into(),
            Self::Tangent => "TANGENT".into(),
            Self::TexCoord(0) => "TEXCOORD_0".into(),
            Self::TexCoord(set) => format!("TEXCOORD_{set}").into(),
            Self::Color(set) => format!("COLOR_{set}").into(),
            Self::Joints(set) => format!("JOINTS_{set}").into(),
            Self::Weights(set) => format!("WEIGHTS_{set}").into(),
        }
    }

    /// The element types that the attribute may have, or its offsets in a morph target.
    pub fn elements(self) -> &'static [ElementType] {
        match self {
            Self::Position | Self::Normal => &[Vec3],
            Self::Joints(_) | Self::Weights(_) => &[Vec4],
            Self::TexCoord(_) => &[Vec2],
            Self::Tangent | Self::Color(_) => &[Vec3, Vec4],
        }
    }

    /// Whether 8- and 16-bit values can only be normalized, whatever the accessor's flag says.
    pub fn is_fraction(self) -> bool {
        matches!(
            self,
            Self::Normal | Self::Tangent | Self::Color(_) | Self::Weights(_)
        )
    }
}

/// The values of one attribute, or `None` if the primitive lacks it.
type Attribute<'a, T> = Result<Option<Cow<'a, [T]>>>;

/// Reads by meaning. Normals, tangents, colours and weights of 8 or 16 bits are taken as
/// normalized even if the accessor does not say so, since nothing else can be meant.
impl<'a> Primitive<'a> {
    /// `POSITION`, in the mesh's own units. A quantized mesh gets its size from its node.
    pub fn positions(&self) -> Attribute<'a, [f32; 3]> {
        self.floats(Semantic::Position)
    }

    /// `NORMAL`, as stored: quantized normals are only close to unit length.
    pub fn normals(&self) -> Attribute<'a, [f32; 3]> {
        self.floats(Semantic::Normal)
    }

    /// `TANGENT`. The fourth component is the bitangent's sign, or 1 if it is not stored.
    pub fn tangents(&self) -> Attribute<'a, [f32; 4]> {
        self.padded(Semantic::Tangent)
    }

    /// `TEXCOORD_n`, without any texture transform.
    pub fn uvs(&self, set: usize) -> Attribute<'a, [f32; 2]> {
        self.floats(Semantic::TexCoord(set))
    }

    /// `COLOR_n` as linear RGBA. Colours that are stored without alpha get 1.
    pub fn colors(&self, set: usize) -> Attribute<'a, [f32; 4]> {
        self.padded(Semantic::Color(set))
    }

    /// `JOINTS_n`: positions in the skin's list of joints.
    pub fn joints(&self, set: usize) -> Attribute<'a, [u16; 4]> {
        let layout = self.semantic_layout(None, Semantic::Joints(set))?;
        layout
            .map(|layout| self.accessor(layout).integers::<u16>().read())
            .transpose()
    }

    /// `WEIGHTS_n`, as stored.
    pub fn weights(&self, set: usize) -> Attribute<'a, [f32; 4]> {
        self.floats(Semantic::Weights(set))
    }

    /// Four components, of which the last is 1 if the file has only three.
    fn padded(&self, semantic: Semantic) -> Attribute<'a, [f32; 4]> {
        let Some(layout) = self.semantic_layout(None, semantic)? else {
            return Ok(None);
        };
        match layout.format().element {
            Vec3 => Ok(Some(
                self.accessor(layout)
                    .floats()
                    .read_over([0.0, 0.0, 0.0, 1.0])?
                    .into(),
            )),
            _ => self.accessor(layout).floats().read().map(Some),
        }
    }

    fn floats<T: Pod>(&self, semantic: Semantic) -> Attribute<'a, T> {
        self.semantic_layout(None, semantic)?
            .map(|layout| self.accessor(layout).floats().read())
            .transpose()
    }

    /// The layout of a standard attribute, of the right shape and with the right normalization.
    pub(crate) fn semantic_layout(
        &self,
        target: Option<usize>,
        semantic: Semantic,
    ) -> Result<Option<Layout>> {
        let name = semantic.name();
        let Some(layout) = self.layout(target, &name)? else {
            return Ok(None);
        };
        // assimp writes UVs with a third component, which viewers ignore.
        let layout = if matches!(semantic, Semantic::TexCoord(_)) {
            layout.without_third()
        } else {
            layout
        };
        let layout = layout.require(semantic.elements());
        let layout = layout.map_err(|error| self.blame_attribute(target, &name, error))?;
        Ok(Some(if semantic.is_fraction() {
            layout.into_fractions()
        } else {
            layout
        }))
    }
}
