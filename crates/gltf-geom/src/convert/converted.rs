//! Runs the stages of a conversion, and holds the result until it is written.

use std::collections::BTreeSet;
use std::fmt;

use super::accessors::{Accessors, Content, PrimitiveIds, References, Usage};
use super::document::Edits;
use super::extensions::Extensions;
use super::geometry::{Converter, Geometry, ROUNDING_COST};
use super::images::{self, Found};
use super::options::Convert;
use super::precision::{Planner, Quantization};
use super::report::{Errors, Report};
use super::vertex_set::VertexSet;
use super::views::{Fate, Views};
use crate::accessor::{Layout, Schedule};
use crate::asset::Asset;
use crate::element::ComponentType;
use crate::error::Result;
use crate::memory::Budget;
use crate::source::{Source, Window};

/// Ordering a byte takes about as long as writing this many bytes of fresh memory.
const ORDERING_COST: usize = 16;
/// Less work than this is not worth the threads for one vertex set.
const LARGE_SET: usize = 16 << 20;

/// A converted model, ready to be written.
///
/// It holds the geometry that has changed. Images, and all that stays the same, are read from the
/// asset as they are written.
pub struct Converted<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) edits: Edits<'a>,
    pub(super) views: Views<'a>,
    pub(super) images: Vec<Option<Found<'a>>>,
    pub(super) keeps_indices: bool,
    report: Report,
}

impl Asset<'_> {
    /// The same model with its geometry decompressed, or made smaller, ready to be written.
    ///
    /// See [`convert`](crate::convert) for an example.
    pub fn convert(&self, options: &Convert) -> Result<Converted<'_>> {
        Converted::new(&self.source, options)
    }
}

impl<'a> Converted<'a> {
    fn new(source: &'a Source<'a>, options: &Convert) -> Result<Self> {
        options.validate()?;
        source.require_readable()?;
        let (budget, mut report) = (&mut source.budget(), Report::default());
        let extensions = Extensions::of(source);
        let images = images::find(source, budget, &mut report.warnings)?;
        let sets = VertexSet::all(source, &extensions, budget)?;
        spend_on_geometry(source, options, &sets, budget)?;

        let mut plan = Quantization::default();
        if options.quantize {
            plan = Planner {
                source,
                options,
                extensions: &extensions,
                sets: &sets,
            }
            .plan(budget)?;
            report.bounds = Errors {
                position: plan.position_bound,
                normal: options.normal_degrees(),
                uv: options.uv_error(),
            };
        }
        let geometries = convert_geometry(source, options, &sets, &plan)?;
        report.errors = geometries
            .iter()
            .fold(Errors::default(), |most, it| most.max(it.errors));

        let mut accessors = Accessors::default();
        let (primitives, needs_quantization) =
            add_primitives(source, &mut accessors, &sets, geometries)?;
        let references = References {
            primitives,
            skins: accessors.add_skins(source, plan.skins)?,
            samplers: accessors.add_animations(source)?,
            instances: accessors.add_instances(source, plan.instances)?,
        };
        if extensions.pins_indices {
            accessors.add_unused(source)?;
        }
        let (order, mut indices) = (accessors.order(source), vec![0; accessors.list.len()]);
        order
            .iter()
            .enumerate()
            .for_each(|(index, &id)| indices[id] = index);
        let edits = Edits {
            references,
            accessors: order
                .into_iter()
                .map(|id| (id, accessors.list[id].origin))
                .collect(),
            indices,
            children: plan.children,
            needs_quantization,
            drops_quantization: options.dequantize,
        };

        let views = Views::new(
            source,
            accessors.list,
            &extensions,
            options.compresses(),
            budget,
        )?;
        spend_on_copies(source, &views, &images, budget)?;
        report.input_bytes = input_bytes(source, &images);
        Ok(Self {
            source,
            edits,
            views,
            images,
            keeps_indices: extensions.pins_indices,
            report,
        })
    }

    /// The errors that were measured, and any images that could not be found.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl fmt::Debug for Converted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Converted")
            .field("report", &self.report)
            .finish_non_exhaustive()
    }
}

