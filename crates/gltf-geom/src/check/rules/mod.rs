//! How the document's objects fit together. Each rule is a small function.
//!
//! A value of the wrong shape has been reported already, and counts here as absent.

mod accessors;
mod animations;
mod attributes;
mod buffers;
mod context;
mod extensions;
mod formats;
mod hierarchy;
mod images;
mod instancing;
mod lenient;
mod materials;
mod meshes;
mod nodes;
mod skins;
mod views;

pub(super) use accessors::declared_bounds;
use context::{Collection, Context};
pub(super) use context::{Demand, Purpose, Skinned, Survey};

use super::log::Log;
use crate::error::Result;
use crate::source::Source;

/// How far from 1 a quaternion's length may be: enough for rounding to 8 bits.
pub(super) const QUATERNION_TOLERANCE: f32 = 0.00769;

/// Runs every rule, and returns what the data has yet to be checked for.
///
/// The order matters: of two uses of an object that conflict, the later is reported.
pub(super) fn check(log: &mut Log, source: &Source<'_>) -> Result<Survey> {
    let cx = &mut Context::new(log, source)?;
    extensions::check(cx);
    let has_data = buffers::check(cx);
    views::check(cx, &has_data);
    accessors::check(cx);
    images::check(cx);
    let meshes = meshes::check(cx);
    let tree = hierarchy::check(cx);
    nodes::check(cx, &meshes);
    skins::check(cx, &meshes, &tree);
    animations::check(cx, &meshes);
    nodes::check_empty(cx);
    extensions::check_fallbacks(cx);
    Ok(cx.finish())
}
