//! What the corpus expects beyond its launch and kernel tables.

use crate::support::{Opened, corpus_cases, open};
use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn assert_close(found: Option<f64>, expected: Option<f64>, what: impl std::fmt::Debug) {
    let is_close = found.zip(expected).is_some_and(|(a, b)| (a - b).abs() <= b.abs() * 1e-12);
    assert!(is_close || found == expected, "{what:?}: {found:?}, expected {expected:?}");
}

/// The file that is neither the expectation nor a reference.
fn open_input(case: &Path) -> Opened {
    let files = std::fs::read_dir(case).unwrap().map(|file| file.unwrap().path());
    let is_input = |name: &str| !["expected", "reference"].iter().any(|start| name.starts_with(start));
    open(&files.filter(|file| is_input(&file.file_name().unwrap().to_string_lossy())).collect::<Vec<_>>())
}

#[test]
fn sections_equal_those_of_perfetto() {
    for (case, expected) in corpus_cases("perfetto") {
        let Some(details) = expected["details"].as_object() else { continue };
        let mut run = open(&[case.join("trace.pftrace")]);
        for (words, key) in [("cuda", "label"), ("opencl", "opencl_label")] {
            run.0.runs()[0].settings.set("words", words);
            for (launch, details) in details {
                let sections = run.sections(launch.parse().unwrap());
                let has_counters = sections.iter().any(|section| section.title == "Speed of light");
                assert_eq!(has_counters, details.to_string().contains("Speed of Light"), "{case:?} {launch}");
                for section in items(&details["sections"]) {
                    let title = section["section"].as_str().unwrap().to_lowercase();
                    let found =
                        sections.iter().find(|it| !it.title.is_empty() && title.starts_with(&it.title.to_lowercase()));
                    for row in items(&section["rows"]) {
                        let is_row = |label: &str| label.eq_ignore_ascii_case(row[key].as_str().unwrap());
                        let reading = found.expect(&title).readings.iter().find(|reading| is_row(&reading.label));
                        assert_close(reading.and_then(|it| it.number), row["value"].as_f64(), (&case, launch, row));
                        let text = row["value"].as_str().filter(|text| *text != "n/a");
                        assert_eq!(reading.and_then(|it| it.text.as_deref()), text);
                    }
                }
                for (id, key) in [("architecture", "archText"), ("process", "processText")] {
                    let found = sections[0].readings.iter().find(|it| it.id == id).and_then(|it| it.text.as_deref());
                    assert_eq!(found, details["toolbar"][key].as_str().filter(|text| !text.contains("n/a")));
                }
            }
        }
    }
}

#[test]
fn sections_and_rooflines_equal_those_of_nsight_compute() {
    let rows = [
        ("elapsed_cycles", "elapsed_cycles"),
        ("sm_frequency_hz", "sm_frequency"),
        ("block_size", "block_size"),
        ("static_shared_bytes", "shared_mem_static"),
        ("theoretical_occupancy_pct", "theoretical_occupancy_pct"),
        ("achieved_occupancy_pct", "achieved_occupancy_pct"),
    ];
    for (case, expected) in corpus_cases("nsight") {
        let measured = |launch: &&Value| launch["duration_ns"].is_number();
        let mut opened = None;
        for launch in items(&expected["launches"]).iter().filter(measured) {
            let (run, id) = (opened.get_or_insert_with(|| open_input(&case)), launch["id"].as_u64().unwrap() as usize);
            let named = ["roofline", "added_metrics"].into_iter().filter_map(|key| launch[key].as_object()).flatten();
            let own = rows.iter().filter_map(|&(key, row)| Some((row, launch.get(key)?)));
            for (row, value) in own.chain(named.map(|(name, value)| (&**name, value))) {
                assert_close(run.metric(id, row), value.as_f64(), (&case, id, row));
            }
        }
    }
}

#[test]
fn phases_equal_the_range_summary_of_nsight_systems() {
    for (case, _) in corpus_cases("nsight") {
        let Ok(reference) = csv::Reader::from_path(case.join("reference-nvtx_kern_sum.csv")) else { continue };
        let (mut expected, mut found) = (HashMap::<String, i64>::new(), HashMap::new());
        for row in reference.into_records().map(Result::unwrap).filter(|row| !row[0].is_empty()) {
            *expected.entry(row[0].strip_prefix(':').unwrap_or(&row[0]).into()).or_default() +=
                row[6].parse::<i64>().unwrap();
        }
        for phase in open_input(&case).rows("phases") {
            let name = items(&phase["path"]).last().unwrap().as_str().unwrap().to_owned();
            *found.entry(name).or_default() += phase["total_ns"].as_i64().unwrap();
        }
        found.remove("(in no range)");
        assert_eq!(found, expected);
    }
}

#[test]
fn counters_add_up_by_kernel_as_in_the_files_of_rocprof() {
    for (case, expected) in corpus_cases("rocprof") {
        for (name, file) in expected["files"].as_object().unwrap() {
            let sums = |kernel: &Value| kernel["counter_sums"].as_object().cloned().unwrap_or_default();
            let Some(first) = items(&file["kernels"]).first().map(sums).filter(|sums| !sums.is_empty()) else {
                continue;
            };
            let mut run = open(&[case.join(name)]);
            run.add_columns(&first.keys().map(String::as_str).collect::<Vec<_>>());
            let found = run.rows("kernels");
            for kernel in items(&file["kernels"]) {
                let row = found.iter().find(|row| row["name"] == kernel["name"]).expect(name);
                // The others are percentages, which have no total.
                for (counter, sum) in sums(kernel).into_iter().filter(|(counter, _)| counter.contains('_')) {
                    assert_close(row[format!("{counter}:total")].as_f64(), sum.as_f64(), (name, &counter));
                }
            }
        }
    }
}
