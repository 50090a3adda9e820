//! The ops of tensor programs, by name and by category.

use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::base::child_path;
use crate::model::{Op, Ops, Part, Spent};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::TOTALS, Reads::Sums, |part| has_ops(part) && !ops_of(part).are_kernels, totals),
    Analysis::new(TableId::HLO_OPS, Reads::Sums, has_ops, ops),
    Analysis::new(TableId::HLO_CATEGORIES, Reads::Sums, has_ops, categories),
    Analysis::new(TableId::HLO_METRICS, Reads::Sums, |part| any(part, |ops| !ops.extra_metrics.is_empty()), metrics),
    Analysis::new(TableId::PHASES, Reads::Sums, |part| any(part, |ops| !ops.tree.is_empty()), calls),
    Analysis::new(
        TableId::PHASES,
        Reads::Sums,
        |part| any_op(part, |op| matches!(op.spent, Spent::Picos { .. })),
        kinds,
    ),
];

fn any(part: &Part, holds: impl Fn(&Ops) -> bool) -> bool {
    part.ops.as_ref().is_some_and(holds)
}

fn any_op(part: &Part, holds: impl Fn(&Op) -> bool) -> bool {
    any(part, |ops| ops.rows.iter().any(&holds))
}

fn has_ops(part: &Part) -> bool {
    any_op(part, |_| true)
}

fn ops_of(part: &Part) -> &Ops {
    part.ops.as_ref().expect("it applies to ops")
}

/// What a part measures, which decides the columns that are worth showing.
struct Measures {
    clock_ghz: Option<f64>,
    has_cycles: bool,
    has_time: bool,
    has_costs: bool,
    has_optimum: bool,
}

/// Inclusive, and self.
type Pair = (Option<i64>, Option<i64>);

impl Measures {
    fn of(part: &Part, scope: &Scope) -> Self {
        let given = scope.settings.clock_ghz;
        let has_cycles = any_op(part, |op| matches!(op.spent, Spent::Cycles { .. }));
        let clock_ghz = ops_of(part).clock_ghz.or(given).filter(|_| has_cycles);
        let has_time = clock_ghz.is_some() || any_op(part, |op| matches!(op.spent, Spent::Picos { .. }));
        let has_costs = any_op(part, |op| op.cost.bytes.is_some());
        let has_optimum = has_time && any_op(part, |op| op.cost.optimal_ns.is_some());
        Self { clock_ghz, has_cycles, has_time, has_costs, has_optimum }
    }

    fn nanos(&self, cycles: i64) -> Option<i64> {
        Some((cycles as f64 / self.clock_ghz?).round() as i64)
    }

    /// In cycles, and in nanoseconds.
    fn spent(&self, op: &Op) -> (Pair, Pair) {
        let rounded = |picos: i64| Some(picos.saturating_add(500) / 1000);
        match op.spent {
            Spent::Unknown => Default::default(),
            Spent::Cycles { total, own } => ((Some(total), Some(own)), (self.nanos(total), self.nanos(own))),
            Spent::Picos { total, own } => ((None, None), (rounded(total), rounded(own))),
        }
    }

    /// The column that ranks the rows.
    fn size(&self) -> &'static str {
        match (self.has_cycles, self.has_time) {
            (true, _) => "self_cycles",
            (_, true) => "self_ns",
            _ => "flops",
        }
    }

    /// The time that an op takes beyond the least possible.
    fn above_optimum(&self, op: &Op) -> Option<f64> {
        let (_, (total, _)) = self.spent(op);
        Some((total? as f64 - op.cost.optimal_ns.filter(|_| op.has_rates)?).max(0.0).round())
    }
}

fn shown_if(is_shown: bool, column: Column) -> Column {
    if is_shown { column } else { column.in_details() }
}

