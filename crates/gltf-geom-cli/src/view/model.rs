//! What the page is told of a model.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use gltf_geom::gpu::{Api, PlanOptions, UploadPlan};
use gltf_geom::scene::{Flatten, Placement, PosedScene};
use gltf_geom::{Asset, Primitive, Printable, Result};
use serde::{Serialize, Serializer};

use super::caption::{self, Warnings};
use super::materials::Materials;
use super::parts::{self, Part};
use crate::world::Posing;

/// Whatever several things share is here once, and they refer to it by position, so that its size
/// follows what the library has already charged to the budget.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Model<'a> {
    title: String,
    facts: String,
    pose: String,
    pub warnings: Warnings,
    /// What to say in place of a picture.
    pub emptiness: Option<String>,
    /// The middle of the scene's bounds, and the lengths of their sides.
    centre: [f64; 3],
    sides: [f64; 3],
    /// The attributes that are drawn, of the primitives that are in the scene.
    pub plan: UploadPlan<'a>,
    /// One for each primitive of the plan.
    parts: Vec<Part>,
    /// The start of each name of a mesh in the scene.
    mesh_names: BTreeMap<usize, String>,
    #[serde(flatten)]
    pub materials: Materials<'a>,
    batches: Vec<Batch>,
    /// Lists of the morph targets that have a weight, with it.
    weights: Vec<Vec<(usize, f64)>>,
    /// Each skin's joints, in `matrices`.
    skins: BTreeMap<usize, Range<usize>>,
    /// They go in the page as bytes, so the JSON has only their number.
    #[serde(serialize_with = "length")]
    pub matrices: Vec<[f64; 16]>,
}

/// Placements of one mesh that have the same shape, and so are instances of one draw.
#[derive(Serialize)]
struct Batch {
    mesh: usize,
    /// In `weights`.
    weights: usize,
    /// In `matrices`.
    placements: Range<usize>,
    /// The skin, and what stands in for `placements` where it applies.
    skin: Option<(usize, Range<usize>)>,
}

impl<'a> Model<'a> {
    pub fn new(
        asset: &'a Asset<'a>,
        posing: &Posing,
        title: &str,
        max_bytes: Option<u64>,
    ) -> Result<Self> {
        // Flattening finds the bounds, and refuses a scene that is broken or over the budget.
        let pose = posing.pose();
        let world = asset.flatten(&pose, &Flatten::new().fit_unit_box(true))?;
        let bounds = world.bounds()?;
        let sides = [0, 1, 2].map(|axis| {
            let side = bounds.map_or(0.0, |bounds| bounds.max[axis] - bounds.min[axis]);
            world.unit * f64::from(side)
        });
        let (origin, facts) = (world.origin, caption::facts(&world, sides));
        let (extents, mut warnings) = (parts::extents(&world), Warnings::default());
        drop(world);

        let scene = asset.posed(&pose)?;
        let tile = scene.origin()?;
        let placed = BTreeSet::from_iter(scene.placements().iter().map(Placement::mesh));
        let primitives: Vec<_> = asset
            .primitives()
            .filter(|primitive| placed.contains(&primitive.mesh()))
            .collect();
        let materials = Materials::new(asset, &primitives, max_bytes, &mut warnings);
        let first_primitives = primitives.iter().filter(|one| one.index() == 0);

        let mut model = Self {
            title: Printable(title).to_string(),
            facts,
            pose: caption::pose(asset, posing)?,
            emptiness: bounds.is_none().then(|| caption::emptiness(asset, &scene)),
            centre: [0, 1, 2].map(|axis| origin[axis] - tile[axis]),
            sides,
            plan: asset
                .upload_plan_of(drawn(&primitives, &materials), primitives.iter().copied())?,
            parts: parts::list(asset, &primitives, &extents, &mut warnings)?,
            mesh_names: first_primitives
                .filter_map(|one| Some((one.mesh(), one.mesh_name()?)))
                .map(|(mesh, name)| (mesh, Printable(format_args!("{name:.200}")).to_string()))
                .collect(),
            materials,
            warnings,
            batches: Vec::new(),
            weights: Vec::new(),
            skins: BTreeMap::new(),
            matrices: Vec::new(),
        };
        model.add_batches(&scene, &primitives);
        Ok(model)
    }

    fn add_batches(&mut self, scene: &PosedScene<'_>, primitives: &[Primitive<'_>]) {
        let mut target_counts = HashMap::new();
        for primitive in primitives {
            let count = target_counts.entry(primitive.mesh()).or_insert(0);
            *count = primitive.targets().len().max(*count);
        }

        // Nodes that share weights get the same slice, so its address stands for its contents.
        let mut lists = HashMap::new();
        let mut groups = BTreeMap::<_, Vec<&Placement>>::new();
        let same_node = |a: &Placement, b: &Placement| (a.node(), a.mesh()) == (b.node(), b.mesh());
        for of_node in scene.placements().chunk_by(same_node) {
            let (mesh, skin) = (of_node[0].mesh(), of_node[0].skin());
            let weights = scene.weights(&of_node[0]);
            let target_count = target_counts.get(&mesh).copied().unwrap_or(0);
            let weights = &weights[..weights.len().min(target_count)];
            let key = (!weights.is_empty()).then_some((weights.as_ptr(), weights.len()));
            let list = *lists
                .entry(key)
                .or_insert_with(|| self.add_weights(weights));
            groups
                .entry((mesh, list, skin))
                .or_default()
                .extend(of_node);
        }

        for ((mesh, weights, skin), group) in groups {
            let placements = self.add_matrices(group.iter().map(|placement| placement.matrix()));
            let skin = skin.map(|skin| {
                if !self.skins.contains_key(&skin) {
                    let joints = self.add_matrices(scene.joint_matrices(skin));
                    self.skins.insert(skin, joints);
                }
                let after_skin = group.iter().map(|one| scene.matrix_after_skin(one));
                (skin, self.add_matrices(after_skin))
            });
            self.batches.push(Batch {
                mesh,
                weights,
                placements,
                skin,
            });
        }
    }

    fn add_weights(&mut self, weights: &[f64]) -> usize {
        let numbered = weights.iter().copied().enumerate();
        self.weights
            .push(numbered.filter(|&(_, weight)| weight != 0.0).collect());
        self.weights.len() - 1
    }

    fn add_matrices(&mut self, matrices: impl IntoIterator<Item = [f64; 16]>) -> Range<usize> {
        let start = self.matrices.len();
        self.matrices.extend(matrices);
        start..self.matrices.len()
    }
}

/// The attributes that the shaders take.
fn drawn(primitives: &[Primitive<'_>], materials: &Materials<'_>) -> PlanOptions {
    let skinning = primitives
        .iter()
        .flat_map(|primitive| primitive.attribute_names())
        .filter(|name| name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_"));
    let options = PlanOptions::new(Api::WebGl2).skip_unusable(true);
    let options = materials
        .uv_attributes()
        .fold(options, PlanOptions::attribute);
    skinning
        .chain(["POSITION", "NORMAL", "COLOR_0"])
        .fold(options, PlanOptions::attribute)
}

fn length<S: Serializer>(matrices: &[[f64; 16]], serializer: S) -> Result<S::Ok, S::Error> {
    matrices.len().serialize(serializer)
}
