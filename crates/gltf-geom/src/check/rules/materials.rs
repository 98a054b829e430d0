//! What a material needs of a primitive: UV sets and tangents.

use super::attributes::AttributeNotes;
use super::{Collection, Context};
use crate::check::log::say;
use crate::check::pointer::At;
use crate::document::{Int, Material, Primitive};

const VARIANTS: &str = "KHR_materials_variants";

/// The textures that are sampled in tangent space. Tangents are generated for the first.
const IN_TANGENT_SPACE: [&str; 3] = [
    "normalTexture",
    "extensions/KHR_materials_clearcoat/clearcoatNormalTexture",
    "extensions/KHR_materials_anisotropy/anisotropyTexture",
];

/// Worked out once for each material, however many primitives have it.
pub(super) struct Needs<'m> {
    /// The highest UV set, and a texture that samples it.
    highest: Option<(usize, &'m str)>,
    /// A bit for each of the first UV sets that is sampled.
    sampled: u128,
    in_tangent_space: Option<&'static str>,
}

pub(super) fn needs<'c>(cx: &Context<'c>) -> Option<Vec<Needs<'c>>> {
    let is_transform_required = cx.required.contains("KHR_texture_transform");
    let of = |material: &'c Material| {
        // An engine that may ignore KHR_texture_transform samples the set that it overrides.
        let sets = material.textures.iter().flat_map(|(pointer, texture)| {
            let fallback = match is_transform_required {
                true => texture.uv_set(),
                false => texture.tex_coord.position().unwrap_or(0),
            };
            [(texture.uv_set(), &**pointer), (fallback, pointer)]
        });
        Needs {
            highest: sets.clone().max(),
            sampled: sets.fold(0, |bits, (set, _)| bits | bit(set)),
            in_tangent_space: IN_TANGENT_SPACE
                .into_iter()
                .find(|pointer| material.texture(pointer).is_some()),
        }
    };
    Some(cx.materials?.iter().map(of).collect())
}

pub(super) fn check(
    cx: &mut Context<'_>,
    needs: &[Needs<'_>],
    json: &Primitive,
    vertices: &AttributeNotes,
    at: &At<'_>,
) {
    let (material_at, attributes_at) = (at.key("material"), at.key("attributes"));
    let own = check_uv_sets(cx, needs, json.material, vertices, &material_at);
    let texture = own.and_then(|own| own.in_tangent_space);
    match texture.filter(|_| !(vertices.has_normals && vertices.has_tangents)) {
        Some("normalTexture") => say!(
            cx.log,
            MESH_PRIMITIVE_GENERATED_TANGENT_SPACE,
            material_at,
            "has a normal map, but the primitive lacks TANGENT or NORMAL; engines generate them, and not all alike"
        ),
        Some(texture) => say!(
            cx.log,
            MESH_PRIMITIVE_NO_TANGENT_SPACE,
            material_at,
            "has {texture}, but the primitive lacks TANGENT or NORMAL, and there is no normal map to generate them for"
        ),
        None => {}
    }
    if vertices.has_tangents && texture.is_none() {
        say!(
            cx.log,
            UNUSED_MESH_TANGENT,
            attributes_at.key("TANGENT"),
            "is not needed, since the primitive has no normal map"
        );
    }

    let sampled = own.map_or(0, |own| own.sampled) | check_variants(cx, needs, json, vertices, at);
    for set in (0..vertices.uv_sets).filter(|&set| !sampled & bit(set) != 0) {
        say!(
            cx.log,
            UNUSED_OBJECT,
            format_args!("{attributes_at}/TEXCOORD_{set}"),
            "is not sampled by any texture of the primitive's material"
        );
    }
}

/// Returns the UV sets that the primitive's other materials sample.
fn check_variants(
    cx: &mut Context<'_>,
    needs: &[Needs<'_>],
    json: &Primitive,
    vertices: &AttributeNotes,
    at: &At<'_>,
) -> u128 {
    let variants = json
        .extensions
        .as_ref()
        .and_then(|all| all.variants.get(cx.source.json()).ok()?);
    let extensions = at.key("extensions");
    let extension = extensions.key(VARIANTS);
    let (at, mut sampled) = (extension.key("mappings"), 0);
    for (index, mapping) in variants
        .iter()
        .flat_map(|variants| &variants.mappings)
        .enumerate()
    {
        let needs = check_uv_sets(
            cx,
            needs,
            mapping.material,
            vertices,
            &at.index(index).key("material"),
        );
        sampled |= needs.map_or(0, |needs| needs.sampled);
    }
    sampled
}

fn check_uv_sets<'n>(
    cx: &mut Context<'_>,
    needs: &'n [Needs<'n>],
    material: Int,
    vertices: &AttributeNotes,
    at: &At<'_>,
) -> Option<&'n Needs<'n>> {
    let material = cx.follow(material, Collection::Materials, at)?;
    let present = vertices.uv_sets;
    if let Some((set, texture)) = needs[material].highest.filter(|&(set, _)| set >= present) {
        say!(
            cx.log,
            MESH_PRIMITIVE_TOO_FEW_TEXCOORDS,
            at,
            "/materials/{material}/{texture} samples TEXCOORD_{set}, but the primitive has {present} UV sets"
        );
    }
    Some(&needs[material])
}

fn bit(set: usize) -> u128 {
    if set < 128 { 1 << set } else { 0 }
}
