//! The little of a material that bears on geometry: its base colour, and the UVs that it uses.

use jiter::Peek;

use super::reader::{Object, Reader, json_object};
use super::{Int, Item, Listed};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// A texture reference is at most this deep: `extensions/NAME/someTexture`, with one to spare.
const DEEPEST_TEXTURE: usize = 3;

const METALLIC_ROUGHNESS: &str = "pbrMetallicRoughness";
const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

/// The properties that the base colour can come from.
const COLOR_PROPERTIES: [&str; 2] = [METALLIC_ROUGHNESS, "extensions"];

/// The properties that geometry depends on, which must be objects if they are there.
const OBJECTS: [&str; 5] = [
    METALLIC_ROUGHNESS,
    SPECULAR_GLOSSINESS,
    "baseColorTexture",
    "diffuseTexture",
    "normalTexture",
];

#[derive(Debug, Default)]
pub(crate) struct Material {
    pub name: Option<Box<str>>,
    /// Specular-glossiness replaces metallic-roughness, which is then only a fallback.
    is_specular_glossiness: bool,
    /// The base colour factor, or the diffuse factor.
    pub base_color: Option<[f64; 4]>,
    /// Kept apart from the item's faults, because the textures beside the factor are still sound.
    base_color_fault: Option<Error>,
    /// Every texture reference, in the file's order, with its pointer below the material.
    pub textures: Vec<(String, TextureInfo)>,
}

json_object! {
    struct TextureInfo {
        b"texCoord" => tex_coord: Int = read_uv_set,
        b"extensions" => extensions: TextureExtensions,
    }

    struct TextureExtensions {
        b"KHR_texture_transform" => transform: Option<TextureTransform>,
    }

    struct TextureTransform {
        b"offset" => offset: Option<[f64; 2]>,
        b"rotation" => rotation: Option<f64>,
        b"scale" => scale: Option<[f64; 2]>,
        b"texCoord" => tex_coord: Int = read_uv_set,
    }
}

fn read_uv_set(json: &mut Reader<'_>) -> Result<Int> {
    match json.read::<Int>()? {
        set if set.is_present() && set.signed().is_none() => Err(ErrorKind::WrongType {
            expected: "an integer",
        }
        .into()),
        set => Ok(set),
    }
}

fn read_color(json: &mut Reader<'_>) -> Result<Option<[f64; 4]>> {
    match json.read::<Vec<f64>>()?[..] {
        ref color if color.iter().any(|part| !part.is_finite()) => {
            Err(Error::invalid("NaN or infinite", "finite numbers"))
        }
        // Some exporters leave out alpha.
        [red, green, blue] => Ok(Some([red, green, blue, 1.0])),
        [red, green, blue, alpha] => Ok(Some([red, green, blue, alpha])),
        [] => Ok(None),
        ref other => Err(Error::invalid(
            format_args!("{} numbers long", other.len()),
            4,
        )),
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

    /// The base colour texture, or the diffuse texture.
    pub fn base_color_texture(&self) -> Option<&TextureInfo> {
        self.texture("extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture")
            .or(self.texture("pbrMetallicRoughness/baseColorTexture"))
    }

    /// The pointer, below the material, of the factor that is its base colour.
    pub fn base_color_pointer(&self) -> &'static str {
        if self.is_specular_glossiness {
            "extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor"
        } else {
            "pbrMetallicRoughness/baseColorFactor"
        }
    }

    /// The texture whose UVs stand for the material's: the base colour's, if it has one.
    pub fn main_texture(&self) -> Option<&TextureInfo> {
        let textures = || self.textures.iter().map(|(_, texture)| texture);
        self.base_color_texture()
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
            b"baseColorFactor" if path == &[METALLIC_ROUGHNESS] && !self.is_specular_glossiness => {
                self.read_base_color(json)?
            }
            b"diffuseFactor" if path == &["extensions", SPECULAR_GLOSSINESS] => {
                self.read_base_color(json)?
            }
            _ if !matches!(peek, Peek::Object | Peek::Null)
                && OBJECTS.iter().any(|name| name.as_bytes() == key) =>
            {
                return Err(ErrorKind::WrongType {
                    expected: "an object",
                }
                .into());
            }
            _ if peek != Peek::Object || key == b"extras" || path.len() > DEEPEST_TEXTURE => {
                json.skip()?
            }
            // Names are short, and the pointer of every texture below a key repeats it.
            _ if key.len() > 128 => json.skip()?,
            _ => {
                if key == SPECULAR_GLOSSINESS.as_bytes() && path == &["extensions"] {
                    self.is_specular_glossiness = true;
                    (self.base_color, self.base_color_fault) = (None, None);
                }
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

    fn read_base_color(&mut self, json: &mut Reader<'_>) -> Result<()> {
        let start = json.position();
        (self.base_color, self.base_color_fault) = match read_color(json) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WrongType { .. } | ErrorKind::Invalid { .. }
                ) =>
            {
                json.seek(start);
                json.skip()?;
                (
                    None,
                    Some(
                        self.base_color_pointer()
                            .rsplit('/')
                            .fold(error, Error::inside),
                    ),
                )
            }
            color => (color?, None),
        };
        Ok(())
    }
}

/// Each of these fails only for a fault in the properties that its result depends on.
impl Item<Material> {
    /// The base colour factor, or the diffuse factor. The caller roots an error at the material.
    pub fn base_color(&self) -> Result<[f64; 4]> {
        let material = self.needing(&COLOR_PROPERTIES)?;
        material
            .base_color_fault
            .clone()
            .map_or(Ok(material.base_color.unwrap_or([1.0; 4])), Err)
    }

    /// [`Material::main_texture`].
    pub fn checked_main_texture(&self) -> Result<Option<&TextureInfo>> {
        match self.needing(&COLOR_PROPERTIES)?.base_color_texture() {
            None => self.get().map(Material::main_texture),
            texture => Ok(texture),
        }
    }

    /// [`Material::normal_uv_set`].
    pub fn checked_normal_uv_set(&self) -> Result<usize> {
        let material = self.needing(&["normalTexture"])?;
        if material.texture("normalTexture").is_none() {
            self.checked_main_texture()?;
        }
        Ok(material.normal_uv_set())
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
