//! The findings on GPU time at their thresholds, and what holds for the findings of every format.

use crate::support::{Opened, corpus_cases, fixture_files, open, open_bytes, open_files};
use crate::traces::*;
use serde_json::{Value, json};
use tracedrop::run::Route;
use tracedrop::view::Request;

fn stakes(events: &[String]) -> Value {
    let findings = open_bytes(trace(events)).summary()["findings"].take();
    findings.as_array().unwrap().iter().map(|finding| json!([finding["rule"], finding["at_stake_ns"]])).collect()
}

fn sentence(run: &mut Opened, rule: &str) -> String {
    run.finding(rule)["sentence"].as_str().unwrap_or_default().into()
}

#[test]
fn idle_time_communication_and_copies_fire_at_their_thresholds() {
    let second_at = |start: f64| stakes(&[kernel("a", 100.0, 45.0), kernel("a", start, 200.0 - start)]);
    assert_eq!([second_at(155.0), second_at(154.0)], [json!([["gpu-idle", 10_000]]), json!([])]);
    let beside = |compute| stakes(&[kernel("a", 100.0, compute), kernel("RcclSum", 150.0, 50.0)]);
    assert_eq!([beside(95.0), beside(96.0)], [json!([["exposed-communication", 5_000]]), json!([])]);
    let beside = |compute| stakes(&[kernel("a", 100.0, compute), gpu("gpu_memcpy", "Memcpy HtoD", 150.0, 50.0, 8, 0)]);
    assert_eq!([beside(90.0), beside(91.0)], [json!([["exposed-copies", 10_000]]), json!([])]);
}

/// The GPU waits from 200 to 1,200 µs. Of that, `next_batch` takes `loading`, and ten operators the rest.
fn starved(loading: f64) -> Vec<String> {
    let each = (980.0 - loading) / 10.0;
    let operator = |at: u32| host("cpu_op", &format!("op{at}"), 210.0 + loading + each * f64::from(at), each, "");
    let mut events = vec![
        host("python_function", "main", 1.0, 2000.0, ""),
        call(90.0, 1),
        gpu("kernel", "gemm", 100.0, 100.0, 7, 1),
        host("cpu_op", "next_batch", 150.0, 50.0 + loading, ""),
        host("cpu_op", "decode", 201.0, loading - 2.0, ""),
        host("cpu_op", "linear", 1190.0, 20.0, ""),
        call(1195.0, 2),
        gpu("kernel", "gemm", 1200.0, 100.0, 7, 2),
    ];
    events.extend((0..10).map(operator));
    events
}

#[test]
fn idle_time_is_put_down_to_what_the_host_does() {
    let mut run = open_bytes(trace(&starved(980.0)));
    assert_eq!(
        run.columns("idle", &["name", "total_ns"]),
        json!([
            ["next_batch", 980_000],
            ["main", 10_000],
            ["linear", 5_000],
            [null, 4_000],
            ["cudaLaunchKernel", 1_000]
        ])
    );
    assert_eq!(run.finding("gpu-idle")["evidence"]["table"], "idle");
    let named = |loading| sentence(&mut open_bytes(trace(&starved(loading))), "gpu-idle");
    assert!(named(200.0).ends_with("waiting for the host to launch work. For 200 µs the host is in next_batch."));
    assert!(named(190.0).ends_with("waiting for the host to launch work."));
}

#[test]
fn idle_causes_add_up_to_the_idle_time() {
    for seed in 0..30 {
        let mut run = open_bytes(trace(&random_events(seed)));
        let causes: i64 = run.rows("idle").iter().map(|row| row["total_ns"].as_i64().unwrap()).sum();
        assert_eq!(run.rows("devices")[0]["idle_ns"], causes, "seed {seed}");
    }
}

#[test]
fn without_launch_calls_idle_time_gets_no_cause() {
    let mut run = open_bytes(trace(&[kernel("a", 100.0, 50.0), kernel("a", 250.0, 50.0)]));
    assert!(sentence(&mut run, "gpu-idle").ends_with("; no launch calls are recorded that could tell why."));
    assert_eq!(run.finding("gpu-idle")["evidence"]["table"], "devices");
}

/// The GPU runs dry at 500 µs, for 200 of its 1,000.
fn drained(name: &str, from: f64, until: f64) -> Vec<String> {
    vec![
        call(90.0, 1),
        gpu("kernel", "gemm", 100.0, 400.0, 7, 1),
        host("cpu_op", "read_loss", from - 2.0, until - from + 4.0, ""),
        host("cpu_op", "to_scalar", from - 1.0, until - from + 2.0, ""),
        host("cuda_runtime", name, from, until - from, ""),
        call(695.0, 2),
        gpu("kernel", "gemm", 700.0, 400.0, 7, 2),
    ]
}

#[test]
fn a_blocking_call_costs_the_lead_that_the_host_lost() {
    let cost = |name, from, until| {
        open_bytes(trace(&drained(name, from, until))).finding("blocking-calls")["at_stake_ns"].take()
    };
    assert_eq!(cost("cudaStreamSynchronize", 110.0, 505.0), 196_000);
    assert_eq!(cost("hipMemcpy", 450.0, 505.0), 50_000);
    assert!(cost("hipMemcpy", 451.0, 505.0).is_null(), "under the threshold");
    assert!(cost("cudaStreamSynchronize", 110.0, 300.0).is_null(), "the GPU still had work");
    assert!(cost("cudaStreamSynchronize", 510.0, 690.0).is_null(), "the GPU was idle already");
    assert!(cost("cudaMalloc", 110.0, 505.0).is_null(), "it does not wait for the GPU");
    let text = sentence(&mut open_bytes(trace(&drained("hipMemcpy", 110.0, 505.0))), "blocking-calls");
    assert!(text.ends_with("hipMemcpy in read_loss costs the most: 196 µs."), "{text}");
}

