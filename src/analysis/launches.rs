//! One row for each kernel launch.

use super::metrics::{chosen_metrics, words_of};
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::{Activity, ActivityKind, Metric, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::LAUNCHES, Reads::Metrics, has_kernels, launches),
    Analysis::new(TableId::LAUNCH_ORDER, Reads::Launches, has_kernels, launch_order),
];

fn has_kernels(part: &Part) -> bool {
    part.activities.has(ActivityKind::Kernel)
}

fn order(part: &Part) -> Order {
    Order::ascending(if part.activities.start.iter().any(Option::is_some) { "start_ns" } else { "id" })
}

/// The rows of `launches` with no more than what numbers them. A filtered table takes its IDs from this one.
fn launch_order(part: &Part, _: &Scope) -> Table {
    let columns = own_columns().filter(|column| ["id", "start_ns", "part", "activity"].contains(&column.id.as_str()));
    let mut table = Table::new(TableId::LAUNCH_ORDER, order(part), columns);
    for row in part.activities.rows_of(ActivityKind::Kernel) {
        table.push(row![part.activities.start[row].map(|start| part.moment(start)), part.info.id.number(), row]);
    }
    table
}

/// The metrics that every launch table has a column for.
pub const STANDARD_METRICS: [&str; 3] = ["compute_pct", "memory_pct", "registers"];

type Label = (&'static str, &'static str, fn(&Activity) -> StringId);

const CONTEXT: [Label; 5] = [
    ("operator", "Operator", |kernel| kernel.operator),
    ("shapes", "Input shapes", |kernel| kernel.shapes),
    ("annotation", "Range", |kernel| kernel.annotation),
    ("step", "Step", |kernel| kernel.step),
    ("call", "Launch call", |kernel| kernel.call),
];

pub fn own_columns() -> impl Iterator<Item = Column> {
    let columns = [
        Column::new("id", "ID", Unit::Id, Merge::Position),
        Column::same("name", "Kernel", Unit::Name),
        Column::same("start_ns", "Start", Unit::Moment),
        Column::same("duration_ns", "Duration", Unit::Nanos),
        Column::same("compute_pct", "Compute", Unit::Percent),
        Column::same("memory_pct", "Memory", Unit::Percent),
        Column::same("registers", "Registers", Unit::Count),
        Column::same("grid_size", "Grid size", Unit::Count),
        Column::same("block_size", "Block size", Unit::Count),
        Column::same("device", "Device", Unit::Id),
        Column::same("stream", "Stream", Unit::Id),
        Column::same("rank", "Rank", Unit::Id).in_details(),
        Column::same("grid", "Grid", Unit::Text).in_details(),
        Column::same("block", "Block", Unit::Text).in_details(),
        Column::same("queued_ns", "From call to start", Unit::Nanos).in_details(),
        Column::same("part", "Part", Unit::Id).hidden(),
        Column::same("activity", "Activity", Unit::Id).hidden(),
    ];
    let context = CONTEXT.map(|(id, label, _)| Column::same(id, label, Unit::Text).in_details());
    columns.into_iter().chain(context).chain([Column::same("class", "Class", Unit::Word).in_details()])
}

