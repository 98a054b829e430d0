//! The flattened mesh, and its bounds.

use std::mem;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::skeleton::Skeleton;
use super::texturing::Texturing;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{self, Largest, Level, vectors};
use crate::memory::{PIECE, Threads};

/// A whole scene as one mesh, in world space.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WorldMesh {
    /// The vertices. Each is used by some triangle, line or point.
    pub positions: Vec<[f32; 3]>,
    /// A unit normal for each vertex.
    pub normals: Option<Vec<[f32; 3]>>,
    /// A unit tangent for each vertex, with the bitangent's sign last.
    pub tangents: Option<Vec<[f32; 4]>>,
    /// A UV for each vertex, with the texture transform applied. (0, 0) is the image's top left.
    pub uvs: Option<Vec<[f32; 2]>>,
    /// An RGBA colour for each vertex, from 0 to 1. It is linear, unless `is_srgb`.
    pub colors: Option<Vec<[f32; 4]>>,
    /// Whether `colors` are sRGB. Their alpha is linear anyway.
    pub is_srgb: bool,
    /// What `colors` were made from, if interpolating them would not give the colour between vertices.
    pub texturing: Option<Texturing>,
    /// The attributes that were asked for by name, then any stored rows, joints and weights.
    pub attributes: Vec<Attribute<'static>>,
    /// What the joints among `attributes` refer to.
    pub skeleton: Option<Skeleton>,
    /// The triangles, counter-clockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// The lines.
    pub lines: Vec<[u32; 2]>,
    /// The points.
    pub points: Vec<u32>,
    /// Where each stretch of the lists came from, in depth-first scene order.
    pub ranges: Vec<MeshRange>,
    /// The names that [`MeshRange::name`] picks from.
    pub names: Vec<String>,
    /// The world position of (0, 0, 0): `world = origin + position * unit`. It is zero unless the
    /// mesh was recentred or the file has CESIUM_RTC.
    pub origin: [f64; 3],
    /// The world length of one unit. It is 1 unless the mesh was fitted to a box or a sphere.
    pub unit: f64,
    /// A printable line for each optional attribute or material that could not be used, and was
    /// treated as absent. Beyond 32, one more line stands for the rest.
    pub warnings: Vec<String>,
    /// The most threads for the methods to use; 0 is one for each core.
    pub threads: usize,
}

/// One primitive, placed once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeshRange {
    /// The position in `/nodes`.
    pub node: Option<u32>,
    /// The position in `/meshes`.
    pub mesh: u32,
    /// The position in the mesh.
    pub primitive: u32,
    /// The position in `/materials`.
    pub material: Option<u32>,
    /// The position in [`WorldMesh::names`] of the node's name, else the mesh's.
    pub name: Option<u32>,
    /// 3 if `items` are triangles, 2 if they are lines, 1 if they are points.
    pub corners: u8,
    /// The span of the vertices that its items use. Those of a welded mesh's ranges can overlap.
    pub vertices: Range<u32>,
    /// The triangles, lines or points.
    pub items: Range<u32>,
}

/// The smallest box that holds every vertex.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least x, y and z.
    pub min: [f32; 3],
    /// The greatest x, y and z.
    pub max: [f32; 3],
}

/// The lists of a [`WorldMesh`], borrowed: for measuring or exporting lists that live elsewhere.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct MeshView<'a> {
    pub positions: &'a [[f32; 3]],
    pub normals: Option<&'a [[f32; 3]]>,
    pub tangents: Option<&'a [[f32; 4]]>,
    pub uvs: Option<&'a [[f32; 2]]>,
    pub colors: Option<&'a [[f32; 4]]>,
    pub is_srgb: bool,
    pub texturing: Option<&'a Texturing>,
    pub attributes: &'a [Attribute<'a>],
    pub skeleton: Option<&'a Skeleton>,
    pub triangles: &'a [[u32; 3]],
    pub lines: &'a [[u32; 2]],
    pub points: &'a [u32],
    pub ranges: &'a [MeshRange],
    pub names: &'a [String],
    pub origin: [f64; 3],
    pub unit: f64,
    pub threads: usize,
}

/// An empty mesh, whose `unit` is 1.
impl Default for WorldMesh {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// An empty mesh, whose `unit` is 1.
impl Default for MeshView<'_> {
    fn default() -> Self {
        static EMPTY: WorldMesh = WorldMesh::EMPTY;
        EMPTY.view()
    }
}

impl WorldMesh {
    const EMPTY: Self = Self {
        positions: Vec::new(),
        normals: None,
        tangents: None,
        uvs: None,
        colors: None,
        is_srgb: false,
        texturing: None,
        attributes: Vec::new(),
        skeleton: None,
        triangles: Vec::new(),
        lines: Vec::new(),
        points: Vec::new(),
        ranges: Vec::new(),
        names: Vec::new(),
        origin: [0.0; 3],
        unit: 1.0,
        warnings: Vec::new(),
        threads: 0,
    };

    /// The lists, borrowed.
    pub fn view(&self) -> MeshView<'_> {
        MeshView {
            positions: &self.positions,
            normals: self.normals.as_deref(),
            tangents: self.tangents.as_deref(),
            uvs: self.uvs.as_deref(),
            colors: self.colors.as_deref(),
            is_srgb: self.is_srgb,
            texturing: self.texturing.as_ref(),
            attributes: &self.attributes,
            skeleton: self.skeleton.as_ref(),
            triangles: &self.triangles,
            lines: &self.lines,
            points: &self.points,
            ranges: &self.ranges,
            names: &self.names,
            origin: self.origin,
            unit: self.unit,
            threads: self.threads,
        }
    }

    /// The exact bounds of the positions; `None` if there are none. Fails, naming the primitive,
    /// if one is NaN or infinite.
    pub fn bounds(&self) -> Result<Option<Bounds>> {
        self.view().bounds()
    }
}

