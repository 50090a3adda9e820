//! Each folder imports only from the layers under it, in the core and in the page.

use std::collections::BTreeSet;
use std::path::Path;

/// Every layer of the core may import these, as far as they come before it.
const FOUNDATION: [&str; 3] = ["base", "table", "run"];

/// The layers of `src/` from the lowest, each with what it imports besides the foundation.
const CORE: &[(&str, &str)] = &[
    ("base", ""),
    ("table", ""),
    ("run", ""),
    ("catalog", ""),
    ("compare", "catalog"),
    ("view", "catalog compare"),
    ("input", ""),
    ("model", ""),
    ("findings", "catalog"),
    ("analysis", "catalog view model"),
    ("import", "input model analysis"),
    ("store", "catalog view input model analysis import"),
    ("sql", "catalog view store"),
    ("screens", "catalog compare view findings analysis store sql"),
    ("engine", "view import store screens"),
    ("native", "catalog view input model analysis import store sql engine"),
    ("cli", "catalog compare view input engine native"),
];

/// The layers of `www/page/src/` from the lowest, each with what it imports.
const PAGE: &[(&str, &str)] = &[("state", ""), ("blocks", "state"), ("shell", "state blocks")];

/// The top modules that the files of a layer name, each with such a file.
fn imports(layer: &Path) -> BTreeSet<(String, String)> {
    let mut found = BTreeSet::new();
    for entry in walkdir::WalkDir::new(layer).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let file = entry.path().display().to_string();
        let source = std::fs::read_to_string(entry.path()).unwrap();
        for line in source.lines().filter(|line| !line.trim_start().starts_with("//")) {
            assert!(!(line.starts_with("pub use") && line.ends_with("*;")), "{file} exports a glob");
            for path in line.split("crate::").skip(1) {
                let module: String = path.chars().take_while(|letter| letter.is_ascii_lowercase()).collect();
                let is_constant = path.starts_with("IS_FULL");
                if !is_constant {
                    found.insert((module, file.clone()));
                }
            }
        }
    }
    found
}

fn check(root: &str, layers: &[(&str, &str)], foundation: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
    let mut faults = Vec::new();
    for (position, &(layer, imported)) in layers.iter().enumerate() {
        let is_lower = |module: &str| layers[..position].iter().any(|&(lower, _)| lower == module);
        for (module, file) in imports(&root.join(layer)) {
            let is_listed = imported.split(' ').chain(foundation.iter().copied()).any(|listed| listed == module);
            if module != layer && !(is_listed && is_lower(&module)) {
                faults.push(format!("{file} imports `crate::{module}`"));
            }
        }
    }
    for entry in root.read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !["lib.rs", "main.rs"].contains(&name.as_str()) && !layers.iter().any(|&(layer, _)| layer == name) {
            faults.push(format!("{name} is in no layer"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_core_imports_downwards() {
    check("src", CORE, &FOUNDATION);
}

#[test]
fn the_page_imports_downwards() {
    check("www/page/src", PAGE, &[]);
}
