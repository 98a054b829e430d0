//! What an upload plan may rely on, and what it should hold.

use std::collections::BTreeSet;

use super::{Api, Constant, VertexFormat};
use crate::error::{Error, Result};

/// Makes an [`UploadPlan`](super::UploadPlan) other than an [`Api`]'s default, which relies on no
/// optional feature and gives a shader floats for everything but joints.
///
/// ```
/// use gltf_geom::gpu::{Api, PlanOptions};
///
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// let options = PlanOptions::new(Api::WebGpu).keep_integers(true).attribute("POSITION");
/// let plan = asset.upload_plan(options)?;
/// assert_eq!(plan.primitives()[0].attributes.len(), 1);
/// assert_eq!(plan.repacked_vertex_bytes(), 0);
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct PlanOptions {
    pub(super) api: Api,
    pub(super) keep_integers: bool,
    pub(super) restart: bool,
    pub(super) skip_unusable: bool,
    allowed: BTreeSet<String>,
    attributes: Option<BTreeSet<String>>,
}

impl PlanOptions {
    /// The defaults for an API.
    pub fn new(api: Api) -> Self {
        Self {
            api,
            keep_integers: false,
            restart: api != Api::WebGpu,
            skip_unusable: false,
            allowed: BTreeSet::new(),
            attributes: None,
        }
    }

    /// Whether integers that are not normalized, such as most quantized positions, reach the
    /// shader as integers. Outside OpenGL, WebGL and Metal that saves repacking them as floats.
    pub fn keep_integers(mut self, keep: bool) -> Self {
        self.keep_integers = keep;
        self
    }

    /// Whether a draw may use primitive restart. If not, strips that hold restart values become
    /// lists. It is on by default except for WebGPU, because wgpu's OpenGL back end takes the
    /// restart value for a vertex.
    pub fn primitive_restart(mut self, restart: bool) -> Self {
        self.restart = restart;
        self
    }

    /// Lets the plan use an optional vertex format, index type or topology that your device has,
    /// by its [`Constant::name`]; or indices of 2²⁴ and more in Vulkan, by `fullDrawIndexUint32`.
    pub fn allow(mut self, name: impl Into<String>) -> Self {
        self.allowed.insert(name.into());
        self
    }

    /// Only this attribute, and any others named by further calls, wherever a primitive or one of
    /// its morph targets has it.
    pub fn attribute(mut self, name: impl Into<String>) -> Self {
        self.attributes.get_or_insert_default().insert(name.into());
        self
    }

    /// Whether an attribute other than `POSITION` that cannot be used is left out of its primitive
    /// and listed in [`UploadPlan::left_out`](super::UploadPlan::left_out). By default it is an error.
    pub fn skip_unusable(mut self, skip: bool) -> Self {
        self.skip_unusable = skip;
        self
    }

    /// Fails unless the device is known to take this index.
    pub(super) fn require_index(&self, largest: u32) -> Result<()> {
        match self.api.index_limit() {
            Some((feature, limit)) if largest > limit && !self.allowed.contains(feature) => {
                let (found, api) = (format_args!("an index of {largest}"), self.api);
                let expected = format!("at most {limit}, unless the plan allows {api}'s {feature}");
                Err(Error::invalid(found, expected))
            }
            _ => Ok(()),
        }
    }

    /// Fails if an allowed name is not the API's, as a misspelt one is.
    pub(super) fn require_known_names(&self) -> Result<()> {
        let is_known = |name: &&String| {
            self.api.constants().any(|constant| constant.name == **name)
                || self
                    .api
                    .index_limit()
                    .is_some_and(|(feature, _)| feature == *name)
        };
        self.allowed
            .iter()
            .find(|name| !is_known(name))
            .map_or(Ok(()), |name| {
                Err(Error::usage(format_args!(
                    "{} has no format, index type or topology named {name}",
                    self.api
                )))
            })
    }

    /// Whether every attribute is planned, and one that cannot be used is an error.
    pub(super) fn takes_all_attributes(&self) -> bool {
        self.attributes.is_none() && !self.skip_unusable
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        self.attributes
            .as_ref()
            .is_none_or(|names| names.contains(name))
    }

    pub(super) fn can_use(&self, constant: Option<Constant>) -> bool {
        constant.is_some_and(|constant| !constant.optional || self.allowed.contains(&constant.name))
    }

    /// This format or, failing that, one whose fourth component covers the padding of a triple.
    pub(super) fn fetchable(&self, format: VertexFormat) -> Option<VertexFormat> {
        // Names are slow to spell, and only an optional format needs its own.
        let is_usable = |format: &VertexFormat| match format.is_optional(self.api) {
            true => !self.allowed.is_empty() && self.can_use(self.api.vertex_format(*format)),
            false => format.number(self.api).is_some(),
        };
        let widened = (format.components == 3).then_some(VertexFormat::new(format.encoding, 4));
        [format].into_iter().chain(widened).find(is_usable)
    }
}

impl From<Api> for PlanOptions {
    fn from(api: Api) -> Self {
        Self::new(api)
    }
}
