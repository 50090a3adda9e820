//! The summary document: saved, cut, merged and opened again.

use crate::support::{Scratch, fixture, open, open_bytes, refusal};
use crate::traces::*;
use serde_json::{Value, json};

fn sum(rows: &[Value], id: &str) -> i64 {
    rows.iter().filter_map(|row| row[id].as_i64()).sum()
}

#[test]
fn a_summary_opens_as_what_it_was_made_from() {
    let mut original = open_bytes(trace(&random_events(4)));
    let saved = original.0.summary_json(None).unwrap();
    let sorted_keys = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&saved).unwrap()).unwrap();
    for text in [&saved, &sorted_keys] {
        let mut again = open_bytes(text);
        assert_eq!(again.0.summary_json(None).unwrap(), saved);
        assert_eq!(again.rows("kernels"), original.rows("kernels"));
        assert!(again.rows("launches").is_empty());
    }
}

#[test]
fn a_cut_table_keeps_the_rest_as_one_row() {
    let mut original = open_bytes(trace(&random_events(5)));
    let (mut cut, whole) = (open_bytes(original.0.summary_json(Some(3)).unwrap()), original.rows("kernels"));
    let rows = cut.rows("kernels");
    assert_eq!(
        (&rows[..3], &rows[3]["name"], &rows[3]["calls"]),
        (&whole[..3], &json!("(the rest)"), &json!(sum(&whole[3..], "calls")))
    );
    assert_eq!((rows.len(), sum(&rows, "total_ns")), (4, sum(&whole, "total_ns")));
    assert_eq!(cut.summary()["totals"], original.summary()["totals"]);
    assert_eq!(cut.rows("phases"), original.rows("phases"));
}

#[test]
fn a_large_tree_is_cut_and_still_adds_up() {
    let pair = |at: u32| {
        [
            host("", &format!("outer{}", at % 20), f64::from(at) * 500.0, 400.0, ""),
            host("", &format!("inner{at}"), f64::from(at) * 500.0, f64::from(at), ""),
        ]
    };
    let mut original = open_bytes(trace(&(1..300).flat_map(pair).collect::<Vec<_>>()));
    let rows = open_bytes(original.0.summary_json(Some(5)).unwrap()).rows("phases");
    assert_eq!((rows.len(), sum(&rows, "self_ns")), (120, 299 * 400_000));
}

#[test]
fn summaries_of_ranks_merge_into_the_totals_of_their_traces() {
    for top in [None, Some(4)] {
        let (traces, summaries) = (Scratch::new(), Scratch::new());
        for at in 0..3 {
            let path = traces.write(&format!("{at}.json"), rank(at, 3, &random_events(at.into())));
            summaries.write(&format!("{at}.json"), open(&[path]).0.summary_json(top).unwrap());
        }
        let (mut together, mut merged) = (open(&[traces.path()]), open(&[summaries.path()]));
        // Findings name rows, which a cut table may have lost.
        for key in ["totals", "ranks"].into_iter().chain(top.is_none().then_some("findings")) {
            assert_eq!(merged.summary()[key], together.summary()[key]);
        }
        assert_eq!(merged.finding_rules(), together.finding_rules());
        let (exact, rows) = (together.rows("kernels"), merged.rows("kernels"));
        assert_eq!(sum(&rows, "total_ns"), sum(&exact, "total_ns"));
        for row in rows.iter().filter(|row| row["name"] != "(the rest)") {
            let exact = exact.iter().find(|exact| exact["name"] == row["name"]).unwrap();
            assert_eq!(row["total_ns"], exact["total_ns"], "no row may be short");
            for id in ["median_ns", "p95_ns"] {
                let [merged, exact] = [row, exact].map(|row| row[id].as_f64().unwrap());
                let tolerance = if row["percentiles_estimated"] == true { exact * 0.01 } else { 0.0 };
                assert!((merged - exact).abs() <= tolerance, "{id} of {row}");
            }
        }
    }
}

