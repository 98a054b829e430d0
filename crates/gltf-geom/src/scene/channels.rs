//! Animations and their channels as the file has them, with nothing decoded.

use std::borrow::Cow;
use std::fmt;

use super::animation::{self, AnimationId, DecodedAnimation, Interpolation};
use super::nodes::Node;
use crate::accessor::Accessor;
use crate::document::{self, Json};
use crate::element::ElementType::Scalar;
use crate::error::{Error, ErrorKind, Result};
use crate::handle::{List, handle, raw_json};

handle! {
    /// One entry of `/animations`.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/arm.glb")?;
    /// for channel in asset.animations()?.get(0).unwrap().channels()? {
    ///     let times = channel.input()?.floats().read::<f32>()?;
    ///     println!("{:?} has {} keys", channel.pointer()?, times.len());
    /// }
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    Animation(document::Animation) in animations
}

/// A channel of an [`Animation`], with its sampler: what it sets, and the accessors of its keys.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    animation: Animation<'a>,
    index: usize,
}

impl<'a> Animation<'a> {
    /// Every channel, whatever it sets.
    pub fn channels(&self) -> Result<List<'a, Channel<'a>>> {
        let count = self.item.needing(&["channels"])?.channels.len();
        Ok(List::new(
            self.source,
            self.index(),
            count,
            |source, animation, index| Channel {
                animation: Self::at(source, animation),
                index,
            },
        ))
    }

    /// The time of the last key in seconds. Only the channels' times are read for it.
    pub fn duration(&self) -> Result<f32> {
        super::animation::read_duration(self.source, self.item.get()?)
    }

    /// Reads, at once, the keys of the channels that move, morph or hide nodes, ready to sample.
    pub fn decode(&self) -> Result<DecodedAnimation> {
        DecodedAnimation::load(self.source, &AnimationId::Index(self.index()))
    }
}

impl<'a> Channel<'a> {
    /// The position among its animation's channels.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The node that the channel names. One with the path `pointer` names none.
    pub fn node(&self) -> Result<Option<Node<'a>>> {
        let node = Node::follow(self.animation.source, self.target()?.node, "node");
        node.map_err(|error| self.blame(error.inside("target")))
    }

    /// `translation`, `rotation`, `scale`, `weights`, `pointer`, or an extension's own word.
    pub fn path(&self) -> Result<&'a str> {
        let missing =
            || self.blame(Error::from(ErrorKind::Missing { property: "path" }).inside("target"));
        self.target()?.path.as_deref().ok_or_else(missing)
    }

    /// The JSON pointer of what the channel sets: KHR_animation_pointer's, such as
    /// `/materials/0/emissiveFactor`, or else its node and path, such as `/nodes/2/scale`.
    pub fn pointer(&self) -> Result<Option<Cow<'a, str>>> {
        if let Some(pointer) = self.json().pointer() {
            return Ok(Some(pointer.into()));
        }
        let (node, path) = (self.node()?, self.path()?);
        Ok(node.map(|node| format!("/nodes/{}/{path}", node.index()).into()))
    }

    /// How the channel gets from key to key.
    pub fn interpolation(&self) -> Result<Interpolation> {
        self.with_sampler(animation::interpolation)
    }

    /// The accessor of the keys' times, in seconds.
    pub fn input(&self) -> Result<Accessor<'a>> {
        let source = self.animation.source;
        self.with_sampler(|sampler| {
            let layout = animation::keys_layout(source, "input", sampler.input)?.require(&[Scalar]);
            let layout = layout.map_err(|error| error.inside("input"))?;
            Ok(Accessor { source, layout })
        })
    }

    /// The accessor of the keys' values. Rotations and weights of 8 or 16 bits are normalized.
    pub fn output(&self) -> Result<Accessor<'a>> {
        let source = self.animation.source;
        let is_fraction = matches!(self.path(), Ok("rotation" | "weights"));
        self.with_sampler(|sampler| {
            let layout = animation::keys_layout(source, "output", sampler.output)?;
            let layout = if is_fraction {
                layout.into_fractions()
            } else {
                layout
            };
            Ok(Accessor { source, layout })
        })
    }

    raw_json!('a);

    fn json(&self) -> &'a document::Channel {
        &self.animation.item.lenient().channels[self.index]
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        let (json, text) = (self.json(), self.animation.source.json());
        let member = if key == "extras" {
            &json.extras
        } else {
            &json.extensions
        };
        member.json(text).filter(|member| !member.is_null())
    }

    fn target(&self) -> Result<&'a document::ChannelTarget> {
        let missing = || self.blame(ErrorKind::Missing { property: "target" }.into());
        self.json().target.as_ref().ok_or_else(missing)
    }

    fn with_sampler<T>(&self, read: impl FnOnce(&document::Sampler) -> Result<T>) -> Result<T> {
        let samplers = &self.animation.item.needing(&["samplers"])?.samplers;
        let index = self
            .json()
            .sampler
            .required_reference("sampler", "samplers", samplers.len());
        let index = index.map_err(|error| self.blame(error))?;
        read(&samplers[index])
            .map_err(|error| self.animation.blame(error.inside(index).inside("samplers")))
    }

    fn blame(&self, error: Error) -> Error {
        self.animation
            .blame(error.inside(self.index).inside("channels"))
    }
}

impl fmt::Debug for Channel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel")
            .field("animation", &self.animation.index())
            .field("index", &self.index)
            .finish()
    }
}
