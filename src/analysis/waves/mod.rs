//! The analyses of traced waves. A part holds one engine's share of a dispatch, and the merge adds engines up.

mod classes;
mod code;
mod flow;
mod lanes;
mod waits;

use super::timeline::TimelineAnalysis;
use super::{Analysis, Reads, Scope};
use crate::model::Part;
use crate::model::waves::{Line, LineCost, Wave, WaveTrace};
use crate::run::TimelineId;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use std::borrow::Cow;

macro_rules! analysis {
    ($table:expr, $applies:expr, $build:path) => {
        Analysis {
            table: $table,
            reads: Reads::Sums,
            applies: |part| part.waves.as_deref().is_some_and($applies),
            build: |part, scope| {
                $build(&Traced { trace: part.waves.as_deref().unwrap_or(&WaveTrace::default()), part, scope })
            },
        }
    };
}

pub const ANALYSES: &[Analysis] = &[
    analysis!(TableId::TOTALS, |trace| !has_totals_only(trace), totals),
    analysis!(TableId::ENGINES, |_| true, engines),
    Analysis::new(TableId::KERNELS, Reads::Sums, |part| part.waves.is_some() && !part.activities.is_empty(), kernels),
    analysis!(TableId::WAVES, |trace| !trace.waves.is_empty(), waves),
    analysis!(TableId::PHASES, |trace| has_costs(trace) || trace.record_count() > 0, classes::phases),
    analysis!(TableId::ISA, has_costs, code::instructions),
    analysis!(TableId::LISTING, has_costs, code::listing),
    analysis!(TableId::SOURCE_LINES, has_source_lines, code::source_lines),
    analysis!(TableId::SOURCE_FILES, has_source_lines, code::source_files),
    analysis!(TableId::BLOCKS, has_costs, flow::blocks),
    analysis!(TableId::LOOPS, has_costs, flow::loops),
    analysis!(TableId::WAITS, |trace| has_costs(trace) && !trace.waves.is_empty(), waits::waits),
    analysis!(TableId::WAVE_COUNTERS, |trace| !trace.counters.is_empty(), counters),
];

macro_rules! timeline {
    ($id:expr, $applies:expr, $draw:path) => {
        TimelineAnalysis {
            id: $id,
            applies: |part| part.waves.as_deref().is_some_and($applies),
            draw: |part, scope, query| {
                $draw(&Traced { trace: part.waves.as_deref().unwrap_or(&WaveTrace::default()), part, scope }, query)
            },
        }
    };
}

pub const TIMELINES: &[TimelineAnalysis] = &[
    timeline!(TimelineId::Waves, |trace| !trace.waves.is_empty(), lanes::waves),
    timeline!(TimelineId::Occupancy, |trace| !trace.occupancy.is_empty(), lanes::occupancy),
    timeline!(TimelineId::WaveCounters, |trace| !trace.counters.is_empty(), lanes::counters),
];

fn has_costs(trace: &WaveTrace) -> bool {
    !trace.costs.is_empty()
}

fn has_totals_only(trace: &WaveTrace) -> bool {
    has_costs(trace) && trace.waves.is_empty()
}

fn has_source_lines(trace: &WaveTrace) -> bool {
    has_costs(trace) && !trace.files.is_empty()
}

struct Traced<'a> {
    trace: &'a WaveTrace,
    part: &'a Part,
    scope: &'a Scope,
}

