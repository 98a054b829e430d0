//! A buffer's URI (§2.8): embedded data, a path, or an address that we never follow.

use std::borrow::Cow;

use base64_simd::{AsOut, STANDARD_NO_PAD};
use percent_encoding::{percent_decode, percent_decode_str};

use crate::error::{Error, Result};

/// A data URI's text after the comma, and whether that is base64. `None` for other URIs.
pub(crate) fn data(uri: &[u8]) -> Option<(&[u8], bool)> {
    if !uri.get(..5)?.eq_ignore_ascii_case(b"data:") {
        return None;
    }
    let comma = memchr::memchr(b',', uri).unwrap_or(uri.len());
    let is_base64 = uri[..comma]
        .rsplit(|&byte| byte == b';')
        .next()?
        .eq_ignore_ascii_case(b"base64");
    Some((&uri[uri.len().min(comma + 1)..], is_base64))
}

/// The media type that a data URI names, which may be empty. `None` for other URIs.
pub(crate) fn media_type(uri: &str) -> Option<&str> {
    data(uri.as_bytes())?;
    uri["data:".len()..].split([';', ',']).next()
}

/// Decodes all of a data URI's text, with whatever percent escapes and line breaks it has.
pub(crate) fn decode_data(text: &[u8], is_base64: bool) -> Result<Vec<u8>> {
    let mut bytes = crate::memory::with_capacity(text.len())?;
    bytes.extend(percent_decode(text));
    if is_base64 {
        let length = base64_simd::forgiving_decode_inplace(&mut bytes)
            .map_err(bad_base64)?
            .len();
        bytes.truncate(length);
    }
    Ok(bytes)
}

/// Whether the URI has a scheme or a host. One letter before a colon is a Windows drive.
pub(crate) fn is_address(uri: &str) -> bool {
    let in_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    let scheme = uri.split_once(':').map_or("", |(scheme, _)| scheme);
    (scheme.len() > 1 && scheme.chars().all(in_scheme)) || path(uri).starts_with("//")
}

/// The path that a URI names: percent-decoded once, with backslashes taken for slashes.
pub(crate) fn path(uri: &str) -> Cow<'_, str> {
    match percent_decode_str(uri).decode_utf8_lossy() {
        path if path.contains('\\') => path.replace('\\', "/").into(),
        path => path,
    }
}

/// What a resolver is asked for: the path that a URI names, or an address as it stands.
pub(crate) fn name(uri: &str) -> Cow<'_, str> {
    if is_address(uri) {
        uri.into()
    } else {
        path(uri)
    }
}

/// Base64 text with nothing between its digits, so that any part can be decoded by itself.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Base64<'a>(&'a [u8]);

impl<'a> Base64<'a> {
    /// Whether raw JSON text has no escapes or spaces, which would shift the digits after them.
    pub fn is_plain(text: &[u8]) -> bool {
        memchr::memchr3(b'\\', b'%', b' ', text).is_none()
    }

    pub fn new(text: &'a [u8]) -> Self {
        Self(
            text.strip_suffix(b"==")
                .or(text.strip_suffix(b"="))
                .unwrap_or(text),
        )
    }

    /// The number of decoded bytes.
    pub fn length(self) -> u64 {
        self.0.len() as u64 * 3 / 4
    }

    /// Fills `out` with the decoded bytes from `position` on, which must be there.
    pub fn read_at(self, position: usize, out: &mut [u8]) -> Result<()> {
        // Four digits hold three bytes. Only the first and the last group can be partly wanted.
        let (head, rest) =
            out.split_at_mut((position.next_multiple_of(3) - position).min(out.len()));
        let (middle, tail) = rest.split_at_mut(rest.len() / 3 * 3);
        let first = position.div_ceil(3);
        self.read_part(position / 3, position % 3, head)?;
        if !middle.is_empty() {
            let digits = &self.0[first * 4..][..middle.len() / 3 * 4];
            STANDARD_NO_PAD
                .decode(digits, middle.as_out())
                .map_err(bad_base64)?;
        }
        self.read_part(first + middle.len() / 3, 0, tail)
    }

    fn read_part(self, group: usize, skip: usize, out: &mut [u8]) -> Result<()> {
        if !out.is_empty() {
            let present = &self.0[group * 4..self.0.len().min(group * 4 + 4)];
            let mut digits = *b"AAAA";
            digits[..present.len()].copy_from_slice(present);
            let bytes = STANDARD_NO_PAD
                .decode_inplace(&mut digits)
                .map_err(bad_base64)?;
            out.copy_from_slice(&bytes[skip..][..out.len()]);
        }
        Ok(())
    }
}

fn bad_base64(_: base64_simd::Error) -> Error {
    Error::corrupt(
        "base64",
        "the data URI is cut short or has characters that are not base64",
    )
}
