//! Runs the library without the GIL, while Ctrl-C and other signals still get through.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

/// Asking takes the GIL, which a busy Python thread keeps for 5 ms at a time.
const ASK_EVERY: Duration = Duration::from_millis(50);

thread_local! {
    /// The exception that is stopping this thread's call.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL. If a signal's handler raises meanwhile, the work stops.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let outcome = py.detach(|| gltf_geom::interruptible(watch_signals(), work));
    match RAISED.take() {
        Some(raised) => Err(raised),
        None => Ok(outcome.expect("only an exception stops the work")),
    }
}

/// Calls Python code from inside [`run`]. A `KeyboardInterrupt` or `SystemExit` in it stops the
/// whole call, even where the library would forgive the failure or put it in a report.
pub fn call_back<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> PyResult<T> {
    Python::attach(|py| {
        code(py).inspect_err(|raised| {
            if !raised.is_instance_of::<PyException>(py) && is_main_thread(py).unwrap_or(true) {
                RAISED.set(Some(raised.clone_ref(py)));
            }
        })
    })
}

/// A function that tells whether an exception is stopping this thread's call.
fn watch_signals() -> impl Fn() -> bool {
    let next_time = Cell::new(Some(Instant::now() + ASK_EVERY));
    move || {
        if next_time.get().is_some_and(|time| Instant::now() >= time) {
            // Python runs handlers on its main thread alone, so other threads stop asking.
            match Python::try_attach(|py| py.check_signals().and_then(|()| is_main_thread(py))) {
                Some(Ok(true)) => next_time.set(Some(Instant::now() + ASK_EVERY)),
                Some(Ok(false)) | None => next_time.set(None),
                Some(Err(raised)) => RAISED.set(Some(raised)),
            }
        }
        RAISED.with_borrow(Option::is_some)
    }
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?)
}
