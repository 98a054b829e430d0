//! Poses a scene and flattens it, once or frame after frame.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use gltf_geom::Result;
use gltf_geom::scene::{self, AnimationId, Texturing, Want, WorldMesh};
use pyo3::prelude::*;

use crate::array::copied;
use crate::asset::{Asset, Shared};
use crate::attributes;
use crate::mesh::{self, Fields};

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Pose(scene::Pose);

#[derive(FromPyObject)]
pub enum Animation {
    Index(usize),
    Name(String),
}

impl From<Animation> for AnimationId {
    fn from(animation: Animation) -> Self {
        match animation {
            Animation::Index(index) => index.into(),
            Animation::Name(name) => Self::Name(name),
        }
    }
}

#[pymethods]
impl Pose {
    #[new]
    fn new(
        scene: Option<usize>,
        animation: Option<Animation>,
        time: f64,
        weights: BTreeMap<usize, Vec<f64>>,
    ) -> Self {
        let pose = scene
            .into_iter()
            .fold(scene::Pose::new(), scene::Pose::scene);
        let pose = match animation {
            Some(animation) => pose.animation(animation, time),
            None => pose,
        };
        let weigh = |pose: scene::Pose, (mesh, weights)| pose.weights(mesh, weights);
        Self(weights.into_iter().fold(pose, weigh))
    }
}

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Flatten(scene::Flatten);

/// The keywords of `load` that bear on flattening, checked.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Keywords {
    keep: Vec<String>,
    generate: Vec<String>,
    attributes: Vec<String>,
    rows: bool,
    material_colors: bool,
    material_factors: bool,
    srgb: bool,
    weld: bool,
    clean: bool,
    rig: bool,
    bind_pose: bool,
    recenter: bool,
    fit_box: bool,
    fit_sphere: bool,
    z_up: bool,
}

#[pymethods]
impl Flatten {
    #[new]
    fn new(options: Keywords) -> Self {
        let want = |attribute: &str| {
            let is_in = |names: &[String]| names.iter().any(|name| name == attribute);
            match (is_in(&options.generate), is_in(&options.keep)) {
                (true, _) => Want::Always,
                (false, true) => Want::IfPresent,
                (false, false) => Want::Never,
            }
        };
        let flatten = scene::Flatten::new()
            .normals(want("normals"))
            .tangents(want("tangents"))
            .uvs(want("uvs"))
            .colors(want("colors"))
            .rows(options.rows)
            .material_colors(options.material_colors)
            .material_factors(options.material_factors)
            .srgb(options.srgb)
            .weld(options.weld)
            .clean(options.clean)
            .rig(options.rig)
            .bind_pose(options.bind_pose)
            .recenter(options.recenter)
            .fit_unit_box(options.fit_box)
            .fit_unit_sphere(options.fit_sphere)
            .z_up(options.z_up);
        let named = options.attributes.iter();
        Self(named.fold(flatten, |flatten, name| flatten.attribute(name)))
    }
}

#[pyfunction]
pub fn flatten<'py>(
    py: Python<'py>,
    asset: &Asset,
    pose: &Pose,
    options: &Flatten,
) -> PyResult<Fields<'py>> {
    let world = asset.read(py, |asset| asset.flatten(&pose.0, &options.0))?;
    mesh::fields(py, world, asset)
}

type Borrowing<'a> = scene::Poser<'a>;

self_cell::self_cell!(
    /// A poser with the asset that it borrows.
    struct Owning {
        owner: Shared,
        #[not_covariant]
        dependent: Borrowing,
    }
);

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Poser {
    asset: Py<Asset>,
    poser: Mutex<Owning>,
}

#[pymethods]
impl Poser {
    #[new]
    fn new(py: Python<'_>, asset: Py<Asset>, options: &Flatten) -> PyResult<Self> {
        let poser = asset.get().read(py, |shared| {
            Ok(Owning::new(shared.clone(), |asset| asset.poser(&options.0)))
        })?;
        let poser = Mutex::new(poser);
        Ok(Self { asset, poser })
    }

    /// The poser writes each frame over the last, so the caller gets a copy.
    fn pose<'py>(&self, py: Python<'py>, pose: &Pose) -> PyResult<Fields<'py>> {
        let asset = self.asset.get();
        let world = asset.read(py, |_| {
            let mut poser = self.poser.lock().unwrap_or_else(PoisonError::into_inner);
            poser.with_dependent_mut(|_, poser| copy(poser.pose(&pose.0)?))
        })?;
        mesh::fields(py, world, asset)
    }
}

/// Like `clone`, but an error where that would abort for lack of memory.
fn copy(frame: &WorldMesh) -> Result<WorldMesh> {
    let mut copy = WorldMesh::default();
    copy.positions = copied(&frame.positions)?;
    copy.normals = frame.normals.as_deref().map(copied).transpose()?;
    copy.tangents = frame.tangents.as_deref().map(copied).transpose()?;
    copy.uvs = frame.uvs.as_deref().map(copied).transpose()?;
    copy.colors = frame.colors.as_deref().map(copied).transpose()?;
    copy.is_srgb = frame.is_srgb;
    copy.texturing = frame.texturing.as_ref().map(copy_texturing).transpose()?;
    copy.attributes = frame
        .attributes
        .iter()
        .map(attributes::copy)
        .collect::<Result<_>>()?;
    copy.skeleton.clone_from(&frame.skeleton);
    copy.triangles = copied(&frame.triangles)?;
    copy.lines = copied(&frame.lines)?;
    copy.points = copied(&frame.points)?;
    copy.ranges = copied(&frame.ranges)?;
    copy.names.clone_from(&frame.names);
    copy.warnings.clone_from(&frame.warnings);
    (copy.origin, copy.unit, copy.threads) = (frame.origin, frame.unit, frame.threads);
    Ok(copy)
}

fn copy_texturing(texturing: &Texturing) -> Result<Texturing> {
    Ok(Texturing {
        tints: copied(&texturing.tints)?,
        uvs: copied(&texturing.uvs)?,
        slots: copied(&texturing.slots)?,
        materials: copied(&texturing.materials)?,
        colors_hash: texturing.colors_hash,
    })
}
