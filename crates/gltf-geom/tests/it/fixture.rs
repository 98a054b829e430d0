//! The one builder of test models. The command line's tests use it too.
#![allow(dead_code)]

use std::path::{Path, PathBuf};

use gltf_geom::{Asset, Component, Error, Result};
use serde_json::{Value, json};

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// A document and the bytes of its buffer 0. Change `json` freely.
#[derive(Clone, Debug)]
pub struct Model {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Model {
    pub fn new() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0"}}),
            bin: Vec::new(),
        }
    }

    /// One mesh of one triangle: POSITION is accessor and view 0, and the indices are 1.
    pub fn triangle() -> Self {
        let mut model = Self::new();
        let (positions, indices) = (model.vectors(&TRIANGLE), model.scalars(&[0_u16, 1, 2]));
        model.json["accessors"][positions]["min"] = json!([0, 0, 0]);
        model.json["accessors"][positions]["max"] = json!([1, 1, 0]);
        model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices}));
        model
    }

    /// Appends to a top-level array, and returns the item's index.
    pub fn add(&mut self, collection: &str, item: Value) -> usize {
        let list = self
            .json
            .as_object_mut()
            .unwrap()
            .entry(collection)
            .or_insert(json!([]));
        list.as_array_mut().unwrap().push(item);
        list.as_array().unwrap().len() - 1
    }

    /// A view of these bytes, with any further properties.
    pub fn view(&mut self, bytes: &[u8], more: Value) -> usize {
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.json["buffers"] = match self.json["buffers"].take() {
            Value::Null => json!([{}]),
            buffers => buffers,
        };
        self.json["buffers"][0]["byteLength"] = self.bin.len().into();
        self.add("bufferViews", merged(view, more))
    }

    /// An accessor of packed components in a view of its own, with any further properties.
    pub fn accessor<C: Component>(&mut self, element: &str, values: &[C], more: Value) -> usize {
        let count = values.len()
            / gltf_geom::ElementType::from_name(element)
                .unwrap()
                .components();
        let view = self.view(bytemuck::cast_slice(values), json!({}));
        let accessor = json!({"bufferView": view, "componentType": C::TYPE.code(), "type": element, "count": count});
        self.add("accessors", merged(accessor, more))
    }

    pub fn scalars<C: Component>(&mut self, values: &[C]) -> usize {
        self.accessor("SCALAR", values, json!({}))
    }

    pub fn vectors<C: Component, const N: usize>(&mut self, values: &[[C; N]]) -> usize {
        let element = if N == 16 {
            "MAT4".to_owned()
        } else {
            format!("VEC{N}")
        };
        self.accessor(&element, values.as_flattened(), json!({}))
    }

    pub fn normalized<C: Component, const N: usize>(&mut self, values: &[[C; N]]) -> usize {
        let accessor = self.vectors(values);
        self.json["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    /// A mesh of one primitive.
    pub fn mesh(&mut self, primitive: Value) -> usize {
        self.add("meshes", json!({"primitives": [primitive]}))
    }

    /// The first primitive of the first mesh.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Sets the value at a JSON pointer whose parent exists. `null` removes a property.
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match self.json.pointer_mut(parent).unwrap() {
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value,
            Value::Object(members) if value.is_null() => _ = members.remove(key),
            parent => parent[key] = value,
        }
        self
    }

    pub fn glb(&self) -> Vec<u8> {
        let (mut text, mut bin) = (self.json.to_string().into_bytes(), self.bin.clone());
        text.resize(text.len().next_multiple_of(4), b' ');
        bin.resize(bin.len().next_multiple_of(4), 0);
        let chunks = [(b"JSON", &text[..]), (b"BIN\0", &bin[..])];
        glb_of(&chunks[..if bin.is_empty() { 1 } else { 2 }])
    }

    /// The text of a .gltf whose buffer has this URI.
    pub fn gltf(&self, uri: &str) -> String {
        self.clone()
            .with("/buffers/0/uri", uri.into())
            .json
            .to_string()
    }

    pub fn asset(&self) -> Asset<'static> {
        Asset::from_owner(self.glb()).unwrap()
    }

    /// Writes a GLB file, or a .gltf beside a .bin, and returns the model's path.
    pub fn write(&self, folder: &Path, name: &str) -> PathBuf {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name.ends_with(".gltf") {
            let bin = path.with_extension("bin");
            std::fs::write(&bin, &self.bin).unwrap();
            std::fs::write(&path, self.gltf(bin.file_name().unwrap().to_str().unwrap())).unwrap();
        } else {
            std::fs::write(&path, self.glb()).unwrap();
        }
        path
    }
}

/// A GLB file of exactly these chunks, with no padding added.
pub fn glb_of(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let body = chunks
        .iter()
        .flat_map(|(kind, data)| [&word(data.len())[..], *kind, data].concat());
    let body: Vec<u8> = body.collect();
    [&b"glTF"[..], &word(2), &word(12 + body.len()), &body].concat()
}

fn merged(mut object: Value, more: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    object
}

/// Asserts that a call was refused at this pointer, with these words in its message.
#[track_caller]
pub fn refused<T>(result: Result<T>, pointer: &str, words: &str) -> Error {
    let error = result.err().expect("the call succeeded");
    assert_eq!(error.pointer(), pointer, "{error}");
    assert!(
        error.to_string().contains(words),
        "{words:?} is not in: {error}"
    );
    error
}
