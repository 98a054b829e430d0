//! Writes the vertices: gathered, morphed, skinned and transformed, a block at a time.

use glam::{DMat3, DVec2, Vec3};

use super::frame::{Frame, Motion};
use super::shapes::{Attribute, Extras};
use super::skinning::is_mostly_mirrored;
use super::topology::Topology;
use crate::decode::{StreamId, Streams};
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::vectors::{self, Joint};
use crate::memory::{Pages, Threads};
use crate::mesh::generate::{ANY_NORMAL, flat_normal};
use crate::scene::WorldMesh;

/// The vertices that go through every step while in the first-level cache: whole triangles.
const BLOCK: usize = 384;
/// The vertices whose pages are faulted in together.
const PIECE: usize = 32 * BLOCK;

/// A stretch of the output's vertices. A list that the mesh lacks is empty.
#[derive(Default)]
pub(super) struct Vertices<'v> {
    first: usize,
    positions: &'v mut [[f32; 3]],
    normals: &'v mut [[f32; 3]],
    tangents: &'v mut [[f32; 4]],
    uvs: &'v mut [[f32; 2]],
    colors: &'v mut [[f32; 4]],
}

#[derive(Default)]
struct Scratch {
    offsets: Vec<f32>,
    blended: Vec<Joint>,
}

impl<'v> Vertices<'v> {
    pub fn of(mesh: &'v mut WorldMesh) -> Self {
        Self {
            first: 0,
            positions: &mut mesh.positions,
            normals: mesh.normals.as_deref_mut().unwrap_or_default(),
            tangents: mesh.tangents.as_deref_mut().unwrap_or_default(),
            uvs: mesh.uvs.as_deref_mut().unwrap_or_default(),
            colors: mesh.colors.as_deref_mut().unwrap_or_default(),
        }
    }

    pub fn positions_only(self) -> Self {
        Self {
            positions: self.positions,
            ..Self::default()
        }
    }

    /// Fills the vertices in. `is_fresh` says that their pages have not been touched yet.
    pub fn write(mut self, frame: &Frame<'_>, threads: Threads, is_fresh: bool) -> Result<()> {
        let pages = is_fresh.then(|| self.lists().map(Pages::new));
        let size = frame.shapes.has.vertex_size();
        // Skinning a vertex takes as long as faulting in its pages, fresh or not.
        let work = self.positions.len()
            * size
            * if frame.scene.skins().next().is_some() {
                2
            } else {
                1
            };
        let share = (threads.share(work) / size).max(BLOCK);
        let shares = std::iter::from_fn(|| self.split_whole_triangles(frame, share));
        threads.for_each(work, shares, |scratch: &mut Scratch, mut share| {
            while let Some(piece) = share.split_whole_triangles(frame, PIECE) {
                pages
                    .iter()
                    .flatten()
                    .zip(piece.lists())
                    .for_each(|(pages, list)| pages.prepare(list));
                piece.write_piece(frame, scratch);
            }
            Ok(())
        })
    }

    fn lists(&self) -> [&[f32]; 5] {
        let Self {
            positions,
            normals,
            tangents,
            uvs,
            colors,
            ..
        } = self;
        [
            positions.as_flattened(),
            normals.as_flattened(),
            tangents.as_flattened(),
            uvs.as_flattened(),
            colors.as_flattened(),
        ]
    }

    fn split(&mut self, count: usize) -> Self {
        fn take<'l, T>(list: &mut &'l mut [T], count: usize) -> &'l mut [T] {
            list.split_off_mut(..count).unwrap_or_default()
        }
        self.first += count;
        Self {
            first: self.first - count,
            positions: take(&mut self.positions, count),
            normals: take(&mut self.normals, count),
            tangents: take(&mut self.tangents, count),
            uvs: take(&mut self.uvs, count),
            colors: take(&mut self.colors, count),
        }
    }

    /// Splits off about `count` vertices, never inside a triangle that is to get a flat normal.
    fn split_whole_triangles(&mut self, frame: &Frame<'_>, count: usize) -> Option<Self> {
        if count >= self.positions.len() {
            return Some(self.split(self.positions.len()))
                .filter(|rest| !rest.positions.is_empty());
        }
        let end = self.first + count;
        let start = frame.ranges[range_at(frame, end)].vertices.start as usize;
        Some(self.split(count - (end - start) % 3))
    }

    fn write_piece(mut self, frame: &Frame<'_>, scratch: &mut Scratch) {
        for range in range_at(frame, self.first).. {
            if self.positions.is_empty() {
                break;
            }
            let (shape, vertices) = (frame.shape(range), &frame.ranges[range].vertices);
            let (motion, topology) = (frame.motion(range), frame.shapes.topology(shape));
            let mut mine = self.split(self.positions.len().min(vertices.end as usize - self.first));
            while !mine.positions.is_empty() {
                let out = mine.split(mine.positions.len().min(BLOCK));
                let first = out.first - vertices.start as usize;
                let mut block = Block {
                    frame,
                    range,
                    topology,
                    motion: &motion,
                    first,
                    scratch,
                };
                block.write(out);
            }
        }
    }
}

