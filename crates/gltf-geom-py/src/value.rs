//! What the document's handles return, held without the GIL until it can become Python's.

use std::borrow::Cow;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use gltf_geom::material::{self, AlphaMode, SamplerState, TextureRef, UvTransform};
use gltf_geom::scene::{self, Bounds, InstanceArrays, Interpolation};
use gltf_geom::{Accessor, List, Result};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::array;
use crate::asset::Asset;

pub enum Value {
    None,
    Flag(bool),
    Integer(u64),
    Number(f64),
    Text(String),
    Path(PathBuf),
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Tuple(Vec<Value>),
    /// An object of `gltf_geom.document`, by its class and its place.
    Item(&'static str, usize, usize),
    /// What a class or function of that module makes of some arguments.
    Call(&'static str, Vec<Value>),
}

impl Value {
    /// An array of elements, each of `rows` times `columns` floats.
    pub fn floats(values: Vec<f32>, rows: usize, columns: usize) -> Self {
        let shape = [rows, columns].map(|size| Self::Integer(size as u64));
        Self::Call(
            "elements",
            [Self::Floats(values)].into_iter().chain(shape).collect(),
        )
    }

    pub fn matrix(columns: [f64; 16]) -> Self {
        Self::Call("_matrix", vec![Self::Doubles(columns.into())])
    }

    /// The name of an enum's variant, such as `clamp_to_edge`.
    pub fn word(variant: impl Debug) -> Self {
        let mut word = String::new();
        for letter in format!("{variant:?}")
            .chars()
            .take_while(char::is_ascii_alphabetic)
        {
            word.extend((letter.is_uppercase() && !word.is_empty()).then_some('_'));
            word.push(letter.to_ascii_lowercase());
        }
        Self::Text(word)
    }

    pub fn into_python<'py>(self, asset: &Bound<'py, Asset>) -> PyResult<Bound<'py, PyAny>> {
        let py = asset.py();
        let member = |name| py.import("gltf_geom.document")?.getattr(name);
        let tuple = |values: Vec<Self>| {
            let values = values.into_iter().map(|value| value.into_python(asset));
            PyTuple::new(py, values.collect::<PyResult<Vec<_>>>()?)
        };
        match self {
            Self::None => Ok(py.None().into_bound(py)),
            Self::Flag(flag) => flag.into_bound_py_any(py),
            Self::Integer(number) => number.into_bound_py_any(py),
            Self::Number(number) => number.into_bound_py_any(py),
            Self::Text(text) => text.into_bound_py_any(py),
            Self::Path(path) => path.into_bound_py_any(py),
            // Unlike `new`, this raises if there is no memory.
            Self::Bytes(bytes) => PyBytes::new_with(py, bytes.len(), |copy| {
                copy.copy_from_slice(&bytes);
                Ok(())
            })
            .map(Bound::into_any),
            Self::Floats(values) => Ok(array::flat(py, values)),
            Self::Doubles(values) => Ok(array::flat(py, values)),
            Self::Tuple(values) => tuple(values).map(Bound::into_any),
            Self::Item(class, index, part) => member(class)?.call1((asset, index, part)),
            Self::Call(name, arguments) => member(name)?.call1(tuple(arguments)?),
        }
    }
}

pub trait IntoValue {
    fn into_value(self) -> Result<Value>;
}

macro_rules! conversions {
    ($($(@[$($generics:tt)*])? $type:ty: |$it:pat_param| $value:expr,)*) => {$(
        impl$(<$($generics)*>)? IntoValue for $type {
            fn into_value(self) -> Result<Value> {
                let $it = self;
                Ok($value)
            }
        }
    )*};
}

macro_rules! call {
    ($name:literal, $($argument:expr),*) => {
        Value::Call($name, vec![$($argument.into_value()?),*])
    };
}

conversions! {
    Value: |value| value,
    bool: |flag| Value::Flag(flag),
    u64: |number| Value::Integer(number),
    usize: |number| Value::Integer(number as u64),
    f64: |number| Value::Number(number),
    // By way of its shortest decimal, so that a file's 0.8 stays 0.8.
    f32: |number| Value::Number(number.to_string().parse().unwrap_or(number.into())),
    String: |text| Value::Text(text),
    &str: |text| Value::Text(text.into()),
    Cow<'_, str>: |text| Value::Text(text.into()),
    Cow<'_, [u8]>: |bytes| Value::Bytes(array::owned(bytes)?),
    &Path: |path| Value::Path(path.into()),
    &[f64]: |numbers| tuple(numbers.iter().copied())?,
    @[T: IntoValue] Result<T>: |result| result?.into_value()?,
    @[T: IntoValue] Option<T>: |option| option.map_or(Ok(Value::None), T::into_value)?,
    @[T: IntoValue] Vec<T>: |items| tuple(items)?,
    @[T: IntoValue] List<'_, T>: |items| tuple(items)?,
    @[T: IntoValue, const N: usize] [T; N]: |items| tuple(items)?,
    @[A: IntoValue, B: IntoValue] (A, B): |(a, b)| tuple([a.into_value(), b.into_value()])?,
    AlphaMode: |mode| Value::word(mode),
    Interpolation: |interpolation| Value::word(interpolation),
    Bounds: |Bounds { min, max }| tuple([min, max])?,
    UvTransform: |it| call!("UvTransform", it.offset, it.rotation, it.scale),
    SamplerState: |it| call!(
        "SamplerState",
        it.mag_filter.map(Value::word),
        it.min_filter.map(Value::word),
        Value::word(it.wrap_s),
        Value::word(it.wrap_t)
    ),
    InstanceArrays: |it| call!(
        "Instances",
        it.count,
        it.translations.map(|rows| Value::floats(rows.into_flattened(), 3, 1)),
        it.rotations.map(|rows| Value::floats(rows.into_flattened(), 4, 1)),
        it.scales.map(|rows| Value::floats(rows.into_flattened(), 3, 1))
    ),
    Accessor<'_>: |it| {
        let (values, element) = (array::owned(it.floats().read()?)?, it.format().element);
        Value::floats(values, element.rows(), element.columns())
    },
    material::Value<'_>: |value| match value {
        material::Value::Number(it) => it.into_value(),
        material::Value::Rgb(it) => it.into_value(),
        material::Value::Rgba(it) => it.into_value(),
        material::Value::Flag(it) => it.into_value(),
        material::Value::AlphaMode(it) => it.into_value(),
        material::Value::Texture(it) => it.into_value(),
    }?,
    TextureRef<'_>: |it| Value::Item("TextureRef", it.material(), it.index()),
}

macro_rules! items {
    ($($module:ident::$class:ident),*) => {
        conversions! { $($module::$class<'_>: |it| Value::Item(stringify!($class), it.index(), 0),)* }
    };
}

items!(
    gltf_geom::Mesh,
    scene::Scene,
    scene::Node,
    scene::Skin,
    scene::Camera,
    scene::Light,
    material::Material,
    material::Variant,
    material::Texture,
    material::Sampler,
    material::Image
);

fn tuple<T: IntoValue>(items: impl IntoIterator<Item = T>) -> Result<Value> {
    let values = items.into_iter().map(T::into_value);
    values.collect::<Result<_>>().map(Value::Tuple)
}
