//! Runs the steps of flattening, and keeps what the next pose can use again.

use std::{fmt, mem};

use glam::{DMat3, DVec3};

use super::deform::{Frame, FrameInputs, Space, Winding};
use super::load::Loaded;
use super::options::Flatten;
use super::plan::{Checks, FlattenPlan, MeshUse, Targets, VertexAttributes};
use super::ranges::{self, Lengths, RangeSource, Ranges};
use super::tangents::PosedTangents;
use super::{indices, vertices};
use crate::error::Result;
use crate::memory::Budget;
use crate::scene::faults::is_malformed;
use crate::scene::{MeshView, Pose, PosedScene, WorldMesh};
use crate::source::Source;

/// Flattens one pose after another, reusing the decoded data and the output's memory.
///
/// Recentring and fitting go by the first pose, so that later ones move relative to it.
///
/// ```
/// use gltf_geom::scene::{Flatten, Pose};
///
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let mut poser = asset.poser(&Flatten::new());
/// # let frames = [Pose::new(), Pose::new()];
/// for pose in frames {
///     let mesh = poser.pose(&pose)?;
///     println!("{:?}", mesh.bounds()?);
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub struct Poser<'a> {
    source: &'a Source<'a>,
    options: Flatten,
    targets: Targets,
    scene: Option<PosedScene<'a>>,
    cache: Option<Cache<'a>>,
    first: Option<FirstPose>,
    mesh: WorldMesh,
}

/// What holds for as long as the same meshes are placed.
struct Cache<'a> {
    /// The scene's [`PosedScene::revision`] when this was made.
    revision: u64,
    loaded: Loaded<'a>,
    sources: Vec<RangeSource>,
    lengths: Lengths,
    /// What is left for each pose.
    budget: Budget<'a>,
    tangents: PosedTangents,
    /// How each range's triangles were last written; empty before the first time.
    windings: Vec<Winding>,
}

/// The pose that set the output's space.
struct FirstPose {
    pose: Pose,
    space: Space,
    origin: [f64; 3],
}

impl<'a> Poser<'a> {
    pub(crate) fn new(source: &'a Source<'a>, options: &Flatten) -> Self {
        Self {
            source,
            options: options.clone(),
            targets: Targets::All,
            scene: None,
            cache: None,
            first: None,
            mesh: WorldMesh::default(),
        }
    }

    pub(crate) fn once(mut self, pose: &Pose) -> Result<WorldMesh> {
        self.targets = Targets::Weighted;
        self.pose(pose)?;
        Ok(self.mesh)
    }

    /// The scene in this pose.
    pub fn pose(&mut self, pose: &Pose) -> Result<&WorldMesh> {
        let Self {
            source,
            options,
            mesh,
            ..
        } = self;
        let scene = match &mut self.scene {
            Some(scene) => scene.set_pose(pose).map(|()| scene)?,
            none => none.insert(PosedScene::new(source, pose)?),
        };
        // It is put back only if all goes well, so a failure never leaves half a frame to build on.
        let mut cache = match self.cache.take() {
            Some(cache) if cache.serves(source, scene)? => cache,
            stale => {
                drop((stale, mem::take(mesh)));
                Cache::new(source, scene, options, self.targets, mesh)?
            }
        };

        let Cache {
            loaded,
            sources,
            tangents,
            lengths,
            windings,
            budget,
            ..
        } = &mut cache;
        tangents.update(scene, loaded, sources, source.threads, &mut budget.clone())?;
        let mut warnings = loaded.warnings.clone();
        let materials = loaded.materials.iter();
        let materials =
            materials.map(|it| it.posed(scene, options.material_needs(), &mut warnings));
        let materials = materials.collect::<Result<Vec<_>>>()?;

        // Frames read the ranges while the rest of the mesh is written.
        let ranges = mem::take(&mut mesh.ranges);
        let inputs = FrameInputs {
            scene,
            loaded,
            ranges: &ranges,
            sources,
            materials: &materials,
            tangents,
        };
        let first = match &mut self.first {
            Some(first) => first,
            none => {
                let space = find_space(inputs, *lengths, options, mesh)?;
                let origin = (DVec3::from(scene.origin()?) + space.center).into();
                none.insert(FirstPose {
                    pose: pose.clone(),
                    space,
                    origin,
                })
            }
        };
        // Other poses may rightly leave the box.
        let limit = (options.fit && *pose == first.pose).then_some(0.5);
        write(
            &Frame::new(
                inputs,
                Space {
                    limit,
                    ..first.space
                },
            ),
            *lengths,
            windings,
            mesh,
        )?;

        (mesh.origin, mesh.unit) = (first.origin, first.space.unit);
        (mesh.ranges, mesh.warnings) = (ranges, warnings.into_lines());
        self.cache = Some(cache);
        Ok(&self.mesh)
    }
}

