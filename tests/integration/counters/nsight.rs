//! Files of Nsight Compute and Nsight Systems that are written here.

use super::wire::{double, int, nested, text};
use super::{database, survives_damage};
use crate::support::{Scratch, open, open_bytes, open_files, refusal};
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
fn occupancy_advice_follows_what_was_measured() {
    let advice = |achieved: &str, theoretical: &str| {
        let page = format!(
            "ID,Kernel Name,{DURATION},sm__throughput.avg.pct_of_peak_sustained_elapsed,\
             gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,\
             sm__warps_active.avg.pct_of_peak_sustained_active,sm__maximum_warps_per_active_cycle_pct\n\
             ,,ns,%,%,%,%\n0,gemm,3000,10,10,{achieved},{theoretical}\n"
        );
        open_bytes(page).summary()["findings"][0]["advice"].as_str().unwrap().to_owned()
    };
    assert!(advice("24", "25").starts_with("Use fewer registers"));
    assert!(advice("45", "87").starts_with("Its blocks are too few"));
    assert!(advice("9", "").starts_with("Launch more blocks if the grid is small."));
    assert!(!advice("94", "100").contains("raise occupancy"));
}

#[test]
fn a_log_or_a_systems_report_is_refused_with_the_command_to_run() {
    assert!(refusal("==PROF== Connected to process 7\n  Duration  us  3.2\n").contains("Give the .ncu-rep file"));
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

fn kernel_summary(total_ns: i64) -> String {
    format!("Time (%),Total Time (ns),Instances,Name\n100.0,{total_ns},2,gemv\n")
}

#[test]
fn only_a_reports_name_is_cut_from_a_files() {
    let runs = |names: [&str; 2]| {
        let calls = "Time (%),Total Time (ns),Num Calls,Name\n100.0,90,2,cudaLaunchKernel\n".to_owned();
        open_files([(names[0], kernel_summary(10)), (names[1], calls)]).0.run_names().len()
    };
    assert_eq!(runs(["solver_cuda_before.csv", "solver_cuda_after.csv"]), 2);
    assert_eq!(runs(["a_cuda_v1_cuda_gpu_kern_sum.csv", "a_cuda_v2_cuda_api_sum.csv"]), 2);
    assert_eq!(runs(["a_cuda_v2_cuda_gpu_kern_sum_base.csv", "a_cuda_v2_cuda_api_sum.csv"]), 1);
    assert_eq!(runs(["gpukernsum.csv", "cudaapisum.csv"]), 1);
}

#[test]
fn overlapping_summaries_count_each_kernel_copy_and_call_once() {
    let header = "Time (%),Total Time (ns),Instances,Category,Operation\n";
    let gpu = format!("{header}90.0,900,2,CUDA_KERNEL,gemv<int>\n10.0,50,1,MEMORY_OPER,[CUDA memset]\n");
    let calls = |name: &str| format!("Time (%),Total Time (ns),Num Calls,Name\n100.0,12,2,{name}\n");
    let reports = [
        ("app_cuda_api_gpu_sum.csv", format!("{gpu}1.0,12,2,CUDA_API,cudaLaunchKernel\n")),
        ("app_cuda_api_sum.csv", calls("cudaLaunchKernel")),
        ("app_cuda_gpu_kern_sum_base.csv", kernel_summary(900)),
        (
            "app_cuda_gpu_mem_time_sum.csv",
            "Time (%),Total Time (ns),Count,Operation\n100.0,50,1,[CUDA memset]\n".into(),
        ),
        ("app_cuda_gpu_sum.csv", gpu),
        ("app_osrt_sum.csv", calls("poll")),
    ];
    let log: String = reports.iter().map(|(_, report)| report.as_str()).collect();
    for mut run in [open_bytes(log), open_files(reports)] {
        assert_eq!(run.total_of_each_run("kernel_ns"), [900]);
        assert_eq!(run.columns("copies", &["calls", "total_ns"]), json!([[1, 50]]));
        assert_eq!(run.columns("spans", &["name", "total_ns"]), json!([["cudaLaunchKernel", 12], ["poll", 12]]));
    }
}

#[test]
fn reports_whose_numbers_or_exports_differ_are_separate_runs() {
    assert_eq!(open_bytes(kernel_summary(10) + &kernel_summary(11)).total_of_each_run("kernel_ns"), [10, 11]);
    let titled = |export: &str| format!("Processing [{export}] with [cuda_gpu_kern_sum.py]...\n{}", kernel_summary(10));
    assert_eq!(open_bytes(titled("a.sqlite") + &titled("b.sqlite")).total_of_each_run("kernel_ns"), [10, 10]);
    assert_eq!(open_bytes(titled("a.sqlite") + &titled("a.sqlite")).total_of_each_run("kernel_ns"), [10]);
    let stale = [("a_cuda_gpu_kern_sum.csv", kernel_summary(10)), ("a_cuda_gpu_trace.csv", GPU_TRACE.into())];
    assert_eq!(open_files(stale).total_of_each_run("kernel_ns"), [10, 2487]);
    let pages = kernel_summary(60).replace("100.0", "60.0") + &kernel_summary(40).replace("gemv", "axpy");
    assert_eq!(open_bytes(pages).total_of_each_run("kernel_ns"), [100]);
}

#[test]
fn each_table_of_nsight_compute_in_a_log_is_a_run() {
    let header = format!("ID,Process ID,Kernel Name,{DURATION}\n");
    let first = format!("{header},,,us\n0,7,a,1\n1,7,b,2\n");
    let times = |more: &str| open_bytes(first.clone() + more).total_of_each_run("kernel_ns");
    assert_eq!(times(&format!("==PROF== Connected\n{header},,,ns\n0,7,a,5\n")), [5, 3000]);
    assert_eq!(times("0,8,a,5\n"), [3000, 5000], "without the second header");
    assert_eq!(times(&format!("{header}2,7,a,5\n")), [8000], "the next page");

    let both = open_bytes(format!("{first}{header},,,ns\n0,8,a,5\n1,8"));
    let is_cut = |run| both.0.notices(run).iter().any(|notice| notice.code == "cut-short");
    assert_eq!([is_cut(0), is_cut(1)], [false, true]);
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
