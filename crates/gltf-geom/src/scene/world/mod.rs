//! The flattened mesh, and what can be done with it once its file is closed.

mod attribute;
mod clean;
mod duplicates;
mod mesh;
mod picking;
mod sample;
mod skeleton;
mod texturing;
mod weld;

pub use attribute::{Attribute, AttributeValues};
pub use mesh::{Bounds, MeshRange, MeshView, WorldMesh};
pub use sample::{SampleNormals, Samples};
pub(super) use skeleton::JointSource;
pub use skeleton::{Joint, Skeleton};
pub use texturing::{SurfaceMaterial, Texturing};
