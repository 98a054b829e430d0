//! Scenes, nodes, skins and animations, as written.

use super::reader::{Deferred, Reader, json_object};
use super::{Attributes, Int};
use crate::error::{ErrorKind, Result};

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
    }

    struct ChannelTarget {
        b"node" => node: Int = Int::read_optional,
        b"path" => path: Option<Box<str>>,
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
        b"interpolation" => interpolation: Option<Box<str>>,
    }
}

/// The glTF 2.1 draft lets a node place another file. Without that, the scene would be incomplete.
fn refuse_external_asset(json: &mut Reader<'_>) -> Result<()> {
    let name = "externalAsset".into();
    match Int::read_optional(json)?.is_present() {
        true => Err(ErrorKind::Unsupported { name }.into()),
        false => Ok(()),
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
