//! Describes, reads and explains one accessor.

use gltf_geom::{Accessor, ErrorKind, Result, Subject};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::array::{self, with_integer};
use crate::asset::Asset;

/// The way to an accessor. Under Draco, what it holds depends on the primitive that names it.
#[derive(FromPyObject)]
pub enum Place {
    /// A mesh, a primitive, perhaps a morph target, and an attribute's name or `indices`.
    Attribute(usize, usize, Option<usize>, String),
    Accessor(usize),
}

impl Place {
    fn subject(&self) -> Subject<'_> {
        match *self {
            Self::Accessor(index) => Subject::Accessor(index),
            Self::Attribute(mesh, primitive, target, ref name) => Subject::Attribute {
                mesh,
                primitive,
                target,
                name,
            },
        }
    }

    fn find<'a>(&self, asset: &'a gltf_geom::Asset<'_>) -> Result<Option<Accessor<'a>>> {
        match *self {
            Self::Accessor(index) => asset.accessor(index).map(Some),
            Self::Attribute(mesh, primitive, target, ref name) => {
                let primitive = asset.primitive(mesh, primitive)?;
                match target.map(|target| primitive.targets().nth(target)) {
                    Some(target) => target.map_or(Ok(None), |target| target.attribute(name)),
                    None if name == "indices" => primitive.index_accessor(),
                    None => primitive.attribute(name),
                }
            }
        }
    }

    fn require<'a>(&self, asset: &'a gltf_geom::Asset<'_>) -> Result<Accessor<'a>> {
        let absent = || ErrorKind::NotFound {
            what: "such accessor".to_owned(),
            available: "see the primitive's attributes".to_owned(),
        };
        Ok(self.find(asset)?.ok_or_else(absent)?)
    }
}

/// The fields of a `gltf_geom.Accessor`.
#[derive(IntoPyObject)]
pub struct Description {
    index: Option<usize>,
    name: Option<String>,
    count: usize,
    #[pyo3(item("type"))]
    element: &'static str,
    component: u32,
    normalized: bool,
}

#[pyfunction]
pub fn describe_accessor(
    py: Python<'_>,
    asset: &Asset,
    place: Place,
) -> PyResult<Option<Description>> {
    asset.read(py, |asset| {
        Ok(place.find(asset)?.map(|accessor| Description {
            index: accessor.index(),
            name: accessor.name(),
            count: accessor.count(),
            element: accessor.format().element.name(),
            component: accessor.format().component.code(),
            normalized: accessor.format().normalized,
        }))
    })
}

/// Every component, with the rows and columns of an element.
#[pyfunction]
pub fn read_accessor<'py>(
    py: Python<'py>,
    asset: &Asset,
    place: Place,
    as_stored: bool,
) -> PyResult<(Bound<'py, PyAny>, usize, usize)> {
    let stored = asset.read(py, |asset| Ok(place.require(asset)?.format()))?;
    let component = match as_stored {
        true => stored.component,
        false => gltf_geom::ComponentType::F32,
    };
    let values = with_integer!(
        component,
        C => array::flat(py, asset.read(py, |asset| {
            array::owned(place.require(asset)?.integers::<C>().read::<C>()?)
        })?),
        else array::flat(py, asset.read(py, |asset| {
            array::owned(place.require(asset)?.floats().read::<f32>()?)
        })?)
    );
    Ok((values, stored.element.rows(), stored.element.columns()))
}

/// An element's explanation, as data and as text.
#[pyfunction]
pub fn explain<'py>(
    py: Python<'py>,
    asset: &Asset,
    place: Place,
    element: usize,
) -> PyResult<(Bound<'py, PyAny>, String)> {
    let explanation = asset.read(py, |asset| asset.explain(place.subject(), element))?;
    Ok((pythonize(py, &explanation)?, explanation.to_string()))
}
