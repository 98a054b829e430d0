//! Animations: their keys, decoded, and their value at any time (§3.11, Appendix C).

use std::collections::HashSet;
use std::fmt;

use glam::DVec4;

use crate::accessor::Layout;
use crate::decode::{Plan, StreamId, Streams, Words};
use crate::document::{self, Int};
use crate::element::ElementType;
use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::source::Source;

/// An animation's position in `/animations`, or its name. Numbers and strings convert into it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub enum AnimationId {
    /// The position.
    Index(usize),
    /// The name; of several that have it, the first.
    Name(String),
}

impl From<usize> for AnimationId {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for AnimationId {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

/// What a channel sets on its node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// Three values for each key.
    Translation,
    /// A quaternion for each key: x, y, z and w.
    Rotation,
    /// Three values for each key.
    Scale,
    /// A value for each morph target, for each key.
    Weights,
    /// KHR_node_visibility's flag, through KHR_animation_pointer: 0 hides the node.
    Visible,
}

/// Each property's name in a channel's path or below a node's pointer, and its accessor's type.
const PROPERTIES: [(Property, &str, ElementType); 5] = [
    (Property::Translation, "translation", ElementType::Vec3),
    (Property::Rotation, "rotation", ElementType::Vec4),
    (Property::Scale, "scale", ElementType::Vec3),
    (Property::Weights, "weights", ElementType::Scalar),
    (
        Property::Visible,
        "extensions/KHR_node_visibility/visible",
        ElementType::Scalar,
    ),
];

/// How a channel gets from one key to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds the earlier key.
    Step,
    /// In a straight line; rotations, the short way round a sphere.
    Linear,
    /// On a Hermite spline. Each key has an in-tangent, a value and an out-tangent.
    CubicSpline,
}

/// One animation, with the keys of all its channels decoded.
pub struct Animation {
    name: Option<String>,
    tracks: Vec<Track>,
    streams: Streams,
}

#[derive(Debug, Clone, Copy)]
struct Track {
    node: usize,
    property: Property,
    interpolation: Interpolation,
    times: StreamId,
    values: StreamId,
}

/// A channel of an [`Animation`], with its sampler's keys.
#[derive(Debug, Clone, Copy)]
pub struct Channel<'a> {
    track: Track,
    streams: &'a Streams,
}

impl Animation {
    pub(crate) fn load(source: &Source<'_>, id: &AnimationId) -> Result<Self> {
        let index = find(source.animations()?, id)?;
        let json = &source.animations()?[index];
        let blame = |error: Error| error.at(format_args!("/animations/{index}"));

        let (mut plan, mut tracks, mut inputs) =
            (Plan::new(source, source.budget())?, Vec::new(), Vec::new());
        for (number, channel) in json.channels.iter().enumerate() {
            let in_channel = |error: Error| blame(error.inside(number).inside("channels"));
            let Some((node, property)) = target(source, channel).map_err(in_channel)? else {
                continue;
            };
            let sampler =
                channel
                    .sampler
                    .required_reference("sampler", "samplers", json.samplers.len());
            let sampler = sampler.map_err(in_channel)?;
            let track = request(source, &json.samplers[sampler], node, property, &mut plan);
            if let Some(track) =
                track.map_err(|error| blame(error.inside(sampler).inside("samplers")))?
            {
                memory::push(&mut tracks, track)?;
                memory::push(&mut inputs, (track.times, sampler))?;
            }
        }

        let (streams, mut checked) = (plan.run()?, HashSet::new());
        for (times, sampler) in inputs
            .into_iter()
            .filter(|(times, _)| checked.insert(*times))
        {
            let times = streams.floats(times);
            if !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
                let error = Error::invalid("not in order", "times that are finite and never fall");
                return Err(blame(
                    error.inside("input").inside(sampler).inside("samplers"),
                ));
            }
        }
        Ok(Self {
            name: json.name.as_deref().map(Into::into),
            tracks,
            streams,
        })
    }

    /// The name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels()
            .filter_map(|channel| channel.times().last().copied())
            .fold(0.0, f32::max)
    }

    /// The channels that move or hide a node. Those aimed at anything else are left out.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = Channel<'_>> {
        self.tracks.iter().map(|&track| Channel {
            track,
            streams: &self.streams,
        })
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Animation")
            .field("name", &self.name)
            .field("channels", &self.tracks.len())
            .finish()
    }
}

fn find(animations: &[document::Item<document::Animation>], id: &AnimationId) -> Result<usize> {
    let names = || animations.iter().map(|animation| animation.name.as_deref());
    let index = match id {
        AnimationId::Index(index) => *index,
        AnimationId::Name(name) => match names().position(|known| known == Some(name)) {
            Some(index) => index,
            None => {
                let available = match names().flatten().take(32).collect::<Vec<_>>() {
                    names if names.is_empty() => "none has a name".to_owned(),
                    names => format!("there are {}", names.join(", ")),
                };
                return Err(ErrorKind::NotFound {
                    what: format!("animation {name}"),
                    available,
                }
                .into());
            }
        },
    };
    (index < animations.len())
        .then_some(index)
        .ok_or_else(|| Error::no_such("animation", index, animations.len()))
}

/// The node and property that a channel sets, unless it sets something else.
fn target(source: &Source<'_>, channel: &document::Channel) -> Result<Option<(usize, Property)>> {
    let target = channel
        .target
        .as_ref()
        .ok_or(ErrorKind::Missing { property: "target" })?;
    let property = |path: &str| PROPERTIES.iter().find(|row| row.1 == path).map(|row| row.0);
    let nodes = source.nodes()?.len();
    match (target.path.as_deref(), &target.extensions) {
        (Some("pointer"), Some(extensions)) => {
            let below = extensions
                .animation_pointer
                .pointer
                .strip_prefix("/nodes/")
                .and_then(|rest| rest.split_once('/'));
            let target = below.and_then(|(node, path)| node.parse().ok().zip(property(path)));
            Ok(target.filter(|&(node, _)| node < nodes))
        }
        (path, _) => {
            let node = target.node.optional_reference("node", "nodes", nodes);
            Ok(node
                .map_err(|error| error.inside("target"))?
                .zip(path.and_then(property)))
        }
    }
}

