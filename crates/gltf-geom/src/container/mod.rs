//! What surrounds the JSON: telling GLB from text, GLB's chunks, and URIs.

pub(crate) mod glb;
pub(crate) mod uri;

use crate::error::{ErrorKind, Result};

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// How many of a file's first bytes [`identify`] wants to see.
pub(crate) const HEAD: usize = 64;

/// The two forms of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Glb,
    Json,
}

/// Files that get mistaken for models, by their first bytes.
const IMPOSTORS: [(&[u8], &str); 8] = [
    (
        b"version https://git-lfs",
        "it is a Git LFS pointer; run `git lfs pull` to get the model",
    ),
    (b"\xFF\xFE", "it is UTF-16 or UTF-32 text; save it as UTF-8"),
    (b"\xFE\xFF", "it is UTF-16 text; save it as UTF-8"),
    (b"{\0", "it is UTF-16 or UTF-32 text; save it as UTF-8"),
    (
        b"\x1F\x8B",
        "it is compressed with gzip; decompress it first",
    ),
    (b"PK\x03\x04", "it is a zip archive; unpack it first"),
    (
        b"<",
        "it is HTML or XML, perhaps a web page saved in place of the model",
    ),
    (
        b"b3dm",
        "it is a 3D Tiles b3dm tile; extract the GLB inside it",
    ),
];

/// Tells the form from the first bytes, since a file's extension may lie (§2.6).
pub(crate) fn identify(head: &[u8]) -> Result<Container> {
    if head.starts_with(glb::MAGIC) {
        return Ok(Container::Glb);
    }
    let text = without_bom(head).trim_ascii_start();
    let reason = match IMPOSTORS.iter().find(|(start, _)| text.starts_with(start)) {
        Some((_, reason)) => reason,
        None if head.is_empty() => "it is empty",
        None if matches!(text.first(), None | Some(b'{')) => return Ok(Container::Json),
        None => "it starts with neither `glTF` nor `{`",
    };
    Err(ErrorKind::NotGltf { reason }.into())
}

/// Whether these first bytes are a Git LFS pointer, which stands in for buffers as well.
pub(crate) fn is_lfs_pointer(head: &[u8]) -> bool {
    head.starts_with(IMPOSTORS[0].0)
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The JSON without a byte order mark before it or NUL padding after it.
pub(crate) fn trim_json(text: &[u8]) -> &[u8] {
    let text = without_bom(text);
    let end = text
        .iter()
        .rposition(|byte| *byte != 0 && !byte.is_ascii_whitespace());
    &text[..end.map_or(0, |last| last + 1)]
}

/// The position of each `\uXXXX` in JSON text that is a UTF-16 surrogate without its partner.
pub(crate) fn lone_surrogates(text: &[u8]) -> impl Iterator<Item = usize> {
    let unit = |position: usize| {
        let digits = text.get(position..position + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut next = 0;
    memchr::memchr_iter(b'\\', text).filter(move |&position| {
        // This backslash belongs to the escape before it.
        if position < next {
            return false;
        }
        let first = unit(position);
        let is_pair = matches!(
            (first, unit(position + 6)),
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF))
        );
        next = position + if is_pair { 12 } else { 2 };
        !is_pair && matches!(first, Some(0xD800..=0xDFFF))
    })
}
