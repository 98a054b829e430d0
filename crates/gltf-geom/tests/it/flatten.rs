//! Flattening: which vertices come out, and what happens to their attributes.

use gltf_geom::Options;
use gltf_geom::scene::{Flatten, Pose, Want, WorldMesh};
use serde_json::{Value, json};

use crate::fixture::{Model, TRIANGLE, refused};
use crate::scene::{assert_close, flat, placed};

pub fn everything(want: Want) -> Flatten {
    Flatten::new()
        .normals(want)
        .tangents(want)
        .uvs(want)
        .colors(want)
}

pub fn with(model: &Model, want: Want) -> WorldMesh {
    model
        .asset()
        .flatten(&Pose::new(), &everything(want))
        .unwrap()
}

/// The triangle under one node, with this normal and tangent at every corner.
pub fn shaded(node: Value, normal: [f32; 3], tangent: [f32; 4]) -> Model {
    let mut model = placed(json!([node]));
    let (normals, tangents) = (model.vectors(&[normal; 3]), model.vectors(&[tangent; 3]));
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "NORMAL": normals, "TANGENT": tangents});
    model
}

#[test]
fn normals_take_the_inverse_transpose_and_tangents_the_matrix() {
    let node = json!({"mesh": 0, "scale": [4, 3, 1]});
    let mesh = with(
        &shaded(node, [1.0, 1.0, 0.0], [1.0, -1.0, 0.0, -1.0]),
        Want::IfPresent,
    );
    assert_close(&mesh.normals.unwrap(), &[[0.6, 0.8, 0.0]; 3]);
    assert_close(&mesh.tangents.unwrap(), &[[0.8, -0.6, 0.0, -1.0]; 3]);
    assert_eq!((mesh.uvs, mesh.colors), (None, None));
}

#[test]
fn a_mirror_reverses_the_winding_and_the_tangents_sign() {
    let node = json!({"mesh": 0, "scale": [-1, 1, 1]});
    let mesh = with(
        &shaded(node, [0.6, 0.0, 0.8], [0.8, 0.0, -0.6, 1.0]),
        Want::IfPresent,
    );
    assert_eq!(mesh.triangles, [[0, 2, 1]]);
    assert_close(&mesh.normals.unwrap(), &[[-0.6, 0.0, 0.8]; 3]);
    assert_close(&mesh.tangents.unwrap(), &[[-0.8, 0.0, -0.6, -1.0]; 3]);
}

#[test]
fn directions_stay_of_unit_length_at_any_scale() {
    for scale in [
        [0.0, 0.0, 0.0],
        [1.0, 0.0, 1.0],
        [0.0, 1.0, 0.0],
        [1e-30; 3],
        [1e30; 3],
    ] {
        for model in [
            shaded(
                json!({"mesh": 0, "scale": scale}),
                [0.0, 0.0, 1.0],
                [1.0, 0.0, 0.0, 1.0],
            ),
            placed(json!([{"mesh": 0, "scale": scale}])),
        ] {
            let mesh = with(&model, Want::Always);
            let length = |v: &[f32]| [v[..3].iter().map(|part| part * part).sum()];
            assert_close(
                &[
                    length(&mesh.normals.unwrap()[0]),
                    length(&mesh.tangents.unwrap()[0]),
                ],
                &[[1.0]; 2],
            );
        }
    }
}

#[test]
fn primitives_that_lack_an_attribute_get_the_default() {
    let mut model = Model::triangle();
    let normals = model.vectors(&[[0_i8, 127, 0]; 3]);
    let (colors, uvs) = (
        model.vectors(&[[255_u8, 0, 51]; 3]),
        model.vectors(&[[0.5_f32, 0.25]; 3]),
    );
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "NORMAL": normals, "COLOR_0": colors, "TEXCOORD_0": uvs});
    let roof = model.vectors(&[
        [0.0_f32, 0.0, 0.0],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
    ]);
    let indices = model.scalars(&[0_u8, 1, 2, 0, 2, 3]);
    model.mesh(json!({"attributes": {"POSITION": roof}, "indices": indices}));

    let mesh = with(&model, Want::IfPresent);
    assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5], [6, 7, 8]]);
    assert_eq!(
        mesh.normals.unwrap(),
        [
            [[0.0, 1.0, 0.0]; 3],
            [[0.0, 0.0, 1.0]; 3],
            [[1.0, 0.0, 0.0]; 3]
        ]
        .concat()
    );
    assert_eq!(mesh.colors.unwrap()[2..4], [[1.0, 0.0, 0.2, 1.0], [1.0; 4]]);
    assert_eq!(mesh.uvs.unwrap()[2..4], [[0.5, 0.25], [0.0; 2]]);
    assert_eq!(flat(&model).positions.len(), 7);
}

