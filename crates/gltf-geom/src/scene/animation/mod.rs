//! Animations, with their keys decoded.

mod keys;
mod target;

use std::collections::HashMap;
use std::fmt;

pub use keys::Interpolation;
use keys::Keys;
pub use target::Property;
pub(super) use target::{MaterialProperty, Target};

use super::faults::is_malformed;
use crate::accessor::Layout;
use crate::decode::{Plan, ReadAs, StreamId, Streams};
use crate::document::{self, Int, Item};
use crate::element::ElementType;
use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::source::Source;

/// What a channel takes, with its place in a pose.
const CHANNEL_SIZE: usize = 256;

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

/// One animation, with the keys of all its channels decoded.
pub struct DecodedAnimation {
    name: Option<String>,
    duration: f32,
    channels: Vec<(usize, Property, Sampler)>,
    streams: Streams,
}

/// A channel of a [`DecodedAnimation`], with its sampler's keys.
#[derive(Debug, Clone, Copy)]
pub struct DecodedChannel<'a> {
    node: usize,
    property: Property,
    keys: Keys<'a>,
}

/// The channels of an animation that bear on geometry. Each keeps its own fault.
pub(super) struct Tracks {
    /// The position in `/animations`.
    pub index: usize,
    list: Vec<(Target, Result<Sampler>)>,
    streams: Streams,
    /// The bytes taken from the budget.
    pub size: u64,
}

#[derive(Debug, Clone, Copy)]
struct Sampler {
    /// The position among the animation's samplers.
    index: usize,
    interpolation: Interpolation,
    times: StreamId,
    values: StreamId,
    is_rotation: bool,
}

/// The time of an animation's last key, whatever its channel sets, given that of each accessor.
pub(crate) fn duration(
    animation: &document::Animation,
    last_time: impl FnMut(usize) -> Option<f64>,
) -> Option<f64> {
    inputs(animation).filter_map(last_time).reduce(f64::max)
}

/// The accessor of each channel's times.
fn inputs(animation: &document::Animation) -> impl Iterator<Item = usize> {
    let samplers = animation
        .channels
        .iter()
        .filter_map(|channel| channel.sampler.position());
    samplers.filter_map(|sampler| animation.samplers.get(sampler)?.input.position())
}

impl DecodedAnimation {
    pub(crate) fn load(source: &Source<'_>, id: &AnimationId) -> Result<Self> {
        let index = find(source.animations()?, id)?;
        let json = source.animations()?[index].get()?;

        let mut plan = Plan::new(source, source.budget())?;
        let times = request_times(source, json, &mut plan)?;
        let Tracks { list, streams, .. } = Tracks::read(source, index, plan)?;
        let mut channels = memory::with_capacity(list.len())?;
        for (target, sampler) in list {
            if let Target::Node(node, property) = target {
                channels.push((node, property, sampler?));
            }
        }
        Ok(Self {
            name: json.name.as_deref().map(Into::into),
            duration: last_key(json, &times, &streams),
            channels,
            streams,
        })
    }

    /// The name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The time of the last key in seconds, also among channels that [`Self::channels`] leaves out.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The channels that move, morph or hide a node. Those aimed at anything else are left out.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = DecodedChannel<'_>> {
        self.channels
            .iter()
            .map(|&(node, property, sampler)| DecodedChannel {
                node,
                property,
                keys: sampler.keys(&self.streams),
            })
    }
}

impl fmt::Debug for DecodedAnimation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DecodedAnimation")
            .field("name", &self.name)
            .field("channels", &self.channels.len())
            .finish()
    }
}

impl<'a> DecodedChannel<'a> {
    /// The position in `/nodes`.
    pub fn node(&self) -> usize {
        self.node
    }

    /// What the channel sets.
    pub fn property(&self) -> Property {
        self.property
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.keys.interpolation
    }

