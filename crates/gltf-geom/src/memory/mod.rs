//! The budget, allocation that can fail, page faults and threads.

mod budget;
pub(crate) mod interrupt;
mod output;
mod pages;
mod threads;

pub(crate) use budget::Budget;
pub(crate) use output::{Output, Region};
pub use pages::set_huge_pages;
pub(crate) use threads::Threads;

use bytemuck::Pod;

use crate::error::{Error, ErrorKind, Result};

/// The bytes to work on at a time, so that they are still in cache for the next step.
pub(crate) const PIECE: usize = 128 << 10;

/// A vector of zeros. A large one comes untouched from the system, and costs nothing until used.
pub(crate) fn zeroed<T: Pod>(length: usize) -> Result<Vec<T>> {
    // The allocator would clear a smaller one by itself, taking its page faults one at a time.
    if pages::PREPARED_AT_ONCE.contains(&length.saturating_mul(size_of::<T>())) {
        let mut items = prepared(length)?;
        items.resize(length, T::zeroed());
        return Ok(items);
    }
    bytemuck::try_zeroed_vec(length).map_err(|()| out_of_memory::<T>(length))
}

/// An empty vector with room for `capacity` items.
pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(capacity)
        .map_err(|_| out_of_memory::<T>(capacity))?;
    Ok(items)
}

/// An empty vector with room for `capacity` items, all of which are about to be added.
pub(crate) fn prepared<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(capacity)?;
    pages::prepare_all(items.spare_capacity_mut());
    Ok(items)
}

/// `length` items of a vector that is used again and again. They may hold anything.
pub(crate) fn scratch<T: Pod>(items: &mut Vec<T>, length: usize) -> Result<&mut [T]> {
    if items.len() < length {
        *items = zeroed(length)?;
    }
    Ok(&mut items[..length])
}

/// Appends to a vector whose length the input decides.
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    items
        .try_reserve(1)
        .map_err(|_| out_of_memory::<T>(items.len().saturating_mul(2)))?;
    items.push(item);
    Ok(())
}

/// Converts a size from the file, which a 32-bit target may be unable to hold.
pub(crate) fn size(value: u64) -> Result<usize> {
    usize::try_from(value).map_err(|_| ErrorKind::OutOfMemory { bytes: value }.into())
}

fn out_of_memory<T>(length: usize) -> Error {
    ErrorKind::OutOfMemory {
        bytes: (length as u64).saturating_mul(size_of::<T>() as u64),
    }
    .into()
}
