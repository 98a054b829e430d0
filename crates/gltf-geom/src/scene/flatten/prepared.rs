//! A scene's meshes, planned and loaded, and the steps that write one pose of them.

use std::mem;

use glam::{DMat3, DVec3, Vec3};

use super::bindings::Bindings;
use super::colors::Surfaces;
use super::columns::Columns;
use super::deform::{Frame, FrameInputs, Winding};
use super::load::Loaded;
use super::options::Flatten;
use super::plan::{Checks, FlattenPlan, MeshUse, Targets, VertexAttributes};
use super::ranges::{self, Lengths, RangeSource, Ranges};
use super::space::{Fit, Space};
use super::tangents::PosedTangents;
use super::{indices, vertices};
use crate::error::Result;
use crate::memory::Budget;
use crate::scene::faults::is_malformed;
use crate::scene::{MeshView, PosedScene, WorldMesh};

/// What welding or cleaning takes for each vertex and each triangle.
const MATCHING_SIZE: usize = 32;

/// What holds for as long as the same meshes are placed.
pub(super) struct Prepared<'a> {
    /// The scene's [`PosedScene::revision`] when this was made.
    revision: u64,
    loaded: Loaded<'a>,
    sources: Vec<RangeSource>,
    lengths: Lengths,
    surfaces: Option<Surfaces>,
    bindings: Option<Bindings>,
    /// What is left for each pose.
    budget: Budget<'a>,
    tangents: PosedTangents,
    /// How each range's triangles were last written; empty before the first time.
    windings: Vec<Winding>,
}

impl<'a> Prepared<'a> {
    /// Plans and loads the scene's meshes. The mesh that comes with it has only its ranges.
    pub fn new(
        scene: &PosedScene<'a>,
        options: &Flatten,
        targets: Targets,
    ) -> Result<(Self, WorldMesh)> {
        let (source, mut budget) = (scene.source, scene.source.budget());
        budget.spend(scene.size(), 1)?;
        let plan =
            |checks| FlattenPlan::new(source, scene, options, targets, checks, budget.clone());
        // Some faults show only in reading. A second, slower try finds which attributes have them.
        let (mut loaded, mut budget) = match Loaded::new(source, plan(Checks::Layout)?) {
            Err(error) if is_malformed(&error) => Loaded::new(source, plan(Checks::Values)?)?,
            loaded => loaded?,
        };
        let Ranges {
            ranges,
            sources,
            names,
            lengths,
        } = ranges::assign(source, scene, &loaded, &mut budget)?;
        let bindings = (options.rig || options.bind_pose)
            .then(|| Bindings::new(scene, &loaded, &sources, &mut budget));
        let mut prepared = Self {
            revision: scene.revision(),
            bindings: bindings.transpose()?,
            surfaces: Surfaces::load(source, &mut loaded, options, &mut budget)?,
            loaded,
            sources,
            lengths,
            budget,
            tangents: PosedTangents::default(),
            windings: Vec::new(),
        };
        prepared.spend_on_extras(options, targets)?;
        Ok((
            prepared,
            WorldMesh {
                ranges,
                names,
                threads: source.threads.0,
                ..WorldMesh::default()
            },
        ))
    }

    /// Puts to the budget what the options add to the usual lists.
    fn spend_on_extras(&mut self, options: &Flatten, targets: Targets) -> Result<()> {
        let influences = self
            .bindings
            .as_ref()
            .filter(|_| options.rig)
            .map_or(0, |it| it.influences);
        let mut vertex = self
            .loaded
            .named
            .iter()
            .map(|it| it.vertex_size())
            .sum::<usize>()
            + usize::from(options.rows) * size_of::<i64>()
            + influences * (size_of::<i64>() + size_of::<f32>())
            + self.surfaces.as_ref().map_or(0, |_| Surfaces::VERTEX_SIZE);
        let mut triangle = if options.clean { MATCHING_SIZE } else { 0 };
        if options.weld || options.clean {
            // A poser keeps the whole mesh for the next pose, and works on a copy.
            if targets == Targets::All {
                vertex = 2 * vertex + self.loaded.attributes.vertex_size();
                triangle += size_of::<[u32; 3]>();
            }
            vertex += MATCHING_SIZE;
        }
        self.budget.spend(self.lengths.vertices as u64, vertex)?;
        self.budget.spend(self.lengths.triangles as u64, triangle)
    }

