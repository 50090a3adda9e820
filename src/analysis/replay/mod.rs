//! The unit of kernels that repeats inside a graph replay, which is one layer of the model or a few.

mod period;

use super::filtered_part::passing_activities;
use super::iterations::iterations_of_activities;
use super::{Analysis, Reads, Scope};
use crate::base::{StringId, counted, fingerprint};
use crate::model::{ActivityKind, Class, Part, SpanKind, without_layout};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;
use period::{Stretch, stretches};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::REPLAY, Reads::AndFilters, has_replays, replay),
    Analysis::new(TableId::LAUNCH_SEQUENCE, Reads::AndFilters, has_eager_launches, launch_sequence),
];

/// An iteration with this many replays has a graph for each layer, so the unit lies across them.
const PIECEWISE_REPLAYS: usize = 4;
/// Enough for several passes through any model.
const MAX_SEQUENCE: usize = 100_000;

fn is_replayed(part: &Part, row: usize) -> bool {
    part.activities.is_from_graph[row] && part.activities.call_start[row].is_some()
}

fn has_replays(part: &Part) -> bool {
    part.activities
        .rows_of(ActivityKind::Kernel)
        .any(|row| is_replayed(part, row) && part.activities.interval(row).is_some())
}

fn has_eager_launches(part: &Part) -> bool {
    let is_eager = |row: usize| part.activities.operator[row].is_some() && !part.activities.is_from_graph[row];
    !part.arguments.captured_kernels.is_empty() || part.activities.rows_of(ActivityKind::Kernel).any(is_eager)
}

/// The kernels of each replay, or of each piecewise iteration, on one stream and in order of start.
fn sequences(part: &Part) -> Vec<Vec<usize>> {
    #[derive(PartialEq, Eq, Hash)]
    enum Owner {
        Iteration(usize),
        /// By the start of its launch call.
        Replay(Option<i64>),
    }
    let activities = &part.activities;
    let iterations = iterations_of_activities(part);
    let mut replays: HashMap<usize, foldhash::HashSet<Option<i64>>> = HashMap::default();
    for row in activities.rows_of(ActivityKind::Kernel).filter(|&row| is_replayed(part, row)) {
        if let Some(iteration) = iterations[row] {
            replays.entry(iteration).or_default().insert(activities.call_start[row]);
        }
    }
    let mut sequences: HashMap<_, Vec<usize>> = HashMap::default();
    let in_order = part.activities_in_order().iter().map(|&(_, row)| row as usize);
    for row in in_order.filter(|&row| activities.kind[row] == ActivityKind::Kernel) {
        let piecewise =
            iterations[row].filter(|it| replays.get(it).is_some_and(|calls| calls.len() >= PIECEWISE_REPLAYS));
        let owner = match piecewise {
            Some(iteration) => Owner::Iteration(iteration),
            None if is_replayed(part, row) => Owner::Replay(activities.call_start[row]),
            None => continue,
        };
        // Kernels of different streams can start in any order.
        sequences.entry((owner, activities.device[row], activities.stream[row])).or_default().push(row);
    }
    sequences.into_values().collect()
}

/// Where in its first period a unit begins: at the norm before its first attention, as a transformer's layer does.
/// The period is taken as a ring, since a stretch can begin in mid-layer.
fn unit_start(classes: &[Class]) -> usize {
    let Some(attention) = classes.iter().position(|&class| class == Class::ATTENTION) else { return 0 };
    let mut backwards = (1..classes.len()).map(|distance| (attention + classes.len() - distance) % classes.len());
    backwards.find(|&position| classes[position] == Class::NORMALIZATION).unwrap_or(0)
}

#[derive(Clone, Default)]
struct PositionSum {
    /// The row of one of its kernels.
    sample: usize,
    calls: u64,
    total_ns: i128,
}

/// By the names of a unit's kernels, and how often it repeats.
type Units = HashMap<(Vec<StringId>, usize), Vec<PositionSum>>;

