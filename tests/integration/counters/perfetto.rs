//! Perfetto traces that are written here, field by field.

use super::survives_damage;
use super::wire::{double, int, nested, text};
use crate::support::{open_bytes, refusal};
use serde_json::json;
use std::io::Write;
use tracedrop::import::{FormatId, Job, JobDetails, Reader, formats};

const COUNTERS: [&str; 2] = ["gpu__time_duration.sum", "sm__throughput.avg.pct_of_peak_sustained_elapsed"];

fn packet(sequence: u64, time: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    nested(1, &[int(10, sequence), int(8, time), fields.concat()])
}

/// Forgets what the sequence knew, and makes kernel 1 this one.
fn define(kernel: &str) -> Vec<u8> {
    let stages = [(1, "Kernel", 2), (2, "MemoryTransfer", 0)];
    let stages = stages.map(|(id, name, category)| nested(24, &[int(1, id), text(2, name), int(4, category)]));
    let registers = nested(5, &[text(2, "registers_per_thread"), int(4, 40)]);
    packet(1, 0, &[int(13, 1), nested(12, &[stages.concat(), nested(1000, &[int(1, 1), text(2, kernel), registers])])])
}

fn launch(gpu: u64, start: u64, duration: u64) -> Vec<u8> {
    let grid = nested(21, &[nested(1, &[int(1, 4), int(2, 2)])]);
    packet(1, start, &[nested(53, &[int(1, 0), int(2, duration), int(11, gpu), int(14, 1), int(19, 1), grid])])
}

fn sample(gpu: u64, clock: u64, time: u64, values: [f64; 2]) -> Vec<u8> {
    let specs = [0, 1].map(|id| nested(1, &[int(1, id), text(2, COUNTERS[id as usize])]));
    let samples = [0, 1].map(|id| nested(2, &[int(1, id), double(3, values[id as usize])]));
    packet(2, time, &[int(58, clock), nested(52, &[nested(1, &specs), int(3, gpu), samples.concat()])])
}

/// Two GPUs at once, with counters on a clock that is 500 ns behind; then a launch without counters.
fn two_gpus() -> Vec<Vec<u8>> {
    let readings = [(6, 500), (5, 0)].map(|(clock, time)| nested(1, &[int(1, clock), int(2, time)]));
    vec![
        define("_Z4gemmPf"),
        launch(0, 1000, 900),
        launch(1, 1100, 900),
        define("relu"),
        launch(0, 3000, 70),
        sample(0, 5, 1400, [300.0, 25.0]),
        sample(0, 5, 500, [0.0; 2]),
        sample(1, 5, 600, [0.0; 2]),
        sample(1, 5, 1500, [310.0, 75.0]),
        packet(3, 0, &[nested(6, &readings)]),
    ]
}

const COLUMNS: &[&str] = &["name", "device", "duration_ns", "compute_pct", "registers", "grid_size"];

#[test]
fn counters_go_to_the_launch_of_their_own_gpu_and_time() {
    let mut run = open_bytes(two_gpus().concat());
    let expected =
        json!([["gemm(float*)", 0, 300, 25, 40, 8], ["gemm(float*)", 1, 310, 75, 40, 8], ["relu", 0, 70, null, 40, 8]]);
    assert_eq!(run.columns("launches", COLUMNS), expected);
    assert_eq!(run.notice_codes(), ["replayed-launches"]);
    assert!(run.rows("devices").is_empty(), "a replay's gaps are not idle time");
}

#[test]
fn compressed_packets_share_their_sequences() {
    let compress = |packet: &Vec<u8>| {
        let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        zlib.write_all(packet).unwrap();
        nested(1, &[nested(50, &[zlib.finish().unwrap()])])
    };
    let packed: Vec<u8> = two_gpus().iter().flat_map(compress).collect();
    assert_eq!(open_bytes(&packed).rows("launches"), open_bytes(two_gpus().concat()).rows("launches"));
    survives_damage(&packed);
}

#[test]
fn a_cut_or_a_false_length_keeps_the_launches_before_it() {
    let before = two_gpus()[..4].concat();
    for rest in [&launch(0, 3000, 70)[..9], b"\x0a\xff\xff\xff\xff\x07"] {
        let mut run = open_bytes([&before[..], rest].concat());
        assert_eq!(run.columns("launches", &["duration_ns"]), json!([[900], [900]]));
        assert_eq!(run.notice_codes(), ["cut-short"]);
    }
    assert!(refusal([define("k"), vec![0x0a, 9, 0x50]].concat()).contains("breaks off at byte"));
}

#[test]
fn a_launch_whose_definitions_were_lost_is_noticed() {
    let mut run = open_bytes([launch(0, 10, 5), define("k"), launch(0, 20, 5)].concat());
    assert_eq!(run.rows("launches").len(), 1);
    assert_eq!(run.notice_codes(), ["missing-definition"]);
}

