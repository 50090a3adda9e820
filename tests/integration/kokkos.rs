//! Kokkos Tools: the timer's files and tables, the space-time stack, and the export.

use crate::inputs::gzip;
use crate::support::{
    Opened, Scratch, corpus_cases, fixture, fixture_files, open, open_bytes, open_files, refusal, tracedrop,
};
use serde_json::{Value, json};
use std::path::Path;

const MS: i64 = 1_000_000;

/// Each record is a name, a kind, calls and seconds.
fn dat(app_seconds: f64, records: &[(&str, u32, u64, f64)]) -> Vec<u8> {
    let mut bytes = app_seconds.to_le_bytes().to_vec();
    for &(name, kind, calls, seconds) in records {
        let length = name.len() as u32;
        bytes.extend([length + 32, length].map(u32::to_le_bytes).concat());
        bytes.extend(
            [name.as_bytes(), &calls.to_le_bytes(), &seconds.to_le_bytes(), &[0; 8], &kind.to_le_bytes()].concat(),
        );
    }
    bytes
}

fn ranks(files: &[Vec<u8>]) -> Opened {
    let scratch = Scratch::new();
    (100..).zip(files).for_each(|(pid, bytes)| _ = scratch.write(&format!("node-{pid}.dat"), bytes));
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn exported(folder: &Path, paths: &[&str]) -> String {
    tracedrop(folder, &[&["export", "kokkos-json"], paths].concat()).out
}

#[test]
fn ranks_merge_by_name_and_kind_and_show_their_spread() {
    let mut job = ranks(&[
        dat(1.0, &[("solve", 0, 1, 0.1), ("step", 3, 1, 0.9)]),
        dat(1.0, &[("solve", 0, 2, 0.7)]),
        dat(1.0, &[("solve", 0, 3, 0.4), ("solve", 3, 1, 0.5)]),
    ]);
    let ids =
        ["name", "calls", "total_ns", "rank_min_ns", "rank_mean_ns", "rank_max_ns", "imbalance_pct", "slowest_rank"];
    assert_eq!(
        job.columns("kernels", &ids),
        json!([["solve", 6, 1200 * MS, 100 * MS, 400 * MS, 700 * MS, 75, "node-101"]])
    );
    assert_eq!(job.columns("regions", &["name", "ranks"]), json!([["step", 1], ["solve", 1]]));
    let totals = job.summary()["totals"].take();
    assert_eq!(
        json!([totals["app_ns"], totals["outside_ns"], totals["kernel_pct"], totals["launches"]]),
        json!([3000 * MS, 1800 * MS, 40, 6])
    );
    assert_eq!(job.finding_rules(), ["outside-kernels", "rank-imbalance"]);
    assert!(ranks(&[0.8, 0.9].map(|seconds| dat(1.0, &[("solve", 0, 1, seconds)]))).finding_rules().is_empty());
}

#[test]
fn only_types_are_demangled() {
    let names = ["4Fill", "N4heat4NormE/3Tag", "Z4mainEUliE_", "f", "io/f", "3d stencil", "Norm"];
    let records: Vec<_> = names.iter().zip(1..).map(|(&name, place)| (name, 0, 1, 1.0 / f64::from(place))).collect();
    let shown = ["Fill", "heat::Norm/Tag", "main::{lambda(int)#1}", "f", "io/f", "3d stencil", "Norm"];
    assert_eq!(open_bytes(dat(9.0, &records)).columns("kernels", &["name"]), json!(shown.map(|name| [name])));
}

#[test]
fn a_cut_file_keeps_its_whole_records() {
    let whole = dat(1.0, &[("a", 0, 1, 0.5), ("b", 1, 1, 0.25)]);
    for length in 50..whole.len() {
        let mut cut = open_bytes(&whole[..length]);
        assert_eq!((cut.columns("kernels", &["name"]), cut.notice_codes()), (json!([["a"]]), vec!["cut-short".into()]));
    }
    let job = ranks(&[whole, Vec::new()]);
    assert!(job.0.notices(0)[0].to_string().contains("node-101.dat: It is left out. It is empty"));
}

#[test]
fn the_table_is_found_however_the_log_was_kept() {
    let log = text_of("kokkos/timer.log");
    let clean = open_bytes(&log).rows("kernels");
    assert_eq!((clean.len(), &clean[0]["name"], &clean[0]["total_ns"]), (15, &json!("dot"), &json!(39_681_000)));
    let labelled: String = log.lines().map(|line| format!("0: {line}\n")).collect();
    let stamped: String = (1000..).zip(log.lines()).map(|(ms, line)| format!("12:00:00.{ms}Z {line}\n")).collect();
    let trimmed: String = log.lines().map(|line| format!("{}\r\n", line.trim_end())).collect();
    for variant in [labelled, stamped, trimmed, "- step\n".repeat(900_000) + &log, format!("[INFO] start\n{log}done")] {
        assert_eq!(open_bytes(variant).rows("kernels"), clean);
    }
}

#[test]
fn tables_of_several_ranks_add_up_unless_they_are_interleaved() {
    let log = text_of("kokkos/timer.log");
    let mixed = |labels: [&str; 2]| -> String {
        log.lines().flat_map(|line| labels.map(|label| format!("{label}{line}\n"))).collect()
    };
    for both in [log.repeat(2), mixed(["0: ", "1: "])] {
        assert_eq!(open_bytes(both).columns("kernels", &["calls", "ranks"])[0], json!([204, 2]));
    }
    let message = refusal(mixed(["", ""]));
    assert!(message.contains("interleaved") && message.contains(".dat"), "{message}");
    let lossy = log.replace("- dot\n (ParRed)   0.039681 102 0.000389 30.568188 16.275365\n", "");
    assert_eq!(open_bytes(lossy).notice_codes(), ["calls-do-not-add-up"]);
}

#[test]
fn separate_runs_in_a_folder_are_not_ranks() {
    let file = |app_seconds, seconds| dat(app_seconds, &[("solve", 0, 1, seconds)]);
    let times =
        |second: (&str, Vec<u8>)| open_files([("node-100.dat", file(1.0, 0.5)), second]).total_of_each_run("kernel_ns");
    assert_eq!(times(("node-100.dat.gz", gzip(file(1.0, 0.5)))), [500 * MS], "a copy");
    assert_eq!(times(("node-101.dat", file(1.0, 0.5))), [1000 * MS], "a rank with the same bytes");
    assert_eq!(times(("other-9100.dat", file(1.0, 0.9))), [1400 * MS], "a rank on another host");
    assert_eq!(times(("node-100.dat.gz", gzip(file(1.0, 0.9)))), [500 * MS, 900 * MS]);
    assert_eq!(times(("node-9100.dat", file(1.0, 0.9))), [500 * MS, 900 * MS]);
    assert_eq!(times(("node-101.dat", file(2.0, 0.9))), [500 * MS, 900 * MS]);

    let mut uneven = ranks(&[file(0.7, 0.6), file(1.0, 0.95)]);
    assert_eq!((uneven.finding_rules(), uneven.notice_codes()), (vec![], vec!["uneven-ranks".into()]));
    assert_eq!(ranks(&[file(0.96, 0.6), file(1.0, 0.95)]).finding_rules(), ["rank-imbalance"]);
}

#[test]
fn successive_jobs_in_a_log_are_not_ranks() {
    let log = text_of("kokkos/timer.log");
    let table = &log[log.find(" (Type)").unwrap()..];
    let calls = |text: String| open_bytes(text).total_of_each_run("launches");
    assert_eq!(calls(log.clone() + &table.replace("0.24381", "0.25000")), [702]);
    assert_eq!(calls(log.clone() + &table.replace("0.24381", "0.30000")), [351, 351]);
    assert_eq!(calls(log.clone() + &log.replace("0.24381", "0.25000")), [351, 351], "the program ran in between");
    let job: String = log.lines().map(|line| format!("0: {line}\n1: {line}\n")).collect();
    assert_eq!(calls(job.repeat(2)), [702, 702]);
}

#[test]
fn missing_kernels_are_not_time_outside_kernels() {
    let whole = dat(1.0, &[("a", 0, 1, 0.1), ("b", 1, 1, 0.85)]);
    let lossy =
        text_of("kokkos/timer.log").replace("- dot\n (ParRed)   0.039681 102 0.000389 30.568188 16.275365\n", "");
    for mut run in [open_bytes(&whole[..whole.len() - 1]), open_bytes(lossy)] {
        assert!(run.summary()["totals"]["outside_ns"].is_null() && run.finding_rules().is_empty());
    }
}

#[test]
fn kernels_under_the_stacks_threshold_count_as_kernels() {
    let report = |rows: &str| {
        open_bytes(format!("BEGIN KOKKOS PROFILING REPORT:\nTOTAL TIME: 10 seconds\n{rows}\nBOTTOM-UP TIME TREE:\n"))
    };
    let flux = "|-> 4.00e+00 sec 40.0% 100.0% 0.0% ------ 100 flux [for]";
    let in_region = |kokkos_pct: u32| {
        report(&format!("|-> 1.00e+01 sec 100.0% {kokkos_pct}.0% 0.0% 2.0% 1.6e+02 100 step [region]\n    {flux}"))
    };
    let mut hidden = in_region(96);
    let totals = hidden.summary()["totals"].take();
    assert_eq!(json!([totals["kernel_ns"], totals["outside_ns"]]), json!([9600 * MS, 400 * MS]));
    let kernels = json!([["(under the threshold)", 5600 * MS], ["flux", 4000 * MS]]);
    assert_eq!((hidden.columns("kernels", &["name", "total_ns"]), hidden.finding_rules()), (kernels, vec![]));
    assert_eq!(in_region(40).finding("outside-kernels")["at_stake_ns"], 6000 * MS);

    let mut without_regions = report(flux);
    assert!(without_regions.summary()["totals"]["outside_ns"].is_null() && without_regions.finding_rules().is_empty());
}

#[test]
fn the_stack_is_the_phase_tree() {
    let phases =
        open(&[fixture("kokkos/stack.log")]).columns("phases", &["path", "total_ns", "calls", "imbalance_pct"]);
    assert_eq!(phases[2], json!([["Application", "assemble", "sortAndMergeIndicesAndValues"], 692_000, 1, 173.6]));
}

#[test]
fn the_export_is_the_writers_and_opens_again() {
    let written = exported(&fixture("kokkos"), &["ranks"]);
    assert_eq!(written, text_of("kokkos/kp_json_writer.json"));
    let scratch = Scratch::new();
    scratch.write("summary.json", tracedrop(&fixture("kokkos"), &["summary", "--json", "ranks"]).out);
    assert_eq!(exported(scratch.path(), &["summary.json"]), written);
    let awkward = open_bytes(exported(&fixture("kokkos"), &["timer.json"])).columns("kernels", &["name"]);
    assert!(awkward.as_array().unwrap().contains(&json!(["C:\\tmp\\new"])));
    let refused = tracedrop(&fixture("xla"), &["export", "kokkos-json", "loop.log.gz"]);
    assert!(refused.status == 2 && refused.err.contains("Kokkos"), "{}", refused.err);
}

#[test]
fn reports_beside_the_files_that_they_were_made_from_count_once() {
    let mut files = fixture_files("kokkos/ranks");
    let alone = open_files(files.clone()).summary()["totals"].take();
    let table = |seconds: &str| text_of("kokkos/timer.log").replace("0.24381", seconds).into_bytes();
    files.push(("kokkos/ranks/all.json".into(), text_of("kokkos/kp_json_writer.json").into()));
    files.push(("kokkos/ranks/all.txt".into(), table(&format!("{:.5}", alone["app_seconds"].as_f64().unwrap()))));
    let mut job = open_files(files.clone());
    assert_eq!((job.0.run_names().len(), job.summary()["totals"].take()), (1, alone));
    assert_eq!(
        job.0.notices(0).iter().map(|it| (&*it.code, it.count)).collect::<Vec<_>>(),
        [("uneven-ranks", 1), ("repeated-report", 2)]
    );
    files.push(("kokkos/ranks/yesterday.txt".into(), text_of("kokkos/timer.log").into()));
    assert_eq!(open_files(files).0.run_names().len(), 2, "a report of another job is a run");
}

#[test]
fn corpus_exports_and_reports() {
    for (case, expected) in corpus_cases("kokkos") {
        let reference = std::fs::read(case.join("kp_json_writer.json"));
        // The original is wrong in these two.
        let (Ok(reference), false) = (reference, case.ends_with("awkward-names") || case.ends_with("name-clash"))
        else {
            continue;
        };
        let files: Vec<&str> =
            expected["files"].as_array().unwrap().iter().filter_map(|it| it["file"].as_str()).collect();
        let (ours, theirs) = (exported(&case, &files), String::from_utf8(reference).unwrap());
        if case.ends_with("tpetra-4-ranks") {
            // The original leaves tied rows in any order.
            let sorted = |text: &str| text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>();
            assert_eq!((sorted(&ours), ours.len()), (sorted(&theirs), theirs.len()));
        } else {
            assert_eq!(ours, theirs, "{}", case.display());
        }
        let calls = |paths: &[&str]| -> Value {
            open(&paths.iter().map(|path| case.join(path)).collect::<Vec<_>>()).summary()["totals"]["launches"].take()
        };
        let reports = std::fs::read_dir(&case).unwrap().filter_map(|file| file.unwrap().file_name().into_string().ok());
        for report in reports.filter(|name| name.starts_with("kp_")) {
            assert_eq!(calls(&[&report]), calls(&files), "{report} of {}", case.display());
        }
    }
}