    /// The keys' times in seconds, in order. There is at least one.
    pub fn times(&self) -> &'a [f32] {
        self.keys.times
    }

    /// The keys' values, flat, with normalized integers decoded.
    pub fn values(&self) -> &'a [f32] {
        self.keys.values
    }

    /// Replaces the contents of `out` by the value at `time`. Beyond the keys, the nearest holds.
    pub fn sample(&self, time: f64, out: &mut Vec<f64>) {
        self.keys.sample(time, out);
    }
}

impl Tracks {
    pub fn load(source: &Source<'_>, id: &AnimationId) -> Result<Self> {
        let index = find(source.animations()?, id)?;
        Self::read(source, index, Plan::new(source, source.budget())?)
    }

    fn read(source: &Source<'_>, index: usize, mut plan: Plan<'_>) -> Result<Self> {
        let json = source.animations()?[index].get()?;
        let blame = |error: Error| error.at(format_args!("/animations/{index}"));

        let mut list = Vec::new();
        for (number, channel) in json.channels.iter().enumerate() {
            let in_channel = |error: Error| blame(error.inside(number).inside("channels"));
            let Some(target) = Target::of(source, channel, &mut plan.budget).map_err(in_channel)?
            else {
                continue;
            };
            plan.budget.spend(1, CHANNEL_SIZE).map_err(in_channel)?;
            let sampler =
                channel
                    .sampler
                    .required_reference("sampler", "samplers", json.samplers.len());
            let sampler = sampler.map_err(in_channel).and_then(|sampler| {
                let is_pointer = channel.pointer().is_some();
                Sampler::request(source, json, sampler, target, is_pointer, &mut plan)
                    .map_err(|error| blame(error.inside(sampler).inside("samplers")))
            });
            match sampler.transpose() {
                Some(Err(error)) if !is_malformed(&error) => return Err(error),
                Some(sampler) => memory::push(&mut list, (target, sampler))?,
                None => {}
            }
        }

        let (streams, mut are_ordered) = (plan.run()?, HashMap::new());
        for (_, sampler) in &mut list {
            let Ok(Sampler { index, times, .. }) = *sampler else {
                continue;
            };
            let is_ordered = *are_ordered.entry(times).or_insert_with(|| {
                let times = streams.floats(times);
                times.is_sorted() && times.iter().all(|time| time.is_finite())
            });
            if !is_ordered {
                let error = Error::invalid("not in order", "times that are finite and never fall");
                *sampler = Err(blame(
                    error.inside("input").inside(index).inside("samplers"),
                ));
            }
        }
        Ok(Self {
            index,
            list,
            streams,
            size: plan.budget.spent(),
        })
    }

    /// Calls `set` with each target and its value at `time`; that of a broken track is one NaN.
    pub fn sample(&self, time: f64, mut set: impl FnMut(Target, &[f64])) {
        let mut value = Vec::new();
        for (target, sampler) in &self.list {
            match sampler {
                Ok(sampler) => sampler.keys(&self.streams).sample(time, &mut value),
                Err(_) => value = vec![f64::NAN],
            }
            set(*target, &value);
        }
    }

    /// The fault of the first broken track among those whose target is picked.
    pub fn fault(&self, is_picked: impl Fn(Target) -> bool) -> Option<Error> {
        let mut picked = self.list.iter().filter(|(target, _)| is_picked(*target));
        picked.find_map(|(_, sampler)| sampler.as_ref().err().cloned())
    }
}

