//! A mesh's named attributes, as a dictionary of arrays.

use gltf_geom::Result;
use gltf_geom::scene::{Attribute, AttributeValues};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::array::{copied, flat};

/// Scalars have one dimension, and vectors two.
pub fn to_dict<'py>(
    py: Python<'py>,
    attributes: Vec<Attribute<'_>>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for Attribute {
        name,
        components,
        values,
    } in attributes
    {
        let mut array = match values {
            AttributeValues::Floats(values) => flat(py, values.into_owned()),
            AttributeValues::Integers(values) => flat(py, values.into_owned()),
        };
        if components > 1 {
            array = array.call_method1("reshape", (-1, components))?;
        }
        dict.set_item(name, array)?;
    }
    Ok(dict)
}

/// Like `clone`, but an error where that would abort for lack of memory.
pub fn copy(attribute: &Attribute<'_>) -> Result<Attribute<'static>> {
    Ok(Attribute {
        name: attribute.name.clone(),
        components: attribute.components,
        values: match &attribute.values {
            AttributeValues::Floats(values) => AttributeValues::Floats(copied(values)?.into()),
            AttributeValues::Integers(values) => AttributeValues::Integers(copied(values)?.into()),
        },
    })
}

/// The arrays of such a dictionary, which are contiguous, in its order.
pub struct Arrays<'py>(Vec<(String, Array<'py>)>);

#[derive(FromPyObject)]
enum Array<'py> {
    Floats(PyReadonlyArrayDyn<'py, f32>),
    Integers(PyReadonlyArrayDyn<'py, i64>),
}

impl<'py> Arrays<'py> {
    pub fn of(dict: &Bound<'py, PyAny>) -> PyResult<Self> {
        dict.cast::<PyDict>()?.items().extract().map(Self)
    }

    pub fn borrowed(&self) -> PyResult<Vec<Attribute<'_>>> {
        let attributes = self.0.iter().map(|(name, array)| {
            let (shape, values) = match array {
                Array::Floats(it) => (it.shape(), AttributeValues::Floats(it.as_slice()?.into())),
                Array::Integers(it) => {
                    (it.shape(), AttributeValues::Integers(it.as_slice()?.into()))
                }
            };
            let (name, components) = (name.clone(), shape.iter().skip(1).product());
            Ok(Attribute {
                name,
                components,
                values,
            })
        });
        attributes.collect()
    }
}
