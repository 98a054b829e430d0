//! Decodes every meshopt and Draco stream, and holds Draco's accessors to their streams.

use super::Data;
use crate::accessor::{DracoList, Layout};
use crate::check::Code::{self, *};
use crate::check::log::say;
use crate::document::Int;
use crate::error::{Error, ErrorKind, Result};
use crate::mesh::{Mode, Primitive};
use crate::source::Place;

pub(super) fn check(data: &mut Data<'_>) -> Result<()> {
    let source = data.source;
    let mut streams = Vec::new();
    for (view, json) in source.document.buffer_views.iter().enumerate() {
        if json.lenient().meshopt().is_some() && data.survey.is_view_sound[view] {
            streams.push((view, source.view(view)?.place));
        }
    }
    // The first corrupt stream ends this, after all have been paid for.
    match source.unpack(streams.iter().map(|stream| stream.1), &mut data.budget) {
        Err(error) if !is_corrupt(&error) => return Err(error),
        _ => {}
    }
    for (view, place) in streams {
        report(data, view, MESHOPT_DATA_INVALID, source.bytes(place).err())?;
    }

    let primitives = Primitive::all(source).filter_map(|primitive| {
        let view = primitive.json.draco()?.buffer_view.position()?;
        data.has_sound_stream(primitive.json)
            .then_some((view, primitive))
    });
    let primitives: Vec<_> = primitives.collect();
    let jsons = primitives.iter().map(|(_, primitive)| primitive.json);
    source.unpack_draco(jsons, &mut data.budget)?;
    for (view, primitive) in primitives {
        report(data, view, DRACO_DATA_INVALID, source.draco(view).err())?;
        if data.survey.is_view_sound[view] {
            check_draco(data, primitive);
        }
    }
    Ok(())
}

fn is_corrupt(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Corrupt { .. })
}

/// Logs a stream's fault, once. A failure that is not the file's ends the check.
fn report(data: &mut Data<'_>, view: usize, code: Code, fault: Option<Error>) -> Result<()> {
    match fault {
        Some(error) if !is_corrupt(&error) => return Err(error),
        Some(error) if std::mem::take(&mut data.survey.is_view_sound[view]) => {
            data.log.add_error(code, &error);
        }
        _ => {}
    }
    Ok(())
}

/// The number of vertices in a primitive's Draco stream, which the reader goes by.
pub(super) fn draco_vertices(
    data: &Data<'_>,
    primitive: &crate::document::Primitive,
) -> Option<u64> {
    let lists = data
        .source
        .draco(primitive.draco()?.buffer_view.position()?)
        .ok()?;
    Some(lists.iter().find(|list| list.id.is_some())?.count as u64)
}

fn check_draco(data: &mut Data<'_>, primitive: Primitive<'_>) {
    for (name, reference) in primitive.json.attributes.iter() {
        if let Some((layout, accessor)) =
            decoded(data, primitive, DracoList::Attribute(name), reference)
        {
            let at = format_args!(
                "{}/attributes/{}",
                primitive.pointer(),
                crate::error::pointer_token(name)
            );
            check_count(data, &layout, accessor, &at);
            let found = layout.format();
            if let Ok(declared) = data.source.document.accessors[accessor].lenient().format()
                && (declared.element, declared.component) != (found.element, found.component)
            {
                say!(
                    data.log,
                    DRACO_ACCESSOR_MISMATCH,
                    at,
                    "accessor {accessor} is {declared}, but the stream holds {found}"
                );
            }
        }
    }

    let Some((layout, accessor)) =
        decoded(data, primitive, DracoList::Faces, primitive.json.indices)
    else {
        return;
    };
    let at = primitive.pointer() + "/indices";
    // A strip decodes to a list of triangles, which is longer.
    if primitive
        .declared_mode()
        .is_ok_and(|mode| mode != Mode::TriangleStrip)
    {
        check_count(data, &layout, accessor, &at);
    }
    if let Ok(format) = data.source.document.accessors[accessor].lenient().format()
        && let (Some(most), Some(vertices)) = (
            format.component.restart(),
            draco_vertices(data, primitive.json),
        )
        && vertices > most.into()
    {
        say!(
            data.log,
            DRACO_ACCESSOR_MISMATCH,
            at,
            "accessor {accessor} is {format}, which can number {most} vertices, but the stream has {vertices}"
        );
    }
}

/// The layout of a list that the stream supplies, and its accessor.
fn decoded(
    data: &mut Data<'_>,
    primitive: Primitive<'_>,
    list: DracoList<'_>,
    reference: Int,
) -> Option<(Layout, usize)> {
    let accessors = &data.source.document.accessors;
    let accessor = reference
        .position()
        .filter(|&index| index < accessors.len() && data.has_sound_views(index))?;
    let error = match Layout::in_primitive(data.source, primitive.json, list, Some(accessor)) {
        Ok(layout) => {
            let is_decoded =
                |layout: &Layout| matches!(layout.places().next(), Some(Place::Draco { .. }));
            return layout.filter(is_decoded).map(|layout| (layout, accessor));
        }
        Err(error) => primitive.blame(error),
    };
    match error.kind() {
        ErrorKind::DracoAttribute { .. } => data.log.add_error(DRACO_ATTRIBUTE_INVALID, &error),
        ErrorKind::DracoMismatch { .. } | ErrorKind::Corrupt { .. } => {
            data.log.add_error(DRACO_ACCESSOR_MISMATCH, &error)
        }
        _ => data.log.refusal(error),
    }
    None
}

fn check_count(data: &mut Data<'_>, layout: &Layout, accessor: usize, at: &dyn std::fmt::Display) {
    let (declared, found) = (
        data.source.document.accessors[accessor]
            .lenient()
            .count
            .get(),
        layout.count() as u64,
    );
    if let Some(declared) = declared.filter(|&declared| declared != found) {
        say!(
            data.log,
            DRACO_ACCESSOR_MISMATCH,
            at,
            "accessor {accessor} has a count of {declared}, but the stream holds {found}; Draco merges and splits vertices, so count after encoding"
        );
    }
}
