//! Finds where each top-level member of a large document lies, so that they can be parsed side by
//! side. It follows only strings and brackets, 64 bytes at a time, and leaves judging to the parser.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use jiter::Peek;

use super::reader::{Reader, Text};

/// glTF has 19 top-level properties. Far more than that are not worth sharing out.
const MOST_MEMBERS: usize = 64;

/// One member of the top-level object.
pub(super) struct Member {
    pub key: Text,
    pub value: Range<usize>,
    /// The number of objects and arrays directly inside the value.
    pub children: usize,
}

/// The members of the object that `text` is, unless what lies between their values is not JSON.
pub(super) fn members(text: &[u8]) -> Option<Vec<Member>> {
    let after = |position: usize, sign: u8| {
        let rest = text[position..].trim_ascii_start();
        // A form feed is white space in ASCII, but not in JSON.
        let is_plain = !text[position..text.len() - rest.len()].contains(&0x0C);
        (is_plain && rest.first() == Some(&sign)).then(|| text.len() - rest.len() + 1)
    };
    let (mut members, mut position) = (Vec::new(), after(0, b'{')?);
    while members.len() < MOST_MEMBERS {
        let mut json = Reader::at(text, position);
        let key = json.read().ok()?;
        let start = after(json.position(), b':')?;
        json.seek(start);
        let (end, children) = match json.peek().ok()? {
            Peek::Array | Peek::Object => dispatch!(Level::new(), simd => scan(simd, text, start))?,
            _ => json.skip().ok().map(|()| (json.position(), 0))?,
        };
        members.push(Member {
            key,
            value: start..end,
            children,
        });
        match after(end, b',') {
            Some(next) => position = next,
            None => return (after(end, b'}')? == text.len()).then_some(members),
        }
    }
    None
}

/// The end of the array or object at `start`, and the number of those directly inside it.
#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<(usize, usize)> {
    let (mut depth, mut children) = (0_usize, 0);
    let (mut in_string, mut starts_escaped) = (0_u64, false);
    let (blocks, rest) = text[start..].as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);

    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let block = u8x64::from_slice(simd, block);
        let backslashes = block.simd_eq(b'\\').to_bitmask();
        let quotes = block.simd_eq(b'"').to_bitmask() & !escaped(backslashes, &mut starts_escaped);
        let strings = prefix_xor(quotes) ^ in_string;
        in_string = ((strings as i64) >> 63) as u64;

        // Square brackets differ from curly ones in one bit.
        let curly = block | 0x20;
        let opening = curly.simd_eq(b'{').to_bitmask() & !strings;
        let mut brackets = opening | curly.simd_eq(b'}').to_bitmask() & !strings;
        while brackets != 0 {
            let bit = brackets.trailing_zeros();
            let opens = (opening >> bit & 1) as usize;
            children += opens & usize::from(depth == 1);
            depth = (depth + 2 * opens).checked_sub(1)?;
            if depth == 0 {
                return Some((start + number * 64 + bit as usize + 1, children));
            }
            brackets &= brackets - 1;
        }
    }
    None
}

/// The bytes of a block that a backslash escapes. `carry` passes one on to the next block.
#[inline(always)]
fn escaped(mut backslashes: u64, carry: &mut bool) -> u64 {
    let mut escaped = u64::from(std::mem::take(carry));
    backslashes &= !escaped;
    while backslashes != 0 {
        let first = backslashes & backslashes.wrapping_neg();
        *carry = first == 1 << 63;
        escaped |= first << 1;
        backslashes &= !(first | first << 1);
    }
    escaped
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32]
        .iter()
        .fold(bits, |bits, shift| bits ^ bits << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_in_strings_are_passed_over_at_every_alignment() {
        for padding in 0..130 {
            let tricky = format!(r#""{}\\\"]}}\\""#, "x".repeat(padding));
            let list = format!(r#"[{{"k":{tricky}}}, [{tricky},[]], 3]"#);
            let text = format!(r#"{{"a" :{list},"n":1,"b":{{}} }}"#);
            let found = members(text.as_bytes()).unwrap();
            let found = found.iter().map(|member| {
                let key = &text[member.key.0.clone()];
                (key, &text[member.value.clone()], member.children)
            });
            assert!(found.eq([("a", &*list, 2), ("n", "1", 0), ("b", "{}", 0)]));
        }
    }
}
