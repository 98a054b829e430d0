//! Prediction schemes: each value is stored as a correction to a guess from those before it.
//!
//! Every scheme works in place, turning corrections into values.

mod normal;
mod octahedron;
mod parallelogram;
mod tex_coord;
mod wrap;

pub(crate) use octahedron::Octahedron;

use self::parallelogram::Creases;
use self::tex_coord::Orientations;
use self::wrap::{Wrap, unzigzag};
use crate::connectivity::{Corner, Surface};
use crate::entropy::BitDecoder;
use crate::error::{Error, Result, require};
use crate::memory::Allocator;
use crate::reader::Reader;

/// The two bytes that choose a scheme. Its data comes later, after the corrections.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    method: i8,
    transform: i8,
}

const NO_METHOD: i8 = -2;
const PARALLELOGRAM: i8 = 1;
const DEPRECATED: [i8; 2] = [2, 3];
const MULTI_PARALLELOGRAM: i8 = 4;
const TEX_COORDS: i8 = 5;
const GEOMETRIC_NORMAL: i8 = 6;

const NO_TRANSFORM: i8 = -1;
const WRAP: i8 = 1;
const DEPRECATED_OCTAHEDRON: i8 = 2;
const OCTAHEDRON: i8 = 3;

/// A prediction method with the transform that applies its corrections, and the data of both.
pub(crate) enum Scheme<'a> {
    None,
    Difference(Wrap),
    Parallelogram(Wrap),
    MultiParallelogram(Wrap, Box<Creases<'a>>),
    TexCoords(Wrap, Orientations<'a>),
    NormalDifference(Octahedron),
    /// With a bit for each value that says whether the prediction points the wrong way.
    GeometricNormal(Octahedron, BitDecoder<'a>),
}

/// How an attribute's values lie on the faces.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'t> {
    pub surface: Surface<'t>,
    /// For each value, the corner at which the traversal met it.
    pub corners: &'t [u32],
    /// For each of the surface's ids, the value.
    pub values: &'t [u32],
}

/// The quantized positions, which texture coordinates and normals are predicted from.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'t> {
    /// By [`Corner::index`], the vertex.
    pub vertices: &'t [u32],
    pub of_vertex: &'t [[i32; 3]],
}

impl Layout<'_> {
    #[inline(always)]
    fn value_at(self, corner: Corner) -> usize {
        self.values[self.surface.id(corner)] as usize
    }
}

impl Positions<'_> {
    #[inline(always)]
    fn at(self, corner: Corner) -> [i64; 3] {
        self.of_vertex[self.vertices[corner.index()] as usize].map(i64::from)
    }
}

/// Rounds toward zero. Floats divide sooner, and below 2^53 no quotient is rounded up to an integer.
#[inline(always)]
fn divide(dividend: i64, divisor: i64) -> i64 {
    match (dividend.unsigned_abs() | divisor as u64) < 1 << 53 {
        true => (dividend as f64 / divisor as f64) as i64,
        false => dividend.wrapping_div(divisor),
    }
}

impl Choice {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let method = reader.u8()? as i8;
        let transform = match method {
            NO_METHOD => NO_TRANSFORM,
            _ => reader.u8()? as i8,
        };
        let is_known = (NO_METHOD..=GEOMETRIC_NORMAL).contains(&method)
            && (NO_TRANSFORM..=OCTAHEDRON).contains(&transform);
        require(is_known, "a prediction scheme is unknown")?;
        Ok(Self { method, transform })
    }

    /// Reads the scheme's data. Without a corner table, every method stands for differences.
    pub fn read_scheme<'a>(
        self,
        reader: &mut Reader<'a>,
        is_normal: bool,
        has_corners: bool,
    ) -> Result<Scheme<'a>> {
        let method = has_corners.then_some(self.method);
        Ok(match (is_normal, self.transform, method) {
            (false, WRAP, Some(PARALLELOGRAM)) => Scheme::Parallelogram(Wrap::read(reader)?),
            (false, WRAP, Some(MULTI_PARALLELOGRAM)) => {
                let creases = Box::new(Creases::read(reader)?);
                Scheme::MultiParallelogram(Wrap::read(reader)?, creases)
            }
            (false, WRAP, Some(TEX_COORDS)) => {
                let orientations = Orientations::read(reader)?;
                Scheme::TexCoords(Wrap::read(reader)?, orientations)
            }
            (false, WRAP, Some(GEOMETRIC_NORMAL)) => {
                return Err(Error::Damaged("only normals can be predicted as normals"));
            }
            (false, WRAP, Some(method)) if DEPRECATED.contains(&method) => {
                return Err(Error::Unsupported("a deprecated prediction method"));
            }
            (false, WRAP, _) => Scheme::Difference(Wrap::read(reader)?),
            (true, OCTAHEDRON, Some(GEOMETRIC_NORMAL)) => {
                Scheme::GeometricNormal(Octahedron::read(reader)?, BitDecoder::read(reader)?)
            }
            (true, OCTAHEDRON, _) => Scheme::NormalDifference(Octahedron::read(reader)?),
            (true, DEPRECATED_OCTAHEDRON, _) => {
                return Err(Error::Unsupported("a deprecated transform of normals"));
            }
            _ if self.method == NO_METHOD => Scheme::None,
            _ => {
                return Err(Error::Damaged(
                    "a prediction's transform does not suit the attribute",
                ));
            }
        })
    }
}

