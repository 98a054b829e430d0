//! Decodes what flattening needs of each placed primitive, once however often it is placed.

use std::collections::HashMap;
use std::ops::Range;

use super::material::Look;
use super::skinning::Skinning;
use super::topology::{Recipe, Topology};
use super::{Flatten, Want};
use crate::decode::{Plan, StreamId, Streams, Words};
use crate::error::Result;
use crate::memory::{self, Budget};
use crate::mesh::generate::{self, Surface};
use crate::mesh::{IndexRule, Meaning, Primitive};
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
    topology: usize,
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
    tangent_uvs: Option<StreamId>,
    /// The joints and the weights of each set.
    influences: Vec<[StreamId; 2]>,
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

/// How the placements use one mesh.
#[derive(Clone, Default)]
struct Use {
    is_placed: bool,
    is_skinned: bool,
    /// For each of the first morph targets, whether it has weight anywhere.
    weighted: Vec<bool>,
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

        let plan = Plan::new(source, budget.clone())?;
        let mut loader = Loader {
            plan,
            targets,
            options,
            has: Has::default(),
            looks: HashMap::new(),
            recipes: Recipes::default(),
        };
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

fn uses(source: &Source<'_>, scene: &PosedScene<'_>) -> Result<Vec<Use>> {
    let meshes = &source.document.meshes;
    let mut uses = memory::with_capacity(meshes.len())?;
    uses.resize(meshes.len(), Use::default());
    // The instances of one node all use its mesh alike.
    for placement in scene
        .placements()
        .iter()
        .filter(|placement| placement.instance().unwrap_or(0) == 0)
    {
        let (used, weights) = (&mut uses[placement.mesh()], scene.weights(placement));
        used.is_placed = true;
        used.is_skinned |= placement.skin().is_some();
        used.weighted
            .resize(used.weighted.len().max(weights.len()), false);
        used.weighted
            .iter_mut()
            .zip(weights)
            .for_each(|(weighted, &weight)| *weighted |= weight != 0.0);
    }
    Ok(uses)
}

fn has(primitive: &Primitive<'_>, meaning: Meaning) -> bool {
    primitive.json.attributes.get(&meaning.name()).is_some()
}

/// The distinct recipes, each with the first primitive to use it.
#[derive(Default)]
struct Recipes<'s> {
    list: Vec<(Recipe, Primitive<'s>)>,
    /// The recipes whose indices, or lack of them, more than one primitive may have.
    shared: HashMap<Recipe, usize>,
    work: usize,
}

struct Loader<'s, 'o> {
    plan: Plan<'s>,
    targets: Targets,
    options: &'o Flatten,
    has: Has,
    looks: HashMap<usize, Look>,
    recipes: Recipes<'s>,
}

impl<'s> Loader<'s, '_> {
    fn attributes(&mut self, primitives: impl Iterator<Item = Primitive<'s>>) -> Result<Has> {
        let Flatten {
            normals,
            tangents,
            uvs,
            colors,
            material_colors,
            ..
        } = *self.options;
        let mut any = Has::default();
        for primitive in
            primitives.take_while(|_| [normals, tangents, uvs, colors].contains(&Want::IfPresent))
        {
            any.normals |= has(&primitive, Meaning::Normal);
            // Without normals, tangents are disregarded (§3.7.2.1).
            any.tangents |= has(&primitive, Meaning::Normal) && has(&primitive, Meaning::Tangent);
            any.colors |= has(&primitive, Meaning::Color(0));
            any.uvs = any.uvs
                || (uvs == Want::IfPresent
                    && has(&primitive, Meaning::TexCoord(self.look(&primitive)?.uv_set)));
        }
        let decide =
            |want, is_present| want == Want::Always || (want == Want::IfPresent && is_present);
        let tangents = decide(tangents, any.tangents);
        let (normals, uvs) = (
            tangents || decide(normals, any.normals),
            decide(uvs, any.uvs),
        );
        Ok(Has {
            normals,
            tangents,
            uvs,
            colors: material_colors || decide(colors, any.colors),
        })
    }

    fn look(&mut self, primitive: &Primitive<'_>) -> Result<Look> {
        let Some(index) = Look::index(primitive)? else {
            return Ok(Look::default());
        };
        let materials = primitive.source.materials()?;
        Ok(*self
            .looks
            .entry(index)
            .or_insert_with(|| Look::of(&materials[index])))
    }

