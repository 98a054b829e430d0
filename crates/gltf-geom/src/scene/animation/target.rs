//! What a channel sets, by its path or by KHR_animation_pointer.

use crate::document;
use crate::element::ElementType::{self, Scalar, Vec2, Vec3, Vec4};
use crate::error::{ErrorKind, Result};
use crate::memory::Budget;
use crate::source::Source;

/// What a channel sets on its node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Property {
    /// Three values for each key.
    Translation,
    /// A quaternion for each key: x, y, z and w.
    Rotation,
    /// Three values for each key.
    Scale,
    /// A value for each morph target, for each key.
    Weights,
    /// KHR_node_visibility's flag, through KHR_animation_pointer: 0 hides the node.
    Visible,
    /// The weight of this one morph target, through KHR_animation_pointer.
    Weight(usize),
}

/// The properties of a material that flattening applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::scene) enum MaterialProperty {
    BaseColor,
    UvOffset,
    UvRotation,
    UvScale,
}

/// An item, by its position in its array, and a property of it that bears on geometry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::scene) enum Target {
    Node(usize, Property),
    /// The property is [`Property::Weights`] or [`Property::Weight`].
    Mesh(usize, Property),
    Material(usize, MaterialProperty),
}

impl Target {
    /// What a channel sets, unless that leaves geometry alone.
    pub fn of(
        source: &Source<'_>,
        channel: &document::Channel,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>> {
        let target = channel
            .target
            .as_ref()
            .ok_or(ErrorKind::Missing { property: "target" })?;
        if let Some(pointer) = channel.pointer() {
            let Some((collection, index, path)) = split(pointer) else {
                return Ok(None);
            };
            return Self::at(source, collection, index, path, budget);
        }
        // A node that does not exist moves no vertex.
        let count = source.nodes()?.len();
        if target.node.position().is_some_and(|node| node >= count) {
            return Ok(None);
        }
        let node = target.node.optional_reference("node", "nodes", count);
        let node = node.map_err(|error| error.inside("target"))?;
        let property = target.path.as_deref().and_then(property);
        Ok(node
            .zip(property)
            .map(|(node, property)| Self::Node(node, property)))
    }

    fn at(
        source: &Source<'_>,
        collection: &str,
        index: usize,
        path: &str,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>> {
        Ok(match collection {
            "nodes" if index < source.nodes()?.len() => {
                property(path).map(|property| Self::Node(index, property))
            }
            "meshes" if index < source.document.meshes.len() => property(path)
                .filter(|property| matches!(property, Property::Weights | Property::Weight(_)))
                .map(|property| Self::Mesh(index, property)),
            // Whoever uses a material that cannot be read reports that.
            "materials" => match source.materials().unwrap_or_default().get(index) {
                Some(material) => {
                    budget.spend(material.lenient().textures.len() as u64, 1)?;
                    let property = material_property(material.lenient(), path);
                    property.map(|property| Self::Material(index, property))
                }
                None => None,
            },
            _ => None,
        })
    }

    /// The types that the output accessor may have.
    pub fn elements(self) -> &'static [ElementType] {
        match self {
            Self::Node(_, Property::Translation | Property::Scale) => &[Vec3],
            Self::Node(_, Property::Rotation) => &[Vec4],
            Self::Material(_, MaterialProperty::BaseColor) => &[Vec4, Vec3],
            Self::Material(_, MaterialProperty::UvOffset | MaterialProperty::UvScale) => &[Vec2],
            _ => &[Scalar],
        }
    }

    /// The property, unless it is a material's.
    pub fn property(self) -> Option<Property> {
        match self {
            Self::Node(_, property) | Self::Mesh(_, property) => Some(property),
            Self::Material(..) => None,
        }
    }
}

/// `/nodes/3/weights/0` as `nodes`, 3 and `weights/0`.
fn split(pointer: &str) -> Option<(&str, usize, &str)> {
    let (collection, rest) = pointer.strip_prefix('/')?.split_once('/')?;
    let (index, path) = rest.split_once('/')?;
    Some((collection, index.parse().ok()?, path))
}

fn property(path: &str) -> Option<Property> {
    Some(match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        "extensions/KHR_node_visibility/visible" => Property::Visible,
        _ => Property::Weight(path.strip_prefix("weights/")?.parse().ok()?),
    })
}

fn material_property(material: &document::Material, path: &str) -> Option<MaterialProperty> {
    if path == material.base_color_pointer() {
        return Some(MaterialProperty::BaseColor);
    }
    let (texture, name) = path.split_once("/extensions/KHR_texture_transform/")?;
    if !std::ptr::eq(material.texture(texture)?, material.main_texture()?) {
        return None;
    }
    match name {
        "offset" => Some(MaterialProperty::UvOffset),
        "rotation" => Some(MaterialProperty::UvRotation),
        "scale" => Some(MaterialProperty::UvScale),
        _ => None,
    }
}
