//! A vertex layout that the caller's pipeline dictates.

use super::VertexFormat;
use crate::error::{Error, Result};
use crate::mesh::Semantic;

/// The vertex buffers that a pipeline expects, whatever a file has.
///
/// ```
/// use gltf_geom::gpu::{Encoding::*, Field, VertexFormat, VertexLayout};
///
/// let layout = VertexLayout::new().buffer(24, [
///     Field::new("POSITION", VertexFormat::new(Float32, 3), 0),
///     Field::new("NORMAL", VertexFormat::new(Snorm16, 4), 12),
///     Field::new("COLOR_1", VertexFormat::new(Unorm8, 4), 20).or([1.0; 4]),
/// ])?;
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// for primitive in asset.primitives() {
///     let vertices = layout.vertices(primitive)?;
///     let mut mapped = vec![0; 24 * vertices.count()];
///     vertices.write_into(0, &mut mapped)?;
///     let indices = vertices.indices()?;
///     # assert_eq!(mapped[20..24], [255; 4]);
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct VertexLayout {
    /// The stride and the fields of each.
    pub(super) buffers: Vec<(usize, Vec<Field>)>,
}

/// One attribute's place in a vertex.
///
/// Components that the file lacks come from `(0, 0, 0, 1)`, and those that the format lacks are
/// dropped. Fractions and halves are rounded; a value that is out of range, or not whole where an
/// integer is wanted, is an error. An `int` format gets the stored integers, never normalized.
///
/// `WEIGHTS_n` in a `norm` format are rounded so that each vertex's total is exactly 1. If the
/// file has more influences than the layout, the largest are kept and rescaled, with their joints.
#[derive(Debug, Clone)]
#[must_use]
pub struct Field {
    pub(super) name: String,
    pub(super) format: VertexFormat,
    pub(super) offset: usize,
    pub(super) target: Option<usize>,
    pub(super) fallback: Option<[f32; 4]>,
}

impl Field {
    /// The attribute `name`, in this format, `offset` bytes into each vertex.
    pub fn new(name: impl Into<String>, format: VertexFormat, offset: usize) -> Self {
        Self {
            name: name.into(),
            format,
            offset,
            target: None,
            fallback: None,
        }
    }

    /// The value for primitives that lack the attribute, for which nothing is then generated.
    /// Without one, normals and tangents are generated, and any other lack is an error.
    pub fn or(mut self, value: [f32; 4]) -> Self {
        self.fallback = Some(value);
        self
    }

    /// The attribute's offsets in this morph target. What the file lacks of those is zero.
    pub fn of_target(mut self, target: usize) -> Self {
        self.target = Some(target);
        self
    }
}

impl VertexLayout {
    /// A layout with no buffers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a buffer of interleaved fields, which must lie within the stride and not overlap.
    pub fn buffer(
        mut self,
        stride: usize,
        fields: impl IntoIterator<Item = Field>,
    ) -> Result<Self> {
        let mut fields: Vec<_> = fields.into_iter().collect();
        if fields.is_empty() {
            return Err(Error::usage("a vertex buffer needs at least one field"));
        }
        fields.sort_by_key(|field| field.offset);
        let mut free = 0;
        for Field {
            name,
            format,
            offset,
            ..
        } in &fields
        {
            let end = offset.saturating_add(format.size());
            let fault = if !(1..=4).contains(&format.components) {
                "must have 1 to 4 components".to_owned()
            } else if *offset < free {
                "overlaps the field before it".to_owned()
            } else if end > stride {
                format!("does not fit a stride of {stride}")
            } else {
                free = end;
                continue;
            };
            return Err(Error::usage(format_args!(
                "{name}, a {format} at offset {offset}, {fault}"
            )));
        }
        self.buffers.push((stride, fields));
        Ok(self)
    }

    /// The fields for this attribute of the primitive itself.
    pub(super) fn fields_for(&self, semantic: Semantic) -> impl Iterator<Item = &Field> {
        let (fields, name) = (
            self.buffers.iter().flat_map(|(_, fields)| fields),
            semantic.name(),
        );
        fields.filter(move |field| field.target.is_none() && field.name == name)
    }

    /// Whether some field has this name.
    pub(super) fn reads(&self, name: &str) -> bool {
        let mut fields = self.buffers.iter().flat_map(|(_, fields)| fields);
        fields.any(|field| field.name == name)
    }

    /// Whether some field needs this attribute to be generated where a primitive lacks it.
    pub(super) fn generates(&self, semantic: Semantic) -> bool {
        self.fields_for(semantic)
            .any(|field| field.fallback.is_none())
    }
}