    fn shape(&mut self, primitive: Primitive<'s>, used: &Use) -> Result<Shape<'s>> {
        let mode = primitive.mode()?;
        let positions = self.attribute(&primitive, Meaning::Position, used)?;
        let positions = positions.ok_or_else(|| {
            primitive.blame(
                crate::ErrorKind::Missing {
                    property: "POSITION",
                }
                .into(),
            )
        })?;
        let needs_extras = used.is_skinned || self.has.normals || self.has.uvs || self.has.colors;
        let extras = needs_extras
            .then(|| {
                self.extras(&primitive, mode.is_triangles(), used)
                    .map(Box::new)
            })
            .transpose()?;

        let generates = |extras: &Extras| {
            (self.has.normals && extras.normals.is_none()) || extras.tangent_uvs.is_some()
        };
        let unweld = mode.is_triangles() && extras.as_deref().is_some_and(generates);
        let topology = self
            .topology(primitive, mode, unweld)
            .map_err(|error| primitive.blame(error))?;
        Ok(Shape {
            primitive,
            corners: mode.corners(),
            topology,
            positions,
            extras,
        })
    }

    fn extras(
        &mut self,
        primitive: &Primitive<'s>,
        is_triangles: bool,
        used: &Use,
    ) -> Result<Extras> {
        let (wanted, mut extras) = (self.has, Extras::default());
        if wanted.uvs || wanted.tangents || self.options.material_colors {
            extras.look = self.look(primitive)?;
            extras.look.base_color = extras
                .look
                .base_color
                .filter(|_| self.options.material_colors);
        }
        let mut load = |is_wanted: bool, meaning| {
            if is_wanted {
                self.attribute(primitive, meaning, used)
            } else {
                Ok(None)
            }
        };
        extras.normals = load(wanted.normals, Meaning::Normal)?;
        extras.tangents = load(
            wanted.tangents && extras.normals.is_some(),
            Meaning::Tangent,
        )?;
        extras.uvs = load(wanted.uvs, Meaning::TexCoord(extras.look.uv_set))?;
        extras.colors = load(wanted.colors, Meaning::Color(0))?;
        let generates = wanted.tangents && extras.tangents.is_none() && is_triangles;
        extras.tangent_uvs =
            load(generates, Meaning::TexCoord(extras.look.normal_uv_set))?.map(|uvs| uvs.base);
        if used.is_skinned {
            extras.influences = Skinning::request(primitive, &mut self.plan)?;
        }
        Ok(extras)
    }

    fn attribute(
        &mut self,
        primitive: &Primitive<'_>,
        meaning: Meaning,
        used: &Use,
    ) -> Result<Option<Attribute>> {
        let Some(layout) = primitive.meant(None, meaning)? else {
            return Ok(None);
        };
        let (base, mut targets) = (self.plan.add(layout, Words::Floats)?, Vec::new());
        for target in 0..primitive.json.targets.len() {
            if (self.targets == Targets::All || used.weighted.get(target) == Some(&true))
                && let Some(layout) = primitive.meant(Some(target), meaning)?
            {
                targets.push((target, self.plan.add(layout, Words::Floats)?));
            }
        }
        Ok(Some(Attribute {
            base,
            targets: targets.into(),
        }))
    }

    fn topology(
        &mut self,
        primitive: Primitive<'s>,
        mode: crate::Mode,
        unweld: bool,
    ) -> Result<usize> {
        let (vertices, layout) = (primitive.vertex_count()?, primitive.index_layout()?);
        let (index_count, known) = (
            layout.as_ref().map(|layout| layout.count()),
            self.plan.len(),
        );
        let add = |layout| {
            let rule = IndexRule::new(&primitive, mode, vertices, &layout);
            self.plan.add(layout, Words::Indices).map(|id| (id, rule))
        };
        let recipe = Recipe {
            mode,
            vertices,
            indices: layout.map(add).transpose()?,
            unweld,
        };

        // Indices that are new to the plan make a new recipe, which saves hashing most of them.
        let Recipes { list, shared, work } = &mut self.recipes;
        if self.plan.len() == known {
            match *shared.entry(recipe).or_insert(list.len()) {
                number if number < list.len() => return Ok(number),
                _ => {}
            }
        }
        let corners = recipe.most_corners(index_count);
        self.plan.budget.spend(corners, 4)?;
        *work += corners as usize + 256;
        memory::push(list, (recipe, primitive))?;
        Ok(list.len() - 1)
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
        topology.gather(streams.floats(id).as_chunks().0, 0, &mut elements);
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
