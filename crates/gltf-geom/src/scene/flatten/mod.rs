//! Flattens a posed scene to one mesh, in four steps. Each uses only those before it.
//!
//! 1. [`plan`] decides from the JSON which attributes the mesh gets, and lists the reads.
//! 2. [`load`] makes those reads, and numbers each primitive's vertices. [`ranges`] then gives
//!    every placed primitive its stretch of the output, and [`bindings`] its joints.
//! 3. [`deform`] works out one pose's matrices, windings and materials, and [`tangents`] the
//!    tangents that follow its morph weights.
//! 4. [`vertices`], [`indices`], [`columns`] and [`colors`] write the output.
//!
//! [`prepared`] keeps the results of the first two, and runs the last two for each pose.

mod bindings;
mod colors;
mod columns;
mod deform;
mod indices;
mod load;
mod material;
mod morph;
mod named;
mod options;
mod plan;
mod poser;
mod prepared;
mod ranges;
mod skinning;
mod space;
mod tangents;
mod topology;
mod vertices;
mod warnings;

pub use options::{Flatten, Want};
pub use poser::Poser;
