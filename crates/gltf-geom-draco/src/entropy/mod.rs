//! Entropy coding: asymmetric numeral systems for bits (rABS) and for symbols (rANS).

mod rabs;
mod rans;
mod symbols;

pub(crate) use rabs::BitDecoder;
pub(crate) use symbols::{Pending, Symbols};

use crate::error::{Result, require};
use crate::reader::{CUT_SHORT, little_endian};

/// Splits a coder's bytes, which are read backwards, into the rest and its first state.
///
/// The top two bits of the last byte give the length of the state, which is stored less `base`.
fn initial_state(bytes: &[u8], base: u32) -> Result<(&[u8], u32)> {
    let length = usize::from(bytes.last().ok_or(CUT_SHORT)? >> 6) + 1;
    let (rest, state) = bytes.split_at(bytes.len().checked_sub(length).ok_or(CUT_SHORT)?);
    let state = (little_endian(state) & ((1 << (8 * length - 2)) - 1)) as u32 + base;
    require(state < base << 8, "an entropy coder's state is too large")?;
    Ok((rest, state))
}
