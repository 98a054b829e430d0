//! A texture: an image, perhaps in several formats, and a sampler.

use super::image::Image;
use super::sampler::{Sampler, SamplerState};
use crate::document::{self, OtherSource, OtherSources};
use crate::error::Result;
use crate::handle::handle;

handle! {
    /// One entry of `/textures`.
    Texture(document::Texture) in textures
}

impl<'a> Texture<'a> {
    /// The image in the format that most programs can decode: core glTF's PNG or JPEG if there is
    /// one, and otherwise WebP, AVIF or Basis Universal.
    pub fn image(&self) -> Result<Option<Image<'a>>> {
        let sources = [
            Self::core_image,
            Self::webp_image,
            Self::avif_image,
            Self::basisu_image,
        ];
        sources
            .iter()
            .find_map(|image| image(self).transpose())
            .transpose()
    }

    /// The texture's own `source`.
    pub fn core_image(&self) -> Result<Option<Image<'a>>> {
        let image = self.item.needing(&[])?.source;
        Image::follow(self.source, image, "source").map_err(|error| self.blame(error))
    }

    /// The image of EXT_texture_webp.
    pub fn webp_image(&self) -> Result<Option<Image<'a>>> {
        self.other_image("EXT_texture_webp", |all| &all.webp)
    }

    /// The image of EXT_texture_avif.
    pub fn avif_image(&self) -> Result<Option<Image<'a>>> {
        self.other_image("EXT_texture_avif", |all| &all.avif)
    }

    /// The KTX2 image of KHR_texture_basisu.
    pub fn basisu_image(&self) -> Result<Option<Image<'a>>> {
        self.other_image("KHR_texture_basisu", |all| &all.basisu)
    }

    /// The sampler, if the texture names one.
    pub fn sampler(&self) -> Result<Option<Sampler<'a>>> {
        let sampler = self.item.needing(&[])?.sampler;
        Sampler::follow(self.source, sampler, "sampler").map_err(|error| self.blame(error))
    }

    /// The sampler's state, or the default if there is no sampler.
    pub fn sampler_state(&self) -> Result<SamplerState> {
        self.sampler()?
            .map_or(Ok(SamplerState::default()), |sampler| sampler.state())
    }

    fn other_image(
        &self,
        extension: &str,
        pick: fn(&OtherSources) -> &OtherSource,
    ) -> Result<Option<Image<'a>>> {
        let Some(all) = &self.item.needing(&["extensions"])?.extensions else {
            return Ok(None);
        };
        Image::follow(self.source, pick(all).source, "source")
            .map_err(|error| self.blame(error.inside(extension).inside("extensions")))
    }
}
