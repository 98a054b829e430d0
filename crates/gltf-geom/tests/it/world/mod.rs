//! What a flattened mesh offers to data sets: welding, attributes by name, samples, rigs and colour.

mod attributes;
#[cfg(feature = "textures")]
mod colors;
mod rigs;
mod samples;
mod welding;

use gltf_geom::scene::{Attribute, AttributeValues, Flatten, Pose, WorldMesh};

use crate::fixture::Model;

fn flatten(model: &Model, options: Flatten) -> WorldMesh {
    model.asset().flatten(&Pose::new(), &options).unwrap()
}

fn values<'a>(attributes: &'a [Attribute<'_>], name: &str) -> &'a AttributeValues<'a> {
    &attributes.iter().find(|it| it.name == name).unwrap().values
}

fn integers<'a>(attributes: &'a [Attribute<'_>], name: &str) -> &'a [i64] {
    match values(attributes, name) {
        AttributeValues::Integers(values) => values,
        other => panic!("{other:?}"),
    }
}

fn floats<'a>(attributes: &'a [Attribute<'_>], name: &str) -> &'a [f32] {
    match values(attributes, name) {
        AttributeValues::Floats(values) => values,
        other => panic!("{other:?}"),
    }
}
