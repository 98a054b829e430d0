//! Random layouts against a plain reference, through every way to read and from every store.

use gltf_geom::{Accessor, Asset, ErrorKind, Integer, Options, Selection, Subject};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::exercise::bits;
use crate::fixture::Model;
use crate::stores::in_every_store;

/// Each element type's name, rows and columns.
const ELEMENTS: [(&str, usize, usize); 7] = [
    ("SCALAR", 1, 1),
    ("VEC2", 2, 1),
    ("VEC3", 3, 1),
    ("VEC4", 4, 1),
    ("MAT2", 2, 2),
    ("MAT3", 3, 3),
    ("MAT4", 4, 4),
];
/// The sizes of the component types, from code 5120 on.
const SIZES: [usize; 7] = [1, 1, 2, 2, 4, 4, 4];
const FLOAT: usize = 6;

#[derive(Debug, Clone)]
struct Case {
    element: (&'static str, usize, usize),
    component: usize,
    normalized: bool,
    count: usize,
    has_view: bool,
    /// What `byteStride` adds to the element's size, if there is one.
    gap: Option<usize>,
    /// Of the view in its buffer, and of the accessor in its view.
    offsets: (usize, usize),
    /// The number of replacements, and the size of each one's index.
    sparse: Option<(usize, usize)>,
    seed: u64,
}

fn cases(count: impl Strategy<Value = usize>, most_sparse: usize) -> impl Strategy<Value = Case> {
    let gap = prop::option::weighted(0.6, prop_oneof![0..3_usize, 0..40_usize]);
    let sparse = (1..most_sparse, prop::sample::select(&[1_usize, 2, 4]));
    let format = (prop::sample::select(&ELEMENTS), 0..7_usize, any::<bool>());
    let place = (prop::bool::weighted(0.9), gap, (0..9_usize, 0..9_usize));
    (
        format,
        count,
        place,
        prop::option::weighted(0.3, sparse),
        any::<u64>(),
    )
        .prop_map(
            |((element, component, normalized), count, (has_view, gap, offsets), sparse, seed)| {
                Case {
                    element,
                    component,
                    normalized,
                    count,
                    has_view,
                    gap,
                    offsets,
                    sparse,
                    seed,
                }
            },
        )
}

/// SplitMix64, which is much quicker than proptest for megabytes that need no shrinking.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for step in 1..=length.div_ceil(8) as u64 {
        let x = seed.wrapping_add(step.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bytes.extend_from_slice(&(x ^ (x >> 31)).to_le_bytes());
    }
    bytes.truncate(length);
    bytes
}

/// A component as it is stored, and as a float.
#[derive(Clone, Copy, Default)]
struct Expected {
    stored: f64,
    float: f32,
}

impl Case {
    fn width(&self) -> usize {
        self.element.1 * self.element.2
    }

    /// The position of each component in an element, and the element's size (§3.6.2.4).
    fn shape(&self) -> (Vec<usize>, usize) {
        let ((_, rows, columns), size) = (self.element, SIZES[self.component]);
        let column = (rows * size).next_multiple_of(if columns > 1 { 4 } else { 1 });
        let positions = (0..self.width()).map(|n| n / rows * column + n % rows * size);
        (positions.collect(), columns * column)
    }

    fn component(&self, b: &[u8]) -> Expected {
        let (stored, most): (f64, f64) = match self.component {
            0 => ((b[0] as i8).into(), 127.0),
            1 => (b[0].into(), 255.0),
            2 => (i16::from_le_bytes([b[0], b[1]]).into(), 32767.0),
            3 => (u16::from_le_bytes([b[0], b[1]]).into(), 65535.0),
            4 => (
                i32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
                2147483647.0,
            ),
            5 => (
                u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
                4294967295.0,
            ),
            _ => {
                let float = f32::from_le_bytes([b[0], b[1], b[2], b[3]]);
                return Expected {
                    stored: float.into(),
                    float,
                };
            }
        };
        let float = if self.normalized {
            (stored / most).max(-1.0)
        } else {
            stored
        };
        Expected {
            stored,
            float: float as f32,
        }
    }