/// Puts to the budget, and decompresses, what [`convert_geometry`] will read.
fn spend_on_geometry(
    source: &Source<'_>,
    options: &Convert,
    sets: &[VertexSet<'_>],
    budget: &mut Budget<'_>,
) -> Result<()> {
    let changes_vertices = options.quantize || options.dequantize || options.compresses();
    let layouts = || {
        sets.iter().flat_map(|set| {
            set.layouts().skip(if changes_vertices {
                0
            } else {
                set.attributes.len()
            })
        })
    };
    // Values are held both as they were and as they will be.
    layouts()
        .try_for_each(|layout| layout.spend(budget, 2 * layout.size_as(ComponentType::F32)))?;
    source.unpack(layouts().flat_map(Layout::places), budget)
}

fn convert_geometry<'s>(
    source: &'s Source<'s>,
    options: &Convert,
    sets: &[VertexSet<'s>],
    plan: &Quantization,
) -> Result<Vec<Geometry<'s>>> {
    let mut geometries = Vec::from_iter(sets.iter().map(|_| Geometry::default()));
    let cost = usize::from(options.quantize) * ROUNDING_COST
        + usize::from(options.compresses()) * ORDERING_COST;
    // Merely checking indices takes a fraction of the time.
    let cost_of = |set: &VertexSet<'_>| {
        set.decoded_size()
            .saturating_mul(cost)
            .max(set.decoded_size() / 4)
    };
    let total = sets.iter().map(cost_of).fold(0, usize::saturating_add);
    let large = LARGE_SET.max(total / source.threads.count(total));

    let mut schedule = Schedule::new();
    for (number, (set, geometry)) in sets.iter().zip(&mut geometries).enumerate() {
        let (cost, precision) = (cost_of(set), plan.by_set.get(number));
        // A set that is more than one thread's share of the work has them all to itself.
        let threads = (cost >= large && !source.has_remote()).then_some(source.threads);
        let converter = Converter {
            source,
            options,
            set,
            precision,
            threads,
        };
        if threads.is_some() {
            *geometry = converter.run(&mut Window::default())?;
            continue;
        }
        schedule.add(source, set.spans(), cost, (converter, geometry))?;
    }
    schedule
        .run(|window, (), (converter, geometry)| converter.run(window).map(|it| **geometry = it))?;
    Ok(geometries)
}

/// Adds the accessors of every primitive. Also returns whether any needs KHR_mesh_quantization.
fn add_primitives<'s>(
    source: &Source<'_>,
    accessors: &mut Accessors<'s>,
    sets: &[VertexSet<'s>],
    geometries: Vec<Geometry<'s>>,
) -> Result<(Vec<Vec<PrimitiveIds>>, bool)> {
    let meshes = source.document.meshes.iter();
    let mut primitives = Vec::from_iter(
        meshes.map(|mesh| vec![PrimitiveIds::default(); mesh.lenient().primitives.len()]),
    );
    let mut needs_quantization = false;
    for (set, geometry) in sets.iter().zip(geometries) {
        let (mut attributes, mut indices) = (Vec::new(), Vec::new());
        for (attribute, content) in set.attributes.iter().zip(geometry.attributes) {
            needs_quantization |= attribute.needs_extension(match &content {
                Content::Same(layout) => layout.format(),
                Content::New(array) => array.format,
            });
            let usage = if attribute.is_offset {
                Usage::Offsets
            } else {
                Usage::Attribute
            };
            attributes.push(accessors.add(
                attribute.layout.accessor(),
                usage(attribute.kind),
                content,
            )?);
        }
        for (draw, content) in set.draws.iter().zip(geometry.indices) {
            let origin = draw.indices.as_ref().and_then(Layout::accessor);
            indices.push(
                content
                    .map(|(content, usage)| accessors.add(origin, usage, content))
                    .transpose()?,
            );
        }
        for member in &set.members {
            let primitive = member.primitive;
            primitives[primitive.mesh()][primitive.index()] = PrimitiveIds {
                attributes: member
                    .attributes
                    .iter()
                    .map(|&attribute| attributes[attribute])
                    .collect(),
                indices: indices[member.draw],
                mode: primitive
                    .json
                    .mode
                    .is_present()
                    .then(|| set.draws[member.draw].mode.code()),
            };
        }
    }
    Ok((primitives, needs_quantization))
}

/// Checks the views that will be copied, and puts them to the budget, since they may overlap.
fn spend_on_copies(
    source: &Source<'_>,
    views: &Views<'_>,
    images: &[Option<Found<'_>>],
    budget: &mut Budget<'_>,
) -> Result<()> {
    let of_images = BTreeSet::from_iter(images.iter().flatten().filter_map(|image| image.view));
    let mut places = Vec::new();
    for (index, &fate) in views.fates.iter().enumerate() {
        if fate != Fate::Dropped || of_images.contains(&index) {
            let view = source.view(index)?;
            budget
                .spend(view.length, 1)
                .map_err(|error| error.at(format_args!("/bufferViews/{index}")))?;
            places.push(view.place);
        }
    }
    // A stream that is copied as it is must not be damaged either.
    source.unpack(places.into_iter(), budget)
}

fn input_bytes(source: &Source<'_>, images: &[Option<Found<'_>>]) -> u64 {
    let is_external =
        |index: &usize| matches!(source.origin(*index), crate::source::Origin::External(_));
    let buffers = (0..source.document.buffers.len()).filter(is_external);
    let buffers =
        buffers.filter_map(|index| source.document.buffers[index].lenient().byte_length.get());
    let images = images
        .iter()
        .flatten()
        .filter(|it| it.first == it.image.index() && it.image.uri().is_some());
    buffers
        .chain(images.map(|image| image.length))
        .fold(source.length, u64::saturating_add)
}
