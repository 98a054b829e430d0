//! A plain GLB: one node and one mesh, whose triangles, lines and points share their vertices.

use std::borrow::Cow;
use std::io::Write;

use serde_json::{Map, Value, json};

use super::attributes::{Names, fits_gltf};
use crate::container::glb::{BIN, JSON, MAGIC};
use crate::element::{ComponentType, ElementType};
use crate::error::{Error, Result, require_at_most};
use crate::memory::{self, PIECE};
use crate::mesh::Mode;
use crate::scene::{AttributeValues, MeshView};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub(super) fn write(mesh: MeshView<'_>, out: &mut (dyn Write + Send)) -> Result<()> {
    let (colors, custom) = (mesh.linear_colors()?, custom_attributes(&mesh)?);
    let mesh = MeshView {
        colors: colors.as_deref(),
        ..mesh
    };
    let mut lists = Lists::default();
    let mut text = document(&mesh, &custom, &mut lists)?
        .to_string()
        .into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');

    let word = |number: u64| (number as u32).to_le_bytes();
    let mut chunks = [&word(text.len() as u64)[..], &JSON, &text].concat();
    if lists.length > 0 {
        chunks.extend([word(lists.length), BIN].as_flattened());
    }
    let length = 12 + chunks.len() as u64 + lists.length;
    require_at_most("bytes for a GLB file", length, u32::MAX)?;
    let head = [&MAGIC[..], &word(2), &word(length), &chunks].concat();
    let mut pieces = [&head[..]]
        .into_iter()
        .chain(lists.data)
        .flat_map(|bytes| bytes.chunks(16 * PIECE));
    pieces
        .try_for_each(|piece| out.write_all(piece))
        .map_err(Error::write)
}

/// An attribute of the application's own: its name, its type and its values.
type Custom<'m> = (String, ElementType, Cow<'m, [f32]>);

/// The named attributes that glTF can hold. Their names are in capitals, after an underscore.
fn custom_attributes<'m>(mesh: &MeshView<'m>) -> Result<Vec<Custom<'m>>> {
    use ElementType::{Scalar, Vec2, Vec3, Vec4};
    let (mut names, mut custom) = (Names::default(), Vec::new());
    for attribute in mesh.attributes.iter().filter(|it| fits_gltf(it)) {
        let name = match attribute.name.starts_with('_') {
            true => attribute.name.clone(),
            false => format!("_{}", attribute.name.to_ascii_uppercase()),
        };
        names.add(&name)?;
        let values = match &attribute.values {
            AttributeValues::Floats(values) => Cow::Borrowed(&**values),
            AttributeValues::Integers(values) => {
                let mut floats = memory::prepared(values.len())?;
                floats.extend(values.iter().map(|&value| value as f32));
                floats.into()
            }
        };
        custom.push((
            name,
            [Scalar, Vec2, Vec3, Vec4][attribute.components - 1],
            values,
        ));
    }
    Ok(custom)
}

fn document<'m>(
    mesh: &'m MeshView<'m>,
    custom: &'m [Custom<'m>],
    lists: &mut Lists<'m>,
) -> Result<Value> {
    let mut document =
        json!({"asset": {"version": "2.0", "generator": "gltf-geom"}, "scene": 0, "scenes": [{}]});
    let modes = [Mode::Triangles, Mode::Lines, Mode::Points]
        .into_iter()
        .filter(|mode| !mesh.corners(mode.corners()).is_empty());
    let Some(bounds) = mesh.bounds()?.filter(|_| modes.clone().next().is_some()) else {
        return Ok(document);
    };

    let mut attributes = Map::new();
    let floats = [
        (
            "POSITION",
            ElementType::Vec3,
            Some(mesh.positions.as_flattened()),
        ),
        (
            "NORMAL",
            ElementType::Vec3,
            mesh.normals.map(<[_]>::as_flattened),
        ),
        (
            "TANGENT",
            ElementType::Vec4,
            mesh.tangents.map(<[_]>::as_flattened),
        ),
        (
            "TEXCOORD_0",
            ElementType::Vec2,
            mesh.uvs.map(<[_]>::as_flattened),
        ),
        (
            "COLOR_0",
            ElementType::Vec4,
            mesh.colors.map(<[_]>::as_flattened),
        ),
    ];
    let custom = custom
        .iter()
        .map(|(name, element, values)| (&**name, *element, Some(&**values)));
    for (name, element, values) in floats.into_iter().chain(custom) {
        let add = |values| {
            lists.add(
                bytemuck::cast_slice(values),
                element,
                ComponentType::F32,
                ARRAY_BUFFER,
            )
        };
        attributes.extend(
            values
                .map(add)
                .map(|accessor| (name.to_owned(), accessor.into())),
        );
    }
    lists.accessors[0]["min"] = json!(bounds.min);
    lists.accessors[0]["max"] = json!(bounds.max);

    let primitive = |mode: Mode| {
        let corners = bytemuck::cast_slice(mesh.corners(mode.corners()));
        let indices = lists.add(
            corners,
            ElementType::Scalar,
            ComponentType::U32,
            ELEMENT_ARRAY_BUFFER,
        );
        json!({"attributes": attributes, "indices": indices, "mode": mode})
    };
    document["meshes"] = json!([{"primitives": modes.map(primitive).collect::<Vec<_>>()}]);
    document["scenes"] = json!([{"nodes": [0]}]);
    document["nodes"] = json!([{"mesh": 0}]);
    if super::space_note(*mesh).is_some() {
        document["nodes"][0]["extras"] = json!({"origin": mesh.origin, "unit": mesh.unit});
    }
    document["accessors"] = json!(lists.accessors);
    document["bufferViews"] = json!(lists.views);
    document["buffers"] = json!([{"byteLength": lists.length}]);
    Ok(document)
}

/// The lists that make up the BIN chunk, each with a view and an accessor of its own.
#[derive(Default)]
struct Lists<'m> {
    data: Vec<&'m [u8]>,
    length: u64,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl<'m> Lists<'m> {
    fn add(
        &mut self,
        bytes: &'m [u8],
        element: ElementType,
        component: ComponentType,
        target: u32,
    ) -> usize {
        let (index, count) = (
            self.data.len(),
            bytes.len() / component.size() / element.components(),
        );
        self.views.push(json!({"buffer": 0, "byteOffset": self.length, "byteLength": bytes.len(), "target": target}));
        self.accessors.push(json!({"bufferView": index, "componentType": component.code(), "type": element.name(), "count": count}));
        self.data.push(bytes);
        self.length += bytes.len() as u64;
        index
    }
}
