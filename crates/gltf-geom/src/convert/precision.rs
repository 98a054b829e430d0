//! Shares the bounds out: how finely each mesh is rounded, and what undoes its grid.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DVec3};

use super::array::Array;
use super::disjoint::DisjointSets;
use super::extensions::Extensions;
use super::extent::{self, Extent};
use super::options::{Convert, POSITION_SHARE};
use super::quantize::{Grid, Rounding};
use super::stretch::{Graph, Joint, Stretch, instance_extremes, instance_transforms, or_infinite};
use super::vertex_set::{Kind, VertexSet};
use crate::element::ComponentType::{self, I8, I16, U8, U16};
use crate::element::ElementType;
use crate::error::Result;
use crate::memory::Budget;
use crate::mesh::Semantic;
use crate::scene::{InstanceArrays, Node, Skin};
use crate::source::Source;

/// A point is at most this many steps from the nearest point of a grid.
const HALF_DIAGONAL: f64 = 0.866_025_403_784_438_7;
/// The shares of the bound that skin weights, and matrices of floats, may use up.
const WEIGHT_SHARE: f64 = 0.75;
const MATRIX_SHARE: f64 = 0.25;
/// The share of the bound on normals that skin weights may use up.
const WEIGHT_TURN_SHARE: f64 = 0.25;

/// How the meshes that share vertices or a skin are quantized. They share a grid, so that vertices
/// that coincide still do.
#[derive(Debug, Clone, Copy)]
pub(super) struct Precision {
    /// `None` if positions keep their units.
    pub grid: Option<Grid>,
    pub positions: Rounding,
    pub offsets: Rounding,
    /// The type for skin weights that no smaller one holds exactly.
    pub weights: Option<ComponentType>,
    /// The furthest that rounding the weights to that type can move a vertex in the world.
    pub weight_error: f64,
    /// The most that it can turn a normal, in radians.
    pub weight_turn: f64,
    /// The furthest that rounding the matrices that undo the grid can move a vertex.
    pub matrix_error: f64,
    pub stretch: Stretch,
    /// The greatest sum of the magnitudes of the morph weights.
    pub morph: f64,
}

/// The precision of every vertex set, and the changes to the scene that go with it.
#[derive(Default)]
pub(super) struct Quantization {
    pub position_bound: f64,
    pub by_set: Vec<Precision>,
    /// The nodes whose mesh moves to a new child, which undoes the grid.
    pub children: BTreeMap<usize, Grid>,
    /// New inverse bind matrices, by skin.
    pub skins: BTreeMap<usize, Array<'static>>,
    /// New translations and scales of instances, by node.
    pub instances: BTreeMap<usize, [Array<'static>; 2]>,
}

/// All that bears on one [`Precision`].
#[derive(Clone)]
struct Group {
    extent: Extent,
    stretch: Option<Stretch>,
    /// Whether some positions have been rounded already, so that all are left alone.
    is_rounded: bool,
    keeps_units: bool,
    has_normals: bool,
    targets: usize,
    morph_weight: f64,
    /// The most weights that a vertex has.
    influences: usize,
    /// The furthest that a joint can carry a vertex from the root of its skin.
    reach: f64,
    /// The greatest translation, in world units, that undoing a grid would round to a float.
    translation: f64,
}

pub(super) struct Planner<'a, 's> {
    pub source: &'s Source<'s>,
    pub options: &'a Convert,
    pub extensions: &'a Extensions,
    pub sets: &'a [VertexSet<'s>],
}

impl Planner<'_, '_> {
    pub fn plan(&self, budget: &mut Budget<'_>) -> Result<Quantization> {
        let (source, given) = (self.source, self.options.max_position_error);
        let (extents, size) = extent::measure(source, self.sets, given.is_none(), budget)?;
        let position_bound = given.unwrap_or(size * POSITION_SHARE);
        let graph = Graph::new(source, self.extensions.has_unknown)?;

        let (group_of, count) = self.group_meshes(&graph, source.skins()?.len());
        let group_of_set =
            |set: &VertexSet<'_>| set.meshes().next().map_or(0, |mesh| group_of[mesh]);
        let mut groups = vec![Group::EMPTY; count];
        for (set, extent) in self.sets.iter().zip(&extents) {
            self.add_set(&mut groups[group_of_set(set)], set, extent);
        }
        let instances = self.add_nodes(&mut groups, &group_of, &graph, budget)?;
        self.add_mesh_weights(&mut groups, &group_of)?;
        let precisions = Vec::from_iter(
            groups
                .iter()
                .map(|group| group.precision(position_bound, self.options)),
        );

        let by_set = self
            .sets
            .iter()
            .map(|set| precisions[group_of_set(set)])
            .collect();
        let mut plan = Quantization {
            position_bound,
            by_set,
            ..Quantization::default()
        };
        for (index, node) in graph.nodes.iter().enumerate() {
            let Some(grid) = node.mesh.and_then(|mesh| precisions[group_of[mesh]].grid) else {
                continue;
            };
            match (node.skin, instances.get(&index)) {
                (Some(skin), _) if plan.skins.contains_key(&skin) => {}
                (Some(skin), _) => {
                    _ = plan
                        .skins
                        .insert(skin, inverse_binds(Skin::at(source, skin), grid)?)
                }
                (None, Some(instances)) => {
                    _ = plan
                        .instances
                        .insert(index, instance_parts(instances, grid)?)
                }
                (None, None) => _ = plan.children.insert(index, grid),
            }
        }
        Ok(plan)
    }

