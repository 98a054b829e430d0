//! Decides which lists of values to read, and which faults to look for in each.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::compressed::draco_vertices;
use super::loss::is_lossy;
use super::{Data, has_values, is_set};
use crate::accessor::{DracoList, Layout};
use crate::check::rules::{Demand, Purpose};
use crate::element::ComponentType;
use crate::error::Result;
use crate::memory;
use crate::source::Place;

/// Something that can be wrong with an element.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValueFault {
    NotFinite,
    NotUnit,
    Sign,
    Unclamped,
    Negative,
    NotRising,
    Quaternion,
    /// Like `Quaternion`, in the second of every three elements.
    SplineQuaternion,
    NotAffine,
    OutOfRange,
    /// Like `OutOfRange`, where the restart value is allowed.
    OutOfRangeInStrip,
    Restart,
    Degenerate,
}

impl Purpose {
    pub(super) fn faults(self) -> &'static [ValueFault] {
        use ValueFault::*;
        match self {
            Self::Normals => &[NotUnit],
            Self::Tangents => &[NotUnit, Sign],
            Self::Colors => &[Unclamped],
            Self::Times => &[Negative, NotRising],
            Self::Rotations { is_spline: true } => &[SplineQuaternion],
            Self::Rotations { .. } | Self::InstanceRotations => &[Quaternion],
            Self::Matrices => &[NotAffine],
            Self::Indices {
                may_restart: true, ..
            } => &[OutOfRangeInStrip],
            Self::Indices {
                is_triangles: true, ..
            } => &[OutOfRange, Restart, Degenerate],
            Self::Indices { .. } => &[OutOfRange, Restart],
        }
    }
}

/// Which of an accessor's lists a job reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Values,
    /// What an engine without the decoder reads in place of compressed values.
    Fallback,
    SparseIndices,
}

/// One list of values, and all that is asked of it.
pub(super) struct Job {
    pub layout: Layout,
    pub list: List,
    /// What indices must stay below: the least that any user allows.
    pub limit: u64,
    pub has_bounds: bool,
    /// The `min` and `max` of a list of several pieces, so that their text is parsed once.
    pub declared: OnceLock<Box<[Option<Vec<f64>>; 2]>>,
    pub is_lossy: bool,
    faults: u16,
    fallback: Option<u32>,
}

impl Job {
    pub fn seeks(&self, fault: ValueFault) -> bool {
        self.faults & 1 << fault as u16 != 0
    }

    pub fn is_needed(&self) -> bool {
        self.faults != 0 || self.has_bounds
    }

    fn seek(&mut self, faults: &[ValueFault], limit: Option<u64>) {
        faults
            .iter()
            .for_each(|&fault| self.faults |= 1 << fault as u16);
        self.limit = self.limit.min(limit.unwrap_or(u64::MAX));
    }
}

#[derive(Default)]
pub(super) struct Plan {
    pub jobs: Vec<Job>,
    /// Each demand, with a job that answers it.
    pub answers: Vec<(Demand, u32)>,
    by_accessor: Vec<Option<u32>>,
    /// Primitives may share an accessor and yet have Draco streams of their own.
    by_stream: HashMap<Layout, Option<u32>>,
}

impl Plan {
    pub fn of(data: &mut Data<'_>) -> Result<Self> {
        let (accessors, demands) = (
            data.source.document.accessors.len(),
            std::mem::take(&mut data.survey.demands),
        );
        let mut plan = Self {
            jobs: memory::prepared(accessors)?,
            answers: memory::prepared(demands.len())?,
            ..Self::default()
        };
        for accessor in 0..accessors {
            let job = plan.add_accessor(data, accessor);
            memory::push(&mut plan.by_accessor, job)?;
        }
        demands
            .into_iter()
            .for_each(|demand| plan.add_demand(data, demand));
        Ok(plan)
    }

    fn add_accessor(&mut self, data: &mut Data<'_>, accessor: usize) -> Option<u32> {
        let is_used = data.survey.is_accessor_used[accessor];
        match data
            .has_sound_views(accessor)
            .then(|| Layout::of(data.source, accessor))?
        {
            Ok(layout) if is_used || has_values(&layout) => return self.add_values(data, layout),
            Err(error) if is_used => data.log.refusal(error),
            _ => {}
        }
        None
    }

    fn add_values(&mut self, data: &mut Data<'_>, layout: Layout) -> Option<u32> {
        // Zeros are not looked at, but the reader would have to produce them.
        if !data.afford(&layout) || !has_values(&layout) {
            return None;
        }
        if let Some(sparse) = layout.sparse() {
            let job = self.add(data, sparse.indices.clone(), List::SparseIndices);
            self.jobs[job as usize].seek(
                &[ValueFault::NotRising, ValueFault::OutOfRange],
                Some(sparse.bound as u64),
            );
        }
        let fallback = fallback_of(data, &layout).filter(|fallback| data.afford(fallback));
        let fallback = fallback.map(|fallback| self.add(data, fallback, List::Fallback));
        let job = self.add(data, layout, List::Values);
        self.jobs[job as usize].fallback = fallback;
        Some(job)
    }

