//! GPU work added up by name, and by what launched it.

use super::classes::main_classes;
use super::metrics::aggregate;
use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::base::{PATH_SEPARATOR, StringId};
use crate::model::{ActivityKind, Metric, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::TOTALS, Reads::Durations, has_gpu_work, totals),
    Analysis::new(TableId::TOTALS, Reads::Durations, |part| part.activities.has(ActivityKind::Graph), graph_totals),
    Analysis::new(TableId::PHASES, Reads::Launches, has_phases, ranges),
    Analysis::new(TableId::KERNELS, Reads::Durations, |part| part.activities.has(ActivityKind::Kernel), kernels),
    Analysis::new(TableId::OPERATORS, Reads::Launches, has_launch_context, operators),
    Analysis::new(TableId::OPERATOR_SHAPES, Reads::Launches, |part| any_kernel(part, &part.activities.shapes), shapes),
    Analysis::new(TableId::ANNOTATIONS, Reads::Launches, has_annotations, annotations),
    Analysis::new(TableId::COPIES, Reads::Metrics, |part| part.activities.has(ActivityKind::Memory), copies),
    Analysis::new(
        TableId::COUNTER_RANGES,
        Reads::Metrics,
        |part| part.activities.has(ActivityKind::CounterRange),
        counters,
    ),
];

fn has_gpu_work(part: &Part) -> bool {
    part.activities.has(ActivityKind::Kernel) || part.activities.has(ActivityKind::Memory)
}

fn any_kernel(part: &Part, labels: &[StringId]) -> bool {
    labels.iter().zip(&part.activities.kind).any(|(label, &kind)| label.is_some() && kind == ActivityKind::Kernel)
}

fn has_launch_context(part: &Part) -> bool {
    part.has_operators && part.activities.has(ActivityKind::Kernel)
}

fn has_annotations(part: &Part) -> bool {
    any_kernel(part, &part.activities.annotation)
}

/// The phase of the kernels that no range owns.
pub const NO_RANGE: &str = "(in no range)";

pub fn has_phases(part: &Part) -> bool {
    part.ranges_are_phases && any_kernel(part, &part.activities.ranges)
}

/// The launches that share something. Those without a duration count as calls and in nothing else.
#[derive(Default)]
struct Tally {
    calls: usize,
    durations: Vec<i64>,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, duration: Option<i64>) {
        self.calls += 1;
        if let Some(duration) = duration {
            self.durations.push(duration);
        }
    }

    fn of_kind(part: &Part, kind: ActivityKind) -> Self {
        let mut tally = Self::default();
        part.activities.rows_of(kind).for_each(|row| tally.add(part.activities.duration[row]));
        tally
    }

    fn total(&self) -> Value<'static> {
        let sum: i128 = self.durations.iter().map(|&duration| i128::from(duration)).sum();
        (self.calls == 0 || !self.durations.is_empty()).then_some(sum).into()
    }

    /// The values of [`tally_columns`].
    fn values(&self) -> [Value<'_>; 3] {
        row![self.calls, self.total(), self.durations.len()]
    }
}

pub fn tally_columns(calls: &str, total: &str) -> [Column; 5] {
    [
        Column::sum("calls", calls, Unit::Count),
        Column::total(total),
        Column::sum("timed_calls", "Timed calls", Unit::Count).hidden(),
        Column::share("total_ns"),
        Column::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "timed_calls"),
    ]
}

/// The kernels by the labels in two columns.
fn tally_by_pair(part: &Part, [firsts, seconds]: [&[StringId]; 2]) -> Vec<([StringId; 2], Tally)> {
    let (mut tallies, mut places) = (Vec::<([StringId; 2], Tally)>::new(), HashMap::default());
    // For each first label, and for none, the tally that it went to last. That spares most of the hashing.
    let mut latest = vec![usize::MAX; part.strings.len() + 1];
    for row in part.activities.rows_of(ActivityKind::Kernel) {
        let (first, second) = (firsts[row], seconds[row]);
        let place = &mut latest[first.index().min(part.strings.len())];
        if tallies.get(*place).is_none_or(|([_, known], _)| *known != second) {
            *place = *places.entry([first, second]).or_insert(tallies.len());
        }
        if *place == tallies.len() {
            tallies.push(([first, second], Tally::default()));
        }
        tallies[*place].1.add(part.activities.duration[row]);
    }
    tallies
}

