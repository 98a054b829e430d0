//! Decodes a whole asset into one array, and says where each stream lies in it.

use gltf_geom::{DecodedPrimitive, Selection, Stream};
use pyo3::prelude::*;

use crate::array;
use crate::asset::Asset;

/// A list's address and length in words, and the rows and columns of its elements.
#[derive(IntoPyObject)]
pub struct Span(usize, usize, usize, usize);

type Attributes = Vec<(String, Span)>;

/// A primitive's mesh, position and mode, and then its attributes, morph targets and indices.
#[derive(IntoPyObject)]
pub struct Outline(usize, usize, u32, Attributes, Vec<Attributes>, Option<Span>);

/// The words, their address, and each primitive's outline.
#[pyfunction]
pub fn decode<'py>(
    py: Python<'py>,
    asset: &Asset,
    mesh: Option<usize>,
    attributes: Option<Vec<String>>,
) -> PyResult<(Bound<'py, PyAny>, usize, Vec<Outline>)> {
    let mut selection = mesh
        .into_iter()
        .fold(Selection::new().contiguous(), Selection::mesh);
    if let Some(names) = attributes {
        selection = match names.is_empty() {
            true => selection.attribute("indices"),
            false => names.into_iter().fold(selection, Selection::attribute),
        };
    }
    let (outlines, words) = asset.read(py, |asset| {
        let geometry = asset.decode_only(&selection)?;
        let outlines = geometry.primitives().map(outline).collect();
        Ok((outlines, geometry.into_allocation()))
    })?;
    let address = words.as_ptr().addr();
    Ok((array::flat(py, words), address, outlines))
}

fn outline(primitive: DecodedPrimitive<'_>) -> Outline {
    let indices = |list: &[u32]| Span(list.as_ptr().addr(), list.len(), 1, 1);
    Outline(
        primitive.mesh(),
        primitive.index(),
        primitive.mode().code(),
        spans(primitive.attributes()),
        primitive.targets().map(spans).collect(),
        primitive.indices().map(indices),
    )
}

fn spans<'g>(streams: impl Iterator<Item = (&'g str, Stream<'g>)>) -> Attributes {
    let span = |(name, stream): (&str, Stream<'_>)| {
        let (values, element) = (stream.values(), stream.format().element);
        let address = values.as_ptr().addr();
        let span = Span(address, values.len(), element.rows(), element.columns());
        (name.to_owned(), span)
    };
    streams.map(span).collect()
}
