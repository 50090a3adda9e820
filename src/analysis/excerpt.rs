//! The events of a part that pass a filter, as a part that any analysis can read.
//!
//! A launch that overlaps the range stays whole, since its duration and counters describe it as one thing. A host's
//! span is cut to the range, since the outer ones last far longer than any range within them.

use super::Scope;
use super::filtering::Reads;
use super::metrics::aggregated;
use crate::filter::overlaps;
use crate::model::{Activities, Advice, Metric, Metrics, Part, Runs, SpanKind, Spans};
use crate::strings::StringId;

const ALWAYS: (i64, i64) = (i64::MIN, i64::MAX);
const NEVER: (i64, i64) = (i64::MAX, i64::MIN);

/// From the first start to the last end of the spans that mark a step.
pub fn step_extent(part: &Part, step: &str) -> Option<(i64, i64)> {
    let (spans, name) = (&part.spans, part.strings.find(step.as_bytes())?);
    let rows = part.steps().iter().copied().filter(|&row| spans.name[row] == name);
    rows.map(|row| (spans.start[row], spans.end(row))).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// On the part's own clock.
fn range_of(part: &Part, scope: &Scope) -> Option<(i64, i64)> {
    let offset = scope.origin_ns.saturating_sub(part.clock_offset_ns);
    scope.filter().range.map(|(from, to)| (from.saturating_add(offset), to.saturating_add(offset)))
}

/// The time that the range and the step leave of the host's events.
pub fn window(part: &Part, scope: &Scope) -> (i64, i64) {
    let of_step = scope.filter().step.map_or(ALWAYS, |step| step_extent(part, step).unwrap_or(NEVER));
    let range = range_of(part, scope).unwrap_or(ALWAYS);
    (range.0.max(of_step.0), range.1.min(of_step.1))
}

/// The rows of the activities that pass.
pub fn passing_activities(part: &Part, scope: &Scope) -> Runs {
    let (activities, filter, range) = (&part.activities, scope.filter(), range_of(part, scope));
    let step = filter.step.map(|step| part.strings.find(step.as_bytes()));
    Runs::of(activities.len(), |row| {
        let interval = |start: i64| (start, start.saturating_add(activities.duration[row].unwrap_or(0)));
        step.is_none_or(|step| step == Some(activities.step[row]))
            && filter.device.is_none_or(|device| activities.device[row].map(i64::from) == Some(device))
            && range.is_none_or(|range| activities.start[row].is_some_and(|start| overlaps(interval(start), range)))
    })
}

/// Rows keep their order.
pub fn excerpt(part: &Part, scope: &Scope, reads: Reads) -> Part {
    let mut excerpt = Part {
        info: part.info.clone(),
        clock_offset_ns: part.clock_offset_ns,
        strings: part.strings.clone(),
        tracks: part.tracks.clone(),
        has_operators: part.has_operators,
        ..Part::default()
    };
    let window @ (from, to) = window(part, scope);
    if reads == Reads::HostEvents {
        excerpt.spans = cut(spans_in(&part.spans, window), window);
        excerpt.marks =
            part.marks.gathered(&Runs::of(part.marks.len(), |row| (from..to).contains(&part.marks.time[row])));
        return excerpt;
    }

    let rows = passing_activities(part, scope);
    excerpt.activities = activities_for(reads, &part.activities, &rows);
    excerpt.spans = if reads == Reads::LaunchesAndCallers {
        let moments = excerpt.activities.call_start.iter().chain(&excerpt.activities.start).flatten();
        spans_in(&part.spans, moments.fold(NEVER, |(from, to), &at| (from.min(at), to.max(at.saturating_add(1)))))
    } else {
        cut(spans_in(&part.spans.gathered(&Runs::single(part.steps())), window), window)
    };
    (excerpt.metrics.words, excerpt.metrics.distort_timeline) = (part.metrics.words, part.metrics.distort_timeline);
    let metrics = if reads < Reads::Metrics { aggregated(part, scope) } else { part.metrics.iter().collect() };
    gather_metrics(part, &metrics, &rows, &mut excerpt.metrics);
    excerpt
}

fn activities_for(reads: Reads, all: &Activities, rows: &Runs) -> Activities {
    if reads >= Reads::Launches {
        return all.gathered(rows);
    }
    let mut some = Activities::default();
    (some.kind, some.name, some.duration) =
        (rows.gather(&all.kind), rows.gather(&all.name), rows.gather(&all.duration));
    if reads == Reads::Intervals {
        (some.start, some.call_start) = (rows.gather(&all.start), rows.gather(&all.call_start));
        some.device = rows.gather(&all.device);
    }
    some
}

fn spans_in(spans: &Spans, window: (i64, i64)) -> Spans {
    let count = if window.0 < window.1 { spans.len() } else { 0 };
    let (starts, durations) = (&spans.start[..count], &spans.duration[..count]);
    spans.gathered(&Runs::of(count, |row| overlaps((starts[row], starts[row].saturating_add(durations[row])), window)))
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

fn gather_metrics(part: &Part, metrics: &[&Metric], rows: &Runs, gathered: &mut Metrics) {
    for metric in metrics {
        let at = match metric.is_counter {
            true => gathered.define_counter(&metric.id, || metric.unit.clone()),
            false => gathered.define(&metric.id, "", metric.unit.clone()),
        };
        gathered.relabel(at, &metric.label);
        for (place, row) in rows.rows().enumerate() {
            if let Some(number) = metric.get(row) {
                gathered.set(at, place, number);
            } else if let Some(text) = metric.value(row, &part.strings).text() {
                gathered.set_text(at, place, part.strings.find(text.as_bytes()).unwrap_or(StringId::NONE));
            }
        }
    }
    let rows: Vec<usize> = if part.metrics.advice.is_empty() { Vec::new() } else { rows.rows().collect() };
    let moved = |advice: &Advice| Some(Advice { activity: rows.binary_search(&advice.activity).ok()?, ..*advice });
    gathered.advice = part.metrics.advice.iter().filter_map(moved).collect();
}
