//! What a file holds, from its JSON alone.

use serde::Serialize;

use crate::container::Container;
use crate::document::{self, Attributes, Int, Item};
use crate::element::Format;
use crate::error::Result;
use crate::mesh::{Mode, Primitive};
use crate::metadata::Metadata;
use crate::scene;
use crate::source::{Origin, Source};

/// An outline of an asset. Counts are the declared ones: no buffer is read to make it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// `GLB` or `glTF`.
    pub container: &'static str,
    /// The size of the model's own file, in bytes.
    pub size: u64,
    /// The version of glTF.
    pub version: String,
    /// The program that wrote the file.
    pub generator: Option<String>,
    /// `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// Why no geometry can be read, if an unsupported extension stands in the way.
    pub refusal: Option<String>,
    /// The buffers.
    pub buffers: Vec<BufferSummary>,
    /// The meshes.
    pub meshes: Vec<MeshSummary>,
    /// The scenes.
    pub scenes: Vec<SceneSummary>,
    /// The animations.
    pub animations: Vec<AnimationSummary>,
}

/// One buffer of a [`Summary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BufferSummary {
    /// `BIN chunk`, `data URI`, `no data`, or the URI.
    pub source: String,
    /// The declared size in bytes.
    pub size: Option<u64>,
}

/// One mesh of a [`Summary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MeshSummary {
    /// The name.
    pub name: Option<String>,
    /// The primitives.
    pub primitives: Vec<PrimitiveSummary>,
}

/// One primitive of a [`MeshSummary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PrimitiveSummary {
    /// The mode; `None` if it is not one of the seven.
    pub mode: Option<Mode>,
    /// The position in `/materials`.
    pub material: Option<usize>,
    /// The number of vertices.
    pub vertices: u64,
    /// The number of triangles, lines or points.
    pub items: u64,
    /// The attributes.
    pub attributes: Vec<AccessorSummary>,
    /// The indices.
    pub indices: Option<AccessorSummary>,
    /// The attributes of each morph target.
    pub targets: Vec<Vec<AccessorSummary>>,
}

/// One use of an accessor in a [`PrimitiveSummary`].
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct AccessorSummary {
    /// The attribute's name, or `indices`.
    pub name: String,
    /// The position in `/accessors`.
    pub accessor: Option<usize>,
    /// How each element is stored; `None` if there is an `error`.
    pub format: Option<Format>,
    /// The number of elements.
    pub count: u64,
    /// The size of the elements in bytes, uncompressed and without gaps.
    pub size: u64,
    /// The view's `byteStride`.
    pub stride: Option<u64>,
    /// The number of elements that a sparse list replaces.
    pub sparse: Option<u64>,
    /// `Draco`, or `meshopt` with its mode and filter.
    pub compression: Option<String>,
    /// Why the accessor cannot be described.
    pub error: Option<String>,
}

/// One scene of a [`Summary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SceneSummary {
    /// The name.
    pub name: Option<String>,
    /// The number of root nodes.
    pub roots: usize,
    /// Whether this is the scene that is used when none is chosen.
    pub default: bool,
}

/// One animation of a [`Summary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AnimationSummary {
    /// The name.
    pub name: Option<String>,
    /// The number of channels.
    pub channels: usize,
    /// The time of the last key in seconds, if the accessors declare it.
    pub duration: Option<f64>,
}

impl Summary {
    pub(crate) fn of(source: &Source<'_>) -> Result<Self> {
        spend(source)?;
        let (document, metadata) = (&source.document, Metadata(source));
        let strings = |names: &[Box<str>]| names.iter().map(|name| name.to_string()).collect();
        let default_scene = document.scene.position().unwrap_or(0);
        let scene = |(index, scene): (usize, &Item<document::Scene>)| SceneSummary {
            name: string(&scene.lenient().name),
            roots: scene.lenient().nodes.len(),
            default: index == default_scene,
        };
        let mesh = |(index, mesh): (usize, &Item<document::Mesh>)| MeshSummary {
            name: string(&mesh.lenient().name),
            primitives: Primitive::in_mesh(source, index).map(primitive).collect(),
        };
        Ok(Self {
            container: if source.container == Container::Glb {
                "GLB"
            } else {
                "glTF"
            },
            size: source.length,
            version: metadata.version().into(),
            generator: metadata.generator(),
            extensions_used: strings(&document.extensions_used),
            extensions_required: strings(&document.extensions_required),
            refusal: source
                .require_readable()
                .err()
                .map(|error| error.to_string()),
            buffers: (0..document.buffers.len())
                .map(|index| buffer(source, index))
                .collect(),
            meshes: document.meshes.iter().enumerate().map(mesh).collect(),
            scenes: source.scenes()?.iter().enumerate().map(scene).collect(),
            animations: animations(source)?,
        })
    }
}

