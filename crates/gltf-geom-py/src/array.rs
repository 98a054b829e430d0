//! Hands vectors to numpy, and borrows arrays from it, without a copy either way.

use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyReadonlyArrayDyn};
use pyo3::prelude::*;

/// An array of one dimension that owns `items`.
pub fn flat<T: Element>(py: Python<'_>, items: Vec<T>) -> Bound<'_, PyAny> {
    items.into_pyarray(py).into_any()
}

/// An array of `N` columns that owns `rows`.
pub fn table<T: Element, const N: usize>(py: Python<'_>, rows: Vec<[T; N]>) -> Bound<'_, PyAny> {
    Array2::from_shape_vec((rows.len(), N), rows.into_flattened())
        .expect("every row has N items")
        .into_pyarray(py)
        .into_any()
}

/// The rows of a contiguous array of `N` columns.
pub fn rows<'a, T: Element, const N: usize>(
    array: &'a PyReadonlyArrayDyn<'_, T>,
) -> PyResult<&'a [[T; N]]> {
    Ok(array.as_slice()?.as_chunks().0)
}

/// Evaluates `$body` with `$T` naming the integer type of a `ComponentType`, else `$otherwise`.
macro_rules! with_integer {
    ($component:expr, $T:ident => $body:expr, else $otherwise:expr) => {
        with_integer!(
            @match $component, $T, $body, $otherwise, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32
        )
    };
    (@match $component:expr, $T:ident, $body:expr, $otherwise:expr, $($variant:ident $rust:ty),*) => {
        match $component {
            $(gltf_geom::ComponentType::$variant => {
                type $T = $rust;
                $body
            })*
            _ => $otherwise,
        }
    };
}
pub(crate) use with_integer;
