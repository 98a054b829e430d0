//! The one table of material properties: core glTF's, the ratified `KHR_materials` extensions', and
//! specular-glossiness's.

/// Passes the table to the macro `$derive`. Each group starts with its pointer below a material,
/// and each row has a property's key, its name here, its kind and its default.
macro_rules! material_table {
    ($derive:ident) => {
        $derive! {
            "" {
                /// The tangent-space normal map. Its reference has a `scale`.
                "normalTexture" => normal_texture: Texture,
                /// Ambient occlusion, in the red channel. Its reference has a `strength`.
                "occlusionTexture" => occlusion_texture: Texture,
                /// The colour of emitted light, in sRGB.
                "emissiveTexture" => emissive_texture: Texture,
                /// The linear colour of emitted light.
                "emissiveFactor" => emissive_factor: Rgb = [0.0; 3],
                /// What the base colour's alpha does.
                "alphaMode" => alpha_mode: AlphaMode = AlphaMode::Opaque,
                /// The least alpha that is drawn in mask mode.
                "alphaCutoff" => alpha_cutoff: Number = 0.5,
                /// Whether back faces are drawn.
                "doubleSided" => double_sided: Flag = false,
            }
            "pbrMetallicRoughness/" {
                /// The metallic-roughness workflow's own colour. `base_color` serves both workflows.
                "baseColorFactor" => pbr_base_color_factor: Rgba = [1.0; 4],
                /// That workflow's own colour texture. `base_color_texture` serves both workflows.
                "baseColorTexture" => pbr_base_color_texture: Texture,
                /// 0 for a dielectric and 1 for a metal.
                "metallicFactor" => metallic_factor: Number = 1.0,
                /// The perceptual roughness.
                "roughnessFactor" => roughness_factor: Number = 1.0,
                /// Roughness in the green channel, and metalness in the blue.
                "metallicRoughnessTexture" => metallic_roughness_texture: Texture,
            }
            "extensions/" {}
            "extensions/KHR_materials_anisotropy/" {
                /// How far highlights are stretched.
                "anisotropyStrength" => anisotropy_strength: Number = 0.0,
                /// The direction of the stretch from the tangent, in radians.
                "anisotropyRotation" => anisotropy_rotation: Number = 0.0,
                /// The direction in the red and green channels, and the strength in the blue.
                "anisotropyTexture" => anisotropy_texture: Texture,
            }
            "extensions/KHR_materials_clearcoat/" {
                /// The intensity of the clear coat.
                "clearcoatFactor" => clearcoat_factor: Number = 0.0,
                /// The coat's intensity, in the red channel.
                "clearcoatTexture" => clearcoat_texture: Texture,
                /// The coat's roughness.
                "clearcoatRoughnessFactor" => clearcoat_roughness_factor: Number = 0.0,
                /// The coat's roughness, in the green channel.
                "clearcoatRoughnessTexture" => clearcoat_roughness_texture: Texture,
                /// The coat's normal map. Its reference has a `scale`.
                "clearcoatNormalTexture" => clearcoat_normal_texture: Texture,
            }
            "extensions/KHR_materials_diffuse_transmission/" {
                /// The share of diffuse light that passes through.
                "diffuseTransmissionFactor" => diffuse_transmission_factor: Number = 0.0,
                /// That share, in the alpha channel.
                "diffuseTransmissionTexture" => diffuse_transmission_texture: Texture,
                /// The linear colour of the diffuse light that passes through.
                "diffuseTransmissionColorFactor" => diffuse_transmission_color_factor: Rgb = [1.0; 3],
                /// That colour, in sRGB.
                "diffuseTransmissionColorTexture" => diffuse_transmission_color_texture: Texture,
            }
            "extensions/KHR_materials_dispersion/" {
                /// 20 divided by the Abbe number.
                "dispersion" => dispersion: Number = 0.0,
            }
            "extensions/KHR_materials_emissive_strength/" {
                /// A multiplier of the emitted light.
                "emissiveStrength" => emissive_strength: Number = 1.0,
            }
            "extensions/KHR_materials_ior/" {
                /// The index of refraction.
                "ior" => ior: Number = 1.5,
            }
            "extensions/KHR_materials_iridescence/" {
                /// The intensity of a thin film's colours.
                "iridescenceFactor" => iridescence_factor: Number = 0.0,
                /// That intensity, in the red channel.
                "iridescenceTexture" => iridescence_texture: Texture,
                /// The film's index of refraction.
                "iridescenceIor" => iridescence_ior: Number = 1.3,
                /// The film's least thickness, in nanometres.
                "iridescenceThicknessMinimum" => iridescence_thickness_minimum: Number = 100.0,
                /// The film's greatest thickness, in nanometres.
                "iridescenceThicknessMaximum" => iridescence_thickness_maximum: Number = 400.0,
                /// The thickness between those two, in the green channel.
                "iridescenceThicknessTexture" => iridescence_thickness_texture: Texture,
            }
            "extensions/KHR_materials_pbrSpecularGlossiness/" {
                /// The specular-glossiness workflow's linear diffuse colour.
                "diffuseFactor" => diffuse_factor: Rgba = [1.0; 4],
                /// That colour, in sRGB.
                "diffuseTexture" => diffuse_texture: Texture,
                /// That workflow's linear specular colour.
                "specularFactor" => specular_glossiness_factor: Rgb = [1.0; 3],
                /// That workflow's glossiness.
                "glossinessFactor" => glossiness_factor: Number = 1.0,
                /// The specular colour in sRGB, and glossiness in the alpha channel.
                "specularGlossinessTexture" => specular_glossiness_texture: Texture,
            }
            "extensions/KHR_materials_sheen/" {
                /// The linear colour of the sheen.
                "sheenColorFactor" => sheen_color_factor: Rgb = [0.0; 3],
                /// That colour, in sRGB.
                "sheenColorTexture" => sheen_color_texture: Texture,
                /// The sheen's roughness.
                "sheenRoughnessFactor" => sheen_roughness_factor: Number = 0.0,
                /// That roughness, in the alpha channel.
                "sheenRoughnessTexture" => sheen_roughness_texture: Texture,
            }
            "extensions/KHR_materials_specular/" {
                /// The strength of a dielectric's specular reflection.
                "specularFactor" => specular_factor: Number = 1.0,
                /// That strength, in the alpha channel.
                "specularTexture" => specular_texture: Texture,
                /// The linear colour of that reflection at normal incidence.
                "specularColorFactor" => specular_color_factor: Rgb = [1.0; 3],
                /// That colour, in sRGB.
                "specularColorTexture" => specular_color_texture: Texture,
            }
            "extensions/KHR_materials_transmission/" {
                /// The share of light that passes through the surface.
                "transmissionFactor" => transmission_factor: Number = 0.0,
                /// That share, in the red channel.
                "transmissionTexture" => transmission_texture: Texture,
            }
            "extensions/KHR_materials_unlit/" {}
            "extensions/KHR_materials_volume/" {
                /// The thickness in the mesh's units; 0 for a thin wall.
                "thicknessFactor" => thickness_factor: Number = 0.0,
                /// A multiplier of the thickness, in the green channel.
                "thicknessTexture" => thickness_texture: Texture,
                /// The distance at which white light has turned to the attenuation colour.
                "attenuationDistance" => attenuation_distance: Number = f64::INFINITY,
                /// The linear colour that white light turns to inside the volume.
                "attenuationColor" => attenuation_color: Rgb = [1.0; 3],
            }
        }
    };
}
pub(crate) use material_table;

