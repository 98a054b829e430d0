//! Makes the planned reads, and derives from them all that is the same in every pose.

use std::ops::Range;

use super::material::Material;
use super::morph::{Attribute, Reader};
use super::named::NamedColumn;
use super::plan::{FlattenPlan, Numbering, PlannedPrimitive, PlannedTopology, VertexAttributes};
use super::skinning::Skinning;
use super::topology::Topology;
use super::warnings::Warnings;
use crate::decode::Streams;
use crate::error::Result;
use crate::memory::{self, Budget};
use crate::mesh::generate::Surface;
use crate::source::Source;

/// The decoded primitives of every mesh in a scene.
pub(super) struct Loaded<'s> {
    pub attributes: VertexAttributes,
    pub named: Vec<NamedColumn>,
    pub streams: Streams,
    pub primitives: Vec<PlannedPrimitive<'s>>,
    /// For each mesh, its part of `primitives`.
    pub of_mesh: Vec<Range<usize>>,
    pub materials: Vec<Material>,
    /// See [`FlattenPlan::broken_targets`].
    pub broken_targets: Vec<(usize, usize)>,
    pub warnings: Warnings,
    topologies: Vec<Topology>,
    /// For each primitive; empty if none is skinned.
    skinnings: Vec<Option<Skinning>>,
}

impl<'s> Loaded<'s> {
    /// Also returns what is left of the plan's budget.
    pub fn new(source: &Source<'_>, mut plan: FlattenPlan<'s>) -> Result<(Self, Budget<'s>)> {
        let streams = plan.reads.run()?;
        let mut budget = plan.reads.budget;

        let topologies = source
            .threads
            .map(plan.work, &plan.topologies, |topology| {
                let planned = &plan.primitives[topology.primitive];
                build(topology, planned, &streams).map_err(|error| planned.primitive.blame(error))
            })?;

        let mut of_mesh = vec![0..0; source.document.meshes.len()];
        for (index, planned) in plan.primitives.iter().enumerate() {
            let range = &mut of_mesh[planned.primitive.mesh()];
            *range = if range.end == 0 { index } else { range.start }..index + 1;
        }

        let mut loaded = Self {
            attributes: plan.attributes,
            named: plan.named,
            streams,
            primitives: plan.primitives,
            of_mesh,
            materials: plan.materials,
            broken_targets: plan.broken_targets,
            warnings: plan.warnings,
            topologies,
            skinnings: Vec::new(),
        };
        loaded.skinnings = loaded.arrange_influences(source, &mut budget)?;
        Ok((loaded, budget))
    }

    #[inline]
    pub fn topology(&self, primitive: &PlannedPrimitive<'_>) -> &Topology {
        &self.topologies[primitive.topology as usize]
    }

    #[inline]
    pub fn reader(&self, primitive: &PlannedPrimitive<'_>) -> Reader<'_> {
        Reader {
            streams: &self.streams,
            topology: self.topology(primitive),
        }
    }

    /// The joints and weights of the primitive at this position, if it has any.
    #[inline]
    pub fn skinning(&self, primitive: usize) -> Option<&Skinning> {
        self.skinnings.get(primitive)?.as_ref()
    }

    fn arrange_influences(
        &self,
        source: &Source<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Option<Skinning>>> {
        let before = budget.spent();
        let mut any = false;
        for planned in self
            .primitives
            .iter()
            .filter(|planned| !planned.influences().is_empty())
        {
            let vertices = self.topology(planned).vertices as u64;
            let spent = budget.spend(
                vertices,
                Skinning::BYTES_PER_SET * planned.influences().len(),
            );
            spent.map_err(|error| planned.primitive.blame(error))?;
            any = true;
        }
        if !any {
            return Ok(Vec::new());
        }
        let work = memory::size(budget.spent() - before)?;
        source.threads.map(work, &self.primitives, |planned| {
            match planned.influences() {
                [] => Ok(None),
                sets => Skinning::new(&self.streams, sets, self.topology(planned)).map(Some),
            }
        })
    }
}

fn build(
    topology: &PlannedTopology,
    planned: &PlannedPrimitive<'_>,
    streams: &Streams,
) -> Result<Topology> {
    fn at_rest<'s, const N: usize>(streams: &'s Streams, attribute: &Attribute) -> &'s [[f32; N]] {
        streams.floats(attribute.base).as_chunks().0
    }
    let connectivity = &topology.connectivity;
    match topology.numbering {
        Numbering::Stored => Topology::stored(connectivity, streams),
        Numbering::PerCorner => Topology::per_corner(connectivity, streams),
        Numbering::Split(request) => {
            let optional = planned.optional.as_deref();
            let surface = Surface {
                positions: at_rest(streams, &planned.positions),
                normals: optional.and_then(|it| Some(at_rest(streams, it.normals.as_ref()?))),
                uvs: optional.and_then(|it| Some(at_rest(streams, it.tangent_uvs.as_ref()?))),
            };
            let generated = request.generate(surface, &connectivity.corners(streams)?, true)?;
            Ok(Topology::split(generated))
        }
    }
}