    fn group_meshes(&self, graph: &Graph, skins: usize) -> (Vec<usize>, usize) {
        let mut sharing = DisjointSets::new(self.source.document.meshes.len());
        for set in self.sets {
            set.meshes()
                .zip(set.meshes().skip(1))
                .for_each(|(a, b)| sharing.join(a, b));
        }
        let mut first_mesh = vec![None; skins];
        for (mesh, skin) in graph
            .nodes
            .iter()
            .filter_map(|node| node.mesh.zip(node.skin))
        {
            sharing.join(*first_mesh[skin].get_or_insert(mesh), mesh);
        }
        sharing.into_numbers()
    }

    fn add_set(&self, group: &mut Group, set: &VertexSet<'_>, extent: &Extent) {
        group.extent.add(extent);
        group.keeps_units |= set.keeps_units;
        group.has_normals |= set.attributes.iter().any(|it| it.kind == Kind::Normal);
        for attribute in set.attributes.iter().filter(|it| it.kind == Kind::Position) {
            let is_filtered = self.options.compresses() && attribute.is_filtered(self.source);
            group.is_rounded |= is_filtered || !attribute.is_float();
        }
        for member in &set.members {
            let sets = (0..).map_while(|n| set.find(member, Semantic::Weights(n)));
            let floats = sets.filter(|&weights| set.attributes[weights].is_float());
            group.influences = group.influences.max(4 * floats.count());
            group.targets = group.targets.max(member.primitive.targets().len());
        }
    }

    /// Notes every placement, and returns the instances of each node that has some.
    fn add_nodes(
        &self,
        groups: &mut [Group],
        group_of: &[usize],
        graph: &Graph,
        budget: &mut Budget<'_>,
    ) -> Result<BTreeMap<usize, InstanceArrays>> {
        let mut is_skinnable = vec![true; group_of.len()];
        for (set, member) in self
            .sets
            .iter()
            .flat_map(|set| set.members.iter().map(move |it| (set, it)))
        {
            let has = |semantic| set.find(member, semantic).is_some();
            is_skinnable[member.primitive.mesh()] &=
                has(Semantic::Joints(0)) && has(Semantic::Weights(0));
        }
        let (mut all_instances, mut by_skin) =
            (BTreeMap::new(), vec![None; self.source.skins()?.len()]);
        for (index, (node, item)) in graph.nodes.iter().zip(self.source.nodes()?).enumerate() {
            let Some(mesh) = node.mesh else { continue };
            let (group, own) = (&mut groups[group_of[mesh]], graph.stretch(index));
            let instances = Node::at(self.source, index).instances()?;
            let spent = budget.spend(
                instances.as_ref().map_or(0, |it| it.count as u64),
                size_of::<DAffine3>(),
            );
            spent.map_err(|error| error.at(format_args!("/nodes/{index}")))?;
            let (instanced, far) = instances
                .as_ref()
                .map_or((Stretch::NONE, 0.0), instance_extremes);
            group.morph_weight = group.morph_weight.max(graph.weight(index));
            group.keeps_units |= self.extensions.bind(item.json(self.source.json()));

            let mut stretch = own.times(instanced);
            if let Some(skin) = node.skin {
                let (skinned, reach, translation) = match by_skin[skin] {
                    Some(known) => known,
                    None => {
                        let (joints, stretch) =
                            graph.joints(Skin::at(self.source, skin), budget)?;
                        let (reach, translation) = group.carried(&joints);
                        *by_skin[skin].insert((stretch, reach, translation))
                    }
                };
                group.reach = group.reach.max(or_infinite(reach * instanced.scale));
                group.translation = group
                    .translation
                    .max(or_infinite(translation * instanced.scale));
                group.keeps_units |= !is_skinnable[mesh] || skinned.scale == 0.0;
                // Blending two joints that are 120 degrees apart halves lengths across their axis.
                let skinned = skinned.times(instanced).times(Stretch {
                    scale: 1.0,
                    anisotropy: 2.0,
                });
                stretch = if is_skinnable[mesh] {
                    skinned
                } else {
                    skinned.max(stretch)
                };
            } else {
                // Morph weights belong to the node, so its mesh cannot move to a child.
                let is_empty_instancing =
                    instances.is_none() && item.lenient().instancing().is_some();
                group.keeps_units |=
                    group.targets > 0 || item.lenient().weights.is_some() || is_empty_instancing;
                if instances.is_some() {
                    let corner = group
                        .extent
                        .local
                        .corners()
                        .map(DVec3::length)
                        .fold(0.0, f64::max);
                    group.translation = group
                        .translation
                        .max(or_infinite(own.scale * far + stretch.scale * corner));
                }
            }
            group.stretch = Some(stretch.max(group.stretch.unwrap_or(Stretch::EMPTY)));
            all_instances.extend(instances.map(|instances| (index, instances)));
        }
        Ok(all_instances)
    }

