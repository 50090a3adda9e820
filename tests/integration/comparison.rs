//! `tracedrop diff`.

use crate::support::{Scratch, corpus_cases, tracedrop};
use crate::traces::*;
use serde_json::{Value, json};
use std::path::Path;

fn diff(folder: &Path, arguments: &[&str]) -> Value {
    let printed = tracedrop(folder, &[&["diff", "--json"], arguments].concat());
    serde_json::from_str(&printed.out).unwrap_or_else(|_| panic!("{}", printed.err))
}

fn columns(rows: &Value, ids: &[&str]) -> Value {
    rows.as_array().unwrap().iter().map(|row| ids.iter().map(|id| row[*id].clone()).collect::<Value>()).collect()
}

fn sentences(diff: &Value) -> String {
    diff["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["sentence"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Two traces whose kernels, given by name and microseconds, run back to back.
fn pair(before: &[(&str, f64)], after: &[(&str, f64)]) -> Scratch {
    let folder = Scratch::new();
    for (name, kernels) in [("before", before), ("after", after)] {
        let next = |at: &mut f64, &(name, dur): &(&str, f64)| Some(kernel(name, std::mem::replace(at, *at + dur), dur));
        folder.write(name, trace(&kernels.iter().scan(1.0, next).collect::<Vec<_>>()));
    }
    folder
}

#[test]
fn rows_line_up_by_key_largest_change_first() {
    let folder = pair(
        &[("gemm", 100.0), ("old", 30.0), ("noisy", 14.0), ("noisy", 16.0)],
        &[("gemm", 70.0), ("gemm", 70.0), ("new", 5.0), ("noisy", 14.2), ("noisy", 17.7)],
    );
    let rows = diff(folder.path(), &["before", "after", "--table", "kernels"]);
    assert_eq!(
        columns(&rows, &["name", "change", "calls_before", "calls_after", "mean_after", "status"]),
        json!([
            ["gemm", 40_000, 1, 2, 70_000, null],
            ["old", -30_000, 1, 0, null, "removed"],
            ["new", 5000, 0, 1, 5000, "added"],
            ["noisy", 1900, 2, 2, 15_950, "within spread"],
        ])
    );
    let markdown = tracedrop(folder.path(), &["diff", "before", "after", "--markdown"]).out;
    assert!(markdown.contains("| gemm | 100 µs | 140 µs | +40.0 µs | +40.0% |"), "{markdown}");
}

#[test]
fn a_run_against_its_own_summary_shows_no_change() {
    let folder = Scratch::new();
    folder.write("trace", trace(&random_events(7)));
    folder.write("summary", tracedrop(folder.path(), &["summary", "trace", "--json"]).out);
    assert_eq!(sentences(&diff(folder.path(), &["trace", "summary", "--fail-over", "0"])), "Nothing changed.");
}

#[test]
fn a_row_that_a_cut_table_lacks_is_unknown() {
    let folder = pair(&[("a", 9.0), ("b", 1.0)], &[("a", 9.0), ("b", 1.0)]);
    folder.write("cut", tracedrop(folder.path(), &["summary", "after", "--json", "--top", "1"]).out);
    let rows = diff(folder.path(), &["before", "cut", "--table", "kernels"]);
    assert_eq!(columns(&rows, &["name", "after", "status"]), json!([["a", 9000, null], ["b", null, "unknown"]]));
}

#[test]
fn the_gate_fails_only_past_its_limit() {
    let folder = pair(&[("a", 100.0)], &[("a", 110.0)]);
    let status = |arguments: &[&str]| tracedrop(folder.path(), &[&["diff"], arguments].concat()).status;
    assert_eq!(status(&["before", "after", "--fail-over", "9.9%"]), 1);
    assert_eq!(status(&["before", "after", "--fail-over", "5", "--table", "kernels"]), 1);
    assert_eq!(status(&["before", "after", "--fail-over", "10"]), 0);
    assert_eq!(status(&["after", "before", "--fail-over", "0"]), 0);
    assert_eq!(status(&["before", "after", "--fail-over", "5", "--table", "steps"]), 2);
}

#[test]
fn similar_names_are_offered_and_then_matched() {
    let folder = pair(
        &[("triton_fused_add_12", 10.0), ("void k<4>(int)", 5.0)],
        &[("triton_fused_add_7", 12.0), ("void k<8>(int)", 5.0)],
    );
    assert!(sentences(&diff(folder.path(), &["before", "after"])).contains("in 2 added kernels"));
    let rows = diff(folder.path(), &["before", "after", "--table", "kernels", "--match-similar"]);
    assert_eq!(columns(&rows, &["name", "change"]), json!([["triton_fused_add", 2000], ["void k", 0]]));
}

#[test]
fn runs_with_different_numbers_of_steps_compare_by_step() {
    let folder = Scratch::new();
    let step = |at: u32| {
        [
            host("user_annotation", &format!("ProfilerStep#{at}"), f64::from(at) * 100.0, 90.0, ""),
            kernel("a", f64::from(at) * 100.0, 50.0),
        ]
    };
    for (name, steps) in [("before", 2), ("after", 5)] {
        folder.write(name, trace(&(1..=steps).flat_map(step).collect::<Vec<_>>()));
    }
    assert!(sentences(&diff(folder.path(), &["before", "after"])).contains("hold 2 and 5 steps"));
    let by_step = diff(folder.path(), &["before", "after", "--per-step"]);
    assert_eq!(by_step["totals"]["kernel_ns"], json!({"before": 50_000.0, "after": 50_000.0, "change_pct": 0.0}));
}

#[test]
fn real_changes_are_named() {
    let case =
        |family, name| corpus_cases(family).into_iter().map(|(folder, _)| folder).find(|folder| folder.ends_with(name));
    if let Some(folder) = case("pytorch", "v100-2021-before-after") {
        let said = sentences(&diff(&folder, &["before.pt.trace.json.gz", "after.pt.trace.json.gz"]));
        for expected in ["Idle time fell from 393 ms to 187 ms", "DataLoader", "Kernel time hardly moved"] {
            assert!(said.contains(expected), "{said}");
        }
    }
    if let Some(folder) = case("pytorch", "bert-h100-vs-mi300x") {
        let printed = tracedrop(&folder, &["diff", "h100.json.gz", "mi300x.json.gz"]).out;
        assert!(printed.contains("Class\n") && printed.contains("Attention is 76.2 µs of those 81.1 µs"), "{printed}");
    }
    if let Some(folder) = case("clang-build", "cmake-clang19-before") {
        let said = sentences(&diff(&folder, &["input", "../cmake-clang19-after/input"]));
        assert!(said.contains("json.hpp"), "{said}");
    }
}

#[test]
fn kokkos_rows_change_as_expected() {
    for (folder, expected) in corpus_cases("kokkos").into_iter().filter(|(folder, _)| folder.ends_with("before-after"))
    {
        let tables = diff(&folder, &["before/node01-22019.dat", "after/node01-22023.dat"])["tables"].take();
        for wanted in expected["rows"].as_array().unwrap() {
            let rows = tables[if wanted["kind"] == "region" { "regions" } else { "kernels" }].as_array().unwrap();
            let change = rows.iter().find(|row| row["name"] == wanted["name"]).unwrap()["change"].as_f64().unwrap();
            assert!((change - wanted["delta_seconds"].as_f64().unwrap() * 1e9).abs() < 5.0, "{wanted}");
        }
    }
}
