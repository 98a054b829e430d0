//! Without the decoders: `cargo test -p gltf-geom --no-default-features --features check,gpu`.

use serde_json::{Value, json};

use crate::fixture::{Model, refused};
use crate::policy::is_the_triangle;
use crate::streams::{DRACO, Draco, EXT_MESHOPT, KHR_MESHOPT, Meshopt};

#[test]
fn draco_data_is_refused_with_the_features_name() {
    let model = Draco::named("edgebreaker").model();
    for asset in [
        model.asset(),
        model.with("/extensionsRequired", Value::Null).asset(),
    ] {
        refused(asset.decode(), "/bufferViews/0", "feature `draco`");
        refused(asset.accessor(5), "/bufferViews/0", "feature `draco`");
        asset.summary().unwrap();
    }
}

#[test]
fn meshopt_data_is_refused_with_the_features_name() {
    for extension in [EXT_MESHOPT, KHR_MESHOPT] {
        let model = Meshopt::named("floats v0").model(extension);
        let undeclared = model.clone().with("/extensionsRequired", Value::Null);
        for asset in [
            undeclared.asset(),
            model.with("/bufferViews/0/buffer", 0.into()).asset(),
        ] {
            refused(asset.decode(), "/bufferViews/0", "feature `meshopt`");
            refused(asset.view_bytes(0), "/bufferViews/0", extension);
        }
    }
}

#[test]
fn fallbacks_are_used() {
    let draco = json!({DRACO: {"bufferView": 0, "attributes": {"POSITION": 0}}});
    let meshopt = json!({EXT_MESHOPT: Meshopt::named("floats v0").extension});
    for (object, extensions) in [
        ("/meshes/0/primitives/0", draco),
        ("/bufferViews/0", meshopt),
    ] {
        let model = Model::triangle().with("/extensionsUsed", json!([DRACO, EXT_MESHOPT]));
        is_the_triangle(Ok(model
            .with(&format!("{object}/extensions"), extensions)
            .asset()));
    }
}