    /// Adds a view that ends with the last element's last byte, and returns it with its values.
    fn view(&self, model: &mut Model, count: usize, gap: Option<usize>) -> (usize, Vec<Expected>) {
        let ((positions, size), (before, offset)) = (self.shape(), self.offsets);
        let stride = size + gap.unwrap_or(0);
        let length =
            offset + (count - 1) * stride + positions.last().unwrap() + SIZES[self.component];
        let bytes = noise(self.seed ^ model.bin.len() as u64, before + length);
        let place = json!({
            "byteOffset": model.bin.len().next_multiple_of(4) + before,
            "byteLength": length,
            "byteStride": gap.map(|_| stride),
        });
        let mut values = Vec::new();
        for element in 0..count {
            let element = &bytes[before + offset + element * stride..];
            values.extend(positions.iter().map(|&at| self.component(&element[at..])));
        }
        (model.view(&bytes, place), values)
    }

    /// Adds an accessor and a mesh whose `_X` it is, and returns every component.
    fn add_to(&self, model: &mut Model) -> Vec<Expected> {
        let mut accessor = json!({
            "type": self.element.0, "componentType": 5120 + self.component,
            "normalized": self.normalized, "count": self.count,
        });
        let mut values = vec![Expected::default(); self.count * self.width()];
        if self.has_view {
            let view;
            (view, values) = self.view(model, self.count, self.gap);
            accessor["bufferView"] = view.into();
            accessor["byteOffset"] = self.offsets.1.into();
        }
        if let Some((count, size)) = self.sparse {
            let (view, replacements) = self.view(model, count, None);
            let mut indices = vec![0; self.offsets.0];
            let random = noise(!self.seed, 4 * count);
            for (random, new) in random
                .as_chunks()
                .0
                .iter()
                .zip(replacements.chunks(self.width()))
            {
                let index = (u32::from_le_bytes(*random) >> (32 - 8 * size)) as usize % self.count;
                indices.extend(&index.to_le_bytes()[..size]);
                values[index * new.len()..][..new.len()].copy_from_slice(new);
            }
            accessor["sparse"] = json!({
                "count": count,
                "values": {"bufferView": view, "byteOffset": self.offsets.1},
                "indices": {
                    "bufferView": model.view(&indices, json!({})), "byteOffset": self.offsets.0,
                    "componentType": 5121 + 2 * size.ilog2(),
                },
            });
        }
        let accessor = model.add("accessors", accessor);
        model.mesh(json!({"attributes": {"_X": accessor}}));
        values
    }

    /// Reads accessor and mesh `index` in every way but `decode`.
    fn check(&self, asset: &Asset<'_>, index: usize, floats: &[f32], store: &str) {
        let same = |read: &[f32], expected: &[f32], way: &str| {
            assert!(bits(read) == bits(expected), "{way} from {store}: {self:?}");
        };
        let (accessor, width) = (asset.accessor(index).unwrap(), self.width());
        same(&accessor.floats().read().unwrap(), floats, "read");

        let mut packed = vec![f32::NAN; floats.len()];
        accessor.floats().read_into(&mut packed).unwrap();
        same(&packed, floats, "read_into");

        let (start, stride) = (self.offsets.0, 4 * width + self.offsets.1);
        let mut strided = vec![0xAB; start + self.count * stride];
        let mut expected = strided.clone();
        for (row, element) in expected[start..]
            .chunks_mut(stride)
            .zip(floats.chunks(width))
        {
            row[..4 * width].copy_from_slice(bytemuck::cast_slice(element));
        }
        accessor
            .floats()
            .read_strided(&mut strided[start..], stride)
            .unwrap();
        assert!(strided == expected, "read_strided from {store}: {self:?}");

        let first = self.seed as usize % self.count;
        let elements = first..first + (self.seed >> 32) as usize % (self.count - first + 1);
        let part = &floats[elements.start * width..elements.end * width];
        let slice = accessor.slice(first / 2..self.count).unwrap();
        let slice = slice
            .slice(first - first / 2..elements.end - first / 2)
            .unwrap();
        same(&slice.floats().read().unwrap(), part, "a slice of a slice");

        let geometry = asset
            .decode_only(&Selection::new().mesh(index).elements(elements))
            .unwrap();
        let stream = geometry
            .primitives()
            .next()
            .unwrap()
            .attribute("_X")
            .unwrap();
        same(stream.values(), part, "decode_only");

        let components = asset
            .explain(Subject::Accessor(index), first)
            .unwrap()
            .components;
        let explained: Vec<_> = components.iter().map(|component| component.value).collect();
        same(&explained, &floats[first * width..][..width], "explain");
    }
}

