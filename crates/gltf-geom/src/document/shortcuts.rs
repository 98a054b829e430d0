//! The two tokens that most of a document is made of, in their usual spelling: a key without
//! escapes, and a small whole number. Anything else, and every fault, is left to the parser.

use std::ops::Range;

const ONES: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = ONES * 0x80;

/// The place between the quotes, if `sign`, a plain key and a colon come next in `text`.
#[inline(always)]
pub(super) fn key(text: &[u8], position: usize, sign: u8) -> Option<Range<usize>> {
    let mut quote = position + 1;
    if *text.get(position)? != sign {
        return None;
    }
    while matches!(text.get(quote)?, b' ' | b'\n' | b'\r' | b'\t') {
        quote += 1;
    }
    if text[quote] != b'"' {
        return None;
    }
    let mut end = quote + 1;
    loop {
        let word = u64::from_le_bytes(*text.get(end..)?.first_chunk()?);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = equal(b'"') | equal(b'\\') | below(word, b' ');
        end += stops.trailing_zeros() as usize / 8;
        if stops != 0 {
            return text[end..].starts_with(b"\":").then_some(quote + 1..end);
        }
    }
}

/// Marks the first byte of `word` that is below `limit`. Later marks may be false.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS
}

/// The value and the end of the number at `position`, if it is nothing but up to 15 digits.
#[inline(always)]
pub(super) fn integer(text: &[u8], position: usize) -> Option<(i64, usize)> {
    let (bytes, mut value): (&[u8; 16], _) = (text.get(position..)?.first_chunk()?, 0);
    for (length, &byte) in bytes.iter().enumerate() {
        if !byte.is_ascii_digit() {
            let is_plain = length == 1 || (length > 1 && bytes[0] != b'0');
            let is_whole = !matches!(byte, b'.' | b'e' | b'E');
            return (is_plain && is_whole).then_some((value, position + length));
        }
        value = value * 10 + i64::from(byte - b'0');
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const PADDING: &str = "                ";

    #[test]
    fn a_key_is_taken_only_if_no_byte_of_it_needs_judging() {
        for (length, byte) in (0..20).flat_map(|length| (0..=255).map(move |byte| (length, byte))) {
            let text = [
                b",\n \"",
                &vec![b'k'; length][..],
                &[byte],
                b"x\":",
                PADDING.as_bytes(),
            ]
            .concat();
            let is_plain = byte >= b' ' && byte != b'"' && byte != b'\\';
            assert_eq!(key(&text, 0, b','), is_plain.then_some(4..length + 6));
            assert_eq!(key(&text, 0, b'{'), None);
        }
    }

    #[test]
    fn a_number_is_taken_only_if_it_is_plain_digits() {
        let read = |number: &str| integer(format!("{number},{PADDING}").as_bytes(), 0);
        assert_eq!(read("0"), Some((0, 1)));
        assert_eq!(read("999999999999999"), Some((999_999_999_999_999, 15)));
        for number in ["", "-1", "01", "1.0", "1e1", "1E1", "1000000000000000"] {
            assert_eq!(read(number), None, "{number}");
        }
    }
}
