//! The wrap transform: a value that leaves its range comes back in at the other end.

use std::hint::select_unpredictable;

use crate::error::{Result, require};
use crate::reader::Reader;

#[derive(Clone, Copy)]
pub(crate) struct Wrap {
    min: i32,
    max: i32,
    /// The number of values in the range.
    span: i32,
}

/// The signed number that has its sign in the lowest bit.
#[inline(always)]
pub(super) fn unzigzag(number: i32) -> i32 {
    (number as u32 >> 1) as i32 ^ -(number & 1)
}

impl Wrap {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (min, max) = (reader.i32()?, reader.i32()?);
        let span = i64::from(max) - i64::from(min) + 1;
        let is_valid = (1..=i32::MAX.into()).contains(&span);
        require(is_valid, "an attribute's range is impossible")?;
        let span = span as i32;
        Ok(Self { min, max, span })
    }

    #[inline(always)]
    pub(super) fn correct<const N: usize>(self, guess: [i32; N], correction: [i32; N]) -> [i32; N] {
        std::array::from_fn(|k| {
            let guess = guess[k].min(self.max).max(self.min);
            let value = guess.wrapping_add(unzigzag(correction[k]));
            let raised = select_unpredictable(value < self.min, self.span, 0);
            value.wrapping_add(select_unpredictable(value > self.max, -self.span, raised))
        })
    }

    /// Predicts each value to be the one before it.
    #[inline(never)]
    pub(super) fn restore_differences<const N: usize>(self, values: &mut [[i32; N]]) {
        let mut last = [0; N];
        for value in values {
            last = self.correct(last, *value);
            *value = last;
        }
    }
}
