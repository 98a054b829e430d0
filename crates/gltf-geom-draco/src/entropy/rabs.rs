//! Bits with a fixed probability.

use std::hint::select_unpredictable;

use crate::error::{Error, Result};
use crate::reader::Reader;

const BASE: u32 = 4096;

/// Yields bits without end. Decoders that are equal yield the same.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct BitDecoder<'a> {
    state: u32,
    /// The probability of a one, in 256ths.
    one: u32,
    bytes: &'a [u8],
}

impl<'a> BitDecoder<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let one = match reader.u8()? {
            // Google's encoder never writes it, and decoders disagree on what it means.
            0 => return Err(Error::Unsupported("a probability of zero")),
            zero => 256 - u32::from(zero),
        };
        let (bytes, state) = super::initial_state(reader.section()?, BASE)?;
        Ok(Self { state, one, bytes })
    }

    #[inline(always)]
    pub fn bit(&mut self) -> bool {
        if self.state < BASE
            && let Some(&byte) = self.bytes.split_off_last()
        {
            self.state = self.state << 8 | u32::from(byte);
        }
        let (scaled, remainder) = ((self.state >> 8) * self.one, self.state & 0xff);
        let bit = remainder < self.one;
        let otherwise = self.state.wrapping_sub(self.one).wrapping_sub(scaled);
        self.state = select_unpredictable(bit, scaled + remainder, otherwise);
        bit
    }
}
