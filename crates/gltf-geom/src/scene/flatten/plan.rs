//! Decides from the JSON what each placed primitive contributes, and lists the reads for that.

use std::collections::{HashMap, HashSet};

use super::material::{Material, Materials, Needs};
use super::morph::Attribute;
use super::named::NamedColumn;
use super::options::{Flatten, Want};
use super::skinning::Skinning;
use super::topology::Connectivity;
use super::warnings::Warnings;
use crate::accessor::Layout;
use crate::decode::{Plan, ReadAs, StreamId};
use crate::error::{ErrorKind, Result};
use crate::memory::{self, Budget, interrupt};
use crate::mesh::generate::Request;
use crate::mesh::{IndexRule, Mode, Primitive, Semantic};
use crate::scene::PosedScene;
use crate::scene::faults::is_malformed;
use crate::source::Source;

/// Which attributes the flattened mesh has, besides positions.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct VertexAttributes {
    pub normals: bool,
    pub tangents: bool,
    pub uvs: bool,
    /// Whether UVs are written to look textures up, even if the mesh is not to keep them.
    pub texture_uvs: bool,
    pub colors: bool,
}

impl VertexAttributes {
    /// The bytes of one vertex, with its position.
    pub fn vertex_size(self) -> usize {
        let sizes = [
            (self.normals, 12),
            (self.tangents, 16),
            (self.uvs || self.texture_uvs, 8),
            (self.colors, 16),
        ];
        sizes.into_iter().fold(12, |total, (is_present, size)| {
            total + usize::from(is_present) * size
        })
    }
}

/// Which morph targets to decode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Targets {
    /// For one pose, those with weight are enough.
    Weighted,
    All,
}

/// How far an attribute is checked before it is planned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Checks {
    Layout,
    /// It is also read once, which finds faults such as a sparse index that is out of range.
    Values,
}

/// One primitive, however often it is placed.
pub(super) struct PlannedPrimitive<'s> {
    pub primitive: Primitive<'s>,
    /// 3 for triangles, 2 for lines, 1 for points.
    pub corners: u8,
    /// The position in [`FlattenPlan::topologies`].
    pub topology: u32,
    /// The position in [`FlattenPlan::materials`].
    pub material: u32,
    pub positions: Attribute,
    /// Boxed, because most meshes are flattened without any of it.
    pub optional: Option<Box<OptionalAttributes>>,
}

#[derive(Default)]
pub(super) struct OptionalAttributes {
    pub normals: Option<Attribute>,
    pub tangents: Option<Attribute>,
    pub uvs: Option<Attribute>,
    pub colors: Option<Attribute>,
    /// The UVs that tangents are generated from.
    pub tangent_uvs: Option<Attribute>,
    /// One for each of [`FlattenPlan::named`].
    pub named: Vec<Option<Attribute>>,
    /// The joints and the weights of each set.
    pub influences: Vec<[StreamId; 2]>,
}

impl PlannedPrimitive<'_> {
    pub fn influences(&self) -> &[[StreamId; 2]] {
        self.optional
            .as_ref()
            .map_or(&[], |optional| &optional.influences)
    }

    /// The further passes over each vertex: one for each list of offsets and each set of joints.
    pub fn passes(&self) -> usize {
        let optional = self.optional.iter();
        let attributes = optional.flat_map(|it| {
            [
                &it.normals,
                &it.tangents,
                &it.uvs,
                &it.colors,
                &it.tangent_uvs,
            ]
            .into_iter()
            .chain(&it.named)
        });
        let targets: usize = attributes
            .flatten()
            .map(|attribute| attribute.targets.len())
            .sum();
        self.positions.targets.len() + targets + self.influences().len()
    }
}

/// How one topology is to be built.
pub(super) struct PlannedTopology {
    pub connectivity: Connectivity,
    pub numbering: Numbering,
    /// The position of the first primitive to use it.
    pub primitive: usize,
}

/// How a primitive's vertices are numbered in the output. It never depends on the pose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Numbering {
    /// The stored vertices that are in use, in their order.
    Stored,
    /// A vertex for each corner, whose missing values are generated for each pose.
    PerCorner,
    /// Missing values are generated once, and stored vertices are split where those differ.
    Split(Request),
}

