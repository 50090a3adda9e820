//! The kernels of one phase, where the phases are the program's own named ranges.

use super::{Analysis, Reads, Scope};
use crate::base::{PATH_SEPARATOR, StringId};
use crate::model::{ActivityKind, Part};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[Analysis::new(TableId::PHASE_KERNELS, Reads::Launches, applies, phase_kernels)];

fn applies(part: &Part) -> bool {
    super::kernels::has_phases(part) && part.tables.iter().all(|table| table.id != TableId::PHASES)
}

/// Those launched inside the selected phase, at any depth. Without a selected phase, all.
fn phase_kernels(part: &Part, scope: &Scope) -> Table {
    let phase = scope.focus.as_ref().and_then(|phase| phase.get("path"));
    let is_inside = |ranges: &str| {
        phase.is_none_or(|phase| {
            ranges.strip_prefix(phase).is_some_and(|rest| rest.is_empty() || rest.starts_with(PATH_SEPARATOR))
        })
    };
    let mut sums: HashMap<StringId, (u64, u64, i64)> = HashMap::default();
    for (_, kernel) in part.activities.of_kind(ActivityKind::Kernel) {
        if is_inside(part.strings.get(kernel.ranges).unwrap_or(super::kernels::NO_RANGE)) {
            let (calls, timed_calls, total) = sums.entry(kernel.name).or_default();
            *calls += 1;
            *timed_calls += u64::from(kernel.duration.is_some());
            *total = total.saturating_add(kernel.duration.unwrap_or(0));
        }
    }
    let columns = [
        Column::key("name", "Kernel", Unit::Name),
        Column::calls(),
        Column::sum("timed_calls", "Timed calls", Unit::Count).hidden(),
        Column::total("Total"),
        Column::share("total_ns"),
        Column::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "timed_calls"),
    ];
    let mut table = Table::new(TableId::PHASE_KERNELS, Order::descending("total_ns"), columns);
    for (name, (calls, timed_calls, total)) in sums {
        table.push(row![part.strings.text(name), calls, timed_calls, (timed_calls > 0).then_some(total)]);
    }
    table
}