fn tally_by(part: &Part, labels: &[StringId]) -> impl Iterator<Item = (StringId, Tally)> {
    tally_by_pair(part, [labels; 2]).into_iter().map(|([label, _], tally)| (label, tally))
}

pub fn totals(part: &Part, _: &Scope) -> Table {
    let all = Tally::of_kind(part, ActivityKind::Kernel);
    let kernel_time = (Column::sum("kernel_ns", "Kernel time", Unit::Nanos), all.total());
    Table::single(TableId::TOTALS, [kernel_time, (Column::sum("launches", "Launches", Unit::Count), all.calls.into())])
}

fn graph_totals(part: &Part, _: &Scope) -> Table {
    let graphs = Tally::of_kind(part, ActivityKind::Graph);
    Table::single(TableId::TOTALS, [(Column::sum("graph_ns", "Graph time", Unit::Nanos), graphs.total())])
}

/// Kernel time under the named ranges around each launch call.
fn ranges(part: &Part, _: &Scope) -> Table {
    let mut phases = Phases::new(TableId::PHASES);
    for (ranges, tally) in tally_by(part, &part.activities.ranges) {
        let Some(time) = tally.total().int() else { continue };
        let mut names = part.strings.get(ranges).unwrap_or(NO_RANGE).split(PATH_SEPARATOR).peekable();
        let (mut path, tone) = (String::new(), if ranges.is_some() { Tone::Any } else { Tone::Waiting });
        while let Some(name) = names.next() {
            path = phases.add(&path, name, time, if names.peek().is_none() { time } else { 0 }, tone);
        }
    }
    phases.into_table()
}

/// How much the total of these sorted durations would vary between recordings of the same work.
/// Launches of one kernel differ in size too, which is no noise, so only those of about one size are held together.
fn variance_of_total(sorted: &[i64]) -> f64 {
    let variance = |alike: &[i64]| {
        let count = alike.len() as f64;
        let mean = alike.iter().map(|&duration| duration as f64).sum::<f64>() / count;
        let squares: f64 = alike.iter().map(|&duration| (duration as f64 - mean).powi(2)).sum();
        squares * count / (count - 1.0).max(1.0)
    };
    sorted.chunk_by(|shorter, longer| longer - shorter <= shorter / 4).map(variance).sum::<f64>().round()
}

pub fn kernels(part: &Part, scope: &Scope) -> Table {
    let percentile =
        |id, label, percent| Column::new(id, label, Unit::Nanos, Merge::Percentile { of: "durations".into(), percent });
    let spread = [
        percentile("median_ns", "Median", 50.0),
        percentile("p95_ns", "95th pct", 95.0),
        Column::new("min_ns", "Min", Unit::Nanos, Merge::Min),
        Column::new("max_ns", "Max", Unit::Nanos, Merge::Max),
        Column::same("class", "Class", Unit::Word),
        Column::sum("total_variance", "Variance of the total", Unit::Number).hidden(),
        Column::sum("durations", "Durations", Unit::Samples).hidden(),
    ];
    let columns =
        [Column::key("name", "Kernel", Unit::Name)].into_iter().chain(tally_columns("Calls", "Total")).chain(spread);
    let classes = main_classes(part);
    let mut table = Table::new(TableId::KERNELS, Order::descending("total_ns"), columns);
    let mut names = Vec::new();
    for (name, mut tally) in tally_by(part, &part.activities.name) {
        names.push(name);
        tally.durations.sort_unstable();
        let sorted = &tally.durations[..];
        let class = part.class_name(classes[name.index().min(part.strings.len())]);
        let spread = row![sorted.first().copied(), sorted.last().copied(), class, variance_of_total(sorted), sorted];

        table.push(row![part.strings.text(name)].into_iter().chain(tally.values()).chain(spread));
    }
    aggregate(&mut table, &names, part, scope);
    table
}

