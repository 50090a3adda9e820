//! What the gate judges, when it refuses, and the causes that a comparison names.

use crate::support::{Printed, Scratch, fixture, open_bytes, tracedrop};
use crate::traces::{async_steps, call, host, launched, on_thread, rank, rounds, runtime, step, trace};
use serde_json::Value;

fn diff(before: &[String], after: &[String], flags: &[&str]) -> Printed {
    let scratch = Scratch::new();
    for (side, files) in [("before", before), ("after", after)] {
        for (number, file) in files.iter().enumerate() {
            scratch.write(&format!("{side}/{number}.json"), file);
        }
    }
    tracedrop(scratch.path(), &[&["diff", "before", "after"], flags].concat())
}

fn gate(before: &[String], after: &[String], flags: &[&str]) -> Printed {
    diff(&[trace(before)], &[trace(after)], &[&["--fail-over", "5"], flags].concat())
}

#[track_caller]
fn assert_refused(printed: Printed, reason: &str) {
    assert!(printed.status == 2 && printed.err.contains(reason), "{}: {}", printed.status, printed.err);
}

fn sentences(before: String, after: String) -> Vec<String> {
    let document: Value = serde_json::from_str(&diff(&[before], &[after], &["--json"]).out).unwrap();
    document["findings"].as_array().unwrap().iter().map(|it| it["sentence"].as_str().unwrap().into()).collect()
}

#[test]
fn slower_kernels_fail_though_the_host_does_not_wait_for_them() {
    let (quick, slow) = (async_steps(&[4000.0; 3]), async_steps(&[8000.0; 3]));
    assert_eq!([gate(&quick, &slow, &[]).status, gate(&slow, &quick, &[]).status], [1, 0]);
}

#[test]
fn a_stray_kernel_hides_no_regression() {
    let with_stray = |dur| [rounds(10, &[("gemm", dur)]), launched("late", 3e6, 3e6 + 9.0, 4.0).into()].concat();
    assert_eq!(gate(&with_stray(1000.0), &with_stray(2000.0), &[]).status, 1);
}

#[test]
fn a_side_that_is_incomplete_is_not_judged() {
    let whole = rounds(8, &[("gemm", 100.0)]);
    let cut = trace(&whole)[..900].to_owned();
    assert_refused(diff(&[trace(&whole)], &[cut], &["--fail-over", "5"]), "cut short");
    assert_refused(gate(&whole, &[whole.clone(), vec![call(11.0, 999)]].concat(), &[]), "lost some of its kernels");
    assert_refused(gate(&async_steps(&[9.0]), &[step(1, 1000.0, 1000.0)], &[]), "has no kernels");
    let job = [rank(0, 2, &whole), rank(1, 2, &whole)];
    assert_refused(diff(&job, &job[..1], &["--fail-over", "5"]), "lacks rank 1");
    assert_eq!(diff(&job, &job[..1], &["--fail-over", "5", "--rank", "0"]).status, 0);
    assert_eq!(diff(&job, &job[..1], &[]).status, 0);
}

#[test]
fn sums_over_fewer_rounds_are_not_judged_but_fusion_is() {
    let unfused = [("gemm", 100.0), ("bias", 20.0), ("relu", 20.0)];
    assert_refused(gate(&rounds(8, &unfused), &rounds(7, &unfused), &[]), "less of the same work");
    let fused = rounds(8, &[("gemm", 100.0), ("bias_relu", 25.0)]);
    assert_eq!(
        [gate(&rounds(8, &unfused), &fused, &[]).status, gate(&fused, &rounds(8, &unfused), &[]).status],
        [0, 1]
    );
    let (four, two) = (async_steps(&[4000.0; 4]), async_steps(&[6000.0; 2]));
    assert_refused(gate(&four, &two, &["--table", "kernels"]), "4 and 2 steps");
    assert_eq!(
        [gate(&four, &two, &[]).status, gate(&four, &two, &["--table", "kernels", "--per-step"]).status],
        [1, 1]
    );
    let absent = gate(&four, &two, &["--step", "ProfilerStep#4"]);
    assert!(!absent.out.contains("fell"));
    assert_refused(absent, "nothing in ProfilerStep#4");
}

