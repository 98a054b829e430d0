//! Buffer views (§3.6.1), and the meshopt streams that some of them have.

use super::buffers::Data;
use super::context::{Content, ViewNotes};
use super::{Collection, Context};
use crate::check::Code;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::codec::meshopt::Stream;
use crate::document::{BufferView, EXT_MESHOPT, Int, KHR_MESHOPT, Meshopt};

/// The first byte of an attribute stream in the format that only KHR_meshopt_compression has.
const MESHOPT_VERSION_1: u8 = 0xA1;

pub(super) fn check(cx: &mut Context<'_>, buffers: &[Data]) {
    let mut is_missed = vec![false; buffers.len()];
    for (index, view) in cx.document.buffer_views.iter().enumerate() {
        let view = view.lenient();
        let at = At::Item("bufferViews", index);
        let notes = ViewNotes {
            stride: view
                .byte_stride
                .get()
                .filter(|stride| (4..=252).contains(stride)),
            content: match view.target.get() {
                Some(34962) => Some(Content::Vertices),
                Some(34963) => Some(Content::Indices),
                _ => None,
            },
            has_attribute: false,
        };
        check_stride(cx, view, &notes, &at);
        let mut buffer = check_range(cx, [view.buffer, view.byte_offset, view.byte_length], &at);
        let is_sound =
            |buffer: Option<usize>| buffer.is_some_and(|buffer| buffers[buffer] == Data::Present);
        cx.survey.is_range_sound.push(is_sound(buffer));
        if let Some((name, json)) = view.meshopt() {
            if buffer.is_some_and(|fallback| buffers[fallback] == Data::Placeholder) {
                cx.indispensable.insert(name);
            }
            buffer = check_meshopt(cx, view, (name, json), buffers, &at);
        }
        if let Some(buffer) = buffer.filter(|&buffer| buffers[buffer] == Data::Placeholder)
            && !std::mem::replace(&mut is_missed[buffer], true)
        {
            say!(
                cx.log,
                IO_ERROR,
                At::Item("buffers", buffer),
                "has no `uri` and so no data, but view {index} needs some"
            );
        }
        cx.views.push(notes);
        cx.survey.is_view_sound.push(is_sound(buffer));
    }
}

/// Reports a stride on a view that holds anything but vertex attributes.
pub(super) fn forbid_stride(cx: &mut Context<'_>, view: Option<usize>, code: Code, at: &At<'_>) {
    if let Some(view) = view
        && let Some(stride) = cx.views[view].stride
    {
        cx.log.add(code, at, &format_args!("view {view} has a `byteStride` of {stride}, and only vertex attributes may have one"));
    }
}

fn check_stride(cx: &mut Context<'_>, view: &BufferView, notes: &ViewNotes, at: &At<'_>) {
    let Some(stride) = notes.stride else { return };
    let at = at.key("byteStride");
    if let Some(length) = view
        .byte_length
        .get()
        .filter(|length| (1..stride).contains(length))
    {
        say!(
            cx.log,
            BUFFER_VIEW_TOO_BIG_BYTE_STRIDE,
            at,
            "is {stride}, but the whole view has {length} bytes"
        );
    }
    if !stride.is_multiple_of(4) {
        say!(
            cx.log,
            VALUE_MULTIPLE_OF,
            at,
            "is {stride}; pad each vertex to {} bytes, a multiple of 4",
            stride.next_multiple_of(4)
        );
    }
    if notes.content == Some(Content::Indices) {
        say!(
            cx.log,
            BUFFER_VIEW_INVALID_BYTE_STRIDE,
            at,
            "is {stride}, but the view's `target` is for indices, which are always packed"
        );
    }
}

/// Returns the buffer, if the range lies within it.
fn check_range(
    cx: &mut Context<'_>,
    [buffer, offset, length]: [Int; 3],
    at: &At<'_>,
) -> Option<usize> {
    let buffer = cx.follow(buffer, Collection::Buffers, &at.key("buffer"))?;
    let start = offset.optional("").ok()?.unwrap_or(0);
    let end = start + length.get()?;
    match cx.document.buffers[buffer].lenient().byte_length.get() {
        Some(available @ 1..) if start >= available || end > available => {
            let property = if start >= available {
                "byteOffset"
            } else {
                "byteLength"
            };
            say!(
                cx.log,
                BUFFER_VIEW_TOO_LONG,
                at.key(property),
                "needs bytes {start}..{end} of buffer {buffer}, which has {available}"
            );
            None
        }
        _ => Some(buffer),
    }
}

/// Returns the buffer that holds the stream, if the stream is worth decoding.
fn check_meshopt(
    cx: &mut Context<'_>,
    view: &BufferView,
    (name, json): (&str, &Meshopt),
    buffers: &[Data],
    view_at: &At<'_>,
) -> Option<usize> {
    let extensions = view_at.key("extensions");
    let at = extensions.key(name);
    if name == KHR_MESHOPT && view.extensions.as_ref()?.ext_meshopt.is_some() {
        say!(
            cx.log,
            MESHOPT_PARAMETERS_INVALID,
            extensions,
            "has both {KHR_MESHOPT} and {EXT_MESHOPT}; a view may have one"
        );
    }
    let buffer = check_range(cx, [json.buffer, json.byte_offset, json.byte_length], &at);
    let (count, stride) = (json.count.get()?, json.byte_stride.get()?);
    let filter = json.filter.as_deref().unwrap_or("NONE");
    let decoded = match Stream::new(json.mode.as_deref()?, filter, count, stride) {
        Ok(stream) => stream.length(),
        Err(error) => {
            cx.log
                .add_error(Code::MESHOPT_PARAMETERS_INVALID, &error.at(at));
            return None;
        }
    };

    if let Some(length) = view.byte_length.get().filter(|&length| length != decoded) {
        say!(
            cx.log,
            MESHOPT_VIEW_MISMATCH,
            view_at.key("byteLength"),
            "is {length}, but the stream's {count} elements of {stride} bytes make {decoded}"
        );
    }
    if let Some(own) = view.byte_stride.get().filter(|&own| own != stride) {
        say!(
            cx.log,
            MESHOPT_VIEW_MISMATCH,
            view_at.key("byteStride"),
            "is {own}, but the stream's is {stride}"
        );
    }
    if name == EXT_MESHOPT && filter == "COLOR" {
        say!(
            cx.log,
            MESHOPT_PARAMETERS_INVALID,
            at.key("filter"),
            "is COLOR, which only {KHR_MESHOPT} has"
        );
    }
    let buffer = buffer?;
    if name == EXT_MESHOPT
        && buffers[buffer] == Data::Present
        && first_byte(cx, buffer, json) == Some(MESHOPT_VERSION_1)
    {
        say!(
            cx.log,
            MESHOPT_DATA_INVALID,
            view_at,
            "the stream is in version 1 of the format, which only {KHR_MESHOPT} has"
        );
    }
    Some(buffer)
}

fn first_byte(cx: &Context<'_>, buffer: usize, json: &Meshopt) -> Option<u8> {
    let (start, mut first) = (json.byte_offset.get().unwrap_or(0), [0]);
    let bytes = cx
        .source
        .buffer(buffer)
        .ok()
        .filter(|bytes| start < bytes.length())?;
    bytes.read_at(start, &mut first).ok().map(|()| first[0])
}
