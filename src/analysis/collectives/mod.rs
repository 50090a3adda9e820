//! Collectives by kind, group size and message size, and each call of them for matching across ranks.

mod waits;

pub use waits::add_waits;

use super::filtered_part::passing_activities;
use super::{Analysis, Reads, Scope};
use crate::model::collectives::{Collective, CollectiveKind, CollectivePlace};
use crate::model::intervals::Intervals;
use crate::model::{ActivityKind, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::COLLECTIVES, Reads::AndFilters, has_collectives, collectives),
    Analysis::new(TableId::COLLECTIVE_CALLS, Reads::AndFilters, has_peers, calls),
];

/// A user's rule can make any kernel communication, but a run's tables are settled when it is opened.
fn has_collectives(part: &Part) -> bool {
    part.activities.rows_of(ActivityKind::Kernel).any(|row| part.communicates(row))
}

fn has_peers(part: &Part) -> bool {
    part.rank().is_some() && part.info.about.world_size != Some(1) && has_collectives(part)
}

/// The collectives that pass the filter, each with its kernels that do.
fn passing<'a>(part: &'a Part, scope: &Scope) -> impl Iterator<Item = (&'a Collective, Vec<usize>)> {
    let mut passes = vec![false; part.activities.len()];
    for row in passing_activities(part, scope).rows() {
        passes[row] = true;
    }
    part.collectives().iter().filter_map(move |collective| {
        let rows: Vec<usize> = collective.kernels.iter().map(|&row| row as usize).filter(|&row| passes[row]).collect();
        (!rows.is_empty()).then_some((collective, rows))
    })
}

/// Where nothing tells its kind, a collective goes by its kernel.
fn name_of<'a>(part: &'a Part, collective: &Collective) -> &'a str {
    let kernel = || part.strings.text(part.activities.name[collective.kernels[0] as usize]);
    collective.kind.map_or_else(kernel, |kind| kind.name())
}

fn key_columns() -> [Column; 3] {
    [
        Column::key("name", "Collective", Unit::Name),
        Column::key("group_size", "Group size", Unit::Id),
        Column::key("bytes", "Message", Unit::Bytes),
    ]
}

/// For each device, the times in which it computes.
fn compute_times(part: &Part) -> HashMap<Option<i32>, Intervals> {
    let activities = &part.activities;
    let mut times: HashMap<Option<i32>, Vec<(i64, i64)>> = HashMap::default();
    for &(start, row) in part.activities_in_order() {
        let row = row as usize;
        if activities.kind[row] != ActivityKind::Memory && !part.communicates(row) {
            let end = start.saturating_add(activities.duration[row].unwrap_or(0));
            times.entry(activities.device[row]).or_default().push((start, end));
        }
    }
    times.into_iter().map(|(device, times)| (device, times.into_iter().collect())).collect()
}

#[derive(Default)]
struct CollectiveSum {
    kind: Option<CollectiveKind>,
    calls: u64,
    /// Only these count in the bandwidth.
    timed_calls: u64,
    total_ns: i128,
    exposed_ns: i128,
}

