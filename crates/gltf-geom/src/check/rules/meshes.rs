//! Meshes and primitives (§3.7.2), with what their JSON says of Draco.

use super::attributes::{self, AttributeNotes};
use super::context::Content;
use super::extensions::QUANTIZATION;
use super::formats::Formats;
use super::lenient::Lenient;
use super::views::forbid_stride;
use super::{Collection, Context, Demand, Purpose, materials};
use crate::check::Code::*;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::{DRACO, Draco, Int, Mesh, Primitive};
use crate::mesh::Mode;

/// What nodes and animations need to know of a mesh.
pub(super) struct MeshNotes {
    pub targets: usize,
    pub has_joints: bool,
}

/// What is the same for every primitive.
struct Setting<'c> {
    is_quantized: bool,
    may_restart: bool,
    materials: Option<Vec<materials::Needs<'c>>>,
}

pub(super) fn check(cx: &mut Context<'_>) -> Vec<MeshNotes> {
    let setting = Setting {
        is_quantized: cx.declared.contains(QUANTIZATION),
        may_restart: cx.declared.contains("KHR_mesh_primitive_restart"),
        materials: materials::needs(cx),
    };
    let meshes = cx.meshes.iter().enumerate();
    meshes
        .map(|(index, mesh)| check_mesh(cx, &setting, index, mesh))
        .collect()
}

fn check_mesh(cx: &mut Context<'_>, setting: &Setting<'_>, mesh: usize, json: &Mesh) -> MeshNotes {
    let mesh_at = At::Item("meshes", mesh);
    let list_at = mesh_at.key("primitives");
    let primitives = Lenient::new(cx.log, &json.primitives);
    let targets = primitives.get(0).map_or(0, |first| first.targets.len());
    let mut has_joints = false;
    for (index, primitive) in primitives.iter().enumerate() {
        let (at, found) = (list_at.index(index), primitive.targets.len());
        has_joints |= check_primitive(cx, setting, primitive, (mesh, index), &at).has_joints;
        if found != targets {
            let at = if found > 0 { at.key("targets") } else { at };
            say!(
                cx.log,
                MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT,
                at,
                "has {found} morph targets, but the mesh's first primitive has {targets}"
            );
        }
    }
    let weights = json
        .weights
        .get(cx.source.json())
        .ok()
        .flatten()
        .map_or(0, |weights| weights.len());
    if weights > 0 && weights != targets && !json.primitives.is_empty() {
        say!(
            cx.log,
            MESH_INVALID_WEIGHTS_COUNT,
            mesh_at.key("weights"),
            "has {weights} weights for {targets} morph targets"
        );
    }
    MeshNotes {
        targets,
        has_joints,
    }
}

fn check_primitive(
    cx: &mut Context<'_>,
    setting: &Setting<'_>,
    json: &Primitive,
    user: (usize, usize),
    at: &At<'_>,
) -> AttributeNotes {
    let mode = Mode::from_code(json.mode.get().unwrap_or(4));
    let vertices = attributes::check(
        cx,
        &json.attributes,
        setting.is_quantized,
        user,
        &at.key("attributes"),
    );
    let purpose = Purpose::Indices {
        vertices: vertices.count,
        is_triangles: mode == Some(Mode::Triangles),
        may_restart: setting.may_restart && mode.is_some_and(|mode| !mode.is_list()),
    };
    let indices = check_indices(cx, json.indices, purpose, user, &at.key("indices"));
    if let (Some(mode), Some(drawn)) = (mode, indices.or(vertices.count)) {
        check_mode(cx, mode, drawn, at);
    }
    if let Some(needs) = &setting.materials {
        materials::check(cx, needs, json, &vertices, at);
    }
    for (index, target) in json.targets.iter().enumerate() {
        attributes::check_target(
            cx,
            target,
            &json.attributes,
            setting.is_quantized,
            &at.key("targets").index(index),
        );
    }
    if let Some(draco) = json.draco() {
        check_draco(cx, json, draco, mode, at);
        if !json.indices.is_present() {
            cx.survey.demands.push(Demand {
                accessor: None,
                purpose,
                user,
            });
        }
    }
    vertices
}

/// Returns the number of indices.
fn check_indices(
    cx: &mut Context<'_>,
    reference: Int,
    purpose: Purpose,
    user: (usize, usize),
    at: &At<'_>,
) -> Option<u64> {
    let accessor = cx.use_accessor(reference, Content::Indices, at)?;
    forbid_stride(
        cx,
        accessor.view,
        MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE,
        at,
    );
    if Formats::INDICES.require(
        cx,
        &accessor,
        MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT,
        at,
    ) {
        cx.demand(&accessor, purpose, user);
    }
    accessor.count
}

fn check_mode(cx: &mut Context<'_>, mode: Mode, drawn: u64, at: &At<'_>) {
    let corners = mode.corners() as u64;
    let (fits, expected) = match mode.is_list() {
        true => (drawn.is_multiple_of(corners), "a multiple of"),
        false => (drawn >= corners, "at least"),
    };
    if !fits {
        say!(
            cx.log,
            MESH_PRIMITIVE_INCOMPATIBLE_MODE,
            at,
            "draws {drawn} vertices, but the mode `{mode}` takes {expected} {corners}"
        );
    }
}

fn check_draco(
    cx: &mut Context<'_>,
    json: &Primitive,
    draco: &Draco,
    mode: Option<Mode>,
    primitive_at: &At<'_>,
) {
    let extensions = primitive_at.key("extensions");
    let at = extensions.key(DRACO);
    cx.follow(draco.buffer_view, Collection::Views, &at.key("bufferView"));
    if let Some(mode) = mode.filter(|mode| !matches!(mode, Mode::Triangles | Mode::TriangleStrip)) {
        say!(
            cx.log,
            DRACO_PRIMITIVE_MODE,
            primitive_at.key("mode"),
            "is `{mode}`, but the extension covers only triangles and triangle strips"
        );
    }
    for (name, _) in draco.attributes.iter() {
        let Some(reference) = json.attributes.get(name) else {
            say!(
                cx.log,
                DRACO_ATTRIBUTE_INVALID,
                at.key("attributes").key(name),
                "is not among the primitive's own attributes, so nothing describes it"
            );
            continue;
        };
        let accessor = reference
            .position()
            .and_then(|index| cx.accessors.get(index));
        if accessor.is_some_and(|accessor| accessor.view.is_none()) {
            cx.indispensable.insert(DRACO);
        }
    }
}
