//! Converts one vertex set: its values, its order and its indices.

use glam::DVec3;

use super::accessors::{Content, Usage};
use super::array::{Array, vertex_stride};
use super::directions;
use super::options::Convert;
use super::order::{self, FirstUse};
use super::precision::Precision;
use super::quantize::{self, Grid, Rounded, Rounding};
use super::report::Errors;
use super::vertex_set::{Attribute, Draw, Kind, VertexSet, is_draco};
use crate::element::ComponentType::{F32, I8, I16, U8, U16, U32};
use crate::element::Format;
use crate::error::Result;
use crate::memory::{self, Threads};
use crate::mesh::{Mode, Semantic};
use crate::source::{Place, Source, Window};

/// Rounding a byte takes about as long as writing this many bytes of fresh memory.
pub(super) const ROUNDING_COST: usize = 4;
/// Colours have no bound to choose. They become bytes if they came from bytes, and otherwise 16 bits.
const COLOR_ERROR: f64 = 1.0 / 65535.0;
/// A morphed direction keeps its bound for as long as morphing leaves it this long.
const SHORTEST_MORPHED: f64 = 0.25;

/// What a vertex set becomes.
#[derive(Default)]
pub(super) struct Geometry<'s> {
    /// One for each of the set's attributes.
    pub attributes: Vec<Content<'s>>,
    /// One for each of the set's draws.
    pub indices: Vec<Option<(Content<'s>, Usage)>>,
    pub errors: Errors,
}

pub(super) struct Converter<'a, 's> {
    pub source: &'s Source<'s>,
    pub options: &'a Convert,
    pub set: &'a VertexSet<'s>,
    /// `None` unless quantizing.
    pub precision: Option<&'a Precision>,
    /// The threads for a set that has them to itself.
    pub threads: Option<Threads>,
}

/// The greatest errors in a set's own units: those of its values, and then of their morph offsets.
#[derive(Default)]
struct LocalErrors {
    position: [f64; 2],
    morphed_direction: [f64; 2],
    direction: f64,
    uv: f64,
    has_moved_weights: bool,
}

