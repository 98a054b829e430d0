//! Text for people: aligned columns, and numbers that are easy to take in.

use std::io::{self, Write};

use gltf_geom::Printable;

/// A cell that is longer than this overflows, so that one long name cannot widen every row.
const WIDEST: usize = 48;

/// Writes rows in columns. `align` has `<` or `>` for each column.
pub fn columns(
    out: &mut impl Write,
    indent: &str,
    align: &str,
    rows: &[Vec<String>],
) -> io::Result<()> {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..align.len())
        .map(|column| width(column).min(WIDEST))
        .collect();
    for row in rows {
        let cells = row
            .iter()
            .zip(&widths)
            .zip(align.chars())
            .filter(|((_, width), _)| **width > 0);
        let cells = cells.map(|((cell, &width), align)| match align {
            '>' => format!("{cell:>width$}"),
            _ => format!("{cell:<width$}"),
        });
        writeln!(
            out,
            "{indent}{}",
            Printable(cells.collect::<Vec<_>>().join("  ").trim_end())
        )?;
    }
    Ok(())
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 mesh` or `2 meshes`.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!(
        "{} {}",
        grouped(number),
        if number == 1 { one } else { many }
    )
}

/// `12 B` or `3.4 MB`.
pub fn bytes(size: u64) -> String {
    match ["TB", "GB", "MB", "kB"]
        .iter()
        .zip([1e12, 1e9, 1e6, 1e3])
        .find(|(_, unit)| size as f64 >= *unit)
    {
        Some((name, unit)) => format!("{:.1} {name}", size as f64 / unit),
        None => format!("{size} B"),
    }
}

/// `mesh 3 "wheel"`, or `mesh 3` if it has no name.
pub fn titled(kind: &str, index: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!(
            "{kind} {index} \"{}\"",
            Printable(format_args!("{name:.200}"))
        ),
        None => format!("{kind} {index}"),
    }
}

pub fn stdout() -> io::BufWriter<io::Stdout> {
    io::BufWriter::with_capacity(64 << 10, io::stdout())
}
