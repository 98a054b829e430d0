//! Gathers a scene's skins and rigid placements into one skeleton, and plays animations on that.
//!
//! A skin's stored positions may be in any space, such as a quantized one. Each skin is therefore
//! given a bind matrix that puts it where its root joint has it at rest, and its inverse bind
//! matrices are made to start from there.

use std::collections::HashMap;

use glam::DAffine3;

use super::animation::AnimationId;
use super::placement::Placement;
use super::pose::Pose;
use super::posed::PosedScene;
use super::transform::{affine, columns};
use super::world::{Joint, JointSource, Skeleton};
use crate::error::{Error, Result};
use crate::memory::{self, Budget};

/// What a joint takes, here and in a [`Skeleton`].
const JOINT_SIZE: usize = 512;

/// Inverse bind matrices that agree to this share of their size count as one joint's.
const TOLERANCE: f64 = 2e-6;

/// The joints of a skeleton, in the world.
#[derive(Default)]
pub(super) struct Rig {
    /// With the matrix from the world, in the bind pose, to each.
    joints: Vec<(JointSource, DAffine3)>,
    first_joints: HashMap<JointSource, u32>,
    /// The skeleton's number for each joint of each binding.
    numbers: Vec<u32>,
    skins: HashMap<(usize, Option<(usize, usize)>), Binding>,
}

/// How a placed primitive hangs on the skeleton.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// From the mesh to the world, in the bind pose.
    pub matrix: DAffine3,
    first_number: usize,
}

impl Rig {
    /// Adds the joints of a placement's skin if `is_skinned`, and otherwise one for itself.
    pub fn bind(
        &mut self,
        rest: &PosedScene<'_>,
        placement: &Placement,
        is_skinned: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Binding> {
        let instance = placement.node().zip(placement.instance());
        let Some(skin) = placement.skin().filter(|_| is_skinned) else {
            let visit = placement.node().map(|_| placement.visit as usize);
            let source = JointSource {
                visit,
                instance,
                is_skinned: false,
            };
            return self.add(rest, &[(source, DAffine3::IDENTITY)], budget);
        };
        if let Some(&binding) = self.skins.get(&(skin, instance)) {
            return Ok(binding);
        }

        let stored = &rest.graph.skins[&skin];
        let joint = |(joint, node): (usize, &Option<usize>)| {
            let matrix = stored
                .inverse_binds
                .get(joint)
                .map(|it| affine(it.map(f64::from)));
            let visit = node.and_then(|node| rest.graph.hierarchy.first_visit[node]);
            // Without an instance, a joint and a mesh on the same node move alike.
            let source = JointSource {
                visit,
                instance,
                is_skinned: instance.is_some(),
            };
            (
                source,
                matrix.filter(DAffine3::is_finite).unwrap_or_default(),
            )
        };
        let joints: Vec<_> = stored.nodes.iter().enumerate().map(joint).collect();
        let binding = self.add(rest, &joints, budget)?;
        self.skins.insert((skin, instance), binding);
        Ok(binding)
    }

    /// The skeleton's number for each of a binding's joints, followed by those of later bindings.
    pub fn numbers(&self, binding: &Binding) -> &[u32] {
        &self.numbers[binding.first_number..]
    }

    /// Adds joints with their stored inverse bind matrices, reusing those that are already there.
    fn add(
        &mut self,
        rest: &PosedScene<'_>,
        joints: &[(JointSource, DAffine3)],
        budget: &mut Budget<'_>,
    ) -> Result<Binding> {
        // A joint that is shared with an earlier binding keeps the two together in the bind pose.
        let shared = joints.iter().find_map(|(source, stored)| {
            Some(inverse(self.joints[*self.first_joints.get(source)? as usize].1)? * *stored)
        });
        let at_root = || {
            let (source, stored) = joints
                .iter()
                .min_by_key(|it| it.0.visit.unwrap_or(usize::MAX))?;
            Some(rest.joint_world(*source)? * *stored)
        };
        let invertible = shared
            .or_else(at_root)
            .and_then(|matrix| Some((matrix, inverse(matrix)?)));
        let (matrix, to_mesh) = invertible.unwrap_or_default();

        let first_number = self.numbers.len();
        for &(source, stored) in joints {
            let (inverse_bind, new) = (stored * to_mesh, self.joints.len() as u32);
            let first = *self.first_joints.entry(source).or_insert(new);
            let is_known = first < new && are_close(self.joints[first as usize].1, inverse_bind);
            budget.spend(1, size_of::<u32>())?;
            memory::push(&mut self.numbers, if is_known { first } else { new })?;
            if !is_known {
                budget.spend(1, JOINT_SIZE + rest.joint_name(source)?.map_or(0, str::len))?;
                memory::push(&mut self.joints, (source, inverse_bind))?;
            }
        }
        Ok(Binding {
            matrix,
            first_number,
        })
    }

    /// The skeleton in the scene's pose, in a space whose unit has this length in the world.
    pub fn skeleton(
        &self,
        scene: &PosedScene<'_>,
        to_output: DAffine3,
        unit: f64,
    ) -> Result<Skeleton> {
        let mut skeleton = Skeleton {
            joints: memory::with_capacity(self.joints.len())?,
            scene: scene.pose.scene,
            to_output: columns(to_output),
            unit,
        };
        // For each visit, the nearest one above it that has a joint. Parents come first.
        let visits = &scene.graph.hierarchy.visits;
        let mut has_joint = memory::zeroed::<u8>(visits.len())?;
        self.joints
            .iter()
            .filter_map(|it| it.0.visit)
            .for_each(|visit| has_joint[visit] = 1);
        let mut above: Vec<Option<usize>> = memory::with_capacity(visits.len())?;
        for visit in visits {
            above.push(visit.parent.and_then(|it| {
                if has_joint[it] == 1 {
                    Some(it)
                } else {
                    above[it]
                }
            }));
        }

        for &(source, inverse_bind) in &self.joints {
            let parent = source
                .visit
                .and_then(|visit| above[visit])
                .and_then(|visit| {
                    let instanced = JointSource {
                        visit: Some(visit),
                        ..source
                    };
                    let plain = JointSource {
                        instance: None,
                        is_skinned: false,
                        ..instanced
                    };
                    self.first_joints
                        .get(&instanced)
                        .or(self.first_joints.get(&plain))
                        .copied()
                });
            skeleton.joints.push(Joint {
                name: scene.joint_name(source)?.map(Into::into),
                node: source.visit.map(|visit| visits[visit].node as u32),
                parent,
                matrix: skeleton.matrix(scene.joint_world(source).unwrap_or_default()),
                inverse_bind: skeleton.inverse_bind(inverse_bind),
                source,
            });
        }
        Ok(skeleton)
    }
}

impl PosedScene<'_> {
    /// Each joint's [`matrix`](Joint::matrix) at each of `times` in an animation: all the joints at
    /// the first time, then all at the next. It leaves this scene at the last time.
    ///
    /// ```
    /// use gltf_geom::scene::{Flatten, Pose};
    ///
    /// let asset = gltf_geom::Asset::open("samples/arm.glb")?;
    /// let mesh = asset.flatten(&Pose::new(), &Flatten::new().rig(true).bind_pose(true))?;
    /// let skeleton = mesh.skeleton.unwrap();
    /// let clip = asset.posed(&Pose::new())?.clip(&skeleton, "Wave", &[0.0, 0.25, 0.5])?;
    /// assert_eq!(clip.len(), 3 * skeleton.joints.len());
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn clip(
        &mut self,
        skeleton: &Skeleton,
        animation: impl Into<AnimationId>,
        times: &[f64],
    ) -> Result<Vec<[f64; 16]>> {
        let count = times.len().saturating_mul(skeleton.joints.len());
        self.source
            .budget()
            .spend(count as u64, size_of::<[f64; 16]>())?;
        let mut matrices = memory::prepared(count)?;
        let mut pose = Pose {
            scene: skeleton.scene,
            ..Pose::new()
        }
        .animation(animation, 0.0);
        for &time in times {
            pose.time = time;
            self.set_pose(&pose)?;
            for joint in &skeleton.joints {
                let visit = joint
                    .source
                    .visit
                    .and_then(|it| self.graph.hierarchy.visits.get(it));
                if visit.map(|visit| visit.node as u32) != joint.node {
                    return Err(Error::usage("the skeleton is of another model"));
                }
                matrices.push(skeleton.matrix(self.joint_world(joint.source).unwrap_or_default()));
            }
        }
        Ok(matrices)
    }

