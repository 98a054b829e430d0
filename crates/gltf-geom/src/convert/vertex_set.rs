//! Groups the primitives that share vertices. Each group is converted once, and as a whole.

use std::collections::HashMap;

use super::array::Array;
use super::disjoint::DisjointSets;
use super::extensions::Extensions;
use crate::accessor::{Layout, Span};
use crate::document::EXT_MESHOPT;
use crate::element::{ComponentType, ElementType, Format};
use crate::error::Result;
use crate::kernel::{self, Largest};
use crate::material::{AlphaMode, Material};
use crate::memory::{self, Budget};
use crate::mesh::{IndexRule, Mode, Primitive, Semantic};
use crate::source::{Place, Source, Window};

/// What an attribute costs, with its accessor and its JSON.
const ATTRIBUTE_SIZE: usize = 512;

/// An attribute's semantic, without its set number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    Position,
    Normal,
    Tangent,
    TexCoord,
    Color,
    Joints,
    Weights,
    Custom,
}

/// One accessor with an element for each vertex.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Attribute {
    pub layout: Layout,
    pub kind: Kind,
    /// Whether it holds a morph target's offsets.
    pub is_offset: bool,
}

/// One way of joining the vertices.
pub(super) struct Draw<'s> {
    /// The first primitive that draws them so.
    pub primitive: Primitive<'s>,
    pub mode: Mode,
    pub indices: Option<Layout>,
    /// Whether an extension may depend on which corner of a triangle comes first.
    pub keeps_corners: bool,
}

/// A primitive, by the positions of its parts in its set.
pub(super) struct Member<'s> {
    pub primitive: Primitive<'s>,
    /// Its own attributes, and then those of each target, in the file's order.
    pub attributes: Vec<usize>,
    pub draw: usize,
}

#[derive(Default)]
pub(super) struct VertexSet<'s> {
    pub count: usize,
    pub attributes: Vec<Attribute>,
    pub draws: Vec<Draw<'s>>,
    pub members: Vec<Member<'s>>,
    /// Whether blending or an extension depends on the order of vertices or triangles.
    pub keeps_order: bool,
    /// Whether a material or an extension has lengths in the mesh's own units.
    pub keeps_units: bool,
    /// The most that a texture transform magnifies UVs, and at least 1.
    pub uv_scale: f64,
}

/// What a conversion must know of a material.
#[derive(Clone, Copy)]
struct Shading {
    is_blended: bool,
    /// KHR_materials_volume gives a thickness in the mesh's units.
    has_volume: bool,
    uv_scale: f64,
}

