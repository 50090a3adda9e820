use super::set;
use crate::support::{Scratch, open_bytes, open_files, tracedrop};
use crate::traces::{host, launched, rank, trace};
use serde_json::{Value, json};

/// A prefill, and decodes that the host starts every `period` µs and whose kernel takes `decode` µs.
fn server(decodes: u32, period: f64, decode: f64) -> Vec<String> {
    let mut events = vec![host("user_annotation", "step[EXTEND bs=2 toks=20]", 1000.0, 100.0, "")];
    events.extend(launched("gemm", 1010.0, 1020.0, 4980.0));
    for index in 0..decodes {
        let start = 6000.0 + f64::from(index) * period;
        events.push(host("user_annotation", "step[DECODE bs=2]", start, 100.0, ""));
        events.extend(launched("paged_attention", start + 10.0, start + 20.0, decode));
    }
    events
}

#[test]
fn an_iteration_is_a_step_and_a_long_prefill_is_no_warm_up() {
    let mut run = open_bytes(trace(&server(4, 500.0, 480.0)));
    let phases = json!([["prefill", 1, 20, 5_000_000], ["decode", 4, 8, 500_000]]);
    assert_eq!(run.columns("iteration-phases", &["name", "iterations", "tokens", "median_ns"]), phases);
    assert_eq!(run.columns("totals", &["step_ns"]), json!([[1_400_000]]));
    assert_eq!(run.columns("iteration-classes", &["path"])[3], json!([["decode", "attention"]]));
    assert_eq!(
        set(&mut run, "step", "Iteration 3").columns("kernels", &["name", "calls"]),
        json!([["paged_attention", 1]])
    );
    assert_eq!(run.columns("iterations", &["phase", "time_ns"]), json!([["decode", 500_000]]));
}

#[test]
fn ranks_do_not_multiply_requests_and_tokens() {
    let mut run =
        open_files([0, 1].map(|number| (format!("{number}.json"), rank(number, 2, &server(1, 500.0, 480.0)))));
    assert_eq!(
        run.columns("iterations", &["requests", "tokens", "total_ns"]),
        json!([[2, 20, 9_960_000], [2, 2, 960_000]])
    );
    assert_eq!(run.columns("iteration-phases", &["iterations", "tokens"]), json!([[1, 20], [1, 2]]));
}

#[test]
fn decode_is_bound_by_the_host_where_the_gpu_waits_between_iterations_but_not_for_requests() {
    let at_stake =
        |period| open_bytes(trace(&server(4, period, 480.0))).finding("host-bound-decode")["at_stake_ns"].clone();
    assert_eq!([at_stake(500.0), at_stake(1000.0), at_stake(900_000.0)], [Value::Null, json!(1_544_000), Value::Null]);
}

#[test]
fn the_gate_judges_iterations_only_of_the_same_work() {
    let scratch = Scratch::new();
    scratch.write("before.json", trace(&server(4, 1000.0, 480.0)));
    let status = |events: Vec<String>| {
        scratch.write("after.json", trace(&events));
        tracedrop(scratch.path(), &["diff", "before.json", "after.json", "--fail-over", "5"]).status
    };
    assert_eq!([server(4, 1000.0, 485.0), server(4, 1000.0, 960.0), server(40, 1000.0, 960.0)].map(status), [0, 1, 2]);
}
