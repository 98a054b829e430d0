//! Every kernel against its formula, at every SIMD level that this machine has.

use proptest::prelude::*;

use super::*;
use crate::element::ComponentType::{self, F32, I8, I16, I32, U8, U16, U32};

const INTEGERS: [ComponentType; 6] = [I8, U8, I16, U16, I32, U32];

pub(super) fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

pub(super) fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    }
}

fn range(component: ComponentType) -> (i64, i64) {
    let bits = 8 * component.size();
    match component {
        I8 | I16 | I32 => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        _ => (0, (1 << bits) - 1),
    }
}

/// Every value of a small type; of a 32-bit one, both ends and a spread between them.
fn values(component: ComponentType) -> Vec<i64> {
    let (low, high) = range(component);
    match component.size() {
        4 => (low..=high)
            .step_by(65_521)
            .chain(low..low + 300)
            .chain(high - 300..=high)
            .collect(),
        _ => (low..=high).collect(),
    }
}

fn encode(values: &[i64], component: ComponentType) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes()[..component.size()].to_vec())
        .collect()
}

#[test]
fn the_level_that_a_run_is_meant_to_cover_is_the_one_in_use() {
    let best = format!("{:?}", Level::new());
    let meant = std::env::var("GLTF_GEOM_TEST_LEVEL");
    let meant = meant.unwrap_or_else(|_| format!("{:?}", levels().last().unwrap()));
    assert!(best.starts_with(&meant), "running at {best}, not {meant}");
}

#[test]
fn every_value_becomes_the_float_nearest_to_the_formula_in_every_layout() {
    for (level, from) in levels()
        .into_iter()
        .flat_map(|level| INTEGERS.map(|from| (level, from)))
    {
        let size = from.size();
        let layouts = [
            (1, size),
            (3, 3 * size),
            (3, 4 * size),
            (2, 20),
            (3, 20),
            (4, 23),
        ];
        for ((width, stride), normalized) in
            layouts.into_iter().flat_map(|l| [(l, true), (l, false)])
        {
            let mut values = values(from);
            values.resize(values.len().next_multiple_of(width), 0);
            let mut stored = Vec::new();
            for (row, values) in values.chunks(width).enumerate() {
                stored.resize(row * stride, 0xAA);
                stored.extend(encode(values, from));
            }

            let mut floats = vec![f32::NAN; values.len()];
            let count = values.len() / width;
            let rows = Rows {
                count,
                width,
                from_stride: stride,
                to_stride: 4 * width,
            };
            let conversion = Conversion {
                from,
                normalized,
                to: F32,
            };
            transcode(
                level,
                conversion,
                rows,
                &stored,
                bytemuck::cast_slice_mut(&mut floats),
            )
            .unwrap();

            for (value, float) in values.into_iter().zip(floats) {
                let value = value as f64;
                let exact = if normalized {
                    (value / range(from).1 as f64).max(-1.0)
                } else {
                    value
                };
                assert_eq!(
                    float.to_bits(),
                    (exact as f32).to_bits(),
                    "{value} {from} {level:?}"
                );
            }
        }
    }
}

#[test]
fn integers_change_type_without_loss_or_report_the_first_that_cannot() {
    for (level, from) in levels()
        .into_iter()
        .flat_map(|level| INTEGERS.map(|from| (level, from)))
    {
        for to in INTEGERS {
            let fits = |value: &i64| (range(to).0..=range(to).1).contains(value);
            let (good, bad): (Vec<_>, Vec<_>) = values(from).into_iter().partition(fits);
            let conversion = Conversion {
                from,
                normalized: false,
                to,
            };
            let mut out = vec![0; (good.len() + bad.len()) * to.size()];
            let result =
                conversion.run(level, &encode(&[&good[..], &bad].concat(), from), &mut out);

            assert_eq!(out[..good.len() * to.size()], encode(&good, to));
            let misfit = bad.first().map(|&value| Misfit {
                position: good.len(),
                value: value as f64,
            });
            assert_eq!(result.err(), misfit, "{from} to {to} at {level:?}");
        }
    }
}

#[test]
fn only_whole_floats_are_integers() {
    let conversion = Conversion {
        from: F32,
        normalized: false,
        to: U16,
    };
    for level in levels() {
        for bad in [0.5, -1.0, 65536.0, f32::NAN, f32::INFINITY, 9.3e18] {
            let mut out = [0; 6];
            let result =
                conversion.run(level, bytemuck::cast_slice(&[-0.0, 65535.0, bad]), &mut out);
            assert_eq!(result.unwrap_err().position, 2);
            assert_eq!(out[..4], [0, 0, 255, 255]);
        }
    }
}

