//! Uploads by the plan to real drivers, and compares what their shaders receive with the CPU's
//! values. A missing driver is a failure.

#[cfg(feature = "wgpu")]
mod bindings;
mod comparison;
#[cfg(any(target_os = "linux", windows))]
mod direct;
#[cfg(windows)]
mod direct3d;
#[path = "../../../gltf-geom/tests/it/fixture.rs"]
mod fixture;
#[path = "../../../gltf-geom/tests/it/gpu/models.rs"]
mod models;
#[cfg(target_os = "linux")]
mod opengl;
#[cfg(target_os = "linux")]
mod vulkan;
#[cfg(unix)]
mod webgl;
#[cfg(feature = "wgpu")]
mod webgpu;

use std::path::{Path, PathBuf};

use comparison::{Driver, compare};
use gltf_geom::Asset;
use gltf_geom::gpu::PlanOptions;

/// These options with nothing optional, and then with all that the device has, if it has any.
fn with_optional_features(driver: &dyn Driver, plain: [PlanOptions; 2]) -> Vec<PlanOptions> {
    let (mut all, names) = (plain.to_vec(), driver.optional_features());
    if !names.is_empty() {
        all.extend(plain.map(|options| names.iter().fold(options, PlanOptions::allow)));
    }
    all
}

/// The default plan first, then those with integers kept or optional formats.
fn attribute_plans(driver: &dyn Driver) -> Vec<PlanOptions> {
    let plain = [false, true].map(|keep| PlanOptions::new(driver.api()).keep_integers(keep));
    with_optional_features(driver, plain)
}

fn attributes(driver: &mut dyn Driver) {
    for model in [
        models::every_format(),
        models::every_value(),
        models::every_awkward_layout(),
        models::interleaved(),
    ] {
        for options in attribute_plans(driver) {
            let totals = compare(driver, &model.asset(), options).unwrap();
            assert!(totals.values > 0);
        }
    }
}

fn topologies(driver: &mut dyn Driver) {
    let asset = models::every_topology().asset();
    let plain = [false, driver.restarts()]
        .map(|restart| PlanOptions::new(driver.api()).primitive_restart(restart));
    for options in with_optional_features(driver, plain) {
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
        let plans = attribute_plans(driver).into_iter();
        let outcomes = plans.map(|options| compare(driver, &asset, options));
        match outcomes.collect::<anyhow::Result<Vec<_>>>() {
            Ok(totals) => {
                passed += 1;
                values += totals[0].values;
                draws += totals[0].visible_draws;
            }
            Err(error) => failures.push(format!("{}: {error}", path.display())),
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

#[cfg(target_os = "linux")]
on_driver!(direct_gl, opengl::OpenGl::desktop());
#[cfg(target_os = "linux")]
on_driver!(direct_gles, opengl::OpenGl::es());
#[cfg(target_os = "linux")]
on_driver!(direct_vulkan, vulkan::Vulkan::open().unwrap());
#[cfg(windows)]
on_driver!(direct_d3d11, direct3d::Direct3d::open().unwrap());
#[cfg(feature = "wgpu")]
on_driver!(wgpu_vulkan, webgpu::Wgpu::open(wgpu::Backends::VULKAN));
#[cfg(feature = "wgpu")]
on_driver!(wgpu_gl, webgpu::Wgpu::open(wgpu::Backends::GL));
#[cfg(unix)]
on_driver!(chromium, webgl::Chromium::open());
