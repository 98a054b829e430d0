//! Flattens a posed scene to one mesh.
//!
//! [`shapes`] decodes what [`loader`] picks of each primitive, [`ranges`] lays the output out, and
//! then for each pose [`vertices`] and [`corners`] fill it in.

mod corners;
mod frame;
mod loader;
mod material;
mod options;
mod ranges;
mod shapes;
mod skinning;
mod topology;
mod vertices;

use std::{fmt, mem};

use frame::{Frame, Winding};
use glam::{DAffine3, DMat3, DVec3};
pub use options::{Flatten, Want};
use ranges::Part;
use shapes::{Shapes, Targets};
use vertices::Vertices;

use super::{Pose, PosedScene, WorldMesh};
use crate::error::Result;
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
    layout: Option<Layout<'a>>,
    /// The output's space, and the mesh's `origin` in it.
    space: Option<(Space, [f64; 3])>,
    mesh: WorldMesh,
}

/// What holds for as long as the same meshes are placed.
struct Layout<'a> {
    cast: u64,
    shapes: Shapes<'a>,
    parts: Vec<Part>,
    /// How each range's triangles were last written; empty before the first time.
    windings: Vec<Winding>,
}

/// The output's space: `world = center + position * unit`, after any turn to Z up.
#[derive(Debug, Clone, Copy)]
struct Space {
    turn: DMat3,
    center: DVec3,
    unit: f64,
}

impl<'a> Poser<'a> {
    pub(crate) fn new(source: &'a Source<'a>, options: &Flatten) -> Self {
        let (options, mesh) = (options.clone(), WorldMesh::default());
        Self {
            source,
            options,
            targets: Targets::All,
            scene: None,
            layout: None,
            space: None,
            mesh,
        }
    }

    pub(crate) fn once(mut self, pose: &Pose) -> Result<WorldMesh> {
        self.targets = Targets::InUse;
        self.pose(pose)?;
        Ok(self.mesh)
    }

    /// The scene in this pose.
    pub fn pose(&mut self, pose: &Pose) -> Result<&WorldMesh> {
        let scene = match &mut self.scene {
            Some(scene) => scene.set_pose(pose).map(|()| scene)?,
            none => none.insert(PosedScene::new(self.source, pose)?),
        };
        // It is put back only if all goes well, so a failure never leaves half a frame to build on.
        let mut layout = match self
            .layout
            .take()
            .filter(|layout| layout.cast == scene.cast)
        {
            Some(layout) => layout,
            None => {
                let mut budget = self.source.budget();
                budget.spend(scene.size(), 1)?;
                let shapes =
                    Shapes::load(self.source, scene, &self.options, self.targets, &mut budget)?;
                let (mesh, parts) = ranges::lay_out(self.source, scene, &shapes, &mut budget)?;
                self.mesh = mesh;
                Layout {
                    cast: scene.cast,
                    shapes,
                    parts,
                    windings: Vec::new(),
                }
            }
        };

        let (space, origin) = match self.space {
            Some(known) => known,
            None => {
                let space = layout.find_space(scene, &self.options, &mut self.mesh)?;
                let origin = DVec3::from(scene.origin()?) + space.center;
                *self.space.insert((space, origin.into()))
            }
        };
        layout.write(scene, space, &mut self.mesh)?;
        (self.mesh.origin, self.mesh.unit) = (origin, space.unit);
        self.layout = Some(layout);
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

impl Layout<'_> {
    fn write(&mut self, scene: &PosedScene<'_>, space: Space, mesh: &mut WorldMesh) -> Result<()> {
        let (threads, is_fresh) = (mesh.view().threads(), self.windings.is_empty());
        let windings = self.in_frame(scene, space, mesh, |frame, mesh| {
            Vertices::of(mesh).write(frame, threads, is_fresh)?;
            let windings: Vec<_> = (0..frame.ranges.len())
                .map(|range| frame.motion(range).winding)
                .collect();
            if windings != self.windings || windings.contains(&Winding::Mixed) {
                corners::write(frame, threads, &mut mesh.triangles, is_fresh)?;
            }
            if is_fresh {
                corners::write(frame, threads, &mut mesh.lines, true)?;
                corners::write(frame, threads, mesh.points.as_chunks_mut::<1>().0, true)?;
            }
            Ok(windings)
        });
        windings.map(|windings| self.windings = windings)
    }

    fn find_space(
        &self,
        scene: &PosedScene<'_>,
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
        };
        if !(options.recenter || options.fit) {
            return Ok(space);
        }

        // Bounds far from zero are coarse in `f32`, so measure again from their middle.
        for round in 0..3 {
            let threads = mesh.view().threads();
            self.in_frame(scene, space, mesh, |frame, mesh| {
                Vertices::of(mesh)
                    .positions_only()
                    .write(frame, threads, round == 0)
            })?;
            let Some(bounds) = mesh.bounds()? else { break };
            let [min, max] =
                [bounds.min, bounds.max].map(|corner| DVec3::from(corner.map(f64::from)));
            let (middle, longest) = ((min + max) / 2.0, (max - min).max_element());
            space.center += middle;
            if middle.abs().max_element() <= longest || round == 2 {
                space.unit = if options.fit && longest > 0.0 {
                    longest
                } else {
                    1.0
                };
                break;
            }
        }
        Ok(space)
    }

    /// Lends `work` a frame, which reads the mesh's ranges, together with the rest of the mesh.
    fn in_frame<T>(
        &self,
        scene: &PosedScene<'_>,
        Space { turn, center, unit }: Space,
        mesh: &mut WorldMesh,
        work: impl FnOnce(&Frame<'_>, &mut WorldMesh) -> T,
    ) -> T {
        let ranges = mem::take(&mut mesh.ranges);
        let matrix = DAffine3 {
            matrix3: turn / unit,
            translation: -center / unit,
        };
        let result = work(
            &Frame::new(scene, &self.shapes, &ranges, &self.parts, matrix),
            mesh,
        );
        mesh.ranges = ranges;
        result
    }
}
