//! What the page is told of a model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gltf_geom::gpu::{Api, Attribute, PlanOptions, PlannedPrimitive, UploadPlan};
use gltf_geom::scene::{Flatten, Placement, Pose, PosedScene};
use gltf_geom::{Asset, Primitive, Printable, Result};
use serde::{Serialize, Serializer};

use crate::table::{counted, titled};

#[derive(Serialize)]
pub struct Model<'a> {
    title: String,
    /// The middle of the scene's bounds, and the lengths of their sides.
    centre: [f64; 3],
    sides: [f64; 3],
    /// The attributes that are drawn, of the primitives that are in the scene.
    pub plan: UploadPlan<'a>,
    /// One for each primitive of the plan.
    entries: Vec<Entry>,
    batches: Vec<Batch>,
    /// Each skin's joints, in `matrices`.
    skins: BTreeMap<usize, Range<usize>>,
    /// They go in the page as bytes, so the JSON has only their number.
    #[serde(serialize_with = "length")]
    pub matrices: Vec<[f64; 16]>,
    #[serde(skip)]
    pub is_empty: bool,
}

#[derive(Serialize)]
struct Entry {
    title: String,
    summary: String,
    /// Each attribute's name, its format in the file, and its format in WebGL.
    rows: Vec<[String; 3]>,
    color: [f32; 4],
}

/// Placements of one mesh that have the same shape, and so are instances of one draw.
#[derive(Serialize)]
struct Batch {
    mesh: usize,
    /// The morph targets that have a weight, with it.
    weights: Vec<(usize, f64)>,
    /// In `matrices`.
    placements: Range<usize>,
    /// The skin, and what stands in for `placements` where it applies.
    skin: Option<(usize, Range<usize>)>,
}

impl<'a> Model<'a> {
    pub fn new(asset: &'a Asset<'a>, pose: &Pose, title: &str) -> Result<Self> {
        // Flattening finds the bounds, and refuses a scene that is broken or over the budget.
        let world = asset.flatten(pose, &Flatten::new().fit_unit_box(true))?;
        let (origin, unit, bounds) = (world.origin, world.unit, world.bounds()?);
        drop(world);

        let scene = asset.posed(pose)?;
        let (tile, meshes) = (
            scene.origin()?,
            BTreeSet::from_iter(scene.placements().iter().map(Placement::mesh)),
        );
        let primitives = asset
            .primitives()
            .filter(|primitive| meshes.contains(&primitive.mesh()));
        let listed = asset.upload_plan_of(Api::WebGl2, primitives.clone())?;
        let skinning = primitives
            .clone()
            .flat_map(|primitive| primitive.attribute_names());
        let skinning =
            skinning.filter(|name| name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_"));
        let drawn = skinning
            .chain(["POSITION", "NORMAL", "COLOR_0"])
            .fold(PlanOptions::new(Api::WebGl2), PlanOptions::attribute);

        let mut model = Self {
            title: Printable(title).to_string(),
            centre: [0, 1, 2].map(|axis| origin[axis] - tile[axis]),
            sides: [0, 1, 2].map(|axis| {
                bounds.map_or(0.0, |bounds| {
                    unit * f64::from(bounds.max[axis] - bounds.min[axis])
                })
            }),
            plan: asset.upload_plan_of(drawn, primitives.clone())?,
            entries: primitives
                .zip(listed.primitives())
                .map(Entry::new)
                .collect::<Result<_>>()?,
            batches: Vec::new(),
            skins: BTreeMap::new(),
            matrices: Vec::new(),
            is_empty: bounds.is_none(),
        };
        model.add_batches(&scene);
        Ok(model)
    }

    fn add_batches(&mut self, scene: &PosedScene<'_>) {
        let weights = |placement| {
            scene
                .weights(placement)
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, weight)| weight != 0.0)
        };
        let mut groups = BTreeMap::<_, Vec<&Placement>>::new();
        for of_node in scene
            .placements()
            .chunk_by(|a, b| (a.node(), a.mesh()) == (b.node(), b.mesh()))
        {
            let first = &of_node[0];
            let is_deformed = first.skin().is_some() || weights(first).next().is_some();
            groups
                .entry((first.mesh(), first.node().filter(|_| is_deformed)))
                .or_default()
                .extend(of_node);
        }

        for ((mesh, _), group) in groups {
            let placements = self.add_matrices(group.iter().map(|placement| placement.matrix()));
            let skin = group[0].skin().map(|skin| {
                if !self.skins.contains_key(&skin) {
                    let joints = self.add_matrices(scene.joint_matrices(skin));
                    self.skins.insert(skin, joints);
                }
                (
                    skin,
                    self.add_matrices(
                        group
                            .iter()
                            .map(|placement| scene.matrix_after_skin(placement)),
                    ),
                )
            });
            self.batches.push(Batch {
                mesh,
                weights: weights(group[0]).collect(),
                placements,
                skin,
            });
        }
    }

    fn add_matrices(&mut self, matrices: impl IntoIterator<Item = [f64; 16]>) -> Range<usize> {
        let start = self.matrices.len();
        self.matrices.extend(matrices);
        start..self.matrices.len()
    }
}

impl Entry {
    fn new((primitive, planned): (Primitive<'_>, &PlannedPrimitive<'_>)) -> Result<Self> {
        let row = |attribute: &Attribute<'_>| {
            let format = Api::WebGl2.describe(attribute.format).unwrap_or_default();
            [
                Printable(attribute.name).to_string(),
                attribute.stored.to_string(),
                format,
            ]
        };
        let mut rows: Vec<_> = planned.attributes.iter().map(row).collect();
        if let Some((stored, indices)) = primitive.index_accessor()?.zip(planned.draw.indices) {
            let format = Api::WebGl2
                .index_type(indices.component)
                .map(|constant| constant.name);
            rows.push([
                "indices".to_owned(),
                stored.format().to_string(),
                format.unwrap_or_default(),
            ]);
        }
        let mut summary = vec![
            primitive.mode()?.to_string(),
            counted(planned.vertices as u64, "vertex", "vertices"),
        ];
        if let targets @ 1.. = planned.targets.len() {
            summary.push(counted(targets as u64, "morph target", "morph targets"));
        }
        Ok(Self {
            title: format!(
                "{}, primitive {}",
                titled("mesh", primitive.mesh(), primitive.mesh_name()),
                primitive.index()
            ),
            summary: summary.join(", "),
            rows,
            color: primitive.base_color()?,
        })
    }
}

fn length<S: Serializer>(matrices: &[[f64; 16]], serializer: S) -> Result<S::Ok, S::Error> {
    matrices.len().serialize(serializer)
}
