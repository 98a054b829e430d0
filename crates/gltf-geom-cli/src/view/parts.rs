//! The page's list of parts: one for each primitive in the scene.

use std::collections::HashMap;

use gltf_geom::gpu::{Api, Attribute, PlanOptions, PlannedPrimitive};
use gltf_geom::scene::WorldMesh;
use gltf_geom::summary::Summary;
use gltf_geom::{Asset, Primitive, Printable, Result};
use serde::Serialize;

use super::caption::Warnings;
use crate::table::counted;

#[derive(Serialize)]
pub struct Part {
    mesh: usize,
    primitive: usize,
    summary: String,
    /// Each attribute's name, its format in the file, and its format in WebGL.
    rows: Vec<[String; 3]>,
    material: Option<usize>,
    color: [f32; 4],
    /// The least and greatest corners of all its placements, from the middle of the scene.
    bounds: Option<[[f64; 3]; 2]>,
}

/// Where a primitive is drawn.
pub struct Extent {
    placements: u64,
    bounds: [[f64; 3]; 2],
}

/// By mesh and primitive.
type Extents = HashMap<(usize, usize), Extent>;

pub fn extents(world: &WorldMesh) -> Extents {
    let mut extents = Extents::new();
    for range in world.ranges.iter().filter(|one| !one.vertices.is_empty()) {
        let place = (range.mesh as usize, range.primitive as usize);
        let extent = extents.entry(place).or_insert(Extent {
            placements: 0,
            bounds: [[f64::MAX; 3], [f64::MIN; 3]],
        });
        extent.placements += 1;
        let [min, max] = &mut extent.bounds;
        for position in &world.positions[range.vertices.start as usize..range.vertices.end as usize]
        {
            for axis in 0..3 {
                let value = world.unit * f64::from(position[axis]);
                (min[axis], max[axis]) = (min[axis].min(value), max[axis].max(value));
            }
        }
    }
    extents
}

pub fn list<'a>(
    asset: &'a Asset<'a>,
    primitives: &[Primitive<'a>],
    extents: &Extents,
    warnings: &mut Warnings,
) -> Result<Vec<Part>> {
    let options = PlanOptions::new(Api::WebGl2).skip_unusable(true);
    let plan = asset.upload_plan_of(options, primitives.iter().copied())?;
    for error in plan.left_out() {
        warnings.add(format_args!("ignored an attribute: {error}"));
    }
    let outline = asset.summary().ok();
    let part = |(primitive, planned): (&Primitive<'_>, &PlannedPrimitive<'_>)| {
        let color = primitive.base_color().unwrap_or_else(|error| {
            warnings.add(format_args!("ignored a material: {error}"));
            [1.0; 4]
        });
        let extent = extents.get(&(primitive.mesh(), primitive.index()));
        let mut rows: Vec<_> = planned.attributes.iter().map(attribute_row).collect();
        rows.extend(index_row(outline.as_ref(), primitive, planned)?);
        Ok(Part {
            mesh: primitive.mesh(),
            primitive: primitive.index(),
            summary: summary(primitive, planned, extent)?,
            rows,
            material: primitive.material(),
            color,
            bounds: extent.map(|extent| extent.bounds),
        })
    };
    primitives.iter().zip(plan.primitives()).map(part).collect()
}

fn summary(
    primitive: &Primitive<'_>,
    planned: &PlannedPrimitive<'_>,
    extent: Option<&Extent>,
) -> Result<String> {
    let mut facts = vec![
        primitive.mode()?.to_string(),
        counted(planned.vertices as u64, "vertex", "vertices"),
    ];
    if let targets @ 1.. = planned.targets.len() {
        facts.push(counted(targets as u64, "morph target", "morph targets"));
    }
    if let Some(placements @ 2..) = extent.map(|extent| extent.placements) {
        facts.push(counted(placements, "instance", "instances"));
    }
    Ok(facts.join(", "))
}

fn attribute_row(attribute: &Attribute<'_>) -> [String; 3] {
    [
        Printable(attribute.name).to_string(),
        attribute.stored.to_string(),
        Api::WebGl2.describe(attribute.format).unwrap_or_default(),
    ]
}

fn index_row(
    outline: Option<&Summary>,
    primitive: &Primitive<'_>,
    planned: &PlannedPrimitive<'_>,
) -> Result<Option<[String; 3]>> {
    let Some((decoded, indices)) = primitive.index_accessor()?.zip(planned.draw.indices) else {
        return Ok(None);
    };
    // Draco's faces come out of the decoder as u32, whatever their accessor declares.
    let declared = outline.and_then(|outline| {
        let described = &outline.meshes[primitive.mesh()].primitives[primitive.index()];
        described.indices.as_ref()?.format
    });
    let uploaded = Api::WebGl2.index_type(indices.component);
    Ok(Some([
        "indices".to_owned(),
        declared.unwrap_or(decoded.format()).to_string(),
        uploaded.map(|constant| constant.name).unwrap_or_default(),
    ]))
}
