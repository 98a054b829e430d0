//! Bounds on how far each node, skin and instance can magnify an error, in any pose.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};

use crate::error::Result;
use crate::memory::{self, Budget};
use crate::scene::{
    self, DecodedAnimation, DecodedChannel, InstanceArrays, Interpolation, Property, Skin,
    Transform,
};
use crate::source::Source;

/// What a step from a node to its parent costs.
const STEP_COST: usize = 16;

/// How much some linear maps can magnify lengths and angles.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    /// The most that a length grows.
    pub scale: f64,
    /// The ratio of the greatest scale to the least, which is the most that a small angle grows.
    pub anisotropy: f64,
}

impl Stretch {
    pub const NONE: Self = Self {
        scale: 1.0,
        anisotropy: 1.0,
    };
    /// That of no maps at all.
    pub const EMPTY: Self = Self {
        scale: 0.0,
        anisotropy: 1.0,
    };

    fn of(matrix: DMat3) -> Self {
        let scale = norm(matrix);
        // A flat map leaves normals no direction to get wrong.
        let is_flat = !matrix.determinant().is_normal();
        Self {
            scale,
            anisotropy: if is_flat {
                1.0
            } else {
                scale * norm(matrix.inverse())
            },
        }
    }

    fn of_scale(scale: DVec3) -> Self {
        let (least, greatest) = (scale.abs().min_element(), scale.abs().max_element());
        Self {
            scale: greatest,
            anisotropy: if least > 0.0 {
                or_infinite(greatest / least)
            } else {
                1.0
            },
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            scale: self.scale.max(other.scale),
            anisotropy: self.anisotropy.max(other.anisotropy),
        }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            scale: or_infinite(self.scale * other.scale),
            anisotropy: self.anisotropy * other.anisotropy,
        }
    }
}

/// A bound on the spectral norm, by Gershgorin's discs. It is exact for a scale and a rotation in
/// either order.
fn norm(matrix: DMat3) -> f64 {
    let largest_sum = |square: DMat3| (square.abs() * DVec3::ONE).max_element();
    let transposed = matrix.transpose();
    match matrix.is_finite() {
        true => or_infinite(
            largest_sum(transposed * matrix)
                .min(largest_sum(matrix * transposed))
                .sqrt(),
        ),
        false => f64::INFINITY,
    }
}

/// Makes NaN, which `max` would pass over, the worst of values.
pub(super) fn or_infinite(value: f64) -> f64 {
    if value.is_nan() { f64::INFINITY } else { value }
}

fn affine(columns: &[f64; 16]) -> DAffine3 {
    let matrix = DMat4::from_cols_array(columns);
    DAffine3::from_mat3_translation(DMat3::from_mat4(matrix), matrix.w_axis.truncate())
}

/// What the animations do to one node, at most.
#[derive(Clone, Copy, Default)]
struct Motion {
    scale: Option<Stretch>,
    /// The greatest squared length of a quaternion.
    rotation: Option<f64>,
    translation: f64,
    weight: f64,
}

impl Motion {
    fn add(&mut self, channel: &DecodedChannel<'_>) {
        let keys = |width: usize| {
            let parts = if channel.interpolation() == Interpolation::CubicSpline {
                3
            } else {
                1
            };
            channel
                .values()
                .chunks_exact(width)
                .skip(parts / 2)
                .step_by(parts)
        };
        match channel.property() {
            Property::Translation => {
                let peaks = [0, 1, 2].map(|axis| peak(channel, 3, axis));
                self.translation = self.translation.max(DVec3::from(peaks).length());
            }
            Property::Rotation => {
                let squares =
                    keys(4).map(|key| or_infinite(key.iter().map(|&x| f64::from(x * x)).sum()));
                self.rotation = Some(squares.fold(self.rotation.unwrap_or(1.0), f64::max));
            }
            Property::Scale => {
                let scale = (0..3)
                    .map(|axis| peak(channel, 3, axis))
                    .fold(0.0, f64::max);
                let of_key = |key| Stretch::of_scale(Vec3::from_slice(key).into());
                let known = self.scale.unwrap_or(Stretch::EMPTY).max(Stretch {
                    scale,
                    anisotropy: 1.0,
                });
                self.scale = Some(keys(3).map(of_key).fold(known, Stretch::max));
            }
            Property::Weights | Property::Weight(_) => {
                let parts = if channel.interpolation() == Interpolation::CubicSpline {
                    3
                } else {
                    1
                };
                let width = channel.values().len() / channel.times().len() / parts;
                self.weight = (0..width)
                    .map(|n| peak(channel, width, n))
                    .fold(self.weight, f64::max);
            }
            _ => {}
        }
    }
}