#[test]
fn missing_tangents_follow_u_and_put_the_bitangent_up_the_image() {
    for (scale, tangent) in [(1, [1.0, 0.0, 0.0, 1.0]), (-1, [-1.0, 0.0, 0.0, -1.0])] {
        let mut model = placed(json!([{"mesh": 0, "scale": [scale, 1, 1]}]));
        let uvs = model.vectors(&TRIANGLE.map(|[x, y, _]| [x, 1.0 - y]));
        // Without normals, the file's tangents are disregarded.
        let ignored = model.vectors(&[[0.0_f32, 1.0, 0.0, 1.0]; 3]);
        model.primitive()["attributes"] =
            json!({"POSITION": 0, "TEXCOORD_0": uvs, "TANGENT": ignored});
        assert_eq!(with(&model, Want::IfPresent).tangents, None);
        assert_close(&with(&model, Want::Always).tangents.unwrap(), &[tangent; 3]);
    }
}

fn uv_under(material: Value) -> [f32; 2] {
    let mut model = Model::triangle().with("/materials", json!([material]));
    let (first, second) = (
        model.vectors(&[[1_u16, 2]; 3]),
        model.vectors(&[[30_u16, 40]; 3]),
    );
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "TEXCOORD_0": first, "TEXCOORD_1": second});
    model.primitive()["material"] = 0.into();
    with(&model, Want::IfPresent).uvs.unwrap()[0]
}

#[test]
fn uvs_take_the_transform_of_the_base_colour_texture_else_of_the_first() {
    let texture =
        |transform: Value| json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let turned = texture(
        json!({"scale": [2, 3], "rotation": std::f64::consts::FRAC_PI_2, "offset": [10, 20]}),
    );
    let halved = texture(json!({"scale": [0.5, 0.5], "texCoord": 1}));
    let base = |texture: &Value| json!({"normalTexture": halved, "pbrMetallicRoughness": {"baseColorTexture": texture}});

    assert_close(
        &[uv_under(base(&turned))],
        &[[10.0 + 3.0 * 2.0, 20.0 - 2.0 * 1.0]],
    );
    assert_eq!(
        uv_under(base(&json!({"index": 0, "texCoord": 1}))),
        [30.0, 40.0]
    );
    assert_eq!(uv_under(json!({"normalTexture": halved})), [15.0, 20.0]);
    assert_eq!(
        uv_under(json!({"extensions": {"KHR_materials_sheen": {"sheenColorTexture": halved}}})),
        [15.0, 20.0]
    );
    assert_eq!(uv_under(json!({})), [1.0, 2.0]);
}

#[test]
fn the_base_colour_factor_is_applied_only_on_request() {
    let material = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 0.25, 0.5]}});
    let mut model = Model::triangle()
        .with("/materials", json!([material]))
        .with("/meshes/0/primitives/0/material", 0.into());
    model.primitive()["attributes"]["COLOR_0"] =
        model.vectors(&[[0.5_f32, 0.5, 7.0, 1.0]; 3]).into();
    assert_eq!(
        with(&model, Want::IfPresent).colors.unwrap()[0],
        [0.5, 0.5, 1.0, 1.0]
    );
    let mesh = model
        .asset()
        .flatten(&Pose::new(), &Flatten::new().material_factors(true))
        .unwrap();
    assert_eq!(mesh.colors.unwrap()[0], [0.25, 0.5, 0.25, 0.5]);

    let asset = model
        .with(
            "/materials/0/pbrMetallicRoughness/baseColorFactor",
            json!([0.5, 1, 0]),
        )
        .asset();
    assert_eq!(
        asset.primitive(0, 0).unwrap().base_color().unwrap(),
        [0.5, 1.0, 0.0, 1.0]
    );
}