/// A type that holds every stored value gets exactly those. Any other gets an error.
fn check_integers<C: Integer + Into<f64> + TryFrom<i64>>(
    accessor: &Accessor<'_>,
    case: &Case,
    expected: &[Expected],
) {
    let fits = expected
        .iter()
        .all(|value| C::try_from(value.stored as i64).is_ok());
    match accessor.integers::<C>().read::<C>() {
        Ok(read) => {
            let read = read.iter().map(|&value| value.into());
            assert!(
                read.eq(expected.iter().map(|value| value.stored)),
                "{case:?}"
            );
        }
        Err(error) => {
            assert!(
                matches!(error.kind(), ErrorKind::DoesNotFit { .. }),
                "{error}"
            );
            // A sparse accessor also stores values that others replace.
            assert!(!fits || case.sparse.is_some(), "{error}: {case:?}");
        }
    }
}

fn check_all(cases: &[Case], threads: usize) {
    let mut model = Model::new();
    model.view(&[0], json!({}));
    let expected: Vec<_> = cases.iter().map(|case| case.add_to(&mut model)).collect();
    let floats = |values: &Vec<Expected>| values.iter().map(|value| value.float).collect();
    let floats: Vec<Vec<f32>> = expected.iter().map(floats).collect();

    in_every_store(&model, &Options::new().threads(threads), |store, asset| {
        let geometry = asset.decode().unwrap();
        assert_eq!(geometry.primitives().len(), cases.len());
        for (index, primitive) in geometry.primitives().enumerate() {
            let (case, decoded) = (&cases[index], primitive.attribute("_X").unwrap().values());
            assert!(
                bits(decoded) == bits(&floats[index]),
                "decode from {store}: {case:?}"
            );
            case.check(asset, index, &floats[index], store);
        }
    });

    let asset = model.asset();
    for (index, case) in cases
        .iter()
        .enumerate()
        .filter(|(_, case)| case.component != FLOAT)
    {
        let accessor = asset.accessor(index).unwrap();
        check_integers::<i32>(&accessor, case, &expected[index]);
        check_integers::<u32>(&accessor, case, &expected[index]);
        check_integers::<u8>(&accessor, case, &expected[index]);
    }
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_time: 10_000,
        ..ProptestConfig::with_cases(cases)
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn short_accessors_read_as_the_reference_does(
        cases in prop::collection::vec(cases(prop_oneof![1..4_usize, 1..300_usize], 40), 1..16),
    ) {
        check_all(&cases, 1);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn accessors_of_several_pieces_read_as_the_reference_does(
        cases in prop::collection::vec(cases(2_000..30_000_usize, 6_000), 4),
    ) {
        check_all(&cases, 3);
    }
}

#[test]
fn accessors_that_are_shared_among_threads_read_as_the_reference_does() {
    let case = |element: usize, component, gap| Case {
        element: ELEMENTS[element],
        component,
        normalized: true,
        count: 450_001 / (ELEMENTS[element].1 * ELEMENTS[element].2),
        has_view: true,
        gap,
        offsets: (1, 2),
        sparse: None,
        seed: 7,
    };
    let padded_matrices = case(5, 0, None);
    check_all(
        &[case(2, 2, Some(2)), case(2, FLOAT, None), padded_matrices],
        3,
    );
}

#[test]
fn strides_longer_than_a_piece_read_as_the_reference_does() {
    let case = |gap| Case {
        element: ELEMENTS[2],
        component: 2,
        normalized: true,
        count: 5,
        has_view: true,
        gap: Some(gap),
        offsets: (0, 3),
        sparse: None,
        seed: 2,
    };
    check_all(&[case(9_000), case(140_000)], 1);
}
