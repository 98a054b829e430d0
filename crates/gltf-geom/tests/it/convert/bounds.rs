//! Random scenes, in which every position, normal and UV must keep within its bound.

use std::collections::HashMap;

use glam::{DVec3, Mat4, Quat, Vec3};
use gltf_geom::Asset;
use gltf_geom::scene::{Flatten, Pose, Want};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{converted, format_of, glb, positions, quantize, sheet, shrink};
use crate::fixture::Model;

const VERTICES: u16 = 30;

/// Builds a scene from a seed. Each vertex has a colour of its own, by which it is found again.
struct Builder {
    state: u64,
    model: Model,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

impl Builder {
    /// From -1 to 1.
    fn number(&mut self) -> f32 {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.state >> 40) as f32 / 8_388_608.0 - 1.0
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.number().abs() * f32::from(count) < 1.0
    }

    fn vector(&mut self, size: f32) -> Vec3 {
        Vec3::new(self.number(), self.number(), self.number()) * size
    }

    fn each<T>(&mut self, count: u16, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn rotation(&mut self, radians: f32) -> [f32; 4] {
        Quat::from_scaled_axis(self.vector(radians)).into()
    }

    /// Positive, and sometimes uneven.
    fn scale(&mut self) -> Vec3 {
        let uneven = if self.one_in(3) {
            self.vector(0.6)
        } else {
            Vec3::ZERO
        };
        (uneven + 1.5 * self.number()).exp()
    }

    fn mesh(&mut self, is_skinned: bool, is_morphed: bool) -> usize {
        let (mesh, far) = (
            self.model.json["meshes"].as_array().map_or(0, Vec::len),
            self.one_in(4),
        );
        let centre = self.vector(if far && !is_skinned { 300.0 } else { 1.0 });
        let points = self.each(VERTICES, |it| (centre + it.vector(1.0)).to_array());
        let normals = self.each(VERTICES, |it| it.vector(1.0).normalize().to_array());
        let tiles = if self.one_in(2) { 0.5 } else { 20.0 };
        let uvs = self.each(VERTICES, |it| {
            [0.5 + it.number() * tiles, 0.5 + it.number() * tiles]
        });
        let colors = Vec::from_iter((0..VERTICES).map(|vertex| [mesh as u8, vertex as u8, 0, 255]));
        let mut attributes = json!({
            "POSITION": positions(&mut self.model, &points),
            "NORMAL": self.model.vectors(&normals),
            "TEXCOORD_0": self.model.vectors(&uvs),
            "COLOR_0": self.model.normalized(&colors),
        });
        if is_skinned {
            let weights = self.each(VERTICES, |it| {
                let weights = it.vector(1.0).abs() + 0.01;
                (weights / weights.element_sum()).extend(0.0).to_array()
            });
            attributes["WEIGHTS_0"] = self.model.vectors(&weights).into();
            attributes["JOINTS_0"] = self
                .model
                .vectors(&[[2_u16, 0, 1, 0]; VERTICES as usize])
                .into();
        }
        let indices = Vec::from_iter(
            (0..VERTICES).flat_map(|n| [n, (n + 7) % VERTICES, (n + 11) % VERTICES]),
        );
        let mut primitive =
            json!({"attributes": attributes, "indices": self.model.scalars(&indices)});
        if is_morphed {
            primitive["targets"] = Value::from(self.each(2, |it| {
                let share = if it.one_in(2) { 1 } else { 12 };
                let offsets = it.each(VERTICES, |it| if it.one_in(share) { it.vector(0.5).into() } else { [0.0; 3] });
                let turns = it.each(VERTICES, |it| it.vector(0.05).to_array());
                json!({"POSITION": positions(&mut it.model, &offsets), "NORMAL": it.model.vectors(&turns)})
            }));
        }
        self.model.mesh(primitive)
    }

    fn animate(
        &mut self,
        node: usize,
        path: &str,
        element: &str,
        keys: &[f32],
        interpolation: &str,
    ) {
        let input = self
            .model
            .accessor("SCALAR", &[0_f32, 1.0], json!({"min": [0], "max": [1]}));
        let output = self.model.accessor(element, keys, json!({}));
        self.channels
            .push(json!({"sampler": self.samplers.len(), "target": {"node": node, "path": path}}));
        self.samplers
            .push(json!({"input": input, "output": output, "interpolation": interpolation}));
    }

    /// A node with a transform that may be mirrored, and may be animated.
    fn node(&mut self, mut node: Value) -> usize {
        let mirror = Vec3::new(if self.one_in(3) { -1.0 } else { 1.0 }, 1.0, 1.0);
        let (scale, rotation, translation) =
            (self.scale() * mirror, self.rotation(2.0), self.vector(3.0));
        if self.one_in(4) && node.get("weights").is_none() {
            let matrix = Mat4::from_scale_rotation_translation(
                scale,
                Quat::from_array(rotation),
                translation,
            );
            node["matrix"] = json!(matrix.to_cols_array());
            return self.model.add("nodes", node);
        }
        (node["scale"], node["rotation"]) = (json!(scale.to_array()), json!(rotation));
        node["translation"] = json!(translation.to_array());
        let node = self.model.add("nodes", node);
        if self.one_in(4) {
            let keys = [scale, self.scale() * mirror * 3.0].map(|key| key.to_array());
            self.animate(node, "scale", "VEC3", keys.as_flattened(), "LINEAR");
        } else if self.one_in(4) {
            // Between its keys, this spline swells to six times their scale.
            let keys = [0.0, 1.0, 20.0, -20.0, 1.0, 0.0].map(|factor| (scale * factor).to_array());
            self.animate(node, "scale", "VEC3", keys.as_flattened(), "CUBICSPLINE");
        }
        if self.one_in(4) {
            let keys = [rotation, self.rotation(2.0)];
            self.animate(node, "rotation", "VEC4", keys.as_flattened(), "LINEAR");
        }
        node
    }

    /// Returns the skin, and the node above its chain of three joints.
    fn skin(&mut self) -> (usize, usize) {
        let mut joints = Vec::new();
        for _ in 0..3 {
            let mut joint =
                json!({"translation": self.vector(1.0).to_array(), "rotation": self.rotation(0.2)});
            if let Some(child) = joints.last() {
                joint["children"] = json!([child]);
            }
            let (node, keys) = (
                self.model.add("nodes", joint),
                [self.rotation(0.3), self.rotation(0.3)],
            );
            self.animate(node, "rotation", "VEC4", keys.as_flattened(), "LINEAR");
            joints.push(node);
        }
        let mut skin = json!({"joints": joints});
        if !self.one_in(3) {
            let matrices = self.each(3, |it| {
                Mat4::from_translation(it.vector(1.0)).to_cols_array()
            });
            skin["inverseBindMatrices"] = self.model.vectors(&matrices).into();
        }
        (
            self.model.add("skins", skin),
            self.node(json!({"children": [joints[2]]})),
        )
    }

    fn instances(&mut self) -> Value {
        let mut attributes = json!({});
        let rotations = self.each(3, |it| it.rotation(2.0));
        attributes["ROTATION"] = self.model.vectors(&rotations).into();
        for (name, size) in [("TRANSLATION", 5.0), ("SCALE", 0.0)] {
            if !self.one_in(3) {
                let values = self.each(3, |it| (it.scale() + it.vector(size)).to_array());
                attributes[name] = self.model.vectors(&values).into();
            }
        }
        self.model.json["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    }

    fn scene(seed: u64) -> Model {
        let mut it = Self {
            state: seed,
            model: Model::new(),
            samplers: Vec::new(),
            channels: Vec::new(),
        };
        let (mut roots, mut skin) = (Vec::new(), None);
        for _ in 0..3 {
            let (is_skinned, is_morphed) = (it.one_in(3), it.one_in(3));
            let mesh = it.mesh(is_skinned, is_morphed);
            for _ in 0..if it.one_in(2) { 2 } else { 1 } {
                let mut node = json!({"mesh": mesh});
                if is_morphed {
                    node["weights"] = json!([it.number(), 0.0]);
                }
                if is_skinned {
                    if skin.is_none() || it.one_in(2) {
                        let (new, root) = it.skin();
                        skin = Some(new);
                        roots.push(root);
                    }
                    node["skin"] = json!(skin);
                } else if it.one_in(3) {
                    node["extensions"] = it.instances();
                }
                if !roots.is_empty() && it.one_in(2) {
                    node["children"] = json!([roots.pop()]);
                }
                let node = it.node(node);
                if is_morphed {
                    let keys = it.each(4, |it| 3.0 * it.number());
                    it.animate(node, "weights", "SCALAR", &keys, "LINEAR");
                }
                roots.push(node);
            }
        }
        let far = if skin.is_none() && it.one_in(3) {
            6.4e6
        } else {
            0.0
        };
        let root = it.model.add(
            "nodes",
            json!({"children": roots, "translation": [far, 0.0, -far]}),
        );
        it.animate(root, "scale", "VEC3", &[1.0; 6], "STEP");
        it.model.add(
            "animations",
            json!({"samplers": it.samplers, "channels": it.channels}),
        );
        it.model.with("/scenes", json!([{"nodes": [root]}]))
    }
}

struct Vertex {
    position: DVec3,
    normal: DVec3,
    uv: [f32; 2],
}

/// Every placed vertex by its colour, the number of triangles, and the scene's longest side.
fn vertices(asset: &Asset<'_>, pose: &Pose) -> (HashMap<[u32; 4], Vec<Vertex>>, usize, f64) {
    let options = Flatten::new()
        .normals(Want::Always)
        .uvs(Want::Always)
        .colors(Want::Always);
    let mesh = asset.flatten(pose, &options.recenter(true)).unwrap();
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    for (n, color) in mesh.colors.iter().flatten().enumerate() {
        all.entry(color.map(f32::to_bits))
            .or_default()
            .push(Vertex {
                position: Vec3::from(mesh.positions[n]).as_dvec3() + DVec3::from(mesh.origin),
                normal: Vec3::from(mesh.normals.as_ref().unwrap()[n]).as_dvec3(),
                uv: mesh.uvs.as_ref().unwrap()[n],
            });
    }
    let bounds = mesh.bounds().unwrap().unwrap();
    let side = (Vec3::from(bounds.max) - Vec3::from(bounds.min)).max_element();
    (all, mesh.triangles.len(), side.into())
}

proptest! {
    #![proptest_config(Config { cases: 150, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_value_keeps_within_its_bound(
        seed: u64,
        compresses: bool,
        share in prop::option::of(1e-4..3e-2_f64),
        degrees in prop::sample::select(vec![0.05, 0.5, 1.0, 6.0]),
        uv in prop::sample::select(vec![1e-5, 1.0 / 8192.0, 0.01]),
    ) {
        let before = Builder::scene(seed).asset();
        let side = vertices(&before, &Pose::new()).2;
        let options = if compresses { shrink() } else { quantize() };
        let options = options.max_position_error(share.map(|it| it * side)).max_normal_error(degrees).max_uv_error(uv);
        let converted = before.convert(&options).unwrap();
        let (bytes, errors) = (converted.to_glb().unwrap(), converted.report().errors);
        prop_assert!(errors.position <= share.unwrap_or(1.0 / 16384.0) * side * 1.000_01, "{errors:?}");
        prop_assert!(errors.normal <= degrees && errors.uv <= uv, "{errors:?}");

        let after = Asset::from_slice(&bytes).unwrap();
        for time in [None, Some(0.0), Some(0.5), Some(1.0)] {
            let pose = time.map_or(Pose::new(), |time| Pose::new().animation(0, time));
            let ((old, triangles, side), (new, new_triangles, _)) = (vertices(&before, &pose), vertices(&after, &pose));
            prop_assert_eq!(triangles, new_triangles);
            // The margins are for flattening's own floats.
            let limits = [errors.position + 5e-7 * side, errors.normal + 2e-3, errors.uv + 1e-7];
            let excess = |a: &Vertex, b: &Vertex| {
                let turn = a.normal.cross(b.normal).length().atan2(a.normal.dot(b.normal));
                let uv = (a.uv[0] - b.uv[0]).abs().max((a.uv[1] - b.uv[1]).abs());
                DVec3::new(a.position.distance(b.position), turn.to_degrees(), uv.into()) / DVec3::from(limits)
            };
            for (color, a) in old.iter().flat_map(|(color, all)| all.iter().map(move |a| (color, a))) {
                let excesses = new[color].iter().map(|b| excess(a, b));
                let least = excesses.min_by(|a, b| a.max_element().total_cmp(&b.max_element())).unwrap();
                prop_assert!(least.max_element() <= 1.0, "at {time:?}, {least} times {errors:?}");
            }
        }
        #[cfg(feature = "check")]
        {
            let report = gltf_geom::Options::new().check_bytes(&bytes);
            prop_assert!(report.is_valid(), "{report}");
        }
        prop_assert!(glb(&after, &options) == bytes, "converting again changes it");
    }
}

#[test]
fn the_bound_chooses_the_type() {
    // The sheet is 2.87 across, and a point is at most 0.866 steps from a grid.
    for (bound, format) in [
        (0.011, "VEC3 u8"),
        (0.009, "VEC3 u16"),
        (4e-5, "VEC3 u16"),
        (3e-5, "VEC3 f32"),
        (0.0, "VEC3 f32"),
    ] {
        let (asset, _) = converted(&sheet(), &quantize().max_position_error(bound));
        assert_eq!(format_of(&asset, "POSITION"), format, "{bound}");
    }
}

#[test]
fn a_vertex_that_is_not_drawn_does_not_loosen_the_default_bound() {
    let mut model = Model::triangle().with("/nodes", json!([{"mesh": 0}]));
    let points = positions(
        &mut model,
        &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [900.0; 3]],
    );
    model.primitive()["attributes"]["POSITION"] = points.into();
    assert_eq!(
        model
            .asset()
            .convert(&quantize())
            .unwrap()
            .report()
            .bounds
            .position,
        1.0 / 16384.0
    );
}

#[test]
fn a_texture_transform_tightens_the_bound_on_uvs() {
    let mut model = sheet();
    let uvs = model.vectors(&Vec::from_iter(
        (0..64_u8).map(|n| [f32::from(n) / 63.1, 0.3]),
    ));
    (
        model.primitive()["attributes"]["TEXCOORD_0"],
        model.primitive()["material"],
    ) = (uvs.into(), 0.into());
    for (scale, format) in [(1, "VEC2 u16 normalized"), (100, "VEC2 f32")] {
        let texture =
            json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [scale, 1]}}});
        let model = model
            .clone()
            .with("/textures", json!([{}]))
            .with("/materials", json!([{"emissiveTexture": texture}]));
        assert_eq!(
            format_of(&converted(&model, &quantize()).0, "TEXCOORD_0"),
            format
        );
    }
}
