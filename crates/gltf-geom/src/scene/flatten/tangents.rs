//! Generates tangents from the morphed vertices, for primitives that have a vertex for each corner.

use std::collections::HashMap;
use std::mem;

use super::load::Loaded;
use super::morph::Attribute;
use super::plan::PlannedPrimitive;
use super::ranges::RangeSource;
use crate::error::Result;
use crate::memory::{self, Budget, Threads};
use crate::mesh::generate::{Cost, Surface};
use crate::scene::PosedScene;

/// What tangents depend on: a primitive, and its [`Inputs::morphs`].
type Key = (u32, Vec<[u32; 3]>);

/// The tangents of one pose. Ranges that are morphed alike share a list.
#[derive(Default)]
pub(super) struct PosedTangents {
    lists: Vec<Vec<[f32; 4]>>,
    known: HashMap<Key, usize>,
    /// For each range that has generated tangents, their position in `lists`.
    of_range: HashMap<usize, usize>,
}

impl PosedTangents {
    pub fn of_range(&self, range: usize) -> Option<&[[f32; 4]]> {
        Some(&self.lists[*self.of_range.get(&range)?])
    }

    /// Moves to the scene's pose, keeping the lists whose weights have not changed.
    pub fn update(
        &mut self,
        scene: &PosedScene<'_>,
        loaded: &Loaded<'_>,
        sources: &[RangeSource],
        threads: Threads,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        if !loaded.attributes.tangents {
            return Ok(());
        }
        let (mut previous, mut jobs, mut work) = (mem::take(self), Vec::new(), 0);
        for (range, source) in sources.iter().enumerate() {
            let planned = &loaded.primitives[source.primitive as usize];
            let topology = loaded.topology(planned);
            let Some(inputs) = Inputs::of(planned).filter(|_| topology.generated.is_none()) else {
                continue;
            };
            let weights = scene.weights(&scene.placements()[source.placement as usize]);
            let key = (source.primitive, inputs.morphs(weights));
            let list = match self.known.get(&key) {
                Some(&list) => list,
                None => {
                    let spent = Cost::TANGENTS.spend(topology.vertices, budget);
                    spent
                        .and_then(|()| budget.spend(key.1.len() as u64, size_of::<[u32; 3]>()))
                        .map_err(|error| planned.primitive.blame(error))?;

                    let kept = previous
                        .known
                        .get(&key)
                        .map(|&list| mem::take(&mut previous.lists[list]));
                    if kept.is_none() {
                        work += topology.vertices * Cost::TANGENTS.bytes_per_corner;
                        jobs.push((self.lists.len(), planned, inputs, weights));
                    }
                    self.known.insert(key, self.lists.len());
                    self.lists.push(kept.unwrap_or_default());
                    self.lists.len() - 1
                }
            };
            self.of_range.insert(range, list);
        }
        drop(previous);

        let generated = threads.map(work, &jobs, |&(_, planned, inputs, weights)| {
            inputs.generate(loaded, planned, weights)
        })?;
        for (&(list, ..), tangents) in jobs.iter().zip(generated) {
            self.lists[list] = tangents;
        }
        Ok(())
    }
}

/// The attributes that a primitive's tangents are generated from.
#[derive(Clone, Copy)]
struct Inputs<'p> {
    positions: &'p Attribute,
    normals: Option<&'p Attribute>,
    uvs: &'p Attribute,
}

impl<'p> Inputs<'p> {
    fn of(planned: &'p PlannedPrimitive<'_>) -> Option<Self> {
        let optional = planned.optional.as_ref()?;
        Some(Self {
            positions: &planned.positions,
            normals: optional.normals.as_ref(),
            uvs: optional.tangent_uvs.as_ref()?,
        })
    }

    /// The attribute, the stream and the weight's bits of each list of offsets that has weight.
    fn morphs(self, weights: &[f64]) -> Vec<[u32; 3]> {
        let attributes = [self.positions, self.uvs].into_iter().chain(self.normals);
        let morphs = (0..).zip(attributes).flat_map(|(number, attribute)| {
            let weighted = attribute.weighted(weights);
            weighted.map(move |(weight, offsets)| [number, offsets, weight.to_bits()])
        });
        morphs.collect()
    }

    fn generate(
        self,
        loaded: &Loaded<'_>,
        planned: &PlannedPrimitive<'_>,
        weights: &[f64],
    ) -> Result<Vec<[f32; 4]>> {
        let reader = loaded.reader(planned);
        let positions = reader.all_morphed(self.positions, weights)?;
        let normals = self
            .normals
            .map(|normals| reader.all_morphed(normals, weights))
            .transpose()?;
        let uvs = reader.all_morphed(self.uvs, weights)?;
        let surface = Surface {
            positions: &positions,
            normals: normals.as_deref(),
            uvs: Some(&uvs),
        };

        let mut corners = memory::prepared(positions.len())?;
        corners.extend(0..positions.len() as u32);
        Ok(surface.tangents(&corners)?.unwrap_or_default())
    }
}
