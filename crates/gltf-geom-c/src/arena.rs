//! The memory behind everything that C is given a pointer to.

use std::alloc::Layout;
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bumpalo::Bump;
use gltf_geom::{ErrorKind, Result};

/// A value in an arena, and the function that drops it.
type Kept = (*mut u8, unsafe fn(*mut u8));

/// Holds a C struct, the lists and strings that it points to, and the Rust values behind those.
/// Nothing in it moves, and it is all freed at once.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    kept: RefCell<Vec<Kept>>,
}

impl Arena {
    /// Keeps a value that borrows nothing.
    pub fn own<T: 'static>(&self, value: T) -> &T {
        // SAFETY: it borrows nothing.
        unsafe { self.keep(value) }
    }

    /// Keeps a value. Values are dropped in the reverse of this order.
    ///
    /// # Safety
    /// Whatever the value borrows must be in this arena already, or outlive it.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn keep<T>(&self, value: T) -> &mut T {
        unsafe fn drop_as<T>(value: *mut u8) {
            // SAFETY: it was stored beside a pointer to a `T`, and is called once.
            unsafe { value.cast::<T>().drop_in_place() }
        }
        let value = ptr::from_mut(self.bump.alloc(value));
        self.kept.borrow_mut().push((value.cast(), drop_as::<T>));
        // SAFETY: it is a new allocation, which lasts as long as the arena.
        unsafe { &mut *value }
    }

    /// A pointer to a copy of a C struct, or null.
    pub fn optional<T: Copy>(&self, value: Option<T>) -> *const T {
        value.map_or(ptr::null(), |value| self.bump.alloc(value))
    }

    /// An array of `length` items, which the iterator must have.
    pub fn array<T: Copy>(
        &self,
        length: usize,
        mut items: impl Iterator<Item = Result<T>>,
    ) -> Result<*const T> {
        let memory = Layout::array::<T>(length).ok();
        let memory = memory.and_then(|layout| self.bump.try_alloc_layout(layout).ok());
        let Some(start) = memory.map(|memory| memory.cast::<T>().as_ptr()) else {
            let bytes = (length as u64).saturating_mul(size_of::<T>() as u64);
            return Err(ErrorKind::OutOfMemory { bytes }.into());
        };
        for position in 0..length {
            let item = items.next().expect("the items were counted")?;
            // SAFETY: the allocation has room for `length` items.
            unsafe { start.add(position).write(item) };
        }
        Ok(start)
    }

    /// Like [`Self::array`], for items that are counted and cannot fail.
    pub fn list<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> Result<*const T> {
        self.array(items.len(), items.map(Ok))
    }

    /// A C string. A NUL is replaced, since it would cut the text short and change its meaning.
    #[inline]
    pub fn text(&self, text: impl AsRef<str>) -> *const c_char {
        let text = text.as_ref();
        if text.contains('\0') {
            return self.replaced(text);
        }
        let bytes = self.bump.alloc_slice_fill_copy(text.len() + 1, 0);
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        bytes.as_ptr().cast()
    }

    #[cold]
    fn replaced(&self, text: &str) -> *const c_char {
        self.text(text.replace('\0', "\u{fffd}").as_str())
    }

    /// A C string, or null.
    pub fn optional_text(&self, text: Option<impl AsRef<str>>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.text(text))
    }

    /// An array of C strings that ends with null.
    pub fn texts(
        &self,
        texts: impl ExactSizeIterator<Item = impl AsRef<str>>,
    ) -> Result<*const *const c_char> {
        let length = texts.len() + 1;
        let texts = texts.map(|text| self.text(text));
        self.array(length, texts.chain([ptr::null()]).map(Ok))
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for (value, drop) in self.kept.get_mut().drain(..).rev() {
            // SAFETY: `keep` paired them, and whatever borrowed this value has been dropped.
            unsafe { drop(value) }
        }
    }
}

/// The start of a list that C may read for as long as the list lives, or null.
pub fn start_of<T, U>(list: Option<&[T]>) -> *const U {
    list.map_or(ptr::null(), |list| list.as_ptr().cast())
}

/// What lies just before a result, so that one function can free results of every type.
#[repr(C, align(16))]
struct Header(*mut Arena);

#[repr(C)]
struct Owned<T>(Header, T);

/// Builds a result in an arena of its own, which lasts until [`free`].
pub fn owned<T: 'static>(build: impl FnOnce(&Arena) -> Result<T>) -> Result<*mut T> {
    const { assert!(offset_of!(Owned<T>, 1) == size_of::<Header>()) };
    let arena = Box::<Arena>::default();
    let value = build(&arena)?;
    let arena = Box::into_raw(arena);
    // SAFETY: the arena is alive, and the value is `'static`.
    unsafe {
        let owned = ptr::from_mut((*arena).keep(Owned(Header(arena), value)));
        Ok(&raw mut (*owned).1)
    }
}

/// # Safety
/// The pointer must have come from [`owned`], and not be used again.
pub unsafe fn free(result: *mut c_void) {
    // SAFETY: `owned` put a header before it, with a pointer from `Box::into_raw`.
    drop(unsafe { Box::from_raw((*result.cast::<Header>().sub(1)).0) });
}

/// The type of an item, its positions, and its name if it is found by one.
type Key = (TypeId, [usize; 3], Box<str>);

/// The items that an asset has handed out. Asking for one again takes no more memory.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<Key, (Arena, *const c_void)>>);

impl Cache {
    pub fn get<T: Copy + 'static>(
        &self,
        positions: [usize; 3],
        name: &str,
        build: impl FnOnce(&Arena) -> Result<T>,
    ) -> Result<*const T> {
        let key = (TypeId::of::<T>(), positions, name.into());
        if let Some((_, item)) = self.lock().get(&key) {
            return Ok(item.cast());
        }
        // The lock is not held, since building may decompress, or call the caller's own code.
        let arena = Arena::default();
        let item = arena.optional(Some(build(&arena)?)).cast();
        Ok(self.lock().entry(key).or_insert((arena, item)).1.cast())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Key, (Arena, *const c_void)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
