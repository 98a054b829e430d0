//! The space that the output is in.

use glam::{DAffine3, DMat3, DVec3, Vec3};

/// `world = center + position * unit`, after any turn to Z up.
#[derive(Debug, Clone, Copy)]
pub(super) struct Space {
    pub turn: DMat3,
    pub center: DVec3,
    pub unit: f64,
    /// What positions are confined to, so that rounding cannot take them out of it.
    pub fit: Option<Fit>,
}

/// A shape that a scene is scaled to fill.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    /// From -0.5 to 0.5.
    Box,
    /// Of radius 1.
    Sphere,
}

impl Space {
    /// From the world to this space. It never mirrors.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3 {
            matrix3: self.turn / self.unit,
            translation: -self.center / self.unit,
        }
    }
}

impl Fit {
    pub fn confine(self, positions: &mut [[f32; 3]]) {
        /// Far enough below 1 that a length worked out in `f32` is not above 1.
        const RADIUS: f64 = 1.0 - f32::EPSILON as f64;
        match self {
            Self::Box => positions
                .as_flattened_mut()
                .iter_mut()
                .for_each(|it| *it = it.clamp(-0.5, 0.5)),
            Self::Sphere => {
                for position in positions {
                    *position = Vec3::from(*position)
                        .as_dvec3()
                        .clamp_length_max(RADIUS)
                        .as_vec3()
                        .into();
                }
            }
        }
    }
}
