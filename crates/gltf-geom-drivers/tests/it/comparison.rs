//! What a driver is asked to do, and how its answers are judged.

use anyhow::{Context, Result, ensure};
use gltf_geom::gpu::{Api, Attribute, Encoding, PlanOptions, PlannedPrimitive, UploadPlan};
use gltf_geom::{Asset, Mode};

use crate::models;

/// The CPU's points, lines or triangles of one primitive.
pub struct List {
    pub mode: Mode,
    pub corners: Vec<u32>,
    /// The side of the square, in pixels, that vertices are scattered over by their number.
    pub side: usize,
}

impl List {
    pub const LONGEST_SIDE: usize = 32;
}

/// The type of a shader input's components.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scalar {
    Float,
    Signed,
    Unsigned,
}

impl Scalar {
    pub const ALL: [Self; 3] = [Self::Float, Self::Signed, Self::Unsigned];

    pub fn of(attribute: &Attribute<'_>) -> Self {
        let encoding = attribute.format.encoding;
        match encoding.component().filter(|_| encoding.is_integer()) {
            Some(component) if component.is_signed_integer() => Self::Signed,
            Some(_) => Self::Unsigned,
            None => Self::Float,
        }
    }

    /// The vertex shader of `probe.wgsl` that takes this type.
    #[cfg(any(target_os = "linux", feature = "wgpu"))]
    pub fn wgsl_entry_point(self) -> &'static str {
        match self {
            Self::Float => "floats",
            Self::Signed => "signed_integers",
            Self::Unsigned => "unsigned_integers",
        }
    }
}

pub trait Driver {
    fn api(&self) -> Api;

    /// Whether primitive restart works.
    fn restarts(&self) -> bool {
        true
    }

    /// The names, for `PlanOptions::allow`, of what is optional in the API and this device has.
    fn optional_features(&self) -> Vec<String> {
        Vec::new()
    }

    /// Uploads a plan and returns, for each primitive that has vertices:
    ///
    /// - how often the plan's draw covers each pixel, facing front and facing back;
    /// - the same for the CPU's list;
    /// - for each column of each of its [`attributes`], the four words that each vertex received.
    fn run(&mut self, plan: &UploadPlan<'_>, lists: &[List]) -> Result<Vec<u32>>;
}

#[derive(Default)]
pub struct Totals {
    pub values: usize,
    pub visible_draws: usize,
}

/// A primitive's own attributes and then its targets', each with the number of its target.
pub fn attributes<'p>(
    primitive: &'p PlannedPrimitive<'p>,
) -> impl Iterator<Item = (Option<usize>, &'p Attribute<'p>)> + Clone {
    let targets = primitive
        .targets
        .iter()
        .enumerate()
        .map(|(target, attributes)| (Some(target), attributes));
    let all = [(None, &primitive.attributes)].into_iter().chain(targets);
    all.flat_map(|(target, attributes)| attributes.iter().map(move |attribute| (target, attribute)))
}

pub fn compare(driver: &mut dyn Driver, asset: &Asset<'_>, options: PlanOptions) -> Result<Totals> {
    let plan = asset.upload_plan(options)?;
    // Large meshes get few pixels, since each triangle covers a good part of them.
    let list = |(mode, corners): (Mode, Vec<u32>)| List {
        mode,
        side: if corners.len() > 10_000 {
            6
        } else {
            List::LONGEST_SIDE
        },
        corners,
    };
    let lists: Vec<_> = asset.primitives().map(models::corners).map(list).collect();
    let (words, mut totals) = (driver.run(&plan, &lists)?, Totals::default());
    let mut rest = &words[..];
    let mut take = |count: usize| {
        rest.split_off(..count)
            .context("the driver's answer is too short")
    };

    let all = plan.primitives().iter().zip(asset.primitives()).zip(&lists);
    for ((planned, primitive), list) in all.filter(|((planned, _), _)| planned.vertices > 0) {
        let (drawn, listed) = (
            take(2 * list.side * list.side)?,
            take(2 * list.side * list.side)?,
        );
        ensure!(
            drawn == listed,
            "{primitive:?}: {:?} covers other pixels than the CPU's list",
            planned.draw
        );
        totals.visible_draws += usize::from(drawn.iter().any(|&count| count > 0));

        for (target, attribute) in attributes(planned) {
            let (expected, element) = (
                models::values(primitive, target, attribute),
                attribute.stored.element,
            );
            let received = take(4 * element.columns() * planned.vertices)?;
            for (n, &expected) in expected.iter().enumerate() {
                let (vertex, column, row) = (
                    n / element.components(),
                    n / element.rows() % element.columns(),
                    n % element.rows(),
                );
                let found = decode(
                    attribute,
                    received[4 * (column * planned.vertices + vertex) + row],
                );
                let agrees = found == expected
                    || (found - expected).abs() <= tolerance(attribute, expected)
                    || found.is_nan() && expected.is_nan();
                ensure!(
                    agrees,
                    "{primitive:?}: vertex {vertex} received {found}, not {expected}, from {attribute:?}"
                );
            }
            totals.values += expected.len();
        }
    }
    ensure!(rest.is_empty(), "the driver's answer is too long");
    Ok(totals)
}

fn decode(attribute: &Attribute<'_>, word: u32) -> f64 {
    match Scalar::of(attribute) {
        Scalar::Signed => (word as i32).into(),
        Scalar::Unsigned => word.into(),
        Scalar::Float => f32::from_bits(word).into(),
    }
}

/// Integers and floats must be exact, and normalized values within a quarter of a step.
fn tolerance(attribute: &Attribute<'_>, expected: f64) -> f64 {
    let (encoding, last_bit) = (
        attribute.format.encoding,
        expected.abs() * f64::from(f32::EPSILON),
    );
    match (encoding, encoding.component()) {
        // The `f32` that a shader gets cannot hold these, and OpenGL leaves the rounding open.
        (Encoding::Snorm32, _) => last_bit,
        // llvmpipe keeps only the top 23 bits, so that it reads 1 as 0.
        (Encoding::Unorm32, _) => last_bit + f64::from(f32::EPSILON),
        (Encoding::Sscaled32 | Encoding::Uscaled32, _) if last_bit > 2.0 => last_bit,
        (_, Some(component)) if encoding.is_normalized() => 0.25 / f64::from(component.divisor()),
        _ => 0.0,
    }
}
