//! A step's time, the steps that are in no mean, the steady state, and time under a filter.

use crate::support::{Scratch, open_bytes, tracedrop};
use crate::traces::{async_steps, call, gpu, host, kernel, launched, rank, rounds, runtime, step, trace};
use serde_json::{Value, json};

/// The rows that the command line prints of a table of these files.
fn rows(files: &[String], table: &str, flags: &[&str], ids: &[&str]) -> Value {
    let scratch = Scratch::new();
    for (number, file) in files.iter().enumerate() {
        scratch.write(&format!("{number}.json"), file);
    }
    let printed = tracedrop(scratch.path(), &[&["table", table, ".", "--json"], flags].concat());
    let rows: Vec<Value> = serde_json::from_str(&printed.out).unwrap_or_else(|_| panic!("{}", printed.err));
    rows.iter().map(|row| ids.iter().map(|id| row[*id].clone()).collect::<Value>()).collect()
}

#[test]
fn a_step_lasts_until_its_gpu_work_has_ended() {
    let mut run = open_bytes(trace(&async_steps(&[4000.0, 4000.0, 10.0])));
    assert_eq!(
        run.columns("steps", &["time_ns", "wall_ns", "whole"]),
        json!([[4_100_000, 1_000_000, true], [4_000_000, 1_000_000, true], [10_000, 1_000_000, true]])
    );
}

#[test]
fn the_first_step_is_not_charged_for_work_launched_before_the_recording() {
    let events =
        [&[kernel("older", 1020.0, 8000.0), step(1, 1000.0, 1000.0)][..], &launched("gemm", 1090.0, 9020.0, 4000.0)];
    assert_eq!(open_bytes(trace(&events.concat())).summary()["totals"]["step_ns"], 4_000_000);
}

#[test]
fn stub_cut_and_lost_steps_are_in_no_mean() {
    let mean_and_reason = |last: &[String]| {
        let mut run = open_bytes(trace(&[&async_steps(&[500.0, 500.0]), last].concat()));
        assert!(run.finding("incomplete-steps")["sentence"].as_str().unwrap().contains("ProfilerStep#3"));
        (run.summary()["totals"]["step_ns"].take(), run.columns("steps", &["whole", "left_out"])[2].take())
    };
    let expected = |reason| (json!(1_000_000), json!([false, reason]));
    assert_eq!(mean_and_reason(&[step(3, 3000.0, 40.0)]), expected("stub"));
    assert_eq!(mean_and_reason(&[step(3, 3000.0, 40.0), call(3010.0, 1)]), expected("cut"));
    let sync = runtime("cudaDeviceSynchronize", 3100.0, 10.0, 2);
    assert_eq!(mean_and_reason(&[step(3, 3000.0, 40.0), call(3010.0, 1), sync]), expected("lost kernels"));
    let session = host("Trace", "PyTorch Profiler (0)", 1000.0, 2700.0, "");
    let outlasting = [&[step(3, 3000.0, 9000.0), session][..], &launched("gemm", 3090.0, 3100.0, 500.0)].concat();
    assert_eq!(mean_and_reason(&outlasting), expected("cut"));
}

#[test]
fn without_a_gpu_only_an_empty_last_step_is_a_stub() {
    let mean = |last: &[String]| {
        let first = [step(1, 1000.0, 1000.0), host("cpu_op", "aten::mm", 1010.0, 900.0, "")];
        open_bytes(trace(&[&first, last].concat())).summary()["totals"]["step_ns"].take()
    };
    assert_eq!(mean(&[step(2, 2000.0, 200.0)]), 1_000_000);
    assert_eq!(mean(&[step(2, 2000.0, 200.0), host("cpu_op", "aten::mm", 2010.0, 100.0, "")]), 600_000);
}

fn slow_first_step(later: u32) -> String {
    let mut events = vec![step(0, 1000.0, 50_000.0)];
    events.extend(launched("gemm", 1010.0, 1020.0, 100.0));
    for number in 1..=later {
        let start = 50_000.0 + f64::from(number) * 1000.0;
        events.push(step(number, start, 1000.0));
        events.extend(launched("gemm", start + 5.0, start + 10.0, 980.0));
    }
    trace(&events)
}

