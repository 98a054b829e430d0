//! The library's modules keep to the table of layers in docs/architecture.md.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries
            .flat_map(|entry| files_below(entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("../../docs/architecture.md")).unwrap();
    let table = page
        .split("\n## ")
        .find(|section| section.starts_with("Layers"))
        .unwrap();
    let cells = table
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let rows: HashMap<_, _> = cells
        .enumerate()
        .flat_map(|(row, cell)| cell.split('`').step_by(2).map(move |module| (module, row)))
        .collect();

    let source = root.join("src");
    for file in files_below(source.clone()) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for path in code.flat_map(|line| line.split("crate::").skip(1)) {
            let import = path
                .split(|c: char| !c.is_ascii_lowercase())
                .next()
                .unwrap();
            if import != module && rows.contains_key(import) {
                assert!(rows[import] > rows[module], "{file:?} imports {import}");
            }
        }
    }
}
