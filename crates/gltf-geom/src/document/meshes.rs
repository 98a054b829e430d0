//! Meshes and their primitives, as written.

use std::borrow::Cow;

use jiter::Peek;

use super::reader::{Deferred, FromJson, Reader, json_object};
use super::{Int, Item, Items, Listed};
use crate::error::{Result, require_at_most};
use crate::memory;

/// Attributes are looked up by scanning, which this keeps from growing quadratic.
const MOST_ATTRIBUTES: u32 = 256;

/// Names that nearly every primitive has, and that are not worth an allocation each.
const USUAL_NAMES: [&str; 8] = [
    "POSITION",
    "NORMAL",
    "TEXCOORD_0",
    "TANGENT",
    "COLOR_0",
    "TEXCOORD_1",
    "JOINTS_0",
    "WEIGHTS_0",
];

json_object! {
    struct Mesh {
        b"name" => name: Option<Box<str>>,
        b"primitives" => primitives: Items<Primitive>,
        b"weights" => weights: Deferred<Vec<f64>>,
    }

    struct Primitive in "primitives" {
        b"attributes" => attributes: Attributes,
        b"indices" => indices: Int = Int::read_optional,
        b"material" => material: Int = Int::read_optional,
        b"mode" => mode: Int,
        b"targets" => targets: Vec<Attributes>,
        b"extensions" => extensions: Option<Box<PrimitiveExtensions>>,
    }

    struct PrimitiveExtensions {
        b"KHR_draco_mesh_compression" => draco: Option<Draco>,
        b"KHR_materials_variants" => variants: Deferred<Variants>,
    }

    struct Variants {
        b"mappings" => mappings: Vec<VariantMapping>,
    }

    struct VariantMapping {
        b"material" => material: Int,
        b"variants" => variants: Deferred<Vec<Int>>,
    }

    struct Variant in "variants" of "KHR_materials_variants" {
        b"name" => name: Option<Box<str>>,
    }

    struct Draco {
        b"bufferView" => buffer_view: Int,
        /// From attribute names to Draco's unique ids.
        b"attributes" => attributes: Attributes = Attributes::read_ids,
    }
}

impl Listed for Mesh {
    const COLLECTION: &'static str = "meshes";
    const POINTER: &'static str = "/meshes";

    /// A mesh whose primitives cannot be listed must not pass for an empty one, so it gets one
    /// primitive that has its error.
    fn recover(mesh: &mut Item<Self>) {
        if let Err(error) = mesh.needing(&["primitives"]) {
            mesh.value.primitives = Items(vec![Item::in_place_of(mesh, error)]);
        }
    }
}

impl Mesh {
    /// The most morph targets that any of the primitives has.
    pub fn target_count(&self) -> usize {
        let counts = self.primitives.iter().map(|it| it.lenient().targets.len());
        counts.max().unwrap_or(0)
    }
}

impl Primitive {
    pub fn draco(&self) -> Option<&Draco> {
        self.extensions.as_ref()?.draco.as_ref()
    }
}

/// A map from attribute names to integers, in the file's order.
#[derive(Debug, Default)]
pub(crate) struct Attributes(Vec<(Cow<'static, str>, Int)>);

impl Attributes {
    pub fn get(&self, name: &str) -> Option<Int> {
        self.iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Int)> + Clone {
        self.0.iter().map(|(name, value)| (&**name, *value))
    }

    /// The attribute that sets the vertex count: `POSITION`, else the first.
    pub fn leading(&self) -> Option<(&str, Int)> {
        self.iter()
            .find(|entry| entry.0 == "POSITION")
            .or(self.iter().next())
    }

    /// Reads a map to Draco's ids, where -1 must not make an attribute absent, and so all zeros.
    fn read_ids(json: &mut Reader<'_>) -> Result<Self> {
        let peek = json.peek()?;
        Self::read_with(json, peek, |json| json.read())
    }

    #[inline]
    fn read_with(
        json: &mut Reader<'_>,
        peek: Peek,
        read: impl Fn(&mut Reader<'_>) -> Result<Int>,
    ) -> Result<Self> {
        let mut entries: Vec<(Cow<'static, str>, Int)> = Vec::new();
        json.object_or_null(peek, |json, key| {
            let usual = USUAL_NAMES.iter().find(|name| name.as_bytes() == key);
            let name = usual.map_or_else(
                || String::from_utf8_lossy(key).into_owned().into(),
                |&name| Cow::from(name),
            );
            let value = read(json)?;
            json.charge(size_of::<(Cow<'static, str>, Int)>() + key.len())?;
            entries.retain(|entry| entry.0 != name);
            if value.is_present() {
                require_at_most("attributes", entries.len() + 1, MOST_ATTRIBUTES)?;
                memory::push(&mut entries, (name, value))?;
            }
            Ok(())
        })?;
        Ok(Self(entries))
    }
}

impl FromJson for Attributes {
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        Self::read_with(json, peek, Int::read_optional)
    }
}
