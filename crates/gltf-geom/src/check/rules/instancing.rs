//! EXT_mesh_gpu_instancing.

use super::attributes::is_custom;
use super::formats::Formats;
use super::{Collection, Context, Purpose};
use crate::check::Code::INSTANCING_ACCESSOR_INVALID_FORMAT;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::Node;

pub(super) fn check(cx: &mut Context<'_>, index: usize, node: &Node) {
    let Some(attributes) = node.instancing() else {
        return;
    };
    let node_at = At::Item("nodes", index);
    let extensions = node_at.key("extensions");
    let extension = extensions.key("EXT_mesh_gpu_instancing");
    if !node.mesh.is_present() {
        say!(
            cx.log,
            INSTANCING_WITHOUT_MESH,
            extension,
            "has no effect, since the node has no mesh; children are not instanced"
        );
    }

    let (map_at, mut first) = (extension.key("attributes"), None);
    for (name, reference) in attributes.iter() {
        let at = map_at.key(name);
        let formats = match name {
            "TRANSLATION" | "SCALE" => Some(Formats::VECTORS),
            "ROTATION" => Some(Formats::INSTANCE_ROTATIONS),
            _ => None,
        };
        if formats.is_none() && !is_custom(cx, name) {
            say!(
                cx.log,
                INSTANCING_INVALID_ATTRIBUTE,
                at,
                "is not TRANSLATION, ROTATION or SCALE; names of your own start with an underscore"
            );
        }
        let Some(accessor) = cx.follow(reference, Collection::Accessors, &at) else {
            continue;
        };
        let accessor = cx.accessors[accessor];
        let is_allowed = formats.is_some_and(|formats| {
            formats.require(cx, &accessor, INSTANCING_ACCESSOR_INVALID_FORMAT, &at)
        });
        if is_allowed && name == "ROTATION" {
            cx.demand(&accessor, Purpose::InstanceRotations, (index, 0));
        }
        if let Some(count) = accessor.count
            && let (other, expected) = *first.get_or_insert((name, count))
            && count != expected
        {
            say!(
                cx.log,
                INSTANCING_UNEQUAL_ACCESSOR_COUNT,
                at,
                "has {count} elements, but {other:.80} has {expected}"
            );
        }
    }
}
