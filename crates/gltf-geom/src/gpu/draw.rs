//! Decides each primitive's draw call, after checking that its indices are in range.

use std::borrow::Cow;
use std::collections::HashMap;

use super::arena::{Arena, ContentId};
use super::encode::RowLayout;
use super::segment::Content;
use super::{PlanOptions, Repack, VertexFormat};
use crate::accessor::{Layout, ReadBuffer, Schedule};
use crate::element::ComponentType::{self, U8, U16, U32};
use crate::element::{ElementType, Format};
use crate::error::{Result, require_at_most};
use crate::kernel::{Conversion, IndexScan, Largest, Level};
use crate::memory::{self, Budget};
use crate::mesh::{IndexRule, Mode, Primitive, Sequence};
use crate::source::{Place, Source};

/// The draw call of one primitive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// A topology that the plan's API has, which need not be the file's.
    pub mode: Mode,
    /// How many indices to draw or, without any, how many vertices. An incomplete last line or
    /// triangle is left out, so it may be 0.
    pub count: u32,
    /// `None` if the vertices are drawn in their own order.
    pub indices: Option<Indices>,
}

/// Where a draw's indices lie in a plan's buffer. Each names a vertex that exists, or restarts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Indices {
    /// An index type that the plan's API has.
    pub component: ComponentType,
    /// The position of the first index in the buffer.
    pub offset: usize,
    /// Whether the type's largest value occurs, so that primitive restart must be on. If not, it
    /// may be off, and in Vulkan must be for a list.
    pub restart: bool,
    /// Why the file's bytes could not be used as they are, or `None` if they are.
    pub repack: Option<Repack>,
}

/// A primitive's topology, before any index is read.
pub(super) struct Topology {
    mode: Mode,
    pub vertices: usize,
    indices: Option<Layout>,
}

impl Topology {
    pub fn of(primitive: Primitive<'_>) -> Result<Self> {
        let (mode, vertices) = (primitive.mode()?, primitive.vertex_count()?);
        draw_count(vertices, "vertices").map_err(|error| primitive.blame(error))?;
        // Without attributes there is no vertex for an index to name, and nothing to draw.
        let has_attributes = primitive.json.attributes.leading().is_some();
        let indices = primitive.index_layout()?.filter(|_| has_attributes);
        Ok(Self {
            mode,
            vertices,
            indices,
        })
    }

    fn length(&self) -> usize {
        self.indices.as_ref().map_or(self.vertices, Layout::count)
    }
}

/// Plans draws. Primitives that share their indices share the work, and the result.
pub(super) struct Draws<'p> {
    options: &'p PlanOptions,
    /// Each distinct list's position in `scans`.
    lists: HashMap<&'p Layout, usize>,
    scans: Vec<IndexScan>,
    /// By mode, and by the list or else the number of vertices.
    rewritten: HashMap<(Mode, Option<&'p Layout>, usize), (Draw, ContentId)>,
}

impl<'p> Draws<'p> {
    /// Scans every list of indices, once.
    pub fn new(
        source: &Source<'_>,
        options: &'p PlanOptions,
        topologies: &'p [Topology],
        budget: &mut Budget<'_>,
    ) -> Result<Self> {
        let (mut lists, mut distinct) = (HashMap::new(), Vec::new());
        for layout in topologies
            .iter()
            .filter_map(|topology| topology.indices.as_ref())
        {
            if *lists.entry(layout).or_insert(distinct.len()) == distinct.len() {
                layout.spend(budget, U32.size())?;
                memory::push(&mut distinct, layout)?;
            }
        }
        source.unpack(distinct.iter().flat_map(|layout| layout.places()), budget)?;
        Ok(Self {
            options,
            lists,
            scans: scan(source, &distinct)?,
            rewritten: HashMap::new(),
        })
    }

