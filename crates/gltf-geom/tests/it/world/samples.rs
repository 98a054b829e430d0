//! Where samples come from, and placing them again.

use glam::Vec3;
use gltf_geom::scene::{Flatten, Pose, SampleNormals, Want};
use serde_json::json;

use super::{flatten, floats, integers};
use crate::fixture::{Model, refused};
use crate::flatten::shaded;
use crate::posing::morphed;
use crate::scene::{assert_close, placed};

#[test]
fn a_sample_knows_its_place_its_node_and_its_material() {
    let nodes = json!([{"children": [1, 2]}, {"mesh": 0}, {"mesh": 1, "translation": [0, 0, 1]}]);
    let mut model = placed(nodes).with("/materials", json!([{}, {}]));
    model.primitive()["attributes"]["_ID"] = model.scalars(&[0_u8, 1, 2]).into();
    model.primitive()["attributes"]["_PLACE"] = 0.into();
    let mut second = model.primitive().clone();
    second["material"] = 1.into();
    model.mesh(second);

    let mesh = flatten(&model, Flatten::new().attribute("_ID").attribute("_PLACE"));
    let samples = mesh.sample(5000, 3).unwrap();
    let (ids, places) = (
        integers(&samples.attributes, "_ID"),
        floats(&samples.attributes, "_PLACE"),
    );
    for (n, &[x, y, z]) in samples.positions.iter().enumerate() {
        let expected = if z == 0.0 { (0, 1, -1) } else { (1, 2, 1) };
        assert_eq!(
            (samples.triangles[n], samples.nodes[n], samples.materials[n]),
            expected
        );
        assert_close(&[samples.barycentric[n]], &[[1.0 - x - y, x, y]]);
        assert_eq!(
            samples.barycentric[n][ids[n] as usize],
            Vec3::from(samples.barycentric[n]).max_element()
        );
        assert_eq!(places[3 * n..][..3], [x, y, 0.0]);
    }
    let nodes: Vec<_> = samples.nodes.iter().map(|&node| i64::from(node)).collect();
    assert_eq!(
        integers(&samples.into_points(&mesh).attributes, "nodes"),
        nodes
    );
}

#[test]
fn samples_can_have_their_faces_normals() {
    let model = shaded(json!({"mesh": 0}), [1.0, 0.0, 0.0], [0.0; 4]);
    let mesh = flatten(&model, Flatten::new().normals(Want::Always));
    let normals = |normals| mesh.view().sample_with(2, 0, normals).unwrap().normals;
    assert_eq!(normals(SampleNormals::Vertex), [[1.0, 0.0, 0.0]; 2]);
    assert_eq!(normals(SampleNormals::Face), [[0.0, 0.0, 1.0]; 2]);
}

#[test]
fn samples_are_placed_again_on_another_frame() {
    let asset = morphed().asset();
    let mut poser = asset.poser(&Flatten::new());
    let rest = poser.pose(&Pose::new()).unwrap().sample(5000, 1).unwrap();
    let frame = poser
        .pose(&Pose::new().weights(0, [0.0, 2.0]))
        .unwrap()
        .view();
    let place = |triangles: &[u32], barycentric| {
        frame.sample_at(triangles, barycentric, SampleNormals::Vertex)
    };

    let moved: Vec<_> = rest
        .positions
        .iter()
        .map(|&[x, y, _]| [x, y, 2.0])
        .collect();
    assert_eq!(
        place(&rest.triangles, &rest.barycentric).unwrap().positions,
        moved
    );
    refused(place(&[1], &rest.barycentric[..1]), "", "no triangle 1");
    refused(place(&[0], &[]), "", "differ in length");
}

#[test]
fn a_point_cloud_repeats_no_point_until_all_are_used() {
    for count in [1, 2, 5, 1000] {
        let mut model = Model::new();
        let positions =
            model.vectors(&(0..count).map(|n| [n as f32, 0.0, 0.0]).collect::<Vec<_>>());
        model.mesh(json!({"attributes": {"POSITION": positions}, "mode": 0}));
        let samples = flatten(&model, Flatten::new())
            .sample(2 * count, 9)
            .unwrap();
        for round in samples.positions.chunks(count) {
            let mut drawn: Vec<_> = round.iter().map(|it| it[0] as usize).collect();
            // The mean of a fair fifth of 1,000 has a standard deviation of 18.
            assert!(count < 1000 || (drawn[..200].iter().sum::<usize>() / 200).abs_diff(500) < 80);
            drawn.sort_unstable();
            assert!(drawn.into_iter().eq(0..count));
        }
    }
}
