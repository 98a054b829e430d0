//! EXT_mesh_gpu_instancing: a node's mesh, placed once for each element of some accessors.

use glam::DAffine3;

use super::faults::not_finite;
use super::transform::Transform;
use crate::accessor::Layout;
use crate::decode::{Plan, ReadAs, StreamId, Streams};
use crate::document::Attributes;
use crate::element::ElementType::{Vec3, Vec4};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Source;

/// The streams of one node's instances.
#[derive(Debug, Clone, Copy)]
pub(super) struct Instances {
    pub count: usize,
    pub translation: Option<StreamId>,
    pub rotation: Option<StreamId>,
    pub scale: Option<StreamId>,
}

impl Instances {
    /// Adds a node's instances to a plan. `None` if it has none, and is drawn once.
    pub fn request(source: &Source<'_>, node: usize, plan: &mut Plan<'_>) -> Result<Option<Self>> {
        let Some(attributes) = source.nodes()?[node].needing(&["extensions"])?.instancing() else {
            return Ok(None);
        };
        Self::resolve(source, attributes, plan).map_err(|error| blame(node, error))
    }

    /// Fails if any of a node's instances is NaN or infinite.
    pub fn require_finite(&self, node: usize, streams: &Streams) -> Result<()> {
        let parts = [
            ("TRANSLATION", self.translation),
            ("ROTATION", self.rotation),
            ("SCALE", self.scale),
        ];
        // Without an early exit, the loop is vectorized.
        let is_finite = |id| {
            streams
                .floats(id)
                .iter()
                .fold(true, |all, it| all & it.is_finite())
        };
        match parts.into_iter().find(|(_, id)| !id.is_none_or(is_finite)) {
            Some((name, _)) => Err(blame(node, not_finite().inside(name))),
            None => Ok(()),
        }
    }

    fn resolve(
        source: &Source<'_>,
        attributes: &Attributes,
        plan: &mut Plan<'_>,
    ) -> Result<Option<Self>> {
        let layout_of = |accessor: crate::document::Int| {
            Layout::of(
                source,
                accessor.reference("accessors", source.document.accessors.len())?,
            )
        };
        // Custom attributes alone still make instances, all in the same place.
        let Some((first, accessor)) = attributes.iter().next() else {
            return Ok(None);
        };
        let count = layout_of(accessor)
            .map_err(|error| error.inside(first))?
            .count();

        let mut stream = |name: &str, element| {
            let add = |accessor| {
                let layout = layout_of(accessor)?.require(&[element])?;
                if layout.count() != count {
                    let kind = ErrorKind::UnequalCounts {
                        count: layout.count(),
                        other: first.to_owned(),
                        expected: count,
                    };
                    return Err(Error::from(kind));
                }
                plan.add(
                    if element == Vec4 {
                        layout.into_fractions()
                    } else {
                        layout
                    },
                    ReadAs::Floats,
                )
            };
            attributes
                .get(name)
                .map(add)
                .transpose()
                .map_err(|error| error.inside(name))
        };
        let (translation, rotation) = (stream("TRANSLATION", Vec3)?, stream("ROTATION", Vec4)?);
        Ok(Some(Self {
            count,
            translation,
            rotation,
            scale: stream("SCALE", Vec3)?,
        }))
    }

    /// The transform from one instance to its node.
    pub fn matrix(&self, streams: &Streams, instance: usize) -> DAffine3 {
        fn element<const N: usize>(
            streams: &Streams,
            id: Option<StreamId>,
            instance: usize,
        ) -> Option<[f64; N]> {
            Some(streams.floats(id?).as_chunks::<N>().0[instance].map(f64::from))
        }
        let (translation, rotation) = (
            element(streams, self.translation, instance),
            element(streams, self.rotation, instance),
        );
        Transform::from_parts(
            translation,
            rotation,
            element(streams, self.scale, instance),
        )
        .affine()
    }
}

pub(super) fn blame(node: usize, error: Error) -> Error {
    error.at(format_args!(
        "/nodes/{node}/extensions/EXT_mesh_gpu_instancing/attributes"
    ))
}