/// Adds a sampler's keys to the plan. `None` if it has none.
fn request(
    source: &Source<'_>,
    sampler: &document::Sampler,
    node: usize,
    property: Property,
    plan: &mut Plan<'_>,
) -> Result<Option<Track>> {
    let layout = |name, accessor: Int, element| {
        let index =
            accessor.required_reference(name, "accessors", source.document.accessors.len())?;
        Layout::of(source, index)?
            .require(&[element])
            .map_err(|error| error.inside(name))
    };
    let interpolation = match sampler.interpolation.as_deref() {
        Some("STEP") => Interpolation::Step,
        Some("LINEAR") | None => Interpolation::Linear,
        Some("CUBICSPLINE") => Interpolation::CubicSpline,
        Some(other) => {
            return Err(
                Error::invalid(other, "STEP, LINEAR or CUBICSPLINE").inside("interpolation")
            );
        }
    };
    let times = layout("input", sampler.input, ElementType::Scalar)?;
    let values = layout("output", sampler.output, PROPERTIES[property as usize].2)?;
    let expected = times.count().saturating_mul(interpolation.parts());
    if expected == 0 {
        return Ok(None);
    }
    if values.count() != expected
        && !(property == Property::Weights && values.count().is_multiple_of(expected))
    {
        let expected = format!("{expected}, for the input's {} keys", times.count());
        return Err(
            Error::invalid(format_args!("{} elements long", values.count()), expected)
                .inside("output"),
        );
    }

    // Sampling gives every channel values of its own, however many share the sampler.
    plan.budget.spend((values.count() / expected) as u64, 32)?;
    let values = if matches!(property, Property::Rotation | Property::Weights) {
        values.into_fractions()
    } else {
        values
    };
    let (times, values) = (
        plan.add(times, Words::Floats)?,
        plan.add(values, Words::Floats)?,
    );
    Ok(Some(Track {
        node,
        property,
        interpolation,
        times,
        values,
    }))
}

impl Interpolation {
    fn parts(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}

impl<'a> Channel<'a> {
    /// The position in `/nodes`.
    pub fn node(&self) -> usize {
        self.track.node
    }

    /// What the channel sets.
    pub fn property(&self) -> Property {
        self.track.property
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.track.interpolation
    }

    /// The keys' times in seconds, in order. There is at least one.
    pub fn times(&self) -> &'a [f32] {
        self.streams.floats(self.track.times)
    }

    /// The keys' values, flat, with normalized integers decoded.
    pub fn values(&self) -> &'a [f32] {
        self.streams.floats(self.track.values)
    }

    /// Replaces the contents of `out` by the value at `time`. Beyond the keys, the nearest holds.
    pub fn sample(&self, time: f64, out: &mut Vec<f64>) {
        let (times, interpolation) = (self.times(), self.interpolation());
        let width = self.values().len() / times.len() / interpolation.parts();
        // Of a spline's key, part 0 is the in-tangent, 1 the value and 2 the out-tangent.
        let part = |key: usize, part: usize| {
            self.values()[(key * interpolation.parts() + part) * width..][..width]
                .iter()
                .map(|&value| f64::from(value))
        };
        let value = |key| part(key, interpolation.parts() / 2);

        // Times are stored as `f32`, so the key at 0.1 is found by asking for 0.1.
        let next = times.partition_point(|&key| key <= time as f32);
        let key = next.saturating_sub(1);
        out.clear();
        if next == 0 || next == times.len() || interpolation == Interpolation::Step {
            return out.extend(value(key));
        }

        let span = f64::from(times[next]) - f64::from(times[key]);
        let t = ((time - f64::from(times[key])) / span).clamp(0.0, 1.0);
        let is_rotation = self.property() == Property::Rotation;
        if interpolation == Interpolation::CubicSpline {
            let (ease, leaving, arriving) = (
                t * t * (3.0 - 2.0 * t),
                t * (t - 1.0) * (t - 1.0),
                t * t * (t - 1.0),
            );
            let points = value(key)
                .zip(value(next))
                .map(|(from, to)| from + ease * (to - from));
            let tangents = part(key, 2)
                .zip(part(next, 0))
                .map(|(from, to)| span * (leaving * from + arriving * to));
            out.extend(points.zip(tangents).map(|(point, tangent)| point + tangent));
            if is_rotation {
                DVec4::from_slice(out)
                    .normalize_or(DVec4::W)
                    .write_to_slice(out);
            }
        } else if is_rotation {
            out.extend(value(key).chain(value(next)));
            slerp(
                DVec4::from_slice(&out[..4]),
                DVec4::from_slice(&out[4..]),
                t,
            )
            .write_to_slice(out);
            out.truncate(4);
        } else {
            out.extend(
                value(key)
                    .zip(value(next))
                    .map(|(from, to)| from + t * (to - from)),
            );
        }
    }
}

/// The short way round. Unlike glam's, it accepts the nearly unit quaternions that files have.
fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    let (to, cosine) = (to * from.dot(to).signum(), from.dot(to).abs());
    if cosine > 0.9995 {
        return from.lerp(to, t).normalize_or(DVec4::W);
    }
    let angle = cosine.acos();
    (from * (angle * (1.0 - t)).sin() + to * (angle * t).sin()) / angle.sin()
}