impl Traced<'_> {
    fn focus(&self, column: &str) -> Option<&str> {
        self.scope.focus.as_ref()?.get(column)
    }

    /// Whether the row that a table is built for, if there is one, is about this dispatch.
    fn is_in_focus(&self) -> bool {
        let agrees = |column, ours: u64| self.focus(column).is_none_or(|theirs| theirs == ours.to_string());
        let is_kernel = |name| self.focus("dispatch").is_some() || self.trace.kernel.as_deref() == Some(name);
        agrees("dispatch", self.trace.dispatch)
            && agrees("process", self.trace.process.into())
            && self.focus("name").is_none_or(is_kernel)
    }

    fn wave_in_focus(&self) -> Option<&Wave> {
        self.trace.waves.get(self.focus("wave")?.parse::<usize>().ok()?)
    }

    /// The waves that a table is built for.
    fn waves(&self) -> &[Wave] {
        match self.wave_in_focus() {
            _ if !self.is_in_focus() => &[],
            Some(wave) => std::slice::from_ref(wave),
            None => &self.trace.waves,
        }
    }

    /// Of each line. Empty for a dispatch that is out of focus.
    fn costs(&self) -> Cow<'_, [LineCost]> {
        match self.wave_in_focus() {
            _ if !self.is_in_focus() => Cow::Borrowed(&[]),
            Some(wave) => self.trace.costs_in([wave]).into(),
            None => Cow::Borrowed(&self.trace.costs),
        }
    }

    /// The values of [`dispatch_keys`].
    fn dispatch<'v>(&self) -> [Value<'v>; 2] {
        row![self.trace.dispatch, self.trace.process]
    }

    /// The values of [`line_keys`].
    fn line<'v>(&self, line: &Line) -> impl Iterator<Item = Value<'v>> {
        self.dispatch().into_iter().chain(row![line.code_object, line.address])
    }

    /// Counts from 1 in each function.
    fn line_number(&self, line: usize) -> usize {
        let lines = &self.trace.lines;
        line + 1 - lines.partition_point(|earlier| earlier.function < lines[line].function)
    }

    /// `file:line`, without the folders.
    fn source(&self, line: &Line) -> Option<String> {
        let (file, number) = line.source?;
        Some(format!("{}:{number}", self.trace.files[file as usize].path.rsplit(['/', '\\']).next()?))
    }
}

fn dispatch_keys() -> [Column; 2] {
    [Column::key("dispatch", "Dispatch", Unit::Id), Column::key("process", "Process", Unit::Id).hidden()]
}

fn line_keys() -> impl Iterator<Item = Column> {
    let place = [
        Column::key("code_object", "Code object", Unit::Id).in_details(),
        Column::key("address", "Address", Unit::Address),
    ];
    dispatch_keys().into_iter().chain(place)
}

/// `hits` labels the first of them.
fn cost_columns(hits: &str) -> [Column; 5] {
    [
        Column::sum("hits", hits, Unit::Count),
        Column::sum("latency", "Latency", Unit::Cycles),
        Column::sum("stall", "Stall", Unit::Cycles),
        Column::sum("idle", "Idle", Unit::Cycles),
        Column::sum("cycles", "Latency and idle", Unit::Cycles).in_details(),
    ]
}

fn cost_values(cost: LineCost) -> [Value<'static>; 5] {
    row![cost.hits, cost.latency, cost.stall, cost.idle, cost.latency.saturating_add(cost.idle)]
}

fn sum(costs: impl IntoIterator<Item = LineCost>) -> LineCost {
    let mut sum = LineCost::default();
    costs.into_iter().for_each(|cost| sum += cost);
    sum
}

fn counter_name(trace: &WaveTrace, counter: usize) -> String {
    trace.counter_names.get(counter).cloned().unwrap_or_else(|| format!("Counter {counter}"))
}

fn totals(Traced { trace, .. }: &Traced) -> Table {
    let lifetimes: i128 = trace.waves.iter().map(|wave| i128::from(wave.end - wave.begin)).sum();
    let count = |id, label, count: usize| (Column::sum(id, label, Unit::Count), count.into());
    Table::single(
        TableId::TOTALS,
        [
            count("waves", "Traced waves", trace.waves.len()),
            (Column::ratio("mean_wave_cycles", "Mean wave", Unit::Cycles, "wave_cycles", "waves"), Value::Unknown),
            (Column::sum("wave_cycles", "Cycles of all waves", Unit::Cycles).hidden(), lifetimes.into()),
            count("records", "Instruction records", trace.record_count()),
            count("unstitched", "Unstitched", trace.unstitched_count()),
            (Column::sum("unfinished_waves", "Waves cut off", Unit::Count).in_details(), trace.unfinished_waves.into()),
        ],
    )
}

/// A trace often lacks the clock's rate, and then cycles are all that is known of a kernel's time.
fn kernels(part: &Part, scope: &Scope) -> Table {
    let (mut table, spans) = (super::kernels::kernels(part, scope), part.metrics.find("span_cycles"));
    let column = table.add_column(Column::sum("span_cycles", "Span", Unit::Cycles));
    for row in table.rows() {
        let is_named =
            |launch: &usize| table.get(row, "name").text() == part.strings.get(part.activities.name[*launch]);
        let cycles: Option<f64> = (0..part.activities.len()).filter(is_named).map(|launch| spans?.get(launch)).sum();
        table.set(row, column, cycles.into());
    }
    table
}

