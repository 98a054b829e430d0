//! Writes decoded geometry as JSON, with the numbers formatted in parallel.

use std::io::Write;

use super::{DecodedPrimitive, Geometry, Stream};
use crate::error::Result;

/// The numbers that a thread formats at a time.
const BATCH: usize = 16 << 10;
/// Formatting a number takes about as long as writing this many bytes of fresh memory.
const COST: usize = 64;

/// A stretch of the output.
#[derive(Clone, Copy)]
enum Token<'g> {
    Text(&'static str),
    Name(&'g str),
    Header(DecodedPrimitive<'g>),
    Floats(&'g [f32]),
    Indices(&'g [u32]),
}

impl Geometry {
    /// Writes `{"primitives": [{"mesh", "primitive", "mode", "vertices", "indices", "attributes",
    /// "targets"}]}`. Each float has the fewest digits that read back exactly; those that are not
    /// finite are `null`.
    pub fn write_json(&self, mut out: impl Write + Send) -> Result<()> {
        let numbers = self.number_count()?;
        let primitives = joined(self.primitives().map(primitive), ",\n");
        let mut tokens = [Token::Text("{\"primitives\":[\n")]
            .into_iter()
            .chain(primitives)
            .chain([Token::Text("\n]}\n")]);
        let batches = std::iter::from_fn(|| {
            let (mut batch, mut weight) = (Vec::new(), 0);
            while let Some(token) = (weight < BATCH).then(|| tokens.next()).flatten() {
                weight += token.weight();
                batch.push(token);
            }
            (weight > 0).then_some(batch)
        });
        self.threads.write_in_order(
            numbers.saturating_mul(COST),
            &mut out,
            batches,
            |batch, text| {
                batch.iter().for_each(|token| token.write(text));
            },
        )
    }

    /// For our own command line: fails if a table of every primitive would be over the budget.
    #[doc(hidden)]
    pub fn require_printable(&self) -> Result<()> {
        let names = self
            .primitives()
            .filter_map(|primitive| primitive.mesh_name());
        let numbers = 4 * self.number_count()? as u64;
        self.spend(
            names.fold(numbers, |total, name| {
                total.saturating_add(name.len() as u64)
            }),
            1,
        )
    }

    /// How many numbers it takes to print every primitive, each with its own copy of what it
    /// shares. Fails if they are over the budget.
    fn number_count(&self) -> Result<usize> {
        let numbers = self.primitives().fold(0_u64, |total, primitive| {
            let streams = primitive.attributes().chain(primitive.targets().flatten());
            let lengths = streams
                .map(|(_, stream)| stream.values().len())
                .chain(primitive.indices().map(<[u32]>::len));
            lengths.fold(total, |total, length| total.saturating_add(length as u64))
        });
        self.spend(numbers, 4).map(|()| numbers as usize)
    }
}

fn primitive(primitive: DecodedPrimitive<'_>) -> impl Iterator<Item = Token<'_>> {
    let mut tokens = vec![Token::Header(primitive)];
    match primitive.indices() {
        Some(indices) => list(indices.chunks(BATCH).map(Token::Indices), &mut tokens),
        None => tokens.push(Token::Text("null")),
    }
    tokens.push(Token::Text(",\"attributes\":"));
    attributes(primitive.attributes(), &mut tokens);
    tokens.push(Token::Text(",\"targets\":["));
    for (number, target) in primitive.targets().enumerate() {
        tokens.extend((number > 0).then_some(Token::Text(",")));
        attributes(target, &mut tokens);
    }
    tokens.push(Token::Text("]}"));
    tokens.into_iter()
}

fn attributes<'g>(
    streams: impl Iterator<Item = (&'g str, Stream<'g>)>,
    tokens: &mut Vec<Token<'g>>,
) {
    tokens.push(Token::Text("{"));
    for (number, (name, stream)) in streams.enumerate() {
        tokens.extend((number > 0).then_some(Token::Text(",")));
        tokens.push(Token::Name(name));
        list(stream.values().chunks(BATCH).map(Token::Floats), tokens);
    }
    tokens.push(Token::Text("}"));
}

fn list<'g>(batches: impl Iterator<Item = Token<'g>>, tokens: &mut Vec<Token<'g>>) {
    tokens.push(Token::Text("["));
    tokens.extend(joined(batches.map(std::iter::once), ","));
    tokens.push(Token::Text("]"));
}

fn joined<'g>(
    groups: impl Iterator<Item = impl Iterator<Item = Token<'g>>>,
    separator: &'static str,
) -> impl Iterator<Item = Token<'g>> {
    groups
        .flat_map(move |group| [Token::Text(separator)].into_iter().chain(group))
        .skip(1)
}

impl Token<'_> {
    fn weight(&self) -> usize {
        match self {
            Self::Floats(floats) => floats.len(),
            Self::Indices(indices) => indices.len(),
            _ => 1,
        }
    }

    fn write(&self, text: &mut Vec<u8>) {
        // Writing to a vector cannot fail.
        match *self {
            Self::Text(fixed) => text.extend_from_slice(fixed.as_bytes()),
            Self::Name(name) => {
                _ = serde_json::to_writer(&mut *text, name);
                text.push(b':');
            }
            Self::Header(primitive) => {
                let (mesh, index) = (primitive.mesh(), primitive.index());
                let (mode, vertices) = (primitive.mode().code(), primitive.vertex_count());
                _ = write!(
                    text,
                    r#"{{"mesh":{mesh},"primitive":{index},"mode":{mode},"vertices":{vertices},"indices":"#
                );
            }
            Self::Floats(floats) => items(floats, text),
            Self::Indices(indices) => items(indices, text),
        }
    }
}

/// Writes numbers with commas between them and no brackets.
fn items<T: serde::Serialize>(numbers: &[T], text: &mut Vec<u8>) {
    for number in numbers {
        _ = serde_json::to_writer(&mut *text, number);
        text.push(b',');
    }
    text.pop();
}