    /// Notes the weights that meshes have themselves. Any that a pointer animates are unbounded.
    fn add_mesh_weights(&self, groups: &mut [Group], group_of: &[usize]) -> Result<()> {
        let mut add = |mesh: usize, weight: f64| {
            if let Some(&group) = group_of.get(mesh) {
                groups[group].morph_weight =
                    groups[group].morph_weight.max(or_infinite(weight.abs()));
            }
        };
        for (index, mesh) in self.source.document.meshes.iter().enumerate() {
            let weights = mesh
                .lenient()
                .weights
                .get(self.source.json())
                .unwrap_or_default();
            weights
                .into_iter()
                .flatten()
                .for_each(|weight| add(index, weight));
        }
        for channel in self
            .source
            .animations()?
            .iter()
            .flat_map(|it| &it.lenient().channels)
        {
            let mesh = || {
                let pointer = &channel
                    .target
                    .as_ref()?
                    .extensions
                    .as_ref()?
                    .animation_pointer
                    .pointer;
                pointer
                    .strip_prefix("/meshes/")?
                    .split('/')
                    .next()?
                    .parse()
                    .ok()
            };
            mesh().into_iter().for_each(|mesh| add(mesh, f64::INFINITY));
        }
        Ok(())
    }
}

impl Group {
    const EMPTY: Self = Self {
        extent: Extent::EMPTY,
        stretch: None,
        is_rounded: false,
        keeps_units: false,
        has_normals: false,
        targets: 0,
        // Programs set weights up to 1 whether or not the file does.
        morph_weight: 1.0,
        influences: 0,
        reach: 0.0,
        translation: 0.0,
    };

    /// What a skin adds to [`Self::reach`] and [`Self::translation`].
    fn carried(&self, joints: &[Joint]) -> (f64, f64) {
        let furthest = |joint: &Joint, points: extent::Aabb| {
            let distance = |corner| {
                or_infinite(joint.scale * joint.inverse_bind.transform_point3(corner).length())
            };
            points.corners().map(distance).reduce(f64::max)
        };
        let reach = |(joint, &points): (&Joint, _)| Some(joint.path + furthest(joint, points)?);
        let reaches = joints.iter().zip(&self.extent.by_joint).filter_map(reach);
        let translations = joints
            .iter()
            .filter_map(|joint| furthest(joint, self.extent.local));
        (
            reaches.fold(0.0, f64::max),
            translations.fold(0.0, f64::max),
        )
    }

