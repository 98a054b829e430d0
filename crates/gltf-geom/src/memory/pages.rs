//! Gets fresh memory from the kernel quickly. Page faults cost more than any conversion does.
//!
//! One call that faults in a whole piece is about twice as fast as a fault for each page, and
//! huge pages are ten times faster again. But where a virtual machine hands idle memory back to
//! its host, a huge page is ten times *slower* on its first use, and quick only once it has been
//! freed and is used again. Nothing tells the two kinds of machine apart in advance. So a large
//! allocation starts on huge pages and leaves them at the first slow one, unless the process has
//! already freed a result of about its size, and so is likely to use those pages again.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Below this size, one slow huge page would cost more than the others could save.
const TRIAL_FROM: usize = 16 << 20;
/// Below this size, the system call costs as much as the faults.
const POPULATE_FROM: usize = 16 << 10;
/// Allocations of these sizes are faulted in as they are made, and not piece by piece.
pub(super) const PREPARED_AT_ONCE: Range<usize> = POPULATE_FROM..512 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Small pages take about half of this for as many bytes as a huge page has.
const SLOW: Duration = Duration::from_millis(1);

/// The size of the largest result that has been freed.
static LARGEST_FREED: AtomicUsize = AtomicUsize::new(0);

/// The pages of one fresh allocation, all of which is about to be written.
pub(crate) struct Pages {
    addresses: Range<usize>,
    /// Whether huge pages are in use, and are to be given up if one is slow.
    on_trial: AtomicBool,
}

/// Kept beside a result of this many bytes, to note when that is freed.
#[derive(Debug)]
pub(crate) struct FreeNote(pub usize);

impl Drop for FreeNote {
    fn drop(&mut self) {
        if self.0 >= HUGE_PAGE {
            LARGEST_FREED.fetch_max(self.0, Relaxed);
        }
    }
}

impl Pages {
    pub fn new<T>(memory: &[T]) -> Self {
        let addresses = addresses(memory);
        let is_repeat = addresses.len() / 4 < LARGEST_FREED.load(Relaxed);
        let least = if is_repeat { HUGE_PAGE } else { TRIAL_FROM };
        let is_huge = addresses.len() >= least && advise(&addresses, Advice::Huge);
        Self {
            addresses,
            on_trial: AtomicBool::new(is_huge && !is_repeat),
        }
    }

    /// Faults in a piece of the allocation, just before it is written.
    pub fn prepare<T>(&self, piece: &[T]) {
        let piece = addresses(piece);
        if piece.len() < POPULATE_FROM || PREPARED_AT_ONCE.contains(&self.addresses.len()) {
            return;
        }
        let started = self.on_trial.load(Relaxed).then(Instant::now);
        advise(&piece, Advice::Populate);
        let slow = SLOW * piece.len().div_ceil(HUGE_PAGE) as u32;
        if started.is_some_and(|time| time.elapsed() > slow) && self.on_trial.swap(false, Relaxed) {
            advise(&self.addresses, Advice::NoHuge);
        }
    }
}

/// Faults in the whole of a fresh allocation.
#[inline]
pub(super) fn prepare_all<T>(memory: &[T]) {
    if PREPARED_AT_ONCE.contains(&size_of_val(memory)) {
        advise(&addresses(memory), Advice::Populate);
    } else if size_of_val(memory) >= POPULATE_FROM {
        let pages = Pages::new(memory);
        memory
            .chunks((HUGE_PAGE / 2).div_ceil(size_of::<T>()))
            .for_each(|piece| pages.prepare(piece));
    }
}

fn addresses<T>(memory: &[T]) -> Range<usize> {
    let pointers = memory.as_ptr_range();
    pointers.start.addr()..pointers.end.addr()
}

enum Advice {
    Huge,
    NoHuge,
    Populate,
}

/// Whether the kernel took the advice. Nothing depends on it but speed.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise(addresses: &Range<usize>, advice: Advice) -> bool {
    let advice = match advice {
        Advice::Huge => libc::MADV_HUGEPAGE,
        Advice::NoHuge => libc::MADV_NOHUGEPAGE,
        Advice::Populate => libc::MADV_POPULATE_WRITE,
    };
    // SAFETY: `sysconf` has no preconditions. These three kinds of advice change how pages are
    // backed, never what they hold or whether they are mapped, so they are sound on any range.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = addresses.start / page * page;
        libc::madvise(
            std::ptr::without_provenance_mut(start),
            addresses.end - start,
            advice,
        ) == 0
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &Range<usize>, _: Advice) -> bool {
    false
}
