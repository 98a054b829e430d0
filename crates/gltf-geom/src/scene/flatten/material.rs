//! What a primitive's material does to its UVs and colours.

use std::collections::HashMap;

use glam::{DAffine2, DMat2, DVec2};

use super::warnings::Warnings;
use crate::document::{self, Item, TextureInfo};
use crate::error::{Error, Result};
use crate::memory;
use crate::mesh::Primitive;
use crate::scene::PosedScene;
use crate::scene::animation::MaterialProperty;
use crate::scene::faults::are_finite;

/// The part of a material that flattening applies, at rest.
#[derive(Debug, Clone, Copy)]
pub(super) struct Material {
    /// The position in `/materials`; `None` for the default material.
    pub index: Option<usize>,
    pub uv_set: usize,
    /// The UV set that tangents follow.
    pub normal_uv_set: usize,
    /// Whether it has a base colour texture, which `uv_set` is then for.
    pub has_texture: bool,
    /// Whether it is applied to any primitive's UVs.
    pub maps_uvs: bool,
    uv_offset: [f64; 2],
    uv_rotation: [f64; 1],
    uv_scale: [f64; 2],
    base_color: [f64; 4],
}

/// What a result needs of a material, such that a fault there is an error.
#[derive(Debug, Clone, Copy)]
pub(super) struct Needs {
    pub uvs: bool,
    pub tangents: bool,
    pub color: bool,
    /// Implies `uvs` for a material that has a base colour texture.
    pub texture: bool,
}

/// The materials in use. The first is the default material.
pub(super) struct Materials {
    pub list: Vec<Material>,
    /// From a position in `/materials` to one in `list`.
    slots: HashMap<usize, usize>,
    /// For a malformed one in `list`, the faults of its UVs, its tangents' UVs and its colour.
    faults: HashMap<usize, [Option<Error>; 3]>,
}

impl Materials {
    pub fn new() -> Self {
        Self {
            list: vec![Material::DEFAULT],
            faults: HashMap::new(),
            slots: HashMap::new(),
        }
    }

    /// The position in the list of a primitive's material, or of the default if it is dangling.
    pub fn slot(
        &mut self,
        primitive: &Primitive<'_>,
        needs: Needs,
        warnings: &mut Warnings,
    ) -> Result<usize> {
        let reference = primitive.json.material;
        // A negative number is how some exporters say "none".
        if !reference.is_present() || reference.signed().is_some_and(|index| index < 0) {
            return Ok(0);
        }
        let slot = match reference
            .position()
            .and_then(|index| self.slots.get(&index))
        {
            Some(&slot) => slot,
            None => {
                let found = primitive.source.materials().and_then(|materials| {
                    let index = reference.reference("materials", materials.len());
                    let index = index.map_err(|error| primitive.blame(error.inside("material")))?;
                    Ok((index, &materials[index]))
                });
                let is_needed = needs.uvs || needs.tangents || needs.color;
                match warnings.tolerate(found, is_needed, format_args!("a material"))? {
                    Some((index, item)) => self.add(index, item, warnings)?,
                    None => return Ok(0),
                }
            }
        };
        let needed = [
            self.list[slot].needs_uvs(needs),
            needs.tangents,
            needs.color,
        ]
        .into_iter();
        let faults = needed.zip(self.faults.get(&slot).into_iter().flatten());
        let mut faults =
            faults.filter_map(|(is_needed, fault)| fault.as_ref().filter(|_| is_needed));
        faults.next().cloned().map_or(Ok(slot), Err)
    }