/// Gives the units, and the replayed kernels that lie in none.
fn units(part: &Part, scope: &Scope) -> (Units, PositionSum) {
    let activities = &part.activities;
    // The unit is found in the whole replay, so that a filter does not change it.
    let mut unclaimed = vec![false; activities.len()];
    for row in passing_activities(part, scope).rows() {
        unclaimed[row] = true;
    }
    let mut known: HashMap<Vec<StringId>, Vec<Stretch>> = HashMap::default();
    let (mut units, mut rest) = (Units::default(), PositionSum::default());
    let mut claim = |sum: &mut PositionSum, row: usize| {
        if std::mem::take(&mut unclaimed[row]) {
            sum.calls += 1;
            sum.total_ns += i128::from(activities.duration[row].unwrap_or(0));
        }
    };
    for rows in sequences(part) {
        let names: Vec<StringId> = rows.iter().map(|&row| activities.name[row]).collect();
        for Stretch { range, period } in known.entry(names.clone()).or_insert_with(|| stretches(&names)).clone() {
            let first_period = &rows[range.start..range.start + period];
            let offset = unit_start(&first_period.iter().map(|&row| activities.class[row]).collect::<Vec<_>>());
            let samples = &rows[range.start + offset..][..period];
            let key = (samples.iter().map(|&row| activities.name[row]).collect(), (range.len() + period / 2) / period);
            let new_sums = || samples.iter().map(|&sample| PositionSum { sample, ..PositionSum::default() }).collect();
            let sums = units.entry(key).or_insert_with(new_sums);
            for (place, &row) in rows[range].iter().enumerate() {
                claim(&mut sums[(place + period - offset) % period], row);
            }
        }
        for &row in &rows {
            claim(&mut rest, row);
        }
    }
    (units, rest)
}

fn replay(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::same("name", "Kernel", Unit::Name),
        Column::key("unit", "Unit", Unit::Word),
        Column::key("position", "Position", Unit::Id),
        Column::same("class", "Class", Unit::Word),
        Column::calls(),
        Column::total("Total"),
        Column::sum("unit_ns", "Total of the unit", Unit::Nanos).hidden(),
        Column::new("repeats", "Repeats in one replay", Unit::Count, Merge::Max).in_details(),
        Column::mean(),
        Column::share("total_ns"),
    ];
    let mut table = Table::new(TableId::REPLAY, Order::descending("unit_ns"), columns);
    let (units, rest) = units(part, scope);
    for ((names, repeats), sums) in units.iter().filter(|(_, sums)| sums.iter().any(|sum| sum.calls > 0)) {
        // Graphs for other batch sizes have as many kernels under other names. The checksum keeps them apart.
        let checksum = fingerprint(names.iter().flat_map(|&name| part.strings.text(name).bytes())) & 0xffff;
        let unit = format!("{} × {repeats}, {checksum:04x}", counted(names.len(), "kernel"));
        let unit_ns: i128 = sums.iter().map(|sum| sum.total_ns).sum();
        for (position, (&name, sum)) in (1..).zip(names.iter().zip(sums)) {
            let class = part.class_name(part.activities.class[sum.sample]);
            table.push(row![
                part.strings.text(name),
                &unit,
                position,
                class,
                sum.calls,
                sum.total_ns,
                unit_ns,
                *repeats
            ]);
        }
    }
    if rest.calls > 0 {
        table.push(row![
            "(in no repeating unit)",
            Value::Unknown,
            Value::Unknown,
            Value::Unknown,
            rest.calls,
            rest.total_ns,
            0
        ]);
    }
    table
}

/// The kernels that operators launched or captured, in order. It lends its operators to another run's replays.
fn launch_sequence(part: &Part, _: &Scope) -> Table {
    let Part { activities, spans, strings, .. } = part;
    let columns = [
        Column::same("name", "Kernel", Unit::Name),
        Column::same("operator", "Operator", Unit::Name),
        Column::same("shapes", "Input shapes", Unit::Text),
    ];
    let mut table = Table::new(TableId::LAUNCH_SEQUENCE, Order::Given, columns);
    for (call, kernel) in part.arguments.captured_kernels.iter().take(MAX_SEQUENCE) {
        let operator = part.ancestors(call).find(|&span| spans.kind[span] == SpanKind::Operator);
        let shapes = operator.and_then(|span| strings.get(spans.detail[span])).map(without_layout);
        table.push(row![strings.text(kernel), operator.map(|span| strings.text(spans.name[span])), shapes.as_ref()]);
    }
    let in_order = part.activities_in_order().iter().map(|&(_, row)| row as usize);
    let is_eager = |&row: &usize| activities.kind[row] == ActivityKind::Kernel && !activities.is_from_graph[row];
    for row in in_order.filter(is_eager).take(MAX_SEQUENCE) {
        table.push(
            [activities.name[row], activities.operator[row], activities.shapes[row]].map(|id| strings.get(id).into()),
        );
    }
    table
}