#[test]
fn a_summary_of_version_1_is_judged_on_what_both_define_alike() {
    let folder = fixture("version-1");
    let status = |before, after| tracedrop(&folder, &["diff", before, after, "--fail-over", "5"]).status;
    assert_eq!([status("saved.json", "same.json"), status("same.json", "saved.json")], [0, 0]);
    assert_eq!(status("saved.json", "slower.json"), 1);
    // Saved again, it still says which definitions its numbers have.
    let mut saved =
        open_bytes(open_bytes(std::fs::read(folder.join("saved.json")).unwrap()).0.summary_json(None).unwrap());
    assert_eq!(
        (saved.summary()["definitions"].take(), saved.summary()["totals"]["step_ns"].take()),
        (1.into(), 1_000_000.into())
    );
}

#[test]
fn launches_of_many_sizes_that_all_slow_down_are_no_noise() {
    let status = |sizes: &[f64], factor: f64| {
        let run = |factor: f64| trace(&rounds(2, &Vec::from_iter(sizes.iter().map(|size| ("gemm", size * factor)))));
        let printed = diff(&[run(1.0)], &[run(factor)], &["--table", "kernels", "--json"]);
        serde_json::from_str::<Value>(&printed.out).unwrap()[0]["status"].take()
    };
    assert!(status(&[20.0, 40.0, 80.0, 900.0], 1.9).is_null());
    assert!(status(&[100.0, 120.0, 145.0, 175.0, 210.0], 1.08).is_null());
    assert_eq!(status(&[100.0, 93.0, 108.0, 97.0, 112.0], 1.01), "within spread");
}

#[test]
fn a_large_row_that_a_cut_summary_lacks_leads() {
    let kernels = [("a", 300.0), ("b", 200.0), ("c", 100.0), ("d", 90.0), ("e", 80.0)];
    let before = open_bytes(trace(&rounds(1, &kernels))).0.summary_json(Some(2)).unwrap();
    let after = trace(&rounds(1, &[&kernels[..], &[("transpose", 5000.0)]].concat()));
    assert!(
        sentences(before, after)
            .join(" ")
            .contains("transpose is 4.80 ms of those 5.00 ms: it takes 5.00 ms, at least")
    );
}

#[test]
fn the_cause_is_what_the_gpu_waits_for_and_no_sleeping_thread_or_launch_call() {
    let run = |gpu: &str, launch: &str, loading: f64| {
        let end = 1200.0 + loading;
        let events = [
            runtime(launch, 1000.0, 50.0, 1),
            crate::traces::gpu("kernel", "gemm", 1060.0, 40.0, 7, 1),
            host("cpu_op", "load_batch", 1100.0, loading, ""),
            runtime(launch, 1100.0 + loading, 90.0, 2),
            crate::traces::gpu("kernel", "gemm", end, 40.0, 7, 2),
            on_thread(5, host("python_function", "threading.py(320): wait", 900.0, 10.0 * end, "")),
        ];
        trace(&events).replacen('{', &format!(r#"{{"deviceProperties": [{{"id": 0, "name": "{gpu}"}}],"#), 1)
    };
    let said = sentences(run("H100", "cudaLaunchKernel", 100.0), run("MI300X", "hipLaunchKernel", 200.0));
    assert_eq!(said[0], "The hardware differs: H100 before, MI300X after.");
    assert!(
        said[1].contains("bound by the host")
            && said[2].ends_with("The wait for load_batch rose from 100 µs to 200 µs.")
    );
    assert!(!said.join(" ").contains("threading") && !said.join(" ").contains("LaunchKernel"), "{said:?}");
}

#[test]
fn a_sleeping_thread_is_no_cause_without_a_gpu_either() {
    let run = |work: f64| {
        let sleep = on_thread(5, host("python_function", "threading.py(320): wait", 900.0, 9.0 * work, ""));
        trace(&[host("cpu_op", "aten::mm", 1000.0, work, ""), sleep])
    };
    assert_eq!(sentences(run(100.0), run(200.0)), ["Spans: aten::mm rose from 100 µs to 200 µs."]);
}

#[test]
fn a_build_and_a_trace_are_not_compared() {
    let build = "# ninja log v5\n0\t900\t1\ta.o\tabc\n".to_owned();
    let said = sentences(build.clone(), trace(&async_steps(&[9.0])));
    assert!(said.len() == 1 && said[0].contains("different kinds of run"), "{said:?}");
    assert_refused(diff(&[build], &[trace(&async_steps(&[9.0]))], &["--fail-over", "5"]), "different kinds");
}
