//! SIMD loops over plain slices. They know nothing of glTF.
//!
//! Each is written once and compiled for every instruction set; [`Level`] picks one at run time.

mod convert;
mod indices;
mod narrow;
mod scan;
mod stride;
#[cfg(test)]
mod tests;
pub(crate) mod vectors;
mod weights;

pub(crate) use convert::{Conversion, Misfit, quantize};
pub(crate) use fearless_simd::Level;
pub(crate) use indices::{IndexScan, Largest, span};
pub(crate) use narrow::{halve, require_within};
pub(crate) use scan::{count, extremes};
pub(crate) use stride::restride;
pub(crate) use weights::apportion;

/// The components that pass through the stack at a time.
const STAGE: usize = 768;

/// The level for a loop over this many components. A few gain nothing from wider vectors, and
/// finding out which the processor has takes longer than a whole tiny file does.
#[inline]
pub(crate) fn level_for(components: usize) -> Level {
    if components < 128 {
        Level::baseline()
    } else {
        Level::new()
    }
}

/// Where `count` rows of `width` components lie in a source and in a destination.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub width: usize,
    pub from_stride: usize,
    pub to_stride: usize,
}

/// Converts rows of components. Bytes between the destination's rows are left alone.
///
/// Strided rows are first packed into a buffer that stays in the first-level cache, so the
/// arithmetic always runs on full vectors, whatever the layout.
pub(crate) fn transcode(
    level: Level,
    conversion: Conversion,
    rows: Rows,
    from: &[u8],
    to: &mut [u8],
) -> Result<(), Misfit> {
    let from_size = rows.width * conversion.from.size();
    let to_size = rows.width * conversion.to.size();
    if conversion.is_copy() {
        restride(
            level,
            from_size,
            rows.count,
            from,
            rows.from_stride,
            to,
            rows.to_stride,
        );
        return Ok(());
    }
    let (from_packed, to_packed) = (rows.from_stride == from_size, rows.to_stride == to_size);
    if from_packed && to_packed {
        return conversion.run(level, &from[..rows.count * from_size], to);
    }

    let (mut packed, mut converted) = (Stage::new(), None);
    let step = STAGE / rows.width;
    for first in (0..rows.count).step_by(step) {
        let count = step.min(rows.count - first);
        let mut source = &from[first * rows.from_stride..];
        let destination = &mut to[first * rows.to_stride..];
        if !from_packed {
            restride(
                level,
                from_size,
                count,
                source,
                rows.from_stride,
                &mut packed.0,
                from_size,
            );
            source = &packed.0;
        }
        let source = &source[..count * from_size];
        let placed = |misfit: Misfit| Misfit {
            position: first * rows.width + misfit.position,
            ..misfit
        };
        if to_packed {
            conversion.run(level, source, destination).map_err(placed)?;
        } else {
            let converted = &mut converted.get_or_insert_with(Stage::new).0;
            conversion.run(level, source, converted).map_err(placed)?;
            restride(
                level,
                to_size,
                count,
                converted,
                to_size,
                destination,
                rows.to_stride,
            );
        }
    }
    Ok(())
}

#[repr(align(64))]
struct Stage([u8; STAGE * 4]);

impl Stage {
    fn new() -> Self {
        Self([0; STAGE * 4])
    }
}
