//! Finds the images, which are copied and never decoded.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::error::{Error, ErrorKind, Result};
use crate::material::Image;
use crate::memory::Budget;
use crate::source::Source;

/// An image whose bytes have been found.
pub(super) struct Found<'s> {
    pub image: Image<'s>,
    /// The input's view that holds it.
    pub view: Option<usize>,
    pub length: u64,
    pub media_type: Cow<'s, str>,
    /// The first image that has the same URI or view, which may be this one.
    pub first: usize,
}

impl Found<'_> {
    /// The extension for a file of this image. Nothing of the input's text goes into a path.
    pub fn file_extension(&self) -> &'static str {
        match &*self.media_type {
            "image/png" => "png",
            "image/jpeg" => "jpg",
            "image/webp" => "webp",
            "image/ktx2" => "ktx2",
            "image/avif" => "avif",
            "image/gif" => "gif",
            "image/vnd-ms.dds" => "dds",
            _ => self.other_extension().unwrap_or("dat"),
        }
    }

    /// The extension that a file of another format had, since loaders tell those by their names.
    fn other_extension(&self) -> Option<&'static str> {
        let uri = self.image.uri()?;
        let (_, own) = uri.rsplit_once('.')?;
        let others = ["basis", "bmp", "exr", "hdr", "ktx", "tga", "tif", "tiff"];
        others
            .into_iter()
            .find(|other| other.eq_ignore_ascii_case(own))
    }
}

/// Every image, or `None` for one that keeps its URI, with the reason added to `warnings`.
pub(super) fn find<'s>(
    source: &'s Source<'s>,
    budget: &mut Budget<'_>,
    warnings: &mut Vec<Error>,
) -> Result<Vec<Option<Found<'s>>>> {
    let (mut all, mut firsts) = (Vec::new(), HashMap::new());
    for (image, item) in Image::all(source)?.zip(source.images()?) {
        let view = item.lenient().buffer_view.position();
        let (length, media_type) = match image
            .length()
            .and_then(|length| Ok((length, image.media_type()?)))
        {
            Ok((0, _)) if view.is_none() => {
                warnings.push(image.blame(Error::invalid("empty", "an image")));
                all.push(None);
                continue;
            }
            Err(error) if view.is_none() && is_missing(&error) => {
                warnings.push(error);
                all.push(None);
                continue;
            }
            found => found?,
        };
        let first = match (view, image.uri()) {
            (None, None) => image.index(),
            key => *firsts.entry(key).or_insert(image.index()),
        };
        if first == image.index() && view.is_none() {
            budget
                .spend(length, 1)
                .map_err(|error| image.blame(error))?;
        }
        let media_type = media_type.unwrap_or("application/octet-stream".into());
        all.push(Some(Found {
            image,
            view,
            length,
            media_type,
            first,
        }));
    }
    Ok(all)
}

fn is_missing(error: &Error) -> bool {
    use ErrorKind::{Io, Missing, OutsideRoot, Read, Uri};
    matches!(
        error.kind(),
        Io { .. } | Read { .. } | Uri { .. } | OutsideRoot { .. } | Missing { .. }
    )
}
