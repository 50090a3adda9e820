//! The host's calls that wait until the GPU has run dry.
//!
//! Such a call costs the host its lead. Had it not blocked, the gaps that follow would have been shorter, by the time
//! that it blocked at most.

use super::idle::has_launch_calls;
use super::{nanos, with_steady_state};
use crate::analysis::Scope;
use crate::base::StringId;
use crate::model::calls::CallKind;
use crate::model::sweep::{DeviceTimes, HostGap, KERNEL_GAP_NS};
use crate::model::{Part, SpanKind};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

/// A copy call that only queues its copy returns sooner than this.
const QUEUEING_NS: i64 = 50_000;
/// The host's and the GPU's clocks agree only to some microseconds.
const CLOCK_SLACK_NS: i64 = KERNEL_GAP_NS;

fn can_block(kind: CallKind) -> bool {
    matches!(kind, CallKind::DeviceSync | CallKind::Sync | CallKind::Copy)
}

pub fn has_blocking_calls(part: &Part) -> bool {
    has_launch_calls(part) && part.call_kinds().any(can_block)
}

/// The rows of the calls that wait for the GPU, in order. A copy call's name does not tell whether it does.
fn waiting_calls(part: &Part) -> Vec<usize> {
    let (Part { spans, activities, .. }, kinds) = (part, part.call_kinds());
    let mut copy_starts: HashMap<usize, i64> = HashMap::default();
    for row in (0..activities.len()).filter(|&row| kinds.get(activities.call[row]) == CallKind::Copy) {
        copy_starts.extend(activities.launch[row].get().zip(activities.start[row]));
    }
    let waits = |&call: &usize| match kinds.get(spans.name[call]) {
        CallKind::Copy => {
            // It waited if it was still there when its copy's turn came, and that took a while.
            let turn = copy_starts.get(&call).copied().unwrap_or(spans.end(call));
            let waited = turn.min(spans.end(call)).saturating_sub(spans.start[call]);
            turn <= spans.end(call).saturating_add(CLOCK_SLACK_NS) && waited > QUEUEING_NS
        }
        kind => can_block(kind),
    };
    (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Call).filter(waits).collect()
}

/// The outermost operator around a call, which is the one that the user wrote; else the innermost named range.
fn caller(part: &Part, call: usize) -> StringId {
    let of_kind = |kind| part.ancestors(call).filter(move |&row| part.spans.kind[row] == kind);
    let found = of_kind(SpanKind::Operator).last().or_else(|| of_kind(SpanKind::Annotation).next());
    found.map_or(StringId::NONE, |row| part.spans.name[row])
}

/// A call during which the GPU ran dry.
struct Drain {
    call: usize,
    blocked: i64,
    idle_after: i64,
}

pub fn syncs(part: &Part, scope: &Scope) -> Table {
    with_steady_state(part, scope, &["calls", "total_ns"], syncs_table)
}

fn syncs_table(part: &Part, times: &DeviceTimes) -> Table {
    let spans = &part.spans;
    let mut gaps: Vec<(usize, &HostGap)> = times.host_gaps.iter().filter_map(|it| Some((it.call.get()?, it))).collect();
    gaps.sort_by_key(|&(launch, _)| launch);
    let mut waiting = waiting_calls(part).into_iter().peekable();
    let mut drains: Vec<Drain> = Vec::new();
    for (launch, gap) in gaps {
        let is_same_thread = |call: usize| spans.track[call] == spans.track[launch];
        let mut drained_by = None;
        while let Some(call) = waiting.next_if(|&call| call < launch) {
            let lasts = spans.end(call).saturating_add(CLOCK_SLACK_NS) >= gap.dry_since;
            if is_same_thread(call) && spans.start[call] < gap.dry_since && lasts {
                drained_by.get_or_insert(call);
            }
        }
        if let Some(call) = drained_by {
            drains.push(Drain { call, blocked: spans.end(call).min(gap.dry_since) - spans.start[call], idle_after: 0 });
        }
        if let Some(drain) = drains.last_mut().filter(|drain| is_same_thread(drain.call)) {
            drain.idle_after = drain.idle_after.saturating_add(gap.until - gap.from).min(drain.blocked);
        }
    }
    let columns = vec![
        Column::key("name", "Blocking call", Unit::Name),
        Column::key("caller", "Called in", Unit::Name),
        Column::calls(),
        nanos("blocked_ns", "Host blocked"),
        Column::total("GPU idle after"),
    ];
    let mut table = Table::new(TableId::SYNCS, Order::descending("total_ns"), columns);
    for Drain { call, blocked, idle_after } in drains {
        let (name, caller) = (part.strings.text(spans.name[call]), part.strings.get(caller(part, call)));
        table.push(row![name, caller, 1, blocked, idle_after]);
    }
    table
}
