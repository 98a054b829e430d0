//! Turns errors and panics into a status and the thread's last error.

use std::cell::RefCell;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gltf_geom::{ErrorKind, Result};

use crate::arena::{Arena, owned};
use crate::argument::required;

#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum gg_status {
    GG_OK,
    /// NULL, memory of the wrong size, or options that do not go together.
    GG_ERROR_ARGUMENT,
    /// The file has no item of this index or name.
    GG_ERROR_NOT_FOUND,
    /// A file or a callback failed.
    GG_ERROR_IO,
    /// Another kind of file, or another version of glTF.
    GG_ERROR_NOT_GLTF,
    /// The file is damaged or malformed.
    GG_ERROR_INVALID,
    /// The file needs an extension that is not supported.
    GG_ERROR_UNSUPPORTED,
    /// A URI leads out of the model's folder, or is of a kind that is never followed.
    GG_ERROR_URI,
    /// A value cannot be held by the type that was asked for.
    GG_ERROR_DOES_NOT_FIT,
    /// Over `max_bytes`, or over a fixed limit.
    GG_ERROR_LIMIT,
    GG_ERROR_MEMORY,
    /// A bug in this library.
    GG_ERROR_INTERNAL,
}
use gg_status::*;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct gg_error {
    pub code: gg_status,
    /// One printable line, which starts with the pointer.
    pub message: *const c_char,
    /// The JSON pointer of what is at fault, such as "/accessors/3", or "".
    pub pointer: *const c_char,
}

const NO_ERROR: &gg_error = &gg_error {
    code: GG_OK,
    message: c"".as_ptr(),
    pointer: c"".as_ptr(),
};

thread_local! {
    static LAST: RefCell<Option<(Arena, *const gg_error)>> = const { RefCell::new(None) };
}

/// The latest failure on this thread, which lasts until its next. Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn gg_last_error() -> *const gg_error {
    let last = LAST.try_with(|last| Some(last.borrow().as_ref()?.1));
    last.ok().flatten().unwrap_or(NO_ERROR)
}

fn code(kind: &ErrorKind) -> gg_status {
    use ErrorKind::*;
    match kind {
        Usage { .. } => GG_ERROR_ARGUMENT,
        NotFound { .. } => GG_ERROR_NOT_FOUND,
        Io { .. } | Read { .. } | Write { .. } | Changed { .. } => GG_ERROR_IO,
        NotGltf { .. } | Version { .. } => GG_ERROR_NOT_GLTF,
        Extension { .. } | Unsupported { .. } | FeatureOff { .. } => GG_ERROR_UNSUPPORTED,
        Uri { .. } | OutsideRoot { .. } => GG_ERROR_URI,
        DoesNotFit { .. } => GG_ERROR_DOES_NOT_FIT,
        Budget { .. } | Limit { .. } => GG_ERROR_LIMIT,
        OutOfMemory { .. } => GG_ERROR_MEMORY,
        Texture { cause } => code(cause),
        _ => GG_ERROR_INVALID,
    }
}

#[cold]
fn fail(code: gg_status, message: &str, pointer: &str) -> gg_status {
    let arena = Arena::default();
    let error = arena.optional(Some(gg_error {
        code,
        message: arena.text(message),
        pointer: arena.text(pointer),
    }));
    // A thread that is ending has nowhere to keep it, and gets the code alone.
    let _ = LAST.try_with(|last| last.replace(Some((arena, error))));
    code
}

/// Runs the body of an exported function.
pub fn call(body: impl FnOnce() -> Result<()>) -> gg_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => GG_OK,
        Ok(Err(error)) => fail(code(error.kind()), &error.to_string(), error.pointer()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            let message = format!("a bug in gltf-geom: {}", gltf_geom::Printable(text));
            fail(GG_ERROR_INTERNAL, &message, "")
        }
    }
}

/// Like [`call`], for a function that gives a pointer or a number. A failure gives zero.
pub fn answer<T: Default>(
    out: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Result<T>,
) -> gg_status {
    call(|| {
        let out = required(out, "out")?.write(T::default());
        *out = body()?;
        Ok(())
    })
}

/// Like [`answer`], for a result that the caller frees.
pub fn make<T: 'static>(
    out: Option<&mut MaybeUninit<*mut T>>,
    build: impl FnOnce(&Arena) -> Result<T>,
) -> gg_status {
    answer(out, || owned(build))
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;
    use std::rc::Rc;

    use super::*;

    #[test]
    fn a_panic_is_an_error_and_frees_what_was_built() {
        let (kept, mut out) = (
            Rc::new(()),
            MaybeUninit::new(std::ptr::dangling_mut::<u8>()),
        );
        let status = make(Some(&mut out), |arena| {
            arena.own(Rc::clone(&kept));
            panic!("line\nbreak");
        });
        // SAFETY: `out` was initialized, and the last error is always valid.
        let (out, message) = unsafe {
            (
                out.assume_init(),
                CStr::from_ptr((*gg_last_error()).message),
            )
        };
        assert_eq!((status, out.is_null()), (GG_ERROR_INTERNAL, true));
        assert_eq!(message, cr"a bug in gltf-geom: line\nbreak");
        assert_eq!(Rc::strong_count(&kept), 1);
    }
}
