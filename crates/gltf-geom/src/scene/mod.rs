//! World geometry: what a viewer draws once nodes, instances, morphs and skins are applied.
//!
//! ```
//! use gltf_geom::scene::{Flatten, Pose, Want};
//!
//! let asset = gltf_geom::Asset::open("samples/torus.glb")?;
//! let mesh = asset.flatten(&Pose::new(), &Flatten::new().normals(Want::Always))?;
//! assert_eq!(mesh.triangles.len(), 1024);
//! assert_eq!(mesh.bounds()?.unwrap().max[0], 1.4);
//! # Ok::<(), gltf_geom::Error>(())
//! ```
//!
//! To keep instancing, or to pose on the GPU, use [`Asset::posed`](crate::Asset::posed) or the
//! file's own [`Node`]s, [`Skin`]s and [`Animation`]s.

mod animation;
mod bounds;
mod camera;
mod channels;
mod faults;
mod flatten;
mod graph;
mod hierarchy;
mod instances;
mod light;
mod nodes;
mod placement;
mod pose;
mod posed;
mod rig;
mod skin;
mod transform;
mod tree;
mod values;
mod world;

pub(crate) use animation::duration;
pub use animation::{AnimationId, DecodedAnimation, DecodedChannel, Interpolation, Property};
pub use camera::{Camera, Projection};
pub use channels::{Animation, Channel};
pub use flatten::{Flatten, Poser, Want};
pub use light::{Light, LightKind};
pub use nodes::{InstanceArrays, Node, Scene, Skin};
pub use placement::Placement;
pub use pose::Pose;
pub use posed::PosedScene;
pub use transform::Transform;
pub use world::{
    Attribute, AttributeValues, Bounds, Joint, MeshRange, MeshView, SampleNormals, Samples,
    Skeleton, SurfaceMaterial, Texturing, WorldMesh,
};
