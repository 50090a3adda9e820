//! The events of a part that pass a filter, as a part that any analysis can read.
//!
//! A launch that overlaps the range stays whole, since its duration and counters describe it as one thing. A host's
//! span is cut to the range, since the outer ones last far longer than any range within them.

use super::Scope;
use super::metrics::aggregated;
use crate::filter::overlaps;
use crate::model::{Advice, Metric, Metrics, Part, SpanKind};
use crate::strings::StringId;

/// Of a GPU trace's spans these read only the steps, so the rest are not gathered for them.
const OF_LAUNCHES: [&str; 12] = [
    "totals",
    "kernels",
    "operators",
    "operator-shapes",
    "annotations",
    "steps",
    "copies",
    "launches",
    "launch-details",
    "metrics",
    "devices",
    "streams",
];
const WITHOUT_METRICS: [&str; 6] = ["totals", "operators", "steps", "devices", "phases", "spans"];
/// Of the activities these read none.
const OF_THE_HOST: [&str; 3] = ["spans", "marks", "flame-spans"];

const NEVER: (i64, i64) = (i64::MAX, i64::MIN);

/// From the first start to the last end of the spans that mark a step.
pub fn step_extent(part: &Part, step: &str) -> Option<(i64, i64)> {
    let (spans, name) = (&part.spans, part.strings.find(step.as_bytes())?);
    let rows = (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Step && spans.name[row] == name);
    rows.map(|row| (spans.start[row], spans.end(row))).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Rows keep their order, and only the columns that `table` reads are gathered.
pub fn excerpt(part: &Part, scope: &Scope, table: &str) -> Part {
    let (filter, offset) = (scope.filter(), scope.origin_ns.saturating_sub(part.clock_offset_ns));
    let range = filter.range.map(|(from, to)| (from.saturating_add(offset), to.saturating_add(offset)));
    let mut excerpt = Part {
        info: part.info.clone(),
        clock_offset_ns: part.clock_offset_ns,
        strings: part.strings.clone(),
        tracks: part.tracks.clone(),
        has_operators: part.has_operators,
        ..Part::default()
    };

    let of_step = filter.step.map(|step| step_extent(part, step).unwrap_or(NEVER));
    let window = range.into_iter().chain(of_step).fold((i64::MIN, i64::MAX), |a, b| (a.0.max(b.0), a.1.min(b.1)));
    if window.0 < window.1 {
        gather_host(part, &mut excerpt, window, OF_LAUNCHES.contains(&table) && !part.activities.is_empty());
    }
    if OF_THE_HOST.contains(&table) {
        return excerpt;
    }

    let (activities, step) = (&part.activities, filter.step.map(|step| part.strings.find(step.as_bytes())));
    let passes = |&row: &u32| {
        let row = row as usize;
        let interval = || {
            let start = activities.start[row]?;
            Some((start, start.saturating_add(activities.duration[row].unwrap_or(0))))
        };
        step.is_none_or(|step| step == Some(activities.step[row]))
            && filter.device.is_none_or(|device| activities.device[row].map(i64::from) == Some(device))
            && range.is_none_or(|range| interval().is_some_and(|interval| overlaps(interval, range)))
    };
    let rows: Vec<u32> = (0..activities.len() as u32).filter(passes).collect();
    excerpt.activities = activities.gathered(&rows);
    (excerpt.metrics.words, excerpt.metrics.distort_timeline) = (part.metrics.words, part.metrics.distort_timeline);
    let metrics: Vec<&Metric> = match table {
        "kernels" => aggregated(part, scope),
        _ if WITHOUT_METRICS.contains(&table) => Vec::new(),
        _ => part.metrics.iter().collect(),
    };
    gather_metrics(part, &metrics, &rows, &mut excerpt.metrics);
    excerpt
}

fn gather_host(part: &Part, excerpt: &mut Part, window @ (from, to): (i64, i64), only_steps: bool) {
    let all = &part.spans;
    let passes = |&row: &u32| {
        let row = row as usize;
        (!only_steps || all.kind[row] == SpanKind::Step) && overlaps((all.start[row], all.end(row)), window)
    };
    let mut spans = all.gathered(&(0..all.len() as u32).filter(passes).collect::<Vec<_>>());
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
    excerpt.spans = spans;
    if !only_steps {
        let marks = (0..part.marks.len() as u32).filter(|&row| (from..to).contains(&part.marks.time[row as usize]));
        excerpt.marks = part.marks.gathered(&marks.collect::<Vec<_>>());
    }
}

fn gather_metrics(part: &Part, metrics: &[&Metric], rows: &[u32], gathered: &mut Metrics) {
    for metric in metrics {
        let at = match metric.is_counter {
            true => gathered.define_counter(&metric.id, || metric.unit.clone()),
            false => gathered.define(&metric.id, "", metric.unit.clone()),
        };
        gathered.relabel(at, &metric.label);
        for (place, &row) in rows.iter().enumerate() {
            if let Some(number) = metric.get(row as usize) {
                gathered.set(at, place, number);
            } else if let Some(text) = metric.value(row as usize, &part.strings).text() {
                gathered.set_text(at, place, part.strings.find(text.as_bytes()).unwrap_or(StringId::NONE));
            }
        }
    }
    let moved =
        |advice: &Advice| Some(Advice { activity: rows.binary_search(&(advice.activity as u32)).ok()?, ..*advice });
    gathered.advice = part.metrics.advice.iter().filter_map(moved).collect();
}
