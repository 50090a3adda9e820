//! Files of Nsight Compute and Nsight Systems that are written here.

use super::wire::{double, int, nested, text};
use super::{database, survives_damage};
use crate::support::{Scratch, open, open_bytes, refusal};
use serde_json::json;

const DURATION: &str = "gpu__time_duration.sum";

/// A block with one launch, whose metrics are given by their places in the file's strings.
fn block(new_names: &[&str], kernel: &str, metrics: &[(u64, f64)]) -> Vec<u8> {
    let metric = |&(name, value): &(u64, f64)| nested(13, &[int(1, name), nested(2, &[double(3, value)])]);
    let grid = nested(10, &[int(1, 8), int(2, 2), int(3, 1)]);
    let advice = nested(1, &[text(1, "See @section:Occupancy:the occupancy@."), int(2, 4)]);
    let rule = nested(19, &[text(2, "Limiter"), nested(3, &[nested(1, &[advice])])]);
    let launch = [text(7, kernel), grid, metrics.iter().flat_map(metric).collect(), rule].concat();
    let payload = [record(b"a binary"), record(&launch)].concat();
    let names: Vec<_> = new_names.iter().map(|name| text(1, name)).collect();
    [record(&[int(1, 1), int(2, 1), nested(4, &names), int(5, payload.len() as u64)].concat()), payload].concat()
}

fn record(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn report() -> Vec<u8> {
    let blocks = [
        block(&[DURATION], "first", &[(0, 1500.0)]),
        block(&["launch__registers_per_thread"], "second", &[(1, 32.0), (0, 700.0)]),
        block(&[], "failed", &[(0, f64::NAN)]),
    ];
    [b"NVR\0".to_vec(), record(&int(1, 7)), blocks.concat()].concat()
}

#[test]
fn a_report_lists_its_launches_and_keeps_a_failed_one_out_of_totals() {
    let mut run = open_bytes(report());
    let expected = json!([["first", 1500, null, 16], ["second", 700, 32, 16], ["failed", null, null, 16]]);
    assert_eq!(run.columns("launches", &["name", "duration_ns", "registers", "grid_size"]), expected);
    assert_eq!(run.summary()["totals"]["kernel_ns"], 2200);
    assert_eq!(run.reading(0, "advice_0").unwrap().text.unwrap(), "See the occupancy.");
    assert_eq!(run.notice_codes(), ["untimed-launch"]);
}

#[test]
fn a_report_that_is_cut_or_claims_too_much_keeps_what_came_before() {
    let whole = report();
    for (bytes, launches) in
        [(whole[..whole.len() - 5].to_vec(), 2), ([&whole[..], b"\xff\xff\xff\xffabc"].concat(), 3)]
    {
        let mut run = open_bytes(bytes);
        assert_eq!((run.rows("launches").len(), run.has_notice("cut-short")), (launches, true));
    }
    assert!(refusal(&whole[..20]).contains("before its first launch"));
}

fn details(duration: [&str; 2], percent: &str, grid: &str) -> String {
    let row = |section: &str, [metric, unit, value]: [&str; 3]| {
        format!(
            "\"0\",\"42\",\"k<1, 2>(int)\",\"(256, 1, 1)\",\"(32, 32, 1)\",\"{section}\",\"{metric}\",\"{unit}\",\"{value}\"\n"
        )
    };
    "==PROF== Connected\nthe program says \"hello\n\
     \"ID\",\"Process ID\",\"Kernel Name\",\"Block Size\",\"Grid Size\",\"Section Name\",\"Metric Name\",\"Metric Unit\",\"Metric Value\"\n"
        .to_owned()
        + &row("Speed Of Light", ["Duration", duration[0], duration[1]])
        + &row("Speed Of Light", ["Memory Throughput", "%", percent])
        + &row("Memory Workload Analysis", ["Memory Throughput", "Gbyte/second", "232.65"])
        + &row("Launch Statistics", ["Grid Size", "", grid])
}

#[test]
fn every_locale_unit_and_encoding_of_the_details_page_gives_the_same_launch() {
    let english = details(["nsecond", "1,250,000"], "97.50", "1,024");
    let files = [
        details(["ms", "1,25"], "97,50", "1.024").into_bytes(),
        details(["usecond", "1\u{202f}250,00"], "97,5", "1 024").into_bytes(),
        english.replace("\",\"", "\";\"").replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{english}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ("a line of the program's own\n".repeat(5000) + &english).into_bytes(),
        english.into_bytes(),
    ];
    for file in files {
        let scratch = Scratch::new();
        let mut run = open(&[scratch.write("report.csv", file)]);
        let launch = run.columns("launches", &["name", "duration_ns", "memory_pct", "grid_size", "block_size"]);
        assert_eq!(launch, json!([["k<1, 2>(int)", 1_250_000, 97.5, 1024, 256]]));
        assert_eq!(run.metric(0, "dram_bytes_per_s"), Some(232.65e9));
    }
}

#[test]
fn a_row_that_is_cut_is_left_out() {
    let whole = details(["ns", "1000"], "97.50", "1024");
    let mut run = open_bytes(&whole[..whole.find("97.50").unwrap() + 1]);
    assert_eq!(run.columns("launches", &["duration_ns", "memory_pct"]), json!([[1000, null]]));
    assert_eq!(run.notice_codes(), ["cut-short"]);
}

#[test]
fn the_raw_page_takes_its_units_from_the_second_row() {
    let page =
        format!("ID,Process ID,Kernel Name,{DURATION},launch__grid_size\n,,,ms,\n0,1,a,10.783,1.024\n1,1,b,0.5,8\n");
    let launches = open_bytes(page).columns("launches", &["duration_ns", "grid_size"]);
    assert_eq!(launches, json!([[10_783_000, 1024], [500_000, 8]]));
}

#[test]
fn a_log_or_a_systems_report_is_refused_with_the_command_to_run() {
    assert!(refusal("==PROF== Connected to process 7\n  Duration  us  3.2\n").contains("with --csv"));
    assert!(refusal("NVIDIA Tegra Profiler Report 2026").ends_with("nsys export --type sqlite input"));
}

const KERNEL_SUMMARY: &str =
    "Time (%),Total Time (us),Instances,Min (us),Max (us),Name\n99.0,\"2,487\",2,\"1,000\",\"1,487\",gemv\n";
const GPU_TRACE: &str = "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,Bytes (MB),Device,Name\n\
                         10,1000,2,3,1,,T4 (1),gemv\n2000,1487,2,3,1,,T4 (1),gemv\n4000,50,,,,0.008,T4 (1),[CUDA memset]\n";

#[test]
fn reports_of_the_same_kernels_count_once() {
    let calls = "Time (%),Total Time (ns),Num Calls,Name\n100.0,90,2,cudaLaunchKernel\n";
    let other = "Total (MB),Count,Avg (MB),Operation\n0.008,1,0.008,[CUDA memset]\n";
    for reports in [&[KERNEL_SUMMARY, other, calls][..], &[calls, KERNEL_SUMMARY, GPU_TRACE]] {
        let mut run =
            open_bytes(reports.iter().map(|report| format!("Processing [a]...\n{report}\n")).collect::<String>());
        assert_eq!(run.columns("kernels", &["name", "calls", "total_ns", "max_ns"]), json!([["gemv", 2, 2487, 1487]]));
        assert_eq!(run.columns("spans", &["name", "total_ns"]), json!([["cudaLaunchKernel", 90]]));
    }
}

/// Two processes use the same correlation ids, and only the first has ranges.
fn export(more_kernels: usize) -> String {
    let (first, second) = (5 << 24, 6 << 24);
    format!(
        "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
         INSERT INTO StringIds VALUES (1, 'gemv'), (2, 'cudaLaunchKernel'), (3, 'inner');
         CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
         INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (20, 25, {first}, 1, 2), (60, 65, {first}, 2, 2), (20, 25, {second}, 1, 2);
         CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, domainId, text, textId);
         INSERT INTO NVTX_EVENTS VALUES (10, 90, 59, {first}, 0, 'outer', NULL), (15, 30, 59, {first}, 1, NULL, 3),
             (0, NULL, 75, {first}, 1, 'lib', NULL);
         CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end);
         INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (5000, 5400);
         CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (demangledName, globalPid, correlationId, start, end, deviceId);
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, {first}, 1, 100, 200, 0), (1, {first}, 2, 200, 220, 0), (1, {second}, 1, 100, 103, 1);
         {}",
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, 0, 0, 900, 901, 0);".repeat(more_kernels)
    )
}