impl<'s> Converter<'_, 's> {
    pub fn run(&self, window: &mut Window) -> Result<Geometry<'s>> {
        let (set, mut local) = (self.set, LocalErrors::default());
        let convert = |window: &mut Window, attribute: &Attribute| {
            let mut errors = LocalErrors::default();
            Ok((self.attribute(window, attribute, &mut errors)?, errors))
        };
        let converted: Vec<_> = match self.threads {
            Some(threads) => {
                let work = set.decoded_size().saturating_mul(ROUNDING_COST);
                threads.map(work, &set.attributes, |it| {
                    convert(&mut Window::default(), it)
                })?
            }
            None => set
                .attributes
                .iter()
                .map(|it| convert(window, it))
                .collect::<Result<_>>()?,
        };
        converted
            .iter()
            .for_each(|(_, errors)| local.include(errors));
        let mut changed = Vec::from_iter(converted.into_iter().map(|(array, _)| array));
        if let Some(precision) = self.precision {
            local.has_moved_weights = self.weights(window, precision, &mut changed)?;
        }
        let errors = self
            .precision
            .map(|it| local.in_world(it, set.uv_scale))
            .unwrap_or_default();

        let mut indices = memory::with_capacity(set.draws.len())?;
        if self.may_reorder(&changed) {
            let mut has_restart = false;
            for draw in &set.draws {
                let read = draw.read(window, set.count)?;
                has_restart |= read.as_ref().is_some_and(|(_, restart)| restart.is_some());
                indices.push(read.map(|(array, _)| array.into_words()));
            }
            if !has_restart {
                return Ok(Geometry {
                    errors,
                    ..self.reorder(window, changed, indices)?
                });
            }
        }
        let content = |(array, attribute): (Option<_>, &Attribute)| {
            array.map_or_else(|| Content::Same(attribute.layout.clone()), Content::New)
        };
        Ok(Geometry {
            attributes: changed
                .into_iter()
                .zip(&set.attributes)
                .map(content)
                .collect(),
            indices: set
                .draws
                .iter()
                .map(|draw| self.indices(window, draw))
                .collect::<Result<_>>()?,
            errors,
        })
    }

    fn read(
        &self,
        window: &mut Window,
        attribute: &Attribute,
        format: Format,
    ) -> Result<Array<'s>> {
        Array::read(
            self.source,
            window,
            &attribute.layout,
            format,
            vertex_stride(format),
        )
    }

    /// The attribute's new elements, or `None` if they stay as they are.
    fn attribute(
        &self,
        window: &mut Window,
        attribute: &Attribute,
        errors: &mut LocalErrors,
    ) -> Result<Option<Array<'s>>> {
        let mut format = attribute.exact_format(self.source);
        if self.options.dequantize && attribute.needs_extension(format) {
            format = Format::new(format.element, F32);
        }
        if let Some(precision) = self.precision
            && self.set.count > 0
            && let Some(array) = self.quantize(window, attribute, precision, errors)?
        {
            return Ok(Some(array));
        }
        (format != attribute.layout.format())
            .then(|| self.read(window, attribute, format))
            .transpose()
    }

    fn quantize(
        &self,
        window: &mut Window,
        attribute: &Attribute,
        precision: &Precision,
        errors: &mut LocalErrors,
    ) -> Result<Option<Array<'s>>> {
        let (kind, part) = (attribute.kind, usize::from(attribute.is_offset));
        let compresses = self.options.compresses();
        let rounding = [precision.positions, precision.offsets][part];
        let is_wanted = match kind {
            Kind::Joints if !attribute.is_offset => return self.joints(window, attribute),
            Kind::Position => precision.grid.is_some() || rounding != Rounding::None,
            Kind::Normal | Kind::Tangent => true,
            Kind::TexCoord | Kind::Color => !attribute.is_offset,
            _ => false,
        };
        // What has been rounded once is never rounded again, so errors do not add up.
        if !is_wanted || !attribute.is_float() || (compresses && attribute.is_filtered(self.source))
        {
            return Ok(None);
        }
        let floats = Array::read_floats(self.source, window, &attribute.layout)?;
        if !quantize::are_finite(&floats) {
            return Ok(None);
        }

        // An uneven scale multiplies the tangent of half an angle by at most its anisotropy.
        let in_world = self.options.normal_degrees().min(90.0).to_radians() - precision.weight_turn;
        let angle = 2.0 * ((in_world / 2.0).tan() / precision.stretch.anisotropy).atan();
        let is_morphed = || {
            self.set
                .attributes
                .iter()
                .rev()
                .any(|it| it.is_offset && it.kind == kind)
        };
        let (rounded, worst) = match kind {
            Kind::Position => {
                let mut grid = precision.grid.unwrap_or(Grid::UNIT);
                if attribute.is_offset {
                    grid.origin = DVec3::ZERO;
                }
                (
                    Some(quantize::points(floats.items(), grid, rounding)?),
                    &mut errors.position[part],
                )
            }
            Kind::Normal | Kind::Tangent if attribute.is_offset || is_morphed() => {
                let share = if attribute.is_offset {
                    0.5 / precision.morph
                } else {
                    0.5
                };
                let distance = angle.sin() * SHORTEST_MORPHED * share;
                (
                    morphed_directions(&floats, distance)?,
                    &mut errors.morphed_direction[part],
                )
            }
            Kind::Normal | Kind::Tangent => (
                directions::round(&floats, angle, compresses)?,
                &mut errors.direction,
            ),
            Kind::TexCoord => (self.uvs(&floats)?, &mut errors.uv),
            _ => (
                quantize::normalized(&floats, &[U8, U16], COLOR_ERROR, quantize::difference)?,
                &mut 0.0,
            ),
        };
        Ok(rounded.map(|(array, error)| {
            *worst = error.max(*worst);
            array
        }))
    }

    fn uvs(&self, floats: &Array<'_>) -> Result<Option<Rounded>> {
        let bound = self.options.uv_error() / self.set.uv_scale;
        // The margin covers readers that divide more exactly than floats can.
        let as_integers = |types| {
            quantize::normalized(
                floats,
                types,
                bound - f64::from(f32::EPSILON),
                quantize::difference,
            )
        };
        // Normalized integers have more steps than the bound needs, and compression cannot tell.
        if self.options.compresses() {
            if let Some(rounded) = as_integers(&[U8])? {
                return Ok(Some(rounded));
            }
            if let Some(rounded) = quantize::multiples(floats, bound)? {
                return Ok(Some(rounded));
            }
        }
        as_integers(&[U8, I8, U16, I16])
    }

    /// Joints as bytes, if they are wider and fit.
    fn joints(&self, window: &mut Window, attribute: &Attribute) -> Result<Option<Array<'s>>> {
        let format = attribute.exact_format(self.source);
        if format.component != U16 {
            return Ok(None);
        }
        let fits = self
            .read(window, attribute, format)?
            .items::<u16>()
            .iter()
            .all(|&joint| joint < 256);
        fits.then(|| self.read(window, attribute, Format::new(format.element, U8)))
            .transpose()
    }

    /// Quantizes the weights, whose sets must total 1 together. Returns whether any changed value.
    fn weights(
        &self,
        window: &mut Window,
        precision: &Precision,
        changed: &mut [Option<Array<'s>>],
    ) -> Result<bool> {
        let set = self.set;
        let sets_of =
            |member| Vec::from_iter((0..).map_while(|n| set.find(member, Semantic::Weights(n))));
        let mut lists = Vec::from_iter(set.members.iter().map(sets_of));
        lists.sort_unstable();
        lists.dedup();
        let mut uses = vec![0; set.attributes.len()];
        lists
            .iter()
            .flatten()
            .for_each(|&attribute| uses[attribute] += 1);

        let mut has_moved = false;
        for list in lists {
            // A set that goes with different others in different primitives cannot suit them all.
            if !list
                .iter()
                .all(|&it| uses[it] == 1 && set.attributes[it].is_float())
                || list.is_empty()
            {
                continue;
            }
            let read =
                |&it: &usize| Array::read_floats(self.source, window, &set.attributes[it].layout);
            let floats = list.iter().map(read).collect::<Result<Vec<_>>>()?;
            if let Some((arrays, is_lossy)) = quantize::weights(&floats, precision.weights)? {
                has_moved |= is_lossy;
                list.into_iter()
                    .zip(arrays)
                    .for_each(|(it, array)| changed[it] = Some(array));
            }
        }
        Ok(has_moved)
    }

    /// Checks a draw's indices, and keeps their order.
    fn indices(
        &self,
        window: &mut Window,
        draw: &Draw<'s>,
    ) -> Result<Option<(Content<'s>, Usage)>> {
        let Some((layout, (array, restart))) = draw
            .indices
            .as_ref()
            .zip(draw.read(window, self.set.count)?)
        else {
            return Ok(None);
        };
        // Without vertices, nothing limits the values to what the index codecs can hold.
        if draw.primitive.json.attributes.leading().is_none() {
            return Ok(Some((Content::Same(layout.clone()), Usage::Other)));
        }
        let (stored, narrowest) = (layout.format().component, index_type(self.set.count));
        let component = match stored {
            U8 if self.options.compresses() => U16,
            U32 if self.options.quantize || is_draco(layout) => narrowest,
            U8 | U16 | U32 => stored,
            _ => narrowest,
        };
        let usage = usage_of(draw, array.count);
        if component == stored {
            return Ok(Some((Content::Same(layout.clone()), usage)));
        }
        let mut values = array.into_words();
        if let Some(restart) = restart {
            values
                .iter_mut()
                .filter(|index| **index == restart)
                .for_each(|index| *index = u32::MAX);
        }
        Ok(Some((
            Content::New(Array::of_indices(values, component)?),
            usage,
        )))
    }

    fn is_point_cloud(&self) -> bool {
        self.set
            .draws
            .iter()
            .all(|draw| draw.mode == Mode::Points && draw.indices.is_none())
    }

    fn may_reorder(&self, changed: &[Option<Array<'_>>]) -> bool {
        let set = self.set;
        // What was compressed before has been ordered, and ordering it again would not settle.
        let is_compressed = set
            .layouts()
            .flat_map(|it| it.places())
            .all(|it| matches!(it, Place::Meshopt(_)));
        let can_index = |draw: &Draw<'_>| {
            self.options.quantize && usage_of(draw, set.count) == Usage::Triangles
        };
        let has_indices = |draw: &Draw<'_>| {
            draw.indices
                .as_ref()
                .map_or_else(|| can_index(draw), |it| it.count() > 0)
        };
        self.options.compresses()
            && !set.keeps_order
            && (1..u32::MAX as usize).contains(&set.count)
            && !(is_compressed && changed.iter().all(Option::is_none))
            && (self.is_point_cloud() || set.draws.iter().all(has_indices))
    }

    /// Orders everything for compression. Quantizing also merges equal vertices, and drops unused ones.
    fn reorder(
        &self,
        window: &mut Window,
        changed: Vec<Option<Array<'s>>>,
        indices: Vec<Option<Vec<u32>>>,
    ) -> Result<Geometry<'s>> {
        let (set, merges) = (self.set, self.options.quantize);
        let mut arrays = memory::with_capacity(changed.len())?;
        for (array, attribute) in changed.into_iter().zip(&set.attributes) {
            arrays.push(array.map_or_else(
                || self.read(window, attribute, attribute.layout.format()),
                Ok,
            )?);
        }

        let mut lists = Vec::new();
        let order = if self.is_point_cloud() {
            let position = set
                .attributes
                .iter()
                .find(|it| it.kind == Kind::Position && !it.is_offset);
            let points = position
                .map(|it| Array::read_floats(self.source, window, &it.layout))
                .transpose()?;
            match points.filter(quantize::are_finite) {
                Some(points) => order::sort_points(points.items())?,
                None => (0..set.count as u32).collect(),
            }
        } else {
            lists.extend(
                indices
                    .into_iter()
                    .map(|list| list.unwrap_or_else(|| (0..set.count as u32).collect())),
            );
            if merges {
                let firsts = order::first_equals(&arrays, set.count)?;
                lists
                    .iter_mut()
                    .flatten()
                    .for_each(|index| *index = firsts[*index as usize]);
            }
            let triangles = lists
                .iter_mut()
                .zip(&set.draws)
                .filter(|(list, draw)| usage_of(draw, list.len()) == Usage::Triangles);
            order::sort_triangles(
                triangles.map(|(list, _)| list),
                set.count,
                self.threads.unwrap_or(Threads::ONE),
            )?;
            let mut numbering = FirstUse::new(set.count)?;
            lists.iter_mut().for_each(|list| numbering.renumber(list));
            numbering.into_order(!merges)
        };

        let gather = |array: Array<'s>| array.gather(&order, array.stride).map(Content::New);
        let attributes = arrays.into_iter().map(gather).collect::<Result<_>>()?;
        let mut lists = lists.into_iter();
        let store = |draw| {
            let Some(list) = lists.next() else {
                return Ok(None);
            };
            let usage = usage_of(draw, list.len());
            Ok(Some((
                Content::New(Array::of_indices(list, index_type(order.len()))?),
                usage,
            )))
        };
        Ok(Geometry {
            attributes,
            indices: set.draws.iter().map(store).collect::<Result<_>>()?,
            errors: Errors::default(),
        })
    }
}

