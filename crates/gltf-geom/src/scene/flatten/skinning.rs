//! A primitive's joints and weights, arranged for blending (§3.7.3).

use super::topology::Topology;
use crate::decode::{Plan, ReadAs, StreamId, Streams};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Level;
use crate::kernel::vectors::{self, Influences, Joint};
use crate::memory::{self, interrupt};
use crate::mesh::{Primitive, Semantic};

pub(super) struct Skinning {
    sets: usize,
    /// For each vertex, its sets. The weights total 1, and joints without weight are 0.
    influences: Vec<Influences>,
    /// The highest joint that has weight, with the set and the vertex that it is in.
    highest: (u32, usize, usize),
}

impl Skinning {
    /// What each set of four joints takes for each vertex.
    pub const BYTES_PER_SET: usize = size_of::<Influences>();

    /// Adds every pair of `JOINTS_n` and `WEIGHTS_n` to the plan.
    pub fn request(primitive: &Primitive<'_>, plan: &mut Plan<'_>) -> Result<Vec<[StreamId; 2]>> {
        let mut sets = Vec::new();
        loop {
            let (joints, weights) = (Semantic::Joints(sets.len()), Semantic::Weights(sets.len()));
            let (present, absent) = match (
                primitive.semantic_layout(None, joints)?,
                primitive.semantic_layout(None, weights)?,
            ) {
                (None, None) => return Ok(sets),
                (Some(joints), Some(weights)) => {
                    sets.push([
                        plan.add(joints, ReadAs::Indices)?,
                        plan.add(weights, ReadAs::Floats)?,
                    ]);
                    continue;
                }
                (Some(_), None) => (joints, weights),
                (None, Some(_)) => (weights, joints),
            };
            let error = Error::invalid("alone", format_args!("{} beside it", absent.name()));
            return Err(primitive.blame_attribute(None, &present.name(), error));
        }
    }

    pub fn new(streams: &Streams, sets: &[[StreamId; 2]], topology: &Topology) -> Result<Self> {
        let lists = |&[joints, weights]: &[StreamId; 2]| {
            (
                streams.integers(joints).as_chunks::<4>().0,
                streams.floats(weights).as_chunks::<4>().0,
            )
        };
        let sets: Vec<_> = sets.iter().map(lists).collect();
        let (mut influences, mut highest) =
            (memory::prepared(topology.vertices * sets.len())?, (0, 0, 0));
        for vertex in (0..topology.vertices).map(|vertex| topology.stored_row(vertex)) {
            interrupt::tick();
            let total: f32 = sets
                .iter()
                .flat_map(|(_, weights)| weights[vertex])
                .map(f32::abs)
                .sum();
            for (set, (joints, weights)) in sets.iter().enumerate() {
                let weights = match total {
                    0.0 => [f32::from(set == 0), 0.0, 0.0, 0.0],
                    _ => weights[vertex].map(|weight| weight / total),
                };
                let joints: [u32; 4] = std::array::from_fn(|n| {
                    if weights[n] == 0.0 {
                        0
                    } else {
                        joints[vertex][n]
                    }
                });
                let joint = joints.into_iter().fold(0, u32::max);
                if joint > highest.0 {
                    highest = (joint, set, vertex);
                }
                influences.push(Influences { joints, weights });
            }
        }
        Ok(Self {
            sets: sets.len(),
            influences,
            highest,
        })
    }

    /// Fails if a joint that has weight is not among the `count` of the skin.
    pub fn require_joints(&self, primitive: &Primitive<'_>, count: usize) -> Result<()> {
        let (index, set, position) = self.highest;
        if index as usize >= count {
            let kind = ErrorKind::IndexOutOfRange {
                position,
                index,
                count,
                of: "joints in the skin",
            };
            return Err(primitive.blame_attribute(
                None,
                &Semantic::Joints(set).name(),
                kind.into(),
            ));
        }
        Ok(())
    }

    /// A vertex's sets.
    pub fn of_vertex(&self, vertex: usize) -> &[Influences] {
        &self.influences[vertex * self.sets..][..self.sets]
    }

    /// The matrix of each vertex from `first` on.
    pub fn blend(&self, joints: &[Joint], first: usize, out: &mut [Joint]) {
        vectors::blend(
            Level::new(),
            joints,
            &self.influences[first * self.sets..],
            self.sets,
            out,
        );
    }

    /// Whether the joints mirror most of a triangle's corners.
    pub fn mirrors(&self, joints: &[Joint], corners: [usize; 3]) -> bool {
        let mut blended = [Joint::default(); 3];
        corners
            .into_iter()
            .zip(blended.chunks_mut(1))
            .for_each(|(corner, out)| self.blend(joints, corner, out));
        is_mostly_mirrored(&blended)
    }
}

pub(super) fn is_mostly_mirrored(corners: &[Joint]) -> bool {
    corners.iter().filter(|corner| corner.is_mirror()).count() >= 2
}
