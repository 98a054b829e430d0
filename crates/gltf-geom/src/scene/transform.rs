//! A node's transform, and the matrices that it makes.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::animation::Property;
use crate::document::{self, Item};

/// A node's transform, in the form that the file gives it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// A 4x4 matrix, by columns.
    Matrix([f64; 16]),
    /// Scale first, then rotation, then translation.
    Parts {
        /// x, y and z.
        translation: [f64; 3],
        /// A quaternion: x, y, z and w.
        rotation: [f64; 4],
        /// x, y and z.
        scale: [f64; 3],
    },
}

impl Transform {
    /// The transform as a 4x4 matrix, by columns.
    pub fn matrix(&self) -> [f64; 16] {
        columns(self.affine())
    }

    /// [`Self::matrix`], rounded to `f32`.
    pub fn matrix_f32(&self) -> [f32; 16] {
        self.matrix().map(|value| value as f32)
    }

    /// The translation, the rotation as x, y, z and w, and the scale. A matrix loses any shear.
    pub fn parts(&self) -> ([f64; 3], [f64; 4], [f64; 3]) {
        match *self {
            Self::Parts {
                translation,
                rotation,
                scale,
            } => (translation, rotation, scale),
            Self::Matrix(_) => self.into_parts().parts(),
        }
    }

    /// [`Self::parts`], rounded to `f32`.
    pub fn parts_f32(&self) -> ([f32; 3], [f32; 4], [f32; 3]) {
        let ((translation, rotation, scale), narrow) = (self.parts(), |value| value as f32);
        (
            translation.map(narrow),
            rotation.map(narrow),
            scale.map(narrow),
        )
    }

    /// A node's transform at rest, with NaN for a part that is malformed.
    #[inline]
    pub(super) fn of(node: &Item<document::Node>) -> Self {
        fn part<const N: usize>(
            node: &Item<document::Node>,
            name: &str,
            value: Option<[f64; N]>,
        ) -> Option<[f64; N]> {
            node.needing(&[name]).map_or(Some([f64::NAN; N]), |_| value)
        }
        let json = node.lenient();
        match part(node, "matrix", json.matrix.as_deref().copied()) {
            Some(matrix) => Self::Matrix(matrix),
            None => Self::from_parts(
                part(node, "translation", json.translation),
                part(node, "rotation", json.rotation),
                part(node, "scale", json.scale),
            ),
        }
    }

    /// Replaces the translation, the rotation or the scale. A value of another length gives NaN.
    pub(super) fn set(&mut self, property: Property, value: &[f64]) {
        *self = self.into_parts();
        if let Self::Parts {
            translation,
            rotation,
            scale,
        } = self
        {
            match property {
                Property::Translation => *translation = value.try_into().unwrap_or([f64::NAN; 3]),
                Property::Rotation => *rotation = value.try_into().unwrap_or([f64::NAN; 4]),
                Property::Scale => *scale = value.try_into().unwrap_or([f64::NAN; 3]),
                _ => {}
            }
        }
    }

    pub(super) fn from_parts(
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
    ) -> Self {
        Self::Parts {
            translation: translation.unwrap_or([0.0; 3]),
            rotation: rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]),
            scale: scale.unwrap_or([1.0; 3]),
        }
    }

    pub(super) fn affine(&self) -> DAffine3 {
        match *self {
            Self::Matrix(matrix) => affine(matrix),
            // The quaternion is used as stored, as viewers use it. glam would insist on unit length.
            Self::Parts {
                translation,
                rotation: [x, y, z, w],
                scale,
            } => {
                let axis = |a: f64, b: f64, c: f64| DVec3::new(a, b, c) * 2.0;
                let matrix3 = DMat3::from_cols(
                    (DVec3::X + axis(-(y * y + z * z), x * y + z * w, x * z - y * w)) * scale[0],
                    (DVec3::Y + axis(x * y - z * w, -(x * x + z * z), y * z + x * w)) * scale[1],
                    (DVec3::Z + axis(x * z + y * w, y * z - x * w, -(x * x + y * y))) * scale[2],
                );
                DAffine3 {
                    matrix3,
                    translation: translation.into(),
                }
            }
        }
    }

    /// The same transform as parts, which an animation can replace one by one.
    fn into_parts(self) -> Self {
        let Self::Matrix(matrix) = self else {
            return self;
        };
        let matrix = affine(matrix);
        let (scale, rotation) = match matrix.matrix3.determinant() {
            determinant if determinant.is_normal() => {
                let (scale, rotation, _) = matrix.to_scale_rotation_translation();
                (scale.into(), rotation)
            }
            _ => (
                [0, 1, 2].map(|axis| matrix.matrix3.col(axis).length()),
                DQuat::IDENTITY,
            ),
        };
        Self::Parts {
            translation: matrix.translation.into(),
            rotation: rotation.into(),
            scale,
        }
    }
}

/// The affine part of a 4x4 matrix. glTF allows no other last row than 0, 0, 0, 1.
pub(super) fn affine(columns: [f64; 16]) -> DAffine3 {
    let matrix = DMat4::from_cols_array(&columns);
    DAffine3 {
        matrix3: DMat3::from_mat4(matrix),
        translation: matrix.w_axis.truncate(),
    }
}

pub(super) fn columns(matrix: DAffine3) -> [f64; 16] {
    DMat4::from(matrix).to_cols_array()
}
