//! A material's use of a texture: the UVs that sample it, and their transform.

use std::fmt;

use glam::{Affine2, Vec2};

use super::texture::Texture;
use crate::document::{Deferred, Json, TextureInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::handle::raw_json;
use crate::source::Source;

/// A material's reference to a texture that exists.
#[derive(Clone, Copy)]
pub struct TextureRef<'a> {
    texture: Texture<'a>,
    material: usize,
    index: usize,
    pointer: &'a str,
    json: &'a TextureInfo,
}

/// KHR_texture_transform: UVs are scaled, then rotated, then offset.
///
/// Quantized UVs get their true range from this.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UvTransform {
    /// What is added to u and v.
    pub offset: [f32; 2],
    /// In radians, counter-clockwise with v pointing down.
    pub rotation: f32,
    /// What u and v are multiplied by.
    pub scale: [f32; 2],
}

impl UvTransform {
    /// The transform as three columns: the new UV is `u * m[0] + v * m[1] + m[2]`.
    pub fn matrix(&self) -> [[f32; 2]; 3] {
        let (scale, offset) = (Vec2::from(self.scale), Vec2::from(self.offset));
        Affine2::from_scale_angle_translation(scale, -self.rotation, offset).to_cols_array_2d()
    }
}

impl Default for UvTransform {
    /// The transform that changes nothing.
    fn default() -> Self {
        Self {
            offset: [0.0; 2],
            rotation: 0.0,
            scale: [1.0; 2],
        }
    }
}

impl<'a> TextureRef<'a> {
    /// One of the texture references that a material is known to have.
    pub(super) fn new(source: &'a Source<'a>, material: usize, index: usize) -> Result<Self> {
        let (pointer, json) = &source.materials()?[material].lenient().textures[index];
        let missing = || Error::from(ErrorKind::Missing { property: "index" });
        let texture =
            Texture::follow(source, json.index, "index").and_then(|it| it.ok_or_else(missing));
        let texture =
            texture.map_err(|error| error.at(format_args!("/materials/{material}/{pointer}")))?;
        Ok(Self {
            texture,
            material,
            index,
            pointer,
            json,
        })
    }

    /// The texture.
    pub fn texture(&self) -> Texture<'a> {
        self.texture
    }

    /// The position of its material in `/materials`.
    pub fn material(&self) -> usize {
        self.material
    }

    /// Its position in that material's [`textures`](super::Material::textures).
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where the reference is below its material, such as `pbrMetallicRoughness/baseColorTexture`.
    pub fn pointer(&self) -> &'a str {
        self.pointer
    }

    /// The `n` of the `TEXCOORD_n` that samples the texture. A transform's own choice wins.
    pub fn uv_set(&self) -> usize {
        self.json.uv_set()
    }

    /// What is done to those UVs first, if anything.
    pub fn transform(&self) -> Option<UvTransform> {
        let (json, identity) = (
            self.json.extensions.transform.as_ref()?,
            UvTransform::default(),
        );
        let narrow = |pair: [f64; 2]| pair.map(|value| value as f32);
        Some(UvTransform {
            offset: json.offset.map_or(identity.offset, narrow),
            rotation: json
                .rotation
                .map_or(identity.rotation, |angle| angle as f32),
            scale: json.scale.map_or(identity.scale, narrow),
        })
    }

    /// What a normal map's x and y are multiplied by. The default is 1.
    pub fn scale(&self) -> Result<f32> {
        self.multiplier(&self.json.scale, "scale")
    }

    /// How much of an occlusion map is applied. The default is 1.
    pub fn strength(&self) -> Result<f32> {
        self.multiplier(&self.json.strength, "strength")
    }

    raw_json!('a);

    fn multiplier(&self, number: &Deferred<f64>, key: &str) -> Result<f32> {
        let Self {
            material, pointer, ..
        } = self;
        match number.get(self.texture.source.json()) {
            Ok(number) => Ok(number.unwrap_or(1.0) as f32),
            Err(error) => Err(error.at(format_args!("/materials/{material}/{pointer}/{key}"))),
        }
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        let source = self.texture.source;
        let material = source.materials().ok()?[self.material].json(source.json());
        self.pointer
            .split('/')
            .chain([key])
            .try_fold(material, Json::get)
    }
}

impl fmt::Debug for TextureRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TextureRef")
            .field("texture", &self.texture.index())
            .field("uv_set", &self.uv_set())
            .field("transform", &self.transform())
            .finish()
    }
}
