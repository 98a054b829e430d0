//! Decides what each placed primitive needs, and adds that to the plan.

use std::collections::{HashMap, HashSet};

use super::material::Look;
use super::shapes::{Attribute, Extras, Has, Shape, Targets};
use super::skinning::Skinning;
use super::topology::Recipe;
use super::{Flatten, Want};
use crate::decode::{Plan, Words};
use crate::error::Result;
use crate::memory;
use crate::mesh::{IndexRule, Meaning, Primitive};
use crate::scene::PosedScene;
use crate::source::Source;

/// How the placements use one mesh.
#[derive(Clone, Default)]
pub(super) struct Use {
    pub is_placed: bool,
    is_skinned: bool,
    /// For each of the first morph targets, whether it has weight anywhere.
    weighted: Vec<bool>,
}

pub(super) fn uses(source: &Source<'_>, scene: &PosedScene<'_>) -> Result<Vec<Use>> {
    let meshes = &source.document.meshes;
    let mut uses = memory::with_capacity(meshes.len())?;
    uses.resize(meshes.len(), Use::default());
    let mut seen = HashSet::new();
    // The instances of one node all use its mesh alike.
    for placement in scene
        .placements()
        .iter()
        .filter(|placement| placement.instance().unwrap_or(0) == 0)
    {
        let (used, weights) = (&mut uses[placement.mesh()], scene.weights(placement));
        used.is_placed = true;
        used.is_skinned |= placement.skin().is_some();
        // Many placements may share one long list, which belongs to one mesh.
        if weights.is_empty() || !seen.insert(weights.as_ptr()) {
            continue;
        }
        used.weighted
            .resize(used.weighted.len().max(weights.len()), false);
        used.weighted
            .iter_mut()
            .zip(weights)
            .for_each(|(weighted, &weight)| *weighted |= weight != 0.0);
    }
    Ok(uses)
}

pub(super) fn has(primitive: &Primitive<'_>, meaning: Meaning) -> bool {
    primitive.json.attributes.get(&meaning.name()).is_some()
}

/// The distinct recipes, each with the first primitive to use it.
#[derive(Default)]
pub(super) struct Recipes<'s> {
    pub list: Vec<(Recipe, Primitive<'s>)>,
    /// The recipes whose indices, or lack of them, more than one primitive may have.
    shared: HashMap<Recipe, usize>,
    pub work: usize,
}

pub(super) struct Loader<'s, 'o> {
    pub plan: Plan<'s>,
    targets: Targets,
    options: &'o Flatten,
    pub has: Has,
    looks: HashMap<usize, Look>,
    pub recipes: Recipes<'s>,
}

impl<'s, 'o> Loader<'s, 'o> {
    pub fn new(plan: Plan<'s>, targets: Targets, options: &'o Flatten) -> Self {
        Self {
            plan,
            targets,
            options,
            has: Has::default(),
            looks: HashMap::new(),
            recipes: Recipes::default(),
        }
    }

    pub fn attributes(&mut self, primitives: impl Iterator<Item = Primitive<'s>>) -> Result<Has> {
        let Flatten {
            normals,
            tangents,
            uvs,
            colors,
            material_colors,
            ..
        } = *self.options;
        let mut any = Has::default();
        for primitive in
            primitives.take_while(|_| [normals, tangents, uvs, colors].contains(&Want::IfPresent))
        {
            any.normals |= has(&primitive, Meaning::Normal);
            // Without normals, tangents are disregarded (§3.7.2.1).
            any.tangents |= has(&primitive, Meaning::Normal) && has(&primitive, Meaning::Tangent);
            any.colors |= has(&primitive, Meaning::Color(0));
            any.uvs = any.uvs
                || (uvs == Want::IfPresent
                    && has(&primitive, Meaning::TexCoord(self.look(&primitive)?.uv_set)));
        }
        let decide =
            |want, is_present| want == Want::Always || (want == Want::IfPresent && is_present);
        let tangents = decide(tangents, any.tangents);
        let (normals, uvs) = (
            tangents || decide(normals, any.normals),
            decide(uvs, any.uvs),
        );
        Ok(Has {
            normals,
            tangents,
            uvs,
            colors: material_colors || decide(colors, any.colors),
        })
    }

    fn look(&mut self, primitive: &Primitive<'_>) -> Result<Look> {
        // A material that can change nothing is not read, so a fault in it does not matter.
        let has_uvs = || {
            primitive
                .attribute_names()
                .any(|name| name.starts_with("TEXCOORD_"))
        };
        if !(self.options.material_colors || has_uvs()) {
            return Ok(Look::default());
        }
        let Some(index) = Look::index(primitive)? else {
            return Ok(Look::default());
        };
        let materials = primitive.source.materials()?;
        Ok(*self
            .looks
            .entry(index)
            .or_insert_with(|| Look::of(&materials[index])))
    }

