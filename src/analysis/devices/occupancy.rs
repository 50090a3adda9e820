//! How full each kernel keeps the multiprocessors, where a profiler measured that.

use crate::analysis::Scope;
use crate::base::StringId;
use crate::model::{ActivityKind, Metric, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

/// Each under our own id, and under NVIDIA's. A trace's estimate is none of them: it knows nothing of how a kernel ran.
const ACHIEVED: [&str; 2] = ["achieved_occupancy_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"];
const THEORETICAL: [&str; 2] = ["theoretical_occupancy_pct", "sm__maximum_warps_per_active_cycle_pct"];

fn metric<'a>(part: &'a Part, ids: [&str; 2]) -> Option<&'a Metric> {
    part.metrics.find(ids[0]).or_else(|| part.metrics.find(ids[1]))
}

pub fn is_measured(part: &Part) -> bool {
    metric(part, ACHIEVED).is_some()
}

pub fn by_kernel(part: &Part, _: &Scope) -> Table {
    let mean = |id, label| Column::new(id, label, Unit::Percent, Merge::Mean { by: "total_ns".into() });
    let columns = vec![
        Column::key("name", "Kernel", Unit::Name),
        Column::total("Time measured"),
        mean("achieved_pct", "Achieved"),
        mean("theoretical_pct", "Theoretical"),
    ];
    let mut table = Table::new(TableId::KERNEL_OCCUPANCY, Order::descending("total_ns"), columns);
    let metrics = [metric(part, ACHIEVED), metric(part, THEORETICAL)];
    // For each kernel its time, and each occupancy times that. One launch without an occupancy leaves it unknown.
    let mut sums: HashMap<StringId, (i128, [f64; 2])> = HashMap::default();
    for (row, kernel) in part.activities.of_kind(ActivityKind::Kernel) {
        if let (values @ [Some(_), _], Some(time @ 1..)) = (metrics.map(|it| it?.get(row)), kernel.duration) {
            let (total, weighted) = sums.entry(kernel.name).or_default();
            *total += i128::from(time);
            weighted.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.unwrap_or(f64::NAN) * time as f64);
        }
    }
    for (name, (total, weighted)) in sums {
        let [achieved, theoretical] = weighted.map(|sum| sum / total as f64);
        table.push(row![part.strings.text(name), total, achieved, theoretical]);
    }
    table
}
