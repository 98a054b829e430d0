//! Gets fresh memory from the kernel quickly. Page faults cost more than any conversion does.
//!
//! One call that faults in a whole piece is about twice as fast as a fault for each page, and
//! huge pages are ten times faster again. But where a virtual machine hands idle memory back to
//! its host, a huge page is ten times *slower* on its first use, and quick only once it has been
//! freed and is used again. Nothing tells the two kinds of machine apart in advance. So a large
//! allocation starts on huge pages and leaves them at the first slow one, unless the process has
//! already freed a result of about its size, and so is likely to use those pages again.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Below this size, one slow huge page would cost more than the others could save.
const TRIAL_FROM: usize = 16 << 20;
/// Below this size, the system call costs as much as the faults.
const POPULATE_FROM: usize = 16 << 10;
/// Allocations of these sizes are faulted in as they are made, and not piece by piece.
pub(super) const PREPARED_AT_ONCE: Range<usize> = POPULATE_FROM..512 << 10;
const SMALL_PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Small pages take about half of this for as many bytes as a huge page has.
const SLOW: Duration = Duration::from_millis(1);
/// How many large allocations are remembered.
const REMEMBERED: usize = 64;

static POLICY: Policy = Policy::new(advise);

/// Sets whether large results ask Linux for transparent huge pages. By default they do.
///
/// Huge pages fill several times faster. Turn them off if the kernel stalls to compact memory, or
/// if your allocator manages them itself. The setting is for the whole process, because the
/// advice stays with addresses that the allocator goes on to use for other things.
///
/// ```
/// gltf_geom::set_huge_pages(false);
/// ```
pub fn set_huge_pages(allowed: bool) {
    POLICY.allows_huge.store(allowed, Relaxed);
}

/// What decides between huge and small pages.
struct Policy {
    advise: fn(&Range<usize>, Advice) -> bool,
    allows_huge: AtomicBool,
    /// The size of the largest result that is known to have been freed.
    largest_freed: AtomicUsize,
    /// The addresses of the latest large results, newest first.
    recent: Mutex<[Range<usize>; REMEMBERED]>,
}

impl Policy {
    const fn new(advise: fn(&Range<usize>, Advice) -> bool) -> Self {
        Self {
            advise,
            allows_huge: AtomicBool::new(true),
            largest_freed: AtomicUsize::new(0),
            recent: Mutex::new([const { 0..0 }; REMEMBERED]),
        }
    }

    fn pages(&'static self, addresses: Range<usize>) -> Pages {
        let mut on_trial = false;
        if addresses.len() >= HUGE_PAGE && self.allows_huge.load(Relaxed) {
            self.remember(&addresses);
            let is_repeat = addresses.len() / 4 < self.largest_freed.load(Relaxed);
            if is_repeat || addresses.len() >= TRIAL_FROM {
                on_trial = (self.advise)(&addresses, Advice::Huge) && !is_repeat;
            }
        }
        Pages {
            policy: self,
            addresses,
            on_trial: AtomicBool::new(on_trial),
        }
    }

    /// Callers free most results out of our sight. When the allocator hands out the addresses of
    /// an earlier one again, that one must have been freed.
    fn remember(&self, new: &Range<usize>) {
        // Waiting could last for ever in a process that forked while the lock was held.
        let Ok(mut recent) = self.recent.try_lock() else {
            return;
        };
        for old in &*recent {
            if old.start < new.end && new.start < old.end {
                self.largest_freed.fetch_max(old.len(), Relaxed);
            }
        }
        recent.rotate_right(1);
        recent[0] = new.clone();
    }
}

/// The pages of one fresh allocation, all of which is about to be written.
pub(super) struct Pages {
    policy: &'static Policy,
    addresses: Range<usize>,
    /// Whether huge pages are in use, and are to be given up if one is slow.
    on_trial: AtomicBool,
}

impl Pages {
    #[inline]
    pub fn new<T>(memory: &[T]) -> Self {
        POLICY.pages(addresses(memory))
    }

    /// Records that the allocation is about to be freed.
    pub fn record_free(&self) {
        if self.addresses.len() >= HUGE_PAGE {
            let largest = &self.policy.largest_freed;
            largest.fetch_max(self.addresses.len(), Relaxed);
        }
    }

