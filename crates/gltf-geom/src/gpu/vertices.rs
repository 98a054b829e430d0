//! Finds a primitive's values for each field of the caller's layout.

use std::borrow::Cow;
use std::{fmt, slice};

use super::attribute::normalized_by_name;
use super::encode::{self, does_not_fit, encode};
use super::interleave::{self, Column, ColumnSource, Interleaved, Part};
use super::plan::require_size;
use super::skin::Skin;
use super::split::{Split, covering};
use super::{Field, VertexFormat, VertexLayout};
use crate::accessor::Layout;
use crate::element::ElementType::{Scalar, Vec2, Vec3, Vec4};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Budget, Output};
use crate::mesh::{Mode, Primitive, Semantic, flattened};

/// One primitive's vertices in a [`VertexLayout`], from [`VertexLayout::vertices`].
pub struct Vertices<'a> {
    primitive: Primitive<'a>,
    mode: Mode,
    count: usize,
    split: Option<Split>,
    buffers: Vec<Interleaved>,
}

impl VertexLayout {
    /// A primitive's vertices in this layout, ready to be written.
    ///
    /// If triangles lack a `NORMAL` or `TANGENT` whose field has no [`Field::or`], it is generated
    /// as glTF prescribes: flat normals, and MikkTSpace tangents from the UVs of the normal texture.
    /// Vertices are then split wherever their corners differ.
    pub fn vertices<'a>(&self, primitive: Primitive<'a>) -> Result<Vertices<'a>> {
        let budget = &mut primitive.source.budget();
        Vertices::new(self, primitive, budget).map_err(|error| primitive.blame(error))
    }
}

impl<'a> Vertices<'a> {
    pub(super) fn new(
        layout: &VertexLayout,
        primitive: Primitive<'a>,
        budget: &mut Budget<'_>,
    ) -> Result<Self> {
        primitive.source.unpack_draco_only(
            [primitive.json].into_iter(),
            |name| layout.reads(name),
            budget,
        )?;
        let split = Split::of(
            primitive,
            layout.generates(Semantic::Normal),
            layout.generates(Semantic::Tangent),
            budget,
        )?;
        let count = match &split {
            Some(split) => split.origins.len(),
            None => primitive.vertex_count()?,
        };
        let mut vertices = Self {
            primitive,
            mode: primitive.mode()?.as_list(),
            count,
            split,
            buffers: Vec::new(),
        };
        let skin = Skin::of(layout, primitive, vertices.origins(), budget)?;
        for &(stride, ref fields) in &layout.buffers {
            budget.spend(count.max(1) as u64, stride)?;
            let mut buffer = Interleaved {
                count,
                blank: memory::zeroed(stride)?,
                columns: Vec::new(),
            };
            for field in fields {
                buffer.columns.extend(vertices.column(
                    field,
                    skin.as_ref(),
                    &mut buffer.blank,
                    budget,
                )?);
            }
            vertices.buffers.push(buffer);
        }
        Ok(vertices)
    }

    /// The buffers, and the new indices if vertices were split.
    pub(super) fn into_parts(self) -> (Vec<Interleaved>, Option<Vec<u32>>) {
        (self.buffers, self.split.map(|split| split.indices))
    }

    /// The number of vertices. A buffer has this many times its stride.
    pub fn count(&self) -> usize {
        self.count
    }

