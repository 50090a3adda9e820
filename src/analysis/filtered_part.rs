//! The events of a part that pass a filter, as a part that any analysis can read.
//!
//! A launch that overlaps the range stays whole, since its duration and counters describe it as one thing. A host's
//! span is cut to the range, since the outer ones last far longer than any range within them.

use super::Scope;
use super::filtering::Reads;
use super::metrics::aggregated;
use crate::model::intervals::{ALWAYS, Interval, NEVER, intersection};
use crate::model::sweep::Coverage;
use crate::model::{Activities, Part, RowRanges, SpanKind, SpanRow, Spans, StepTime};
use crate::run::overlaps;

/// The step that the filter names, if the part has it.
pub fn chosen_step<'a>(part: &'a Part, scope: &Scope) -> Option<&'a StepTime> {
    let name = part.strings.find(scope.filter().step.as_ref()?.as_bytes())?;
    part.step_times().iter().find(|step| step.name == name)
}

/// What the range and the steady state leave, on the part's own clock.
pub fn range_of(part: &Part, scope: &Scope) -> Interval {
    let (filter, offset) = (scope.filter(), scope.origin_ns.saturating_sub(part.clock_offset_ns));
    let range = filter.range.map_or(ALWAYS, |(from, to)| (from.saturating_add(offset), to.saturating_add(offset)));
    intersection(range, if filter.steady { part.steady_state().window } else { ALWAYS })
}

/// The time that the filter leaves of the host's events.
pub fn window(part: &Part, scope: &Scope) -> Interval {
    let of_step = match scope.filter().step {
        Some(_) => chosen_step(part, scope).map_or(NEVER, |step| (step.host_start, step.host_end)),
        None => ALWAYS,
    };
    intersection(range_of(part, scope), of_step)
}

/// The time that the filter leaves of the devices: a range's length, or a step's time, with any idle time at its edges.
pub fn coverage(part: &Part, scope: &Scope) -> Coverage {
    let filter = scope.filter();
    let mut window = range_of(part, scope);
    // Nothing is known of the time outside the recording.
    if filter.range.is_some() {
        window = intersection(window, part.kept_extent().unwrap_or(NEVER));
    }
    if filter.step.is_some() {
        window = intersection(window, chosen_step(part, scope).map_or(NEVER, |step| (step.begin, step.finish)));
    }
    Coverage { window, device: filter.device }
}

/// The rows of the activities that pass.
pub fn passing_activities(part: &Part, scope: &Scope) -> RowRanges {
    let (activities, filter, range) = (&part.activities, scope.filter(), range_of(part, scope));
    let step = filter.step.as_ref().map(|step| part.strings.find(step.as_bytes()));
    RowRanges::of(activities.len(), |row| {
        let interval = |start: i64| (start, start.saturating_add(activities.duration[row].unwrap_or(0)));
        step.is_none_or(|step| step == Some(activities.step[row]))
            && filter.device.is_none_or(|device| activities.device[row].map(i64::from) == Some(device))
            && (range == ALWAYS || activities.start[row].is_some_and(|start| overlaps(interval(start), range)))
    })
}

/// Rows keep their order.
pub fn filtered_part(part: &Part, scope: &Scope, reads: Reads) -> Part {
    let mut filtered = part.without_events();
    let window @ (from, to) = window(part, scope);
    if reads == Reads::HostEvents {
        filtered.spans = cut(spans_in(&part.spans, window), window);
        filtered.marks =
            part.marks.gathered(&RowRanges::of(part.marks.len(), |row| (from..to).contains(&part.marks.time[row])));
        return filtered;
    }

    let rows = passing_activities(part, scope);
    filtered.activities = activities_for(reads, &part.activities, &rows);
    let metrics = if reads < Reads::Metrics { aggregated(part, scope) } else { part.metrics.iter().collect() };
    filtered.metrics = part.metrics.gathered(metrics.into_iter(), &rows);
    filtered.original_rows = Some(rows);
    filtered
}

fn activities_for(reads: Reads, all: &Activities, rows: &RowRanges) -> Activities {
    if reads >= Reads::Launches {
        let mut activities = all.gathered(rows);
        // The copy has no spans to link to.
        activities.launch.fill(SpanRow::NONE);
        return activities;
    }
    let mut some = Activities::default();
    (some.kind, some.name, some.duration) =
        (rows.gather(&all.kind), rows.gather(&all.name), rows.gather(&all.duration));
    some.class = rows.gather(&all.class);
    some
}

fn spans_in(spans: &Spans, window: (i64, i64)) -> Spans {
    let count = if window.0 < window.1 { spans.len() } else { 0 };
    let (starts, durations) = (&spans.start[..count], &spans.duration[..count]);
    spans.gathered(&RowRanges::of(count, |row| {
        overlaps((starts[row], starts[row].saturating_add(durations[row])), window)
    }))
}

fn cut(mut spans: Spans, (from, to): (i64, i64)) -> Spans {
    for row in 0..spans.len() {
        let (start, end) = (spans.start[row], spans.end(row));
        if start < from || end > to {
            (spans.start[row], spans.duration[row]) = (start.max(from), end.min(to).saturating_sub(start.max(from)));
            // A piece of a step would pass for a short step.
            if spans.kind[row] == SpanKind::Step {
                spans.kind[row] = SpanKind::Annotation;
            }
        }
    }
    spans
}
