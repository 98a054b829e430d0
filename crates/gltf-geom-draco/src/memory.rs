//! Where tables come from: the caller's limit, allocator and scratch memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use crate::error::{Error, Result};

/// The allocator recycles smaller tables well by itself.
const POOLED_WORDS: usize = 1024;
/// The most tables that a [`Scratch`] keeps, which bounds the search for one.
const POOLED_TABLES: usize = 64;

/// The caller's say over memory.
pub trait Memory: Sync {
    /// Whether the decoder may use this many more bytes.
    ///
    /// Nothing is ever refunded, and all work is in proportion to some table, so the total bounds
    /// time as well. If every request is granted, the total does not depend on threads.
    fn charge(&self, bytes: u64) -> bool;

    /// A vector of `length` zeros, most of which are about to be written. It has been charged.
    fn allocate(&self, length: usize) -> Option<Vec<u32>> {
        bytemuck::try_zeroed_vec(length).ok()
    }
}

/// A number of bytes that one or more decoders may use in all.
#[derive(Debug)]
pub struct Limit(AtomicU64);

impl Limit {
    /// A limit of which nothing is used yet.
    pub fn new(bytes: u64) -> Self {
        Self(AtomicU64::new(bytes))
    }
}

impl Memory for Limit {
    fn charge(&self, bytes: u64) -> bool {
        let spend = |left: u64| left.checked_sub(bytes);
        self.0.fetch_update(Relaxed, Relaxed, spend).is_ok()
    }
}

/// Tables that decoders have finished with, kept for the next. Fresh pages cost far more.
#[derive(Debug, Default)]
pub struct Scratch(Mutex<Vec<Vec<u32>>>);

impl Scratch {
    /// The smallest table with room for `length` words, if one has room for at most `most`.
    fn take(&self, length: usize, most: usize) -> Option<Vec<u32>> {
        if length < POOLED_WORDS {
            return None;
        }
        let mut tables = lock(&self.0);
        let fitting = (0..tables.len()).filter(|&n| (length..=most).contains(&tables[n].len()));
        let best = fitting.min_by_key(|&n| tables[n].len())?;
        Some(tables.swap_remove(best))
    }

    fn keep(&self, words: Vec<u32>) {
        if words.len() >= POOLED_WORDS {
            let mut tables = lock(&self.0);
            if tables.len() < POOLED_TABLES {
                tables.push(words);
            }
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes every allocation whose size the stream decides.
#[derive(Clone, Copy)]
pub(crate) struct Allocator<'a> {
    pub memory: &'a dyn Memory,
    pub scratch: &'a Scratch,
}

impl<'a> Allocator<'a> {
    /// Charges `count` items of type `T`, and returns their size.
    pub fn charge<T>(self, count: u64) -> Result<usize> {
        let bytes = count.saturating_mul(size_of::<T>() as u64);
        if !self.memory.charge(bytes) {
            return Err(Error::OverLimit);
        }
        let size = isize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(size as usize)
    }

    /// A table of `count` times `width` zeros.
    pub fn zeros<T: Pod>(self, count: usize, width: usize) -> Result<Table<'a, T>> {
        self.take(count, width, usize::MAX, true)
    }

    /// A table that may hold anything, even another stream's data. All of it must be written.
    pub fn table<T: Pod>(self, count: usize, width: usize) -> Result<Table<'a, T>> {
        self.take(count, width, usize::MAX, false)
    }

    /// The same, for a table that becomes part of the result, and so must not be far too large.
    pub fn result<T: Pod>(self, count: usize, width: usize) -> Result<Table<'a, T>> {
        self.take(count, width, 2, false)
    }

    fn take<T: Pod>(
        self,
        count: usize,
        width: usize,
        excess: usize,
        is_zeroed: bool,
    ) -> Result<Table<'a, T>> {
        const { assert!(align_of::<T>() <= align_of::<u32>()) };
        let bytes = self.charge::<T>((count as u64).saturating_mul(width as u64))?;
        let length = bytes.div_ceil(4);
        let words = match self.scratch.take(length, length.saturating_mul(excess)) {
            Some(mut words) => {
                // The last word may have padding.
                words[if is_zeroed { 0 } else { length - 1 }..length].fill(0);
                words
            }
            None => self.memory.allocate(length).ok_or(Error::OutOfMemory {
                bytes: bytes as u64,
            })?,
        };
        Ok(Table {
            words,
            bytes,
            scratch: self.scratch,
            item: PhantomData,
        })
    }

    /// An empty vector with room for `count` items.
    pub fn vec<T>(self, count: usize) -> Result<Vec<T>> {
        let bytes = self.charge::<T>(count as u64)? as u64;
        let mut items = Vec::new();
        let reserved = items.try_reserve_exact(count);
        reserved.map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(items)
    }

    /// Appends to a vector whose final length is not known.
    #[inline]
    pub fn push<T>(self, items: &mut Vec<T>, item: T) -> Result<()> {
        if items.len() == items.capacity() {
            *items = self.grown(std::mem::take(items))?;
        }
        items.push(item);
        Ok(())
    }

    #[cold]
    fn grown<T>(self, mut items: Vec<T>) -> Result<Vec<T>> {
        let more = items.len().max(64);
        let bytes = self.charge::<T>(more as u64)? as u64;
        let reserved = items.try_reserve_exact(more);
        reserved.map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(items)
    }
}

/// A slice whose memory goes back to the [`Scratch`] when it is dropped.
pub(crate) struct Table<'a, T> {
    words: Vec<u32>,
    bytes: usize,
    scratch: &'a Scratch,
    item: PhantomData<T>,
}

impl<T> Table<'_, T> {
    pub fn truncate(&mut self, count: usize) {
        self.bytes = self.bytes.min(count * size_of::<T>());
    }

    pub fn into_words(mut self) -> Vec<u32> {
        let mut words = std::mem::take(&mut self.words);
        words.truncate(self.bytes.div_ceil(4));
        words.shrink_to_fit();
        words
    }
}

impl<T: Pod> Deref for Table<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<u32, u8>(&self.words)[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Table<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = bytemuck::cast_slice_mut::<u32, u8>(&mut self.words);
        bytemuck::cast_slice_mut(&mut bytes[..self.bytes])
    }
}

impl<T> Drop for Table<'_, T> {
    fn drop(&mut self) {
        self.scratch.keep(std::mem::take(&mut self.words));
    }
}
