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
//! To keep instancing, or to pose on the GPU, use [`Asset::posed`](crate::Asset::posed) and the
//! plain data of [`Node`], [`Skin`] and [`Animation`].

mod animation;
mod faults;
mod flatten;
mod graph;
mod hierarchy;
mod instances;
mod placement;
mod pose;
mod posed;
mod sample;
mod skin;
mod transform;
mod tree;
mod values;
mod world;

pub(crate) use animation::duration;
pub use animation::{Animation, AnimationId, Channel, Interpolation, Property};
pub use flatten::{Flatten, Poser, Want};
pub use placement::Placement;
pub use pose::Pose;
pub use posed::PosedScene;
pub use sample::Samples;
pub use skin::Skin;
pub(crate) use skin::skins;
pub use transform::Transform;
pub use tree::{Node, Scene};
pub(crate) use tree::{nodes, scenes};
pub use world::{Bounds, MeshRange, MeshView, WorldMesh};