fn ops(part: &Part, scope: &Scope) -> Table {
    let (measures, peaks) = (Measures::of(part, scope), ops_of(part).peaks);
    let Measures { has_cycles, has_time, has_costs, has_optimum, .. } = measures;
    let text = |id, label| Column::same(id, label, Unit::Text).in_details();
    let rate = |id, label, unit, by: &str| Column::new(id, label, unit, Merge::Mean { by: by.into() });
    let (nests, is_static) = (any_op(part, |op| op.holds_others), !has_cycles && !has_time);
    let is_one_computation = !any_op(part, |op| op.computation != ops_of(part).rows[0].computation);
    let running = Merge::RunningShare { of: measures.size().into() };
    let columns = [
        Column::key("name", "Op", Unit::Name),
        Column::same("category", "Category", Unit::Text),
        shown_if(!is_one_computation && !has_cycles && has_time, Column::key("computation", "Computation", Unit::Name)),
        shown_if(!has_cycles && has_time, Column::calls()),
        shown_if(has_cycles && nests, Column::sum("cycles", "Cycles", Unit::Count)),
        shown_if(has_cycles, Column::sum("self_cycles", "Self cycles", Unit::Count)),
        shown_if(has_time && nests && !has_cycles, Column::total("Inclusive")),
        shown_if(has_time, Column::sum("self_ns", "Self time", Unit::Nanos)),
        Column::share(measures.size()),
        shown_if(!has_optimum, Column::new("running_pct", "Running", Unit::Percent, running)),
        Column::same("computation_pct", "Share of its computation", Unit::Percent).in_details(),
        shown_if(has_costs && !has_time, Column::sum("flops", "Flops", Unit::Flops)),
        shown_if(is_static, Column::sum("transcendentals", "Transcendentals", Unit::Count)),
        shown_if(has_costs && !has_time, Column::sum("bytes", "Bytes", Unit::Bytes)),
        shown_if(has_costs && has_time, rate("flops_per_s", "Compute", Unit::FlopsPerSecond, "total_ns")),
        rate("transcendentals_per_s", "Transcendentals a second", Unit::Count, "total_ns").in_details(),
        shown_if(has_costs && has_time, rate("bytes_per_s", "Bandwidth", Unit::BytesPerSecond, "total_ns")),
        shown_if(has_cycles && !has_time, rate("flops_per_cycle", "Flops a cycle", Unit::Number, "cycles")),
        shown_if(has_cycles && !has_time, rate("bytes_per_cycle", "Bytes a cycle", Unit::Number, "cycles")),
        Column::ratio("intensity", "Flops a byte", Unit::Number, "flops", "bytes").in_details(),
        Column::sum("optimal_ns", "Optimal time", Unit::Nanos).in_details(),
        shown_if(has_optimum, Column::sum("above_optimum_ns", "Above optimum", Unit::Nanos)),
        shown_if(peaks.is_some(), Column::same("bound", "Bound by", Unit::Word)),
        Column::same("peak_flops_per_s", "Peak compute", Unit::FlopsPerSecond).in_details(),
        Column::same("peak_bytes_per_s", "Peak bandwidth", Unit::BytesPerSecond).in_details(),
        shown_if(!has_costs, Column::same("framework_op", "Framework op", Unit::Text)),
        text("source", "Source"),
        text("short_text", "Short text"),
        text("text", "Text"),
        Column::key("program", "Program", Unit::Text).in_details(),
    ];
    let mut table = Table::new(TableId::HLO_OPS, Order::descending(measures.size()), columns);
    for op in &ops_of(part).rows {
        let ((cycles, own_cycles), (total, own)) = measures.spent(op);
        let (text, cost) = (|id| part.strings.get(id), op.cost);
        let per = |amount: Option<f64>, span: Option<f64>| Some(amount.filter(|_| op.has_rates)? / span?);
        let per_cycle = |amount| per(amount, cycles.map(|cycles| cycles as f64));
        // From cycles and picoseconds, since a short op's nanoseconds are too round.
        let per_second = |amount| match op.spent {
            Spent::Picos { total, .. } => per(amount, Some(total as f64 / 1e12)),
            _ => Some(per_cycle(amount)? * measures.clock_ghz? * 1e9),
        };
        let loads = peaks.zip(cost.flops.zip(cost.bytes)).filter(|(_, (flops, bytes))| flops + bytes > 0.0);
        let is_compute = loads.map(|((peak, bandwidth), (flops, bytes))| flops / peak > bytes / bandwidth);
        table.push(row![
            text(op.name),
            text(op.category),
            text(op.computation),
            op.calls,
            cycles,
            own_cycles,
            total,
            own,
            cycles.zip(op.computation_cycles).map(|(cycles, whole)| cycles as f64 * 100.0 / whole as f64),
            cost.flops,
            cost.transcendentals,
            cost.bytes,
            per_second(cost.flops),
            per_second(cost.transcendentals),
            per_second(cost.bytes),
            per_cycle(cost.flops),
            per_cycle(cost.bytes),
            cost.optimal_ns.map(f64::round),
            measures.above_optimum(op),
            is_compute.map(|is_compute| if is_compute { "compute" } else { "memory" }),
            peaks.map(|(peak, _)| peak),
            peaks.map(|(_, bandwidth)| bandwidth),
            text(op.framework_op),
            text(op.source),
            text(op.short_text),
            text(op.text),
            text(op.program),
        ]);
    }
    table
}

/// An op's cost, without what other rows hold.
fn own_cost(op: &Op, cost: Option<f64>) -> Option<f64> {
    if op.holds_others { Some(0.0) } else { cost }
}

fn categories(part: &Part, scope: &Scope) -> Table {
    let measures = Measures::of(part, scope);
    let columns = [
        Column::key("name", "Category", Unit::Name),
        Column::sum("ops", "Ops", Unit::Count),
        shown_if(measures.has_cycles, Column::sum("self_cycles", "Self cycles", Unit::Count)),
        shown_if(measures.has_time, Column::sum("self_ns", "Self time", Unit::Nanos)),
        Column::share(measures.size()),
        shown_if(measures.has_costs, Column::sum("flops", "Flops", Unit::Flops)),
        shown_if(measures.has_costs, Column::sum("bytes", "Bytes", Unit::Bytes)),
        shown_if(measures.has_optimum, Column::sum("above_optimum_ns", "Above optimum", Unit::Nanos)),
    ];
    let mut table = Table::new(TableId::HLO_CATEGORIES, Order::descending(measures.size()), columns);
    for op in &ops_of(part).rows {
        let ((_, cycles), (_, time)) = measures.spent(op);
        let [flops, bytes] = [op.cost.flops, op.cost.bytes].map(|cost| own_cost(op, cost));
        let above = if measures.has_optimum { own_cost(op, measures.above_optimum(op)) } else { None };
        table.push(row![part.strings.get(op.category), 1, cycles, time, flops, bytes, above]);
    }
    table
}

