//! Decodes what flattening needs of each placed primitive, once however often it is placed.

use std::ops::Range;

use super::Flatten;
use super::loader::{Loader, has, uses};
use super::material::Look;
use super::skinning::Skinning;
use super::topology::Topology;
use crate::decode::{Plan, StreamId, Streams};
use crate::error::Result;
use crate::memory::{self, Budget};
use crate::mesh::generate::{self, Surface};
use crate::mesh::{Meaning, Primitive};
use crate::scene::PosedScene;
use crate::source::Source;

/// Which attributes the flattened mesh has.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Has {
    pub normals: bool,
    pub tangents: bool,
    pub uvs: bool,
    pub colors: bool,
}

/// Which morph targets to decode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Targets {
    /// For one pose, those with weight are enough.
    InUse,
    All,
}

/// An attribute's stream, and the offsets of each morph target that moves it.
#[derive(Debug)]
pub(super) struct Attribute {
    pub base: StreamId,
    pub targets: Box<[(usize, StreamId)]>,
}

/// One primitive, ready to be placed.
pub(super) struct Shape<'s> {
    pub primitive: Primitive<'s>,
    pub corners: usize,
    pub topology: usize,
    pub positions: Attribute,
    /// Most meshes are flattened without any of this.
    pub extras: Option<Box<Extras>>,
}

#[derive(Default)]
pub(super) struct Extras {
    pub look: Look,
    pub normals: Option<Attribute>,
    pub tangents: Option<Attribute>,
    pub uvs: Option<Attribute>,
    pub colors: Option<Attribute>,
    /// A tangent for each of the topology's vertices, where the file has none.
    pub generated_tangents: Option<Vec<[f32; 4]>>,
    pub skinning: Option<Skinning>,
    pub tangent_uvs: Option<StreamId>,
    /// The joints and the weights of each set.
    pub influences: Vec<[StreamId; 2]>,
}

impl Shape<'_> {
    /// The further passes over each vertex: one for each list of offsets and each set of joints.
    pub fn passes(&self) -> usize {
        let extras = self.extras.as_deref().map_or(0, |extras| {
            let attributes = [
                &extras.normals,
                &extras.tangents,
                &extras.uvs,
                &extras.colors,
            ];
            let targets = attributes
                .into_iter()
                .flatten()
                .map(|attribute| attribute.targets.len());
            targets.sum::<usize>() + extras.influences.len()
        });
        self.positions.targets.len() + extras
    }
}

/// The shapes of every mesh in a scene.
pub(super) struct Shapes<'s> {
    pub has: Has,
    pub streams: Streams,
    pub shapes: Vec<Shape<'s>>,
    /// For each mesh, its part of `shapes`.
    pub of_mesh: Vec<Range<usize>>,
    topologies: Vec<Topology>,
}

impl<'s> Shapes<'s> {
    pub fn load(
        source: &'s Source<'s>,
        scene: &PosedScene<'_>,
        options: &Flatten,
        targets: Targets,
        budget: &mut Budget<'s>,
    ) -> Result<Self> {
        let uses = uses(source, scene)?;
        let placed = (0..uses.len()).filter(|&mesh| uses[mesh].is_placed);
        // A primitive without positions is not drawn (§3.7.2.1).
        let primitives = placed
            .flat_map(|mesh| Primitive::in_mesh(source, mesh))
            .filter(|p| has(p, Meaning::Position));

        let mut loader = Loader::new(Plan::new(source, budget.clone())?, targets, options);
        source.unpack_draco(
            primitives.clone().map(|primitive| primitive.json),
            &mut loader.plan.budget,
        )?;
        loader.has = loader.attributes(primitives.clone())?;

        let count = primitives.clone().count();
        loader.plan.expect(2 * count)?;
        let (mut shapes, mut of_mesh) = (memory::prepared(count)?, vec![0..0; uses.len()]);
        for primitive in primitives {
            let range = &mut of_mesh[primitive.mesh()];
            *range = if range.end == 0 {
                shapes.len()
            } else {
                range.start
            }..shapes.len() + 1;
            shapes.push(loader.shape(primitive, &uses[primitive.mesh()])?);
        }

        let Loader {
            mut plan,
            has,
            recipes,
            ..
        } = loader;
        let streams = plan.run()?;
        let topologies =
            source
                .threads
                .map(recipes.work, &recipes.list, |(recipe, primitive)| {
                    recipe
                        .build(&streams)
                        .map_err(|error| primitive.blame(error))
                })?;
        let mut loaded = Self {
            has,
            streams,
            shapes,
            of_mesh,
            topologies,
        };
        *budget = plan.budget;
        loaded.finish(source, budget)?;
        Ok(loaded)
    }

