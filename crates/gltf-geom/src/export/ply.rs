//! Binary PLY. Lines are `edge` elements, and points are vertices that nothing refers to.

use std::io::Write;

use bytemuck::Pod;

use super::attributes::Names;
use super::{records, space_note};
use crate::error::{Error, Result};
use crate::scene::{Attribute, AttributeValues, MeshView};

/// Consecutive properties of the vertices, all of one type.
struct Properties<'m> {
    kind: &'static str,
    names: Vec<String>,
    /// The bytes that they take in a record.
    size: usize,
    write: Writer<'m>,
}

/// Writes values, from a first vertex on, at the start of each stride of some bytes.
type Writer<'m> = Box<dyn Fn(usize, &mut [u8], usize) + Sync + 'm>;

impl<'m> Properties<'m> {
    fn vectors<S: Sync, T: Pod>(
        kind: &'static str,
        names: &[&str],
        values: &'m [S],
        convert: impl Fn(&S) -> T + Sync + 'm,
    ) -> Self {
        Self {
            kind,
            names: names.iter().map(|&name| name.to_owned()).collect(),
            size: size_of::<T>(),
            write: Box::new(move |first, bytes, stride| {
                column(bytes, stride, values[first..].iter().map(&convert));
            }),
        }
    }

    /// A vector's properties are numbered: `barycentric_0`, `barycentric_1` and so on.
    fn named(attribute: &'m Attribute<'m>) -> Self {
        match &attribute.values {
            AttributeValues::Floats(values) => Self::scalars("float", attribute, values, |it| it),
            AttributeValues::Integers(values) => {
                match values.iter().all(|&value| i32::try_from(value).is_ok()) {
                    true => Self::scalars("int", attribute, values, |it| it as i32),
                    false => Self::scalars("double", attribute, values, |it| it as f64),
                }
            }
        }
    }

    fn scalars<S: Copy + Sync, T: Pod>(
        kind: &'static str,
        &Attribute {
            ref name,
            components,
            ..
        }: &Attribute<'_>,
        values: &'m [S],
        convert: impl Fn(S) -> T + Sync + 'm,
    ) -> Self {
        let names = match components {
            1 => vec![name.clone()],
            _ => (0..components).map(|n| format!("{name}_{n}")).collect(),
        };
        Self {
            kind,
            names,
            size: components * size_of::<T>(),
            write: Box::new(move |first, bytes, stride| {
                for n in 0..components {
                    let values = values[first * components + n..].iter().step_by(components);
                    let bytes = &mut bytes[n * size_of::<T>()..];
                    column(bytes, stride, values.map(|&value| convert(value)));
                }
            }),
        }
    }
}

fn vertex_properties<'m>(mesh: MeshView<'m>) -> Vec<Properties<'m>> {
    let xyz = |names, values| Properties::vectors("float", names, values, |&it: &[f32; 3]| it);
    let usual = [
        Some(xyz(&["x", "y", "z"], mesh.positions)),
        mesh.normals
            .map(|normals| xyz(&["nx", "ny", "nz"], normals)),
        mesh.uvs
            .map(|uvs| Properties::vectors("float", &["s", "t"], uvs, |&[u, v]| [u, 1.0 - v])),
        mesh.colors.map(|colors| {
            let names = ["red", "green", "blue", "alpha"];
            Properties::vectors("uchar", &names, colors, mesh.to_srgb_bytes())
        }),
    ];
    let named = mesh.attributes.iter().map(Properties::named);
    usual.into_iter().flatten().chain(named).collect()
}

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let (properties, mut names) = (vertex_properties(mesh), Names::default());
    properties
        .iter()
        .flat_map(|it| &it.names)
        .try_for_each(|name| names.add(name))?;
    out.write_all(header(mesh, &properties).as_bytes())
        .map_err(Error::write)?;

    let size = properties.iter().map(|it| it.size).sum();
    records::write(
        mesh.threads(),
        out,
        mesh.positions.len(),
        size,
        |range, mut bytes| {
            for properties in &properties {
                (properties.write)(range.start, bytes, size);
                bytes = &mut bytes[properties.size..];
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

/// Writes one value at the start of each stride. The last stride may be cut short.
fn column<T: Pod>(bytes: &mut [u8], stride: usize, values: impl Iterator<Item = T>) {
    for (record, value) in bytes.chunks_mut(stride).zip(values) {
        record[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    }
}

fn header(mesh: MeshView<'_>, properties: &[Properties<'_>]) -> String {
    let vertex = properties
        .iter()
        .flat_map(|Properties { kind, names, .. }| {
            names
                .iter()
                .map(move |name| format!("property {kind} {name}\n"))
        });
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
        Some(vertex.collect()),
        mesh.triangles.first().map(|_| {
            format!(
                "element face {}\nproperty list uchar {index} vertex_indices\n",
                mesh.triangles.len()
            )
        }),
        mesh.lines.first().map(|_| {
            format!(
                "element edge {}\nproperty {index} vertex1\nproperty {index} vertex2\n",
                mesh.lines.len()
            )
        }),
        Some("end_header\n".to_owned()),
    ];
    lines.into_iter().flatten().collect()
}
