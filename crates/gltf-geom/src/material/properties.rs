//! A material, with a method for each row of the table of properties.

use super::reference::TextureRef;
use crate::document::{self, AlphaMode, MaterialProperty, MaterialValue, material_table};
use crate::error::Result;
use crate::handle::{List, handle};

handle! {
    /// One entry of `/materials`.
    ///
    /// Each property of core glTF, the ratified `KHR_materials` extensions and specular-glossiness
    /// is a method. What the file leaves out has the specification's default, with which an
    /// extension has no effect. A malformed property is an error, and costs no other.
    Material(document::Material) in materials
}

handle! {
    /// One of KHR_materials_variants' named choices of materials, such as a shoe's colour scheme.
    Variant(document::Variant) in variants
}

/// One of a material's properties, for code that treats them all alike.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Property<'a> {
    /// The name of its method, such as `metallic_factor`.
    pub name: &'static str,
    /// Where it is below the material, such as `pbrMetallicRoughness/metallicFactor`.
    pub pointer: &'static str,
    /// What its method returns.
    pub value: Result<Value<'a>>,
}

/// The value of a [`Property`].
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    /// A factor, an angle or a length.
    Number(f32),
    /// A linear colour.
    Rgb([f32; 3]),
    /// A linear colour and its alpha.
    Rgba([f32; 4]),
    /// Yes or no.
    Flag(bool),
    /// What alpha does.
    AlphaMode(AlphaMode),
    /// A texture, if there is one.
    Texture(Option<TextureRef<'a>>),
}

impl<'a> Material<'a> {
    /// The linear base colour factor or, for specular-glossiness, the diffuse factor.
    pub fn base_color(&self) -> Result<[f32; 4]> {
        Ok(self.item.base_color()?.map(|channel| channel as f32))
    }

    /// The base colour texture or, for specular-glossiness, the diffuse texture.
    pub fn base_color_texture(&self) -> Result<Option<TextureRef<'a>>> {
        let json = self.item.needing_pointer(document::SPECULAR_GLOSSINESS)?;
        self.texture(json.base_color_properties().1.row().pointer)
    }

    /// Whether the material uses specular-glossiness. Metallic-roughness is then only a fallback.
    pub fn is_specular_glossiness(&self) -> Result<bool> {
        self.item.has(document::SPECULAR_GLOSSINESS)
    }

    /// Whether KHR_materials_unlit has the base colour drawn as it is.
    pub fn is_unlit(&self) -> Result<bool> {
        self.item.has(document::UNLIT)
    }

    /// Every property that has a method of its own below, whether or not the file gives it.
    pub fn properties(&self) -> List<'a, Property<'a>> {
        let rows = document::MATERIAL_ROWS.len();
        List::new(self.source, self.index, rows, |source, material, row| {
            let row = &document::MATERIAL_ROWS[row];
            let value = Self::at(source, material).value(row.property);
            Property {
                name: row.name,
                pointer: row.pointer,
                value,
            }
        })
    }

    /// Every well-formed texture reference that the material has, also in unknown extensions.
    pub fn textures(&self) -> List<'a, Result<TextureRef<'a>>> {
        let count = self.item.lenient().textures.len();
        List::new(self.source, self.index, count, TextureRef::new)
    }

    #[inline]
    fn value(&self, property: MaterialProperty) -> Result<Value<'a>> {
        Ok(match self.item.value(property)? {
            MaterialValue::Number(number) => Value::Number(number as f32),
            MaterialValue::Rgb(color) => Value::Rgb(color.map(|channel| channel as f32)),
            MaterialValue::Rgba(color) => Value::Rgba(color.map(|channel| channel as f32)),
            MaterialValue::Flag(flag) => Value::Flag(flag),
            MaterialValue::AlphaMode(mode) => Value::AlphaMode(mode),
            MaterialValue::Texture => Value::Texture(self.texture(property.row().pointer)?),
        })
    }

    fn texture(&self, pointer: &'static str) -> Result<Option<TextureRef<'a>>> {
        let position = self
            .item
            .needing_pointer(pointer)?
            .texture_position(pointer);
        position
            .map(|index| TextureRef::new(self.source, self.index, index))
            .transpose()
    }
}

macro_rules! methods {
    ($($group:literal {
        $($(#[$about:meta])* $key:literal => $name:ident: $kind:ident $(= $default:expr)?,)*
    })*) => {
        impl<'a> Material<'a> {$($(
            $(#[$about])*
            #[doc = concat!("\n\n`", $group, $key, "`", $(", by default `", stringify!($default), "`",)? ".")]
            pub fn $name(&self) -> Result<methods!(@type $kind)> {
                match self.value(MaterialProperty::$name)? {
                    Value::$kind(value) => Ok(value),
                    _ => unreachable!("one row of the table gives both kinds"),
                }
            }
        )*)*}
    };
    (@type Number) => { f32 };
    (@type Rgb) => { [f32; 3] };
    (@type Rgba) => { [f32; 4] };
    (@type Flag) => { bool };
    (@type AlphaMode) => { AlphaMode };
    (@type Texture) => { Option<TextureRef<'a>> };
}
material_table!(methods);