    /// Decides a draw and, if it has indices, makes one request of the arena for them.
    pub fn plan(
        &mut self,
        primitive: Primitive<'_>,
        topology: &'p Topology,
        arena: &mut Arena,
        budget: &mut Budget<'_>,
    ) -> Result<Draw> {
        let (mode, list) = (topology.mode, topology.indices.as_ref());
        let largest = list.map(|layout| self.scans[self.lists[layout]].largest());
        let (mut has_restart_value, mut component) = (false, U32);
        if let Some((layout, largest)) = list.zip(largest) {
            if !IndexRule::new(&primitive, mode, topology.vertices, layout).allows(largest) {
                // This finds the entry at fault.
                primitive.indices()?;
            }
            has_restart_value = layout.format().component.restart() == Some(largest.any);
            component = index_type(primitive.source, layout, largest);
            let restarts = has_restart_value && !mode.is_list();
            let used = if restarts {
                largest.end.saturating_sub(1)
            } else {
                largest.any
            };
            self.options
                .require_index(used)
                .map_err(|error| error.inside("indices"))?;
        }

        let Some(repack) = self.obstacle(topology, component, has_restart_value) else {
            let mut indices = None;
            if let Some((layout, run)) = list.and_then(|layout| Some((layout, layout.base()?))) {
                let scalar = Format::new(ElementType::Scalar, component);
                match VertexFormat::integers(scalar) {
                    Some(format) if component != layout.format().component => {
                        let rows = RowLayout::of_vectors(format, format.size());
                        arena.narrow(layout.clone(), rows, budget)?;
                    }
                    _ => {
                        let alignment = self.options.api.index_alignment(component);
                        arena.keep(layout, run.offset % alignment as u64)?;
                    }
                }
                indices = Some(Indices {
                    component,
                    offset: 0,
                    restart: has_restart_value,
                    repack: None,
                });
            }
            return Ok(Draw {
                mode,
                count: whole_items(mode, topology.length())?,
                indices,
            });
        };

        let key = (mode, list, list.map_or(topology.vertices, |_| 0));
        let (draw, made) = match self.rewritten.get(&key) {
            Some(&known) => known,
            None => {
                let restarts = has_restart_value && !mode.is_list();
                let (draw, bytes) = self.rewrite(primitive, topology, restarts, repack, budget)?;
                *self
                    .rewritten
                    .entry(key)
                    .or_insert((draw, arena.make(Content::Owned(bytes))?))
            }
        };
        arena.reuse(made)?;
        Ok(draw)
    }

    /// Like [`Self::plan`], for the triangles of vertices that were split.
    pub fn plan_split(
        &self,
        corners: Vec<u32>,
        arena: &mut Arena,
        budget: &mut Budget<'_>,
    ) -> Result<Draw> {
        budget.spend(corners.len() as u64, U32.size())?;
        let (draw, bytes) = self.narrowed(Mode::Triangles, corners.into(), None, Repack::Layout)?;
        let content = arena.make(Content::Owned(bytes))?;
        arena.reuse(content).map(|()| draw)
    }

    /// Why the API cannot draw what is stored. `has_restart_value` is whether the restart value occurs.
    fn obstacle(
        &self,
        topology: &Topology,
        component: ComponentType,
        has_restart_value: bool,
    ) -> Option<Repack> {
        let (options, mode) = (self.options, topology.mode);
        if !mode.is_list() && !options.can_use(options.api.topology(mode)) {
            return Some(Repack::Topology);
        }
        let layout = topology.indices.as_ref()?;
        match Repack::unless_contiguous(layout) {
            // WebGL 2 and Metal restart even a list, where the value was meant as a vertex.
            _ if has_restart_value && (mode.is_list() || !options.restart) => Some(Repack::Restart),
            _ if !options.can_use(options.api.index_type(component)) => Some(Repack::Format),
            Ok(run) => (run.stride != layout.format().size()).then_some(Repack::Stride),
            Err(repack) => Some(repack),
        }
    }

