//! Checks what C passes in, as far as that can be done.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::mem::{self, MaybeUninit};
use std::path::Path;
use std::slice;

use gltf_geom::{Error, ErrorKind, Result};

/// `GG_NONE`.
pub(crate) const NONE: usize = usize::MAX;

pub fn usage(reason: impl Display) -> Error {
    let reason = reason.to_string();
    ErrorKind::Usage { reason }.into()
}

pub fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| usage(format_args!("`{name}` is NULL")))
}

/// The item of a list that the caller named.
pub fn item<L: ExactSizeIterator>(mut list: L, index: usize, what: &str) -> Result<L::Item> {
    let length = list.len();
    list.nth(index).ok_or_else(|| {
        let what = match index {
            NONE => format!("{what} GG_NONE"),
            _ => format!("{what} {index}"),
        };
        let available = format!("the count is {length}");
        ErrorKind::NotFound { what, available }.into()
    })
}

/// What a table gives for the value of an enumeration. C may pass any integer as one.
pub fn choice<C: Copy, T: Copy>(value: MaybeUninit<C>, name: &str, table: &[(C, T)]) -> Result<T> {
    const { assert!(size_of::<C>() == size_of::<i32>()) };
    // SAFETY: C initialized it, and every such enumeration is an `int`.
    let number = |value: MaybeUninit<C>| unsafe { mem::transmute_copy::<_, i32>(&value) };
    let is_it = |row: &&(C, T)| number(MaybeUninit::new(row.0)) == number(value);
    let row = table.iter().find(is_it).ok_or_else(|| {
        usage(format_args!(
            "`{name}` is {}, which is not one of its constants",
            number(value)
        ))
    })?;
    Ok(row.1)
}

/// Where an array starts. One of no items may be null.
fn start<T>(pointer: *const T, length: usize, name: &str) -> Result<*const T> {
    if length == 0 {
        return Ok(std::ptr::dangling());
    }
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(usage(format_args!("`{name}` cannot have {length} items")));
    }
    required((!pointer.is_null()).then_some(pointer), name)
}

/// # Safety
/// The pointer must be null, or point to `length` items that do not change during `'a`.
pub unsafe fn array<'a, T>(pointer: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(start(pointer, length, name)?, length) })
}

/// # Safety
/// The pointer must be null, or point to `size` bytes that nothing else uses during `'a`.
pub unsafe fn destination<'a>(pointer: *mut c_void, size: usize) -> Result<&'a mut [u8]> {
    let start = start(pointer.cast::<u8>(), size, "out")?.cast_mut();
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(start, size) })
}

/// # Safety
/// The pointer must be null, or point to a C string that does not change during `'a`.
unsafe fn bytes<'a>(pointer: *const c_char, name: &str) -> Result<&'a [u8]> {
    let pointer = required((!pointer.is_null()).then_some(pointer), name)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

/// # Safety
/// As for [`bytes`].
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    str::from_utf8(unsafe { bytes(pointer, name) }?)
        .map_err(|_| usage(format_args!("`{name}` is not UTF-8")))
}

/// # Safety
/// As for [`bytes`].
pub unsafe fn path<'a>(pointer: *const c_char, name: &str) -> Result<&'a Path> {
    #[cfg(unix)]
    // SAFETY: the caller's promise.
    let path: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(unsafe { bytes(pointer, name) }?);
    #[cfg(not(unix))]
    // SAFETY: the caller's promise.
    let path = unsafe { text(pointer, name) }?;
    Ok(Path::new(path))
}

/// # Safety
/// The pointer must be null, or point to C strings that end with null and last during `'a`.
pub unsafe fn texts<'a>(mut pointer: *const *const c_char, name: &str) -> Result<Vec<&'a str>> {
    let mut texts = Vec::new();
    // SAFETY: the caller's promise.
    unsafe {
        while !pointer.is_null() && !(*pointer).is_null() {
            texts.push(text(*pointer, name)?);
            pointer = pointer.add(1);
        }
    }
    Ok(texts)
}

/// The Rust value behind a struct's `internal` field.
///
/// # Safety
/// The pointer must be null, or point to a `T` that lasts during `'a`.
pub unsafe fn internal<'a, T>(pointer: *const c_void) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    required(unsafe { pointer.cast::<T>().as_ref() }, "internal")
}