/// What the alpha of a material's base colour does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// A fragment is drawn if its alpha is at least the cutoff.
    Mask,
    /// It blends the fragment with what lies behind.
    Blend,
}

/// The value of a property. Textures are kept apart, with those that the table lacks.
#[derive(Debug, Clone, Copy)]
pub(crate) enum MaterialValue {
    Number(f64),
    Rgb([f64; 3]),
    Rgba([f64; 4]),
    Flag(bool),
    AlphaMode(AlphaMode),
    Texture,
}

/// One row of the table.
#[derive(Debug)]
pub(crate) struct MaterialRow {
    pub property: MaterialProperty,
    pub name: &'static str,
    pub key: &'static str,
    /// Where the property is, below its material.
    pub pointer: &'static str,
    pub default: MaterialValue,
}

macro_rules! rows {
    ($($group:literal {
        $($(#[$about:meta])* $key:literal => $name:ident: $kind:ident $(= $default:expr)?,)*
    })*) => {
        /// A position in [`MATERIAL_ROWS`], named like the method that reads it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(non_camel_case_types)]
        pub(crate) enum MaterialProperty { $($($name,)*)* }

        pub(crate) static MATERIAL_ROWS: &[MaterialRow] = &[$($(MaterialRow {
            property: MaterialProperty::$name,
            name: stringify!($name),
            key: $key,
            pointer: concat!($group, $key),
            default: MaterialValue::$kind $(($default))?,
        },)*)*];

        /// The pointer of each object that the table describes, and its properties.
        pub(crate) static MATERIAL_GROUPS: &[(&str, &[MaterialProperty])] =
            &[$(($group, &[$(MaterialProperty::$name),*]),)*];
    };
}
material_table!(rows);

impl MaterialProperty {
    pub fn row(self) -> &'static MaterialRow {
        &MATERIAL_ROWS[self as usize]
    }
}
