//! How each GPU's time splits into compute, communication, copies and idle, and why it waits.

mod idle;
mod occupancy;
mod ranks;
mod streams;
mod syncs;

use super::filtered_part::coverage;
use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::model::Part;
use crate::model::intervals::ALWAYS;
use crate::model::sweep::{Cause, Coverage, DeviceTimes, Times};
use crate::table::{Column, Merge, Merger, Order, Table, TableId, Unit, Value, row};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::TOTALS, Reads::AndFilters, has_timeline, totals),
    Analysis::new(TableId::DEVICES, Reads::AndFilters, has_timeline, devices),
    Analysis::new(TableId::STREAMS, Reads::Launches, has_timeline, streams::streams),
    Analysis::new(TableId::PHASES, Reads::AndFilters, has_timeline, phases),
    Analysis::new(TableId::IDLE, Reads::AndFilters, idle::has_launch_calls, idle::idle),
    Analysis::new(TableId::SYNCS, Reads::AndFilters, syncs::has_blocking_calls, syncs::syncs),
    Analysis::new(TableId::RANKS, Reads::AndFilters, ranks::is_one_of_many, ranks::ranks),
    Analysis::new(TableId::RANK_STEPS, Reads::AndFilters, ranks::has_steps_among_many, ranks::rank_steps),
    Analysis::new(TableId::KERNEL_OCCUPANCY, Reads::Metrics, occupancy::is_measured, occupancy::by_kernel),
];

fn has_timeline(part: &Part) -> bool {
    !part.metrics.distort_timeline && part.activities.are_timed()
}

fn nanos(id: &str, label: &str) -> Column {
    Column::sum(id, label, Unit::Nanos)
}

/// The steady state, where that is less than the whole. A filter in time is the user's own choice, and stands.
fn steady_coverage(part: &Part, scope: &Scope) -> Option<Coverage> {
    let (whole, window) = (coverage(part, scope), part.steady_state().window);
    (whole.window == ALWAYS && window != ALWAYS).then_some(Coverage { window, ..whole })
}

/// Builds a table, and repeats these columns for the steady state as hidden ones whose ids begin with `steady_`.
/// Findings read those, so that they say the same of merged summaries as of the traces.
fn with_steady_state(part: &Part, scope: &Scope, ids: &[&str], build: fn(&Part, &DeviceTimes) -> Table) -> Table {
    let widened = |coverage: Coverage, counts_as_whole: bool, counts_as_steady: bool| {
        let mut table = build(part, &part.device_times(coverage));
        let sums: Vec<usize> =
            (0..table.columns().len()).filter(|&at| table.columns()[at].merge == Merge::Sum).collect();
        for source in sums {
            let Column { id, label, unit, .. } = table.columns()[source].clone();
            let steady = Column::sum(&format!("steady_{id}"), &label, unit).hidden();
            let copy = ids.contains(&id.as_str()).then(|| table.add_column(steady));
            for row in table.rows() {
                let value = table.cell(row, source).int();
                if let Some(copy) = copy {
                    table.set(row, copy, if counts_as_steady { value.into() } else { 0.into() });
                }
                if !counts_as_whole {
                    table.set(row, source, 0.into());
                }
            }
        }
        table
    };
    let Some(steady) = steady_coverage(part, scope) else { return widened(coverage(part, scope), true, true) };
    let mut sum = Merger::default();
    sum.add(widened(coverage(part, scope), true, false));
    sum.add(widened(steady, false, true));
    sum.into_table().expect("two tables were added")
}

pub fn totals(part: &Part, scope: &Scope) -> Table {
    let whole = part.device_times(coverage(part, scope));
    let longest = |times: &DeviceTimes| times.devices.iter().map(|(_, times)| times.span()).max();
    let sum = |time: fn(&Times) -> i64| whole.devices.iter().map(|(_, it)| i128::from(time(it))).sum::<i128>().into();
    let steady = steady_coverage(part, scope).map(|steady| part.device_times(steady));
    let left_out = Some(part.steady_state()).filter(|_| steady.is_some());
    let most = |id, label| Column::new(id, label, Unit::Nanos, Merge::Max);
    Table::single(
        TableId::TOTALS,
        [
            (most("gpu_span_ns", "GPU span"), longest(&whole).into()),
            (Column::ratio("idle_pct", "GPU idle", Unit::Percent, "idle_ns", "device_ns"), Value::Unknown),
            (nanos("device_ns", "Time of all GPUs").hidden(), sum(Times::span)),
            (nanos("idle_ns", "Idle time").hidden(), sum(Times::idle)),
            (most("steady_span_ns", "Steady GPU span").hidden(), longest(steady.as_ref().unwrap_or(&whole)).into()),
            (
                Column::sum("strays", "Stray activities", Unit::Count).hidden(),
                left_out.map_or(0, |it| it.stray_activities).into(),
            ),
            (most("stray_ns", "Time up to the strays").hidden(), left_out.map_or(0, |it| it.stray_ns).into()),
            (
                most("late_start_ns", "Wait in the first collective").hidden(),
                left_out.map_or(0, |it| it.late_start_ns).into(),
            ),
        ],
    )
}