    fn add(&mut self, data: &Data<'_>, layout: Layout, list: List) -> u32 {
        let format = layout.format();
        let json = layout
            .accessor()
            .map(|index| data.source.document.accessors[index].lenient());
        // A Draco stream may hold another type than the one that the bounds are given in.
        let has_bounds = json
            .filter(|_| list != List::SparseIndices && !is_draco_faces(data, &layout))
            .is_some_and(|json| {
                (json.min.is_present() || json.max.is_present())
                    && json.format().is_ok_and(|own| {
                        (own.element, own.component) == (format.element, format.component)
                    })
            });
        let is_float = format.component == ComponentType::F32 && list != List::SparseIndices;
        self.jobs.push(Job {
            is_lossy: is_lossy(data.source, &layout),
            layout,
            list,
            limit: u64::MAX,
            has_bounds,
            declared: OnceLock::new(),
            faults: u16::from(is_float) << ValueFault::NotFinite as u16,
            fallback: None,
        });
        self.jobs.len() as u32 - 1
    }

    fn add_demand(&mut self, data: &mut Data<'_>, demand: Demand) {
        let own = demand
            .accessor
            .and_then(|accessor| self.by_accessor[accessor]);
        if let Some(fallback) = own.and_then(|job| self.jobs[job as usize].fallback) {
            self.answer(demand, fallback);
        }
        match in_stream(data, demand) {
            Some((layout, demand)) => {
                let job = match own.filter(|&job| self.jobs[job as usize].layout == layout) {
                    None => self.add_stream(data, layout),
                    own => own,
                };
                job.into_iter().for_each(|job| self.answer(demand, job));
            }
            None => own.into_iter().for_each(|job| self.answer(demand, job)),
        }
    }

    fn add_stream(&mut self, data: &mut Data<'_>, layout: Layout) -> Option<u32> {
        if let Some(&job) = self.by_stream.get(&layout) {
            return job;
        }
        let job = data
            .afford(&layout)
            .then(|| self.add(data, layout.clone(), List::Values));
        self.by_stream.insert(layout, job);
        job
    }

    fn answer(&mut self, demand: Demand, job: u32) {
        let limit = match demand.purpose {
            Purpose::Indices { vertices, .. } => vertices,
            _ => None,
        };
        self.jobs[job as usize].seek(demand.purpose.faults(), limit);
        self.answers.push((demand, job));
    }
}

/// Draco numbers the vertices anew, and encoders leave the indices' old `min` and `max` in place.
fn is_draco_faces(data: &Data<'_>, layout: &Layout) -> bool {
    let meshes = &data.source.document.meshes;
    let feeder = layout
        .accessor()
        .and_then(|index| data.source.draco_feeding(index));
    matches!(layout.places().next(), Some(Place::Draco { .. }))
        && feeder.is_some_and(|(mesh, index)| {
            meshes[mesh].lenient().primitives[index]
                .lenient()
                .indices
                .position()
                == layout.accessor()
        })
}

fn fallback_of(data: &Data<'_>, layout: &Layout) -> Option<Layout> {
    let view = data.source.document.accessors[layout.accessor()?]
        .lenient()
        .buffer_view;
    is_set(&data.survey.is_range_sound, view).then(|| layout.in_fallback(data.source).ok()?)?
}

/// What a demand is for if its primitive's Draco stream supplies that, and the demand on it.
fn in_stream(data: &Data<'_>, mut demand: Demand) -> Option<(Layout, Demand)> {
    let list = match demand.purpose {
        Purpose::Indices { .. } => DracoList::Faces,
        purpose => DracoList::Attribute(purpose.attribute()?),
    };
    let primitive = data.source.document.meshes[demand.user.0]
        .lenient()
        .primitives[demand.user.1]
        .lenient();
    primitive.draco()?;
    if !data.has_sound_stream(primitive)
        || demand
            .accessor
            .is_some_and(|index| !data.has_sound_views(index))
    {
        return None;
    }
    let layout = Layout::in_primitive(data.source, primitive, list, demand.accessor).ok()??;
    matches!(layout.base()?.place, Place::Draco { .. }).then_some(())?;
    if let Purpose::Indices { vertices, .. } = &mut demand.purpose {
        *vertices = draco_vertices(data, primitive);
    }
    Some((layout, demand))
}

impl Purpose {
    /// The name of the attribute, if this is the purpose of one.
    pub(super) fn attribute(self) -> Option<&'static str> {
        match self {
            Self::Normals => Some("NORMAL"),
            Self::Tangents => Some("TANGENT"),
            Self::Colors => Some("COLOR_0"),
            _ => None,
        }
    }
}
