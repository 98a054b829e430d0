//! Animation samplers and channels (§3.11), and KHR_animation_pointer.

use std::collections::HashMap;

use super::context::{AccessorNotes, Content};
use super::formats::Formats;
use super::meshes::MeshNotes;
use super::views::forbid_stride;
use super::{Collection, Context, Purpose};
use crate::check::Code::*;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::{Animation, ChannelTarget, Sampler};
use crate::element::ElementType;

const POINTER: &str = "KHR_animation_pointer";

struct SamplerNotes {
    keys: Option<u64>,
    output: Option<AccessorNotes>,
    is_spline: bool,
    is_used: bool,
}

/// What a channel's target takes from its sampler.
struct KeyValues {
    formats: Formats,
    /// The number of elements in one value, where that is known.
    width: Option<u64>,
    is_rotation: bool,
}

pub(super) fn check(cx: &mut Context<'_>, meshes: &[MeshNotes]) {
    for (animation, json) in cx.animations.iter().enumerate() {
        let at = At::Item("animations", animation);
        let (samplers_at, channels_at) = (at.key("samplers"), at.key("channels"));
        let mut samplers = Vec::new();
        for (index, sampler) in json.samplers.iter().enumerate() {
            samplers.push(check_sampler(
                cx,
                sampler,
                (animation, index),
                &samplers_at.index(index),
            ));
        }
        for (index, channel) in json.channels.iter().enumerate() {
            let at = channels_at.index(index);
            let (target, sampler_at) = (channel.target.as_ref(), at.key("sampler"));
            let values =
                target.and_then(|target| check_target(cx, target, meshes, &at.key("target")));
            let Some(sampler) =
                cx.resolve(channel.sampler, "samplers", samplers.len(), &sampler_at)
            else {
                continue;
            };
            samplers[sampler].is_used = true;
            if let Some(values) = values {
                check_output(
                    cx,
                    &samplers[sampler],
                    &values,
                    (animation, index),
                    &sampler_at,
                );
            }
        }
        check_duplicates(cx, json, &channels_at);
        for index in (0..samplers.len()).filter(|&index| !samplers[index].is_used) {
            say!(
                cx.log,
                UNUSED_OBJECT,
                samplers_at.index(index),
                "is not used by any channel"
            );
        }
    }
}

fn check_sampler(
    cx: &mut Context<'_>,
    json: &Sampler,
    user: (usize, usize),
    at: &At<'_>,
) -> SamplerNotes {
    let (input_at, output_at) = (at.key("input"), at.key("output"));
    let is_spline = json.interpolation.as_deref() == Some("CUBICSPLINE");
    let input = cx.use_accessor(json.input, Content::Times, &input_at);
    if let Some(input) = &input {
        forbid_stride(
            cx,
            input.view,
            ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE,
            &input_at,
        );
        if Formats::TIMES.require(
            cx,
            input,
            ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT,
            &input_at,
        ) {
            cx.demand(input, Purpose::Times, user);
        }
        if !input.has_bounds {
            say!(
                cx.log,
                ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS,
                input_at,
                "accessor {} needs a valid `min` and `max`, which engines take the duration from",
                input.index
            );
        }
        if is_spline && input.count == Some(1) {
            say!(
                cx.log,
                ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS,
                input_at,
                "has 1 key, and CUBICSPLINE takes at least 2"
            );
        }
    }
    let output = cx.use_accessor(json.output, Content::Keys, &output_at);
    forbid_stride(
        cx,
        output.and_then(|output| output.view),
        ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE,
        &output_at,
    );
    SamplerNotes {
        keys: input.and_then(|input| input.count),
        output,
        is_spline,
        is_used: false,
    }
}

fn check_target(
    cx: &mut Context<'_>,
    json: &ChannelTarget,
    meshes: &[MeshNotes],
    at: &At<'_>,
) -> Option<KeyValues> {
    let node = cx.follow(json.node, Collection::Nodes, &at.key("node"));
    let path = json.path.as_deref()?;
    if pointer_of(json).is_some() {
        check_pointer(cx, json, path, &at.key("extensions").key(POINTER));
    }
    let (formats, width) = match path {
        "weights" => (
            Formats::KEY_WEIGHTS,
            node.and_then(|node| check_morphed(cx, node, meshes, at)),
        ),
        "translation" | "scale" | "rotation" => {
            if let Some(node) = node {
                check_moved(cx, node, path, at);
            }
            (
                if path == "rotation" {
                    Formats::KEY_ROTATIONS
                } else {
                    Formats::VECTORS
                },
                Some(1),
            )
        }
        "pointer" if cx.declared.contains(POINTER) => {
            return pointed_at(cx, pointer_of(json)?, meshes);
        }
        _ => {
            say!(
                cx.log,
                VALUE_NOT_IN_LIST,
                at.key("path"),
                "is `{path:.40}`; expected one of translation, rotation, scale, weights"
            );
            return None;
        }
    };
    Some(KeyValues {
        formats,
        width,
        is_rotation: path == "rotation",
    })
}