fn launches(part: &Part, scope: &Scope) -> Table {
    let kernels = || part.activities.of_kind(ActivityKind::Kernel);
    let (standard, words) = (STANDARD_METRICS.map(|id| part.metrics.find(id)), words_of(part, scope));
    let is_timed = part.activities.start.iter().any(Option::is_some);
    let columns = own_columns().map(|column| {
        let is_absent = match &*column.id {
            "start_ns" => !is_timed,
            "compute_pct" | "memory_pct" => part.metrics.find(&column.id).is_none(),
            _ => false,
        };
        let column = Column { label: words.translate(&column.label), ..column };
        if is_absent { column.in_details() } else { column }
    });
    let mut table = Table::new(TableId::LAUNCHES, order(part), columns);
    let original_rows: Option<Vec<usize>> = part.original_rows.as_ref().map(|rows| rows.rows().collect());
    let mut spelled: HashMap<[u32; 3], String> = HashMap::default();
    for (row, kernel) in kernels() {
        for shape @ [x, y, z] in [kernel.grid, kernel.block].into_iter().filter(|shape| !shape.contains(&0)) {
            spelled.entry(shape).or_insert_with(|| format!("{x} × {y} × {z}"));
        }
        let [compute, memory, registers] = standard.map(|metric| metric?.get(row));
        let values = row![
            part.strings.text(kernel.name),
            kernel.start.map(|start| part.moment(start)),
            kernel.duration,
            compute,
            memory,
            registers,
            kernel.grid_size(),
            kernel.block_size(),
            kernel.device,
            kernel.stream,
            part.rank(),
            spelled.get(&kernel.grid),
            spelled.get(&kernel.block),
            kernel.start.zip(kernel.call_start).map(|(start, call)| start.saturating_sub(call)),
            part.info.id.number(),
            original_rows.as_ref().map_or(row, |rows| rows[row]),
        ];
        let context = CONTEXT.map(|(.., label)| part.strings.get(label(&kernel)).into());
        table.push(values.into_iter().chain(context).chain(row![part.class_name(kernel.class)]));
    }
    let chosen = chosen_metrics(part, scope);
    let is_listed = |metric: &&Metric| {
        let is_own = !metric.is_counter && !STANDARD_METRICS.contains(&&*metric.id);
        let is_known = |(row, _)| metric.value(row, &part.strings).is_known();
        is_own && !chosen.iter().any(|it| it.id == metric.id) && kernels().any(is_known)
    };
    let listed = part.metrics.iter().filter(is_listed).map(|metric| (metric, false));
    for (metric, is_chosen) in chosen.iter().map(|&metric| (metric, true)).chain(listed) {
        let unit = if metric.is_text() { Unit::Text } else { metric.unit.clone() };
        let column = Column::same(&metric.id, &words.translate(&metric.label), unit);
        let column = table.add_column(if is_chosen { column } else { column.in_details() });
        for (place, (row, _)) in kernels().enumerate() {
            table.set(place, column, metric.value(row, &part.strings));
        }
    }
    add_roofline(&mut table, part);
    table
}

/// Each launch's place under the roofs of the kind of arithmetic that it does most of.
fn add_roofline(table: &mut Table, part: &Part) {
    let is_rate = |metric: &&Metric| metric.unit == Unit::FlopsPerSecond;
    let peak_of = |rate: &Metric| part.metrics.find(&format!("peak_{}", rate.id));
    let kinds: Vec<(&Metric, &Metric)> =
        part.metrics.iter().filter(is_rate).filter_map(|rate| Some((rate, peak_of(rate)?))).collect();
    let [Some(traffic), Some(most_traffic)] =
        ["dram_bytes_per_s", "peak_dram_bytes_per_s"].map(|id| part.metrics.find(id))
    else {
        return;
    };
    if kinds.is_empty() {
        return;
    }
    let columns = [
        Column::same("flop_per_s", "Arithmetic", Unit::FlopsPerSecond).in_details(),
        Column::same("flop_per_byte", "Arithmetic intensity", Unit::Other("FLOP/B".into())).in_details(),
        Column::same("roof", "Roof", Unit::Text).hidden(),
        Column::same("roof_flop_per_s", "Peak arithmetic", Unit::FlopsPerSecond).hidden(),
        Column::same("roof_bytes_per_s", "DRAM", Unit::BytesPerSecond).hidden(),
    ];
    let columns = columns.map(|column| table.add_column(column));
    for (place, (row, _)) in part.activities.of_kind(ActivityKind::Kernel).enumerate() {
        let rates = || kinds.iter().filter_map(|(rate, peak)| Some((rate.get(row)?, *rate, *peak)));
        let Some((_, kind, peak)) = rates().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        let flops: f64 = rates().map(|(flops, ..)| flops).sum();
        let intensity = traffic.get(row).map(|bytes| flops / bytes);
        let values: [Value; 5] = row![flops, intensity, &kind.label, peak.get(row), most_traffic.get(row)];
        columns.into_iter().zip(values).for_each(|(column, value)| table.set(place, column, value));
    }
}