fn range_at(frame: &Frame<'_>, vertex: usize) -> usize {
    frame
        .ranges
        .partition_point(|range| range.vertices.end as usize <= vertex)
}

/// Some vertices of one range, from its vertex `first` on.
struct Block<'b> {
    frame: &'b Frame<'b>,
    range: usize,
    topology: &'b Topology,
    motion: &'b Motion<'b>,
    first: usize,
    scratch: &'b mut Scratch,
}

impl Block<'_> {
    fn write(&mut self, out: Vertices<'_>) {
        let (level, shape) = (Level::new(), self.frame.shape(self.range));
        self.load(&shape.positions, 0.0, out.positions);

        if let Some((skinning, joints)) = self.motion.skin {
            self.scratch
                .blended
                .resize(out.positions.len(), Joint::default());
            skinning.blend(joints, self.first, &mut self.scratch.blended);
        }
        self.skin(out.positions, Joint::point);

        if let Some(extras) = &shape.extras {
            self.normals(extras, shape.corners == 3, out.positions, out.normals);
            self.tangents(extras, out.normals, out.tangents);
            self.uvs(extras, out.uvs);
            self.colors(extras, out.colors);
        }
        vectors::transform_points(level, &self.motion.matrix, out.positions);
    }

    /// `positions` are morphed and skinned, but not yet moved so far that they lose their detail.
    fn normals(
        &mut self,
        extras: &Extras,
        is_triangles: bool,
        positions: &[[f32; 3]],
        out: &mut [[f32; 3]],
    ) {
        match &extras.normals {
            _ if out.is_empty() => return,
            Some(normals) => {
                self.load(normals, 0.0, out);
                self.skin(out, Joint::normal);
            }
            None if is_triangles => {
                for (n, (out, &corners)) in out
                    .as_chunks_mut::<3>()
                    .0
                    .iter_mut()
                    .zip(positions.as_chunks().0)
                    .enumerate()
                {
                    let is_reversed = self.motion.skin.is_some()
                        && is_mostly_mirrored(&self.scratch.blended[3 * n..][..3]);
                    *out = [flat_normal(corners).map(|part| if is_reversed { -part } else { part });
                        3];
                }
            }
            None => return out.fill(ANY_NORMAL),
        }
        // The cofactors are the inverse transpose times the determinant, and exist at zero scale.
        let DMat3 {
            x_axis: x,
            y_axis: y,
            z_axis: z,
        } = self.motion.matrix.matrix3;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let matrix = if self.motion.matrix_mirrors() {
            -cofactors
        } else {
            cofactors
        };
        vectors::transform_directions(Level::new(), matrix, ANY_NORMAL, out);
    }

    fn tangents(&mut self, extras: &Extras, normals: &[[f32; 3]], out: &mut [[f32; 4]]) {
        match (&extras.tangents, &extras.generated_tangents) {
            _ if out.is_empty() => return,
            (Some(tangents), _) => self.load(tangents, 0.0, out),
            (None, Some(generated)) => out.copy_from_slice(&generated[self.first..][..out.len()]),
            (None, None) => out.fill([0.0; 4]),
        }
        out.iter_mut()
            .for_each(|tangent| tangent[3] = if tangent[3] < 0.0 { -1.0 } else { 1.0 });
        self.skin(out, Joint::tangent);
        vectors::transform_directions(Level::new(), self.motion.matrix.matrix3, [0.0; 3], out);

        let sign = if self.motion.matrix_mirrors() {
            -1.0
        } else {
            1.0
        };
        for (tangent, &normal) in out.iter_mut().zip(normals) {
            let (mut direction, normal) = (Vec3::from_slice(tangent), Vec3::from(normal));
            // Ours were made at rest, so a morph may have tilted the normal away from them.
            if extras.tangents.is_none() || direction == Vec3::ZERO {
                let upright = direction - normal * direction.dot(normal);
                direction = upright
                    .try_normalize()
                    .unwrap_or_else(|| normal.any_orthonormal_vector());
            }
            *tangent = direction.extend(tangent[3] * sign).into();
        }
    }

    fn uvs(&mut self, extras: &Extras, out: &mut [[f32; 2]]) {
        let Some(uvs) = extras.uvs.as_ref().filter(|_| !out.is_empty()) else {
            return;
        };
        self.load(uvs, 0.0, out);
        if let Some(transform) = &extras.look.uv_transform {
            for uv in out {
                *uv = transform
                    .transform_point2(DVec2::from(uv.map(f64::from)))
                    .as_vec2()
                    .into();
            }
        }
    }

    fn colors(&mut self, extras: &Extras, out: &mut [[f32; 4]]) {
        match &extras.colors {
            _ if out.is_empty() => return,
            Some(colors) => self.load(colors, 1.0, out),
            None => out.fill([1.0; 4]),
        }
        let factor = glam::Vec4::from(extras.look.base_color.unwrap_or([1.0; 4]));
        let clamped = |color: glam::Vec4| color.max(glam::Vec4::ZERO).min(glam::Vec4::ONE);
        out.iter_mut()
            .for_each(|color| *color = clamped(clamped((*color).into()) * factor).into());
    }

    /// An attribute's values with the morph targets added. `fourth` completes a three-part element.
    #[inline]
    fn load<const N: usize>(&mut self, attribute: &Attribute, fourth: f32, out: &mut [[f32; N]]) {
        let streams = &self.frame.shapes.streams;
        gather(
            streams,
            attribute.base,
            self.topology,
            self.first,
            fourth,
            out,
        );
        if attribute.targets.is_empty() {
            return;
        }

        let weights = self.frame.weights(self.range);
        for &(target, id) in &attribute.targets {
            let Some(&weight) = weights.get(target).filter(|&&weight| weight != 0.0) else {
                continue;
            };
            let is_whole = streams.format(id).components() == N;
            let direct = is_whole.then(|| {
                self.topology
                    .slice(streams.floats(id).as_chunks::<N>().0, self.first, out.len())
            });
            let offsets = direct
                .flatten()
                .map(<[_]>::as_flattened)
                .unwrap_or_else(|| {
                    self.scratch.offsets.resize(out.len() * N, 0.0);
                    gather(
                        streams,
                        id,
                        self.topology,
                        self.first,
                        0.0,
                        self.scratch.offsets.as_chunks_mut::<N>().0,
                    );
                    &self.scratch.offsets
                });
            vectors::add_scaled(Level::new(), weight as f32, offsets, out.as_flattened_mut());
        }
    }

    #[inline]
    fn skin<T: Copy>(&self, values: &mut [T], apply: impl Fn(&Joint, T) -> T) {
        if self.motion.skin.is_some() {
            values
                .iter_mut()
                .zip(&self.scratch.blended)
                .for_each(|(value, joint)| *value = apply(joint, *value));
        }
    }
}

/// Copies a stream's elements of `N` parts, or completes those of three.
#[inline]
pub(super) fn gather<const N: usize>(
    streams: &Streams,
    id: StreamId,
    topology: &Topology,
    first: usize,
    fourth: f32,
    out: &mut [[f32; N]],
) {
    let values = streams.floats(id);
    if streams.format(id).components() == N {
        return topology.gather(values.as_chunks().0, first, out);
    }
    for (vertex, out) in (first..).zip(out) {
        let three = values.as_chunks::<3>().0[topology.original(vertex)];
        *out = std::array::from_fn(|n| three.get(n).copied().unwrap_or(fourth));
    }
}

pub(super) fn normalize(normals: &mut [[f32; 3]]) {
    vectors::transform_directions(Level::new(), DMat3::IDENTITY, ANY_NORMAL, normals);
}
