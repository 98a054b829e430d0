//! Plans the attributes that are asked for by their name in the file.

use std::collections::BTreeSet;

use super::morph::Attribute;
use crate::accessor::Layout;
use crate::decode::{Plan, ReadAs};
use crate::error::{ErrorKind, Result};
use crate::mesh::{Primitive, Semantic};

/// The form that one attribute has in the output, which holds every primitive's values.
pub(super) struct NamedColumn {
    pub name: String,
    pub components: usize,
    pub is_integer: bool,
    /// What fills the floats that a primitive with fewer components lacks.
    pub padding: f32,
}

impl NamedColumn {
    /// Fails unless one of the primitives has the attribute.
    pub fn of<'s>(
        name: &str,
        primitives: impl Iterator<Item = Primitive<'s>> + Clone,
    ) -> Result<Self> {
        let semantic = Semantic::from_name(name);
        let mut column = Self {
            name: name.to_owned(),
            components: 0,
            // Quantized positions and UVs are integers only in how they are stored.
            is_integer: matches!(semantic, None | Some(Semantic::Joints(_))),
            padding: if semantic.is_some() { 1.0 } else { f32::NAN },
        };
        for primitive in primitives.clone() {
            if let Some(format) = column.layout(&primitive, None)?.map(|it| it.format()) {
                column.components = column.components.max(format.components());
                column.is_integer &= !format.normalized && format.component.restart().is_some();
            }
        }
        if column.components > 0 {
            return Ok(column);
        }
        let names: BTreeSet<_> = primitives.flat_map(|it| it.attribute_names()).collect();
        let available = match names.into_iter().take(32).collect::<Vec<_>>() {
            names if names.is_empty() => "the scene draws nothing".to_owned(),
            names => format!("the scene has {}", names.join(", ")),
        };
        Err(ErrorKind::NotFound {
            what: format!("attribute {name}"),
            available,
        }
        .into())
    }

    /// Adds a primitive's values to the plan, with the offsets of those of `targets` that have any.
    pub fn request(
        &self,
        primitive: &Primitive<'_>,
        targets: impl Iterator<Item = usize>,
        reads: &mut Plan<'_>,
    ) -> Result<Option<Attribute>> {
        let Some(layout) = self.layout(primitive, None)? else {
            return Ok(None);
        };
        let base = reads.add(
            layout,
            if self.is_integer {
                ReadAs::Indices
            } else {
                ReadAs::Floats
            },
        )?;
        let mut offsets = Vec::new();
        for target in targets.filter(|_| !self.is_integer) {
            if let Some(layout) = self.layout(primitive, Some(target))? {
                offsets.push((target, reads.add(layout, ReadAs::Floats)?));
            }
        }
        Ok(Some(Attribute {
            base,
            targets: offsets.into(),
        }))
    }

    /// The bytes of one vertex.
    pub fn vertex_size(&self) -> usize {
        self.components
            * if self.is_integer {
                size_of::<i64>()
            } else {
                size_of::<f32>()
            }
    }

    fn layout(&self, primitive: &Primitive<'_>, target: Option<usize>) -> Result<Option<Layout>> {
        match Semantic::from_name(&self.name) {
            Some(semantic) => primitive.semantic_layout(target, semantic),
            None => primitive.layout(target, &self.name),
        }
    }
}
