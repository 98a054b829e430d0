//! Makes every kind of call on bytes that may be anything. The fuzzers use it too.

use std::io;

use gltf_geom::gpu::{Api, Encoding, Field, VertexFormat, VertexLayout};
use gltf_geom::scene::{Flatten, Pose, Want};
use gltf_geom::{Accessor, Asset, Geometry, Options, Primitive, Result, Selection, Subject};

use crate::allocator;

const BUDGET: usize = 64 << 10;
/// Results that are alive side by side, and the decoders' tables, each take up to one budget.
const MOST_MEMORY: usize = 16 * BUDGET;
/// What a byte of JSON may become once it is parsed.
const MEMORY_PER_BYTE: usize = 256;
/// Each call has a budget of its own, so the number of calls needs a limit too.
const MOST_OF_EACH: usize = 24;

/// Panics if a call does, if two ways to read disagree, or if memory goes beyond the budget.
/// Returns whether the model could be decoded.
pub fn exercise(bytes: &[u8]) -> bool {
    within_budget(bytes, |options, bytes| {
        let (is_decoded, report) = (whole(options, bytes), options.check_bytes(bytes));
        assert!(is_decoded || !report.is_valid(), "refused, yet valid");
        let text = report.to_string();
        assert!(!text.lines().any(|line| line.contains(char::is_control)));
        is_decoded
    })
}

/// Only decodes, which is many times quicker where just a compressed stream is in question.
pub fn exercise_codecs(bytes: &[u8]) -> bool {
    within_budget(bytes, |options, bytes| {
        attempt(options.open_bytes(bytes).unwrap().decode()).is_some()
    })
}

fn within_budget(bytes: &[u8], calls: fn(&Options, &[u8]) -> bool) -> bool {
    let options = Options::new().threads(1).max_bytes(BUDGET as u64);
    let (decoded, peak) = allocator::peak(|| calls(&options, bytes));
    assert!(
        peak <= MOST_MEMORY + MEMORY_PER_BYTE * bytes.len(),
        "{peak} bytes were in use"
    );
    decoded
}

fn whole(options: &Options, bytes: &[u8]) -> bool {
    let Some(asset) = attempt(options.open_bytes(bytes)) else {
        return false;
    };
    attempt(asset.summary());
    attempt(asset.decode_only(&Selection::new().mesh(0).elements(1..3)));
    for index in 0..asset.accessor_count().min(MOST_OF_EACH) {
        attempt(asset.view_bytes(index));
        attempt(asset.accessor(index)).inspect(accessor);
        attempt(
            asset
                .explain(Subject::Accessor(index), 1)
                .map(|path| path.to_string()),
        );
    }
    for each in asset.primitives().take(MOST_OF_EACH) {
        primitive(&asset, each);
    }
    scene(&asset);
    gpu(&asset);
    attempt(asset.decode())
        .inspect(|decoded| geometry(&asset, decoded))
        .is_some()
}

/// Any error will do, if it prints as one line.
fn attempt<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| assert!(!error.to_string().contains(char::is_control)))
        .ok()
}

fn accessor(accessor: &Accessor<'_>) {
    attempt(accessor.integers::<u16>().read::<u16>());
    let Some(all) = attempt(accessor.floats().read::<f32>()) else {
        return;
    };
    let (count, width) = (accessor.count(), accessor.format().components());
    assert_eq!(all.len(), count * width);
    let half = accessor.slice(count / 2..count).unwrap().floats();
    assert!(bits(&half.read().unwrap()) == bits(&all[count / 2 * width..]));
}

fn primitive(asset: &Asset<'_>, primitive: Primitive<'_>) {
    attempt(primitive.normals());
    attempt(primitive.tangents());
    attempt(primitive.uvs(0));
    attempt(primitive.colors(0));
    attempt(primitive.joints(0));
    attempt(primitive.weights(0));

    let vertices = attempt(primitive.positions())
        .flatten()
        .map_or(usize::MAX, |all| all.len());
    let check =
        |corners: &[u32]| assert!(corners.iter().all(|&corner| (corner as usize) < vertices));
    attempt(primitive.triangles()).inspect(|triangles| check(triangles.as_flattened()));
    attempt(primitive.lines()).inspect(|lines| check(lines.as_flattened()));
    attempt(primitive.points()).inspect(|points| check(points));

    for (target, name) in [(None, "POSITION"), (Some(0), "POSITION"), (None, "indices")] {
        let subject = Subject::Attribute {
            mesh: primitive.mesh(),
            primitive: primitive.index(),
            target,
            name,
        };
        attempt(asset.explain(subject, 0).map(|path| path.to_string()));
    }
}

fn geometry(asset: &Asset<'_>, geometry: &Geometry) {
    assert!(geometry.size() <= BUDGET);
    attempt(geometry.write_json(io::sink()));
    for (decoded, primitive) in geometry
        .primitives()
        .zip(asset.primitives())
        .take(MOST_OF_EACH)
    {
        assert!(decoded.indices() == primitive.indices().unwrap().as_deref());
        assert!(attempt(decoded.triangles()) == attempt(primitive.triangles()));
        for (name, stream) in decoded.attributes().take(MOST_OF_EACH) {
            let alone = primitive.attribute(name).unwrap().unwrap().floats();
            assert!(bits(stream.values()) == bits(&alone.read().unwrap()));
        }
    }
}

fn scene(asset: &Asset<'_>) {
    attempt(asset.scenes());
    attempt(asset.nodes());
    attempt(asset.skins());
    let everything = Flatten::new()
        .tangents(Want::Always)
        .normals(Want::Always)
        .uvs(Want::Always);
    let everything = everything
        .colors(Want::Always)
        .material_colors(true)
        .fit_unit_box(true);
    for (pose, options) in [
        (Pose::new(), Flatten::new()),
        (Pose::new().animation(0, 0.5), Flatten::new()),
        (Pose::new(), everything),
    ] {
        let Some(world) = attempt(asset.flatten(&pose, &options)) else {
            continue;
        };
        let corners = [
            world.triangles.as_flattened(),
            world.lines.as_flattened(),
            &world.points,
        ];
        assert!(
            corners
                .into_iter()
                .flatten()
                .all(|&corner| (corner as usize) < world.positions.len())
        );
        attempt(world.sample(2, 0));
        #[cfg(feature = "export")]
        for format in ["obj", "ply", "stl", "npz", "glb"] {
            let format: gltf_geom::export::FileFormat = format.parse().unwrap();
            attempt(format.write(world.view(), io::sink()));
        }
    }
}

fn gpu(asset: &Asset<'_>) {
    for api in [Api::Gl, Api::WebGpu] {
        attempt(asset.upload_plan(api).and_then(|plan| plan.to_vec()));
    }
    let fields = [
        Field::new("POSITION", VertexFormat::new(Encoding::Float32, 3), 0),
        Field::new("NORMAL", VertexFormat::new(Encoding::Snorm16, 4), 12),
    ];
    let layout = VertexLayout::new().buffer(20, fields).unwrap();
    if let Some(vertices) = attempt(
        asset
            .primitive(0, 0)
            .and_then(|first| layout.vertices(first)),
    ) {
        attempt(vertices.to_vec(0));
        attempt(vertices.indices());
    }
}

/// For comparisons in which NaN equals itself.
pub fn bits(floats: &[f32]) -> &[u32] {
    bytemuck::cast_slice(floats)
}
