//! Scenes in a pose: as placements of meshes, or flattened into one.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use gltf_geom::Result;
use gltf_geom::scene::{
    Attribute, AttributeValues, Flatten, MeshRange, Placement, Pose, PosedScene, Poser, Want,
    WorldMesh,
};

use crate::arena::{Arena, start_of};
use crate::argument::{self, NONE, choice, required};
use crate::asset::{gg_asset, opened, shared};
use crate::error::{answer, call, gg_status, make};
use crate::mesh::gg_mode;

/// Morph weights for a mesh wherever it is placed, in place of the file's and the animation's.
#[repr(C)]
pub struct gg_morph {
    pub mesh: usize,
    pub weight_count: usize,
    pub weights: *const f64,
}

/// A scene at one moment. The default is the default scene at rest.
#[repr(C)]
pub struct gg_pose {
    pub scene: *const usize,
    pub animation: *const usize,
    /// In seconds. It does not loop.
    pub time: f64,
    pub morph_count: usize,
    pub morphs: *const gg_morph,
}

/// One appearance of a mesh: there is one for each path to a node, and for each of its instances.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_placement {
    pub node: usize,
    pub mesh: usize,
    pub skin: usize,
    pub instance: usize,
    /// From the mesh to the world, for primitives without joints.
    pub matrix: [f64; 16],
    /// Whether that makes front faces clockwise.
    pub is_mirrored: bool,
    /// For those with joints: from the mesh to the world for each joint, and then the instance's own.
    pub joint_count: usize,
    pub joint_matrices: *const f64,
    pub matrix_after_skin: [f64; 16],
    /// Morph targets past the last have no weight.
    pub weight_count: usize,
    pub weights: *const f64,
}

#[repr(C)]
pub struct gg_posed {
    pub placement_count: usize,
    pub placements: *const gg_placement,
    /// The centre of CESIUM_RTC, which no matrix includes.
    pub origin: [f64; 3],
    pub internal: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub enum gg_want {
    GG_NEVER,
    /// If any primitive has it. The others get the default.
    GG_IF_PRESENT,
    /// Normals and tangents are generated where they are missing.
    GG_ALWAYS,
}

#[repr(C)]
pub struct gg_flatten_options {
    pub normals: MaybeUninit<gg_want>,
    pub tangents: MaybeUninit<gg_want>,
    pub uvs: MaybeUninit<gg_want>,
    pub colors: MaybeUninit<gg_want>,
    /// Colours are times the material's factor and texture, or times its factor alone.
    pub material_colors: bool,
    pub material_factors: bool,
    pub srgb: bool,
    /// Merge equal vertices; drop degenerate and duplicate triangles.
    pub weld: bool,
    pub clean: bool,
    pub recenter: bool,
    pub fit_unit_box: bool,
    pub fit_unit_sphere: bool,
    pub z_up: bool,
    /// Further attributes to keep, such as "TEXCOORD_1".
    pub attributes: *const *const c_char,
}

/// One primitive, placed once. Its items are in the world's list for its mode.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_range {
    pub node: usize,
    pub mesh: usize,
    pub primitive: usize,
    pub material: usize,
    pub mode: gg_mode,
    pub first_item: usize,
    pub item_count: usize,
    pub first_vertex: usize,
    pub vertex_count: usize,
}

/// One of the two lists is there. It has NaN or -1 where a primitive lacks the attribute.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_world_attribute {
    pub name: *const c_char,
    pub components: usize,
    pub floats: *const f32,
    pub integers: *const i64,
}

/// A whole scene as one mesh.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_world {
    /// The next five have 3, 3, 4, 2 and 4 floats for each vertex.
    pub vertex_count: usize,
    pub positions: *const f32,
    pub normals: *const f32,
    pub tangents: *const f32,
    pub uvs: *const f32,
    pub colors: *const f32,
    pub attribute_count: usize,
    pub attributes: *const gg_world_attribute,
    /// Counter-clockwise from the front.
    pub triangle_count: usize,
    pub triangles: *const u32,
    pub line_count: usize,
    pub lines: *const u32,
    pub point_count: usize,
    pub points: *const u32,
    pub range_count: usize,
    pub ranges: *const gg_range,
    /// In glTF's world, a vertex is at origin + position * unit.
    pub origin: [f64; 3],
    pub unit: f64,
    /// What could not be used, and was treated as absent.
    pub warnings: *const *const c_char,
}

/// Flattens one pose after another, and reuses the decoded data and the memory.
pub struct gg_poser {
    /// A `Moving<Poser>`.
    internal: *mut c_void,
}

/// Something that goes from pose to pose, and what C has been shown of its latest.
struct Moving<T> {
    shown: Arena,
    value: T,
}

