//! What an engine needs beside a plan's buffer: materials, bounds, UV transforms and placements.

use std::collections::BTreeMap;
use std::fmt;

use super::UploadPlan;
use super::plan::{ERROR_SIZE, is_fault_of_file};
use crate::error::{Error, Result};
use crate::material::TextureRef;
use crate::memory::{self, Budget};
use crate::mesh::Primitive;
use crate::scene::{Bounds, Pose, PosedScene};

/// About the text of a matrix.
const MATRIX_SIZE: usize = 256;

/// A plan with all that it takes to draw a scene from it. It serializes as the `layout.json` of
/// `gltf-geom pack`.
pub struct Description<'p> {
    pub(super) plan: &'p UploadPlan<'p>,
    /// For each of the plan's primitives.
    pub(super) surfaces: Vec<Surface>,
    /// The scene with its origin, unless it is broken.
    pub(super) scene: Option<(PosedScene<'p>, [f64; 3])>,
    /// The joint matrices of each skin that a placement names.
    pub(super) joints: BTreeMap<usize, Vec<[f64; 16]>>,
    left_out: Vec<Error>,
}

#[derive(Default)]
pub(super) struct Surface {
    pub material: Option<usize>,
    pub bounds: Option<Bounds>,
    pub uv_set: usize,
    pub uv_transform: Option<[[f32; 2]; 3]>,
}

impl UploadPlan<'_> {
    /// Adds each primitive's material, bounds and UV transform, and where each mesh is in a pose.
    ///
    /// The buffer depends on none of them, so one that is broken is only
    /// [left out](Description::left_out).
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let plan = asset.upload_plan(gltf_geom::gpu::Api::Vulkan)?;
    /// let layout = serde_json::to_value(plan.describe(&gltf_geom::scene::Pose::new())?)?;
    /// assert_eq!(layout["placements"][0]["mesh"], 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn describe(&self, pose: &Pose) -> Result<Description<'_>> {
        let budget = &mut self.source.budget();
        let mut description = Description {
            plan: self,
            surfaces: memory::with_capacity(self.primitives().len())?,
            scene: None,
            joints: BTreeMap::new(),
            left_out: Vec::new(),
        };
        description.add_surfaces(budget)?;
        description.add_scene(pose, budget)?;
        Ok(description)
    }
}

impl Description<'_> {
    /// Why each material or box, or the scene, is `null`.
    pub fn left_out(&self) -> &[Error] {
        &self.left_out
    }

    fn add_surfaces(&mut self, budget: &mut Budget<'_>) -> Result<()> {
        // Finding bounds may read every position, and many primitives may share them.
        let mut known = BTreeMap::new();
        for planned in self.plan.primitives() {
            let primitive = Primitive::at(self.plan.source, planned.mesh, planned.primitive)?;
            let mut surface = self
                .tolerate(Surface::of(primitive), budget)?
                .unwrap_or_default();
            let positions = primitive
                .json
                .attributes
                .get("POSITION")
                .and_then(|it| it.position());
            let stream = primitive
                .json
                .draco()
                .map(|draco| draco.buffer_view.position());
            surface.bounds = match known.get(&(positions, stream)) {
                Some(&bounds) => bounds,
                None => {
                    let bounds = self.tolerate(primitive.bounds(), budget)?.flatten();
                    *known.entry((positions, stream)).or_insert(bounds)
                }
            };
            self.surfaces.push(surface);
        }
        Ok(())
    }

    fn add_scene(&mut self, pose: &Pose, budget: &mut Budget<'_>) -> Result<()> {
        let scene = PosedScene::new(self.plan.source, pose);
        let scene = scene.and_then(|scene| scene.origin().map(|origin| (scene, origin)));
        self.scene = self.tolerate(scene, budget)?;
        let Some((scene, _)) = &self.scene else {
            return Ok(());
        };
        // Each placement is written with its own copy of the weights that it shares.
        for placement in scene.placements() {
            budget.spend(1, MATRIX_SIZE + size_of_val(scene.weights(placement)))?;
            if let Some(skin) = placement
                .skin()
                .filter(|skin| !self.joints.contains_key(skin))
            {
                let joints = scene.joint_matrices(skin);
                budget.spend(joints.len() as u64, MATRIX_SIZE)?;
                self.joints.insert(skin, joints);
            }
        }
        Ok(())
    }

    fn tolerate<T>(&mut self, result: Result<T>, budget: &mut Budget<'_>) -> Result<Option<T>> {
        match result {
            Err(error) if is_fault_of_file(&error) => {
                budget.spend(1, ERROR_SIZE)?;
                memory::push(&mut self.left_out, error).map(|()| None)
            }
            result => result.map(Some),
        }
    }
}

impl Surface {
    /// All but the bounds. The UVs are those of the base colour texture, or else of the first.
    fn of(primitive: Primitive<'_>) -> Result<Self> {
        let Some(material) = primitive.checked_material()? else {
            return Ok(Self::default());
        };
        let texture = match material.base_color_texture()? {
            None => material.textures().next().transpose()?,
            texture => texture,
        };
        Ok(Self {
            material: Some(material.index()),
            bounds: None,
            uv_set: texture.as_ref().map_or(0, TextureRef::uv_set),
            uv_transform: texture.and_then(|texture| Some(texture.transform()?.matrix())),
        })
    }
}

impl fmt::Debug for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Description")
            .field("plan", self.plan)
            .finish_non_exhaustive()
    }
}
