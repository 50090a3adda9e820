//! The ranks of a job side by side: each one's GPU time, as a whole and step by step.

use super::{has_timeline, nanos};
use crate::analysis::Scope;
use crate::analysis::filtered_part::coverage;
use crate::analysis::steps::{PassingStep, passing_steps};
use crate::base::StringId;
use crate::model::Part;
use crate::model::sweep::{Times, sweep};
use crate::run::step_number;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

fn has_peers(part: &Part) -> bool {
    part.rank().is_some() && part.info.about.world_size != Some(1)
}

/// A rank by itself has these tables too, so that its summary can join those of the others.
pub fn is_one_of_many(part: &Part) -> bool {
    has_steps_among_many(part) || (has_peers(part) && has_timeline(part))
}

pub fn has_steps_among_many(part: &Part) -> bool {
    has_peers(part) && !part.steps().is_empty()
}

fn table(name: TableId, order: Order, own_columns: Vec<Column>) -> Table {
    let mut columns = vec![Column::key("rank", "Rank", Unit::Id)];
    columns.extend(own_columns);
    columns.extend([
        nanos("compute_ns", "Compute"),
        nanos("communication_ns", "Communication"),
        nanos("wait_ns", "GPU idle"),
        Column::sum("collectives", "Collectives", Unit::Count),
        // A rank that starts late holds the others up in this one alone.
        nanos("first_collective_ns", "In the first collective").hidden(),
    ]);
    Table::new(name, order, columns)
}

#[derive(Clone, Copy, Default)]
struct GpuTime {
    times: Times,
    first_collective: i64,
}

/// The values of the columns that both tables end with. They are unknown where no GPU work is timed.
fn gpu_values(part: &Part, GpuTime { times, first_collective }: GpuTime) -> [Value<'static>; 5] {
    let amounts = [times.compute, times.communication, times.idle(), times.collectives, first_collective];
    let is_timed = has_timeline(part);
    amounts.map(|amount| is_timed.then_some(amount).into())
}

/// The row of the recording's first collective.
fn first_collective(part: &Part) -> Option<usize> {
    part.activities_in_order().iter().map(|&(_, row)| row as usize).find(|&row| part.communicates(row))
}

pub fn ranks(part: &Part, scope: &Scope) -> Table {
    let columns = vec![
        Column::sum("steps", "Steps in the mean", Unit::Count).in_details(),
        nanos("wall_ns", "Their time on the host").in_details(),
        nanos("time_ns", "Their time").in_details(),
        Column::ratio("step_ns", "Mean step", Unit::Nanos, "time_ns", "steps"),
        nanos("span_ns", "GPU time"),
    ];
    let mut table = table(TableId::RANKS, Order::ByKey, columns);
    let (mut gpu, coverage) = (GpuTime::default(), coverage(part, scope));
    for (_, times) in &part.device_times(coverage).devices {
        gpu.times.add(times);
    }
    if let Some(first) = first_collective(part).and_then(|row| part.activities.interval(row)) {
        let (start, end) = crate::model::intervals::intersection(first, coverage.window);
        gpu.first_collective = end.saturating_sub(start).clamp(0, gpu.times.communication);
    }
    let steps: Vec<_> = passing_steps(part, scope).into_iter().filter(|it| it.is_in_mean).map(|it| it.step).collect();
    let wall = steps.iter().map(|step| step.wall()).reduce(i64::saturating_add);
    let time = steps.iter().map(|step| step.time()).reduce(i64::saturating_add);
    let own = row![part.rank(), steps.len(), wall, time, has_timeline(part).then(|| gpu.times.span())];
    table.push(own.into_iter().chain(gpu_values(part, gpu)));
    table
}

/// An activity, and the gap before it, count in the step that launched it.
pub fn rank_steps(part: &Part, scope: &Scope) -> Table {
    let columns = vec![
        Column::key("name", "Step", Unit::Name),
        Column::same("number", "Number", Unit::Id).hidden(),
        nanos("time_ns", "Time"),
        nanos("wall_ns", "On the host"),
        Column::new("in_mean", "In the mean", Unit::Flag, Merge::Min).in_details(),
    ];
    let mut table = table(TableId::RANK_STEPS, Order::ascending("number"), columns);
    let first = first_collective(part);
    let mut by_step: HashMap<StringId, GpuTime> = HashMap::default();
    sweep(part, coverage(part, scope), |row, times| {
        let gpu = by_step.entry(part.activities.step[row]).or_default();
        gpu.times.add(times);
        if Some(row) == first {
            gpu.first_collective = times.communication;
        }
    });
    for PassingStep { step, is_inside, is_in_mean } in passing_steps(part, scope) {
        if is_inside {
            let (name, gpu) = (part.strings.text(step.name), by_step.remove(&step.name).unwrap_or_default());
            let own = row![part.rank(), name, step_number(name), step.time(), step.wall(), is_in_mean];
            table.push(own.into_iter().chain(gpu_values(part, gpu)));
        }
    }
    table
}
