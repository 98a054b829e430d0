//! Plans primitives in a vertex layout that the caller dictates.

use std::collections::{BTreeSet, HashMap};

use super::arena::{Arena, ContentId};
use super::segment::Content;
use super::{
    Attribute, Binding, Draw, Field, PlanOptions, PlannedPrimitive, Repack, VertexLayout, Vertices,
};
use crate::element::{ComponentType, ElementType, Format};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::mesh::{Primitive, Semantic};

/// All that a primitive's vertices depend on, unless they are split or come from Draco.
#[derive(PartialEq, Eq, Hash)]
struct Inputs<'a> {
    /// The accessor of each attribute, and of each morph target's.
    accessors: Vec<(Option<usize>, &'a str, Option<usize>)>,
    /// Only triangles have anything generated for them.
    is_triangles: bool,
    /// It chooses the UVs that generated tangents follow.
    material: Option<usize>,
}

pub(super) struct Dictated<'a> {
    layout: &'a VertexLayout,
    /// The number of vertices and the buffers that primitives can share.
    shared: HashMap<Inputs<'a>, (usize, Vec<ContentId>)>,
}

impl<'a> Dictated<'a> {
    /// Fails unless the API can fetch every field as it lies.
    pub fn new(layout: &'a VertexLayout, options: &PlanOptions) -> Result<Self> {
        if layout.buffers.is_empty() || !options.takes_all_attributes() {
            let reason = "a vertex layout must have fields, and they alone choose the attributes";
            return Err(Error::usage(reason));
        }
        let (api, mut names) = (options.api, BTreeSet::new());
        for (stride, fields) in &layout.buffers {
            for field in fields {
                let Field { format, offset, .. } = *field;
                let fault = if !options.can_use(api.vertex_format(format)) {
                    format!("{api} lacks that format, or has it only as an option")
                } else if !offset.is_multiple_of(api.offset_alignment(format)) {
                    format!("its offset of {offset} is unaligned for {api}")
                } else if *stride > api.longest_stride()
                    || !stride.is_multiple_of(api.stride_alignment(format))
                {
                    format!("{api} cannot use its stride of {stride}")
                } else if !names.insert((field.target, &field.name)) {
                    "the layout has that attribute twice".to_owned()
                } else {
                    continue;
                };
                return Err(Error::usage(format_args!(
                    "{} as {format}: {fault}",
                    field.name
                )));
            }
        }
        Ok(Self {
            layout,
            shared: HashMap::new(),
        })
    }

    /// Makes one request of the arena for each buffer. Returns the number of vertices and, if they
    /// were split, the corners of the triangles.
    pub fn request(
        &mut self,
        primitive: Primitive<'a>,
        arena: &mut Arena,
        budget: &mut Budget<'_>,
    ) -> Result<(usize, Option<Vec<u32>>)> {
        let inputs = self.inputs(primitive)?;
        if let Some((count, buffers)) = inputs.as_ref().and_then(|inputs| self.shared.get(inputs)) {
            buffers.iter().try_for_each(|&buffer| arena.reuse(buffer))?;
            return Ok((*count, None));
        }
        let vertices = Vertices::new(self.layout, primitive, budget)?;
        let (count, (buffers, corners)) = (vertices.count(), vertices.into_parts());
        let mut request = |buffer| {
            let content = arena.make(Content::Interleaved(buffer))?;
            arena.reuse(content).map(|()| content)
        };
        let buffers = buffers
            .into_iter()
            .map(&mut request)
            .collect::<Result<_>>()?;
        if let Some(inputs) = inputs.filter(|_| corners.is_none()) {
            self.shared.insert(inputs, (count, buffers));
        }
        Ok((count, corners))
    }

    fn inputs(&self, primitive: Primitive<'a>) -> Result<Option<Inputs<'a>>> {
        let targets = (0..primitive.json.targets.len()).map(Some);
        let accessors = [None].into_iter().chain(targets).flat_map(|target| {
            let attributes = primitive.attributes_of(target).iter();
            attributes.map(move |(name, accessor)| (target, name, accessor.position()))
        });
        let inputs = Inputs {
            accessors: accessors.collect(),
            is_triangles: primitive.mode()?.is_triangles(),
            material: primitive
                .material()
                .filter(|_| self.layout.generates(Semantic::Tangent)),
        };
        Ok(primitive.json.draco().is_none().then_some(inputs))
    }

    /// A primitive with the layout's fields as its attributes, all but their positions.
    pub fn planned(
        &self,
        primitive: Primitive<'a>,
        vertices: usize,
        draw: Draw,
        budget: &mut Budget<'_>,
    ) -> Result<PlannedPrimitive<'a>> {
        let (mut bindings, mut attributes, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for (binding, &(stride, ref fields)) in self.layout.buffers.iter().enumerate() {
            bindings.push(Binding { offset: 0, stride });
            for field in fields {
                let lists = field.target.map_or(0, |target| target.saturating_add(1));
                budget.spend(
                    lists.saturating_sub(targets.len()) as u64,
                    size_of::<Vec<()>>(),
                )?;
                budget.spend(1, size_of::<Attribute<'_>>())?;
                targets.resize_with(targets.len().max(lists), Vec::new);
                let list = field
                    .target
                    .map_or(&mut attributes, |target| &mut targets[target]);
                let encoding = field.format.encoding;
                let element = ElementType::vector(field.format.components.into());
                let component = encoding.component().unwrap_or(ComponentType::F32);
                let stored = Format::new(element.unwrap_or(ElementType::Scalar), component);
                list.push(Attribute {
                    name: &field.name,
                    stored: stored.with_normalized(encoding.is_normalized()),
                    format: field.format,
                    offset: 0,
                    stride,
                    binding,
                    relative_offset: field.offset,
                    repack: Some(Repack::Layout),
                });
            }
        }
        Ok(PlannedPrimitive {
            mesh: primitive.mesh(),
            primitive: primitive.index(),
            vertices,
            bindings,
            attributes,
            targets,
            draw,
        })
    }

    /// Gives a primitive's buffers their positions, in the order in which they were requested.
    pub fn place(primitive: &mut PlannedPrimitive<'_>, positions: impl Iterator<Item = usize>) {
        for (binding, position) in primitive.bindings.iter_mut().zip(positions) {
            binding.offset = position;
        }
        let of_targets = primitive.targets.iter_mut().flatten();
        for attribute in primitive.attributes.iter_mut().chain(of_targets) {
            attribute.offset =
                primitive.bindings[attribute.binding].offset + attribute.relative_offset;
        }
    }
}
