//! Which files are one recording, and which events of a Trace Event file are one piece of work.

use crate::support::{open_bytes, open_files};
use crate::traces::{gpu, kernel, rank, step, trace};
use serde_json::{Value, json};

/// The ranks of each run. A file is a rank, its first step, and its start in seconds.
fn runs(files: &[(u32, u32, f64)]) -> Value {
    let file = |&(number, first_step, seconds): &(u32, u32, f64)| {
        let text = rank(number, 2, &[step(first_step, 1e6 + seconds * 1e6, 100.0)]);
        let dated = text.replacen('{', r#"{"baseTimeNanoseconds": 1767225600000000000,"#, 1);
        (format!("{number}-{first_step}-{seconds}.json"), dated)
    };
    open_files(files.iter().map(file)).0.runs().iter().map(|run| json!(run.about.ranks)).collect()
}

#[test]
fn ranks_join_only_if_they_share_steps_and_ran_together() {
    assert_eq!(runs(&[(0, 2, 0.0), (1, 2, 3.0)]), json!([[0, 1]]));
    assert_eq!(runs(&[(0, 2, 0.0), (1, 2, 86_400.0)]), json!([[0], [1]]));
    assert_eq!(runs(&[(0, 2, 0.0), (1, 12, 8.0)]), json!([[0], [1]]));
    assert_eq!(runs(&[(0, 12, 8.0), (0, 2, 0.0), (1, 12, 7.9)]), json!([[0, 1], [0]]));
}

fn events(events: &[Value]) -> String {
    json!({"traceEvents": events}).to_string()
}

fn named(kind: &str, pid: u32, tid: u32, name: &str) -> Value {
    json!({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}})
}

fn slice(name: &str, pid: u32, tid: u32, ts: u32, args: Value) -> Value {
    json!({"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": 10, "args": args})
}

#[test]
fn jax_counts_each_kernel_once_in_the_step_that_launched_it() {
    let mut run = open_bytes(events(&[
        slice(
            "fusion",
            1,
            13,
            100,
            json!({"correlation_id": "4", "kernel_details": "regs:32 grid:8,2,1 block:64,1,1"}),
        ),
        slice("MemcpyH2D", 1, 13, 120, json!({"memcpy_details": "kind_src:pinned size:512"})),
        slice("fusion", 1, 14, 100, json!({})),
        slice("train", 2, 1, 50, json!({"step_num": "3"})),
        slice("cuLaunchKernel", 2, 1, 52, json!({"correlation_id": "4"})),
        named("process_name", 1, 0, "/device:GPU:1"),
        named("process_name", 2, 0, "/host:CPU"),
        named("thread_name", 1, 13, "Stream #13(Compute)"),
        named("thread_name", 1, 14, "XLA Ops"),
    ]));
    assert_eq!(
        run.columns("launches", &["name", "device", "stream", "grid_size", "step"]),
        json!([["fusion", 1, 13, 16, "train 3"]])
    );
    assert_eq!(run.columns("copies", &["bytes"]), json!([[512]]));
    assert_eq!(run.rows("spans").len(), 2);
}

#[test]
fn tensorflows_timeline_counts_each_kernel_once() {
    let rows =
        ["/job:localhost/replica:0/task:0/gpu:0 Compute", "/gpu:0/stream:all Compute", "/gpu:0/stream:12 Compute"];
    let of_row = |(pid, name)| [named("process_name", pid, 0, name), slice("MatMul", pid, 0, 100, json!({}))];
    for count in [2, 3] {
        let mut run = open_bytes(events(&(0..count).zip(rows).flat_map(of_row).collect::<Vec<_>>()));
        assert_eq!(run.columns("kernels", &["name", "calls"]), json!([["MatMul", 1]]));
    }
}

#[test]
fn jax_says_when_it_has_reached_its_million_events() {
    let event = r#"{"ph":"X","name":"f","pid":2,"tid":1,"ts":1,"dur":0},"#;
    let text =
        format!(r#"{{"traceEvents":[{}{}]}}"#, event.repeat(1_000_000), named("process_name", 2, 0, "/host:CPU"));
    assert_eq!(open_bytes(text).notice_codes(), ["cut-short"]);
}

#[test]
fn a_named_end_closes_the_span_of_its_name_and_a_counter_belongs_to_its_process() {
    let edge = |ph, name, ts| json!({"ph": ph, "name": name, "pid": 1, "tid": 1, "ts": ts});
    let sample = |pid, depth| json!({"ph": "C", "name": "queue", "pid": pid, "ts": 5, "args": {"depth": depth}});
    let all = [edge("B", "request", 0), edge("B", "load", 10), edge("E", "request", 100), sample(1, 3), sample(2, 120)];
    let mut run = open_bytes(events(&[&all[..], &[named("process_name", 2, 0, "writer")]].concat()));
    assert_eq!(run.columns("spans", &["name", "total_ns"]), json!([["request", 100_000]]));
    assert_eq!(
        run.columns("marks", &["name", "max"]),
        json!([["queue depth (process 1)", 3], ["queue depth (writer 2)", 120]])
    );
}

#[test]
fn an_argument_that_is_not_json_costs_only_itself() {
    for value in ["", "default pg", r#""say "hi" twice""#, "[1, 2", "<Group 0x7f>"] {
        let odd = gpu("kernel", "odd", 20.0, 5.0, 3, 1)
            .replace(r#""device""#, &format!(r#""Description": {value}, "device""#));
        let last = gpu("kernel", "last", 30.0, 5.0, 4, 2).replace("}}", &format!(r#", "Description": {value}}}}}"#));
        let mut run = open_bytes(trace(&[kernel("a", 10.0, 5.0), odd, last]));
        assert_eq!(run.columns("launches", &["name", "stream"]), json!([["a", 7], ["odd", 3], ["last", 4]]), "{value}");
        assert_eq!(run.notice_codes(), ["damaged-argument"]);
    }
}

#[test]
fn a_kokkos_trace_without_its_closing_bracket_is_cut() {
    let open = r#"[{"name": "k", "cat": "[for]", "ph": "X", "ts": 1000, "dur": 5000, "pid": 0, "tid": 0, "args": {"dummy": 1}}"#;
    assert!(open_bytes(open).notice_codes().contains(&"cut-short".into()));
    assert!(!open_bytes(format!("{open}]")).notice_codes().contains(&"cut-short".into()));
}