impl<T> Moving<T> {
    /// # Safety
    /// Whatever the value borrows must be in the arena.
    unsafe fn keep(arena: &Arena, value: T) -> *mut c_void {
        let shown = Arena::default();
        // SAFETY: the caller's promise.
        ptr::from_mut(unsafe { arena.keep(Self { shown, value }) }).cast()
    }

    /// Frees what was shown.
    ///
    /// # Safety
    /// The pointer must be null or come from [`Self::keep`], and nothing else may be using it.
    unsafe fn renewed<'a>(internal: *mut c_void) -> Result<&'a mut Self> {
        // SAFETY: the caller's promise.
        let moving = required(unsafe { internal.cast::<Self>().as_mut() }, "internal")?;
        moving.shown = Arena::default();
        Ok(moving)
    }
}

/// Where each visible mesh is in a pose, for those who keep instancing or skin on the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_pose_scene(
    asset: Option<&gg_asset>,
    pose: Option<&gg_pose>,
    out: Option<&mut MaybeUninit<*mut gg_posed>>,
) -> gg_status {
    // SAFETY: the header's contract, and the asset is in the arena.
    make(out, |arena| unsafe {
        let scene = shared(asset, arena)?.posed(&convert_pose(pose)?)?;
        show_posed(Moving::keep(arena, scene))
    })
}

/// Moves to another pose, and replaces the placements. After a failure there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_set_pose(
    posed: Option<&mut gg_posed>,
    pose: Option<&gg_pose>,
) -> gg_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let posed = required(posed, "posed")?;
        (posed.placement_count, posed.placements) = (0, ptr::null());
        // The pose may point into the placements, so it is copied before they are freed.
        let pose = convert_pose(pose)?;
        Moving::<PosedScene<'_>>::renewed(posed.internal)?
            .value
            .set_pose(&pose)?;
        *posed = show_posed(posed.internal)?;
        Ok(())
    })
}

/// The world matrix of a node that is in the posed scene, or is one of its joints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_node_matrix(
    posed: Option<&gg_posed>,
    node: usize,
    out: *mut f64,
) -> gg_status {
    call(|| {
        // SAFETY: the header's contract.
        let (scene, out): (&Moving<PosedScene<'_>>, _) = unsafe {
            let out = required(out.cast::<MaybeUninit<[f64; 16]>>().as_mut(), "out")?;
            (argument::internal(required(posed, "posed")?.internal)?, out)
        };
        let missing = || gltf_geom::ErrorKind::NotFound {
            what: format!("matrix for node {node}"),
            available: "only the well-formed nodes and joints of the scene have one".into(),
        };
        out.write(scene.value.node_matrix(node).ok_or_else(missing)?);
        Ok(())
    })
}

