//! Geometry for a graphics API: its formats, an upload plan, and vertices in your own layout.
//!
//! A GPU decodes normalized integers by itself, so the fastest conversion is none. An
//! [`UploadPlan`] uses the file's bytes wherever the API can fetch them, and repacks the rest.
//!
//! ```
//! use gltf_geom::gpu::Api;
//!
//! # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
//! let plan = asset.upload_plan(Api::Vulkan)?;
//! let mut mapped = vec![0; plan.size()];
//! plan.write_into(&mut mapped)?;
//!
//! let normal = plan.primitives()[0].attribute("NORMAL").unwrap();
//! let format = Api::Vulkan.vertex_format(normal.format).unwrap();
//! assert_eq!((&*format.name, format.number), ("VK_FORMAT_R8G8B8A8_SNORM", 38));
//! assert_eq!(normal.repack, None);
//! # Ok::<(), gltf_geom::Error>(())
//! ```
//!
//! If your pipeline dictates the layout instead, start at [`VertexLayout`].

mod api;
mod arena;
mod attribute;
mod description;
mod dictated;
mod draw;
mod encode;
mod format;
mod interleave;
mod json;
mod layout;
mod options;
mod plan;
mod segment;
mod skin;
mod split;
mod vertices;
#[cfg(feature = "wgpu")]
mod wgpu;

#[cfg(feature = "wgpu")]
pub use self::wgpu::WgpuBuffer;
pub use api::{Api, Constant};
pub use attribute::{Attribute, Binding};
pub use description::Description;
pub use draw::{Draw, Indices};
pub use format::{Encoding, VertexFormat};
pub use layout::{Field, VertexLayout};
pub use options::PlanOptions;
pub use plan::{PlannedPrimitive, UploadPlan};
pub use segment::{Origin, Repack, Segment};
pub use vertices::Vertices;
