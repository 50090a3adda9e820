//! Small synthetic PyTorch traces, written event by event.

/// A complete event on the host's thread. Times are microseconds.
pub fn host(cat: &str, name: &str, ts: f64, dur: f64, args: &str) -> String {
    let name = serde_json::to_string(name).unwrap();
    format!(
        r#"{{"ph": "X", "cat": "{cat}", "name": {name}, "pid": 9, "tid": 9, "ts": {ts}, "dur": {dur}, "args": {{{args}}}}}"#
    )
}

pub fn call(ts: f64, correlation: u32) -> String {
    host("cuda_runtime", "cudaLaunchKernel", ts, 1.0, &format!(r#""correlation": {correlation}"#))
}

pub fn gpu(cat: &str, name: &str, ts: f64, dur: f64, stream: u32, correlation: u32) -> String {
    host(cat, name, ts, dur, &format!(r#""device": 0, "stream": {stream}, "correlation": {correlation}"#))
}

pub fn kernel(name: &str, ts: f64, dur: f64) -> String {
    gpu("kernel", name, ts, dur, 7, 0)
}

pub fn trace(events: &[String]) -> String {
    format!(
        "{{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [\n  {}\n  ],\n  \"traceName\": \"t\"\n}}",
        events.join(",\n  ")
    )
}

pub fn rank(rank: u32, world_size: u32, events: &[String]) -> String {
    trace(events).replacen('{', &format!(r#"{{"distributedInfo": {{"rank": {rank}, "world_size": {world_size}}},"#), 1)
}

/// Kernels, copies, collectives and host spans at random, overlapping freely.
pub fn random_events(seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut events = Vec::new();
    for id in 1..40 {
        let (ts, dur) = (f64::from(random.u32(1000..900_000)) / 1000.0, f64::from(random.u32(0..40_000)) / 1000.0);
        let name = format!("{}_{}", ["gemm", "ncclAllReduce", "añadir \"x\""][random.usize(..3)], random.u32(..4));
        events.push(gpu(["kernel", "kernel", "gpu_memcpy"][random.usize(..3)], &name, ts, dur, random.u32(..3), id));
        events.push(call(ts - f64::from(random.u32(..60)), id));
        events.push(host(
            "cpu_op",
            &format!("op{}", random.u32(..5)),
            ts - 30.0,
            dur * 2.0,
            r#""Input Dims": [[2, 3], []]"#,
        ));
    }
    events
}
