//! `view`. The tests that look at the page's pixels need Chromium, so `scripts/test-drivers` runs them.

use std::fs::{self, File};
use std::io::BufReader;
use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::Model;
use crate::program::{SAMPLE, run};

const SCRIPT: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/browser/photograph.js"
);
const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!--<script>";
const BACKGROUND: [u8; 3] = [0x2b, 0x30, 0x38];

/// A triangle fan that faces +Z.
const SQUARE: [[f32; 3]; 4] = [
    [0.0, 0.0, 0.0],
    [1.0, 0.0, 0.0],
    [1.0, 1.0, 0.0],
    [0.0, 1.0, 0.0],
];

struct Picture {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// The left, top, right and bottom of the pixels in which just these channels are bright.
    fn extent(&self, channels: [u8; 3]) -> Option<[f64; 4]> {
        let is_it = |pixel: [u8; 3]| {
            (0..3).all(|n| {
                if channels[n] == 1 {
                    pixel[n] > 110
                } else {
                    pixel[n] < 70
                }
            })
        };
        let found = (0..self.pixels.len()).filter(|&n| is_it(self.pixels[n]));
        let corners = found
            .map(|n| [n % self.width, n / self.width])
            .map(|[x, y]| [x, y, x + 1, y + 1]);
        let both = |a: [usize; 4], b: [usize; 4]| {
            [
                a[0].min(b[0]),
                a[1].min(b[1]),
                a[2].max(b[2]),
                a[3].max(b[3]),
            ]
        };
        Some(corners.reduce(both)?.map(|n| n as f64))
    }

    /// The pixel on the middle row that is this far to the right of the middle.
    fn beside_middle(&self, x: isize) -> [u8; 3] {
        self.pixels[(self.pixels.len() / 2 + self.width / 2).wrapping_add_signed(x)]
    }
}

/// What the page says, and its canvas after each step. It must neither fail nor use the network.
fn photograph(model: &Model, steps: &[&str]) -> (Value, Vec<Picture>) {
    photograph_on(&[], model, steps)
}

fn photograph_on(device: &[&str], model: &Model, steps: &[&str]) -> (Value, Vec<Picture>) {
    let folder = tempfile::tempdir().unwrap();
    model.write(folder.path(), "a&amp;b.glb");
    run(folder.path(), &["view", "a&amp;b.glb", "-o", "page.html"]).output();
    let node = Command::new("node")
        .current_dir(&folder)
        .args([SCRIPT, "page.html", "step"])
        .args(device)
        .args(steps)
        .output()
        .unwrap();
    assert!(
        node.status.success(),
        "{}",
        String::from_utf8_lossy(&node.stderr)
    );
    let page: Value = serde_json::from_slice(&node.stdout).unwrap();
    assert_eq!(page["problems"], json!([]));

    let picture = |step| {
        let file = File::open(folder.path().join(format!("step{step}.png"))).unwrap();
        let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes
            .chunks(frame.color_type.samples())
            .map(|pixel| [pixel[0], pixel[1], pixel[2]]);
        Picture {
            width: frame.width as usize,
            pixels: pixels.collect(),
        }
    };
    (page, (0..steps.len()).map(picture).collect())
}

/// Adds a node with a fan of this colour.
fn add(model: &mut Model, color: [u8; 3], mut primitive: Value, mut node: Value) -> usize {
    let factor = [color[0], color[1], color[2], 1];
    primitive["material"] = model
        .add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorFactor": factor}}),
        )
        .into();
    primitive["mode"] = 6.into();
    node["mesh"] = model.mesh(primitive).into();
    model.add("nodes", node)
}

fn white_square() -> Model {
    let mut model = Model::new();
    let square = model.vectors(&SQUARE);
    add(
        &mut model,
        [1, 1, 1],
        json!({"attributes": {"POSITION": square}}),
        json!({}),
    );
    model
}

/// A row of squares, each a mesh named `tile N`. The first is red, and the others are white.
fn tiles(count: usize) -> Model {
    let mut model = Model::new();
    let square = model.vectors(&SQUARE);
    for n in 0..count {
        let color = if n == 0 { [1, 0, 0] } else { [1, 1, 1] };
        let primitive = json!({"attributes": {"POSITION": square}});
        let place = json!({"translation": [n % 25 * 2, n / 25 * 2, 0]});
        add(&mut model, color, primitive, place);
        model.json["meshes"][n]["name"] = format!("tile {n}").into();
    }
    model
}