impl LocalErrors {
    fn include(&mut self, other: &Self) {
        let max = |a: [f64; 2], b: [f64; 2]| [a[0].max(b[0]), a[1].max(b[1])];
        self.position = max(self.position, other.position);
        self.morphed_direction = max(self.morphed_direction, other.morphed_direction);
        self.direction = self.direction.max(other.direction);
        self.uv = self.uv.max(other.uv);
    }

    fn in_world(&self, precision: &Precision, uv_scale: f64) -> Errors {
        // An unbounded factor leaves values exact, and must not make their error NaN.
        let times = |error: f64, factor: f64| if error == 0.0 { 0.0 } else { error * factor };
        let morphed = |[own, offset]: [f64; 2]| own + times(offset, precision.morph);
        let (weights, turn) = match self.has_moved_weights {
            true => (precision.weight_error, precision.weight_turn),
            false => (0.0, 0.0),
        };
        let angle = self.direction.max(
            (morphed(self.morphed_direction) / SHORTEST_MORPHED)
                .min(1.0)
                .asin(),
        );
        Errors {
            position: times(morphed(self.position), precision.stretch.scale)
                + weights
                + precision.matrix_error,
            normal: (2.0 * times((angle / 2.0).tan(), precision.stretch.anisotropy).atan() + turn)
                .to_degrees(),
            uv: times(self.uv, uv_scale),
        }
    }
}

/// Rounds directions that are summed with others, so that their lengths matter too.
fn morphed_directions(floats: &Array<'_>, distance: f64) -> Result<Option<Rounded>> {
    let rounded = quantize::normalized(
        floats,
        &[I8, I16],
        distance / 3_f64.sqrt(),
        quantize::difference,
    )?;
    Ok(rounded.map(|(array, error)| (array, error * 3_f64.sqrt())))
}

/// The narrowest index type that GPUs are quick with. Its greatest value is no index.
fn index_type(vertices: usize) -> crate::ComponentType {
    if vertices <= usize::from(u16::MAX) {
        U16
    } else {
        U32
    }
}

fn usage_of(draw: &Draw<'_>, indices: usize) -> Usage {
    match draw.mode == Mode::Triangles && indices.is_multiple_of(3) && !draw.keeps_corners {
        true => Usage::Triangles,
        false => Usage::Indices,
    }
}