    /// New indices, in a topology that the API has and in the smallest type that holds them.
    fn rewrite(
        &self,
        primitive: Primitive<'_>,
        topology: &Topology,
        restarts: bool,
        repack: Repack,
        budget: &mut Budget<'_>,
    ) -> Result<(Draw, Vec<u8>)> {
        let (options, stored) = (self.options, topology.mode);
        let mode = match stored {
            _ if restarts && !options.restart => stored.as_list(),
            Mode::LineLoop if repack == Repack::Topology && !restarts => Mode::LineStrip,
            _ if repack == Repack::Topology => stored.as_list(),
            _ => stored,
        };
        let length = topology.length();
        let growth = if mode == stored { 1 } else { stored.corners() };
        budget.spend(length as u64, growth * U32.size())?;

        let sequence = match topology.indices {
            Some(_) => primitive.sequence()?,
            None => Sequence {
                mode: stored,
                vertices: length,
                indices: None,
                restart: None,
            },
        };
        let (old_restart, restart) = (sequence.restart, restarts && !mode.is_list());
        let indices = if mode.is_list() {
            sequence.into_corners()?
        } else if mode == stored {
            sequence.indices.unwrap_or_default()
        } else {
            let vertex = |n: usize| {
                sequence
                    .indices
                    .as_ref()
                    .map_or(n as u32, |indices| indices[n])
            };
            let mut closed = memory::with_capacity(length + 1)?;
            closed.extend((0..length).chain((length > 1).then_some(0)).map(vertex));
            Cow::Owned(closed)
        };

        self.narrowed(mode, indices, old_restart.filter(|_| restart), repack)
    }

    /// Indices in the smallest type that holds them. `old_restart` is the value that restarts them.
    fn narrowed(
        &self,
        mode: Mode,
        mut indices: Cow<'_, [u32]>,
        old_restart: Option<u32>,
        repack: Repack,
    ) -> Result<(Draw, Vec<u8>)> {
        let (options, restart) = (self.options, old_restart.is_some());
        let end = Largest::of(Level::new(), &indices, old_restart).end;
        options.require_index(end.saturating_sub(1))?;
        let holds = |component: &ComponentType| {
            end <= component.divisor() && options.can_use(options.api.index_type(*component))
        };
        let component = [U8, U16].into_iter().find(holds).unwrap_or(U32);
        if restart {
            let restarts = indices
                .to_mut()
                .iter_mut()
                .filter(|index| Some(**index) == old_restart);
            restarts.for_each(|index| *index = component.divisor());
        }
        let count = whole_items(mode, indices.len())?;
        let mut bytes = memory::zeroed(indices.len() * component.size())?;
        let narrowing = Conversion {
            from: U32,
            normalized: false,
            to: component,
        };
        // The type was chosen to hold them all.
        _ = narrowing.run(Level::new(), bytemuck::cast_slice(&indices), &mut bytes);
        let indices = Some(Indices {
            component,
            offset: 0,
            restart,
            repack: Some(repack),
        });
        Ok((
            Draw {
                mode,
                count,
                indices,
            },
            bytes,
        ))
    }
}

/// The type that a list is stored in. Draco has none, so there it is the accessor's if that fits.
fn index_type(source: &Source<'_>, layout: &Layout, largest: Largest) -> ComponentType {
    let is_draco = matches!(layout.places().next(), Some(Place::Draco { .. }));
    let declared = layout.accessor().filter(|_| is_draco);
    let declared =
        declared.and_then(|index| source.document.accessors[index].lenient().format().ok());
    match declared.map(|format| format.component) {
        Some(component @ (U8 | U16)) if largest.any < component.divisor() => component,
        _ => layout.format().component,
    }
}

/// The largest index of each list, read a piece at a time and not kept.
fn scan(source: &Source<'_>, lists: &[&Layout]) -> Result<Vec<IndexScan>> {
    let mut scans = memory::with_capacity(lists.len())?;
    scans.resize_with(lists.len(), IndexScan::default);
    let mut schedule = Schedule::new();
    for (&layout, scan) in lists.iter().zip(&scans) {
        let task = |elements| (layout, scan, elements);
        schedule.add_pieces(source, [layout], layout.pieces(1), task)?;
    }
    schedule.run(
        |window, buffer: &mut ReadBuffer, (layout, scan, elements)| {
            let indices = buffer.read(source, window, &layout.slice(elements.clone()))?;
            scan.add(indices, layout.format().component.restart());
            Ok(())
        },
    )?;
    Ok(scans)
}

/// The length of a sequence, less what makes no whole point, line or triangle.
fn whole_items(mode: Mode, length: usize) -> Result<u32> {
    let length = match mode.items(length as u64) as usize {
        0 => 0,
        items if mode.is_list() => items * mode.corners(),
        _ => length,
    };
    draw_count(length, "indices")
}

/// OpenGL counts with an `i32`.
fn draw_count(count: usize, what: &'static str) -> Result<u32> {
    require_at_most(what, count, i32::MAX as u32)
}
