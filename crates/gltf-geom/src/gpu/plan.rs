//! The upload plan: one buffer's contents, and how to draw each primitive from it.

use std::fmt;
use std::io::Write;

use super::arena::Arena;
use super::dictated::Dictated;
use super::draw::{Draws, Topology};
use super::{
    Api, Attribute, Binding, Draw, Origin, PlanOptions, Segment, VertexLayout, attribute, segment,
};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Budget, Output};
use crate::mesh::{Primitive, Semantic};
use crate::source::Source;

/// About the memory that an error takes.
pub(super) const ERROR_SIZE: usize = 256;

/// What to put in one GPU buffer, and how to draw each primitive from it.
///
/// Making a plan decompresses what it needs and checks every index, but reads no other vertex.
/// The buffer holds the indices and then the vertices; what primitives share is in it once.
///
/// It serializes as the part of `layout.json` that concerns the buffer; see [`Self::describe`].
///
/// ```
/// use gltf_geom::gpu::Api;
///
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let plan = asset.upload_plan(Api::Metal)?;
/// let buffer = plan.to_vec()?;
/// for primitive in plan.primitives() {
///     for attribute in &primitive.attributes {
///         let binding = primitive.bindings[attribute.binding];
///         assert_eq!(binding.offset + attribute.relative_offset, attribute.offset);
///     }
///     println!("draw {} of {}", primitive.draw.count, primitive.draw.mode);
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub struct UploadPlan<'a> {
    pub(super) source: &'a Source<'a>,
    api: Api,
    primitives: Vec<PlannedPrimitive<'a>>,
    segments: Vec<Segment<'a>>,
    index_size: usize,
    size: usize,
    left_out: Vec<Error>,
}

/// How to draw one primitive from a plan's buffer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedPrimitive<'a> {
    /// The position in `/meshes`.
    pub mesh: usize,
    /// The position in that mesh.
    pub primitive: usize,
    /// The number of vertices.
    pub vertices: usize,
    /// The bindings of the attributes, and then those of the morph targets.
    pub bindings: Vec<Binding>,
    /// The attributes, in the file's order.
    pub attributes: Vec<Attribute<'a>>,
    /// The attributes of each morph target.
    pub targets: Vec<Vec<Attribute<'a>>>,
    /// The draw call.
    pub draw: Draw,
}

impl<'a> PlannedPrimitive<'a> {
    /// The attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }
}

impl<'a> UploadPlan<'a> {
    pub(crate) fn new(
        source: &'a Source<'a>,
        options: &PlanOptions,
        layout: Option<&'a VertexLayout>,
        primitives: &[Primitive<'a>],
    ) -> Result<Self> {
        source.require_readable()?;
        options.require_known_names()?;
        if primitives
            .iter()
            .any(|primitive| !std::ptr::eq(primitive.source, source))
        {
            return Err(Error::usage("the primitives belong to another asset"));
        }
        let budget = &mut source.budget();
        let json = primitives.iter().map(|primitive| primitive.json);
        let mut dictated = layout
            .map(|layout| Dictated::new(layout, options))
            .transpose()?;
        let is_read =
            |name: &str| layout.map_or(options.includes(name), |layout| layout.reads(name));
        source.unpack_draco_only(json, is_read, budget)?;
        let topologies = primitives
            .iter()
            .copied()
            .map(Topology::of)
            .collect::<Result<Vec<_>>>()?;

        let mut draws = Draws::new(source, options, &topologies, budget)?;
        let (mut indices, mut vertices) = (Arena::default(), Arena::default());
        let (mut planned, mut left_out) = (memory::with_capacity(primitives.len())?, Vec::new());
        for (&primitive, topology) in primitives.iter().zip(&topologies) {
            let blame = |error| primitive.blame(error);
            let mut new = None;
            if let Some(dictated) = &mut dictated {
                new = Some(
                    dictated
                        .request(primitive, &mut vertices, budget)
                        .map_err(blame)?,
                );
            }
            let draw = match new.as_mut().and_then(|(_, corners)| corners.take()) {
                Some(corners) => draws.plan_split(corners, &mut indices, budget),
                None => draws.plan(primitive, topology, &mut indices, budget),
            };
            let draw = draw.map_err(blame)?;
            planned.push(match dictated.as_ref().zip(new) {
                Some((dictated, (count, _))) => dictated.planned(primitive, count, draw, budget)?,
                None => request(
                    primitive,
                    topology.vertices,
                    draw,
                    options,
                    &mut vertices,
                    &mut left_out,
                    budget,
                )?,
            });
        }

        let mut plan = Self {
            source,
            api: options.api,
            primitives: planned,
            segments: Vec::new(),
            index_size: 0,
            size: 0,
            left_out,
        };
        plan.place(indices, vertices, dictated.is_some(), budget)?;
        source.unpack(plan.segments.iter().flat_map(Segment::places), budget)?;
        Ok(plan)
    }

    /// Hands out positions, in the order in which they were requested.
    fn place(
        &mut self,
        indices: Arena,
        vertices: Arena,
        is_dictated: bool,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        let positions = indices.arrange(self.source, &mut self.segments, budget)?;
        let lists = self
            .primitives
            .iter_mut()
            .filter_map(|primitive| primitive.draw.indices.as_mut());
        lists
            .zip(positions)
            .for_each(|(list, position)| list.offset = position);
        self.index_size = self.segments.last().map_or(0, Segment::padded_end);

        let mut positions = vertices.arrange(self.source, &mut self.segments, budget)?;
        self.size = self.segments.last().map_or(0, Segment::padded_end);
        for primitive in &mut self.primitives {
            if is_dictated {
                Dictated::place(primitive, &mut positions);
                continue;
            }
            for attributes in [&mut primitive.attributes]
                .into_iter()
                .chain(&mut primitive.targets)
            {
                for (attribute, position) in attributes.iter_mut().zip(&mut positions) {
                    // An attribute with no elements has no position of its own.
                    attribute.offset = position.max(self.index_size);
                }
                attribute::bind(self.api, attributes, &mut primitive.bindings);
            }
            // The file may end before the last vertex's padding, which a GPU still fetches.
            for binding in &primitive.bindings {
                let end = binding.offset + primitive.vertices * binding.stride;
                self.size = self.size.max(end.next_multiple_of(4));
            }
        }
        Ok(())
    }

    /// The API that the plan is for.
    pub fn api(&self) -> Api {
        self.api
    }

    /// The primitives, in the order in which they were given.
    pub fn primitives(&self) -> &[PlannedPrimitive<'a>] {
        &self.primitives
    }

    /// Why each attribute was left out, under [`PlanOptions::skip_unusable`].
    pub fn left_out(&self) -> &[Error] {
        &self.left_out
    }

    /// The size of the buffer in bytes, a multiple of 4.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The bytes at the start of the buffer that hold all the indices and no vertex. WebGL needs
    /// them in a buffer of their own.
    pub fn index_size(&self) -> usize {
        self.index_size
    }

    /// The contents of the buffer in order, for uploading straight from an asset in memory.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// How many bytes of the vertices are not the file's own, or its decompressed own.
    pub fn repacked_vertex_bytes(&self) -> usize {
        self.repacked_bytes(|offset| offset >= self.index_size)
    }

    /// Likewise for the indices.
    pub fn repacked_index_bytes(&self) -> usize {
        self.repacked_bytes(|offset| offset < self.index_size)
    }

    fn repacked_bytes(&self, is_counted: impl Fn(usize) -> bool) -> usize {
        let repacked = self
            .segments
            .iter()
            .filter(|segment| segment.origin() == Origin::Repacked);
        repacked
            .map(Segment::range)
            .filter(|range| is_counted(range.start))
            .map(|range| range.len())
            .sum()
    }

    /// Writes the whole buffer into `out`, which must have [`Self::size`] bytes. It is never read,
    /// so it may be mapped GPU memory.
    pub fn write_into(&self, out: &mut [u8]) -> Result<()> {
        require_size(out, self.size)?;
        segment::write(&self.segments, out.into())
    }

    /// Writes the whole buffer to a file or a socket, holding only some megabytes at a time.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        segment::stream(&self.segments, self.size, &mut out)
    }

