//! Edgebreaker: each symbol glues one more face to the boundary of those before it.

use super::symbols::{ByValence, CONTEXTS, Symbol, SymbolSource};
use super::{Corner, CornerTable, SeamSets};
use crate::entropy::{BitDecoder, Pending, Symbols};
use crate::error::{Error, Result, require};
use crate::memory::Allocator;
use crate::reader::{Bits, Reader};

const BAD_COUNTS: &str = "the numbers of faces, vertices and symbols contradict each other";
const BAD_SPLIT: &str = "a topology split is out of place";
const BAD_FACE: &str = "a face does not fit the faces before it";
/// Marks a vertex that has become part of another.
const MERGED: u32 = u32::MAX;

/// The connectivity as it lies in the stream.
pub(crate) struct Edgebreaker<'a> {
    pub vertices: usize,
    pub faces: usize,
    pub seam_sets: SeamSets<'a>,
    symbols: usize,
    /// How many vertices may be made in addition, to be merged into others later.
    merges: usize,
    splits: Vec<Split>,
    /// For each piece of the mesh, whether one more face closes it.
    start_faces: BitDecoder<'a>,
}

/// The symbols, which are used up in decoding.
pub(crate) enum Form<'a> {
    Standard(&'a [u8]),
    Valence(Vec<Pending<'a>>),
}

/// An edge of the `source` face that the later S face `target` is glued to: a handle or a hole.
struct Split {
    source: usize,
    target: usize,
    is_right_edge: bool,
}

impl<'a> Edgebreaker<'a> {
    pub fn read(reader: &mut Reader<'a>, allocator: Allocator<'a>) -> Result<(Self, Form<'a>)> {
        let is_valence = match reader.u8()? {
            0 => false,
            1 => return Err(Error::Unsupported("predictive Edgebreaker")),
            2 => true,
            _ => return Err(Error::Damaged("the form of Edgebreaker is unknown")),
        };
        let (vertices, faces, seam_sets) = (reader.varint()?, reader.varint()?, reader.u8()?);
        let (symbols, merges) = (reader.varint()?, reader.varint()?);
        require(faces <= Corner::MOST_FACES, "there are too many faces")?;
        require(vertices <= 3 * faces, BAD_COUNTS)?;
        require(merges <= symbols && symbols <= faces, BAD_COUNTS)?;
        require(faces - symbols <= symbols / 3, BAD_COUNTS)?;

        let splits = read_splits(reader, symbols, allocator)?;
        let standard = (!is_valence).then(|| reader.section()).transpose()?;
        let start_faces = BitDecoder::read(reader)?;
        let seam_sets = SeamSets::read(reader, seam_sets)?;
        let form = match standard {
            Some(bytes) => Form::Standard(bytes),
            None => {
                let mut read_list = || {
                    let count = reader.varint()?;
                    require(count <= faces, BAD_COUNTS)?;
                    Symbols::read(reader, count as usize, 1, allocator)?.start(allocator)
                };
                Form::Valence((0..CONTEXTS).map(|_| read_list()).collect::<Result<_>>()?)
            }
        };
        let edgebreaker = Self {
            vertices: vertices as usize,
            faces: faces as usize,
            seam_sets,
            symbols: symbols as usize,
            merges: merges as usize,
            splits,
            start_faces,
        };
        Ok((edgebreaker, form))
    }

    pub fn decode(&self, form: Form<'a>, allocator: Allocator<'a>) -> Result<CornerTable<'a>> {
        let most_vertices = self.vertices + self.merges;
        let mut table = CornerTable {
            opposite: allocator.zeros(self.faces + 1, 4)?,
            vertices: allocator.result(self.faces, 3)?,
            leftmost: allocator.table(most_vertices, 1)?,
        };
        let mut builder = Builder {
            opposite: &mut table.opposite,
            vertices: &mut table.vertices,
            leftmost: &mut table.leftmost,
            made: 0,
            gates: Vec::new(),
            merges: Vec::new(),
            allocator,
        };
        // It first holds the valences, if they are needed, and then the vertices' final numbers.
        let mut per_vertex = allocator.zeros::<u32>(most_vertices, 1)?;
        match form {
            Form::Standard(bytes) => builder.add_faces(self, Bits::new(bytes))?,
            Form::Valence(mut lists) => {
                Pending::decode_together(lists.iter_mut());
                let lists: Vec<_> = lists.into_iter().map(Pending::finish).collect();
                let lists = std::array::from_fn(|context| &*lists[context]);
                builder.add_faces(self, ByValence::new(lists, &mut per_vertex))?;
            }
        }
        builder.add_start_faces(self)?;

        let Builder { made, merges, .. } = builder;
        if made as usize - merges.len() != self.vertices {
            return Err(Error::Unsupported("a mesh with a wrong count of vertices"));
        }
        if !merges.is_empty() {
            let numbers = &mut per_vertex[..made as usize];
            renumber(&mut table, numbers, &merges, self.seam_sets.is_empty());
        }
        table.leftmost.truncate(self.vertices);
        Ok(table)
    }
}

