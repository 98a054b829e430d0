//! The two ways in which Edgebreaker's symbols are stored.

use crate::reader::Bits;

/// How a face joins those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symbol {
    /// It closes the fan of a vertex.
    C,
    /// It joins two boundaries, or two places on one.
    S,
    /// It has a new vertex, and leaves its left edge behind.
    L,
    /// It has a new vertex, and leaves its right edge behind.
    R,
    /// It stands alone.
    E,
}

impl Symbol {
    #[inline(always)]
    fn from_code(code: u32) -> Option<Self> {
        match code {
            0 => Some(Self::C),
            1 => Some(Self::S),
            2 => Some(Self::L),
            3 => Some(Self::R),
            4 => Some(Self::E),
            _ => None,
        }
    }
}

pub(super) trait SymbolSource {
    /// `None` if the stream has no valid symbol here.
    fn next(&mut self) -> Option<Symbol>;

    /// Notes that a face has added this many edges to each of its vertices.
    fn add_edges(&mut self, _vertices: [u32; 3], _edges: [u32; 3]) {}

    /// Notes that a vertex has become part of another.
    fn merge(&mut self, _vertex: u32, _into: u32) {}
}

/// The standard form: C is one bit, and the others three.
impl SymbolSource for Bits<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<Symbol> {
        let bits = self.peek() as u32;
        if bits & 1 == 0 {
            self.skip(1);
            return Some(Symbol::C);
        }
        self.skip(3);
        Symbol::from_code(1 + (bits >> 1 & 3))
    }
}

pub(super) const CONTEXTS: usize = 6;
const LEAST_VALENCE: u32 = 2;

/// The valence form: the number of edges at the active vertex chooses one of several lists.
pub(super) struct ByValence<'t> {
    /// Each is read from its end.
    lists: [&'t [u32]; CONTEXTS],
    valences: &'t mut [u32],
    context: usize,
    is_first: bool,
}

impl<'t> ByValence<'t> {
    pub fn new(lists: [&'t [u32]; CONTEXTS], valences: &'t mut [u32]) -> Self {
        Self {
            lists,
            valences,
            context: 0,
            is_first: true,
        }
    }
}

impl SymbolSource for ByValence<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<Symbol> {
        if std::mem::take(&mut self.is_first) {
            return Some(Symbol::E);
        }
        Symbol::from_code(*self.lists[self.context].split_off_last()?)
    }

    #[inline(always)]
    fn add_edges(&mut self, vertices: [u32; 3], edges: [u32; 3]) {
        for (vertex, edges) in vertices.into_iter().zip(edges) {
            if edges > 0 {
                let valence = &mut self.valences[vertex as usize];
                *valence = valence.wrapping_add(edges);
            }
        }
        let valence = self.valences[vertices[1] as usize];
        self.context = (valence.saturating_sub(LEAST_VALENCE) as usize).min(CONTEXTS - 1);
    }

    #[inline(always)]
    fn merge(&mut self, vertex: u32, into: u32) {
        let edges = self.valences[vertex as usize];
        self.valences[into as usize] = self.valences[into as usize].wrapping_add(edges);
    }
}