    /// The whole buffer.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Output::new(self.size)?;
        segment::write(&self.segments, bytes.region())?;
        Ok(bytes.into_vec())
    }
}

impl fmt::Debug for UploadPlan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("UploadPlan");
        f.field("api", &self.api)
            .field("primitives", &self.primitives.len())
            .field("size", &self.size);
        f.finish_non_exhaustive()
    }
}

/// Plans a primitive's attributes, all but their positions.
fn request<'a>(
    primitive: Primitive<'a>,
    vertices: usize,
    draw: Draw,
    options: &PlanOptions,
    arena: &mut Arena,
    left_out: &mut Vec<Error>,
    budget: &mut Budget<'_>,
) -> Result<PlannedPrimitive<'a>> {
    let mut plan = |target| -> Result<Vec<_>> {
        let chosen = primitive
            .attributes_of(target)
            .iter()
            .filter(|(name, _)| options.includes(name));
        let mut planned = Vec::new();
        for (name, accessor) in chosen {
            let mut layout = primitive.layout_for(target, name, accessor, vertices);
            if options.skip_unusable && name != "POSITION" {
                if let Some(semantic) = Semantic::from_name(name) {
                    layout = primitive.semantic_layout(target, semantic).and(layout);
                }
                if let Err(error) = &layout
                    && is_fault_of_file(error)
                {
                    budget.spend(1, ERROR_SIZE + name.len())?;
                    memory::push(left_out, error.clone())?;
                    continue;
                }
            }
            let source = primitive.source;
            planned.push(Attribute::plan(
                source, name, layout?, options, arena, budget,
            )?);
        }
        Ok(planned)
    };
    Ok(PlannedPrimitive {
        mesh: primitive.mesh(),
        primitive: primitive.index(),
        vertices,
        bindings: Vec::new(),
        attributes: plan(None)?,
        targets: (0..primitive.json.targets.len())
            .map(Some)
            .map(plan)
            .collect::<Result<_>>()?,
        draw,
    })
}

/// Whether an error says something of the file, and not of the request or the machine.
pub(super) fn is_fault_of_file(error: &Error) -> bool {
    use ErrorKind::{Budget, Changed, Io, NotFound, OutOfMemory, Read, Usage};
    !matches!(
        error.kind(),
        Budget { .. }
            | OutOfMemory { .. }
            | Io { .. }
            | Read { .. }
            | NotFound { .. }
            | Usage { .. }
            | Changed { .. }
    )
}

pub(super) fn require_size(out: &[u8], size: usize) -> Result<()> {
    match out.len() {
        length if length == size => Ok(()),
        length => Err(Error::usage(format_args!(
            "the destination has {length} bytes, and {size} are needed"
        ))),
    }
}
