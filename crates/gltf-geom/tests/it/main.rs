//! The library as its users see it. All the tests are one program, which is quicker to build.

mod allocator;
mod budget;
mod check;
#[cfg(feature = "convert")]
mod convert;
mod damage;
mod document;
#[cfg(feature = "draco")]
mod draco;
mod entry_points;
mod exercise;
mod explain;
#[cfg(not(any(feature = "draco", feature = "meshopt")))]
mod features_off;
mod files;
mod fixture;
mod flatten;
mod gpu;
mod layers;
mod layouts;
#[cfg(feature = "meshopt")]
mod meshopt;
mod multipliers;
mod policy;
mod posing;
mod reads;
mod remote;
mod scene;
mod scene_faults;
mod sharing;
mod specimens;
mod stores;
mod streams;
mod tangents;
mod topology;
mod world;
