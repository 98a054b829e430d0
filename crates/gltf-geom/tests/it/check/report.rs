//! The report as JSON and as text, and the page that lists its codes.

use gltf_geom::Options;
use gltf_geom::check::Code;
use serde_json::json;

use super::{check, errors};
use crate::fixture::Model;

#[test]
fn it_serializes_in_the_khronos_validators_shape() {
    let report = check(&Model::new().with("/scene", 0.into()));
    let message = json!({
        "code": "UNRESOLVED_REFERENCE", "severity": 0, "pointer": "/scene",
        "message": "refers to item 0 of `scenes`, which has 0",
    });
    let issues = json!({
        "numErrors": 1, "numWarnings": 0, "numInfos": 0, "numHints": 0,
        "messages": [message], "truncated": false, "omitted": {},
    });
    assert_eq!(json!(report), json!({"issues": issues}));
}

#[test]
fn people_get_the_gravest_first_and_no_control_characters_from_the_file() {
    let nodes = json!([{"\u{1b}[2J": 1, "mesh": 0}, {"mesh": 1}]);
    let report = check(&Model::new().with("/nodes", nodes));
    let text = format!("{report:.1}");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "error UNRESOLVED_REFERENCE");
    assert_eq!(lines[2..4], ["  and 1 more", "warning UNEXPECTED_PROPERTY"]);
    assert!(lines[4].starts_with(r"  /nodes/0/\u{1b}[2J: "), "{text}");
    assert_eq!(lines.last(), Some(&"invalid: 2 errors, 1 warning, 2 infos"));
    assert!(!text.contains('\u{1b}') && format!("{report:#}").starts_with("\u{1b}[1;31m"));
}

#[test]
fn a_missing_image_is_an_error_and_what_was_not_looked_at_is_said() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("there.png"), b"\x89PNG\r\n\x1a\n").unwrap();
    let uris = [
        "there.png",
        "gone.png",
        "../far.png",
        "https://example.com/a.png",
    ];
    let images = uris.map(|uri| json!({"uri": uri}));
    let model = Model::triangle().with("/images", json!(images));
    let report = Options::new().check(model.write(folder.path(), "model.gltf"));
    assert_eq!(errors(&report), [(Code::IO_ERROR, "/images/1/uri")]);
    let unseen = [
        "the pixels of 1 image",
        "2 images outside the model and its folder",
    ];
    assert_eq!(json!(report)["notChecked"], json!(unseen));
    assert!(
        report
            .to_string()
            .contains("\nnot checked: the pixels of 1 image\n")
    );
}

#[test]
fn supplied_buffers_are_checked() {
    let mut model = Model::triangle();
    model.bin[36] = 3;
    let (text, bin) = (model.gltf("a.bin"), model.bin);
    let report = Options::new()
        .resolver(move |_| Ok(bin.clone()))
        .check_bytes(text);
    assert_eq!(
        errors(&report),
        [(Code::ACCESSOR_INDEX_OOB, "/meshes/0/primitives/0/indices")]
    );
}

#[test]
fn half_of_a_surrogate_pair_is_taken_as_the_reader_takes_it() {
    let text = r#"{"asset": {"version": "2.0"}, "scenes": [{"name": "\ud83d"}]}"#;
    assert_eq!(errors(&Options::new().check_bytes(text)), []);
}

#[test]
fn the_documentation_lists_exactly_the_codes() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/check.md"))
        .unwrap();
    let (_, tables) = page.split_once("\n## Codes\n").unwrap();
    let rows: Vec<_> = tables
        .lines()
        .filter(|line| line.starts_with("| `"))
        .collect();
    let row = |code: &Code| format!("| `{code}` | {} | {} |", code.severity(), code.meaning());
    assert_eq!(rows, Code::ALL.iter().map(row).collect::<Vec<_>>());
}
