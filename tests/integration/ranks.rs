//! The ranks of a job side by side, and the straggler among them.

use crate::support::{Opened, open_bytes, open_files};
use crate::traces::*;
use serde_json::json;

/// A rank's idle time and compute in a step, in microseconds.
type Work = (f64, f64);

/// In each step all ranks leave an all-reduce 100 µs after the last has come. Each has a clock of its own.
fn job(steps: &[[Work; 3]]) -> Vec<(String, String)> {
    let trace_of = |at: usize| {
        let (mut events, mut now) = (Vec::new(), 5000.0 * (at + 1) as f64);
        for (id, step) in (1..).zip(steps) {
            let ((idle, compute), last) = (step[at], step.iter().map(|(a, b)| a + b).fold(0.0, f64::max));
            events.extend([
                host("user_annotation", &format!("ProfilerStep#{}", id + 7), now, last + 100.0, ""),
                call(now + idle, id * 2),
                gpu("kernel", "gemm", now + idle, compute, 7, id * 2),
                call(now + idle + 2.0, id * 2 + 1),
                gpu("kernel", "ncclAllReduce", now + idle + compute, last + 100.0 - idle - compute, 7, id * 2 + 1),
            ]);
            now += last + 100.0;
        }
        (format!("{at}.json"), rank(at as u32, 3, &events))
    };
    (0..3).map(trace_of).collect()
}

const EVEN: Work = (0.0, 900.0);

fn slow_rank(work: Work) -> Opened {
    open_files(job(&[[EVEN; 3], [EVEN, work, EVEN], [EVEN, work, EVEN]]))
}

#[test]
fn each_rank_and_step_has_a_row() {
    let mut run = slow_rank((300.0, 900.0));
    let times = ["wall_ns", "compute_ns", "communication_ns", "wait_ns"];
    assert_eq!(
        run.columns("ranks", &[&["rank", "step_ns"], &times[..]].concat()),
        json!([
            [0, 1_200_000, 3_600_000, 2_700_000, 900_000, 0],
            [1, 1_200_000, 3_600_000, 2_700_000, 300_000, 600_000],
            [2, 1_200_000, 3_600_000, 2_700_000, 900_000, 0],
        ])
    );
    let steps = run.columns("rank-steps", &[&["rank", "name"], &times[..]].concat());
    assert_eq!(steps.as_array().unwrap().len(), 9);
    assert_eq!(steps[6], json!([0, "ProfilerStep#10", 1_300_000, 900_000, 400_000, 0]));
    assert_eq!(steps[7], json!([1, "ProfilerStep#10", 1_300_000, 900_000, 100_000, 300_000]));
}

#[test]
fn a_rank_without_gpu_work_has_unknown_gpu_times_and_a_lone_process_no_row() {
    let step = [host("user_annotation", "ProfilerStep#1", 1.0, 5.0, "")];
    let mut run = open_bytes(rank(1, 2, &step));
    for table in ["ranks", "rank-steps"] {
        assert_eq!(run.columns(table, &["rank", "wall_ns", "compute_ns"]), json!([[1, 5000, null]]));
    }
    assert!(open_bytes(rank(0, 1, &step)).rows("ranks").is_empty());
}

#[test]
fn the_straggler_is_the_rank_that_the_others_wait_for() {
    let finding = slow_rank((0.0, 1200.0)).finding("straggler");
    assert_eq!(
        finding["sentence"],
        "Rank 1 is the straggler: it comes last to the collectives in 2 of 3 steps, and the other ranks wait 600 µs \
         for it on average. Waiting takes 11.1% of GPU time. It computes 600 µs longer than they do."
    );
    assert_eq!(
        (&finding["at_stake_ns"], &finding["evidence"]),
        (&json!(1_200_000), &json!({"table": "ranks", "row": "1"}))
    );
    let late = slow_rank((300.0, 900.0)).finding("straggler");
    assert!(late["sentence"].as_str().unwrap().ends_with("Its GPU is idle 600 µs longer than theirs."), "{late}");
}

#[test]
fn a_straggler_is_named_from_a_twentieth_of_gpu_time() {
    // Two ranks wait twice, of three ranks' 3,000 µs and the two delays.
    let fires = |delay: f64| !slow_rank((0.0, 900.0 + delay)).finding("straggler").is_null();
    assert_eq!([0.0, 121.0, 122.0].map(fires), [false, false, true]);
}

#[test]
fn no_rank_is_the_straggler_where_each_is_late_in_turn() {
    let slow = (0.0, 1200.0);
    let mut run = open_files(job(&[[slow, EVEN, EVEN], [EVEN, slow, EVEN], [EVEN, EVEN, slow]]));
    assert_eq!(run.finding_rules(), ["exposed-communication", "uneven-steps"]);
    assert_eq!(run.finding("uneven-steps")["at_stake_ns"], 1_800_000);
}

#[test]
fn ranks_with_unlike_collectives_are_not_compared() {
    let stage = |at: u32, sends: u32| {
        let sends = (0..sends).map(|send| kernel("ncclSendRecv", f64::from(send) * 100.0 + 1.0, 100.0));
        (at.to_string(), rank(at, 2, &sends.collect::<Vec<_>>()))
    };
    assert_eq!(open_files([stage(0, 1), stage(1, 2)]).finding_rules(), ["exposed-communication"]);
}

#[test]
fn summaries_of_single_ranks_merge_into_the_same_tables_and_findings() {
    let traces = job(&[[EVEN; 3], [EVEN, EVEN, (400.0, 900.0)], [(20.0, 950.0), EVEN, (300.0, 1000.0)]]);
    let saved =
        |top| open_files(traces.iter().map(|(name, text)| (name, open_bytes(text).0.summary_json(top).unwrap())));
    let (mut together, mut merged, mut cut) = (open_files(traces.clone()), saved(None), saved(Some(2)));
    assert_eq!(together.finding("straggler")["numbers"]["rank"], 2.0);
    for key in ["totals", "findings"] {
        assert_eq!(merged.summary()[key], together.summary()[key]);
    }
    for table in ["ranks", "rank-steps", "devices", "idle", "steps"] {
        assert_eq!(merged.rows(table), together.rows(table), "{table}");
    }
    assert_eq!(cut.rows("ranks"), together.rows("ranks"));
    assert_eq!(cut.finding("straggler")["numbers"], together.finding("straggler")["numbers"]);
}

#[test]
fn launches_that_begin_together_are_listed_by_rank() {
    // The larger files are read first, and by whichever thread is free.
    let file =
        |at: u32| (at.to_string(), rank(at, 6, &[kernel("k", 10.0, 5.0)]) + &" ".repeat(at as usize * 7 % 6 * 1000));
    assert_eq!(open_files((0..6).map(file)).columns("launches", &["rank"]), json!([[0], [1], [2], [3], [4], [5]]));
}
