//! The memory of a result, which is faulted in piece by piece, just before each is written.

use std::fmt;
use std::mem;
use std::ops::Deref;

use bytemuck::Pod;

use super::pages::Pages;
use crate::error::Result;

/// The memory of one result. It is written through [`Self::region`].
pub(crate) struct Output<T> {
    items: Vec<T>,
    /// `None` for memory that has been in use before, and so is faulted in.
    pages: Option<Pages>,
    is_untouched: bool,
}

/// Memory that is about to be written: part of an [`Output`], or of the caller's own slice.
pub(crate) struct Region<'o, T> {
    items: &'o mut [T],
    untouched: Option<Untouched<'o, T>>,
}

/// The pages of items that nothing has touched, and what makes the zero that each one holds.
type Untouched<'o, T> = (&'o Pages, fn() -> T);

impl<T: Pod> Output<T> {
    /// New zeros, all of which are to be overwritten.
    #[inline]
    pub fn new(length: usize) -> Result<Self> {
        Self::partly_written(length, length)
    }

    /// New zeros, of which those past the first `dense` will mostly stay as they are. Their pages
    /// are not faulted in, so they cost nothing until they are used.
    #[inline]
    pub fn partly_written(length: usize, dense: usize) -> Result<Self> {
        let items = super::zeroed(length)?;
        Ok(Self {
            pages: Some(Pages::new(&items[..dense])),
            items,
            is_untouched: true,
        })
    }

    /// The memory of an earlier result with whatever it holds, or new zeros if it is too short.
    pub fn reuse(mut items: Vec<T>, length: usize) -> Result<Self> {
        if items.len() < length {
            drop(items);
            return Self::new(length);
        }
        items.truncate(length);
        Ok(Self {
            items,
            pages: None,
            is_untouched: false,
        })
    }

    /// All of the memory, to be written.
    #[inline]
    pub fn region(&mut self) -> Region<'_, T> {
        let is_untouched = mem::take(&mut self.is_untouched);
        let pages = self.pages.as_ref().filter(|_| is_untouched);
        Region {
            items: &mut self.items,
            untouched: pages.map(|pages| (pages, T::zeroed as _)),
        }
    }

    /// Hands the items over, unmoved.
    #[inline]
    pub fn into_vec(mut self) -> Vec<T> {
        self.pages = None;
        mem::take(&mut self.items)
    }
}

impl<T> Deref for Output<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> Drop for Output<T> {
    fn drop(&mut self) {
        if let Some(pages) = &self.pages {
            pages.record_free();
        }
    }
}

impl<T> fmt::Debug for Output<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Output({} items)", self.items.len())
    }
}

impl<'o, T> Region<'o, T> {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether the items are known to be zeros.
    pub fn is_zeroed(&self) -> bool {
        self.untouched.is_some()
    }

    /// Takes the first `length` items, or all if there are fewer.
    #[inline]
    pub fn split_off(&mut self, length: usize) -> Self {
        let first = self.items.split_off_mut(..length.min(self.items.len()));
        Self {
            items: first.unwrap_or_default(),
            untouched: self.untouched,
        }
    }

    /// The same memory as bytes.
    pub fn into_bytes(self) -> Region<'o, u8>
    where
        T: Pod,
    {
        Region {
            items: bytemuck::cast_slice_mut(self.items),
            untouched: self.untouched.map(|(pages, _)| (pages, u8::default as _)),
        }
    }

    /// Takes all the items and faults them in. Call it just before writing them, on that thread.
    #[inline]
    pub fn take(&mut self) -> &'o mut [T] {
        let items = mem::take(&mut self.items);
        if let Some((pages, zero)) = self.untouched {
            pages.prepare(items, zero);
        }
        items
    }
}

impl<'o, T> From<&'o mut [T]> for Region<'o, T> {
    fn from(items: &'o mut [T]) -> Self {
        Self {
            items,
            untouched: None,
        }
    }
}

impl<T> Default for Region<'_, T> {
    fn default() -> Self {
        Self::from(&mut [][..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_untouched_memory_counts_as_zeroed() {
        let mut output = Output::<u32>::new(8).unwrap();
        let mut region = output.region();
        assert!(region.is_zeroed() && region.split_off(3).is_zeroed());
        region.take().fill(7);
        assert!(!output.region().is_zeroed());

        let address = output.as_ptr();
        let mut shorter = Output::reuse(output.into_vec(), 5).unwrap();
        assert_eq!(
            (shorter.as_ptr(), &shorter[..]),
            (address, &[0, 0, 0, 7, 7][..])
        );
        assert!(!shorter.region().is_zeroed());

        let mut longer = Output::reuse(shorter.into_vec(), 9).unwrap();
        assert!(longer[..] == [0; 9] && longer.region().is_zeroed());
    }
}
