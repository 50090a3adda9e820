//! What is computed from kernels, copies and their launch calls.

use crate::support::open_bytes;
use crate::traces::*;
use serde_json::json;

#[test]
fn kernels_have_their_spread() {
    let durations =
        [1.0, 2.0, 3.0, 4.0, 10.0].into_iter().zip(1..).map(|(dur, at)| kernel("a", f64::from(at * 20), dur));
    let events: Vec<_> =
        durations.chain([kernel("b", 200.0, 60.0), gpu("gpu_memcpy", "Memcpy", 300.0, 5.0, 7, 0)]).collect();
    let columns = ["name", "calls", "total_ns", "mean_ns", "median_ns", "p95_ns", "min_ns", "max_ns", "share_pct"];
    assert_eq!(
        open_bytes(trace(&events)).columns("kernels", &columns),
        json!([
            ["b", 1, 60000, 60000, 60000, 60000, 60000, 60000, 75],
            ["a", 5, 20000, 4000, 3000, 8800, 1000, 10000, 25]
        ])
    );
}

#[test]
fn a_gap_is_the_hosts_until_the_launch_call_returns() {
    let mut run = open_bytes(trace(&[
        gpu("kernel", "gemm", 100.0, 50.0, 7, 1),
        gpu("kernel", "ncclAllReduce", 130.0, 40.0, 8, 2),
        gpu("gpu_memcpy", "Memcpy", 160.0, 15.0, 9, 3),
        call(90.0, 4),
        gpu("kernel", "queued", 180.0, 10.0, 7, 4),
        call(250.0, 5),
        gpu("kernel", "late", 260.0, 10.0, 7, 5),
        call(95.0, 6),
        gpu("kernel", "blocked", 300.0, 10.0, 8, 6),
        gpu("gpu_user_annotation", "echo", 0.5, 900.0, 7, 0),
    ]));
    assert_eq!(
        run.columns("phases", &["path", "total_ns"]),
        json!([
            [["GPU time"], 210_000],
            [["GPU time", "Idle"], 105_000],
            [["GPU time", "Idle", "Waiting for the host"], 61_000],
            [["GPU time", "Idle", "Other waits"], 30_000],
            [["GPU time", "Idle", "Between kernels"], 14_000],
            [["GPU time", "Compute"], 80_000],
            [["GPU time", "Exposed communication"], 20_000],
            [["GPU time", "Copies"], 5_000],
        ])
    );
    assert_eq!(run.columns("devices", &["communication_ns", "communication_overlapped_ns"]), json!([[40_000, 20_000]]));
}

#[test]
fn a_kernel_belongs_to_the_innermost_operator_around_its_call() {
    let mut run = open_bytes(trace(&[
        kernel("orphan", 1.0, 1.0),
        gpu("kernel", "gemm", 500.0, 8.0, 7, 1),
        host("user_annotation", "ProfilerStep#3", 5.0, 100.0, ""),
        host("cpu_op", "aten::linear", 10.0, 30.0, r#""External id": 1"#),
        host("cpu_op", "aten::mm", 12.0, 10.0, "\"Input Dims\": [\n [4,\n 8], [8,2]]"),
        call(13.0, 1),
        call(22.0, 2),
        gpu("kernel", "bias", 510.0, 2.0, 7, 2),
        host("cpu_op", "record_param_comms", 50.0, 10.0, r#""Collective name": "allreduce""#),
        call(52.0, 3),
        gpu("kernel", "ncclDevKernel", 520.0, 4.0, 7, 3),
    ]));
    assert_eq!(
        run.columns("operators", &["name", "total_ns"]),
        json!([["aten::mm", 8000], ["nccl:all_reduce", 4000], ["aten::linear", 2000], [null, 1000]])
    );
    assert_eq!(run.rows("operator-shapes")[0]["shapes"], "[[4, 8], [8, 2]]");
    assert_eq!(
        run.columns("steps", &["name", "calls", "wall_ns"]),
        json!([["ProfilerStep#3", 3, 100_000], [null, 1, null]])
    );
    assert_eq!(run.columns("launches", &["id", "start_ns", "compute_pct"])[1], json!([1, 499_000, null]));
}

#[test]
fn an_amd_grid_in_work_items_is_shown_in_blocks() {
    let shape = r#""stream": 0, "correlation": 1, "grid": [1000, 4, 1], "block": [256, 1, 1]"#;
    let launch = |name| host("cuda_runtime", name, 1.0, 1.0, r#""correlation": 1, "stream": "0x0""#);
    let grid = |call| {
        open_bytes(trace(&[launch(call), host("kernel", "k", 5.0, 1.0, shape)])).rows("launches")[0]["grid_size"]
            .clone()
    };
    assert_eq!([grid("hipExtModuleLaunchKernel"), grid("hipLaunchKernel")], [16, 4000]);
}

#[test]
fn a_lost_timing_is_unknown_and_stays_off_the_time_axis() {
    let mut run = open_bytes(trace(&[kernel("a", 5e12, 4.0), kernel("a", 0.0, 0.0), kernel("b", 0.0, 0.0)]));
    assert_eq!(run.columns("kernels", &["calls", "total_ns", "mean_ns"]), json!([[2, 4000, 4000], [1, null, null]]));
    assert_eq!(run.rows("devices")[0]["span_ns"], 4000);
    assert_eq!(run.notice_codes(), ["untimed-launch"]);
}
