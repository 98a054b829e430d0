//! Upload plans and vertex layouts. gltf-geom-drivers runs the same models on real drivers.

mod formats;
mod models;
mod plans;
mod rules;
mod vertices;
