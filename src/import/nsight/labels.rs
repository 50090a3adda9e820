//! The labels and units that `ncu` prints, back to metric names and base units.

use crate::import::gpu::nvidia::{COMPUTE, DURATION, MEMORY};
use crate::table::Unit;

/// Each label of the details page, with those of older versions, and its metric.
const METRICS: &[(&str, &str)] = &[
    ("DRAM Frequency|Memory Frequency", "dram__cycles_elapsed.avg.per_second"),
    ("SM Frequency", "gpc__cycles_elapsed.avg.per_second"),
    ("Elapsed Cycles", "gpc__cycles_elapsed.max"),
    ("Memory Throughput|Memory [%]|SOL Memory", MEMORY),
    ("DRAM Throughput|SOL DRAM|SOL FB", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"),
    ("Duration", DURATION),
    ("L1/TEX Cache Throughput|SOL L1/TEX Cache|SOL TEX", "l1tex__throughput.avg.pct_of_peak_sustained_active"),
    ("L2 Cache Throughput|SOL L2 Cache|SOL L2", "lts__throughput.avg.pct_of_peak_sustained_elapsed"),
    ("SM Active Cycles", "sm__cycles_active.avg"),
    ("Compute (SM) Throughput|Compute (SM) [%]|SM [%]|SOL SM", COMPUTE),
    ("Block Size", "launch__block_size"),
    ("Function Cache Configuration", "launch__func_cache_config"),
    ("Grid Size", "launch__grid_size"),
    ("Registers Per Thread", "launch__registers_per_thread"),
    ("Shared Memory Configuration Size", "launch__shared_mem_config_size"),
    ("Driver Shared Memory Per Block", "launch__shared_mem_per_block_driver"),
    ("Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"),
    ("Static Shared Memory Per Block", "launch__shared_mem_per_block_static"),
    ("Threads", "launch__thread_count"),
    ("Waves Per SM", "launch__waves_per_multiprocessor"),
    ("Block Limit SM", "launch__occupancy_limit_blocks"),
    ("Block Limit Registers", "launch__occupancy_limit_registers"),
    ("Block Limit Shared Mem", "launch__occupancy_limit_shared_mem"),
    ("Block Limit Warps", "launch__occupancy_limit_warps"),
    ("Block Limit Barriers", "launch__occupancy_limit_barriers"),
    ("Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"),
    ("Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"),
    ("Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"),
    ("Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"),
    ("Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"),
    ("Executed Ipc Elapsed", "sm__inst_executed.avg.per_cycle_elapsed"),
    ("SM Busy", "sm__instruction_throughput.avg.pct_of_peak_sustained_active"),
    ("L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"),
    ("L2 Hit Rate", "lts__t_sector_hit_rate.pct"),
];

/// The metric's name where it is known, else the label as it stands.
pub fn metric_id<'a>(label: &'a str, unit: &Unit) -> &'a str {
    let known = METRICS.iter().find(|(labels, _)| labels.split('|').any(|known| known.eq_ignore_ascii_case(label)));
    match known {
        // Another section has this label for a rate.
        Some(&(_, MEMORY)) if *unit == Unit::BytesPerSecond => "dram__bytes.sum.per_second",
        known => known.map_or(label, |(_, id)| id),
    }
}

/// A printed unit's base, and the power of ten that leads there. Prefixes are powers of 1000, for bytes too.
pub fn base_unit(printed: &str) -> (Unit, i32) {
    let (above, below) = printed.split_once('/').unwrap_or((printed, ""));
    let ((above, power), (below, less)) = (unprefixed(above), unprefixed(below));
    let unit = match (&*above, &*below) {
        ("second", "") => return (Unit::Nanos, power + 9),
        ("hz", "") | ("cycle", "second") => Unit::Hertz,
        ("byte", "second") => Unit::BytesPerSecond,
        ("byte", "" | "block") => Unit::Bytes,
        ("cycle", "") => Unit::Cycles,
        ("%", "") => Unit::Percent,
        ("", "") => Unit::Number,
        (above, "second") => Unit::Other(format!("{above}/s")),
        (_, "") => Unit::Other(above),
        _ => Unit::Other(format!("{above}/{below}")),
    };
    (unit, power - less)
}

fn unprefixed(unit: &str) -> (String, i32) {
    let unit = unit.trim().trim_end_matches('.').to_lowercase();
    let small = [("", 0), ("m", -3), ("u", -6), ("µ", -6), ("μ", -6), ("n", -9)];
    let large = [("", 0), ("k", 3), ("m", 6), ("g", 9), ("t", 12), ("p", 15)];
    let times = ["second", "seconds", "sec", "secs", "s"].map(|written| (written, "second", &small));
    let others = [("byte", "byte", &large), ("hz", "hz", &large)];
    let known = times.into_iter().chain(others).find_map(|(written, base, prefixes)| {
        let prefix = unit.strip_suffix(written)?;
        prefixes.iter().find(|(known, _)| *known == prefix).map(|&(_, power)| (base.to_owned(), power))
    });
    known.unwrap_or((unit, 0))
}
