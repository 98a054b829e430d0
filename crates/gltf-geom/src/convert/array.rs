//! An accessor's elements in memory, as they will be stored.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::accessor::{Destination, Layout};
use crate::element::{Component, ComponentType, ElementType, Format, with_component};
use crate::error::Result;
use crate::kernel;
use crate::memory;
use crate::source::{Source, Window};

/// The bits of an [`Filter::Exponential`] word that hold its mantissa.
pub(super) const MANTISSA: u32 = 0x00ff_ffff;

/// What a meshopt decoder must do to stored elements to make them the accessor's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Filter {
    None,
    Octahedral,
    Exponential,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Array<'s> {
    pub format: Format,
    pub count: usize,
    pub stride: usize,
    pub filter: Filter,
    /// Words, so that the bytes are aligned for any component. Padding is zero.
    words: Cow<'s, [u32]>,
}

/// The stride of a vertex attribute, whose elements start on multiples of 4 (§3.6.2.4).
pub(super) fn vertex_stride(format: Format) -> usize {
    format.size().next_multiple_of(4)
}

impl<'s> Array<'s> {
    pub fn zeroed(format: Format, count: usize, stride: usize) -> Result<Self> {
        let words = memory::zeroed(count.saturating_mul(stride).div_ceil(4))?;
        Ok(Self {
            format,
            count,
            stride,
            filter: Filter::None,
            words: words.into(),
        })
    }

    /// Floats that are already in memory.
    pub fn of_floats(element: ElementType, values: &[f32]) -> Result<Self> {
        let format = Format::new(element, ComponentType::F32);
        let mut array = Self::zeroed(format, values.len() / format.components(), format.size())?;
        array.items_mut().copy_from_slice(values);
        Ok(array)
    }

    /// Indices, as `u16` or `u32`. The caller has seen to it that they fit.
    pub fn of_indices(indices: Vec<u32>, component: ComponentType) -> Result<Self> {
        let (format, count) = (Format::new(ElementType::Scalar, component), indices.len());
        if component == ComponentType::U32 {
            return Ok(Self {
                format,
                count,
                stride: 4,
                filter: Filter::None,
                words: indices.into(),
            });
        }
        let mut array = Self::zeroed(format, count, 2)?;
        for (narrow, index) in array.items_mut::<u16>().iter_mut().zip(indices) {
            *narrow = index as u16;
        }
        Ok(array)
    }

    /// Reads a layout as `format`, borrowing its bytes if they are in memory in that form.
    pub fn read(
        source: &'s Source<'_>,
        window: &mut Window,
        layout: &Layout,
        format: Format,
        stride: usize,
    ) -> Result<Self> {
        let (count, component) = (layout.count(), format.component);
        if stride == layout.size_as(component)
            && let Some(Ok(words)) = layout
                .borrow(source, component)?
                .map(bytemuck::try_cast_slice)
        {
            return Ok(Self {
                format,
                count,
                stride,
                filter: Filter::None,
                words: Cow::Borrowed(words),
            });
        }
        let mut array = Self::zeroed(format, count, stride)?;
        let bytes = array.items_mut();
        layout.read(
            source,
            window,
            Destination {
                bytes,
                component,
                stride,
                is_zeroed: true,
            },
        )?;
        if format.reach() != format.size() {
            array.pad_columns();
        }
        Ok(array)
    }

    /// Reads a layout as packed floats.
    pub fn read_floats(
        source: &'s Source<'_>,
        window: &mut Window,
        layout: &Layout,
    ) -> Result<Self> {
        let format = Format::new(layout.format().element, ComponentType::F32);
        Self::read(source, window, layout, format, format.size())
    }

    /// Reads a layout as packed `u32`.
    pub fn read_integers(
        source: &'s Source<'_>,
        window: &mut Window,
        layout: &Layout,
    ) -> Result<Self> {
        let format = Format::new(layout.format().element, ComponentType::U32);
        Self::read(source, window, layout, format, format.size())
    }

    /// Moves the columns of small matrices, which are read packed, to multiples of 4.
    fn pad_columns(&mut self) {
        let (format, stride) = (self.format, self.stride);
        let (size, step) = (format.column_size(), format.column_stride());
        for matrix in self.items_mut::<u8>().chunks_exact_mut(stride) {
            for column in (0..format.element.columns()).rev() {
                matrix.copy_within(column * size..(column + 1) * size, column * step);
                matrix[column * step + size..(column + 1) * step].fill(0);
            }
        }
    }

