//! A sampler: how a texture is filtered and wrapped.

use crate::document::{self, Int};
use crate::error::{Error, Result};
use crate::handle::handle;

handle! {
    /// One entry of `/samplers`.
    Sampler(document::TextureSampler) in samplers
}

/// How a texture is filtered and wrapped. The default is that of a texture without a sampler.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerState {
    /// `None` leaves the choice to the renderer.
    pub mag_filter: Option<MagFilter>,
    /// `None` leaves the choice to the renderer.
    pub min_filter: Option<MinFilter>,
    /// What u does outside 0 to 1.
    pub wrap_s: Wrap,
    /// What v does outside 0 to 1.
    pub wrap_t: Wrap,
}

/// Declares enums whose values are OpenGL's, as glTF's are.
macro_rules! gl_enum {
    ($($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $code:literal,)* })*) => {$(
        $(#[$about])*
        ///
        /// `as u32` gives OpenGL's value.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$note])* $variant = $code,)* }

        impl $name {
            fn read(code: Int, property: &str) -> Result<Option<Self>> {
                match code.optional(property)? {
                    $(Some($code) => Ok(Some(Self::$variant)),)*
                    // Some exporters write 0 for a choice that was never made.
                    None | Some(0) => Ok(None),
                    Some(code) => Err(Error::invalid(code, concat!("one of", $(" ", $code),*)).inside(property)),
                }
            }
        }
    )*};
}

gl_enum! {
    /// The filter for a texture that is drawn larger than it is.
    MagFilter {
        /// The nearest texel.
        Nearest = 9728,
        /// A blend of the four nearest texels.
        Linear = 9729,
    }

    /// The filter for a texture that is drawn smaller than it is.
    MinFilter {
        /// The nearest texel, without mipmaps.
        Nearest = 9728,
        /// A blend of texels, without mipmaps.
        Linear = 9729,
        /// The nearest texel of the nearest level.
        NearestMipmapNearest = 9984,
        /// A blend of texels of the nearest level.
        LinearMipmapNearest = 9985,
        /// A blend of two levels' nearest texels.
        NearestMipmapLinear = 9986,
        /// A blend of texels and of levels.
        LinearMipmapLinear = 9987,
    }

    /// What a texture coordinate does outside 0 to 1.
    Wrap {
        /// The texture is tiled.
        Repeat = 10497,
        /// The edge goes on.
        ClampToEdge = 33071,
        /// The texture is tiled, with every other tile flipped.
        MirroredRepeat = 33648,
    }
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            mag_filter: None,
            min_filter: None,
            wrap_s: Wrap::Repeat,
            wrap_t: Wrap::Repeat,
        }
    }
}

impl Sampler<'_> {
    /// The filters and wrap modes.
    pub fn state(&self) -> Result<SamplerState> {
        let (json, default) = (self.item.get()?, SamplerState::default());
        let read = || {
            Ok(SamplerState {
                mag_filter: MagFilter::read(json.mag_filter, "magFilter")?,
                min_filter: MinFilter::read(json.min_filter, "minFilter")?,
                wrap_s: Wrap::read(json.wrap_s, "wrapS")?.unwrap_or(default.wrap_s),
                wrap_t: Wrap::read(json.wrap_t, "wrapT")?.unwrap_or(default.wrap_t),
            })
        };
        read().map_err(|error| self.blame(error))
    }
}
