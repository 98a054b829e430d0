//! Paths as text for the manifest, and as short keys for tables of a million entries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode};

/// A hash that is wide enough to stand for its value. It is never stored.
pub(super) type Key = [u64; 2];

pub(super) fn key(value: impl Hash) -> Key {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    let first = hasher.finish();
    hasher.write_u8(0);
    [first, hasher.finish()]
}

/// A path as text. Bytes that are not UTF-8 become `%XX`.
pub(super) fn text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(percent_encode(chunk.invalid(), NON_ALPHANUMERIC));
    }
    text
}

/// For a path that is not UTF-8, a spelling that no other path has: `%` is escaped as well.
pub(super) fn escaped(path: &Path) -> Option<String> {
    const SPECIAL: &AsciiSet = &CONTROLS.add(b'%');
    let bytes = path.as_os_str().as_encoded_bytes();
    path.to_str()
        .is_none()
        .then(|| percent_encode(bytes, SPECIAL).to_string())
}

/// Undoes [`escaped`].
pub(super) fn unescaped(text: &str) -> PathBuf {
    let bytes = percent_encoding::percent_decode_str(text);
    #[cfg(unix)]
    let path: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes.collect());
    #[cfg(not(unix))]
    let path = bytes.decode_utf8_lossy().into_owned();
    path.into()
}