fn collectives(part: &Part, scope: &Scope) -> Table {
    let activities = &part.activities;
    let (compute, no_compute) = (compute_times(part), Intervals::default());
    let mut sums: HashMap<(&str, Option<u32>, Option<i64>), CollectiveSum> = HashMap::default();
    for (collective, rows) in passing(part, scope) {
        let sum = sums.entry((name_of(part, collective), collective.group_size, collective.bytes)).or_default();
        sum.kind = collective.kind;
        sum.calls += 1;
        sum.timed_calls += u64::from(rows.iter().any(|&row| activities.duration[row].is_some()));
        for row in rows {
            sum.total_ns += i128::from(activities.duration[row].unwrap_or(0));
            let Some(interval) = activities.interval(row) else { continue };
            compute.get(&activities.device[row]).unwrap_or(&no_compute).split(interval, |(from, to), is_hidden| {
                if !is_hidden {
                    sum.exposed_ns += i128::from(to - from);
                }
            });
        }
    }

    let bandwidth = |id, label, of, per| Column::ratio(id, label, Unit::Number, of, per);
    let own_columns = [
        Column::calls(),
        Column::total("Total"),
        Column::share("total_ns"),
        Column::sum("exposed_ns", "Exposed", Unit::Nanos),
        bandwidth("algorithm_gbps", "Algorithm GB/s", "moved_bytes", "total_ns"),
        bandwidth("bus_gbps", "Bus GB/s", "bus_bytes", "total_ns"),
        Column::sum("moved_bytes", "All messages", Unit::Bytes).hidden(),
        Column::sum("bus_bytes", "Bytes on the bus", Unit::Bytes).hidden(),
        Column::mean().in_details(),
    ];
    let columns = key_columns().into_iter().chain(own_columns).chain(waits::columns());
    let mut table = Table::new(TableId::COLLECTIVES, Order::descending("total_ns"), columns);
    // Kernels that a profiler runs one by one, or does not time, overlap nothing by its doing.
    let has_timeline = activities.are_timed() && !part.metrics.distort_timeline;
    for ((name, group_size, bytes), sum) in sums {
        let moved_bytes = bytes.map(|bytes| bytes as f64 * sum.timed_calls as f64);
        let factor = sum.kind.and_then(|kind| kind.bus_factor(group_size));
        let bus_bytes = moved_bytes.zip(factor).map(|(bytes, factor)| (bytes * factor).round());
        let (total, exposed) = ((sum.timed_calls > 0).then_some(sum.total_ns), has_timeline.then_some(sum.exposed_ns));
        table.push(row![name, group_size.map(i64::from), bytes, sum.calls, total, exposed, moved_bytes, bus_bytes]);
    }
    table
}

/// The ranks' rows for one collective have the same key, so merging sets their durations side by side.
fn calls(part: &Part, scope: &Scope) -> Table {
    let own_columns = [
        Column::key("group", "Group", Unit::Text).in_details(),
        Column::key("step", "Step", Unit::Text),
        Column::key("position", "Position", Unit::Id),
        Column::sum("ranks", "Ranks", Unit::Count),
        Column::total("Total of all ranks").in_details(),
        Column::new("transfer_ns", "Transfer", Unit::Nanos, Merge::Min),
        Column::new("longest_ns", "Longest", Unit::Nanos, Merge::Max).hidden(),
        Column::new(
            "longest_wait_ns",
            "Longest wait",
            Unit::Nanos,
            Merge::Difference { of: "longest_ns".into(), less: "transfer_ns".into() },
        ),
        // The rank that comes last spends least time in it. Of equal ones, the lowest counts.
        Column::new("last_rank", "Came last", Unit::Word, Merge::WithMax { of: "lateness".into() }),
        Column::new("lateness", "Lateness", Unit::Number, Merge::Max).hidden(),
        Column::new("start_ns", "Last start", Unit::Moment, Merge::Max).hidden(),
        Column::new("end_ns", "First end", Unit::Moment, Merge::Min).hidden(),
        Column::new("is_sure", "Its place is recorded", Unit::Flag, Merge::Min).hidden(),
    ];
    let columns = key_columns().into_iter().chain(own_columns);
    let mut table = Table::new(TableId::COLLECTIVE_CALLS, Order::descending("longest_wait_ns"), columns);
    let rank = format!("rank {}", part.rank().unwrap_or_default());
    for (collective, rows) in passing(part, scope).filter(|(collective, rows)| rows.len() == collective.kernels.len()) {
        let intervals: Option<Vec<(i64, i64)>> = rows.iter().map(|&row| part.activities.interval(row)).collect();
        let (Some(place), Some(intervals)) = (collective.place, intervals) else { continue };
        let (step, position, is_placed) = match place {
            CollectivePlace::Sequence(number) => (None, number, true),
            CollectivePlace::InStep { step, position } => (part.strings.get(step), position.into(), step.is_some()),
        };
        let duration = intervals.iter().fold(0i64, |sum, (start, end)| sum.saturating_add(end - start));
        let (start, end) = (part.moment(intervals[0].0), part.moment(intervals[intervals.len() - 1].1));
        let key: [Value; 6] = row![
            name_of(part, collective),
            collective.group_size.map(i64::from),
            collective.bytes,
            part.strings.get(collective.group),
            step,
            position
        ];
        let is_sure = is_placed && collective.group.is_some();
        table.push(key.into_iter().chain(row![1, duration, duration, duration, &rank, -duration, start, end, is_sure]));
    }
    table
}
