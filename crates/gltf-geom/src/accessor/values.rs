//! Reads a whole accessor: borrowed, into a new vector, or into the caller's memory.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Accessor, Destination, Layout, Schedule};
use crate::element::Component;
use crate::error::{Error, Result};
use crate::memory::{Output, Region};
use crate::source::Window;

/// An accessor's values as components of type `C`, ready to be read.
///
/// The item type `T` of each method is yours to choose. It may be `C` itself, for a flat list, or
/// any [`Pod`] type that is laid out as one element's components: `[C; 3]`, say, or glam's `Vec3`.
/// Matrices are read column by column, without their padding.
#[derive(Clone)]
pub struct Values<'a, C> {
    accessor: Accessor<'a>,
    component: PhantomData<C>,
}

/// What to do to each piece of the output, before and after it is read into.
#[derive(Default)]
pub(crate) struct Steps<'s> {
    pub before: Option<Before<'s>>,
    pub after: Option<After<'s>>,
}

type Before<'s> = &'s (dyn Fn(&mut [u8]) + Sync);
type After<'s> = &'s (dyn Fn(&[u8]) + Sync);

impl<'a, C: Component> Values<'a, C> {
    pub(super) fn new(accessor: Accessor<'a>) -> Self {
        Self {
            accessor,
            component: PhantomData,
        }
    }

    /// Reads every element. The result borrows from an asset in memory if nothing needs converting.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let accessor = asset.accessor(0)?;
    /// let vectors = accessor.floats().read::<[f32; 3]>()?;
    /// let flat = accessor.floats().read::<f32>()?;
    /// assert_eq!(vectors.as_flattened(), &flat[..]);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn read<T: Pod>(&self) -> Result<Cow<'a, [T]>> {
        self.read_then(None)
    }

    /// Reads every element into `out`, which must be exactly that long.
    pub fn read_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        let length = self.length_as::<T>()?;
        if out.len() != length {
            return Err(Error::usage(format_args!(
                "the destination has {} items, and {length} are needed",
                out.len()
            )));
        }
        self.read_strided(bytemuck::cast_slice_mut(out), self.size())
    }

    /// Reads element `i` into `out[i * stride..]`, and leaves the bytes between elements alone.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// # let primitive = asset.primitive(0, 0)?;
    /// let mut vertices = vec![0_u8; 24 * primitive.vertex_count()?];
    /// for (name, offset) in [("POSITION", 0), ("NORMAL", 12)] {
    ///     if let Some(accessor) = primitive.attribute(name)? {
    ///         accessor.floats().read_strided(&mut vertices[offset..], 24)?;
    ///     }
    /// }
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn read_strided(&self, out: &mut [u8], stride: usize) -> Result<()> {
        let (size, count) = (self.size(), self.accessor.count());
        let needed = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        if stride < size || out.len() < needed {
            return Err(Error::usage(format_args!(
                "{count} elements of {size} bytes do not fit {} bytes at a stride of {stride}",
                out.len()
            )));
        }
        // A stride that separates nothing may be of any size, so it is kept out of the arithmetic.
        let stride = if count > 1 { stride } else { size };
        self.accessor.prepare(size)?;
        self.accessor.fill(
            C::TYPE,
            (&mut out[..needed]).into(),
            stride,
            Steps::default(),
        )
    }

    /// Like [`Self::read`], and shows all of the result to `after`, a piece at a time.
    pub(crate) fn read_then<T: Pod>(&self, after: Option<After<'_>>) -> Result<Cow<'a, [T]>> {
        let (length, Accessor { source, layout }) = (self.length_as::<T>()?, &self.accessor);
        self.accessor.prepare(self.size())?;
        if let Some(Ok(items)) = layout
            .borrow(source, C::TYPE)?
            .map(bytemuck::try_cast_slice)
        {
            after.inspect(|after| after(bytemuck::cast_slice::<T, u8>(items)));
            return Ok(Cow::Borrowed(items));
        }
        self.read_new(
            length,
            self.size(),
            Steps {
                before: None,
                after,
            },
        )
        .map(Cow::Owned)
    }

    /// Reads each element over the start of a copy of `blank`, which supplies the rest.
    pub(crate) fn read_over<T: Pod + Sync>(&self, blank: T) -> Result<Vec<T>> {
        self.accessor.prepare(size_of::<T>())?;
        let before = |piece: &mut [u8]| bytemuck::cast_slice_mut(piece).fill(blank);
        self.read_new(
            self.accessor.count(),
            size_of::<T>(),
            Steps {
                before: Some(&before),
                after: None,
            },
        )
    }

    fn read_new<T: Pod>(&self, length: usize, stride: usize, steps: Steps<'_>) -> Result<Vec<T>> {
        // Without a view, the elements are mostly zeros that nothing needs to touch.
        let dense = self.accessor.layout.base().map_or(0, |_| length);
        let mut items = Output::<T>::partly_written(length, dense)?;
        self.accessor
            .fill(C::TYPE, items.region().into_bytes(), stride, steps)?;
        Ok(items.into_vec())
    }

    fn size(&self) -> usize {
        self.accessor.layout.size_as(C::TYPE)
    }

    /// How many items of type `T` the values make.
    fn length_as<T>(&self) -> Result<usize> {
        let (format, count) = (self.accessor.format(), self.accessor.count());
        match size_of::<T>() {
            size if size == self.size() => Ok(count),
            size if size == size_of::<C>() => Ok(count.saturating_mul(format.components())),
            size => {
                let (item, element, component) =
                    (std::any::type_name::<T>(), format.element, C::TYPE);
                let reason = format!(
                    "a {element} of {component} has {} bytes, and {item} has {size}",
                    self.size()
                );
                Err(Error::usage(reason).at(self.accessor.layout.pointer()))
            }
        }
    }
}

impl<C: Component> fmt::Debug for Values<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Values")
            .field(&self.accessor)
            .field(&C::TYPE)
            .finish()
    }
}

impl Accessor<'_> {
    /// Puts a read to the budget, and decompresses what it needs.
    fn prepare(&self, element_size: usize) -> Result<()> {
        let mut budget = self.source.budget();
        self.layout.spend(&mut budget, element_size)?;
        self.source.unpack(self.layout.places(), &mut budget)
    }

    fn fill(
        &self,
        component: crate::ComponentType,
        mut out: Region<'_, u8>,
        stride: usize,
        steps: Steps<'_>,
    ) -> Result<()> {
        let (source, layout) = (self.source, &self.layout);
        let is_zeroed = out.is_zeroed() && steps.before.is_none();
        let read = |window: &mut Window, piece: &Layout, bytes: &mut [u8]| {
            steps.before.inspect(|before| before(bytes));
            let to = Destination {
                bytes,
                component,
                stride,
                is_zeroed,
            };
            piece.read(source, window, to)?;
            steps.after.inspect(|after| after(bytes));
            Ok(())
        };
        // One piece needs no schedule, and can share a fetch with the calls before and after it.
        if layout.count() <= layout.piece() && !source.has_remote() {
            return source.with_window(|window| read(window, layout, out.take()));
        }
        let mut schedule = Schedule::new();
        schedule.add_pieces(source, [layout], layout.pieces(stride), |elements| {
            (
                out.split_off(elements.len().saturating_mul(stride)),
                elements,
            )
        })?;
        schedule.run(|window, (), (out, elements)| {
            read(window, &layout.slice(elements.clone()), out.take())
        })
    }
}
