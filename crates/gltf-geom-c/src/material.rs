//! Materials, textures, samplers, images and variants.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use gltf_geom::material::{AlphaMode, SamplerState, TextureRef, UvTransform, Value};
use gltf_geom::{ErrorKind, Result};

use crate::arena::Arena;
use crate::argument::{self, item};
use crate::asset::{cached, get, gg_asset, shared};
use crate::document::{gg_bytes, gg_json, index, json};
use crate::error::{answer, gg_status, make};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_texture_ref {
    pub texture: usize,
    /// The `n` of the TEXCOORD_n that samples it.
    pub uv_set: usize,
    /// KHR_texture_transform, or the identity: the UV to use is u * [0] + v * [1] + [2].
    pub uv_transform: [[f32; 2]; 3],
    /// Of a normal map, and of an occlusion map.
    pub scale: f32,
    pub strength: f32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_alpha_mode {
    GG_OPAQUE,
    GG_MASK,
    GG_BLEND,
}

/// gg_get_property has the extensions. With specular-glossiness, the base colour is the diffuse one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_material {
    pub name: *const c_char,
    pub base_color: [f32; 4],
    pub metallic_factor: f32,
    pub roughness_factor: f32,
    pub emissive_factor: [f32; 3],
    pub base_color_texture: *const gg_texture_ref,
    pub metallic_roughness_texture: *const gg_texture_ref,
    pub normal_texture: *const gg_texture_ref,
    pub occlusion_texture: *const gg_texture_ref,
    pub emissive_texture: *const gg_texture_ref,
    pub alpha_mode: gg_alpha_mode,
    pub alpha_cutoff: f32,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    pub is_specular_glossiness: bool,
    pub json: gg_json,
}

/// One number, a colour of three or four, or a texture and none.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gg_property {
    pub count: usize,
    pub values: [f32; 4],
    pub texture: *const gg_texture_ref,
}

