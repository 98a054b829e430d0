//! The order in which an attribute's values are stored: that in which a traversal meets them.

use std::hint::select_unpredictable;

use super::{Corner, CornerTable, Points, Surface};
use crate::error::Result;
use crate::memory::{Allocator, Table};

/// No face next to this vertex has been visited.
const UNSEEN: u32 = u32::MAX;
/// The vertex has no value yet, but a visited face offers a prediction.
const PREDICTED_ONCE: u32 = u32::MAX - 1;

const VISITED: u8 = 8;

/// A surface, and the way to go over it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Traversal {
    DepthFirst,
    /// Prefers vertices that more faces predict.
    PredictionDegree,
    /// Depth first, without crossing the seams of this distinct set.
    WithinSeams(usize),
}

/// The result of a traversal.
pub(crate) struct Order<'a> {
    /// For each value, the corner at which it was met.
    pub corners: Table<'a, u32>,
    /// For each of the surface's ids, the value.
    pub values: Table<'a, u32>,
}

pub(crate) fn of_vertices<'a>(
    table: &CornerTable<'_>,
    traversal: Traversal,
    allocator: Allocator<'a>,
) -> Result<Order<'a>> {
    let (surface, count) = (table.surface(), table.leftmost.len());
    Order::record(surface, count, count, allocator, |walk| match traversal {
        Traversal::PredictionDegree => by_prediction_degree(walk, surface),
        _ => depth_first::<false>(walk, surface, |vertex| vertex),
    })
}

pub(crate) fn within_seams<'a>(
    table: &CornerTable<'_>,
    points: &Points<'a>,
    set: usize,
    allocator: Allocator<'a>,
) -> Result<Order<'a>> {
    let (surface, count) = (points.surface(table, set), points.values(set));
    if count == points.len() {
        return Order::record(surface, count, count, allocator, |walk| {
            depth_first::<true>(walk, surface, |point| point)
        });
    }
    let representatives = points.representatives(set, allocator)?;
    let representatives = &*representatives;
    let mut order = Order::record(surface, points.len(), count, allocator, |walk| {
        depth_first::<true>(walk, surface, |point| representatives[point] as usize)
    })?;
    let values = &mut *order.values;
    for (point, &representative) in representatives.iter().enumerate() {
        values[point] = values[representative as usize];
    }
    Ok(order)
}

impl<'a> Order<'a> {
    fn record(
        surface: Surface<'_>,
        ids: usize,
        values: usize,
        allocator: Allocator<'a>,
        traverse: impl FnOnce(Walk<'_>) -> Result<()>,
    ) -> Result<Self> {
        let mut order = Self {
            corners: allocator.table(values, 1)?,
            values: allocator.table(ids, 1)?,
        };
        order.values.fill(UNSEEN);
        let mut faces = allocator.table::<u8>(surface.faces() + 1, 1)?;
        match surface.seams {
            Some(seams) => seams.by_face(&mut faces),
            None => faces.fill(0),
        }
        faces[Corner::NONE.face()] = VISITED;
        traverse(Walk {
            corners: &mut order.corners,
            values: &mut order.values,
            faces: &mut faces,
            opposite: surface.opposite,
            count: 0,
            allocator,
        })?;
        Ok(order)
    }
}

/// A traversal under way.
struct Walk<'t> {
    corners: &'t mut [u32],
    values: &'t mut [u32],
    /// For each face, a bit for each corner that faces a seam, and [`VISITED`]. The outside is.
    faces: &'t mut [u8],
    opposite: &'t [u32],
    count: usize,
    allocator: Allocator<'t>,
}

