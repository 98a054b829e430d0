//! Lays out the one buffer of the output, and streams its bytes.

use std::io::Write;

use super::images::Found;
use super::views::{Fate, View, Views};
use crate::error::{Error, Result};
use crate::memory::{PIECE, interrupt};
use crate::source::{self, Source, Window};

/// Where the bytes of a view of the output come from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// A view of the input, and the range that holds its bytes or its meshopt stream.
    Input {
        index: usize,
        range: source::View,
        is_compressed: bool,
    },
    New(&'a View<'a>),
    Image(&'a Found<'a>),
    /// Four zeros, which hold the place of a view so that those after it keep their indices.
    Placeholder,
}

/// A view of the output.
pub(super) struct Part<'a> {
    pub origin: Origin<'a>,
    /// Where its bytes, or its meshopt stream, lie in the buffer.
    pub offset: u64,
    pub length: u64,
    /// Where a compressed view is said to lie in the fallback buffer, which has no data.
    pub fallback_offset: u64,
}

#[derive(Default)]
pub(super) struct Body<'a> {
    pub parts: Vec<Part<'a>>,
    pub length: u64,
    pub fallback_length: u64,
    /// The new index of each view of the input that is kept.
    pub kept: Vec<usize>,
    /// The index of the first of [`Views::new`].
    pub first_new: usize,
    /// The view of each image, or `None` if it is not in the buffer.
    pub images: Vec<Option<usize>>,
}

impl<'a> Body<'a> {
    pub fn new(
        source: &Source<'_>,
        views: &'a Views<'a>,
        images: &'a [Option<Found<'a>>],
        keeps_indices: bool,
        embeds_images: bool,
    ) -> Result<Self> {
        let (mut body, mut fates) = (Self::default(), views.fates.clone());
        let embedded_view =
            |image: &Found<'_>| image.view.filter(|_| embeds_images || keeps_indices);
        for view in images.iter().flatten().filter_map(embedded_view) {
            if fates[view] == Fate::Dropped {
                fates[view] = Fate::Copied;
            }
        }

        for (index, fate) in fates.into_iter().enumerate() {
            body.kept.push(body.parts.len());
            match fate {
                Fate::Dropped if keeps_indices => body.add(Origin::Placeholder, 4, 0),
                Fate::Dropped => {}
                Fate::Copied => {
                    let range = source.view(index)?;
                    body.add(
                        Origin::Input {
                            index,
                            range,
                            is_compressed: false,
                        },
                        range.length,
                        0,
                    );
                }
                Fate::Compressed => {
                    let (range, decoded) =
                        (source.meshopt_input(index)?, source.view(index)?.length);
                    body.add(
                        Origin::Input {
                            index,
                            range,
                            is_compressed: true,
                        },
                        range.length,
                        decoded,
                    );
                }
            }
        }
        body.first_new = body.parts.len();
        for view in &views.new {
            match &view.stream {
                Some(stream) => body.add(
                    Origin::New(view),
                    stream.bytes.len() as u64,
                    view.length as u64,
                ),
                None => body.add(Origin::New(view), view.length as u64, 0),
            }
        }
        for (index, image) in images.iter().enumerate() {
            let view = image.as_ref().and_then(|image| match embedded_view(image) {
                Some(view) => Some(body.kept[view]),
                None if !embeds_images => None,
                None if image.first != index => body.images[image.first],
                None => {
                    body.add(Origin::Image(image), image.length, 0);
                    Some(body.parts.len() - 1)
                }
            });
            body.images.push(view);
        }
        Ok(body)
    }

    fn add(&mut self, origin: Origin<'a>, length: u64, decoded: u64) {
        self.parts.push(Part {
            origin,
            offset: self.length,
            length,
            fallback_offset: self.fallback_length,
        });
        self.length += length.next_multiple_of(4);
        self.fallback_length += decoded.next_multiple_of(4);
    }

    pub fn write(&self, source: &Source<'_>, out: &mut dyn Write) -> Result<()> {
        let mut window = Window::default();
        for part in &self.parts {
            let mut put = |bytes: &[u8]| {
                interrupt::check();
                out.write_all(bytes).map_err(Error::write)
            };
            match part.origin {
                Origin::Input { index, range, .. } => {
                    let (bytes, end) = (source.bytes(range.place)?, range.offset + range.length);
                    let piece = if bytes.is_remote() {
                        64 * PIECE
                    } else {
                        2 * PIECE
                    };
                    for start in (range.offset..end).step_by(piece) {
                        let length = (end - start).min(piece as u64) as usize;
                        let read = window.get(range.place, bytes, start, length);
                        put(&read
                            .map_err(|error| error.at(format_args!("/bufferViews/{index}")))?
                            [..length])?;
                    }
                }
                Origin::New(View {
                    stream: Some(stream),
                    ..
                }) => put(&stream.bytes)?,
                Origin::New(view) => view
                    .arrays
                    .iter()
                    .try_for_each(|array| put(view.bytes_of(array)))?,
                Origin::Image(found) => found.image.write_to(&mut *out)?,
                Origin::Placeholder => put(&[0; 4])?,
            }
            let padding = part.length.next_multiple_of(4) - part.length;
            out.write_all(&[0; 3][..padding as usize])
                .map_err(Error::write)?;
        }
        Ok(())
    }
}
