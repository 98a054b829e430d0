//! Binary PLY. Lines are `edge` elements, and points are vertices that nothing refers to.

use std::io::Write;

use super::{records, space_note};
use crate::error::{Error, Result};
use crate::material::srgb::SrgbBytes;
use crate::scene::MeshView;

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    out.write_all(header(mesh).as_bytes())
        .map_err(Error::write)?;

    let normal_at = 12;
    let uv_at = normal_at + mesh.normals.map_or(0, |_| 12);
    let color_at = uv_at + mesh.uvs.map_or(0, |_| 8);
    let size = color_at + mesh.colors.map_or(0, |_| 4);
    records::write(
        mesh.threads(),
        out,
        mesh.positions.len(),
        size,
        |range, bytes| {
            let first = range.start;
            column(bytes, size, 0, mesh.positions[first..].iter().copied());
            if let Some(normals) = mesh.normals {
                column(bytes, size, normal_at, normals[first..].iter().copied());
            }
            if let Some(uvs) = mesh.uvs {
                column(
                    bytes,
                    size,
                    uv_at,
                    uvs[first..].iter().map(|&[u, v]| [u, 1.0 - v]),
                );
            }
            if let Some((colors, srgb)) = mesh.colors.map(|colors| (colors, SrgbBytes::get())) {
                column(
                    bytes,
                    size,
                    color_at,
                    colors[first..].iter().map(|&color| srgb.rgba(color)),
                );
            }
        },
    )?;

    records::write(
        mesh.threads(),
        out,
        mesh.triangles.len(),
        13,
        |range, bytes| {
            for (record, triangle) in bytes
                .as_chunks_mut::<13>()
                .0
                .iter_mut()
                .zip(&mesh.triangles[range])
            {
                record[0] = 3;
                record[1..].copy_from_slice(bytemuck::bytes_of(triangle));
            }
        },
    )?;
    out.write_all(bytemuck::cast_slice(mesh.lines))
        .map_err(Error::write)
}

/// Writes one value at `offset` in each record.
fn column<T: bytemuck::Pod>(
    bytes: &mut [u8],
    size: usize,
    offset: usize,
    values: impl Iterator<Item = T>,
) {
    for (record, value) in bytes.chunks_exact_mut(size).zip(values) {
        record[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    }
}

fn header(mesh: MeshView<'_>) -> String {
    let properties = |kind: &str, names: &[&str]| {
        names
            .iter()
            .map(|name| format!("property {kind} {name}\n"))
            .collect::<String>()
    };
    // Some readers know only `int`, which holds any index of a mesh that fits in memory today.
    let index = if mesh.positions.len() > i32::MAX as usize {
        "uint"
    } else {
        "int"
    };
    let lines = [
        Some("ply\nformat binary_little_endian 1.0\ncomment written by gltf-geom\n".to_owned()),
        space_note(mesh).map(|note| format!("comment {note}\n")),
        Some(format!("element vertex {}\n", mesh.positions.len())),
        Some(properties("float", &["x", "y", "z"])),
        mesh.normals
            .map(|_| properties("float", &["nx", "ny", "nz"])),
        mesh.uvs.map(|_| properties("float", &["s", "t"])),
        mesh.colors
            .map(|_| properties("uchar", &["red", "green", "blue", "alpha"])),
        mesh.triangles.first().map(|_| {
            format!(
                "element face {}\nproperty list uchar {index} vertex_indices\n",
                mesh.triangles.len()
            )
        }),
        mesh.lines.first().map(|_| {
            format!(
                "element edge {}\n{}",
                mesh.lines.len(),
                properties(index, &["vertex1", "vertex2"])
            )
        }),
        Some("end_header\n".to_owned()),
    ];
    lines.into_iter().flatten().collect()
}
