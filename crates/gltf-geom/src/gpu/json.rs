//! An upload plan as `layout.json`. This is a stored format: fields may be added, never changed.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Api, Attribute, Constant, Draw, Indices, PlannedPrimitive, Repack, UploadPlan};

const VERSION: u32 = 1;

/// Part of a plan, with the API whose names it is written in.
struct In<T>(Api, T);

/// A list that is made as it is written.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl Serialize for UploadPlan<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (api, mut map) = (self.api(), serializer.serialize_map(None)?);
        map.serialize_entry("version", &VERSION)?;
        map.serialize_entry("api", api.name())?;
        map.serialize_entry("size", &self.size())?;
        map.serialize_entry("index_size", &self.index_size())?;
        map.serialize_entry(
            "primitives",
            &List(self.primitives().iter().map(|primitive| In(api, primitive))),
        )?;
        map.end()
    }
}

#[derive(serde::Serialize)]
struct Binding {
    offset: usize,
    stride: usize,
}

impl Serialize for In<&PlannedPrimitive<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(api, primitive), mut map) = (self, serializer.serialize_map(None)?);
        let draw = &primitive.draw;
        let bindings = primitive.bindings.iter().map(|binding| Binding {
            offset: binding.offset,
            stride: binding.stride,
        });
        map.serialize_entry("mesh", &primitive.mesh)?;
        map.serialize_entry("primitive", &primitive.primitive)?;
        constant(
            &mut map,
            ["topology", "topology_number"],
            api.topology(draw.mode),
        )?;
        map.serialize_entry("vertices", &primitive.vertices)?;
        map.serialize_entry("count", &draw.count)?;
        map.serialize_entry(
            "indices",
            &draw.indices.map(|indices| In(api, (draw, indices))),
        )?;
        map.serialize_entry("bindings", &List(bindings))?;
        map.serialize_entry("attributes", &In(api, &primitive.attributes[..]))?;
        map.serialize_entry(
            "targets",
            &List(primitive.targets.iter().map(|target| In(api, &target[..]))),
        )?;
        map.end()
    }
}

impl Serialize for In<(&Draw, Indices)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(api, (draw, indices)), mut map) = (self, serializer.serialize_map(None)?);
        constant(
            &mut map,
            ["format", "format_number"],
            api.index_type(indices.component),
        )?;
        map.serialize_entry("offset", &indices.offset)?;
        map.serialize_entry("count", &draw.count)?;
        map.serialize_entry("restart", &indices.restart)?;
        map.serialize_entry("repack", &indices.repack)?;
        map.end()
    }
}

impl Serialize for In<&[Attribute<'_>]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.1
                .iter()
                .map(|attribute| (attribute.name, In(self.0, attribute))),
        )
    }
}

impl Serialize for In<&Attribute<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(api, attribute), mut map) = (self, serializer.serialize_map(None)?);
        let format = attribute.format;
        constant(
            &mut map,
            ["format", "format_number"],
            api.vertex_format(format),
        )?;
        map.serialize_entry("offset", &attribute.offset)?;
        map.serialize_entry("stride", &attribute.stride)?;
        map.serialize_entry("size", &format.components)?;
        map.serialize_entry("normalized", &format.encoding.is_normalized())?;
        map.serialize_entry("integer", &format.encoding.is_integer())?;
        map.serialize_entry("components", &attribute.stored.element.rows())?;
        map.serialize_entry("binding", &attribute.binding)?;
        map.serialize_entry(
            "relative_offsets",
            &attribute.column_offsets().collect::<Vec<_>>(),
        )?;
        map.serialize_entry("repack", &attribute.repack)?;
        map.end()
    }
}

/// As its name in lower case.
impl Serialize for Repack {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Format => "format",
            Self::Stride => "stride",
            Self::Alignment => "alignment",
            Self::Sparse => "sparse",
            Self::Zeros => "zeros",
            Self::Topology => "topology",
            Self::Restart => "restart",
        })
    }
}

fn constant<M: SerializeMap>(
    map: &mut M,
    [name, number]: [&str; 2],
    constant: Option<Constant>,
) -> Result<(), M::Error> {
    map.serialize_entry(name, &constant.as_ref().map(|constant| &constant.name))?;
    map.serialize_entry(number, &constant.map(|constant| constant.number))
}