/// What a viewer draws: every mesh morphed, skinned and placed in the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_flatten(
    asset: Option<&gg_asset>,
    pose: Option<&gg_pose>,
    options: Option<&gg_flatten_options>,
    out: Option<&mut MaybeUninit<*mut gg_world>>,
) -> gg_status {
    make(out, |arena| {
        // SAFETY: the header's contract.
        let (pose, options) = unsafe { (convert_pose(pose)?, convert_options(options)?) };
        show_world(arena, arena.own(opened(asset)?.flatten(&pose, &options)?))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_make_poser(
    asset: Option<&gg_asset>,
    options: Option<&gg_flatten_options>,
    out: Option<&mut MaybeUninit<*mut gg_poser>>,
) -> gg_status {
    // SAFETY: the header's contract, and the asset is in the arena.
    make(out, |arena| unsafe {
        let poser = shared(asset, arena)?.poser(&convert_options(options)?);
        let internal = Moving::keep(arena, poser);
        Ok(gg_poser { internal })
    })
}

/// Like gg_flatten. The result is the poser's, and lasts until its next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_flatten_next(
    poser: Option<&mut gg_poser>,
    pose: Option<&gg_pose>,
    out: Option<&mut MaybeUninit<*const gg_world>>,
) -> gg_status {
    answer(out, || {
        // SAFETY: the header's contract.
        let (pose, Moving { shown, value }) = unsafe {
            let internal = required(poser, "poser")?.internal;
            (convert_pose(pose)?, Moving::<Poser<'_>>::renewed(internal)?)
        };
        Ok(shown.optional(Some(show_world(shown, value.pose(&pose)?)?)))
    })
}

/// # Safety
/// As for [`Moving::renewed`].
unsafe fn show_posed(internal: *mut c_void) -> Result<gg_posed> {
    // SAFETY: the caller's promise.
    let Moving {
        shown,
        value: scene,
    } = unsafe { Moving::<PosedScene<'_>>::renewed(internal) }?;
    let mut skins = HashMap::new();
    let placement = |placement: &Placement| {
        let joints = placement.skin().map(|skin| {
            *skins
                .entry(skin)
                .or_insert_with(|| &shown.own(scene.joint_matrices(skin))[..])
        });
        let weights = scene.weights(placement);
        gg_placement {
            node: placement.node().unwrap_or(NONE),
            mesh: placement.mesh(),
            skin: placement.skin().unwrap_or(NONE),
            instance: placement.instance().unwrap_or(NONE),
            matrix: placement.matrix(),
            is_mirrored: placement.is_mirrored(),
            joint_count: joints.map_or(0, <[_]>::len),
            joint_matrices: start_of(joints),
            matrix_after_skin: scene.matrix_after_skin(placement),
            weight_count: weights.len(),
            weights: weights.as_ptr(),
        }
    };
    Ok(gg_posed {
        placement_count: scene.placements().len(),
        placements: shown.list(scene.placements().iter().map(placement))?,
        origin: scene.origin()?,
        internal,
    })
}

fn show_world(arena: &Arena, mesh: &WorldMesh) -> Result<gg_world> {
    let attribute = |attribute: &Attribute<'_>| {
        let (floats, integers) = match &attribute.values {
            AttributeValues::Floats(values) => (values.as_ptr(), ptr::null()),
            AttributeValues::Integers(values) => (ptr::null(), values.as_ptr()),
        };
        gg_world_attribute {
            name: arena.text(&attribute.name),
            components: attribute.components,
            floats,
            integers,
        }
    };
    let range = |range: &MeshRange| gg_range {
        node: range.node.map_or(NONE, |node| node as usize),
        mesh: range.mesh as usize,
        primitive: range.primitive as usize,
        material: range.material.map_or(NONE, |material| material as usize),
        mode: match range.corners {
            1 => gg_mode::GG_POINTS,
            2 => gg_mode::GG_LINES,
            _ => gg_mode::GG_TRIANGLES,
        },
        first_item: range.items.start as usize,
        item_count: range.items.len(),
        first_vertex: range.vertices.start as usize,
        vertex_count: range.vertices.len(),
    };
    Ok(gg_world {
        vertex_count: mesh.positions.len(),
        positions: mesh.positions.as_ptr().cast(),
        normals: start_of(mesh.normals.as_deref()),
        tangents: start_of(mesh.tangents.as_deref()),
        uvs: start_of(mesh.uvs.as_deref()),
        colors: start_of(mesh.colors.as_deref()),
        attribute_count: mesh.attributes.len(),
        attributes: arena.list(mesh.attributes.iter().map(attribute))?,
        triangle_count: mesh.triangles.len(),
        triangles: mesh.triangles.as_ptr().cast(),
        line_count: mesh.lines.len(),
        lines: mesh.lines.as_ptr().cast(),
        point_count: mesh.points.len(),
        points: mesh.points.as_ptr(),
        range_count: mesh.ranges.len(),
        ranges: arena.list(mesh.ranges.iter().map(range))?,
        origin: mesh.origin,
        unit: mesh.unit,
        warnings: arena.texts(mesh.warnings.iter())?,
    })
}

/// # Safety
/// The pose's pointers must keep the header's contract.
unsafe fn convert_pose(given: Option<&gg_pose>) -> Result<Pose> {
    let mut pose = Pose::new();
    let Some(given) = given else {
        return Ok(pose);
    };
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(&scene) = given.scene.as_ref() {
            pose = pose.scene(scene);
        }
        if let Some(&animation) = given.animation.as_ref() {
            pose = pose.animation(animation, given.time);
        }
        for morph in argument::array(given.morphs, given.morph_count, "morphs")? {
            let weights = argument::array(morph.weights, morph.weight_count, "weights")?;
            pose = pose.weights(morph.mesh, weights);
        }
    }
    Ok(pose)
}

/// # Safety
/// The options' pointers must keep the header's contract.
unsafe fn convert_options(given: Option<&gg_flatten_options>) -> Result<Flatten> {
    let Some(given) = given else {
        return Ok(Flatten::new());
    };
    let wants = [
        (gg_want::GG_NEVER, Want::Never),
        (gg_want::GG_IF_PRESENT, Want::IfPresent),
        (gg_want::GG_ALWAYS, Want::Always),
    ];
    let options = Flatten::new()
        .normals(choice(given.normals, "normals", &wants)?)
        .tangents(choice(given.tangents, "tangents", &wants)?)
        .uvs(choice(given.uvs, "uvs", &wants)?)
        .colors(choice(given.colors, "colors", &wants)?)
        .material_colors(given.material_colors)
        .material_factors(given.material_factors)
        .srgb(given.srgb)
        .weld(given.weld)
        .clean(given.clean)
        .recenter(given.recenter)
        .fit_unit_box(given.fit_unit_box)
        .fit_unit_sphere(given.fit_unit_sphere)
        .z_up(given.z_up);
    // SAFETY: the caller's promise.
    let names = unsafe { argument::texts(given.attributes, "attributes") }?;
    Ok(names.into_iter().fold(options, Flatten::attribute))
}
