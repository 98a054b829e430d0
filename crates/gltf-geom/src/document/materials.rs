//! Materials, as written. Each property keeps its own fault, however deep it lies.

use std::borrow::Cow;

use jiter::Peek;

use super::item::FAULT_SIZE;
use super::material_table::MaterialProperty::{self, *};
use super::material_table::{AlphaMode, MATERIAL_GROUPS, MaterialRow, MaterialValue};
use super::reader::{Deferred, Object, Reader, Text, json_object};
use super::{Int, Item, Listed};
use crate::error::{Error, ErrorKind, Result, pointer_token};
use crate::memory;

/// A texture reference is at most this deep: `extensions/NAME/someTexture`, with one to spare.
const DEEPEST_TEXTURE: usize = 3;

/// Names are short, and the pointer of every texture below a key repeats it.
const LONGEST_KEY: usize = 128;

pub(crate) const SPECULAR_GLOSSINESS: &str = "extensions/KHR_materials_pbrSpecularGlossiness/";
pub(crate) const UNLIT: &str = "extensions/KHR_materials_unlit/";

#[derive(Debug, Default)]
pub(crate) struct Material {
    pub name: Option<Box<str>>,
    /// Every texture reference, in the file's order, with its pointer below the material.
    pub textures: Vec<(Cow<'static, str>, TextureInfo)>,
    values: Vec<(MaterialProperty, MaterialValue)>,
    /// A bit for each of the table's groups that is there.
    groups: u32,
    /// Each error with the pointer of its property or group, or with `None` if that is a texture
    /// that the table lacks.
    faults: Vec<(Option<&'static str>, Error)>,
}

json_object! {
    struct TextureInfo {
        b"index" => index: Int,
        b"texCoord" => tex_coord: Int = read_uv_set,
        b"scale" => scale: Deferred<f64>,
        b"strength" => strength: Deferred<f64>,
        b"extensions" => extensions: TextureExtensions,
    }

    struct TextureExtensions {
        b"KHR_texture_transform" => transform: Option<Box<TextureTransform>>,
    }

    struct TextureTransform {
        b"offset" => offset: Option<[f64; 2]>,
        b"rotation" => rotation: Option<f64>,
        b"scale" => scale: Option<[f64; 2]>,
        b"texCoord" => tex_coord: Int = read_uv_set,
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

/// In these, a malformed property counts as absent.
impl Material {
    /// The texture reference at this pointer below the material.
    pub fn texture(&self, pointer: &str) -> Option<&TextureInfo> {
        Some(&self.textures[self.texture_position(pointer)?].1)
    }

    /// The position of that reference in [`Self::textures`].
    pub fn texture_position(&self, pointer: &str) -> Option<usize> {
        self.textures.iter().rposition(|entry| entry.0 == pointer)
    }

    /// The factor and the texture of the base colour. Specular-glossiness replaces
    /// metallic-roughness, which is then only a fallback.
    pub fn base_color_properties(&self) -> (MaterialProperty, MaterialProperty) {
        match self.has_group(SPECULAR_GLOSSINESS) {
            true => (diffuse_factor, diffuse_texture),
            false => (pbr_base_color_factor, pbr_base_color_texture),
        }
    }

    /// The pointer, below the material, of the factor that is its base colour.
    pub fn base_color_pointer(&self) -> &'static str {
        self.base_color_properties().0.row().pointer
    }

    /// The base colour texture, or the diffuse texture.
    pub fn base_color_texture(&self) -> Option<&TextureInfo> {
        self.texture(self.base_color_properties().1.row().pointer)
    }

    /// The texture whose UVs stand for the material's: the base colour's, if it has one.
    pub fn main_texture(&self) -> Option<&TextureInfo> {
        let textures = || self.textures.iter().map(|(_, texture)| texture);
        self.base_color_texture()
            .or_else(|| self.texture(pbr_base_color_texture.row().pointer))
            .or_else(|| textures().find(|texture| texture.extensions.transform.is_some()))
            .or_else(|| textures().next())
    }

    /// The set of UVs that tangents follow.
    pub fn normal_uv_set(&self) -> usize {
        let texture = self.texture("normalTexture").or(self.main_texture());
        texture.map_or(0, TextureInfo::uv_set)
    }

    fn has_group(&self, pointer: &str) -> bool {
        let position = || MATERIAL_GROUPS.iter().position(|group| group.0 == pointer);
        self.groups != 0 && position().is_some_and(|bit| self.groups >> bit & 1 == 1)
    }
}

/// Each of these fails only for a fault in the properties that its result depends on.
impl Item<Material> {
    /// The material, if the property or group at this pointer is well formed or absent.
    #[inline]
    pub fn needing_pointer(&self, pointer: &str) -> Result<&Material> {
        let material = self.get()?;
        let is_above = |faulty: &str| match faulty.ends_with('/') {
            true => pointer.starts_with(faulty),
            false => pointer == faulty,
        };
        let mut faults = material.faults.iter();
        match faults.find(|(faulty, _)| faulty.is_some_and(is_above)) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(material),
        }
    }

    /// Whether the material has the object at this pointer of the table.
    pub fn has(&self, group: &str) -> Result<bool> {
        Ok(self.needing_pointer(group)?.has_group(group))
    }

    /// A property's value, or its default.
    #[inline]
    pub fn value(&self, property: MaterialProperty) -> Result<MaterialValue> {
        let values = &self.needing_pointer(property.row().pointer)?.values;
        let entry = values.iter().rfind(|entry| entry.0 == property);
        Ok(entry.map_or(property.row().default, |entry| entry.1))
    }

    /// The base colour factor, or the diffuse factor.
    pub fn base_color(&self) -> Result<[f64; 4]> {
        let material = self.needing_pointer(SPECULAR_GLOSSINESS)?;
        match self.value(material.base_color_properties().0)? {
            MaterialValue::Rgba(color) => Ok(color),
            _ => unreachable!("the table has both factors as RGBA"),
        }
    }

    /// [`Material::main_texture`].
    pub fn checked_main_texture(&self) -> Result<Option<&TextureInfo>> {
        let material = self.needing_pointer(SPECULAR_GLOSSINESS)?;
        self.needing_pointer(material.base_color_properties().1.row().pointer)?;
        let may_hide_texture = |faulty: &str| faulty.ends_with('/') || faulty.ends_with("Texture");
        let mut faults = material.faults.iter();
        match faults.find(|(faulty, _)| faulty.is_none_or(may_hide_texture)) {
            Some((_, error)) if material.base_color_texture().is_none() => Err(error.clone()),
            _ => Ok(material.main_texture()),
        }
    }

    /// [`Material::normal_uv_set`].
    pub fn checked_normal_uv_set(&self) -> Result<usize> {
        let material = self.needing_pointer("normalTexture")?;
        if material.texture("normalTexture").is_none() {
            self.checked_main_texture()?;
        }
        Ok(material.normal_uv_set())
    }
}

/// Parsing.
impl Material {
    /// Reads a member of the object that is entry `group` of the table.
    fn read_in_group(&mut self, json: &mut Reader<'_>, group: usize, key: &[u8]) -> Result<()> {
        let (parent, properties) = MATERIAL_GROUPS[group];
        let mut rows = properties.iter().map(|property| property.row());
        if let Some(row) = rows.find(|row| row.key.as_bytes() == key) {
            return self.keeping_fault(json, row.pointer.into(), |this, json| {
                this.read_property(json, row)
            });
        }
        let is_member = |pointer: &str| {
            let rest = pointer.strip_prefix(parent);
            rest.is_some_and(|rest| rest.as_bytes().strip_suffix(b"/") == Some(key))
        };
        let Some(inner) = MATERIAL_GROUPS.iter().position(|it| is_member(it.0)) else {
            return self.search(json, parent, key);
        };
        self.keeping_fault(json, MATERIAL_GROUPS[inner].0.into(), |this, json| {
            let peek = json.peek()?;
            json.object_or_null(peek, |json, key| this.read_in_group(json, inner, key))?;
            this.groups |= u32::from(peek != Peek::Null) << inner;
            Ok(())
        })
    }

    fn read_property(&mut self, json: &mut Reader<'_>, row: &'static MaterialRow) -> Result<()> {
        if json.peek()? == Peek::Null {
            return json.skip();
        }
        let value = match row.default {
            MaterialValue::Texture => return self.read_texture(json, row.pointer.into()),
            MaterialValue::Number(_) => MaterialValue::Number(json.read()?),
            MaterialValue::Flag(_) => MaterialValue::Flag(json.read()?),
            MaterialValue::AlphaMode(_) => MaterialValue::AlphaMode(read_alpha_mode(json)?),
            MaterialValue::Rgba(_) => read_color(json)?.map_or(row.default, MaterialValue::Rgba),
            MaterialValue::Rgb(_) => {
                let rgb = read_color(json)?.map(|[red, green, blue, _]| [red, green, blue]);
                rgb.map_or(row.default, MaterialValue::Rgb)
            }
        };
        json.charge(size_of::<(MaterialProperty, MaterialValue)>())?;
        memory::push(&mut self.values, (row.property, value))
    }

    fn read_texture(&mut self, json: &mut Reader<'_>, pointer: Cow<'static, str>) -> Result<()> {
        let texture: (_, TextureInfo) = (pointer, json.read()?);
        // Some exporters write -1 for no texture.
        if texture.1.index.signed() == Some(-1) {
            return Ok(());
        }
        json.charge(size_of_val(&texture) + texture.0.len())?;
        memory::push(&mut self.textures, texture)
    }

    /// Looks into a member that the table lacks. Extensions keep adding textures, but all name
    /// them `…Texture`.
    fn search(&mut self, json: &mut Reader<'_>, parent: &str, key: &[u8]) -> Result<()> {
        let is_too_deep = parent.matches('/').count() > DEEPEST_TEXTURE;
        if json.peek()? != Peek::Object
            || key == b"extras"
            || is_too_deep
            || key.len() > LONGEST_KEY
        {
            return json.skip();
        }
        let pointer = parent.to_owned() + &pointer_token(&String::from_utf8_lossy(key));
        if key.ends_with(b"Texture") {
            return self.keeping_fault(json, pointer.clone().into(), |this, json| {
                this.read_texture(json, pointer.into())
            });
        }
        let parent = pointer + "/";
        json.object(Peek::Object, |json, key| self.search(json, &parent, key))
    }

    /// Runs `read` on the value at `pointer`. If that is malformed, keeps the fault and moves on.
    #[inline]
    fn keeping_fault(
        &mut self,
        json: &mut Reader<'_>,
        pointer: Cow<'static, str>,
        read: impl FnOnce(&mut Self, &mut Reader<'_>) -> Result<()>,
    ) -> Result<()> {
        let known = match pointer {
            Cow::Borrowed(pointer) => Some(pointer),
            Cow::Owned(_) => None,
        };
        // Of duplicate keys, the last counts.
        if known.is_some() {
            self.faults.retain(|(faulty, _)| *faulty != known);
        }
        let start = json.position();
        let error = match read(self, json) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WrongType { .. } | ErrorKind::Invalid { .. }
                ) =>
            {
                error
            }
            outcome => return outcome,
        };
        json.seek(start);
        json.skip()?;
        if self.faults.iter().all(|(faulty, _)| *faulty != known) {
            json.charge(FAULT_SIZE)?;
            let (index, pointer) = (
                json.parent.map_or(0, |it| it.1),
                pointer.trim_end_matches('/'),
            );
            let error = error.at(format_args!("/materials/{index}/{pointer}"));
            self.faults.push((known, error));
        }
        Ok(())
    }
}

impl Object for Material {
    fn read_member(&mut self, json: &mut Reader<'_>, key: &[u8]) -> Result<()> {
        match key {
            b"name" => json.read().map(|name| self.name = name),
            _ => self.read_in_group(json, 0, key),
        }
    }
}

impl Listed for Material {
    const COLLECTION: &'static str = "materials";
    const POINTER: &'static str = "/materials";
}

fn read_uv_set(json: &mut Reader<'_>) -> Result<Int> {
    let (set, expected) = (json.read::<Int>()?, "an integer");
    match set.is_present() && set.signed().is_none() {
        true => Err(ErrorKind::WrongType { expected }.into()),
        false => Ok(set),
    }
}

fn read_alpha_mode(json: &mut Reader<'_>) -> Result<AlphaMode> {
    match &*json.read::<Text>()?.get(json.text) {
        "OPAQUE" => Ok(AlphaMode::Opaque),
        "MASK" => Ok(AlphaMode::Mask),
        "BLEND" => Ok(AlphaMode::Blend),
        other => Err(Error::invalid(
            format_args!("{other:.32}"),
            "OPAQUE, MASK or BLEND",
        )),
    }
}

/// Reads RGB or RGBA, since exporters write either for the other. An empty list is no colour.
pub(super) fn read_color(json: &mut Reader<'_>) -> Result<Option<[f64; 4]>> {
    let (mut color, peek) = ([1.0_f64; 4], json.peek()?);
    match json.numbers(peek, &mut color)? {
        0 => Ok(None),
        3 | 4 if color.iter().all(|channel| channel.is_finite()) => Ok(Some(color)),
        3 | 4 => Err(Error::invalid("NaN or infinite", "finite numbers")),
        length => Err(Error::invalid(
            format_args!("{length} numbers long"),
            "3 or 4",
        )),
    }
}
