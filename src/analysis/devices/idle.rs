//! What the host does while a GPU waits for it.

use super::{has_timeline, with_steady_state};
use crate::analysis::Scope;
use crate::model::sweep::{Cause, DeviceTimes, HostGap};
use crate::model::{Part, SpanKind};
use crate::table::{Column, Order, Table, TableId, Unit, row};

pub fn has_launch_calls(part: &Part) -> bool {
    part.activities.call_start.iter().any(Option::is_some) && has_timeline(part)
}

/// The span before this one under the same parent.
fn previous_sibling(part: &Part, span: usize) -> Option<usize> {
    let (parents, tracks) = (part.span_parents(), &part.spans.track);
    let mut row = span.checked_sub(1).filter(|&row| tracks[row] == tracks[span])?;
    while parents[row] != parents[span] {
        row = parents[row].get().filter(|&parent| Some(parent) > parents[span].get())?;
    }
    Some(row)
}

/// Goes back through a gap from the call that ends it. Each moment is put down to the outermost span that was over
/// before the call, else to the innermost around the call. That names `next(loader)` rather than `main` or `add`.
fn blame(part: &Part, gap: &HostGap, call: usize, idle_by_name: &mut [i64]) {
    let spans = &part.spans;
    let mut until = gap.until;
    // Blames a span for the time from a moment up to what is blamed already, and says whether any of the gap is left.
    let mut back_to = |moment: i64, span: Option<usize>| {
        let from = moment.clamp(gap.from, until);
        if let Some(span) = span.filter(|&span| spans.kind[span] != SpanKind::Step) {
            let sum = &mut idle_by_name[spans.name[span].index()];
            *sum = sum.saturating_add(until - from);
        }
        until = from;
        until > gap.from
    };
    let mut row = call;
    while back_to(spans.start[row], Some(row)) {
        let parent = part.span_parents()[row].get();
        row = match (previous_sibling(part, row), parent) {
            (Some(sibling), _) => {
                back_to(spans.end(sibling), parent);
                sibling
            }
            (None, Some(parent)) => parent,
            (None, None) => return,
        };
    }
}

pub fn idle(part: &Part, scope: &Scope) -> Table {
    with_steady_state(part, scope, &["total_ns"], idle_table)
}

fn idle_table(part: &Part, times: &DeviceTimes) -> Table {
    let mut idle_by_name = vec![0i64; part.strings.len()];
    for gap in &times.host_gaps {
        if let Some(call) = gap.call.get() {
            blame(part, gap, call, &mut idle_by_name);
        }
    }
    let columns = vec![
        Column::key("name", "The host is in", Unit::Name),
        Column::key("cause", "Cause", Unit::Text),
        Column::total("GPU idle"),
        Column::share("total_ns"),
    ];
    let mut table = Table::new(TableId::IDLE, Order::descending("total_ns"), columns);
    let waits = |cause: Cause| times.devices.iter().map(move |(_, times)| times.waits[cause as usize]);
    let mut unnamed = Cause::ALL.map(|cause| waits(cause).fold(0, i64::saturating_add));
    for ((_, name), time) in part.strings.iter().zip(idle_by_name).filter(|(_, time)| *time > 0) {
        table.push(row![name, Cause::Host.title(), time]);
        unnamed[Cause::Host as usize] = unnamed[Cause::Host as usize].saturating_sub(time);
    }
    for (cause, time) in Cause::ALL.into_iter().zip(unnamed).filter(|(_, time)| *time > 0) {
        table.push(row![None::<&str>, cause.title(), time]);
    }
    table
}
