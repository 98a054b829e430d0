//! Accessors, buffer views and buffers, as written.

use jiter::Peek;

use super::Int;
use super::reader::{Deferred, FromJson, Reader, Text, json_object};
use crate::element::{ComponentType, ElementType, Format};
use crate::error::{Error, ErrorKind, Result};

json_object! {
    struct Accessor in "accessors" {
        b"bufferView" => buffer_view: Int = Int::read_optional,
        b"byteOffset" => byte_offset: Int,
        b"componentType" => component_type: Int,
        b"count" => count: Int,
        b"type" => element: Option<ElementName>,
        b"normalized" => normalized: Option<bool>,
        b"min" => min: Deferred<Vec<f64>>,
        b"max" => max: Deferred<Vec<f64>>,
        b"sparse" => sparse: Option<Box<Sparse>>,
    }

    struct Sparse {
        b"count" => count: Int,
        b"indices" => indices: Option<SparseList>,
        b"values" => values: Option<SparseList>,
    }

    struct SparseList {
        b"bufferView" => buffer_view: Int,
        b"byteOffset" => byte_offset: Int,
        /// Only the indices have one.
        b"componentType" => component_type: Int,
    }

    struct BufferView in "bufferViews" {
        b"buffer" => buffer: Int,
        b"byteOffset" => byte_offset: Int,
        b"byteLength" => byte_length: Int,
        b"byteStride" => byte_stride: Int,
        b"target" => target: Int,
        b"extensions" => extensions: Option<Box<ViewExtensions>>,
    }

    struct ViewExtensions {
        b"EXT_meshopt_compression" => ext_meshopt: Option<Meshopt>,
        b"KHR_meshopt_compression" => khr_meshopt: Option<Meshopt>,
    }

    struct Meshopt {
        b"buffer" => buffer: Int,
        b"byteOffset" => byte_offset: Int,
        b"byteLength" => byte_length: Int,
        b"byteStride" => byte_stride: Int,
        b"count" => count: Int,
        b"mode" => mode: Option<Box<str>>,
        b"filter" => filter: Option<Box<str>>,
    }

    struct Buffer in "buffers" {
        b"uri" => uri: Option<Text>,
        b"byteLength" => byte_length: Int,
    }
}

impl Accessor {
    #[inline]
    pub fn format(&self) -> Result<Format> {
        let component = component_type(self.component_type)?;
        let ElementName(element) = self
            .element
            .ok_or(ErrorKind::Missing { property: "type" })?;
        let element = element.ok_or_else(|| {
            Error::invalid("unknown", "SCALAR, VEC2, VEC3, VEC4, MAT2, MAT3 or MAT4").inside("type")
        })?;
        Ok(Format::new(element, component).with_normalized(self.normalized == Some(true)))
    }
}

/// The type that a `componentType` property names.
#[inline]
pub(crate) fn component_type(code: Int) -> Result<ComponentType> {
    let code = code.required("componentType")?;
    ComponentType::from_code(code)
        .ok_or_else(|| Error::invalid(code, "a type from 5120 to 5126").inside("componentType"))
}

impl BufferView {
    /// The name and the object of the meshopt extension that this view has.
    #[inline]
    pub fn meshopt(&self) -> Option<(&'static str, &Meshopt)> {
        let extensions = self.extensions.as_deref()?;
        let khr = extensions
            .khr_meshopt
            .as_ref()
            .map(|object| (super::KHR_MESHOPT, object));
        khr.or(extensions
            .ext_meshopt
            .as_ref()
            .map(|object| (super::EXT_MESHOPT, object)))
    }
}

/// An accessor's `type`; `None` if it is an unknown string.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ElementName(pub Option<ElementType>);

impl FromJson for ElementName {
    #[inline]
    fn read(json: &mut Reader<'_>, peek: Peek) -> Result<Self> {
        if peek != Peek::String {
            return json.mismatch("a string");
        }
        let syntax = json.syntax();
        Ok(Self(ElementType::from_name(
            json.jiter.known_str().map_err(syntax)?,
        )))
    }
}

impl Meshopt {
    /// For example `meshopt ATTRIBUTES, OCTAHEDRAL filter`.
    pub fn describe(&self) -> String {
        let mode = self.mode.as_deref().unwrap_or("?");
        match self.filter.as_deref() {
            None | Some("NONE") => format!("meshopt {mode:.16}"),
            Some(filter) => format!("meshopt {mode:.16}, {filter:.16} filter"),
        }
    }
}