    /// Whether the same meshes are placed, and no morph target that was left out now has weight.
    pub fn serves(&self, scene: &PosedScene<'_>) -> Result<bool> {
        let broken = &self.loaded.broken_targets;
        if self.revision != scene.revision() || broken.is_empty() {
            return Ok(self.revision == scene.revision());
        }
        let uses = MeshUse::all(scene.source, scene)?;
        Ok(!broken
            .iter()
            .any(|&(mesh, target)| uses[mesh].has_weight(target)))
    }

    /// Writes the scene's pose over the mesh that came with this, and returns the space that it is
    /// in: the one given, or else the one that the options ask for.
    pub fn write(
        &mut self,
        scene: &PosedScene<'_>,
        options: &Flatten,
        space: Option<Space>,
        mesh: &mut WorldMesh,
    ) -> Result<Space> {
        let Self {
            loaded,
            sources,
            lengths,
            ..
        } = self;
        let threads = scene.source.threads;
        self.tangents
            .update(scene, loaded, sources, threads, &mut self.budget.clone())?;
        let (mut warnings, needs) = (loaded.warnings.clone(), options.material_needs());
        let materials = loaded
            .materials
            .iter()
            .map(|it| it.posed(scene, needs, &mut warnings));
        let materials = materials.collect::<Result<Vec<_>>>()?;

        // Frames read the ranges while the rest of the mesh is written.
        let ranges = mem::take(&mut mesh.ranges);
        let inputs = FrameInputs {
            scene,
            loaded,
            ranges: &ranges,
            sources,
            materials: &materials,
            tangents: &self.tangents,
            bindings: self.bindings.as_ref(),
            is_bind_pose: options.bind_pose,
        };
        let space = space.map_or_else(|| find_space(inputs, *lengths, options, mesh), Ok)?;
        let frame = &Frame::new(inputs, space);
        vertices::write(frame, loaded.attributes, lengths.vertices, mesh)?;
        write_indices(frame, *lengths, &mut self.windings, mesh)?;

        let columns = Columns {
            frame,
            vertices: lengths.vertices,
            threads,
        };
        if let Some(surfaces) = &self.surfaces {
            mesh.texturing = None;
            surfaces.apply(&columns, mesh)?;
            mesh.uvs.take_if(|_| !loaded.attributes.uvs);
        }
        mesh.attributes.clear();
        for (position, column) in loaded.named.iter().enumerate() {
            mesh.attributes.push(columns.named(position, column)?);
        }
        if options.rows {
            mesh.attributes.push(columns.rows()?);
        }
        if let Some(bindings) = self.bindings.as_ref().filter(|_| options.rig) {
            mesh.attributes
                .extend(columns.influences(bindings.influences)?);
            mesh.skeleton = Some(bindings.rig.skeleton(scene, space.matrix(), space.unit)?);
        }

        (mesh.ranges, mesh.warnings) = (ranges, warnings.into_lines());
        Ok(space)
    }
}

/// Writes those indices that are not as `windings` says they were last written.
fn write_indices(
    frame: &Frame<'_>,
    lengths: Lengths,
    windings: &mut Vec<Winding>,
    mesh: &mut WorldMesh,
) -> Result<()> {
    let (threads, is_first) = (mesh.view().threads(), windings.is_empty());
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
        fit: None,
    };
    let fit = options.fit()?;
    if !options.recenter && fit.is_none() {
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
            let reach =
                |&position: &[f32; 3]| Vec3::from(position).as_dvec3().distance_squared(middle);
            space.unit = match fit.filter(|_| longest > 0.0) {
                Some(Fit::Box) => longest,
                Some(Fit::Sphere) => mesh.positions.iter().map(reach).fold(0.0, f64::max).sqrt(),
                None => 1.0,
            };
            break;
        }
    }
    Ok(Space { fit, ..space })
}
