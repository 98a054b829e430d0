//! Hangs each range on the skeleton.

use super::load::Loaded;
use super::ranges::RangeSource;
use crate::error::Result;
use crate::memory::{self, Budget, interrupt};
use crate::scene::rig::{Binding, Rig};
use crate::scene::{Pose, PosedScene};

pub(super) struct Bindings {
    pub rig: Rig,
    pub of_range: Vec<Binding>,
    /// The most joints that a vertex can have: 4 for each set.
    pub influences: usize,
}

impl Bindings {
    pub fn new(
        scene: &PosedScene<'_>,
        loaded: &Loaded<'_>,
        sources: &[RangeSource],
        budget: &mut Budget<'_>,
    ) -> Result<Self> {
        // The bind pose goes by the rest pose, so that it is the same at every time.
        let rest = scene.pose.animation.as_ref().map(|_| {
            budget.spend(scene.size(), 1)?;
            PosedScene::new(
                scene.source,
                &Pose {
                    animation: None,
                    ..scene.pose.clone()
                },
            )
        });
        let rest = rest.transpose()?;

        budget.spend(sources.len() as u64, size_of::<Binding>())?;
        let (mut rig, mut of_range) = (Rig::default(), memory::with_capacity(sources.len())?);
        for source in sources {
            interrupt::tick();
            let placement = &scene.placements()[source.placement as usize];
            let is_skinned = loaded.skinning(source.primitive as usize).is_some();
            of_range.push(rig.bind(
                rest.as_ref().unwrap_or(scene),
                placement,
                is_skinned,
                budget,
            )?);
        }
        let sets = loaded
            .primitives
            .iter()
            .map(|it| it.influences().len())
            .fold(1, usize::max);
        Ok(Self {
            rig,
            of_range,
            influences: 4 * sets,
        })
    }
}
