//! The iterations of a serving engine: one by one, by phase, and by phase and class.
//!
//! Every tensor-parallel rank records the same iterations, so counts of requests and tokens do not add up over ranks.

use super::classes::LaunchSum;
use super::filtered_part::{coverage, passing_activities, range_of};
use super::kernels::tally_columns;
use super::{Analysis, Reads, Scope};
use crate::model::intervals::Intervals;
use crate::model::{ActivityKind, Class, Iteration, Part, ServingPhase, StepMark, step_at};
use crate::run::overlaps;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::ITERATIONS, Reads::AndFilters, has_iterations, iterations),
    Analysis::new(TableId::ITERATION_PHASES, Reads::AndFilters, has_iterations, phases),
    Analysis::new(TableId::ITERATION_CLASSES, Reads::AndFilters, has_iterations, classes),
    Analysis::new(TableId::TOTALS, Reads::AndFilters, |part| part.iterations_are_steps, totals),
];

/// In a longer pause between two iterations, the server has no requests.
const LONGEST_SCHEDULING_NS: i64 = 50_000_000;

fn has_iterations(part: &Part) -> bool {
    !part.iterations.is_empty()
}

/// For each activity, the position of the iteration that holds its launch call.
pub fn iterations_of_activities(part: &Part) -> Vec<Option<usize>> {
    let marks: Vec<StepMark> = part.iterations.iter().map(|it| StepMark { span: it.span, name: it.name }).collect();
    part.activities.call_start.iter().map(|&time| step_at(&part.spans, &marks, time?)).collect()
}

/// An iteration that passes the filter.
struct TimedIteration<'a> {
    iteration: &'a Iteration,
    number: usize,
    /// The name that chooses it in a filter.
    step: Option<&'a str>,
    /// Unknown where the range cuts it.
    time: Option<i64>,
    is_whole: bool,
    /// From the previous iteration's finish to its own, which includes the scheduling between them.
    cycle: (i64, i64),
    kernels: Vec<usize>,
}

impl TimedIteration<'_> {
    /// Its time, if it is fit for a mean or a percentile.
    fn usable_time(&self) -> Option<i64> {
        self.time.filter(|_| self.is_whole)
    }
}

fn timed<'a>(part: &'a Part, scope: &Scope) -> Vec<TimedIteration<'a>> {
    let Part { spans, activities, .. } = part;
    let owners = iterations_of_activities(part);
    let mut last_ends = vec![i64::MIN; part.iterations.len()];
    for (row, owner) in owners.iter().enumerate() {
        if let Some((owner, (_, end))) = owner.zip(activities.interval(row)) {
            last_ends[owner] = last_ends[owner].max(end);
        }
    }
    let mut kernels = vec![Vec::new(); part.iterations.len()];
    for row in passing_activities(part, scope).rows().filter(|&row| activities.kind[row] == ActivityKind::Kernel) {
        if let Some(owner) = owners[row] {
            kernels[owner].push(row);
        }
    }

    let (range, chosen) = (range_of(part, scope), scope.filter().step.as_deref());
    let mut previous_finish = None;
    let mut passing = Vec::new();
    for (position, (iteration, kernels)) in part.iterations.iter().zip(kernels).enumerate() {
        let host_start = spans.start[iteration.span];
        let step = step_at(spans, part.steps(), host_start).map(|step| &part.step_times()[step]);
        // The first iteration begins no earlier than its step, which allows for work from before the recording.
        let earliest = previous_finish.or(step.map(|step| step.begin)).unwrap_or(i64::MIN);
        let begin = host_start.max(earliest);
        let finish = spans.end(iteration.span).max(last_ends[position]).max(begin);
        let cycle_start = previous_finish.filter(|&previous| begin.saturating_sub(previous) <= LONGEST_SCHEDULING_NS);
        previous_finish = Some(finish);

        let step_name = step.map(|step| part.strings.text(step.name));
        if overlaps((host_start, finish), range) && (chosen.is_none() || chosen == step_name) {
            passing.push(TimedIteration {
                iteration,
                number: position + 1,
                step: step_name,
                time: (range.0 <= begin && finish <= range.1).then(|| finish.saturating_sub(begin)),
                is_whole: step.is_none_or(|step| step.state.is_whole()),
                cycle: (cycle_start.unwrap_or(begin), finish),
                kernels,
            });
        }
    }
    passing
}

fn iterations(part: &Part, scope: &Scope) -> Table {
    let own_columns = [
        Column::key("name", "Iteration", Unit::Name),
        Column::same("number", "Number", Unit::Id).hidden(),
        Column::same("phase", "Phase", Unit::Word),
        Column::same("requests", "Requests", Unit::Count),
        Column::same("tokens", "Tokens", Unit::Count),
        Column::new("time_ns", "Time", Unit::Nanos, Merge::Max),
        Column::new("wall_ns", "On the host", Unit::Nanos, Merge::Max),
        Column::new("whole", "Whole", Unit::Flag, Merge::Min).in_details(),
        Column::same("step", "Step", Unit::Text).in_details(),
        Column::same("range", "Range", Unit::Text).in_details(),
    ];
    let columns = own_columns.into_iter().chain(tally_columns("Kernels", "Kernel time"));
    let mut table = Table::new(TableId::ITERATIONS, Order::ascending("number"), columns);
    for timed in timed(part, scope) {
        let Iteration { span, name, batch } = *timed.iteration;
        let mut sum = LaunchSum::default();
        for &row in &timed.kernels {
            sum.add(part.activities.duration[row]);
        }
        let (name, range) = (part.strings.text(name), part.strings.text(part.spans.name[span]));
        let wall = timed.time.map(|_| part.spans.duration[span]);
        let values = row![
            name,
            timed.number,
            batch.phase.name(),
            batch.requests,
            batch.tokens,
            timed.time,
            wall,
            timed.is_whole,
            timed.step,
            range
        ];
        table.push(values.into_iter().chain(sum.values()));
    }
    table
}