fn check_moved(cx: &mut Context<'_>, node: usize, path: &str, at: &At<'_>) {
    let json = &cx.nodes[node];
    if json.matrix.is_some() {
        say!(
            cx.log,
            ANIMATION_CHANNEL_TARGET_NODE_MATRIX,
            at,
            "animates the {path} of node {node}, which has a `matrix`; give it a translation, rotation and scale instead"
        );
    }
    if json.skin.is_present() {
        say!(
            cx.log,
            ANIMATION_CHANNEL_TARGET_NODE_SKIN,
            at.key("path"),
            "animates the {path} of node {node}, but only its joints move a skinned mesh"
        );
    }
}

/// Returns the number of morph targets, if there are any.
fn check_morphed(
    cx: &mut Context<'_>,
    node: usize,
    meshes: &[MeshNotes],
    at: &At<'_>,
) -> Option<u64> {
    let mesh = cx.nodes[node]
        .mesh
        .position()
        .and_then(|mesh| meshes.get(mesh));
    let targets = mesh
        .map(|mesh| mesh.targets as u64)
        .filter(|&targets| targets > 0);
    if targets.is_none() {
        say!(
            cx.log,
            ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS,
            at,
            "animates the weights of node {node}, which has no mesh with morph targets"
        );
    }
    targets
}

fn pointer_of(target: &ChannelTarget) -> Option<&str> {
    Some(&*target.extensions.as_ref()?.animation_pointer.pointer)
        .filter(|pointer| !pointer.is_empty())
}

/// What a pointer takes, if it leads to one of the properties that move geometry.
fn pointed_at(cx: &Context<'_>, pointer: &str, meshes: &[MeshNotes]) -> Option<KeyValues> {
    let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    let node = cx.nodes.get(node.parse::<usize>().ok()?)?;
    let (element, width): (&[_], _) = match property {
        "translation" | "scale" => (&[ElementType::Vec3], 1),
        "rotation" => (&[ElementType::Vec4], 1),
        "weights" => (
            &[ElementType::Scalar],
            meshes.get(node.mesh.position()?)?.targets as u64,
        ),
        _ => return None,
    };
    Some(KeyValues {
        formats: Formats::any(element),
        width: (width > 0).then_some(width),
        is_rotation: property == "rotation",
    })
}

fn check_pointer(cx: &mut Context<'_>, json: &ChannelTarget, path: &str, at: &At<'_>) {
    say!(
        cx.log,
        INCOMPLETE_EXTENSION_SUPPORT,
        at,
        "only pointers to a node's transform or weights are followed"
    );
    if let Some(node) = json.node.get() {
        say!(
            cx.log,
            KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE,
            at,
            "the target also names node {node}; it may have a node or a pointer"
        );
    }
    if path != "pointer" {
        say!(
            cx.log,
            KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_PATH,
            at,
            "the target's path is `{path:.40}`; expected `pointer`"
        );
    }
}

fn check_output(
    cx: &mut Context<'_>,
    sampler: &SamplerNotes,
    values: &KeyValues,
    user: (usize, usize),
    at: &At<'_>,
) {
    let (Some(output), is_spline) = (&sampler.output, sampler.is_spline) else {
        return;
    };
    values.formats.require(
        cx,
        output,
        ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT,
        at,
    );
    if values.is_rotation
        && output
            .format
            .is_some_and(|format| format.element == ElementType::Vec4)
    {
        cx.demand(output, Purpose::Rotations { is_spline }, user);
    }
    let (Some(keys), Some(width), Some(count)) = (sampler.keys, values.width, output.count) else {
        return;
    };
    let (per_key, cause) = match is_spline {
        true => (3 * width, ", with CUBICSPLINE's two tangents"),
        false => (width, ""),
    };
    if keys.saturating_mul(per_key) != count {
        say!(
            cx.log,
            ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT,
            at,
            "accessor {} has {count} elements for {keys} keys; expected {per_key} for each{cause}",
            output.index
        );
    }
}

fn check_duplicates(cx: &mut Context<'_>, json: &Animation, at: &At<'_>) {
    let mut latest = HashMap::new();
    for (index, channel) in json.channels.iter().enumerate() {
        let target = channel
            .target
            .as_ref()
            .and_then(|target| match target.node.get() {
                Some(node) => Some((Some(node), target.path.as_deref()?)),
                None => Some((None, pointer_of(target)?)),
            });
        if let Some(earlier) = target.and_then(|target| latest.insert(target, index)) {
            say!(
                cx.log,
                ANIMATION_DUPLICATE_TARGETS,
                at.index(earlier).key("target"),
                "is the target of channel {index} too"
            );
        }
    }
}