pub(super) struct FlattenPlan<'s> {
    pub reads: Plan<'s>,
    pub attributes: VertexAttributes,
    pub named: Vec<NamedColumn>,
    /// In the order of their meshes.
    pub primitives: Vec<PlannedPrimitive<'s>>,
    pub topologies: Vec<PlannedTopology>,
    /// About how many bytes of work the topologies are.
    pub work: usize,
    pub materials: Vec<Material>,
    /// The mesh and the number of each broken morph target that was left out for having no weight.
    pub broken_targets: Vec<(usize, usize)>,
    pub warnings: Warnings,
}

impl<'s> FlattenPlan<'s> {
    pub fn new(
        source: &'s Source<'s>,
        scene: &PosedScene<'_>,
        options: &Flatten,
        targets: Targets,
        checks: Checks,
        budget: Budget<'s>,
    ) -> Result<Self> {
        let uses = MeshUse::all(source, scene)?;
        // A primitive without positions is not drawn (§3.7.2.1).
        let primitives = (0..uses.len())
            .filter(|&mesh| uses[mesh].is_placed)
            .flat_map(|mesh| Primitive::in_mesh(source, mesh))
            .filter(may_have_positions);
        let count = primitives.clone().count();

        let mut planner = Planner {
            plan: Self {
                reads: Plan::new(source, budget)?,
                attributes: VertexAttributes::default(),
                named: Vec::new(),
                primitives: memory::prepared(count)?,
                topologies: Vec::new(),
                work: 0,
                materials: Vec::new(),
                broken_targets: Vec::new(),
                warnings: Warnings::default(),
            },
            options,
            targets,
            checks,
            uses: &uses,
            materials: Materials::new(),
            shared_topologies: HashMap::new(),
        };
        let json = primitives.clone().map(|primitive| primitive.json);
        let is_skinned = uses.iter().any(|used| used.is_skinned);
        let is_wanted = |name: &str| match Semantic::from_name(name) {
            _ if options.attributes.iter().any(|named| named == name) => true,
            Some(Semantic::Position) => true,
            Some(Semantic::Normal) => [options.normals, options.tangents] != [Want::Never; 2],
            Some(Semantic::Tangent) => options.tangents != Want::Never,
            Some(Semantic::TexCoord(_)) => {
                options.uvs != Want::Never
                    || options.tangents == Want::Always
                    || options.is_textured()
            }
            Some(Semantic::Color(0)) => {
                options.colors != Want::Never || options.material_needs().color
            }
            Some(Semantic::Joints(_) | Semantic::Weights(_)) => is_skinned,
            Some(Semantic::Color(_)) | None => false,
        };
        source.unpack_draco_only(json, is_wanted, &mut planner.plan.reads.budget)?;
        planner.plan.reads.expect(2 * count)?;

        planner.plan.attributes = planner.choose_attributes(primitives.clone())?;
        let named = options
            .attributes
            .iter()
            .map(|name| NamedColumn::of(name, primitives.clone()));
        planner.plan.named = named.collect::<Result<_>>()?;
        for primitive in primitives {
            interrupt::tick();
            planner.add(primitive)?;
        }
        Ok(Self {
            materials: planner.materials.list,
            ..planner.plan
        })
    }
}

/// How the placements use one mesh.
#[derive(Clone, Default)]
pub(super) struct MeshUse {
    is_placed: bool,
    is_skinned: bool,
    /// For each of the first morph targets, whether it has weight anywhere.
    weighted: Vec<bool>,
}

impl MeshUse {
    /// One for each of the file's meshes.
    pub fn all(source: &Source<'_>, scene: &PosedScene<'_>) -> Result<Vec<Self>> {
        let meshes = source.document.meshes.len();
        let mut uses = memory::with_capacity(meshes)?;
        uses.resize(meshes, Self::default());
        let mut seen = HashSet::new();
        // The instances of one node all use its mesh alike.
        let placements = scene.placements().iter();
        for placement in placements.filter(|placement| placement.instance().unwrap_or(0) == 0) {
            let (used, weights) = (&mut uses[placement.mesh()], scene.weights(placement));
            used.is_placed = true;
            used.is_skinned |= placement.skin().is_some();
            // Many placements may share one long list, which belongs to one mesh.
            if weights.is_empty() || !seen.insert(weights.as_ptr()) {
                continue;
            }
            used.weighted
                .resize(used.weighted.len().max(weights.len()), false);
            for (weighted, &weight) in used.weighted.iter_mut().zip(weights) {
                *weighted |= weight != 0.0;
            }
        }
        Ok(uses)
    }

