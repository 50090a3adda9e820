//! Which operator, range and rank own a kernel.

use crate::support::{Opened, Scratch, open, open_bytes};
use crate::traces::{host, launched, on_thread, rank, trace};
use serde_json::json;

#[test]
fn a_range_owns_the_backward_pass_that_it_waits_for_and_no_other_thread() {
    let elsewhere = |thread, name, at: f64| launched(name, at, at + 5.0, 10.0).map(|event| on_thread(thread, event));
    let node = |at| on_thread(2, host("cpu_op", "autograd::engine::evaluate_function: MmBackward0", at, 20.0, ""));
    let mut events = vec![
        host("cpu_op", "aten::mm", 10.0, 20.0, r#""Sequence number": 1"#),
        host("user_annotation", "backward", 100.0, 500.0, ""),
        node(195.0),
        node(295.0),
        on_thread(2, host("user_annotation", "hook", 299.0, 10.0, "")),
        on_thread(3, host("user_annotation", "prefetch", 150.0, 100.0, "")),
    ];
    events.extend([elsewhere(2, "dgrad", 200.0), elsewhere(2, "clip", 300.0), elsewhere(3, "decode", 400.0)].concat());
    assert_eq!(
        open_bytes(trace(&events)).columns("launches", &["name", "annotation"]),
        json!([["dgrad", "backward"], ["clip", "hook"], ["decode", null]])
    );
}

#[test]
fn a_file_of_merged_ranks_gives_ranks() {
    let of_rank = |number: u32, operator: &str, dur| {
        let events = [&launched("gemm", 12.0, 20.0, dur)[..], &[host("cpu_op", operator, 10.0, 9.0, "")]].concat();
        events.into_iter().map(move |event| event.replace(r#""pid": 9"#, &format!(r#""pid": "[TP0{number}] 9""#)))
    };
    let events: Vec<_> = of_rank(1, "aten::addmm", 70.0).chain(of_rank(0, "aten::mm", 50.0)).collect();
    let mut run = open_bytes(rank(0, 2, &events));
    assert_eq!(run.columns("devices", &["rank", "compute_ns"]), json!([[0, 50_000], [1, 70_000]]));
    assert_eq!(run.columns("operators", &["name", "total_ns"]), json!([["aten::addmm", 70_000], ["aten::mm", 50_000]]));
}

/// An Nsight Systems export. Each launch is a process, a thread and the time of its call.
fn export(scratch: &Scratch, name: &str, launches: &[(i64, i64, i64)], more: &str) -> std::path::PathBuf {
    let path = scratch.path().join(name);
    let database = rusqlite::Connection::open(&path).unwrap();
    let mut statements = String::from(
        "create table StringIds(id, value); insert into StringIds values (1, 'gemm'), (2, 'cudaLaunchKernel'), (3, 'pt_autograd_0');
         create table CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName);
         create table CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
         create table NVTX_EVENTS(start, end, eventType, globalTid, text);
         create table ThreadNames(nameId, globalTid); create table MPI_RANKS(globalTid, rank);",
    );
    for (process, thread, time) in launches {
        statements += &format!(
            "insert into CUPTI_ACTIVITY_KIND_KERNEL values ({time} + 5, {time} + 9, 0, 7, {time}, {process} << 24, 1);
             insert into CUPTI_ACTIVITY_KIND_RUNTIME values ({time}, {time} + 2, {process} << 24 | {thread}, {time}, 2);"
        );
    }
    database.execute_batch(&(statements + more)).unwrap();
    path
}

fn open_export(launches: &[(i64, i64, i64)], more: &str) -> Opened {
    let scratch = Scratch::new();
    Opened(open(&[export(&scratch, "report.sqlite", launches, more)]).0, Some(scratch))
}

#[test]
fn nvtx_ranges_own_autograds_kernels_and_start_end_ranges_those_of_their_process() {
    let mut run = open_export(
        &[(5, 6, 110), (5, 7, 120), (5, 7, 310), (8, 8, 320)],
        "insert into ThreadNames values (3, 5 << 24 | 6);
         insert into NVTX_EVENTS values (100, 200, 59, 5 << 24 | 5, 'backward'), (300, 400, 60, 5 << 24 | 5, 'solve');",
    );
    assert_eq!(run.columns("launches", &["annotation"]), json!([["backward"], [null], ["solve"], [null]]));
}

#[test]
fn the_ranges_of_emit_nvtx_are_operators() {
    let mut run = open_export(
        &[(5, 5, 110), (5, 5, 210)],
        "insert into NVTX_EVENTS values (50, 300, 59, 5 << 24 | 5, 'encoder, op_id = 1'),
           (100, 120, 59, 5 << 24 | 5, 'aten::mm, seq = 1, op_id = 2, sizes = [[2, 3], [3, 4]], input_op_ids = [(0,0)]'),
           (200, 220, 59, 5 << 24 | 5, 'aten::mm, op_id = 3');",
    );
    assert_eq!(
        run.columns("launches", &["operator", "shapes", "annotation"]),
        json!([["aten::mm", "[[2, 3], [3, 4]]", "encoder"], ["aten::mm", null, "encoder"]])
    );
}

#[test]
fn mpi_ranks_are_one_run_in_one_export_or_in_several() {
    let ranks = "insert into MPI_RANKS values (5 << 24 | 5, 0), (8 << 24 | 8, 1);";
    let mut together = open_export(&[(5, 5, 110), (8, 8, 110), (8, 8, 120)], ranks);
    assert_eq!(together.columns("devices", &["rank", "compute_ns"]), json!([[0, 4], [1, 8]]));
    let scratch = Scratch::new();
    export(&scratch, "a.sqlite", &[(5, 5, 110)], "insert into MPI_RANKS values (5 << 24 | 5, 0);");
    export(&scratch, "b.sqlite", &[(8, 8, 110), (8, 8, 120)], "insert into MPI_RANKS values (8 << 24 | 8, 1);");
    assert_eq!(open(&[scratch.path()]).columns("devices", &["rank", "compute_ns"]), json!([[0, 4], [1, 8]]));
}
