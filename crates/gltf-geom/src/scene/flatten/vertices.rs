//! Writes the vertices: gathered, morphed, skinned and transformed, a block at a time.

use std::mem;

use bytemuck::Pod;
use glam::{DVec2, Vec3, Vec4};

use super::deform::{Deformation, Frame};
use super::morph::{Attribute, Reader};
use super::plan::{OptionalAttributes, PlannedPrimitive, VertexAttributes};
use super::skinning::is_mostly_mirrored;
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::vectors::{self, Joint};
use crate::memory::{Output, Region, interrupt};
use crate::mesh::generate::{ANY_NORMAL, flat_normal};
use crate::scene::WorldMesh;

/// The vertices that go through every step while in the first-level cache: whole triangles.
const BLOCK: usize = 384;
/// The vertices whose pages are faulted in together.
const PIECE: usize = 32 * BLOCK;

/// Writes `count` vertices with these attributes, in the mesh's memory if that is enough.
pub(super) fn write(
    frame: &Frame<'_>,
    attributes: VertexAttributes,
    count: usize,
    mesh: &mut WorldMesh,
) -> Result<()> {
    fn output<T: Pod>(
        list: &mut Option<Vec<T>>,
        count: usize,
        is_wanted: bool,
    ) -> Result<Option<Output<T>>> {
        is_wanted
            .then(|| Output::reuse(list.take().unwrap_or_default(), count))
            .transpose()
    }
    let mut positions = Output::reuse(mem::take(&mut mesh.positions), count)?;
    let mut normals = output(&mut mesh.normals, count, attributes.normals)?;
    let mut tangents = output(&mut mesh.tangents, count, attributes.tangents)?;
    let mut uvs = output(
        &mut mesh.uvs,
        count,
        attributes.uvs || attributes.texture_uvs,
    )?;
    let mut colors = output(&mut mesh.colors, count, attributes.colors)?;
    let mut rest = Regions {
        first: 0,
        positions: positions.region(),
        normals: normals.as_mut().map(Output::region).unwrap_or_default(),
        tangents: tangents.as_mut().map(Output::region).unwrap_or_default(),
        uvs: uvs.as_mut().map(Output::region).unwrap_or_default(),
        colors: colors.as_mut().map(Output::region).unwrap_or_default(),
    };

    let (threads, size) = (mesh.view().threads(), attributes.vertex_size());
    // Skinning a vertex takes about as long again as writing it.
    let work = count * size * if frame.has_skins() { 2 } else { 1 };
    let share = (threads.share(work) / size).max(BLOCK);
    let shares = std::iter::from_fn(|| rest.split_off(frame, share));
    threads.for_each(work, shares, |scratch: &mut Scratch, mut share| {
        while let Some(piece) = share.split_off(frame, PIECE) {
            piece.take().write(frame, scratch);
        }
        Ok(())
    })?;

    mesh.positions = positions.into_vec();
    mesh.normals = normals.map(Output::into_vec);
    mesh.tangents = tangents.map(Output::into_vec);
    mesh.uvs = uvs.map(Output::into_vec);
    mesh.colors = colors.map(Output::into_vec);
    Ok(())
}

/// The memory of the vertices from `first` on. A list that the mesh lacks is empty.
struct Regions<'v> {
    first: usize,
    positions: Region<'v, [f32; 3]>,
    normals: Region<'v, [f32; 3]>,
    tangents: Region<'v, [f32; 4]>,
    uvs: Region<'v, [f32; 2]>,
    colors: Region<'v, [f32; 4]>,
}

/// Like [`Regions`], faulted in.
struct VertexLists<'v> {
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

impl<'v> Regions<'v> {
    /// Splits off about `count` vertices, never inside a triangle that is to get a flat normal.
    fn split_off(&mut self, frame: &Frame<'_>, count: usize) -> Option<Self> {
        let (first, mut count) = (self.first, count.min(self.positions.len()));
        if count < self.positions.len() {
            let start = frame.ranges[frame.range_at(first + count)].vertices.start as usize;
            count -= (first + count - start) % 3;
        }
        self.first += count;
        (count > 0).then(|| Self {
            first,
            positions: self.positions.split_off(count),
            normals: self.normals.split_off(count),
            tangents: self.tangents.split_off(count),
            uvs: self.uvs.split_off(count),
            colors: self.colors.split_off(count),
        })
    }

    fn take(mut self) -> VertexLists<'v> {
        VertexLists {
            first: self.first,
            positions: self.positions.take(),
            normals: self.normals.take(),
            tangents: self.tangents.take(),
            uvs: self.uvs.take(),
            colors: self.colors.take(),
        }
    }
}

impl VertexLists<'_> {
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

    fn write(mut self, frame: &Frame<'_>, scratch: &mut Scratch) {
        for range in frame.range_at(self.first).. {
            if self.positions.is_empty() {
                break;
            }
            let (primitive, vertices) = (frame.primitive(range), &frame.ranges[range].vertices);
            let (deformation, reader) = (frame.deformation(range), frame.loaded.reader(primitive));
            let mut part = self.split(self.positions.len().min(vertices.end as usize - self.first));
            while !part.positions.is_empty() {
                interrupt::tick();
                let out = part.split(part.positions.len().min(BLOCK));
                let first = out.first - vertices.start as usize;
                let mut block = Block {
                    frame,
                    range,
                    primitive,
                    reader,
                    deformation: &deformation,
                    first,
                    scratch,
                };
                block.write(out);
            }
        }
    }
}

/// Some vertices of one range, from its vertex `first` on.
struct Block<'b> {
    frame: &'b Frame<'b>,
    range: usize,
    primitive: &'b PlannedPrimitive<'b>,
    reader: Reader<'b>,
    deformation: &'b Deformation<'b>,
    first: usize,
    scratch: &'b mut Scratch,
}