fn phases(part: &Part, scope: &Scope) -> Table {
    let percentile =
        |id, label, percent| Column::new(id, label, Unit::Nanos, Merge::Percentile { of: "times".into(), percent });
    let columns = [
        Column::key("name", "Phase", Unit::Name),
        Column::new("iterations", "Iterations", Unit::Count, Merge::Max),
        Column::new("tokens", "Tokens", Unit::Count, Merge::Max),
        percentile("median_ns", "Median", 50.0),
        percentile("p95_ns", "95th pct", 95.0),
        Column::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "calls"),
        Column::ratio("host_wait_pct", "GPU waits for the host", Unit::Percent, "host_wait_ns", "cycle_ns"),
        Column::sum("calls", "Iterations of all ranks", Unit::Count).hidden(),
        Column::total("Time on all ranks").in_details(),
        Column::sum("cycle_ns", "With the time between iterations", Unit::Nanos).in_details(),
        Column::sum("host_wait_ns", "Waiting for the host", Unit::Nanos).in_details(),
        Column::sum("kernels", "Kernels", Unit::Count).hidden(),
        Column::sum("graph_kernels", "Kernels from graphs", Unit::Count).hidden(),
        Column::sum("times", "Times", Unit::Samples).hidden(),
    ];
    let mut table = Table::new(TableId::ITERATION_PHASES, Order::descending("total_ns"), columns);
    let (timed, device_times) = (timed(part, scope), part.device_times(coverage(part, scope)));
    for phase in [ServingPhase::Prefill, ServingPhase::Decode, ServingPhase::Mixed] {
        let is_usable = |timed: &&TimedIteration| timed.iteration.batch.phase == phase && timed.usable_time().is_some();
        let of_phase: Vec<&TimedIteration> = timed.iter().filter(is_usable).collect();
        if of_phase.is_empty() {
            continue;
        }
        let times: Vec<i64> = of_phase.iter().filter_map(|timed| timed.time).collect();
        let total: i128 = times.iter().map(|&time| i128::from(time)).sum();
        let tokens: Option<i64> = of_phase.iter().map(|timed| timed.iteration.batch.tokens).sum();
        let cycles: Intervals = of_phase.iter().map(|timed| timed.cycle).collect();
        let cycle_ns: i128 = of_phase.iter().map(|timed| i128::from(timed.cycle.1) - i128::from(timed.cycle.0)).sum();
        let mut waited = 0i128;
        for gap in &device_times.host_gaps {
            cycles.split((gap.from, gap.until), |(from, to), is_inside| {
                waited += if is_inside { i128::from(to - from) } else { 0 }
            });
        }
        let host_wait = waited.checked_div(device_times.devices.len() as i128);
        let kernels = || of_phase.iter().flat_map(|timed| &timed.kernels);
        let from_graphs = kernels().filter(|&&row| part.activities.is_from_graph[row]).count();
        table.push(row![
            phase.name(),
            times.len(),
            tokens,
            times.len(),
            total,
            cycle_ns,
            host_wait,
            kernels().count(),
            from_graphs,
            &times[..]
        ]);
    }
    table
}

fn classes(part: &Part, scope: &Scope) -> Table {
    let mut sums: HashMap<(ServingPhase, Class), LaunchSum> = HashMap::default();
    let mut phase_totals: HashMap<ServingPhase, i128> = HashMap::default();
    for timed in timed(part, scope) {
        let phase = timed.iteration.batch.phase;
        for row in timed.kernels {
            sums.entry((phase, part.activities.class[row])).or_default().add(part.activities.duration[row]);
            *phase_totals.entry(phase).or_default() += i128::from(part.activities.duration[row].unwrap_or(0));
        }
    }
    let columns = [
        Column::key("path", "Phase and class", Unit::Path),
        Column::total("Kernel time"),
        Column::share("total_ns"),
        Column::same("tone", "Colour", Unit::Id).hidden(),
    ];
    let mut table = Table::new(TableId::ITERATION_CLASSES, Order::Tree("total_ns".into()), columns);
    for (phase, total) in phase_totals {
        table.push(row![phase.name(), total, super::phases::Tone::Waiting as u8]);
    }
    for ((phase, class), sum) in sums {
        let class = part.class_name(class);
        table.push(row![&crate::base::child_path(phase.name(), class), sum.total_ns, super::phases::class_tone(class)]);
    }
    table
}

/// The work behind the mean iteration, by which the gate tells whether two means can be compared.
fn totals(part: &Part, scope: &Scope) -> Table {
    let timed = timed(part, scope);
    let batches = || timed.iter().filter(|timed| timed.usable_time().is_some()).map(|timed| timed.iteration.batch);
    let decodes = batches().filter(|batch| batch.phase == ServingPhase::Decode).count();
    let tokens: Option<i64> = batches().map(|batch| batch.tokens).sum();
    let sum = |id, label, value: Value<'static>| (Column::sum(id, label, Unit::Count).hidden(), value);
    Table::single(
        TableId::TOTALS,
        [
            sum("decodes", "Decode iterations in the mean", decodes.into()),
            sum("tokens", "Tokens in the mean", tokens.into()),
        ],
    )
}