    /// What [`Self::indices`] lists: points, lines or triangles, never a strip, loop or fan.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The corners of each point, line or triangle, checked to be below [`Self::count`].
    pub fn indices(&self) -> Result<Cow<'_, [u32]>> {
        match &self.split {
            Some(split) => Ok(Cow::Borrowed(&split.indices)),
            None if self.primitive.json.attributes.leading().is_none() => Ok(Cow::Borrowed(&[])),
            None => Ok(match self.mode {
                Mode::Triangles => flattened(self.primitive.triangles()?),
                Mode::Lines => flattened(self.primitive.lines()?),
                _ => self.primitive.points()?,
            }),
        }
    }

    /// The stored vertex that each is a copy of, or `None` if they are the stored vertices.
    pub fn origins(&self) -> Option<&[u32]> {
        self.split.as_ref().map(|split| &split.origins[..])
    }

    /// Writes one of the layout's buffers over all of `out`, with zeros between the fields.
    ///
    /// `out` is written in long runs and never read, so it may be mapped GPU memory. After an
    /// error, its contents are of no use.
    pub fn write_into(&self, buffer: usize, out: &mut [u8]) -> Result<()> {
        Self::write_all(slice::from_ref(self), buffer, out)
    }

    /// One of the layout's buffers.
    pub fn to_vec(&self, buffer: usize) -> Result<Vec<u8>> {
        Self::concat(slice::from_ref(self), buffer)
    }

    /// Like [`Self::write_into`], for many primitives one after another. Threads share them all.
    pub fn write_all(all: &[Self], buffer: usize, out: &mut [u8]) -> Result<()> {
        let parts = Self::parts(all, buffer)?;
        require_size(out, interleave::size(&parts)?)?;
        interleave::write(&parts, out.into())
    }

    /// Like [`Self::to_vec`], for many primitives one after another.
    pub fn concat(all: &[Self], buffer: usize) -> Result<Vec<u8>> {
        let parts = Self::parts(all, buffer)?;
        let mut bytes = Output::new(interleave::size(&parts)?)?;
        interleave::write(&parts, bytes.region())?;
        Ok(bytes.into_vec())
    }

    fn parts(all: &[Self], index: usize) -> Result<Vec<Part<'_>>> {
        let missing =
            |vertices: &Self| Error::no_such("vertex buffer", index, vertices.buffers.len());
        all.iter()
            .map(|vertices| {
                let buffer = vertices
                    .buffers
                    .get(index)
                    .ok_or_else(|| missing(vertices))?;
                Ok((vertices.primitive.source, buffer))
            })
            .collect()
    }

    /// Writes a field's constant part into `blank`, and returns the rest.
    fn column(
        &self,
        field: &Field,
        skin: Option<&Skin>,
        blank: &mut [u8],
        budget: &mut Budget<'_>,
    ) -> Result<Option<Column>> {
        let Field { offset, format, .. } = *field;
        let mut fill = |value: [f32; 4]| {
            encode(
                &value[..format.components.into()],
                format.encoding,
                &mut blank[offset..],
            )
            .map_err(|misfit| {
                Error::usage(format_args!(
                    "the fallback {} for {} does not fit {format}",
                    misfit.value, field.name
                ))
            })
        };
        if let Some(floats) = self.computed(field, skin, budget)? {
            let width = usize::from(format.components);
            let mut bytes = memory::zeroed(self.count * format.size())?;
            encode(&floats, format.encoding, &mut bytes).map_err(|misfit| {
                does_not_fit(
                    self.origin(misfit.position / width),
                    misfit.value,
                    format.encoding,
                )
                .inside(&field.name)
                .inside("attributes")
            })?;
            return Ok(Some(Column {
                offset,
                format,
                values: ColumnSource::Packed(bytes),
            }));
        }

        let Some(layout) = self.stored(field)? else {
            let zeros = field.target.map(|_| [0.0; 4]);
            fill(
                field
                    .fallback
                    .or(zeros)
                    .ok_or_else(|| missing(self.primitive, &field.name))?,
            )?;
            return Ok(None);
        };
        fill([
            0.0,
            0.0,
            0.0,
            if field.target.is_some() { 0.0 } else { 1.0 },
        ])?;
        let format = VertexFormat::new(
            format.encoding,
            format.components.min(layout.format().components() as u8),
        );
        self.primitive.source.unpack(layout.places(), budget)?;
        let values = match self.split.is_some() || layout.sparse().is_some() {
            true => ColumnSource::Packed(self.pack(&layout, format, budget)?),
            false => layout
                .spend(budget, 0)
                .map(|()| ColumnSource::Stored(layout))?,
        };
        Ok(Some(Column {
            offset,
            format,
            values,
        }))
    }

    /// The stored vertex that a vertex is a copy of.
    fn origin(&self, vertex: usize) -> usize {
        self.origins()
            .map_or(vertex, |origins| origins[vertex] as usize)
    }

    /// A field's components for every vertex, if they are generated or fitted and not just read.
    fn computed(
        &self,
        field: &Field,
        skin: Option<&Skin>,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Vec<f32>>> {
        let is_generated = field.target.is_none() && field.fallback.is_none();
        let generated = match (self.split.as_ref().filter(|_| is_generated), &*field.name) {
            (Some(split), "NORMAL") => split.normals.as_deref(),
            (Some(split), "TANGENT") => split.tangents.as_deref(),
            _ => None,
        };
        if generated.is_none() && skin.is_none() {
            return Ok(None);
        }
        // The floats are freed as soon as they are encoded.
        let width = usize::from(field.format.components);
        budget.clone().spend(self.count as u64, 4 * width)?;
        if let Some(generated) = generated {
            let mut floats = memory::prepared(self.count * width)?;
            floats.extend(generated.iter().flat_map(|value| &value[..width]));
            return Ok(Some(floats));
        }
        let vertices = (0..self.count).map(|vertex| self.origin(vertex));
        skin.map_or(Ok(None), |skin| skin.values(field, vertices))
    }

    fn stored(&self, Field { name, target, .. }: &Field) -> Result<Option<Layout>> {
        let json = self.primitive.json;
        let is_ignored = name == "TANGENT" && json.attributes.get("NORMAL").is_none();
        if is_ignored || target.is_some_and(|target| target >= json.targets.len()) {
            return Ok(None);
        }
        let Some(layout) = self.primitive.layout(*target, name)? else {
            return Ok(None);
        };
        let vector = normalized_by_name(name, layout).require(&[Scalar, Vec2, Vec3, Vec4]);
        vector
            .map(Some)
            .map_err(|error| self.primitive.blame_attribute(*target, name, error))
    }

    /// All of a layout's values, one for each vertex.
    fn pack(
        &self,
        layout: &Layout,
        format: VertexFormat,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<u8>> {
        let layout = &self
            .origins()
            .map_or_else(|| layout.clone(), |origins| covering(layout, origins));
        let size = format.size();
        layout.spend(budget, size)?;
        let stored = encode::read_packed(self.primitive.source, layout, format)?;
        let Some(origins) = self.origins() else {
            return Ok(stored);
        };
        let mut copies = memory::with_capacity(origins.len() * size)?;
        for &origin in origins {
            copies.extend_from_slice(&stored[(origin as usize - layout.first()) * size..][..size]);
        }
        Ok(copies)
    }
}

impl fmt::Debug for Vertices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("Vertices");
        f.field("primitive", &self.primitive)
            .field("count", &self.count)
            .finish_non_exhaustive()
    }
}

fn missing(primitive: Primitive<'_>, name: &str) -> Error {
    let advice = "give its field a fallback value";
    let available = match name {
        "NORMAL" => format!("only triangles with positions can be given one, so {advice}"),
        "TANGENT" => format!("only triangles with positions and UVs can be given one, so {advice}"),
        _ => advice.to_owned(),
    };
    primitive.blame(
        ErrorKind::NotFound {
            what: format!("attribute {name}"),
            available,
        }
        .into(),
    )
}
