//! What the host does while a GPU waits for it, and which of its calls let the GPU's queue run dry.

use super::sweep::{By, Cause, KERNEL_GAP_NS, sweep};
use super::{has_timeline, nanos};
use crate::analysis::Scope;
use crate::model::{Part, SpanKind, Spans};
use crate::row;
use crate::strings::StringId;
use crate::table::{Column, Order, Table, Unit};
use foldhash::HashMap;

/// A runtime call with one of these in its name can wait for the GPU.
const BLOCKING_WORDS: [&str; 3] = ["synchronize", "memcpy", "free"];
/// The operator around a blocking call is looked for among this many spans before it.
const NEAR_SPANS: usize = 64;

pub fn has_launch_calls(part: &Part) -> bool {
    part.activities.call_start.iter().any(Option::is_some) && has_timeline(part)
}

/// For each string, whether it is the name of a call that can block.
fn blocking_names(part: &Part) -> Vec<Option<bool>> {
    let mut blocks = vec![None; part.strings.len()];
    for (name, _) in part.spans.name.iter().zip(&part.spans.kind).filter(|(_, kind)| **kind == SpanKind::Call) {
        blocks[name.index()].get_or_insert_with(|| {
            let name = part.strings.text(*name).to_ascii_lowercase();
            BLOCKING_WORDS.iter().any(|word| name.contains(word))
        });
    }
    blocks
}

pub fn has_blocking_calls(part: &Part) -> bool {
    has_launch_calls(part) && blocking_names(part).contains(&Some(true))
}

/// A gap that ends with work which the host had not launched when the gap began.
struct Gap {
    from: i64,
    until: i64,
    /// Another that the same call ends, as a graph's launch can on several GPUs.
    next: Option<usize>,
}

/// The gaps in which a GPU waits for the host, found by the call that ends them.
struct HostGaps {
    gaps: Vec<Gap>,
    by_call: HashMap<(i64, StringId), usize>,
    /// Of all gaps, by [`Cause`].
    waits: [i64; 3],
}

impl HostGaps {
    fn of(part: &Part) -> Self {
        let mut found = Self { gaps: Vec::new(), by_call: HashMap::default(), waits: [0; 3] };
        sweep(part, By::Device, &mut |turn| {
            let wait = &mut found.waits[turn.cause as usize];
            *wait = wait.saturating_add(turn.gap.max(0));
            if let (Cause::Host, 1.., Some(call)) = (turn.cause, turn.gap, part.activities.call_start[turn.row]) {
                let next = found.by_call.insert((call, part.activities.call[turn.row]), found.gaps.len());
                found.gaps.push(Gap { from: turn.start - turn.gap, until: turn.start, next });
            }
        });
        found
    }

    /// Gives each gap once, though two threads may call at the same moment.
    fn ended_by(&mut self, spans: &Spans, row: usize) -> impl Iterator<Item = &Gap> {
        let is_call = spans.kind[row] == SpanKind::Call;
        let first = is_call.then(|| self.by_call.remove(&(spans.start[row], spans.name[row]))).flatten();
        std::iter::successors(first.map(|at| &self.gaps[at]), |gap| gap.next.map(|at| &self.gaps[at]))
    }
}

/// Goes back through a gap from the call that ends it. Each moment is put down to the outermost span that was over
/// before the call, else to the innermost around the call. That names `next(loader)` rather than `main` or `add`.
fn explain(spans: &Spans, gap: &Gap, call: usize, open: &[usize], elders: &[Option<u32>], idle: &mut [i64]) {
    let mut until = gap.until;
    let mut back_to = |moment: i64, span: Option<usize>| {
        let from = moment.max(gap.from).min(until);
        if let Some(span) = span.filter(|&span| spans.kind[span] != SpanKind::Step) {
            let sum = &mut idle[spans.name[span].index()];
            *sum = sum.saturating_add(until - from);
        }
        until = from;
        until > gap.from
    };
    let (mut row, mut around) = (call, open.iter().rev().copied().peekable());
    while back_to(spans.start[row], Some(row)) {
        row = match elders[row].map(|elder| elder as usize) {
            Some(elder) => {
                back_to(spans.end(elder), around.peek().copied());
                elder
            }
            None if let Some(parent) = around.next() => parent,
            None => return,
        };
    }
}

