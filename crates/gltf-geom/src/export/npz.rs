//! NPZ: a zip archive, uncompressed, with one `.npy` file for each list.

use std::io::{BufWriter, Write};

use bytemuck::Pod;

use super::zip::Archive;
use crate::error::Result;
use crate::memory::PIECE;
use crate::scene::{MeshRange, MeshView};

/// An array's name, and its value for a range. `None` is written as -1.
type Column = (&'static str, fn(&MeshRange) -> Option<u32>);

const RANGE_COLUMNS: [Column; 9] = [
    ("range_node", |r| r.node),
    ("range_mesh", |r| Some(r.mesh)),
    ("range_primitive", |r| Some(r.primitive)),
    ("range_material", |r| r.material),
    ("range_corners", |r| Some(r.corners.into())),
    ("range_first_vertex", |r| Some(r.vertices.start)),
    ("range_vertex_count", |r| Some(r.vertices.len() as u32)),
    ("range_first_item", |r| Some(r.items.start)),
    ("range_item_count", |r| Some(r.items.len() as u32)),
];

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let out = BufWriter::with_capacity(PIECE, out);
    let mut arrays = Arrays(Archive::new(out, mesh.threads()));
    arrays.rows("positions", "<f4", Some(mesh.positions))?;
    arrays.rows("triangles", "<u4", Some(mesh.triangles))?;
    arrays.rows("lines", "<u4", Some(mesh.lines))?;
    arrays.list("points", "<u4", mesh.points)?;
    arrays.rows("normals", "<f4", mesh.normals)?;
    arrays.rows("tangents", "<f4", mesh.tangents)?;
    arrays.rows("uvs", "<f4", mesh.uvs)?;
    arrays.rows("colors", "<f4", mesh.colors)?;
    for (name, get) in RANGE_COLUMNS {
        let value = |range| get(range).map_or(-1, i64::from);
        arrays.list(name, "<i8", &Vec::from_iter(mesh.ranges.iter().map(value)))?;
    }
    arrays.list("origin", "<f8", &mesh.origin)?;
    arrays.add("unit", "<f8", "", bytemuck::bytes_of(&mesh.unit))?;
    arrays.0.finish()
}

struct Arrays<W>(Archive<W>);

impl<W: Write> Arrays<W> {
    fn rows<T: Pod, const N: usize>(
        &mut self,
        name: &str,
        dtype: &str,
        rows: Option<&[[T; N]]>,
    ) -> Result<()> {
        let Some(rows) = rows else { return Ok(()) };
        let shape = format!("{}, {N}", rows.len());
        self.add(name, dtype, &shape, bytemuck::cast_slice(rows))
    }

    fn list<T: Pod>(&mut self, name: &str, dtype: &str, items: &[T]) -> Result<()> {
        let shape = format!("{},", items.len());
        self.add(name, dtype, &shape, bytemuck::cast_slice(items))
    }

    /// Version 1.0 of the format, with the header padded to 128 bytes, which any shape here fits.
    fn add(&mut self, name: &str, dtype: &str, shape: &str, data: &[u8]) -> Result<()> {
        let fields =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
        let padded = format!("{fields:117}\n");
        let length = 118_u16.to_le_bytes();
        let header = [b"\x93NUMPY\x01\x00", &length[..], padded.as_bytes()].concat();
        self.0.add(&format!("{name}.npy"), &header, data)
    }
}
