//! Which scene to show, and at which moment.

use std::collections::BTreeMap;

use super::AnimationId;

/// A scene at one moment. The default is the default scene at rest, with its default morph weights.
///
/// ```
/// let pose = gltf_geom::scene::Pose::new().animation("Walk", 0.5).weights(0, [1.0, 0.0]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[must_use]
pub struct Pose {
    pub(super) scene: Option<usize>,
    pub(super) animation: Option<AnimationId>,
    pub(super) time: f64,
    pub(super) weights: BTreeMap<usize, Vec<f64>>,
}

impl Pose {
    /// The default scene at rest.
    pub fn new() -> Self {
        Self::default()
    }

    /// This scene, in place of the default one.
    pub fn scene(mut self, scene: usize) -> Self {
        self.scene = Some(scene);
        self
    }

    /// An animation, by position or by name, at a time in seconds. It does not loop.
    pub fn animation(mut self, animation: impl Into<AnimationId>, time: f64) -> Self {
        (self.animation, self.time) = (Some(animation.into()), time);
        self
    }

    /// Morph weights for a mesh wherever it is placed, in place of the file's and the animation's.
    /// Targets past the end of the list get 0.
    pub fn weights(mut self, mesh: usize, weights: impl Into<Vec<f64>>) -> Self {
        self.weights.insert(mesh, weights.into());
        self
    }
}
