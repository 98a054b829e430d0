//! Stops a long call from outside.
//!
//! A stopped call unwinds; it does not return an error. An error could be remembered as the fault
//! of some item, or forgiven as an unusable attribute, and an asset must be as good after an
//! interruption as before. Unwinding also gets out of the callbacks of other crates.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const TICKS_PER_CHECK: u32 = 4096;
const WAIT_BETWEEN_CHECKS: Duration = Duration::from_millis(10);

/// What a stopped call unwinds with.
struct Interrupted;

/// One thread's part in an interruptible call.
#[derive(Clone)]
struct Call {
    is_stopped: Arc<AtomicBool>,
    /// Only the thread that made the call has it.
    should_stop: Option<Rc<dyn Fn() -> bool>>,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
    static TICKS: Cell<u32> = const { Cell::new(0) };
}

/// Runs `work`, and gives up with `None` soon after `should_stop` returns true.
///
/// Calls of this library inside `work` ask `should_stop` often, and only on this thread. All their
/// threads have ended when this returns. An asset stays usable, but a `Poser` or `PosedScene` that
/// was being posed must be made again. Stopping unwinds, so it needs `panic = "unwind"`.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let geometry = gltf_geom::interruptible(move || Instant::now() > deadline, || asset.decode());
/// assert!(geometry.is_some());
/// assert!(gltf_geom::interruptible(|| true, || asset.decode()).is_none());
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub fn interruptible<T>(
    should_stop: impl Fn() -> bool + 'static,
    work: impl FnOnce() -> T,
) -> Option<T> {
    let call = Call {
        is_stopped: Arc::default(),
        should_stop: Some(Rc::new(should_stop)),
    };
    call.run(work)
}

impl Call {
    fn run<T>(self, work: impl FnOnce() -> T) -> Option<T> {
        let outer = CALL.replace(Some(self));
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        CALL.set(outer);
        match outcome {
            Ok(value) => Some(value),
            Err(payload) if payload.is::<Interrupted>() => None,
            Err(payload) => panic::resume_unwind(payload),
        }
    }
}

/// Unwinds if this thread's call is to stop. For use between pieces of work.
pub(crate) fn check() {
    // It is cloned because `should_stop` may itself make an interruptible call.
    let Some(call) = CALL.with_borrow(Clone::clone) else {
        return;
    };
    if call.is_stopped.load(Relaxed) || call.should_stop.is_some_and(|ask| ask()) {
        call.is_stopped.store(true, Relaxed);
        panic::resume_unwind(Box::new(Interrupted));
    }
}

/// Like [`check`], for steps that take only nanoseconds: it checks once in thousands of calls.
#[inline]
pub(crate) fn tick() {
    let ticks = TICKS.with(|ticks| ticks.replace(ticks.get().wrapping_add(1)));
    if ticks % TICKS_PER_CHECK == TICKS_PER_CHECK - 1 {
        check();
    }
}

/// Runs `worker` on `count` threads, this one included, which all stop if this thread's call does.
pub(super) fn run_on(count: usize, worker: &(dyn Fn() + Sync)) {
    let is_stopped = CALL.with_borrow(|call| Some(call.as_ref()?.is_stopped.clone()));
    thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last worker drops its end.
        let (running, ended) = mpsc::channel::<()>();
        for _ in 1..count {
            let (is_stopped, running) = (is_stopped.clone(), running.clone());
            let start = move || {
                let should_stop = None;
                match is_stopped {
                    Some(is_stopped) => {
                        let call = Call {
                            is_stopped,
                            should_stop,
                        };
                        call.run(worker);
                    }
                    None => worker(),
                }
                drop(running);
            };
            // If the system has no more threads to give, the others do this one's share.
            if thread::Builder::new().spawn_scoped(scope, start).is_err() {
                break;
            }
        }
        drop(running);
        worker();
        while is_stopped.is_some()
            && ended.recv_timeout(WAIT_BETWEEN_CHECKS) == Err(RecvTimeoutError::Timeout)
        {
            check();
        }
    });
    // A worker that was stopped has left its task unfinished.
    check();
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn workers_stop_even_when_the_caller_has_finished_its_own_share() {
        let (caller, started) = (thread::current().id(), Arc::new(AtomicUsize::new(0)));
        let worker = || {
            started.fetch_add(1, Relaxed);
            if thread::current().id() != caller {
                loop {
                    tick();
                }
            }
        };
        let seen = started.clone();
        let outcome = interruptible(move || seen.load(Relaxed) == 3, || run_on(3, &worker));
        assert_eq!(outcome, None);
    }

    #[test]
    fn stopping_ends_only_the_innermost_call() {
        let inner = || {
            let stopped = interruptible(|| true, check);
            check();
            stopped
        };
        assert_eq!(interruptible(|| false, inner), Some(None));
    }

    #[test]
    #[should_panic(expected = "a bug")]
    fn a_panic_is_not_taken_for_an_interruption() {
        interruptible(|| true, || panic!("a bug"));
    }
}
