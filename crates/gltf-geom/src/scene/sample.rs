//! Points on a mesh's surface, each triangle getting its share by area.

use glam::{DVec3, Vec3};

use super::{MeshView, WorldMesh};
use crate::error::{ErrorKind, Result};
use crate::memory::{self, Threads};
use crate::mesh::generate::flat_normal;

/// The items in a piece of work.
const BATCH: usize = 4096;
/// A sample's cache misses take about as long as writing this many bytes of fresh memory.
const COST: usize = 128;

/// Points on a surface, in no particular order, so that any prefix is a fair sample too.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The points.
    pub positions: Vec<[f32; 3]>,
    /// The mesh's normals, interpolated; the triangles' own, if it has none.
    pub normals: Vec<[f32; 3]>,
    /// The mesh's UVs, interpolated.
    pub uvs: Option<Vec<[f32; 2]>>,
    /// The mesh's colours, interpolated.
    pub colors: Option<Vec<[f32; 4]>>,
    /// The triangle that each point lies on.
    pub triangles: Vec<u32>,
}

impl Samples {
    /// The samples as a mesh of points, in the same space as `surface`, which they came from.
    pub fn into_points(self, surface: &WorldMesh) -> WorldMesh {
        let Self {
            positions,
            normals,
            uvs,
            colors,
            ..
        } = self;
        let WorldMesh {
            origin,
            unit,
            threads,
            ..
        } = *surface;
        let points = (0..positions.len() as u32).collect();
        WorldMesh {
            positions,
            normals: Some(normals),
            uvs,
            colors,
            points,
            origin,
            unit,
            threads,
            ..WorldMesh::default()
        }
    }
}

impl MeshView<'_> {
    /// Like [`WorldMesh::sample`].
    pub fn sample(&self, count: usize, seed: u64) -> Result<Samples> {
        self.require_consistent()?;
        self.bounds()?;
        let (threads, areas, random) = (self.threads(), Areas::of(self, count)?, Random::new(seed));

        let mut triangles = memory::zeroed::<u32>(count)?;
        let batches = triangles.chunks_mut(BATCH).enumerate();
        threads.for_each(count.saturating_mul(COST), batches, |(), (batch, out)| {
            (batch * BATCH..)
                .zip(out)
                .for_each(|(sample, out)| *out = areas.pick(random.unit(sample, 0)));
            Ok(())
        })?;

        let spots = Spots {
            mesh: self,
            triangles: &triangles,
            random,
        };
        let normals = spots.map(threads, |spot| {
            let smooth = self
                .normals
                .and_then(|normals| Vec3::from(spot.blend(normals)).try_normalize());
            smooth.map_or_else(
                || flat_normal(spot.corners.map(|corner| self.positions[corner])),
                Into::into,
            )
        })?;
        let positions = spots.map(threads, |spot| spot.blend(self.positions))?;
        let uvs = self
            .uvs
            .map(|uvs| spots.map(threads, |spot| spot.blend(uvs)))
            .transpose()?;
        let colors = self
            .colors
            .map(|colors| spots.map(threads, |spot| spot.blend(colors)))
            .transpose()?;
        Ok(Samples {
            positions,
            normals,
            uvs,
            colors,
            triangles,
        })
    }
}

/// The running total of the triangles' areas, and a table that says where to start searching it.
struct Areas {
    totals: Vec<f64>,
    guide: Vec<u32>,
}

impl Areas {
    fn of(mesh: &MeshView<'_>, samples: usize) -> Result<Self> {
        let mut totals = mesh.threads().filled(
            mesh.triangles.len(),
            BATCH,
            |(), start, areas: &mut [f64]| {
                for (area, triangle) in areas.iter_mut().zip(&mesh.triangles[start..]) {
                    let [a, b, c] = triangle
                        .map(|corner| DVec3::from(mesh.positions[corner as usize].map(f64::from)));
                    *area = (b - a).cross(c - a).length();
                }
                Ok(())
            },
        )?;
        // One thread adds them up, so that the rounding never depends on how work was shared.
        let total = totals.iter_mut().fold(0.0, |total, area| {
            *area += total;
            *area
        });
        if total == 0.0 {
            let available = "the scene has no triangles with any area".to_owned();
            return Err(ErrorKind::NotFound {
                what: "surface to sample".to_owned(),
                available,
            }
            .into());
        }

        // A power of two, so that a fraction's bucket is exact.
        let buckets = (totals.len().min(samples) / 2).next_power_of_two();
        let (mut guide, mut triangle) = (memory::with_capacity(buckets + 1)?, 0);
        for bucket in 0..=buckets {
            let area = bucket as f64 / buckets as f64 * total;
            triangle += totals[triangle..]
                .iter()
                .take_while(|&&sum| sum <= area && sum < total)
                .count();
            guide.push(triangle as u32);
        }
        Ok(Self { totals, guide })
    }

    /// The triangle that holds this fraction of the total area. It never has an area of zero.
    fn pick(&self, fraction: f64) -> u32 {
        let bucket = (fraction * (self.guide.len() - 1) as f64) as usize;
        let (first, last) = (self.guide[bucket], self.guide[bucket + 1]);
        let area = fraction * self.totals[self.totals.len() - 1];
        first
            + self.totals[first as usize..last as usize].partition_point(|&sum| sum <= area) as u32
    }
}

/// Where each sample lies in its triangle.
struct Spots<'a> {
    mesh: &'a MeshView<'a>,
    triangles: &'a [u32],
    random: Random,
}

struct Spot {
    corners: [usize; 3],
    /// How far towards the second and the third corner.
    along: [f32; 2],
}

impl Spots<'_> {
    fn map<T: bytemuck::Pod + Send>(
        &self,
        threads: Threads,
        value: impl Fn(Spot) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut values = memory::zeroed(self.triangles.len())?;
        let batches = values.chunks_mut(BATCH).enumerate();
        threads.for_each(
            self.triangles.len().saturating_mul(COST),
            batches,
            |(), (batch, out)| {
                (batch * BATCH..)
                    .zip(out)
                    .for_each(|(sample, out)| *out = value(self.spot(sample)));
                Ok(())
            },
        )?;
        Ok(values)
    }

    fn spot(&self, sample: usize) -> Spot {
        let corners =
            self.mesh.triangles[self.triangles[sample] as usize].map(|corner| corner as usize);
        // A point of the unit square, with the far half folded back onto the triangle.
        let (u, v) = (self.random.unit(sample, 1), self.random.unit(sample, 2));
        let along = if u + v > 1.0 {
            [1.0 - u, 1.0 - v]
        } else {
            [u, v]
        };
        Spot {
            corners,
            along: along.map(|part| part as f32),
        }
    }
}

impl Spot {
    fn blend<const N: usize>(&self, values: &[[f32; N]]) -> [f32; N] {
        let ([a, b, c], [u, v]) = (self.corners.map(|corner| values[corner]), self.along);
        std::array::from_fn(|n| a[n] + u * (b[n] - a[n]) + v * (c[n] - a[n]))
    }
}

/// SplitMix64, whose numbers can be computed in any order, and so on any thread.
#[derive(Clone, Copy)]
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Self(seed).at(0))
    }

    fn at(self, position: u64) -> u64 {
        let state = self
            .0
            .wrapping_add((position + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let state = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let state = (state ^ (state >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        state ^ (state >> 31)
    }

    /// One of a sample's three numbers, from 0 up to but not including 1.
    fn unit(self, sample: usize, which: u64) -> f64 {
        (self.at(3 * sample as u64 + which) >> 11) as f64 / (1_u64 << 53) as f64
    }
}
