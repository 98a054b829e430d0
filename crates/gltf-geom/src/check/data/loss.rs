//! Allows for the precision that Draco and meshopt's filters lose.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::accessor::Layout;
use crate::check::rules::declared_bounds;
use crate::document::Item;
use crate::element::{ComponentType, ElementType};
use crate::mesh::Primitive;
use crate::source::{Place, Source};

/// How far a lossy codec may move a value of about 1: what quantizing to 6 bits would do.
pub(super) const LOSS: f32 = 1.0 / 32.0;

/// Half a step of a grid of 11 bits, the coarsest that encoders lay over a whole scene.
const SCENE_LOSS: f64 = 1.0 / 4096.0;

/// Whether a codec may have changed the values: Draco quantizes floats, and meshopt's filters all.
pub(super) fn is_lossy(source: &Source<'_>, layout: &Layout) -> bool {
    layout.places().any(|place| match place {
        Place::Buffer(_) => false,
        Place::Draco { .. } => layout.format().component == ComponentType::F32,
        Place::Meshopt(view) => {
            let stream = source.document.buffer_views[view as usize]
                .lenient()
                .meshopt();
            stream
                .and_then(|(_, json)| json.filter.as_deref())
                .is_some_and(|filter| filter != "NONE")
        }
    })
}

/// How far a codec may have moved an accessor's bounds. The decoders do not say.
pub(super) struct Slack<'s> {
    source: &'s Source<'s>,
    scene_size: OnceCell<f64>,
}

impl<'s> Slack<'s> {
    pub fn new(source: &'s Source<'s>) -> Self {
        Self {
            source,
            scene_size: OnceCell::new(),
        }
    }

    /// Draco's grid spans the values or the scene. A filter's steps grow with the values.
    pub fn of(&self, layout: &Layout, extremes: &[[f64; 2]]) -> f64 {
        let magnitude = greatest(extremes.iter().map(|[low, high]| high.max(-low)));
        let share = f64::from(LOSS) / 2.0;
        match layout.places().next() {
            _ if !is_lossy(self.source, layout) => 0.0,
            Some(Place::Draco { .. }) => {
                let scene = match layout.format().element {
                    ElementType::Vec3 => *self.scene_size.get_or_init(|| scene_size(self.source)),
                    _ => 0.0,
                };
                size(extremes) * share + scene * SCENE_LOSS + magnitude * 1e-6
            }
            _ => magnitude * share,
        }
    }
}

/// A rough size of the scene: the spread of the meshes' bounds, and of the nodes' offsets.
fn scene_size(source: &Source<'_>) -> f64 {
    let positions: BTreeSet<_> = Primitive::all(source)
        .filter_map(|primitive| primitive.json.attributes.get("POSITION")?.position())
        .collect();
    let corners = positions
        .into_iter()
        .filter_map(|accessor| source.document.accessors.get(accessor))
        .map(|json| declared_bounds(json.lenient(), source.json()));
    let offsets = source
        .nodes()
        .unwrap_or_default()
        .iter()
        .map(Item::lenient)
        .map(|node| match &node.matrix {
            Some(matrix) => [matrix[12], matrix[13], matrix[14]],
            None => node.translation.unwrap_or_default(),
        });
    spread(corners.flatten().flatten()) + spread(offsets)
}

fn spread(points: impl Iterator<Item = impl IntoIterator<Item = f64>>) -> f64 {
    let mut extremes = [[f64::INFINITY, f64::NEG_INFINITY]; 3];
    for point in points {
        for ([low, high], value) in extremes.iter_mut().zip(point) {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }
    size(&extremes)
}

/// The longest side of a box.
fn size(extremes: &[[f64; 2]]) -> f64 {
    greatest(extremes.iter().map(|[low, high]| high - low))
}

fn greatest(lengths: impl Iterator<Item = f64>) -> f64 {
    lengths
        .filter(|length| length.is_finite())
        .fold(0.0, f64::max)
}
