//! Scenes, nodes, skins and animations, as written.

use super::json::{Deferred, json_object};
use super::{Attributes, Int};

json_object! {
    struct Scene {
        b"name" => name: Option<Box<str>>,
        b"nodes" => nodes: Vec<Int>,
    }

    struct Node {
        b"name" => name: Option<Box<str>>,
        b"children" => children: Vec<Int>,
        b"mesh" => mesh: Int,
        b"skin" => skin: Int,
        b"camera" => camera: Int,
        b"matrix" => matrix: Option<Box<[f64; 16]>>,
        b"translation" => translation: Option<[f64; 3]>,
        b"rotation" => rotation: Option<[f64; 4]>,
        b"scale" => scale: Option<[f64; 3]>,
        b"weights" => weights: Option<Vec<f64>>,
        b"extensions" => extensions: Option<Box<NodeExtensions>>,
        b"extras" => extras: Deferred<()>,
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

    struct Skin {
        b"name" => name: Option<Box<str>>,
        b"joints" => joints: Vec<Int>,
        b"inverseBindMatrices" => inverse_bind_matrices: Int,
        b"skeleton" => skeleton: Int,
    }

    struct Animation {
        b"name" => name: Option<Box<str>>,
        b"channels" => channels: Vec<Channel>,
        b"samplers" => samplers: Vec<Sampler>,
    }

    struct Channel {
        b"sampler" => sampler: Int,
        b"target" => target: Option<ChannelTarget>,
    }

    struct ChannelTarget {
        b"node" => node: Int,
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
