//! Accessors (§3.6.2): their formats, their bounds, and their place in a view.

use super::context::{AccessorNotes, Content};
use super::views::forbid_stride;
use super::{Collection, Context};
use crate::check::Code;
use crate::check::log::{Log, say};
use crate::check::pointer::At;
use crate::document::{self, Accessor, Deferred, Int, Sparse, SparseList};
use crate::element::{ComponentType, ElementType, Format};

pub(super) fn check(cx: &mut Context<'_>) {
    for (index, json) in cx.document.accessors.iter().enumerate() {
        let json = json.lenient();
        let at = At::Item("accessors", index);
        let notes = AccessorNotes {
            index,
            // `format` drops the flag from floats, which here must count as a fault.
            format: json.format().ok().map(|format| Format {
                normalized: json.normalized == Some(true),
                ..format
            }),
            count: json.count.get().filter(|&count| count > 0),
            view: cx.follow(json.buffer_view, Collection::Views, &at.key("bufferView")),
            has_bounds: check_bounds(cx, json, &at),
            content: None,
        };
        cx.accessors.push(notes);
        if json.byte_offset.is_present() && !json.buffer_view.is_present() {
            say!(
                cx.log,
                UNSATISFIED_DEPENDENCY,
                at.key("byteOffset"),
                "needs a `bufferView` to be an offset into"
            );
        }
        let Some(format) = notes.format else { continue };
        check_format(cx.log, format, &at);
        let Some(count) = notes.count else { continue };
        if let Some(view) = notes.view {
            check_placement(cx, json, (format, count), view, &at);
        }
        if let Some(sparse) = &json.sparse {
            check_sparse(cx, sparse, (format, count), &at.key("sparse"));
        }
    }
}

/// An accessor's `min` and `max`, each if it is well formed, as its component type holds them.
pub(in crate::check) fn declared_bounds(json: &Accessor, text: &[u8]) -> [Option<Vec<f64>>; 2] {
    [&json.min, &json.max].map(|bound| {
        let (mut numbers, format) = (read_bound(bound, text)?, json.format().ok()?);
        if format.component == ComponentType::F32 {
            numbers
                .iter_mut()
                .for_each(|number| *number = (*number as f32).into());
        }
        bound_fault(&numbers, format).is_none().then_some(numbers)
    })
}

fn read_bound(bound: &Deferred<Vec<f64>>, text: &[u8]) -> Option<Vec<f64>> {
    bound.get(text).ok()?.filter(|numbers| !numbers.is_empty())
}

fn bound_fault(numbers: &[f64], format: Format) -> Option<(Code, String)> {
    let (found, expected, component) = (numbers.len(), format.components(), format.component);
    if found != expected {
        let message = format!(
            "has {found} numbers, but a {} has {expected}",
            format.element
        );
        return Some((Code::ARRAY_LENGTH_NOT_IN_LIST, message));
    }
    if component == ComponentType::F32 {
        return None;
    }
    if let Some(number) = numbers.iter().find(|number| number.fract() != 0.0) {
        let message = format!(
            "has {number:?}, but bounds are given as the stored {component}, even if that is normalized"
        );
        return Some((Code::ARRAY_TYPE_MISMATCH, message));
    }
    let most = f64::from(component.divisor());
    let least = if component.is_signed_integer() {
        -most - 1.0
    } else {
        0.0
    };
    let number = numbers
        .iter()
        .find(|number| !(least..=most).contains(*number))?;
    Some((
        Code::INVALID_GL_VALUE,
        format!("has {number:?}, but {component} goes from {least} to {most}"),
    ))
}

/// Returns whether both bounds are there and well formed.
fn check_bounds(cx: &mut Context<'_>, json: &Accessor, at: &At<'_>) -> bool {
    let mut check = |name, bound| {
        let numbers = read_bound(bound, cx.source.json())?;
        match json
            .format()
            .ok()
            .and_then(|format| bound_fault(&numbers, format))
        {
            Some((code, message)) => {
                cx.log.add(code, &at.key(name), &message);
                None
            }
            None => Some(()),
        }
    };
    check("min", &json.min)
        .and(check("max", &json.max))
        .is_some()
}

