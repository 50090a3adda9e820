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

/// The same event on another thread.
pub fn on_thread(thread: u32, event: String) -> String {
    event.replace(r#""tid": 9"#, &format!(r#""tid": {thread}"#))
}

pub fn step(number: u32, ts: f64, dur: f64) -> String {
    host("user_annotation", &format!("ProfilerStep#{number}"), ts, dur, "")
}

pub fn runtime(name: &str, ts: f64, dur: f64, correlation: u32) -> String {
    host("cuda_runtime", name, ts, dur, &format!(r#""correlation": {correlation}"#))
}

/// A kernel and its launch call. The call's time is their correlation.
pub fn launched(name: &str, call_ts: f64, ts: f64, dur: f64) -> [String; 2] {
    [call(call_ts, call_ts as u32), gpu("kernel", name, ts, dur, 7, call_ts as u32)]
}

/// Steps that take 1 ms on the host, and each launch one kernel of these microseconds without waiting for it.
pub fn async_steps(kernels: &[f64]) -> Vec<String> {
    let (mut events, mut gpu_free) = (Vec::new(), 0.0f64);
    for (number, &dur) in (1..).zip(kernels) {
        let start = f64::from(number) * 1000.0;
        let ts = gpu_free.max(start + 100.0);
        events.push(step(number, start, 1000.0));
        events.extend(launched("gemm", start + 90.0, ts, dur));
        gpu_free = ts + dur;
    }
    events
}

/// Rounds of these kernels, back to back and with no steps marked.
pub fn rounds(count: usize, kernels: &[(&str, f64)]) -> Vec<String> {
    let (mut events, mut ts) = (Vec::new(), 1000.0);
    for (index, &(name, dur)) in kernels.iter().cycle().take(count * kernels.len()).enumerate() {
        events.extend(launched(name, 10.0 + 2.0 * index as f64, ts, dur));
        ts += dur;
    }
    events
}
