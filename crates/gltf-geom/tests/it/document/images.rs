//! Images, wherever their bytes are.

use std::fs;

use gltf_geom::material::Image;
use gltf_geom::{Asset, Options};
use serde_json::json;

use crate::fixture::{Model, refused};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

fn image<'a>(asset: &'a Asset<'a>, index: usize) -> Image<'a> {
    asset.images().unwrap().get(index).unwrap()
}

fn with_uris(uris: &[&str]) -> Model {
    let images = uris.iter().map(|uri| json!({"uri": uri})).collect();
    Model::triangle().with("/images", images)
}

#[test]
fn bytes_come_from_a_view_a_data_uri_or_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let large: Vec<u8> = PNG
        .iter()
        .copied()
        .chain((0..300_001_u32).map(|n| (n % 251) as u8))
        .collect();
    fs::create_dir(folder.path().join("maps")).unwrap();
    fs::write(folder.path().join("maps/a b.jpg"), &large).unwrap();
    let mut model = with_uris(&[
        "maps/a%20b.jpg",
        "data:image/x;base64,iVBORw0KGgo=",
        "data:image/x,abc",
    ]);
    let view = model.view(&large, json!({}));
    model.add(
        "images",
        json!({"bufferView": view, "mimeType": "image/jpeg"}),
    );

    for name in ["m.glb", "m.gltf"] {
        let asset = Asset::open(model.write(folder.path(), name)).unwrap();
        let expected = [
            (&large[..], "image/png"),
            (PNG, "image/png"),
            (b"abc", "image/x"),
            (&large, "image/png"),
        ];
        for (image, (bytes, media_type)) in asset.images().unwrap().zip(expected) {
            let mut copy = Vec::new();
            image.write_to(&mut copy).unwrap();
            assert!(
                copy == bytes && image.bytes().unwrap() == bytes,
                "{image:?}"
            );
            assert_eq!(image.length().unwrap(), bytes.len() as u64);
            assert_eq!(image.media_type().unwrap().unwrap(), media_type);
            assert_eq!(image.file().unwrap().is_some(), image.index() == 0);
            assert_eq!(image.uri().is_some(), image.index() == 0);
        }
        assert_eq!(
            image(&asset, 3).declared_media_type().unwrap(),
            "image/jpeg"
        );
    }
}

#[test]
fn files_must_be_in_the_folder_or_the_root_and_a_missing_one_costs_only_itself() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.png"), PNG).unwrap();
    let model = with_uris(&["../out.png", "gone.png", "scheme:a.png", "late.png"]);
    let path = model.write(folder.path(), "inner/m.glb");

    let asset = Asset::open(&path).unwrap();
    refused(image(&asset, 0).bytes(), "/images/0", "outside");
    refused(image(&asset, 0).file(), "/images/0", "outside");
    refused(image(&asset, 1).length(), "/images/1", "gone.png");
    refused(image(&asset, 2).bytes(), "/images/2", "never the network");
    fs::write(path.with_file_name("late.png"), PNG).unwrap();
    assert_eq!(image(&asset, 3).bytes().unwrap(), PNG);
    assert!(asset.decode().is_ok());

    let asset = Options::new().root(folder.path()).open(&path).unwrap();
    assert_eq!(image(&asset, 0).bytes().unwrap(), PNG);
    refused(image(&model.asset(), 3).bytes(), "/images/3", "no folder");
}

#[test]
fn the_resolver_finds_images() {
    let options = Options::new().resolver(|name| Ok(name.as_bytes().to_vec()));
    let asset = options
        .open_bytes(with_uris(&["../a%20b.png"]).glb())
        .unwrap();
    assert_eq!(*image(&asset, 0).bytes().unwrap(), *b"../a b.png");
}

#[test]
fn a_copy_is_charged_to_the_budget_and_streaming_is_not() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.png"), [0; 2000]).unwrap();
    let path = with_uris(&["a.png"]).write(folder.path(), "m.glb");
    let asset = Options::new().max_bytes(1999).open(path).unwrap();
    refused(image(&asset, 0).bytes(), "/images/0", "budget");
    image(&asset, 0).write_to(std::io::sink()).unwrap();
}
