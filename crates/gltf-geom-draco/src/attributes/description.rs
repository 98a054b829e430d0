//! The descriptions of the attributes, which all come before any values.

use std::ops::Range;

use crate::connectivity::SeamSets;
use crate::connectivity::traversal::Traversal;
use crate::error::{Error, Result, require};
use crate::memory::Allocator;
use crate::mesh::{Attribute, AttributeKind, DataType};
use crate::reader::Reader;

/// Attributes whose values are stored in the same order. The specification calls it a decoder.
pub(crate) struct Group {
    /// `None` if the values are in the order of the points.
    pub traversal: Option<Traversal>,
    pub attributes: Range<usize>,
}

pub(crate) struct Description {
    pub attribute: Attribute,
    pub encoding: Encoding,
    pub group: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// The original bytes.
    Verbatim,
    Integer,
    /// Floats, as integers on a grid.
    Quantized,
    /// Unit vectors, as octahedral coordinates.
    Normal,
}

impl Description {
    /// The number of integers that stand for one value.
    pub fn integers(&self) -> usize {
        match self.encoding {
            Encoding::Normal => 2,
            _ => self.attribute.components,
        }
    }

    pub fn is_integer_triple(&self) -> bool {
        self.encoding != Encoding::Verbatim && self.integers() == 3
    }
}

/// `seam_sets` is `None` for a sequential mesh.
pub(crate) fn read_groups(
    reader: &mut Reader<'_>,
    seam_sets: Option<&SeamSets<'_>>,
    allocator: Allocator<'_>,
) -> Result<(Vec<Group>, Vec<Description>)> {
    let (mut groups, mut is_taken) = (Vec::new(), [false; 129]);
    for _ in 0..reader.u8()? {
        let traversal = seam_sets.map(|sets| read_traversal(reader, sets, &mut is_taken));
        groups.push(Group {
            traversal: traversal.transpose()?,
            attributes: 0..0,
        });
    }

    let mut descriptions = Vec::new();
    for (number, group) in groups.iter_mut().enumerate() {
        let (first, count) = (descriptions.len(), reader.varint()?);
        require(count > 0, "a group of attributes is empty")?;
        for _ in 0..count {
            let description = Description {
                attribute: read_attribute(reader)?,
                encoding: Encoding::Verbatim,
                group: number,
            };
            allocator.push(&mut descriptions, description)?;
        }
        for description in &mut descriptions[first..] {
            description.encoding = read_encoding(reader, description.attribute)?;
        }
        group.attributes = first..descriptions.len();
    }
    Ok((groups, descriptions))
}

fn read_traversal(
    reader: &mut Reader<'_>,
    seam_sets: &SeamSets<'_>,
    is_taken: &mut [bool; 129],
) -> Result<Traversal> {
    let [set, per_corner, method] = reader.array()?;
    // The positions have a negative number, and no seams.
    let set = usize::from(set).min(128);
    let place = seam_sets.place_of(set).filter(|_| set < 128);
    let is_free = !std::mem::replace(&mut is_taken[set], true);
    let exists = place.is_some() || set == 128;
    require(
        is_free && exists,
        "an attribute names the wrong set of seams",
    )?;
    match (per_corner, method, place) {
        (0, 0, _) => Ok(Traversal::DepthFirst),
        (0, 1, _) => Ok(Traversal::PredictionDegree),
        (1.., 0, Some(place)) => Ok(Traversal::WithinSeams(place)),
        _ => Err(Error::Damaged("an attribute's traversal is unknown")),
    }
}

fn read_attribute(reader: &mut Reader<'_>) -> Result<Attribute> {
    use {AttributeKind::*, DataType::*};
    const KINDS: [AttributeKind; 5] = [Position, Normal, Color, TexCoord, Generic];
    const TYPES: [DataType; 11] = [I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Bool];

    let [kind, data_type, components, normalized] = reader.array()?.map(usize::from);
    require(components > 0, "an attribute has no components")?;
    let kind = match kind {
        // Builds with the transcoder can write tangents, materials, joints and weights as such.
        5..=8 => Some(&Generic),
        _ => KINDS.get(kind),
    };
    let data_type = TYPES.get(data_type.wrapping_sub(1));
    Ok(Attribute {
        id: reader.varint()?,
        kind: *kind.ok_or(Error::Damaged("an attribute's kind is unknown"))?,
        data_type: *data_type.ok_or(Error::Damaged("an attribute's data type is unknown"))?,
        components,
        normalized: normalized > 0,
    })
}

fn read_encoding(reader: &mut Reader<'_>, attribute: Attribute) -> Result<Encoding> {
    use DataType::*;
    match (reader.u8()?, attribute.data_type) {
        (0, _) => Ok(Encoding::Verbatim),
        (1, I8 | U8 | I16 | U16 | I32 | U32) => Ok(Encoding::Integer),
        (2, F32) => Ok(Encoding::Quantized),
        (3, F32) if attribute.components == 3 => Ok(Encoding::Normal),
        _ => Err(Error::Damaged(
            "an attribute's encoding does not suit its type",
        )),
    }
}
