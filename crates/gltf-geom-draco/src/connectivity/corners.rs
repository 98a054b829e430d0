//! The corner table, and steps from one corner to another.

use std::hint::select_unpredictable as select;

use crate::memory::Table;

/// Four times the number of a face, plus 0, 1 or 2, so that no step needs a division.
///
/// Faces count from one. Face zero stands for the outside, which makes zeroed memory a table in
/// which nothing is joined yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Corner(pub u32);

impl Corner {
    pub const NONE: Self = Self(0);
    /// The most faces whose corners can be numbered.
    pub const MOST_FACES: u32 = (1 << 30) - 2;

    #[inline(always)]
    pub fn of_face(face: usize) -> [Self; 3] {
        let first = 4 * face as u32;
        [Self(first), Self(first + 1), Self(first + 2)]
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn face(self) -> usize {
        self.0 as usize / 4
    }

    /// The place in a table with four entries for each face, the outside included.
    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize
    }

    /// The place in a list of indices, which has three entries for each real face.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.slot() - self.face() - 3
    }

    #[inline(always)]
    pub fn next(self) -> Self {
        Self(select(self.0 & 2 == 0, self.0 + 1, self.0.wrapping_sub(2)))
    }

    #[inline(always)]
    pub fn previous(self) -> Self {
        Self(select(self.0 & 3 == 0, self.0 + 2, self.0.wrapping_sub(1)))
    }
}

/// The faces of an Edgebreaker mesh.
///
/// The decoder guarantees, whatever the stream, that opposite corners are so mutually, and that
/// the corners of a vertex are exactly one fan. So every walk around a vertex ends.
pub(crate) struct CornerTable<'a> {
    /// By [`Corner::slot`], the corner across the edge that a corner faces.
    pub opposite: Table<'a, u32>,
    /// By [`Corner::index`], the vertex.
    pub vertices: Table<'a, u32>,
    /// For each vertex, the left end of its fan, or some corner if the fan is closed.
    pub leftmost: Table<'a, u32>,
}

impl CornerTable<'_> {
    pub fn surface(&self) -> Surface<'_> {
        Surface {
            opposite: &self.opposite,
            ids: &self.vertices,
            seams: None,
        }
    }
}

/// The faces as one attribute sees them: its seams are boundaries.
#[derive(Clone, Copy)]
pub(crate) struct Surface<'t> {
    pub opposite: &'t [u32],
    /// By [`Corner::index`], the vertex; or where there are seams, the point.
    pub ids: &'t [u32],
    pub seams: Option<SeamFlags<'t>>,
}

/// One seam set's bit in a list of masks.
#[derive(Clone, Copy)]
pub(crate) struct SeamFlags<'t> {
    pub masks: &'t [u8],
    pub stride: usize,
    pub bit: u8,
}

impl SeamFlags<'_> {
    #[inline(always)]
    pub fn get(self, n: usize) -> bool {
        self.masks[n * self.stride] & self.bit != 0
    }

    /// Gathers flags that are by [`Corner::slot`] into the low three bits of a byte for each face.
    pub fn by_face(self, faces: &mut [u8]) {
        if self.stride > 1 {
            for (face, bits) in faces.iter_mut().enumerate() {
                *bits = (0..3).map(|k| u8::from(self.get(4 * face + k)) << k).sum();
            }
            return;
        }
        let shift = self.bit.trailing_zeros();
        for (bits, &masks) in faces.iter_mut().zip(self.masks.as_chunks().0) {
            let flags = u32::from_le_bytes(masks) >> shift & 0x01_01_01;
            *bits = (flags | flags >> 7 | flags >> 14) as u8;
        }
    }
}

impl Surface<'_> {
    pub fn faces(self) -> usize {
        self.ids.len() / 3
    }

    #[inline(always)]
    pub fn id(self, corner: Corner) -> usize {
        self.ids[corner.index()] as usize
    }

    #[inline(always)]
    pub fn opposite(self, corner: Corner) -> Corner {
        let opposite = self.opposite[corner.slot()];
        let is_seam = self.seams.is_some_and(|seams| seams.get(corner.slot()));
        Corner(select(is_seam, 0, opposite))
    }

    /// The tip of the face to the right of one that was entered facing `corner`.
    #[inline(always)]
    pub fn right(self, corner: Corner) -> Corner {
        self.opposite(corner.next())
    }

    #[inline(always)]
    pub fn left(self, corner: Corner) -> Corner {
        self.opposite(corner.previous())
    }

    /// The next corner around the same vertex.
    #[inline(always)]
    pub fn swing_left(self, corner: Corner) -> Option<Corner> {
        let tip = self.right(corner);
        (!tip.is_none()).then(|| tip.next())
    }

    #[inline(always)]
    pub fn swing_right(self, corner: Corner) -> Option<Corner> {
        let tip = self.left(corner);
        (!tip.is_none()).then(|| tip.previous())
    }
}