    pub fn has_weight(&self, target: usize) -> bool {
        self.weighted.get(target) == Some(&true)
    }
}

fn has(primitive: &Primitive<'_>, name: &str) -> bool {
    primitive.json.attributes.get(name).is_some()
}

/// A primitive whose attributes cannot be read must not pass for one that has none.
fn may_have_positions(primitive: &Primitive<'_>) -> bool {
    let mesh = primitive.source.document.meshes[primitive.mesh()].lenient();
    has(primitive, "POSITION")
        || mesh.primitives[primitive.index()]
            .needing(&["attributes"])
            .is_err()
}

fn has_uvs(primitive: &Primitive<'_>) -> bool {
    primitive
        .attribute_names()
        .any(|name| name.starts_with("TEXCOORD_"))
}

/// Whether a primitive has a triangle. A fault that hides the answer is reported later.
fn has_triangles(primitive: &Primitive<'_>) -> bool {
    let count = || -> Result<_> {
        let indices = primitive.index_layout()?;
        indices.map_or_else(|| primitive.vertex_count(), |indices| Ok(indices.count()))
    };
    primitive.mode().is_ok_and(Mode::is_triangles) && count().is_ok_and(|count| count >= 3)
}

struct Planner<'s, 'p> {
    plan: FlattenPlan<'s>,
    options: &'p Flatten,
    targets: Targets,
    checks: Checks,
    uses: &'p [MeshUse],
    materials: Materials,
    /// The topologies whose indices, or lack of them, more than one primitive may have.
    shared_topologies: HashMap<(Connectivity, Numbering), u32>,
}

