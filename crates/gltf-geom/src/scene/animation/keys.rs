//! A sampler's keys, and their value at any time (§3.11, Appendix C).

use glam::DVec4;

/// How a channel gets from one key to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds the earlier key.
    Step,
    /// In a straight line; rotations, the short way round a sphere.
    Linear,
    /// On a Hermite spline. Each key has an in-tangent, a value and an out-tangent.
    CubicSpline,
}

impl Interpolation {
    /// The elements that each key has.
    pub(super) fn parts(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}

/// At least one key, with equally many values for each.
#[derive(Debug, Clone, Copy)]
pub(super) struct Keys<'a> {
    pub interpolation: Interpolation,
    pub times: &'a [f32],
    pub values: &'a [f32],
    pub is_rotation: bool,
}

impl Keys<'_> {
    /// Replaces the contents of `out` by the value at `time`. Beyond the keys, the nearest holds.
    pub fn sample(&self, time: f64, out: &mut Vec<f64>) {
        let Self {
            interpolation,
            times,
            values,
            is_rotation,
        } = *self;
        let width = values.len() / times.len() / interpolation.parts();
        // Of a spline's key, part 0 is the in-tangent, 1 the value and 2 the out-tangent.
        let part = |key: usize, part: usize| {
            values[(key * interpolation.parts() + part) * width..][..width]
                .iter()
                .map(|&value| f64::from(value))
        };
        let value = |key| part(key, interpolation.parts() / 2);

        // Times are stored as `f32`, so the key at 0.1 is found by asking for 0.1.
        let next = times.partition_point(|&key| key <= time as f32);
        let key = next.saturating_sub(1);
        out.clear();
        if next == 0 || next == times.len() || interpolation == Interpolation::Step {
            return out.extend(value(key));
        }

        let span = f64::from(times[next]) - f64::from(times[key]);
        let t = ((time - f64::from(times[key])) / span).clamp(0.0, 1.0);
        if interpolation == Interpolation::CubicSpline {
            let (ease, leaving, arriving) = (
                t * t * (3.0 - 2.0 * t),
                t * (t - 1.0) * (t - 1.0),
                t * t * (t - 1.0),
            );
            let points = value(key)
                .zip(value(next))
                .map(|(from, to)| from + ease * (to - from));
            let tangents = part(key, 2)
                .zip(part(next, 0))
                .map(|(from, to)| span * (leaving * from + arriving * to));
            out.extend(points.zip(tangents).map(|(point, tangent)| point + tangent));
            if is_rotation {
                DVec4::from_slice(out)
                    .normalize_or(DVec4::W)
                    .write_to_slice(out);
            }
        } else if is_rotation {
            out.extend(value(key).chain(value(next)));
            slerp(
                DVec4::from_slice(&out[..4]),
                DVec4::from_slice(&out[4..]),
                t,
            )
            .write_to_slice(out);
            out.truncate(4);
        } else {
            out.extend(
                value(key)
                    .zip(value(next))
                    .map(|(from, to)| from + t * (to - from)),
            );
        }
    }
}

/// The short way round. Unlike glam's, it accepts the nearly unit quaternions that files have.
fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    let (to, cosine) = (to * from.dot(to).signum(), from.dot(to).abs());
    if cosine > 0.9995 {
        return from.lerp(to, t).normalize_or(DVec4::W);
    }
    let angle = cosine.acos();
    (from * (angle * (1.0 - t)).sin() + to * (angle * t).sin()) / angle.sin()
}
