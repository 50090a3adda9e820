//! A build system's steps, and how many ran at once.

use crate::analysis::Scope;
use crate::model::{Part, Step};
use crate::run::overlaps;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};

const SLICES: i64 = 80;

pub fn applies(part: &Part) -> bool {
    !part.build_steps().is_empty()
}

pub fn has_last_run(part: &Part) -> bool {
    part.build_steps().iter().any(|step| step.in_last_run && step.duration > 0)
}

/// A time of the last run during which no step starts or ends.
struct Stretch {
    start: i64,
    end: i64,
    running: usize,
    /// The step that runs, if only one does.
    alone: Option<usize>,
}

fn stretches(steps: &[Step]) -> Vec<Stretch> {
    let timed = steps.iter().enumerate().filter(|(_, step)| step.in_last_run && step.duration > 0);
    let mut edges: Vec<(i64, bool, usize)> =
        timed.flat_map(|(at, step)| [(step.start, true, at), (step.start + step.duration, false, at)]).collect();
    edges.sort_unstable();
    let (mut running, mut mixed, mut stretches) = (0, 0, Vec::new());
    for pair in edges.windows(2) {
        let ((start, opens, step), end) = (pair[0], pair[1].0);
        running = if opens { running + 1 } else { running - 1 };
        // Each step is mixed in when it starts and out when it ends, which leaves the last one running.
        mixed ^= step;
        if end > start {
            stretches.push(Stretch { start, end, running, alone: (running == 1).then_some(mixed) });
        }
    }
    stretches
}

pub fn totals(part: &Part, _: &Scope) -> Table {
    let (steps, stretches) = (part.build_steps(), stretches(part.build_steps()));
    let sum = |only_last: bool| -> i128 {
        steps.iter().filter(|step| step.in_last_run || !only_last).map(|step| i128::from(step.duration)).sum()
    };
    let wall = stretches.first().zip(stretches.last()).map(|(first, last)| last.end - first.start);
    let peak = stretches.iter().map(|stretch| stretch.running).max();
    Table::single(
        TableId::TOTALS,
        [
            (Column::sum("last_run_ns", "Last Ninja run", Unit::Nanos), wall.into()),
            (
                Column::ratio("mean_running", "Steps at once", Unit::Number, "last_run_steps_ns", "last_run_ns"),
                0.into(),
            ),
            (Column::new("peak_running", "Most steps at once", Unit::Count, Merge::Max).in_details(), peak.into()),
            (Column::sum("last_run_steps_ns", "Steps of the last run", Unit::Nanos).in_details(), sum(true).into()),
            (Column::sum("build_steps", "Build steps", Unit::Count).in_details(), steps.len().into()),
            (Column::sum("build_steps_ns", "Time in build steps", Unit::Nanos).in_details(), sum(false).into()),
        ],
    )
}

pub fn steps(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::key("name", "Output", Unit::Text),
        Column::sum("duration_ns", "Duration", Unit::Nanos),
        Column::share("duration_ns"),
        Column::same("start_ns", "Start", Unit::Nanos),
        Column::sum("alone_ns", "Ran alone", Unit::Nanos),
        Column::same("other_outputs", "Other outputs", Unit::Text).in_details(),
        super::part_column(),
    ];
    let mut table = Table::new(TableId::BUILD_STEPS, Order::descending("duration_ns"), columns);
    let mut alone = vec![0; part.build_steps().len()];
    for stretch in stretches(part.build_steps()) {
        stretch.alone.into_iter().for_each(|step| alone[step] += stretch.end - stretch.start);
    }
    let range = scope.filter().range;
    let passes =
        |step: &Step| range.is_none_or(|it| step.in_last_run && overlaps((step.start, step.start + step.duration), it));
    for (step, alone) in part.build_steps().iter().zip(alone).filter(|(step, _)| passes(step)) {
        let others = (step.outputs.len() > 1).then(|| step.outputs[1..].join(", "));
        let [start, alone] = [step.start, alone].map(|time| step.in_last_run.then_some(time));
        table.push(row![&step.outputs[0], step.duration, start, alone, others.as_ref(), part.info.id.number()]);
    }
    table
}

/// The last run in even slices.
pub fn activity(part: &Part, _: &Scope) -> Table {
    let columns = [
        Column::key("start_ns", "From", Unit::Nanos),
        Column::key("end_ns", "To", Unit::Nanos),
        Column::sum("running", "Steps at once", Unit::Number),
        Column::sum("peak_running", "Most at once", Unit::Count),
    ];
    let mut table = Table::new(TableId::BUILD_ACTIVITY, Order::ByKey, columns);
    let stretches = stretches(part.build_steps());
    let Some((first, last)) = stretches.first().zip(stretches.last()) else { return table };
    let edge = |slice: i64| first.start + (last.end - first.start) * slice / SLICES;
    for (start, end) in (0..SLICES).map(|slice| (edge(slice), edge(slice + 1))) {
        let from = stretches.partition_point(|stretch| stretch.end <= start);
        let inside = || stretches[from..].iter().take_while(|stretch| stretch.start < end);
        let busy: f64 = inside().map(|it| (it.end.min(end) - it.start.max(start)) as f64 * it.running as f64).sum();
        table.push(row![start, end, busy / (end - start) as f64, inside().map(|stretch| stretch.running).max()]);
    }
    table
}
