//! Fits a vertex's joints and weights to the fields of a layout, so that the weights total 1.
//!
//! A shader sums its joints' matrices by weight. If the total is not exactly 1, the vertex moves
//! towards or away from the origin of the world, by more the further it is from it.

use super::attribute::normalized_by_name;
use super::split::covering;
use super::{Encoding, Field, VertexLayout};
use crate::accessor::{Layout, Pieces, ReadBuffer, Schedule};
use crate::decode::no_attribute;
use crate::element::ElementType::Vec4;
use crate::error::Result;
use crate::kernel::apportion;
use crate::memory::{self, Budget, Output, PIECE};
use crate::mesh::{Primitive, Semantic};

/// The joints and weights of a primitive whose stored ones will not do for a layout.
pub(super) struct Skin {
    /// How many influences each of the layout's sets holds.
    widths: Vec<usize>,
    /// Whether the file has more influences than the layout.
    is_reduced: bool,
    /// What a weight of 1 is as a stored integer, or 1 for floats.
    stored_one: u32,
    /// The first vertex in `influences`.
    first: usize,
    /// A weight and its joint, for each influence of each vertex.
    influences: Output<[f32; 2]>,
}

impl Skin {
    /// `None` if the stored values can be written as they are. `origins` are the vertices in use.
    pub fn of(
        layout: &VertexLayout,
        primitive: Primitive<'_>,
        origins: Option<&[u32]>,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>> {
        let mut widths: Vec<usize> = (0..)
            .map_while(|set| {
                let fields = layout.fields_for(Semantic::Weights(set));
                fields.map(|field| field.format.components.into()).min()
            })
            .collect();
        if widths.is_empty() {
            return Ok(None);
        }
        let stored = |semantic: Semantic| -> Result<Option<Layout>> {
            let name = semantic.name();
            let Some(layout) = primitive.layout(None, &name)? else {
                return Ok(None);
            };
            let layout = normalized_by_name(&name, layout).require(&[Vec4]);
            let layout = layout.map_err(|error| primitive.blame_attribute(None, &name, error))?;
            Ok(Some(origins.map_or_else(
                || layout.clone(),
                |used| covering(&layout, used),
            )))
        };
        let mut layouts = Vec::new();
        while let Some(weights) = stored(Semantic::Weights(layouts.len()))? {
            layouts.push(weights);
        }
        let sets = layouts.len();
        widths.truncate(sets);
        let kept: usize = widths.iter().sum();
        let is_reduced = kept < 4 * sets;
        let mut fields =
            (0..widths.len()).flat_map(|set| layout.fields_for(Semantic::Weights(set)));
        if !is_reduced && !fields.any(|field| steps(field.format.encoding).is_some()) {
            return Ok(None);
        }
        if is_reduced && layout.fields_for(Semantic::Joints(0)).next().is_some() {
            for joints in (0..sets).map(Semantic::Joints) {
                let missing = || no_attribute(&joints.name(), primitive.attribute_names());
                layouts.push(stored(joints)?.ok_or_else(missing)?.unnormalized());
            }
        }

        let (source, format) = (primitive.source, layouts[0].format());
        for layout in &layouts {
            layout.spend(budget, size_of::<[f32; 4]>())?;
        }
        source.unpack(layouts.iter().flat_map(Layout::places), budget)?;
        let (count, size) = (layouts[0].count(), kept * size_of::<[f32; 2]>());
        budget.spend(count as u64, size)?;
        // Each piece of a sparse accessor goes through all its replacements.
        let is_sparse = layouts.iter().any(|layout| layout.sparse().is_some());
        let pieces = Pieces {
            count,
            step: if is_sparse { usize::MAX } else { PIECE / 32 },
            cost: size * layouts.len(),
        };

        let mut influences = Output::new(count * kept)?;
        let (mut out, mut schedule) = (influences.region(), Schedule::new());
        schedule.add_pieces(source, &layouts, pieces, |vertices| {
            (out.split_off(vertices.len() * kept), vertices)
        })?;
        schedule.run(|window, buffers: &mut Vec<ReadBuffer>, (out, vertices)| {
            buffers.resize_with(layouts.len(), ReadBuffer::default);
            let mut lists = Vec::new();
            for (layout, buffer) in layouts.iter().zip(buffers) {
                let values = buffer.read::<f32>(source, window, &layout.slice(vertices.clone()))?;
                lists.push(values.as_chunks::<4>().0);
            }
            let ((weights, joints), mut all) = (lists.split_at(sets), Vec::new());
            for (vertex, out) in out.take().chunks_exact_mut(kept).enumerate() {
                all.clear();
                for (set, weights) in weights.iter().enumerate() {
                    let joints = joints.get(set).map_or([0.0; 4], |joints| joints[vertex]);
                    all.extend((0..4).map(|n| [weights[vertex][n], joints[n]]));
                }
                keep_largest(&mut all, out);
            }
            Ok(())
        })?;
        Ok(Some(Self {
            widths,
            is_reduced,
            stored_one: if format.normalized {
                format.component.divisor()
            } else {
                1
            },
            first: layouts[0].first(),
            influences,
        }))
    }

    /// A field's components for each of these stored vertices, unless the stored ones will do.
    pub fn values(
        &self,
        field: &Field,
        vertices: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Option<Vec<f32>>> {
        let encoding = field.format.encoding;
        let (set, is_joints) = match Semantic::from_name(&field.name) {
            Some(Semantic::Joints(set)) if self.is_reduced => (set, true),
            Some(Semantic::Weights(set)) if self.is_reduced || steps(encoding).is_some() => {
                (set, false)
            }
            _ => return Ok(None),
        };
        let Some(&width) = self.widths.get(set).filter(|_| field.target.is_none()) else {
            return Ok(None);
        };
        // What a weight of 1 becomes, and then what that is divided by.
        let scale = match steps(encoding) {
            _ if is_joints => None,
            Some(steps) => Some((steps, steps)),
            None => (encoding.is_integer() && self.stored_one > 1).then_some((self.stored_one, 1)),
        };
        let (start, kept) = (
            self.widths[..set].iter().sum::<usize>(),
            self.widths.iter().sum(),
        );
        let components = usize::from(field.format.components);
        let mut values = memory::prepared(vertices.len() * components)?;
        let (mut row, mut remainders) = (Vec::new(), Vec::new());
        for vertex in vertices {
            let influences = &self.influences[(vertex - self.first) * kept..][..kept];
            row.clear();
            row.extend(influences.iter().map(|pair| pair[usize::from(is_joints)]));
            if let Some((total, divisor)) = scale
                && apportion(&mut row, total, &mut remainders)
            {
                row.iter_mut().for_each(|share| *share /= divisor as f32);
            }
            let own = row[start..][..width].iter().copied();
            values.extend(own.chain([0.0; 4]).take(components));
        }
        Ok(Some(values))
    }
}

/// The integer that stands for 1, in an encoding whose steps are coarser than a float's.
fn steps(encoding: Encoding) -> Option<u32> {
    let component = encoding.component()?;
    (encoding.is_normalized() && component.size() < 4).then(|| component.divisor())
}

/// Fills `out` with the heaviest influences. If that drops no weight, they keep order and value.
fn keep_largest(all: &mut [[f32; 2]], out: &mut [[f32; 2]]) {
    if all[out.len()..].iter().all(|[weight, _]| *weight == 0.0) {
        return out.copy_from_slice(&all[..out.len()]);
    }
    all.sort_by(|a, b| b[0].total_cmp(&a[0]));
    let total: f32 = all[..out.len()]
        .iter()
        .map(|[weight, _]| weight.max(0.0))
        .sum();
    for (out, &[weight, joint]) in out.iter_mut().zip(&*all) {
        *out = if weight <= 0.0 {
            [0.0; 2]
        } else {
            [weight / total, joint]
        };
    }
}
