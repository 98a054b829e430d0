//! Binary STL: for each triangle, its normal and its three corners.

use std::io::Write;

use super::{records, space_note};
use crate::error::{Error, Result, require_at_most};
use crate::mesh::generate::flat_normal;
use crate::scene::MeshView;

const HEADER: usize = 80;
const RECORD: usize = 50;

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let count = require_at_most("triangles for an STL file", mesh.triangles.len(), u32::MAX)?;
    let title = title(mesh);
    out.write_all(&[format!("{title:HEADER$}").as_bytes(), &count.to_le_bytes()].concat())
        .map_err(Error::write)?;

    records::write(
        mesh.threads(),
        out,
        mesh.triangles.len(),
        RECORD,
        |range, bytes| {
            for (record, triangle) in bytes
                .as_chunks_mut::<RECORD>()
                .0
                .iter_mut()
                .zip(&mesh.triangles[range])
            {
                let corners @ [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
                record[..48].copy_from_slice(bytemuck::bytes_of(&[flat_normal(corners), a, b, c]));
            }
        },
    )
}

/// The header's text. It must not begin with "solid", which marks the text form.
fn title(mesh: MeshView<'_>) -> String {
    let ([x, y, z], unit) = (mesh.origin, mesh.unit);
    let rounded = (0..16).rev().map(|digits| {
        format!("origin {x:.digits$e} {y:.digits$e} {z:.digits$e} unit {unit:.digits$e}")
    });
    space_note(mesh)
        .and_then(|exact| {
            [exact]
                .into_iter()
                .chain(rounded)
                .find(|note| note.len() <= HEADER)
        })
        .unwrap_or("written by gltf-geom".to_owned())
}
