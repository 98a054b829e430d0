//! NPZ: a zip archive, uncompressed, with one `.npy` file for each list.

use std::io::{BufWriter, Write};

use bytemuck::Pod;
use glam::DMat4;

use super::attributes::Names;
use super::zip::Archive;
use super::{Clips, LONGEST_NAME};
use crate::error::Result;
use crate::memory::{self, PIECE};
use crate::scene::{Attribute, AttributeValues, Joint, MeshRange, MeshView};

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
    write_with_clips(mesh, None, out)
}

pub(super) fn write_with_clips(
    mesh: MeshView<'_>,
    clips: Option<&Clips>,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let mut arrays = Arrays {
        archive: Archive::new(BufWriter::with_capacity(PIECE, out), mesh.threads()),
        names: Names::default(),
    };
    arrays.rows("positions", "<f4", Some(mesh.positions))?;
    arrays.rows("triangles", "<u4", Some(mesh.triangles))?;
    arrays.rows("lines", "<u4", Some(mesh.lines))?;
    arrays.list("points", "<u4", mesh.points)?;
    arrays.rows("normals", "<f4", mesh.normals)?;
    arrays.rows("tangents", "<f4", mesh.tangents)?;
    arrays.rows("uvs", "<f4", mesh.uvs)?;
    arrays.rows("colors", "<f4", mesh.colors)?;
    for attribute in mesh.attributes {
        arrays.attribute(attribute, mesh.positions.len())?;
    }
    for (name, get) in RANGE_COLUMNS {
        arrays.indices(name, mesh.ranges.iter().map(get))?;
    }
    arrays.list("origin", "<f8", &mesh.origin)?;
    arrays.add("unit", "<f8", &[], &[mesh.unit])?;
    if let Some(skeleton) = mesh.skeleton {
        arrays.skeleton(&skeleton.joints)?;
        if let Some(clips) = clips {
            arrays.clips(clips, skeleton.joints.len())?;
        }
    }
    arrays.archive.finish()
}

struct Arrays<W> {
    archive: Archive<W>,
    names: Names,
}

impl<W: Write> Arrays<W> {
    fn attribute(&mut self, attribute: &Attribute<'_>, vertices: usize) -> Result<()> {
        let shape = &[vertices, attribute.components][..attribute.components.min(2)];
        match &attribute.values {
            AttributeValues::Floats(values) => self.add(&attribute.name, "<f4", shape, values),
            AttributeValues::Integers(values) => self.add(&attribute.name, "<i8", shape, values),
        }
    }

    fn skeleton(&mut self, joints: &[Joint]) -> Result<()> {
        let (shape, joints) = ([joints.len()], joints.iter());
        self.texts("joint_names", joints.clone().map(|it| &it.name))?;
        self.indices("joint_nodes", joints.clone().map(|it| it.node))?;
        self.indices("joint_parents", joints.clone().map(|it| it.parent))?;
        self.matrices(
            "joint_matrices",
            &shape,
            joints.clone().map(|it| &it.matrix),
        )?;
        self.matrices(
            "joint_inverse_binds",
            &shape,
            joints.map(|it| &it.inverse_bind),
        )
    }

    fn clips(&mut self, clips: &Clips, joints: usize) -> Result<()> {
        self.texts("clip_names", clips.names.iter())?;
        self.list("clip_starts", "<i8", &clips.starts)?;
        self.list("clip_times", "<f8", &clips.times)?;
        self.matrices(
            "clip_matrices",
            &[clips.times.len(), joints],
            clips.matrices.iter(),
        )
    }

    fn rows<T: Pod, const N: usize>(
        &mut self,
        name: &str,
        dtype: &str,
        rows: Option<&[[T; N]]>,
    ) -> Result<()> {
        rows.map_or(Ok(()), |rows| self.add(name, dtype, &[rows.len(), N], rows))
    }

    fn list<T: Pod>(&mut self, name: &str, dtype: &str, items: &[T]) -> Result<()> {
        self.add(name, dtype, &[items.len()], items)
    }

    fn indices(&mut self, name: &str, items: impl Iterator<Item = Option<u32>>) -> Result<()> {
        let signed = items.map(|index| index.map_or(-1, i64::from));
        self.list(name, "<i8", &Vec::from_iter(signed))
    }

    /// Transposes matrices, so that they are indexed by row and then by column.
    fn matrices<'m>(
        &mut self,
        name: &str,
        shape: &[usize],
        by_columns: impl ExactSizeIterator<Item = &'m [f64; 16]>,
    ) -> Result<()> {
        let mut by_rows = memory::prepared(by_columns.len())?;
        by_rows.extend(by_columns.map(|it| DMat4::from_cols_array(it).transpose().to_cols_array()));
        self.add(name, "<f8", &[shape, &[4, 4]].concat(), &by_rows)
    }

    /// Strings of UTF-32, padded with zeros to one length. `None` is the empty string.
    fn texts<'t>(
        &mut self,
        name: &str,
        texts: impl ExactSizeIterator<Item = &'t Option<String>> + Clone,
    ) -> Result<()> {
        let texts = texts.map(|text| {
            text.as_deref()
                .unwrap_or_default()
                .chars()
                .take(LONGEST_NAME)
        });
        let width = texts.clone().map(Iterator::count).fold(1, usize::max);
        let (shape, mut table) = ([texts.len()], memory::zeroed::<u32>(texts.len() * width)?);
        for (row, text) in table.chunks_mut(width).zip(texts) {
            row.iter_mut()
                .zip(text)
                .for_each(|(cell, c)| *cell = c.into());
        }
        self.add(name, &format!("<U{width}"), &shape, &table)
    }

    /// Version 1.0 of the format, with the header padded to 128 bytes, which any shape here fits.
    fn add<T: Pod>(&mut self, name: &str, dtype: &str, shape: &[usize], items: &[T]) -> Result<()> {
        self.names.add(name)?;
        let shape = match shape {
            [length] => format!("{length},"),
            _ => Vec::from_iter(shape.iter().map(usize::to_string)).join(", "),
        };
        let fields =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
        let padded = format!("{fields:117}\n");
        let length = 118_u16.to_le_bytes();
        let header = [b"\x93NUMPY\x01\x00", &length[..], padded.as_bytes()].concat();
        self.archive
            .add(&format!("{name}.npy"), &header, bytemuck::cast_slice(items))
    }
}
