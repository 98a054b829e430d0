//! `gltf-geom dump`.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use gltf_geom::{DecodedPrimitive, Printable, Selection, Stream};

use crate::failure::{InFile, Outcome};
use crate::input::Reading;
use crate::table::{self, counted, titled};

/// The width of a column: most floats fit, with a space before each.
const COLUMN: usize = 14;

/// Print the exact values of attributes, morph targets and indices
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom dump model.glb --range 0..5
  gltf-geom dump model.glb --mesh 2 --primitive 0 --attribute NORMAL
  gltf-geom dump model.glb --json > values.json

The values are in each mesh's own units: no node, morph or skin is applied.")]
pub struct Dump {
    /// The .gltf or .glb file
    file: PathBuf,

    /// Only this mesh
    #[arg(short, long, value_name = "N")]
    mesh: Option<usize>,

    /// Only this primitive of each mesh
    #[arg(short, long, value_name = "N")]
    primitive: Option<usize>,

    /// Only this attribute, or `indices`; may be repeated
    #[arg(short, long, value_name = "NAME")]
    attribute: Vec<String>,

    /// Only these elements of each list: 7, 0..10, 100.. or ..10 (the end is not included)
    #[arg(short, long, value_name = "A..B", value_parser = range)]
    range: Option<Range<usize>>,

    /// Print JSON with flat arrays, in place of tables
    #[arg(long)]
    json: bool,
}

impl Dump {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let geometry = reading
            .open(&self.file)?
            .decode_only(&self.selection())
            .in_file(&self.file)?;
        let mut out = table::stdout();
        if self.json {
            geometry.write_json(&mut out).in_file(&self.file)?;
        } else {
            geometry.require_printable().in_file(&self.file)?;
            for (number, primitive) in geometry.primitives().enumerate() {
                out.write_all(if number == 0 { b"" } else { b"\n" })?;
                self.print(&mut out, primitive)?;
            }
        }
        Ok(out.flush()?)
    }

    fn selection(&self) -> Selection {
        let selection = self
            .attribute
            .iter()
            .fold(Selection::new(), Selection::attribute);
        let selection = self.mesh.into_iter().fold(selection, Selection::mesh);
        let selection = self
            .primitive
            .into_iter()
            .fold(selection, Selection::primitive);
        self.range
            .clone()
            .into_iter()
            .fold(selection, Selection::elements)
    }

    fn print(&self, out: &mut impl Write, primitive: DecodedPrimitive<'_>) -> io::Result<()> {
        let mesh = titled("mesh", primitive.mesh(), primitive.mesh_name());
        let vertices = counted(primitive.vertex_count() as u64, "vertex", "vertices");
        writeln!(
            out,
            "{mesh}, primitive {}: {}, {vertices}",
            primitive.index(),
            primitive.mode()
        )?;

        let first = self.range.as_ref().map_or(0, |range| range.start);
        for (name, stream) in primitive.attributes() {
            print_stream(out, name, stream, first)?;
        }
        for (number, target) in primitive.targets().enumerate() {
            for (name, stream) in target {
                print_stream(out, &format!("target {number} {name}"), stream, first)?;
            }
        }
        let is_wanted =
            self.attribute.is_empty() || self.attribute.iter().any(|name| name == "indices");
        if let Some(indices) = primitive.indices().filter(|_| is_wanted) {
            writeln!(out, "\n  indices")?;
            let (corners, mut digits) = (primitive.mode().corners(), itoa::Buffer::new());
            for (row, indices) in indices.chunks(corners).enumerate() {
                cell(out, 8, digits.format(first + row * corners))?;
                indices
                    .iter()
                    .try_for_each(|&index| cell(out, COLUMN, digits.format(index)))?;
                out.write_all(b"\n")?;
            }
        }
        Ok(())
    }
}

fn print_stream(
    out: &mut impl Write,
    name: &str,
    stream: Stream<'_>,
    first: usize,
) -> io::Result<()> {
    writeln!(out, "\n  {} ({})", Printable(name), stream.format())?;
    let (mut digits, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
    for (row, element) in stream
        .values()
        .chunks(stream.format().components())
        .enumerate()
    {
        cell(out, 8, digits.format(first + row))?;
        for &value in element {
            let text = float.format(value);
            cell(out, COLUMN, text.strip_suffix(".0").unwrap_or(text))?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Writes `text` at the right of a column, after at least one space.
fn cell(out: &mut impl Write, width: usize, text: &str) -> io::Result<()> {
    out.write_all(&[b' '; COLUMN][..width.saturating_sub(text.len()).max(1)])?;
    out.write_all(text.as_bytes())
}

fn range(text: &str) -> Result<Range<usize>, &'static str> {
    let number = |text: &str, default| {
        if text.is_empty() {
            Some(default)
        } else {
            text.parse().ok()
        }
    };
    let range = match text.split_once("..") {
        Some((start, end)) => number(start, 0).zip(number(end, usize::MAX)),
        None => text
            .parse()
            .ok()
            .map(|only: usize| (only, only.saturating_add(1))),
    };
    match range {
        Some((start, end)) if start <= end => Ok(start..end),
        Some(_) => Err("the range ends before it starts"),
        None => Err("expected a number or a range, such as 7, 0..10, 100.. or ..10"),
    }
}