/// The greatest magnitude that one of a channel's `width` components can have.
fn peak(channel: &DecodedChannel<'_>, width: usize, component: usize) -> f64 {
    let values = channel
        .values()
        .iter()
        .skip(component)
        .step_by(width)
        .map(|&value| f64::from(value));
    if channel.interpolation() != Interpolation::CubicSpline {
        return values
            .map(|value| or_infinite(value.abs()))
            .fold(0.0, f64::max);
    }
    // A spline stays within its Bézier control points.
    let (values, times) = (Vec::from_iter(values), channel.times());
    let mut most = 0_f64;
    for (key, (&[arrival, value, departure], &time)) in
        values.as_chunks().0.iter().zip(times).enumerate()
    {
        let before = f64::from(time - times[key.saturating_sub(1)]);
        let after = f64::from(times.get(key + 1).map_or(0.0, |next| next - time));
        for point in [
            value - arrival * before / 3.0,
            value,
            value + departure * after / 3.0,
        ] {
            most = most.max(or_infinite(point.abs()));
        }
    }
    most
}

/// The linear part of a node's world matrix in any pose: some map within `outer`, after `fixed`.
#[derive(Clone, Copy)]
struct World {
    outer: Stretch,
    fixed: DMat3,
    /// The greatest length of the path from the root to the node, through its ancestors.
    path: f64,
    parent: Option<usize>,
    depth: usize,
}

impl World {
    const ROOT: Self = Self {
        outer: Stretch::NONE,
        fixed: DMat3::IDENTITY,
        path: 0.0,
        parent: None,
        depth: 0,
    };

    fn stretch(&self, inner: DMat3) -> Stretch {
        self.outer.times(Stretch::of(self.fixed * inner))
    }

    fn child(&self, parent: Option<usize>, transform: &Transform, motion: &Motion) -> Self {
        let (local, own) = (affine(&transform.matrix()), self.stretch(DMat3::IDENTITY));
        let path =
            self.path + own.scale * or_infinite(local.translation.length()).max(motion.translation);
        let child = Self {
            path: or_infinite(path),
            parent,
            depth: self.depth + 1,
            ..*self
        };
        if motion.scale.is_none() && motion.rotation.is_none() {
            return Self {
                fixed: self.fixed * local.matrix3,
                ..child
            };
        }
        let (scale, square) = match *transform {
            Transform::Parts {
                rotation, scale, ..
            } => (
                DMat3::from_diagonal(scale.into()),
                rotation.iter().map(|x| x * x).sum(),
            ),
            Transform::Matrix(_) => (local.matrix3, 1.0),
        };
        // Viewers use a quaternion as it is stored, and one that is too long also scales.
        let square = or_infinite(square).max(motion.rotation.unwrap_or(1.0));
        let turn = Stretch {
            scale: (2.0 * square - 1.0).max(1.0),
            anisotropy: 1.0,
        };
        let scale = Stretch::of(scale).max(motion.scale.unwrap_or(Stretch::EMPTY));
        Self {
            outer: own.times(turn).times(scale),
            fixed: DMat3::IDENTITY,
            ..child
        }
    }

    /// Covers both of two ways to one node. Only invalid files have such.
    fn merge(self, other: Self) -> Self {
        let outer = self
            .stretch(DMat3::IDENTITY)
            .max(other.stretch(DMat3::IDENTITY));
        Self {
            outer,
            fixed: DMat3::IDENTITY,
            path: f64::INFINITY,
            ..self
        }
    }
}

/// What bears on geometry in a node, checked.
pub(super) struct Node {
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    children: Vec<usize>,
    transform: Transform,
}

impl Node {
    fn of(node: scene::Node<'_>) -> Result<Self> {
        let mesh = node.mesh()?.map(|mesh| mesh.index());
        let skin = mesh.map_or(Ok(None), |_| node.skin())?;
        Ok(Self {
            mesh,
            skin: skin.map(|skin| skin.index()),
            children: node.children()?.map(|child| child.index()).collect(),
            // Nothing bounds a malformed transform, so whatever it moves keeps its positions.
            transform: node
                .transform()
                .unwrap_or(Transform::Matrix([f64::NAN; 16])),
        })
    }
}

/// Every node of the file, whichever scene it is in.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    worlds: Vec<World>,
    motions: Vec<Motion>,
}

/// What one joint does to the vertices that it moves.
pub(super) struct Joint {
    pub inverse_bind: DAffine3,
    /// The scale of the joint's node.
    pub scale: f64,
    /// How far it can be from the node that all the skin's joints descend from.
    pub path: f64,
}

