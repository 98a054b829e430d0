//! Textures, their samplers and their images, as written.

use super::Int;
use super::reader::{Text, json_object};

json_object! {
    struct Texture in "textures" {
        b"name" => name: Option<Box<str>>,
        b"sampler" => sampler: Int = Int::read_optional,
        b"source" => source: Int = Int::read_optional,
        b"extensions" => extensions: Option<Box<OtherSources>>,
    }

    struct OtherSources {
        b"EXT_texture_webp" => webp: OtherSource,
        b"EXT_texture_avif" => avif: OtherSource,
        b"KHR_texture_basisu" => basisu: OtherSource,
    }

    struct OtherSource {
        b"source" => source: Int = Int::read_optional,
    }

    struct TextureSampler in "samplers" {
        b"name" => name: Option<Box<str>>,
        b"magFilter" => mag_filter: Int = Int::read_optional,
        b"minFilter" => min_filter: Int = Int::read_optional,
        b"wrapS" => wrap_s: Int = Int::read_optional,
        b"wrapT" => wrap_t: Int = Int::read_optional,
    }

    struct Image in "images" {
        b"name" => name: Option<Box<str>>,
        b"uri" => uri: Option<Text>,
        b"mimeType" => mime_type: Option<Text>,
        b"bufferView" => buffer_view: Int = Int::read_optional,
    }
}
