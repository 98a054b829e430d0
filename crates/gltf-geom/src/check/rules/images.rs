//! Images (§3.8.3): whether their bytes are there, and in the format that they and their textures
//! need. Only the first bytes are read.

use super::buffers::check_uri;
use super::context::Content;
use super::views::forbid_stride;
use super::{Collection, Context};
use crate::check::Code;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::container::uri;
use crate::document;
use crate::error::ErrorKind;
use crate::material::{Image, Texture};

const CORE_TYPES: &[&str] = &["image/png", "image/jpeg"];

/// The extensions that give a texture another source, and the media type of each.
const OTHER_TYPES: [(&str, &str); 4] = [
    ("EXT_texture_webp", "image/webp"),
    ("EXT_texture_avif", "image/avif"),
    ("KHR_texture_basisu", "image/ktx2"),
    ("MSFT_texture_dds", "image/vnd-ms.dds"),
];

/// What was found of one image.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    /// Its bytes, in this format if that is a known one.
    Bytes(Option<&'static str>),
    /// It is on a network, outside the model's folder, or beside a model that has no folder.
    OutOfReach,
    /// It is at fault, and has been reported.
    Nothing,
}

pub(super) fn check(cx: &mut Context<'_>) {
    let source = cx.source;
    let (Ok(images), Ok(items)) = (Image::all(source), source.images()) else {
        return;
    };
    let found: Vec<_> = images
        .zip(items)
        .map(|(image, item)| check_image(cx, image, item.lenient()))
        .collect();
    for texture in Texture::all(source).into_iter().flatten() {
        check_sources(cx, texture, &found);
    }

    let read = found.iter().filter(|it| matches!(it, Found::Bytes(_)));
    let far = found.iter().filter(|it| **it == Found::OutOfReach);
    let read = counted(read.count()).map(|images| format!("the pixels of {images}"));
    let far =
        counted(far.count()).map(|images| format!("{images} outside the model and its folder"));
    cx.log.not_checked.extend(read.into_iter().chain(far));
}

/// Such as `3 images`, unless there are none.
fn counted(images: usize) -> Option<String> {
    let plural = if images == 1 { "" } else { "s" };
    (images > 0).then(|| format!("{images} image{plural}"))
}

fn check_image(cx: &mut Context<'_>, image: Image<'_>, json: &document::Image) -> Found {
    let (at, text) = (At::Item("images", image.index()), cx.source.json());
    let is_enabled = |cx: &Context<'_>, media_type: &str| {
        let mut others = OTHER_TYPES
            .iter()
            .filter(|other| cx.declared.contains(other.0));
        CORE_TYPES.contains(&media_type) || others.any(|other| other.1 == media_type)
    };
    let declared = json.mime_type.as_ref().map(|name| name.get(text));
    if let Some(declared) = declared.as_ref().filter(|name| !is_enabled(cx, name)) {
        say!(
            cx.log,
            VALUE_NOT_IN_LIST,
            at.key("mimeType"),
            "is `{declared:.40}`; without an extension, images are PNG or JPEG"
        );
    }

    let place = at.key(if json.buffer_view.is_present() {
        "bufferView"
    } else {
        "uri"
    });
    let uri = json.uri.as_ref().map(|uri| uri.get(text));
    if let Some(view) = cx.follow(json.buffer_view, Collection::Views, &place) {
        cx.use_view(view, Content::Image, &place);
        forbid_stride(
            cx,
            Some(view),
            Code::IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE,
            &place,
        );
        if !cx.survey.is_view_sound[view] {
            return Found::Nothing;
        }
    } else if json.buffer_view.is_present()
        || !uri.as_ref().is_some_and(|uri| check_uri(cx, uri, &place))
    {
        return Found::Nothing;
    }

    let actual = match image.detected_media_type() {
        Ok(actual) => actual,
        Err(error) => {
            match error.kind() {
                ErrorKind::Uri { .. } | ErrorKind::OutsideRoot { .. } => return Found::OutOfReach,
                kind @ ErrorKind::Corrupt { .. } => cx.log.add(Code::INVALID_URI, &place, kind),
                kind @ ErrorKind::Io { .. } => cx.log.add(Code::IO_ERROR, &place, kind),
                _ => cx.log.refusal(error),
            }
            return Found::Nothing;
        }
    };
    let Some(actual) = actual else {
        say!(
            cx.log,
            IMAGE_UNRECOGNIZED_FORMAT,
            at,
            "does not start as a PNG, a JPEG or any other known image does"
        );
        return Found::Bytes(None);
    };
    if let Some(named) = uri.as_deref().and_then(uri::media_type)
        && !named.eq_ignore_ascii_case(actual)
    {
        say!(
            cx.log,
            INVALID_URI,
            place,
            "has the media type `{named:.40}`, but holds {actual}"
        );
        return Found::Bytes(None);
    }
    if !is_enabled(cx, actual) {
        say!(
            cx.log,
            IMAGE_NON_ENABLED_MIME_TYPE,
            at,
            "is {actual}, and no extension for that is in `extensionsUsed`"
        );
    }
    if let Some(declared) = declared.filter(|declared| declared != actual) {
        say!(
            cx.log,
            IMAGE_MIME_TYPE_INVALID,
            place,
            "holds {actual}, but `mimeType` is `{declared:.40}`"
        );
    }
    Found::Bytes(Some(actual))
}

fn check_sources(cx: &mut Context<'_>, texture: Texture<'_>, found: &[Found]) {
    let at = At::Item("textures", texture.index());
    let extensions = at.key("extensions");
    let others = [
        texture.webp_image(),
        texture.avif_image(),
        texture.basisu_image(),
    ];
    let others = others.into_iter().zip(&OTHER_TYPES);
    let others = others
        .map(|(image, (name, kind))| (image, extensions.key(name), std::slice::from_ref(kind)));
    for (image, at, allowed) in others.chain([(texture.core_image(), at, CORE_TYPES)]) {
        let Ok(Some(image)) = image else { continue };
        let actual = match found[image.index()] {
            Found::Bytes(actual) => actual.map(Into::into),
            _ => None,
        };
        let text = cx.source.json();
        let declared = cx
            .source
            .images()
            .ok()
            .and_then(|all| all[image.index()].lenient().mime_type.as_ref());
        if let Some(kind) = declared.map(|name| name.get(text)).or(actual)
            && !allowed.contains(&&*kind)
        {
            say!(
                cx.log,
                TEXTURE_INVALID_IMAGE_MIME_TYPE,
                at.key("source"),
                "is {kind:.40}; expected {}",
                allowed.join(" or ")
            );
        }
    }
}
