//! Measures the vertices, each set in its own space and all of them in the world.

use glam::{DMat4, DVec3, Vec3};

use super::array::Array;
use super::vertex_set::{Kind, VertexSet};
use crate::accessor::Schedule;
use crate::error::Result;
use crate::kernel::{self, vectors};
use crate::memory::{self, Budget};
use crate::mesh::Semantic;
use crate::scene::{Flatten, Placement, Pose, PosedScene, Poser, Want};
use crate::source::{Source, Window};

/// The placements of a mesh for which every vertex is looked at. For any others only the outermost
/// six are, which can make the scene seem smaller, and so only tightens the default bound.
const FULL_PLACEMENTS: usize = 4;

/// A box along the axes. It is empty until it takes in a point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    pub const EMPTY: Self = Self {
        min: DVec3::INFINITY,
        max: DVec3::NEG_INFINITY,
    };

    fn include(&mut self, point: DVec3) {
        *self = self.union(Self {
            min: point,
            max: point,
        });
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn size(self) -> DVec3 {
        (self.max - self.min).max(DVec3::ZERO)
    }

    /// The corners, of which an empty box has none.
    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        let count = if self.min.x <= self.max.x { 8 } else { 0 };
        (0..count).map(move |bits| {
            DVec3::select(
                [1, 2, 4].map(|bit| bits & bit != 0).into(),
                self.max,
                self.min,
            )
        })
    }
}

/// Where the vertices of one set lie.
#[derive(Clone)]
pub(super) struct Extent {
    pub local: Aabb,
    /// The greatest magnitude of a coordinate of a morph target's offsets.
    pub offset: f64,
    pub is_finite: bool,
    /// For each joint, the vertices that it has weight in. Only float weights are looked at.
    pub by_joint: Vec<Aabb>,
    world: Aabb,
}

impl Extent {
    pub const EMPTY: Self = Self {
        local: Aabb::EMPTY,
        offset: 0.0,
        is_finite: true,
        by_joint: Vec::new(),
        world: Aabb::EMPTY,
    };

    pub fn add(&mut self, other: &Self) {
        self.local = self.local.union(other.local);
        self.offset = self.offset.max(other.offset);
        self.is_finite &= other.is_finite;
        self.by_joint
            .resize(self.by_joint.len().max(other.by_joint.len()), Aabb::EMPTY);
        for (known, other) in self.by_joint.iter_mut().zip(&other.by_joint) {
            *known = known.union(*other);
        }
    }
}