fn totals(part: &Part, scope: &Scope) -> Table {
    let (ops, measures) = (ops_of(part), Measures::of(part, scope));
    let sum = |of: &dyn Fn(&Op) -> Option<f64>| ops.rows.iter().filter_map(of).reduce(|a, b| a + b);
    let cycles = ops.tree.first().map(|entry| entry.cycles).filter(|_| !ops.lacks_entry);
    let time = match cycles {
        Some(cycles) => measures.nanos(cycles).map(|time| time as f64),
        None if ops.lacks_entry => None,
        None => sum(&|op| measures.spent(op).1.1.map(|own| own as f64)),
    };
    let clock = measures.clock_ghz.map(|ghz| ghz * 1e9);
    let cells = [
        (Column::sum("op_ns", if cycles.is_some() { "Run time" } else { "Time in ops" }, Unit::Nanos), time.into()),
        (Column::sum("cycles", "Cycles", Unit::Count), cycles.into()),
        (Column::same("clock_hz", "Clock rate", Unit::Hertz), clock.into()),
        (Column::sum("op_calls", "Op executions", Unit::Count), sum(&|op| op.calls.map(|calls| calls as f64)).into()),
        (Column::sum("flops", "Flops", Unit::Flops), sum(&|op| op.cost.flops.filter(|_| !op.holds_others)).into()),
        (
            Column::sum("bytes", "Bytes accessed", Unit::Bytes),
            sum(&|op| op.cost.bytes.filter(|_| !op.holds_others)).into(),
        ),
    ];
    // Where a loop's trips were not counted, the sum of the costs is not the run's.
    // Nor is the sum of the bytes, where both ends of a copy are charged them.
    let is_off = ops.rows.iter().any(|op| !op.has_rates);
    let is_wanted = |(column, value): &(Column, Value)| {
        value.is_known()
            && !(is_off && (column.unit == Unit::Bytes || (column.unit == Unit::Flops && !ops.tree.is_empty())))
    };
    Table::single(TableId::TOTALS, cells.into_iter().filter(is_wanted))
}

fn metrics(part: &Part, _: &Scope) -> Table {
    let columns = [Column::key("name", "Metric", Unit::Text), Column::sum("value", "Value", Unit::Count)];
    let mut table = Table::new(TableId::HLO_METRICS, Order::ByKey, columns);
    ops_of(part).extra_metrics.iter().for_each(|(name, value)| table.push(row![name, *value]));
    table
}

/// Computations inside the ops that call them.
fn calls(part: &Part, scope: &Scope) -> Table {
    let measures = Measures::of(part, scope);
    let times = [Column::total("Total"), Column::sum("self_ns", "Self", Unit::Nanos)];
    let unit = if measures.has_time { Unit::Count } else { Unit::Cycles };
    let cycles = [Column::sum("cycles", "Cycles", unit), Column::sum("self_cycles", "Self cycles", Unit::Count)];
    // A picture of the tree quotes its first number.
    let (first, second) = if measures.has_time { (times, cycles) } else { (cycles, times.map(Column::in_details)) };
    let columns = [Column::key("path", "Phase", Unit::Path)].into_iter().chain(first).chain([Column::share("cycles")]);
    let mut table = Table::new(TableId::PHASES, Order::Tree("cycles".into()), columns.chain(second));
    let mut paths = vec![String::new()];
    for node in &ops_of(part).tree {
        paths.truncate(node.depth + 1);
        let path = child_path(&paths[paths.len() - 1], part.strings.text(node.name));
        let mut numbers =
            row![node.cycles, node.own_cycles, measures.nanos(node.cycles), measures.nanos(node.own_cycles)];
        numbers.rotate_left(if measures.has_time { 2 } else { 0 });
        table.push(row![&path].into_iter().chain(numbers));
        paths.push(path);
    }
    table
}

/// Self time by category and op, under each program.
fn kinds(part: &Part, scope: &Scope) -> Table {
    let (measures, mut phases) = (Measures::of(part, scope), Phases::new(TableId::PHASES));
    for op in &ops_of(part).rows {
        let (_, (_, Some(own))) = measures.spent(op) else { continue };
        let mut path = phases.add("", part.strings.text(op.computation), own, 0, Tone::Any);
        if let Some(category) = part.strings.get(op.category) {
            path = phases.add(&path, category, own, 0, Tone::Any);
        }
        phases.add_leaf(&path, part.strings.text(op.name), own, Tone::Any);
    }
    phases.into_table()
}