    /// Adds the sound parts of a material, and notes the faults of the others.
    fn add(
        &mut self,
        index: usize,
        item: &Item<document::Material>,
        warnings: &mut Warnings,
    ) -> Result<usize> {
        let mut material = Material {
            index: Some(index),
            has_texture: item.lenient().base_color_texture().is_some(),
            ..Material::DEFAULT
        };
        let faults = [
            item.checked_main_texture()
                .and_then(|texture| material.set_uvs(texture)),
            item.checked_normal_uv_set()
                .map(|set| material.normal_uv_set = set),
            item.base_color().map(|color| material.base_color = color),
        ];
        let faults = faults.map(|part| Some(part.err()?.at(format_args!("/materials/{index}"))));

        let slot = self.list.len();
        if let Some(fault) = faults.iter().flatten().next().cloned().or(item.get().err()) {
            warnings.tolerate::<()>(Err(fault), false, format_args!("part of material {index}"))?;
            self.faults.insert(slot, faults);
        }
        self.slots.insert(index, slot);
        memory::push(&mut self.list, material).map(|()| slot)
    }
}

/// A material in one pose.
#[derive(Debug, Clone, Copy)]
pub(super) struct PosedMaterial {
    pub uv_transform: Option<DAffine2>,
    pub base_color: [f32; 4],
}

impl Material {
    const DEFAULT: Self = Self {
        index: None,
        uv_set: 0,
        normal_uv_set: 0,
        has_texture: false,
        maps_uvs: false,
        uv_offset: [0.0; 2],
        uv_rotation: [0.0],
        uv_scale: [1.0; 2],
        base_color: [1.0; 4],
    };

    pub fn needs_uvs(&self, needs: Needs) -> bool {
        needs.uvs || (needs.texture && self.has_texture)
    }

    fn set_uvs(&mut self, texture: Option<&TextureInfo>) -> Result<()> {
        if let Some(transform) = texture.and_then(|it| it.extensions.transform.as_ref()) {
            let offset = transform.offset.unwrap_or(self.uv_offset);
            let rotation = transform.rotation.map_or(self.uv_rotation, |angle| [angle]);
            let scale = transform.scale.unwrap_or(self.uv_scale);
            if ![&offset[..], &rotation, &scale].into_iter().all(are_finite) {
                return Err(Error::invalid(
                    "given a texture transform that is NaN or infinite",
                    "finite numbers",
                ));
            }
            (self.uv_offset, self.uv_rotation, self.uv_scale) = (offset, rotation, scale);
        }
        self.uv_set = texture.map_or(0, TextureInfo::uv_set);
        Ok(())
    }

    /// Applies the scene's animation. The base colour is white unless it is needed.
    pub fn posed(
        mut self,
        scene: &PosedScene<'_>,
        needs: Needs,
        warnings: &mut Warnings,
    ) -> Result<PosedMaterial> {
        let (index, needs_uvs) = (self.index, self.needs_uvs(needs));
        let mut animate = |property, is_required, value: &mut [f64]| {
            let animated = index.and_then(|index| scene.material_value(index, property));
            let what = format_args!("the animation of a material");
            if let Some(animated) = warnings.tolerate(animated.transpose(), is_required, what)? {
                let parts = value.iter_mut().zip(animated.unwrap_or_default());
                parts.for_each(|(part, animated)| *part = *animated);
            }
            Ok::<_, Error>(())
        };
        if self.maps_uvs {
            animate(MaterialProperty::UvOffset, needs_uvs, &mut self.uv_offset)?;
            animate(
                MaterialProperty::UvRotation,
                needs_uvs,
                &mut self.uv_rotation,
            )?;
            animate(MaterialProperty::UvScale, needs_uvs, &mut self.uv_scale)?;
        }
        if needs.color {
            animate(MaterialProperty::BaseColor, true, &mut self.base_color)?;
        } else {
            self.base_color = [1.0; 4];
        }

        // KHR_texture_transform scales, then rotates, then offsets. With v pointing down, its
        // counter-clockwise rotation is the negative of the usual one.
        let transform = DAffine2 {
            matrix2: DMat2::from_scale_angle(DVec2::from(self.uv_scale), -self.uv_rotation[0]),
            translation: self.uv_offset.into(),
        };
        Ok(PosedMaterial {
            uv_transform: (transform != DAffine2::IDENTITY).then_some(transform),
            base_color: self.base_color.map(|channel| channel as f32),
        })
    }
}
