//! The little of a material that bears on geometry: its base colour, and the UVs that it uses.

use jiter::Peek;

use super::reader::{Object, Reader, json_object};
use super::{Int, Listed};
use crate::error::{Error, Result};
use crate::memory;

/// A texture reference is at most this deep: `extensions/NAME/someTexture`, with one to spare.
const DEEPEST_TEXTURE: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Material {
    pub name: Option<Box<str>>,
    pub base_color: Option<[f64; 4]>,
    /// Every texture reference, in the file's order, with its pointer below the material.
    pub textures: Vec<(String, TextureInfo)>,
}

json_object! {
    struct TextureInfo {
        b"texCoord" => tex_coord: Int,
        b"extensions" => extensions: TextureExtensions,
    }

    struct TextureExtensions {
        b"KHR_texture_transform" => transform: Option<TextureTransform>,
    }

    struct TextureTransform {
        b"offset" => offset: Option<[f64; 2]>,
        b"rotation" => rotation: Option<f64>,
        b"scale" => scale: Option<[f64; 2]>,
        b"texCoord" => tex_coord: Int,
    }
}

impl TextureInfo {
    /// The `n` of the `TEXCOORD_n` that this texture samples.
    pub fn uv_set(&self) -> usize {
        let transform = self.extensions.transform.as_ref();
        let chosen = transform.and_then(|transform| transform.tex_coord.position());
        chosen.or(self.tex_coord.position()).unwrap_or(0)
    }
}

impl Material {
    /// The texture reference at this pointer below the material.
    pub fn texture(&self, pointer: &str) -> Option<&TextureInfo> {
        self.textures
            .iter()
            .rfind(|entry| entry.0 == pointer)
            .map(|entry| &entry.1)
    }

    /// The texture whose UVs stand for the material's: the base colour's, if it has one.
    pub fn main_texture(&self) -> Option<&TextureInfo> {
        let textures = || self.textures.iter().map(|(_, texture)| texture);
        self.texture("pbrMetallicRoughness/baseColorTexture")
            .or(textures().find(|texture| texture.extensions.transform.is_some()))
            .or(textures().next())
    }

    /// The set of UVs that tangents follow.
    pub fn normal_uv_set(&self) -> usize {
        let texture = self.texture("normalTexture").or(self.main_texture());
        texture.map_or(0, TextureInfo::uv_set)
    }

    /// Extensions keep adding textures, but all name them `…Texture`, so we look for that.
    fn search(&mut self, json: &mut Reader<'_>, key: &[u8], path: &mut Vec<String>) -> Result<()> {
        let peek = json.peek()?;
        match key {
            b"name" if path.is_empty() => self.name = json.read()?,
            b"baseColorFactor" if path == &["pbrMetallicRoughness"] => {
                // Some exporters leave out alpha.
                self.base_color = match json.read::<Vec<f64>>()?[..] {
                    [red, green, blue] => Some([red, green, blue, 1.0]),
                    [red, green, blue, alpha] => Some([red, green, blue, alpha]),
                    [] => None,
                    ref other => {
                        return Err(Error::invalid(
                            format_args!("{} numbers long", other.len()),
                            4,
                        ));
                    }
                }
            }
            _ if peek != Peek::Object || key == b"extras" || path.len() > DEEPEST_TEXTURE => {
                json.skip()?
            }
            // Names are short, and the pointer of every texture below a key repeats it.
            _ if key.len() > 128 => json.skip()?,
            _ => {
                path.push(crate::error::pointer_token(&String::from_utf8_lossy(key)));
                if key.ends_with(b"Texture") {
                    let texture = (path.join("/"), json.read()?);
                    json.charge(size_of_val(&texture) + texture.0.len())?;
                    memory::push(&mut self.textures, texture)?;
                } else {
                    json.object(peek, |json, key| self.search(json, key, path))?;
                }
                path.pop();
            }
        }
        Ok(())
    }
}

impl Object for Material {
    fn read_member(&mut self, json: &mut Reader<'_>, key: &[u8]) -> Result<()> {
        self.search(json, key, &mut Vec::new())
    }
}

impl Listed for Material {
    const COLLECTION: &'static str = "materials";
}
