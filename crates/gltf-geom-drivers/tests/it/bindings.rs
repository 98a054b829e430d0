//! Every name and number, against the APIs' published bindings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use ash::vk;
use gltf_geom::gpu::{Api, Constant, Encoding, VertexFormat};
use gltf_geom::{ComponentType, Mode};
use serde_json::Value;

fn formats(api: Api) -> Vec<Constant> {
    VertexFormat::all()
        .filter_map(|format| api.vertex_format(format))
        .collect()
}

fn index_types(api: Api) -> Vec<Constant> {
    (5120..=5126)
        .filter_map(|code| api.index_type(ComponentType::from_code(code)?))
        .collect()
}

fn topologies(api: Api) -> Vec<Constant> {
    (0..7)
        .filter_map(|code| api.topology(Mode::from_code(code)?))
        .collect()
}

/// The source of some files of one of wgpu's dependencies, which Cargo fetches even where it cannot build it.
fn source(package: &str, files: &[&str]) -> String {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--locked"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let found = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|found| found["name"] == package)
        .unwrap();
    let folder: PathBuf = Path::new(found["manifest_path"].as_str().unwrap()).with_file_name("src");
    files
        .iter()
        .map(|file| std::fs::read_to_string(folder.join(file)).unwrap())
        .collect()
}

/// The number that ends `pub const NAME: Type = Type(12i32);` or `... = 0x0C;`.
fn constant(line: &str) -> Option<(&str, u32)> {
    let (name, rest) = line.trim().strip_prefix("pub const ")?.split_once(':')?;
    let value = rest
        .rsplit(['(', ' '])
        .next()?
        .trim_end_matches([')', ';'])
        .trim_end_matches("i32");
    Some((
        name,
        value
            .strip_prefix("0x")
            .map_or_else(|| value.parse(), |hex| u32::from_str_radix(hex, 16))
            .ok()?,
    ))
}

#[track_caller]
fn all_are_in(api: Api, count: usize, published: HashMap<&str, u32>, prefix: &str) {
    let ours = [formats(api), index_types(api), topologies(api)].concat();
    assert_eq!(ours.len(), count);
    for Constant { name, number, .. } in ours {
        assert_eq!(
            published.get(name.strip_prefix(prefix).unwrap()),
            Some(&number),
            "{name}"
        );
    }
}

#[test]
fn vulkan_agrees_with_ash() {
    let check = |ours: Vec<Constant>, count, spell: fn(i32) -> String| {
        assert_eq!(ours.len(), count);
        for Constant { name, number, .. } in ours {
            // ash knows 8-bit indices from before they joined the core.
            assert_eq!(name, spell(number as i32).trim_end_matches("_KHR"));
        }
    };
    check(formats(Api::Vulkan), 64, |n| {
        format!("VK_FORMAT_{:?}", vk::Format::from_raw(n))
    });
    check(index_types(Api::Vulkan), 3, |n| {
        format!("VK_INDEX_TYPE_{:?}", vk::IndexType::from_raw(n))
    });
    check(topologies(Api::Vulkan), 6, |n| {
        format!(
            "VK_PRIMITIVE_TOPOLOGY_{:?}",
            vk::PrimitiveTopology::from_raw(n)
        )
    });
}

#[test]
fn direct3d_agrees_with_the_windows_crate() {
    let text = source(
        "windows",
        &[
            "Windows/Win32/Graphics/Dxgi/Common/mod.rs",
            "Windows/Win32/Graphics/Direct3D/mod.rs",
        ],
    );
    all_are_in(
        Api::D3d,
        39 + 2 + 6,
        text.lines().filter_map(constant).collect(),
        "",
    );
}

#[test]
fn metal_agrees_with_objc2_metal() {
    let files = [
        "generated/MTLVertexDescriptor.rs",
        "generated/MTLArgument.rs",
        "generated/MTLRenderCommandEncoder.rs",
    ];
    let text = source("objc2-metal", &files);
    // Each constant follows a line that gives its name in Objective-C.
    let named = text
        .lines()
        .zip(text.lines().skip(1))
        .filter_map(|(alias, line)| Some((alias.split('"').nth(1)?, constant(line)?.1)));
    all_are_in(Api::Metal, 64 + 2 + 5, named.collect(), "");
}

#[test]
fn opengl_agrees_with_glow() {
    let text = source("glow", &["lib.rs"]);
    for (api, prefix) in [(Api::Gl, "GL_"), (Api::WebGl2, "")] {
        all_are_in(
            api,
            80 + 3 + 7,
            text.lines().filter_map(constant).collect(),
            prefix,
        );
    }
}

#[test]
fn webgpu_names_agree_with_wgpu() {
    assert_eq!(formats(Api::WebGpu).len(), 39);
    for format in VertexFormat::all() {
        let theirs = wgpu::VertexFormat::try_from(format).ok();
        let name = theirs.map(|theirs| format!("{theirs:?}").to_lowercase());
        assert_eq!(
            name,
            Api::WebGpu
                .vertex_format(format)
                .map(|constant| constant.name)
        );
        assert!(
            theirs.is_none_or(|theirs| theirs.size() == format.size() as u64
                && VertexFormat::try_from(theirs).unwrap() == format)
        );
    }
    assert!(wgpu::VertexFormat::try_from(VertexFormat::new(Encoding::Snorm8, 3)).is_err());
}
