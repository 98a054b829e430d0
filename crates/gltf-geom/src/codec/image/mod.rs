//! PNG, JPEG and WebP files, decoded only as far as looking up a texel needs.

#[cfg(feature = "textures")]
mod jpeg;
// Only the decoders make pixels.
#[cfg_attr(not(feature = "textures"), allow(dead_code))]
mod pixels;
#[cfg(feature = "textures")]
mod png;
#[cfg(feature = "textures")]
mod webp;

pub(crate) use pixels::{Pixels, Storage, Texels};

use crate::error::{Error, Result};

/// The decoder of one format.
pub(crate) struct Decoder {
    name: &'static str,
    measure: fn(&[u8]) -> Result<u64>,
    decode: fn(&[u8]) -> Result<Pixels>,
}

impl Decoder {
    /// The decoder for the media type that a file's first bytes show.
    #[cfg(feature = "textures")]
    pub fn of(media_type: Option<&str>) -> Result<&'static Self> {
        match media_type {
            Some("image/png") => Ok(&png::DECODER),
            Some("image/jpeg") => Ok(&jpeg::DECODER),
            Some("image/webp") => Ok(&webp::DECODER),
            other => Err(Error::invalid(
                other.unwrap_or("in an unknown format"),
                "PNG, JPEG or WebP",
            )),
        }
    }

    #[cfg(not(feature = "textures"))]
    pub fn of(_: Option<&str>) -> Result<&'static Self> {
        Err(crate::ErrorKind::FeatureOff {
            extension: "decoding an image",
            feature: "textures",
        }
        .into())
    }

    /// The most bytes that decoding `file` takes, going by its header.
    pub fn measure(&self, file: &[u8]) -> Result<u64> {
        super::guarded(self.name, || (self.measure)(file))
    }

    /// Decodes a file whose [measure](Self::measure) has been charged to the budget.
    pub fn decode(&self, file: &[u8]) -> Result<Pixels> {
        let pixels = super::guarded(self.name, || (self.decode)(file))?;
        match pixels.size.contains(&0) {
            true => Err(Error::corrupt(self.name, "the image has no pixels")),
            false => Ok(pixels),
        }
    }
}