impl Walk<'_> {
    #[inline(always)]
    fn is_visited(&self, corner: Corner) -> bool {
        self.faces[corner.face()] >= VISITED
    }

    /// Visits the face of `corner`, and returns the tips of those to its right and left.
    #[inline(always)]
    fn visit<const HAS_SEAMS: bool>(&mut self, corner: Corner) -> (Corner, Corner) {
        let seams = std::mem::replace(&mut self.faces[corner.face()], VISITED);
        let opposite = &self.opposite.as_chunks::<4>().0[corner.face()];
        let across = |corner: Corner| {
            let is_seam = HAS_SEAMS && seams >> (corner.0 & 3) & 1 != 0;
            Corner(select_unpredictable(
                is_seam,
                0,
                opposite[corner.slot() & 3],
            ))
        };
        (across(corner.next()), across(corner.previous()))
    }

    /// Gives `id` the next value unless it has one, and says whether it was new.
    #[inline(always)]
    fn meet(&mut self, id: usize, corner: Corner) -> bool {
        let is_new = self.values[id] >= PREDICTED_ONCE;
        if is_new {
            self.values[id] = self.count as u32;
            self.corners[self.count] = corner.0;
            self.count += 1;
        }
        is_new
    }

    /// How soon to visit the face of this tip: 0 if the tip has its value, 1 if another face
    /// predicts it as well, and otherwise 2.
    #[inline(always)]
    fn priority(&mut self, id: usize) -> usize {
        let value = self.values[id];
        self.values[id] = value.min(PREDICTED_ONCE);
        value.saturating_sub(PREDICTED_ONCE - 1) as usize
    }
}

/// Goes right where it can, and comes back for the faces on the left.
#[inline(never)]
fn depth_first<const HAS_SEAMS: bool>(
    walk: Walk<'_>,
    surface: Surface<'_>,
    representative: impl Fn(usize) -> usize,
) -> Result<()> {
    let mut walk = Walk { ..walk };
    let id = |corner| representative(surface.id(corner));
    let mut stack = Vec::new();
    for face in 1..surface.faces() + 1 {
        let [mut corner, next, previous] = Corner::of_face(face);
        if walk.is_visited(corner) {
            continue;
        }
        walk.meet(id(next), next);
        walk.meet(id(previous), previous);
        'piece: loop {
            let (right, left) = walk.visit::<HAS_SEAMS>(corner);
            // No face around a new vertex has been visited.
            if walk.meet(id(corner), corner) && !right.is_none() {
                walk.allocator.push(&mut stack, left)?;
                corner = right;
            } else if !walk.is_visited(right) {
                if !walk.is_visited(left) {
                    walk.allocator.push(&mut stack, left)?;
                }
                corner = right;
            } else {
                corner = left;
                while walk.is_visited(corner) {
                    match stack.pop() {
                        Some(waiting) => corner = waiting,
                        None => break 'piece,
                    }
                }
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn by_prediction_degree(walk: Walk<'_>, surface: Surface<'_>) -> Result<()> {
    let mut walk = Walk { ..walk };
    let mut stacks = [const { Vec::new() }; 3];
    for face in 1..surface.faces() + 1 {
        let [mut corner, next, previous] = Corner::of_face(face);
        if walk.is_visited(corner) {
            continue;
        }
        walk.meet(surface.id(next), next);
        walk.meet(surface.id(previous), previous);
        // No stack before this one has anything in it.
        let mut best = 0;
        'piece: loop {
            let (right, left) = walk.visit::<false>(corner);
            walk.meet(surface.id(corner), corner);
            let is_right_visited = walk.is_visited(right);
            if !walk.is_visited(left) {
                let priority = walk.priority(surface.id(left));
                if is_right_visited && priority <= best {
                    corner = left;
                    continue;
                }
                walk.allocator.push(&mut stacks[priority], left)?;
                best = best.min(priority);
            }
            if !is_right_visited {
                let priority = walk.priority(surface.id(right));
                if priority <= best {
                    corner = right;
                    continue;
                }
                walk.allocator.push(&mut stacks[priority], right)?;
            }
            corner = loop {
                match stacks.get_mut(best).map(Vec::pop) {
                    Some(Some(waiting)) if !walk.is_visited(waiting) => break waiting,
                    Some(Some(_)) => {}
                    Some(None) => best += 1,
                    None => break 'piece,
                }
            };
        }
    }
    Ok(())
}
