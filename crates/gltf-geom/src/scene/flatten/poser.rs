//! Flattens one pose, or many in a row.

use std::fmt;

use glam::DVec3;

use super::options::Flatten;
use super::plan::Targets;
use super::prepared::Prepared;
use super::space::Space;
use crate::error::Result;
use crate::scene::{Pose, PosedScene, WorldMesh};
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
    scene: Option<PosedScene<'a>>,
    prepared: Option<Prepared<'a>>,
    first: Option<FirstPose>,
    mesh: WorldMesh,
    /// A welded or cleaned copy of `mesh`.
    reduced: Option<WorldMesh>,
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
            scene: None,
            prepared: None,
            first: None,
            mesh: WorldMesh::default(),
            reduced: None,
        }
    }

    pub(crate) fn once(mut self, pose: &Pose) -> Result<WorldMesh> {
        self.write(pose, Targets::Weighted)?;
        // Welding can then use the memory that the decoded data had.
        self.prepared = None;
        reduce(&mut self.mesh, &self.options)?;
        Ok(self.mesh)
    }

    /// The scene in this pose. Every pose has the same triangles, so `clean` is refused.
    pub fn pose(&mut self, pose: &Pose) -> Result<&WorldMesh> {
        if self.options.clean {
            let reason = "`clean` would number each frame's triangles differently; flatten each pose by itself";
            return Err(crate::Error::usage(reason));
        }
        self.reduced = None;
        self.write(pose, Targets::All)?;
        if !self.options.weld {
            return Ok(&self.mesh);
        }
        let reduced = self.reduced.insert(self.mesh.clone());
        reduce(reduced, &self.options)?;
        Ok(reduced)
    }

    fn write(&mut self, pose: &Pose, targets: Targets) -> Result<()> {
        let scene = match &mut self.scene {
            Some(scene) => scene.set_pose(pose).map(|()| scene)?,
            none => none.insert(PosedScene::new(self.source, pose)?),
        };
        // It is put back only if all goes well, so a failure never leaves half a frame to build on.
        let mut prepared = match self.prepared.take() {
            Some(prepared) if prepared.serves(scene)? => prepared,
            stale => {
                drop((stale, std::mem::take(&mut self.mesh)));
                let (prepared, mesh) = Prepared::new(scene, &self.options, targets)?;
                self.mesh = mesh;
                prepared
            }
        };

        // Other poses than the first may rightly leave the box or the sphere.
        let known = self.first.as_ref().map(|first| Space {
            fit: first.space.fit.filter(|_| *pose == first.pose),
            ..first.space
        });
        let space = prepared.write(scene, &self.options, known, &mut self.mesh)?;
        let first = match &mut self.first {
            Some(first) => first,
            none => {
                let origin = (DVec3::from(scene.origin()?) + space.center).into();
                none.insert(FirstPose {
                    pose: pose.clone(),
                    space,
                    origin,
                })
            }
        };
        (self.mesh.origin, self.mesh.unit) = (first.origin, space.unit);
        self.prepared = Some(prepared);
        Ok(())
    }
}

impl fmt::Debug for Poser<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poser")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// Welds and cleans a mesh, if the options ask for that.
fn reduce(mesh: &mut WorldMesh, options: &Flatten) -> Result<()> {
    if options.weld {
        mesh.merge_vertices()?;
    }
    if options.clean {
        mesh.drop_triangles()?;
    }
    Ok(())
}
