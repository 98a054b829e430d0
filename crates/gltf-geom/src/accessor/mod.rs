//! Accessors: typed lists of elements, wherever and however they are stored.

mod declared;
mod layout;
mod read;
mod schedule;
mod scratch;
mod values;

use std::fmt;
use std::ops::Range;

pub(crate) use layout::{DracoList, Layout, Run};
pub(crate) use read::Destination;
pub(crate) use schedule::{Pieces, Schedule, Span, TASK_COST};
pub(crate) use scratch::ReadBuffer;
pub use values::Values;

use crate::element::{Format, Integer};
use crate::error::{Error, Result};
use crate::source::Source;

/// A list of elements that is known to lie within its buffer.
///
/// Strides, sparse replacements and compression are taken care of.
///
/// ```
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let normals = asset.primitive(0, 0)?.attribute("NORMAL")?.expect("the sample has normals");
/// assert_eq!(normals.format().to_string(), "VEC3 i8 normalized");
///
/// let stored = normals.integers::<i8>().read::<[i8; 3]>()?;
/// let floats = normals.floats().read::<[f32; 3]>()?;
/// assert_eq!(floats[0][0], (f32::from(stored[0][0]) / 127.0).max(-1.0));
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Clone)]
pub struct Accessor<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) layout: Layout,
}

impl<'a> Accessor<'a> {
    pub(crate) fn by_index(source: &'a Source<'a>, index: usize) -> Result<Self> {
        match source.document.accessors.len() {
            length if index >= length => Err(Error::no_such("accessor", index, length)),
            _ => Ok(Self {
                source,
                layout: Layout::of(source, index)?,
            }),
        }
    }

    /// The position in `/accessors`. Only the faces of a Draco primitive can lack one.
    pub fn index(&self) -> Option<usize> {
        self.layout.accessor()
    }

    /// The name, if the file gives one.
    pub fn name(&self) -> Option<String> {
        let json = self.source.document.accessors[self.index()?].json(self.source.json());
        json.get("name")?.read::<Box<str>>().ok().map(Into::into)
    }

    /// How each element is stored.
    pub fn format(&self) -> Format {
        self.layout.format()
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.layout.count()
    }

    /// An accessor for just these elements, which reads just their bytes.
    pub fn slice(&self, elements: Range<usize>) -> Result<Self> {
        if elements.start > elements.end || elements.end > self.count() {
            let error = Error::no_such(
                "element",
                elements.end.saturating_sub(1).max(elements.start),
                self.count(),
            );
            return Err(error.at(self.layout.pointer()));
        }
        Ok(Self {
            source: self.source,
            layout: self.layout.slice(elements),
        })
    }

    /// The values as `f32`. Normalized integers become exactly what the formulas give; other
    /// integers keep their value, as far as an `f32` can hold it.
    pub fn floats(&self) -> Values<'a, f32> {
        Values::new(self.clone())
    }

    /// The stored integers, never normalized. Reading fails if one does not fit `C` exactly.
    pub fn integers<C: Integer>(&self) -> Values<'a, C> {
        Values::new(self.clone())
    }

    /// The values as any component type, for code that picks one at run time.
    pub(crate) fn values<C: crate::Component>(&self) -> Values<'a, C> {
        Values::new(self.clone())
    }
}

impl fmt::Debug for Accessor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("Accessor");
        f.field("index", &self.index())
            .field("format", &self.format())
            .field("count", &self.count())
            .finish()
    }
}