impl<'s> Planner<'s, '_> {
    fn choose_attributes(
        &mut self,
        primitives: impl Iterator<Item = Primitive<'s>> + Clone,
    ) -> Result<VertexAttributes> {
        let options = self.options;
        let tangents = match options.tangents {
            Want::IfPresent => self.all_have_tangents(primitives.clone())?,
            want => want == Want::Always,
        };
        let mut is_wanted = |want: Want,
                             semantic: fn(&Material) -> Semantic,
                             may_have: fn(&Primitive<'_>) -> bool|
         -> Result<bool> {
            if want != Want::IfPresent {
                return Ok(want == Want::Always);
            }
            for primitive in primitives.clone().filter(may_have) {
                let material = self.material(&primitive, false)?;
                let semantic = semantic(&self.materials.list[material]);
                if self.layout(&primitive, None, semantic, false)?.is_some() {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        Ok(VertexAttributes {
            normals: tangents
                || is_wanted(
                    options.normals,
                    |_| Semantic::Normal,
                    |it| has(it, "NORMAL"),
                )?,
            tangents,
            texture_uvs: false,
            uvs: is_wanted(
                options.uvs,
                |material| Semantic::TexCoord(material.uv_set),
                has_uvs,
            )?,
            colors: options.material_needs().color
                || is_wanted(
                    options.colors,
                    |_| Semantic::Color(0),
                    |it| has(it, "COLOR_0"),
                )?,
        })
    }

    /// Whether some primitive has tangents, and no triangle lacks them.
    fn all_have_tangents(
        &mut self,
        primitives: impl Iterator<Item = Primitive<'s>> + Clone,
    ) -> Result<bool> {
        if !primitives
            .clone()
            .any(|primitive| has(&primitive, "TANGENT"))
        {
            return Ok(false);
        }
        let mut any = false;
        for primitive in primitives {
            // Without normals, tangents are disregarded (§3.7.2.1).
            let is_usable = self
                .layout(&primitive, None, Semantic::Normal, false)?
                .is_some()
                && self
                    .layout(&primitive, None, Semantic::Tangent, false)?
                    .is_some();
            if !is_usable && has_triangles(&primitive) {
                return Ok(false);
            }
            any |= is_usable;
        }
        Ok(any)
    }

    fn add(&mut self, primitive: Primitive<'s>) -> Result<()> {
        let mode = primitive.mode()?;
        let missing = || {
            primitive.blame(
                ErrorKind::Missing {
                    property: "POSITION",
                }
                .into(),
            )
        };
        let positions = self.attribute(&primitive, Semantic::Position, true)?;
        let positions = positions.ok_or_else(missing)?;

        let VertexAttributes {
            normals,
            uvs,
            colors,
            ..
        } = self.plan.attributes;
        let (material, optional, request) = if normals
            || uvs
            || colors
            || !self.plan.named.is_empty()
            || self.uses[primitive.mesh()].is_skinned
        {
            let (material, optional, request) = self.optional_attributes(&primitive, mode)?;
            (material, Some(Box::new(optional)), request)
        } else {
            (self.material(&primitive, false)?, None, Request::default())
        };

        let topology = self.topology(&primitive, mode, request);
        self.plan.primitives.push(PlannedPrimitive {
            primitive,
            corners: mode.corners() as u8,
            topology: topology.map_err(|error| primitive.blame(error))?,
            material: material as u32,
            positions,
            optional,
        });
        Ok(())
    }

    /// A primitive's material, its other attributes, and what has to be generated for it.
    fn optional_attributes(
        &mut self,
        primitive: &Primitive<'s>,
        mode: Mode,
    ) -> Result<(usize, OptionalAttributes, Request)> {
        let (wanted, options) = (self.plan.attributes, self.options);
        let is_named = |want| want == Want::Always;
        let (mut optional, mut request) = (OptionalAttributes::default(), Request::default());

        if wanted.normals {
            let is_required = is_named(options.normals) || is_named(options.tangents);
            optional.normals = self.attribute(primitive, Semantic::Normal, is_required)?;
            request.normals = optional.normals.is_none() && mode.is_triangles();
        }
        if wanted.tangents && optional.normals.is_some() {
            optional.tangents =
                self.attribute(primitive, Semantic::Tangent, is_named(options.tangents))?;
        }
        if wanted.colors {
            let is_required = is_named(options.colors) || options.material_needs().color;
            optional.colors = self.attribute(primitive, Semantic::Color(0), is_required)?;
        }

        let generates_tangents =
            is_named(options.tangents) && optional.tangents.is_none() && mode.is_triangles();
        let slot = self.material(primitive, generates_tangents)?;
        let Material {
            uv_set,
            normal_uv_set,
            has_texture,
            ..
        } = self.materials.list[slot];
        let is_textured = options.is_textured() && has_texture;
        if wanted.uvs || is_textured {
            let is_required = is_named(options.uvs) || is_textured;
            optional.uvs = self.attribute(primitive, Semantic::TexCoord(uv_set), is_required)?;
            self.plan.attributes.texture_uvs |= is_textured;
            self.materials.list[slot].maps_uvs |= optional.uvs.is_some();
        }
        if generates_tangents {
            optional.tangent_uvs =
                self.attribute(primitive, Semantic::TexCoord(normal_uv_set), true)?;
            request.tangent_uv_set = optional.tangent_uvs.as_ref().map(|_| normal_uv_set);
        }
        if self.uses[primitive.mesh()].is_skinned {
            optional.influences = Skinning::request(primitive, &mut self.plan.reads)?;
        }
        for column in &self.plan.named {
            let is_decoded = |&target: &usize| {
                self.targets == Targets::All || self.uses[primitive.mesh()].has_weight(target)
            };
            let targets = (0..primitive.json.targets.len()).filter(is_decoded);
            optional
                .named
                .push(column.request(primitive, targets, &mut self.plan.reads)?);
        }
        Ok((slot, optional, request))
    }

    fn material(&mut self, primitive: &Primitive<'_>, generates_tangents: bool) -> Result<usize> {
        let needs = self.options.material_needs();
        let needs = Needs {
            uvs: needs.uvs && has_uvs(primitive),
            tangents: generates_tangents && has_uvs(primitive),
            ..needs
        };
        self.materials
            .slot(primitive, needs, &mut self.plan.warnings)
    }

    /// The layout of an attribute or of its offsets; `None` if it is absent, or is treated so.
    fn layout(
        &mut self,
        primitive: &Primitive<'_>,
        target: Option<usize>,
        semantic: Semantic,
        is_required: bool,
    ) -> Result<Option<Layout>> {
        let error = match self.checked_layout(primitive, target, semantic) {
            Err(error) => error,
            found => return found,
        };
        let name = semantic.name();
        let target = target.map_or(String::new(), |target| format!(", morph target {target}"));
        let (mesh, index) = (primitive.mesh(), primitive.index());
        let what = format_args!("{name} of mesh {mesh}, primitive {index}{target}");
        self.plan.warnings.tolerate(Err(error), is_required, what)
    }

    fn checked_layout(
        &mut self,
        primitive: &Primitive<'_>,
        target: Option<usize>,
        semantic: Semantic,
    ) -> Result<Option<Layout>> {
        let layout = primitive.semantic_layout(target, semantic)?;
        if let Some(layout) = layout.as_ref().filter(|_| self.checks == Checks::Values) {
            layout.spend(&mut self.plan.reads.budget, size_of::<[f32; 4]>())?;
            primitive.accessor(layout.clone()).floats().read::<f32>()?;
        }
        Ok(layout)
    }

    fn attribute(
        &mut self,
        primitive: &Primitive<'_>,
        semantic: Semantic,
        is_required: bool,
    ) -> Result<Option<Attribute>> {
        let Some(layout) = self.layout(primitive, None, semantic, is_required)? else {
            return Ok(None);
        };
        let (base, mut targets) = (self.plan.reads.add(layout, ReadAs::Floats)?, Vec::new());
        for target in 0..primitive.json.targets.len() {
            let layout = if self.uses[primitive.mesh()].has_weight(target) {
                self.layout(primitive, Some(target), semantic, is_required)?
            } else if self.targets == Targets::Weighted {
                None
            } else {
                self.checked_layout(primitive, Some(target), semantic)
                    .or_else(|error| {
                        self.plan.broken_targets.push((primitive.mesh(), target));
                        if is_malformed(&error) {
                            Ok(None)
                        } else {
                            Err(error)
                        }
                    })?
            };
            if let Some(layout) = layout {
                targets.push((target, self.plan.reads.add(layout, ReadAs::Floats)?));
            }
        }
        Ok(Some(Attribute {
            base,
            targets: targets.into(),
        }))
    }

    fn topology(&mut self, primitive: &Primitive<'_>, mode: Mode, request: Request) -> Result<u32> {
        let FlattenPlan {
            reads,
            topologies,
            primitives,
            work,
            ..
        } = &mut self.plan;
        let (vertices, layout) = (primitive.vertex_count()?, primitive.index_layout()?);
        let length = layout.as_ref().map_or(vertices, Layout::count);
        let known_streams = reads.len();
        let add = |layout| {
            let rule = IndexRule::new(primitive, mode, vertices, &layout);
            reads.add(layout, ReadAs::Indices).map(|id| (id, rule))
        };
        let connectivity = Connectivity {
            mode,
            vertices,
            indices: layout.map(add).transpose()?,
        };

        let numbering = if request.is_empty() {
            Numbering::Stored
        } else if connectivity.shares_vertices() && request.can_share(primitive) {
            Numbering::Split(request)
        } else {
            Numbering::PerCorner
        };

        // Indices that are new to the plan make a new topology, which saves hashing most of them.
        let new = topologies.len() as u32;
        if reads.len() == known_streams && !matches!(numbering, Numbering::Split(_)) {
            match *self
                .shared_topologies
                .entry((connectivity, numbering))
                .or_insert(new)
            {
                known if known < new => return Ok(known),
                _ => {}
            }
        }

        let corners = mode
            .items(length as u64)
            .saturating_mul(mode.corners() as u64);
        reads.budget.spend(corners, 4)?;
        *work += corners as usize + 256;
        if let Numbering::Split(request) = numbering {
            request.cost().spend(corners as usize, &mut reads.budget)?;
            *work += corners as usize * request.cost().bytes_per_corner;
        }
        let primitive = primitives.len();
        memory::push(
            topologies,
            PlannedTopology {
                connectivity,
                numbering,
                primitive,
            },
        )?;
        Ok(new)
    }
}
