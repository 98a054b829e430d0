//! Runs the stages in order, on as many threads as join in.
//!
//! Each stage is computed once, by the first thread to need it, and asks for the stages that it
//! depends on. So any order is correct, and the list of tasks only keeps threads from waiting.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crate::attributes::{self, Description, Encoded, Group, PointMap};
use crate::connectivity::edgebreaker::{Edgebreaker, Form};
use crate::connectivity::sequential::{self, Sequential};
use crate::connectivity::traversal::{self, Order, Traversal};
use crate::connectivity::{CornerTable, Points};
use crate::entropy::Pending;
use crate::error::{Error, Result};
use crate::header::{self, Method};
use crate::memory::{Allocator, Memory, Scratch, Table, lock};
use crate::mesh::{Attribute, AttributeKind, Mesh, Values};
use crate::prediction::{Layout, Positions};
use crate::reader::Reader;

const NO_POSITIONS: Error = Error::Damaged("a prediction needs quantized positions before it");
const NO_CORNERS: Error = Error::Damaged("a sequential mesh has no corner table");
/// A stage takes its input, so one that a panic in the caller's [`Memory`] ended cannot run again.
const ABANDONED: Error = Error::Damaged("decoding was abandoned");

/// The decoding of one stream.
///
/// It starts no threads. To use several, call [`work`](Self::work) on each before finishing:
///
/// ```no_run
/// use gltf_geom_draco::{AttributeKind, Decoder, Limit, Scratch};
///
/// let bytes = std::fs::read("bunny.drc")?;
/// let (limit, scratch) = (Limit::new(1 << 30), Scratch::default());
/// let decoder = Decoder::new(&bytes, &limit, &scratch)?
///     .select(|attribute| attribute.kind != AttributeKind::Color);
/// std::thread::scope(|scope| {
///     scope.spawn(|| decoder.work());
///     decoder.work();
/// });
/// let mesh = decoder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decoder<'a> {
    allocator: Allocator<'a>,
    connectivity: Connectivity<'a>,
    groups: Vec<Group>,
    descriptions: Vec<Description>,
    is_selected: Vec<bool>,
    /// The attribute that others may be predicted from, if there is one and any is selected.
    parent: Option<usize>,
    /// The stream from the first value on.
    values: Reader<'a>,

    tasks: OnceLock<Vec<Task>>,
    next_task: AtomicUsize,
    corners: Stage<CornerTable<'a>>,
    points: Stage<Option<Points<'a>>>,
    /// One for each [`Traversal`].
    orders: Vec<Stage<Order<'a>>>,
    /// For each group, its values and the rest of the stream.
    encoded: Vec<Stage<(Vec<Encoded<'a>>, Reader<'a>)>>,
    /// The parent's integers for each vertex.
    positions: Stage<Table<'a, i32>>,
    outputs: Vec<Stage<Values>>,
}

type Stage<T> = OnceLock<Result<T>>;

enum Connectivity<'a> {
    Sequential(Sequential<'a>),
    Edgebreaker(Edgebreaker<'a>, Mutex<Option<Form<'a>>>),
}

#[derive(Clone, Copy)]
enum Task {
    Corners,
    Points,
    Order(Traversal),
    /// Decodes the corrections of the groups in this range together.
    Corrections(usize, usize),
    Positions,
    Output(usize),
}

fn once<T>(stage: &Stage<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    stage.get_or_init(compute).as_ref().map_err(|error| *error)
}

fn stages<T>(count: usize, allocator: Allocator<'_>) -> Result<Vec<Stage<T>>> {
    let mut stages = allocator.vec(count)?;
    stages.resize_with(count, OnceLock::new);
    Ok(stages)
}