#[test]
fn every_mode_goes_to_its_own_list_and_a_primitive_without_positions_to_none() {
    let mut model = Model::triangle();
    for mode in [0, 2, 6, 1] {
        model.mesh(json!({"attributes": {"POSITION": 0}, "mode": mode}));
    }
    model.mesh(json!({"attributes": {"NORMAL": 0}}));
    let mesh = flat(&model);
    assert_eq!(mesh.points, [3, 4, 5]);
    assert_eq!(mesh.lines, [[6, 7], [7, 8], [8, 6], [12, 13]]);
    assert_eq!(mesh.triangles, [[0, 1, 2], [10, 11, 9]]);
    assert_eq!((mesh.positions.len(), mesh.ranges.len()), (14, 5));
}

#[test]
fn vertices_that_a_primitive_does_not_use_are_left_out() {
    let mut model = Model::new();
    let shared = model.vectors(&(0..1000).map(|n| [n as f32, 0.0, 0.0]).collect::<Vec<_>>());
    let lists: [&[u16]; 4] = [
        &[502, 500, 501],
        &[7, 3, 9, 3, 9, 4],
        &[999, 0, 400],
        &[1, 2, 3, 900],
    ];
    for list in lists {
        let indices = model.scalars(list);
        model.mesh(json!({"attributes": {"POSITION": shared}, "indices": indices}));
    }
    let mesh = flat(&model);
    let drawn: Vec<_> = mesh
        .triangles
        .as_flattened()
        .iter()
        .map(|&corner| mesh.positions[corner as usize][0] as u16)
        .collect();
    assert_eq!(drawn, lists.concat()[..15]);
    assert_eq!(mesh.positions.len(), 3 + 4 + 3 + 3);
}

#[test]
fn an_index_out_of_range_is_refused() {
    let mut model = Model::triangle();
    model.primitive()["indices"] = model.scalars(&[0_u8, 1, 3]).into();
    refused(
        model.asset().flatten(&Pose::new(), &Flatten::new()),
        "/meshes/0/primitives/0/indices",
        "entry 2 is 3",
    );
}

#[test]
fn a_large_scene_is_right_across_every_piece_and_thread() {
    let mut model = Model::new();
    let point = |n: u32| [n % 317, n / 317, n * 7 % 13].map(|part| part as f32);
    let corners: Vec<u32> = (0..100_000).flat_map(|n| [n, n + 1, n + 317]).collect();
    let (positions, indices) = (
        model.vectors(&(0..100_317).map(point).collect::<Vec<_>>()),
        model.scalars(&corners),
    );
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": indices}));
    // One point first, so that the triangles do not start on a multiple of three.
    let one = model.scalars(&[5_u8]);
    model.mesh(json!({"attributes": {"POSITION": positions}, "indices": one, "mode": 0}));
    model.json["nodes"] = json!([{"mesh": 1}, {"mesh": 0}, {"mesh": 0, "scale": [-1, 1, 1]}]);

    for (threads, normals) in [(1, Want::Never), (3, Want::Never), (3, Want::Always)] {
        let asset = Options::new()
            .threads(threads)
            .open_bytes(model.glb())
            .unwrap();
        let mesh = asset
            .flatten(&Pose::new(), &Flatten::new().normals(normals))
            .unwrap();
        assert_eq!(mesh.triangles.len(), 200_000);
        for (n, triangle) in (0..).zip(&mesh.triangles) {
            let [a, b, c] = [0, 1, 317].map(|step| glam::Vec3::from(point(n % 100_000 + step)));
            let expected = if n < 100_000 {
                [a, b, c]
            } else {
                [a, c, b].map(|p| p.with_x(-p.x))
            };
            assert_eq!(
                triangle.map(|corner| glam::Vec3::from(mesh.positions[corner as usize])),
                expected
            );
            if let Some(normals) = &mesh.normals {
                let normal = (expected[1] - expected[0])
                    .cross(expected[2] - expected[0])
                    .normalize();
                assert_close(
                    &triangle.map(|corner| normals[corner as usize]),
                    &[normal.into(); 3],
                );
            }
        }
    }
}

