//! Scenes, nodes, skins, animations, cameras and lights.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use gltf_geom::scene::{Interpolation, LightKind, Projection, Transform};
use gltf_geom::{Accessor, Result};

use crate::accessor::gg_accessor;
use crate::arena::start_of;
use crate::argument::item;
use crate::asset::{get, gg_asset, opened};
use crate::document::{gg_json, index, json};
use crate::error::{answer, gg_status};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_scene {
    pub name: *const c_char,
    pub node_count: usize,
    pub nodes: *const usize,
    pub json: gg_json,
}

/// An attribute of EXT_mesh_gpu_instancing, such as "TRANSLATION".
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_instance_attribute {
    pub name: *const c_char,
    pub accessor: *const gg_accessor,
}

/// A damaged file may have cycles of children: limit your own walk, or use gg_pose_scene.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_node {
    pub name: *const c_char,
    pub parent: usize,
    pub child_count: usize,
    pub children: *const usize,
    pub mesh: usize,
    pub skin: usize,
    pub camera: usize,
    pub light: usize,
    /// To the parent's space, in both forms. If the file has the matrix, the parts lack its shear.
    pub matrix: [f64; 16],
    pub translation: [f64; 3],
    pub rotation: [f64; 4],
    pub scale: [f64; 3],
    pub has_matrix: bool,
    pub is_visible: bool,
    /// Morph weights that replace the mesh's.
    pub weight_count: usize,
    pub weights: *const f64,
    pub instance_attribute_count: usize,
    pub instance_attributes: *const gg_instance_attribute,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_skin {
    pub name: *const c_char,
    pub skeleton: usize,
    /// Each has a node and 16 floats.
    pub joint_count: usize,
    pub joints: *const usize,
    pub inverse_bind_matrices: *const f32,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_animation {
    pub name: *const c_char,
    pub channel_count: usize,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_interpolation {
    GG_STEP,
    GG_LINEAR,
    GG_CUBIC_SPLINE,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_channel {
    pub node: usize,
    /// "translation", "rotation", "scale", "weights" or "pointer".
    pub path: *const c_char,
    /// What it sets, such as "/nodes/2/scale" or "/materials/0/emissiveFactor".
    pub pointer: *const c_char,
    pub interpolation: gg_interpolation,
    pub input: *const gg_accessor,
    pub output: *const gg_accessor,
    pub json: gg_json,
}

/// What does not apply is 0, as is an aspect ratio that is left to the viewport.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gg_camera {
    pub name: *const c_char,
    pub is_orthographic: bool,
    pub yfov: f32,
    pub aspect_ratio: f32,
    pub xmag: f32,
    pub ymag: f32,
    pub znear: f32,
    /// Infinite if there is no far plane.
    pub zfar: f32,
    pub json: gg_json,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_light_kind {
    GG_DIRECTIONAL,
    GG_POINT,
    GG_SPOT,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_light {
    pub name: *const c_char,
    pub kind: gg_light_kind,
    pub color: [f32; 3],
    pub intensity: f32,
    /// Infinite if there is none.
    pub range: f32,
    pub inner_cone_angle: f32,
    pub outer_cone_angle: f32,
    pub json: gg_json,
}

/// The scene that the file names, else its first, else GG_NONE.
#[unsafe(no_mangle)]
pub extern "C" fn gg_default_scene(
    asset: Option<&gg_asset>,
    out: Option<&mut MaybeUninit<usize>>,
) -> gg_status {
    answer(out, || Ok(index!(opened(asset)?.default_scene()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_scene(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_scene>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let scene = item(asset.scenes()?, index, "scene")?;
        let nodes = scene.nodes()?;
        Ok(gg_scene {
            name: arena.optional_text(scene.name()),
            node_count: nodes.len(),
            nodes: arena.list(nodes.map(|node| node.index()))?,
            json: json!(arena, scene),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_node(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_node>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let node = item(asset.nodes()?, index, "node")?;
        let (children, weights, transform) = (node.children()?, node.weights()?, node.transform()?);
        let (translation, rotation, scale) = transform.parts();
        let instances = node.instance_attributes()?;
        let instance = |(name, accessor): (&str, Result<Accessor<'_>>)| {
            // SAFETY: the asset outlives its items.
            let accessor = unsafe { gg_accessor::new(arena, accessor?) };
            Ok(gg_instance_attribute {
                name: arena.text(name),
                accessor: arena.optional(Some(accessor)),
            })
        };
        Ok(gg_node {
            name: arena.optional_text(node.name()),
            parent: index!(node.parent()?),
            child_count: children.len(),
            children: arena.list(children.map(|child| child.index()))?,
            mesh: index!(node.mesh()?),
            skin: index!(node.skin()?),
            camera: index!(node.camera()?),
            light: index!(node.light()?),
            matrix: transform.matrix(),
            translation,
            rotation,
            scale,
            has_matrix: matches!(transform, Transform::Matrix(_)),
            is_visible: node.is_visible()?,
            weight_count: weights.map_or(0, <[f64]>::len),
            weights: start_of(weights),
            instance_attribute_count: instances.len(),
            instance_attributes: arena.array(instances.len(), instances.map(instance))?,
            json: json!(arena, node),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_skin(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_skin>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let skin = item(asset.skins()?, index, "skin")?;
        let joints = skin.joints()?;
        Ok(gg_skin {
            name: arena.optional_text(skin.name()),
            skeleton: index!(skin.skeleton()?),
            joint_count: joints.len(),
            joints: arena.list(joints.map(|joint| joint.index()))?,
            inverse_bind_matrices: arena.own(skin.inverse_bind_matrices()?).as_ptr().cast(),
            json: json!(arena, skin),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_animation(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_animation>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let animation = item(asset.animations()?, index, "animation")?;
        Ok(gg_animation {
            name: arena.optional_text(animation.name()),
            channel_count: animation.channels()?.len(),
            json: json!(arena, animation),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_channel(
    asset: Option<&gg_asset>,
    animation: usize,
    channel: usize,
    out: Option<&mut MaybeUninit<*const gg_channel>>,
) -> gg_status {
    get(asset, [animation, channel], out, |asset, arena| {
        let channels = item(asset.animations()?, animation, "animation")?.channels()?;
        let channel = item(channels, channel, "channel")?;
        // SAFETY: the asset outlives its items.
        let keys = |accessor| arena.optional(Some(unsafe { gg_accessor::new(arena, accessor) }));
        Ok(gg_channel {
            node: index!(channel.node()?),
            path: arena.text(channel.path()?),
            pointer: arena.optional_text(channel.pointer()?),
            interpolation: match channel.interpolation()? {
                Interpolation::Step => gg_interpolation::GG_STEP,
                Interpolation::Linear => gg_interpolation::GG_LINEAR,
                Interpolation::CubicSpline => gg_interpolation::GG_CUBIC_SPLINE,
            },
            input: keys(channel.input()?),
            output: keys(channel.output()?),
            json: json!(arena, channel),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_camera(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_camera>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let camera = item(asset.cameras()?, index, "camera")?;
        let named = gg_camera {
            name: arena.optional_text(camera.name()),
            json: json!(arena, camera),
            ..gg_camera::default()
        };
        Ok(match camera.projection()? {
            Projection::Perspective {
                yfov,
                aspect_ratio,
                znear,
                zfar,
            } => gg_camera {
                yfov,
                aspect_ratio: aspect_ratio.unwrap_or(0.0),
                znear,
                zfar: zfar.unwrap_or(f32::INFINITY),
                ..named
            },
            Projection::Orthographic {
                xmag,
                ymag,
                znear,
                zfar,
            } => gg_camera {
                is_orthographic: true,
                xmag,
                ymag,
                znear,
                zfar,
                ..named
            },
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gg_get_light(
    asset: Option<&gg_asset>,
    index: usize,
    out: Option<&mut MaybeUninit<*const gg_light>>,
) -> gg_status {
    get(asset, [index, 0], out, |asset, arena| {
        let light = item(asset.lights()?, index, "light")?;
        let (kind, inner_cone_angle, outer_cone_angle) = match light.kind()? {
            LightKind::Directional => (gg_light_kind::GG_DIRECTIONAL, 0.0, 0.0),
            LightKind::Point => (gg_light_kind::GG_POINT, 0.0, 0.0),
            LightKind::Spot {
                inner_cone_angle,
                outer_cone_angle,
            } => (gg_light_kind::GG_SPOT, inner_cone_angle, outer_cone_angle),
            kind => unreachable!("gg_light_kind lacks {kind:?}"),
        };
        Ok(gg_light {
            name: arena.optional_text(light.name()),
            kind,
            color: light.color()?,
            intensity: light.intensity()?,
            range: light.range()?.unwrap_or(f32::INFINITY),
            inner_cone_angle,
            outer_cone_angle,
            json: json!(arena, light),
        })
    })
}
