//! One row for each kernel launch.

use super::{Analysis, Scope};
use crate::model::{Activity, ActivityKind, Metric, Part};
use crate::row;
use crate::strings::StringId;
use crate::table::{Column, Merge, Order, Table, Unit};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] =
    &[Analysis { table: "launches", applies: |part| part.activities.has(ActivityKind::Kernel), build: launches }];

/// The metrics that every launch table has a column for.
const STANDARD_METRICS: [&str; 3] = ["compute_pct", "memory_pct", "registers"];

type Label = (&'static str, &'static str, fn(&Activity) -> StringId);

const CONTEXT: [Label; 5] = [
    ("operator", "Operator", |kernel| kernel.operator),
    ("shapes", "Input shapes", |kernel| kernel.shapes),
    ("annotation", "Range", |kernel| kernel.annotation),
    ("step", "Step", |kernel| kernel.step),
    ("call", "Launch call", |kernel| kernel.call),
];

fn size(shape: [u32; 3]) -> Option<i128> {
    Some(shape.iter().map(|&axis| i128::from(axis)).product()).filter(|&size| size > 0)
}

fn launches(part: &Part, _: &Scope) -> Table {
    let kernels = || part.activities.of_kind(ActivityKind::Kernel);
    let standard = STANDARD_METRICS.map(|id| part.metrics.find(id));
    let is_extra = |metric: &&Metric| {
        !STANDARD_METRICS.contains(&&*metric.id) && kernels().any(|(row, _)| metric.get(row).is_some())
    };
    let extra: Vec<&Metric> = part.metrics.iter().filter(is_extra).collect();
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
    ];
    let context = CONTEXT.map(|(id, label, _)| Column::same(id, label, Unit::Text).in_details());
    let metrics = extra.iter().map(|metric| Column::same(&metric.id, &metric.label, metric.unit.clone()).in_details());
    let mut table =
        Table::new("launches", Order::ascending("start_ns"), columns.into_iter().chain(context).chain(metrics));
    let mut spelled: HashMap<[u32; 3], String> = HashMap::default();
    for (row, kernel) in kernels() {
        for shape @ [x, y, z] in [kernel.grid, kernel.block].into_iter().filter(|&shape| size(shape).is_some()) {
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
            size(kernel.grid),
            size(kernel.block),
            kernel.device,
            kernel.stream,
            part.rank(),
            spelled.get(&kernel.grid),
            spelled.get(&kernel.block),
            kernel.start.zip(kernel.call_start).map(|(start, call)| start.saturating_sub(call)),
        ];
        let context = CONTEXT.map(|(.., label)| part.strings.get(label(&kernel)).into());
        table.push(values.into_iter().chain(context).chain(extra.iter().map(|metric| metric.get(row).into())));
    }
    table
}
