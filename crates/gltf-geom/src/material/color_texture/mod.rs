//! A texture of colours with its image decoded, and the colour at a UV.

#[cfg(all(test, feature = "textures"))]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use glam::Vec4;

use super::image::{self, Image};
use super::sampler::{MagFilter, SamplerState, Wrap};
use super::srgb;
use super::texture::Texture;
use crate::codec::image::{Decoder, Pixels, Storage, Texels};
use crate::error::{ErrorKind, Result};
use crate::memory::{self, Budget, Threads};

/// Decoding a byte of pixels takes about as long as writing this many bytes of fresh memory.
const DECODING_COST: usize = 4;

/// A decoded sRGB image with its sampler, as a base colour uses it. Clones share the image.
///
/// Decoding needs the Cargo feature `textures`.
#[derive(Clone)]
pub struct ColorTexture {
    image: Arc<DecodedImage>,
    sampler: SamplerState,
}

struct DecodedImage {
    file: Vec<u8>,
    pixels: Pixels,
}

impl ColorTexture {
    /// Decodes a PNG, JPEG or WebP file, within the default budget.
    pub fn decode(file: Vec<u8>, sampler: SamplerState) -> Result<Self> {
        let decoder = Decoder::of(image::detect_media_type(&file))?;
        let length = AtomicU64::new(file.len() as u64);
        Budget::new(None, &length).spend(decoder.measure(&file)?, 1)?;
        let pixels = decoder.decode(&file)?;
        let image = Arc::new(DecodedImage { file, pixels });
        Ok(Self { image, sampler })
    }

    /// One result for each of `textures`. Their images are decoded once each, side by side.
    pub(crate) fn load_all(
        textures: &[Texture<'_>],
        budget: &mut Budget<'_>,
        threads: Threads,
    ) -> Result<Vec<Self>> {
        let mut load = || -> Result<_> {
            let (mut images, mut slots) = (Vec::new(), HashMap::new());
            let mut uses = memory::with_capacity(textures.len())?;
            for texture in textures {
                let absent = || texture.blame(ErrorKind::Missing { property: "source" }.into());
                let image = texture.image()?.ok_or_else(absent)?;
                let slot = *slots.entry(image.index()).or_insert(images.len());
                if slot == images.len() {
                    memory::push(&mut images, image)?;
                }
                uses.push((slot, texture.sampler_state()?));
            }
            let images = decode_all(&images, budget, threads)?;
            let textures = uses.into_iter().map(|(slot, sampler)| Self {
                image: images[slot].clone(),
                sampler,
            });
            Ok(textures.collect())
        };
        load().map_err(crate::Error::of_texture)
    }

    /// The same image under another sampler.
    #[must_use]
    pub fn with_sampler(&self, sampler: SamplerState) -> Self {
        let image = self.image.clone();
        Self { image, sampler }
    }

    /// The file that the image was decoded from.
    pub fn encoded(&self) -> &[u8] {
        &self.image.file
    }

    /// The filter and wrap modes.
    pub fn sampler(&self) -> SamplerState {
        self.sampler
    }

    /// Whether both have the same image in memory.
    pub fn shares_image(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.image, &other.image)
    }

    /// Whether the image can have an alpha other than 1.
    pub fn has_alpha(&self) -> bool {
        self.image.pixels.has_alpha()
    }

    /// The linear RGBA at a UV, at full resolution, by the wrap modes and `magFilter` (linear by
    /// default). Texels are made linear before they are blended. NaN and infinity count as 0.
    pub fn color(&self, uv: [f32; 2]) -> [f32; 4] {
        let mut color = [[1.0; 4]];
        self.multiply(&[uv], &mut color);
        color[0]
    }

    /// Multiplies each colour by [the texture's](Self::color) at its UV.
    pub(crate) fn multiply(&self, uvs: &[[f32; 2]], colors: &mut [[f32; 4]]) {
        match &self.image.pixels.storage {
            Storage::Bytes(texels) => self.multiply_by(texels, uvs, colors),
            Storage::Words(texels) => self.multiply_by(texels, uvs, colors),
            Storage::Indexed(texels) => self.multiply_by(texels, uvs, colors),
            Storage::YCbCr(texels) => self.multiply_by(texels, uvs, colors),
        }
    }

