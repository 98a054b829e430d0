//! The base colour at any point of a surface: vertex colour, times factor, times texture.

use crate::material::{AlphaMode, ColorTexture, srgb};

/// What a mesh's `colors` were made from, so that samples can look textures up between vertices.
#[derive(Debug, Clone, PartialEq)]
pub struct Texturing {
    /// For each vertex, its linear colour times its material's factor.
    pub tints: Vec<[f32; 4]>,
    /// For each vertex, where it lies in its texture; (0, 0) if it has none.
    pub uvs: Vec<[f32; 2]>,
    /// For each vertex, its position in `materials`.
    pub slots: Vec<u32>,
    /// The distinct textures and alpha modes.
    pub materials: Vec<SurfaceMaterial>,
    /// A hash of the mesh's `colors`. Once those are changed, samples use them and not this.
    pub colors_hash: u64,
}

/// The part of a material that varies across a triangle.
#[derive(Debug, Clone, PartialEq)]
pub struct SurfaceMaterial {
    /// The base colour texture.
    pub texture: Option<ColorTexture>,
    /// What alpha does.
    pub alpha_mode: AlphaMode,
    /// The least alpha that [`AlphaMode::Mask`] draws.
    pub alpha_cutoff: f32,
}

impl SurfaceMaterial {
    /// Turns tints into base colours. Alpha is 1 if opaque, and 0 or 1 under a mask.
    pub(in crate::scene) fn apply(&self, uvs: &[[f32; 2]], colors: &mut [[f32; 4]]) {
        if let Some(texture) = &self.texture {
            texture.multiply(uvs, colors);
        }
        let alphas = colors.iter_mut().map(|color| &mut color[3]);
        match self.alpha_mode {
            AlphaMode::Opaque => alphas.for_each(|alpha| *alpha = 1.0),
            AlphaMode::Mask => {
                alphas.for_each(|alpha| *alpha = f32::from(*alpha >= self.alpha_cutoff))
            }
            AlphaMode::Blend => {}
        }
    }
}

impl Texturing {
    /// Whether this is what `colors` were made from.
    pub(super) fn describes(&self, colors: &[[f32; 4]]) -> bool {
        [self.tints.len(), self.uvs.len(), self.slots.len()] == [colors.len(); 3]
            && self
                .slots
                .iter()
                .max()
                .is_none_or(|&slot| (slot as usize) < self.materials.len())
            && self.colors_hash == Self::hash(colors)
    }

    /// The same on every platform and in every process, since a mesh may be stored.
    pub(in crate::scene) fn hash(colors: &[[f32; 4]]) -> u64 {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        // One lane for each channel, so that the multiplications overlap.
        let lanes = colors.iter().fold([1; 4], |lanes: [u64; 4], color| {
            std::array::from_fn(|n| mix(lanes[n], color[n].to_bits().into()))
        });
        lanes.into_iter().fold(0, mix)
    }

    /// Converts linear colours to sRGB. Alpha is linear in both.
    pub(in crate::scene) fn encode_srgb(colors: &mut [[f32; 4]]) {
        for color in colors {
            color[..3]
                .iter_mut()
                .for_each(|channel| *channel = srgb::to_srgb(*channel));
        }
    }
}