impl Sampler {
    /// Adds a sampler's keys to the plan. `None` if it has none.
    fn request(
        source: &Source<'_>,
        animation: &document::Animation,
        index: usize,
        target: Target,
        is_pointer: bool,
        plan: &mut Plan<'_>,
    ) -> Result<Option<Self>> {
        let json = &animation.samplers[index];
        let layout = |name, accessor: Int, elements| {
            let layout = keys_layout(source, name, accessor)?.require(elements);
            layout.map_err(|error| error.inside(name))
        };
        let interpolation = interpolation(json)?;
        let times = layout("input", json.input, &[ElementType::Scalar][..])?;
        let mut values = layout("output", json.output, target.elements())?;

        let expected = times.count().saturating_mul(interpolation.parts());
        if expected == 0 {
            return Ok(None);
        }
        let is_list = target.property() == Some(Property::Weights);
        let is_rotation = target.property() == Some(Property::Rotation);
        if values.count() != expected && !(is_list && values.count().is_multiple_of(expected)) {
            let found = format_args!("{} elements long", values.count());
            let expected = format!("{expected}, for the input's {} keys", times.count());
            return Err(Error::invalid(found, expected).inside("output"));
        }

        // Sampling gives every channel values of its own, however many share the sampler.
        plan.budget.spend((values.count() / expected) as u64, 32)?;
        // Core glTF allows only normalized integers here, but a pointer may have plain ones.
        if (is_list || is_rotation) && !is_pointer {
            values = values.into_fractions();
        }
        Ok(Some(Self {
            index,
            interpolation,
            times: plan.add(times, ReadAs::Floats)?,
            values: plan.add(values, ReadAs::Floats)?,
            is_rotation,
        }))
    }

    fn keys(self, streams: &Streams) -> Keys<'_> {
        Keys {
            interpolation: self.interpolation,
            times: streams.floats(self.times),
            values: streams.floats(self.values),
            is_rotation: self.is_rotation,
        }
    }
}

/// The layout of a sampler's `input` or `output`.
pub(super) fn keys_layout(
    source: &Source<'_>,
    name: &'static str,
    accessor: Int,
) -> Result<Layout> {
    let count = source.document.accessors.len();
    Layout::of(
        source,
        accessor.required_reference(name, "accessors", count)?,
    )
}

pub(super) fn interpolation(sampler: &document::Sampler) -> Result<Interpolation> {
    match sampler.interpolation.as_deref() {
        Some("STEP") => Ok(Interpolation::Step),
        Some("LINEAR") | None => Ok(Interpolation::Linear),
        Some("CUBICSPLINE") => Ok(Interpolation::CubicSpline),
        Some(other) => {
            Err(Error::invalid(other, "STEP, LINEAR or CUBICSPLINE").inside("interpolation"))
        }
    }
}

fn find(animations: &[Item<document::Animation>], id: &AnimationId) -> Result<usize> {
    let names = || {
        animations
            .iter()
            .map(|animation| animation.lenient().name.as_deref())
    };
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

/// An animation's duration, for which only its times are read.
pub(super) fn read_duration(source: &Source<'_>, json: &document::Animation) -> Result<f32> {
    let mut plan = Plan::new(source, source.budget())?;
    let times = request_times(source, json, &mut plan)?;
    Ok(last_key(json, &times, &plan.run()?))
}

/// Adds to the plan those of an animation's lists of times that are sound, by accessor.
fn request_times(
    source: &Source<'_>,
    json: &document::Animation,
    plan: &mut Plan<'_>,
) -> Result<HashMap<usize, StreamId>> {
    let mut times = HashMap::new();
    for input in inputs(json).filter(|&input| input < source.document.accessors.len()) {
        match Layout::of(source, input).and_then(|it| it.require(&[ElementType::Scalar])) {
            Err(error) if is_malformed(&error) => {}
            layout => _ = times.insert(input, plan.add(layout?, ReadAs::Floats)?),
        }
    }
    Ok(times)
}

fn last_key(
    json: &document::Animation,
    times: &HashMap<usize, StreamId>,
    streams: &Streams,
) -> f32 {
    let last_time = |input| {
        let last = streams.floats(*times.get(&input)?).last();
        last.filter(|time| time.is_finite())
            .map(|&time| f64::from(time))
    };
    duration(json, last_time).unwrap_or(0.0).max(0.0) as f32
}