/// Takes one key column or two, each with its labels.
fn by_labels(part: &Part, name: TableId, keys: &[(Column, &[StringId])]) -> Table {
    let columns = keys.iter().map(|(column, _)| column.clone()).chain(tally_columns("Kernels", "Kernel time"));
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    for (labels, tally) in tally_by_pair(part, [keys[0].1, keys[keys.len() - 1].1]) {
        table.push(labels[..keys.len()].iter().map(|&label| part.strings.get(label).into()).chain(tally.values()));
    }
    table
}

fn operators(part: &Part, _: &Scope) -> Table {
    by_labels(part, TableId::OPERATORS, &[(Column::key("name", "Operator", Unit::Name), &part.activities.operator)])
}

fn shapes(part: &Part, _: &Scope) -> Table {
    let operators = (Column::key("name", "Operator", Unit::Name), &part.activities.operator[..]);
    let shapes = (Column::key("shapes", "Input shapes", Unit::Text), &part.activities.shapes[..]);
    by_labels(part, TableId::OPERATOR_SHAPES, &[operators, shapes])
}

fn annotations(part: &Part, _: &Scope) -> Table {
    by_labels(part, TableId::ANNOTATIONS, &[(Column::key("name", "Range", Unit::Name), &part.activities.annotation)])
}

fn copies(part: &Part, _: &Scope) -> Table {
    let bandwidth = Merge::Ratio { of: "bytes".into(), per: "total_ns".into(), times: 1e9 };
    let volume = [
        Column::sum("bytes", "Size", Unit::Bytes),
        Column::new("bytes_per_s", "Bandwidth", Unit::BytesPerSecond, bandwidth),
    ];
    let columns = [Column::key("name", "Copy or fill", Unit::Name)].into_iter().chain(tally_columns("Calls", "Total"));
    let mut table = Table::new(TableId::COPIES, Order::descending("total_ns"), columns.chain(volume));
    let (sizes, mut tallies) = (part.metrics.find("bytes"), HashMap::<StringId, (Tally, Option<f64>)>::default());
    for (row, copy) in part.activities.of_kind(ActivityKind::Memory) {
        let (tally, bytes) = tallies.entry(copy.name).or_insert_with(|| (Tally::default(), Some(0.0)));
        tally.add(copy.duration);
        *bytes = bytes.zip(sizes.and_then(|sizes| sizes.get(row))).map(|(sum, size)| sum + size);
    }
    for (name, (tally, bytes)) in &tallies {
        table.push(row![part.strings.text(*name)].into_iter().chain(tally.values()).chain(row![*bytes]));
    }
    table
}

fn counters(part: &Part, _: &Scope) -> Table {
    let ranges = || part.activities.of_kind(ActivityKind::CounterRange);
    let counters: Vec<_> =
        part.metrics.iter().filter(|metric| ranges().any(|(row, _)| metric.get(row).is_some())).collect();
    let merge = |metric: &Metric| if metric.adds_up() { Merge::Sum } else { Merge::Mean { by: "calls".into() } };
    let columns = counters.iter().map(|metric| Column::new(&metric.id, &metric.label, Unit::Number, merge(metric)));
    let columns = [Column::key("name", "Kernel", Unit::Name), Column::calls()].into_iter().chain(columns);
    let mut table = Table::new(TableId::COUNTER_RANGES, Order::descending("calls"), columns);
    for (row, range) in ranges() {
        let values = counters.iter().map(|counter| counter.get(row).into());
        table.push(row![part.strings.text(range.name), 1].into_iter().chain(values));
    }
    table
}
