//! What counts as communication, as the host's fault, and as work that was lost or cannot be true.

use crate::support::{open_bytes, open_files};
use crate::traces::{call, gpu, host, kernel, launched, rank, rounds, runtime, trace};
use serde_json::json;

#[test]
fn communication_is_told_by_the_functions_name() {
    let communicates =
        |name: &str| open_bytes(trace(&[kernel(name, 10.0, 5.0)])).rows("devices")[0]["communication_ns"] == 5000;
    let collectives = [
        "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>(vllm::RankData*, int)",
        "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)",
        "void deep_ep::internode_ll::dispatch<true, 3, 10, 7168>(void*, float*)",
        "std::enable_if<(2>1), void>::type flashinfer::allreduce_fusion_kernel_oneshot_lamport<1>(Params)",
        "void c10d::symmetric_memory::barrier_kernel(unsigned int**, int)",
        "_ZN4mori3moe25EpDispatchIntraNodeKernelIfEEvv.kd",
    ];
    let look_alikes = [
        "void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float> >(at::native::ReduceOp<float>)",
        "triton_poi_fused_add_all_reduce_4",
        "void deep_ep::layout::get_dispatch_layout<256, 32, 8>(long const*)",
        "flash_fwd_splitkv_combine_kernel",
        "void gemm_kernel<nccl_helpers::Traits>(float*)",
        "small_reduce_kernel",
        "DeepCombineKernel",
    ];
    assert_eq!(collectives.map(communicates), [true; 6]);
    assert_eq!(look_alikes.map(communicates), [false; 7]);
}

#[test]
fn rocms_copies_among_the_kernels_are_copies() {
    let mut run =
        open_bytes(trace(&[kernel("MEMORY_COPY_HOST_TO_DEVICE", 10.0, 30.0), kernel("copy_pages", 40.0, 5.0)]));
    assert_eq!(run.columns("kernels", &["name"]), json!([["copy_pages"]]));
    assert_eq!(run.columns("copies", &["total_ns"]), json!([[30_000]]));
}

#[test]
fn a_launch_call_is_blamed_only_while_it_lasts() {
    let mut events = launched("a", 10.0, 20.0, 100.0).to_vec();
    events.extend([runtime("cudaLaunchKernel", 130.0, 8.0, 2), gpu("kernel", "b", 5120.0, 100.0, 7, 2)]);
    assert_eq!(
        open_bytes(trace(&events)).columns("idle", &["name", "cause", "total_ns"]),
        json!([
            [null, "Other waits", 4_982_000],
            [null, "Waiting for the host", 10_000],
            ["cudaLaunchKernel", "Waiting for the host", 8000]
        ])
    );
}

#[test]
fn a_copy_call_blocks_only_if_it_waited_for_its_copy() {
    let blocked = |call_start: f64, call_dur: f64, copy_start: f64| {
        let copy =
            [runtime("cudaMemcpyAsync", call_start, call_dur, 2), gpu("gpu_memcpy", "Memcpy", copy_start, 2.0, 7, 2)];
        let events = [launched("a", 10.0, 20.0, 980.0), copy, launched("b", 1500.0, 1510.0, 10.0)].concat();
        open_bytes(trace(&events)).columns("syncs", &["calls"])
    };
    assert_eq!(blocked(30.0, 975.0, 1000.0), json!([[1]]));
    assert_eq!(blocked(985.0, 25.0, 1000.0), json!([]));
}

#[test]
fn kernels_from_a_graph_get_no_advice_to_use_one() {
    let advice = |launch: &str| {
        let kernels = (0..120).map(|at| gpu("kernel", "tiny", 100.0 + f64::from(at) * 4.0, 2.0, 7, 1));
        let events: Vec<_> = kernels.chain([runtime(launch, 10.0, 5.0, 1)]).collect();
        open_bytes(trace(&events)).summary()["findings"].to_string()
    };
    assert!(
        advice("cudaLaunchKernel").contains("A graph launch saves")
            && advice("cudaLaunchKernel").contains("as a graph")
    );
    assert!(
        !advice("hipGraphLaunch").contains("A graph launch saves") && !advice("hipGraphLaunch").contains("as a graph")
    );
}

