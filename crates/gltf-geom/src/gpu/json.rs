//! An upload plan as `layout.json`. This is a stored format: fields may be added, never changed.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::description::{Description, Surface};
use super::{Api, Attribute, Constant, Draw, Indices, PlannedPrimitive, Repack, UploadPlan};
use crate::scene::{Placement, PosedScene};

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
        let mut map = serializer.serialize_map(None)?;
        plan_entries(&mut map, self, &[])?;
        map.end()
    }
}

impl Serialize for Description<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (scene, mut map) = (self.scene.as_ref(), serializer.serialize_map(None)?);
        plan_entries(&mut map, self.plan, &self.surfaces)?;
        let placements = scene.map(|(scene, _)| {
            List(
                scene
                    .placements()
                    .iter()
                    .map(move |placement| Placed::of(scene, placement)),
            )
        });
        map.serialize_entry("origin", &scene.map(|(_, origin)| origin))?;
        map.serialize_entry("placements", &placements)?;
        map.serialize_entry("joints", &self.joints)?;
        map.end()
    }
}

fn plan_entries<M: SerializeMap>(
    map: &mut M,
    plan: &UploadPlan<'_>,
    surfaces: &[Surface],
) -> Result<(), M::Error> {
    let (api, primitives) = (plan.api(), plan.primitives().iter().enumerate());
    let primitives = primitives.map(|(n, primitive)| In(api, (primitive, surfaces.get(n))));
    map.serialize_entry("version", &VERSION)?;
    map.serialize_entry("api", api.name())?;
    map.serialize_entry("size", &plan.size())?;
    map.serialize_entry("index_size", &plan.index_size())?;
    map.serialize_entry("primitives", &List(primitives))
}

#[derive(serde::Serialize)]
struct Placed<'s> {
    mesh: usize,
    node: Option<usize>,
    instance: Option<usize>,
    matrix: [f64; 16],
    mirrored: bool,
    weights: &'s [f64],
    skin: Option<usize>,
    matrix_after_skin: Option<[f64; 16]>,
}

impl<'s> Placed<'s> {
    fn of(scene: &'s PosedScene<'_>, placement: &Placement) -> Self {
        Self {
            mesh: placement.mesh(),
            node: placement.node(),
            instance: placement.instance(),
            matrix: placement.matrix(),
            mirrored: placement.is_mirrored(),
            weights: scene.weights(placement),
            skin: placement.skin(),
            matrix_after_skin: placement.skin().map(|_| scene.matrix_after_skin(placement)),
        }
    }
}

#[derive(serde::Serialize)]
struct Binding {
    offset: usize,
    stride: usize,
}

impl Serialize for In<(&PlannedPrimitive<'_>, Option<&Surface>)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(api, (primitive, surface)), mut map) = (self, serializer.serialize_map(None)?);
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
        if let Some(surface) = surface {
            map.serialize_entry("material", &surface.material)?;
            map.serialize_entry("bounds", &surface.bounds)?;
            map.serialize_entry("uv_set", &surface.uv_set)?;
            map.serialize_entry("uv_transform", &surface.uv_transform)?;
        }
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
            Self::Layout => "layout",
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