fn check_format(log: &mut Log, format: Format, at: &At<'_>) {
    let component = format.component;
    if component == ComponentType::I32 {
        say!(
            log,
            ACCESSOR_SIGNED_INT,
            at.key("componentType"),
            "is 5124 (INT), which glTF 2.0 forbids and most engines reject; store floats or 16-bit integers"
        );
    }
    if format.normalized && component.size() == 4 {
        say!(
            log,
            ACCESSOR_NORMALIZED_INVALID,
            at.key("normalized"),
            "is true for {component}, but only 8- and 16-bit integers can be normalized"
        );
    }
}

fn check_placement(
    cx: &mut Context<'_>,
    json: &Accessor,
    (format, count): (Format, u64),
    view: usize,
    at: &At<'_>,
) {
    let (offset, size) = (json.byte_offset.get().unwrap_or(0), format.size());
    if format.element.columns() > 1 && !offset.is_multiple_of(4) {
        say!(
            cx.log,
            ACCESSOR_MATRIX_ALIGNMENT,
            at.key("byteOffset"),
            "is {offset}, but a matrix must start on a multiple of 4"
        );
    }
    let stride = cx.views[view].stride.unwrap_or(size as u64);
    if stride < size as u64 {
        say!(
            cx.log,
            ACCESSOR_SMALL_BYTESTRIDE,
            at,
            "a {format} takes {size} bytes, but view {view} has a stride of {stride}, so elements overlap"
        );
    }
    check_fit(cx, view, json.byte_offset, (format, count), stride, at);
}

/// Checks that `count` elements, from `offset` on, are aligned and lie within a view.
fn check_fit(
    cx: &mut Context<'_>,
    view: usize,
    offset: Int,
    (format, count): (Format, u64),
    stride: u64,
    at: &At<'_>,
) {
    let json = cx.document.buffer_views[view].lenient();
    let (start, size) = (offset.get().unwrap_or(0), format.component.size() as u64);
    if !start.is_multiple_of(size) {
        say!(
            cx.log,
            ACCESSOR_OFFSET_ALIGNMENT,
            at.key("byteOffset"),
            "is {start}, but {} values must start on a multiple of {size}",
            format.component
        );
    }
    let total = start + json.byte_offset.get().unwrap_or(0);
    if !total.is_multiple_of(size) {
        say!(
            cx.log,
            ACCESSOR_TOTAL_OFFSET_ALIGNMENT,
            at,
            "starts at byte {total} of its buffer, which is not a multiple of {size}; the data before view {view} probably lacks padding"
        );
    }
    let end = u128::from(start) + format.extent(count, stride);
    if let Some(length) = json.byte_length.get().filter(|&length| end > length.into()) {
        let at = if start > length {
            at.key("byteOffset")
        } else {
            *at
        };
        say!(
            cx.log,
            ACCESSOR_TOO_LONG,
            at,
            "{count} elements of {format} need bytes {start}..{end} of view {view}, which has {length}"
        );
    }
}

fn check_sparse(
    cx: &mut Context<'_>,
    json: &Sparse,
    (format, elements): (Format, u64),
    at: &At<'_>,
) {
    let (Some(count @ 1..), Some(indices), Some(values)) =
        (json.count.get(), &json.indices, &json.values)
    else {
        return;
    };
    if count > elements {
        say!(
            cx.log,
            ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE,
            at.key("count"),
            "is {count}, but the accessor has only {elements} elements to replace"
        );
    }
    let index_type = document::component_type(indices.component_type).ok();
    let index_format = index_type.map(|component| Format::new(ElementType::Scalar, component));
    check_sparse_list(cx, indices, index_format, count, &at.key("indices"));
    check_sparse_list(cx, values, Some(format), count, &at.key("values"));
}

fn check_sparse_list(
    cx: &mut Context<'_>,
    json: &SparseList,
    format: Option<Format>,
    count: u64,
    at: &At<'_>,
) {
    let view_at = at.key("bufferView");
    let Some(view) = cx.follow(json.buffer_view, Collection::Views, &view_at) else {
        return;
    };
    cx.use_view(view, Content::Plain, &view_at);
    forbid_stride(
        cx,
        Some(view),
        Code::BUFFER_VIEW_INVALID_BYTE_STRIDE,
        &view_at,
    );
    if let Some(format) = format {
        check_fit(
            cx,
            view,
            json.byte_offset,
            (format, count),
            format.size() as u64,
            at,
        );
    }
}