#[test]
fn the_profilers_stall_is_not_the_programs_but_lazy_loading_is() {
    let rules = |overhead: &str| {
        let stalled = [runtime("cudaLaunchKernel", 1000.0, 9010.0, 2), gpu("kernel", "b", 10_020.0, 1000.0, 7, 2)];
        let events =
            [&launched("a", 10.0, 20.0, 1000.0)[..], &stalled, &[host("overhead", overhead, 1005.0, 9000.0, "")]];
        open_bytes(trace(&events.concat())).finding_rules()
    };
    assert_eq!(rules("Activity Buffer Request"), ["profiler-overhead"]);
    assert_eq!(rules("Lazy Function Loading"), ["gpu-idle"]);
}

#[test]
fn lost_kernels_are_not_idle_time_and_captured_calls_lose_nothing() {
    let around = |middle: &[String]| {
        open_bytes(trace(
            &[&launched("a", 10.0, 20.0, 1000.0), middle, &launched("a", 5010.0, 5020.0, 1000.0)].concat(),
        ))
    };
    let mut lost = around(&[call(1010.0, 1), call(3010.0, 2)]);
    assert_eq!(lost.notice_codes(), ["lost-kernels"]);
    assert_eq!(lost.columns("devices", &["idle_ns", "unrecorded_ns"]), json!([[0, 4_000_000]]));
    let captured = [
        runtime("cudaStreamBeginCapture", 1000.0, 1.0, 3),
        call(1010.0, 1),
        runtime("cudaStreamEndCapture", 1100.0, 1.0, 4),
    ];
    assert!(around(&captured).notice_codes().is_empty());
    let nested = [runtime("cudaLaunchKernel", 5009.0, 4.0, 1)];
    assert!(around(&nested).notice_codes().is_empty());
}

#[test]
fn times_that_cannot_be_true_are_unknown() {
    const BASE: f64 = 4e12;
    let totals = |odd_start: f64, odd_dur: f64, waits: bool| {
        let mut events = Vec::new();
        for id in 1..=6 {
            let (start, dur) = if id == 2 { (odd_start, odd_dur) } else { (BASE + f64::from(id) * 1000.0, 1000.0) };
            events.extend([call(BASE + f64::from(id), id), gpu("kernel", "gemm", start, dur, 7, id)]);
        }
        events.extend(waits.then(|| runtime("cudaDeviceSynchronize", BASE + 100.0, 6910.0, 9)));
        let mut run = open_bytes(trace(&events));
        assert!(run.notice_codes().contains(&"impossible-time".into()) && run.finding_rules().is_empty());
        run.columns("totals", &["launches", "kernel_ns", "gpu_span_ns"])
    };
    assert_eq!(totals(0.0, BASE + 3000.0, false), json!([[6, 5_000_000, 6_000_000]]));
    assert_eq!(totals(BASE + 2000.0, 1.6e6, false), json!([[6, 5_000_000, 6_000_000]]));
    assert_eq!(totals(BASE + 3e11, 1000.0, true), json!([[6, 6_000_000, 6_000_000]]));
}

#[test]
fn clocks_that_disagree_throughout_cost_no_kernel() {
    let events: Vec<_> =
        (0..6).flat_map(|at| launched("k", 9e5 + f64::from(at) * 100.0, 1e3 + f64::from(at) * 100.0, 50.0)).collect();
    let mut run = open_bytes(trace(&events));
    assert_eq!(run.notice_codes(), ["clock-mismatch"]);
    assert_eq!(run.columns("devices", &["compute_ns", "idle_host_ns"]), json!([[300_000, 0]]));
}

#[test]
fn one_late_start_makes_no_straggler() {
    let rules = |first: f64, later: f64| {
        let mut kernels = vec![("gemm", 1000.0), ("ncclAllReduce", first)];
        kernels.extend([("gemm", 1000.0), ("ncclAllReduce", later)].repeat(5));
        let last = rounds(6, &[("gemm", 1000.0 + later - 40.0), ("ncclAllReduce", 40.0)]);
        open_files([("0", rank(0, 2, &rounds(1, &kernels))), ("1", rank(1, 2, &last))]).finding_rules()
    };
    assert_eq!(rules(200_000.0, 40.0), ["late-start"]);
    assert!(rules(540.0, 540.0).contains(&"straggler".into()));
    assert!(rules(200_000.0, 540.0).contains(&"straggler".into()));
}