pub fn idle(part: &Part, _: &Scope) -> Table {
    let (spans, mut gaps, mut idle) = (&part.spans, HostGaps::of(part), vec![0i64; part.strings.len()]);
    // For each span the one before it under the same parent, and the latest span at each depth.
    let (mut elders, mut latest) = (Vec::with_capacity(spans.len()), Vec::<u32>::new());
    spans.walk(|row, open| {
        elders.push(latest.get(open.len()).copied().filter(|&elder| spans.track[elder as usize] == spans.track[row]));
        latest.truncate(open.len());
        latest.push(row as u32);
        gaps.ended_by(spans, row).for_each(|gap| explain(spans, gap, row, open, &elders, &mut idle));
    });
    let columns = vec![
        Column::key("name", "The host is in", Unit::Name),
        Column::key("cause", "Cause", Unit::Text),
        Column::total("GPU idle"),
        Column::share("total_ns"),
    ];
    let (mut table, mut unnamed) = (Table::new("idle", Order::descending("total_ns"), columns), gaps.waits);
    for ((_, name), time) in part.strings.iter().zip(idle).filter(|(_, time)| *time > 0) {
        table.push(row![name, Cause::Host.title(), time]);
        unnamed[Cause::Host as usize] = unnamed[Cause::Host as usize].saturating_sub(time);
    }
    for (cause, time) in Cause::ALL.into_iter().zip(unnamed).filter(|(_, time)| *time > 0) {
        table.push(row![None::<&str>, cause.title(), time]);
    }
    table
}

/// The outermost operator around a call, which is the one that the user wrote; else the innermost named range.
fn caller(spans: &Spans, call: usize) -> StringId {
    let near = call.saturating_sub(NEAR_SPANS)..call;
    let mut around = near.filter(|&row| spans.track[row] == spans.track[call] && spans.end(row) > spans.start[call]);
    let operator = around.clone().find(|&row| spans.kind[row] == SpanKind::Operator);
    let range = || around.rfind(|&row| spans.kind[row] == SpanKind::Annotation);
    operator.or_else(range).map_or(StringId::NONE, |row| spans.name[row])
}

/// A call that blocks until the GPU runs dry costs the host its lead. Had it not blocked, the gaps that follow would
/// have been shorter, by the time that it blocked at most.
pub fn syncs(part: &Part, _: &Scope) -> Table {
    let (spans, mut gaps, blocks) = (&part.spans, HostGaps::of(part), blocking_names(part));
    // A call's row, how long it blocked, and the idle time put down to it.
    let mut drains: Vec<(usize, i64, i64)> = Vec::new();
    let mut since_last_gap: Vec<usize> = Vec::new();
    for row in (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Call) {
        let is_same_thread = |other: usize| spans.track[other] == spans.track[row];
        for gap in gaps.ended_by(spans, row) {
            // The host's and the GPU's clocks agree only to some microseconds.
            let is_drain = |&call: &usize| {
                let lasts = spans.end(call).saturating_add(KERNEL_GAP_NS) >= gap.from;
                is_same_thread(call) && spans.start[call] < gap.from && lasts
            };
            if let Some(call) = since_last_gap.drain(..).find(is_drain) {
                drains.push((call, spans.end(call).min(gap.from) - spans.start[call], 0));
            }
            if let Some((_, blocked, idle)) = drains.last_mut().filter(|drain| is_same_thread(drain.0)) {
                *idle = idle.saturating_add(gap.until - gap.from).min(*blocked);
            }
        }
        if blocks[spans.name[row].index()] == Some(true) {
            since_last_gap.push(row);
        }
    }
    let columns = vec![
        Column::key("name", "Blocking call", Unit::Name),
        Column::key("caller", "Called in", Unit::Name),
        Column::calls(),
        nanos("blocked_ns", "Host blocked"),
        Column::total("GPU idle after"),
    ];
    let mut table = Table::new("syncs", Order::descending("total_ns"), columns);
    for (call, blocked, idle) in drains {
        let (name, caller) = (part.strings.text(spans.name[call]), part.strings.get(caller(spans, call)));
        table.push(row![name, caller, 1, blocked, idle]);
    }
    table
}