impl<'s> VertexSet<'s> {
    /// Resolves every primitive, which decodes any Draco streams.
    pub fn all(
        source: &'s Source<'s>,
        extensions: &Extensions,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Self>> {
        let primitives = Vec::from_iter(Primitive::all(source));
        source.unpack_draco(primitives.iter().map(|primitive| primitive.json), budget)?;

        // Each distinct attribute has a number, and remembers the first primitive to have it.
        let (mut known, mut lists) = (HashMap::new(), memory::with_capacity(primitives.len())?);
        let mut sharing = DisjointSets::new(primitives.len());
        for (number, primitive) in primitives.iter().enumerate() {
            let mut list = Vec::new();
            for attribute in attributes_of(primitive, budget)? {
                let next = known.len();
                let &mut (id, first) = known.entry(attribute).or_insert((next, number));
                sharing.join(first, number);
                list.push(id);
            }
            lists.push(list);
        }

        let (set_of, count) = sharing.into_numbers();
        let mut sets: Vec<Self> = memory::with_capacity(count)?;
        sets.resize_with(count, || Self {
            uv_scale: 1.0,
            ..Self::default()
        });
        let mut known = Vec::from_iter(known);
        known.sort_unstable_by_key(|(_, (id, _))| *id);
        let place = |(attribute, (_, first)): (Attribute, (usize, usize))| {
            let attributes = &mut sets[set_of[first]].attributes;
            attributes.push(attribute);
            attributes.len() - 1
        };
        let positions = Vec::from_iter(known.into_iter().map(place));

        let shadings = Vec::from_iter(Material::all(source)?.map(Shading::of));
        let meshes = source.document.meshes.iter();
        let is_mesh_bound =
            Vec::from_iter(meshes.map(|mesh| extensions.bind(mesh.json(source.json()))));
        let mut draws = HashMap::new();
        for ((primitive, list), set) in primitives.into_iter().zip(lists).zip(set_of) {
            let (mode, indices) = (primitive.mode()?, primitive.index_layout()?);
            let mesh = &source.document.meshes[primitive.mesh()];
            let is_bound = is_mesh_bound[primitive.mesh()]
                || extensions
                    .bind(mesh.lenient().primitives[primitive.index()].json(source.json()));
            let key = (set, mode.code(), indices.clone(), is_bound);
            let set = &mut sets[set];
            let draw = *draws.entry(key).or_insert_with(|| {
                set.draws.push(Draw {
                    primitive,
                    mode,
                    indices,
                    keeps_corners: is_bound,
                });
                set.draws.len() - 1
            });
            set.count = set.count.max(primitive.vertex_count()?);
            set.keeps_order |= primitive.json.attributes.leading().is_none();
            (set.keeps_order, set.keeps_units) =
                (set.keeps_order | is_bound, set.keeps_units | is_bound);
            for shading in materials_of(&primitive).filter_map(|material| shadings.get(material)) {
                set.keeps_order |= shading.is_blended;
                set.keeps_units |= shading.has_volume;
                set.uv_scale = set.uv_scale.max(shading.uv_scale);
            }
            let attributes = list.into_iter().map(|id| positions[id]).collect();
            set.members.push(Member {
                primitive,
                attributes,
                draw,
            });
        }
        Ok(sets)
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        let attributes = self.attributes.iter().map(|attribute| &attribute.layout);
        attributes.chain(self.draws.iter().filter_map(|draw| draw.indices.as_ref()))
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.layouts()
            .flat_map(|layout| layout.spans(0..layout.count()))
    }

    /// The bytes of all the values, as floats and `u32`.
    pub fn decoded_size(&self) -> usize {
        let size = |layout: &Layout| {
            layout
                .count()
                .saturating_mul(layout.size_as(ComponentType::F32))
        };
        self.layouts().map(size).fold(0, usize::saturating_add)
    }

    pub fn meshes(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.primitive.mesh())
    }

    /// The position among the set's attributes of one of a member's own.
    pub fn find(&self, member: &Member<'_>, semantic: Semantic) -> Option<usize> {
        let name = semantic.name();
        let position = member
            .primitive
            .attribute_names()
            .position(|other| other == name)?;
        let found = member.attributes[position];
        (self.attributes[found].kind != Kind::Custom).then_some(found)
    }
}

impl Attribute {
    pub fn is_float(&self) -> bool {
        self.layout.format().component == ComponentType::F32
    }

    /// The format that keeps every value. Draco may give integers of a type that the accessor
    /// does not declare, and that glTF does not allow.
    pub fn exact_format(&self, source: &Source<'_>) -> Format {
        let decoded = self.layout.format();
        let accessor = self.layout.accessor().filter(|_| is_draco(&self.layout));
        match accessor.map(|index| source.document.accessors[index].lenient().format()) {
            Some(Ok(declared))
                if declared.component == ComponentType::F32 || self.kind == Kind::Joints =>
            {
                Format::new(decoded.element, declared.component)
            }
            _ => decoded,
        }
    }

    /// Whether the values have been rounded for a meshopt filter, in a stream that can be copied.
    pub fn is_filtered(&self, source: &Source<'_>) -> bool {
        self.layout.places().any(|place| {
            let Place::Meshopt(view) = place else {
                return false;
            };
            let stream = source.document.buffer_views[view as usize]
                .lenient()
                .meshopt();
            let Some((EXT_MESHOPT, stream)) = stream else {
                return false;
            };
            stream.filter.as_deref().is_some_and(|name| name != "NONE")
        })
    }

