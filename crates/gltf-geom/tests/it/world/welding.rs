//! Welding, cleaning and fitting.

use std::collections::HashMap;

use gltf_geom::Options;
use gltf_geom::scene::{Flatten, Pose, Want};
use serde_json::json;

use super::flatten;
use crate::fixture::{Model, TRIANGLE, refused};
use crate::scene::{assert_close, placed};

/// A mesh of one primitive for each list of corners.
fn soups(lists: &[&[[f32; 3]]]) -> Model {
    let mut model = Model::new();
    for list in lists {
        let positions = model.vectors(list);
        model.mesh(json!({"attributes": {"POSITION": positions}}));
    }
    model
}

#[test]
fn equal_vertices_merge_across_primitives_and_ranges_span_what_they_use() {
    let second = [[-0.0, 1.0, 0.0], [1.0, 0.0, -0.0], [1.0, 1.0, 0.0]];
    let mut model = soups(&[&TRIANGLE, &second]);
    model.mesh(json!({"attributes": {"POSITION": 1}, "mode": 1}));

    let mesh = flatten(&model, Flatten::new().weld(true));
    assert_eq!(mesh.positions, [&TRIANGLE[..], &second[2..]].concat());
    assert_eq!(
        (&mesh.triangles[..], &mesh.lines[..]),
        (&[[0, 1, 2], [2, 1, 3]][..], &[[2, 1]][..])
    );
    let spans: Vec<_> = mesh.ranges.iter().map(|it| it.vertices.clone()).collect();
    assert_eq!(spans, [0..3, 1..4, 1..3]);
    assert!(mesh.view().has_valid_ranges());

    let asset = model.asset();
    let mut poser = asset.poser(&Flatten::new().weld(true));
    for _ in 0..2 {
        assert_eq!(*poser.pose(&Pose::new()).unwrap(), mesh);
    }
}

#[test]
fn whatever_is_kept_keeps_vertices_apart() {
    let mut model = soups(&[&TRIANGLE, &TRIANGLE]);
    model.primitive()["attributes"]["COLOR_0"] =
        model.vectors(&[[1.0_f32; 3], [1.0; 3], [0.0; 3]]).into();
    model.primitive()["attributes"]["_ID"] = model.scalars(&[0_u8; 3]).into();
    let count = |options: Flatten| flatten(&model, options.weld(true)).positions.len();
    assert_eq!(count(Flatten::new()), 3);
    assert_eq!(count(Flatten::new().colors(Want::Always)), 4);
    assert_eq!(count(Flatten::new().attribute("_ID")), 6);
}

#[test]
fn a_large_weld_agrees_with_a_map_on_any_number_of_threads() {
    let point = |n: u32| [n * 7919 % 211, n * 31 % 307, 0].map(|part| part as f32);
    let corners: Vec<_> = (0..150_000).map(point).collect();
    let mut known = HashMap::new();
    let expected: Vec<_> = corners
        .iter()
        .map(|corner| {
            let new = known.len() as u32;
            *known.entry(corner.map(f32::to_bits)).or_insert(new)
        })
        .collect();

    for threads in [1, 3] {
        let asset = Options::new()
            .threads(threads)
            .open_bytes(soups(&[&corners]).glb())
            .unwrap();
        let mesh = asset
            .flatten(&Pose::new(), &Flatten::new().weld(true))
            .unwrap();
        assert!(mesh.triangles.as_flattened() == expected);
        assert!(
            expected
                .iter()
                .map(|&it| &mesh.positions[it as usize])
                .eq(&corners)
        );
    }
}

#[test]
fn cleaning_drops_triangles_without_area_and_repeats_but_not_backs() {
    let [a, b, c] = TRIANGLE;
    let (collapsed, collinear) = ([a, a, b], [a, b, [2.0, 0.0, 0.0]]);
    let model = soups(&[
        &[collapsed, [a, b, c]].concat(),
        &collinear,
        &[b, c, a, a, c, b],
    ]);
    for (weld, triangles, spans) in [
        (false, [[0, 1, 2], [3, 4, 5]], [0..3, 3..6]),
        (true, [[0, 1, 2], [0, 2, 1]], [0..3, 0..3]),
    ] {
        let mesh = flatten(&model, Flatten::new().clean(true).weld(weld));
        assert_eq!(mesh.triangles, triangles);
        assert_eq!(mesh.positions, [a, b, c, a, c, b][..spans[1].end as usize]);
        let ranges: Vec<_> = mesh
            .ranges
            .iter()
            .map(|it| (it.mesh, it.items.clone(), it.vertices.clone()))
            .collect();
        assert_eq!(
            ranges,
            [(0, 0..1, spans[0].clone()), (2, 1..2, spans[1].clone())]
        );
    }
}

#[test]
fn an_edited_mesh_is_checked_before_it_is_welded() {
    let mut mesh = flatten(&soups(&[&TRIANGLE, &TRIANGLE]), Flatten::new());
    mesh.triangles.remove(0);
    mesh.weld().unwrap();
    assert_eq!(
        (&mesh.triangles[..], mesh.ranges.len()),
        (&[[0, 1, 2]][..], 0)
    );
    mesh.triangles[0][0] = 9;
    refused(mesh.clean(), "", "index of 9");
}

#[test]
fn the_unit_sphere_is_around_the_middle_of_the_bounds() {
    let model = placed(json!([{"mesh": 0, "translation": [10, 0, 0], "scale": [6, 8, 1]}]));
    let mesh = flatten(&model, Flatten::new().fit_unit_sphere(true));
    assert_close(
        &mesh.positions,
        &[[-0.6, -0.8, 0.0], [0.6, -0.8, 0.0], [-0.6, 0.8, 0.0]],
    );
    assert_eq!((mesh.origin, mesh.unit), ([13.0, 4.0, 0.0], 5.0));
    assert!(
        mesh.positions
            .iter()
            .all(|&it| glam::Vec3::from(it).as_dvec3().length() <= 1.0)
    );

    let both = Flatten::new().fit_unit_sphere(true).fit_unit_box(true);
    refused(model.asset().flatten(&Pose::new(), &both), "", "both");
}