    /// `None` for a joint that is broken. Posing has failed already if such a joint has weight.
    fn joint_world(&self, source: JointSource) -> Option<DAffine3> {
        let mut world = self.visit_matrix(source.visit?)?;
        if let Some((node, instance)) = source.instance {
            let instances = self
                .graph
                .instances
                .get(&node)
                .filter(|it| instance < it.count)?;
            let instance = instances.matrix(&self.graph.streams, instance);
            world = if source.is_skinned {
                instance * world
            } else {
                world * instance
            };
        }
        Some(world).filter(DAffine3::is_finite)
    }

    fn joint_name(&self, source: JointSource) -> Result<Option<&str>> {
        let (nodes, visits) = (self.source.nodes()?, &self.graph.hierarchy.visits);
        Ok(source
            .visit
            .and_then(|visit| nodes[visits[visit].node].lenient().name.as_deref()))
    }
}

fn inverse(matrix: DAffine3) -> Option<DAffine3> {
    let is_invertible = matrix.is_finite() && matrix.matrix3.determinant().is_normal();
    is_invertible.then(|| matrix.inverse())
}

fn are_close(a: DAffine3, b: DAffine3) -> bool {
    let scale = a
        .matrix3
        .to_cols_array()
        .into_iter()
        .map(f64::abs)
        .fold(0.0, f64::max);
    let reach = scale.max(a.translation.abs().max_element());
    a.matrix3.abs_diff_eq(b.matrix3, TOLERANCE * scale)
        && a.translation.abs_diff_eq(b.translation, TOLERANCE * reach)
}
