//! Every animation of a model, played on a skeleton at a fixed rate.

use crate::asset::Asset;
use crate::error::{Error, Result};
use crate::memory;
use crate::scene::{Pose, Skeleton};

/// The frames of all animations, one animation after another.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Clips {
    /// Each animation's name.
    pub names: Vec<Option<String>>,
    /// Each animation's first frame, and at the end the number of frames.
    pub starts: Vec<i64>,
    /// Each frame's time in its animation.
    pub times: Vec<f64>,
    /// For each frame, each joint's [`matrix`](crate::scene::Joint::matrix).
    pub matrices: Vec<[f64; 16]>,
}

impl Clips {
    /// Takes `rate` frames a second, from 0 up to each animation's last key.
    pub fn new(asset: &Asset<'_>, skeleton: &Skeleton, rate: f64) -> Result<Self> {
        Self::require_valid_rate(rate)?;
        let (mut clips, mut budget) = (Self::default(), asset.source.budget());
        // A frame is held twice while it is written. Posing it visits every node and channel.
        let size = size_of::<f64>() + 2 * skeleton.joints.len() * size_of::<[f64; 16]>();
        let nodes = asset.source.nodes()?.len();
        memory::push(&mut clips.starts, 0)?;
        for animation in asset.animations()? {
            let decoded = animation.decode()?;
            // Any number of animations may read the same keys.
            let keys: usize = decoded.channels().map(|it| it.values().len()).sum();
            budget.spend(keys as u64, size_of::<f32>())?;
            // Key times are `f32`, so the last may fall just short of the frame that it is meant for.
            let last = f64::from(decoded.duration()) * (1.0 + f64::from(f32::EPSILON)) * rate;
            let frames = (last as u64).saturating_add(1);
            budget.spend(frames, size + nodes + decoded.channels().len())?;
            for frame in 0..frames {
                memory::push(&mut clips.times, frame as f64 / rate)?;
            }
            memory::push(&mut clips.starts, clips.times.len() as i64)?;
            memory::push(&mut clips.names, animation.name().map(Into::into))?;
        }

        clips.matrices = memory::with_capacity(clips.times.len() * skeleton.joints.len())?;
        let mut scene = asset.posed(&Pose::new())?;
        for (animation, span) in clips.starts.windows(2).enumerate() {
            let times = &clips.times[span[0] as usize..span[1] as usize];
            clips
                .matrices
                .extend(scene.clip(skeleton, animation, times)?);
        }
        Ok(clips)
    }

    pub(super) fn require_valid_rate(rate: f64) -> Result<()> {
        match rate > 0.0 && rate.is_finite() {
            true => Ok(()),
            false => Err(Error::usage(format_args!(
                "clips cannot have {rate} frames a second; expected a positive number"
            ))),
        }
    }
}