fn slices() -> Vec<u8> {
    let clock = nested(1, &[int(1, 64), int(2, 1), int(3, 1), int(4, 1000)]);
    let snapshot = nested(6, &[clock, nested(1, &[int(1, 6), int(2, 5000)])]);
    let defaults = nested(59, &[int(58, 64), nested(11, &[int(11, u64::MAX)])]);
    let event = |step, kind, name: &str| packet(1, step, &[nested(11, &[int(9, kind), text(23, name)])]);
    [
        packet(1, 0, &[int(13, 1), defaults, snapshot]),
        event(1, 1, "frame"),
        event(2, 1, "draw"),
        event(3, 2, ""),
        event(4, 2, ""),
    ]
    .concat()
}

#[test]
fn track_events_on_an_incremental_clock_are_spans() {
    let mut run = open_bytes(slices());
    assert_eq!(
        run.columns("spans", &["name", "total_ns", "self_ns"]),
        json!([["frame", 9000, 6000], ["draw", 3000, 3000]])
    );
    assert_eq!(run.notice_codes(), ["no-kernels"]);
}

#[test]
fn rocprof_kernels_keep_their_own_times_and_fall_under_markers() {
    let slice = |track, category: &str, name: &str, [start, end]: [u64; 2], notes: &[(&str, u64)]| {
        let notes: Vec<u8> =
            notes.iter().flat_map(|(name, value)| nested(4, &[text(10, name), int(3, *value)])).collect();
        let begin = nested(11, &[int(9, 1), int(11, track), text(22, category), text(23, name), notes]);
        [packet(1, start, &[begin]), packet(1, end, &[nested(11, &[int(9, 2), int(11, track)])])].concat()
    };
    let notes = [
        ("corr_id", 7),
        ("begin_ns", 100),
        ("end_ns", 180),
        ("grid_size", 1000),
        ("workgroup_size", 256),
        ("SQ_WAVES", 16),
    ];
    let mut run = open_bytes(
        [
            slice(1, "marker_api", "solve", [10, 50], &[]),
            slice(1, "hip_api", "hipLaunchKernel", [20, 30], &[("corr_id", 7)]),
            slice(2, "kernel_dispatch", "axpy", [100, 170], &notes),
        ]
        .concat(),
    );
    assert_eq!(run.columns("launches", &["name", "duration_ns", "grid_size", "grid"]), json!([["axpy", 80, 4, null]]));
    assert_eq!(run.columns("phases", &["path", "total_ns"]), json!([[["solve"], 80]]));
    assert_eq!((run.metric(0, "SQ_WAVES"), run.rows("spans").len()), (Some(16.0), 2));
}

#[test]
fn a_command_that_rocprof_traced_twice_is_two_runs() {
    let process = |start: u64| {
        let begin = nested(11, &[int(9, 1), int(11, 2), text(22, "kernel_dispatch"), text(23, "axpy")]);
        [packet(1, start, &[begin]), packet(1, start + 70, &[nested(11, &[int(9, 2), int(11, 2)])])].concat()
    };
    let kernel_times = |second_start| {
        let files = [("7_results.pftrace", process(100)), ("8_results.pftrace", process(second_start))];
        crate::support::open_files(files).total_of_each_run("kernel_ns")
    };
    assert_eq!(kernel_times(5000), [140]);
    assert_eq!(kernel_times(900_000_000_000), [70, 70]);
}

#[test]
fn text_after_a_blank_line_is_not_a_trace() {
    assert!(refusal("\nPlain text, with a P where a sequence id would be. ".repeat(9)).contains("plain text"));
}

#[test]
fn damage_never_panics() {
    survives_damage(&[two_gpus().concat(), slices()].concat());
}

#[test]
fn any_split_into_chunks_gives_the_same_part() {
    let Reader::Streaming(begin) = formats().find(|format| format.id == FormatId::Perfetto).unwrap().reader else {
        panic!()
    };
    for seed in 0..100 {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), [two_gpus().concat(), slices()].concat());
        let length = bytes.len();
        (0..seed % 3).for_each(|_| bytes[random.usize(..length)] = random.u8(..));
        let read = |size: usize| {
            let mut stream = begin(&Job { format: FormatId::Perfetto, sources: Vec::new(), details: JobDetails::None });
            bytes.chunks(size).for_each(|chunk| stream.push(chunk));
            stream.finish().map(|parts| format!("{:?} {:?} {:?}", parts[0].info, parts[0].spans, parts[0].activities))
        };
        assert_eq!(read(random.usize(1..60)), read(length), "seed {seed}");
    }
}
