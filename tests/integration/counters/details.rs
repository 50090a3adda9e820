//! What is shown of launches, whatever their source: sections, a baseline, added columns and charts.

use crate::support::{Opened, Scratch, open_bytes, tracedrop};
use serde_json::{Value, json};
use tracedrop::view::{Content, Scatter};

const PAGE: &str = "ID,Process ID,Kernel Name,gpu__time_duration.sum,sm__throughput.avg.pct_of_peak_sustained_elapsed,\
    gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,launch__waves_per_multiprocessor,\
    sm__maximum_warps_per_active_cycle_pct,launch__occupancy_limit_registers,launch__occupancy_limit_warps,\
    dram__bytes_read.sum,lts__t_sector_hit_rate.pct\n\
    ,,,ns,%,%,,%,block,block,byte,%\n\
    0,1,gemm,3000,90,30,4,50,2,4,100,80\n\
    1,1,gemm,1000,10,90,4,50,4,2,300,40\n\
    2,1,tiny,500,5,5,0.25,100,9,8,7,1\n\
    3,1,tiny,500,,,,,,,,\n";

fn chart(run: &mut Opened) -> Scatter {
    let Content::Scatter(chart) = run.screen_of_launches(None).remove(0) else { panic!("no chart") };
    chart
}

#[test]
fn a_launch_says_what_limits_it() {
    let mut run = open_bytes(PAGE);
    let mut text = |launch, id| run.reading(launch, id).and_then(|reading| reading.text).unwrap_or_default();
    assert!(text(0, "bound").contains("bound by compute:") && text(1, "bound").contains("bound by memory:"));
    assert!(text(2, "bound").contains("too small a grid") && text(3, "bound").is_empty());
    assert_eq!([0, 1, 2].map(|launch| text(launch, "occupancy_limit")), ["registers", "block size", "nothing"]);
    assert_eq!(run.summary()["findings"][0]["numbers"]["compute_pct"], 70.0);
}

#[test]
fn added_counts_are_summed_where_whole_and_rates_are_weighted_by_time() {
    let mut run = open_bytes(PAGE);
    let (read, hits) = ("dram__bytes_read.sum", "lts__t_sector_hit_rate.pct");
    run.add_columns(&[read, hits]);
    assert_eq!(run.columns("launches", &[read]), json!([[100], [300], [7], [null]]));
    let kernels = run.columns("kernels", &["name", read, "dram__bytes_read.sum:total", hits]);
    assert_eq!(kernels, json!([["gemm", 200, 400, 70], ["tiny", 7, null, 1]]));
}

#[test]
fn without_arithmetic_the_chart_is_compute_against_memory() {
    let chart = chart(&mut open_bytes(PAGE));
    let points: Vec<_> = chart.points.iter().map(|point| (&*point.key, point.at)).collect();
    assert_eq!(points, [("0", [0.3, 0.9]), ("1", [0.9, 0.1]), ("2", [0.05, 0.05])]);
    assert!(chart.roofs.is_empty() && chart.note.contains("1 of 4"));
}

#[test]
fn with_arithmetic_the_chart_is_a_roofline() {
    let executed = |operation| format!("smsp__sass_thread_inst_executed_op_f{operation}_pred_on.sum.per_cycle_elapsed");
    let clocks = ["smsp", "sm", "dram"].map(|unit| format!("{unit}__cycles_elapsed.avg.per_second")).join(",");
    let peaks = "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained,dram__bytes.sum.peak_sustained";
    let mut run = open_bytes(format!(
        "ID,Kernel Name,{},{clocks},{peaks},dram__bytes.sum.per_second\n,,,,,hz,hz,hz,,,byte/s\n0,k,10,30,30,1e9,1e9,1e9,5000,1000,1e11\n",
        ["add", "mul", "fma"].map(executed).join(",")
    ));
    assert_eq!(run.columns("launches", &["flop_per_s", "flop_per_byte"]), json!([[100_000_000_000u64, 1]]));
    // From 0.1 to 100 FLOP/B, and from 10 GFLOP/s to 100 TFLOP/s.
    let chart = chart(&mut run);
    assert_eq!((chart.points[0].at, chart.roofs[0].ridge), ([1.0 / 3.0, 0.25], [2.0 / 3.0, 0.75]));
    assert_eq!(chart.roofs[0].label, "FP32 10.0 TFLOP/s, memory 1.00 TB/s");
}

#[test]
fn the_command_line_prints_a_launch_against_a_baseline() {
    let scratch = Scratch::new();
    scratch.write("after.csv", PAGE);
    scratch.write("before.csv", PAGE.replace(",3000,", ",4000,"));
    let run = |arguments: &str| tracedrop(scratch.path(), &arguments.split(' ').collect::<Vec<_>>());
    let printed = run("launch 1 after.csv --baseline 0 --words hip").out;
    assert!(printed.contains("−2.00 µs (−66.7%)") && printed.contains("Workgroup limit registers"), "{printed}");
    let rows: Vec<Value> =
        serde_json::from_str(&run("launch 0 after.csv --baseline 0 --baseline-from before.csv --json").out).unwrap();
    let duration = rows.iter().find(|row| row["id"] == "duration_ns").unwrap();
    assert_eq!((&duration["value"], &duration["baseline"]), (&json!(3000.0), &json!(4000.0)));
    assert!(
        run("table launches after.csv --csv --metric dram__bytes_read.sum")
            .out
            .ends_with(",7\n3,tiny,,500,,,,,,,,,,,,,,,,,other,\n")
    );
    for (arguments, message) in
        [("launch 4 after.csv", "no launch 4"), ("table kernels after.csv --metric x", "no metric `x`")]
    {
        let refused = run(arguments);
        assert!(refused.status == 2 && refused.err.contains(message), "{}", refused.err);
    }
}