/// Puts a summary to the budget: a few bytes of JSON can take hundreds to describe.
fn spend(source: &Source<'_>) -> Result<()> {
    let mut budget = source.budget();
    Primitive::all(source).try_for_each(|Primitive { json, .. }| {
        let maps = [&json.attributes].into_iter().chain(&json.targets);
        budget.spend(
            maps.map(|map| map.iter().len() as u64).sum(),
            size_of::<AccessorSummary>(),
        )?;
        budget.spend(1, size_of::<PrimitiveSummary>())
    })
}

fn string(name: &Option<Box<str>>) -> Option<String> {
    name.as_deref().map(str::to_owned)
}

fn buffer(source: &Source<'_>, index: usize) -> BufferSummary {
    let size = source.document.buffers[index].lenient().byte_length.get();
    let source = match source.origin(index) {
        Origin::Bin(_) => "BIN chunk".to_owned(),
        Origin::DataUri => "data URI".to_owned(),
        Origin::External(uri) => uri,
        Origin::Nowhere => "no data".to_owned(),
    };
    BufferSummary { source, size }
}

fn primitive(primitive: Primitive<'_>) -> PrimitiveSummary {
    let (source, json) = (primitive.source, primitive.json);
    let describe = |attributes: &Attributes, draco: Option<&document::Draco>| -> Vec<_> {
        let in_draco = |name| draco.is_some_and(|draco| draco.attributes.get(name).is_some());
        attributes
            .iter()
            .map(|(name, index)| accessor(source, name, index, in_draco(name)))
            .collect()
    };
    let attributes = describe(&json.attributes, json.draco());
    let indices = json
        .indices
        .is_present()
        .then(|| accessor(source, "indices", json.indices, json.draco().is_some()));

    let leading = json
        .attributes
        .leading()
        .and_then(|(name, _)| attributes.iter().find(|entry| entry.name == name));
    let (mode, vertices) = (
        primitive.declared_mode().ok(),
        leading.map_or(0, |leading| leading.count),
    );
    let items = mode.map_or(0, |mode| {
        mode.items(indices.as_ref().map_or(vertices, |indices| indices.count))
    });
    let targets = json
        .targets
        .iter()
        .map(|target| describe(target, None))
        .collect();
    PrimitiveSummary {
        mode,
        material: primitive.material(),
        vertices,
        items,
        attributes,
        indices,
        targets,
    }
}

fn accessor(source: &Source<'_>, name: &str, reference: Int, in_draco: bool) -> AccessorSummary {
    let document = &source.document;
    let describe = || {
        let index = reference.reference("accessors", document.accessors.len())?;
        let (json, place) = (document.accessors[index].get()?, |error: crate::Error| {
            error.at(format_args!("/accessors/{index}"))
        });
        let (format, count) = (
            json.format().map_err(place)?,
            json.count.required("count").map_err(place)?,
        );
        let view = json
            .buffer_view
            .position()
            .and_then(|view| document.buffer_views.get(view));
        let meshopt = view.and_then(|view| Some(view.lenient().meshopt()?.1.describe()));
        Ok(AccessorSummary {
            format: Some(format),
            count,
            size: count.saturating_mul(format.size() as u64),
            stride: view
                .and_then(|view| view.lenient().byte_stride.get())
                .filter(|&stride| stride != 0),
            sparse: json.sparse.as_ref().and_then(|sparse| sparse.count.get()),
            compression: if in_draco {
                Some("Draco".to_owned())
            } else {
                meshopt
            },
            ..Default::default()
        })
    };
    let failed = |error: crate::Error| AccessorSummary {
        error: Some(error.to_string()),
        ..Default::default()
    };
    AccessorSummary {
        name: name.to_owned(),
        accessor: reference.position(),
        ..describe().unwrap_or_else(failed)
    }
}

fn animations(source: &Source<'_>) -> Result<Vec<AnimationSummary>> {
    // Many samplers share their input, whose `max` is read from the text each time it is asked for.
    let mut ends = std::collections::HashMap::new();
    let mut end = |input: usize| {
        *ends.entry(input).or_insert_with(|| {
            source
                .document
                .accessors
                .get(input)?
                .lenient()
                .max
                .get(source.json())
                .ok()??
                .first()
                .copied()
        })
    };
    let describe = |animation: &document::Animation| AnimationSummary {
        name: string(&animation.name),
        channels: animation.channels.len(),
        duration: scene::duration(animation, &mut end),
    };
    let animations = match source.animations() {
        Err(error) if matches!(error.kind(), crate::ErrorKind::WrongType { .. }) => &[],
        animations => animations?,
    };
    Ok(animations.iter().map(Item::lenient).map(describe).collect())
}
