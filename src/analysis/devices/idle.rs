//! What the host does while a GPU waits for it, and which of its calls let the GPU's queue run dry.

use super::{has_timeline, nanos};
use crate::analysis::Scope;
use crate::model::sweep::{Cause, HostGap, KERNEL_GAP_NS};
use crate::model::{Part, SpanKind, Spans};
use crate::row;
use crate::sorting::{by_time, gallop};
use crate::strings::StringId;
use crate::table::{Column, Order, Table, Unit};

/// A runtime call with one of these in its name can wait for the GPU.
const BLOCKING_WORDS: [&str; 3] = ["synchronize", "memcpy", "free"];
/// The operator around a blocking call is looked for among this many spans before it.
const NEAR_SPANS: usize = 64;
/// Gaps past this many whose calls begin in the same nanosecond stay unnamed.
const MOST_AT_ONCE: usize = 256;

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

/// The gaps in which a GPU waits for the host, found by the call that ends them.
struct HostGaps<'a> {
    part: &'a Part,
    /// The starts of their calls in order, each with the gap's position until it is taken.
    calls: Vec<(i64, u32)>,
    /// Where the latest call was found. A thread's next call is just after it.
    cursor: usize,
}

const TAKEN: u32 = u32::MAX;

impl<'a> HostGaps<'a> {
    fn of(part: &'a Part) -> Self {
        let mut calls: Vec<_> = part.device_times().host_gaps.iter().map(|gap| gap.call_start).zip(0..).collect();
        by_time(&mut calls);
        Self { part, calls, cursor: 0 }
    }

    /// Gives each gap once, though two threads may call at the same moment. A graph's launch can end several.
    fn take_ended_by(&mut self, call: usize) -> Option<&'a HostGap> {
        let (start, name) = (self.part.spans.start[call], self.part.spans.name[call]);
        let is_passed = self.cursor > 0 && self.calls[self.cursor - 1].0 >= start;
        let from = if is_passed { 0 } else { self.cursor };
        self.cursor = from + gallop(&self.calls[from..], 1, |&(time, _)| time < start);
        let (gaps, names) = (&self.part.device_times().host_gaps, &self.part.activities.call);
        let mut at_once =
            self.calls[self.cursor..].iter_mut().take_while(|(time, _)| *time == start).take(MOST_AT_ONCE);
        let (_, gap) = at_once.find(|(_, gap)| *gap != TAKEN && names[gaps[*gap as usize].activity] == name)?;
        Some(&gaps[std::mem::replace(gap, TAKEN) as usize])
    }
}

/// Goes back through a gap from the call that ends it. Each moment is put down to the outermost span that was over
/// before the call, else to the innermost around the call. That names `next(loader)` rather than `main` or `add`.
fn explain(spans: &Spans, gap: &HostGap, call: usize, open: &[usize], elders: &[Option<u32>], idle: &mut [i64]) {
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
        while spans.kind[row] == SpanKind::Call
            && let Some(gap) = gaps.take_ended_by(row)
        {
            explain(spans, gap, row, open, &elders, &mut idle);
        }
    });
    let columns = vec![
        Column::key("name", "The host is in", Unit::Name),
        Column::key("cause", "Cause", Unit::Text),
        Column::total("GPU idle"),
        Column::share("total_ns"),
    ];
    let mut table = Table::new("idle", Order::descending("total_ns"), columns);
    let waits = |cause: Cause| part.device_times().devices.iter().map(move |it| it.times.waits[cause as usize]);
    let mut unnamed = Cause::ALL.map(|cause| waits(cause).fold(0, i64::saturating_add));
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
        while let Some(gap) = gaps.take_ended_by(row) {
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
