//! Buffer views: checked ranges of a buffer, or of what a meshopt stream decodes to.

use std::borrow::Cow;

use super::{Bytes, Origin, Source};
use crate::codec::meshopt;
use crate::document::{Int, Meshopt};
use crate::error::{Error, ErrorKind, Result};
use crate::memory;

/// Something that holds bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Buffer(u32),
    /// What the meshopt stream of this view decodes to.
    Meshopt(u32),
    /// One list of what the Draco stream in this view decodes to.
    Draco {
        view: u32,
        list: u32,
    },
}

/// A range that is known to lie within its place.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View {
    pub place: Place,
    pub offset: u64,
    pub length: u64,
    /// `None` if elements are packed.
    pub stride: Option<u64>,
}

impl Source<'_> {
    /// Checks a view. This decompresses nothing.
    #[inline]
    pub fn view(&self, index: usize) -> Result<View> {
        let view = self.declared_view(index)?;
        let meshopt = match view.place {
            Place::Meshopt(_) => Some(self.meshopt_input(index)?),
            _ => None,
        };
        self.require_present(meshopt.unwrap_or(view))?;
        Ok(view)
    }

    /// Like [`Self::view`], but takes the buffer's `byteLength` on trust, and so need not open it.
    #[inline]
    pub fn declared_view(&self, index: usize) -> Result<View> {
        self.resolve_view(index)
            .map_err(|error| error.at(format_args!("/bufferViews/{index}")))
    }

    /// Where the meshopt stream of a view that has one is said to be. This opens nothing.
    pub fn meshopt_input(&self, index: usize) -> Result<View> {
        let resolve = || match self.document.buffer_views[index].get()?.meshopt() {
            Some((name, json)) => Ok(self.declared_stream(name, json)?.1),
            None => self.resolve_view(index),
        };
        resolve().map_err(|error| error.at(format_args!("/bufferViews/{index}")))
    }

    /// The range that a view names itself, whether or not it also has a meshopt stream.
    pub fn fallback_view(&self, index: usize) -> Result<View> {
        let view = self.document.buffer_views[index].needing(&[])?;
        self.buffer_range(view.buffer, view.byte_offset, view.byte_length)
            .and_then(|range| self.require_present(range))
            .map_err(|error| error.at(format_args!("/bufferViews/{index}")))
    }

    /// The bytes of a place, decompressed now if they have not been yet.
    #[inline]
    pub fn bytes(&self, place: Place) -> Result<Bytes<'_>> {
        Ok(match place {
            Place::Buffer(index) => self.buffer(index as usize)?,
            Place::Meshopt(view) => Bytes::Memory(self.meshopt(view as usize)?),
            Place::Draco { view, list } => {
                Bytes::Memory(self.draco_bytes(view as usize, list as usize)?)
            }
        })
    }

    /// All of a view's bytes, borrowed if they are in memory.
    pub fn read_view(&self, view: View) -> Result<Cow<'_, [u8]>> {
        let length = memory::size(view.length)?;
        Ok(match self.bytes(view.place)? {
            Bytes::Memory(bytes) => Cow::Borrowed(&bytes[view.offset as usize..][..length]),
            bytes => {
                self.budget().spend(view.length, 1)?;
                Cow::Owned(bytes.to_vec(view.offset..view.offset + view.length, self.threads)?)
            }
        })
    }

    #[inline]
    fn resolve_view(&self, index: usize) -> Result<View> {
        let view = self.document.buffer_views[index].get()?;
        let stride = view
            .byte_stride
            .optional("byteStride")?
            .filter(|&stride| stride != 0);
        if let Some((name, extension)) = view.meshopt() {
            if cfg!(feature = "meshopt") {
                let decoded = self.declared_stream(name, extension)?.0.length();
                let length = view
                    .byte_length
                    .optional("byteLength")?
                    .unwrap_or(decoded)
                    .min(decoded);
                return Ok(View {
                    place: Place::Meshopt(index as u32),
                    offset: 0,
                    length,
                    stride,
                });
            }
            let fallback =
                view.buffer
                    .required_reference("buffer", "buffers", self.document.buffers.len())?;
            let has_data = self.origin(fallback) != Origin::Nowhere;
            if self.requires_meshopt || !has_data {
                return Err(meshopt::feature_off(name));
            }
        }
        Ok(View {
            stride,
            ..self.buffer_range(view.buffer, view.byte_offset, view.byte_length)?
        })
    }

    /// How a meshopt stream is to be decoded, and where it is.
    pub(super) fn meshopt_stream(
        &self,
        name: &str,
        json: &Meshopt,
    ) -> Result<(meshopt::Stream, View)> {
        let (stream, input) = self.declared_stream(name, json)?;
        Ok((stream, self.require_present(input)?))
    }

    fn declared_stream(&self, name: &str, json: &Meshopt) -> Result<(meshopt::Stream, View)> {
        let resolve = || -> Result<_> {
            let stream = meshopt::Stream::new(
                json.mode
                    .as_deref()
                    .ok_or(ErrorKind::Missing { property: "mode" })?,
                json.filter.as_deref().unwrap_or("NONE"),
                json.count.required("count")?,
                json.byte_stride.required("byteStride")?,
            )?;
            Ok((
                stream,
                self.buffer_range(json.buffer, json.byte_offset, json.byte_length)?,
            ))
        };
        resolve().map_err(|error| error.inside(name).inside("extensions"))
    }

    /// Opens a range's buffer, and fails unless that has the bytes.
    #[inline]
    fn require_present(&self, range: View) -> Result<View> {
        let Place::Buffer(index) = range.place else {
            return Ok(range);
        };
        let (needed, present) = (
            range.offset + range.length,
            self.buffer(index as usize)?.length(),
        );
        if needed > present {
            let what = "the buffer in the BIN chunk".into();
            let error = Error::from(ErrorKind::Truncated {
                what,
                needed,
                present,
            });
            return Err(error.at(format_args!("/buffers/{index}")));
        }
        Ok(range)
    }

    #[inline]
    fn buffer_range(&self, buffer: Int, offset: Int, length: Int) -> Result<View> {
        let index = buffer.required_reference("buffer", "buffers", self.document.buffers.len())?;
        let offset = offset.optional("byteOffset")?.unwrap_or(0);
        let length = length.required("byteLength")?;
        let available = match self.document.buffers[index].lenient().byte_length.get() {
            Some(declared) => declared,
            None => self.buffer(index)?.length(),
        };
        // An empty view needs no bytes, wherever it is said to be.
        let offset = if length == 0 { 0 } else { offset };
        // Both came from an `i64`, so their sum cannot overflow.
        if offset + length > available {
            let (end, container) = ((offset + length).into(), format!("/buffers/{index}"));
            return Err(ErrorKind::OutOfBounds {
                start: offset,
                end,
                container,
                length: available,
            }
            .into());
        }
        Ok(View {
            place: Place::Buffer(index as u32),
            offset,
            length,
            stride: None,
        })
    }
}