    fn multiply_by<T: Texels>(&self, texels: &T, uvs: &[[f32; 2]], colors: &mut [[f32; 4]]) {
        let [width, height] = self.image.pixels.size;
        let across = Axis::new(width, self.sampler.wrap_s);
        let down = Axis::new(height, self.sampler.wrap_t);
        let linear = srgb::linear_values(T::MAX);
        let fetch = |x, y| {
            let [red, green, blue, alpha] = texels.texel(x, y);
            let [red, green, blue] = [red, green, blue].map(|value| linear[usize::from(value)]);
            Vec4::new(red, green, blue, f32::from(alpha) / f32::from(T::MAX))
        };
        // In this form, a blend of equal values is exactly that value.
        let blend = |from: Vec4, to: Vec4, share: f32| from + (to - from) * share;
        let is_nearest = self.sampler.mag_filter == Some(MagFilter::Nearest);
        for (color, &[u, v]) in colors.iter_mut().zip(uvs) {
            let texel = if is_nearest {
                fetch(across.nearest(u), down.nearest(v))
            } else {
                let ((left, right, x), (top, bottom, y)) = (across.pair(u), down.pair(v));
                let row = |y| blend(fetch(left, y), fetch(right, y), x);
                blend(row(top), row(bottom), y)
            };
            *color = (Vec4::from(*color) * texel).into();
        }
    }
}

/// Reads and measures every image before it decodes any, so that the budget refuses early.
fn decode_all(
    images: &[Image<'_>],
    budget: &mut Budget<'_>,
    threads: Threads,
) -> Result<Vec<Arc<DecodedImage>>> {
    let mut tasks = memory::with_capacity(images.len())?;
    for image in images {
        let mut read = || -> Result<_> {
            budget.spend(image.length()?, 1)?;
            let file = image.bytes()?;
            let decoder = Decoder::of(image::detect_media_type(&file))?;
            let size = decoder.measure(&file)?;
            budget.spend(size, 1)?;
            Ok((size as usize, image, decoder, file, None))
        };
        tasks.push(read().map_err(|error| image.blame(error))?);
    }

    let bytes: usize = tasks.iter().map(|(size, ..)| size).sum();
    // The largest start first, so that the threads finish together.
    let mut queue: Vec<_> = tasks.iter_mut().collect();
    queue.sort_by_key(|(size, ..)| std::cmp::Reverse(*size));
    threads.for_each(
        bytes.saturating_mul(DECODING_COST),
        queue.into_iter(),
        |(), (_, image, decoder, file, decoded)| {
            let pixels = decoder.decode(file).map_err(|error| image.blame(error))?;
            let file = std::mem::take(file).into_owned();
            *decoded = Some(Arc::new(DecodedImage { file, pixels }));
            Ok(())
        },
    )?;
    Ok(tasks.into_iter().filter_map(|task| task.4).collect())
}

/// The columns or the rows of an image.
#[derive(Clone, Copy)]
struct Axis {
    length: i64,
    wrap: Wrap,
}

impl Axis {
    fn new(length: usize, wrap: Wrap) -> Self {
        let length = length as i64;
        Self { length, wrap }
    }

    /// The texel that a coordinate lies in.
    #[inline]
    fn nearest(self, coordinate: f32) -> usize {
        self.wrapped(floor(self.scaled(coordinate)))
    }

    /// The texels whose centres a coordinate lies between, and the share of the second.
    #[inline]
    fn pair(self, coordinate: f32) -> (usize, usize, f32) {
        let position = self.scaled(coordinate) - 0.5;
        let first = floor(position);
        let share = (position - first as f64) as f32;
        (self.wrapped(first), self.wrapped(first + 1), share)
    }

    #[inline]
    fn scaled(self, coordinate: f32) -> f64 {
        // Every `f32` from here on is even, so the limit changes no wrapped value.
        const LIMIT: f32 = (1 << 24) as f32;
        match coordinate.is_finite() {
            true => f64::from(coordinate.clamp(-LIMIT, LIMIT)) * self.length as f64,
            false => 0.0,
        }
    }

    #[inline]
    fn wrapped(self, texel: i64) -> usize {
        (match self.wrap {
            _ if (0..self.length).contains(&texel) => texel,
            Wrap::Repeat => texel.rem_euclid(self.length),
            Wrap::ClampToEdge => texel.clamp(0, self.length - 1),
            Wrap::MirroredRepeat => {
                let texel = texel.rem_euclid(2 * self.length);
                texel.min(2 * self.length - 1 - texel)
            }
        }) as usize
    }
}

/// `f64::floor` is a function call on processors without SSE4.1, which the default target allows.
#[inline]
fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(value < truncated as f64)
}

impl PartialEq for ColorTexture {
    fn eq(&self, other: &Self) -> bool {
        self.sampler == other.sampler
            && (self.shares_image(other) || self.encoded() == other.encoded())
    }
}

impl fmt::Debug for ColorTexture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ColorTexture")
            .field("size", &self.image.pixels.size)
            .field("sampler", &self.sampler)
            .finish()
    }
}