    /// The bytes, less any padding after the last stride.
    pub fn bytes(&self) -> &[u8] {
        &self.items()[..self.count * self.stride]
    }

    pub fn items<T: Pod>(&self) -> &[T] {
        cast_slice(&self.words)
    }

    pub fn items_mut<T: Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(self.words.to_mut())
    }

    pub fn into_words(self) -> Vec<u32> {
        self.words.into_owned()
    }

    /// The elements at these positions, at a stride that is at least their size.
    pub fn gather(&self, positions: &[u32], stride: usize) -> Result<Self> {
        fn copy<const N: usize>(from: &[u8], positions: &[u32], to: &mut [u8]) {
            let from = from.as_chunks::<N>().0;
            for (element, &position) in to.as_chunks_mut().0.iter_mut().zip(positions) {
                *element = from[position as usize];
            }
        }
        let mut array = Self::zeroed(self.format, positions.len(), stride)?;
        array.filter = self.filter;
        let (from, to) = (self.bytes(), array.items_mut());
        match (self.stride, stride) {
            (4, 4) => copy::<4>(from, positions, to),
            (8, 8) => copy::<8>(from, positions, to),
            (12, 12) => copy::<12>(from, positions, to),
            (16, 16) => copy::<16>(from, positions, to),
            _ => {
                let size = stride.min(self.stride);
                for (element, &position) in to.chunks_exact_mut(stride).zip(positions) {
                    element[..size]
                        .copy_from_slice(&from[position as usize * self.stride..][..size]);
                }
            }
        }
        Ok(array)
    }

    /// The positions of the elements that are not zero, unless there are more than `most`.
    pub fn nonzero(&self, most: usize) -> Option<Vec<u32>> {
        let is_set = |element: &[u8]| match self.filter {
            Filter::None => element.iter().any(|&byte| byte != 0),
            Filter::Exponential => cast_slice::<_, u32>(element)
                .iter()
                .any(|word| word & MANTISSA != 0),
            Filter::Octahedral => true,
        };
        let elements =
            (0..u32::try_from(self.count).ok()?).zip(self.bytes().chunks_exact(self.stride));
        let set = elements
            .filter(|(_, element)| is_set(element))
            .map(|(position, _)| position);
        Some(Vec::from_iter(set.take(most + 1))).filter(|set| set.len() <= most)
    }

    /// The least and greatest of each component, as an accessor's `min` and `max` have them.
    pub fn bounds(&self) -> Option<Vec<[f64; 2]>> {
        if self.count == 0 || self.filter == Filter::Octahedral {
            return None;
        }
        let mut columns = match self.filter {
            Filter::Exponential => self.exponential_extremes(),
            _ => with_component!(self.format.component, T => self.extremes::<T>(T::MIN, T::MAX)),
        };
        let size = self.format.component.size();
        let (rows, step) = (
            self.format.element.rows(),
            self.format.column_stride() / size,
        );
        columns = (0..self.format.components())
            .map(|n| columns[n / rows * step + n % rows])
            .collect();
        let is_usable = |[low, high]: &[f64; 2]| low <= high && low.is_finite() && high.is_finite();
        columns.iter().all(is_usable).then_some(columns)
    }

    fn extremes<T: Component + PartialOrd + Into<f64>>(
        &self,
        least: T,
        greatest: T,
    ) -> Vec<[f64; 2]> {
        let values: &[T] = cast_slice(self.bytes());
        let mut columns = vec![[greatest, least]; self.stride / size_of::<T>()];
        kernel::extremes(kernel::level_for(values.len()), values, &mut columns);
        columns
            .into_iter()
            .map(|ends| ends.map(Into::into))
            .collect()
    }

    /// All the words of one array have the same exponent.
    fn exponential_extremes(&self) -> Vec<[f64; 2]> {
        let mut columns = vec![[i32::MAX, i32::MIN]; self.stride / 4];
        for element in self.items::<i32>().chunks_exact(self.stride / 4) {
            for (word, [low, high]) in element.iter().zip(&mut columns) {
                let mantissa = word << 8 >> 8;
                (*low, *high) = (mantissa.min(*low), mantissa.max(*high));
            }
        }
        let step = 2_f64.powi(self.items::<i32>()[0] >> 24);
        columns
            .into_iter()
            .map(|ends| ends.map(|end| f64::from(end) * step))
            .collect()
    }
}
