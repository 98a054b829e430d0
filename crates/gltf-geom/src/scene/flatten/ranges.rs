//! Gives every placed primitive its stretch of the output.

use super::load::Loaded;
use crate::error::{Result, require_at_most};
use crate::memory::{self, Budget, interrupt};
use crate::scene::{MeshRange, Placement, PosedScene};
use crate::source::Source;

/// What a [`MeshRange`] is made from.
#[derive(Debug, Clone, Copy)]
pub(super) struct RangeSource {
    /// The position among the scene's placements.
    pub placement: u32,
    /// The position in [`Loaded::primitives`].
    pub primitive: u32,
}

/// The number of vertices, points, lines, triangles and ranges.
type Totals = [u64; 5];

/// How the output is divided.
pub(super) struct Ranges {
    pub ranges: Vec<MeshRange>,
    /// One for each range.
    pub sources: Vec<RangeSource>,
    pub names: Vec<String>,
    pub lengths: Lengths,
}

/// The length of each of the output's lists.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lengths {
    pub vertices: usize,
    pub points: usize,
    pub lines: usize,
    pub triangles: usize,
}

/// Divides the output, and puts all of it to the budget.
pub(super) fn assign(
    source: &Source<'_>,
    scene: &PosedScene<'_>,
    loaded: &Loaded<'_>,
    budget: &mut Budget<'_>,
) -> Result<Ranges> {
    let [vertices, points, lines, triangles, count] =
        totals(scene, loaded, budget)?.map(|total| total as usize);
    let (mut ranges, mut sources) = (memory::prepared(count)?, memory::prepared(count)?);
    let (mut names, mut ends) = (Names::new(source)?, [0_u32; 4]);

    for (number, placement) in scene.placements().iter().enumerate() {
        interrupt::tick();
        let name = names.of(placement, budget)?;
        for index in loaded.of_mesh[placement.mesh()].clone() {
            let planned = &loaded.primitives[index];
            let (topology, corners) = (loaded.topology(planned), usize::from(planned.corners));
            if topology.vertices == 0 {
                continue;
            }
            if let Some((skinning, skin)) = loaded.skinning(index).zip(placement.skin()) {
                skinning.require_joints(&planned.primitive, scene.joints(skin).len())?;
            }
            let mut take = |list: usize, length: usize| {
                ends[list] += length as u32;
                ends[list] - length as u32..ends[list]
            };
            sources.push(RangeSource {
                placement: number as u32,
                primitive: index as u32,
            });
            let material = loaded.materials[planned.material as usize].index;
            ranges.push(MeshRange {
                node: placement.node().map(|node| node as u32),
                mesh: placement.mesh() as u32,
                primitive: planned.primitive.index() as u32,
                material: material.map(|material| material as u32),
                name,
                corners: planned.corners,
                vertices: take(0, topology.vertices),
                items: take(corners, topology.corner_count / corners),
            });
        }
    }

    Ok(Ranges {
        ranges,
        sources,
        names: names.list,
        lengths: Lengths {
            vertices,
            points,
            lines,
            triangles,
        },
    })
}

/// Sizes the output and puts it to the budget, in time that goes by meshes plus placements.
fn totals(scene: &PosedScene<'_>, loaded: &Loaded<'_>, budget: &mut Budget<'_>) -> Result<Totals> {
    let mut placed = memory::zeroed::<u64>(loaded.of_mesh.len())?;
    for placement in scene.placements() {
        placed[placement.mesh()] += 1;
    }

    let (mut totals, vertex_size) = (Totals::default(), loaded.attributes.vertex_size());
    for planned in &loaded.primitives {
        let (topology, times) = (loaded.topology(planned), placed[planned.primitive.mesh()]);
        let mut spend = || {
            budget.spend(
                times.saturating_mul(topology.vertices as u64),
                vertex_size + planned.passes(),
            )?;
            budget.spend(times.saturating_mul(topology.corner_count as u64), 4)?;
            budget.spend(times, size_of::<(MeshRange, RangeSource)>())
        };
        spend().map_err(|error| planned.primitive.blame(error))?;
        let corners = usize::from(planned.corners);
        totals[0] += times * topology.vertices as u64;
        totals[corners] += times * (topology.corner_count / corners) as u64;
        totals[4] += times * u64::from(topology.vertices > 0);
    }

    let most = totals
        .into_iter()
        .fold(scene.placements().len() as u64, u64::max);
    require_at_most("vertices or triangles in the scene", most, u32::MAX).map(|_| totals)
}

/// The names in use, each stored once however often its node or mesh is placed.
struct Names<'s> {
    source: &'s Source<'s>,
    list: Vec<String>,
    /// For each node and then each mesh, 1 + the position of its name, or 0.
    known: Vec<u32>,
}

impl<'s> Names<'s> {
    fn new(source: &'s Source<'s>) -> Result<Self> {
        let known = memory::zeroed(source.nodes()?.len() + source.document.meshes.len())?;
        Ok(Self {
            source,
            list: Vec::new(),
            known,
        })
    }

    fn of(&mut self, placement: &Placement, budget: &mut Budget<'_>) -> Result<Option<u32>> {
        let (nodes, mesh) = (self.source.nodes()?, placement.mesh());
        let of_node = placement
            .node()
            .map(|node| (node, &nodes[node].lenient().name));
        let owners = of_node.into_iter().chain([(
            nodes.len() + mesh,
            &self.source.document.meshes[mesh].lenient().name,
        )]);
        let mut named = owners.filter_map(|(owner, name)| {
            Some((owner, name.as_deref().filter(|name| !name.is_empty())?))
        });
        let Some((owner, name)) = named.next() else {
            return Ok(None);
        };
        if self.known[owner] == 0 {
            budget.spend(1, size_of::<String>() + name.len())?;
            memory::push(&mut self.list, name.to_owned())?;
            self.known[owner] = self.list.len() as u32;
        }
        Ok(Some(self.known[owner] - 1))
    }
}
