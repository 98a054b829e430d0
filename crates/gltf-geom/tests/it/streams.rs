//! Compressed fixtures. tests/make_streams.mjs makes them with the codecs' reference encoders, and
//! records what the reference decoders give.
#![allow(dead_code)]

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::fixture::Model;

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const EXT_MESHOPT: &str = "EXT_meshopt_compression";
pub const KHR_MESHOPT: &str = "KHR_meshopt_compression";

#[derive(Clone, Deserialize)]
pub struct Meshopt {
    /// The mode, filter, count and stride.
    pub extension: Value,
    #[serde(deserialize_with = "base64")]
    pub stream: Vec<u8>,
    /// Empty if it is all zeros.
    #[serde(deserialize_with = "base64")]
    decoded: Vec<u8>,
}

#[derive(Clone, Deserialize)]
pub struct Draco {
    #[serde(deserialize_with = "base64")]
    pub stream: Vec<u8>,
    /// In the order of their ids.
    pub attributes: Vec<DracoAttribute>,
    pub corners: usize,
    /// As `u32`.
    #[serde(deserialize_with = "base64")]
    pub indices: Vec<u8>,
}

#[derive(Clone, Deserialize)]
pub struct DracoAttribute {
    pub name: String,
    pub accessor: Value,
    #[serde(deserialize_with = "base64")]
    pub decoded: Vec<u8>,
}

fn base64<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<u8>, D::Error> {
    Ok(base64_simd::STANDARD
        .decode_to_vec(String::deserialize(text)?)
        .unwrap())
}

impl Meshopt {
    pub fn all() -> BTreeMap<String, Self> {
        serde_json::from_str(include_str!("../streams/meshopt.json")).unwrap()
    }

    pub fn named(name: &str) -> Self {
        Self::all().remove(name).unwrap()
    }

    pub fn length(&self) -> usize {
        let number = |name| self.extension[name].as_u64().unwrap() as usize;
        number("count").saturating_mul(number("byteStride"))
    }

    pub fn decoded(&self) -> Vec<u8> {
        let mut bytes = self.decoded.clone();
        bytes.resize(self.length(), 0);
        bytes
    }

    /// Adds a view of the stream, whose fallback is buffer 1 and has no data, and a mesh whose
    /// `_BYTES` are the view's bytes.
    pub fn add_to(&self, model: &mut Model, extension: &str) {
        let view = model.view(&self.stream, self.extension.clone());
        let (length, compressed) = (self.length(), model.json["bufferViews"][view].take());
        model.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": length, "extensions": {extension: compressed}});
        model.json["buffers"] = json!([model.json["buffers"][0], {"byteLength": length}]);
        require(model, extension);

        let bytes =
            json!({"bufferView": view, "componentType": 5121, "type": "SCALAR", "count": length});
        let bytes = model.add("accessors", bytes);
        model.mesh(json!({"attributes": {"_BYTES": bytes}, "mode": 0}));
    }

    pub fn model(&self, extension: &str) -> Model {
        let mut model = Model::new();
        self.add_to(&mut model, extension);
        model
    }
}

impl Draco {
    pub fn all() -> BTreeMap<String, Self> {
        serde_json::from_str(include_str!("../streams/draco.json")).unwrap()
    }

    pub fn named(name: &str) -> Self {
        Self::all().remove(name).unwrap()
    }

    /// Adds a view of the stream, an accessor for each attribute and then the indices, and a mesh.
    pub fn add_to(&self, model: &mut Model) {
        let view = model.view(&self.stream, json!({}));
        let mut primitive = json!({"mode": 0, "extensions": {DRACO: {"bufferView": view}}});
        for (id, DracoAttribute { name, accessor, .. }) in self.attributes.iter().enumerate() {
            primitive["attributes"][name] = model.add("accessors", accessor.clone()).into();
            primitive["extensions"][DRACO]["attributes"][name] = id.into();
        }
        if self.corners > 0 {
            let indices = json!({"componentType": 5123, "type": "SCALAR", "count": self.corners});
            primitive["indices"] = model.add("accessors", indices).into();
            primitive["mode"] = 4.into();
        }
        model.mesh(primitive);
        require(model, DRACO);
    }

    pub fn model(&self) -> Model {
        let mut model = Model::new();
        self.add_to(&mut model);
        model
    }
}

fn require(model: &mut Model, extension: &str) {
    model.json["extensionsUsed"] = json!([extension]);
    model.json["extensionsRequired"] = json!([extension]);
}