    pub fn shape(&mut self, primitive: Primitive<'s>, used: &Use) -> Result<Shape<'s>> {
        let mode = primitive.mode()?;
        let positions = self.attribute(&primitive, Meaning::Position, used)?;
        let positions = positions.ok_or_else(|| {
            primitive.blame(
                crate::ErrorKind::Missing {
                    property: "POSITION",
                }
                .into(),
            )
        })?;
        let needs_extras = used.is_skinned || self.has.normals || self.has.uvs || self.has.colors;
        let extras = needs_extras
            .then(|| {
                self.extras(&primitive, mode.is_triangles(), used)
                    .map(Box::new)
            })
            .transpose()?;

        let generates = |extras: &Extras| {
            (self.has.normals && extras.normals.is_none()) || extras.tangent_uvs.is_some()
        };
        let unweld = mode.is_triangles() && extras.as_deref().is_some_and(generates);
        let topology = self
            .topology(primitive, mode, unweld)
            .map_err(|error| primitive.blame(error))?;
        Ok(Shape {
            primitive,
            corners: mode.corners(),
            topology,
            positions,
            extras,
        })
    }

    fn extras(
        &mut self,
        primitive: &Primitive<'s>,
        is_triangles: bool,
        used: &Use,
    ) -> Result<Extras> {
        let (wanted, mut extras) = (self.has, Extras::default());
        if wanted.uvs || wanted.tangents || self.options.material_colors {
            extras.look = self.look(primitive)?;
            extras.look.base_color = extras
                .look
                .base_color
                .filter(|_| self.options.material_colors);
        }
        let mut load = |is_wanted: bool, meaning| {
            if is_wanted {
                self.attribute(primitive, meaning, used)
            } else {
                Ok(None)
            }
        };
        extras.normals = load(wanted.normals, Meaning::Normal)?;
        extras.tangents = load(
            wanted.tangents && extras.normals.is_some(),
            Meaning::Tangent,
        )?;
        extras.uvs = load(wanted.uvs, Meaning::TexCoord(extras.look.uv_set))?;
        extras.colors = load(wanted.colors, Meaning::Color(0))?;
        let generates = wanted.tangents && extras.tangents.is_none() && is_triangles;
        extras.tangent_uvs =
            load(generates, Meaning::TexCoord(extras.look.normal_uv_set))?.map(|uvs| uvs.base);
        if used.is_skinned {
            extras.influences = Skinning::request(primitive, &mut self.plan)?;
        }
        Ok(extras)
    }

    fn attribute(
        &mut self,
        primitive: &Primitive<'_>,
        meaning: Meaning,
        used: &Use,
    ) -> Result<Option<Attribute>> {
        let Some(layout) = primitive.meant(None, meaning)? else {
            return Ok(None);
        };
        let (base, mut targets) = (self.plan.add(layout, Words::Floats)?, Vec::new());
        for target in 0..primitive.json.targets.len() {
            if (self.targets == Targets::All || used.weighted.get(target) == Some(&true))
                && let Some(layout) = primitive.meant(Some(target), meaning)?
            {
                targets.push((target, self.plan.add(layout, Words::Floats)?));
            }
        }
        Ok(Some(Attribute {
            base,
            targets: targets.into(),
        }))
    }

    fn topology(
        &mut self,
        primitive: Primitive<'s>,
        mode: crate::Mode,
        unweld: bool,
    ) -> Result<usize> {
        let (vertices, layout) = (primitive.vertex_count()?, primitive.index_layout()?);
        let (index_count, known) = (
            layout.as_ref().map(|layout| layout.count()),
            self.plan.len(),
        );
        let add = |layout| {
            let rule = IndexRule::new(&primitive, mode, vertices, &layout);
            self.plan.add(layout, Words::Indices).map(|id| (id, rule))
        };
        let recipe = Recipe {
            mode,
            vertices,
            indices: layout.map(add).transpose()?,
            unweld,
        };

        // Indices that are new to the plan make a new recipe, which saves hashing most of them.
        let Recipes { list, shared, work } = &mut self.recipes;
        if self.plan.len() == known {
            match *shared.entry(recipe).or_insert(list.len()) {
                number if number < list.len() => return Ok(number),
                _ => {}
            }
        }
        let corners = recipe.most_corners(index_count);
        self.plan.budget.spend(corners, 4)?;
        *work += corners as usize + 256;
        memory::push(list, (recipe, primitive))?;
        Ok(list.len() - 1)
    }
}
