//! Reads a primitive's indices, checks their range, and turns them into triangles or lines.

use std::borrow::Cow;

use super::{Mode, Primitive, Sequence};
use crate::accessor::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{IndexScan, Largest};

/// Which values a primitive's indices may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct IndexRule {
    /// `None` for a primitive without attributes, where any index will do.
    pub vertices: Option<usize>,
    /// The value that splits a strip, loop or fan. Lists have none.
    pub restart: Option<u32>,
}

impl IndexRule {
    pub fn new(primitive: &Primitive<'_>, mode: Mode, vertices: usize, indices: &Layout) -> Self {
        let vertices = primitive.json.attributes.leading().map(|_| vertices);
        Self {
            vertices,
            restart: indices
                .format()
                .component
                .restart()
                .filter(|_| !mode.is_list()),
        }
    }

    /// Whether indices are sure to be in range, given the largest of them.
    pub fn allows(self, largest: Largest) -> bool {
        self.vertices.is_none_or(|count| match self.restart {
            Some(_) => largest.end as usize <= count,
            None => (largest.any as usize) < count,
        })
    }

    /// Checks the indices that start at entry `first`, given the largest of them.
    pub fn check(self, indices: &[u32], first: usize, largest: Largest) -> Result<()> {
        let Some(count) = self.vertices.filter(|_| !self.allows(largest)) else {
            return Ok(());
        };
        let is_bad =
            |&(_, &index): &(usize, &u32)| index as usize >= count && Some(index) != self.restart;
        (first..usize::MAX)
            .zip(indices)
            .find(is_bad)
            .map_or(Ok(()), |(position, &index)| {
                let kind = ErrorKind::IndexOutOfRange {
                    position,
                    index,
                    count,
                    of: "vertices",
                };
                Err(Error::from(kind).inside("indices"))
            })
    }
}

impl<'a> Primitive<'a> {
    /// The indices as stored, checked to name a vertex each. In a strip, loop or fan, the
    /// largest value of the stored type may also appear, and starts a new one.
    pub fn indices(&self) -> Result<Option<Cow<'a, [u32]>>> {
        Ok(self.sequence()?.indices)
    }

    /// The corners of each triangle, counter-clockwise, from a list, a strip or a fan, with or
    /// without indices. Empty for points and lines.
    pub fn triangles(&self) -> Result<Cow<'a, [[u32; 3]]>> {
        self.items(Mode::is_triangles)
    }

    /// The ends of each line, from a list, a strip or a loop. Empty for points and triangles.
    pub fn lines(&self) -> Result<Cow<'a, [[u32; 2]]>> {
        self.items(Mode::is_lines)
    }

    /// The vertex of each point. Empty for lines and triangles.
    pub fn points(&self) -> Result<Cow<'a, [u32]>> {
        self.items::<1>(|mode| mode == Mode::Points).map(flattened)
    }

    fn items<const N: usize>(&self, is_wanted: fn(Mode) -> bool) -> Result<Cow<'a, [[u32; N]]>> {
        if !is_wanted(self.mode()?) {
            return Ok(Cow::Borrowed(&[]));
        }
        let sequence = self.sequence()?;
        let spent = self
            .source
            .budget()
            .spend(sequence.most_items() as u64, 4 * N);
        spent
            .and_then(|()| sequence.into_items())
            .map_err(|error| self.blame(error))
    }

    /// The order in which vertices are drawn, checked.
    pub(crate) fn sequence(&self) -> Result<Sequence<'a>> {
        let (mode, vertices) = (self.mode()?, self.vertex_count()?);
        let Some(layout) = self.index_layout()? else {
            return Ok(Sequence {
                mode,
                vertices,
                indices: None,
                restart: None,
            });
        };
        let rule = IndexRule::new(self, mode, vertices, &layout);
        let (restart, scan) = (layout.format().component.restart(), IndexScan::default());
        let add = |piece: &[u8]| scan.add(bytemuck::cast_slice(piece), restart);
        let indices = self
            .accessor(layout)
            .integers::<u32>()
            .read_then(Some(&add))?;
        rule.check(&indices, 0, scan.largest())
            .map_err(|error| self.blame(error))?;
        Ok(Sequence {
            mode,
            vertices,
            indices: Some(indices),
            restart: rule.restart,
        })
    }
}

/// The corners of items, one after another.
pub(crate) fn flattened<const N: usize>(items: Cow<'_, [[u32; N]]>) -> Cow<'_, [u32]> {
    match items {
        Cow::Borrowed(items) => Cow::Borrowed(items.as_flattened()),
        Cow::Owned(items) => Cow::Owned(items.into_flattened()),
    }
}