impl<'a> Decoder<'a> {
    /// Reads the stream as far as the descriptions of its attributes, and selects them all.
    pub fn new(stream: &'a [u8], memory: &'a dyn Memory, scratch: &'a Scratch) -> Result<Self> {
        let (mut reader, allocator) = (Reader::new(stream), Allocator { memory, scratch });
        let connectivity = match header::read(&mut reader)? {
            Method::Sequential => {
                Connectivity::Sequential(sequential::decode(&mut reader, allocator)?)
            }
            Method::Edgebreaker => {
                let (edgebreaker, form) = Edgebreaker::read(&mut reader, allocator)?;
                Connectivity::Edgebreaker(edgebreaker, Mutex::new(Some(form)))
            }
        };
        let seam_sets = match &connectivity {
            Connectivity::Sequential(_) => None,
            Connectivity::Edgebreaker(edgebreaker, _) => Some(&edgebreaker.seam_sets),
        };
        let (groups, descriptions) = attributes::read_groups(&mut reader, seam_sets, allocator)?;
        let decoder = Self {
            allocator,
            is_selected: vec![true; descriptions.len()],
            parent: None,
            values: reader,
            tasks: OnceLock::new(),
            next_task: AtomicUsize::new(0),
            corners: OnceLock::new(),
            points: OnceLock::new(),
            orders: stages(2 + seam_sets.map_or(0, |sets| sets.distinct()), allocator)?,
            encoded: stages(groups.len(), allocator)?,
            positions: OnceLock::new(),
            outputs: stages(descriptions.len(), allocator)?,
            connectivity,
            groups,
            descriptions,
        };
        Ok(decoder.select(|_| true))
    }

    /// Leaves out the values of the attributes that `wanted` rejects. Call it before any work.
    #[must_use]
    pub fn select(mut self, mut wanted: impl FnMut(&Attribute) -> bool) -> Self {
        for (is_selected, description) in self.is_selected.iter_mut().zip(&self.descriptions) {
            *is_selected &= wanted(&description.attribute);
        }
        let is_position = |d: &Description| d.attribute.kind == AttributeKind::Position;
        let first = self.descriptions.iter().position(is_position);
        self.parent = first.filter(|&first| {
            let description = &self.descriptions[first];
            let traversal = self.groups[description.group].traversal;
            matches!(
                traversal,
                Some(Traversal::DepthFirst | Traversal::PredictionDegree)
            ) && description.is_integer_triple()
                && self.is_selected[first..].contains(&true)
        });
        self
    }

    /// Does a share of the decoding, and returns when no more is left to start.
    ///
    /// Any number of threads may call it, at any time. The result does not depend on how many do.
    pub fn work(&self) {
        self.run(true);
    }

    /// Does whatever is left to do, and returns the mesh.
    pub fn finish(self) -> Result<Mesh> {
        self.run(false);
        let points = self.point_count()?;
        if let Some(last) = self.groups.len().checked_sub(1) {
            self.encoded(last)?;
        }
        let mut attributes = self.allocator.vec(self.descriptions.len())?;
        for (description, output) in self.descriptions.iter().zip(self.outputs) {
            attributes.push((description.attribute, output.into_inner().transpose()?));
        }
        let indices = match self.connectivity {
            Connectivity::Sequential(sequential) => sequential.indices,
            Connectivity::Edgebreaker(..) => match self.points.into_inner().ok_or(ABANDONED)?? {
                Some(points) => points.indices,
                None => self.corners.into_inner().ok_or(ABANDONED)??.vertices,
            },
        };
        Ok(Mesh {
            points,
            indices: indices.into_words(),
            attributes,
        })
    }

    fn run(&self, is_shared: bool) {
        let tasks = self.tasks.get_or_init(|| self.plan(is_shared));
        while let Some(&task) = tasks.get(self.next_task.fetch_add(1, Relaxed)) {
            // A stage keeps its error, and `finish` reports the first in the stream's order.
            let _ = match task {
                Task::Corners => self.corners().map(drop),
                Task::Points => self.points().map(drop),
                Task::Order(traversal) => self.layout(traversal).map(drop),
                Task::Corrections(start, end) => self.decode_corrections(start, end),
                Task::Positions => self.positions().map(drop),
                Task::Output(n) => once(&self.outputs[n], || self.output(n)).map(drop),
            };
        }
    }