    /// Faults in a piece of the allocation, just before it is written. Every item of the piece is
    /// still what `blank` returns. A piece that starts past the allocation is left alone.
    #[inline]
    pub fn prepare<T>(&self, piece: &mut [T], blank: impl Fn() -> T) {
        let range = addresses(piece);
        if range.len() < POPULATE_FROM
            || PREPARED_AT_ONCE.contains(&self.addresses.len())
            || !self.addresses.contains(&range.start)
        {
            return;
        }
        let started = self.on_trial.load(Relaxed).then(Instant::now);
        let is_populated = (self.policy.advise)(&range, Advice::Populate);
        let Some(started) = started else { return };
        if !is_populated {
            // Linux before 5.14 lacks that advice, and the trial needs faults to time.
            for page in piece.chunks_mut(SMALL_PAGE.div_ceil(size_of::<T>())) {
                *black_box(&mut page[0]) = blank();
            }
        }
        let slow = SLOW * range.len().div_ceil(HUGE_PAGE) as u32;
        if started.elapsed() > slow && self.on_trial.swap(false, Relaxed) {
            (self.policy.advise)(&self.addresses, Advice::NoHuge);
        }
    }
}

/// Faults in the whole of a fresh allocation.
#[inline]
pub(super) fn prepare_all<T>(memory: &mut [MaybeUninit<T>]) {
    if PREPARED_AT_ONCE.contains(&size_of_val(memory)) {
        advise(&addresses(memory), Advice::Populate);
    } else if size_of_val(memory) >= POPULATE_FROM {
        let pages = Pages::new(memory);
        for piece in memory.chunks_mut((HUGE_PAGE / 2).div_ceil(size_of::<T>())) {
            pages.prepare(piece, MaybeUninit::zeroed);
        }
    }
}

fn addresses<T>(memory: &[T]) -> Range<usize> {
    let pointers = memory.as_ptr_range();
    pointers.start.addr()..pointers.end.addr()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::thread::sleep;

    use super::Advice::*;
    use super::*;

    const MB: usize = 1 << 20;

    thread_local! {
        static GIVEN: RefCell<Vec<Advice>> = const { RefCell::new(Vec::new()) };
    }

    /// A kernel whose huge pages are slow.
    fn slow(_: &Range<usize>, advice: Advice) -> bool {
        GIVEN.with_borrow_mut(|given| given.push(advice));
        sleep(2 * SLOW);
        true
    }

    /// A kernel that cannot populate.
    fn old(_: &Range<usize>, advice: Advice) -> bool {
        GIVEN.with_borrow_mut(|given| given.push(advice));
        advice != Populate
    }

    #[test]
    fn a_slow_huge_page_ends_the_trial() {
        static POLICY: Policy = Policy::new(slow);
        let mut memory = vec![0_u8; 16 * MB];
        let pages = POLICY.pages(addresses(&memory));
        for piece in memory.chunks_mut(MB).take(2) {
            pages.prepare(piece, || 0);
        }
        assert_eq!(GIVEN.take(), [Huge, Populate, NoHuge, Populate]);
    }

    #[test]
    fn the_trial_ends_on_a_kernel_that_cannot_populate() {
        static POLICY: Policy = Policy::new(old);
        let mut memory = vec![0_u8; 16 * MB];
        let pages = POLICY.pages(addresses(&memory));
        let slow_fault = || {
            sleep(SLOW);
            0
        };
        pages.prepare(&mut memory[..POPULATE_FROM], slow_fault);
        assert_eq!(GIVEN.take(), [Huge, Populate, NoHuge]);
    }

    #[test]
    fn huge_pages_need_no_trial_once_a_result_has_been_freed() {
        static SEEN: Policy = Policy::new(old);
        SEEN.pages(0..4 * MB).record_free();
        assert_eq!(GIVEN.take(), []);
        assert!(!SEEN.pages(8 * MB..12 * MB).on_trial.into_inner());
        assert!(SEEN.pages(100 * MB..200 * MB).on_trial.into_inner());
        assert_eq!(GIVEN.take(), [Huge, Huge]);

        static INFERRED: Policy = Policy::new(old);
        INFERRED.pages(0..4 * MB);
        INFERRED.pages(4 * MB..8 * MB);
        assert_eq!(GIVEN.take(), [], "both may still be in use");
        assert!(!INFERRED.pages(MB..4 * MB).on_trial.into_inner());
        assert_eq!(GIVEN.take(), [Huge]);
    }

    #[test]
    fn huge_pages_can_be_turned_off() {
        set_huge_pages(false);
        let pages = Pages::new(&vec![0_u8; 64 * MB]);
        set_huge_pages(true);
        assert!(!pages.on_trial.into_inner());

        static OFF: Policy = Policy::new(old);
        OFF.allows_huge.store(false, Relaxed);
        OFF.pages(0..64 * MB).record_free();
        OFF.pages(0..64 * MB);
        assert_eq!(GIVEN.take(), []);
    }
}