/// Reads the splits, and orders them as the decoder meets them, which is the encoder's reverse.
fn read_splits(
    reader: &mut Reader<'_>,
    symbols: u32,
    allocator: Allocator<'_>,
) -> Result<Vec<Split>> {
    let (count, mut splits, mut source) = (reader.varint()?, Vec::new(), 0u32);
    for _ in 0..count {
        source = source.saturating_add(reader.varint()?);
        let distance = reader.varint()?;
        require(source < symbols && distance <= source, BAD_SPLIT)?;
        let split = Split {
            source: (symbols - source) as usize,
            target: (symbols - source + distance) as usize,
            is_right_edge: false,
        };
        allocator.push(&mut splits, split)?;
    }
    let mut edges = Bits::new(reader.bytes(count.div_ceil(8).into())?);
    for split in &mut splits {
        split.is_right_edge = edges.take(1) == 1;
    }
    splits.reverse();
    Ok(splits)
}

/// A corner table under construction.
///
/// Faces are only ever glued to open edges, so only the corners at the ends of fans are looked at.
/// A merge therefore relabels one corner, and leaves the others to [`renumber`].
struct Builder<'t, 'a> {
    opposite: &'t mut [u32],
    vertices: &'t mut [u32],
    leftmost: &'t mut [u32],
    /// The number of vertices so far.
    made: u32,
    /// For each unfinished boundary, the corner that faces the edge at which it goes on.
    gates: Vec<Corner>,
    /// Each vertex that was merged, and the one that it became part of.
    merges: Vec<[u32; 2]>,
    allocator: Allocator<'a>,
}

impl Builder<'_, '_> {
    #[inline(never)]
    fn add_faces(&mut self, stream: &Edgebreaker<'_>, mut source: impl SymbolSource) -> Result<()> {
        let mut splits = stream.splits.iter().peekable();
        // The active gate is the first corner of the last face. These are that face's vertices.
        let (mut gate, mut last) = (Corner::NONE, [0; 3]);
        for face in 1..stream.symbols + 1 {
            let ([first, second, third], [_, next, previous]) = (Corner::of_face(face), last);
            let symbol = source.next().ok_or(Error::Damaged(BAD_FACE))?;
            require(face > 1 || symbol == Symbol::E, BAD_FACE)?;
            if symbol == Symbol::C {
                let (other, far) = self.edge_left_of(next);
                require(next != previous && next != far, BAD_FACE)?;
                self.glue(gate, second);
                self.glue(other, third);
                self.leftmost[previous as usize] = third.0;
                last = [next, far, previous];
                source.add_edges(last, [0, 1, 1]);
            } else if symbol == Symbol::R {
                self.glue(gate, third);
                self.leftmost[previous as usize] = first.0;
                last = [previous, next, self.new_vertex(third)?];
                source.add_edges(last, [1, 1, 2]);
            } else if symbol == Symbol::L {
                self.glue(gate, second);
                self.leftmost[previous as usize] = third.0;
                last = [next, self.new_vertex(second)?, previous];
                source.add_edges(last, [1, 2, 1]);
            } else if symbol == Symbol::S {
                last = self.join(face, gate, next, previous)?;
                source.merge(next, last[0]);
                source.add_edges(last, [0, 1, 1]);
            } else {
                if !gate.is_none() {
                    self.allocator.push(&mut self.gates, gate)?;
                }
                last = [
                    self.new_vertex(first)?,
                    self.new_vertex(second)?,
                    self.new_vertex(third)?,
                ];
                source.add_edges(last, [2, 2, 2]);
            }
            self.set_face(face, last);
            gate = first;

            while let Some(split) = splits.next_if(|split| split.source == face) {
                require(!matches!(symbol, Symbol::C | Symbol::S), BAD_SPLIT)?;
                let corner = if split.is_right_edge { second } else { third };
                self.opposite[split_slot(split.target)] = corner.0;
            }
        }
        match gate {
            Corner::NONE => Ok(()),
            _ => self.allocator.push(&mut self.gates, gate),
        }
    }

    /// Glues an S face between the active gate and an earlier one, and returns its vertices.
    #[inline(always)]
    fn join(&mut self, face: usize, gate: Corner, next: u32, previous: u32) -> Result<[u32; 3]> {
        let [_, second, third] = Corner::of_face(face);
        let other = match Corner(self.opposite[split_slot(face)]) {
            Corner::NONE => self.gates.pop().ok_or(Error::Damaged(BAD_FACE))?,
            split => split,
        };
        require(other != gate && self.is_open(other), BAD_FACE)?;
        let (kept, far) = (self.vertex(other.previous()), self.vertex(other.next()));
        require(kept != next, BAD_FACE)?;
        self.glue(other, third);
        self.glue(gate, second);
        self.leftmost[previous as usize] = third.0;

        let end = std::mem::replace(&mut self.leftmost[next as usize], MERGED);
        self.leftmost[kept as usize] = end;
        self.vertices[Corner(end).index()] = kept;
        self.allocator.push(&mut self.merges, [next, kept])?;
        Ok([kept, far, if previous == next { kept } else { previous }])
    }

