//! NPZ: a zip archive, uncompressed, with one `.npy` file for each list.

use std::io::{self, BufWriter, Write};

use bytemuck::Pod;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use crate::error::{Error, Result};
use crate::memory::PIECE;
use crate::scene::MeshView;

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let mut out = Fused { out, failure: None };
    let written = write_arrays(
        mesh,
        Archive(ZipWriter::new_stream(BufWriter::with_capacity(
            PIECE, &mut out,
        ))),
    );
    out.failure.map_or(written, Err).map_err(Error::write)
}

fn write_arrays(mesh: MeshView<'_>, mut archive: Archive<impl Write>) -> io::Result<()> {
    archive.rows("positions", "<f4", Some(mesh.positions))?;
    archive.rows("triangles", "<u4", Some(mesh.triangles))?;
    archive.rows("lines", "<u4", Some(mesh.lines))?;
    archive.list("points", "<u4", mesh.points)?;
    archive.rows("normals", "<f4", mesh.normals)?;
    archive.rows("tangents", "<f4", mesh.tangents)?;
    archive.rows("uvs", "<f4", mesh.uvs)?;
    archive.rows("colors", "<f4", mesh.colors)?;
    for (name, column) in mesh.range_columns() {
        archive.list(&format!("range_{name}"), "<i8", &column)?;
    }
    archive.list("origin", "<f8", &mesh.origin)?;
    archive.array("unit", "<f8", "", bytemuck::bytes_of(&mesh.unit))?;
    archive.0.finish()?.into_inner().flush()
}

struct Archive<W: Write>(ZipWriter<StreamWriter<W>>);

impl<W: Write> Archive<W> {
    fn rows<T: Pod, const N: usize>(
        &mut self,
        name: &str,
        kind: &str,
        rows: Option<&[[T; N]]>,
    ) -> io::Result<()> {
        rows.map_or(Ok(()), |rows| {
            self.array(
                name,
                kind,
                &format!("{}, {N}", rows.len()),
                bytemuck::cast_slice(rows),
            )
        })
    }

    fn list<T: Pod>(&mut self, name: &str, kind: &str, items: &[T]) -> io::Result<()> {
        self.array(
            name,
            kind,
            &format!("{},", items.len()),
            bytemuck::cast_slice(items),
        )
    }

    /// Version 1.0 of the format, with the header padded to 128 bytes, which any shape here fits.
    fn array(&mut self, name: &str, kind: &str, shape: &str, data: &[u8]) -> io::Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(data.len() > i32::MAX as usize);
        self.0.start_file(format!("{name}.npy"), options)?;
        let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
        self.0.write_all(
            &[
                b"\x93NUMPY\x01\x00",
                &118_u16.to_le_bytes()[..],
                format!("{header:117}\n").as_bytes(),
            ]
            .concat(),
        )?;
        // In pieces, so that the checksum reads what writing has just brought into cache.
        data.chunks(4 * PIECE)
            .try_for_each(|piece| self.0.write_all(piece))
    }
}

/// Keeps the first error and drops what follows. A `ZipWriter` that is abandoned after an error
/// tries to finish the archive, and prints to standard error if that fails too.
struct Fused<W> {
    out: W,
    failure: Option<io::Error>,
}

impl<W: Write> Write for Fused<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.out.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
