//! The report as JSON and as text, and the page that lists its codes.

use gltf_geom::check::Code;
use serde_json::json;

use super::check;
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
