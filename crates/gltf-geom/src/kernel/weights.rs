//! Rounds skin weights so that their total stays exact.

/// A weight this little below zero is an exporter's rounding, and counts as zero.
const NEGLIGIBLE: f32 = 1e-3;

/// Turns weights into whole numbers that sum to `total`, by the largest remainder method.
///
/// Returns false, and changes nothing, if they are all zero or if one is negative or not finite.
/// `remainders` is working memory.
pub(crate) fn apportion(weights: &mut [f32], total: u32, remainders: &mut Vec<f64>) -> bool {
    let sum: f64 = weights
        .iter()
        .map(|weight| f64::from(weight.max(0.0)))
        .sum();
    let is_usable = |weight: &f32| (-NEGLIGIBLE..f32::INFINITY).contains(weight);
    if sum == 0.0 || !weights.iter().all(is_usable) {
        return false;
    }
    let (scale, mut left) = (f64::from(total) / sum, total);
    remainders.clear();
    for weight in &mut *weights {
        let exact = f64::from(weight.max(0.0)) * scale;
        let whole = (exact as u32).min(left);
        remainders.push(exact - f64::from(whole));
        (*weight, left) = (whole as f32, left - whole);
    }
    for _ in 0..left {
        let larger = |a, b| if remainders[b] > remainders[a] { b } else { a };
        let largest = (0..weights.len()).fold(0, larger);
        weights[largest] += 1.0;
        remainders[largest] = -1.0;
    }
    true
}
