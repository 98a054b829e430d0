//! Gives every placed primitive its stretch of the output, and allocates that.

use super::shapes::{Has, Shapes};
use crate::error::{Result, require_at_most};
use crate::memory::{self, Budget};
use crate::scene::{MeshRange, Placement, PosedScene, WorldMesh};
use crate::source::Source;

/// What a [`MeshRange`] is made from.
#[derive(Debug, Clone, Copy)]
pub(super) struct Part {
    pub placement: u32,
    pub shape: u32,
}

/// The number of vertices, points, lines, triangles and ranges.
type Totals = [u64; 5];

/// A mesh of the right size, with its ranges filled in and its lists zeroed.
pub(super) fn lay_out(
    source: &Source<'_>,
    scene: &PosedScene<'_>,
    shapes: &Shapes<'_>,
    budget: &mut Budget<'_>,
) -> Result<(WorldMesh, Vec<Part>)> {
    let [vertices, points, lines, triangles, count] =
        totals(scene, shapes, budget)?.map(|total| total as usize);
    let (mut ranges, mut parts) = (memory::prepared(count)?, memory::prepared(count)?);
    let (mut names, mut ends) = (Names::new(source)?, [0_u32; 4]);

    for (number, placement) in scene.placements().iter().enumerate() {
        let name = names.of(placement)?;
        for index in shapes.of_mesh[placement.mesh()].clone() {
            let shape = &shapes.shapes[index];
            let topology = shapes.topology(shape);
            if topology.vertices == 0 {
                continue;
            }
            let skinning = shape
                .extras
                .as_ref()
                .and_then(|extras| extras.skinning.as_ref());
            if let Some((skinning, skin)) = skinning.zip(placement.skin()) {
                skinning.require_joints(&shape.primitive, source.skins()?[skin].joints.len())?;
            }
            let mut take = |list: usize, length: usize| {
                ends[list] += length as u32;
                ends[list] - length as u32..ends[list]
            };
            parts.push(Part {
                placement: number as u32,
                shape: index as u32,
            });
            ranges.push(MeshRange {
                node: placement.node().map(|node| node as u32),
                mesh: placement.mesh() as u32,
                primitive: shape.primitive.index() as u32,
                material: shape
                    .primitive
                    .material()
                    .and_then(|material| material.try_into().ok()),
                name,
                corners: shape.corners as u8,
                vertices: take(0, topology.vertices),
                items: take(shape.corners, topology.corner_count / shape.corners),
            });
        }
    }

    let Has {
        normals,
        tangents,
        uvs,
        colors,
    } = shapes.has;
    let mesh = WorldMesh {
        positions: memory::zeroed(vertices)?,
        normals: normals.then(|| memory::zeroed(vertices)).transpose()?,
        tangents: tangents.then(|| memory::zeroed(vertices)).transpose()?,
        uvs: uvs.then(|| memory::zeroed(vertices)).transpose()?,
        colors: colors.then(|| memory::zeroed(vertices)).transpose()?,
        triangles: memory::zeroed(triangles)?,
        lines: memory::zeroed(lines)?,
        points: memory::zeroed(points)?,
        ranges,
        names: names.list,
        origin: [0.0; 3],
        unit: 1.0,
        threads: source.threads.0,
    };
    Ok((mesh, parts))
}

/// Sizes the output and puts it to the budget, in time that goes by meshes plus placements.
fn totals(scene: &PosedScene<'_>, shapes: &Shapes<'_>, budget: &mut Budget<'_>) -> Result<Totals> {
    let mut placed = memory::zeroed::<u64>(shapes.of_mesh.len())?;
    scene
        .placements()
        .iter()
        .for_each(|placement| placed[placement.mesh()] += 1);

    let mut totals = Totals::default();
    for shape in &shapes.shapes {
        let (topology, times) = (shapes.topology(shape), placed[shape.primitive.mesh()]);
        let mut spend = || {
            budget.spend(
                times.saturating_mul(topology.vertices as u64),
                shapes.has.vertex_size() + shape.passes(),
            )?;
            budget.spend(times.saturating_mul(topology.corner_count as u64), 4)?;
            budget.spend(times, size_of::<(MeshRange, Part)>())
        };
        spend().map_err(|error| shape.primitive.blame(error))?;
        totals[0] += times * topology.vertices as u64;
        totals[shape.corners] += times * (topology.corner_count / shape.corners) as u64;
        totals[4] += times * u64::from(topology.vertices > 0);
    }

    let most = totals
        .into_iter()
        .fold(scene.placements().len() as u64, u64::max);
    require_at_most("vertices or triangles in the scene", most, u32::MAX).map(|_| totals)
}

impl Has {
    pub fn vertex_size(self) -> usize {
        let attributes = [
            (true, 12),
            (self.normals, 12),
            (self.tangents, 16),
            (self.uvs, 8),
            (self.colors, 16),
        ];
        attributes
            .into_iter()
            .filter_map(|(has, size)| has.then_some(size))
            .sum()
    }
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

    fn of(&mut self, placement: &Placement) -> Result<Option<u32>> {
        let (nodes, mesh) = (self.source.nodes()?, placement.mesh());
        let of_node = placement.node().map(|node| (node, &nodes[node].name));
        let owners = of_node
            .into_iter()
            .chain([(nodes.len() + mesh, &self.source.document.meshes[mesh].name)]);
        let mut named = owners.filter_map(|(owner, name)| {
            Some((owner, name.as_deref().filter(|name| !name.is_empty())?))
        });
        let Some((owner, name)) = named.next() else {
            return Ok(None);
        };
        if self.known[owner] == 0 {
            memory::push(&mut self.list, name.to_owned())?;
            self.known[owner] = self.list.len() as u32;
        }
        Ok(Some(self.known[owner] - 1))
    }
}