#[test]
fn quantizing_rounds_to_the_nearest_step_and_clamps() {
    for (level, to) in levels()
        .into_iter()
        .flat_map(|level| INTEGERS.map(|to| (level, to)))
    {
        let (low, high) = (range(to).0.max(-range(to).1) as f64, range(to).1 as f64);
        let steps = values(to)
            .into_iter()
            .flat_map(|c| [0.0, 0.49, 0.51].map(|d| c as f64 + d));
        let mut floats: Vec<f32> = steps.map(|step| (step / high) as f32).collect();
        floats.extend([
            0.5,
            -0.5,
            2.0,
            -2.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
        ]);
        let rounded = |&float: &f32| (f64::from(float) * high).round().clamp(low, high) as i64;
        let expected: Vec<i64> = floats.iter().map(rounded).collect();

        let mut out = vec![0; floats.len() * to.size()];
        quantize(level, &floats, to, &mut out);
        assert!(out == encode(&expected, to), "{to} at {level:?}");
    }
}

#[test]
fn transforms_agree_with_plain_arithmetic_at_every_level() {
    let points: Vec<[f32; 3]> = (0..203)
        .map(|n| [1.0, 2.3, 4.7].map(|step| (n as f32 * step).sin() * 90.0))
        .collect();
    let matrix =
        glam::DAffine3::from_cols_array(&std::array::from_fn(|n| (n as f64 * 1.7).cos() * 3.0));
    let joints = [matrix, glam::DAffine3::IDENTITY].map(vectors::Joint::new);
    let influences = [vectors::Influences {
        joints: [1, 0, 0, 0],
        weights: [0.75, 0.25, 0.0, 0.0],
    }];

    for level in levels() {
        let (mut moved, mut turned, mut morphed) = (points.clone(), points.clone(), points.clone());
        vectors::transform_points(level, &matrix, &mut moved);
        vectors::transform_directions(level, matrix.matrix3, [0.0; 3], &mut turned);
        vectors::add_scaled(level, 0.3, moved.as_flattened(), morphed.as_flattened_mut());
        let mut blended = [vectors::Joint::default()];
        vectors::blend(level, &joints, &influences, 1, &mut blended);

        for (n, &point) in points.iter().enumerate() {
            let exact = glam::Vec3::from(point).as_dvec3();
            assert_eq!(
                moved[n],
                matrix.transform_point3(exact).as_vec3().to_array()
            );
            assert_eq!(
                morphed[n],
                [0, 1, 2].map(|axis| point[axis] + 0.3 * moved[n][axis])
            );
            let direction = (matrix.matrix3 * exact).normalize_or_zero().as_vec3();
            assert!(direction.abs_diff_eq(turned[n].into(), 1e-4), "{level:?}");
            let skinned = exact.lerp(matrix.transform_point3(exact), 0.25).as_vec3();
            assert!(
                skinned.abs_diff_eq(blended[0].point(point).into(), 1e-4),
                "{level:?}"
            );
        }
        let along = |axis: usize| points.iter().map(move |point| point[axis]);
        let extent = [f32::min, f32::max]
            .map(|pick| [0, 1, 2].map(|axis| along(axis).reduce(pick).unwrap()));
        assert_eq!(vectors::extent(level, &points), Some(extent));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn restriding_moves_the_rows_and_nothing_else(
        size in prop_oneof![Just(3), Just(6), 1..20_usize],
        from_gap in prop_oneof![0..3_usize, 0..40_usize],
        to_gap in prop_oneof![Just(0), 0..9_usize],
        count in 1..70_usize,
        surplus in 0..40_usize,
    ) {
        let (from_stride, to_stride) = (size + from_gap, size + to_gap);
        let from: Vec<u8> = (0..(count - 1) * from_stride + size + surplus).map(|i| (i % 251) as u8).collect();
        let mut expected = vec![255; (count - 1) * to_stride + size + surplus];
        for row in 0..count {
            expected[row * to_stride..][..size].copy_from_slice(&from[row * from_stride..][..size]);
        }
        for level in levels() {
            let mut to = vec![255; expected.len()];
            restride(level, size, count, &from, from_stride, &mut to, to_stride);
            prop_assert_eq!(&to, &expected);
        }
    }

    #[test]
    fn the_largest_index_is_found_with_and_without_restarts(
        indices in prop::collection::vec(prop_oneof![9 => 0..65535_u32, 1 => Just(65535)], 0..200),
    ) {
        let any = indices.iter().copied().max().unwrap_or(0);
        let end = indices.iter().filter(|&&index| index != 65535).max().map_or(0, |index| index + 1);
        for level in levels() {
            prop_assert_eq!(Largest::of(level, &indices, Some(65535)), Largest { any, end });
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn scans_agree_with_plain_loops(
        width in proptest::sample::select(vec![1_usize, 2, 3, 4, 9, 16]),
        values in proptest::collection::vec(proptest::num::f32::ANY, 0..700),
    ) {
        let values = &values[..values.len() / width * width];
        let column = |n| values.iter().copied().skip(n).step_by(width).filter(|v| !v.is_nan());
        let expected: Vec<_> = (0..width)
            .map(|n| [column(n).fold(f32::MAX, f32::min), column(n).fold(f32::MIN, f32::max)])
            .collect();
        let negatives = values.iter().filter(|&&value| value < 0.0).count() as u32;
        for level in levels() {
            let mut found = vec![[f32::MAX, f32::MIN]; width];
            extremes(level, values, &mut found);
            prop_assert_eq!(&found, &expected);
            prop_assert_eq!(count(level, values.iter(), |&value| value < 0.0), negatives);
        }
    }
}