    /// Whether glTF allows the attribute this format only with KHR_mesh_quantization.
    pub fn needs_extension(&self, format: Format) -> bool {
        let is_core_uv =
            format.normalized && (self.is_offset || !format.component.is_signed_integer());
        format.component != ComponentType::F32
            && match self.kind {
                Kind::Position | Kind::Normal | Kind::Tangent => true,
                Kind::TexCoord => !is_core_uv,
                _ => false,
            }
    }
}

impl<'s> Draw<'s> {
    /// The indices as `u32`, checked to name a vertex each, and the value that restarts a strip.
    pub fn read(
        &self,
        window: &mut Window,
        vertices: usize,
    ) -> Result<Option<(Array<'s>, Option<u32>)>> {
        let Some(layout) = &self.indices else {
            return Ok(None);
        };
        let array = Array::read_integers(self.primitive.source, window, layout)?;
        let (rule, indices) = (
            IndexRule::new(&self.primitive, self.mode, vertices, layout),
            array.items(),
        );
        let largest = Largest::of(kernel::level_for(indices.len()), indices, rule.restart);
        if !indices.is_empty() {
            rule.check(indices, 0, largest)
                .map_err(|error| self.primitive.blame(error))?;
        }
        let restart = rule.restart.filter(|&restart| largest.any == restart);
        Ok(Some((array, restart)))
    }
}

impl Shading {
    fn of(material: Material<'_>) -> Self {
        let transforms = material
            .textures()
            .flatten()
            .filter_map(|texture| texture.transform());
        let scales = transforms.flat_map(|transform| transform.scale);
        Self {
            is_blended: material
                .alpha_mode()
                .map_or(true, |mode| mode == AlphaMode::Blend),
            has_volume: material.extension("KHR_materials_volume").is_some(),
            uv_scale: scales.fold(1.0, |most, scale| f64::from(scale.abs()).max(most)),
        }
    }
}

pub(super) fn is_draco(layout: &Layout) -> bool {
    layout
        .base()
        .is_some_and(|run| matches!(run.place, Place::Draco { .. }))
}

fn attributes_of(primitive: &Primitive<'_>, budget: &mut Budget<'_>) -> Result<Vec<Attribute>> {
    let (vertices, mut attributes) = (primitive.vertex_count()?, Vec::new());
    for target in [None]
        .into_iter()
        .chain((0..primitive.json.targets.len()).map(Some))
    {
        for (name, accessor) in primitive.attributes_of(target).iter() {
            budget
                .spend(1, ATTRIBUTE_SIZE)
                .map_err(|error| primitive.blame(error))?;
            let mut layout = primitive.layout_for(target, name, accessor, vertices)?;
            let semantic = Semantic::from_name(name);
            if semantic == Some(Semantic::Position) {
                let vectors = layout.require(&[ElementType::Vec3]);
                layout = vectors.map_err(|error| primitive.blame_attribute(target, name, error))?;
            }
            // An attribute of the wrong shape means nothing, and is only copied.
            let kind = match semantic.filter(|it| it.elements().contains(&layout.format().element))
            {
                Some(Semantic::Position) => Kind::Position,
                Some(Semantic::Normal) => Kind::Normal,
                Some(Semantic::Tangent) => Kind::Tangent,
                Some(Semantic::TexCoord(_)) => Kind::TexCoord,
                Some(Semantic::Color(_)) => Kind::Color,
                Some(Semantic::Joints(_)) => Kind::Joints,
                Some(Semantic::Weights(_)) => Kind::Weights,
                None => Kind::Custom,
            };
            // Without attributes of its own, a primitive does not hold its targets to one count.
            let kind = if layout.count() == vertices {
                kind
            } else {
                Kind::Custom
            };
            attributes.push(Attribute {
                layout,
                kind,
                is_offset: target.is_some(),
            });
        }
    }
    Ok(attributes)
}

/// The primitive's material, and those of its variants. A broken list of those shows none.
fn materials_of(primitive: &Primitive<'_>) -> impl Iterator<Item = usize> {
    let variants = primitive.variant_materials().unwrap_or_default();
    variants
        .into_iter()
        .map(|(_, material)| material.index())
        .chain(primitive.json.material.position())
}
