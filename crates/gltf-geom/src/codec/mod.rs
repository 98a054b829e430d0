//! Wrappers that hold the meshopt, Draco and image decoders to our limits and our errors.

pub(crate) mod draco;
pub(crate) mod image;
pub(crate) mod meshopt;

/// Runs another crate's decoder, and turns a panic into an error. None is known, but they are young.
fn guarded<T>(codec: &'static str, decode: impl FnOnce() -> crate::Result<T>) -> crate::Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(crate::Error::corrupt(codec, "the decoder gave up")))
}