    #[inline]
    pub fn topology(&self, shape: &Shape<'_>) -> &Topology {
        &self.topologies[shape.topology]
    }

    /// Arranges skin weights and generates tangents.
    fn finish(&mut self, source: &Source<'_>, budget: &mut Budget<'_>) -> Result<()> {
        /// What MikkTSpace takes for each corner, in memory or in time.
        const TANGENT_COST: usize = 256;

        let (streams, topologies, mut work) = (&self.streams, &self.topologies, 0_usize);
        let mut pending = Vec::new();
        for Shape {
            primitive,
            topology,
            positions,
            extras,
            ..
        } in &mut self.shapes
        {
            let Some(extras) = extras.as_deref_mut() else {
                continue;
            };
            let size =
                32 * extras.influences.len() + extras.tangent_uvs.map_or(0, |_| TANGENT_COST);
            let topology = &topologies[*topology];
            budget
                .spend(topology.vertices as u64, size)
                .map_err(|error| primitive.blame(error))?;
            work += topology.vertices * size;
            pending.extend((size > 0).then_some((topology, positions.base, extras)));
        }
        source.threads.for_each(
            work,
            pending.into_iter(),
            |(), (topology, positions, extras)| {
                if !extras.influences.is_empty() {
                    extras.skinning = Some(Skinning::new(streams, &extras.influences, topology)?);
                }
                if let Some(uvs) = extras.tangent_uvs {
                    let normals = extras.normals.as_ref().map(|normals| normals.base);
                    extras.generated_tangents =
                        Some(tangents(streams, topology, positions, normals, uvs)?);
                }
                Ok(())
            },
        )
    }
}

/// MikkTSpace tangents for an unwelded shape at rest.
fn tangents(
    streams: &Streams,
    topology: &Topology,
    positions: StreamId,
    normals: Option<StreamId>,
    uvs: StreamId,
) -> Result<Vec<[f32; 4]>> {
    fn unwelded<const N: usize>(
        streams: &Streams,
        topology: &Topology,
        id: StreamId,
    ) -> Result<Vec<[f32; N]>> {
        let mut elements = memory::zeroed(topology.vertices)?;
        super::vertices::gather(streams, id, topology, 0, 0.0, &mut elements);
        Ok(elements)
    }
    let (positions, uvs) = (
        unwelded(streams, topology, positions)?,
        unwelded(streams, topology, uvs)?,
    );
    let mut unit_normals = match normals {
        Some(id) => unwelded(streams, topology, id)?,
        None => positions
            .as_chunks()
            .0
            .iter()
            .flat_map(|&corners| [generate::flat_normal(corners); 3])
            .collect(),
    };
    super::vertices::normalize(&mut unit_normals);

    let mut triangles = memory::zeroed::<[u32; 3]>(topology.vertices / 3)?;
    topology.write_corners(streams, 0, 0, triangles.as_flattened_mut());
    generate::tangents(
        Surface {
            positions: &positions,
            normals: &unit_normals,
            uvs: &uvs,
        },
        &triangles,
    )
}
