//! Wavefront OBJ, with its numbers formatted in parallel.
//!
//! All the vertices come first, and then each object's faces, lines or points.

use std::io::Write;
use std::ops::Range;

use super::{LONGEST_NAME, space_note};
use crate::error::{Error, Result};
use crate::material::srgb::to_srgb;
use crate::scene::{MeshRange, MeshView};

/// The lines that a thread formats at a time.
const BATCH: usize = 8192;
/// Blender does not know `p`, and warns once for each such line, so each names many points. This
/// many keep a line far below the 64 KB that Blender reads at a time.
const POINTS_PER_LINE: usize = 1024;

/// Consecutive lines of one kind.
#[derive(Clone)]
enum Lines<'m> {
    Positions(Range<usize>),
    Uvs(&'m [[f32; 2]]),
    Normals(&'m [[f32; 3]]),
    Object(&'m MeshRange),
    /// The corners of items that have this many each.
    Items(usize, &'m [u32]),
}

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let note = space_note(mesh).map_or(String::new(), |note| format!("# {note}\n"));
    out.write_all(format!("# written by gltf-geom\n{note}").as_bytes())
        .map_err(Error::write)?;

    let count = mesh.positions.len();
    let positions = (0..count)
        .step_by(BATCH)
        .map(|first| Lines::Positions(first..count.min(first + BATCH)));
    let uvs = mesh.uvs.unwrap_or_default().chunks(BATCH).map(Lines::Uvs);
    let normals = mesh
        .normals
        .unwrap_or_default()
        .chunks(BATCH)
        .map(Lines::Normals);
    let mut lines = positions
        .chain(uvs)
        .chain(normals)
        .chain(
            (!is_one_cloud(&mesh))
                .then(|| objects(&mesh))
                .into_iter()
                .flatten(),
        )
        .peekable();
    let batches = std::iter::from_fn(|| {
        let (mut batch, mut count) = (Vec::new(), 0);
        while let Some(next) = lines.next_if(|_| count < BATCH) {
            count += next.count();
            batch.push(next);
        }
        (count > 0).then_some(batch)
    });
    let work = super::FileFormat::Obj
        .estimated_size(mesh)
        .saturating_mul(8)
        .try_into()
        .unwrap_or(usize::MAX);
    mesh.threads()
        .write_in_order(work, out, batches, |batch, text| {
            batch.into_iter().for_each(|lines| lines.write(&mesh, text));
        })
}

/// Whether the mesh is one cloud of all its vertices. Readers take a file of bare vertices for that.
fn is_one_cloud(mesh: &MeshView<'_>) -> bool {
    let vertices = 0..mesh.positions.len() as u32;
    mesh.triangles.is_empty()
        && mesh.lines.is_empty()
        && mesh.ranges.len() <= 1
        && mesh.points.iter().copied().eq(vertices)
}

/// Each range's items, under a new object wherever a new placement starts.
fn objects<'m>(mesh: &'m MeshView<'m>) -> impl Iterator<Item = Lines<'m>> {
    let items = |corners: usize, list: &'m [u32]| {
        list.chunks(BATCH * corners)
            .map(move |list| Lines::Items(corners, list))
    };
    let ranges = mesh.ranges;
    let placements =
        ranges.chunk_by(|a, b| (a.node, a.mesh) == (b.node, b.mesh) && a.primitive < b.primitive);
    let named = placements.flat_map(move |ranges| {
        let lists = ranges.iter().flat_map(move |range| {
            let corners = usize::from(range.corners);
            items(
                corners,
                &mesh.corners(corners)
                    [range.items.start as usize * corners..range.items.end as usize * corners],
            )
        });
        [Lines::Object(&ranges[0])].into_iter().chain(lists)
    });
    named.chain(
        [3, 2, 1]
            .into_iter()
            .filter(move |_| ranges.is_empty())
            .flat_map(move |n| items(n, mesh.corners(n))),
    )
}

impl Lines<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Positions(range) => range.len(),
            Self::Uvs(uvs) => uvs.len(),
            Self::Normals(normals) => normals.len(),
            Self::Object(_) => 1,
            Self::Items(corners, list) => list.len() / corners,
        }
    }

    fn write(self, mesh: &MeshView<'_>, text: &mut Vec<u8>) {
        match self {
            Self::Positions(range) => match mesh.colors {
                Some(colors) => range.for_each(|vertex| {
                    let ([x, y, z], [rgb @ .., _]) = (mesh.positions[vertex], colors[vertex]);
                    let [red, green, blue] = if mesh.is_srgb { rgb } else { rgb.map(to_srgb) };
                    floats(b"v", [x, y, z, red, green, blue], text);
                }),
                None => mesh.positions[range]
                    .iter()
                    .for_each(|&position| floats(b"v", position, text)),
            },
            Self::Uvs(uvs) => uvs
                .iter()
                .for_each(|&[u, v]| floats(b"vt", [u, 1.0 - v], text)),
            Self::Normals(normals) => normals
                .iter()
                .for_each(|&normal| floats(b"vn", normal, text)),
            Self::Object(range) => text.extend(format!("o {}\n", name(mesh, range)).bytes()),
            Self::Items(corners, list) => items(mesh, corners, list, text),
        }
    }
}

#[inline]
fn floats<const N: usize>(keyword: &[u8], values: [f32; N], text: &mut Vec<u8>) {
    let mut digits = zmij::Buffer::new();
    text.extend_from_slice(keyword);
    for value in values {
        text.push(b' ');
        text.extend_from_slice(digits.format(value).as_bytes());
    }
    text.push(b'\n');
}

fn items(mesh: &MeshView<'_>, corners: usize, list: &[u32], text: &mut Vec<u8>) {
    // What follows a corner's number, each time before the number again: `1/1/1`, `1//1` or `1/1`.
    let separators: &[&[u8]] = match (corners, mesh.uvs, mesh.normals) {
        (3, Some(_), Some(_)) => &[b"/", b"/"],
        (3, None, Some(_)) => &[b"//"],
        (2 | 3, Some(_), _) => &[b"/"],
        _ => &[],
    };
    let mut digits = itoa::Buffer::new();
    let per_line = if corners == 1 {
        POINTS_PER_LINE
    } else {
        corners
    };
    for item in list.chunks(per_line) {
        text.push(b"plf"[corners - 1]);
        for &corner in item {
            let number = digits.format(u64::from(corner) + 1).as_bytes();
            text.push(b' ');
            text.extend_from_slice(number);
            for separator in separators {
                text.extend_from_slice(separator);
                text.extend_from_slice(number);
            }
        }
        text.push(b'\n');
    }
}

/// One word, with nothing in it that a reader would take for a new line, a comment or a continuation.
fn name(mesh: &MeshView<'_>, range: &MeshRange) -> String {
    let is_safe = |c: char| !c.is_whitespace() && !c.is_control() && !matches!(c, '#' | '\\');
    match (
        range.name.and_then(|name| mesh.names.get(name as usize)),
        range.node,
    ) {
        (Some(name), _) => name
            .chars()
            .take(LONGEST_NAME)
            .map(|c| if is_safe(c) { c } else { '_' })
            .collect(),
        (None, Some(node)) => format!("node_{node}"),
        (None, None) => format!("mesh_{}", range.mesh),
    }
}