impl Graph {
    /// An unknown extension, such as MSFT_lod, may put a node that is in no scene anywhere.
    pub fn new(source: &Source<'_>, has_unknown_extension: bool) -> Result<Self> {
        let nodes = scene::Node::all(source)?
            .map(Node::of)
            .collect::<Result<Vec<_>>>()?;
        let mut motions = vec![Motion::default(); nodes.len()];
        for (node, motion) in scene::Node::all(source)?.zip(&mut motions) {
            motion.weight = node.weights().map_or(f64::INFINITY, |weights| {
                let sizes = weights
                    .into_iter()
                    .flatten()
                    .map(|weight| or_infinite(weight.abs()));
                sizes.fold(0.0, f64::max)
            });
        }
        let mut budget = source.budget();
        for index in 0..source.animations()?.len() {
            for channel in DecodedAnimation::load(source, &index.into())?.channels() {
                let spent = budget.spend(channel.values().len() as u64, size_of::<f32>());
                spent.map_err(|error| error.at(format_args!("/animations/{index}")))?;
                motions[channel.node()].add(&channel);
            }
        }

        // Parents come first. A root of a scene is at the origin even if it also has a parent.
        let (mut waiting, mut is_root) = (vec![0_usize; nodes.len()], vec![false; nodes.len()]);
        nodes
            .iter()
            .flat_map(|node| &node.children)
            .for_each(|&child| waiting[child] += 1);
        for scene in source.scenes()? {
            let roots = scene
                .lenient()
                .nodes
                .iter()
                .filter_map(|root| root.position());
            roots
                .filter(|&root| root < nodes.len())
                .for_each(|root| is_root[root] = true);
        }
        let below = |world: &World, parent, node: usize| {
            world.child(parent, &nodes[node].transform, &motions[node])
        };
        let at_origin = |node: usize| {
            let is_loose = waiting[node] == 0 && !has_unknown_extension;
            (is_root[node] || is_loose).then(|| below(&World::ROOT, None, node))
        };
        let mut worlds = Vec::from_iter((0..nodes.len()).map(at_origin));
        let mut ready = Vec::from_iter((0..nodes.len()).filter(|&node| waiting[node] == 0));
        while let Some(node) = ready.pop() {
            let Some(world) = worlds[node] else { continue };
            for &child in &nodes[node].children {
                let new = below(&world, Some(node), child);
                worlds[child] = Some(worlds[child].map_or(new, |known| known.merge(new)));
                waiting[child] -= 1;
                ready.extend((waiting[child] == 0).then_some(child));
            }
        }

        // Nothing bounds what lies in or below a cycle.
        let unbounded = World {
            outer: Stretch {
                scale: f64::INFINITY,
                anisotropy: 1.0,
            },
            path: f64::INFINITY,
            ..World::ROOT
        };
        let worlds = worlds.into_iter().zip(waiting);
        let worlds =
            worlds.map(|(world, waiting)| world.filter(|_| waiting == 0).unwrap_or(unbounded));
        Ok(Self {
            worlds: worlds.collect(),
            nodes,
            motions,
        })
    }

    pub fn stretch(&self, node: usize) -> Stretch {
        self.worlds[node].stretch(DMat3::IDENTITY)
    }

    /// The greatest magnitude of a morph weight that a node has, or that an animation gives it.
    pub fn weight(&self, node: usize) -> f64 {
        self.motions[node].weight
    }

    /// A skin's joints, and the stretch from its meshes to the world.
    pub fn joints(&self, skin: Skin<'_>, budget: &mut Budget<'_>) -> Result<(Vec<Joint>, Stretch)> {
        let nodes = Vec::from_iter(skin.joints()?.map(|joint| joint.index()));
        budget.spend(nodes.len() as u64, size_of::<Joint>())?;
        let mut common = nodes.first().copied();
        for &joint in &nodes {
            let mut other = Some(joint);
            while let (Some(a), Some(b)) = (common, other)
                && a != b
            {
                budget.spend(1, STEP_COST)?;
                match self.worlds[a].depth > self.worlds[b].depth {
                    true => common = self.worlds[a].parent,
                    false => other = self.worlds[b].parent,
                }
            }
            common = common.and(other);
        }
        let shared = common.map_or(0.0, |node| self.worlds[node].path);

        let (mut joints, mut stretch) = (memory::with_capacity(nodes.len())?, Stretch::EMPTY);
        for (&node, matrix) in nodes.iter().zip(skin.inverse_bind_matrices()?) {
            let (world, inverse_bind) = (&self.worlds[node], affine(&matrix.map(f64::from)));
            stretch = stretch.max(world.stretch(inverse_bind.matrix3));
            joints.push(Joint {
                inverse_bind,
                scale: self.stretch(node).scale,
                path: or_infinite(world.path - shared),
            });
        }
        Ok((joints, stretch))
    }
}

/// The matrix and the scale of each instance.
pub(super) fn instance_transforms(
    arrays: &InstanceArrays,
) -> impl Iterator<Item = (DAffine3, DVec3)> {
    fn part<const N: usize>(
        values: &Option<Vec<[f32; N]>>,
        instance: usize,
        default: [f64; N],
    ) -> [f64; N] {
        values
            .as_ref()
            .map_or(default, |values| values[instance].map(f64::from))
    }
    (0..arrays.count).map(|instance| {
        let scale = part(&arrays.scales, instance, [1.0; 3]);
        let translation = part(&arrays.translations, instance, [0.0; 3]);
        let rotation = part(&arrays.rotations, instance, [0.0, 0.0, 0.0, 1.0]);
        (
            affine(
                &Transform::Parts {
                    translation,
                    rotation,
                    scale,
                }
                .matrix(),
            ),
            scale.into(),
        )
    })
}

/// The stretch of some instances, and the furthest that one is from its node.
pub(super) fn instance_extremes(arrays: &InstanceArrays) -> (Stretch, f64) {
    instance_transforms(arrays).fold((Stretch::EMPTY, 0.0), |(stretch, far), (matrix, _)| {
        (
            stretch.max(Stretch::of(matrix.matrix3)),
            far.max(or_infinite(matrix.translation.length())),
        )
    })
}
