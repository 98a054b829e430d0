//! Scenes, nodes, skins and animations, as written.

use std::borrow::Cow;

use jiter::Peek;

use super::reader::{Deferred, Reader, Text, json_object};
use super::{Attributes, Int, Item};
use crate::error::{ErrorKind, Result};
use crate::memory;

json_object! {
    struct Scene in "scenes" {
        b"name" => name: Option<Box<str>>,
        b"nodes" => nodes: Vec<Int>,
    }

    struct Node in "nodes" {
        b"name" => name: Option<Box<str>>,
        b"children" => children: Vec<Int>,
        b"mesh" => mesh: Int = Int::read_optional,
        b"skin" => skin: Int = Int::read_optional,
        b"camera" => camera: Int = Int::read_optional,
        b"matrix" => matrix: Option<Box<[f64; 16]>>,
        b"translation" => translation: Option<[f64; 3]>,
        b"rotation" => rotation: Option<[f64; 4]>,
        b"scale" => scale: Option<[f64; 3]>,
        b"weights" => weights: Option<Vec<f64>>,
        b"extensions" => extensions: Option<Box<NodeExtensions>>,
        b"extras" => extras: Deferred<()>,
        b"externalAsset" => _external_asset: () = refuse_external_asset,
    }

    struct NodeExtensions {
        b"EXT_mesh_gpu_instancing" => instancing: Option<Instancing>,
        b"KHR_node_visibility" => visibility: Option<Visibility>,
        b"KHR_lights_punctual" => light: Deferred<NodeLight>,
    }

    struct NodeLight {
        b"light" => light: Int = Int::read_optional,
    }

    struct Instancing {
        b"attributes" => attributes: Attributes,
    }

    struct Visibility {
        b"visible" => visible: Option<bool>,
    }

    struct Skin in "skins" {
        b"name" => name: Option<Box<str>>,
        b"joints" => joints: Vec<Int>,
        b"inverseBindMatrices" => inverse_bind_matrices: Int = Int::read_optional,
        b"skeleton" => skeleton: Int = Int::read_optional,
    }

    struct Animation in "animations" {
        b"name" => name: Option<Box<str>>,
        b"channels" => channels: Vec<Channel>,
        b"samplers" => samplers: Vec<Sampler>,
    }

    struct Channel {
        b"sampler" => sampler: Int,
        b"target" => target: Option<ChannelTarget>,
        b"extensions" => extensions: Deferred<()>,
        b"extras" => extras: Deferred<()>,
    }

    struct ChannelTarget {
        b"node" => node: Int = Int::read_optional,
        b"path" => path: Option<Cow<'static, str>> = read_keyword,
        b"extensions" => extensions: Option<Box<TargetExtensions>>,
    }

    struct TargetExtensions {
        b"KHR_animation_pointer" => animation_pointer: AnimationPointer,
    }

    struct AnimationPointer {
        b"pointer" => pointer: Box<str>,
    }

    struct Sampler {
        b"input" => input: Int,
        b"output" => output: Int,
        b"interpolation" => interpolation: Option<Cow<'static, str>> = read_keyword,
    }
}

/// Reads a path or an interpolation. A file has thousands, and the usual ones need no allocation.
fn read_keyword(json: &mut Reader<'_>) -> Result<Option<Cow<'static, str>>> {
    const USUAL: [&str; 7] = [
        "LINEAR",
        "rotation",
        "translation",
        "scale",
        "STEP",
        "weights",
        "CUBICSPLINE",
    ];
    if json.peek()? != Peek::String {
        return Ok(json
            .read::<Option<Box<str>>>()?
            .map(|word| word.into_string().into()));
    }
    let word: Text = json.read()?;
    let raw = &json.text[word.0.clone()];
    if let Some(usual) = USUAL.into_iter().find(|usual| usual.as_bytes() == raw) {
        return Ok(Some(usual.into()));
    }
    json.charge(raw.len())?;
    Ok(Some(word.get(json.text).into_owned().into()))
}

/// The glTF 2.1 draft lets a node place another file. Without that, the scene would be incomplete.
fn refuse_external_asset(json: &mut Reader<'_>) -> Result<()> {
    let name = "externalAsset".into();
    match Int::read_optional(json)?.is_present() {
        true => Err(ErrorKind::Unsupported { name }.into()),
        false => Ok(()),
    }
}

impl Channel {
    /// The pointer of KHR_animation_pointer.
    pub fn pointer(&self) -> Option<&str> {
        let target = self.target.as_ref()?;
        let extensions = target.extensions.as_ref()?;
        (target.path.as_deref() == Some("pointer")).then_some(&extensions.animation_pointer.pointer)
    }
}

impl Node {
    /// The accessors of EXT_mesh_gpu_instancing.
    pub fn instancing(&self) -> Option<&Attributes> {
        Some(&self.extensions.as_ref()?.instancing.as_ref()?.attributes)
    }

    /// What KHR_node_visibility says of this node itself.
    pub fn is_visible(&self) -> bool {
        let visibility = self
            .extensions
            .as_ref()
            .and_then(|all| all.visibility.as_ref());
        visibility.and_then(|visibility| visibility.visible) != Some(false)
    }
}

/// Each node's first parent.
pub(crate) fn parents(nodes: &[Item<Node>]) -> Result<Vec<Option<usize>>> {
    let mut parents = memory::with_capacity(nodes.len())?;
    parents.resize(nodes.len(), None);
    for (parent, node) in nodes.iter().enumerate() {
        for child in node
            .lenient()
            .children
            .iter()
            .filter_map(|child| child.position())
        {
            parents
                .get_mut(child)
                .map(|known: &mut Option<usize>| known.get_or_insert(parent));
        }
    }
    Ok(parents)
}
