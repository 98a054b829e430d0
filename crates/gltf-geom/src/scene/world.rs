//! The flattened mesh, and its bounds.

use std::ops::Range;

use serde::{Deserialize, Serialize};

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
    /// A linear RGBA colour for each vertex, from 0 to 1.
    pub colors: Option<Vec<[f32; 4]>>,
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
    /// The world length of one unit. It is 1 unless the mesh was fitted to a box.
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
    /// The vertices.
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

impl MeshView<'_> {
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
    /// each list exactly, and every range's items use only its own vertices. Exports leave out
    /// ranges that do not.
    pub fn has_valid_ranges(&self) -> bool {
        let (mut ends, mut pieces) = ([0; 4], Vec::new());
        for range in self.ranges {
            let corners = usize::from(range.corners);
            if !(1..=3).contains(&corners)
                || [ends[0], ends[corners]] != [range.vertices.start, range.items.start]
            {
                return false;
            }
            (ends[0], ends[corners]) = (range.vertices.end, range.items.end);
            let [start, end] = [range.items.start, range.items.end]
                .map(|item| (item as usize).saturating_mul(corners));
            let Some(indices) = self
                .corners(corners)
                .get(start..end)
                .filter(|it| !it.is_empty())
            else {
                return false;
            };
            pieces.extend(indices.chunks(PIECE).map(|piece| (piece, &range.vertices)));
        }
        let lengths = [
            self.positions.len(),
            self.points.len(),
            self.lines.len(),
            self.triangles.len(),
        ];
        let is_inside = |&(piece, vertices): &(&[u32], &Range<u32>)| {
            let span = kernel::span(Level::new(), piece);
            Ok(span
                .is_some_and(|(least, most)| vertices.contains(&least) && vertices.contains(&most)))
        };
        ends.map(|end| end as usize) == lengths
            && self
                .threads()
                .map(size_of_val(self.triangles) / 4, &pieces, is_inside)
                .is_ok_and(|all| !all.contains(&false))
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