fn devices(part: &Part, scope: &Scope) -> Table {
    let for_findings = [
        "span_ns",
        "compute_ns",
        "communication_ns",
        "communication_exposed_ns",
        "copies_ns",
        "idle_ns",
        "idle_host_ns",
        "idle_kernel_ns",
        "idle_other_ns",
        "idle_profiler_ns",
        "idle_pauses_ns",
        "launches",
        "graph_launches",
        "tiny_launches",
        "tiny_graph_launches",
        "tiny_ns",
    ];
    with_steady_state(part, scope, &for_findings, devices_table)
}

fn devices_table(part: &Part, times: &DeviceTimes) -> Table {
    let count = |id, label| Column::sum(id, label, Unit::Count);
    let unrecorded = nanos("unrecorded_ns", "Not recorded");
    let has_unrecorded = times.devices.iter().any(|(_, times)| times.unrecorded > 0);
    let columns = vec![
        Column::key("rank", "Rank", Unit::Id),
        Column::key("device", "Device", Unit::Id),
        nanos("span_ns", "Span"),
        nanos("compute_ns", "Compute"),
        nanos("communication_ns", "Communication"),
        nanos("communication_overlapped_ns", "Overlapped"),
        nanos("communication_exposed_ns", "Exposed"),
        nanos("copies_ns", "Copies"),
        nanos("idle_ns", "Idle"),
        Column::ratio("idle_pct", "Idle share", Unit::Percent, "idle_ns", "span_ns"),
        if has_unrecorded { unrecorded } else { unrecorded.in_details() },
        nanos("idle_host_ns", "Idle, waiting for the host").in_details(),
        nanos("idle_kernel_ns", "Idle, between kernels").in_details(),
        nanos("idle_other_ns", "Idle, other waits").in_details(),
        nanos("idle_profiler_ns", "Idle, profiler overhead").in_details(),
        nanos("idle_pauses_ns", "Waiting for the host in gaps of 2 ms or more").in_details(),
        count("launches", "Launches").in_details(),
        count("graph_launches", "Launches from graphs").in_details(),
        count("tiny_launches", "Launches under 10 µs").in_details(),
        count("tiny_graph_launches", "Those from graphs").hidden(),
        nanos("tiny_ns", "Those, with the gaps before them").in_details(),
    ];
    let mut table = Table::new(TableId::DEVICES, Order::ByKey, columns);
    for &(device, times) in &times.devices {
        let [host, kernel, other, profiler] = times.waits;
        table.push(row![
            part.rank(),
            device,
            times.span(),
            times.compute,
            times.communication,
            times.communication - times.exposed(),
            times.exposed(),
            times.copies(),
            times.idle(),
            times.unrecorded,
            host,
            kernel,
            other,
            profiler,
            times.pauses,
            times.launches,
            times.graph_launches,
            times.tiny_launches,
            times.tiny_graph_launches,
            times.tiny
        ]);
    }
    table
}

fn phases(part: &Part, scope: &Scope) -> Table {
    let mut phases = Phases::new(TableId::PHASES);
    for (_, times) in &part.device_times(coverage(part, scope)).devices {
        let root = phases.add("", "GPU time", times.span(), 0, Tone::Any);
        phases.add_leaf(&root, "Compute", times.compute, Tone::Work);
        phases.add_leaf(&root, "Exposed communication", times.exposed(), Tone::Communication);
        phases.add_leaf(&root, "Copies", times.copies(), Tone::Memory);
        phases.add_leaf(&root, "Not recorded", times.unrecorded, Tone::Any);
        if times.idle() > 0 {
            let idle = phases.add(&root, "Idle", times.idle(), 0, Tone::Waiting);
            for cause in Cause::ALL {
                phases.add_leaf(&idle, cause.title(), times.waits[cause as usize], Tone::Waiting);
            }
        }
    }
    phases.into_table()
}
