//! Accessors through the crate's typed iterators. Its own casts (`into_f32`) cover only some
//! attributes and are not exact, so the division is done here.

use anyhow::{Context, Result, bail};
use gltf::Accessor;
use gltf::accessor::{DataType, Dimensions, Item, Iter};

/// Where converted elements go.
pub trait Sink {
    type Output;

    fn take<const N: usize>(self, elements: impl Iterator<Item = [f32; N]>) -> Self::Output;
}

/// Into a new vector.
pub struct Packed;

impl Sink for Packed {
    type Output = Vec<f32>;

    fn take<const N: usize>(self, elements: impl Iterator<Item = [f32; N]>) -> Vec<f32> {
        elements.collect::<Vec<_>>().into_flattened()
    }
}

/// Into neighbouring columns of an interleaved buffer.
pub struct Columns<'a> {
    pub rows: &'a mut [[f32; 12]],
    pub first: usize,
}

impl Sink for Columns<'_> {
    type Output = ();

    fn take<const N: usize>(self, elements: impl Iterator<Item = [f32; N]>) {
        for (row, element) in self.rows.iter_mut().zip(elements) {
            row[self.first..][..N].copy_from_slice(&element);
        }
    }
}

pub fn read_floats<S: Sink>(accessor: &Accessor, buffers: &[&[u8]], sink: S) -> Result<S::Output> {
    match accessor.data_type() {
        DataType::I8 => integers::<i8, S>(accessor, buffers, sink, 127.0),
        DataType::U8 => integers::<u8, S>(accessor, buffers, sink, 255.0),
        DataType::I16 => integers::<i16, S>(accessor, buffers, sink, 32767.0),
        DataType::U16 => integers::<u16, S>(accessor, buffers, sink, 65535.0),
        DataType::U32 => components(accessor, buffers, sink, |c: u32| c as f32),
        DataType::F32 => components(accessor, buffers, sink, |c: f32| c),
    }
}

pub fn read_indices(accessor: &Accessor, buffers: &[&[u8]]) -> Result<Vec<u32>> {
    match accessor.data_type() {
        DataType::U8 => widen::<u8>(accessor, buffers),
        DataType::U16 => widen::<u16>(accessor, buffers),
        DataType::U32 => widen::<u32>(accessor, buffers),
        other => bail!("indices of type {other:?}"),
    }
}

fn widen<T: Item + Into<u32>>(accessor: &Accessor, buffers: &[&[u8]]) -> Result<Vec<u32>> {
    Ok(match items::<T>(accessor, buffers)? {
        Iter::Standard(items) => items.map(T::into).collect(),
        Iter::Sparse(items) => items.map(T::into).collect(),
    })
}

fn integers<T: Item + Copy + Into<f32>, S: Sink>(
    accessor: &Accessor,
    buffers: &[&[u8]],
    sink: S,
    max: f32,
) -> Result<S::Output> {
    if accessor.normalized() {
        components(accessor, buffers, sink, |c: T| (c.into() / max).max(-1.0))
    } else {
        components(accessor, buffers, sink, T::into)
    }
}

fn components<T: Item + Copy, S: Sink>(
    accessor: &Accessor,
    buffers: &[&[u8]],
    sink: S,
    to_f32: impl Fn(T) -> f32 + Copy,
) -> Result<S::Output> {
    let (a, b) = (accessor, buffers);
    Ok(match accessor.dimensions() {
        Dimensions::Scalar => drain(items::<T>(a, b)?, sink, |c| [to_f32(c)]),
        Dimensions::Vec2 => drain(items::<[T; 2]>(a, b)?, sink, |e| e.map(to_f32)),
        Dimensions::Vec3 => drain(items::<[T; 3]>(a, b)?, sink, |e| e.map(to_f32)),
        Dimensions::Vec4 => drain(items::<[T; 4]>(a, b)?, sink, |e| e.map(to_f32)),
        other => bail!("attributes of type {other:?}"),
    })
}

/// Chooses between dense and sparse once, not for each element.
fn drain<T: Item, S: Sink, const N: usize>(
    items: Iter<T>,
    sink: S,
    convert: impl Fn(T) -> [f32; N],
) -> S::Output {
    match items {
        Iter::Standard(items) => sink.take(items.map(convert)),
        Iter::Sparse(items) => sink.take(items.map(convert)),
    }
}

fn items<'a, T: Item>(accessor: &Accessor, buffers: &[&'a [u8]]) -> Result<Iter<'a, T>> {
    Iter::new(accessor.clone(), |b| buffers.get(b.index()).copied()).context("no data in reach")
}
