//! Materials, and the textures, samplers and images that they use.
//!
//! ```
//! # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
//! for material in asset.materials()? {
//!     let (color, roughness) = (material.base_color()?, material.roughness_factor()?);
//!     if let Some(reference) = material.base_color_texture()? {
//!         let sampler = reference.texture().sampler_state()?;
//!         let png_or_jpeg = reference.texture().image()?.map(|image| image.bytes());
//!     }
//! }
//! # Ok::<(), gltf_geom::Error>(())
//! ```

mod color_texture;
mod image;
mod properties;
mod reference;
mod sampler;
pub(crate) mod srgb;
mod texture;

pub use crate::document::AlphaMode;
pub use color_texture::ColorTexture;
pub use image::Image;
pub use properties::{Material, Property, Value, Variant};
pub use reference::{TextureRef, UvTransform};
pub use sampler::{MagFilter, MinFilter, Sampler, SamplerState, Wrap};
pub use texture::Texture;
