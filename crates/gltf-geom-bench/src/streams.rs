//! What a decoder produced, reduced to a few numbers that do not depend on the streams' order.

use std::collections::HashMap;

use serde_json::{Value, json};

/// Describes every use of a stream by a primitive. Shared streams count once in `output_bytes`.
pub fn describe<'a>(
    floats: impl IntoIterator<Item = &'a [f32]>,
    indices: impl IntoIterator<Item = &'a [u32]>,
) -> Value {
    let mut bytes = 0;
    let (mut index_sum, mut index_count) = (0u64, 0);
    for (stream, uses) in distinct(indices) {
        bytes += size_of_val(stream);
        index_count += stream.len() as u64 * uses;
        index_sum = index_sum.wrapping_add(checksum(stream).wrapping_mul(uses));
    }
    let (mut sum, mut total_magnitude) = (index_sum, 0.0);
    for (stream, uses) in distinct(floats) {
        bytes += size_of_val(stream);
        sum = sum.wrapping_add(checksum(bytemuck::cast_slice(stream)).wrapping_mul(uses));
        total_magnitude += magnitude(stream) * uses as f64;
    }
    json!({
        "checksum": format!("{sum:016x}"),
        "index_checksum": format!("{index_sum:016x}"),
        "indices": index_count,
        "magnitude": total_magnitude,
        "output_bytes": bytes,
    })
}

pub fn describe_owned((floats, indices): &(Vec<Vec<f32>>, Vec<Vec<u32>>)) -> Value {
    describe(
        floats.iter().map(Vec::as_slice),
        indices.iter().map(Vec::as_slice),
    )
}

/// Each stream once, with the number of times that it occurs.
fn distinct<'a, T: 'a>(
    streams: impl IntoIterator<Item = &'a [T]>,
) -> impl Iterator<Item = (&'a [T], u64)> {
    let mut uses = HashMap::new();
    for stream in streams {
        uses.entry(stream.as_ptr_range()).or_insert((stream, 0)).1 += 1;
    }
    uses.into_values()
}

/// The sum of `words[i] * (i + 1)`, modulo 2^64.
fn checksum(words: &[u32]) -> u64 {
    (1u64..).zip(words).fold(0, |sum, (place, &word)| {
        sum.wrapping_add(place.wrapping_mul(word.into()))
    })
}

/// Follows scale, sign and order but barely the last bit, so lossy filters can be compared.
fn magnitude(values: &[f32]) -> f64 {
    let weighted = (1..=7).cycle().zip(values);
    let terms = weighted.map(|(weight, &value)| f64::from(weight) * (f64::from(value) + 0.5).abs());
    terms.sum::<f64>().ln_1p()
}
