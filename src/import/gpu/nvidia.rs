//! What NVIDIA's metric names mean, in whichever file they come.

use super::{DRAM_BANDWIDTH, FP32, FP64, PEAK_DRAM_BANDWIDTH, set};
use crate::model::Part;
use crate::table::Unit;

pub const DURATION: &str = "gpu__time_duration.sum";
pub const COMPUTE: &str = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
pub const MEMORY: &str = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";

/// Reports and traces store no units.
pub fn unit_of(name: &str) -> Unit {
    let (counter, suffix) = name.split_once('.').unwrap_or((name, ""));
    let has = |words: &[&str]| words.iter().any(|word| counter.contains(word));
    let counts_bytes = has(&["_bytes", "shared_mem_"]) && !has(&["occupancy", "device__"]);
    let counts_cycles = has(&["__cycles_", "_cycles_active", "GRBM_GUI_ACTIVE", "BUSY_CYCLES"]);
    match () {
        _ if suffix.contains("pct") || name.ends_with("_pct") => Unit::Percent,
        _ if name.ends_with("per_second") && counts_bytes => Unit::BytesPerSecond,
        _ if name.ends_with("per_second") && counts_cycles => Unit::Hertz,
        _ if name.ends_with("per_second") => Unit::Other("/s".into()),
        _ if suffix.contains("per_cycle") || suffix.contains("peak_sustained") || suffix.contains("ratio") => {
            Unit::Number
        }
        _ if has(&["gpu__time_", "GRBM_TIME_DUR"]) => Unit::Nanos,
        _ if counts_bytes => Unit::Bytes,
        _ if counts_cycles => Unit::Cycles,
        _ => Unit::Number,
    }
}

/// Works out each launch's place under the roofline, where its counters allow.
pub fn derive_roofline(part: &mut Part) {
    if part.metrics.find("dram__bytes.sum.per_second").is_none() {
        return;
    }
    for row in 0..part.activities.len() {
        let number = |id: &str| part.metrics.number(id, row);
        let per_second =
            |id: &str, unit| Some(number(id)? * number(&format!("{unit}__cycles_elapsed.avg.per_second"))?);
        let mut derived = vec![
            (DRAM_BANDWIDTH, number("dram__bytes.sum.per_second")),
            (PEAK_DRAM_BANDWIDTH, per_second("dram__bytes.sum.peak_sustained", "dram")),
        ];
        for (letter, (rate, peak)) in [('f', FP32), ('d', FP64)] {
            let executed = |operation: &str| {
                let id =
                    format!("smsp__sass_thread_inst_executed_op_{letter}{operation}_pred_on.sum.per_cycle_elapsed");
                per_second(&id, "smsp")
            };
            // The newest GPUs also have instructions that work on pairs.
            let paired = |operation| executed(operation).unwrap_or(0.0) * 2.0;
            let flops = || {
                let single = executed("add")? + executed("mul")? + 2.0 * executed("fma")?;
                Some(single + paired("add2") + paired("mul2") + 2.0 * paired("fma2"))
            };
            let most_fused = format!("sm__sass_thread_inst_executed_op_{letter}fma_pred_on.sum.peak_sustained");
            derived.extend([(rate, flops()), (peak, per_second(&most_fused, "sm").map(|fused| fused * 2.0))]);
        }
        derived.into_iter().for_each(|(metric, value)| set(part, row, metric, value));
    }
}