#[test]
fn merging_is_associative() {
    for seed in 0..8 {
        let folder = Scratch::new();
        let ranks =
            [0, 1, 2].map(|at| folder.write(&format!("{at}"), rank(at, 3, &random_events(seed * 3 + u64::from(at)))));
        let merged = |pair: [usize; 2], last: usize| {
            let first = folder.write("pair", open(&pair.map(|at| &ranks[at])).0.summary_json(None).unwrap());
            let mut run = open(&[&first, &ranks[last]]);
            let kernels = run.columns("kernels", &["name", "calls", "total_ns", "mean_ns", "min_ns", "max_ns"]);
            (kernels, ["phases", "devices", "operators", "spans", "idle", "ranks"].map(|table| run.rows(table)))
        };
        assert_eq!(merged([0, 1], 2), merged([1, 2], 0), "seed {seed}");
    }
}

#[test]
fn a_stored_version_1_file_opens_whole() {
    let path = fixture("summary-v1.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let opened = open(&[path]).summary();
    for key in ["name", "format", "ranks", "date", "notices", "totals", "findings"] {
        assert_eq!(opened[key], stored["runs"][0][key]);
    }
    for (name, table) in stored["runs"][0]["tables"].as_object().unwrap() {
        assert_eq!(opened["tables"][name]["rows"], table["rows"], "{name}");
    }
}

#[test]
fn a_corrupted_summary_opens_or_is_refused() {
    let saved = open_bytes(trace(&random_events(6)[..9])).0.summary_json(Some(2)).unwrap();
    let words: Vec<&str> = saved.split_inclusive([',', ':', '[']).collect();
    let (scratch, mut opened) = (Scratch::new(), 0);
    for seed in 0..300 {
        let (mut random, mut words) = (fastrand::Rng::with_seed(seed), words.clone());
        let (at, from) = (random.usize(1..words.len()), random.usize(..words.len()));
        words[at] = if random.bool() { words[from] } else { "9223372036854775807," };
        let paths = [scratch.write("a", words.concat()), scratch.write("b", &saved)];
        let mut session = tracedrop::Session::open(&paths, tracedrop::Grouping::Merge).unwrap();
        opened += usize::from(session.summary_json(Some(1)).is_ok() && session.notices(0).is_empty());
    }
    assert!((20..280).contains(&opened), "{opened} opened");
}

#[test]
fn a_newer_or_damaged_summary_is_refused_by_name() {
    assert!(
        refusal(r#"{"tracedrop": 3, "runs": 0}"#)
            .contains("format version 3, and this release of tracedrop reads versions up to 2")
    );
    let saved = open_bytes(trace(&[kernel("a", 1.0, 1.0)])).0.summary_json(None).unwrap();
    assert!(refusal(&saved[..saved.len() / 2]).contains("summary is damaged"));
    assert!(refusal(saved.replace(r#"[["a","#, "[[")).contains("does not fit its columns"));
}

#[test]
fn percentiles_of_merged_summaries_are_marked_as_estimates() {
    let launches = |name: &str, durations: &[f64]| -> Vec<String> {
        durations.iter().map(|&duration| kernel(name, duration * 10.0, duration)).collect()
    };
    let first = rank(0, 2, &[launches("both", &[100.0, 200.0]), launches("one", &[10.001, 30.003])].concat());
    let second = rank(1, 2, &launches("both", &[300.0, 400.0, 500.0]));
    let saved = |trace: &str| open_bytes(trace).0.summary_json(None).unwrap();
    let columns = ["name", "median_ns", "percentiles_estimated"];

    for files in [[saved(&first), saved(&second)], [first.clone(), saved(&second)], [saved(&first), second.clone()]] {
        let mut merged = crate::support::open_files(["0", "1"].into_iter().zip(files));
        let expected = json!([["both", 301_056, true], ["one", 20_002, false]]);
        let is_exact_or_close = |rows: Value| rows[0] == expected[0] && (rows[1] == expected[1] || rows[1][2] == true);
        assert!(is_exact_or_close(merged.columns("kernels", &columns)), "{}", merged.columns("kernels", &columns));
        assert!(merged.0.table(0, "kernels", tracedrop::Export::Markdown).unwrap().contains("Median (est.)"));
        let mut saved_again = open_bytes(merged.0.summary_json(None).unwrap());
        assert_eq!(saved_again.rows("kernels"), merged.rows("kernels"));
    }
    assert_eq!(open_bytes(saved(&second)).columns("kernels", &columns), json!([["both", 400_000, null]]));
}
