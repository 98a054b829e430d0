//! Digests that tell whether an output is out of date.
//!
//! A file's version is its size and its modification time. Both survive `chmod` and a move.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

/// The hexadecimal digits of a digest.
const DIGITS: usize = 16;

/// A digest of a file's version.
pub(super) fn version(file: &Metadata) -> String {
    let time = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let nanoseconds = match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    digest(&format!("{} {nanoseconds}", file.len()))
}

/// The model's version, followed by a digest of the options and of its buffers' versions.
pub(super) fn of<'p>(
    model: &str,
    options: &str,
    buffers: impl Iterator<Item = &'p Path>,
) -> String {
    let mut rest = options.to_owned();
    // A buffer that has gone since the model was opened is reported if it is read.
    rest.extend(buffers.filter_map(|path| Some(version(&fs::metadata(path).ok()?))));
    format!("{model}{}", digest(&rest))
}

/// The model's version in a stamp. Those of release 0.1.0 are shorter, and do not have it.
pub(super) fn model_version(stamp: &str) -> Option<&str> {
    stamp.get(..DIGITS).filter(|_| stamp.len() == 2 * DIGITS)
}

/// The same model's stamp for options that no run has.
pub(super) fn outdated(stamp: &str) -> String {
    of(model_version(stamp).unwrap_or_default(), "", [].into_iter())
}

/// FNV-1a, since the standard library's hash may change from one release to the next.
fn digest(text: &str) -> String {
    let hash = text.bytes().fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
    });
    format!("{hash:0DIGITS$x}")
}