fn engines(traced: &Traced) -> Table {
    let trace = traced.trace;
    let columns = [
        Column::key("engine", "Engine", Unit::Id),
        Column::same("kernel", "Kernel", Unit::Name),
        Column::sum("launched_waves", "Waves", Unit::Count),
        Column::sum("waves", "Traced", Unit::Count),
        Column::sum("records", "Records", Unit::Count),
        Column::sum("unstitched", "Unstitched", Unit::Count),
        Column::new("cycles", "Span", Unit::Cycles, Merge::Max),
        Column::same("clock_hz", "Clock", Unit::Hertz),
        Column::same("load_address", "Load address", Unit::Text),
        Column::same("part", "Part", Unit::Id).hidden(),
    ];
    let mut table = Table::new(TableId::ENGINES, Order::ByKey, dispatch_keys().into_iter().chain(columns));
    let launched = trace.occupancy.iter().filter(|event| event.starts).count();
    let of_waves = |count: usize| (!has_totals_only(trace)).then_some(count);
    let values = row![
        trace.engine,
        trace.kernel.as_ref(),
        Some(launched).filter(|&launched| launched > 0 || trace.waves.is_empty() && !has_costs(trace)),
        of_waves(trace.waves.len()),
        of_waves(trace.record_count()),
        of_waves(trace.unstitched_count()),
        trace.extent().map(|(first, last)| last - first),
        trace.hertz().map(f64::round),
        has_costs(trace).then_some(if trace.base_is_inferred { "inferred" } else { "recorded" }),
        traced.part.info.id.number(),
    ];
    table.push(traced.dispatch().into_iter().chain(values));
    table
}

fn waves(traced: &Traced) -> Table {
    let cycles = |id, label| Column::sum(id, label, Unit::Cycles);
    let columns = [
        Column::key("engine", "Engine", Unit::Id),
        Column::key("cu", "CU", Unit::Id),
        Column::key("simd", "SIMD", Unit::Id),
        Column::key("slot", "Slot", Unit::Id),
        Column::key("begin", "Begin", Unit::Id),
        Column::same("end", "End", Unit::Id).in_details(),
        cycles("cycles", "Lifetime"),
        Column::sum("instructions", "Records", Unit::Count),
        Column::sum("unstitched", "Unstitched", Unit::Count),
        cycles("latency", "Latency").in_details(),
        cycles("stall", "Stall").in_details(),
        cycles("idle_state", "Starting").in_details(),
        cycles("executing_state", "Executing"),
        cycles("waiting_state", "Waiting"),
        cycles("stalled_state", "Stalled"),
        Column::same("part", "Part", Unit::Id).hidden(),
        Column::same("wave", "Wave", Unit::Id).hidden(),
    ];
    let mut table = Table::new(TableId::WAVES, Order::ByKey, dispatch_keys().into_iter().chain(columns));
    for (position, wave) in traced.trace.waves.iter().enumerate() {
        let (place, cost) = (wave.place, sum(wave.records.iter().map(|record| record.cost())));
        let times =
            row![traced.trace.engine, place.cu, place.simd, place.slot, wave.begin, wave.end, wave.end - wave.begin];
        let costs = row![cost.hits, wave.unstitched_count(), cost.latency, cost.stall];
        let states = wave.state_cycles.map(Value::from).into_iter().chain(row![traced.part.info.id.number(), position]);
        table.push(traced.dispatch().into_iter().chain(times).chain(costs).chain(states));
    }
    table
}

fn counters(traced: &Traced) -> Table {
    let columns = [
        Column::key("name", "Counter", Unit::Text),
        Column::sum("total", "Total", Unit::Count),
        Column::new("peak", "Largest sample", Unit::Count, Merge::Max),
        Column::sum("samples", "Samples", Unit::Count),
    ];
    let mut table = Table::new(TableId::WAVE_COUNTERS, Order::ByKey, dispatch_keys().into_iter().chain(columns));
    for bank in 0..=traced.trace.counters.iter().map(|sample| sample.bank).max().unwrap_or(0) {
        let samples: Vec<_> = traced.trace.counters.iter().filter(|sample| sample.bank == bank).collect();
        for index in (0..4).filter(|_| !samples.is_empty()) {
            let values = samples.iter().map(|sample| i64::from(sample.values[index]));
            let name = counter_name(traced.trace, 4 * usize::from(bank) + index);
            table.push(traced.dispatch().into_iter().chain(row![
                &name,
                values.clone().sum::<i64>(),
                values.max(),
                samples.len()
            ]));
        }
    }
    table
}
