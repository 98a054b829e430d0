//! The allocator of the tests and fuzzers. It measures, and can refuse, what one thread asks for.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

thread_local! {
    /// Signed, since a thread may free what another allocated.
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static LARGEST_ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// The result of `call`, and the most memory that it held at once on this thread.
pub fn peak<T>(call: impl FnOnce() -> T) -> (T, usize) {
    let before = HELD.get();
    PEAK.set(before);
    (call(), (PEAK.get() - before) as usize)
}

/// Runs `call` while this thread's allocations of more than `largest` bytes fail.
pub fn starved<T>(largest: usize, call: impl FnOnce() -> T) -> T {
    LARGEST_ALLOWED.set(largest);
    let result = call();
    LARGEST_ALLOWED.set(usize::MAX);
    result
}

fn metered(old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if new > LARGEST_ALLOWED.get() {
        return ptr::null_mut();
    }
    // A request that the system refuses was still made, so it counts towards the peak.
    let held = HELD.get().saturating_add(new as isize - old as isize);
    PEAK.set(PEAK.get().max(held));
    let memory = allocate();
    if !memory.is_null() {
        HELD.set(held);
    }
    memory
}

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

// SAFETY: Each call is passed on to the system's allocator unchanged, or fails with null.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        metered(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        metered(0, layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        metered(layout.size(), size, || unsafe {
            System.realloc(memory, layout, size)
        })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(memory, layout) }
    }
}