    /// Closes each boundary of three edges that the encoder began by taking a face out.
    fn add_start_faces(&mut self, stream: &Edgebreaker<'_>) -> Result<()> {
        let (mut is_interior, mut face) = (stream.start_faces, stream.symbols);
        while let Some(a) = self.gates.pop() {
            if !is_interior.bit() {
                continue;
            }
            face += 1;
            require(face <= stream.faces && self.is_open(a), BAD_FACE)?;
            let n = self.vertex(a.next());
            let (b, x) = self.edge_left_of(n);
            let (c, p) = self.edge_left_of(x);
            let is_triangle = a != b && a != c && b != c && p == self.vertex(a.previous());
            require(is_triangle, BAD_FACE)?;
            for (old, new) in [a, b, c].into_iter().zip(Corner::of_face(face)) {
                self.glue(old, new);
            }
            self.set_face(face, [x, p, n]);
        }
        require(face == stream.faces, BAD_COUNTS)
    }

    /// The open edge at the left end of a fan: the corner that faces it, and its other vertex.
    #[inline(always)]
    fn edge_left_of(&self, vertex: u32) -> (Corner, u32) {
        let end = Corner(self.leftmost[vertex as usize]);
        (end.next(), self.vertex(end.previous()))
    }

    #[inline(always)]
    fn new_vertex(&mut self, corner: Corner) -> Result<u32> {
        let leftmost = self.leftmost.get_mut(self.made as usize);
        *leftmost.ok_or(Error::Damaged(BAD_COUNTS))? = corner.0;
        self.made += 1;
        Ok(self.made - 1)
    }

    #[inline(always)]
    fn set_face(&mut self, face: usize, vertices: [u32; 3]) {
        self.vertices[3 * face - 3..3 * face].copy_from_slice(&vertices);
    }

    #[inline(always)]
    fn glue(&mut self, a: Corner, b: Corner) {
        self.opposite[a.slot()] = b.0;
        self.opposite[b.slot()] = a.0;
    }

    #[inline(always)]
    fn is_open(&self, corner: Corner) -> bool {
        Corner(self.opposite[corner.slot()]).is_none()
    }

    #[inline(always)]
    fn vertex(&self, corner: Corner) -> u32 {
        self.vertices[corner.index()]
    }
}

/// The fourth slot of a face is no corner's. It holds the corner that a split has left for it.
fn split_slot(face: usize) -> usize {
    4 * face + 3
}

/// Closes the gaps that merges have left among the vertices.
///
/// Without seam sets, Google's decoder moves the last vertices into the gaps. With them it keeps
/// the order.
fn renumber(table: &mut CornerTable<'_>, numbers: &mut [u32], merges: &[[u32; 2]], moves: bool) {
    let leftmost = &mut table.leftmost[..numbers.len()];
    if moves {
        move_last_into_gaps(leftmost, numbers, merges);
    } else {
        let mut kept = 0;
        for (vertex, number) in numbers.iter_mut().enumerate() {
            let corner = leftmost[vertex];
            (*number, leftmost[kept]) = (kept as u32, corner);
            kept += usize::from(corner != MERGED);
        }
    }
    for &[vertex, into] in merges.iter().rev() {
        numbers[vertex as usize] = numbers[into as usize];
    }
    for vertex in &mut *table.vertices {
        *vertex = numbers[*vertex as usize];
    }
}

fn move_last_into_gaps(leftmost: &mut [u32], numbers: &mut [u32], merges: &[[u32; 2]]) {
    // A vertex can move more than once, so this first notes which vertex is in each place.
    for (place, vertex) in numbers.iter_mut().zip(0..) {
        *place = vertex;
    }
    let mut end = leftmost.len();
    for &[gap, _] in merges {
        while leftmost[end - 1] == MERGED {
            end -= 1;
        }
        if (gap as usize) < end {
            end -= 1;
            leftmost.swap(gap as usize, end);
            numbers[gap as usize] = numbers[end];
        }
    }
    // Those that moved came from beyond the places that remain, so no entry is needed twice.
    let remaining = leftmost.len() - merges.len();
    for &[gap, _] in merges
        .iter()
        .filter(|merge| (merge[0] as usize) < remaining)
    {
        let vertex = numbers[gap as usize];
        numbers[vertex as usize] = gap;
    }
}
