//! Uploads by the plan to real drivers, and compares what their shaders receive with the CPU's
//! values. A missing driver is a failure.

mod bindings;
mod comparison;
#[path = "../../../gltf-geom/tests/it/fixture.rs"]
mod fixture;
#[path = "../../../gltf-geom/tests/it/gpu/models.rs"]
mod models;
mod native;
mod webgl;

use std::path::{Path, PathBuf};

use comparison::{Driver, compare};
use gltf_geom::Asset;
use gltf_geom::gpu::PlanOptions;

/// The default plan, and the one with integers kept.
fn both_plans(driver: &dyn Driver) -> [PlanOptions; 2] {
    [false, true].map(|keep| PlanOptions::new(driver.api()).keep_integers(keep))
}

fn attributes(driver: &mut dyn Driver) {
    for model in [
        models::every_format(),
        models::every_value(),
        models::every_awkward_layout(),
        models::interleaved(),
    ] {
        for options in both_plans(driver) {
            let totals = compare(driver, &model.asset(), options).unwrap();
            assert!(totals.values > 0);
        }
    }
}

fn topologies(driver: &mut dyn Driver) {
    let asset = models::every_topology().asset();
    for options in [
        driver.api().into(),
        PlanOptions::new(driver.api()).primitive_restart(driver.restarts()),
    ] {
        let totals = compare(driver, &asset, options).unwrap();
        assert_eq!(totals.visible_draws, asset.primitives().count());
    }
}

/// Every model in the folder that `GLTF_GEOM_MODELS` names.
fn folder(driver: &mut dyn Driver) {
    let folder =
        std::env::var_os("GLTF_GEOM_MODELS").expect("GLTF_GEOM_MODELS names a folder of models");
    let (mut passed, mut values, mut draws, mut failures) = (0, 0, 0, Vec::new());
    for path in models_in(Path::new(&folder)) {
        let asset = match Asset::open(&path).and_then(|asset| asset.decode().map(|_| asset)) {
            Ok(asset) => asset,
            Err(error) => {
                println!(
                    "not compared, since the CPU refuses it: {}: {error}",
                    path.display()
                );
                continue;
            }
        };
        match both_plans(driver).map(|options| compare(driver, &asset, options)) {
            [Ok(totals), Ok(_)] => {
                (passed, values, draws) = (
                    passed + 1,
                    values + totals.values,
                    draws + totals.visible_draws,
                )
            }
            [Err(error), _] | [_, Err(error)] => {
                failures.push(format!("{}: {error}", path.display()))
            }
        }
    }
    println!("{passed} models agree, in {values} values and {draws} draws that cover pixels");
    assert!(passed > 0 && failures.is_empty(), "{failures:#?}");
}

fn models_in(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        let is_model = path.extension().is_some_and(|extension| {
            ["glb", "gltf", "vrm"]
                .iter()
                .any(|known| extension == *known)
        });
        return Vec::from_iter(is_model.then(|| path.to_owned()));
    }
    let mut paths: Vec<_> = path
        .read_dir()
        .unwrap()
        .flat_map(|entry| models_in(&entry.unwrap().path()))
        .collect();
    paths.sort();
    paths
}

macro_rules! on_driver {
    ($name:ident, $open:expr) => {
        mod $name {
            use super::*;

            #[test]
            fn shaders_receive_every_format_and_layout() {
                attributes(&mut $open);
            }

            #[test]
            fn every_topology_covers_the_pixels_of_its_list() {
                topologies(&mut $open);
            }

            #[test]
            #[ignore = "needs a folder of models in GLTF_GEOM_MODELS"]
            fn a_folder_of_models_agrees() {
                folder(&mut $open);
            }
        }
    };
}

on_driver!(wgpu_vulkan, native::Wgpu::open(wgpu::Backends::VULKAN));
on_driver!(wgpu_gl, native::Wgpu::open(wgpu::Backends::GL));
on_driver!(chromium, webgl::Chromium::open());
