//! What a primitive's material does to its UVs and colours.

use glam::{DAffine2, DMat2, DVec2};

use crate::document::{Material, TextureInfo};
use crate::error::Result;
use crate::mesh::Primitive;

/// The part of a material that flattening applies.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Look {
    pub uv_set: usize,
    pub uv_transform: Option<DAffine2>,
    /// The UV set that tangents follow.
    pub normal_uv_set: usize,
    pub base_color: Option<[f32; 4]>,
}

impl Look {
    /// The position of a primitive's material. A negative one is how some exporters say "none".
    pub fn index(primitive: &Primitive<'_>) -> Result<Option<usize>> {
        if primitive.material().is_none() {
            return Ok(None);
        }
        let count = primitive.source.materials()?.len();
        primitive
            .json
            .material
            .optional_reference("material", "materials", count)
            .map_err(|error| primitive.blame(error))
    }

    pub fn of(material: &Material) -> Self {
        let texture = material.main_texture();
        let uv_set = texture.map_or(0, TextureInfo::uv_set);
        Self {
            uv_set,
            uv_transform: texture.and_then(transform),
            normal_uv_set: material.normal_uv_set(),
            base_color: material
                .base_color
                .map(|color| color.map(|channel| channel as f32)),
        }
    }
}

/// KHR_texture_transform: scale, then rotate, then offset. With v pointing down, its
/// counter-clockwise rotation is the negative of the usual one.
fn transform(texture: &TextureInfo) -> Option<DAffine2> {
    let transform = texture.extensions.transform.as_ref()?;
    let scale = DVec2::from(transform.scale.unwrap_or([1.0; 2]));
    let matrix2 = DMat2::from_scale_angle(scale, -transform.rotation.unwrap_or(0.0));
    Some(DAffine2 {
        matrix2,
        translation: transform.offset.unwrap_or_default().into(),
    })
}