/// OpenGL's numbers. A filter of 0 is left to you.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_sampling {
    pub mag_filter: u32,
    pub min_filter: u32,
    pub wrap_s: u32,
    pub wrap_t: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_texture {
    pub name: *const c_char,
    /// The PNG or JPEG if there is one, and otherwise the first of the next three.
    pub image: usize,
    pub webp_image: usize,
    pub avif_image: usize,
    pub basisu_image: usize,
    pub sampler: usize,
    pub sampling: gg_sampling,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_sampler {
    pub name: *const c_char,
    pub sampling: gg_sampling,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_image {
    pub name: *const c_char,
    /// Of an external image, as the file has it. It is not checked, as gg_read_image checks it.
    pub uri: *const c_char,
    pub declared_media_type: *const c_char,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_variant {
    pub name: *const c_char,
    pub json: gg_json,
}

fn reference(arena: &Arena, reference: Option<TextureRef<'_>>) -> Result<*const gg_texture_ref> {
    let Some(reference) = reference else {
        return Ok(std::ptr::null());
    };
    let transform: UvTransform = reference.transform().unwrap_or_default();
    Ok(arena.optional(Some(gg_texture_ref {
        texture: reference.texture().index(),
        uv_set: reference.uv_set(),
        uv_transform: transform.matrix(),
        scale: reference.scale()?,
        strength: reference.strength()?,
    })))
}

impl From<AlphaMode> for gg_alpha_mode {
    fn from(mode: AlphaMode) -> Self {
        match mode {
            AlphaMode::Opaque => Self::GG_OPAQUE,
            AlphaMode::Mask => Self::GG_MASK,
            AlphaMode::Blend => Self::GG_BLEND,
        }
    }
}

impl From<SamplerState> for gg_sampling {
    fn from(state: SamplerState) -> Self {
        Self {
            mag_filter: state.mag_filter.map_or(0, |filter| filter as u32),
            min_filter: state.min_filter.map_or(0, |filter| filter as u32),
            wrap_s: state.wrap_s as u32,
            wrap_t: state.wrap_t as u32,
        }
    }
}

impl gg_property {
    fn numbers(numbers: &[f32]) -> Self {
        let mut values = [0.0; 4];
        values[..numbers.len()].copy_from_slice(numbers);
        Self {
            count: numbers.len(),
            values,
            texture: std::ptr::null(),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_material(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_material>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let material = item(asset.materials()?, index, "material")?;
        Ok(gg_material {
            name: arena.optional_text(material.name()),
            base_color: material.base_color()?,
            metallic_factor: material.metallic_factor()?,
            roughness_factor: material.roughness_factor()?,
            emissive_factor: material.emissive_factor()?,
            base_color_texture: reference(arena, material.base_color_texture()?)?,
            metallic_roughness_texture: reference(arena, material.metallic_roughness_texture()?)?,
            normal_texture: reference(arena, material.normal_texture()?)?,
            occlusion_texture: reference(arena, material.occlusion_texture()?)?,
            emissive_texture: reference(arena, material.emissive_texture()?)?,
            alpha_mode: material.alpha_mode()?.into(),
            alpha_cutoff: material.alpha_cutoff()?,
            is_double_sided: material.double_sided()?,
            is_unlit: material.is_unlit()?,
            is_specular_glossiness: material.is_specular_glossiness()?,
            json: json!(arena, material),
        })
    })
}

/// A property of the KHR_materials extensions or of core glTF, or its default. The name is in snake
/// case, such as "ior" or "clearcoat_normal_texture". The error for a wrong one lists them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_get_property(
    asset: Option<&gg_asset>,
    material: usize,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const gg_property>>,
) -> gg_status {
    answer(out, || {
        // SAFETY: the header's contract.
        let name = unsafe { argument::text(name, "name") }?;
        cached(asset, ([material, 0, 0], name), |asset, arena| {
            let all = item(asset.materials()?, material, "material")?.properties();
            let property = all.iter().find(|property| property.name == name);
            let property = property.ok_or_else(|| {
                let names: Vec<_> = all.map(|property| property.name).collect();
                ErrorKind::NotFound {
                    what: format!("property {name}"),
                    available: format!("they are {}", names.join(", ")),
                }
            })?;
            Ok(match property.value? {
                Value::Number(number) => gg_property::numbers(&[number]),
                Value::Rgb(color) => gg_property::numbers(&color),
                Value::Rgba(color) => gg_property::numbers(&color),
                Value::Flag(flag) => gg_property::numbers(&[flag.into()]),
                Value::AlphaMode(mode) => {
                    gg_property::numbers(&[(gg_alpha_mode::from(mode) as u8).into()])
                }
                Value::Texture(texture) => gg_property {
                    texture: reference(arena, texture)?,
                    ..gg_property::default()
                },
            })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_texture(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_texture>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let texture = item(asset.textures()?, index, "texture")?;
        Ok(gg_texture {
            name: arena.optional_text(texture.name()),
            image: index!(texture.image()?),
            webp_image: index!(texture.webp_image()?),
            avif_image: index!(texture.avif_image()?),
            basisu_image: index!(texture.basisu_image()?),
            sampler: index!(texture.sampler()?),
            sampling: texture.sampler_state()?.into(),
            json: json!(arena, texture),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_sampler(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_sampler>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let sampler = item(asset.samplers()?, index, "sampler")?;
        Ok(gg_sampler {
            name: arena.optional_text(sampler.name()),
            sampling: sampler.state()?.into(),
            json: json!(arena, sampler),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_image(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_image>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let image = item(asset.images()?, index, "image")?;
        Ok(gg_image {
            name: arena.optional_text(image.name()),
            uri: arena.optional_text(image.uri()),
            declared_media_type: arena.optional_text(image.declared_media_type()),
            json: json!(arena, image),
        })
    })
}

/// An image's bytes, undecoded, from a view, a data URI, the model's folder or your resolver.
#[unsafe(no_mangle)]
pub extern "C" fn gg_read_image(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*mut gg_bytes>>,
) -> gg_status {
    make(out, |arena| {
        let image = item(shared(asset, arena)?.images()?, index, "image")?;
        Ok(gg_bytes {
            media_type: arena.optional_text(image.media_type()?),
            // SAFETY: the asset is in the arena.
            ..unsafe { gg_bytes::new(arena, image.bytes()?) }
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_variant(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_variant>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let variant = item(asset.variants()?, index, "variant")?;
        Ok(gg_variant {
            name: arena.optional_text(variant.name()),
            json: json!(arena, variant),
        })
    })
}
