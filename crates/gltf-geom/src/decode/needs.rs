//! Lists the bytes that decoding a selection reads, from the JSON alone.

use std::collections::HashMap;
use std::ops::Range;

use super::Selection;
use crate::accessor::{Layout, Span};
use crate::container::uri;
use crate::document::Int;
use crate::error::Result;
use crate::memory;
use crate::mesh::Primitive;
use crate::source::{Origin, Place, Source};

/// A range of bytes that decoding will read, from [`Asset::needs`](crate::Asset::needs).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Need {
    /// The external buffer, as the resolver is asked for it, or `None` for the model itself.
    /// It comes from the file: check it before you fetch it.
    pub uri: Option<String>,
    /// The positions in that buffer, or in the model's file.
    pub bytes: Range<u64>,
}

pub(crate) fn needs(source: &Source<'_>, selection: &Selection) -> Result<Vec<Need>> {
    source.require_readable()?;
    let primitives = selection.primitives(source)?;
    selection.require_attributes(primitives.clone())?;
    let mut spans = Spans {
        source,
        selection,
        list: Vec::new(),
    };
    for primitive in primitives {
        spans
            .add_primitive(primitive)
            .map_err(|error| primitive.blame(error))?;
    }
    spans.into_needs()
}

/// The ranges of buffers that are read.
struct Spans<'s> {
    source: &'s Source<'s>,
    selection: &'s Selection,
    list: Vec<Span>,
}

impl Spans<'_> {
    fn add_primitive(&mut self, primitive: Primitive<'_>) -> Result<()> {
        let (source, json) = (self.source, primitive.json);
        primitive.declared_mode()?;
        // A Draco stream is decoded whole, whichever attributes are selected.
        for draco in source.streams_of(json).filter(|_| cfg!(feature = "draco")) {
            let view = source.declared_view(source.draco_view(draco)?)?;
            self.add(view.place, view.offset..view.offset + view.length)?;
        }
        let draco = json.draco().filter(|_| cfg!(feature = "draco"));
        for target in [None].into_iter().chain((0..json.targets.len()).map(Some)) {
            let attributes = primitive.attributes_of(target).iter();
            for (name, accessor) in attributes.filter(|(name, _)| self.selection.includes(name)) {
                let stream = draco.filter(|_| target.is_none());
                let is_in_stream = stream.is_some_and(|draco| draco.attributes.get(name).is_some());
                let layout = self.layout(accessor, is_in_stream);
                let layout =
                    layout.map_err(|error| primitive.blame_attribute(target, name, error))?;
                // The stream's values stand in for the view's, and a sparse list still applies.
                layout.map_or(Ok(()), |layout| self.add_layout(layout, !is_in_stream))?;
            }
        }
        if json.indices.position().is_none() {
            return Ok(());
        }
        // Only decoding tells whether a stream has faces, so a view of indices is always listed.
        let layout = self.layout(json.indices, draco.is_some());
        let layout = layout.map_err(|error| error.inside("indices"))?;
        layout.map_or(Ok(()), |layout| self.add_layout(layout, true))
    }

    /// An accessor that a Draco stream supplies need not have a sound layout of its own.
    fn layout(&self, accessor: Int, is_in_stream: bool) -> Result<Option<Layout>> {
        let index = accessor.reference("accessors", self.source.document.accessors.len())?;
        match Layout::declared(self.source, index) {
            Err(_) if is_in_stream => Ok(None),
            layout => layout.map(Some),
        }
    }

    fn add_layout(&mut self, layout: Layout, reads_view: bool) -> Result<()> {
        let layout = self.selection.cut(layout);
        // A meshopt view is decoded even for none of its elements.
        if let Some(run) = layout.base().filter(|_| reads_view) {
            self.add(run.place, 0..0)?;
        }
        let count = if reads_view { layout.count() } else { 0 };
        layout
            .spans(0..count)
            .try_for_each(|span| self.add(span.place, span.start..span.end))
    }

    /// Any part of what a meshopt stream decodes to needs the whole stream.
    fn add(&mut self, place: Place, Range { start, end }: Range<u64>) -> Result<()> {
        match place {
            Place::Meshopt(view) => {
                let input = self.source.meshopt_input(view as usize)?;
                self.add(input.place, input.offset..input.offset + input.length)
            }
            _ if start == end => Ok(()),
            _ => memory::push(&mut self.list, Span { place, start, end }),
        }
    }

    fn into_needs(mut self) -> Result<Vec<Need>> {
        // Buffers that name one URI are one file, so each span moves to the first of them.
        let (mut origins, mut firsts) = (HashMap::new(), HashMap::new());
        for span in &mut self.list {
            let Place::Buffer(buffer) = span.place else {
                continue;
            };
            let (first, _) = origins.entry(span.place).or_insert_with(|| {
                match self.source.origin(buffer as usize) {
                    Origin::Bin(offset) => (span.place, Some((None, offset))),
                    Origin::External(uri) => {
                        let name = uri::name(&uri).into_owned();
                        let first = *firsts.entry(name.clone()).or_insert(span.place);
                        (first, Some((Some(name), 0)))
                    }
                    _ => (span.place, None),
                }
            });
            span.place = *first;
        }
        Span::coalesce(&mut self.list);

        let (mut needs, mut budget) = (Vec::new(), self.source.budget());
        for Span { place, start, end } in self.list {
            if let Some((_, Some((uri, offset)))) = origins.get(&place) {
                budget.spend(1, size_of::<Need>() + uri.as_ref().map_or(0, String::len))?;
                let (uri, bytes) = (
                    uri.clone(),
                    offset.saturating_add(start)..offset.saturating_add(end),
                );
                memory::push(&mut needs, Need { uri, bytes })?;
            }
        }
        Ok(needs)
    }
}