impl Scheme<'_> {
    /// Turns corrections into values. The layout and the positions are asked for only if needed.
    pub fn restore<'t>(
        &self,
        numbers: &mut [i32],
        components: usize,
        layout: impl Fn() -> Result<Layout<'t>>,
        positions: impl Fn() -> Result<Positions<'t>>,
        allocator: Allocator<'_>,
    ) -> Result<()> {
        match *self {
            Self::None => numbers.iter_mut().for_each(|n| *n = unzigzag(*n)),
            Self::Difference(_) => return self.by_width(numbers, components, None, allocator),
            Self::Parallelogram(_) | Self::MultiParallelogram(..) => {
                return self.by_width(numbers, components, Some(layout()?), allocator);
            }
            Self::TexCoords(wrap, orientations) => {
                require(components == 2, "texture coordinates are not pairs")?;
                let (values, layout) = (numbers.as_chunks_mut().0, layout()?);
                tex_coord::restore(values, wrap, orientations, layout, positions()?, allocator)?;
            }
            Self::NormalDifference(octahedron) => {
                normal::restore_differences(numbers.as_chunks_mut().0, octahedron);
            }
            Self::GeometricNormal(octahedron, flips) => {
                let (values, layout) = (numbers.as_chunks_mut().0, layout()?);
                normal::restore(values, octahedron, flips, layout, positions()?, allocator)?;
            }
        }
        Ok(())
    }

    /// Runs a scheme that treats each component alike, with a loop for each common width.
    fn by_width(
        &self,
        numbers: &mut [i32],
        components: usize,
        layout: Option<Layout<'_>>,
        allocator: Allocator<'_>,
    ) -> Result<()> {
        match components {
            1 => self.of_width::<1>(numbers, layout, allocator),
            2 => self.of_width::<2>(numbers, layout, allocator),
            3 => self.of_width::<3>(numbers, layout, allocator),
            4 => self.of_width::<4>(numbers, layout, allocator),
            // Wider values go four components at a time.
            _ => (0..components).step_by(4).try_for_each(|first| {
                let part = first..components.min(first + 4);
                let mut narrow = allocator.zeros::<[i32; 4]>(numbers.len() / components, 1)?;
                for (narrow, wide) in narrow.iter_mut().zip(numbers.chunks_exact(components)) {
                    narrow[..part.len()].copy_from_slice(&wide[part.clone()]);
                }
                self.of_width::<4>(narrow.as_flattened_mut(), layout, allocator)?;
                for (narrow, wide) in narrow.iter().zip(numbers.chunks_exact_mut(components)) {
                    wide[part.clone()].copy_from_slice(&narrow[..part.len()]);
                }
                Ok(())
            }),
        }
    }

    fn of_width<const N: usize>(
        &self,
        numbers: &mut [i32],
        on: Option<Layout<'_>>,
        allocator: Allocator<'_>,
    ) -> Result<()> {
        let values = numbers.as_chunks_mut::<N>().0;
        match (self, on) {
            (Self::Parallelogram(wrap), Some(layout)) => {
                parallelogram::restore(values, *wrap, layout);
            }
            (Self::MultiParallelogram(wrap, creases), Some(layout)) => {
                parallelogram::restore_multi(values, *wrap, **creases, layout, allocator)?;
            }
            (Self::Difference(wrap), _) => wrap.restore_differences(values),
            _ => {}
        }
        Ok(())
    }
}