#[test]
fn warm_up_needs_three_later_steps_and_supports_no_other_finding() {
    let mut run = open_bytes(slow_first_step(3));
    assert_eq!(run.summary()["totals"]["step_ns"], 1_000_000);
    assert_eq!(run.finding_rules(), ["warm-up"]);
    let mut saved = open_bytes(run.0.summary_json(Some(1)).unwrap());
    assert_eq!(saved.finding_rules(), ["warm-up"]);
    assert_eq!(
        rows(&[slow_first_step(3)], "devices", &["--steady"], &["span_ns", "idle_ns"]),
        json!([[2_990_000, 50_000]])
    );
    assert_eq!(open_bytes(slow_first_step(2)).finding_rules(), ["gpu-idle"]);
}

#[test]
fn a_stray_kernel_is_pointed_out_and_evenly_spread_kernels_are_not() {
    let mut events = rounds(10, &[("gemm", 1000.0)]);
    events.extend(launched("checksum", 3e6, 3e6 + 10.0, 4.0));
    assert_eq!(open_bytes(trace(&events)).finding_rules(), ["stray-kernels"]);
    assert_eq!(rows(&[trace(&events)], "kernels", &["--steady"], &["name"]), json!([["gemm"]]));
    let spread: Vec<_> =
        (1..12).flat_map(|at| launched("k", f64::from(at) * 1e5, f64::from(at) * 1e5 + 9.0, 4.0)).collect();
    assert_eq!(open_bytes(trace(&spread)).finding_rules(), ["gpu-idle"]);
}

#[test]
fn idle_time_at_the_edges_of_a_range_or_a_step_counts() {
    let files = [trace(&async_steps(&[300.0, 300.0, 300.0]))];
    let times = |flags: &[&str]| rows(&files, "devices", flags, &["span_ns", "compute_ns", "idle_ns"]);
    assert_eq!(times(&["--step", "ProfilerStep#2"]), json!([[1_000_000, 300_000, 700_000]]));
    assert_eq!(times(&["--range", "200000:1200000"]), json!([[1_000_000, 300_000, 700_000]]));
    assert_eq!(times(&["--range", "500000:600000"]), json!([[100_000, 0, 100_000]]));
    // Nothing is known of the time after the recording.
    assert_eq!(times(&["--range", "2e6:9e9"]), json!([[1_000_000, 300_000, 700_000]]));
}

#[test]
fn launch_ids_are_those_of_the_whole_run_under_any_filter() {
    let on_device_1 = gpu("kernel", "other", 1500.0, 5.0, 7, 0).replace(r#""device": 0"#, r#""device": 1"#);
    let files =
        [rank(0, 2, &async_steps(&[9.0, 9.0])), rank(1, 2, &[async_steps(&[9.0, 9.0]), vec![on_device_1]].concat())];
    let ids = |flags: &[&str]| rows(&files, "launches", flags, &["id"]);
    assert_eq!(ids(&["--rank", "1"]), json!([[1], [2], [4]]));
    assert_eq!(ids(&["--step", "ProfilerStep#2"]), json!([[3], [4]]));
    assert_eq!(ids(&["--device", "1"]), json!([[2]]));
    assert_eq!(ids(&["--range", "400000:1200000", "--rank", "0"]), json!([[3]]));
}

#[test]
fn a_filter_that_names_nothing_is_an_error_that_lists_what_there_is() {
    let scratch = Scratch::new();
    scratch.write("t.json", trace(&async_steps(&[9.0])));
    for (flag, value, has) in [("--step", "7", "ProfilerStep#1"), ("--rank", "1", "none"), ("--device", "3", "0")] {
        let printed = tracedrop(scratch.path(), &["summary", "t.json", flag, value]);
        assert!(printed.status == 2 && printed.err.contains(&format!("It has {has}.")), "{}", printed.err);
    }
}