    fn precision(&self, bound: f64, options: &Convert) -> Precision {
        let compresses = options.compresses();
        // A mesh that no node places is taken at its own size, and has nowhere to undo a grid.
        let stretch = self.stretch.unwrap_or(Stretch::NONE);
        let morph = if self.targets == 0 {
            0.0
        } else {
            self.targets as f64 * self.morph_weight
        };
        let displacement = if self.extent.offset == 0.0 {
            0.0
        } else {
            3_f64.sqrt() * morph * self.extent.offset
        };

        // Rounding weights so that they keep their sum changes them by half a unit each, on average.
        let reach = self.reach + stretch.scale * displacement;
        let change = |component: ComponentType| {
            self.influences as f64 / 2.0 / f64::from(component.divisor())
        };
        let weight_error = |component| reach * change(component);
        let weight_turn = |component| {
            if self.has_normals {
                stretch.anisotropy * change(component)
            } else {
                0.0
            }
        };
        let weights = [U8, U16].into_iter().find(|&it| {
            weight_error(it) <= WEIGHT_SHARE * bound
                && weight_turn(it).to_degrees() <= WEIGHT_TURN_SHARE * options.normal_degrees()
        });
        // Without a skin, nothing says how far apart a program will move the joints.
        let weights = weights.filter(|_| self.reach > 0.0 && self.extent.is_finite);
        let mut precision = Precision {
            grid: None,
            positions: Rounding::None,
            offsets: Rounding::None,
            weights,
            weight_error: weights.map_or(0.0, weight_error),
            weight_turn: weights.map_or(0.0, weight_turn),
            matrix_error: 0.0,
            stretch,
            morph,
        };
        if self.is_rounded || !self.extent.is_finite || self.extent.local.corners().next().is_none()
        {
            return precision;
        }

        let left = bound - precision.weight_error;
        let step_for = |error: f64| error / stretch.scale / HALF_DIAGONAL;
        let rounding_for = |step: f64, largest: f64| match compresses {
            true => Rounding::to_multiples(step, largest),
            false => Rounding::None,
        };
        // Float offsets leave half to the positions if they are rounded, and all if they are not.
        let position_share = if compresses && displacement > 0.0 {
            0.5
        } else {
            1.0
        };

        let across = self.extent.local.size().length() + displacement;
        let matrix_error =
            f64::from(f32::EPSILON) * (self.translation + 2.0 * stretch.scale * across);
        if self.stretch.is_some() && !self.keeps_units && matrix_error <= MATRIX_SHARE * left {
            let (step, local) = (step_for(left - matrix_error), self.extent.local);
            let with_integer_offsets = || {
                let (grid, component) = Grid::around(
                    local,
                    step / (1.0 + if displacement > 0.0 { morph } else { 0.0 }),
                )?;
                let fits =
                    |it: &ComponentType| self.extent.offset / grid.step <= f64::from(it.divisor());
                Some((
                    grid,
                    component,
                    Rounding::Integer([I8, I16].into_iter().find(fits)?),
                ))
            };
            let with_float_offsets = || {
                let (grid, component) = Grid::around(local, step * position_share)?;
                let largest = self.extent.offset / grid.step;
                let offsets = rounding_for(step / 2.0 / morph / grid.step, largest);
                (largest < f64::from(f32::MAX)).then_some((grid, component, offsets))
            };
            if let Some((grid, component, offsets)) =
                with_integer_offsets().or_else(with_float_offsets)
            {
                let positions = Rounding::Integer(component);
                return Precision {
                    grid: Some(grid),
                    positions,
                    offsets,
                    matrix_error,
                    ..precision
                };
            }
        }

        let largest = self
            .extent
            .local
            .min
            .abs()
            .max(self.extent.local.max.abs())
            .max_element();
        precision.positions = rounding_for(step_for(left * position_share), largest);
        precision.offsets = rounding_for(step_for(left / 2.0) / morph, self.extent.offset);
        precision
    }
}

fn inverse_binds(skin: Skin<'_>, grid: Grid) -> Result<Array<'static>> {
    let undo = DMat4::from(
        DAffine3::from_translation(grid.origin) * DAffine3::from_scale(DVec3::splat(grid.step)),
    );
    let adjust = |matrix: &[f32; 16]| {
        (DMat4::from_cols_array(&matrix.map(f64::from)) * undo)
            .as_mat4()
            .to_cols_array()
    };
    Array::of_floats(
        ElementType::Mat4,
        &Vec::from_iter(skin.inverse_bind_matrices()?.iter().flat_map(adjust)),
    )
}

/// The translations and scales that put the mesh where it was.
fn instance_parts(instances: &InstanceArrays, grid: Grid) -> Result<[Array<'static>; 2]> {
    let part = |of: &dyn Fn(DAffine3, DVec3) -> DVec3| {
        let values = instance_transforms(instances)
            .flat_map(|(matrix, scale)| of(matrix, scale).as_vec3().to_array());
        Array::of_floats(ElementType::Vec3, &Vec::from_iter(values))
    };
    Ok([
        part(&|matrix, _| matrix.transform_point3(grid.origin))?,
        part(&|_, scale| scale * grid.step)?,
    ])
}
