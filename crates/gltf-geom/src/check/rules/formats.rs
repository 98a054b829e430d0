//! The formats that each use of an accessor allows (§3.7.2, §3.11, KHR_mesh_quantization).

use std::fmt;

use super::Context;
use super::context::AccessorNotes;
use crate::check::Code;
use crate::check::pointer::At;
use crate::element::ComponentType::{self, F32, I8, I16, U8, U16, U32};
use crate::element::ElementType::{self, Mat4, Scalar, Vec2, Vec3, Vec4};
use crate::element::Format;
use crate::mesh::Semantic;

type Components = &'static [ComponentType];

const SIGNED: Components = &[I8, I16];
const UNSIGNED: Components = &[U8, U16];
const SMALL: Components = &[I8, U8, I16, U16];
const FLOAT: Components = &[F32];
const FLOAT_OR_SIGNED: Components = &[F32, I8, I16];
const FLOAT_OR_SMALL: Components = &[F32, I8, U8, I16, U16];

/// Element types, with the component types that they may have plain, and normalized.
#[derive(Clone, Copy)]
pub(super) struct Formats(&'static [ElementType], Components, Components);

impl Formats {
    pub const INDICES: Self = Self(&[Scalar], &[U8, U16, U32], &[]);
    pub const MATRICES: Self = Self(&[Mat4], FLOAT, &[]);
    pub const TIMES: Self = Self(&[Scalar], FLOAT, &[]);
    pub const VECTORS: Self = Self(&[Vec3], FLOAT, &[]);
    pub const KEY_ROTATIONS: Self = Self(&[Vec4], FLOAT, SMALL);
    pub const KEY_WEIGHTS: Self = Self(&[Scalar], FLOAT, SMALL);
    pub const INSTANCE_ROTATIONS: Self = Self(&[Vec4], FLOAT, SIGNED);

    /// These element types, in any component type that glTF has.
    pub fn any(elements: &'static [ElementType]) -> Self {
        Self(elements, &[F32, I8, U8, I16, U16, U32], SMALL)
    }

    pub fn of_attribute(semantic: Semantic, is_target: bool, is_quantized: bool) -> Self {
        use Semantic::*;
        let direction: &[_] = if semantic == Tangent && !is_target {
            &[Vec4]
        } else {
            &[Vec3]
        };
        match (semantic, is_target, is_quantized) {
            (Position | Normal | Tangent, _, false) => Self(direction, FLOAT, &[]),
            (Position, false, true) => Self(&[Vec3], FLOAT_OR_SMALL, SMALL),
            (Position, true, true) => Self(&[Vec3], FLOAT_OR_SIGNED, SIGNED),
            (Normal | Tangent, _, true) => Self(direction, FLOAT, SIGNED),
            (TexCoord(_), false, false) => Self(&[Vec2], FLOAT, UNSIGNED),
            (TexCoord(_), false, true) => Self(&[Vec2], FLOAT_OR_SMALL, SMALL),
            (TexCoord(_), true, false) => Self(&[Vec2], FLOAT, SMALL),
            (TexCoord(_), true, true) => Self(&[Vec2], FLOAT_OR_SIGNED, SMALL),
            (Color(_), false, _) => Self(&[Vec3, Vec4], FLOAT, UNSIGNED),
            (Color(_), true, _) => Self(&[Vec3, Vec4], FLOAT, SMALL),
            (Joints(_), ..) => Self(&[Vec4], UNSIGNED, &[]),
            (Weights(_), ..) => Self(&[Vec4], FLOAT, UNSIGNED),
        }
    }

    pub fn allow(self, format: Option<Format>) -> bool {
        let Self(elements, plain, normalized) = self;
        format.is_some_and(|format| {
            let components = if format.normalized { normalized } else { plain };
            elements.contains(&format.element) && components.contains(&format.component)
        })
    }

    /// Returns whether the accessor has one of these formats, and reports `code` if not.
    pub fn require(
        self,
        cx: &mut Context<'_>,
        accessor: &AccessorNotes,
        code: Code,
        at: &At<'_>,
    ) -> bool {
        let is_allowed = self.allow(accessor.format);
        if !is_allowed {
            cx.log.add(
                code,
                at,
                &format_args!("{}; expected {self}", accessor.describe()),
            );
        }
        is_allowed
    }
}

/// For example `VEC3 or VEC4 of f32, or of normalized u8 or u16`.
impl fmt::Display for Formats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn either(items: &[impl ToString]) -> String {
            items
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" or ")
        }
        let Self(elements, plain, normalized) = self;
        write!(f, "{} of {}", either(elements), either(plain))?;
        match normalized {
            [] => Ok(()),
            _ => write!(f, ", or of normalized {}", either(normalized)),
        }
    }
}