#[test]
fn uvs_of_three_parts_lose_the_third() {
    let mut model = Model::triangle();
    let uvs = model.vectors(&TRIANGLE.map(|[x, y, _]| [x, 1.0 - y, 7.0]));
    model.primitive()["attributes"]["TEXCOORD_0"] = uvs.into();
    let mesh = with(&model, Want::Always);
    let (asset, expected) = (model.asset(), [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]]);
    assert_eq!(mesh.uvs.unwrap(), expected);
    assert_eq!(
        *asset.primitive(0, 0).unwrap().uvs(0).unwrap().unwrap(),
        expected
    );
    assert_close(&mesh.tangents.unwrap(), &[[1.0, 0.0, 0.0, 1.0]; 3]);
}

#[test]
fn a_fault_in_a_material_or_a_mesh_that_changes_nothing_does_not_matter() {
    let mut model = placed(json!([{"mesh": 0}]));
    model.primitive()["material"] = 0.into();
    model.add("meshes", json!({"primitives": [], "weights": ["heavy"]}));
    assert_eq!(with(&model, Want::Always).positions, TRIANGLE);

    model.primitive()["attributes"]["TEXCOORD_0"] = model.vectors(&[[0.0_f32; 2]; 3]).into();
    refused(
        model
            .asset()
            .flatten(&Pose::new(), &everything(Want::Always)),
        "/meshes/0/primitives/0/material",
        "/materials/0",
    );
}

#[test]
fn specular_glossiness_gives_the_uv_set_and_the_colour() {
    let extension = |properties: Value| json!({"KHR_materials_pbrSpecularGlossiness": properties});
    let diffuse = extension(json!({"diffuseTexture": {"index": 0, "texCoord": 1}}));
    assert_eq!(
        uv_under(json!({"emissiveTexture": {"index": 0}, "extensions": diffuse})),
        [30.0, 40.0]
    );

    for (properties, color) in [
        (
            json!({"diffuseFactor": [1, 0, 0, 0.5]}),
            [1.0, 0.0, 0.0, 0.5],
        ),
        (json!({}), [1.0; 4]),
    ] {
        let fallback = json!({"baseColorFactor": [0, 1, 0, 1]});
        let material =
            json!({"extensions": extension(properties), "pbrMetallicRoughness": fallback});
        let mut model = Model::triangle().with("/materials", json!([material]));
        model.primitive()["material"] = 0.into();
        let mesh = model
            .asset()
            .flatten(&Pose::new(), &Flatten::new().material_factors(true));
        assert_eq!(mesh.unwrap().colors.unwrap()[0], color);
    }
}

#[test]
fn tangents_without_a_sign_get_one() {
    let mut model = shaded(json!({"mesh": 0}), [0.0, 0.0, 1.0], [0.0; 4]);
    model.primitive()["attributes"]["TANGENT"] = model.vectors(&[[0.0_f32, 1.0, 0.0]; 3]).into();
    let (asset, expected) = (model.asset(), [[0.0, 1.0, 0.0, 1.0]; 3]);
    assert_eq!(with(&model, Want::IfPresent).tangents.unwrap(), expected);
    assert_eq!(
        *asset.primitive(0, 0).unwrap().tangents().unwrap().unwrap(),
        expected
    );
}

#[test]
fn ranges_are_valid_until_the_lists_are_changed() {
    let mesh = flat(&placed(json!([{"mesh": 0, "children": [1]}, {"mesh": 0}])));
    assert!(mesh.view().has_valid_ranges());
    let edits: [fn(&mut WorldMesh); 5] = [
        |mesh| _ = mesh.triangles.pop(),
        |mesh| mesh.triangles.reverse(),
        |mesh| mesh.triangles.push([3, 4, 5]),
        |mesh| _ = mesh.positions.pop(),
        |mesh| mesh.ranges[1].items.end = u32::MAX,
    ];
    for edit in edits {
        let mut edited = mesh.clone();
        edit(&mut edited);
        assert!(!edited.view().has_valid_ranges(), "{edited:?}");
    }
}

#[test]
fn an_empty_mesh_has_a_unit_of_one() {
    assert_eq!(
        (
            WorldMesh::default().unit,
            gltf_geom::scene::MeshView::default().unit
        ),
        (1.0, 1.0)
    );
}
