//! A primitive's attributes and morph targets (§3.7.2.1, §3.7.2.2).

use super::context::{AccessorNotes, Content};
use super::formats::Formats;
use super::{Context, Purpose};
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::{Attributes, Int};
use crate::element::ComponentType;
use crate::mesh::Semantic;

const NUMBERED: [&str; 4] = ["TEXCOORD", "COLOR", "JOINTS", "WEIGHTS"];

const SPLATTING: &str = "KHR_gaussian_splatting";
/// What every splat has besides a position.
const SPLAT_ATTRIBUTES: [&str; 4] = ["ROTATION", "SCALE", "OPACITY", "SH_DEGREE_0_COEF_0"];

/// What a primitive's attributes add up to.
#[derive(Default)]
pub(super) struct AttributeNotes {
    /// The count of the first attribute; 0 if there is none.
    pub count: Option<u64>,
    pub has_normals: bool,
    pub has_tangents: bool,
    /// The number of sets, or 0 if they are misnumbered.
    pub uv_sets: usize,
    pub has_joints: bool,
}

pub(super) fn check(
    cx: &mut Context<'_>,
    attributes: &Attributes,
    is_quantized: bool,
    user: (usize, usize),
    at: &At<'_>,
) -> AttributeNotes {
    // For each numbered kind: how many sets there are, and one more than the highest.
    let (mut sets, mut first) = ([(0, 0); NUMBERED.len()], None);
    for (name, reference) in attributes.iter() {
        let (at, semantic) = (at.key(name), meaning_of(cx, name, false, &at.key(name)));
        if let Some((kind, set)) = semantic.and_then(numbered) {
            sets[kind] = (sets[kind].0 + 1, sets[kind].1.max(set.saturating_add(1)));
        }
        let Some(accessor) = check_accessor(cx, reference, semantic, &at) else {
            continue;
        };
        if check_format(cx, &accessor, semantic, (false, is_quantized), &at) {
            demand_values(cx, &accessor, semantic, user);
        }
        if let Some(count) = accessor.count
            && let (other, expected) = *first.get_or_insert((name, count))
            && count != expected
        {
            say!(
                cx.log,
                MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT,
                at,
                "has {count} elements, but {other:.80} has {expected}"
            );
        }
    }

    check_splats(cx, attributes, at);
    let (has, is_empty) = (
        |name| attributes.get(name).is_some(),
        attributes.iter().len() == 0,
    );
    if !has("POSITION") && !is_empty {
        say!(
            cx.log,
            MESH_PRIMITIVE_NO_POSITION,
            at,
            "has no POSITION, so engines skip the primitive"
        );
    }
    if has("TANGENT") && !has("NORMAL") {
        say!(
            cx.log,
            MESH_PRIMITIVE_TANGENT_WITHOUT_NORMAL,
            at.key("TANGENT"),
            "is ignored, since there is no NORMAL"
        );
    }
    let [uv_sets, _, joints, weights] =
        [0, 1, 2, 3].map(|kind| check_numbering(cx, NUMBERED[kind], sets[kind], at));
    if joints != weights {
        say!(
            cx.log,
            MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH,
            at,
            "has {joints} sets of JOINTS and {weights} of WEIGHTS, which must pair up"
        );
    }
    AttributeNotes {
        count: first.map(|(_, count)| count).or(is_empty.then_some(0)),
        has_normals: has("NORMAL"),
        has_tangents: has("TANGENT"),
        uv_sets,
        has_joints: joints > 0 && joints == weights,
    }
}

pub(super) fn check_target(
    cx: &mut Context<'_>,
    target: &Attributes,
    base: &Attributes,
    is_quantized: bool,
    at: &At<'_>,
) {
    for (name, reference) in target.iter() {
        let (at, semantic) = (at.key(name), meaning_of(cx, name, true, &at.key(name)));
        let Some(accessor) = check_accessor(cx, reference, semantic, &at) else {
            continue;
        };
        check_format(cx, &accessor, semantic, (true, is_quantized), &at);
        let base = base
            .get(name)
            .and_then(|base| cx.accessors.get(base.position()?));
        match (base.map(|base| base.count), accessor.count) {
            (None, _) => say!(
                cx.log,
                MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR,
                at,
                "moves an attribute that the primitive lacks"
            ),
            (Some(Some(expected)), Some(count)) if count != expected => {
                say!(
                    cx.log,
                    MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT,
                    at,
                    "has {count} elements, but the primitive's own has {expected}"
                );
            }
            _ => {}
        }
    }
}

/// The extension's names mean something only as a whole set.
fn check_splats(cx: &mut Context<'_>, attributes: &Attributes, at: &At<'_>) {
    if !cx.declared.contains(SPLATTING) {
        return;
    }
    let own = attributes
        .iter()
        .filter_map(|(name, _)| Some((name, name.strip_prefix(SPLATTING)?.strip_prefix(':')?)));
    let is_missing = |wanted: &&str| own.clone().all(|(_, found)| found != *wanted);
    if let Some(missing) = SPLAT_ATTRIBUTES.into_iter().find(is_missing) {
        for (name, _) in own {
            say!(
                cx.log,
                MESH_PRIMITIVE_INVALID_ATTRIBUTE,
                at.key(name),
                "is valid only beside {SPLATTING}:{missing}; the file probably follows an early draft of the extension"
            );
        }
    }
}