#[test]
fn an_export_has_ranges_as_phases_and_stands_for_its_folder() {
    let scratch = Scratch::new();
    database(&scratch, "out/report.sqlite", &export(0));
    scratch.write("out/report.nsys-rep", "NVIDIA Tegra Profiler Report");
    scratch.write("out/report_cuda_gpu_kern_sum.csv", KERNEL_SUMMARY);
    let mut run = open(&[scratch.path()]);
    let phases = json!([[["outer"], 120, 20], [["outer", "lib:inner"], 100, 100], [["(in no range)"], 3, 3]]);
    assert_eq!(run.columns("phases", &["path", "total_ns", "self_ns"]), phases);
    let totals = run.summary()["totals"].take();
    assert_eq!((run.0.run_names().len(), &totals["kernel_ns"], &totals["graph_ns"]), (1, &json!(123), &json!(400)));
    assert!(run.has_notice("graph-launches") && !run.has_notice("unreadable-file"));
}

#[test]
fn where_ranges_are_the_phases_the_idle_finding_still_leads_to_idle_time() {
    let scratch = Scratch::new();
    let mut run = open(&[database(&scratch, "report.sqlite", &export(1))]);
    let finding = run.finding("gpu-idle");
    let evidence = run.columns(finding["evidence"]["table"].as_str().unwrap(), &["total_ns"]);
    assert_eq!((&finding["at_stake_ns"], evidence), (&json!(680), json!([[680]])));
}

#[test]
fn an_export_that_is_cut_keeps_the_pages_before() {
    let scratch = Scratch::new();
    let whole = std::fs::read(database(&scratch, "report.sqlite", &export(5000))).unwrap();
    let mut run = open_bytes(&whole[..whole.len() * 3 / 4]);
    assert!((2000..5000).contains(&run.rows("launches").len()));
    assert!(run.has_notice("cut-short") && run.has_notice("damaged-table"));
    let other = database(&scratch, "other.db", "CREATE TABLE t (a);");
    assert!(refusal(std::fs::read(other).unwrap()).contains("a SQLite database of another kind"));
}

#[test]
fn damage_never_panics() {
    survives_damage(&report());
    survives_damage(details(["ms", "1.25"], "97.50", "1,024").as_bytes());
    survives_damage(GPU_TRACE.as_bytes());
    survives_damage(&std::fs::read(database(&Scratch::new(), "report.sqlite", &export(300))).unwrap());
}