impl<'a> MeshView<'a> {
    /// Like [`WorldMesh::bounds`].
    pub fn bounds(&self) -> Result<Option<Bounds>> {
        let pieces: Vec<_> = self.positions.chunks(PIECE / 4).collect();
        // Reading is several times as quick as writing fresh memory.
        let boxes = self
            .threads()
            .map(size_of_val(self.positions) / 4, &pieces, |piece| {
                let [min, max] =
                    vectors::extent(Level::new(), piece).ok_or_else(|| self.not_finite())?;
                Ok(Bounds { min, max })
            })?;
        Ok(boxes.into_iter().reduce(|a, b| Bounds {
            min: [0, 1, 2].map(|axis| a.min[axis].min(b.min[axis])),
            max: [0, 1, 2].map(|axis| a.max[axis].max(b.max[axis])),
        }))
    }

    /// Whether the ranges still describe the lists, which a caller may have changed: they cover
    /// every item, and each one's items span exactly its vertices. Exports leave out ranges that
    /// do not.
    pub fn has_valid_ranges(&self) -> bool {
        let (mut ends, mut pieces) = ([0; 3], Vec::new());
        for (number, range) in self.ranges.iter().enumerate() {
            let end = ends.get_mut(usize::from(range.corners).wrapping_sub(1));
            let follows =
                end.is_some_and(|end| mem::replace(end, range.items.end) == range.items.start);
            let Some(indices) = self.indices(range).filter(|it| follows && !it.is_empty()) else {
                return false;
            };
            pieces.extend(indices.chunks(PIECE).map(|piece| (number, piece)));
        }
        if ends.map(|end| end as usize)
            != [self.points.len(), self.lines.len(), self.triangles.len()]
        {
            return false;
        }

        let span = |&(number, piece): &(usize, &[u32])| {
            Ok((
                number,
                kernel::span(Level::new(), piece).unwrap_or_default(),
            ))
        };
        let spans = self
            .threads()
            .map(size_of_val(self.triangles) / 4, &pieces, span);
        let is_valid = |spans: &[(usize, (u32, u32))]| {
            let (least, most) = spans.iter().fold((u32::MAX, 0), |all, (_, span)| {
                (all.0.min(span.0), all.1.max(span.1))
            });
            (most as usize) < self.positions.len()
                && self.ranges[spans[0].0].vertices == (least..most.wrapping_add(1))
        };
        spans.is_ok_and(|spans| spans.chunk_by(|a, b| a.0 == b.0).all(is_valid))
    }

    /// The mesh, without its ranges unless they are valid. Fails unless the lists go together.
    pub(crate) fn checked(self) -> Result<Self> {
        if self.has_valid_ranges() {
            return self.require_equal_lengths().map(|()| self);
        }
        self.require_consistent().map(|()| Self {
            ranges: &[],
            ..self
        })
    }

    /// The texturing, unless the colours have been changed since they were made from it.
    pub(super) fn valid_texturing(&self) -> Option<&'a Texturing> {
        let colors = self.colors?;
        self.texturing
            .filter(|texturing| texturing.describes(colors))
    }

    /// The corners of a range's items, if the lists have those.
    pub(super) fn indices(&self, range: &MeshRange) -> Option<&[u32]> {
        let corners = usize::from(range.corners);
        let [start, end] = [range.items.start, range.items.end]
            .map(|item| (item as usize).saturating_mul(corners));
        self.corners(corners).get(start..end)
    }

    pub(crate) fn threads(&self) -> Threads {
        Threads(self.threads)
    }

    /// The corners of all points, all lines or all triangles, for items of that many corners.
    pub(crate) fn corners(&self, corners: usize) -> &[u32] {
        match corners {
            1 => self.points,
            2 => self.lines.as_flattened(),
            _ => self.triangles.as_flattened(),
        }
    }

    fn require_equal_lengths(&self) -> Result<()> {
        let vertices = self.positions.len();
        let lengths = [
            self.normals.map(<[_]>::len),
            self.tangents.map(<[_]>::len),
            self.uvs.map(<[_]>::len),
            self.colors.map(<[_]>::len),
        ];
        if lengths
            .into_iter()
            .flatten()
            .any(|length| length != vertices)
            || self
                .attributes
                .iter()
                .any(|it| it.count() != Some(vertices))
        {
            return Err(Error::usage("the mesh's attributes differ in length"));
        }
        Ok(())
    }

    /// Fails unless the lists go together. They are public, so a caller may have changed them.
    pub(crate) fn require_consistent(&self) -> Result<()> {
        self.require_equal_lengths()?;
        let vertices = self.positions.len();
        let pieces: Vec<_> = (1..=3)
            .flat_map(|corners| self.corners(corners).chunks(PIECE))
            .collect();
        self.threads().map(
            size_of_val(self.triangles) / 4,
            &pieces,
            |piece| match Largest::of(Level::new(), piece, None).any {
                index if index as usize >= vertices => Err(Error::usage(format_args!(
                    "the mesh has an index of {index}, and {vertices} vertices"
                ))),
                _ => Ok(()),
            },
        )?;
        Ok(())
    }

    fn not_finite(&self) -> Error {
        let vertex = self
            .positions
            .as_flattened()
            .iter()
            .position(|value| !value.is_finite())
            .unwrap_or(0)
            / 3;
        let error = Error::from(ErrorKind::NotFinite);
        match self
            .ranges
            .iter()
            .find(|range| range.vertices.contains(&(vertex as u32)))
        {
            Some(range) => error.at(format_args!(
                "/meshes/{}/primitives/{}",
                range.mesh, range.primitive
            )),
            None => error,
        }
    }
}
