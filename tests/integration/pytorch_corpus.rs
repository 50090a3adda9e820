//! Real PyTorch traces against the values in their `expected.json` that the corpus's own checker leaves out.

use crate::support::{corpus_cases, open};
use serde_json::{Value, json};

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Each wanted item has a row in which every first key's value is the item's second's.
fn assert_among(wanted: &[Value], rows: &[Value], keys: &[(&str, &str)], case: &str) {
    for item in wanted {
        let fits =
            |row: &Value| keys.iter().all(|&(ours, theirs)| item.get(theirs).is_none_or(|value| row[ours] == *value));
        assert!(rows.iter().any(fits), "{case}: no row for {item}");
    }
}

#[test]
fn every_trace_gives_the_expected_breakdowns() {
    let totals = [("name", "name"), ("calls", "count"), ("total_ns", "total_ns")];
    for (folder, expected) in corpus_cases("pytorch") {
        for (file, facts) in expected["files"].as_object().into_iter().flatten() {
            let (mut run, case) = (open(&[folder.join(file)]), &format!("{}/{file}", folder.display()));
            assert_among(items(&facts["transfers"]), &run.rows("copies"), &totals, case);
            assert_among(items(&facts["steps"]), &run.rows("steps"), &[("name", "name"), ("wall_ns", "cpu_ns")], case);
            assert_among(items(&facts["counter_ranges"]), &run.rows("counter-ranges"), &totals, case);
            assert_among(
                items(&facts["cpu_slices"]),
                &run.rows("spans"),
                &[&totals[..], &[("self_ns", "self_ns")]].concat(),
                case,
            );
            if items(&facts["kernels_by_annotation"]).iter().any(|row| !row["name"].is_null()) {
                assert_among(items(&facts["kernels_by_annotation"]), &run.rows("annotations"), &totals, case);
            }
            let launch = [
                ("id", "index"),
                ("device", "device"),
                ("stream", "stream"),
                ("call", "launch_call"),
                ("step", "step"),
            ];
            // The corpus knows only `ProfilerStep`, and a server's iterations are steps too.
            let keys = &launch[..launch.len() - usize::from(!run.rows("iterations").is_empty())];
            assert_among(items(&facts["sample_launches"]), &run.rows("launches"), keys, case);
            let (devices, streams) = (run.rows("devices"), run.rows("streams"));
            for device in items(&facts["devices"]) {
                let on_device = |rows: &[Value]| {
                    rows.iter().filter(|row| row["device"] == device["device"]).cloned().collect::<Vec<_>>()
                };
                let waits = ["stream", "activities", "overlapping", "host_wait_ns", "kernel_wait_ns", "other_wait_ns"];
                assert_among(items(&device["streams"]), &on_device(&streams), &waits.map(|id| (id, id)), case);
                let copies = device["time_by_active_set_ns"].get("memory").cloned().unwrap_or(json!(0));
                assert_eq!(on_device(&devices)[0]["copies_ns"], copies, "{case}");
            }
        }
    }
}

#[test]
fn the_cut_summary_of_two_ranks_is_small() {
    for (folder, _) in corpus_cases("pytorch").into_iter().filter(|(folder, _)| folder.ends_with("two-ranks")) {
        assert!(open(&[folder]).0.summary_json(Some(50)).unwrap().len() < 200_000);
    }
}
