//! The ranks of a job side by side: each one's GPU time, as a whole and step by step.

use super::{has_timeline, nanos};
use crate::analysis::Scope;
use crate::analysis::kernels::step_number;
use crate::model::Part;
use crate::model::sweep::{By, Times, sweep};
use crate::row;
use crate::strings::StringId;
use crate::table::{Column, Order, Table, Unit, Value};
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

fn table(name: &str, order: Order, own_columns: Vec<Column>) -> Table {
    let mut columns = vec![Column::key("rank", "Rank", Unit::Id)];
    columns.extend(own_columns);
    columns.extend([
        nanos("compute_ns", "Compute"),
        nanos("communication_ns", "Communication"),
        nanos("wait_ns", "GPU idle"),
        Column::sum("collectives", "Collectives", Unit::Count),
    ]);
    Table::new(name, order, columns)
}

/// The values of the columns that both tables end with. They are unknown where no GPU work is timed.
fn gpu_values(times: Option<&[Times]>) -> [Value<'static>; 4] {
    let amounts: [fn(&Times) -> i64; 4] =
        [Times::compute, Times::communication, Times::idle, |it| it.collectives as i64];
    amounts.map(|amount| sum(times, amount))
}

fn sum(times: Option<&[Times]>, amount: fn(&Times) -> i64) -> Value<'static> {
    times.map(|times| times.iter().map(amount).fold(0, i64::saturating_add)).into()
}

pub fn ranks(part: &Part, _: &Scope) -> Table {
    let columns = vec![
        Column::sum("steps", "Steps", Unit::Count).in_details(),
        nanos("wall_ns", "Time in steps").in_details(),
        Column::ratio("step_ns", "Mean step", Unit::Nanos, "wall_ns", "steps"),
        nanos("span_ns", "GPU time"),
    ];
    let mut table = table("ranks", Order::ByKey, columns);
    let times = has_timeline(part).then(|| Vec::from_iter(part.device_times().devices.iter().map(|it| it.times)));
    let wall = part.steps().iter().map(|&row| part.spans.duration[row]).reduce(i64::saturating_add);
    let own = row![part.rank(), part.steps().len(), wall, sum(times.as_deref(), Times::span)];
    table.push(own.into_iter().chain(gpu_values(times.as_deref())));
    table
}

/// An activity, and the gap before it, count in the step that launched it.
pub fn rank_steps(part: &Part, _: &Scope) -> Table {
    let columns = vec![
        Column::key("name", "Step", Unit::Name),
        Column::same("number", "Number", Unit::Id).hidden(),
        nanos("wall_ns", "Wall time"),
    ];
    let (mut table, is_timed) = (table("rank-steps", Order::ascending("number"), columns), has_timeline(part));
    let mut steps: HashMap<StringId, Times> = HashMap::default();
    sweep(part, By::Device, &mut |turn| steps.entry(part.activities.step[turn.row]).or_default().add(turn));
    for &row in part.steps() {
        // A step that several threads mark has several rows, which add up, so only the first takes its GPU time.
        let (step, wall) = (part.spans.name[row], part.spans.duration[row]);
        let (name, times) = (part.strings.text(step), steps.remove(&step).unwrap_or_default());
        let number = step_number(name);
        table.push(row![part.rank(), name, number, wall].into_iter().chain(gpu_values(is_timed.then_some(&[times]))));
    }
    table
}
