//! Selecting one event, and finding the launch call, operator and kernels that belong with it.

use super::Events;
use super::arguments::arguments;
use super::search::Shown;
use crate::analysis::timeline::{PickedEvent, SliceShape, TimelineData};
use crate::model::{ActivityKind, EventLane, LaneKind, Part, SpanKind};
use crate::view::{Direction, EventId, EventKind, Lead, Pick, Slice, Target};

/// The launch of a graph can have thousands of kernels.
const MAX_ARROWS: usize = 200;

/// An event's lane, and its row.
type Located<'a> = (&'a Shown<'a>, u32);

fn kind_of(lane: &EventLane) -> Option<EventKind> {
    match lane.kind {
        LaneKind::Activities => Some(EventKind::Activity),
        LaneKind::Spans => Some(EventKind::Span),
        LaneKind::Instants => Some(EventKind::Instant),
        LaneKind::BuildSteps => Some(EventKind::BuildStep),
        LaneKind::Samples => None,
    }
}

/// This part's best event for a pick, and how many the search finds before it and in all.
pub fn pick(events: &Events, shown: &[Shown], pick: Pick) -> TimelineData {
    let is_backwards = pick.direction == Direction::Backwards;
    let place = |(it, row): Located| (events.start(it.lane, row), it.id);
    let mut data = TimelineData::default();
    let mut best: Option<Located> = None;
    for it in shown.iter().filter(|it| kind_of(it.lane).is_some()) {
        let rows = it.found.unwrap_or(&it.lane.rows);
        let before = rows.partition_point(|&row| place((it, row)) < (pick.start, pick.lane));
        let through = rows.partition_point(|&row| place((it, row)) <= (pick.start, pick.lane));
        data.found_before += if is_backwards { before } else { through };
        data.found += rows.len();
        let candidate = match pick.direction {
            Direction::Here => starting_at(events, it.lane, pick.start).filter(|_| it.id == pick.lane),
            Direction::Forwards => rows.get(through).copied(),
            Direction::Backwards => rows[..before].last().copied(),
        };
        if let Some(candidate) = candidate.map(|row| (it, row))
            && best.is_none_or(|best| (place(candidate) < place(best)) != is_backwards)
        {
            best = Some(candidate);
        }
    }
    data.picks.extend(best.and_then(|best| describe(events, shown, best)));
    data
}

pub fn event(events: &Events, shown: &[Shown], EventId { kind, row, .. }: EventId) -> TimelineData {
    let picked = locate(events, shown, kind, row as usize).and_then(|located| describe(events, shown, located));
    TimelineData { picks: Vec::from_iter(picked), ..TimelineData::default() }
}

fn starting_at(events: &Events, lane: &EventLane, start: i64) -> Option<u32> {
    let at = lane.rows.partition_point(|&row| events.start(lane, row) < start);
    lane.rows.get(at).copied().filter(|&row| events.start(lane, row) == start)
}

/// Nothing for a row that does not exist, or whose lane the filter hides.
fn locate<'a>(events: &Events, shown: &'a [Shown], kind: EventKind, row: usize) -> Option<Located<'a>> {
    let part = events.part;
    let start = match kind {
        EventKind::Activity => (*part.activities.start.get(row)?)?,
        EventKind::Span => *part.spans.start.get(row)?,
        EventKind::Instant => *part.marks.time.get(row)?,
        EventKind::BuildStep => part.build_steps().get(row)?.start,
    };
    let start = start.saturating_add(events.shift);
    let mut lanes = shown.iter().filter(|it| kind_of(it.lane) == Some(kind));
    lanes.find(|it| starting_at(events, it.lane, start) == Some(row as u32)).map(|it| (it, row as u32))
}

/// The activities that a call launched, or that the calls inside an operator did.
fn launched_by(part: &Part, span: usize) -> impl Iterator<Item = usize> {
    let spans = &part.spans;
    let is_inside = |&row: &usize| spans.track[row] == spans.track[span] && spans.start[row] < spans.end(span);
    let calls = match spans.kind[span] {
        SpanKind::Operator => span..span + 1 + (span + 1..spans.len()).take_while(is_inside).count(),
        _ => span..span + 1,
    };
    let launches = part.activities.launch.iter().enumerate();
    launches.filter(move |(_, launch)| launch.get().is_some_and(|call| calls.contains(&call))).map(|(row, _)| row)
}

fn describe(events: &Events, shown: &[Shown], (it, row): Located) -> Option<PickedEvent> {
    let (part, kind) = (events.part, kind_of(it.lane)?);
    let id = |kind, row: usize| EventId { part: part.info.id, kind, row: row as u32 };
    let slice = |(Shown { id, lane, .. }, row): Located| -> Slice {
        let (start, duration) = (events.start(lane, row), events.duration(lane, row));
        let shape =
            SliceShape { duration: Some(duration), ..SliceShape::over(start..events.end(lane, row).max(start)) };
        shape.into_slice(*id, events.hue(lane, row), 0)
    };
    let at = row as usize;
    let call = (kind == EventKind::Activity).then(|| part.activities.launch[at].get()).flatten();
    let own_span = (kind == EventKind::Span).then_some(at);
    let launched = own_span.into_iter().flat_map(|span| launched_by(part, span));
    let effects: Vec<Located> =
        launched.filter_map(|row| locate(events, shown, EventKind::Activity, row)).take(MAX_ARROWS).collect();
    let cause = call.and_then(|call| locate(events, shown, EventKind::Span, call));
    let is_operator = |&span: &usize| part.spans.kind[span] == SpanKind::Operator;
    let operator = call.or(own_span).and_then(|span| part.ancestors(span).find(is_operator));

    let is_kernel = kind == EventKind::Activity && part.activities.kind[at] == ActivityKind::Kernel;
    let leads = [
        ("Details", is_kernel.then(|| Target::Launch(id(kind, at)))),
        ("Go to its call", call.map(|call| Target::Slice(id(EventKind::Span, call)))),
        ("Go to its work", effects.first().map(|&(_, row)| Target::Slice(id(EventKind::Activity, row as usize)))),
        (
            if own_span.as_ref().is_some_and(is_operator) { "Go to the outer operator" } else { "Go to its operator" },
            operator.map(|span| Target::Slice(id(EventKind::Span, span))),
        ),
    ];
    let (name, note, table) = events.words(it.lane, row);
    Some(PickedEvent {
        event: id(kind, at),
        slice: slice((it, row)),
        name: name.into(),
        note: note.into(),
        table,
        causes: cause.into_iter().map(slice).collect(),
        effects: effects.into_iter().map(slice).collect(),
        arguments: arguments(part, kind, at),
        leads: leads.into_iter().filter_map(|(label, target)| Some(Lead::new(label, target?))).collect(),
    })
}