/// Whether a name is the application's own, or that of a declared extension.
pub(super) fn is_custom(cx: &Context<'_>, name: &str) -> bool {
    name.starts_with('_')
        || name
            .split_once(':')
            .is_some_and(|(extension, _)| cx.declared.contains(extension))
}

fn meaning_of(cx: &mut Context<'_>, name: &str, is_target: bool, at: &At<'_>) -> Option<Semantic> {
    match Semantic::from_name(name) {
        Some(Semantic::Joints(_) | Semantic::Weights(_)) if is_target => {
            say!(
                cx.log,
                MESH_PRIMITIVE_INVALID_ATTRIBUTE,
                at,
                "cannot be morphed"
            );
        }
        None if !is_custom(cx, name) => {
            say!(
                cx.log,
                MESH_PRIMITIVE_INVALID_ATTRIBUTE,
                at,
                "is not a standard name, such as NORMAL or COLOR_0; names of your own start with an underscore"
            );
        }
        semantic => return semantic,
    }
    None
}

/// The position in [`NUMBERED`], and the set.
fn numbered(semantic: Semantic) -> Option<(usize, usize)> {
    match semantic {
        Semantic::TexCoord(set) => Some((0, set)),
        Semantic::Color(set) => Some((1, set)),
        Semantic::Joints(set) => Some((2, set)),
        Semantic::Weights(set) => Some((3, set)),
        _ => None,
    }
}

/// Returns the number of sets that can be used.
fn check_numbering(
    cx: &mut Context<'_>,
    kind: &str,
    (count, end): (usize, usize),
    at: &At<'_>,
) -> usize {
    if count == end {
        return count;
    }
    say!(
        cx.log,
        MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY,
        at,
        "has {kind}_{}, but only {count} of the {end} sets up to it; number them from 0 without gaps",
        end - 1
    );
    0
}

fn check_accessor(
    cx: &mut Context<'_>,
    reference: Int,
    semantic: Option<Semantic>,
    at: &At<'_>,
) -> Option<AccessorNotes> {
    let accessor = cx.use_accessor(reference, Content::Vertices, at)?;
    let index = accessor.index;
    if semantic == Some(Semantic::Position) && !accessor.has_bounds {
        say!(
            cx.log,
            MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS,
            at,
            "accessor {index} needs a valid `min` and `max`, which engines cull and frame by"
        );
    }
    if let Some(view) = accessor.view {
        check_alignment(cx, &accessor, view, at);
        let is_new = accessor.content != Some(Content::Vertices);
        let is_shared = std::mem::replace(&mut cx.views[view].has_attribute, true);
        if is_new && is_shared && cx.stride(&accessor).is_none() {
            say!(
                cx.log,
                MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE,
                at,
                "accessor {index} shares view {view} with another attribute, so the view needs a `byteStride`"
            );
        }
    }
    Some(accessor)
}

fn check_alignment(cx: &mut Context<'_>, accessor: &AccessorNotes, view: usize, at: &At<'_>) {
    let index = accessor.index;
    let offset = cx.document.accessors[index]
        .lenient()
        .byte_offset
        .get()
        .unwrap_or(0);
    let packed = accessor.format.filter(|_| cx.stride(accessor).is_none());
    if !offset.is_multiple_of(4) {
        say!(
            cx.log,
            MESH_PRIMITIVE_ACCESSOR_UNALIGNED,
            at,
            "accessor {index} has a `byteOffset` of {offset}, but vertices must start on multiples of 4"
        );
    } else if let Some(size) = packed
        .map(|format| format.size())
        .filter(|size| !size.is_multiple_of(4))
    {
        say!(
            cx.log,
            MESH_PRIMITIVE_ACCESSOR_UNALIGNED,
            at,
            "accessor {index} packs elements of {size} bytes; pad them, and give view {view} a `byteStride` of {}",
            size.next_multiple_of(4)
        );
    }
}

/// Returns whether the attribute is a standard one, in a format that it may have.
fn check_format(
    cx: &mut Context<'_>,
    accessor: &AccessorNotes,
    semantic: Option<Semantic>,
    (is_target, is_quantized): (bool, bool),
    at: &At<'_>,
) -> bool {
    let Some(semantic) = semantic else {
        if accessor
            .format
            .is_some_and(|format| format.component == ComponentType::U32)
        {
            say!(
                cx.log,
                MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT,
                at,
                "{}, and u32 is for indices only; store ids as f32 or u16",
                accessor.describe()
            );
        }
        return false;
    };
    let formats = Formats::of_attribute(semantic, is_target, is_quantized);
    let is_allowed = formats.allow(accessor.format);
    if !is_allowed {
        let cause = match Formats::of_attribute(semantic, is_target, true).allow(accessor.format) {
            true => ", unless the file declares KHR_mesh_quantization",
            false => "",
        };
        say!(
            cx.log,
            MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT,
            at,
            "{}; expected {formats}{cause}",
            accessor.describe()
        );
    }
    is_allowed
}

fn demand_values(
    cx: &mut Context<'_>,
    accessor: &AccessorNotes,
    semantic: Option<Semantic>,
    user: (usize, usize),
) {
    let is_float = accessor.format.is_some_and(|format| !format.normalized);
    match semantic {
        Some(Semantic::Normal) => cx.demand(accessor, Purpose::Normals, user),
        Some(Semantic::Tangent) => cx.demand(accessor, Purpose::Tangents, user),
        Some(Semantic::Color(0)) if is_float => cx.demand(accessor, Purpose::Colors, user),
        _ => {}
    }
}
