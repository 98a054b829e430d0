//! Everything at once: planned, parallel, and owned.

mod geometry;
mod json;
mod needs;
mod plan;

use std::ops::Range;

pub use geometry::{DecodedPrimitive, Geometry, Stream};
use geometry::{Record, SKIPPED};
pub use needs::Need;
pub(crate) use needs::needs;
pub(crate) use plan::{Plan, ReadAs, StreamId, Streams};

use crate::accessor::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::mesh::{IndexRule, Primitive};
use crate::source::Source;

/// The part of an asset to decode. The default is all of it.
///
/// ```
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let selection = gltf_geom::Selection::new().mesh(0).attribute("NORMAL").elements(0..10);
/// let geometry = asset.decode_only(&selection)?;
/// let primitive = geometry.primitives().next().unwrap();
/// assert_eq!(primitive.attribute("NORMAL").unwrap().values().len(), 30);
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Selection {
    mesh: Option<usize>,
    primitive: Option<usize>,
    attributes: Option<Vec<String>>,
    elements: Option<Range<usize>>,
    is_contiguous: bool,
}

impl Selection {
    /// Everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only this mesh.
    pub fn mesh(mut self, mesh: usize) -> Self {
        self.mesh = Some(mesh);
        self
    }

    /// Only this primitive, of the chosen mesh or of every mesh that has it.
    pub fn primitive(mut self, primitive: usize) -> Self {
        self.primitive = Some(primitive);
        self
    }

    /// Only this attribute, and any others named by further calls. The indices are always read;
    /// name `indices` to read nothing else.
    pub fn attribute(mut self, name: impl Into<String>) -> Self {
        self.attributes.get_or_insert_default().push(name.into());
        self
    }

    /// Only these elements of each attribute and of the indices, as far as each has them.
    pub fn elements(mut self, elements: Range<usize>) -> Self {
        self.elements = Some(elements);
        self
    }

    /// For our own bindings: puts all values in one allocation, even where that takes a copy.
    #[doc(hidden)]
    pub fn contiguous(mut self) -> Self {
        self.is_contiguous = true;
        self
    }

    fn primitives<'s>(
        &self,
        source: &'s Source<'s>,
    ) -> Result<impl Iterator<Item = Primitive<'s>> + Clone> {
        let (count, only) = (source.document.meshes.len(), self.primitive);
        let meshes = match self.mesh {
            Some(mesh) if mesh >= count => return Err(Error::no_such("mesh", mesh, count)),
            Some(mesh) => mesh..mesh + 1,
            None => 0..count,
        };
        if let Some(primitive) = only {
            let most = source.document.meshes[meshes.clone()]
                .iter()
                .map(|mesh| mesh.lenient().primitives.len())
                .max();
            if primitive >= most.unwrap_or(0) {
                return Err(Error::no_such("primitive", primitive, most.unwrap_or(0)));
            }
        }
        let all = meshes.flat_map(|mesh| Primitive::in_mesh(source, mesh));
        Ok(all.filter(move |primitive| only.is_none_or(|only| primitive.index() == only)))
    }

    /// Fails if a chosen attribute is in none of the primitives, as a misspelt one is.
    fn require_attributes<'s>(
        &self,
        primitives: impl Iterator<Item = Primitive<'s>> + Clone,
    ) -> Result<()> {
        let maps = primitives.flat_map(|primitive| {
            [&primitive.json.attributes]
                .into_iter()
                .chain(&primitive.json.targets)
        });
        let names = maps
            .flat_map(|map| map.iter().map(|(name, _)| name))
            .chain(["indices"]);
        match self
            .attributes
            .iter()
            .flatten()
            .find(|chosen| !names.clone().any(|name| name == *chosen))
        {
            Some(missing) => Err(no_attribute(missing, names)),
            None => Ok(()),
        }
    }

    fn includes(&self, name: &str) -> bool {
        self.attributes
            .as_ref()
            .is_none_or(|names| names.iter().any(|chosen| chosen == name))
    }

    fn cut(&self, layout: Layout) -> Layout {
        match self.elements.clone() {
            Some(elements) => layout.slice(elements),
            None => layout,
        }
    }
}

pub(crate) fn no_attribute<'n>(name: &str, present: impl Iterator<Item = &'n str>) -> Error {
    let present: std::collections::BTreeSet<_> = present.collect();
    let available = format!(
        "there are {}",
        present.into_iter().take(32).collect::<Vec<_>>().join(", ")
    );
    ErrorKind::NotFound {
        what: format!("attribute {name}"),
        available,
    }
    .into()
}

pub(crate) fn decode(source: &Source<'_>, selection: &Selection) -> Result<Geometry> {
    let primitives = selection.primitives(source)?;
    selection.require_attributes(primitives.clone())?;
    let mut plan = Plan::new(source, source.budget())?;
    source.unpack_draco_only(
        primitives.clone().map(|primitive| primitive.json),
        |name| selection.includes(name),
        &mut plan.budget,
    )?;

    let (count, references) = primitives
        .clone()
        .fold((0, 0), |(count, references), primitive| {
            (
                count + 1,
                references + primitive.json.attributes.iter().len() + 1,
            )
        });
    plan.expect(references.min(source.document.accessors.len()))?;
    let (mut records, mut ids) = (memory::prepared(count)?, memory::prepared(references)?);
    for primitive in primitives.clone() {
        records.push(request(primitive, selection, &mut plan, &mut ids)?);
    }

    let streams = plan.run_sharing(!selection.is_contiguous)?;
    let elements = selection.elements.clone().unwrap_or(0..usize::MAX);
    for (record, primitive) in records.iter().zip(primitives) {
        if let Some((id, rule)) = record.indices {
            let checked = rule.check(streams.integers(id), elements.start, streams.largest(id));
            checked.map_err(|error| primitive.blame(error))?;
        }
    }
    let (meshes, threads, max_bytes) = (
        source.document.meshes.clone(),
        source.threads,
        plan.budget.limit(),
    );
    Ok(Geometry {
        meshes,
        records,
        ids,
        streams,
        elements,
        threads,
        max_bytes,
    })
}

/// Adds a primitive's streams to the plan, and their ids to `ids`.
fn request(
    primitive: Primitive<'_>,
    selection: &Selection,
    plan: &mut Plan<'_>,
    ids: &mut Vec<StreamId>,
) -> Result<Record> {
    let (mode, vertices, first_id) = (primitive.mode()?, primitive.vertex_count()?, ids.len());
    for target in [None]
        .into_iter()
        .chain((0..primitive.json.targets.len()).map(Some))
    {
        for (name, accessor) in primitive.attributes_of(target).iter() {
            let id = match selection.includes(name) {
                true => plan.add(
                    selection.cut(primitive.layout_for(target, name, accessor, vertices)?),
                    ReadAs::Floats,
                )?,
                false => SKIPPED,
            };
            memory::push(ids, id)?;
        }
    }
    let layout = primitive.index_layout()?;
    let length = layout.as_ref().map_or(vertices, Layout::count);
    let indices = match layout {
        Some(layout) => {
            let rule = IndexRule::new(&primitive, mode, vertices, &layout);
            Some((plan.add(selection.cut(layout), ReadAs::Indices)?, rule))
        }
        None => None,
    };
    Ok(Record {
        mesh: primitive.mesh() as u32,
        index: primitive.index() as u32,
        mode,
        vertices,
        length,
        first_id,
        indices,
    })
}
