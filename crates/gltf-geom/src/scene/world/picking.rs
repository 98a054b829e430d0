//! Picks places on a mesh at random: on its triangles by area, or else among its points.
//!
//! Each place depends only on the seed and on its own number, so any thread can pick it.

use super::mesh::MeshView;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, PIECE};
use crate::mesh::generate::area_vector;

pub(super) struct Picker {
    random: Random,
    among: Among,
}

enum Among {
    Triangles(Areas),
    /// This many.
    Points(u64),
}

impl Picker {
    /// `count` is about how many places will be picked.
    pub fn new(mesh: &MeshView<'_>, count: usize, seed: u64) -> Result<Self> {
        let among = match (mesh.triangles, mesh.points) {
            ([], [_, ..]) => Among::Points(mesh.points.len() as u64),
            _ => Among::Triangles(Areas::of(mesh, count)?),
        };
        Ok(Self {
            random: Random::new(seed),
            among,
        })
    }

    /// Picks a triangle or a point for each of `samples`. Each `attempt` gives other places.
    pub fn pick(
        &self,
        samples: impl Iterator<Item = usize> + Clone,
        attempt: u64,
        items: &mut [u32],
        barycentric: &mut [[f32; 3]],
    ) {
        let random = if attempt == 0 {
            self.random
        } else {
            Random::new(self.random.0 ^ attempt)
        };
        match &self.among {
            Among::Triangles(areas) => {
                areas.pick(samples.clone().map(|sample| random.unit(sample, 0)), items);
                for (out, sample) in barycentric.iter_mut().zip(samples) {
                    // A point of the unit square, with the far half folded back onto the triangle.
                    let (u, v) = (random.unit(sample, 1) as f32, random.unit(sample, 2) as f32);
                    let fold = f32::from(u + v > 1.0);
                    let (u, v) = ((fold - u).abs(), (fold - v).abs());
                    *out = [(1.0 - u - v).max(0.0), u, v];
                }
            }
            &Among::Points(count) => {
                for (item, sample) in items.iter_mut().zip(samples) {
                    let order = Random::new(random.at(sample as u64 / count));
                    *item = order.shuffled(sample as u64 % count, count) as u32;
                }
                barycentric.fill([1.0, 0.0, 0.0]);
            }
        }
    }
}

pub(super) fn no_surface(reason: &str) -> Error {
    ErrorKind::NotFound {
        what: "surface to sample".to_owned(),
        available: reason.to_owned(),
    }
    .into()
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
            PIECE / 8,
            |(), start, areas: &mut [f64]| {
                for (area, triangle) in areas.iter_mut().zip(&mesh.triangles[start..]) {
                    *area = area_vector(triangle.map(|corner| mesh.positions[corner as usize]))
                        .length();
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
            return Err(no_surface("the scene has no triangles with any area"));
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

    /// What is at `position` in a random order of the numbers below `count`.
    ///
    /// A Feistel network permutes the numbers of an even count of bits. Applying it until the
    /// result is below `count` permutes just those.
    fn shuffled(self, mut position: u64, count: u64) -> u64 {
        // Fewer bits would not mix well.
        let bits = count.next_power_of_two().ilog2().div_ceil(2).max(2);
        let mask = (1 << bits) - 1;
        loop {
            let (mut high, mut low) = (position >> bits, position & mask);
            for round in 0..6 {
                (high, low) = (low, high ^ (self.at(low << 3 | round) & mask));
            }
            position = high << bits | low;
            if position < count {
                return position;
            }
        }
    }
}
