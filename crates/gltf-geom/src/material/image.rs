//! An image's bytes, undecoded, and their media type.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use crate::container::uri;
use crate::document;
use crate::error::{Error, Result};
use crate::handle::handle;
use crate::memory::{self, PIECE};
use crate::source::Bytes;

/// Each format's media type, and the bytes that its files have at a position near their start.
const SIGNATURES: [(&str, usize, &[u8]); 7] = [
    ("image/png", 0, b"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", 0, b"\xff\xd8\xff"),
    ("image/webp", 8, b"WEBP"),
    ("image/ktx2", 0, b"\xabKTX 20\xbb\r\n\x1a\n"),
    ("image/avif", 4, b"ftypavif"),
    ("image/gif", 0, b"GIF8"),
    ("image/vnd-ms.dds", 0, b"DDS "),
];

/// Every signature lies within this many bytes.
const HEAD: usize = 12;

handle! {
    /// One entry of `/images`: a PNG, JPEG, WebP or KTX2 file, which is never decoded.
    ///
    /// Its bytes are in a buffer view, in a data URI, in a file in or below the model's folder, or
    /// wherever the [resolver](crate::Options::resolver) finds them. They are looked for when
    /// they are first asked for.
    Image(document::Image) in images
}

impl<'a> Image<'a> {
    /// All the bytes, borrowed if they are in memory.
    pub fn bytes(&self) -> Result<Cow<'a, [u8]>> {
        match self.source.image(self.index)? {
            (Bytes::Memory(bytes), range) => {
                Ok(bytes[range.start as usize..range.end as usize].into())
            }
            (bytes, range) => {
                let spent = self.source.budget().spend(range.end - range.start, 1);
                let copy = spent.and_then(|()| bytes.to_vec(range, self.source.threads));
                copy.map(Cow::Owned).map_err(|error| self.blame(error))
            }
        }
    }

    /// The number of bytes.
    pub fn length(&self) -> Result<u64> {
        let (_, range) = self.source.image(self.index)?;
        Ok(range.end - range.start)
    }

    /// Copies the bytes to `out`, holding only a piece of a local file at a time.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        let (bytes, range) = self.source.image(self.index)?;
        if matches!(bytes, Bytes::Memory(_)) || bytes.is_remote() {
            return out.write_all(&self.bytes()?).map_err(Error::write);
        }
        let piece_at = |start: u64| (range.end - start).min(PIECE as u64) as usize;
        let mut buffer = memory::zeroed(piece_at(range.start))?;
        for start in range.clone().step_by(PIECE) {
            let piece = &mut buffer[..piece_at(start)];
            bytes
                .read_at(start, piece)
                .map_err(|error| self.blame(error))?;
            out.write_all(piece).map_err(Error::write)?;
        }
        Ok(())
    }

    /// The media type that the first bytes show, such as `image/png`, since labels are often
    /// missing or wrong. For an unknown format, it is the declared one.
    pub fn media_type(&self) -> Result<Option<Cow<'a, str>>> {
        let detected = self.detected_media_type()?.map(Cow::from);
        Ok(detected.or_else(|| self.declared_media_type()))
    }

    /// The media type that the first bytes show.
    pub(crate) fn detected_media_type(&self) -> Result<Option<&'static str>> {
        let (bytes, range) = self.source.image(self.index)?;
        let head = &mut [0; HEAD][..(range.end - range.start).min(HEAD as u64) as usize];
        bytes
            .read_at(range.start, head)
            .map_err(|error| self.blame(error))?;
        Ok(detect_media_type(head))
    }

    /// The `mimeType`, or else a data URI's own. Nothing is read for this.
    pub fn declared_media_type(&self) -> Option<Cow<'a, str>> {
        let (json, text) = (self.item.lenient(), self.source.json());
        let of_data = || {
            let place = json.uri.as_ref()?.0.clone();
            uri::data(&text[place.clone()])?;
            let start = place.start + "data:".len();
            let length = memchr::memchr2(b';', b',', &text[start..place.end])?;
            (length > 0).then_some(document::Text(start..start + length))
        };
        Some(json.mime_type.clone().or_else(of_data)?.get(text))
    }

    /// The URI as the file has it, if the image is external. It has not been checked.
    pub fn uri(&self) -> Option<Cow<'a, str>> {
        let (json, text) = (self.item.lenient(), self.source.json());
        let uri = json
            .uri
            .as_ref()
            .filter(|_| !json.buffer_view.is_present())?;
        uri::data(&text[uri.0.clone()])
            .is_none()
            .then(|| uri.get(text))
    }

    /// The file that the URI leads to, in the model's folder or the `root`. `None` if the image is
    /// embedded, the model has no folder, or a resolver takes its place.
    pub fn file(&self) -> Result<Option<&'a Path>> {
        self.source.image_file(self.index)
    }

    /// The position in `/bufferViews` of the view that holds the bytes, as the file gives it.
    pub fn view(&self) -> Option<usize> {
        self.item.lenient().buffer_view.position()
    }
}

/// The media type that the start of a file shows.
pub(super) fn detect_media_type(head: &[u8]) -> Option<&'static str> {
    let has = |position, sign| {
        head.get(position..)
            .is_some_and(|rest| rest.starts_with(sign))
    };
    let found = SIGNATURES
        .iter()
        .find(|(_, position, sign)| has(*position, sign));
    found.map(|format| format.0)
}