impl fmt::Debug for Poser<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poser")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

impl<'a> Cache<'a> {
    /// Plans and loads the scene's meshes, and gives `mesh` their ranges.
    fn new(
        source: &'a Source<'a>,
        scene: &PosedScene<'_>,
        options: &Flatten,
        targets: Targets,
        mesh: &mut WorldMesh,
    ) -> Result<Self> {
        let mut budget = source.budget();
        budget.spend(scene.size(), 1)?;
        let plan =
            |checks| FlattenPlan::new(source, scene, options, targets, checks, budget.clone());
        // Some faults show only in reading. A second, slower try finds which attributes have them.
        let (loaded, mut budget) = match Loaded::new(source, plan(Checks::Layout)?) {
            Err(error) if is_malformed(&error) => Loaded::new(source, plan(Checks::Values)?)?,
            loaded => loaded?,
        };
        let Ranges {
            ranges,
            sources,
            names,
            lengths,
        } = ranges::assign(source, scene, &loaded, &mut budget)?;
        *mesh = WorldMesh {
            ranges,
            names,
            threads: source.threads.0,
            ..WorldMesh::default()
        };
        Ok(Self {
            revision: scene.revision(),
            loaded,
            sources,
            lengths,
            budget,
            tangents: PosedTangents::default(),
            windings: Vec::new(),
        })
    }

    /// Whether the same meshes are placed, and no morph target that was left out now has weight.
    fn serves(&self, source: &Source<'_>, scene: &PosedScene<'_>) -> Result<bool> {
        let broken = &self.loaded.broken_targets;
        if self.revision != scene.revision() || broken.is_empty() {
            return Ok(self.revision == scene.revision());
        }
        let uses = MeshUse::all(source, scene)?;
        Ok(!broken
            .iter()
            .any(|&(mesh, target)| uses[mesh].has_weight(target)))
    }
}

/// Writes the vertices, and those indices that are not as `windings` says they were last written.
fn write(
    frame: &Frame<'_>,
    lengths: Lengths,
    windings: &mut Vec<Winding>,
    mesh: &mut WorldMesh,
) -> Result<()> {
    let (threads, is_first) = (mesh.view().threads(), windings.is_empty());
    vertices::write(frame, frame.loaded.attributes, lengths.vertices, mesh)?;

    let now = (0..frame.ranges.len()).map(|range| frame.deformation(range).winding);
    let before = mem::replace(windings, now.collect());
    if *windings != before || windings.contains(&Winding::Mixed) {
        mesh.triangles = indices::write(
            frame,
            threads,
            mem::take(&mut mesh.triangles),
            lengths.triangles,
        )?;
    }
    if is_first {
        mesh.lines = indices::write(frame, threads, Vec::new(), lengths.lines)?;
        mesh.points =
            indices::write::<1>(frame, threads, Vec::new(), lengths.points)?.into_flattened();
    }
    Ok(())
}

/// The space that the options ask for. To measure the scene, it writes the mesh's positions.
fn find_space(
    inputs: FrameInputs<'_>,
    lengths: Lengths,
    options: &Flatten,
    mesh: &mut WorldMesh,
) -> Result<Space> {
    let turn = if options.z_up {
        DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y)
    } else {
        DMat3::IDENTITY
    };
    let mut space = Space {
        turn,
        center: DVec3::ZERO,
        unit: 1.0,
        limit: None,
    };
    if !(options.recenter || options.fit) {
        return Ok(space);
    }

    // Bounds far from zero are coarse in `f32`, so measure again from their middle.
    for round in 0..3 {
        let frame = Frame::new(inputs, space);
        vertices::write(&frame, VertexAttributes::default(), lengths.vertices, mesh)?;
        let view = MeshView {
            ranges: inputs.ranges,
            ..mesh.view()
        };
        let Some(bounds) = view.bounds()? else { break };
        let [min, max] = [bounds.min, bounds.max].map(|corner| DVec3::from(corner.map(f64::from)));
        let (middle, longest) = ((min + max) / 2.0, (max - min).max_element());
        space.center += middle;
        if middle.abs().max_element() <= longest || round == 2 {
            if options.fit && longest > 0.0 {
                space.unit = longest;
            }
            break;
        }
    }
    Ok(space)
}
