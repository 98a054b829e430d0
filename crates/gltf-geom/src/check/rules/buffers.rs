//! Buffers: their URIs (§2.8), and whether their bytes are there (§3.6.1).

use super::Context;
use crate::check::Code;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::container::{Container, uri};
use crate::error::{ErrorKind, Result};
use crate::memory::PIECE;
use crate::source::{Bytes, Origin};

const MEDIA_TYPES: [&str; 2] = ["application/octet-stream", "application/gltf-buffer"];

/// Whether a buffer's bytes can be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Data {
    Present,
    /// It has no URI, which is no fault until something needs its bytes.
    Placeholder,
    /// It is at fault, and has been reported.
    Broken,
}

pub(super) fn check(cx: &mut Context<'_>) -> Vec<Data> {
    let buffers = 0..cx.document.buffers.len();
    buffers.map(|index| check_buffer(cx, index)).collect()
}

fn check_buffer(cx: &mut Context<'_>, index: usize) -> Data {
    let (buffer, at) = (
        cx.document.buffers[index].lenient(),
        At::Item("buffers", index),
    );
    if let Some(uri) = &buffer.uri {
        let (uri, at) = (uri.get(cx.source.json()), at.key("uri"));
        if !check_uri(cx, &uri, &at) {
            return Data::Broken;
        }
        if let Some(found) = uri::media_type(&uri)
            && !MEDIA_TYPES
                .iter()
                .any(|known| known.eq_ignore_ascii_case(found))
        {
            say!(
                cx.log,
                BUFFER_DATA_URI_MIME_TYPE_INVALID,
                at,
                "has the media type `{found:.80}`; expected {}",
                MEDIA_TYPES.join(" or ")
            );
        }
    }
    let origin = cx.source.origin(index);
    if origin == Origin::Nowhere {
        if index > 0 || cx.source.container != Container::Glb {
            return Data::Placeholder;
        }
        say!(
            cx.log,
            BUFFER_MISSING_GLB_DATA,
            at,
            "has no `uri`, and the file has no BIN chunk"
        );
        return Data::Broken;
    }

    let error = match cx.source.buffer(index).and_then(decodable_length) {
        Ok(present) => {
            let declared = buffer.byte_length.get().unwrap_or(present);
            if present < declared {
                say!(
                    cx.log,
                    BUFFER_BYTE_LENGTH_MISMATCH,
                    at,
                    "declares {declared} bytes, but the BIN chunk has {present}; its padding is missing"
                );
            }
            if matches!(origin, Origin::Bin(_)) && present > declared.next_multiple_of(4) {
                say!(
                    cx.log,
                    BUFFER_GLB_CHUNK_TOO_BIG,
                    at,
                    "declares {declared} bytes, but the BIN chunk has {present}; padding takes at most 3"
                );
            }
            return Data::Present;
        }
        Err(error) => error,
    };
    match error.kind() {
        ErrorKind::Truncated {
            what,
            needed,
            present,
        } => {
            say!(
                cx.log,
                BUFFER_BYTE_LENGTH_MISMATCH,
                at,
                "declares {needed} bytes, but {what:.200} has {present}; it was cut short, or comes from another export"
            );
        }
        kind @ ErrorKind::Corrupt { .. } => cx.log.add(Code::INVALID_URI, &at.key("uri"), kind),
        kind @ (ErrorKind::Io { .. } | ErrorKind::Uri { .. } | ErrorKind::OutsideRoot { .. }) => {
            cx.log.add(Code::IO_ERROR, &at.key("uri"), kind);
        }
        _ => cx.log.refusal(error),
    }
    Data::Broken
}

/// The reader decodes only the base64 that it needs, and other engines decode it all.
fn decodable_length(bytes: Bytes<'_>) -> Result<u64> {
    let length = bytes.length();
    if let Bytes::Base64(_) = bytes {
        let mut piece = vec![0; length.min(PIECE as u64) as usize];
        for start in (0..length).step_by(PIECE) {
            bytes.read_at(
                start,
                &mut piece[..(length - start).min(PIECE as u64) as usize],
            )?;
        }
    }
    Ok(length)
}

/// Returns whether the URI is well formed.
pub(super) fn check_uri(cx: &mut Context<'_>, text: &str, at: &At<'_>) -> bool {
    if cx.source.container == Container::Glb {
        say!(cx.log, URI_GLB, at, "keeps data outside the BIN chunk");
    }
    if uri::data(text.as_bytes()).is_some() {
        return check_data_uri(cx, &text["data:".len()..], at);
    }
    // In a relative reference, a colon before the first slash would be taken to end a scheme.
    let first = text.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let has_scheme = first.contains(':');
    let is_drive = first.find(':') == Some(1);
    if has_scheme
        && !(text.starts_with(|c: char| c.is_ascii_alphabetic())
            && (is_drive || uri::is_address(text)))
    {
        say!(
            cx.log,
            INVALID_URI,
            at,
            "`{text:.80}` is not a URI; in a file's name, write a colon as %3A"
        );
        return false;
    }
    if text.contains([' ', '\\']) {
        say!(
            cx.log,
            URI_UNESCAPED,
            at,
            "`{text:.200}` is a path and not a URI; write a space as %20, and a backslash as /"
        );
    }
    if has_scheme || text.starts_with('/') || text.contains(['?', '#']) {
        say!(
            cx.log,
            NON_RELATIVE_URI,
            at,
            "`{text:.200}` is not a plain relative path, so engines need not follow it"
        );
    }
    true
}

/// RFC 2397: a media type, any `;name=value` parameters, perhaps `;base64`, and a comma.
fn check_data_uri(cx: &mut Context<'_>, text: &str, at: &At<'_>) -> bool {
    let header = text.split_once(',').map(|(header, _)| header);
    let mut parts = header.unwrap_or_default().split(';').skip(1);
    if header.is_none()
        || !parts.all(|part| part.contains('=') || part.eq_ignore_ascii_case("base64"))
    {
        say!(
            cx.log,
            INVALID_URI,
            at,
            "starts `data:{text:.48}`; expected a media type, and then `;base64,`"
        );
        return false;
    }
    if cx.source.container == Container::Glb {
        say!(
            cx.log,
            DATA_URI_GLB,
            at,
            "is a data URI, which is a third larger than the same bytes in the BIN chunk"
        );
    }
    true
}
