//! Turns what the parts give to a timeline into what the page draws.

use super::leads::row_named;
use crate::analysis::{LoadBin, PickedEvent, TimelineQuery};
use crate::base::short_names;
use crate::run::{Run, TimelineId};
use crate::store::{AnswerError, PartRequest, Product, TableCache};
use crate::table::{TableId, Unit};
use crate::view::{Direction, EventId, Lead, Pick, Picked, Slices, Target, Timeline, TimelineSource, Viewport};
use std::ops::Range;

/// Every rank is drawn. Of other runs, such as a build with thousands of units, only so many files are.
const MAX_FILES_DRAWN: usize = 32;
const STRIP_BINS: usize = 400;

pub fn parts_drawn(run: &Run) -> usize {
    if run.about.ranks.is_empty() { run.parts.len().min(MAX_FILES_DRAWN) } else { run.parts.len() }
}

fn request(run: &Run, source: &TimelineSource, query: TimelineQuery) -> PartRequest {
    let mut request = PartRequest::of_timeline(run, source, query);
    if source.id == TimelineId::Events {
        request.parts.truncate(parts_drawn(run));
    }
    request
}

fn hull<'a>(spans: impl Iterator<Item = &'a Range<i64>>) -> Option<(i64, i64)> {
    spans.map(|span| (span.start, span.end)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A timeline without its slices. Nothing if it has no lanes.
pub fn outline(cache: &mut TableCache, run: &Run, source: TimelineSource) -> Result<Option<Timeline>, AnswerError> {
    let data = cache.timeline(request(run, &source, TimelineQuery::Outline))?;
    let Some(((from, to), unit)) = hull(data.lanes.iter().map(|(_, extent)| extent)).zip(data.unit.clone()) else {
        return Ok(None);
    };
    let (from, to) = (from as f64, (to as f64).max(from as f64 + 1.0));
    let mut lanes: Vec<_> = data.lanes.iter().map(|(lane, _)| lane.clone()).collect();
    lanes.sort_by_key(|lane| lane.id);
    let load = data.load.first().map(|first| {
        let alike = data.load.iter().filter(|bin| bin.label == first.label);
        (first.label.clone(), strip(alike, from, to))
    });
    let (legend, marked) = (data.legend.clone(), hull(data.marked.iter()));
    Ok(Some(Timeline { source, unit, from, to, lanes, legend, load, marked }))
}

/// Spreads the bins of each part over those of the whole, as percentages of the fullest.
fn strip<'a>(parts: impl Iterator<Item = &'a LoadBin>, from: f64, to: f64) -> Vec<u8> {
    let mut bins = [0.0; STRIP_BINS];
    for LoadBin { span, amount, .. } in parts {
        let [left, right] = [span.start, span.end].map(|time| (time as f64 - from) / (to - from) * STRIP_BINS as f64);
        for (at, bin) in bins.iter_mut().enumerate().take(right.ceil() as usize).skip(left as usize) {
            let overlap = right.min(at as f64 + 1.0) - left.max(at as f64);
            *bin += amount * overlap / (right - left);
        }
    }
    let fullest = bins.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    bins.map(|bin| (bin * 100.0 / fullest).ceil() as u8).into()
}

pub fn slices(
    cache: &mut TableCache,
    run: &Run,
    source: &TimelineSource,
    viewport: Viewport,
) -> Result<Slices, AnswerError> {
    let mut request = request(run, source, TimelineQuery::Slices(viewport));
    request.parts.retain(|&part| viewport.shows(part) && source.shows(part));
    let mut data = cache.timeline_once(request)?;
    data.slices.sort_by_key(|slice| slice.lane);
    // In a timeline of cycles the labels are instructions, which are short already.
    if data.unit == Some(Unit::Nanos) {
        for (label, _) in &mut data.subjects {
            *label = short_names(&[label]).remove(0);
        }
    }
    Ok(Slices { slices: data.slices, subjects: data.subjects })
}

/// Nothing where no slice lies in that direction.
pub fn pick(
    cache: &mut TableCache,
    run: &Run,
    source: &TimelineSource,
    pick: Pick,
) -> Result<Option<Picked>, AnswerError> {
    let mut request = request(run, source, TimelineQuery::Pick(pick));
    if pick.direction == Direction::Here {
        let only_lane = TimelineSource { lanes: vec![pick.lane], ..source.clone() };
        request.parts.retain(|&part| only_lane.shows(part));
    }
    let data = cache.timeline(request)?;
    let is_backwards = pick.direction == Direction::Backwards;
    let order = |event: &&PickedEvent| (event.slice.start, event.slice.lane);
    let nearest = if is_backwards { data.picks.iter().max_by_key(order) } else { data.picks.iter().min_by_key(order) };
    let Some(nearest) = nearest else { return Ok(None) };
    let number = data.found_before + usize::from(!is_backwards);
    let position = (pick.direction != Direction::Here).then_some((number, data.found));
    Ok(Some(Picked { position, ..picked(cache, run, nearest.clone())? }))
}

/// Nothing where the run has no such event, or the filter hides it.
pub fn event(
    cache: &mut TableCache,
    run: &Run,
    source: &TimelineSource,
    event: EventId,
) -> Result<Option<Picked>, AnswerError> {
    let mut request = request(run, source, TimelineQuery::Event(event));
    request.parts.retain(|&part| part == event.part);
    let found = cache.timeline(request)?.picks.first().cloned();
    found.map(|found| picked(cache, run, found)).transpose()
}

fn picked(cache: &mut TableCache, run: &Run, found: PickedEvent) -> Result<Picked, AnswerError> {
    let PickedEvent { event, slice, name, note, table, causes, effects, arguments, mut leads } = found;
    leads.retain(|lead| !matches!(lead.target, Target::Launch(_)) || run.has(TableId::LAUNCHES));
    let mut tables = Vec::from_iter(table);
    if table == Some(TableId::SPANS) {
        // What a span's kernels took says more than what it took on the host.
        tables.splice(..0, [TableId::OPERATORS, TableId::ANNOTATIONS, TableId::STEPS]);
    }
    if let Some(place) = row_named(cache, &run.unfiltered(), &tables, &name)? {
        let label = match place.table {
            Some(TableId::KERNELS) => "All its launches",
            Some(TableId::OPERATORS | TableId::ANNOTATIONS | TableId::STEPS) => "Its kernels",
            _ => "All of this name",
        };
        leads.push(Lead::new(label, Target::Screen(place)));
    }
    let label = short_names(&[&name]).remove(0);
    Ok(Picked { event, slice, label, name, note, arguments, leads, position: None, causes, effects })
}

/// Each name and value that the file has for an event. Empty for the formats that have no free arguments.
pub fn file_arguments(cache: &mut TableCache, run: &Run, event: EventId) -> Result<Vec<(String, String)>, AnswerError> {
    let mut request = PartRequest::new(run, Product::FileArguments(event), None);
    request.parts = vec![event.part];
    let readings = cache.sections(request)?.into_iter().flat_map(|section| section.readings);
    Ok(readings.map(|reading| (reading.label, reading.text.unwrap_or_default())).collect())
}