/// The page's length, what it is told of the model, and what the program said.
fn written(model: &Model, options: &[&str]) -> (usize, Value, String) {
    let folder = tempfile::tempdir().unwrap();
    model.write(folder.path(), "model.glb");
    let arguments = [&["view", "model.glb", "-o", "page.html"], options].concat();
    let run = run(folder.path(), &arguments);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    let json = page.split_once("data-name=\"model\">").unwrap().1;
    let json = serde_json::from_str(json.split_once("</script>").unwrap().0);
    (page.len(), json.unwrap(), run.stderr)
}

fn hostile() -> Model {
    let mut model = white_square().with("/meshes/0/name", HOSTILE.into());
    model.primitive()["attributes"][HOSTILE] = model.normalized(&[[1_i8, 2]; 4]).into();
    model
}

#[test]
fn the_page_holds_no_markup_from_the_file_and_no_address() {
    let folder = tempfile::tempdir().unwrap();
    hostile().write(folder.path(), "model.glb");
    assert_eq!(
        run(folder.path(), &["view", "model.glb", "-o", "page.html"]).output(),
        ""
    );
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("onerror=alert") && page.contains("default-src 'none'"));
    assert!(
        ["<img", "<!--", "://"]
            .iter()
            .all(|text| !page.contains(text))
    );
    assert_eq!(
        page.matches("<script").count(),
        page.matches("</script>").count()
    );
}

