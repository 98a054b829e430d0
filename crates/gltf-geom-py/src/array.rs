//! Hands vectors to numpy, and borrows arrays from it, without a copy either way.

use std::borrow::Cow;

use gltf_geom::{ErrorKind, Result};
use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;

/// Has the numpy crate find numpy's C API now. It would otherwise do so on first use, by running
/// Python code, and panic if that raised the `KeyboardInterrupt` of a Ctrl-C during the call.
pub fn connect_to_numpy(py: Python<'_>) -> PyResult<()> {
    numpy::get_array_module(py)?;
    Vec::<u8>::new().into_pyarray(py).try_readonly()?;
    Ok(())
}

/// Like `Cow::into_owned`, but an error where that would abort for lack of memory.
pub fn owned<T: Clone>(items: Cow<'_, [T]>) -> Result<Vec<T>> {
    match items {
        Cow::Owned(items) => Ok(items),
        Cow::Borrowed(items) => copied(items),
    }
}

/// Like `to_vec`, but an error where that would abort for lack of memory.
pub fn copied<T: Clone>(items: &[T]) -> Result<Vec<T>> {
    let (mut copy, bytes) = (Vec::new(), size_of_val(items) as u64);
    copy.try_reserve_exact(items.len())
        .map_err(|_| ErrorKind::OutOfMemory { bytes })?;
    copy.extend_from_slice(items);
    Ok(copy)
}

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