/// Launches back to back, and then one long kernel.
fn many_launches(count: u32, each: f64, long: f64) -> Vec<String> {
    let start = |at: u32| 1.0 + f64::from(at) * each;
    (0..count).map(|at| kernel("scale", start(at), each)).chain([kernel("gemm", start(count), long)]).collect()
}

#[test]
fn tiny_launches_fire_where_they_are_many_and_take_a_tenth() {
    assert_eq!(stakes(&many_launches(100, 9.0, 8100.0)), json!([["tiny-launches", 900_000]]));
    for (count, each, long) in [(100, 9.0, 8101.0), (99, 9.0, 100.0), (100, 10.0, 100.0)] {
        assert_eq!(stakes(&many_launches(count, each, long)), json!([]));
    }
    let text = sentence(&mut open_bytes(trace(&many_launches(100, 9.0, 100.0))), "tiny-launches");
    assert!(text.starts_with("100 of 101 launches") && text.ends_with("The commonest is scale, 100 times."), "{text}");
}

fn counters(compute: u32, memory: u32, occupancy: &str) -> String {
    format!(
        "ID,Kernel Name,gpu__time_duration.sum,sm__throughput.avg.pct_of_peak_sustained_elapsed,\
         gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,\
         sm__warps_active.avg.pct_of_peak_sustained_active\n,,ns,%,%,%\n0,gemm,3000,{compute},{memory},{occupancy}\n"
    )
}

#[test]
fn low_occupancy_matters_only_far_from_both_peaks() {
    let rules = |compute, memory, occupancy| open_bytes(counters(compute, memory, occupancy)).finding_rules();
    assert_eq!(rules(59, 59, "49"), ["low-occupancy"]);
    for (compute, memory, occupancy) in [(59, 59, "50"), (60, 10, "12"), (10, 60, "12"), (10, 10, "")] {
        assert_eq!(rules(compute, memory, occupancy), ["kernel-bound"]);
    }
    assert!(sentence(&mut open_bytes(counters(10, 90, "12")), "kernel-bound").contains("bound by memory"));
    assert!(open_bytes("ID,Kernel Name,gpu__time_duration.sum\n,,ns\n0,gemm,3000\n").finding_rules().is_empty());
}

#[test]
fn the_five_with_most_at_stake_are_kept_in_order() {
    let slow = |at: u32| {
        let mut events = drained("cudaStreamSynchronize", 110.0, 505.0);
        events.extend((0..100).map(|at| kernel("scale", 1100.0 + f64::from(at) * 9.0, 5.0)));
        events.push(gpu("gpu_memcpy", "Memcpy", 1996.0, 500.0, 7, 0));
        events.push(kernel("ncclAllReduce", 2496.0, f64::from(200 + at * 550)));
        (at.to_string(), rank(at, 2, &events))
    };
    let rules = ["tiny-launches", "gpu-idle", "exposed-copies", "exposed-communication", "late-start"];
    assert_eq!(open_files([slow(0), slow(1)]).finding_rules(), rules);
    assert!(!open_files([slow(0)]).finding("blocking-calls").is_null());
}

/// The targets of one source repeat nothing, so the fixture's source is built under two names.
fn two_hip_sources() -> Vec<(String, Vec<u8>)> {
    let first = fixture_files("cpp-build");
    let second = first.iter().map(|(name, bytes)| (name.replace("f64", "f32"), bytes.clone())).collect();
    [first, second].concat()
}

#[test]
fn findings_lead_to_their_evidence_and_do_not_depend_on_names() {
    let one = |text: String| vec![("input".to_owned(), text.into_bytes())];
    let cases: [(_, &[&str]); 7] = [
        (one(trace(&starved(900.0))), &["next_batch", "gemm"]),
        (one(trace(&drained("hipMemcpy", 110.0, 505.0))), &["read_loss"]),
        (one(trace(&many_launches(100, 9.0, 100.0))), &["scale"]),
        (one(counters(10, 10, "12")), &["gemm"]),
        (fixture_files("kokkos/ranks"), &["initialization", "View"]),
        (two_hip_sources(), &["Sequence", "applier", "gemm"]),
        (fixture_files("thread-trace/gfx1030-barrier"), &["sync"]),
    ];
    for (files, names) in cases {
        let mut renamed = files.clone();
        for name in names {
            let mut places = 0;
            for (_, bytes) in &mut renamed {
                for at in memchr::memmem::find_iter(&bytes.clone(), name) {
                    bytes[at..at + name.len()].reverse();
                    places += 1;
                }
            }
            assert!(places > 0, "there is no {name}");
        }
        let [before, after] = [files, renamed].map(|files| {
            let mut opened = open_files(files);
            let (findings, run) = (opened.summary()["findings"].take(), opened.0.runs()[0].clone());
            for finding in findings.as_array().unwrap() {
                let place: Route = serde_json::from_value(finding["evidence"].clone()).unwrap();
                assert!(place.table.is_some() && opened.0.ask(&Request::Screen { run: run.clone(), place }).is_ok());
            }
            findings.as_array().unwrap().iter().map(|it| json!([it["rule"], it["numbers"]])).collect::<Vec<_>>()
        });
        assert!(!before.is_empty() && before == after, "{names:?}: {before:?} became {after:?}");
    }
}

#[test]
fn the_data_loader_is_named_until_it_has_workers() {
    for (folder, _) in corpus_cases("pytorch/v100-2021-before-after") {
        let idle = |name: &str| sentence(&mut open(&[folder.join(format!("{name}.pt.trace.json.gz"))]), "gpu-idle");
        assert!(idle("before").contains("the host is in enumerate(DataLoader)") && !idle("after").contains("Loader"));
    }
}
