//! Points on a mesh's surface, each triangle getting its share by area.

use glam::{DVec3, Vec3};

use super::{MeshView, WorldMesh};
use crate::error::{ErrorKind, Result};
use crate::memory;
use crate::mesh::generate::flat_normal;

/// The items in a piece of work.
const BATCH: usize = 2048;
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
            warnings: surface.warnings.clone(),
            threads,
            ..WorldMesh::default()
        }
    }
}

impl WorldMesh {
    /// Points spread evenly, at random, over the triangles. The same seed gives the same points,
    /// on any number of threads. Fails if there is no area, or a position is not finite.
    ///
    /// ```
    /// # use gltf_geom::scene::{Flatten, Pose};
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let mesh = asset.flatten(&Pose::new(), &Flatten::new())?;
    /// let samples = mesh.sample(1000, 7)?;
    /// assert_eq!(samples.positions.len(), 1000);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn sample(&self, count: usize, seed: u64) -> Result<Samples> {
        self.view().sample(count, seed)
    }
}

impl MeshView<'_> {
    /// Like [`WorldMesh::sample`].
    pub fn sample(&self, count: usize, seed: u64) -> Result<Samples> {
        self.require_consistent()?;
        self.bounds()?;
        let (areas, random) = (Areas::of(self, count)?, Random::new(seed));
        let mut samples = Samples {
            positions: memory::zeroed(count)?,
            normals: memory::zeroed(count)?,
            uvs: self.uvs.map(|_| memory::zeroed(count)).transpose()?,
            colors: self.colors.map(|_| memory::zeroed(count)).transpose()?,
            triangles: memory::zeroed(count)?,
        };

        let mut uvs = samples.uvs.iter_mut().flat_map(|uvs| uvs.chunks_mut(BATCH));
        let mut colors = samples
            .colors
            .iter_mut()
            .flat_map(|colors| colors.chunks_mut(BATCH));
        let vectors = samples
            .positions
            .chunks_mut(BATCH)
            .zip(samples.normals.chunks_mut(BATCH));
        let batches = vectors.zip(samples.triangles.chunks_mut(BATCH)).enumerate();
        let batches = batches.map(|(number, ((positions, normals), triangles))| Batch {
            first: number * BATCH,
            positions,
            normals,
            uvs: uvs.next(),
            colors: colors.next(),
            triangles,
        });
        self.threads()
            .for_each(count.saturating_mul(COST), batches, |locations, batch| {
                batch.fill(self, &areas, random, locations);
                Ok(())
            })?;
        Ok(samples)
    }
}

/// Consecutive samples, from number `first` on.
struct Batch<'b> {
    first: usize,
    positions: &'b mut [[f32; 3]],
    normals: &'b mut [[f32; 3]],
    uvs: Option<&'b mut [[f32; 2]]>,
    colors: Option<&'b mut [[f32; 4]]>,
    triangles: &'b mut [u32],
}

impl Batch<'_> {
    /// Nearly every look-up misses the cache. Each step is a short loop of its own, so that the
    /// processor has many of them under way at once.
    fn fill(
        self,
        mesh: &MeshView<'_>,
        areas: &Areas,
        random: Random,
        locations: &mut Vec<Location>,
    ) {
        let samples = self.first..self.first + self.triangles.len();
        areas.pick(
            samples.clone().map(|sample| random.unit(sample, 0)),
            self.triangles,
        );

        locations.clear();
        locations.extend(self.triangles.iter().map(|&triangle| Location {
            corners: mesh.triangles[triangle as usize],
            along: [0.0; 2],
        }));
        for (location, sample) in locations.iter_mut().zip(samples) {
            // A point of the unit square, with the far half folded back onto the triangle.
            let (u, v) = (random.unit(sample, 1) as f32, random.unit(sample, 2) as f32);
            let fold = f32::from(u + v > 1.0);
            location.along = [(fold - u).abs(), (fold - v).abs()];
        }

        interpolate(locations, Some(mesh.positions), Some(self.positions));
        interpolate(locations, mesh.uvs, self.uvs);
        interpolate(locations, mesh.colors, self.colors);
        interpolate(locations, mesh.normals, Some(self.normals));
        for (normal, location) in self.normals.iter_mut().zip(locations) {
            let flat = || {
                flat_normal(
                    location
                        .corners
                        .map(|corner| mesh.positions[corner as usize]),
                )
            };
            *normal = Vec3::from(*normal)
                .try_normalize()
                .map_or_else(flat, Into::into);
        }
    }
}

/// Where a sample lies in its triangle.
struct Location {
    corners: [u32; 3],
    /// How far towards the second and the third corner.
    along: [f32; 2],
}

fn interpolate<const N: usize>(
    locations: &[Location],
    values: Option<&[[f32; N]]>,
    out: Option<&mut [[f32; N]]>,
) {
    let Some((values, out)) = values.zip(out) else {
        return;
    };
    for (
        out,
        Location {
            corners,
            along: [u, v],
        },
    ) in out.iter_mut().zip(locations)
    {
        let [a, b, c] = corners.map(|corner| values[corner as usize]);
        *out = std::array::from_fn(|n| a[n] + u * (b[n] - a[n]) + v * (c[n] - a[n]));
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

    /// The triangle that holds each fraction of the total area. None has an area of zero.
    fn pick(&self, fractions: impl Iterator<Item = f64> + Clone, triangles: &mut [u32]) {
        let bucket = |fraction: f64| (fraction * (self.guide.len() - 1) as f64) as usize;
        let total = self.totals[self.totals.len() - 1];
        for (triangle, fraction) in triangles.iter_mut().zip(fractions.clone()) {
            *triangle = self.guide[bucket(fraction)];
        }
        // A first step without a branch brings the totals into cache, and often settles it.
        for (triangle, fraction) in triangles.iter_mut().zip(fractions.clone()) {
            *triangle += u32::from(self.totals[*triangle as usize] <= fraction * total);
        }
        for (triangle, fraction) in triangles.iter_mut().zip(fractions) {
            let last = self.guide[bucket(fraction) + 1];
            let candidates = &self.totals[(*triangle).min(last) as usize..last as usize];
            *triangle = last
                .min(*triangle + candidates.partition_point(|&sum| sum <= fraction * total) as u32);
        }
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