    fn plan(&self, is_shared: bool) -> Vec<Task> {
        let selected = (0..self.descriptions.len()).filter(|&n| self.is_selected[n]);
        let order = |n: usize| {
            self.groups[self.descriptions[n].group]
                .traversal
                .map(Task::Order)
        };
        // Values that come before any with seams can be decoded while the faces are.
        let has_seams = |group: &Group| matches!(group.traversal, Some(Traversal::WithinSeams(_)));
        let early = self.groups.iter().position(has_seams);
        let early = early.unwrap_or(self.groups.len()) * usize::from(is_shared);

        let mut tasks = vec![Task::Corners, Task::Corrections(0, early), Task::Points];
        let parent = self.parent.filter(|&n| self.is_selected[n]);
        tasks.extend(parent.and_then(order));
        tasks.push(Task::Corrections(early, self.groups.len()));
        tasks.extend(parent.map(|_| Task::Positions));
        tasks.extend(selected.clone().filter_map(order));
        // The positions have least left to do, so they fill the gap at the end.
        tasks.extend(selected.filter(|&n| Some(n) != parent).map(Task::Output));
        tasks.extend(parent.map(Task::Output));
        tasks
    }

    fn corners(&self) -> Result<&CornerTable<'a>> {
        once(&self.corners, || match &self.connectivity {
            Connectivity::Sequential(_) => Err(NO_CORNERS),
            Connectivity::Edgebreaker(edgebreaker, form) => {
                let form = lock(form).take().ok_or(ABANDONED)?;
                edgebreaker.decode(form, self.allocator)
            }
        })
    }

    /// `None` if no seam parts points from vertices.
    fn points(&self) -> Result<Option<&Points<'a>>> {
        let points = once(&self.points, || match &self.connectivity {
            Connectivity::Sequential(_) => Ok(None),
            Connectivity::Edgebreaker(edgebreaker, _) => {
                Points::decode(self.corners()?, &edgebreaker.seam_sets, self.allocator)
            }
        });
        points.map(Option::as_ref)
    }

    fn vertex_count(&self) -> usize {
        match &self.connectivity {
            Connectivity::Sequential(sequential) => sequential.points,
            Connectivity::Edgebreaker(edgebreaker, _) => edgebreaker.vertices,
        }
    }

    fn point_count(&self) -> Result<usize> {
        Ok(self.points()?.map_or(self.vertex_count(), Points::len))
    }

    /// The points and the seam set, if a traversal is bounded by seams that exist.
    fn seams_of(&self, traversal: Option<Traversal>) -> Result<Option<(&Points<'a>, usize)>> {
        Ok(match traversal {
            Some(Traversal::WithinSeams(set)) => self.points()?.map(|points| (points, set)),
            _ => None,
        })
    }

    fn layout(&self, traversal: Traversal) -> Result<Layout<'_>> {
        let table = self.corners()?;
        let (surface, order) = match self.seams_of(Some(traversal))? {
            Some((points, set)) => {
                let traverse = || traversal::within_seams(table, points, set, self.allocator);
                (
                    points.surface(table, set),
                    once(&self.orders[2 + set], traverse)?,
                )
            }
            None => {
                let stage = &self.orders[usize::from(traversal == Traversal::PredictionDegree)];
                let traverse = || traversal::of_vertices(table, traversal, self.allocator);
                (table.surface(), once(stage, traverse)?)
            }
        };
        Ok(Layout {
            surface,
            corners: &order.corners,
            values: &order.values,
        })
    }

    /// The values of a group, which can only be located after those of the groups before it.
    fn encoded(&self, group: usize) -> Result<&[Encoded<'a>]> {
        let (mut reader, mut found) = (self.values, &[][..]);
        for (group, stage) in self.groups.iter().zip(&self.encoded).take(group + 1) {
            let (encoded, rest) = once(stage, || {
                let count = match self.seams_of(group.traversal)? {
                    Some((points, set)) => points.values(set),
                    None => self.vertex_count(),
                };
                let is_needed = |n| self.is_selected[n] || self.parent == Some(n);
                let members = group.attributes.clone();
                let members = members.map(|n| (&self.descriptions[n], is_needed(n)));
                let has_corners = group.traversal.is_some();
                let encoded = attributes::read_values(
                    &mut reader,
                    members,
                    count,
                    has_corners,
                    self.allocator,
                );
                Ok((encoded?, reader))
            })?;
            (found, reader) = (encoded, *rest);
        }
        Ok(found)
    }

    fn encoded_attribute(&self, n: usize) -> Result<&Encoded<'a>> {
        let group = self.descriptions[n].group;
        Ok(&self.encoded(group)?[n - self.groups[group].attributes.start])
    }

    fn decode_corrections(&self, start: usize, end: usize) -> Result<()> {
        let groups = (start..end).map(|group| self.encoded(group));
        let groups: Vec<_> = groups.collect::<Result<_>>()?;
        let encoded = groups.into_iter().flatten();
        let mut locks: Vec<_> = encoded.map(|encoded| lock(&encoded.corrections)).collect();
        Pending::decode_together(locks.iter_mut().filter_map(|pending| pending.as_mut()));
        Ok(())
    }

    /// The integers of an attribute, in the order of its values. They can be had only once.
    fn integers(&self, n: usize) -> Result<Option<Table<'a, u32>>> {
        let (description, encoded) = (&self.descriptions[n], self.encoded_attribute(n)?);
        let Some(corrections) = lock(&encoded.corrections).take() else {
            return Ok(None);
        };
        let mut numbers = corrections.finish();
        let layout = || self.layout(self.groups[description.group].traversal.ok_or(NO_CORNERS)?);
        let positions = || match self.parent {
            Some(parent) if parent < n => Ok(Positions {
                vertices: &self.corners()?.vertices,
                of_vertex: self.positions()?.as_chunks().0,
            }),
            _ => Err(NO_POSITIONS),
        };
        let (integers, width) = (
            bytemuck::cast_slice_mut(&mut numbers),
            description.integers(),
        );
        (encoded.scheme).restore(integers, width, layout, positions, self.allocator)?;
        Ok(Some(numbers))
    }

    /// The parent's integers for each vertex.
    fn positions(&self) -> Result<&[i32]> {
        let positions = once(&self.positions, || {
            let parent = self.parent.ok_or(NO_POSITIONS)?;
            let traversal = self.groups[self.descriptions[parent].group].traversal;
            let values = self.layout(traversal.ok_or(NO_CORNERS)?)?.values;
            let integers = self.integers(parent)?.ok_or(ABANDONED)?;
            let integers: &[[i32; 3]] = bytemuck::cast_slice(&integers);
            let mut positions = self.allocator.table(values.len(), 3)?;
            for (position, &value) in positions.as_chunks_mut().0.iter_mut().zip(values) {
                *position = integers[value as usize];
            }
            Ok(positions)
        });
        Ok(positions?)
    }

    fn output(&self, n: usize) -> Result<Values> {
        let description = &self.descriptions[n];
        let traversal = self.groups[description.group].traversal;
        let vertices = self.points()?.map(|points| &*points.vertices);
        let mut map = PointMap {
            points: self.point_count()?,
            ids: vertices.filter(|_| !matches!(traversal, Some(Traversal::WithinSeams(_)))),
            values: None,
        };
        let own;
        let integers = if self.parent == Some(n) {
            self.positions()?
        } else {
            map.values = traversal
                .map(|t| self.layout(t))
                .transpose()?
                .map(|l| l.values);
            own = self.integers(n)?;
            bytemuck::cast_slice(own.as_deref().unwrap_or_default())
        };
        let conversion = self.encoded_attribute(n)?.conversion;
        attributes::expand(
            description.attribute,
            conversion,
            integers,
            map,
            self.allocator,
        )
    }
}
