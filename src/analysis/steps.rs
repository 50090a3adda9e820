//! Each step's time and kernels, the mean step, and what is left out of the mean and of the steady state.

use super::filtered_part::{passing_activities, range_of};
use super::kernels::tally_columns;
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::{Part, StepState, StepTime, WorkByStep};
use crate::run::{overlaps, step_number};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::TOTALS, Reads::AndFilters, has_steps, totals),
    Analysis::new(TableId::STEPS, Reads::AndFilters, has_steps, steps),
];

fn has_steps(part: &Part) -> bool {
    !part.steps().is_empty()
}

/// A step that passes the filter.
pub struct PassingStep<'a> {
    pub step: &'a StepTime,
    /// The range holds all of its time.
    pub is_inside: bool,
    pub is_in_mean: bool,
}

pub fn passing_steps<'a>(part: &'a Part, scope: &Scope) -> Vec<PassingStep<'a>> {
    let (chosen, range) = (scope.filter().step.as_deref(), range_of(part, scope));
    let passes = |step: &&StepTime| {
        chosen.is_none_or(|name| part.strings.text(step.name) == name)
            && overlaps((step.host_start, step.finish), range)
    };
    let passing = |step: &'a StepTime| {
        let is_inside = range.0 <= step.begin && step.finish <= range.1;
        // A warm-up step that is asked for by name is the only one, and so its own mean.
        let counts = step.state == StepState::Counted || (chosen.is_some() && step.state.is_whole());
        PassingStep { step, is_inside, is_in_mean: is_inside && counts }
    };
    part.step_times().iter().filter(passes).map(passing).collect()
}

fn totals(part: &Part, scope: &Scope) -> Table {
    let steps = passing_steps(part, scope);
    let count_and_time = |is_wanted: &dyn Fn(&PassingStep) -> bool| {
        let wanted = steps.iter().filter(|it| is_wanted(it));
        wanted.fold((0usize, 0i128), |(count, time), it| (count + 1, time + i128::from(it.step.time())))
    };
    let (all, all_ns) = count_and_time(&|it| it.is_inside && it.step.state != StepState::Stub);
    let (in_mean, in_mean_ns) = count_and_time(&|it| it.is_in_mean);
    let (warm_up, warm_up_ns) = count_and_time(&|it| !it.is_in_mean && it.step.state == StepState::WarmUp);
    let (incomplete, incomplete_ns) = count_and_time(&|it| !it.step.state.is_whole());
    let sum = |id, label, unit| Column::sum(id, label, unit).hidden();
    let most = |id, label, unit| Column::new(id, label, unit, Merge::Max).hidden();
    Table::single(
        TableId::TOTALS,
        [
            (Column::ratio("step_ns", "Mean step", Unit::Nanos, "mean_steps_ns", "mean_steps"), Value::Unknown),
            (sum("steps", "Steps of all ranks", Unit::Count), all.into()),
            (sum("steps_ns", "Time in steps", Unit::Nanos), all_ns.into()),
            (sum("mean_steps", "Steps in the mean", Unit::Count), in_mean.into()),
            (sum("mean_steps_ns", "Time of the steps in the mean", Unit::Nanos), in_mean_ns.into()),
            (most("warm_up_steps", "Warm-up steps", Unit::Count), warm_up.into()),
            (most("warm_up_ns", "Time in warm-up", Unit::Nanos), warm_up_ns.into()),
            (most("incomplete_steps", "Steps that are not whole", Unit::Count), incomplete.into()),
            (most("incomplete_steps_ns", "Time in those", Unit::Nanos), incomplete_ns.into()),
        ],
    )
}

pub fn steps(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::key("name", "Step", Unit::Name),
        Column::same("number", "Number", Unit::Id).hidden(),
        Column::new("time_ns", "Time", Unit::Nanos, Merge::Max),
        Column::new("wall_ns", "On the host", Unit::Nanos, Merge::Max),
        Column::new("whole", "Whole", Unit::Flag, Merge::Min),
        Column::new("left_out", "Not in the mean", Unit::Word, Merge::WithMax { of: "state".into() }),
        Column::new("state", "State", Unit::Id, Merge::Max).hidden(),
    ];
    let columns = columns.into_iter().chain(tally_columns("Kernels", "Kernel time"));
    let mut table = Table::new(TableId::STEPS, Order::ascending("number"), columns);
    let mut work = WorkByStep::default();
    match scope.filter().cuts_parts() {
        true => part.add_step_work(passing_activities(part, scope).rows(), &mut work),
        false => work = part.step_work(),
    }
    let kernels_of = |step: StringId| {
        let work = work.get(&step).copied().unwrap_or_default();
        let is_known = work.kernels == 0 || work.timed_kernels > 0;
        row![work.kernels, is_known.then_some(work.kernel_ns), work.timed_kernels]
    };
    for PassingStep { step, is_inside, .. } in passing_steps(part, scope) {
        let name = part.strings.text(step.name);
        let (time, wall) = is_inside.then(|| (step.time(), step.wall())).unzip();
        let state = row![step.state.is_whole(), step.state.reason(), step.state as u8];
        table.push(row![name, step_number(name), time, wall].into_iter().chain(state).chain(kernels_of(step.name)));
    }
    if work.get(&StringId::NONE).is_some_and(|outside| outside.kernels > 0) {
        table.push([Value::Unknown; 7].into_iter().chain(kernels_of(StringId::NONE)));
    }
    table
}