/// The extent of each set and, if it is wanted, the longest side of the default scene at rest.
pub(super) fn measure(
    source: &Source<'_>,
    sets: &[VertexSet<'_>],
    wants_size: bool,
    budget: &mut Budget<'_>,
) -> Result<(Vec<Extent>, f64)> {
    let scene = wants_size
        .then(|| PosedScene::new(source, &Pose::new()))
        .transpose()?;
    let is_deformed = scene.as_ref().is_some_and(|scene| {
        let deforms = |it: &Placement| {
            it.skin().is_some() || scene.weights(it).iter().any(|&weight| weight != 0.0)
        };
        scene.placements().iter().any(deforms)
    });
    // Flattening would hold every instance of every mesh at once, so rigid scenes do without it.
    let mut placements = vec![Vec::new(); source.document.meshes.len()];
    for placement in scene
        .iter()
        .filter(|_| !is_deformed)
        .flat_map(PosedScene::placements)
    {
        memory::push(&mut placements[placement.mesh()], placement)?;
    }

    let (mut extents, mut schedule) = (vec![Extent::EMPTY; sets.len()], Schedule::new());
    for (set, extent) in sets.iter().zip(&mut extents) {
        for member in &set.members {
            let drawn = set.draws[member.draw]
                .indices
                .as_ref()
                .map_or(set.count, |it| it.count());
            let has_weights = set.find(member, Semantic::Weights(0)).is_some();
            let work = drawn
                + placements[member.primitive.mesh()].len()
                + if has_weights { set.count / 4 } else { 0 };
            budget
                .spend(work as u64, size_of::<u32>())
                .map_err(|error| member.primitive.blame(error))?;
        }
        schedule.add(
            source,
            set.spans(),
            set.decoded_size().saturating_mul(2),
            (set, extent),
        )?;
    }
    schedule.run(|window, (), (set, extent)| extent.measure(source, window, set, &placements))?;

    let size = match is_deformed {
        true => flattened_size(source)?,
        false => extents
            .iter()
            .fold(Aabb::EMPTY, |all, it| all.union(it.world))
            .size()
            .max_element(),
    };
    Ok((extents, size))
}

fn flattened_size(source: &Source<'_>) -> Result<f64> {
    let positions = Flatten::new().normals(Want::Never).tangents(Want::Never);
    let positions = positions
        .uvs(Want::Never)
        .colors(Want::Never)
        .recenter(true);
    let bounds = Poser::new(source, &positions)
        .once(&Pose::new())?
        .bounds()?;
    Ok(bounds.map_or(0.0, |it| {
        (Vec3::from(it.max).as_dvec3() - Vec3::from(it.min).as_dvec3()).max_element()
    }))
}

impl Extent {
    fn measure(
        &mut self,
        source: &Source<'_>,
        window: &mut Window,
        set: &VertexSet<'_>,
        placements: &[Vec<&Placement>],
    ) -> Result<()> {
        let mut positions = vec![None; set.attributes.len()];
        for (attribute, kept) in set.attributes.iter().zip(&mut positions) {
            if attribute.kind != Kind::Position || set.count == 0 {
                continue;
            }
            let array = Array::read_floats(source, window, &attribute.layout)?;
            let Some(ends) = vectors::extent(kernel::level_for(3 * set.count), array.items())
            else {
                self.is_finite = false;
                continue;
            };
            let [min, max] = ends.map(|end| Vec3::from(end).as_dvec3());
            if attribute.is_offset {
                self.offset = self.offset.max(min.abs().max(max.abs()).max_element());
            } else {
                (self.local, *kept) = (self.local.union(Aabb { min, max }), Some(array));
            }
        }

        let (mut is_drawn, mut drawn, mut weighed) = (Vec::new(), Vec::new(), None);
        for member in &set.members {
            let position = set.find(member, Semantic::Position);
            let Some(points) = position
                .and_then(|it| positions[it].as_ref())
                .map(Array::items)
            else {
                continue;
            };
            if weighed.replace(&member.attributes) != Some(&member.attributes) {
                let pair = |n| {
                    set.find(member, Semantic::Joints(n))
                        .zip(set.find(member, Semantic::Weights(n)))
                };
                for (joints, weights) in (0..)
                    .map_while(pair)
                    .filter(|it| set.attributes[it.1].is_float())
                {
                    let joints =
                        Array::read_integers(source, window, &set.attributes[joints].layout)?;
                    let weights =
                        Array::read_floats(source, window, &set.attributes[weights].layout)?;
                    self.add_influences(points, joints.items(), weights.items());
                }
            }

            let placements = &placements[member.primitive.mesh()];
            if placements.is_empty() {
                continue;
            }
            match set.draws[member.draw].read(window, set.count)? {
                Some((indices, _)) => {
                    let is_drawn = memory::scratch(&mut is_drawn, set.count)?;
                    collect_drawn(points, indices.items(), is_drawn, &mut drawn);
                    self.place(&drawn, placements);
                }
                None => self.place(points, placements),
            }
        }
        Ok(())
    }

    fn add_influences(&mut self, points: &[[f32; 3]], joints: &[[u32; 4]], weights: &[[f32; 4]]) {
        for ((&point, joints), weights) in points.iter().zip(joints).zip(weights) {
            for (&joint, _) in joints
                .iter()
                .zip(weights)
                .filter(|(_, weight)| **weight != 0.0)
            {
                let joint = joint.min(u16::MAX.into()) as usize;
                if joint >= self.by_joint.len() {
                    self.by_joint.resize(joint + 1, Aabb::EMPTY);
                }
                self.by_joint[joint].include(Vec3::from(point).into());
            }
        }
    }

    fn place(&mut self, points: &[[f32; 3]], placements: &[&Placement]) {
        let mut outermost = Vec::new();
        if placements.len() > FULL_PLACEMENTS {
            for axis in 0..3 {
                let along = |a: &&[f32; 3], b: &&[f32; 3]| a[axis].total_cmp(&b[axis]);
                outermost.extend(
                    points
                        .iter()
                        .min_by(along)
                        .into_iter()
                        .chain(points.iter().max_by(along)),
                );
            }
        }
        let mut world = self.world;
        for (number, placement) in placements.iter().enumerate() {
            let matrix = DMat4::from_cols_array(&placement.matrix());
            for &point in if number < FULL_PLACEMENTS {
                points
            } else {
                &outermost
            } {
                world.include(matrix.transform_point3(Vec3::from(point).into()));
            }
        }
        self.world = world;
    }
}

/// Puts in `drawn` each point that the indices name. `marks` is all zeros, before and after.
fn collect_drawn(
    points: &[[f32; 3]],
    indices: &[u32],
    marks: &mut [u8],
    drawn: &mut Vec<[f32; 3]>,
) {
    drawn.clear();
    // A few indices into many vertices must not cost a pass over all of those.
    if indices.len() < points.len() {
        drawn.extend(
            indices
                .iter()
                .filter_map(|&index| points.get(index as usize)),
        );
        return;
    }
    for &index in indices {
        if let Some(mark) = marks.get_mut(index as usize) {
            *mark = 1;
        }
    }
    drawn.extend(
        points
            .iter()
            .zip(&*marks)
            .filter(|(_, mark)| **mark == 1)
            .map(|(point, _)| point),
    );
    marks.fill(0);
}