#[test]
fn a_refusal_writes_no_page() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    Model::triangle()
        .with("/accessors/0/count", json!(2))
        .write(folder, "bad.glb");
    run(folder, &["view", "bad.glb", "-o", "page.html"]).fails(1, "/meshes/0/primitives/0/indices");
    run(folder, &["view", "bad.glb", "-o", "bad.glb"]).fails(2, "bad.glb");
    run(folder, &["view", SAMPLE, "-o", "page.html", "--scene", "7"]).fails(2, "no scene 7");
    run(folder, &["view", SAMPLE, "-o", "bad.glb"]).fails(2, "bad.glb");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text_and_formats_are_listed() {
    let (page, _) = photograph(&hostile(), &["look"]);
    let text = page["text"].as_str().unwrap();
    assert_eq!(page["title"], "a&amp;b.glb");
    assert!(
        text.contains(&format!("{HOSTILE}\nmesh 0, primitive 0")),
        "{text}"
    );
    assert!(
        text.contains(&format!(
            "{HOSTILE}\tVEC2 i8 normalized\t2 x BYTE normalized"
        )),
        "{text}"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn everything_is_drawn_in_its_place_even_on_the_earths_surface() {
    let mut model = white_square();
    let plain = json!({"attributes": {"POSITION": 0}});

    let shorts = model.vectors(&SQUARE.map(|corner| corner.map(|value| value as u16 * 60_000)));
    add(
        &mut model,
        [1, 0, 0],
        json!({"attributes": {"POSITION": shorts}}),
        json!({"translation": [2, 0, 0], "scale": [2.5e-5, 2.5e-5, 2.5e-5]}),
    );

    let instances = json!({"attributes": {"TRANSLATION": model.vectors(&[[4_f32, 0.0, 0.0], [6.0, 1.0, 0.0]])}});
    add(
        &mut model,
        [0, 1, 0],
        plain.clone(),
        json!({"extensions": {"EXT_mesh_gpu_instancing": instances}}),
    );

    add(
        &mut model,
        [0, 0, 1],
        plain,
        json!({"translation": [2, 3, 0], "scale": [-2, 1, 1]}),
    );

    // More targets than a shader has inputs. They move the square by (3, 3).
    let target = json!({"POSITION": model.vectors(&[[1_i8, 1, 0]; 4])});
    add(
        &mut model,
        [1, 1, 0],
        json!({"attributes": {"POSITION": 0}, "targets": vec![target; 24]}),
        json!({"weights": vec![0.125; 24]}),
    );

    // Morphed by (1, 0), and then halfway between two joints, by weights that total 2 in two sets.
    let (first, second, weights) = (
        model.vectors(&[[0_u8; 4]; 4]),
        model.vectors(&[[1_u16; 4]; 4]),
        model.vectors(&[[0.25_f32; 4]; 4]),
    );
    let attributes = json!({"POSITION": 0, "JOINTS_0": first, "WEIGHTS_0": weights, "JOINTS_1": second, "WEIGHTS_1": weights});
    let skinned = json!({"attributes": attributes, "targets": [{"POSITION": model.vectors(&[[1_f32, 0.0, 0.0]; 4])}]});
    add(
        &mut model,
        [1, 0, 1],
        skinned,
        json!({"skin": 0, "weights": [1], "translation": [50, 0, 0]}),
    );

    // With no weight it follows its first joint, and its instance still moves it.
    let attributes =
        json!({"POSITION": 0, "JOINTS_0": second, "WEIGHTS_0": model.vectors(&[[0_f32; 4]; 4])});
    let instance = json!({"attributes": {"TRANSLATION": model.vectors(&[[-6_f32, 0.0, 0.0]])}});
    add(
        &mut model,
        [0, 1, 1],
        json!({"attributes": attributes}),
        json!({"skin": 0, "extensions": {"EXT_mesh_gpu_instancing": instance}}),
    );

    let joints = [[4, 3, 0], [6, 5, 0]]
        .map(|translation| model.add("nodes", json!({"translation": translation})));
    model.add("skins", json!({"joints": joints}));
    // Here, neighbouring 32-bit floats are half a square apart.
    let earth = model.add("nodes", json!({"translation": [6_378_137.3, -4_510_731.1, 5e6], "children": Vec::from_iter(0..=joints[1])}));
    model.add("scenes", json!({"nodes": [earth]}));

    let (_, pictures) = photograph(&model, &["#front"]);
    let ([left, .., bottom], [.., right, _]) = (
        pictures[0].extent([1, 1, 1]).unwrap(),
        pictures[0].extent([0, 1, 0]).unwrap(),
    );
    let unit = (right - left) / 7.0;
    assert!(unit > 40.0);
    for (color, [x0, y0, x1, y1]) in [
        ([1, 1, 1], [0.0, 0.0, 1.0, 1.0]),
        ([1, 0, 0], [2.0, 0.0, 3.5, 1.5]),
        ([0, 1, 0], [4.0, 0.0, 7.0, 2.0]),
        ([0, 0, 1], [0.0, 3.0, 2.0, 4.0]),
        ([1, 1, 0], [3.0, 3.0, 4.0, 4.0]),
        ([1, 0, 1], [6.0, 4.0, 7.0, 5.0]),
        ([0, 1, 1], [0.0, 5.0, 1.0, 6.0]),
    ] {
        let expected = [
            left + unit * x0,
            bottom - unit * y1,
            left + unit * x1,
            bottom - unit * y0,
        ];
        let found = pictures[0].extent(color).unwrap_or_default();
        assert!(
            (0..4).all(|n| (found[n] - expected[n]).abs() <= 2.0),
            "{color:?} is at {found:?}, not {expected:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn shading_by_normal_shows_world_normals_whether_stored_or_flat() {
    // From the left: stored normals in a stretched mirror, a mirrored face, and a face turned away.
    let mut model = white_square();
    model.primitive()["attributes"]["NORMAL"] = model.normalized(&[[90_i8, 0, 90]; 4]).into();
    model.json["nodes"][0]["scale"] = json!([-1, 1, 0.75]);
    let plain = json!({"attributes": {"POSITION": 0}});
    add(
        &mut model,
        [1, 1, 1],
        plain.clone(),
        json!({"translation": [1, 0, 0], "scale": [-1, 1, 1]}),
    );
    add(
        &mut model,
        [1, 1, 1],
        plain,
        json!({"translation": [2, 0, 0], "rotation": [0, 1, 0, 0]}),
    );

    let (_, pictures) = photograph(&model, &["#front", "#normals"]);
    for (x, normal) in [
        (-160, [-0.6, 0.0, 0.8]),
        (0, [0.0, 0.0, 1.0]),
        (160, [0.0, 0.0, -1.0]),
    ] {
        let (lit, found) = (pictures[0].beside_middle(x), pictures[1].beside_middle(x));
        assert!(lit[0] > 110 && lit == [lit[0]; 3], "{lit:?}");
        assert!(
            (0..3).all(|n| (f64::from(found[n]) - 127.5 * (1.0 + normal[n])).abs() < 1.5),
            "{found:?} is not {normal:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn vertex_colours_lines_and_points_are_drawn() {
    let mut model = white_square();
    model.primitive()["attributes"]["COLOR_0"] = model.normalized(&[[0_u16, 65535, 0]; 4]).into();
    for (color, mode, x) in [([1, 0, 0], 2, -1.5), ([0, 0, 1], 0, 1.5)] {
        let node = add(
            &mut model,
            color,
            json!({"attributes": {"POSITION": 0}}),
            json!({"translation": [x, 0, 0]}),
        );
        model.json["meshes"][node]["primitives"][0]["mode"] = mode.into();
    }
    let (_, pictures) = photograph(&model, &["#front"]);
    let [left, top, right, bottom] = pictures[0].extent([0, 1, 0]).unwrap();
    for (color, shift) in [
        ([1, 0, 0], -1.5 * (right - left)),
        ([0, 0, 1], 1.5 * (right - left)),
    ] {
        let (found, expected) = (
            pictures[0].extent(color).unwrap(),
            [left + shift, top, right + shift, bottom],
        );
        assert!(
            (0..4).all(|n| (found[n] - expected[n]).abs() <= 4.0),
            "{found:?} is not {expected:?}"
        );
        assert_eq!(pictures[0].beside_middle(shift as isize), BACKGROUND);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_controls_zoom_orbit_and_hide() {
    let (_, pictures) = photograph(
        &white_square(),
        &["#front", "scroll", "drag", "#reset", "li input"],
    );
    let widths: Vec<_> = pictures
        .iter()
        .map(|picture| {
            picture
                .extent([1, 1, 1])
                .map_or(0.0, |extent| extent[2] - extent[0])
        })
        .collect();
    assert!(
        widths[0] > 300.0 && (widths[0] / 2.0 - widths[1]).abs() <= 2.0,
        "{widths:?}"
    );
    assert!(widths[2] <= 1.0 && widths[3] > widths[1], "{widths:?}");
    assert!(pictures[4].pixels.iter().all(|&pixel| pixel == BACKGROUND));
}

#[test]
#[ignore = "needs Chromium"]
fn an_empty_scene_says_so() {
    let (page, _) = photograph(&Model::new(), &["look"]);
    assert!(
        page["text"]
            .as_str()
            .unwrap()
            .contains("The scene draws nothing.")
    );
}

#[test]
fn an_empty_scene_points_to_one_that_has_meshes() {
    let mut model = white_square().with("/scene", json!(0));
    let camera = model.add("nodes", json!({}));
    model.add("scenes", json!({"nodes": [camera]}));
    model.add("scenes", json!({"nodes": [0], "name": "Stage"}));
    let (_, told, said) = written(&model, &[]);
    let hint = "There are meshes in scene 1 \"Stage\": try --scene 1";
    assert!(said.contains(hint), "{said}");
    assert!(told["emptiness"].as_str().unwrap().ends_with(hint));

    let (_, told, said) = written(&model, &["--scene", "1"]);
    assert_eq!((&told["pose"], &*said), (&json!("scene 1 \"Stage\""), ""));
}

#[test]
fn an_unusable_attribute_or_material_costs_a_warning_and_not_the_page() {
    let mut model = white_square().with("/meshes/0/primitives/0/material", json!(7));
    model.primitive()["attributes"]["NORMAL"] = model.vectors(&SQUARE[..2]).into();
    let (_, told, said) = written(&model, &[]);
    for (n, place) in ["0/attributes/NORMAL: ", "0/material: "].iter().enumerate() {
        let warning = told["warnings"][n].as_str().unwrap();
        assert!(warning.contains(place) && said.contains(warning), "{said}");
    }
    assert_eq!(told["parts"][0]["color"], json!([1.0, 1.0, 1.0, 1.0]));
}

#[test]
fn the_pose_is_named() {
    let mut model = white_square();
    let (input, output) = (model.scalars(&[0_f32, 1.0]), model.vectors(&SQUARE[..2]));
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    let samplers = json!([{"input": input, "output": output}]);
    model.add(
        "animations",
        json!({"name": "Run", "samplers": samplers, "channels": [channel]}),
    );
    for (animation, pose) in [
        ("Run", "animation \"Run\" at 0.4 s"),
        ("0", "animation 0 \"Run\" at 0.4 s"),
    ] {
        let (_, told, _) = written(&model, &["--animation", animation, "--time", "0.4"]);
        assert_eq!(told["pose"], pose);
        assert_eq!(told["facts"], "2 triangles, 1 × 1 × 0 m");
    }
}

#[test]
fn what_many_things_share_is_in_the_page_once() {
    const MANY: usize = 1_500;
    let mut weights = white_square().with("/meshes/0/weights", json!(vec![1; MANY]));
    weights.json["nodes"] = json!(vec![json!({"mesh": 0}); MANY]);

    let mut targets = white_square().with("/meshes/0/weights", json!(vec![1; MANY]));
    targets.primitive()["targets"] = json!(vec![json!({}); MANY]);
    targets.json["nodes"] = (0..MANY).map(|n| json!({"mesh": 0, "skin": n})).collect();
    targets.json["skins"] = json!(vec![json!({"joints": [0]}); MANY]);

    let mut names = white_square().with("/meshes/0/name", "\u{1}".repeat(MANY).into());
    names.json["meshes"][0]["primitives"] = json!(vec![names.primitive().clone(); MANY]);

    for model in [weights, targets, names] {
        let (length, ..) = written(&model, &[]);
        assert!(length < 1_000 * MANY, "{length}");
    }
}

#[test]
fn draco_indices_are_listed_as_the_file_declares_them() {
    let streams = include_str!("../../../gltf-geom/tests/streams/draco.json");
    let draco = &serde_json::from_str::<Value>(streams).unwrap()["edgebreaker"];
    let stream = base64_simd::STANDARD.decode_to_vec(draco["stream"].as_str().unwrap());
    let mut model = Model::new();
    let view = model.view(&stream.unwrap(), json!({}));
    model.add("accessors", draco["attributes"][0]["accessor"].clone());
    model.add(
        "accessors",
        json!({"componentType": 5123, "type": "SCALAR", "count": draco["corners"]}),
    );
    let extension =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    model.mesh(json!({"attributes": {"POSITION": 0}, "indices": 1, "extensions": extension}));

    let (_, told, _) = written(&model, &[]);
    assert_eq!(told["parts"][0]["rows"][1][1], "SCALAR u16");
}

#[test]
#[ignore = "needs Chromium"]
fn keys_orbit_and_pan_from_the_start_and_after_any_button() {
    let (left, pan) = ("press ArrowLeft", "press Shift+ArrowRight");
    let steps = [
        "look", left, "#reset", "#light", left, "#front", pan, "press f",
    ];
    let (page, pictures) = photograph(&white_square(), &steps);
    let extents = Vec::from_iter(pictures.iter().map(|one| one.extent([1, 1, 1]).unwrap()));
    assert_ne!(extents[0], extents[1]);
    assert!(pictures[4].pixels == pictures[1].pixels);

    // A step is a 24th of the canvas's height, and the square keeps its size.
    let step = pictures[0].pixels.len() as f64 / pictures[0].width as f64 / 24.0;
    for (n, moved) in [step, 0.0, step, 0.0].into_iter().enumerate() {
        assert!(
            (extents[6][n] - extents[5][n] - moved).abs() <= 1.0,
            "{extents:?}"
        );
    }
    assert_eq!(extents[7], extents[5]);
    assert!(page["text"].as_str().unwrap().contains("←↑↓→"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_focus_shows() {
    let (page, _) = photograph(&white_square(), &["press Tab", "press Tab"]);
    assert_eq!(page["states"][0]["focus"], json!(["canvas", "solid"]));
    assert_eq!(page["states"][1]["focus"], json!(["button", "solid"]));
}

#[test]
#[ignore = "needs Chromium"]
fn boxes_and_picture_agree_after_going_back() {
    let (page, pictures) = photograph(&tiles(2), &["li input", "back"]);
    assert_eq!(pictures[0].extent([1, 0, 0]), None);
    let is_drawn = pictures[1].extent([1, 0, 0]).is_some();
    assert_eq!(page["states"][1]["ticked"], json!([is_drawn, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn black_lines_and_points_stand_out_from_the_background() {
    for (mode, by_vertex) in [(0, false), (2, false), (0, true)] {
        let mut model = white_square();
        model.primitive()["mode"] = mode.into();
        if by_vertex {
            model.primitive()["attributes"]["COLOR_0"] = model.vectors(&[[0_f32; 3]; 4]).into();
        } else {
            model.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] =
                json!([0, 0, 0, 1]);
        }
        let (_, pictures) = photograph(&model, &["#front"]);
        let brightest = pictures[0].pixels.iter().map(|pixel| pixel[1]).max();
        assert!(brightest >= Some(BACKGROUND[1] + 50), "{brightest:?}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn among_many_parts_the_controls_stay_in_sight_and_one_can_be_shown_alone() {
    let steps = [
        "look",
        "last",
        "li .only",
        "#none",
        "#all",
        "type tile 49",
        "#all",
        "li summary",
    ];
    let (page, pictures) = photograph(&tiles(500), &steps);
    let in_sight = page["states"][1]["inSight"].as_array().unwrap();
    for control in ["normals", "reset", "filter", "all", "none"] {
        assert!(in_sight.contains(&control.into()), "{control}");
    }

    let [left, _, right, _] = pictures[2].extent([1, 0, 0]).unwrap();
    assert!(right - left > 250.0 && pictures[2].extent([1, 1, 1]).is_none());
    assert!(pictures[3].pixels.iter().all(|&pixel| pixel == BACKGROUND));
    assert!(pictures[4].pixels == pictures[0].pixels);

    let text = page["text"].as_str().unwrap();
    assert!(text.contains("11 of 500 parts shown, 11 matches"), "{text}");
    assert!(text.contains("Attribute\tIn the file\tIn WebGL"), "{text}");
}

#[test]
#[ignore = "needs Chromium"]
fn phones_and_tablets_get_room_for_the_model_and_targets_for_a_finger() {
    for (width, height) in [(360, 740), (740, 360), (768, 1024), (1024, 768)] {
        let screen = format!("--screen={width}x{height}");
        let (page, _) = photograph_on(&[&screen, "--touch"], &tiles(9), &["look"]);
        let state = &page["states"][0];
        let side = |n: usize| state["canvas"][n].as_f64().unwrap();
        assert!(
            side(0) * side(1) >= 0.55 * f64::from(width * height),
            "{state}"
        );
        assert!(state["smallestTarget"].as_f64() >= Some(44.0), "{state}");
        assert_eq!(state["overflows"], false);
    }
}

/// From the top left, by rows: red, green, blue, and a grey that is nearly transparent.
const TEXELS: [[u8; 4]; 4] = [
    [255, 0, 0, 255],
    [0, 255, 0, 255],
    [0, 0, 255, 255],
    [188, 188, 188, 64],
];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const GREY: [u8; 3] = [188; 3];

/// Adds an image of [`TEXELS`].
fn add_image(model: &mut Model) -> usize {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 2);
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(TEXELS.as_flattened())
        .unwrap();
    let view = model.view(&bytes, json!({}));
    model.add(
        "images",
        json!({"bufferView": view, "mimeType": "image/png"}),
    )
}

/// A row of unlit squares, one for each material. Set 0 of their UVs shows an image upright, and
/// set 1 mirrors it. Texture 0 has the nearest texel and repeats, 1 clamps, 2 mirrors, and 3 blends.
fn textured(materials: &[Value]) -> Model {
    let mut model = Model::new();
    let image = add_image(&mut model);
    for (filter, wrap) in [(9728, 10497), (9728, 33071), (9728, 33648), (9729, 33071)] {
        let sampler = model.add(
            "samplers",
            json!({"magFilter": filter, "wrapS": wrap, "wrapT": wrap}),
        );
        model.add("textures", json!({"source": image, "sampler": sampler}));
    }
    let attributes = json!({
        "POSITION": model.vectors(&SQUARE),
        "TEXCOORD_0": model.vectors(&SQUARE.map(|[x, y, _]| [x, 1.0 - y])),
        "TEXCOORD_1": model.normalized(&SQUARE.map(|[x, y, _]| [1.0 - x, 1.0 - y].map(|value| value as u16 * 65535))),
    });
    for (n, material) in materials.iter().enumerate() {
        let mut material = material.clone();
        material["extensions"]["KHR_materials_unlit"] = json!({});
        let material = model.add("materials", material);
        let mesh = model.mesh(json!({"attributes": attributes, "mode": 6, "material": material}));
        model.add("nodes", json!({"mesh": mesh, "translation": [n, 0, 0]}));
    }
    model
}

#[test]
#[ignore = "needs Chromium"]
fn base_colour_textures_follow_their_materials() {
    let plain = |texture: Value| json!({"pbrMetallicRoughness": {"baseColorTexture": texture}});
    let moved = |index: usize, transform: Value| {
        plain(json!({"index": index, "extensions": {"KHR_texture_transform": transform}}))
    };
    let with = |key: &str, value: Value| {
        let mut material = plain(json!({"index": 0}));
        material[key] = value;
        material
    };
    let half_red = json!({"baseColorTexture": {"index": 0}, "baseColorFactor": [0.5, 1, 1, 1]});
    let glossy = json!({"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}});
    let blended = BACKGROUND.map(|behind| (0.25 * 188.0 + 0.75 * f64::from(behind)).round() as u8);
    let cases = [
        (plain(json!({"index": 0})), [RED, GREEN, BLUE, GREY]),
        (
            plain(json!({"index": 0, "texCoord": 1})),
            [GREEN, RED, GREY, BLUE],
        ),
        (
            moved(0, json!({"offset": [0.5, 0]})),
            [GREEN, RED, GREY, BLUE],
        ),
        (
            moved(1, json!({"offset": [0.5, 0]})),
            [GREEN, GREEN, GREY, GREY],
        ),
        (
            moved(2, json!({"offset": [0, 1]})),
            [BLUE, GREY, RED, GREEN],
        ),
        // A quarter turn takes (u, v) to (v, -u).
        (
            moved(0, json!({"rotation": std::f64::consts::FRAC_PI_2})),
            [BLUE, RED, GREY, GREEN],
        ),
        // Half of linear light is 188 in sRGB, and a quarter is 137.
        (
            moved(3, json!({"offset": [0.5, 0], "scale": [0, 0]})),
            [[188, 188, 0]; 4],
        ),
        (
            with("pbrMetallicRoughness", half_red),
            [[188, 0, 0], GREEN, BLUE, [137, 188, 188]],
        ),
        (json!({"extensions": glossy}), [RED, GREEN, BLUE, GREY]),
        (
            with("alphaMode", "MASK".into()),
            [RED, GREEN, BLUE, BACKGROUND],
        ),
        (
            with("alphaMode", "BLEND".into()),
            [RED, GREEN, BLUE, blended],
        ),
    ];
    let model = textured(&cases.clone().map(|(material, _)| material));
    let (_, pictures) = photograph(&model, &["#front"]);
    let picture = &pictures[0];
    let is_drawn = |n: &usize| picture.pixels[*n] != BACKGROUND;
    let first = (0..picture.pixels.len()).find(is_drawn).unwrap();
    let (left, top) = (first % picture.width, first / picture.width);
    let side = (picture.width - 2 * left) as f64 / cases.len() as f64;
    for (n, (material, expected)) in cases.iter().enumerate() {
        let found = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)].map(|(x, y)| {
            let (x, y) = ((side * (n as f64 + x)) as usize, (side * y) as usize);
            picture.pixels[(top + y) * picture.width + left + x]
        });
        let mut channels = found.as_flattened().iter().zip(expected.as_flattened());
        assert!(
            channels.all(|(a, b)| a.abs_diff(*b) <= 2),
            "{material} gave {found:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_image_that_the_browser_cannot_decode_is_a_warning() {
    let mut model =
        textured(&[json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})]);
    model.json["bufferViews"][0]["byteLength"] = 20.into();
    let (page, pictures) = photograph(&model, &["#warnings summary"]);
    assert!(
        page["text"]
            .as_str()
            .unwrap()
            .contains("/images/0: this browser cannot decode it")
    );
    assert_eq!(pictures[0].beside_middle(0), [255; 3]);
}

#[test]
fn images_are_embedded_once_within_the_budget_or_named_as_left_out() {
    let material = |index| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}});
    let mut model = textured(&[0, 1, 2, 3].map(material));
    let (large, basis) = (
        model.view(&[b"GIF8", &[0; 100_000][..]].concat(), json!({})),
        model.view(b"\xabKTX 20\xbb\r\n\x1a\n", json!({})),
    );
    let images = [
        json!({"bufferView": 0}),
        json!({"bufferView": large}),
        json!({"bufferView": basis}),
    ];
    for (n, image) in images.into_iter().enumerate() {
        model.json["textures"][n + 1]["source"] = model.add("images", image).into();
    }
    let (_, told, said) = written(&model, &[]);
    assert_eq!(told["images"].as_array().unwrap().len(), 2);
    assert!(said.contains("/images/3: is image/ktx2"), "{said}");

    model.json["images"][3] = json!({"uri": "absent.png"});
    let (length, _, said) = written(&model, &["--max-bytes", "64K"]);
    assert!(
        length < 100_000 && said.contains("/images/2: would take"),
        "{said}"
    );
    assert!(said.contains("absent.png"), "{said}");
}
