//! Converting: what changes, by how much, and what stays.

mod bounds;
mod damage;
mod document;
mod values;

use gltf_geom::Asset;
use gltf_geom::convert::{Compression, Convert};
use serde_json::{Value, json};

use crate::fixture::Model;

fn quantize() -> Convert {
    Convert::new().quantize(true)
}

fn compress() -> Convert {
    Convert::new().compress(Compression::Meshopt)
}

fn shrink() -> Convert {
    compress().quantize(true)
}

fn modes() -> [Convert; 5] {
    [
        Convert::new(),
        Convert::new().dequantize(true),
        compress(),
        quantize(),
        shrink(),
    ]
}

fn glb(asset: &Asset<'_>, options: &Convert) -> Vec<u8> {
    asset.convert(options).unwrap().to_glb().unwrap()
}

/// The result of converting a model, and its JSON.
fn converted(model: &Model, options: &Convert) -> (Asset<'static>, Value) {
    let asset = Asset::from_owner(glb(&model.asset(), options)).unwrap();
    let json = serde_json::from_str(&asset.json()).unwrap();
    (asset, json)
}

/// How an attribute of the first primitive is stored.
fn format_of(asset: &Asset<'_>, name: &str) -> String {
    let accessor = asset.primitive(0, 0).unwrap().attribute(name).unwrap();
    accessor.unwrap().format().to_string()
}

/// Positions with their `min` and `max`.
fn positions(model: &mut Model, points: &[[f32; 3]]) -> usize {
    let end = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).reduce(pick))
    };
    model.accessor(
        "VEC3",
        points.as_flattened(),
        json!({"min": end(f32::min), "max": end(f32::max)}),
    )
}

/// A node with a bumpy sheet of 8 by 8 vertices, whose triangles are in no useful order.
fn sheet() -> Model {
    let mut model = Model::new();
    let point = |n: u16| {
        [
            f32::from(n % 8) * 0.37,
            f32::from(n / 8) * 0.41,
            f32::from(n).sin(),
        ]
    };
    let points = positions(&mut model, &Vec::from_iter((0..64).map(point)));
    let cells = (0..49).map(|n| n * 20 % 49).map(|n: u16| n / 7 * 8 + n % 7);
    let indices = model.scalars(&Vec::from_iter(
        cells.flat_map(|n| [n + 9, n, n + 1, n + 8, n, n + 9]),
    ));
    model.mesh(json!({"attributes": {"POSITION": points}, "indices": indices}));
    model
        .with("/nodes", json!([{"mesh": 0}]))
        .with("/scenes", json!([{"nodes": [0]}]))
}
