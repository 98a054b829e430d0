//! Checked reads of the stream's bytes and bits.

use crate::error::{Error, Result};

pub(crate) const CUT_SHORT: Error = Error::Damaged("the stream is cut short");

/// The bytes that have not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn bytes(&mut self, length: u64) -> Result<&'a [u8]> {
        let length = usize::try_from(length).map_err(|_| CUT_SHORT)?;
        self.0.split_off(..length).ok_or(CUT_SHORT)
    }

    /// A length, and that many bytes.
    pub fn section(&mut self) -> Result<&'a [u8]> {
        let length = self.long_varint(10)?;
        self.bytes(length)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    /// A 32-bit number in LEB128.
    #[inline]
    pub fn varint(&mut self) -> Result<u32> {
        u32::try_from(self.long_varint(5)?).map_err(|_| Error::Damaged("a number is too large"))
    }

    #[inline]
    fn long_varint(&mut self, most_bytes: u32) -> Result<u64> {
        let mut value = 0;
        for n in 0..most_bytes {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << (7 * n);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Error::Damaged("a number is too long"))
    }
}

/// Bits that are packed from the lowest of each byte up. Past their end come zeros.
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits.
    #[inline]
    pub fn peek(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let rest = self.bytes.get(start..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => little_endian(rest),
        };
        word >> (self.position % 8)
    }

    #[inline]
    pub fn skip(&mut self, count: u32) {
        self.position += u64::from(count);
    }

    /// A number of up to 32 bits.
    #[inline]
    pub fn take(&mut self, count: u32) -> u32 {
        let value = self.peek() & ((1 << count) - 1);
        self.skip(count);
        value as u32
    }
}

/// A number of up to eight bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter().rev()).fold(0, |value, &byte| value << 8 | u64::from(byte))
}