impl Block<'_> {
    fn write(&mut self, out: VertexLists<'_>) {
        self.read(&self.primitive.positions, out.positions);
        if let Some((skinning, joints)) = self.deformation.skin {
            self.scratch
                .blended
                .resize(out.positions.len(), Joint::default());
            skinning.blend(joints, self.first, &mut self.scratch.blended);
        }
        self.skin(out.positions, Joint::point);

        if let Some(optional) = &self.primitive.optional {
            self.normals(optional, out.positions, out.normals);
            self.tangents(optional, out.normals, out.tangents);
            self.uvs(optional, out.uvs);
            self.colors(optional, out.colors);
        }
        vectors::transform_points(Level::new(), &self.deformation.matrix, out.positions);

        if let Some(fit) = self.frame.space.fit {
            fit.confine(out.positions);
        }
    }

    /// `positions` are morphed and skinned. Their node's matrix is not yet applied, because moving
    /// them far from the origin would cost flat normals their precision.
    fn normals(
        &mut self,
        optional: &OptionalAttributes,
        positions: &[[f32; 3]],
        out: &mut [[f32; 3]],
    ) {
        let generated = self.reader.topology.generated.as_ref();
        match (
            &optional.normals,
            generated.and_then(|values| values.normals.as_ref()),
        ) {
            _ if out.is_empty() => return,
            (Some(stored), _) => {
                self.read(stored, out);
                self.skin(out, Joint::normal);
            }
            (None, Some(flat)) => {
                let normals = out.iter_mut().zip(flat.starting_at(self.first));
                normals.for_each(|(out, normal)| *out = normal);
            }
            (None, None) if self.primitive.corners == 3 => self.flat_normals(positions, out),
            (None, None) => return out.fill(ANY_NORMAL),
        }
        vectors::transform_directions(
            Level::new(),
            self.deformation.normal_matrix(),
            ANY_NORMAL,
            out,
        );
    }

    /// For triangles that have a vertex for each corner.
    fn flat_normals(&self, positions: &[[f32; 3]], out: &mut [[f32; 3]]) {
        let triangles = out
            .as_chunks_mut::<3>()
            .0
            .iter_mut()
            .zip(positions.as_chunks().0);
        for (n, (out, &corners)) in triangles.enumerate() {
            let is_reversed = self.deformation.skin.is_some()
                && is_mostly_mirrored(&self.scratch.blended[3 * n..][..3]);
            *out = [flat_normal(corners).map(|part| if is_reversed { -part } else { part }); 3];
        }
    }

    fn tangents(
        &mut self,
        optional: &OptionalAttributes,
        normals: &[[f32; 3]],
        out: &mut [[f32; 4]],
    ) {
        match &optional.tangents {
            _ if out.is_empty() => return,
            Some(stored) => self.read(stored, out),
            None => match self.frame.generated_tangents(self.range) {
                Some(generated) => out.copy_from_slice(&generated[self.first..][..out.len()]),
                None => out.fill([0.0; 4]),
            },
        }
        for tangent in &mut *out {
            tangent[3] = if tangent[3] < 0.0 { -1.0 } else { 1.0 };
        }
        self.skin(out, Joint::tangent);
        vectors::transform_directions(Level::new(), self.deformation.matrix.matrix3, [0.0; 3], out);

        let sign = if self.deformation.matrix_mirrors() {
            -1.0
        } else {
            1.0
        };
        for (tangent, &normal) in out.iter_mut().zip(normals) {
            let (mut direction, normal) = (Vec3::from_slice(tangent), Vec3::from(normal));
            // Tangents are generated before skinning, which may tilt a flat normal away from them.
            if optional.tangents.is_none() || direction == Vec3::ZERO {
                let upright = direction - normal * direction.dot(normal);
                direction = upright
                    .try_normalize()
                    .unwrap_or_else(|| normal.any_orthonormal_vector());
            }
            *tangent = direction.extend(tangent[3] * sign).into();
        }
    }

    fn uvs(&mut self, optional: &OptionalAttributes, out: &mut [[f32; 2]]) {
        let Some(uvs) = optional.uvs.as_ref().filter(|_| !out.is_empty()) else {
            return;
        };
        self.read(uvs, out);
        if let Some(transform) = &self.frame.material(self.primitive).uv_transform {
            for uv in out {
                let moved = transform.transform_point2(DVec2::from(uv.map(f64::from)));
                *uv = moved.as_vec2().into();
            }
        }
    }

    fn colors(&mut self, optional: &OptionalAttributes, out: &mut [[f32; 4]]) {
        match &optional.colors {
            _ if out.is_empty() => return,
            Some(colors) => self.read(colors, out),
            None => out.fill([1.0; 4]),
        }
        let factor = Vec4::from(self.frame.material(self.primitive).base_color);
        let clamped = |color: Vec4| color.max(Vec4::ZERO).min(Vec4::ONE);
        for color in out {
            *color = clamped(clamped((*color).into()) * factor).into();
        }
    }

    /// An attribute's values, with the morph targets added.
    #[inline]
    fn read<const N: usize>(&mut self, attribute: &Attribute, out: &mut [[f32; N]]) {
        let weights = match *attribute.targets {
            [] => &[],
            _ => self.frame.weights(self.range),
        };
        self.reader.morphed(
            attribute,
            weights,
            self.first,
            &mut self.scratch.offsets,
            out,
        );
    }

    #[inline]
    fn skin<T: Copy>(&self, values: &mut [T], apply: impl Fn(&Joint, T) -> T) {
        if self.deformation.skin.is_some() {
            values
                .iter_mut()
                .zip(&self.scratch.blended)
                .for_each(|(value, joint)| *value = apply(joint, *value));
        }
    }
}
